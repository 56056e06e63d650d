package dev.respot.cli.client;

import dev.respot.base.BadInput;
import dev.respot.command.Command.PipelineRequest;
import dev.respot.command.Command.Verb;
import dev.respot.pipeline.PipelineMembers;
import dev.respot.pipeline.PipelineRecord;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskState;
import dev.respot.view.PipelineView;
import dev.respot.view.PipelineView.MemberStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Sends commands to a whole pipeline, and waits for it. */
public record PipelineControl(Client client) {
  public PipelineRecord require(String name) {
    return client
        .tasks
        .findPipeline(name)
        .orElseThrow(
            () ->
                new BadInput(
                    "there is no pipeline called " + name + "; start it with: respot submit FILE"));
  }

  /** Returns once the deployment has accepted the command. A refusal is a {@link BadInput}. */
  public PipelineRecord send(String name, Verb verb, UnaryOperator<PipelineRequest> details) {
    client.sender.send(
        () ->
            details.apply(
                PipelineRequest.of(
                    UUID.randomUUID().toString(),
                    verb,
                    name,
                    PipelineRecord.basisOf(client.tasks.findPipeline(name).orElse(null)))),
        PipelineRequest::id,
        CommandSender.FUNCTION_LIMIT);
    return require(name);
  }

  /** Empty if its latest command has not reached every task in time. */
  public Optional<PipelineRecord> awaitApplied(String name, @Nullable Duration wait) {
    return client.await(
        wait, () -> Optional.of(require(name)).filter(record -> record.pending() == null));
  }

  /**
   * Waits until no task can go on by itself; empty if that takes too long. It follows one task at a
   * time, so a large pipeline costs no more a second than a small one.
   */
  public Optional<PipelineView> awaitRest(String name, @Nullable Duration wait) {
    Instant start = Instant.now();
    Supplier<@Nullable Duration> left =
        () -> wait == null ? null : wait.minus(Duration.between(start, Instant.now()));
    while (true) {
      PipelineView view = awaitApplied(name, left.get()).map(client.tasks::view).orElse(null);
      if (view == null || view.state() != TaskState.RUNNING) {
        return Optional.ofNullable(view);
      }
      Map<String, MemberStatus> settled = new HashMap<>();
      for (MemberStatus last : view.tasks()) {
        Optional<MemberStatus> now =
            last.isUnderWay()
                ? client.await(
                    left.get(),
                    () ->
                        Optional.of(look(last.member(), settled))
                            .filter(task -> !task.isUnderWay()))
                : Optional.of(last);
        if (now.isEmpty()) {
          return Optional.empty();
        }
        settled.put(last.member().id().name(), now.get());
      }
    }
  }

  private MemberStatus look(PipelineMembers.Member member, Map<String, MemberStatus> earlier) {
    TaskRecord record =
        client
            .tasks
            .find(member.id().name())
            .filter(task -> task.standsFor(member.id()))
            .orElse(null);
    return MemberStatus.of(member, record, earlier);
  }
}
