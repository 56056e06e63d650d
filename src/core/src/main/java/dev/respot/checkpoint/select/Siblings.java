package dev.respot.checkpoint.select;

import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.mirror.Version;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Doubt;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.FileSets;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.save.SeriesKey;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds a save against the ones before it, which show what it should have. */
public final class Siblings {
  private static final int FOR_FILES = 3;
  private static final int FOR_OPTIMIZER = 10;

  private final CheckpointValidator validator;
  private @Nullable List<Candidate> byStep;
  private @Nullable Map<SeriesKey, List<Candidate>> bySeries;

  Siblings(CheckpointValidator validator) {
    this.validator = validator;
  }

  /** Throws {@link Doubt} if the save falls short. False if there is none to compare it with. */
  boolean compare(Save save) {
    Iterator<Save> earlier = earlier(save).iterator();
    if (!earlier.hasNext()) {
      checkFirst(save);
      return false;
    }
    Save before = earlier.next();
    FileSets.compareParts(save, before);
    if (!validator.layout().listsFiles()) {
      Save second = earlier.hasNext() ? earlier.next() : null;
      FileSets.compareFiles(save, before, second);
      // Either earlier save may be only what a deletion left, so the save's own past counts too.
      requireNoFullerVersion(save, save.candidate().step() != null, alikeIn(before));
      if (second != null) {
        requireNoFullerVersion(save, false, alikeIn(second));
      }
    }
    return true;
  }

  public boolean hasEarlier(Save save) {
    return before(save).isPresent();
  }

  Optional<Save> before(Save save) {
    return Optional.of(earlier(save).iterator()).filter(Iterator::hasNext).map(Iterator::next);
  }

  /** For a save that has no earlier one, or soon will not. Throws {@link Doubt} on a doubt. */
  public void checkFirst(Save save) {
    Layout layout = validator.layout();
    layout.checkFirst().accept(save);
    if (!layout.vouchesFor(save) && !layout.listsFiles()) {
      layout.pointer().ifPresent(pointer -> pointer.requireReached(save, validator.tree()));
      FileSets.requireEveryRank(save);
      requireNoFullerVersion(save, false, name -> true);
      requireNoneUngrouped(save);
    }
  }

  /** Why an intact save is no checkpoint, if it is not. */
  public Optional<String> whyOnlyWeights(Save save, boolean isFirst) {
    Candidate candidate = save.candidate();
    if (validator.layout().listsFiles() || save.hasOptimizer()) {
      return Optional.empty();
    }
    Optional<Save> full =
        save.lacksOptimizer()
            ? wholeAmong(
                    byStep().stream()
                        .filter(
                            other ->
                                other.number() <= candidate.number() || candidate.step() == null)
                        .filter(other -> !other.equals(candidate))
                        .limit(FOR_OPTIMIZER),
                    save)
                .filter(Save::hasOptimizer)
                .findFirst()
            : Optional.empty();
    if (full.isPresent()) {
      return Optional.of(
          "it holds no optimizer state, which " + full.get().candidate().name() + " does");
    } else if (isFirst
        && candidate.isFolder()
        && save.lacksOptimizer()
        && !validator.layout().vouchesFor(save)
        && !hasOptimizerBeside(save)) {
      return Optional.of(
          "it holds no optimizer state, and no older save shows which files it should have");
    }
    boolean isEvident =
        !isFirst
            || candidate.kind() == FileKind.STATE
            || Series.isNamedLikeSave(candidate)
            || (candidate.kind() == FileKind.TENSORS
                && (save.step() != null || save.names().size() > 1));
    return isEvident
        ? Optional.empty()
        : Optional.of("it was written once, and nothing shows that training goes on from it");
  }

  /** Some trainers number the weights, and overwrite the rest of their state in one place. */
  private boolean hasOptimizerBeside(Save save) {
    Mirror mirror = validator.mirror();
    String parent = save.candidate().parent();
    return mirror.children(parent).stream()
        .filter(child -> Names.lastNumber(child) == null && FileKind.isPart(child))
        .flatMap(
            child ->
                child.endsWith("/")
                    ? mirror.sample(parent + child).stream().map(file -> child + file)
                    : Stream.of(child))
        .filter(FileKind::namesTensors)
        .flatMap(path -> mirror.current(parent + path).stream())
        .anyMatch(copy -> !copy.time().isBefore(save.time()));
  }

  /** Newest first: the saves of its series before it, or for one in place, what it replaced. */
  private Stream<Save> earlier(Save save) {
    Candidate candidate = save.candidate();
    if (candidate.step() == null) {
      return validator
          .ownVerdicts(candidate)
          .dropWhile(verdict -> !verdict.save().equals(save))
          .filter(verdict -> verdict.isWhole() && isComparable(verdict.save(), save))
          .map(Verdict::save)
          .filter(
              other ->
                  !versions(save).containsAll(versions(other))
                      && !versions(other).containsAll(versions(save)));
    }
    if (bySeries == null) {
      bySeries = byStep().stream().collect(Collectors.groupingBy(Candidate::seriesKey));
    }
    List<Candidate> series =
        bySeries.getOrDefault(candidate.seriesKey(), List.of()).stream()
            .filter(other -> other.isFolder() == candidate.isFolder())
            .filter(other -> other.step() != null && other.number() != candidate.number())
            .toList();
    List<Candidate> lower =
        series.stream()
            .filter(other -> other.number() < candidate.number())
            .limit(FOR_FILES)
            .toList();
    // A trainer may count from zero again after a resume.
    return lower.isEmpty()
        ? wholeAmong(series.stream().limit(1), save)
            .filter(
                other ->
                    other.time().isBefore(save.time()) && !validator.layout().namesProveSteps())
        : wholeAmong(lower.stream(), save);
  }

