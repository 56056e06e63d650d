package dev.respot.checkpoint;

import static java.util.Objects.requireNonNullElse;

import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.layout.Layouts;
import dev.respot.checkpoint.layout.Pointer;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Reading;
import dev.respot.checkpoint.save.Save;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Judges the checkpoints below a task's root by listings and small ranged reads. */
public final class Survey {
  /** The most files that {@link #artifacts} returns. */
  public static final int MAX_ARTIFACTS = 5000;

  private static final int NAMED_FILES = 3;

  private final CheckpointSpec spec;
  private final Choice choice;
  private final Selection own;

  /** The task's own, or until it has a save, that of {@code startFrom}. */
  private final Selection chosen;

  private Survey(Judge judge, CheckpointSpec spec, Choice choice) {
    this.spec = spec;
    this.choice = choice;
    own = Selection.of(judge, choice);
    chosen = own.save() == null ? origin(choice.withAbandoned(null)).orElse(own) : own;
  }

  /** The names that {@code checkpoints.layout} accepts. */
  public static List<String> layoutNames() {
    return Layouts.names();
  }

  /**
   * Chooses the checkpoint to resume from. It only reads, but for one case: with {@code localDir},
   * a framework that follows a pointer file gets one written below {@code .respot/} to restore.
   */
  public static Findings take(ObjectStore store, CheckpointSpec spec, Choice choice) {
    return read(store, spec, choice).withPointerIn(store);
  }

  /** As {@link #take}, and writes nothing. */
  public static Findings read(ObjectStore store, CheckpointSpec spec, Choice choice) {
    return of(store, spec, choice).findings();
  }

  /** Only the choice. */
  public static @Nullable ResumePoint resumePoint(
      ObjectStore store, CheckpointSpec spec, Choice choice) {
    return of(store, spec, choice).chosen.resumePoint();
  }

  /** As {@link #read}, with all that goes into the next attempt's {@code localDir}. */
  public static Findings beforeAttempt(ObjectStore store, CheckpointSpec spec, Choice choice) {
    Survey survey = of(store, spec, choice);
    return survey.findings().withFolder(spec.localDir() == null ? List.of() : survey.folder());
  }

  /** As {@link #read}, with what an attempt that began then has made of its checkpoint. */
  public static Findings afterResuming(
      ObjectStore store, CheckpointSpec spec, Choice choice, ResumePoint resumed, Instant since) {
    Survey survey = of(store, spec, choice);
    Judge judge = survey.own.judge();
    Reading read =
        judge
            .mirror()
            .latest()
            .filter(state -> !state.arrived().isBefore(since))
            .map(FolderState::read)
            .orElse(Reading.UNKNOWN);
    return survey
        .findings()
        .withRead(read)
        .withFirstSave(FirstSave.since(judge, resumed, since).orElse(null));
  }

  /** As {@code startFrom} is read: the spec's uri may name a run's folder or one checkpoint. */
  public static Findings ofRunOrCheckpoint(ObjectStore store, CheckpointSpec spec) {
    return new Survey(Judge.ofRunOrCheckpoint(store, spec.uri(), spec), spec, Choice.NEWEST)
        .findings();
  }

  /**
   * The surviving files, by path, at most {@value #MAX_ARTIFACTS}. A larger tree gives the files at
   * its top and then its newest checkpoints, for one more listing each.
   */
  public static List<Artifact> artifacts(ObjectStore store, CheckpointSpec spec) {
    return Inventory.of(store, spec, MAX_ARTIFACTS).files();
  }

  /**
   * Deletes checkpoints beyond {@code keep}, and what the agent left that no save needs any more.
   * It first notes in the folder which saves were given up, so that later tasks leave them too.
   */
  public static void prune(ObjectStore store, CheckpointSpec spec, Choice choice) {
    Mirror.noteAbandoned(store, spec.uri(), choice.abandonedPeriods());
    outdated(store, spec, choice)
        .forEach(object -> store.delete(object.uri(), object.generation()));
  }

  /** What {@link #prune} would delete, in the order in which it is safe to. */
  public static List<ObjectInfo> outdated(ObjectStore store, CheckpointSpec spec, Choice choice) {
    return spec.keep() == null && spec.localDir() == null
        ? List.of()
        : new Pruning(new Judge(store, spec, choice), spec, choice).choose();
  }

  private static Survey of(ObjectStore store, CheckpointSpec spec, Choice choice) {
    return new Survey(new Judge(store, spec, choice), spec, choice);
  }

