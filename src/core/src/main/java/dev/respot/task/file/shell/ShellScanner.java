package dev.respot.task.file.shell;

import dev.respot.task.file.shell.ShellWord.Origin;
import dev.respot.task.file.shell.ShellWord.Quotes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Moves through a shell script, and reads its words by the shell's rules for quoting. */
final class ShellScanner {
  private static final int MAX_NESTING = 50;
  private static final Pattern BLANKS = Pattern.compile("(?:[ \\t]|\\\\\\n)++");
  private static final Pattern PARAMETER = Pattern.compile("\\$(?:\\{(\\d{1,4}|[@*])|([\\d@*]))");

  private final String text;
  private int at;
  private boolean isSound = true;

  ShellScanner(String text) {
    this.text = text;
  }

  boolean hasMore() {
    return at < text.length();
  }

  int offset() {
    return at;
  }

  /** Every quote and bracket so far was closed. */
  boolean isSound() {
    return isSound;
  }

  void skipBlanks() {
    take(BLANKS);
  }

  /** Moves past the pattern and gives what it matched, if it comes next. */
  @Nullable String take(Pattern pattern) {
    Matcher next = pattern.matcher(text).region(at, text.length());
    if (!next.lookingAt()) {
      return null;
    }
    at = next.end();
    return next.group();
  }

  /** The script's arguments that a text without quoting, like a here-document's, expands. */
  static List<String> parametersIn(String text) {
    return PARAMETER.matcher(text).results().map(found -> parameter(found.group())).toList();
  }

  private static String parameter(String expansion) {
    return expansion.replaceAll("[${]", "");
  }

  ShellWord word() {
    Word word = new Word();
    int start = at;
    Quotes quotes = Quotes.NONE;
    while (hasMore()) {
      char next = text.charAt(at);
      if (quotes == Quotes.NONE && opensBrackets(start)) {
        word.addBrackets(quotes);
      } else if (quotes == Quotes.NONE && " \t\n|&;<>()".indexOf(next) >= 0) {
        break;
      } else {
        quotes = step(word, quotes);
      }
    }
    isSound &= quotes == Quotes.NONE;
    return new ShellWord(word.value.toString(), word.origins, word.parameters, at);
  }

  /** Arithmetic, a process substitution, an array or an extended glob. */
  private boolean opensBrackets(int wordStart) {
    return at == wordStart
        ? text.startsWith("((", at) || text.startsWith("<(", at) || text.startsWith(">(", at)
        : text.charAt(at) == '(' && "=@?*+!".indexOf(text.charAt(at - 1)) >= 0;
  }

  /** Reads one character, escape or expansion, and gives the quotes that are then open. */
  private Quotes step(Word word, Quotes quotes) {
    char next = text.charAt(at);
    boolean isLiteral = quotes == Quotes.SINGLE || quotes == Quotes.ANSI;
    if (next == (isLiteral ? '\'' : '"')) {
      at++;
      return quotes == Quotes.NONE ? Quotes.DOUBLE : Quotes.NONE;
    } else if (quotes == Quotes.NONE && (next == '\'' || text.startsWith("$'", at))) {
      at += next == '$' ? 2 : 1;
      return next == '$' ? Quotes.ANSI : Quotes.SINGLE;
    } else if (next == '\\' && quotes != Quotes.SINGLE && at + 1 < text.length()) {
      char escaped = text.charAt(at + 1);
      if (escaped == '\n') {
        at += 2;
        return quotes;
      } else if (quotes != Quotes.DOUBLE || "\\\"$`".indexOf(escaped) >= 0) {
        at++;
      }
    } else if (!isLiteral && (next == '$' || next == '`')) {
      Matcher parameter = PARAMETER.matcher(text).region(at, text.length());
      if (parameter.lookingAt()) {
        word.parameters.add(parameter(parameter.group()));
      }
      if (next == '`' || text.startsWith("$(", at) || text.startsWith("${", at)) {
        word.addBrackets(quotes);
        return quotes;
      }
    }
    word.add(at, ++at, quotes);
    return quotes;
  }

  /** A word while it is read. */
  private final class Word {
    final StringBuilder value = new StringBuilder();
    final List<Origin> origins = new ArrayList<>();
    final Set<String> parameters = new HashSet<>();
    int depth;

    void add(int from, int to, Quotes quotes) {
      for (int i = from; i < to && depth == 0; i++) {
        value.append(text.charAt(i));
        origins.add(new Origin(i + 1, quotes));
      }
    }

    /** Takes everything up to the closing bracket or backquote as it is written. */
    void addBrackets(Quotes around) {
      int start = at;
      at += "(`".indexOf(text.charAt(at)) >= 0 ? 1 : 2;
      char close = ")}`".charAt("({`".indexOf(text.charAt(at - 1)));
      if (++depth > MAX_NESTING) {
        at = text.length();
      }
      Quotes quotes = Quotes.NONE;
      while (hasMore() && (quotes != Quotes.NONE || text.charAt(at) != close)) {
        if (quotes == Quotes.NONE && close == ')' && text.charAt(at) == '(') {
          addBrackets(quotes);
        } else {
          quotes = step(this, quotes);
        }
      }
      depth--;
      isSound &= hasMore();
      at = Math.min(at + 1, text.length());
      add(start, at, around);
    }
  }
}
