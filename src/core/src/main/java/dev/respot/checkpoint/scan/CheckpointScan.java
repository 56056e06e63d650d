package dev.respot.checkpoint.scan;

import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.FolderEntry;
import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.layout.Layouts;
import dev.respot.checkpoint.layout.Pointer;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.HookSaves;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Reading;
import dev.respot.checkpoint.mirror.UploadParts;
import dev.respot.checkpoint.restore.FolderPlan;
import dev.respot.checkpoint.restore.Moment;
import dev.respot.checkpoint.retention.Deletions;
import dev.respot.checkpoint.retention.Pruning;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.select.CheckpointValidator;
import dev.respot.checkpoint.select.Selection;
import dev.respot.checkpoint.select.Series;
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
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One scan of a task's folder, by one listing and small ranged reads. It chooses the checkpoint,
 * and for a task also the moment to restore, what to delete and what survives. It writes nothing.
 */
public final class CheckpointScan {
  /** The most files that a manifest lists. */
  public static final int MAX_ARTIFACTS = 5000;

  private static final int NAMED_FILES = 3;

  private final CheckpointSpec spec;
  private final Choice choice;
  private final Selection own;

  /** The task's own, or until it has a save, that of {@code startFrom}. */
  private final Selection chosen;

  private CheckpointScan(CheckpointValidator validator, CheckpointSpec spec, Choice choice) {
    this.spec = spec;
    this.choice = choice;
    own = Selection.of(validator, choice, spec.isAutomatic());
    chosen = own.save() == null ? origin(choice.withAbandoned(null)).orElse(own) : own;
  }

  /** The names that {@code checkpoints.layout} accepts. */
  public static List<String> layoutNames() {
    return Layouts.names();
  }

  /** The checkpoint to resume from, and those that were refused. */
  public static ScanResult read(ObjectStore store, CheckpointSpec spec, Choice choice) {
    return scan(store, spec, choice, CheckpointScan::scanResult);
  }

  /** Only the choice. */
  public static @Nullable ResumePoint resumePoint(
      ObjectStore store, CheckpointSpec spec, Choice choice) {
    return scan(store, spec, choice, scan -> Optional.ofNullable(scan.chosen.resumePoint()))
        .orElse(null);
  }

  /** For a task between attempts, with all that goes into the next one's {@code localDir}. */
  public static ScanResult beforeAttempt(ObjectStore store, CheckpointSpec spec, Choice choice) {
    return scan(store, spec, choice, scan -> scan.forTask(true));
  }

  /** For a task whose attempt is running, or has just ended. */
  public static ScanResult ofAttempt(ObjectStore store, CheckpointSpec spec, Choice choice) {
    return scan(store, spec, choice, scan -> scan.forTask(false));
  }

  /** The same, with what an attempt that began then has made of its checkpoint. */
  public static ScanResult afterResuming(
      ObjectStore store, CheckpointSpec spec, Choice choice, ResumePoint resumed, Instant since) {
    return scan(
        store,
        spec,
        choice,
        scan -> {
          CheckpointValidator validator = scan.own.validator();
          Reading read =
              validator
                  .mirror()
                  .latest()
                  .filter(state -> !state.arrived().isBefore(since))
                  .map(FolderState::read)
                  .orElse(Reading.UNKNOWN);
          return scan.forTask(false)
              .withRead(read)
              .withFirstSave(FirstSave.since(validator, resumed, since).orElse(null));
        });
  }

  /** As {@code startFrom} is read: the spec's uri may name a run's folder or one checkpoint. */
  public static ScanResult ofRunOrCheckpoint(ObjectStore store, CheckpointSpec spec) {
    return LiveFolder.read(
        () ->
            new CheckpointScan(
                    CheckpointValidator.ofRunOrCheckpoint(store, spec.uri(), spec),
                    spec,
                    Choice.NEWEST)
                .scanResult());
  }

  private static <T> T scan(
      ObjectStore store, CheckpointSpec spec, Choice choice, Function<CheckpointScan, T> ask) {
    return LiveFolder.read(
        () ->
            ask.apply(
                new CheckpointScan(new CheckpointValidator(store, spec, choice), spec, choice)));
  }

  private ScanResult forTask(boolean plansFolder) {
    Mirror mirror = own.validator().mirror();
    Moment moment = new Moment(own);
    Deletions outdated =
        spec.keep() == null && spec.localDir() == null
            ? Deletions.NONE
            : new Pruning(own, moment, spec, choice).choose();
    Set<ObjectUri> going = outdated.all().map(ObjectInfo::uri).collect(Collectors.toSet());
    return scanResult()
        .withFolder(plansFolder && spec.localDir() != null ? folder(moment, going) : List.of())
        .withResults(results(moment))
        .withFiles(Inventory.of(mirror, MAX_ARTIFACTS, own::present))
        .withOutdated(outdated)
        .withUploadParts(UploadParts.prefixes(mirror.tree()))
        .withStoredBytes(
            mirror.objects().stream()
                .filter(object -> !going.contains(object.uri()))
                .mapToLong(ObjectInfo::size)
                .sum());
  }

