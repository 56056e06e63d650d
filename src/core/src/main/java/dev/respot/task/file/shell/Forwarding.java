package dev.respot.task.file.shell;

import dev.respot.task.file.yaml.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Changes a script so that it passes the resume arguments on to its trainer. The agent appends them
 * to the shell's own arguments, so their values never become a script's text (rule 8).
 *
 * @param place the key that warnings name
 * @param count how many resume arguments there are
 */
public record Forwarding(Field place, int count, Consumer<String> warnings) {
  private static final String ALL = "\"$@\"";

  /** Stands for {@code $0}, which would otherwise swallow the first argument. */
  private static final String NAME = "bash";

  /** The changes to a shell's script, and whether a word for {@code $0} must follow it. */
  private record Call(List<Insertion> inScript, boolean needsName) {}

  /** An argument list, which needs no change unless it calls a shell with a script. */
  public List<String> throughWords(List<String> words) {
    Optional<ShellCall> shell = ShellCall.in(words);
    if (count == 0 || shell.isEmpty()) {
      return words;
    }
    int at = shell.get().script();
    Call call = call(words.get(at), shell.get().wordsAfter());
    List<String> changed = new ArrayList<>(words);
    changed.set(at, Insertion.apply(call.inScript(), words.get(at)));
    if (call.needsName()) {
      changed.add(NAME);
    }
    return List.copyOf(changed);
  }

  /** A task's command that is one string. Its last line always gets them, if it can. */
  public String throughCommand(String text) {
    if (count == 0) {
      return text;
    }
    ShellScript script = ShellScript.parse(text);
    if (!script.isSound() && !text.contains("$@")) {
      warn("respot cannot follow the script's quotes, and puts resume.args at its end");
      return text + " " + ALL;
    }
    return Insertion.apply(script(script, 0, true), text);
  }

  /** A script file's text. Another interpreter than a shell reads its arguments by itself. */
  public String throughFile(String text) {
    String first = text.lines().findFirst().orElse("");
    boolean isShell =
        !first.startsWith("#!")
            || Stream.of(first.substring(2).split("\\s+")).anyMatch(ShellCall::isShell);
    return count == 0 || !isShell
        ? text
        : Insertion.apply(script(ShellScript.parse(text), 0, false), text);
  }

  public void warn(String doubt) {
    if (count > 0) {
      warnings.accept(
          place.error("%s; write %s where resume.args belong", doubt, ALL).getMessage());
    }
  }

  private Call call(String text, int wordsAfter) {
    ShellScript script = ShellScript.parse(text);
    if (wordsAfter == 0 && readsByNumber(script)) {
      // A word for $0 would renumber the arguments that it reads.
      warn("no word follows the script, so the first of resume.args is its $0; add one, like bash");
      return new Call(List.of(), false);
    }
    return new Call(script(script, Math.max(0, wordsAfter - 1), false), wordsAfter == 0);
  }

  /** {@code $0} counts where it is passed on whole, and not where it is only the script's name. */
  private static boolean readsByNumber(ShellScript script) {
    return script.parameters().stream().anyMatch(isAfter(0))
        || script.commands().stream()
            .filter(command -> !command.program().matches("echo|printf"))
            .flatMap(command -> command.words().stream())
            .anyMatch(word -> word.parameters().contains("0") && word.value().matches(".*0}?"));
  }

  private static Predicate<String> isAfter(int given) {
    return parameter -> parameter.matches("\\d+") && Integer.parseInt(parameter) > given;
  }

