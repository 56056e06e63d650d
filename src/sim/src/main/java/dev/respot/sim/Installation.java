package dev.respot.sim;

import dev.respot.backend.Backend;
import dev.respot.backend.Backends;
import dev.respot.cloud.BadInput;
import dev.respot.cloud.Deployment;
import dev.respot.cloud.Fanout;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import dev.respot.lifecycle.Command;
import dev.respot.lifecycle.Command.Request;
import dev.respot.lifecycle.Command.Verb;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.reconcile.Ports;
import dev.respot.reconcile.Records;
import dev.respot.reconcile.Settings;
import dev.respot.reconcile.handler.OnCommand;
import dev.respot.reconcile.handler.OnEvent;
import dev.respot.reconcile.store.Stores;
import dev.respot.sim.backend.ModelAdopted;
import dev.respot.sim.backend.ModelBatch;
import dev.respot.sim.backend.ModelGke;
import dev.respot.sim.backend.ModelTpus;
import dev.respot.sim.backend.ModelVms;
import dev.respot.task.TaskDocument;
import dev.respot.task.TaskId;
import dev.respot.task.Timings;
import dev.respot.termination.MachineEvent;
import dev.respot.view.TaskQueries;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One deployment in the world: the production handlers, their messages and their user. */
final class Installation {
  /** Fewer heartbeats and polls make runs quicker, and leave more to the other paths. */
  private static final Timings TIMINGS =
      Timings.GOOGLE_CLOUD.withHeartbeat(Duration.ofMinutes(2)).withPoll(Duration.ofSeconds(20));

  final Settings settings;
  final ModelMessages messages;
  final List<Request> sent = new ArrayList<>();

  /** Reads as the CLI does, with no faults. */
  final TaskQueries queries;

  private final World world;
  private final Records records;
  private final OnEvent events;
  private final OnCommand commands;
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
    Ports ports =
        new Ports(
            new FaultyStore(world),
            new Backends(backends),
            messages::publishAll,
            (timer, at, command) -> world.network.send(() -> messages.setTimer(timer, at, command)),
            world.time,
            Fanout.IN_ORDER,
            this::log,
            world.catalog,
            null);
    events = new OnEvent(ports, settings, Installation::decode);
    commands = new OnCommand(ports, settings);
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
        taskFile == null ? null : new TaskDocument(task + ".yaml", taskFile, List.of()),
        null);
  }

  void send(Verb verb, String task, @Nullable TaskDocument document, @Nullable Long fromStep) {
    TaskRecord seen = find(task).orElse(null);
    TaskId id =
        verb == Verb.SUBMIT || seen == null ? TaskId.fresh(task, world.dice.random) : seen.id();
    Request request =
        new Request("c" + sent.size(), verb, id, Request.basisOf(seen), document, null, fromStep);
    sent.add(request);
    world.trace(settings.deployment().name() + " " + task + ": the user sends " + verb);
    messages.publish(Topic.COMMANDS, new Message(Json.bytes(request), Map.of()));
  }

  /** Returns the command's id. */
  String sendToPipeline(
      Verb verb, String pipeline, UnaryOperator<Command.PipelineRequest> details) {
    String id = "p" + sentToPipelines++;
    Command request =
        details.apply(
            Command.PipelineRequest.of(
                id, verb, pipeline, queries.findPipeline(pipeline).orElse(null)));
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

  private void handle(Topic topic, Message message) {
    if (topic == Topic.EVENTS) {
      events.handle(message);
    } else {
      commands.handle(message);
    }
  }
}