  /** None where the next attempt would start on a clean folder, and so do them all again. */
  private Results results(Moment moment) {
    CheckpointValidator validator = own.validator();
    Save save = own.save();
    if (save == null && spec.isAutomatic()) {
      return Results.NONE;
    }
    Stream<Entry> entries =
        spec.localDir() == null
            ? validator.tree().ownFiles(validator.mirror().objects()).stream()
                .filter(object -> !validator.mirror().isAbandoned(object.created()))
                .map(object -> Entry.of(Copy.current(validator.tree().path(object), object)))
            : moment.items().stream()
                .map(
                    it ->
                        it.entry().log() && it.copy() != null
                            ? it.entry().asStored(it.copy())
                            : it.entry());
    Set<Candidate> saves =
        validator.candidates().stream()
            .filter(Series::isLikeCheckpoint)
            .collect(Collectors.toSet());
    return Results.of(
        entries.filter(
            entry ->
                !entry.path().startsWith(HookSaves.NOTES)
                    && validator.owners().of(entry.path()).filter(saves::contains).isEmpty()),
        save != null && Series.isLikeCheckpoint(save.candidate()));
  }

  private Optional<Selection> origin(Choice among) {
    return Optional.ofNullable(spec.startFrom())
        .map(
            uri ->
                Selection.of(
                    CheckpointValidator.ofRunOrCheckpoint(
                        own.validator().tree().store(), uri, spec),
                    among,
                    false));
  }

  private ScanResult scanResult() {
    List<Rejection> rejected = new ArrayList<>(own.rejected());
    ObjectUri startFrom = spec.startFrom();
    if (own.save() == null && startFrom != null) {
      rejected.addAll(chosen.rejected());
      if (chosen.layout() == null && chosen.validator().found().doubt() == null) {
        rejected.add(new Rejection(startFrom.toString(), "startFrom holds no checkpoint"));
      }
    } else if (own.save() == null && rejected.isEmpty() && !spec.isAutomatic()) {
      unrecognised().ifPresent(rejected::add);
    }
    Map<String, Copy> restore = new LinkedHashMap<>(chosen.files());
    Save save = chosen.save();
    Pointer.Replacement pointer = null;
    if (spec.localDir() != null && save != null) {
      pointer =
          chosen
              .validator()
              .layout()
              .pointer()
              .map(its -> its.replacementFor(own.validator().tree(), save.candidate()))
              .orElse(null);
      inherited().forEach(restore::putIfAbsent);
    }
    return ScanResultBuilder.builder(ScanResult.NONE)
        .layout(chosen.layout() != null ? chosen.layout() : own.layout())
        .resume(chosen.resumePoint())
        .rejected(List.copyOf(rejected))
        .restore(
            restore.entrySet().stream()
                .map(file -> Artifact.of(file.getValue(), file.getKey()))
                .toList())
        .frameworkPick( // With localDir, the framework sees only what is restored.
            spec.localDir() == null ? own.frameworkPick().orElse(null) : null)
        .pointer(pointer)
        .build();
  }

  /** A folder with files in it never gives "nothing saved" without a word. */
  private Optional<Rejection> unrecognised() {
    Mirror mirror = own.validator().mirror();
    List<String> files =
        mirror
            .latest()
            .map(
                state ->
                    state
                        .entries()
                        .filter(Entry::hasBytes)
                        .map(Entry::path)
                        .filter(path -> !path.startsWith(HookSaves.NOTES))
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
            : "none of its files (%s) looks like a save"
                + (spec.localDir() == null ? "" : ", so they come back with no {checkpoint}");
    return Optional.of(new Rejection(mirror.tree().uri("").toString(), why.formatted(names)))
        .filter(any -> !files.isEmpty());
  }

  private List<FolderEntry> folder(Moment moment, Set<ObjectUri> going) {
    Map<String, FolderEntry> borrowed = new LinkedHashMap<>();
    if (own.save() == null && chosen.save() != null) {
      Set<String> wanted = chosen.files().keySet();
      FolderPlan.of(chosen, new Moment(chosen), spec, Set.of()).stream()
          .filter(
              entry ->
                  entry.role() == Role.CHOSEN
                      || entry.role() == Role.POINTER
                      || (wanted.contains(entry.path()) && entry.uri() != null))
          .forEach(entry -> borrowed.putIfAbsent(entry.path(), entry.withVersion(null)));
    }
    List<FolderEntry> folder = new ArrayList<>(borrowed.values());
    FolderPlan.of(own, moment, spec, going).stream()
        .filter(entry -> !borrowed.containsKey(entry.path()))
        .forEach(folder::add);
    inherited()
        .forEach(
            (path, copy) -> {
              if (folder.stream()
                  .noneMatch(it -> it.path().equals(path) && it.role() != Role.LEFT_OUT)) {
                folder.add(FolderEntry.of(copy, Role.OTHER).withVersion(null));
              }
            });
    return folder;
  }

  /** A vocabulary that was restored from startFrom never changes, so it is never uploaded. */
  private Map<String, Copy> inherited() {
    Layout layout = own.validator().layout();
    Map<String, Copy> files = new TreeMap<>();
    if (own.save() != null && layout.inheritsCompanions()) {
      origin(Choice.NEWEST).map(Selection::companions).ifPresent(files::putAll);
    }
    return files;
  }
}
