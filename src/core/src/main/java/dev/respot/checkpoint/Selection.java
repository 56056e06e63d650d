package dev.respot.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.layout.Layouts;
import dev.respot.checkpoint.layout.Pointer;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.FolderState;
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
final class Selection {
  /** After this many refusals in a row, older checkpoints are not read. */
  static final int MAX_REFUSALS = 200;

  /** Of the saves that the trainer has deleted, this many are tried when its newest is torn. */
  private static final int MAX_DELETED = 16;

  /** So many of the saves behind the chosen one are checked for being torn. */
  private static final int MAX_BEHIND = 20;

  /** Where only a proven checkpoint will do, a series is given up after so many that are not. */
  private static final int MAX_UNPROVEN = 3;

  private final Judge judge;
  private final Choice choice;
  private final boolean needsProof;
  private final List<Candidate> present;
  private final List<Rejection> rejected = new ArrayList<>();
  private final Map<Candidate, List<Verdict>> passed = new LinkedHashMap<>();
  private @Nullable Save save;
  private @Nullable Map<String, Copy> files;

  private Selection(Judge judge, Choice choice, boolean needsProof, List<Candidate> present) {
    this.judge = judge;
    this.choice = choice;
    this.needsProof = needsProof;
    this.present = present;
  }

  static Selection of(Judge judge, Choice choice, boolean needsProof) {
    Ranking ranking = new Ranking(judge, save -> choice.objectionTo(save, judge.mirror()) == null);
    Set<Candidate> added = addedByOwner(judge);
    Map<Boolean, List<Candidate>> byPresence =
        judge.candidates().stream()
            .collect(Collectors.partitioningBy(c -> judge.isPresent(c) || added.contains(c)));
    List<Candidate> present = ranking.newestFirst(requireNonNull(byPresence.get(true)));
    Selection first = new Selection(judge, choice, needsProof, present).walk(present);
    List<Candidate> deleted = requireNonNull(byPresence.get(false));
    if (!deleted.isEmpty() && first.mayFallBack()) {
      Save fallback =
          new Selection(judge, choice, needsProof, present)
              .walk(
                  ranking.newestFirst(choice.fromStep() != null ? deleted : recent(judge, deleted)))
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

  Judge judge() {
    return judge;
  }

  @Nullable Save save() {
    return save;
  }

  boolean isChosen(Candidate candidate) {
    return save != null && save.candidate().equals(candidate);
  }

  Optional<Proven> proven() {
    return Optional.ofNullable(save).flatMap(chosen -> Proven.of(judge, chosen));
  }

  List<Rejection> rejected() {
    return rejected;
  }

  /** The candidates that the trainer still had, newest first. */
  List<Candidate> present() {
    return present;
  }

  /**
   * Those of them that were passed over, newest first, with the verdicts on their versions. One
   * that was given up unread has none.
   */
  Map<Candidate, List<Verdict>> passed() {
    return passed;
  }

  /** The first few of the others that are like checkpoints. */
  Stream<Candidate> behind() {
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
    boolean succeeded = judge.mirror().latest().filter(FolderState::succeeded).isPresent();
    return choice.fromStep() != null
        ? save == null
        : !succeeded && (save == null || !rejected.isEmpty());
  }

  private static List<Candidate> recent(Judge judge, List<Candidate> deleted) {
    List<FolderState> states =
        judge.mirror().latest().stream().flatMap(FolderState::andEarlier).toList();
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
  private static Set<Candidate> addedByOwner(Judge judge) {
    Instant ended = judge.mirror().latest().map(FolderState::arrived).orElse(Instant.MAX);
    return judge.candidates().stream()
        .filter(candidate -> !judge.isPresent(candidate))
        .sorted(Candidate.BY_STEP.reversed())
        .limit(2)
        .filter(
            c ->
                judge.history(c).copies().stream()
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
      String uri = judge.tree().uri(candidate.path()).toString();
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
                judge,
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
    List<Copy> copies = judge.history(candidate).copies();
    return !copies.isEmpty()
        && copies.stream().allMatch(copy -> judge.mirror().isAbandoned(copy.arrived()));
  }

  /** Chooses its newest version that can be used, if there is one. */
  private boolean take(Candidate candidate, String uri) {
    List<Verdict> refused = new ArrayList<>();
    for (Verdict judged : (Iterable<Verdict>) judge.verdicts(candidate)::iterator) {
      Verdict verdict = judged.isWhole() ? objection(judged.save()) : judged;
      if (verdict.isWhole()) {
        save = verdict.save();
        return true;
      }
      Rejection rejection = new Rejection(uri, String.valueOf(verdict.why()));
      // A command that nobody has said to save checkpoints is not told that it saved none.
      boolean isTold =
          !needsProof || (verdict.mayBeWithheld() && Series.isLikeCheckpoint(candidate));
      if (isTold && (refused.isEmpty() || (judged.isWhole() && !rejected.contains(rejection)))) {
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
            ? choice.objectionTo(whole, judge.mirror())
            : wanted.equals(whole.step()) ? null : "step " + wanted + " was asked for";
    if (why != null) {
      return new Verdict(whole, Verdict.Grade.GIVEN_UP, why, null);
    }
    return needsProof && Proven.of(judge, whole).isEmpty()
        ? new Verdict(
            whole, Verdict.Grade.NO_CHECKPOINT, "nothing proves that it is a checkpoint", null)
        : Verdict.whole(whole);
  }

  private void explain() {
    String root = judge.tree().uri("").toString();
    Long wanted = choice.fromStep();
    if (save != null) {
      rejected.addAll(judge.found().passed().stream().limit(MAX_REFUSALS).toList());
    } else if (wanted != null && present.stream().noneMatch(c -> wanted.equals(c.step()))) {
      rejected.add(new Rejection(root, "it holds no whole checkpoint of step " + wanted));
    }
    String doubt = judge.found().doubt();
    if (save == null && doubt != null && !needsProof) {
      rejected.add(new Rejection(root, doubt));
    }
  }

  /** A torn last.ckpt shows no step and so is ranked low, but its time shows that it is newer. */
  private static List<Rejection> tornInPlace(Judge judge, List<Candidate> behind, Save chosen) {
    return behind.stream()
        .filter(candidate -> candidate.step() == null)
        .limit(Ranking.MAX_UNNUMBERED)
        .flatMap(candidate -> judge.verdicts(candidate).findFirst().stream())
        .filter(verdict -> !verdict.isIntact() && verdict.save().time().isAfter(chosen.time()))
        .map(
            verdict ->
                new Rejection(
                    judge.tree().uri(verdict.save().candidate().path()).toString(),
                    String.valueOf(verdict.why())))
        .toList();
  }

  @Nullable String layout() {
    boolean isUnlikely =
        save == null && judge.candidates().stream().allMatch(c -> c.kind() == FileKind.OTHER);
    return judge.candidates().isEmpty() || (isUnlikely && judge.layout().equals(Layouts.UNKNOWN))
        ? null
        : judge.layout().name();
  }

  @Nullable ResumePoint resumePoint() {
    return save == null ? null : pointOf(judge, save);
  }

  static ResumePoint pointOf(Judge judge, Save save) {
    String path = save.candidate().path();
    // A file that has since been overwritten is named where the agent keeps it.
    ObjectUri uri =
        save.copies().stream()
            .filter(copy -> copy.path().equals(path))
            .map(copy -> copy.object().uri())
            .findFirst()
            .orElse(judge.tree().uri(path));
    boolean isChecked =
        save.isChecked() || judge.layout().listsFiles() || judge.layout().vouchesFor(save);
    return new ResumePoint(
        save.step(),
        uri.toString(),
        judge.layout().restoredPath().apply(path),
        save.id(),
        save.position(),
        !isChecked,
        Proven.of(judge, save).isEmpty());
  }

  /** The save's files and those that its framework needs with it, by where they belong. */
  Map<String, Copy> files() {
    if (files == null) {
      files = listFiles();
    }
    return files;
  }

  private Map<String, Copy> listFiles() {
    Map<String, Copy> files = new LinkedHashMap<>();
    if (save != null) {
      Layout layout = judge.layout();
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
  Map<String, Copy> companions() {
    return save == null ? Map.of() : judge.layout().companions().apply(save, judge);
  }

  /** A last.pt of the same step, which is what such loops usually resume from. */
  Stream<Save> twins() {
    Save chosen = save;
    return chosen == null
        ? Stream.empty()
        : present.stream()
            .filter(
                other ->
                    other.step() == null && !other.equals(chosen.candidate()) && !other.isBest())
            .limit(Ranking.MAX_UNNUMBERED)
            .flatMap(other -> judge.newestWhole(other).stream())
            .filter(other -> other.position().compare(chosen.position()).orElse(1) == 0);
  }

  /** What the framework would load from the bucket by itself, if that is something else. */
  Optional<String> frameworkPick() {
    Layout layout = judge.layout();
    Tree tree = judge.tree();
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
