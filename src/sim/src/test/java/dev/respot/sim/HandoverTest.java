package dev.respot.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.agent.Orders;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command.Verb;
import dev.respot.sim.FaultyStore.Access;
import dev.respot.task.TaskState;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Between two attempts: what the next machine may do early, and what the last one left. */
class HandoverTest {
  @AutoClose final Stage stage = new Stage();
  private final World world = stage.world;

  @ParameterizedTest
  @CsvSource({"pip install torch, true", "gcloud storage cp -r gs://runs/run out, false"})
  void aReplacementIsToldToPrepareUnlessSetupReadsTheCheckpoints(String setup, boolean prepares) {
    stage.submit("setup=" + setup, "env.STEPS=100");
    stage.untilStep(1);
    // With its reports unreadable, the old attempt is never seen to have stopped.
    world.beforeStoreCall =
        (access, uri) -> {
          if (access == Access.LIST
              && uri.name().startsWith("reports/")
              && stage.record().attempt().end() != null) {
            throw new CloudFault(CloudFault.Kind.TRANSIENT, "it fails");
          }
        };
    stage.preempt(1);
    stage.pass(Duration.ofMinutes(4));

    Orders orders = world.orders.at(stage.respot.settings.paths().orders(stage.record().id()));
    assertThat(orders.revoked()).isTrue();
    assertThat(orders.next() != null).isEqualTo(prepares);
    if (prepares) {
      assertThat(orders.next().attempt()).isEqualTo(2);
      assertThat(orders.next().resume()).isNull();
      assertThat(orders.next().seats().get(0).unit())
          .isEqualTo(stage.record().next().units().get(0).name());
    }
  }

  private ObjectUri strandAPart() {
    stage.submit("checkpoints.localDir=out", "env.STEPS=100");
    stage.running(1);
    ObjectUri part = Stage.ROOT.resolve(".respot/parts/" + stage.record().id().uid() + ".1.0.1/a");
    world.buckets.write(part, new byte[1], Map.of(), ObjectStore.ANY);
    return part;
  }

  @Test
  void strandedPartsStayOwedUntilTheyAreDeleted() {
    ObjectUri part = strandAPart();
    stage.fail(Access.DELETE, "/parts/", CloudFault.Kind.TRANSIENT);
    stage.send(Verb.CANCEL);
    stage.pass(Duration.ofHours(1));
    assertThat(world.units()).isEmpty();
    assertThat(world.buckets.stat(part)).isPresent();

    world.beforeStoreCall = (access, uri) -> {};

    assertThat(stage.rest()).isEqualTo(TaskState.CANCELLED);
    assertThat(world.buckets.stat(part)).isEmpty();
  }

  @Test
  void partsThatMayNotBeDeletedDoNotKeepATaskFromItsRest() {
    strandAPart();
    stage.fail(Access.DELETE, "/parts/", CloudFault.Kind.DENIED);

    stage.send(Verb.CANCEL);

    assertThat(stage.rest()).isEqualTo(TaskState.CANCELLED);
  }
}
