package dev.respot.checkpoint.select;

import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.SeriesKey;
import dev.respot.cloud.ObjectInfo;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Tells the runs apart when checkpoints lie in several folders below one root. */
final class Runs {
  private static final int NAMED_RUNS = 5;
  private static final Pattern LATEST = Pattern.compile("(?i)(.*/)?(last|latest|final)/");
  private static final Pattern COPIES =
      Pattern.compile("(?i)(?<![a-z])(best|backups?|bak|old|archive|exports?)(?![a-z])");

  private Runs() {}

  /** The task's own run. Where nothing shows which that is, no candidates and a doubt. */
  static Discovery own(Mirror mirror, Discovery found) {
    Tree tree = mirror.tree();
    Set<String> aboveOthers =
        found.candidates().stream()
            .map(Candidate::parent)
            .distinct()
            .flatMap(parent -> Tree.foldersOf(parent).filter(above -> !above.equals(parent)))
            .collect(Collectors.toSet());
    Map<String, List<Candidate>> all =
        found.candidates().stream()
            .filter(c -> c.step() != null || !aboveOthers.contains(c.parent()))
            .collect(
                Collectors.groupingBy(
                    c -> SeriesKey.runOf(c.parent()), TreeMap::new, Collectors.toList()));
    if (all.size() < 2) {
      return found;
    }
    // A trainer may name a new folder in each attempt; the agent's stamp shows them to be one run.
    List<String> runs =
        all.entrySet().stream()
            .filter(run -> isUploaded(mirror, run.getValue()))
            .map(Map.Entry::getKey)
            .toList();
    if (runs.isEmpty()) {
      runs = all.keySet().stream().filter(run -> !COPIES.matcher(run).find()).toList();
      if (runs.isEmpty() || runs.stream().filter(LATEST.asMatchPredicate().negate()).count() > 1) {
        return new Discovery(found.layout(), List.of(), List.of(), doubt(all.keySet()));
      }
    }
    Discovery own = found;
    for (Map.Entry<String, List<Candidate>> run : all.entrySet()) {
      if (!runs.contains(run.getKey())) {
        String why = "it holds copies, or another run's checkpoints";
        own = own.without(run.getValue(), new Rejection(tree.uri(run.getKey()).toString(), why));
      }
    }
    return own;
  }

  /** The folders that the trainer had left before it began to save in its latest one. */
  static Set<String> earlier(FolderState latest, List<Candidate> present) {
    Map<String, LongSummaryStatistics> writes = new HashMap<>();
    for (Candidate candidate : present) {
      LongSummaryStatistics times =
          writes.computeIfAbsent(candidate.parent(), run -> new LongSummaryStatistics());
      candidate
          .in(latest)
          .filter(entry -> !entry.log())
          .forEach(entry -> times.accept(entry.written()));
    }
    long began =
        writes.entrySet().stream()
            .filter(run -> !COPIES.matcher(run.getKey()).find() && run.getValue().getCount() > 0)
            .map(Map.Entry::getValue)
            .max(Comparator.comparingLong(LongSummaryStatistics::getMax))
            .map(LongSummaryStatistics::getMin)
            .orElse(0L);
    writes.values().removeIf(times -> times.getMax() >= began);
    return writes.keySet();
  }

  private static boolean isUploaded(Mirror mirror, List<Candidate> run) {
    Tree tree = mirror.tree();
    if (!tree.level("").hasNotes()) {
      return false;
    }
    Candidate one = run.get(0);
    Collection<ObjectInfo> objects =
        one.isFolder() ? tree.sample(one.base()) : tree.level(one.parent()).files().values();
    return objects.stream().anyMatch(object -> Copy.current(tree.path(object), object).isUploaded())
        || mirror.latest().filter(state -> one.in(state).findAny().isPresent()).isPresent();
  }

  private static String doubt(Collection<String> runs) {
    return "it holds %d runs (%s%s), and nothing shows which is meant; name one of them, or give the task a folder of its own"
        .formatted(
            runs.size(),
            runs.stream().limit(NAMED_RUNS).collect(Collectors.joining(", ")),
            runs.size() > NAMED_RUNS ? ", ..." : "");
  }
}