  private Optional<Selection> origin(Choice among) {
    return Optional.ofNullable(spec.startFrom())
        .map(
            uri ->
                Selection.of(
                    Judge.ofRunOrCheckpoint(own.judge().tree().store(), uri, spec), among));
  }

  private Findings findings() {
    List<Rejection> rejected = new ArrayList<>(own.rejected());
    ObjectUri startFrom = spec.startFrom();
    if (own.save() == null && startFrom != null) {
      rejected.addAll(chosen.rejected());
      if (chosen.layout() == null && chosen.judge().found().doubt() == null) {
        rejected.add(new Rejection(startFrom.toString(), "startFrom holds no checkpoint"));
      }
    } else if (own.save() == null && rejected.isEmpty()) {
      unrecognised().ifPresent(rejected::add);
    }
    Map<String, Copy> restore = chosen.files();
    Save save = chosen.save();
    Pointer.Replacement pointer = null;
    if (spec.localDir() != null && save != null) {
      pointer =
          chosen
              .judge()
              .layout()
              .pointer()
              .map(its -> its.replacementFor(own.judge().tree(), save.candidate()))
              .orElse(null);
      inherited().forEach(restore::putIfAbsent);
    }
    return new Findings(
            chosen.layout() != null ? chosen.layout() : own.layout(),
            chosen.resumePoint(),
            List.copyOf(rejected),
            restore.entrySet().stream()
                .map(file -> Artifact.of(file.getValue(), file.getKey()))
                .toList(),
            // With localDir, the framework sees only what is restored.
            spec.localDir() == null ? own.frameworkPick().orElse(null) : null)
        .withPointer(pointer);
  }

  /** A folder with files in it never gives "nothing saved" without a word. */
  private Optional<Rejection> unrecognised() {
    Mirror mirror = own.judge().mirror();
    List<String> files =
        mirror
            .latest()
            .map(
                state ->
                    state
                        .entries()
                        .filter(Entry::hasBytes)
                        .map(Entry::path)
                        .limit(NAMED_FILES + 1)
                        .toList())
            .orElseGet(
                () ->
                    Inventory.asLeft(mirror, mirror.tree().sample("")).stream()
                        .map(Artifact::path)
                        .toList());
    String names =
        String.join(", ", files.subList(0, Math.min(NAMED_FILES, files.size())))
            + (files.size() > NAMED_FILES ? ", ..." : "");
    String why =
        Layouts.isCustom(spec)
            ? "none of its files (%s) is named as checkpoints.pattern says"
            : "none of its files (%s) looks like a save";
    return Optional.of(new Rejection(mirror.tree().uri("").toString(), why.formatted(names)))
        .filter(any -> !files.isEmpty());
  }

  private List<FolderEntry> folder() {
    CheckpointSpec.Restore mode = requireNonNullElse(spec.restore(), CheckpointSpec.Restore.AUTO);
    Map<String, FolderEntry> borrowed = new LinkedHashMap<>();
    if (own.save() == null && chosen.save() != null) {
      Set<String> wanted = chosen.files().keySet();
      FolderPlan.of(chosen, mode, choice, List.of()).stream()
          .filter(
              entry ->
                  entry.role() == Role.CHOSEN
                      || entry.role() == Role.POINTER
                      || (wanted.contains(entry.path()) && entry.uri() != null))
          .forEach(entry -> borrowed.putIfAbsent(entry.path(), entry.withVersion(null)));
    }
    List<FolderEntry> folder = new ArrayList<>(borrowed.values());
    // Another handler may be deleting these at this moment.
    List<ObjectInfo> going =
        spec.keep() == null ? List.of() : new Pruning(own.judge(), spec, choice).choose();
    FolderPlan.of(own, mode, choice, going).stream()
        .filter(entry -> !borrowed.containsKey(entry.path()))
        .forEach(folder::add);
    Set<String> paths =
        folder.stream()
            .filter(entry -> entry.role() != Role.LEFT_OUT)
            .map(FolderEntry::path)
            .collect(Collectors.toSet());
    inherited()
        .forEach(
            (path, copy) -> {
              if (!paths.contains(path)) {
                folder.add(FolderEntry.of(copy, Role.OTHER).withVersion(null));
              }
            });
    return folder;
  }

  /** A vocabulary that was restored from startFrom never changes, so it is never uploaded. */
  private Map<String, Copy> inherited() {
    Layout layout = own.judge().layout();
    Map<String, Copy> files = new TreeMap<>();
    if (own.save() != null && layout.name().equals("marian")) {
      origin(Choice.NEWEST).map(Selection::companions).ifPresent(files::putAll);
    }
    return files;
  }
}
