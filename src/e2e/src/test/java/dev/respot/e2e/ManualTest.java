package dev.respot.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cli.command.RootCommand;
import dev.respot.cli.terminal.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

/** What can be checked of the manual without running it. */
class ManualTest {
  private static final Pattern WORD = Pattern.compile("(?:'[^']*'|\"[^\"]*\"|[^\\s'\"])+");
  private static final Pattern COMMAND =
      Pattern.compile("(?m)(?:^ *|\\| )(?:\\./)?respot (.*?)(?: +#.*| &| >.*)?$");

  static List<Page> pages() {
    return Page.allIn(Rig.ROOT);
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyCommandParses(Page page) throws Exception {
    for (Page.Block block : page.blocks("sh")) {
      assertThat(new ProcessBuilder("bash", "-nc", block.body()).start().waitFor())
          .as(block.body())
          .isZero();
      COMMAND.matcher(block.body()).results().forEach(line -> parse(line.group(1)));
    }
    for (String mention : TerraformSource.all("`respot\\s([^`]+?)(?: > [^`]+)?`", page.prose())) {
      try {
        parse(mention.replaceAll("\\bN\\b", "1"));
      } catch (CommandLine.MissingParameterException e) {
        assertThat(e.getMissing()).as("a sentence may leave out only what comes last").hasSize(1);
      }
    }
    assertThat(page.blocks())
        .as("a block says what it is")
        .noneMatch(block -> block.language().isEmpty());
  }

  private static void parse(String line) {
    PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
    RootCommand.commandLine(
            new Terminal(InputStream.nullInputStream(), nowhere, nowhere, Map.of(), false))
        .parseArgs(
            WORD.matcher(line)
                .results()
                .map(word -> word.group().replaceAll("['\"]", ""))
                .toArray(String[]::new));
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyLinkLeadsSomewhere(Page page) throws IOException {
    page.assertLinksLeadSomewhere();
  }

  @Test
  void theIndexListsEveryPage() throws IOException {
    String indexes =
        Files.readString(Rig.ROOT.resolve("docs/README.md"))
            + Files.readString(Rig.ROOT.resolve("CONTRIBUTING.md"));

    assertThat(pages())
        .map(page -> page.file().getFileName() + ")")
        .filteredOn(link -> !link.equals("README.md)"))
        .allMatch(indexes::contains);
  }

  @Test
  void everyMessageToLookUpIsOneThatRespotGives() throws IOException {
    String source;
    try (Stream<Path> files = Files.walk(Rig.ROOT.resolve("src"))) {
      source =
          files
              .filter(
                  file ->
                      file.toString().matches(".*/(src/main/java/.*\\.java|respot_agent/.*\\.py)"))
              .map(TerraformSource::read)
              .collect(joining("", Files.readString(Rig.ROOT.resolve("respot")), ""))
              .replaceAll("\"\\s+\\+ \"", "");
    }
    List<String> phrases =
        TerraformSource.all(
                "(?m)^\\| (`.+?`) \\|",
                Files.readString(Rig.ROOT.resolve("docs/troubleshooting.md")))
            .stream()
            .flatMap(cell -> TerraformSource.all("`([^`]+)`", cell).stream())
            .flatMap(message -> Stream.of(message.split(" … ")))
            .toList();

    assertThat(phrases).hasSizeGreaterThan(30).allMatch(source::contains);
  }
}
