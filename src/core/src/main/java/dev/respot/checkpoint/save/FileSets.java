package dev.respot.checkpoint.save;

import dev.respot.checkpoint.format.StoredFile;
import dev.respot.checkpoint.mirror.Copy;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Compares a save's files with earlier saves'. A missing last file leaves no other trace. */
public final class FileSets {
  private static final Duration ARRIVAL_SLACK = Duration.ofMinutes(1);
  private static final Pattern RANK =
      Pattern.compile("(?i)(rank[-_=]?|random_states?_|rng_state_)(\\d{1,9})");
  private static final Pattern OF_COUNT =
      Pattern.compile("(?<index>\\d{1,9})-of-(?<count>\\d{1,9})");
  private static final Pattern OF_WORLD =
      Pattern.compile("world_size_(?<count>\\d{1,9})_rank_(?<index>\\d{1,9})");

  /** Smaller files, such as a number in text, vary too much for their size to tell. */
  private static final long TELLING_BYTES = 256;

  private FileSets() {}

  /** What holds for every layout: the parts that its checks named, and the marker's place. */
  public static void compareParts(Save save, Save before) {
    for (String part : before.parts()) {
      Doubt.unless(save.parts().contains(part), lacks(part, before));
    }
    // Times of arrival count only where the older save shows that files arrive in order.
    Doubt.unless(
        !before.markerLead().isZero() || save.markerLead().compareTo(ARRIVAL_SLACK) <= 0,
        save.afterMarker());
  }

  /**
   * Refuses a save that has fewer files of some shape than the one before.
   *
   * @param earlier the one before that, which tells an occasional file from a regular one
   */
  public static void compareFiles(Save save, Save before, @Nullable Save earlier) {
    Map<String, List<String>> own = byShape(save);
    Map<String, List<String>> last = byShape(before);
    Map<String, List<String>> usual = earlier == null ? last : byShape(earlier);
    boolean namesVary = !last.keySet().containsAll(usual.keySet());
    last.forEach(
        (shape, names) -> {
          boolean isCore = before.isCore(names.get(0)) && (!namesVary || usual.containsKey(shape));
          int owed =
              isCore
                  ? names.size()
                  : Math.min(names.size(), usual.getOrDefault(shape, List.of()).size());
          List<String> found = own.getOrDefault(shape, List.of());
          if (found.size() < owed) {
            throw new Doubt(
                lacks(
                    names.stream()
                        .filter(name -> !found.contains(name))
                        .reduce((a, b) -> b)
                        .orElseThrow(),
                    before));
          } else if (!found.isEmpty()) {
            compareContents(save, found, before, names);
          }
        });
  }

  /** Refuses a gap among files that are numbered as so many of a count. */
  public static void requireCountedShards(Save save) {
    Map<List<String>, Set<String>> sets = new HashMap<>();
    for (String name : save.names()) {
      Matcher shard = (OF_COUNT.matcher(name).find() ? OF_COUNT : OF_WORLD).matcher(name);
      if (shard.find()) {
        List<String> set = List.of(Names.shape(name), shard.group("count"));
        sets.computeIfAbsent(set, key -> new HashSet<>()).add(shard.group("index"));
      }
    }
    sets.forEach(
        (set, found) -> {
          int count = Integer.parseInt(set.get(1));
          Doubt.unless(
              found.size() >= count,
              "it has %d of the %d files like %s".formatted(found.size(), count, set.get(0)));
        });
  }

  /** For a first save, whose ranks no other save shows. */
  public static void requireEveryRank(Save save) {
    for (List<String> alike : byShape(save).values()) {
      Set<Long> ranks = new HashSet<>();
      alike.forEach(
          name ->
              RANK.matcher(name)
                  .results()
                  .limit(1)
                  .forEach(rank -> ranks.add(Long.valueOf(rank.group(2)))));
      for (long rank = 0;
          rank < ranks.size() && !Names.hasRank(save.candidate().parent());
          rank++) {
        Doubt.unless(
            ranks.contains(rank), "it lacks rank " + rank + " of the files like " + alike.get(0));
      }
    }
  }

  /** The trainer wrote straight to the bucket, or this is a folder on a disk. */
  public static void checkWithoutStates(Save save, boolean isFirst) {
    boolean isInPlace = save.candidate().step() == null;
    Doubt.unless(
        save.isChecked() || !(isFirst || isInPlace),
        "its format is not one that respot can check, and no earlier save or quiet point shows it whole;"
            + " let respot watch the folder with checkpoints.localDir, or describe it with checkpoints.layout: custom");
    List<Copy> tensors =
        save.written().filter(copy -> isInPlace && FileKind.namesTensors(copy.path())).toList();
    // Weights are nearly always written first.
    for (Copy weights : tensors) {
      for (Copy optimizer : tensors) {
        boolean isMixed =
            !FileKind.isPart(save.nameOf(weights.path()))
                && save.nameOf(optimizer.path()).contains("optim")
                && weights.time().isAfter(optimizer.time().plus(weights.timeSlack()));
        Doubt.unless(
            !isMixed,
            "%s is newer than %s, and both are overwritten in place, so they may be of different saves"
                .formatted(save.nameOf(weights.path()), save.nameOf(optimizer.path())));
      }
    }
  }

  /** A file whose format says nothing is still cut short if it has lost much of its size. */
  private static void compareContents(
      Save save, List<String> found, Save before, List<String> names) {
    long least = names.stream().mapToLong(name -> before.present(name).size()).min().orElseThrow();
    for (String name : found) {
      StoredFile file = save.present(name);
      boolean hasShrunk =
          file.size() == 0 ? least > 0 : least >= TELLING_BYTES && file.size() < least * 3 / 4;
      if (!save.isVerified(name)
          && save.copy(name).kind() != Copy.Kind.EDITED
          && FileKind.of(name) != FileKind.INPUT) {
        Doubt.unless(
            !hasShrunk,
            "%s has %d bytes, and had %d in the save before".formatted(name, file.size(), least));
        Doubt.unless(
            !before.isVerified(names.get(0)),
            name + " is not of the format that it had in the save before");
      }
    }
  }

  private static Map<String, List<String>> byShape(Save save) {
    return save.names().stream()
        .filter(name -> !save.isIndexed(name) && !Structure.CHUNK.matcher(name).matches())
        .filter(name -> FileKind.of(name) != FileKind.REPORT && !Names.isInTemporary(name))
        .collect(Collectors.groupingBy(Candidate::seriesOf, TreeMap::new, Collectors.toList()));
  }

  private static String lacks(String part, Save before) {
    return "it lacks %s, which %s has"
        .formatted(
            part,
            before.candidate().step() == null ? "the save before" : before.candidate().name());
  }
}
