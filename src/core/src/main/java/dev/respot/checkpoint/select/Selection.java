package dev.respot.checkpoint.select;

import static java.util.Objects.requireNonNull;

import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.layout.Layouts;
import dev.respot.checkpoint.layout.Pointer;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.HookSaves;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.save.SeriesKey;
import dev.respot.cloud.ObjectUri;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The save to resume from below one root, if any, and those that were passed over for it. */
public final class Selection {
  /** After this many refusals in a row, older checkpoints are not read. */
  static final int MAX_REFUSALS = 200;

  /** Of the saves that the trainer has deleted, this many are tried when its newest is torn. */
  private static final int MAX_DELETED = 16;

  /** So many of the saves behind the chosen one are checked for being torn. */
  private static final int MAX_BEHIND = 20;

  /** Where only a proven checkpoint will do, a series is given up after so many that are not. */
  private static final int MAX_UNPROVEN = 3;

  private final CheckpointValidator validator;
  private final Choice choice;
  private final boolean needsProof;
  private final List<Candidate> present;
  private final List<Rejection> rejected = new ArrayList<>();
  private final Map<Candidate, List<Verdict>> passed = new LinkedHashMap<>();
  private @Nullable Save save;
  private @Nullable Map<String, Copy> files;

  private Selection(
      CheckpointValidator validator, Choice choice, boolean needsProof, List<Candidate> present) {
    this.validator = validator;
    this.choice = choice;
    this.needsProof = needsProof;
    this.present = present;
  }

  public static Selection of(CheckpointValidator validator, Choice choice, boolean needsProof) {
    Ranking ranking =
        new Ranking(validator, save -> choice.objectionTo(save, validator.mirror()) == null);
    Set<Candidate> added = addedByOwner(validator);
    Map<Boolean, List<Candidate>> byPresence =
        validator.candidates().stream()
            .collect(Collectors.partitioningBy(c -> validator.isPresent(c) || added.contains(c)));
    List<Candidate> present = ranking.newestFirst(requireNonNull(byPresence.get(true)));
    Selection first = new Selection(validator, choice, needsProof, present).walk(present);
    List<Candidate> deleted = requireNonNull(byPresence.get(false));
    if (!deleted.isEmpty() && first.mayFallBack()) {
      Save fallback =
          new Selection(validator, choice, needsProof, present)
              .walk(
                  ranking.newestFirst(
                      choice.fromStep() != null ? deleted : recent(validator, deleted)))
              .save;
      Save kept = first.save;
      if (fallback != null
          && (kept == null
              || (ranking.isNewer(fallback.candidate(), kept.candidate())
                  && fallback.time().isAfter(kept.time())))) {
        first.save = fallback;
      }
    }
    first.explain();
    return first;
  }

  public CheckpointValidator validator() {
    return validator;
  }

  public @Nullable Save save() {
    return save;
  }

  public boolean isChosen(Candidate candidate) {
    return save != null && save.candidate().equals(candidate);
  }

  public Optional<ProvenCheckpoint> proven() {
    return Optional.ofNullable(save).flatMap(chosen -> ProvenCheckpoint.of(validator, chosen));
  }

  public List<Rejection> rejected() {
    return rejected;
  }

  /** The candidates that the trainer still had, newest first. */
  public List<Candidate> present() {
    return present;
  }

  /**
   * Those of them that were passed over, newest first, with the verdicts on their versions. One
   * that was given up unread has none.
   */
  public Map<Candidate, List<Verdict>> passed() {
    return passed;
  }

  /** The first few of the others that are like checkpoints. */
  public Stream<Candidate> behind() {
    List<Candidate> others =
        present.stream().filter(c -> !passed.containsKey(c) && !isChosen(c)).toList();
    return Stream.concat(
        others.stream().filter(c -> c.step() == null).limit(Ranking.MAX_UNNUMBERED),
        others.stream()
            .filter(c -> c.step() != null)
            .limit(MAX_BEHIND)
            .filter(Series::isLikeCheckpoint));
  }

  /** A trainer may delete its last save to make room for one that it never finishes. */
  private boolean mayFallBack() {
    boolean succeeded = validator.mirror().latest().filter(FolderState::succeeded).isPresent();
    return choice.fromStep() != null
        ? save == null
        : !succeeded && (save == null || !rejected.isEmpty());
  }

  private static List<Candidate> recent(CheckpointValidator validator, List<Candidate> deleted) {
    List<FolderState> states =
        validator.mirror().latest().stream().flatMap(FolderState::andEarlier).toList();
    // A result that the program has deleted is not something to go back to.
    List<Candidate> byStep =
        deleted.stream()
            .filter(Series::isLikeCheckpoint)
            .sorted(Candidate.BY_STEP.reversed())
            .toList();
    return Stream.concat(
            byStep.stream()
                .filter(c -> states.stream().anyMatch(state -> c.in(state).findAny().isPresent()))
                .limit(MAX_DELETED),
            byStep.stream().limit(MAX_DELETED))
        .distinct()
        .toList();
  }

