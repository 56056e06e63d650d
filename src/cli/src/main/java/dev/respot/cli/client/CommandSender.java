package dev.respot.cli.client;

import static java.util.Comparator.comparingInt;

import dev.respot.base.BadInput;
import dev.respot.base.Durations;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.command.Command;
import dev.respot.command.Command.Request;
import dev.respot.command.Command.Verb;
import dev.respot.command.Receipt;
import dev.respot.deletion.DeletionPlan;
import dev.respot.handler.Canaries;
import dev.respot.ports.Ports;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sends everything that the CLI tells a deployment, and waits for the answers. */
public final class CommandSender {
  /** Long enough for a cold start and a redelivery. */
  private static final Duration ANSWER_WAIT = Duration.ofMinutes(2);

  static final Duration FUNCTION_LIMIT = Duration.ofMinutes(5);

  private static final int MAX_STALE_TRIES = 5;

  private final Client client;
  private final Ports ports;

  CommandSender(Client client, Ports ports) {
    this.client = client;
    this.ports = ports;
  }

  public static Request request(Verb verb, TaskId task, @Nullable TaskRecord seen) {
    return Request.of(UUID.randomUUID().toString(), verb, task, Request.basisOf(seen));
  }

  /** Returns once the deployment has accepted the command. A refusal is a {@link BadInput}. */
  public void send(Supplier<Request> command) {
    send(command, Request::id, ANSWER_WAIT);
  }

  /** The command is made anew if what it was made for has changed. */
  <C extends Command> void send(Supplier<C> command, Function<C, String> id, Duration wait) {
    for (int tries = 1; ; tries++) {
      C request = command.get();
      Receipt receipt = ask(request, id.apply(request), wait);
      if (receipt.refusal() == null) {
        return;
      } else if (!receipt.stale() || tries == MAX_STALE_TRIES) {
        throw new BadInput(receipt.refusal());
      }
    }
  }

  /** Returns once the tasks are gone, with what was done. */
  public DeletionPlan delete(List<TaskId> tasks, boolean withNamedFolders) {
    Command.Delete command =
        new Command.Delete(UUID.randomUUID().toString(), tasks, withNamedFolders);
    ports.send(List.of(command));
    Optional<Receipt> receipt = receipt(command.id(), ANSWER_WAIT);
    while (receipt.isEmpty() && client.deployment.isDeleting()) {
      receipt = receipt(command.id(), ANSWER_WAIT);
    }
    String refusal =
        receipt
            .or(() -> client.deployment.receipt(command.id()))
            .orElseThrow(() -> noAnswer(ANSWER_WAIT))
            .refusal();
    if (refusal != null) {
      throw new CloudFault(CloudFault.Kind.DENIED, refusal);
    }
    return client.deployment.deletionPlan(command.id()).orElseThrow();
  }

  /** Returns once the deployment has read every section again, or failed to. */
  public void refreshCatalog() {
    Command.Refresh command = new Command.Refresh(UUID.randomUUID().toString(), true);
    String failure = ask(command, command.id(), FUNCTION_LIMIT).refusal();
    if (failure != null) {
      throw new CloudFault(CloudFault.Kind.TRANSIENT, failure);
    }
  }

  private Receipt ask(Command command, String id, Duration wait) {
    ports.send(List.of(command));
    return receipt(id, wait).orElseThrow(() -> noAnswer(wait));
  }

  public Optional<Receipt> receipt(String id, Duration wait) {
    return client.await(wait, () -> client.deployment.receipt(id));
  }

  public void sendEvents(List<Message> events) {
    ports.messages().publish(Messages.Topic.EVENTS, events);
  }

  /** Returns what the deployment made of each, in their order. */
  List<String> replay(List<Message> events) {
    String id = UUID.randomUUID() + "/";
    List<Message> marked = new ArrayList<>();
    for (Message event : events) {
      Map<String, String> attributes = new HashMap<>(event.attributes());
      // Pub/Sub keeps the prefix for itself.
      attributes.keySet().removeIf(key -> key.startsWith("goog") || key.equals(Canaries.ATTRIBUTE));
      attributes.put(Receipt.ATTRIBUTE, id + marked.size());
      marked.add(new Message(event.data(), attributes));
    }
    sendEvents(marked);
    return client
        .await(
            ANSWER_WAIT,
            () ->
                Optional.of(client.deployment.receiptsBelow(id))
                    .filter(receipts -> receipts.size() == events.size()))
        .orElseThrow(() -> noAnswer(ANSWER_WAIT))
        .stream()
        .sorted(comparingInt(receipt -> Integer.parseInt(receipt.id().substring(id.length()))))
        .map(Receipt::message)
        .toList();
  }

  private static CloudFault noAnswer(Duration waited) {
    return new CloudFault(
        CloudFault.Kind.TRANSIENT,
        "the deployment did not answer in "
            + Durations.format(waited)
            + ", though it may still act; look with: respot status, and: respot doctor");
  }
}
