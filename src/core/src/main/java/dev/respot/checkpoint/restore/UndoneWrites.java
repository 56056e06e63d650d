package dev.respot.checkpoint.restore;

import static java.util.Objects.requireNonNullElse;

import dev.respot.checkpoint.format.Probe;
import dev.respot.checkpoint.format.StoredFile;
import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.select.CheckpointValidator;
import dev.respot.checkpoint.select.Selection;
import dev.respot.checkpoint.select.Series;
import dev.respot.checkpoint.select.Verdict;
import dev.respot.checkpoint.select.Verdict.Grade;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The writes that the next attempt should not find: all that are proven unfinished or were given
 * up, and by a guess those of one save at most.
 */
final class UndoneWrites {
  /** Of the last files that were written outside any save, this many are probed. */
  private static final int PROBED_FILES = 8;

  /** One version of one path. */
  private record Write(String path, String version) {
    static Write of(Entry entry) {
      return new Write(entry.path(), entry.version());
    }
  }

  private final CheckpointValidator validator;
  private final @Nullable Save chosen;
  private final Map<Candidate, Grade> saves = new HashMap<>();
  private final Map<Write, Grade> writes = new HashMap<>();
  private final Set<Write> unarrived = new HashSet<>();

  UndoneWrites(Selection selection) {
    validator = selection.validator();
    chosen = selection.save();
    selection.passed().forEach(this::undoIfRefused);
    selection.passed().values().stream()
        .flatMap(verdicts -> verdicts.stream().filter(it -> !it.mayBeWithheld()).limit(1))
        .filter(verdict -> verdict.grade() == Grade.DOUBTED && mayUndo(verdict.save(), selection))
        .findFirst()
        .ifPresent(verdict -> saves.put(verdict.save().candidate(), Grade.DOUBTED));
    selection.behind().forEach(this::undoTornVersions);
    validator.mirror().latest().ifPresent(this::undoCutFiles);
  }

  /** Why the entry is undone, if it is. One that only did not arrive counts as doubted. */
  Optional<Grade> of(Entry entry) {
    Write write = Write.of(entry);
    Grade grade = entry.log() ? null : writes.get(write);
    if (grade == null && !saves.isEmpty()) {
      grade = validator.owners().of(entry.path()).map(saves::get).orElse(null);
    }
    return Optional.ofNullable(grade == null && unarrived.contains(write) ? Grade.DOUBTED : grade);
  }

  /** Whether a save that was being made is among them, as against only files on their way. */
  boolean hasSaves() {
    return !saves.isEmpty();
  }

  /**
   * Those of the state's entries that are worth going back for. What was written before the chosen
   * save, or long before the program's last work, is only withheld.
   */
  List<Entry> reasonsToGoBack(FolderState state, FolderState newest) {
    Stream<Entry> ofSaves =
        saves.keySet().stream()
            .filter(
                save -> saves.get(save) == Grade.GIVEN_UP || !hasMovedOn(newest, save.in(newest)))
            .flatMap(save -> save.in(state));
    Stream<Entry> single =
        Stream.concat(
                writes.keySet().stream().filter(write -> !hasMovedOn(newest, in(newest, write))),
                unarrived.stream())
            .flatMap(write -> in(state, write));
    return Stream.concat(ofSaves, single)
        .filter(entry -> !entry.open() && isAfterChosen(entry))
        .toList();
  }

  private static Stream<Entry> in(FolderState state, Write write) {
    return state.at(write.path()).filter(entry -> entry.version().equals(write.version()));
  }

  private boolean hasMovedOn(FolderState newest, Stream<Entry> undone) {
    return undone.mapToLong(Entry::written).max().stream()
        .anyMatch(last -> validator.quietPoints().hasMovedOn(newest, last, saves::containsKey));
  }

  private boolean isAfterChosen(Entry entry) {
    return entry.written() > 0 && (chosen == null || entry.time().isAfter(chosen.time()));
  }

  private void undoIfRefused(Candidate candidate, List<Verdict> verdicts) {
    if (verdicts.isEmpty()) {
      saves.put(candidate, Grade.GIVEN_UP);
    } else {
      undoVersions(candidate, verdicts.stream());
    }
  }

  private void undoTornVersions(Candidate candidate) {
    undoVersions(candidate, validator.ownVerdicts(candidate));
  }

