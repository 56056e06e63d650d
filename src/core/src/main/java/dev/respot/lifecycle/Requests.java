package dev.respot.lifecycle;

import dev.respot.backend.Claim;
import dev.respot.cloud.BadInput;
import dev.respot.decide.Commands;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Forwards to the decisions.
 *
 * @deprecated see {@link Commands}
 */
@Deprecated
public final class Requests {
  private Requests() {}

  public static TaskRecord submit(
      @Nullable TaskRecord old,
      Command.Request request,
      TaskSpec spec,
      String reportKey,
      Instant now) {
    return Commands.submit(old, request, spec, reportKey, now);
  }

  public static TaskRecord claim(TaskId id, Claim claim, String serviceAccount, Instant now) {
    return Commands.claim(id, claim, serviceAccount, now);
  }

  public static BadInput alreadyLive(TaskRecord record) {
    return Commands.alreadyLive(record);
  }

  public static TaskRecord control(
      TaskRecord record, Command.Request request, @Nullable TaskSpec spec, Instant now) {
    return Commands.control(record, request, spec, now);
  }
}
