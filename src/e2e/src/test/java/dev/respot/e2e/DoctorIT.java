package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.handler.Canaries;
import dev.respot.localcloud.Access;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DoctorIT {
  @TempDir Path folder;

  @Test
  void eachFailureNamesItsFix() throws IOException {
    try (Rig rig = Rig.start(folder)) {
      rig.cloud
          .access()
          .withhold(
              new Access.Grant(Access.Caller.TIMER, "pubsub.topics.publish", "topic:commands"));
      rig.cloud.stock().setQuota(0);
      Rig.Result broken = rig.respot("doctor", rig.shellTask("t", "true"), "--timeout=3s");

      assertThat(broken.status()).isEqualTo(1);
      assertThat(broken.out())
          .contains(
              "OK    onCommand",
              "FAIL  timers",
              "Cloud Tasks queue",
              "FAIL  INSTANCES in us-central1",
              "Quotas page");
    }
  }

  @Test
  void aCanaryThatANewTriggerDropsIsSentAgain() throws IOException {
    try (Rig rig = Rig.start(folder)) {
      AtomicInteger canaries = new AtomicInteger();
      rig.cloud
          .broker()
          .lose(
              (topic, message) ->
                  message.attributes().containsKey(Canaries.ATTRIBUTE)
                      && canaries.incrementAndGet() == 1);

      assertThat(rig.ok("doctor").out())
          .containsSubsequence("NOTE  onEvent", "grants can take", "OK    onEvent", "OK    timers");
    }
  }

  @Test
  void aProjectThatCannotRunTheTaskFails() throws IOException {
    try (Rig rig = Rig.start(folder)) {
      Path task = rig.shellTask("t", "true");
      Object[] doctor = {
        "doctor",
        task,
        "--set=vm={machineType: g2-standard-24, count: 2, externalIp: false}",
        "--set=zones=[us-central1-a, us-east4-a]"
      };
      assertThat(rig.ok(doctor).out())
          .containsOnlyOnce("OK    GPUS_ALL_REGIONS: the task needs 4,")
          .doesNotContain("CPUS", "IN_USE_ADDRESSES", "Spot capacity");

      rig.cloud.project().setLimit("GPUS_ALL_REGIONS", 0);
      rig.cloud.project().setLimit("SSD_TOTAL_GB", 250);
      rig.cloud.project().setLimit("IN_USE_ADDRESSES", 0);
      rig.cloud.project().setLimit("CPUS_ALL_REGIONS", 1);
      rig.cloud.project().setPrivateGoogleAccess(false);
      rig.cloud.project().remove("us-east4-a/g2-standard-24");
      assertThat(rig.respot(doctor).out())
          .contains(
              "FAIL  GPUS_ALL_REGIONS",
              "FAIL  SSD_TOTAL_GB in us-central1: the task needs 400",
              "FAIL  the subnet in us-central1",
              "--enable-private-ip-google-access",
              "NOTE  the machine type: g2-standard-24 is not sold in us-east4-a");

      rig.cloud.project().remove("default");
      rig.cloud.project().remove("debian-12");
      assertThat(rig.respot("doctor", task).out())
          .contains(
              "FAIL  IN_USE_ADDRESSES",
              "FAIL  CPUS_ALL_REGIONS",
              "subnetworks/default does not exist",
              "FAIL  the default boot image");
    }
  }

  @Test
  void anOwnerAlsoGetsGooglesAdviceOnCapacity() throws IOException {
    try (Rig rig = Rig.start(folder)) {
      Rig.Result result = rig.respotAs(Access.Caller.OWNER, "doctor", rig.shellTask("t", "true"));

      assertThat(result.out())
          .contains("NOTE  Spot capacity in us-central1", "90%, in us-central1-a", "at least 1h");
    }
  }

  @Test
  void aMissingGrantFailsATaskWithTheCloudsWords() throws IOException {
    try (Rig rig = Rig.start(folder)) {
      rig.cloud
          .access()
          .withhold(
              new Access.Grant(
                  Access.Caller.FUNCTION, "iam.serviceAccounts.actAs", "account:training"));
      rig.submit(rig.shellTask("t", "true"));

      assertThat(rig.awaitRest("t", TaskState.FAILED).note())
          .contains("does not have iam.serviceAccounts.actAs");
    }
  }
}