  /** Saves that someone has put in the bucket since the last attempt. */
  private static Set<Candidate> addedByOwner(CheckpointValidator validator) {
    Instant ended = validator.mirror().latest().map(FolderState::arrived).orElse(Instant.MAX);
    return validator.candidates().stream()
        .filter(candidate -> !validator.isPresent(candidate))
        .sorted(Candidate.BY_STEP.reversed())
        .limit(2)
        .filter(
            c ->
                validator.history(c).copies().stream()
                    .anyMatch(copy -> !copy.isUploaded() && copy.arrived().isAfter(ended)))
        .collect(Collectors.toSet());
  }

  private Selection walk(List<Candidate> order) {
    Long wanted = choice.fromStep();
    Map<SeriesKey, Integer> unproven = new HashMap<>();
    int read = 0;
    for (Candidate candidate : order) {
      if (!unproven.isEmpty() && unproven.getOrDefault(candidate.seriesKey(), 0) >= MAX_UNPROVEN) {
        continue;
      }
      String uri = validator.tree().uri(candidate.path()).toString();
      if (wanted != null && candidate.step() != null && !wanted.equals(candidate.step())) {
        if (candidate.step() > wanted) {
          passed.put(candidate, List.of());
          rejected.add(new Rejection(uri, "step " + wanted + " was asked for"));
        }
      } else if (wanted == null && choice.rewind() == null && isAbandoned(candidate)) {
        passed.put(candidate, List.of());
        if (rejected.size() < MAX_REFUSALS) {
          rejected.add(new Rejection(uri, Choice.ABANDONED));
        }
      } else if (read++ == MAX_REFUSALS) {
        String why = "neither it nor older ones were read, after " + MAX_REFUSALS + " refusals";
        rejected.add(new Rejection(uri, why + "; name a step with respot resume --from-step"));
        break;
      } else if (take(candidate, uri)) {
        rejected.addAll(
            tornInPlace(
                validator,
                order.subList(order.indexOf(candidate) + 1, order.size()),
                requireNonNull(save)));
        break;
      } else if (needsProof
          && requireNonNull(passed.get(candidate)).stream().noneMatch(Verdict::mayBeWithheld)) {
        unproven.merge(candidate.seriesKey(), 1, Integer::sum);
      }
    }
    return this;
  }

  private boolean isAbandoned(Candidate candidate) {
    List<Copy> copies = validator.history(candidate).copies();
    return !copies.isEmpty()
        && copies.stream().allMatch(copy -> validator.mirror().isAbandoned(copy.arrived()));
  }

  /** Chooses its newest version that can be used, if there is one. */
  private boolean take(Candidate candidate, String uri) {
    List<Verdict> refused = new ArrayList<>();
    for (Verdict validated : (Iterable<Verdict>) validator.verdicts(candidate)::iterator) {
      Verdict verdict = validated.isWhole() ? objection(validated.save()) : validated;
      if (verdict.isWhole()) {
        save = verdict.save();
        return true;
      }
      Rejection rejection = new Rejection(uri, String.valueOf(verdict.why()));
      // A command that nobody has said to save checkpoints is not told that it saved none.
      boolean isTold =
          !needsProof || (verdict.mayBeWithheld() && Series.isLikeCheckpoint(candidate));
      if (isTold && (refused.isEmpty() || (validated.isWhole() && !rejected.contains(rejection)))) {
        rejected.add(rejection);
      }
      refused.add(verdict);
    }
    passed.put(candidate, refused);
    return false;
  }

  private Verdict objection(Save whole) {
    Long wanted = choice.fromStep();
    String why =
        wanted == null
            ? choice.objectionTo(whole, validator.mirror())
            : wanted.equals(whole.step()) ? null : "step " + wanted + " was asked for";
    if (why != null) {
      return Verdict.of(whole, Verdict.Grade.GIVEN_UP, why);
    }
    return needsProof && ProvenCheckpoint.of(validator, whole).isEmpty()
        ? Verdict.of(whole, Verdict.Grade.NO_CHECKPOINT, "nothing proves that it is a checkpoint")
        : Verdict.whole(whole);
  }

  private void explain() {
    String root = validator.tree().uri("").toString();
    Long wanted = choice.fromStep();
    if (save != null) {
      rejected.addAll(validator.found().passed().stream().limit(MAX_REFUSALS).toList());
    } else if (wanted != null && present.stream().noneMatch(c -> wanted.equals(c.step()))) {
      rejected.add(new Rejection(root, "it holds no whole checkpoint of step " + wanted));
    }
    String doubt = validator.found().doubt();
    if (save == null && doubt != null && !needsProof) {
      rejected.add(new Rejection(root, doubt));
    }
  }

