package dev.respot.task.file.shell;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * An argument list that hands a script to a shell with {@code -c}, perhaps behind {@code env} or
 * the like. The word after the script is the script's {@code $0}, and the rest are its arguments.
 *
 * @param script the script's index in the list
 * @param wordsAfter how many words follow it
 */
public record ShellCall(int script, int wordsAfter) {
  private static final Pattern SHELL = Pattern.compile("(?:.*/)?(?:ba|da|a|k|mk|z)?sh");

  static boolean isShell(String program) {
    return SHELL.matcher(program).matches();
  }

  /** The index of the word that is a script, if any is. */
  public static Optional<Integer> scriptIn(List<String> words) {
    return in(words).map(ShellCall::script);
  }

  static Optional<ShellCall> in(List<String> words) {
    for (int shell = 0; shell < words.size(); shell++) {
      int script = isShell(words.get(shell)) ? scriptAfter(shell, words) : words.size();
      if (script < words.size() && !isProgramsOwnOption(words, shell, script)) {
        return Optional.of(new ShellCall(script, words.size() - script - 1));
      }
    }
    return Optional.empty();
  }

  /** As in {@code train.py --shell bash -c config.yaml}. */
  private static boolean isProgramsOwnOption(List<String> words, int shell, int script) {
    return shell > 0
        && words.get(shell - 1).matches("--[-\\w]+")
        && words.get(script).matches("\\S+(?<!\\.sh|\\.py)");
  }

  /** The first word after the options, or the list's end if none of them is -c. */
  private static int scriptAfter(int shell, List<String> words) {
    boolean takesText = false;
    int at = shell + 1;
    while (at < words.size() && words.get(at).matches("[-+][-\\w]*")) {
      String option = words.get(at++);
      if (option.matches("--?")) {
        break;
      } else if (option.startsWith("--")) {
        at += option.matches("--rcfile|--init-file") ? 1 : 0;
      } else {
        takesText |= option.contains("c");
        at += option.replaceAll("[^oO]", "").length(); // Each has a value, like pipefail.
      }
    }
    return takesText ? at : words.size();
  }
}
