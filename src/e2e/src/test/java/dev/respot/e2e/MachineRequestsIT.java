package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.cloud.batch.v1.AllocationPolicy;
import com.google.cloud.batch.v1.Job;
import com.google.cloud.compute.v1.Instance;
import com.google.cloud.tpu.v2.QueuedResource;
import dev.respot.backend.Unit;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.gcp.client.Protos;
import dev.respot.localcloud.LocalOptions;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Requests for machines, against what Google refuses, and what submit says before it sends one. */
class MachineRequestsIT {
  @TempDir Path folder;
  @AutoClose Rig rig;

  @BeforeEach
  void start() throws IOException {
    rig = Rig.start(folder);
  }

  @ParameterizedTest
  @CsvSource({
    "e2-small, pd-balanced, '', debian-12",
    "g1-small, pd-balanced, '', debian-12",
    "t2a-standard-1, pd-balanced, '', debian-12-arm64",
    "c4a-standard-2, '', '', debian-12-arm64",
    "n4-standard-2, '', '', debian-12",
    "a2-highgpu-1g, pd-balanced, GVNIC, nvidia-580",
    "g2-standard-4, pd-balanced, GVNIC, nvidia-580",
    "a3-highgpu-1g, '', '', nvidia-580",
    "g4-standard-48, '', '', nvidia-580"
  })
  void eachSeriesGetsAFastDiskACardAndAnImageThatItTakes(
      String type, String disk, String card, String image) {
    run("vm.machineType=" + type);

    Instance vm = rig.inserts().get(0);
    assertThat(Protos.lastPart(vm.getDisks(0).getInitializeParams().getDiskType())).isEqualTo(disk);
    assertThat(vm.getDisks(0).getInitializeParams().getSourceImage()).endsWith(image);
    assertThat(vm.getNetworkInterfaces(0).getNicType()).isEqualTo(card);
  }

  @Test
  void aLargerTypeGetsItsOwnDisk() {
    run(
        "vm.largerMachineTypes=[n4-highmem-2]",
        "command=test $RESPOT_ATTEMPT = 2 || (echo CUDA out of memory; exit 1)");

    assertThat(rig.inserts())
        .map(vm -> vm.getDisks(0).getInitializeParams().hasDiskType())
        .containsExactly(true, false);
  }

  @Test
  void whatIsGoneIsRefusedAtOnceAndWhatIsGoingIsWarnedOf() {
    String retired =
        "projects/deeplearning-platform-release/global/images/family/common-cu128-ubuntu-2204-nvidia-570";
    assertThat(refusal("vm.bootImage=" + retired))
        .contains("t.yaml", retired, "retired", "bootImage");
    assertThat(refusal("vm.machineType=a2-highgpu-3g"))
        .contains("a2-highgpu-3g is not sold in us-central1-a");
    assertThat(refusal("vm=", "batch={machineType: e2-small, largerMachineTypes: [z9-huge-1]}"))
        .contains("z9-huge-1");
    assertThat(refusal("vm.machineType=g4-standard-12")).contains("no driver", "bootImage");
    assertThat(refusal("vm.machineType=a3-highgpu-2g", "policy.capacity=on-demand"))
        .contains("no on-demand form");
    rig.cloud.project().remove("debian-12");
    assertThat(refusal()).contains("the default boot image", "upgrade respot");
    assertThat(rig.creates(Object.class)).isEmpty();

    rig.cloud.project().deprecate("e2-small");
    assertThat(run("vm.bootImage=projects/debian-cloud/global/images/debian-11-bullseye-v1").err())
        .contains("debian-11-bullseye-v1 is deprecated", "e2-small is deprecated");
  }

