package dev.respot.gcp.vm;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.client.http.HttpHeaders;
import com.google.api.client.http.HttpResponseException;
import com.google.cloud.compute.v1.ErrorDetails;
import com.google.cloud.compute.v1.Errors;
import com.google.cloud.compute.v1.Operation;
import dev.respot.backend.Outcome;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.GoogleRefusals;
import dev.respot.placement.Refusal;
import dev.respot.termination.Reason;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComputeErrorsTest {
  private static Refusal refusal(String code, ErrorDetails.Builder details) {
    Operation.Builder operation = Operation.newBuilder().setStatus(Operation.Status.DONE);
    operation
        .getErrorBuilder()
        .addErrors(Errors.newBuilder().setCode(code).addErrorDetails(details));
    return ComputeErrors.refusal(operation.build());
  }

  @ParameterizedTest
  @CsvSource({
    "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS, '', NO_CAPACITY, ZONE",
    "UNSUPPORTED_OPERATION, '', NO_CAPACITY, ZONE",
    "QUOTA_EXCEEDED, compute.googleapis.com/nvidia_a100_gpus, QUOTA, REGION",
    "QUOTA_EXCEEDED, compute.googleapis.com/gpus_all_regions, QUOTA, EVERYWHERE",
    "IP_SPACE_EXHAUSTED, '', LAUNCH_FAILED, ZONE"
  })
  void aFailedOperationSaysWhatToSkip(
      String code, String metric, Reason reason, Refusal.Scope scope) {
    ErrorDetails.Builder details = ErrorDetails.newBuilder();
    details.getQuotaInfoBuilder().setMetricName(metric);

    assertThat(refusal(code, details))
        .extracting(Refusal::reason, Refusal::scope)
        .containsExactly(reason, scope);
  }

  @Test
  void aStockoutKeepsGooglesHint() {
    ErrorDetails.Builder details = ErrorDetails.newBuilder();
    details.getErrorInfoBuilder().putMetadatas("zonesAvailable", "europe-west4-c,europe-west4-b");

    assertThat(refusal("ZONE_RESOURCE_POOL_EXHAUSTED", details).zonesAvailable())
        .containsExactly("europe-west4-c", "europe-west4-b");
  }

  @ParameterizedTest
  @CsvSource({
    "403, rateLimitExceeded,",
    "503, backendError,",
    "400, resourceNotReady,",
    "403, quotaExceeded, QUOTA",
    "403, forbidden, LAUNCH_FAILED",
    "400, invalid, LAUNCH_FAILED"
  })
  void anImmediateErrorGoesByItsReasonAndNotItsStatus(int status, String code, Reason refusal) {
    String body = "{\"error\":{\"message\":\"m\",\"errors\":[{\"reason\":\"" + code + "\"}]}}";
    HttpResponseException http =
        new HttpResponseException.Builder(status, "", new HttpHeaders()).setContent(body).build();

    assertThat(ComputeErrors.outcome(ApiError.of(new RuntimeException(http))))
        .isEqualTo(
            refusal == null
                ? new Outcome.Unknown("m")
                : new Outcome.Refused(
                    new Refusal(
                        refusal,
                        refusal == Reason.QUOTA ? Refusal.Scope.REGION : Refusal.Scope.ZONE,
                        "m",
                        List.of(),
                        null)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "QUOTA | Limit: 0.0 in region us-east4. | NO_QUOTA_AT_ALL",
        "QUOTA | Limit: 0.5 in region us-east4. |",
        "LAUNCH_FAILED | Invalid preemptionNoticeDuration | PREEMPTION_NOTICE"
      })
  void whatOnlyGooglesWordsTellBecomesACause(Reason reason, String words, Refusal.Cause cause) {
    assertThat(GoogleRefusals.inZone(reason, words).cause()).isEqualTo(cause);
  }
}
