package dev.respot.checkpoint.scan;

import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Position;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.save.SeriesKey;
import dev.respot.checkpoint.select.CheckpointValidator;
import dev.respot.checkpoint.select.Ranking;
import dev.respot.checkpoint.select.Selection;
import dev.respot.checkpoint.select.Verdict;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The first whole save of an attempt that resumed, beside the checkpoint that it was given. */
public record FirstSave(ResumePoint point, Order order) {
  private static final int FROM_EACH_END = 3;

  /** Where it stands. */
  public enum Order {
    AHEAD,
    /** By the step inside it, or one that its layout proves. */
    BEHIND,
    /** At the same point, or behind by its name alone. */
    NOT_AHEAD
  }

  /** Empty until the attempt has made a save that can be compared. */
  static Optional<FirstSave> since(
      CheckpointValidator validator, ResumePoint resumed, Instant since) {
    return likelyNew(validator, resumed, since)
        .flatMap(
            candidate ->
                validator
                    .verdicts(candidate)
                    .takeWhile(v -> !v.save().arrived().isBefore(since) || !v.isWhole()))
        .filter(Verdict::isWhole)
        .map(Verdict::save)
        .filter(save -> isNew(save, since) && !wasOnlyAddedTo(validator, save, since))
        .sorted(Comparator.comparing(Save::time))
        .filter(save -> !Selection.pointOf(validator, save).isOfOtherTrainer(resumed))
        .flatMap(
            save ->
                order(save, resumed, wasSavedBefore(validator, save, since))
                    .map(order -> new FirstSave(Selection.pointOf(validator, save), order))
                    .stream())
        .findFirst();
  }

  private static Stream<Candidate> likelyNew(
      CheckpointValidator validator, ResumePoint resumed, Instant since) {

    Stream<Candidate> saves =
        validator.candidates().stream()
            .filter(c -> !c.isBest())
            .filter(c -> c.kind().isAtLeast(FileKind.STATE) || precedes(c, resumed));
    // A trainer that rotates its saves may have deleted the first by now, and overtaken the old
    // run.
    Predicate<Candidate> isNew =
        c -> validator.history(c).copies().stream().anyMatch(copy -> !copy.time().isBefore(since));
    List<Candidate> byStep =
        (validator.mirror().latest().isEmpty() ? saves : saves.filter(isNew))
            .sorted(Candidate.BY_STEP)
            .toList();
    // A trainer that starts over saves its lowest numbers again.
    return Stream.of(
            byStep.stream().filter(c -> c.step() == null).limit(Ranking.MAX_UNNUMBERED),
            byStep.stream().filter(c -> c.step() != null).limit(FROM_EACH_END),
            byStep.stream().skip(Math.max(0, byStep.size() - FROM_EACH_END)))
        .flatMap(some -> some)
        .distinct();
  }

  /** Whatever their format, the saves before the one that was given are work already done. */
  private static boolean precedes(Candidate save, ResumePoint resumed) {
    return save.kind() == FileKind.OTHER
        && isOfSeries(save, resumed)
        && Names.NATURAL.compare(counters(save.path()), counters(resumed.path())) < 0;
  }

  private static boolean isOfSeries(Candidate save, ResumePoint resumed) {
    return save.step() != null
        && resumed.step() != null
        && save.series().equals(SeriesKey.of(resumed.path()).shape());
  }

  /** A sweep's models may be named so alike that they pass for the parts of one save. */
  private static boolean wasOnlyAddedTo(CheckpointValidator validator, Save save, Instant since) {
    Set<String> earlier =
        validator.history(save.candidate()).copies().stream()
            .filter(copy -> copy.arrived().isBefore(since))
            .map(Copy::path)
            .collect(Collectors.toSet());
    List<Copy> kept = save.written().filter(copy -> earlier.contains(copy.path())).toList();
    return !kept.isEmpty() && kept.stream().allMatch(copy -> copy.arrived().isBefore(since));
  }

  /** Not one with a mere small file changed, nor one that is saved before training begins. */
  private static boolean isNew(Save save, Instant since) {
    return !Objects.equals(save.position().step(), 0L)
        && save.written()
            .filter(copy -> FileKind.of(save.nameOf(copy.path())) != FileKind.INPUT)
            .max(Comparator.comparingLong(copy -> copy.object().size()))
            .filter(
                largest -> !largest.arrived().isBefore(since) && !largest.time().isBefore(since))
            .isPresent();
  }

  private static boolean wasSavedBefore(CheckpointValidator validator, Save save, Instant since) {
    return validator.history(save.candidate()).copies().stream()
        .anyMatch(copy -> copy.arrived().isBefore(since));
  }

  private static Optional<Order> order(Save save, ResumePoint resumed, boolean wasSavedBefore) {
    String path = save.candidate().path();
    Position from = resumed.position();
    int inside = from == null ? 0 : save.position().compare(from).orElse(0);
    boolean isKnown = from != null && save.position().compare(from).isPresent();
    boolean isSeries = isOfSeries(save.candidate(), resumed);
    if (inside > 0
        || (inside == 0
            && isSeries
            && Names.NATURAL.compare(counters(path), counters(resumed.path())) > 0)) {
      return Optional.of(Order.AHEAD);
    }
    boolean isSameTraining =
        Names.shape(Tree.folderOf(path)).equals(Names.shape(Tree.folderOf(resumed.path())))
            && !Names.areOfOtherStages(path, resumed.path());
    // With no count inside, it might be one of a job's outputs, which come in any order.
    boolean isState = Names.isNamedLikeSave(Tree.nameOf(path)) || save.hasOptimizer();
    boolean isRepeat =
        isSeries ? isState || wasSavedBefore : isState && path.equals(resumed.path());
    // The runs of a sweep end at one and the same step, each under a name of its own.
    boolean isSameRun = inside < 0 || SeriesKey.runOf(path).equals(SeriesKey.runOf(resumed.path()));
    return Optional.of(inside < 0 ? Order.BEHIND : Order.NOT_AHEAD)
        .filter(order -> isSameTraining && (isKnown ? isSameRun || wasSavedBefore : isRepeat));
  }

  private static String counters(String path) {
    return Names.counters(Tree.nameOf(path)).toString();
  }
}
