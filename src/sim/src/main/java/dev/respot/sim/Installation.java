package dev.respot.sim;

import dev.respot.backend.Backend;
import dev.respot.backend.Backends;
import dev.respot.cloud.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Deployment;
import dev.respot.cloud.Fanout;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import dev.respot.lifecycle.Change;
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
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One deployment in the world: the production handlers, their topics, timers, sweep and user. */
final class Installation {
  private static final Duration SWEEP_EVERY = Duration.ofMinutes(2);
  private static final Duration VERY_LATE = Duration.ofMinutes(10);

  /** Fewer heartbeats and polls make runs quicker, and leave more to the other paths. */
  private static final Timings TIMINGS =
      Timings.GOOGLE_CLOUD.withHeartbeat(Duration.ofMinutes(2)).withPoll(Duration.ofSeconds(20));

  final Settings settings;
  final List<Request> sent = new ArrayList<>();

  /** Every task that was ever accepted, by the changes that subscribers saw. */
  final Map<TaskId, TreeMap<Long, Change>> changes = new LinkedHashMap<>();

  /** Reads as the CLI does, with no faults. */
  final TaskQueries queries;

  private final World world;
  private final Records records;
  private final OnEvent events;
  private final OnCommand commands;
  private final Set<String> timers = new HashSet<>();
  private int undelivered;
  private int sentToPipelines;
  int nacks;

  Installation(World world, String name) {
    this.world = world;
    Deployment deployment = new Deployment(World.PROJECT, name);
    settings = new Settings(deployment, Set.of(), Set.of(), TIMINGS);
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
            (topic, messages) -> publishAll(topic, messages),
            (timer, at, command) -> world.network.send(() -> setTimer(timer, at, command)),
            world.time,
            Fanout.IN_ORDER,
            this::log,
            world.catalog,
            null);
    events = new OnEvent(ports, settings, Installation::decode);
    commands = new OnCommand(ports, settings);
    Ports reading = ports.withStore(world.buckets);
    queries = new TaskQueries(reading, settings, Stores.of(reading, settings));
    sweep();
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
    publish(Topic.COMMANDS, new Message(Json.bytes(request), Map.of()));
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
    publish(Topic.COMMANDS, new Message(Json.bytes(request), Map.of()));
    return id;
  }

  /** No message is on its way or being handled. */
  boolean isQuiet() {
    return undelivered == 0;
  }

  private void publishAll(Topic topic, List<Message> messages) {
    if (topic == Topic.CHANGES && world.deniesChangesTopic) {
      throw new CloudFault(CloudFault.Kind.DENIED, "the topic is denied");
    }
    world.network.send(() -> messages.forEach(message -> publish(topic, message)));
  }

  void publish(Topic topic, Message message) {
    if (topic == Topic.CHANGES) {
      Change change = Json.read(message.data(), Change.class, "a change");
      Change earlier =
          changes
              .computeIfAbsent(change.taskId(), id -> new TreeMap<>())
              .put(change.sequence(), change);
      if (earlier != null && !earlier.equals(change)) {
        throw new Violation("two different changes have one number: " + earlier + " and " + change);
      }
    } else if (!world.dice.fires(Fault.MESSAGE_LOST) && !world.loses.test(message)) {
      do {
        undelivered++;
        deliverAfter(
            world.dice.upTo(
                world.dice.fires(Fault.MESSAGE_LATE) ? VERY_LATE : Duration.ofSeconds(2)),
            topic,
            message);
      } while (world.dice.fires(Fault.MESSAGE_DUPLICATED));
    }
  }

  private void deliverAfter(Duration delay, Topic topic, Message message) {
    world.time.after(
        delay,
        () -> {
          if (world.dice.fires(Fault.INTERLEAVED_HANDLER)) {
            world.strands.start(() -> handle(topic, message));
          } else {
            handle(topic, message);
          }
        });
  }

  private void handle(Topic topic, Message message) {
    try {
      if (topic == Topic.EVENTS) {
        events.handle(message);
      } else {
        commands.handle(message);
      }
      undelivered--;
    } catch (CloudFault | Strands.Crash e) {
      nacks++;
      deliverAfter(world.dice.seconds(5, 40), topic, message);
    }
  }

  private void setTimer(String name, Instant at, byte[] command) {
    if (timers.add(name)) {
      world.time.after(
          Duration.between(world.time.instant(), at),
          () -> publish(Topic.COMMANDS, new Message(command, Map.of())));
    }
  }

  private void sweep() {
    if (world.sabotage != Sabotage.NO_SWEEP) {
      world.time.after(
          SWEEP_EVERY,
          () -> {
            publish(Topic.COMMANDS, new Message(Json.bytes(new Command.Sweep()), Map.of()));
            sweep();
          });
    }
  }
}
