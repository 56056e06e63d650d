package dev.respot.checkpoint.select;

import static java.util.Objects.requireNonNullElse;

import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.HookSaves;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.mirror.Version;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Doubt;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.FileSets;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Rewrites;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.save.SeriesKey;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Asks the folder's states whether the trainer had finished a save whose files cannot say. */
public final class QuietPoints {
  /** A program that has finished other files in this many snapshots since is past a save. */
  private static final int STATES_TO_MOVE_ON = 3;

  /** Of a large folder, only so many of the last files can say anything of its last saves. */
  private static final int MAX_CONSIDERED = 300;

  private static final int MAX_STATES = 24;

  private final CheckpointValidator validator;
  private final Map<FolderState, List<Entry>> newestFirst = new HashMap<>();
  private final Map<FolderState, List<Entry>> lastWritten = new HashMap<>();

  QuietPoints(CheckpointValidator validator) {
    this.validator = validator;
  }

  /** Throws {@link Doubt} unless the save needs no quiet point, or has one that finished it. */
  public void check(Save save, boolean isFirst) {
    if (validator.layout().vouchesFor(save)) {
      return;
    } else if (save.version().seenIn() == null) {
      if (!validator.layout().listsFiles()) {
        FileSets.checkWithoutStates(save, isFirst);
      }
      return;
    }
    requireEarlierFiles(save);
    long written = ChronoUnit.NANOS.between(Instant.EPOCH, save.time());
    SeriesKey series = save.candidate().seriesKey();
    if (hasMovedOn(save.version().seenIn(), written, other -> other.isOf(series))) {
      return;
    }
    // A trainer that was seen to rest at neither of its last two saves is not waited for.
    boolean neverRests =
        !isFirst && validator.siblings().before(save).filter(this::wasAlwaysBusy).isPresent();
    String firstWhy = null;
    for (Iterator<FolderState> states = statesOf(save).iterator(); states.hasNext(); ) {
      Optional<String> why = objection(save, states.next(), isFirst, neverRests);
      if (why.isEmpty()) {
        return;
      }
      firstWhy = requireNonNullElse(firstWhy, why.get());
    }
    throw new Doubt(requireNonNullElse(firstWhy, "no state of the folder shows all of it"));
  }

  /** Whether no state file that is overwritten in place has gone on to the next save. */
  public boolean isFinished(Save save, FolderState state) {
    return unfinished(save, state, true, true, false).isEmpty();
  }

  /** Whether the program has gone on to other work since that write, other than those saves. */
  public boolean hasMovedOn(FolderState state, long written, Predicate<Candidate> isSave) {
    return newestFirst(state).stream()
            .takeWhile(entry -> entry.written() > written)
            .filter(Entry::isFinished)
            .filter(entry -> validator.owners().of(entry.path()).filter(isSave).isEmpty())
            .filter(entry -> entry.member() == 0)
            .map(Entry::version)
            .distinct()
            .limit(STATES_TO_MOVE_ON)
            .count()
        == STATES_TO_MOVE_ON;
  }

  /** The files that were written last. */
  public List<Entry> lastWritten(FolderState state) {
    return lastWritten.computeIfAbsent(
        state,
        any ->
            newestFirst(state).stream()
                .limit((long) MAX_CONSIDERED * state.size())
                .sorted(Comparator.comparing(Entry::path))
                .toList());
  }

  private List<Entry> newestFirst(FolderState state) {
    return newestFirst.computeIfAbsent(
        state,
        any ->
            state.entries().sorted(Comparator.comparingLong(Entry::written).reversed()).toList());
  }

