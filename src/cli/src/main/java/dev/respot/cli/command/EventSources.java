package dev.respot.cli.command;

import dev.respot.base.BadInput;
import dev.respot.cli.terminal.Terminal;
import dev.respot.cli.transfer.LocalFiles;
import dev.respot.gcp.events.EventFile;
import dev.respot.gcp.events.SavedEvent;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import picocli.CommandLine.Parameters;

/** The files, folders and standard input that {@code explain} and {@code replay} read. */
final class EventSources {
  private static final int MAX_PROBLEMS_SHOWN = 50;

  @Parameters(
      paramLabel = "FILE",
      arity = "0..*",
      description =
          "Saved events as JSON, JSON Lines, YAML or CSV, gzipped or not. A folder is read whole; - or nothing is standard input.")
  List<Path> paths = new ArrayList<>();

  private long problems;
  private long events;

  /** Streams every event, tells of each problem, and returns the exit status. */
  int read(Terminal terminal, Consumer<SavedEvent> consumer) {
    if (paths.isEmpty() && terminal.interactive()) {
      throw new BadInput("name a file or a folder of saved events, or pipe them in");
    }
    EventFile.Visitor visitor =
        new EventFile.Visitor() {
          @Override
          public void event(SavedEvent event) {
            events++;
            consumer.accept(event);
          }

          @Override
          public void problem(String message) {
            if (++problems <= MAX_PROBLEMS_SHOWN) {
              terminal.error(message);
            }
          }
        };
    for (Path path : paths.isEmpty() ? List.of(Path.of("-")) : paths) {
      if (path.toString().equals("-")) {
        EventFile.read("standard input", terminal.in(), visitor);
      } else {
        files(path, visitor).forEach(file -> readFile(file, visitor));
      }
    }
    if (problems > MAX_PROBLEMS_SHOWN) {
      terminal.error("and " + (problems - MAX_PROBLEMS_SHOWN) + " more problems");
    } else if (problems == 0 && events == 0) {
      terminal.note("There are no events in the input.");
    }
    return problems == 0 ? Subcommand.DONE : Subcommand.BAD_INPUT;
  }

  private static List<Path> files(Path path, EventFile.Visitor visitor) {
    if (!Files.isDirectory(path)) {
      return List.of(path);
    }
    try (Stream<Path> all = Files.walk(path, FileVisitOption.FOLLOW_LINKS)) {
      return all.filter(Files::isRegularFile)
          .filter(file -> !isAside(path.relativize(file)))
          .sorted()
          .toList();
    } catch (IOException | UncheckedIOException e) {
      visitor.problem(LocalFiles.describe(e));
      return List.of();
    }
  }

  /** What lies beside events in a folder. Naming such a file still reads it. */
  private static boolean isAside(Path relative) {
    return relative
        .toString()
        .matches("(?i)(.*/)?(\\..*|readme[^/]*|license[^/]*|notice[^/]*|[^/]*\\.md)");
  }

  private static void readFile(Path file, EventFile.Visitor visitor) {
    try (InputStream stream = new FileInputStream(file.toFile())) {
      EventFile.read(file.toString(), stream, visitor);
    } catch (IOException e) {
      visitor.problem(
          file
              + (Files.exists(file)
                  ? ": it cannot be read; check its permissions"
                  : ": no such file or folder; check the path"));
    }
  }
}
