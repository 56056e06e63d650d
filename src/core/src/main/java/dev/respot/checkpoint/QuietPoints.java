package dev.respot.checkpoint;

import static java.util.Objects.requireNonNullElse;

import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.mirror.Version;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.FileSets;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Rewrites;
import dev.respot.checkpoint.save.Save;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Asks the folder's states whether the trainer had finished a save whose files cannot say. */
final class QuietPoints {
  private final Judge judge;

  QuietPoints(Judge judge) {
    this.judge = judge;
  }

  /** Throws {@link Torn} unless the save needs no quiet point, or has one that finished it. */
  void check(Save save, boolean isFirst) {
    if (judge.layout().vouchesFor(save)) {
      return;
    } else if (save.version().seenIn() == null) {
      if (!judge.layout().listsFiles()) {
        FileSets.checkWithoutStates(save, isFirst);
      }
      return;
    }
    String firstWhy = null;
    for (Iterator<FolderState> states = statesOf(save).iterator(); states.hasNext(); ) {
      Optional<String> why = objection(save, states.next(), isFirst);
      if (why.isEmpty()) {
        return;
      }
      firstWhy = requireNonNullElse(firstWhy, why.get());
    }
    throw new Torn(requireNonNullElse(firstWhy, "no state of the folder shows all of it"));
  }

  /**
   * The state whose other files go with the save: the last one before a newer save was begun.
   *
   * @param newer the candidates that were passed over for it
   */
  Optional<FolderState> stateFor(Save save, Set<Candidate> newer) {
    Predicate<Entry> isNewer =
        entry ->
            entry.written() > 0
                && entry.time().isAfter(save.time())
                && (Names.isInTemporary(entry.path())
                    || judge
                        .owners()
                        .of(entry.path())
                        .filter(c -> c.step() != null && newer.contains(c))
                        .isPresent());
    Predicate<FolderState> isBeforeNewer = state -> state.entries().noneMatch(isNewer);
    Predicate<FolderState> isFinished = state -> unfinished(save, state, false).isEmpty();
    return Stream.of(
            isBeforeNewer.and(isFinished),
            isFinished,
            isBeforeNewer,
            (Predicate<FolderState>) state -> true)
        .flatMap(test -> statesOf(save).filter(test).findFirst().stream())
        .findFirst();
  }

  private Stream<FolderState> statesOf(Save save) {
    return judge.history(save.candidate()).statesOf(save.version());
  }

  private Optional<String> objection(Save save, FolderState state, boolean isFirst) {
    Layout layout = judge.layout();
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
            : unfinished(save, state, standsAlone);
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
    return state
        .entries()
        .filter(
            entry ->
                entry.busy() && Pointers.isLatest(entry.path()) && judge.pointers().mayBeOne(entry))
        .filter(
            entry ->
                judge
                    .pointers()
                    .text(entry)
                    .flatMap(text -> judge.pointers().saveNamedBy(entry.path(), text))
                    .isEmpty())
        .findFirst()
        .map(QuietPoints::stillWriting);
  }

  /**
   * Why the state did not finish the save.
   *
   * @param standsAlone it has weights and optimizer, so it waits only for other state in place
   */
  private Optional<String> unfinished(Save save, FolderState state, boolean standsAlone) {
    Predicate<String> isStateInPlace =
        path ->
            save.candidate().equals(judge.owners().of(path).orElse(null))
                || (FileKind.of(path).isAtLeast(FileKind.STATE)
                    && Names.step(path) == null
                    && !Names.isNamedLikeSave(Tree.nameOf(path)));
    // A log shows itself only when it first grows.
    Predicate<String> isLog =
        path ->
            Stream.concat(Stream.of(state), judge.mirror().latest().stream())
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
    for (Entry entry : state.entries().toList()) {
      boolean isOfThisSave =
          key.apply(entry).isPresent()
              && judge
                  .owners()
                  .of(entry.path())
                  .filter(c -> c.step() != null && c.number() != save.candidate().number())
                  .isEmpty()
              && (!isNumbered(entry.path(), save.candidate())
                  || !entry.time().isBefore(save.time()));
      if (isOfThisSave && judge.mirror().find(entry).isEmpty()) {
        return Optional.of(Version.didNotArrive(entry.path()));
      } else if (isOfThisSave
          && entry.busy()
          && !save.copies().stream().anyMatch(copy -> copy.path().equals(entry.path()))) {
        return Optional.of(stillWriting(entry));
      }
    }
    boolean hasPartners =
        state.entries().flatMap(entry -> key.apply(entry).stream()).distinct().count() > 1;
    Predicate<Entry> isNumberedAsIt =
        entry ->
            save.candidate().step() != null
                && save.candidate().equals(judge.owners().of(entry.path()).orElse(null));
    return hasPartners ? new Rewrites(state, key).unfinished(isNumberedAsIt) : Optional.empty();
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
    Candidate owner = judge.owners().of(path).orElse(null);
    boolean counts =
        entry.hasBytes()
            && !entry.log()
            && FileKind.of(
                    owner != null && owner.isFolder()
                        ? path.substring(owner.base().length())
                        : path)
                .isAtLeast(FileKind.OTHER)
            && !Names.isInTemporary(path)
            && !Names.isSentinel(path)
            && (save.equals(owner) || !Names.isBest(path))
            && (owner == null
                ? !judge.pointers().isPointer(entry)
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
