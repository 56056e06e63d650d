package dev.respot.task.file.shell;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A simple command in a shell script.
 *
 * @param words without its redirections, or a keyword before it
 * @param end its end in the script, after any redirection
 * @param line counts lines that are continued as one
 * @param pipeline the same for all the stages of one pipeline
 * @param takesArguments the script's arguments could follow it; in a function, for one, they cannot
 */
record ShellCommand(
    List<ShellWord> words, int end, int line, int pipeline, boolean takesArguments) {
  private static final Pattern BEFORE_THE_PROGRAM =
      Pattern.compile("(?s)\\w+(\\[.*])?\\+?=.*|-.*|exec|command|env|nohup|stdbuf|sudo");

  /** Built-ins, filters and tools that stand around a trainer, and are never one. */
  private static final Set<String> CHORES =
      Set.of(
          """
          . : [ alias break cd continue declare disown echo exit export false kill local popd printf
          pushd pwd read readonly return set shift shopt source test trap true ulimit umask unset wait
          awk cat cut grep gzip head logger sed sort tail tee tr ts uniq wc yes zcat
          chmod chown cp date df du find free hostname ln ls mkdir mount mv nproc printenv rm rsync
          sleep sync tar touch unzip which apt apt-get curl gcloud gcsfuse git gsutil nvidia-smi pip
          pip3 scp ssh tensorboard wget
          """
              .strip()
              .split("\\s+"));

  List<String> values() {
    return words.stream().map(ShellWord::value).toList();
  }

  /** Without a system folder; empty if it only sets variables or redirects. */
  String program() {
    return values().stream()
        .filter(BEFORE_THE_PROGRAM.asMatchPredicate().negate())
        .map(path -> path.replaceFirst("^(/usr)?/s?bin/", ""))
        .findFirst()
        .orElse("");
  }

  boolean mayBeTheTrainer() {
    boolean activates = values().contains("activate") && program().matches("conda|\\w*mamba");
    return takesArguments && !program().isEmpty() && !CHORES.contains(program()) && !activates;
  }

  /** Its start, for a message. */
  String describe() {
    String text = String.join(" ", values()).replaceAll("\\s+", " ");
    return "'" + (text.length() > 60 ? text.substring(0, 60) + "..." : text) + "'";
  }
}
