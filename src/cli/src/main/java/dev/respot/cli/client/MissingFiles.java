package dev.respot.cli.client;

import dev.respot.cli.transfer.Workdir;
import dev.respot.task.InnerPaths;
import dev.respot.task.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds files that a task names and its machine will not have, which would otherwise show only in
 * the machine's log. Setup may yet make them, so these are warnings.
 *
 * @param file the task file or pipeline file
 */
record MissingFiles(Path file, Program program, @Nullable Workdir workdir) {
  /** What is wrong with the value of a dotted key. */
  record Warning(String key, String why) {}

  private static final Pattern WORD_BREAK = Pattern.compile("[\\s;&|'\"]+");
  private static final Pattern RELATIVE_PATH = Pattern.compile("(\\./)?\\w[\\w./-]*");

  Stream<Warning> warnings() {
    return Stream.concat(ofCacheKey(), ofScripts());
  }

  /** Patterns are not checked. */
  private Stream<Warning> ofCacheKey() {
    return Stream.ofNullable(program.setupCache())
        .flatMap(cache -> cache.key().stream())
        .filter(key -> !key.matches(".*[*?\\[].*") && (workdir == null || !workdir.has(key)))
        .filter(key -> !isFetched(key))
        .map(
            key ->
                new Warning(
                    "setupCache.key",
                    key
                        + " is not in the workdir, so setup will not be cached; correct its name, or see that .gitignore does not leave it out"));
  }

  /** An image usually holds its own copy of the code. */
  private Stream<Warning> ofScripts() {
    return workdir != null || program.image() != null
        ? Stream.empty()
        : Stream.concat(
                leftBehind("command", program.command().stream()),
                leftBehind("setup", Stream.ofNullable(program.setup())))
            .limit(1);
  }

  private Stream<Warning> leftBehind(String key, Stream<String> texts) {
    return texts
        .flatMap(WORD_BREAK::splitAsStream)
        .filter(RELATIVE_PATH.asMatchPredicate())
        .filter(word -> Files.isRegularFile(file.resolveSibling(word)))
        .filter(word -> !isFetched(Path.of(word).normalize().toString()))
        .map(
            word ->
                new Warning(
                    key,
                    word
                        + " will not be copied to the machine; if it should be, add \"workdir: .\""));
  }

  private boolean isFetched(String path) {
    return Stream.of(program.inputs(), program.mounts(), program.taskInputs())
        .filter(Objects::nonNull)
        .flatMap(places -> places.keySet().stream())
        .anyMatch(place -> InnerPaths.overlap(path, place));
  }
}
