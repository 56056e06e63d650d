package dev.respot.e2e;

import static io.restassured.RestAssured.given;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.hamcrest.Matchers.containsString;

import com.google.cloud.batch.v1.AllocationPolicy.ProvisioningModel;
import com.google.cloud.batch.v1.Job;
import com.google.cloud.tpu.v2.QueuedResource;
import dev.respot.agent.SignedReports;
import dev.respot.localcloud.Access;
import dev.respot.localcloud.LocalCloud;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every backend with the real agent. */
class BackendsIT {
  private static final String FALLS_BACK = "policy.onDemandAfter.preemptions=1";

  /** Worker 0 saves; the others say where they are, and wait or leave with it. */
  private static final String ON_EVERY_HOST =
      "command=env | grep -E '^(PET_|MEGASCALE)' | sort | xargs; if [ $RESPOT_WORKER = 0 ]; then exec python3 train.py \"$@\"; fi;"
          + " [ $RESPOT_ATTEMPT = 2 ] || sleep 600";

  @TempDir static Path folder;
  static Rig rig;

  @BeforeAll
  static void start() throws IOException {
    rig = Rig.start(folder);
  }

  @AfterAll
  static void stop() throws IOException {
    rig.close();
  }

  @AfterEach
  void nothingWasDeniedOrLeft() {
    assertThat(rig.cloud.access().denials()).isEmpty();
    assertThat(rig.cloud.compute().all()).noneMatch(vm -> vm.labels().containsKey("respot-task"));
    assertThat(rig.cloud.tpus().all()).isEmpty();
    assertThat(rig.cloud.batch().all()).isEmpty();
  }

  private static void preemptAndFinishOnDemand(String task, int worker) {
    rig.awaitCheckpoint(task, 1);

    rig.ok("preempt", task, "--worker=" + worker);
    rig.awaitRest(task, TaskState.SUCCEEDED);

    String step = rig.json("manifest", task, "--attempt=1").at("/resume/step").asText();
    assertThat(rig.attempts(task, "reason")).containsExactly("PREEMPTED", "SUCCEEDED");
    assertThat(rig.attempts(task, "capacity")).containsExactly("SPOT", "ON_DEMAND");
    assertThat(rig.attempts(task, "resumedFromStep")).containsExactly("null", step);
    assertThat(rig.ok("logs", task, "--attempt=2").out())
        .contains("'--step=" + step + "'] from " + step);
  }

  @Test
  void aGangKnowsItsRanksAndIsRelaunchedWhole() {
    rig.submit(rig.trainerTask("gang", 2), "vm.count=3", ON_EVERY_HOST, FALLS_BACK);
    preemptAndFinishOnDemand("gang", 2);

    assertThat(rig.ok("logs", "gang", "--worker=2").out())
        .contains("PET_MASTER_ADDR=127.0.0.1 PET_MASTER_PORT=29500 PET_NNODES=3 PET_NODE_RANK=2");
    assertThat(rig.record("gang").serial()).isEqualTo(6);
  }

  @Test
  void aMultisliceRunsOnEveryHost() {
    rig.submit(
        rig.trainerTask("multi", 2),
        "vm=",
        "tpu={acceleratorType: v4-16, runtimeVersion: r, slices: 2}",
        ON_EVERY_HOST,
        FALLS_BACK);
    preemptAndFinishOnDemand("multi", 3);

    assertThat(rig.ok("logs", "multi", "--worker=3").out())
        .contains(
            "MEGASCALE_COORDINATOR_ADDRESS=127.0.0.1:8081 MEGASCALE_NUM_SLICES=2 MEGASCALE_PORT=8081 MEGASCALE_SLICE_ID=1");
    assertThat(rig.creates(QueuedResource.class))
        .filteredOn(request -> request.getTpu().getNodeSpec(0).hasMultisliceParams())
        .extracting(QueuedResource::hasSpot, QueuedResource::hasGuaranteed)
        .containsExactly(tuple(true, false), tuple(false, false));
  }

  @Test
  void peersThatExitOneBeforeTheCloudSpeaksAreNotBlamedAndOneSliceIsReplaced() {
    Path dying = folder.resolve("dying");
    String script =
        "[ $RESPOT_ATTEMPT = 2 ] && exit 0; trap 'touch %s; sleep 0.5; exit 0' TERM; echo armed; until [ -e %s ]; do sleep 0.1; done; exit 1"
            .formatted(dying, dying);
    rig.submit(
        rig.shellTask("elastic", script),
        "vm=",
        "tpu={acceleratorType: v4-8, runtimeVersion: r, slices: 4}",
        "policy.elastic=true");
    rig.awaitRunning("elastic", 1);
    rig.awaitThat(
        () ->
            IntStream.range(0, 4)
                .allMatch(
                    worker ->
                        rig.ok("logs", "elastic", "--worker=" + worker).out().contains("armed")));
    rig.ok("preempt", "elastic", "--worker=2");

    rig.awaitRest("elastic", TaskState.SUCCEEDED);
    assertThat(rig.attempts("elastic", "reason")).containsExactly("PREEMPTED", "SUCCEEDED");
    assertThat(rig.ok("logs", "elastic", "--attempt=1").out()).contains("exited with code 1");
    assertThat(rig.creates(QueuedResource.class))
        .filteredOn(request -> request.getTpu().getNodeSpec(0).getNodeId().startsWith("elastic"))
        .hasSize(5);
  }

