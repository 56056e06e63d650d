package dev.respot.decide.phase;

import dev.respot.backend.Unit;
import dev.respot.decide.policy.Limits;
import dev.respot.decide.policy.Polls;
import dev.respot.deployment.Timings;
import dev.respot.record.Attempt;
import dev.respot.record.TaskRecord;
import dev.respot.termination.Termination;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A phase with an attempt. Until that has an end, {@link Supervision} checks that it is alive. */
sealed interface Live extends Phase permits Starting, Running, Moving, Repairing, Stopping {
  Attempt attempt();

  @Override
  default Set<Need> needs(Instant now, Timings timings) {
    if (!attempt().ordered()) {
      return Set.of();
    }
    Set<Need> needs = EnumSet.of(Need.REPORTS);
    // Once a command has started, its first orders are known to have been there.
    if (attempt().startedAt() == null || attempt().revision() > 0) {
      needs.add(Need.ORDERS);
    }
    if (record().spec().policy().idleGpuFor() != null
        || !now.isBefore(attempt().beganAt().plus(timings.silenceLimit()))) {
      needs.add(Need.HEARTBEATS);
    }
    return needs;
  }

  /** The latest stage of the attempt that has yet to be seen through; null while all is well. */
  default @Nullable Instant unsettledSince() {
    return attempt().troubleSince();
  }

  @Override
  default Stream<Instant> nextLooks(Instant now, Timings timings) {
    TaskRecord record = record();
    Stream<Instant> causes =
        attempt().units().stream()
            .map(Unit::cause)
            .filter(Objects::nonNull)
            .limit(1)
            .map(Termination::at);
    return Stream.of(
            Stream.concat(Stream.ofNullable(unsettledSince()), causes)
                .map(since -> Polls.next(record, since, now, timings)),
            Limits.next(record, now).map(Limits.Limit::reachedAt).stream(),
            Limits.checkpointDueAt(record, attempt()).stream(),
            Stream.ofNullable(record.spec().policy().idleGpuFor())
                .map(limit -> Collections.max(List.of(limit.dividedBy(4), timings.heartbeat())))
                .map(period -> Polls.slot(record.id(), now, period)),
            Stream.of(Polls.slot(record.id(), now, timings.scanEvery().dividedBy(2)))
                .filter(any -> record.spec().costSpec().hasDeadline()))
        .flatMap(times -> times);
  }
}
