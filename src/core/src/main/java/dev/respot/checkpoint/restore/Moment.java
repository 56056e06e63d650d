package dev.respot.checkpoint.restore;

import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.select.CheckpointValidator;
import dev.respot.checkpoint.select.ProvenCheckpoint;
import dev.respot.checkpoint.select.Selection;
import dev.respot.checkpoint.select.Series;
import dev.respot.checkpoint.select.Verdict.Grade;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The folder as it stood at the last moment that has the chosen save and nothing that is undone.
 * Logs and other files that stay open are as they were last seen.
 */
public final class Moment {
  /** The files of one save are expected in no more snapshots than this. */
  static final int STATES_OF_A_SAVE = 3;

  /**
   * One path.
   *
   * @param copy holds its bytes; null for a link, a folder, or a word that the entry itself has
   */
  public record Item(Entry entry, @Nullable Copy copy) {}

  private final CheckpointValidator validator;
  private final Mirror mirror;
  private final @Nullable Save chosen;
  private final @Nullable ProvenCheckpoint proven;
  private final UndoneWrites undoing;
  private final @Nullable FolderState state;
  private final Map<MemberPath, Item> items = new LinkedHashMap<>();

  public Moment(Selection selection) {
    validator = selection.validator();
    mirror = validator.mirror();
    chosen = selection.save();
    proven = selection.proven().orElse(null);
    undoing = new UndoneWrites(selection);
    List<FolderState> states = statesWithChosen();
    if (states.isEmpty()) {
      state = null;
      withoutStates().forEach(entry -> add(entry, Stream.of(entry)));
      return;
    }
    FolderState newest = states.get(0);
    FolderState clean = clean(states).orElse(null);
    if (clean != null) {
      state = clean;
      addAll(clean, entry -> true);
    } else {
      // One look may show the chosen save and the start of the next, so the moment is inside it.
      FolderState first =
          states.stream().filter(it -> isFirstToShow(it, newest)).findFirst().orElse(null);
      state = first == null ? newest : first;
      addAll(state, first == null ? entry -> true : writtenBeforeUndoing(first, newest));
    }
    boolean isGivenUp = mirror.isAbandoned(state.arrived());
    addLogs(isGivenUp ? newest : mirror.latest().orElse(newest));
  }

  /** Null where no agent has recorded any. */
  public @Nullable FolderState state() {
    return state;
  }

  public Collection<Item> items() {
    return items.values();
  }

  Optional<Item> at(String path) {
    return Optional.ofNullable(items.get(new MemberPath(path, 0)));
  }

  /** The finished files of the folder that came after it, less the remains of a torn checkpoint. */
  Stream<Entry> later() {
    return mirror.latest().stream()
        .flatMap(
            latest ->
                Stream.concat(latest.unrestored(), latest.entries().filter(this::isWorthKeeping)))
        .filter(
            entry -> !items.containsKey(MemberPath.of(entry)) && mirror.find(entry).isPresent());
  }

  private boolean isWorthKeeping(Entry entry) {
    if (!entry.isFinished() || items.containsKey(MemberPath.of(entry))) {
      return false;
    }
    Grade grade = undoing.of(entry).orElse(Grade.WHOLE);
    return grade != Grade.GIVEN_UP
        && (grade != Grade.TORN
            || validator.owners().of(entry.path()).filter(this::isSave).isEmpty());
  }

  private boolean isSave(Candidate candidate) {
    return Series.isLikeCheckpoint(candidate) || (proven != null && proven.covers(candidate));
  }

  /** Newest first. */
  private List<FolderState> statesWithChosen() {
    List<FolderState> states =
        chosen == null
            ? List.of()
            : validator.history(chosen.candidate()).statesOf(chosen.version()).toList();
    return states.isEmpty()
        ? mirror.latest().stream().flatMap(FolderState::andEarlier).toList()
        : states;
  }

  private Optional<FolderState> clean(List<FolderState> states) {
    FolderState newest = states.get(0);
    List<FolderState> clean =
        states.stream()
            .dropWhile(each -> !undoing.reasonsToGoBack(each, newest).isEmpty())
            .limit((long) STATES_OF_A_SAVE * newest.size())
            .toList();
    boolean isNextUnderWay = undoing.hasSaves() || mirror.latest().filter(newest::equals).isEmpty();
    Save save = chosen;
    return clean.stream()
        .filter(
            each ->
                save == null || !isNextUnderWay || validator.quietPoints().isFinished(save, each))
        .findFirst()
        .or(() -> clean.stream().findFirst());
  }

  private boolean isFirstToShow(FolderState later, FolderState newest) {
    return later
        .previous()
        .filter(earlier -> undoing.reasonsToGoBack(earlier, newest).isEmpty())
        .isPresent();
  }

  private Predicate<Entry> writtenBeforeUndoing(FolderState first, FolderState newest) {
    long began =
        undoing.reasonsToGoBack(first, newest).stream()
            .mapToLong(Entry::written)
            .min()
            .orElse(Long.MAX_VALUE);
    FolderState before = first.previous().orElseThrow();
    return entry ->
        entry.written() < began
            || before.at(entry.path()).anyMatch(old -> old.version().equals(entry.version()));
  }

  /** An entry that is not yet there gives way to what its path held before, if anything. */
  private void addAll(FolderState from, Predicate<Entry> isThere) {
    from.entries()
        .forEach(
            entry -> {
              if (!(isThere.test(entry) && add(entry, Stream.of(entry)))) {
                add(entry, earlierVersions(entry, from.previous()));
              }
            });
  }

  /** Newest first, for as long as the path was there. */
  private static Stream<Entry> earlierVersions(Entry entry, Optional<FolderState> from) {
    return from.stream()
        .flatMap(FolderState::andEarlier)
        .map(each -> each.at(entry.path()).filter(it -> it.member() == entry.member()).findFirst())
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow);
  }

  /** Each as the last state has it, and any that the moment has as a log, even if closed since. */
  private void addLogs(FolderState last) {
    last.entries()
        .filter(
            entry ->
                entry.log()
                    || Optional.ofNullable(state).stream()
                        .flatMap(then -> then.equals(last) ? Stream.empty() : then.at(entry.path()))
                        .anyMatch(Entry::log))
        .forEach(entry -> add(entry, Stream.of(entry)));
  }

  /** Takes the first of the versions that is closed, has arrived and is not undone. */
  private boolean add(Entry path, Stream<Entry> versions) {
    Optional<Item> item =
        versions
            .filter(entry -> !entry.open() && undoing.of(entry).isEmpty())
            .map(
                entry -> new Item(entry, entry.hasBytes() ? mirror.find(entry).orElse(null) : null))
            .filter(it -> it.copy() != null || !it.entry().needsUpload())
            .findFirst();
    item.ifPresent(it -> items.put(MemberPath.of(path), it));
    return item.isPresent();
  }

  /** What agents uploaded, and what lies with a save that someone copied there. */
  private Stream<Entry> withoutStates() {
    Tree tree = mirror.tree();
    Save copied = chosen != null && chosen.written().noneMatch(Copy::isUploaded) ? chosen : null;
    Predicate<String> isBesideChosen =
        path ->
            copied != null
                && (copied.candidate().parent().startsWith(Tree.folderOf(path))
                    || validator.owners().of(path).isPresent());
    return tree.ownFiles(mirror.objects()).stream()
        .map(object -> Copy.current(tree.path(object), object))
        .filter(copy -> !mirror.isAbandoned(copy.arrived()))
        .filter(copy -> copy.isUploaded() || isBesideChosen.test(copy.path()))
        .map(Entry::of);
  }
}
