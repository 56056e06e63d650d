package dev.respot.deletion;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectUri;
import dev.respot.deletion.DeletionPlan.Item;
import dev.respot.deployment.Settings;
import dev.respot.pipeline.PipelineStore;
import dev.respot.ports.Ports;
import dev.respot.record.StorageMeter;
import dev.respot.record.TaskRecord;
import dev.respot.record.WorkdirArchive;
import dev.respot.store.Records;
import dev.respot.store.Stores;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Works out what a deletion may remove now. It changes nothing. */
public record DeletionPlanning(Ports ports, Settings settings, Stores stores) {
  /** An archive is uploaded before its task is submitted, so a new one may be about to be used. */
  private static final Duration UNUSED_CODE_AGE = Duration.ofDays(1);

  /** Why it cannot be deleted, whatever other tasks need. */
  public static Optional<String> objection(TaskRecord task) {
    if (!task.state().isFinished() || task.awaitsSuccessor()) {
      return Optional.of(
          "it is %s; cancel it first"
              .formatted(task.state().isFinished() ? "to run again" : task.state()));
    } else if (!task.isSettled()) {
      return Optional.of(
          "its machines are still kept, or being removed; cancel it, or try again soon");
    }
    // A VM that was adopted by its label has no agent, and so no key.
    return Optional.of("its record keeps respot from adopting the labelled VM again")
        .filter(any -> task.reportKey().isEmpty());
  }

  /**
   * Throws if some task cannot be read, since nothing is then known of what it needs.
   *
   * @param isHeld whether nothing can resume or replace that task while it is deleted
   */
  public DeletionPlan plan(
      List<TaskId> asked, boolean withNamedFolders, Predicate<TaskRecord> isHeld) {
    Set<String> busy = busyPipelines();
    Set<TaskId> wanted = Set.copyOf(asked);
    Map<String, String> spared = new TreeMap<>();
    Needs needs = new Needs();
    List<TaskRecord> going = new ArrayList<>();
    for (TaskRecord task : allTasks()) {
      Optional<String> why =
          objection(task)
              .or(
                  () ->
                      task.pipelineName()
                          .filter(busy::contains)
                          .map(name -> "pipeline " + name + " is being changed; try again soon"))
              .or(
                  () ->
                      Optional.of("it changed meanwhile; try again")
                          .filter(any -> wanted.contains(task.id()) && !isHeld.test(task)));
      if (wanted.contains(task.id()) && why.isEmpty()) {
        going.add(task);
      } else {
        needs.add(task);
        why.filter(any -> wanted.contains(task.id()))
            .ifPresent(text -> spared.put(task.id().name(), text));
      }
    }
    Map<TaskId, List<ObjectUri>> chosen = new ConcurrentHashMap<>();
    ports.fanout().each(going, task -> chosen.put(task.id(), chosenFolders(task)));
    Map<String, List<ObjectUri>> metered =
        stores.ledger().meters().stream()
            .collect(
                groupingBy(
                    meter -> meter.payer().task().name(), mapping(StorageMeter::folder, toList())));
    Function<TaskRecord, Item> itemOf =
        task ->
            item(
                task,
                requireNonNull(chosen.get(task.id())),
                metered.getOrDefault(task.id().name(), List.of()),
                withNamedFolders,
                needs);
    // A task that is spared may need others in turn.
    for (int before = -1; before != going.size(); ) {
      before = going.size();
      for (Iterator<TaskRecord> tasks = going.iterator(); tasks.hasNext(); ) {
        TaskRecord task = tasks.next();
        String name = task.id().name();
        Item item = itemOf.apply(task);
        Optional<String> why =
            needs
                .readerOf(name, item.places(settings.paths()))
                .map(reader -> "task " + reader + " still needs it")
                .or(
                    () ->
                        task.pipelineName()
                            .flatMap(needs::unfinishedIn)
                            .map(other -> "task " + other + " of its pipeline is unfinished"));
        if (why.isPresent()) {
          spared.put(name, why.get());
          needs.add(task);
          tasks.remove();
        }
      }
    }
    return new DeletionPlan(
        going.stream().map(itemOf).toList(),
        spared,
        going.isEmpty() || !busy.isEmpty() ? List.of() : unusedCode(going, needs));
  }

  private static Item item(
      TaskRecord task,
      List<ObjectUri> chosen,
      List<ObjectUri> metered,
      boolean withNamedFolders,
      Needs needs) {
    ObjectUri named =
        task.spec().namesFolder() ? requireNonNull(task.spec().checkpoints()).uri() : null;
    List<ObjectUri> folders = new ArrayList<>();
    Map<String, String> left = new TreeMap<>();
    for (ObjectUri folder :
        Stream.concat(Stream.ofNullable(named), chosen.stream()).distinct().toList()) {
      needs
          .userOf(folder)
          .map(user -> "task " + user + " has checkpoints there")
          .or(
              () ->
                  Optional.of("the task's file names it; --checkpoints deletes it too")
                      .filter(any -> folder.equals(named) && !withNamedFolders))
          .ifPresentOrElse(why -> left.put(folder.toString(), why), () -> folders.add(folder));
    }
    metered.stream()
        .filter(folder -> !folders.contains(folder))
        .forEach(folder -> left.putIfAbsent(folder.toString(), "only an earlier run named it"));
    return new Item(task.id(), folders, left);
  }

  /** Those that respot chose for the runs of that name. */
  private List<ObjectUri> chosenFolders(TaskRecord task) {
    if (!settings.hasCheckpointBucket()) {
      return List.of();
    }
    return stores.history().runsOf(task.id().name()).stream()
        .map(run -> settings.deployment().folderOf(run.path()))
        .toList();
  }

  /** The runs that were replaced have left theirs too, and nothing says whose those were. */
  private List<ObjectInfo> unusedCode(List<TaskRecord> going, Needs needs) {
    Set<ObjectUri> own =
        going.stream()
            .flatMap(task -> Stream.ofNullable(task.snapshot()))
            .map(WorkdirArchive::uri)
            .collect(toSet());
    Instant old = ports.clock().instant().minus(UNUSED_CODE_AGE);
    return ports.store().listAll(settings.paths().code()).stream()
        .filter(archive -> !needs.hasCode(archive.uri()))
        .filter(archive -> own.contains(archive.uri()) || archive.created().isBefore(old))
        .toList();
  }

  /** Those with a command that has yet to reach every task, and may make tasks that need others. */
  private Set<String> busyPipelines() {
    PipelineStore pipelines = PipelineStore.of(ports, settings);
    return ports.store().listAll(settings.paths().activePipelines()).stream()
        .flatMap(marker -> settings.paths().pipelineAt(marker.uri()).stream())
        .distinct()
        .filter(
            name -> pipelines.load(name).filter(it -> it.record().pending() != null).isPresent())
        .collect(toSet());
  }

  private List<TaskRecord> allTasks() {
    return ports
        .fanout()
        .map(
            ports.store().listAll(settings.paths().records()),
            object -> stores.records().find(Records.nameOf(object)))
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }
}
