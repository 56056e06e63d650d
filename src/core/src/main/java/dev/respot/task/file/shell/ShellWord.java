package dev.respot.task.file.shell;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Set;

/**
 * One word of a shell script.
 *
 * @param value without its quotes, and with its expansions as they were written
 * @param origins one for each character of the value
 * @param parameters the script's own arguments that it expands: a number, {@code @} or {@code *}
 * @param end its end in the script
 */
public record ShellWord(String value, List<Origin> origins, Set<String> parameters, int end) {
  enum Quotes {
    NONE,
    SINGLE,
    DOUBLE,
    /** {@code $'…'}, whose escapes are not read here. */
    ANSI
  }

  /** Where a character ends in the script, and which quotes are open there. */
  record Origin(int end, Quotes quotes) {}

  boolean isReadable() {
    return origins.stream().noneMatch(origin -> origin.quotes() == Quotes.ANSI);
  }

  /** The change to the script that makes this change to the word's value. */
  Insertion quote(Insertion inValue) {
    Origin after = origins.get(inValue.offset() - 1);
    String text = inValue.text();
    return new Insertion(
        after.end(),
        switch (after.quotes()) {
          case SINGLE -> text.replace("'", "'\\''");
          case DOUBLE -> text.replaceAll("[\\\\\"$`]", "\\\\$0");
          case NONE, ANSI -> singleQuoted(text);
        });
  }

  public static String singleQuoted(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }

  /** Arguments as a shell would need them. */
  public static String joined(List<String> words) {
    return words.stream()
        .map(
            word ->
                word.matches("[-\\w./=:@,+]+")
                    ? word
                    : "'" + word.replace("'", "'\\''").replace("\n", "\\n") + "'")
        .collect(joining(" "));
  }
}
