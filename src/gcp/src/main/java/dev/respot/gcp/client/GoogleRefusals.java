package dev.respot.gcp.client;

import dev.respot.placement.Refusal;
import dev.respot.termination.Reason;
import java.util.List;
import java.util.regex.Pattern;

/** Makes refusals from Google's errors, whose words are all that tells some causes apart. */
public final class GoogleRefusals {
  /** Compute and Cloud TPU both give the quota's limit in their message. */
  private static final Pattern NO_LIMIT = Pattern.compile("(?i)limit:? 0(\\.0+)?(?!\\.?\\d)");

  private static final Pattern NOTICE = Pattern.compile("(?i)preemption.?notice");

  private GoogleRefusals() {}

  public static Refusal of(
      Reason reason, Refusal.Scope scope, String detail, List<String> zonesAvailable) {
    Refusal.Cause cause = null;
    if (reason == Reason.QUOTA && NO_LIMIT.matcher(detail).find()) {
      cause = Refusal.Cause.NO_QUOTA_AT_ALL;
    } else if (NOTICE.matcher(detail).find()) {
      cause = Refusal.Cause.PREEMPTION_NOTICE;
    }
    return new Refusal(reason, scope, detail, zonesAvailable, cause);
  }

  public static Refusal inZone(Reason reason, String detail) {
    return of(reason, Refusal.Scope.ZONE, detail, List.of());
  }
}