  /** A torn last.ckpt shows no step and so is ranked low, but its time shows that it is newer. */
  private static List<Rejection> tornInPlace(
      CheckpointValidator validator, List<Candidate> behind, Save chosen) {
    return behind.stream()
        .filter(candidate -> candidate.step() == null)
        .limit(Ranking.MAX_UNNUMBERED)
        .flatMap(candidate -> validator.verdicts(candidate).findFirst().stream())
        .filter(verdict -> !verdict.isIntact() && verdict.save().time().isAfter(chosen.time()))
        .map(
            verdict ->
                new Rejection(
                    validator.tree().uri(verdict.save().candidate().path()).toString(),
                    String.valueOf(verdict.why())))
        .toList();
  }

  public @Nullable String layout() {
    boolean isUnlikely =
        save == null && validator.candidates().stream().allMatch(c -> c.kind() == FileKind.OTHER);
    return validator.candidates().isEmpty()
            || (isUnlikely && validator.layout().equals(Layouts.UNKNOWN))
        ? null
        : validator.layout().name();
  }

  public @Nullable ResumePoint resumePoint() {
    return save == null ? null : pointOf(validator, save);
  }

  public static ResumePoint pointOf(CheckpointValidator validator, Save save) {
    String path = save.candidate().path();
    // A file that has since been overwritten is named where the agent keeps it.
    ObjectUri uri =
        save.copies().stream()
            .filter(copy -> copy.path().equals(path))
            .map(copy -> copy.object().uri())
            .findFirst()
            .orElse(validator.tree().uri(path));
    boolean isChecked =
        save.isChecked() || validator.layout().listsFiles() || validator.layout().vouchesFor(save);
    return new ResumePoint(
        save.step(),
        uri.toString(),
        validator.layout().restoredPath().apply(path),
        save.id(),
        save.position(),
        !isChecked,
        ProvenCheckpoint.of(validator, save).isEmpty(),
        validator.mirror().hookSaves().at(path).map(HookSaves.Save::trainer).orElse(null));
  }

  /** The save's files and those that its framework needs with it, by where they belong. */
  public Map<String, Copy> files() {
    if (files == null) {
      files = listFiles();
    }
    return files;
  }

  private Map<String, Copy> listFiles() {
    Map<String, Copy> files = new LinkedHashMap<>();
    if (save != null) {
      Layout layout = validator.layout();
      save.copies()
          .forEach(copy -> files.putIfAbsent(layout.restoredPath().apply(copy.path()), copy));
      companions().forEach(files::putIfAbsent);
      twins()
          .flatMap(twin -> twin.copies().stream())
          .forEach(copy -> files.putIfAbsent(copy.path(), copy));
    }
    return files;
  }

  /** What its framework needs beside the save. */
  public Map<String, Copy> companions() {
    return save == null ? Map.of() : validator.layout().companions().apply(save, validator);
  }

  /** A last.pt of the same step, which is what such loops usually resume from. */
  public Stream<Save> twins() {
    Save chosen = save;
    return chosen == null
        ? Stream.empty()
        : present.stream()
            .filter(
                other ->
                    other.step() == null && !other.equals(chosen.candidate()) && !other.isBest())
            .limit(Ranking.MAX_UNNUMBERED)
            .flatMap(other -> validator.newestWhole(other).stream())
            .filter(other -> other.position().compare(chosen.position()).orElse(1) == 0);
  }

  /** What the framework would load from the bucket by itself, if that is something else. */
  public Optional<String> frameworkPick() {
    Layout layout = validator.layout();
    Tree tree = validator.tree();
    if (present.isEmpty()) {
      return Optional.empty();
    }
    Candidate beside = save != null ? save.candidate() : present.get(0);
    Stream<Candidate> neighbours =
        present.stream().filter(other -> other.parent().equals(beside.parent()));
    Optional<String> target = layout.pointer().flatMap(pointer -> pointer.read(tree, beside));
    Optional<String> path =
        target.isPresent()
            ? neighbours
                .filter(other -> Pointer.names(target.get(), other))
                .findFirst()
                .map(Candidate::path)
                .or(() -> target.map(name -> beside.parent() + Tree.nameOf(name)))
            : neighbours
                .limit(MAX_REFUSALS)
                .filter(other -> layout.picks().test(other, tree))
                .findFirst()
                .map(Candidate::path);
    return path.filter(pick -> save == null || !pick.equals(save.candidate().path()))
        .map(pick -> tree.uri(pick).toString());
  }
}
