package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.base.BadInput;
import dev.respot.cloudmodel.Denial;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.task.Footprint;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The catalog through Google's REST, and the commands that show it. */
class OffersIT {
  private static final String TYPES =
      """
      {"items": [
        {"name": "g2-standard-8", "zone": "us-central1-a", "guestCpus": 8, "memoryMb": 32768,
         "accelerators": [{"guestAcceleratorType": "nvidia-l4", "guestAcceleratorCount": 1}]},
        {"name": "g2-standard-8", "zone": "us-east4-a", "guestCpus": 8, "memoryMb": 32768,
         "accelerators": [{"guestAcceleratorType": "nvidia-l4", "guestAcceleratorCount": 1}]},
        {"name": "g2-standard-8", "zone": "us-west1-a", "deprecated": {"state": "OBSOLETE"}}]}
      """;

  @TempDir Path folder;
  @AutoClose Rig rig;

  private Path task(String name) {
    return rig.write(
        name + ".yaml",
        "name: %s\ncommand: sleep 1\ngpus: [A100, L4]\nregions: [us]\n".formatted(name));
  }

  private List<JsonNode> offers(Object... arguments) {
    return rig.ok(Stream.concat(Stream.of("offers", "--json"), Stream.of(arguments)).toArray())
        .out()
        .lines()
        .map(line -> new Rig.Result(0, line, "").json())
        .toList();
  }

  private Path catalogFile(String name, String text) throws IOException {
    return Files.writeString(
        Files.createDirectories(folder.resolve("cloud/catalog")).resolve(name), text);
  }

  @Test
  void aTaskOfFourKeysTakesTheCheapestOfferMovesOnWhenThatIsOutAndShowsItsCost()
      throws IOException {
    rig = Rig.start(folder);
    List<JsonNode> offers = offers(task("first"));
    assertThat(offers).extracting(offer -> offer.get("spotUsd").asDouble()).isSorted();
    JsonNode best = offers.get(0);
    assertThat(rig.ok("submit", task("first"), "--dry-run").err())
        .contains(
            "The choice: g2-standard-4 in " + best.get("zone").asText(),
            "Runner-up:  g2-standard-4 in " + offers.get(1).get("zone").asText());

    rig.submit(task("first"));
    rig.awaitRest("first", TaskState.SUCCEEDED);
    JsonNode status = rig.status("first");
    assertThat(status.at("/attempts/0/zone")).isEqualTo(best.get("zone"));
    assertThat(status.at("/attempts/0/usdPerHour").asDouble())
        .isCloseTo(best.get("spotUsd").asDouble(), within(1e-8));
    assertThat(status.get("costUsd").asDouble()).isPositive();
    Duration billed =
        Duration.between(
            rig.record("first").submittedAt(),
            Instant.parse(status.at("/attempts/0/endedAt").asText()));
    double gap = best.get("onDemandUsd").asDouble() - best.get("spotUsd").asDouble();
    assertThat(status.get("savedUsd").asDouble())
        .isBetween(gap / 3600, gap * billed.toMillis() / 3.6e6);
    assertThat(rig.inserts().get(0).getMachineType()).endsWith("/g2-standard-4");
    assertThat(rig.ok("status", "first").out()).contains("Machines: g2-standard-4.", "Used: $0.00");

    offers.stream()
        .filter(
            offer ->
                offer.get("gpu").asText().equals("L4")
                    && offer.get("region").equals(best.get("region")))
        .forEach(
            offer ->
                rig.cloud
                    .stock()
                    .setAvailable(new Zone(offer.get("zone").asText()), Capacity.SPOT, false));
    rig.submit(task("second"));
    rig.awaitRest("second", TaskState.SUCCEEDED);
    assertThat(rig.attempts("second", "zone")).containsExactly("us-central1-a");
    assertThat(rig.status("second").get("refusedLaunches")).hasSize(2);
  }

  @Test
  void theRecordedSkusGiveTheWorkedPriceAndAnUnknownOneIsNull() throws IOException {
    Path recorded = Rig.ROOT.resolve("../shared/catalog/skus-recorded.json");
    assumeTrue(Files.exists(recorded));
    catalogFile(
        "skus.json", Files.readString(recorded).replace("TpuV6e running", "TpuV9z running"));
    catalogFile("machineTypes.json", "\uFEFF" + TYPES);
    rig = Rig.start(folder);

    List<JsonNode> offers = offers("--gpus", "L4");
    assertThat(offers)
        .extracting(offer -> offer.get("zone").asText())
        .containsExactly("us-central1-a", "us-east4-a");
    assertThat(offers.get(0).get("spotUsd").asDouble()).isCloseTo(0.510832, within(1e-6));
    assertThat(offers.get(0).get("onDemandUsd").asDouble()).isCloseTo(0.853624, within(1e-6));
    assertThat(offers.get(1).get("spotUsd").isNull()).isTrue();
    assertThat(rig.ok("offers", "--gpus", "L4").err())
        .contains("22 SKUs were read, of which 1 was not understood", "TpuV9z running in Dallas")
        .doesNotContain("illustrative");

    rig.submit(task("unpriced"), "regions=us-east4");
    rig.awaitRest("unpriced", TaskState.SUCCEEDED);
    assertThat(rig.status("unpriced").get("costUsd").isNull()).isTrue();
  }

