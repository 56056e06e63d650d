package dev.respot.checkpoint;

import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.layout.Pointer;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The pointers of a restored folder. One that stands for the newest save is made to name the
 * choice, and any other brings its save with it.
 */
final class PointerPlan {
  private static final int MAX_POINTERS = 32;

  /** A pointer is missing for a moment while it is replaced. */
  private static final int STATES_TO_LOOK_BACK = 3;

  private final Selection selection;
  private final Judge judge;
  private final Pointers pointers;
  private final Candidate chosen;
  private final Map<String, FolderEntry> entries = new LinkedHashMap<>();
  private final Set<Candidate> named = new HashSet<>();

  PointerPlan(Selection selection, Candidate chosen, OtherFiles others) {
    this.selection = selection;
    this.chosen = chosen;
    judge = selection.judge();
    pointers = judge.pointers();
    judge.layout().pointer().ifPresent(pointer -> addFrameworks(pointer, others));
    Stream<Entry> replaced =
        others
            .states()
            .limit(STATES_TO_LOOK_BACK)
            .flatMap(FolderState::entries)
            .filter(entry -> Pointers.isLatest(entry.path()));
    List<Entry> found =
        Stream.concat(others.wanted(), replaced)
            .filter(pointers::mayBeOne)
            .sorted(Comparator.comparing(entry -> FileKind.of(entry.path()) != FileKind.STATE))
            .limit(MAX_POINTERS)
            .toList();
    for (Entry entry : found) {
      // If it was cut off, an earlier version still shows how the trainer writes it.
      Stream<Entry> versions =
          pointers.isPointer(entry)
              ? Stream.concat(
                  Stream.of(entry), others.states().flatMap(state -> state.at(entry.path())))
              : Stream.of(entry);
      versions.takeWhile(version -> !entries.containsKey(entry.path())).forEachOrdered(this::add);
    }
  }

  Collection<FolderEntry> entries() {
    return entries.values();
  }

  /** The saves that must be restored, because a pointer names them. */
  Set<Candidate> named() {
    return named;
  }

  private void addFrameworks(Pointer pointer, OtherFiles others) {
    String path = chosen.parent() + pointer.file();
    FolderEntry made = FolderEntry.ofText(path, pointer.text().apply(chosen));
    // The trainer's own may list its older saves too, which it needs in order to rotate them.
    Optional<FolderEntry> own =
        others
            .wanted()
            .filter(entry -> entry.path().equals(path) && pointers.mayBeOne(entry))
            .filter(
                entry ->
                    pointers
                        .stored(entry)
                        .filter(text -> !text.contains("/"))
                        .flatMap(pointer::targetIn)
                        .filter(target -> Pointer.names(target, chosen))
                        .isPresent())
            .flatMap(entry -> judge.mirror().find(entry).stream())
            .map(copy -> FolderEntry.of(copy, Role.POINTER))
            .findFirst();
    entries.put(path, own.orElse(made));
  }

  private void add(Entry entry) {
    String path = entry.path();
    String text = pointers.text(entry).orElse("");
    Optional<Candidate> target = pointers.saveNamedBy(path, text);
    boolean isRestored =
        target
            .filter(save -> judge.isPresent(save) && !selection.newer().contains(save))
            .isPresent();
    boolean standsForChosen =
        Pointers.isLike(path, text, chosen)
            && chosen.path().startsWith(Tree.folderOf(path))
            && !Names.isBest(Tree.nameOf(path))
            && (!isRestored || Pointers.isLatest(path));
    if (standsForChosen || (isRestored && !entry.busy())) {
      String mended = standsForChosen ? Pointers.pointedAt(text, chosen) : text;
      entries.putIfAbsent(
          path,
          entry.link() != null
              ? FolderEntry.of(entry, Role.POINTER).withLink(mended)
              : FolderEntry.ofText(path, mended).withMember(entry.member()));
      target.filter(save -> !standsForChosen).ifPresent(named::add);
    }
  }
}
