package dev.respot.gcp.vm;

import com.google.cloud.compute.v1.ErrorDetails;
import com.google.cloud.compute.v1.Errors;
import com.google.cloud.compute.v1.Operation;
import dev.respot.backend.Outcome;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.GoogleRefusals;
import dev.respot.placement.Refusal;
import dev.respot.termination.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What Compute's error codes mean for a launch. Any code can come at once or in an operation. */
public final class ComputeErrors {
  private static final Pattern STOCKOUT =
      Pattern.compile(".*RESOURCE_POOL_EXHAUSTED.*|INSUFFICIENT_CAPACITY|insufficientCapacity");

  /** The machine that this one replaces may still hold its place in the reservation. */
  private static final Pattern FULL_RESERVATION =
      Pattern.compile("(?i)reservation.* not have available resources");

  /** In an operation, these mean that the VM was taken back while it was being made. */
  private static final Set<String> LOST_IN_CREATION =
      Set.of("UNSUPPORTED_OPERATION", "RESOURCE_NOT_FOUND");

  /** A request that failed of these is spent, but nothing is wrong with it. */
  private static final Set<String> PASSING =
      Set.of(
          "RESOURCE_OPERATION_RATE_EXCEEDED",
          "RESOURCE_NOT_READY",
          "INTERNAL_ERROR",
          "SERVICE_UNAVAILABLE");

  private ComputeErrors() {}

  public static Reason reason(String code) {
    if (STOCKOUT.matcher(code).matches()) {
      return Reason.NO_CAPACITY;
    }
    return code.equals("QUOTA_EXCEEDED") || code.equals("quotaExceeded")
        ? Reason.QUOTA
        : Reason.LAUNCH_FAILED;
  }

  /** The answer to a call that threw. */
  static Outcome outcome(ApiError error) {
    Optional<String> code =
        error.reasons().stream().filter(each -> reason(each) != Reason.LAUNCH_FAILED).findFirst();
    if (FULL_RESERVATION.matcher(error.getMessage()).find()) {
      return new Outcome.Refused(GoogleRefusals.inZone(Reason.NO_CAPACITY, error.getMessage()));
    } else if (error.isRateLimit() || (code.isEmpty() && error.isTransient())) {
      return new Outcome.Unknown(error.getMessage());
    }
    Reason reason = code.map(ComputeErrors::reason).orElse(Reason.LAUNCH_FAILED);
    return new Outcome.Refused(refusal(reason, error.getMessage(), error.getMessage(), List.of()));
  }

  /** Null unless the operation has failed. */
  static @Nullable Refusal refusal(Operation operation) {
    if (operation.getError().getErrorsCount() == 0) {
      return null;
    }
    Errors error = operation.getError().getErrors(0);
    String code = error.getCode();
    boolean worthAnotherTry =
        LOST_IN_CREATION.contains(code)
            || PASSING.contains(code)
            || FULL_RESERVATION.matcher(error.getMessage()).find();
    List<String> zones = new ArrayList<>();
    StringBuilder quota = new StringBuilder(error.getMessage());
    for (ErrorDetails details : error.getErrorDetailsList()) {
      String hint = details.getErrorInfo().getMetadatasOrDefault("zonesAvailable", "");
      Stream.of(hint.split(","))
          .map(String::strip)
          .filter(zone -> !zone.isEmpty())
          .forEach(zones::add);
      quota.append(' ').append(details.getQuotaInfo().getMetricName());
    }
    Reason reason = worthAnotherTry ? Reason.NO_CAPACITY : reason(code);
    String detail = reason(code) == Reason.NO_CAPACITY ? code : code + ": " + error.getMessage();
    return refusal(reason, detail, quota.toString(), zones);
  }

  private static Refusal refusal(Reason reason, String detail, String quota, List<String> zones) {
    Refusal.Scope scope = Refusal.Scope.ZONE;
    if (reason == Reason.QUOTA) {
      boolean global = quota.toLowerCase(Locale.ROOT).contains("all_regions");
      scope = global ? Refusal.Scope.EVERYWHERE : Refusal.Scope.REGION;
    }
    return GoogleRefusals.of(reason, scope, detail, List.copyOf(zones));
  }
}
