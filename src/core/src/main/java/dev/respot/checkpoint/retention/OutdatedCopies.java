package dev.respot.checkpoint.retention;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.restore.Moment;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.select.CheckpointValidator;
import dev.respot.checkpoint.select.Selection;
import dev.respot.checkpoint.select.Series;
import dev.respot.checkpoint.select.Verdict;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectUri;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the agent has left in the bucket that nothing needs any more: earlier copies, files that the
 * trainer deleted, but for its last saves, and old states.
 */
final class OutdatedCopies {
  /** Of a save that is overwritten in place: the newest, and one to fall back to. */
  private static final int WHOLE_VERSIONS = 2;

  /** So many of the saves that the trainer has deleted stay, unless {@code keep} says otherwise. */
  private static final int DELETED_SAVES = 2;

  /** The last states stay, to show which files the trainer writes together. */
  private static final int STATES_KEPT = 12;

  private final CheckpointValidator validator;
  private final Mirror mirror;
  private final Choice choice;
  private final Selection chosen;
  private final Set<FolderState> states = new HashSet<>();
  private final Set<ObjectUri> needed = new HashSet<>();
  private final Map<Candidate, List<Save>> keptVersions = new HashMap<>();

  private final Map<String, List<FolderState>> evidence = new HashMap<>();
  private final List<Copy> outdated = new ArrayList<>();

  OutdatedCopies(Selection chosen, Moment moment, Choice choice, @Nullable Integer keep) {
    this.chosen = chosen;
    this.choice = choice;
    validator = chosen.validator();
    mirror = validator.mirror();
    if (mirror.overwritten().isEmpty() && mirror.lastStates().isEmpty()) {
      return;
    }
    keepWhatMayBeRestored(moment);
    List<Copy> deleted = deletedByTrainer();
    keepLastSavesAmong(deleted, requireNonNullElse(keep, DELETED_SAVES));
    mirror
        .overwritten()
        .forEach(path -> validator.owners().of(path).ifPresent(this::keptVersionsOf));
    mirror.overwritten().stream().flatMap(this::earlierCopies).forEach(outdated::add);
    outdated.addAll(deleted);
    // What shows a file to be deleted must last as long as the file does.
    deleted.stream()
        .filter(copy -> needed.contains(copy.object().uri()))
        .forEach(copy -> states.addAll(requireNonNull(evidence.get(copy.path()))));
    mirror.lastStates().stream()
        .filter(last -> last.andEarlier().anyMatch(states::contains))
        .forEach(states::add);
  }

  List<ObjectInfo> files() {
    return outdated.stream()
        .filter(
            copy -> !needed.contains(copy.object().uri()) && !mirror.isAbandoned(copy.arrived()))
        .map(Copy::object)
        .toList();
  }

  List<ObjectInfo> notes() {
    return mirror.notesOutside(states);
  }

  private void keepWhatMayBeRestored(Moment moment) {
    List<FolderState> lasts = mirror.lastStates();
    for (FolderState last : lasts) {
      boolean isInUse =
          last.equals(lasts.get(0)) || mirror.latest().filter(last::equals).isPresent();
      // The attempt before stands in if this one turns out to have started over.
      boolean isSpare = lasts.indexOf(last) == 1 || mirror.latest().isEmpty();
      last.andEarlier()
          .limit(
              mirror.isAbandoned(last.arrived())
                  ? Long.MAX_VALUE
                  : isInUse ? (long) STATES_KEPT * last.size() : isSpare ? 1 : 0)
          .forEach(states::add);
    }
    Stream.ofNullable(moment.state())
        .flatMap(state -> state.andEarlier().limit(2))
        .forEach(states::add);
    moment.items().stream()
        .flatMap(item -> Stream.ofNullable(item.copy()))
        .forEach(copy -> needed.add(copy.object().uri()));
    Save save = chosen.save();
    // Later states may be of a save that is still on its way.
    mirror.latest().stream()
        .flatMap(latest -> latest.andEarlier().limit((long) STATES_KEPT * latest.size() / 2))
        .takeWhile(state -> save == null || !state.equals(save.version().seenIn()))
        .forEach(this::keepFilesOf);
    mirror.latest().ifPresent(this::keepFilesOf);
    lasts.stream().skip(1).limit(1).forEach(this::keepFilesOf);
    if (save != null) {
      keep(save);
      chosen.present().stream()
          .filter(other -> !chosen.isChosen(other) && !chosen.passed().containsKey(other))
          .findFirst()
          .ifPresent(this::keptVersionsOf);
    }
  }