  /** A restart file is of no use without the frames before it. A proven checkpoint stands alone. */
  private void requireEarlierFiles(Save save) {
    Candidate own = save.candidate();
    if (ProvenCheckpoint.of(validator, save).isPresent()) {
      return;
    }
    validator.onTheirWay().stream()
        .filter(entry -> !entry.time().isAfter(save.time()))
        .filter(entry -> !Series.isLikeCheckpoint(own) || !isNumberedLike(entry.path(), save))
        .findFirst()
        .ifPresent(
            entry -> {
              throw new Doubt(entry.path() + ", which was written before it, did not arrive");
            });
  }

  /** Whether the file is of another save of the series, of which nothing may have arrived. */
  private static boolean isNumberedLike(String path, Save save) {
    String shape = Names.shape(path);
    Candidate own = save.candidate();
    return own.isFolder()
        ? shape.startsWith(Names.shape(own.base()))
        : save.copies().stream().anyMatch(copy -> Names.shape(copy.path()).equals(shape));
  }

  private boolean wasAlwaysBusy(Save save) {
    return save.version().seenIn() != null
        && statesOf(save).allMatch(state -> save.candidate().in(state).anyMatch(Entry::busy));
  }

  private Stream<FolderState> statesOf(Save save) {
    return validator.history(save.candidate()).statesOf(save.version());
  }

  private Optional<String> objection(
      Save save, FolderState state, boolean isFirst, boolean neverRests) {
    Layout layout = validator.layout();
    boolean isSeveral = save.written().count() > 1;
    boolean mayGoOn =
        isFirst
            && !layout.listsFiles()
            && layout.pointer().isEmpty()
            && (isSeveral || !save.hasOptimizer() || state.isOfGang());
    Optional<String> busy =
        save.candidate()
            .in(state)
            .filter(
                entry -> entry.busy() && FileKind.of(save.nameOf(entry.path())) != FileKind.REPORT)
            // A first save has no temporary file but one that begins to replace it.
            .filter(entry -> !neverRests && !(isFirst && Names.isInTemporary(entry.path())))
            .filter(entry -> mayGoOn || !save.isVerified(save.nameOf(entry.path())))
            .findFirst()
            .map(QuietPoints::stillWriting);
    if (busy.isPresent() || layout.listsFiles()) {
      return busy;
    }
    boolean standsAlone =
        save.hasOptimizer() && save.isChecked() && !(state.isOfGang() && save.parts().size() < 2);
    Optional<String> why =
        standsAlone && save.candidate().step() != null
            ? Optional.empty()
            : unfinished(save, state, standsAlone, neverRests, isFirst);
    return isFirst ? why.or(() -> lateMember(save, state)).or(() -> pointerUnderWay(state)) : why;
  }

  /** No earlier save shows which members of a gang write a part. */
  private static Optional<String> lateMember(Save save, FolderState state) {
    long written = save.candidate().in(state).mapToLong(Entry::written).max().orElse(0);
    return state.memberNotQuietSince(written).stream()
        .mapToObj(member -> "member " + member + " may not yet have begun its part")
        .findFirst();
  }

  /** A trainer that follows a pointer would start over without its first one. */
  private Optional<String> pointerUnderWay(FolderState state) {
    return lastWritten(state).stream()
        .filter(
            entry ->
                entry.busy()
                    && Pointers.isLatest(entry.path())
                    && validator.pointers().mayBeOne(entry))
        .filter(
            entry ->
                validator
                    .pointers()
                    .text(entry)
                    .flatMap(text -> validator.pointers().saveNamedBy(entry.path(), text))
                    .isEmpty())
        .findFirst()
        .map(QuietPoints::stillWriting);
  }

