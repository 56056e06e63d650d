package dev.respot.checkpoint.save;

import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.History;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A folder, or some files side by side, that may be a save.
 *
 * @param step null when the name does not give it
 * @param names the files that make it up, all in the folder of {@code path}; none for a folder
 * @param series the same for saves that are named alike
 * @param kind that of its likeliest file
 */
public record Candidate(
    String path, @Nullable Long step, List<String> names, String series, FileKind kind) {
  /** No file that names a save is longer. */
  public static final int MAX_POINTER_BYTES = 1024;

  private static final Pattern SUFFIX = Pattern.compile("\\.[a-z]+$");
  private static final Pattern LAST_OR_RETRY = Pattern.compile("(?<=#)[-_](last|final)\\b|-v#");

  /** By step; then the later run, and the later -vN of one name. */
  public static final Comparator<Candidate> BY_STEP =
      Comparator.comparingLong(Candidate::number)
          .thenComparing(c -> Candidate.SUFFIX.matcher(c.path()).replaceFirst(""), Names.NATURAL);

  /** Within one series, where an epoch may stand before a step that starts anew in each. */
  public static final Comparator<Candidate> BY_COUNTERS =
      Comparator.comparing(Candidate::counters, Arrays::compare).thenComparing(BY_STEP);

  public static Candidate folder(String path, @Nullable Long step, FileKind kind) {
    return new Candidate(path, step, List.of(), seriesOf(Tree.nameOf(path)), kind);
  }

  /** A save that was the last or the final one is still of its series. */
  public static String seriesOf(String name) {
    return LAST_OR_RETRY.matcher(Names.shape(Names.finalName(name))).replaceAll("");
  }

  /** One series by {@link #BY_COUNTERS}, reading each name once. */
  public static List<Candidate> lastFirst(List<Candidate> series) {
    Map<Candidate, long[]> counters = new HashMap<>();
    series.forEach(candidate -> counters.put(candidate, candidate.counters()));
    return series.stream()
        .sorted(
            Comparator.<Candidate, long[]>comparing(counters::get, Arrays::compare)
                .thenComparing(BY_STEP)
                .reversed())
        .toList();
  }

  /** Whether the file is absent, or small enough to only name a save. */
  public static boolean isPointerSized(Tree tree, String path) {
    return tree.object(path).stream().allMatch(object -> object.size() <= MAX_POINTER_BYTES);
  }

  public boolean isFolder() {
    return names.isEmpty();
  }

  public String name() {
    return Tree.nameOf(path);
  }

  /** The folder that it lies in. */
  public String parent() {
    return Tree.folderOf(path);
  }

  public SeriesKey seriesKey() {
    return SeriesKey.of(path, series);
  }

  public boolean isOf(SeriesKey key) {
    return series.equals(key.shape()) && seriesKey().equals(key);
  }

  /** The folder that its files are named from. */
  public String base() {
    return isFolder() ? path + "/" : parent();
  }

  public boolean isBest() {
    return Names.isBest(name());
  }

  /** Its name's step, or -1. */
  public long number() {
    return step == null ? -1 : step;
  }

  public Candidate withStep(@Nullable Long other) {
    return new Candidate(path, other, names, series, kind);
  }

  /** Its entries in a state of the folder. */
  public Stream<Entry> in(FolderState state) {
    return isFolder()
        ? state.startingWith(base())
        : names.stream().flatMap(name -> state.at(base() + name));
  }

  public History history(Mirror mirror) {
    List<Copy> copies =
        isFolder()
            ? mirror.copiesBelow(base())
            : names.stream().flatMap(name -> mirror.copiesOf(base() + name).stream()).toList();
    return new History(mirror, copies, this::in);
  }

  private long[] counters() {
    return step == null
        ? new long[0]
        : Names.counters(name()).stream().mapToLong(Long::longValue).toArray();
  }
}
