package dev.respot.checkpoint.select;

import static java.util.Objects.requireNonNull;

import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.HookSaves;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Position;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.save.SeriesKey;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Orders candidates: by the step inside, else by when they were written, and only then by the
 * numbers in their names. It opens a few of each series, so its cost does not grow with them.
 */
public final class Ranking {
  /** Of the candidates whose names give no step: this many by time, and as many by name. */
  public static final int MAX_UNNUMBERED = 8;

  private static final int OPENED_PER_SERIES = 4;
  private static final int MAX_SERIES = 8;

  /**
   * A candidate as its newest usable version has it.
   *
   * @param slack how far apart two times must be to show an order
   * @param isWeak only a step inside it can put it ahead of another
   */
  private record Rank(
      Candidate candidate,
      @Nullable Position position,
      Instant first,
      Instant last,
      Duration slack,
      boolean isWeak,
      boolean isAbandoned) {
    boolean isClearlyAfter(Rank other) {
      return first.isAfter(other.last.plus(Collections.max(List.of(slack, other.slack))));
    }
  }

  private final CheckpointValidator validator;
  private final Predicate<Save> usable;
  private final Map<Candidate, Rank> ranking = new HashMap<>();

  /** The series whose numbers began again, so that their times count in any order. */
  private final Set<SeriesKey> restarted = new HashSet<>();

  public Ranking(CheckpointValidator validator, Predicate<Save> usable) {
    this.validator = validator;
    this.usable = usable;
  }

  public List<Candidate> newestFirst(List<Candidate> all) {
    HookSaves hook = validator.mirror().hookSaves();
    Set<String> earlier =
        validator.mirror().latest().map(state -> Runs.earlier(state, all)).orElse(Set.of());
    Map<Boolean, List<Candidate>> runs =
        all.stream()
            .collect(
                Collectors.partitioningBy(
                    c ->
                        hook.at(c.path()).isPresent()
                            ? hook.isOfEarlierTrainer(c.path())
                            : earlier.contains(c.parent())));
    return Stream.of(false, true)
        .flatMap(isEarlier -> ofOneRun(requireNonNull(runs.get(isEarlier))).stream())
        .toList();
  }

  boolean isNewer(Candidate one, Candidate other) {
    return compare(one, other) > 0;
  }

  private List<Candidate> ofOneRun(List<Candidate> all) {
    List<Candidate> byStep = all.stream().sorted(Candidate.BY_STEP.reversed()).toList();
    Set<Candidate> tops = new LinkedHashSet<>();
    Set<Candidate> others = new LinkedHashSet<>(unnumbered(byStep));
    for (List<Candidate> series : series(byStep)) {
      tops.addAll(series.subList(0, Math.min(OPENED_PER_SERIES, series.size())));
      others.addAll(validator.layout().namesProveSteps() ? List.of() : writtenAfterTop(series));
    }
    // By insertion, since evidence of different kinds gives no total order.
    List<Candidate> opened = new ArrayList<>();
    for (Candidate candidate : Stream.concat(tops.stream(), others.stream()).distinct().toList()) {
      int place = 0;
      while (place < opened.size() && !isNewer(candidate, opened.get(place))) {
        place++;
      }
      opened.add(place, candidate);
    }
    int behindTops =
        IntStream.range(0, opened.size())
                .filter(i -> tops.contains(opened.get(i)))
                .max()
                .orElse(opened.size() - 1)
            + 1;
    Set<Candidate> order = new LinkedHashSet<>(opened.subList(0, behindTops));
    byStep.stream().filter(c -> c.step() != null && !opened.contains(c)).forEach(order::add);
    order.addAll(opened);
    order.addAll(byStep);
    return List.copyOf(order);
  }

  private List<List<Candidate>> series(List<Candidate> byStep) {
    boolean isProven = validator.layout().namesProveSteps();
    return byStep.stream()
        .filter(candidate -> candidate.step() != null)
        .collect(
            Collectors.groupingBy(
                c -> isProven ? Optional.<SeriesKey>empty() : Optional.of(c.seriesKey()),
                LinkedHashMap::new,
                Collectors.toList()))
        .values()
        .stream()
        .sorted(Comparator.comparing(this::lastWritten).reversed())
        .limit(MAX_SERIES)
        .map(series -> isProven ? series : Candidate.lastFirst(series))
        .toList();
  }

  /** Of many folds, the last may have the lowest numbers. */
  private Instant lastWritten(List<Candidate> series) {
    Candidate top = series.get(0);
    return validator.mirror().latest().stream()
        .flatMap(top::in)
        .map(Entry::time)
        .max(Comparator.naturalOrder())
        .or(() -> validator.mirror().current(top.path()).map(Copy::time))
        .orElse(Instant.EPOCH);
  }

  private List<Candidate> unnumbered(List<Candidate> byStep) {
    List<Candidate> all = byStep.stream().filter(c -> c.step() == null).toList();
    Comparator<Candidate> byTime =
        Comparator.comparing(
            c -> validator.mirror().current(c.path()).map(Copy::time).orElse(Instant.MAX));
    return Stream.concat(
            all.stream().limit(MAX_UNNUMBERED),
            all.stream().sorted(byTime.reversed()).limit(MAX_UNNUMBERED))
        .toList();
  }

