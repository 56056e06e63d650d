package dev.respot.gcp.batch;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import com.google.cloud.batch.v1.Job;
import com.google.cloud.batch.v1.JobStatus;
import com.google.cloud.batch.v1.StatusEvent;
import com.google.cloud.batch.v1.Task;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.gcp.client.GoogleRefusals;
import dev.respot.gcp.client.Protos;
import dev.respot.machine.Capacity;
import dev.respot.placement.Refusal;
import dev.respot.termination.Reason;
import dev.respot.termination.Termination;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads a unit's state from its job, and the cause of its end from its task's events. */
final class BatchStatuses {
  private static final Pattern INSTANCE = Pattern.compile("zones/([-a-z0-9]+)/instances/(\\d+)");

  private static final Pattern QUOTA =
      Pattern.compile("QUOTA_EXCEEDED|inadequate quotas|Quota \\S+ exceeded");

  /** Batch's reserved exit codes. Its wording has changed over time, and the numbers have not. */
  private static final Map<Integer, Reason> REASONS =
      Map.of(
          50001, Reason.PREEMPTED,
          50002, Reason.HOST_ERROR,
          50003, Reason.GUEST_SHUTDOWN,
          50004, Reason.STALLED,
          50005, Reason.TIME_LIMIT,
          50006, Reason.HOST_ERROR);

  private BatchStatuses() {}

  static UnitStatus of(Unit unit, Job job, Supplier<List<Task>> tasks, Instant now) {
    return switch (job.getStatus().getState()) {
      case QUEUED, SCHEDULED -> waiting(unit, job);
      case RUNNING -> UnitStatus.of(Presence.UP);
      case SUCCEEDED -> UnitStatus.of(Presence.STOPPED);
      case FAILED -> failed(unit, job, tasks.get());
      case CANCELLATION_IN_PROGRESS ->
          byRequest(Presence.STOPPING, Reason.STOPPED, "cancelled", now);
      case CANCELLED -> byRequest(Presence.STOPPED, Reason.STOPPED, "cancelled", now);
      case DELETION_IN_PROGRESS -> byRequest(Presence.STOPPING, Reason.DELETED, "deleted", now);
      case STATE_UNSPECIFIED, UNRECOGNIZED ->
          UnitStatus.unobservable("its state is one that respot does not know");
    };
  }

  private static UnitStatus byRequest(Presence presence, Reason reason, String done, Instant now) {
    return UnitStatus.of(presence)
        .withEnd(Termination.of(reason, now, done + " in Batch by someone").withUntimed(true));
  }

  /** Batch keeps a job waiting through a stockout or a lack of quota, and only logs the cause. */
  private static UnitStatus waiting(Unit unit, Job job) {
    Refusal refusal = cause(job).orElse(null);
    // Past the queue it boots a VM and builds its driver. A Flex-start VM queues while scheduled.
    boolean granted =
        job.getStatus().getState() == JobStatus.State.SCHEDULED
            && refusal == null
            && unit.capacity() != Capacity.FLEX_START;
    return UnitStatus.of(Presence.PENDING)
        .withRefusal(unit.settled() ? null : refusal)
        .withGranted(granted);
  }

  private static UnitStatus failed(Unit unit, Job job, List<Task> tasks) {
    UnitStatus stopped = UnitStatus.of(Presence.STOPPED);
    List<StatusEvent> exits = events(tasks).filter(StatusEvent::hasTaskExecution).toList();
    if (exits.isEmpty()) {
      return unit.settled() ? stopped : stopped.withRefusal(refusal(job));
    }
    StatusEvent first =
        Collections.min(exits, comparing(event -> Protos.instant(event.getEventTime())));
    int code = first.getTaskExecution().getExitCode();
    Reason reason = REASONS.get(code);
    return reason == null
        ? stopped
        : stopped.withEnd(
            Termination.of(
                reason,
                Protos.instant(first.getEventTime()),
                "Batch ended the task with exit code " + code));
  }

  private static Refusal refusal(Job job) {
    String all = descriptions(job).collect(joining(" "));
    return cause(job)
        .orElse(
            GoogleRefusals.inZone(
                Reason.LAUNCH_FAILED, all.substring(Math.max(0, all.length() - 300))));
  }

  /** The last event that says why the job has no working VM. */
  private static Optional<Refusal> cause(Job job) {
    return descriptions(job)
        .flatMap(text -> cause(text).stream())
        .reduce((earlier, later) -> later);
  }

  private static Optional<Refusal> cause(String event) {
    if (QUOTA.matcher(event).find()) {
      return Optional.of(GoogleRefusals.of(Reason.QUOTA, Refusal.Scope.REGION, event, List.of()));
    } else if (event.contains("RESOURCE_POOL_EXHAUSTED")) {
      return Optional.of(GoogleRefusals.inZone(Reason.NO_CAPACITY, "ZONE_RESOURCE_POOL_EXHAUSTED"));
    } else if (event.contains("agent reporting correctly")) {
      String fix =
          "the VM never reached Batch, which needs roles/batch.agentReporter and a route to Google; ";
      return Optional.of(GoogleRefusals.inZone(Reason.LAUNCH_FAILED, fix + event));
    }
    return Optional.empty();
  }

  private static Stream<String> descriptions(Job job) {
    return job.getStatus().getStatusEventsList().stream().map(StatusEvent::getDescription);
  }

  /** The id of the VM that Batch gave the task. */
  static Optional<String> instanceId(List<Task> tasks) {
    return events(tasks)
        .map(event -> INSTANCE.matcher(event.getDescription()))
        .filter(Matcher::find)
        .map(match -> match.group(2))
        .findFirst();
  }

  private static Stream<StatusEvent> events(List<Task> tasks) {
    return tasks.stream().flatMap(task -> task.getStatus().getStatusEventsList().stream());
  }
}
