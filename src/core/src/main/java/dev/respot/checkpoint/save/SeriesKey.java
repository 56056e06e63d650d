package dev.respot.checkpoint.save;

import dev.respot.checkpoint.mirror.Tree;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What the saves of one series have in common. Saves are compared, counted for {@code keep} and
 * left out of a restore only within a series.
 *
 * @param folder where they lie, in which all of Lightning's {@code version_K} count as one
 * @param shape their name without its numbers
 * @param stages the folds, seeds or stages in their path, each of which counts from zero
 */
public record SeriesKey(String folder, String shape, List<String> stages) {
  private static final Pattern VERSION = Pattern.compile("(?<![^/])version_\\d+/");

  public static SeriesKey of(String path) {
    return of(path, Candidate.seriesOf(Tree.nameOf(path)));
  }

  static SeriesKey of(String path, String shape) {
    return new SeriesKey(runOf(Tree.folderOf(path)), shape, Names.stages(path));
  }

  /** The same for the folders that one run makes anew in each attempt. */
  public static String runOf(String path) {
    return path.contains("version_") ? VERSION.matcher(path).replaceAll("version_K/") : path;
  }
}
