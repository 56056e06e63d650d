package dev.respot.sim;

import dev.respot.backend.Backend;
import dev.respot.backend.Backends;
import dev.respot.base.BadInput;
import dev.respot.cloud.Fanout;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloud.Turns;
import dev.respot.command.Command;
import dev.respot.command.Command.Request;
import dev.respot.command.Command.Verb;
import dev.respot.deployment.Deployment;
import dev.respot.deployment.Settings;
import dev.respot.deployment.Timings;
import dev.respot.handler.OnCommand;
import dev.respot.handler.OnEvent;
import dev.respot.notification.OnChange;
import dev.respot.pipeline.PipelineRecord;
import dev.respot.ports.Ports;
import dev.respot.record.TaskRecord;
import dev.respot.sim.backend.ModelAdopted;
import dev.respot.sim.backend.ModelBatch;
import dev.respot.sim.backend.ModelGke;
import dev.respot.sim.backend.ModelTpus;
import dev.respot.sim.backend.ModelVms;
import dev.respot.store.Records;
import dev.respot.store.Stores;
import dev.respot.task.TaskId;
import dev.respot.task.file.TaskDocument;
import dev.respot.termination.MachineEvent;
import dev.respot.view.TaskQueries;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One deployment in the world: the production handlers, their messages and their user. */
final class Installation {
  /** Fewer heartbeats and polls make runs quicker, and leave more to the other paths. */
  private static final Timings TIMINGS =
      Timings.GOOGLE_CLOUD.withHeartbeat(Duration.ofMinutes(2)).withPoll(Duration.ofSeconds(20));

  final Settings settings;
  final ModelMessages messages;
  final List<Request> sent = new ArrayList<>();
  final List<String> deletions = new ArrayList<>();

  /** Reads as the CLI does, with no faults. */
  final TaskQueries queries;

  final ModelWebhook webhook;

  /** Tasks whose records a person has deleted. */
  final Set<TaskId> deleted = new HashSet<>();

  /** Runs of which a person's deletion has removed something. */
  final Set<TaskId> forgotten = new HashSet<>();

  private final World world;
  private final Records records;
  private final Ports ports;
  private BiConsumer<Topic, Message> handlers;
  private final Set<String> deletedUnits = new HashSet<>();
  private int sentToPipelines;

  Installation(World world, String name) {
    this.world = world;
    messages = new ModelMessages(world, this::handle);
    Deployment deployment = new Deployment(World.PROJECT, name);
    settings = new Settings(deployment, Set.of(), Set.of(), true, TIMINGS);
    records = new Records(world.buckets, settings.paths());
    List<Backend<?>> backends =
        List.of(
            new FaultyBackend<>(new ModelVms(world.compute, deployment), world),
            new FaultyBackend<>(new ModelTpus(world.tpus, world.time, deployment), world),
            new FaultyBackend<>(new ModelBatch(world.batch, deployment), world),
            new FaultyBackend<>(new ModelGke(world.jobSets, deployment), world),
            new FaultyBackend<>(new ModelAdopted(world.compute, deployment), world));
    webhook = new ModelWebhook(world);
    messages.deliversChanges = world.random.fires(Fault.WEBHOOK);
    ports =
        new Ports(
            new FaultyStore(world),
            new Backends(backends),
            messages::publishAll,
            (timer, at, command) -> world.network.send(() -> messages.setTimer(timer, at, command)),
            world.time,
            Fanout.IN_ORDER,
            Turns.NONE,
            this::log,
            world.catalog,
            webhook);
    handlers = startProcess();
    Ports reading = ports.withStore(world.buckets);
    queries = new TaskQueries(reading, settings, Stores.of(reading, settings));
    messages.keepSweeping();
  }

  private static MachineEvent decode(Message message) {
    try {
      return Json.read(message.data(), MachineEvent.class, "the event");
    } catch (BadInput e) {
      return MachineEvent.unreadable(e.getMessage());
    }
  }

  private void log(Log.Severity severity, String event, String message, Map<String, ?> fields) {
    if (event.equals("stray_reaped")) {
      world.unwatched = world.unwatched.plus(FaultyBackend.LATEST_ARRIVAL);
    }
    if (event.equals("record_damaged") && !world.toleratesDamage) {
      throw new Violation("respot cannot read its own record: " + message);
    } else if (!event.equals("swept")) {
      world.trace(settings.deployment().name() + " " + fields.get("task") + ": " + message);
    }
  }

  Optional<TaskRecord> find(String task) {
    return records.load(task).map(Records.Loaded::record);
  }

