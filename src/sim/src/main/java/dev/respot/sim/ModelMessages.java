package dev.respot.sim;

import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import dev.respot.command.Command;
import dev.respot.record.Change;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** One deployment's Pub/Sub, timers and sweep. Messages may be lost, late or repeated. */
final class ModelMessages {
  private static final Duration SWEEP_EVERY = Duration.ofMinutes(2);
  private static final Duration VERY_LATE = Duration.ofMinutes(10);

  /** Every task that was ever accepted, by the changes that subscribers saw. */
  final Map<TaskId, TreeMap<Long, Change>> changes = new LinkedHashMap<>();

  int nacks;

  /** Whether the changes topic has the notifications function as its subscriber. */
  boolean deliversChanges;

  private final World world;
  private final BiConsumer<Topic, Message> handler;
  private final Set<String> timers = new HashSet<>();
  private int undelivered;

  ModelMessages(World world, BiConsumer<Topic, Message> handler) {
    this.world = world;
    this.handler = handler;
  }

  /** No message is on its way or being handled. */
  boolean isQuiet() {
    return undelivered == 0;
  }

  /** A handler's call, which crosses the network. */
  void publishAll(Topic topic, List<Message> messages) {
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
      if (deliversChanges) {
        undelivered++;
        deliverAfter(world.random.upTo(Duration.ofSeconds(2)), topic, message);
      }
    } else if (!world.random.fires(Fault.MESSAGE_LOST) && !world.loses.test(message)) {
      do {
        undelivered++;
        deliverAfter(
            world.random.upTo(
                world.random.fires(Fault.MESSAGE_LATE) ? VERY_LATE : Duration.ofSeconds(2)),
            topic,
            message);
      } while (world.random.fires(Fault.MESSAGE_DUPLICATED));
    }
  }

  private void deliverAfter(Duration delay, Topic topic, Message message) {
    world.time.after(
        delay,
        () -> {
          // The notifications function sleeps, which needs a thread.
          if (topic == Topic.CHANGES || world.random.fires(Fault.INTERLEAVED_HANDLER)) {
            world.threads.start(() -> handle(topic, message));
          } else {
            handle(topic, message);
          }
        });
  }

  private void handle(Topic topic, Message message) {
    try {
      handler.accept(topic, message);
      undelivered--;
    } catch (CloudFault | HandlerThreads.Crash e) {
      nacks++;
      deliverAfter(world.random.seconds(5, 40), topic, message);
    }
  }

  void setTimer(String name, Instant at, byte[] command) {
    if (timers.add(name)) {
      world.time.after(
          Duration.between(world.time.instant(), at),
          () -> publish(Topic.COMMANDS, new Message(command, Map.of())));
    }
  }

  void keepSweeping() {
    if (world.sabotage != Sabotage.NO_SWEEP) {
      world.time.after(
          SWEEP_EVERY,
          () -> {
            publish(Topic.COMMANDS, new Message(Json.bytes(new Command.Sweep()), Map.of()));
            keepSweeping();
          });
    }
  }
}
