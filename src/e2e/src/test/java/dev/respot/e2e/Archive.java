package dev.respot.e2e;

import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The archive that {@code mvn package} makes, unpacked. */
record Archive(Path home) {
  static Archive unpackIn(Path folder) throws IOException, InterruptedException {
    try (Stream<Path> files = Files.list(Rig.ROOT.resolve("src/archive/target"))) {
      File archive =
          files
              .map(Path::toFile)
              .filter(file -> file.getName().endsWith(".tar.gz"))
              .max(comparing(File::lastModified))
              .orElseThrow();
      assertThat(
              new ProcessBuilder("tar", "-xzf", archive.getPath())
                  .directory(folder.toFile())
                  .start()
                  .waitFor())
          .isZero();
      return new Archive(folder.resolve(archive.getName().replace(".tar.gz", "")));
    }
  }

  /** Runs a script there, which must succeed, and returns its output. */
  String bash(String script, Map<String, String> env) throws IOException, InterruptedException {
    Path output = Files.createTempFile(home.getParent(), "output", null);
    ProcessBuilder builder = new ProcessBuilder("bash", "-ec", script).directory(home.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("RESPOT_"));
    builder.environment().putAll(env);
    Process process = builder.redirectErrorStream(true).redirectOutput(output.toFile()).start();
    try {
      boolean ended = process.waitFor(4, TimeUnit.MINUTES);
      String text = Files.readString(output);
      assertThat(ended && process.exitValue() == 0).as(text).isTrue();
      return text;
    } finally {
      process.descendants().forEach(ProcessHandle::destroy);
      process.destroy();
    }
  }
}