  /** The last few of a series that began to count again, found by halving. */
  private List<Candidate> writtenAfterTop(List<Candidate> series) {
    Candidate top = series.get(0);
    int low = 0;
    int high = series.size() - 1;
    if (high == 0 || !isNewer(series.get(high), top)) {
      return List.of();
    }
    restarted.add(top.seriesKey());
    while (high - low > 1) {
      int middle = (low + high) / 2;
      if (isNewer(series.get(middle), top)) {
        high = middle;
      } else {
        low = middle;
      }
    }
    return series.subList(high, Math.min(high + OPENED_PER_SERIES, series.size()));
  }

  private int compare(Candidate one, Candidate other) {
    boolean bothNumbered = one.step() != null && other.step() != null;
    if (bothNumbered && validator.layout().namesProveSteps()) {
      return Candidate.BY_STEP.compare(one, other);
    }
    Rank a = standing(one);
    Rank b = standing(other);
    OptionalInt inside =
        a.position() == null
                || b.position() == null
                || Names.areOfOtherStages(one.path(), other.path())
            ? OptionalInt.empty()
            : a.position().compare(b.position());
    if (a.isAbandoned() != b.isAbandoned()) {
      return a.isAbandoned() ? -1 : 1;
    } else if (inside.orElse(0) != 0) {
      return inside.getAsInt();
    } else if (a.isWeak() != b.isWeak()) {
      return a.isWeak() ? -1 : 1;
    }
    // A last.pt that is written after the numbered save of its own step is that save again.
    boolean areTwins =
        inside.isPresent() && requireNonNull(a.position()).step() != null && !bothNumbered;
    if (!areTwins && isLater(a, b) != isLater(b, a)) {
      return isLater(a, b) ? 1 : -1;
    } else if (one.step() == null && other.step() == null) {
      return Comparator.comparing((Rank s) -> Names.isLatest(s.candidate().name()))
          .thenComparing(Rank::last)
          .thenComparing(Rank::candidate, Candidate.BY_STEP)
          .compare(a, b);
    }
    return (bothNumbered && one.isOf(other.seriesKey()) ? Candidate.BY_COUNTERS : Candidate.BY_STEP)
        .compare(one, other);
  }

  /** Files that were copied in the order of their names, 1000 before 900, show nothing by it. */
  private boolean isLater(Rank one, Rank other) {
    Candidate own = one.candidate();
    boolean mayBeCopied =
        !one.slack().isZero()
            && own.isOf(other.candidate().seriesKey())
            && own.path().compareTo(other.candidate().path()) > 0
            && !restarted.contains(own.seriesKey());
    return !mayBeCopied && one.isClearlyAfter(other);
  }

  private Rank standing(Candidate candidate) {
    return ranking.computeIfAbsent(candidate, this::open);
  }

  private Rank open(Candidate candidate) {
    // Of restart files that take turns, only a quiet point shows which versions are whole.
    boolean isUnchecked = candidate.step() == null && candidate.kind() != FileKind.TENSORS;
    Optional<Save> whole =
        (isUnchecked ? validator.verdicts(candidate) : validator.ownVerdicts(candidate))
            .limit(candidate.step() == null ? Long.MAX_VALUE : 1)
            .filter(verdict -> verdict.isWhole() && usable.test(verdict.save()))
            .map(Verdict::save)
            .findFirst();
    Save save =
        whole
            .or(() -> validator.ownVerdicts(candidate).findFirst().map(Verdict::save))
            .orElse(null);
    if (save == null) {
      return new Rank(candidate, null, Instant.EPOCH, Instant.EPOCH, Duration.ZERO, true, false);
    }
    FolderState state = save.version().seenIn();
    List<Instant> times =
        state == null || save.version().missing().isEmpty()
            ? save.written().map(Copy::time).toList()
            : candidate.in(state).filter(entry -> entry.written() > 0).map(Entry::time).toList();
    boolean isProven = validator.layout().namesProveSteps() && candidate.step() != null;
    return new Rank(
        candidate,
        isProven
            ? new Position(candidate.step(), null, save.time())
            : whole.map(Save::position).orElse(null),
        // A file that is overwritten in place may lie beside others that were written once.
        times.stream()
            .min(
                candidate.step() == null
                    ? Comparator.<Instant>reverseOrder()
                    : Comparator.<Instant>naturalOrder())
            .orElse(Instant.EPOCH),
        times.stream().max(Comparator.naturalOrder()).orElse(Instant.EPOCH),
        save.written().map(Copy::timeSlack).max(Comparator.naturalOrder()).orElse(Duration.ZERO),
        candidate.isBest()
            || (candidate.step() == null
                && (whole.isEmpty()
                    || validator.layout().namesProveSteps()
                    || (save.lacksOptimizer() && !Names.isNamedLikeSave(candidate.name())))),
        validator.mirror().isAbandoned(save.arrived()));
  }
}