  @Test
  void aSpotVmKeepsRunningThroughItsNoticeAndSavesInIt() throws IOException {
    rig.close();
    rig = Rig.start(folder, LocalOptions.DEFAULT.withNotice(Duration.ofMinutes(10)));
    Path go = folder.resolve("go");
    rig.submit(
        rig.shellTask(
            "t",
            "[ $RESPOT_ATTEMPT = 2 ] && exit; trap 'until [ -e "
                + go
                + " ]; do sleep .1; done; echo saved; exit' TERM; echo ready; sleep 600 & wait"));
    Unit unit = rig.awaitRunning("t", 1);
    rig.awaitThat(() -> rig.ok("logs", "t").out().contains("ready"));

    rig.ok("preempt", "t");
    rig.awaitRecord("t", record -> record.next() != null);

    assertThat(rig.cloud.compute().get(VmName.of(unit)).orElseThrow().status())
        .isEqualTo(Vm.Status.RUNNING);
    Files.createFile(go);
    rig.awaitRest("t", TaskState.SUCCEEDED);
    assertThat(rig.ok("logs", "t", "--attempt=1").out()).contains("saved");
    assertThat(rig.attempts("t", "reason")).containsExactly("PREEMPTED", "SUCCEEDED");
  }

  @Test
  void aNoticeThatGoogleRefusesIsDroppedWithAWord() {
    rig.cloud.project().setTakesNotice(false);
    assertThat(request().at("/scheduling/preemptionNoticeDuration/seconds").asInt()).isEqualTo(120);
    assertThat(
            request("vm.preemptionNotice=false").get("scheduling").has("preemptionNoticeDuration"))
        .isFalse();

    run();

    assertThat(rig.attempts("t", "capacity")).containsExactly("SPOT");
    assertThat(rig.ok("status", "t").out())
        .contains("Note: The task goes without the 120-second notice");
  }

