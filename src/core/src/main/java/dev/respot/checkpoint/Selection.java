package dev.respot.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.layout.Layouts;
import dev.respot.checkpoint.layout.Pointer;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Save;
import dev.respot.cloud.ObjectUri;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The save to resume from below one root, if any, and those that were passed over for it.
 *
 * @param present the candidates that the trainer still had, newest first
 * @param newer those of them that were passed over
 */
record Selection(
    Judge judge,
    @Nullable Save save,
    List<Rejection> rejected,
    List<Candidate> present,
    Set<Candidate> newer) {
  /** After this many refusals in a row, older checkpoints are not read. */
  static final int MAX_REFUSALS = 200;

  /** Of the saves that the trainer has deleted, this many are tried when its newest is torn. */
  private static final int MAX_DELETED = 16;

  static Selection of(Judge judge, Choice choice) {
    Ranking ranking = new Ranking(judge, save -> choice.objectionTo(save, judge.mirror()) == null);
    Set<Candidate> added = addedByOwner(judge);
    Map<Boolean, List<Candidate>> byPresence =
        judge.candidates().stream()
            .collect(Collectors.partitioningBy(c -> judge.isPresent(c) || added.contains(c)));
    List<Candidate> present = ranking.newestFirst(requireNonNull(byPresence.get(true)));
    Selection first = walk(judge, present, present, choice);
    List<Candidate> deleted = requireNonNull(byPresence.get(false));
    if (deleted.isEmpty() || !first.mayFallBack(choice)) {
      return first.explained(choice);
    }
    Selection second =
        walk(
            judge,
            ranking.newestFirst(choice.fromStep() != null ? deleted : recent(judge, deleted)),
            present,
            choice);
    Save kept = first.save();
    boolean isBetter =
        second.save() != null
            && (kept == null
                || (ranking.isNewer(second.save().candidate(), kept.candidate())
                    && second.save().time().isAfter(kept.time())));
    return (isBetter
            ? new Selection(judge, second.save(), first.rejected(), present, first.newer())
            : first)
        .explained(choice);
  }

  /** A trainer may delete its last save to make room for one that it never finishes. */
  private boolean mayFallBack(Choice choice) {
    boolean succeeded = judge.mirror().latest().filter(FolderState::succeeded).isPresent();
    return choice.fromStep() != null
        ? save == null
        : !succeeded && (save == null || !rejected.isEmpty());
  }

  private static List<Candidate> recent(Judge judge, List<Candidate> deleted) {
    List<FolderState> states =
        judge.mirror().latest().stream().flatMap(FolderState::andEarlier).toList();
    List<Candidate> byStep = deleted.stream().sorted(Candidate.BY_STEP.reversed()).toList();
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

  private static Selection walk(
      Judge judge, List<Candidate> order, List<Candidate> present, Choice choice) {
    List<Rejection> rejected = new ArrayList<>();
    Set<Candidate> newer = new HashSet<>();
    Long wanted = choice.fromStep();
    int read = 0;
    for (Candidate candidate : order) {
      String uri = judge.tree().uri(candidate.path()).toString();
      if (wanted != null && candidate.step() != null && !wanted.equals(candidate.step())) {
        if (candidate.step() > wanted && newer.add(candidate)) {
          rejected.add(new Rejection(uri, "step " + wanted + " was asked for"));
        }
        continue;
      }
      newer.add(candidate);
      List<Copy> copies = judge.history(candidate).copies();
      if (wanted == null
          && choice.rewind() == null
          && !copies.isEmpty()
          && copies.stream().allMatch(copy -> judge.mirror().isAbandoned(copy.arrived()))) {
        if (rejected.size() < MAX_REFUSALS) {
          rejected.add(new Rejection(uri, Choice.ABANDONED));
        }
        continue;
      } else if (read++ == MAX_REFUSALS) {
        String why = "neither it nor older ones were read, after " + MAX_REFUSALS + " refusals";
        rejected.add(new Rejection(uri, why + "; name a step with respot resume --from-step"));
        break;
      }
      int before = rejected.size();
      for (Iterator<Verdict> versions = judge.verdicts(candidate).iterator();
          versions.hasNext(); ) {
        Verdict verdict = versions.next();
        String why = refusal(verdict, choice, judge.mirror());
        if (why == null) {
          newer.remove(candidate);
          rejected.addAll(
              tornInPlace(
                  judge,
                  order.subList(order.indexOf(candidate) + 1, order.size()),
                  verdict.save()));
          return new Selection(judge, verdict.save(), rejected, present, newer);
        } else if (rejected.size() == before
            || (verdict.isWhole() && !rejected.contains(new Rejection(uri, why)))) {
          rejected.add(new Rejection(uri, why));
        }
      }
    }
    return new Selection(judge, null, rejected, present, newer);
  }

  private Selection explained(Choice choice) {
    List<Rejection> all = new ArrayList<>(rejected);
    String root = judge.tree().uri("").toString();
    Long wanted = choice.fromStep();
    if (save != null) {
      all.addAll(judge.found().passed().stream().limit(MAX_REFUSALS).toList());
    } else if (wanted != null && present.stream().noneMatch(c -> wanted.equals(c.step()))) {
      all.add(new Rejection(root, "it holds no whole checkpoint of step " + wanted));
    }
    String doubt = judge.found().doubt();
    if (save == null && doubt != null) {
      all.add(new Rejection(root, doubt));
    }
    return new Selection(judge, save, all, present, newer);
  }

  private static @Nullable String refusal(Verdict verdict, Choice choice, Mirror mirror) {
    Long wanted = choice.fromStep();
    if (!verdict.isWhole()) {
      return verdict.why();
    } else if (wanted != null) {
      return wanted.equals(verdict.save().step()) ? null : "step " + wanted + " was asked for";
    }
    return choice.objectionTo(verdict.save(), mirror);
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
        !isChecked);
  }

  /** The save's files and those that its framework needs with it, by where they belong. */
  Map<String, Copy> files() {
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