  @Test
  void survivorsThatKeepRunningAreJoinedByAReplacement() {
    Path joined = folder.resolve("joined");
    String script =
        "echo $RESPOT_WORKER >>%s; until [ $(wc -l <%s) = 3 ]; do sleep 0.1; done"
            .formatted(joined, joined);
    rig.submit(
        rig.shellTask("pathways", script), "vm.count=2", "policy.elastic={keepRunning: true}");
    rig.awaitRunning("pathways", 1);
    rig.awaitThat(() -> Files.readAllLines(joined).size() == 2);
    rig.awaitThat(
        () ->
            new SignedReports(rig.cloud.buckets(), (a, b, c, d) -> {})
                        .read(
                            rig.paths.reports(rig.record("pathways").id(), 1),
                            rig.record("pathways").reportKey())
                        .values()
                        .stream()
                        .filter(report -> report.startedAt() != null)
                        .count()
                == 2);
    rig.ok("preempt", "pathways", "--worker=1");

    rig.awaitRest("pathways", TaskState.SUCCEEDED);
    assertThat(rig.attempts("pathways", "reason")).containsExactly("SUCCEEDED");
    assertThat(joined).content().containsOnlyOnce("0");
  }

  @Test
  void aUsersBatchJobRunsWithRetriesOffAndThenSaysStandard() {
    rig.write(
        "job.json",
        """
        {"name": "projects/p/locations/l/jobs/old", "priority": 7,
         "taskGroups": [{"taskSpec": {"maxRetryCount": 3, "environment": {"variables": {"FROM_JOB": "yes"}},
           "runnables": [{"script": {"text": "echo it\\\\'s $FROM_JOB"}}, {"script": {"text": "#!/bin/sh\\nexec python3 train.py"}}]}}],
         "allocationPolicy": {"instances": [{"policy": {"machineType": "g2-standard-8", "provisioningModel": "SPOT", "reservation": "ours"}}]}}
        """);
    rig.submit(rig.trainerTask("job", 2), "vm=", "command=", "batch.job=job.json", FALLS_BACK);
    preemptAndFinishOnDemand("job", 0);

    assertThat(rig.ok("logs", "job").out()).contains("it's yes");
    assertThat(rig.creates(Job.class))
        .extracting(
            job -> job.getAllocationPolicy().getInstances(0).getPolicy().getProvisioningModel(),
            job -> job.getTaskGroups(0).getTaskSpec().getMaxRetryCount(),
            job -> job.getAllocationPolicy().getInstances(0).getPolicy().getReservation(),
            Job::getPriority)
        .containsExactly(
            tuple(ProvisioningModel.SPOT, 0, "NO_RESERVATION", 7L),
            tuple(ProvisioningModel.STANDARD, 0, "ours", 7L));
  }

  @Test
  void theLocalCloudRefusesASpotJobThatNamesAReservation() {
    given()
        .header("Authorization", "Bearer " + rig.cloud.access().token(Access.Caller.FUNCTION))
        .contentType("application/json")
        .body(
            """
            {"taskGroups": [{"taskSpec": {"runnables": [{"script": {"text": "true"}}]}}],
             "allocationPolicy": {"location": {"allowedLocations": ["zones/us-central1-a"]},
               "serviceAccount": {"email": "%s"},
               "instances": [{"policy": {"provisioningModel": "SPOT", "reservation": "ours"}}]}}
            """
                .formatted(LocalCloud.DEPLOYMENT.trainingAccount()))
        .post(
            "%s/v1/projects/%s/locations/us-central1/jobs?jobId=reserved"
                .formatted(rig.cloud.endpoint(), LocalCloud.DEPLOYMENT.project()))
        .then()
        .statusCode(400)
        .body(containsString("cannot use the reservation ours"));
  }

  @ParameterizedTest
  @CsvSource({"50002, HOST_ERROR", "50005, TIME_LIMIT"})
  void batchsOwnExitCodesGiveTheReason(int code, String reason) {
    String task = "code-" + code;
    rig.submit(
        rig.shellTask(task, "[ $RESPOT_ATTEMPT = 2 ] || sleep 600"),
        "vm=",
        "batch.machineType=e2-small");
    rig.cloud.batch().end(rig.awaitRunning(task, 1).name(), code);

    rig.awaitRest(task, TaskState.SUCCEEDED);
    assertThat(rig.attempts(task, "reason")).containsExactly(reason, "SUCCEEDED");
  }

  @Test
  void aMachineWithNoOnDemandFormFallsBackToFlexStartOrNotAtAll() {
    Path task = rig.shellTask("b200", "true");
    assertThat(
            rig.respot("submit", task, "--set=vm.machineType=a4-highgpu-8g", "--set=" + FALLS_BACK)
                .err())
        .contains("has no on-demand form", "flex-start");
    rig.submit(
        task,
        "vm.machineType=a4-highgpu-8g",
        "policy.fallback=flex-start",
        "policy.onDemandAfter.preemptions=0");

    rig.awaitRest("b200", TaskState.SUCCEEDED);
    assertThat(rig.attempts("b200", "capacity")).containsExactly("FLEX_START");
  }

  @Test
  void aZoneThatDoesNotExistFailsTheTaskAndLeavesNoCleanUpBehind() {
    rig.submit(rig.shellTask("nowhere", "true"), "zones=us-central1-z");

    assertThat(rig.awaitRest("nowhere", TaskState.FAILED).note())
        .contains("us-central1-z is not found");
  }
}
