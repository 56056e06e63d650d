package dev.respot.checkpoint;

import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Save;
import dev.respot.cloud.ObjectInfo;
import dev.respot.task.CheckpointSpec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The folder that the next attempt finds: as a crash would have left it, less the torn saves and
 * those newer than the choice.
 */
final class FolderPlan {
  /** Older saves may add this much to a restore, or as much again as the chosen one. */
  static final long OLDER_SAVES_BYTES = 1L << 30;

  /** This many older saves are probed. The rest need only have arrived. */
  private static final int PROBED_SAVES = 20;

  private final Selection selection;
  private final Judge judge;
  private final @Nullable Save chosen;
  private final OtherFiles others;
  private final Map<MemberPath, FolderEntry> entries = new LinkedHashMap<>();
  private final Set<Candidate> needed = new HashSet<>();
  private final Set<String> restoredSaves = new HashSet<>();
  private long budget;
  private int probed;

  private FolderPlan(Selection selection) {
    this.selection = selection;
    this.judge = selection.judge();
    this.chosen = selection.save();
    this.others = new OtherFiles(selection);
  }

  static List<FolderEntry> of(
      Selection selection, CheckpointSpec.Restore mode, Choice choice, List<ObjectInfo> going) {
    FolderPlan plan = new FolderPlan(selection);
    Save chosen = selection.save();
    plan.budget =
        mode == CheckpointSpec.Restore.ALL
            ? Long.MAX_VALUE
            : Math.max(OLDER_SAVES_BYTES, chosen == null ? 0 : chosen.bytes());
    plan.addChosen(mode);
    Set<String> essential = new HashSet<>(selection.files().keySet());
    if (chosen != null) {
      PointerPlan pointers = new PointerPlan(selection, chosen.candidate(), plan.others);
      pointers.entries().forEach(plan::add);
      plan.needed.addAll(pointers.named());
      plan.judge
          .layout()
          .pointer()
          .ifPresent(own -> essential.add(chosen.candidate().parent() + own.file()));
    }
    Set<String> doomed = going.stream().map(plan.judge.tree()::path).collect(Collectors.toSet());
    selection.present().stream()
        .filter(
            candidate ->
                doomed.isEmpty()
                    || plan.judge.history(candidate).copies().stream()
                        .noneMatch(copy -> doomed.contains(copy.path())))
        .forEach(candidate -> plan.addSave(candidate, choice));
    plan.addOthers();
    return plan.entries.values().stream()
        .map(
            entry ->
                mode != CheckpointSpec.Restore.CHOSEN
                        || entry.role() == Role.LEFT_OUT
                        || essential.contains(entry.path())
                    ? entry
                    : entry.leftOutWith(
                        plan.judge
                            .owners()
                            .of(entry.path())
                            .map(Candidate::path)
                            .orElse(entry.path())))
        .filter(entry -> entry.role() != Role.LEFT_OUT || entry.version() != null)
        .toList();
  }

  private void addChosen(CheckpointSpec.Restore mode) {
    if (chosen == null) {
      return;
    }
    add(chosen, Role.CHOSEN);
    Map<String, Copy> files = selection.files();
    selection.twins().forEach(twin -> add(twin, Role.CHOSEN));
    files.forEach(
        (path, copy) -> {
          if (!path.equals(copy.path()) && !others.isLink(path)) {
            add(FolderEntry.of(copy, Role.CHOSEN).withPath(path).withVersion(null));
          } else if (path.equals(copy.path()) && mode == CheckpointSpec.Restore.CHOSEN) {
            add(FolderEntry.of(copy, Role.SAVE));
          }
          judge.owners().of(copy.path()).ifPresent(needed::add);
        });
  }