  /** All that is newer than its last sound version, or all of it if it has none. */
  private void undoVersions(Candidate candidate, Stream<Verdict> newestFirst) {
    Map<Write, Grade> newer = new HashMap<>();
    Grade grade = null;
    for (Verdict verdict : (Iterable<Verdict>) newestFirst::iterator) {
      Save save = verdict.save();
      if (verdict.grade() == Grade.TORN && !isSurelyOneSave(candidate)) {
        save.copies().stream()
            .filter(copy -> save.nameOf(copy.path()).equals(verdict.tornFile()))
            .forEach(copy -> writes.put(new Write(copy.path(), copy.version()), Grade.TORN));
        return;
      }
      List<Write> own =
          Stream.ofNullable(save.version().seenIn()).flatMap(candidate::in).map(Write::of).toList();
      // An earlier stage of the same numbered save is no version to go back to.
      boolean isStage = candidate.step() != null && own.stream().anyMatch(newer::containsKey);
      // Weights from before the chosen save are results, which the trainer will not write again.
      boolean isResult =
          verdict.isOnlyWeights() && chosen != null && !save.time().isAfter(chosen.time());
      if ((isResult || !verdict.mayBeWithheld()) && !isStage) {
        own.forEach(newer::remove);
        writes.putAll(newer);
        return;
      }
      grade = requireNonNullElse(grade, verdict.grade());
      for (Write write : own) {
        newer.put(write, grade);
      }
    }
    if (grade != null) {
      saves.put(candidate, grade);
    }
  }

  /** Files that only a guess has put together are not withheld for one of them. */
  private boolean isSurelyOneSave(Candidate candidate) {
    return validator.layout().namesProveSteps()
        || (Series.isLikeCheckpoint(candidate)
            && (candidate.step() != null
                || candidate.isFolder()
                || candidate.names().stream()
                    .anyMatch(it -> FileKind.isPart(it) || Names.hasRank(it))));
  }

  /** A guess can undo the save after the chosen one, or a first one, and nothing else. */
  private boolean mayUndo(Save doubted, Selection selection) {
    Candidate candidate = doubted.candidate();
    if (!Series.isLikeCheckpoint(candidate)) {
      return false;
    }
    boolean isNext =
        chosen != null
            ? candidate.isOf(chosen.candidate().seriesKey()) && !wasFollowed(doubted, chosen)
            : selection.passed().keySet().stream()
                    .filter(other -> other.isOf(candidate.seriesKey()))
                    .allMatch(other -> other.equals(candidate) || saves.containsKey(other))
                && !validator.siblings().hasEarlier(doubted)
                && !isFinished(doubted);
    return isNext
        && validator.mirror().latest().stream()
            .noneMatch(last -> hasMovedOn(last, candidate.in(last)));
  }

  /** It has all the files of the save before, and the program has finished another since. */
  private boolean wasFollowed(Save doubted, Save before) {
    FolderState last = doubted.version().seenIn();
    return last != null
        && !last.isOfGang()
        && doubted.names().size() >= before.names().size()
        && validator.quietPoints().lastWritten(last).stream()
            .anyMatch(entry -> entry.isFinished() && entry.time().isAfter(doubted.time()));
  }

  /** A first save that was seen still, or that took long, may be a job's first results. */
  private boolean isFinished(Save first) {
    Candidate candidate = first.candidate();
    FolderState last = first.version().seenIn();
    boolean isSurelySave =
        validator.layout().pointer().isPresent()
            || Names.isTemporary(candidate.name())
            || candidate.names().stream().anyMatch(FileKind::isPart);
    if (last == null || last.isOfGang() || isSurelySave) {
      return false;
    }
    return candidate.in(last).map(Entry::version).distinct().count() > Moment.STATES_OF_A_SAVE
        || last.andEarlier()
            .map(state -> candidate.in(state).toList())
            .anyMatch(files -> !files.isEmpty() && files.stream().noneMatch(Entry::busy));
  }

  private void undoCutFiles(FolderState latest) {
    validator.onTheirWay().stream()
        .filter(this::isAfterChosen)
        .map(Write::of)
        .forEach(unarrived::add);
    List<Entry> later =
        validator.quietPoints().lastWritten(latest).stream()
            .filter(entry -> entry.isFinished() && isAfterChosen(entry))
            .sorted(Comparator.comparingLong(Entry::written).reversed())
            .toList();
    later.stream()
        .limit(PROBED_FILES)
        .filter(entry -> validator.owners().of(entry.path()).isEmpty())
        .filter(entry -> (entry.busy() || FileKind.namesTensors(entry.path())) && isTorn(entry))
        .forEach(entry -> writes.put(Write.of(entry), Grade.TORN));
    later.stream()
        .limit(1)
        .filter(last -> latest.crashed() && last.busy() && isSmallestOfItsKind(last, latest))
        .forEach(last -> writes.putIfAbsent(Write.of(last), Grade.DOUBTED));
  }

  private boolean isTorn(Entry entry) {
    try {
      for (Copy copy : validator.mirror().find(entry).stream().toList()) {
        Probe.inspect(new StoredFile(validator.tree().store(), entry.path(), copy.object()));
      }
      return false;
    } catch (Torn torn) {
      return true;
    }
  }

  /** A crash closes the file that it cuts short, perhaps before the agent has seen it open. */
  private static boolean isSmallestOfItsKind(Entry last, FolderState latest) {
    String kind = Names.withoutNumbers(last.path());
    return Stream.concat(
                latest.entries().filter(other -> Names.withoutNumbers(other.path()).equals(kind)),
                latest.andEarlier().flatMap(state -> state.at(last.path())))
            .filter(other -> other.isFinished() && other.written() < last.written())
            .mapToLong(Entry::size)
            .min()
            .orElse(0)
        > last.size();
  }
}
