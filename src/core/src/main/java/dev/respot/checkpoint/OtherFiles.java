package dev.respot.checkpoint;

import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.format.Contents;
import dev.respot.checkpoint.format.Probe;
import dev.respot.checkpoint.format.StoredFile;
import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Save;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a folder holds besides its saves: pointers, links, run ids, logs and the rest. */
final class OtherFiles {
  private static final int MAX_PROBED = 64;
  private static final int MAX_OBJECTS = 100_000;

  private final Judge judge;
  private final Mirror mirror;

  /** The folder as it stood with the chosen save. Null where no states were recorded. */
  private final @Nullable FolderState then;

  /** That state's entries, and those of the folder at its end. */
  private final Map<MemberPath, Entry> before = new LinkedHashMap<>();

  private final Map<MemberPath, Entry> now = new LinkedHashMap<>();
  private final Map<Candidate, List<Entry>> ofSaves = new HashMap<>();
  private int probed;

  OtherFiles(Selection selection) {
    judge = selection.judge();
    mirror = judge.mirror();
    Save chosen = selection.save();
    FolderState latest = mirror.latest().orElse(null);
    if (latest != null) {
      // One listing is cheaper than one for each folder, unless most of the bucket is old saves.
      mirror.tree().first("", (int) (2 * latest.entries().count()) + 1000);
    }
    then =
        chosen == null
            ? latest
            : judge.quietPoints().stateFor(chosen, selection.newer()).orElse(latest);
    FolderState last =
        then != null && (latest == null || mirror.isAbandoned(then.arrived())) ? then : latest;
    (last == null ? listed(chosen) : last.entries()).forEach(entry -> now.put(key(entry), entry));
    (then == null ? now.values().stream() : then.entries())
        .forEach(entry -> before.put(key(entry), entry));
    for (Entry entry : now.values()) {
      judge
          .owners()
          .of(entry.path())
          .ifPresent(owner -> ofSaves.computeIfAbsent(owner, key -> new ArrayList<>()).add(entry));
    }
  }

  boolean has(Candidate candidate) {
    return ofSaves.containsKey(candidate);
  }

  List<Entry> entriesOf(Candidate candidate) {
    return ofSaves.getOrDefault(candidate, List.of());
  }

  boolean isLink(String path) {
    Entry entry = now.get(new MemberPath(path, 0));
    return entry != null && entry.link() != null;
  }

  boolean stoodWithChosen(Save save) {
    return save.copies().stream()
        .allMatch(
            copy ->
                Optional.ofNullable(before.get(new MemberPath(copy.path(), copy.member())))
                    .filter(entry -> entry.version().equals(copy.version()))
                    .isPresent());
  }

  /** The state that stood with the chosen save and those before it, newest first. */
  Stream<FolderState> states() {
    return then == null ? Stream.empty() : then.andEarlier();
  }

  /** All but the pointers, with the links and empty folders inside the saves that are restored. */
  List<FolderEntry> list(Set<String> restoredSaves) {
    return wanted()
        .filter(entry -> !(Pointers.isLatest(entry.path()) && judge.pointers().isPointer(entry)))
        .filter(
            entry ->
                judge
                    .owners()
                    .of(entry.path())
                    .map(owner -> !entry.hasBytes() && restoredSaves.contains(owner.path()))
                    .orElse(
                        !entry.path().endsWith("/")
                            || !Names.isNumberedLikeSave(
                                Tree.nameOf(entry.path().replaceFirst("/$", "")))))
        .flatMap(entry -> resolve(entry).stream())
        .toList();
  }

  /** Whatever may go with a save is as it stood then. The rest is as the crash left it. */
  Stream<Entry> wanted() {
    Predicate<Entry> goesWithSaves =
        entry ->
            !now.getOrDefault(key(entry), entry).log()
                && (entry.link() != null || FileKind.of(entry.path()).isAtLeast(FileKind.OTHER));
    Predicate<Entry> isState =
        entry ->
            !entry.log()
                && (entry.link() != null || FileKind.of(entry.path()).isAtLeast(FileKind.STATE));
    return Stream.concat(
            before.values().stream()
                .filter(entry -> goesWithSaves.test(entry) && now.containsKey(key(entry))),
            now.values().stream()
                .filter(
                    entry ->
                        before.containsKey(key(entry))
                            ? !goesWithSaves.test(entry)
                            : !isState.test(entry) || judge.pointers().isPointer(entry)))
        .filter(entry -> !Names.isInTemporary(entry.path()) && !Names.isSentinel(entry.path()));
  }

