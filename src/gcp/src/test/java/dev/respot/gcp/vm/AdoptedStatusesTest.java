package dev.respot.gcp.vm;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Operation;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.machine.Zone;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class AdoptedStatusesTest {
  private static final Unit UNIT =
      Unit.listed("adopted", "my-project", new Zone("us-central1-a"), "mine").withSettled(false);

  private static Operation start(String at, Operation.Status status) {
    return Operation.newBuilder()
        .setOperationType("start")
        .setClientOperationId(UNIT.requestId("start"))
        .setInsertTime(at)
        .setStatus(status)
        .build();
  }

  @Test
  void theLatestStartCountsWhenTheClocksGoBack() {
    Instance stopped = Instance.newBuilder().setStatus("TERMINATED").build();
    List<Operation> starts =
        List.of(
            start("2026-11-01T01:50:00.000-07:00", Operation.Status.DONE),
            start("2026-11-01T01:10:00.000-08:00", Operation.Status.RUNNING));

    assertThat(AdoptedStatuses.of(UNIT, Optional.of(stopped), starts).presence())
        .isEqualTo(Presence.PENDING);
  }
}
