package dev.respot.checkpoint;

import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Save;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectUri;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What the agent has left in the bucket that nothing needs any more: earlier copies, files that the
 * trainer deleted and that are of no whole save, and old states.
 */
final class Outdated {
  /** Of a save that is overwritten in place: the newest, and one to fall back to. */
  private static final int WHOLE_VERSIONS = 2;

  /** The last states stay, to show which files the trainer writes together. */
  private static final int STATES_KEPT = 12;

  private final Judge judge;
  private final Mirror mirror;
  private final Choice choice;
  private final Selection chosen;
  private final Set<FolderState> states = new HashSet<>();
  private final Set<ObjectUri> needed = new HashSet<>();
  private final Map<Candidate, List<Save>> keptVersions = new HashMap<>();

  Outdated(Selection chosen, Choice choice) {
    this.chosen = chosen;
    this.choice = choice;
    judge = chosen.judge();
    mirror = judge.mirror();
  }

  /** In an order in which they may be deleted, and stopped after any. */
  Stream<ObjectInfo> objects() {
    if (mirror.overwritten().isEmpty() && mirror.lastStates().isEmpty()) {
      return Stream.empty();
    }
    keepWhatMayBeRestored();
    mirror.overwritten().forEach(path -> judge.owners().of(path).ifPresent(this::keptVersionsOf));
    List<Copy> outdated =
        Stream.concat(
                mirror.overwritten().stream().flatMap(this::earlierCopies), deletedByTrainer())
            .toList();
    return Stream.concat(
        outdated.stream()
            .filter(
                copy ->
                    !needed.contains(copy.object().uri()) && !mirror.isAbandoned(copy.arrived()))
            .map(Copy::object),
        mirror.notesOutside(states).stream());
  }

  private void keepWhatMayBeRestored() {
    for (FolderState last : mirror.lastStates()) {
      boolean isInUse =
          last.equals(mirror.lastStates().get(0))
              || mirror.latest().filter(last::equals).isPresent();
      last.andEarlier()
          .limit(
              mirror.isAbandoned(last.arrived())
                  ? Long.MAX_VALUE
                  : isInUse ? (long) STATES_KEPT * last.size() : 1)
          .forEach(states::add);
    }
    Save save = chosen.save();
    // Later states may be of a save that is still on its way.
    mirror.latest().stream()
        .flatMap(latest -> latest.andEarlier().limit((long) STATES_KEPT * latest.size() / 2))
        .takeWhile(state -> save == null || !state.equals(save.version().seenIn()))
        .forEach(this::keepFilesOf);
    mirror.latest().ifPresent(this::keepFilesOf);
    if (save != null) {
      keep(save);
      chosen.present().stream()
          .filter(other -> !other.equals(save.candidate()) && !chosen.newer().contains(other))
          .findFirst()
          .ifPresent(this::keptVersionsOf);
    }
  }

  private List<Save> keptVersionsOf(Candidate candidate) {
    List<Save> kept = keptVersions.get(candidate);
    if (kept == null) {
      int count = candidate.step() == null ? WHOLE_VERSIONS : 1;
      Stream<Verdict> usable =
          judge
              .verdicts(candidate)
              .filter(v -> v.isIntact() && choice.objectionTo(v.save(), mirror) == null);
      // A file that is never whole must not pile up either.
      kept =
          Stream.concat(usable.limit(count), judge.verdicts(candidate).limit(count))
              .map(Verdict::save)
              .distinct()
              .toList();
      keptVersions.put(candidate, kept);
      kept.forEach(this::keep);
    }
    return kept;
  }

  private void keep(Save save) {
    save.copies().forEach(copy -> needed.add(copy.object().uri()));
    Stream.ofNullable(save.version().seenIn()).forEach(states::add);
    judge.quietPoints().stateFor(save, chosen.newer()).ifPresent(this::keepFilesOf);
  }

  private void keepFilesOf(FolderState state) {
    states.add(state);
    mirror.overwritten().stream()
        .flatMap(state::at)
        .flatMap(entry -> mirror.find(entry).stream())
        .filter(copy -> copy.kind() == Copy.Kind.KEPT)
        .forEach(copy -> needed.add(copy.object().uri()));
  }

  private Stream<Copy> earlierCopies(String path) {
    List<List<Copy>> saves =
        judge.owners().of(path).stream()
            .flatMap(
                owner ->
                    Stream.concat(
                        keptVersionsOf(owner).stream(),
                        Stream.ofNullable(chosen.save())
                            .filter(save -> save.candidate().equals(owner))))
            .map(Save::copies)
            .toList();
    return Stream.concat(
        mirror.outdatedRounds(path, saves),
        mirror.copiesOf(path).stream()
            .filter(
                copy ->
                    copy.kind() == Copy.Kind.KEPT
                        && copy.isRecorded()
                        && mirror.isAccountedFor(copy)));
  }

  private Stream<Copy> deletedByTrainer() {
    FolderState latest = mirror.latest().orElse(null);
    if (latest == null) {
      return Stream.empty();
    }
    return latest
        .andEarlier()
        .flatMap(FolderState::entries)
        .filter(entry -> entry.hasBytes() && !latest.has(entry.path()))
        .distinct()
        .flatMap(
            entry ->
                mirror
                    .current(entry.path())
                    .filter(copy -> copy.isRecorded() && copy.version().equals(entry.version()))
                    .stream())
        .filter(copy -> !isOfWholeSave(copy))
        .distinct();
  }

  /** The trainer's saves outlive their deletion, for as long as {@code keep} says. */
  private boolean isOfWholeSave(Copy copy) {
    if (Names.isInTemporary(copy.path())) {
      return false;
    }
    return judge
        .owners()
        .of(copy.path())
        .map(
            owner ->
                owner.kind() != FileKind.OTHER
                    && judge
                        .verdicts(owner)
                        .filter(Verdict::isIntact)
                        .anyMatch(
                            verdict -> verdict.save().has(verdict.save().nameOf(copy.path()))))
        // Weights that are of no save of the run's may still be worth keeping, and a pointer may
        // be about to be written anew.
        .orElseGet(
            () ->
                FileKind.of(copy.path()) == FileKind.TENSORS
                    || Names.isLatest(Tree.nameOf(copy.path())));
  }
}
