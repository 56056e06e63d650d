package dev.respot.benchmark;

import dev.respot.e2e.Rig;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The {@code respot} script in a process of its own, as a user runs it. */
final class LauncherRun {
  private LauncherRun() {}

  static ProcessBuilder respot(Map<String, String> env, String... arguments) {
    List<String> command =
        Stream.concat(Stream.of(Rig.ROOT.resolve("respot").toString()), Stream.of(arguments))
            .toList();
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().remove("RESPOT_PROJECT");
    builder.environment().putAll(env);
    return builder;
  }

  /** Adds the time of one run, which must succeed. */
  static void time(ProcessBuilder command, Samples samples)
      throws IOException, InterruptedException {
    Instant start = Instant.now();
    Process process = command.redirectErrorStream(true).start();
    List<String> output = process.inputReader().lines().toList();
    if (process.waitFor() != 0) {
      throw new IOException(command.command() + " failed: " + output);
    }
    samples.add(start, Instant.now());
  }
}
