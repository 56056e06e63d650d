package dev.respot.gcp.batch;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.cloud.batch.v1.Job;
import com.google.cloud.batch.v1.JobStatus;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.termination.Reason;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BatchStatusesTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aJobThatFailsWithNoExitIsALossIfItRanAndOtherwiseARefusal(boolean ran) {
    Unit unit =
        Unit.listed("batch", "my-project", new Zone("us-central1-a"), "job").withSettled(ran);
    Job.Builder job = Job.newBuilder();
    job.getStatusBuilder()
        .setState(JobStatus.State.FAILED)
        .addStatusEventsBuilder()
        .setDescription("CODE_GCE_ZONE_RESOURCE_POOL_EXHAUSTED");

    UnitStatus seen = BatchStatuses.of(unit, job.build(), List::of, Instant.EPOCH);

    assertThat(seen.showsLossOf(unit)).isEqualTo(ran);
    assertThat(seen.refusal() != null).isEqualTo(!ran);
    assertThat(seen.end()).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "SCHEDULED, SPOT, Job state is set from QUEUED to SCHEDULED, true,",
    "SCHEDULED, FLEX_START, Job state is set from QUEUED to SCHEDULED, false,",
    "QUEUED, SPOT, '', false,",
    "QUEUED, SPOT, The job was delayed due to inadequate quotas, false, QUOTA",
    "FAILED, SPOT, Quota GPUS_ALL_REGIONS exceeded. Limit: 0, false, QUOTA",
    "FAILED, SPOT, no VM has agent reporting correctly within 1080 seconds, false, LAUNCH_FAILED"
  })
  void aStartUpAndAWaitForQuotaAreNoStockouts(
      JobStatus.State state, Capacity capacity, String event, boolean granted, Reason refused) {
    Unit unit =
        Unit.listed("batch", "my-project", new Zone("us-central1-a"), "job")
            .withSettled(false)
            .withCapacity(capacity);
    Job.Builder job = Job.newBuilder();
    job.getStatusBuilder().setState(state).addStatusEventsBuilder().setDescription(event);

    UnitStatus seen = BatchStatuses.of(unit, job.build(), List::of, Instant.EPOCH);

    assertThat(seen.granted()).isEqualTo(granted);
    if (refused == null) {
      assertThat(seen.refusal()).isNull();
    } else {
      assertThat(seen.refusal().reason()).isEqualTo(refused);
      assertThat(seen.refusal().detail()).contains(event);
    }
  }
}