  private void addSave(Candidate candidate, Choice choice) {
    if ((chosen != null && candidate.equals(chosen.candidate()))
        || restoredSaves.contains(candidate.path())
        || !others.has(candidate)) {
      return;
    } else if (candidate.step() == null) {
      inPlace(candidate, choice).ifPresent(save -> add(save, Role.SAVE));
      return;
    } else if (selection.newer().contains(candidate) && candidate.kind() != FileKind.OTHER) {
      return;
    }
    List<Entry> files = others.entriesOf(candidate);
    boolean isOwed =
        needed.contains(candidate)
            || candidate.isBest()
            || candidate.kind() == FileKind.OTHER
            || (chosen != null && candidate.number() == chosen.candidate().number());
    if (!isOwed && !spend(files.stream().mapToLong(Entry::size).sum())) {
      files.forEach(file -> add(FolderEntry.of(file, Role.SAVE).leftOutWith(candidate.path())));
    } else if ((isOwed && candidate.kind() != FileKind.OTHER) || probed++ < PROBED_SAVES) {
      judge
          .verdicts(candidate)
          .findFirst()
          .filter(Verdict::isIntact)
          .ifPresent(verdict -> add(verdict.save(), Role.SAVE));
    } else {
      judge
          .history(candidate)
          .versions()
          .findFirst()
          .filter(version -> version.flaw() == null && version.missing().isEmpty())
          .ifPresent(version -> add(new Save(judge.tree().store(), candidate, version), Role.SAVE));
    }
  }

  /** As it stood with the chosen save, or else as it last was whole and not ahead of that. */
  private Optional<Save> inPlace(Candidate candidate, Choice choice) {
    Supplier<Stream<Save>> usable =
        () ->
            judge
                .verdicts(candidate)
                .filter(Verdict::isIntact)
                .map(Verdict::save)
                .filter(save -> !choice.setAside().contains(save.id()))
                .filter(
                    save ->
                        chosen == null
                            ? choice.objectionTo(save, judge.mirror()) == null
                            : !isNewer(save, chosen));
    return usable
        .get()
        .filter(others::stoodWithChosen)
        .findFirst()
        .or(() -> usable.get().findFirst());
  }

  /** A higher step that was saved earlier is of another training, such as the last fold. */
  private boolean isNewer(Save save, Save chosen) {
    return save.position().compare(chosen.position()).orElse(0) > 0
        && (save.time().isAfter(chosen.time()) || selection.newer().contains(save.candidate()));
  }

  private void addOthers() {
    Map<String, List<FolderEntry>> numbered = new TreeMap<>(Names.NATURAL.reversed());
    for (FolderEntry entry : others.list(restoredSaves)) {
      Optional<String> export = exportOf(entry);
      if (export.isPresent()) {
        numbered.computeIfAbsent(export.get(), key -> new ArrayList<>()).add(entry);
      } else {
        add(entry);
      }
    }
    numbered.forEach(
        (export, files) -> {
          long bytes = files.stream().mapToLong(FolderEntry::size).sum();
          boolean fits = spend(bytes);
          files.forEach(file -> add(fits ? file : file.leftOutWith(export)));
        });
  }

  /** Weights of some earlier step that are no save of the run's, and weigh as much as one. */
  private Optional<String> exportOf(FolderEntry entry) {
    if (chosen == null
        || entry.uri() == null
        || FileKind.of(entry.path()) != FileKind.TENSORS
        || Names.isBest(entry.path())) {
      return Optional.empty();
    }
    Long own = chosen.step();
    return Stream.concat(
            Tree.foldersOf(entry.path()).map(folder -> folder.replaceFirst("/$", "")),
            Stream.of(entry.path()))
        .filter(path -> Names.isNumberedLikeSave(Tree.nameOf(path)))
        .findFirst()
        .filter(path -> !Objects.equals(Names.step(Tree.nameOf(path)), own));
  }

  private boolean spend(long bytes) {
    boolean fits = bytes <= budget;
    budget -= fits ? bytes : 0;
    return fits;
  }

  private void add(Save save, Role role) {
    restoredSaves.add(save.candidate().path());
    Set<String> logs =
        Stream.ofNullable(save.version().seenIn())
            .flatMap(save.candidate()::in)
            .filter(Entry::log)
            .map(Entry::path)
            .collect(Collectors.toSet());
    save.copies()
        .forEach(
            copy ->
                add(
                    FolderEntry.of(copy, logs.contains(copy.path()) ? Role.OTHER : role)
                        .withLog(logs.contains(copy.path()))));
  }

  private void add(FolderEntry entry) {
    entries.putIfAbsent(new MemberPath(entry.path(), entry.member()), entry);
  }
}
