package dev.respot.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cli.Run;
import dev.respot.cli.terminal.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What shows only in a process of its own, started by a shell. */
class ShellTest {
  private static final Path ROOT = Path.of(System.getProperty("respot.root"));

  @TempDir Path folder;

  /** Stands for {@code respot ssh} on Google Cloud. */
  static final class HandOver {
    public static void main(String[] command) throws InterruptedException {
      System.exit(SshCommand.handOver(List.of(command), Terminal.ofProcess()));
    }
  }

  /** All that the script prints. It has no locale, and {@code $JAVA} runs this module's classes. */
  private String bash(String script) throws IOException {
    ProcessBuilder shell =
        new ProcessBuilder("bash", "-c", script)
            .directory(folder.toFile())
            .redirectErrorStream(true);
    Map<String, String> env = shell.environment();
    env.keySet().retainAll(Set.of("PATH"));
    env.put("JAVA", Path.of(System.getProperty("java.home"), "bin", "java").toString());
    env.put("CLASSPATH", System.getProperty("java.class.path"));
    return new String(shell.start().getInputStream().readAllBytes(), UTF_8);
  }

  private void script(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, "#!/usr/bin/env bash\n" + text);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void theLauncherKeepsAccentsWhenThereIsNoLocale() throws IOException {
    Files.copy(ROOT.resolve("respot"), folder.resolve("respot"));
    script("bin/java", "exec \"$JAVA\" dev.respot.cli.Respot explain \"${@: -1}\"");

    assertThat(bash("export JAVA_HOME=.; bash respot $'caf\\303\\251'"))
        .startsWith("respot: café: no such file");
  }

  @Test
  void outputThatDoesNotFitItsFileIsAFailure() throws IOException {
    assertThat(
            bash(
                "ulimit -f 1; \"$JAVA\" -XX:-UsePerfData dev.respot.cli.Respot schema >s; echo $?"))
        .isEqualTo(
            "respot: the output could not all be written; check that its disk has room\n1\n");
  }

  @Test
  void gcloudGetsTheWordsAndTheInputAndHasEndedBeforeRespotDoes() throws IOException {
    script("gcloud", "read -r line; echo \"$1|$line\"; kill $PPID; sleep 0.3; echo restored");

    assertThat(
            bash(
                "echo typed | \"$JAVA\" '"
                    + HandOver.class.getName()
                    + "' ./gcloud 'a b'; echo prompt"))
        .isEqualTo("a b|typed\nrestored\nprompt\n");
  }

  @Test
  void completionOffersCommandsAndFlagsAndLeavesFilesToTheShell() throws IOException {
    Files.writeString(folder.resolve("completion"), Run.of("completion").out());
    Files.createFile(folder.resolve("t.yaml"));
    String script =
"""
source completion
compopt() { [ "$1" != +o ] || echo "the shell's own completion is off"; }
offer() {
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"
  _complete_respot
  echo "[${COMPREPLY[*]}]"
}
offer respot sub
offer respot submit --dr
offer respot submit t
""";

    assertThat(bash(script)).isEqualTo("[submit]\n[--dry-run]\n[]\n");
  }
}