  /** Sends a command as the CLI does, for the record as it is now. */
  void send(Verb verb, String task, @Nullable String taskFile) {
    send(
        verb,
        task,
        taskFile == null ? null : TaskDocument.of(task + ".yaml", taskFile, List.of()),
        null);
  }

  void send(Verb verb, String task, @Nullable TaskDocument document, @Nullable Long fromStep) {
    if (verb == Verb.SUBMIT && hasMachinesOfDeletedTasks()) {
      return;
    }
    TaskRecord seen = find(task).orElse(null);
    TaskId id =
        verb == Verb.SUBMIT || seen == null ? TaskId.fresh(task, world.random.random) : seen.id();
    Request request =
        Request.of("c" + sent.size(), verb, id, Request.basisOf(seen))
            .withDocument(document)
            .withFromStep(fromStep)
            .withOwner("user");
    sent.add(request);
    world.trace(settings.deployment().name() + " " + task + ": the user sends " + verb);
    messages.publish(Topic.COMMANDS, new Message(Json.bytes(request), Map.of()));
  }

  /** Sends a deletion of those tasks as they are now, finished or not, and returns its id. */
  String sendDelete(boolean withCheckpoints, String... tasks) {
    List<TaskId> ids =
        Stream.of(tasks).flatMap(task -> find(task).stream()).map(TaskRecord::id).toList();
    Command.Delete command = new Command.Delete("d" + deletions.size(), ids, withCheckpoints);

    deletions.add(command.id());
    world.trace(settings.deployment().name() + ": the user deletes " + ids);
    messages.publish(Topic.COMMANDS, new Message(Json.bytes(command), Map.of()));
    return command.id();
  }

  Stream<TaskRecord> records() {
    return world.buckets.listAll(settings.paths().records()).stream()
        .flatMap(object -> find(Records.nameOf(object)).stream());
  }

  /** Returns the command's id. */
  String sendToPipeline(
      Verb verb, String pipeline, UnaryOperator<Command.PipelineRequest> details) {
    String id = "p" + sentToPipelines++;
    Command request =
        details.apply(
            Command.PipelineRequest.of(
                id,
                verb,
                pipeline,
                PipelineRecord.basisOf(queries.findPipeline(pipeline).orElse(null))));
    world.trace(
        settings.deployment().name()
            + " "
            + pipeline
            + ": the user sends "
            + verb
            + " to the pipeline");
    messages.publish(Topic.COMMANDS, new Message(Json.bytes(request), Map.of()));
    return id;
  }

  /** A new process, which remembers nothing. */
  private BiConsumer<Topic, Message> startProcess() {
    OnEvent events = new OnEvent(ports, settings, Installation::decode);
    OnCommand commands = new OnCommand(ports, settings);
    OnChange changes = new OnChange(ports, settings, ModelWebhook.SETTINGS, world.threads::sleep);
    return (topic, message) -> {
      switch (topic) {
        case EVENTS -> events.handle(message);
        case COMMANDS -> commands.handle(message);
        case CHANGES -> changes.handle(message);
      }
    };
  }

  private void handle(Topic topic, Message message) {
    try {
      handlers.accept(topic, message);
    } catch (HandlerThreads.Crash crash) {
      handlers = startProcess();
      throw crash;
    }
  }

  void checkWebhook() {
    if (messages.deliversChanges) {
      messages.changes.values().forEach(changes -> changes.values().forEach(webhook::checkHeardOf));
    }
  }

  /** As the manual says to do with a damaged one. It waits until no command is on its way. */
  void maybeDeleteRecord(TaskRecord record) {
    ObjectUri uri = settings.paths().record(record.id().name());
    if (messages.isQuiet()
        && record.outbox().isEmpty()
        && !world.ofNewerRelease.contains(uri)
        && world.random.fires(Fault.RECORD_DELETED)) {
      deleteRecord(record);
    }
  }

  void deleteRecord(TaskRecord record) {
    world.trace("the record of " + record.id().name() + " is deleted");
    world.buckets.delete(settings.paths().record(record.id().name()), ObjectStore.ANY);
    deleted.add(record.id());
    record
        .units()
        .forEach(
            unit -> {
              deletedUnits.add(unit.name());
              world.ledger.requestArrived(unit);
            });
  }

  /** The manual says to wait for these to go before submitting again. */
  boolean hasMachinesOfDeletedTasks() {
    return world.units().stream().anyMatch(deletedUnits::contains);
  }

  /** No message, marker or change is left to handle. */
  boolean isIdle() {
    return messages.isQuiet()
        && Stream.of(settings.paths().active(), settings.paths().unpublished())
            .allMatch(folder -> world.buckets.listAll(folder).isEmpty());
  }
}