  private void keepLastSavesAmong(List<Copy> deleted, int count) {
    Save resume = chosen.save();
    boolean hasSucceeded = mirror.latest().filter(FolderState::succeeded).isPresent();
    deleted.stream()
        .sorted(Comparator.comparing(Copy::time).reversed())
        .flatMap(copy -> validator.owners().of(copy.path()).stream())
        .distinct()
        .filter(Series::isLikeCheckpoint)
        .filter(save -> !(hasSucceeded && mirror.hookSaves().isExtra(save.path())))
        .filter(
            save ->
                resume == null
                    || resume.candidate().step() == null
                    || save.isOf(resume.candidate().seriesKey()))
        .flatMap(save -> validator.newestWhole(save).stream())
        .limit(count)
        .forEach(this::keep);
  }

  private List<Save> keptVersionsOf(Candidate candidate) {
    List<Save> kept = keptVersions.get(candidate);
    if (kept == null) {
      int count = candidate.step() == null ? WHOLE_VERSIONS : 1;
      Stream<Verdict> usable =
          validator
              .verdicts(candidate)
              .filter(v -> v.isIntact() && choice.objectionTo(v.save(), mirror) == null);
      // A file that is never whole must not pile up either.
      kept =
          Stream.concat(usable.limit(count), validator.verdicts(candidate).limit(count))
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
    // Were respot to fall back on it, this would be the moment.
    validator
        .history(save.candidate())
        .statesOf(save.version())
        .filter(
            state ->
                validator.quietPoints().lastWritten(state).stream()
                    .noneMatch(entry -> isOfLaterSave(entry, save)))
        .findFirst()
        .ifPresent(this::keepFilesOf);
  }

  private boolean isOfLaterSave(Entry entry, Save save) {
    return entry.written() > 0
        && entry.time().isAfter(save.time())
        && validator.owners().of(entry.path()).filter(other -> other.step() != null).isPresent();
  }

  private void keepFilesOf(FolderState state) {
    states.add(state);
    mirror.overwritten().stream()
        .flatMap(state::withUnrestoredAt)
        .flatMap(entry -> mirror.find(entry).stream())
        .filter(copy -> copy.kind() == Copy.Kind.KEPT)
        .forEach(copy -> needed.add(copy.object().uri()));
  }

  private Stream<Copy> earlierCopies(String path) {
    List<List<Copy>> saves =
        validator.owners().of(path).stream()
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

  /** A state lists each, the next of the same attempt does not, and nor does the folder now. */
  private List<Copy> deletedByTrainer() {
    FolderState latest = mirror.latest().orElse(null);
    List<Copy> deleted = new ArrayList<>();
    for (FolderState last : latest == null ? List.<FolderState>of() : mirror.lastStates()) {
      if (!mirror.isAbandoned(last.arrived())) {
        last.andEarlier()
            .forEach(
                state ->
                    state
                        .deleted()
                        .forEach(
                            entry ->
                                noteGone(
                                    entry,
                                    List.of(state, state.previous().orElseThrow()),
                                    deleted)));
      }
    }
    tornAndWithheld().forEach(entry -> noteGone(entry, List.of(), deleted));
    return deleted;
  }

  private void noteGone(Entry entry, List<FolderState> shownBy, List<Copy> deleted) {
    boolean isBack =
        mirror.latest().stream()
            .flatMap(now -> now.withUnrestoredAt(entry.path()))
            .findAny()
            .isPresent();
    mirror
        .current(entry.path())
        // Its last version may not have arrived, so an earlier one is what the bucket has.
        .filter(copy -> !isBack && copy.isRecorded() && mirror.isAccountedFor(copy))
        .filter(
            copy -> copy.version().equals(entry.version()) || copy.time().isBefore(entry.time()))
        .filter(copy -> evidence.putIfAbsent(copy.path(), shownBy) == null)
        .ifPresent(deleted::add);
  }

  /** What the attempt before the last left of a torn checkpoint, and the last was not given. */
  private Stream<Entry> tornAndWithheld() {
    List<FolderState> lasts = mirror.lastStates();
    if (lasts.size() < 2 || mirror.latest().filter(lasts.get(0)::equals).isEmpty()) {
      return Stream.empty();
    }
    return validator.quietPoints().lastWritten(lasts.get(1)).stream()
        .flatMap(entry -> validator.owners().of(entry.path()).stream())
        .distinct()
        .filter(save -> !validator.isPresent(save) && Series.isLikeCheckpoint(save))
        .filter(save -> validator.verdicts(save).limit(1).anyMatch(Verdict::mayBeWithheld))
        .filter(save -> validator.verdicts(save).noneMatch(Verdict::isIntact))
        .flatMap(save -> save.in(lasts.get(1)));
  }
}