  @ParameterizedTest
  @CsvSource({"30s, 90", "1h, 3600", "6h, 7200"})
  void flexStartQueuesAsLongAsGoogleAllows(String limit, int seconds) {
    run(
        "vm.machineType=a3-highgpu-1g",
        "policy={capacity: flex-start, maxQueueTime: " + limit + "}");

    assertThat(rig.inserts().get(0).getParams().getRequestValidForDuration().getSeconds())
        .isEqualTo(seconds);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "a2-highgpu-1g | ours | STANDARD",
        "a2-highgpu-1g | {name: ours, bound: true} | RESERVATION_BOUND",
        "a4-highgpu-8g | ours | RESERVATION_BOUND"
      })
  void aNamedReservationIsTaken(String type, String reservation, String model) {
    run("vm.machineType=" + type, "vm.reservation=" + reservation);

    Instance vm = rig.inserts().get(0);
    assertThat(vm.getScheduling().getProvisioningModel()).isEqualTo(model);
    assertThat(vm.getReservationAffinity().getValuesList()).containsExactly("ours");
  }

  @Test
  void spotLeavesAReservationAlone() {
    assertThat(
            request("vm.reservation=ours", "policy.capacity=spot-first").has("reservationAffinity"))
        .isFalse();
    assertThat(refusal("vm.reservation=ours", "policy.capacity=spot")).contains("only on-demand");
  }

  @Test
  void aTemplateKeepsItsPoliciesTagsAndBoundReservation() throws IOException {
    rig.template(
        "ours",
        """
        {"properties": {"resourcePolicies": ["close"], "resourceManagerTags": {"tagKeys/1": "tagValues/2"},
          "scheduling": {"provisioningModel": "RESERVATION_BOUND"},
          "reservationAffinity": {"consumeReservationType": "SPECIFIC_RESERVATION", "values": ["r"]}}}
        """);

    run("vm={machineType: a3-highgpu-8g, template: ours}", "policy.capacity=on-demand");

    Instance vm = rig.inserts().get(0);
    assertThat(vm.getResourcePoliciesList())
        .containsExactly("projects/respot-local/regions/us-central1/resourcePolicies/close");
    assertThat(vm.getParams().getResourceManagerTagsMap())
        .containsEntry("tagKeys/1", "tagValues/2");
    assertThat(vm.getScheduling().getProvisioningModel()).isEqualTo("RESERVATION_BOUND");
  }

  @Test
  void aGangWithOneCardAndATpuWithAnothersRuntimeAreWarnedOf() {
    assertThat(dryRun("vm={machineType: a3-megagpu-8g, count: 2}").err())
        .contains("Warning", "one network card");
    assertThat(dryRun("vm={machineType: a3-highgpu-2g, count: 2}").err()).doesNotContain("Warning");
    assertThat(
            dryRun("vm=", "tpu={acceleratorType: v6e-4, runtimeVersion: tpu-ubuntu2204-base}")
                .err())
        .contains("Warning", "v2-alpha-tpuv6e");
  }

  @ParameterizedTest
  @CsvSource({
    "v6e-4, v2-alpha-tpuv6e",
    "v5p-8, v2-alpha-tpuv5",
    "v5litepod-4, v2-alpha-tpuv5-lite",
    "v4-8, tpu-ubuntu2204-base"
  })
  void aTpuGetsItsChipsRuntime(String type, String runtime) {
    run("vm=", "tpu={acceleratorType: " + type + ", reservation: ours}");

    QueuedResource asked = rig.creates(QueuedResource.class).get(0);
    assertThat(asked.getTpu().getNodeSpec(0).getNode().getRuntimeVersion()).isEqualTo(runtime);
    assertThat(asked.getReservationName())
        .isEqualTo("projects/respot-local/locations/us-central1-a/reservations/ours");
    assertThat(rig.log)
        .noneMatch(line -> line.startsWith("action_failed") || line.startsWith("release_refused"));
  }

  @Test
  void aBatchJobGetsItsDiskDriverSubnetAndReservation() {
    run(
        "vm=",
        "batch={machineType: g4-standard-48, bootImage: batch-debian, externalIp: false, reservation: ours}");

    AllocationPolicy asked = rig.creates(Job.class).get(0).getAllocationPolicy();
    assertThat(asked.getInstances(0).getInstallGpuDrivers()).isTrue();
    assertThat(asked.getInstances(0).getPolicy().getBootDisk().getType())
        .isEqualTo("hyperdisk-balanced");
    assertThat(asked.getInstances(0).getPolicy().getReservation()).isEqualTo("ours");
    assertThat(asked.getNetwork().getNetworkInterfaces(0).getSubnetwork())
        .endsWith("regions/us-central1/subnetworks/default");
  }

  @Test
  void aBatchNetworkThatIsIncompleteOrElsewhereIsRefused() {
    assertThat(refusal("vm=", "batch={machineType: e2-small, network: ours}"))
        .contains("add subnets");
    assertThat(refusal("vm=", "batch={machineType: e2-small, subnets: {us-central1: ours}}"))
        .contains("add network");
    rig.write(
        "job.yaml",
        """
        taskGroups: [{taskSpec: {runnables: [{script: {text: "true"}}]}}]
        allocationPolicy:
          instances: [{policy: {machineType: e2-small}}]
          network: {networkInterfaces: [{network: global/networks/n, subnetwork: regions/us-east4/subnetworks/s}]}
        """);
    assertThat(refusal("vm=", "command=", "batch.job=job.yaml"))
        .contains("not in the region of us-central1-a");

    assertThat(
            request(
                    "vm=",
                    "command=",
                    "batch={job: job.yaml, externalIp: false}",
                    "zones=[us-east4-a]")
                .at("/allocationPolicy/network/networkInterfaces/0")
                .toString())
        .contains("networks/n", "subnetworks/s", "\"noExternalIpAddress\":true");
  }

  @Test
  void aBatchJobThatIsHeldForQuotaSaysSo() {
    rig.cloud.stock().setQuota(0);
    rig.submit(rig.shellTask("t", "true"), "vm=", "batch.machineType=e2-small");

    rig.awaitThat(
        () ->
            rig.ok("status", "t")
                .out()
                .contains("QUOTA (The job is delayed due to inadequate quotas)"));
  }

  private Rig.Result run(String... overrides) {
    Rig.Result submitted = submit(List.of(), overrides);
    assertThat(submitted.status()).as("%s", submitted).isZero();
    rig.awaitRest("t", TaskState.SUCCEEDED);
    return submitted;
  }

  private String refusal(String... overrides) {
    Rig.Result submitted = submit(List.of(), overrides);
    assertThat(submitted.status()).as("%s", submitted).isEqualTo(2);
    return submitted.err();
  }

  private JsonNode request(String... overrides) {
    return dryRun(overrides).json();
  }

  private Rig.Result dryRun(String... overrides) {
    return submit(List.of("--dry-run"), overrides);
  }

  private Rig.Result submit(List<String> flags, String... overrides) {
    List<Object> words = new ArrayList<>(List.of("submit", rig.shellTask("t", "true")));
    words.addAll(flags);
    Stream.of(overrides).forEach(override -> words.add("--set=" + override));
    return rig.respot(words.toArray());
  }
}