  /**
   * Why the state did not finish the save.
   *
   * @param standsAlone it has weights and optimizer, so it waits only for other state in place
   */
  private Optional<String> unfinished(
      Save save, FolderState state, boolean standsAlone, boolean neverRests, boolean isFirst) {
    Predicate<String> isStateInPlace =
        path ->
            save.candidate().equals(validator.owners().of(path).orElse(null))
                || (FileKind.of(path).isAtLeast(FileKind.STATE)
                    && Names.step(path) == null
                    && !Names.isNamedLikeSave(Tree.nameOf(path)));
    // A log shows itself only when it first grows.
    Predicate<String> isLog =
        path ->
            Stream.concat(Stream.of(state), validator.mirror().latest().stream())
                .flatMap(each -> each.at(path))
                .anyMatch(Entry::log);
    Map<Entry, Optional<String>> keys = new HashMap<>();
    Function<Entry, Optional<String>> key =
        entry ->
            keys.computeIfAbsent(
                entry,
                it ->
                    keyOf(it, save.candidate())
                        .filter(
                            any ->
                                !isLog.test(it.path())
                                    && (!standsAlone || isStateInPlace.test(it.path()))));
    for (Entry entry : lastWritten(state)) {
      boolean isOfThisSave =
          key.apply(entry).isPresent()
              && validator
                  .owners()
                  .of(entry.path())
                  .filter(c -> c.step() != null && c.number() != save.candidate().number())
                  .isEmpty()
              && (!isNumbered(entry.path(), save.candidate())
                  || !entry.time().isBefore(save.time()));
      if (isOfThisSave && entry.needsUpload() && validator.mirror().find(entry).isEmpty()) {
        return Optional.of(Version.didNotArrive(entry.path()));
      } else if (isOfThisSave
          && entry.busy()
          && !neverRests
          && !save.copies().stream().anyMatch(copy -> copy.path().equals(entry.path()))) {
        return Optional.of(stillWriting(entry));
      }
    }
    boolean hasPartners =
        lastWritten(state).stream().flatMap(entry -> key.apply(entry).stream()).distinct().count()
            > 1;
    Predicate<Entry> isNumberedAsIt =
        entry ->
            save.candidate().step() != null
                && save.candidate().equals(validator.owners().of(entry.path()).orElse(null));
    return hasPartners && !isFirst
        ? new Rewrites(
                state
                    .andEarlier()
                    .limit((long) MAX_STATES * state.size())
                    .map(this::lastWritten)
                    .toList(),
                key)
            .unfinished(isNumberedAsIt)
        : Optional.empty();
  }

  /**
   * By its own name, or by a folder that it does not share with the save. A save that {@code keep}
   * has deleted is no candidate, and the trainer's states still name its files.
   */
  private static boolean isNumbered(String path, Candidate save) {
    String shared = Tree.folderOf(Names.commonPrefix(path, save.base()));
    return Stream.of(path.substring(shared.length()).split("/", -1))
        .anyMatch(name -> Names.step(name) != null);
  }

  /** Empty for a file that says nothing of the save, or that is of a later one. */
  private Optional<String> keyOf(Entry entry, Candidate save) {
    String path = entry.path();
    Candidate owner = validator.owners().of(path).orElse(null);
    boolean counts =
        entry.hasBytes()
            && !entry.log()
            && !path.startsWith(HookSaves.NOTES)
            && FileKind.of(
                    owner != null && owner.isFolder()
                        ? path.substring(owner.base().length())
                        : path)
                .isAtLeast(FileKind.OTHER)
            && !Names.isInTemporary(path)
            && !Names.isSentinel(path)
            && (save.equals(owner) || !Names.isBest(path))
            && !(save.step() == null && Names.takeTurns(save.path(), path))
            && (owner == null
                ? !validator.pointers().isPointer(entry)
                : save.step() == null || owner.number() <= save.number());
    if (!counts) {
      return Optional.empty();
    }
    // Each numbered save writes the same files, under new names.
    String name =
        owner == null
            ? Names.step(path) == null ? path : Names.shape(path)
            : owner.step() == null
                ? path
                : owner.parent() + Names.shape(path.substring(owner.parent().length()));
    return Optional.of(entry.member() + ":" + name);
  }

  private static String stillWriting(Entry entry) {
    return "the trainer may still have been writing " + entry.path();
  }
}
