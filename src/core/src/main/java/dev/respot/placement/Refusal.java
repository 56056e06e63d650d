package dev.respot.placement;

import dev.respot.termination.Reason;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The cloud's no to a launch.
 *
 * @param reason one for which {@link Reason#isRefusal} holds
 * @param zonesAvailable where Google says that there is capacity
 */
public record Refusal(Reason reason, Scope scope, String detail, List<String> zonesAvailable) {
  /** Where the same request would be refused too. */
  public enum Scope {
    ZONE,
    REGION,
    EVERYWHERE
  }

  private static final int MAX_DETAIL = 400;
  private static final Pattern NO_LIMIT = Pattern.compile("(?i)limit:? 0(\\.0+)?(?!\\.?\\d)");

  public Refusal {
    detail = detail.length() > MAX_DETAIL ? detail.substring(0, MAX_DETAIL) + "…" : detail;
  }

  /** Compute and Cloud TPU both give the limit in their message. */
  public boolean tellsOfNoQuotaAtAll() {
    return NO_LIMIT.matcher(detail).find();
  }

  public static Refusal inZone(Reason reason, String detail) {
    return new Refusal(reason, Scope.ZONE, detail, List.of());
  }
}