  /** The script already has {@code given} arguments, which are not meant for the trainer. */
  private List<Insertion> script(ShellScript script, int given, boolean isCommand) {
    if (script.parameters().contains("@")) {
      return script.commands().stream().flatMap(each -> handedOn(each).stream()).toList();
    } else if (!isCommand
        && script.parameters().stream().anyMatch(isAfter(given).or("*"::equals))) {
      warn(
          "the script reads its arguments by number or as $*, so the trainer may not get them all");
      return List.of();
    }
    Optional<ShellCommand> found = receiver(script, isCommand);
    if (found.isEmpty()) {
      warn("respot cannot tell which command is the trainer, so none gets resume.args");
      return List.of();
    }
    ShellCommand receiver = found.get();
    if (script.hasSeveralLines()) {
      warn("the script has several lines, and respot gives resume.args to " + receiver.describe());
    } else if (isOneOfSeveral(receiver, script)) {
      warn(
          "the script has several commands, and respot gives resume.args to "
              + receiver.describe());
    } else if (script.commands().stream().anyMatch(each -> each.program().equals("shift"))) {
      warn("the script shifts its arguments before " + receiver.describe() + " gets them");
    } else if (given > 0) {
      warn("words follow the script, and respot gives only resume.args to " + receiver.describe());
    }
    List<Insertion> insertions = new ArrayList<>(throughNested(receiver, receiver.values()));
    // eval reads its words again, so it must be given the expansion and not the values.
    String arguments = arguments(given);
    boolean readsAgain = receiver.program().equals("eval");
    insertions.add(
        new Insertion(
            receiver.end(), " " + (readsAgain ? ShellWord.singleQuoted(arguments) : arguments)));
    return insertions;
  }

  /** The last command that may be a trainer. */
  private static Optional<ShellCommand> receiver(ShellScript script, boolean isCommand) {
    List<ShellCommand> all = script.commands();
    if (all.isEmpty() || !script.isSound()) {
      return Optional.empty();
    }
    ShellCommand last = all.get(all.size() - 1);
    // In a script that never had them, cp or exit would fail on them.
    boolean bearsThem = isCommand || last.program().matches("echo|printf");
    return all.stream()
        .filter(each -> each.mayBeTheTrainer() && (!isCommand || each.line() == last.line()))
        .reduce((earlier, later) -> later)
        .or(() -> Optional.of(last).filter(each -> bearsThem && each.takesArguments()));
  }

  private static boolean isOneOfSeveral(ShellCommand receiver, ShellScript script) {
    return script.commands().stream()
        .filter(other -> other.end() != receiver.end())
        .anyMatch(
            other ->
                other.mayBeTheTrainer()
                    || other.pipeline() > receiver.pipeline()
                    || !receiver.mayBeTheTrainer());
  }

  /** In a script that has {@code "$@"}, a shell that is given it may still drop it. */
  private List<Insertion> handedOn(ShellCommand command) {
    List<String> values = command.values();
    int last = values.size() - 1;
    Optional<ShellCall> shell = ShellCall.in(values);
    if (shell.isPresent() && command.words().get(shell.get().script()).parameters().contains("@")) {
      warn("$@ in double quotes makes resume.args part of the inner script; use single quotes");
      return List.of();
    }
    boolean handsOn = command.takesArguments() && values.get(last).matches("\\$@|\\$\\{@}");
    return handsOn ? throughNested(command, values.subList(0, last)) : List.of();
  }

  /** The changes that a command needs if, with these words, it is itself a call to a shell. */
  private List<Insertion> throughNested(ShellCommand command, List<String> values) {
    Optional<ShellCall> shell = ShellCall.in(values);
    if (shell.isEmpty()) {
      return List.of();
    }
    ShellWord script = command.words().get(shell.get().script());
    if (!script.isReadable()) {
      warn("respot does not read a script in $'...', so its trainer may not get resume.args");
      return List.of();
    }
    Call call = call(script.value(), shell.get().wordsAfter());
    List<Insertion> insertions = new ArrayList<>();
    call.inScript().forEach(inner -> insertions.add(script.quote(inner)));
    if (call.needsName()) {
      insertions.add(new Insertion(script.end(), " " + NAME));
    }
    return insertions;
  }

  /** Every argument after the first {@code given}, in words that plain sh knows too. */
  private String arguments(int given) {
    return given == 0
        ? ALL
        : IntStream.rangeClosed(given + 1, given + count)
            .mapToObj(number -> "${%d+\"${%d}\"}".formatted(number, number))
            .collect(Collectors.joining(" "));
  }
}