  private Optional<FolderEntry> resolve(Entry entry) {
    return entry.hasBytes() ? newestSettled(entry) : Optional.of(FolderEntry.of(entry, Role.OTHER));
  }

  /** That version, or if it did not arrive or may be cut short, the last one that is fit. */
  private Optional<FolderEntry> newestSettled(Entry wanted) {
    FileKind kind = wanted.log() ? FileKind.REPORT : FileKind.of(wanted.path());
    Stream<Entry> earlier =
        Stream.ofNullable(before.containsKey(key(wanted)) ? then : mirror.latest().orElse(null))
            .flatMap(FolderState::andEarlier)
            .toList()
            .stream()
            .map(
                state ->
                    state
                        .at(wanted.path())
                        .filter(e -> e.member() == wanted.member() && e.hasBytes())
                        .findFirst())
            .flatMap(Optional::stream);
    List<Entry> versions = Stream.concat(Stream.of(wanted), earlier).distinct().toList();
    return versions.stream()
        .filter(entry -> !isCutRewrite(entry, versions))
        .map(entry -> mirror.find(entry).filter(copy -> isFit(entry, copy, kind)))
        .flatMap(Optional::stream)
        .findFirst()
        .map(
            copy ->
                FolderEntry.of(copy, kind.isAtLeast(FileKind.STATE) ? Role.SAVE : Role.OTHER)
                    .withLog(wanted.log()));
  }

  /** Whatever its name: it was being written anew, and had not regained its size. */
  private boolean isCutRewrite(Entry entry, List<Entry> versions) {
    return mayBeCut(entry)
        && versions.stream()
            .filter(other -> other.written() < entry.written() && !other.busy())
            .filter(other -> mirror.find(other).isPresent())
            .findFirst()
            .filter(settled -> settled.size() > entry.size())
            .isPresent();
  }

  private boolean mayBeCut(Entry entry) {
    return !hasSettled(entry) && !FileKind.survivesACut(entry.path());
  }

  private boolean hasSettled(Entry entry) {
    Entry last = now.get(key(entry));
    return !entry.busy()
        || (last != null && !last.busy() && last.version().equals(entry.version()));
  }

  private boolean isFit(Entry entry, Copy copy, FileKind kind) {
    boolean isState = kind.isAtLeast(FileKind.STATE);
    boolean isEmptied = entry.busy() && entry.size() == 0 && kind != FileKind.REPORT;
    if (!(isState || mayBeCut(entry)) || probed++ >= MAX_PROBED) {
      return !isEmptied;
    }
    try {
      Contents contents =
          Probe.inspect(new StoredFile(mirror.tree().store(), entry.path(), copy.object()));
      return isState
          ? hasSettled(entry) || contents.format() != Contents.Format.UNKNOWN
          : !isEmptied;
    } catch (Torn torn) {
      return false;
    }
  }

  /** With no states: what agents uploaded, and what lies with a save that someone copied there. */
  private Stream<Entry> listed(@Nullable Save chosen) {
    Tree tree = mirror.tree();
    boolean isCopied = chosen != null && chosen.written().noneMatch(Copy::isUploaded);
    Predicate<String> isBesideChosen =
        path ->
            chosen != null
                && isCopied
                && (chosen.candidate().parent().startsWith(Tree.folderOf(path))
                    || judge.owners().of(path).isPresent());
    return tree.ownFiles(tree.first("", MAX_OBJECTS)).stream()
        .map(object -> Copy.current(tree.path(object), object))
        .filter(
            copy ->
                !mirror.isAbandoned(copy.arrived())
                    && (copy.isUploaded() || isBesideChosen.test(copy.path())))
        .map(Entry::of);
  }

  private static MemberPath key(Entry entry) {
    return new MemberPath(entry.path(), entry.member());
  }
}
