package dev.respot.placement;

import dev.respot.termination.Reason;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The cloud's no to a launch.
 *
 * @param reason one for which {@link Reason#isRefusal} holds
 * @param zonesAvailable where Google says that there is capacity
 */
public record Refusal(
    Reason reason, Scope scope, String detail, List<String> zonesAvailable, @Nullable Cause cause) {
  /** What a backend has made out beyond the reason, where that changes what is done next. */
  public enum Cause {
    /** The quota's limit is zero, so waiting for other machines to go is of no use. */
    NO_QUOTA_AT_ALL,
    /** The request asked for Google's advance notice of a preemption, and may not. */
    PREEMPTION_NOTICE
  }

  /** Where the same request would be refused too. */
  public enum Scope {
    ZONE,
    REGION,
    EVERYWHERE
  }

  private static final int MAX_DETAIL = 400;

  public Refusal {
    detail = detail.length() > MAX_DETAIL ? detail.substring(0, MAX_DETAIL) + "…" : detail;
  }

  public static Refusal inZone(Reason reason, String detail) {
    return new Refusal(reason, Scope.ZONE, detail, List.of(), null);
  }
}