  /** Each as it was at its fullest, before the trainer began to delete it. */
  private Stream<Save> wholeAmong(Stream<Candidate> others, Save beside) {
    return others
        .map(other -> fullest(other, beside))
        .filter(Optional::isPresent)
        .map(Optional::get);
  }

  /** Empty if only an early stage of it has arrived, which shows nothing. */
  private Optional<Save> fullest(Candidate other, Save beside) {
    long stored = validator.history(other).copies().stream().map(Copy::path).distinct().count();
    boolean isAsLeft =
        validator.isPresent(other)
            && validator
                .ownVerdicts(other)
                .limit(1)
                .allMatch(it -> it.isWhole() && it.save().names().size() >= stored);
    List<Verdict> versions =
        validator
            .ownVerdicts(other)
            .filter(it -> isComparable(it.save(), beside))
            .limit(isAsLeft ? 1 : Long.MAX_VALUE)
            .toList();
    long most = versions.stream().mapToLong(it -> fileCount(it.save())).max().orElse(0);
    return versions.stream()
        .filter(it -> it.isWhole() && fileCount(it.save()) == most)
        .map(Verdict::save)
        .findFirst();
  }

  private static long fileCount(Save save) {
    return Stream.concat(save.names().stream(), save.version().missing().stream().map(save::nameOf))
        .filter(name -> FileKind.of(name) != FileKind.REPORT)
        .filter(name -> !Names.isInTemporary(name) && !Names.isSentinel(name))
        .count();
  }

  /** A run that was given up may have had other settings. */
  private boolean isComparable(Save other, Save save) {
    return validator.mirror().isAbandoned(other.arrived())
        == validator.mirror().isAbandoned(save.arrived());
  }

  private static Predicate<String> alikeIn(Save other) {
    Set<String> shapes =
        other.names().stream().map(Candidate::seriesOf).collect(Collectors.toSet());
    return name -> shapes.contains(Candidate.seriesOf(name));
  }

  /**
   * The same save is seen with more such files at another time, so it was under way or going.
   *
   * @param whileGrowing also if its other files were not yet as they are now
   */
  private void requireNoFullerVersion(Save save, boolean whileGrowing, Predicate<String> counts) {
    Set<String> own = versions(save);
    validator
        .ownVerdicts(save.candidate())
        .filter(other -> other.isWhole() || !other.save().version().missing().isEmpty())
        .map(Verdict::save)
        .filter(
            other ->
                other.version().seenIn() != null
                    && (whileGrowing || versions(other).containsAll(own)))
        .flatMap(
            other ->
                Stream.concat(
                    other.names().stream(), other.version().missing().stream().map(save::nameOf)))
        .filter(name -> !save.has(name) && FileKind.of(name).isAtLeast(FileKind.OTHER))
        .filter(name -> !Names.isInTemporary(name) && !Names.isSentinel(name) && counts.test(name))
        .findFirst()
        .ifPresent(
            name -> {
              throw new Doubt("it lacks " + name + ", which the trainer also wrote in it");
            });
  }

  /** Loose files are grouped by the names in the bucket, which lack those that did not arrive. */
  private void requireNoneUngrouped(Save save) {
    Candidate candidate = save.candidate();
    Predicate<String> belongs =
        name ->
            Objects.equals(candidate.step(), Names.step(name))
                && (candidate.step() != null || FileKind.isPart(name));
    validator
        .history(candidate)
        .statesOf(save.version())
        .filter(state -> !candidate.isFolder())
        .flatMap(state -> validator.quietPoints().lastWritten(state).stream())
        .filter(entry -> entry.hasBytes() && Tree.folderOf(entry.path()).equals(candidate.parent()))
        .map(Entry::path)
        .distinct()
        .filter(
            path ->
                validator.owners().of(path).isEmpty()
                    && validator.mirror().copiesOf(path).isEmpty())
        .filter(path -> FileKind.of(path).isAtLeast(FileKind.STATE) && !Names.isInTemporary(path))
        .filter(path -> belongs.test(Tree.nameOf(path)))
        .findFirst()
        .ifPresent(
            path -> {
              throw new Doubt(Version.didNotArrive(path));
            });
  }

  private static Set<String> versions(Save save) {
    return save.written()
        .map(copy -> copy.path() + "@" + copy.version())
        .collect(Collectors.toSet());
  }

  private List<Candidate> byStep() {
    if (byStep == null) {
      byStep = validator.candidates().stream().sorted(Candidate.BY_STEP.reversed()).toList();
    }
    return byStep;
  }
}