  @Test
  void whatTheProjectHasNoQuotaOrSubnetForIsLeftOutAndSaidToBe() throws IOException {
    rig = Rig.start(folder);
    rig.cloud.project().setLimit("us-east4/NVIDIA_L4_GPUS", 0);
    rig.cloud.project().setLimit("europe-west1/NVIDIA_H100_GPUS", 4);
    rig.cloud.project().remove("us-central1/default");
    assertThat(offers("--refresh", "--gpus", "L4", "--regions", "us"))
        .extracting(offer -> offer.get("region").asText())
        .containsOnly("us-east1", "us-west1");
    assertThat(rig.ok("submit", task("limited")).err())
        .contains(
            "Spot and on-demand in us-east4 (too little NVIDIA_L4_GPUS quota)",
            "in us-central1 (no subnet)");
    rig.awaitRest("limited", TaskState.SUCCEEDED);
    assertThat(rig.attempts("limited", "zone")).containsExactly("us-east1-b");

    Rig.Result none =
        rig.respot("submit", task("none"), "--set=gpus=H100:8", "--set=regions=europe-west1");
    assertThat(none.status()).isEqualTo(2);
    assertThat(none.err())
        .contains(
            "regions: every offer of H100:8 is left out",
            "NVIDIA_H100_GPUS",
            "respot offers --refresh");
  }

  @Test
  void largeInputsAndCheckpointsKeepATaskNearTheirBucket() throws IOException {
    rig = Rig.start(folder);
    rig.put("gs://team-us-west1-inputs/corpus/a", "x".repeat(1 << 20));
    rig.put("gs://team-us-west1-inputs/corpus-other/a", "x".repeat(1 << 20));
    String[] keys = {
      "regions=[us-central1, us-west1]",
      "inputs.data=gs://team-us-west1-inputs/corpus",
      "checkpoints={uri: 'gs://runs-europe-west4/near', localDir: out}"
    };
    rig.submit(task("near"), keys);
    rig.awaitRest("near", TaskState.SUCCEEDED);
    assertThat(rig.record("near").spec().costSpec().footprint())
        .isEqualTo(new Footprint(Map.of("us-west1", 1L << 20), "europe-west4"));
    assertThat(rig.attempts("near", "zone")).containsExactly("us-west1-a");
  }

  @Test
  void googlesAdviceSteersTheNextTask() throws IOException {
    rig = Rig.start(folder);
    rig.cloud.project().setObtainability("us-east4-c", 0.1);
    rig.submit(task("first"));
    rig.awaitThat(() -> offers(task("next")).get(1).get("troubled").asBoolean());
    assertThat(rig.ok("submit", task("next"), "--dry-run").err()).doesNotContain("us-east4-c");
  }

  @Test
  void aSectionThatFailsKeepsWhatItHadAndIsReported() throws IOException {
    rig = Rig.start(folder);
    rig.cloud
        .traffic()
        .beforeHandling(
            request -> {
              if (request.uri().contains("/skus")) {
                throw new Denial(403, "forbidden", "Cloud Billing API has not been used");
              }
            });
    assertThat(rig.respot("offers", "--refresh").status()).isEqualTo(1);
    assertThat(offers("--gpus", "H100:8").get(0).get("spotUsd").asDouble()).isPositive();
    assertThat(rig.ok("doctor").out())
        .contains("NOTE  the catalog: reading the Billing Catalog: Cloud Billing API");
  }

  @Test
  void aCatalogOfGooglesSizeIsReadPageByPage() throws IOException {
    LargeCatalog.write(folder.resolve("cloud"));
    rig = Rig.start(folder);
    assertThat(offers("--set", "gpus=" + LargeCatalog.GPUS))
        .hasSize(5040)
        .allMatch(offer -> offer.get("spotUsd").isNumber());
    rig.submit(task("listed"));
    rig.awaitRest("listed", TaskState.SUCCEEDED);
    assertThat(rig.attempts("listed", "machineType").get(0)).endsWith("-large-4");
  }

  @Test
  void aCatalogFileThatCannotBeServedIsNamed() throws IOException {
    Path file = catalogFile("machineTypes.json", "{\"items\": [{\"name\": \"e2-small\"}]}");
    assertThatThrownBy(() -> Rig.start(folder))
        .isInstanceOf(BadInput.class)
        .hasMessageContainingAll(file.toString(), "items[0] has no 'zone'");
  }
}
