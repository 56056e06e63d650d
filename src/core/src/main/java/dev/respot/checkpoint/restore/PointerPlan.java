package dev.respot.checkpoint.restore;

import dev.respot.checkpoint.FolderEntry;
import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.layout.Pointer;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.select.CheckpointValidator;
import dev.respot.checkpoint.select.Pointers;
import dev.respot.checkpoint.select.Series;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The pointers of a restored folder. Each stays as the trainer wrote it and brings its save along,
 * unless that save is not restored: then it is made to name the choice.
 */
final class PointerPlan {
  private static final int MAX_EXAMINED = 1000;
  private static final int MAX_POINTERS = 32;

  /** A pointer is missing for a moment while it is replaced. */
  private static final int STATES_TO_LOOK_BACK = 3;

  private final CheckpointValidator validator;
  private final Pointers pointers;
  private final Candidate chosen;
  private final Set<Candidate> restored;
  private final Map<String, FolderEntry> entries = new LinkedHashMap<>();
  private final Set<Candidate> named = new HashSet<>();

  PointerPlan(
      CheckpointValidator validator, Candidate chosen, Moment moment, Set<Candidate> restored) {
    this.validator = validator;
    this.chosen = chosen;
    this.restored = restored;
    pointers = validator.pointers();
    validator.layout().pointer().ifPresent(pointer -> addFrameworks(pointer, moment));
    Stream<Entry> replaced =
        Stream.ofNullable(moment.state())
            .flatMap(FolderState::andEarlier)
            .limit(STATES_TO_LOOK_BACK)
            .flatMap(state -> validator.quietPoints().lastWritten(state).stream())
            .filter(entry -> !entry.open() && (entry.link() != null || entry.text() != null))
            .filter(entry -> Pointers.isLatest(entry.path()));
    Stream<Entry> present =
        moment.items().stream()
            .map(Moment.Item::entry)
            .filter(entry -> entry.link() != null || entry.text() != null || moment.state() == null)
            .filter(entry -> entry.size() <= Candidate.MAX_POINTER_BYTES)
            .sorted(Comparator.comparingLong(Entry::written).reversed())
            .limit(MAX_EXAMINED);
    Stream.concat(present, replaced)
        .filter(pointers::mayBeOne)
        .sorted(Comparator.comparing(entry -> FileKind.of(entry.path()) != FileKind.STATE))
        .limit(MAX_POINTERS)
        .forEachOrdered(entry -> add(entry, moment.at(entry.path()).isEmpty()));
  }

  Collection<FolderEntry> entries() {
    return entries.values();
  }

  /** The saves that must be restored, because a pointer names them. */
  Set<Candidate> named() {
    return named;
  }

  private void addFrameworks(Pointer pointer, Moment moment) {
    String path = chosen.parent() + pointer.file();
    FolderEntry made = FolderEntry.ofText(path, pointer.text().apply(chosen));
    // The trainer's own may list its older saves too, which it needs in order to rotate them.
    Optional<FolderEntry> own =
        moment.at(path).stream()
            .map(Moment.Item::entry)
            .filter(pointers::mayBeOne)
            .filter(
                entry ->
                    pointers
                        .stored(entry)
                        .filter(text -> !text.contains("/"))
                        .flatMap(pointer::targetIn)
                        .filter(target -> Pointer.names(target, chosen))
                        .isPresent())
            .flatMap(entry -> validator.mirror().find(entry).stream())
            .map(copy -> FolderEntry.of(copy, Role.POINTER))
            .findFirst();
    entries.put(path, own.orElse(made));
  }

  /** One that the moment lacks was about to name the choice. */
  private void add(Entry entry, boolean isBeingReplaced) {
    String path = entry.path();
    String text = pointers.text(entry).orElse("");
    Optional<Candidate> target = pointers.saveNamedBy(path, text);
    boolean isRestored =
        target
            .filter(save -> save.equals(chosen) || (!isBeingReplaced && restored.contains(save)))
            .isPresent();
    // A number that names no save may be a job's count of its results.
    boolean hasLostItsSave =
        !isRestored
            && (target.isPresent() || !text.strip().matches("\\d+"))
            && Series.isLikeCheckpoint(chosen)
            && Pointers.isLike(path, text, chosen)
            && chosen.path().startsWith(Tree.folderOf(path))
            && !Names.isBest(Tree.nameOf(path));
    if ((isRestored || hasLostItsSave) && !entries.containsKey(path)) {
      String mended = isRestored ? text : Pointers.pointedAt(text, chosen);
      entries.put(
          path,
          entry.link() != null
              ? FolderEntry.of(entry, Role.POINTER).withLink(mended)
              : FolderEntry.ofText(path, mended).withMember(entry.member()));
      target.filter(save -> isRestored).ifPresent(named::add);
    }
  }
}
