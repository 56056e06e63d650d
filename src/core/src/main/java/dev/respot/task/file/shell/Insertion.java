package dev.respot.task.file.shell;

import java.util.List;

/** Text to add to a script, before the character at {@code offset}. */
record Insertion(int offset, String text) {

  /** The insertions must be in order of their offsets. */
  static String apply(List<Insertion> insertions, String script) {
    StringBuilder changed = new StringBuilder(script);
    for (int i = insertions.size() - 1; i >= 0; i--) {
      changed.insert(insertions.get(i).offset(), insertions.get(i).text());
    }
    return changed.toString();
  }
}
