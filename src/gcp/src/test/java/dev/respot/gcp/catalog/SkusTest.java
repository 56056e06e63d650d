package dev.respot.gcp.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.catalog.Catalog;
import dev.respot.catalog.MachineOption;
import dev.respot.catalog.MachineType;
import dev.respot.catalog.Machines;
import dev.respot.catalog.Pricing;
import dev.respot.catalog.Rates;
import dev.respot.cloud.Json;
import dev.respot.machine.Capacity;
import dev.respot.machine.Quote;
import dev.respot.task.TaskSpec;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class SkusTest {
  private static final Path RECORDED =
      Path.of(System.getProperty("respot.root"), "..", "shared", "catalog", "skus-recorded.json");
  private static final String REGION = "us-central1";
  private static final Machines MACHINES =
      new Machines(
          Map.of(
              "g2-standard-8", new MachineType(8, 32, "nvidia-l4", 1, 0, ""),
              "a2-megagpu-16g", new MachineType(96, 1360, "nvidia-tesla-a100", 16, 0, ""),
              "a2-ultragpu-1g", new MachineType(12, 170, "nvidia-a100-80gb", 1, 375, "")),
          Map.of());

  private final Skus skus = new Skus();

  private static ObjectNode sku(String description, String usageType, String unit, double usd) {
    ObjectNode sku = Json.MAPPER.createObjectNode().put("description", description);
    sku.putObject("category").put("resourceFamily", "Compute").put("usageType", usageType);
    sku.putArray("serviceRegions").add(REGION);
    sku.putArray("pricingInfo")
        .addObject()
        .putObject("pricingExpression")
        .put("usageUnit", unit)
        .putArray("tieredRates")
        .addObject()
        .putObject("unitPrice")
        .put("currencyCode", "USD")
        .put("units", Long.toString((long) usd))
        .put("nanos", Math.round(usd % 1 * 1e9));
    return sku;
  }

  private Quote price(String machine, String region) {
    TaskSpec spec =
        TaskFile.parse(
            TaskDocument.of("t", "{name: a, command: x, regions: us, " + machine + "}", List.of()));
    Catalog catalog = Catalog.NONE.withMachines(MACHINES).withRates(skus.rates());
    return new Pricing(MachineOption.meeting(spec.machine(), catalog).get(0), catalog).in(region);
  }

  private void readRecorded() throws IOException {
    assumeTrue(Files.exists(RECORDED));
    Json.MAPPER.readTree(RECORDED.toFile()).get("skus").forEach(skus::add);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "vm: {machineType: g2-standard-8} | us-central1 | 0.510832 | 0.853624",
        "vm: {machineType: g2-standard-8, count: 2} | us-west1 | 1.021664 | 1.707249",
        "vm: {machineType: g2-standard-8} | us-east4 | |",
        "vm: {machineType: a2-megagpu-16g} | us-central1 | | 55.739504",
        "vm: {machineType: a2-ultragpu-1g} | us-central1 | |",
        "tpu: {acceleratorType: v5litepod-4} | us-central1 | 1.437316 | 4.8",
        "tpu: {acceleratorType: v6e-8, slices: 2} | us-south1 | | 43.2",
        "tpu: {acceleratorType: v6e-8} | europe-west2 | |"
      })
  void recordedSkusGiveTheWorkedPricesAndNoOthers(
      String machine, String region, Double spot, Double onDemand) throws IOException {
    readRecorded();
    Quote price = price(machine, region);
    assertThat(
            Stream.of(price.spotUsdPerHour(), price.onDemandUsdPerHour())
                .map(usd -> usd == null ? null : Math.round(usd * 1e6) / 1e6))
        .containsExactly(spot, onDemand);
    assertThat(skus.rates().notUnderstood()).isZero();
  }

  @Test
  void aBundledSsdIsPartOfThePrice() throws IOException {
    readRecorded();
    skus.add(sku("Nvidia Tesla A100 80GB GPU running in Americas", "OnDemand", "h", 3.92808));
    assertThat(price("vm: {machineType: a2-ultragpu-1g}", REGION)).isEqualTo(Quote.UNKNOWN);
    skus.add(sku("SSD backed Local Storage", "OnDemand", "GiBy.mo", 0.08));
    assertThat(price("vm: {machineType: a2-ultragpu-1g}", REGION).onDemandUsdPerHour())
        .isCloseTo(5.068798, within(1e-6));
  }

  @ParameterizedTest
  @CsvSource({
    "N1 Predefined Instance Core running in Americas, h, n1 core, ON_DEMAND",
    "Custom Instance Ram running in São Paulo, GiBy.h, n1 custom ram, ON_DEMAND",
    "Spot Preemptible N2D AMD Custom Instance Core running in Iowa, h, n2d custom core, SPOT",
    "T2A Arm Instance Core running in Salt Lake City, h, t2a core, ON_DEMAND",
    "Preemptible Compute optimized Ram running in Montreal, GiBy.h, c2 ram, SPOT",
    "Compute optimized Instance Core running in Montreal, h, c2 core, ON_DEMAND",
    "Memory-optimized Instance Ram running in Americas, GiBy.h, m1 ram, ON_DEMAND",
    "C4D Instance Ram running in Iowa, GBy.h, c4d ram, ON_DEMAND",
    "Spot Preemptible A3Plus Instance Core running in Americas, h, a3plus core, SPOT",
    "Nvidia H100 80GB Plus GPU attached to Spot Preemptible VMs running in Americas, h, nvidia-h100-mega-80gb, SPOT",
    "Spot Preemptible A4 Nvidia B200 (1 gpu slice) running in Americas, h, nvidia-b200, SPOT",
    "Preemptible Tpu-v3 Pod running in Americas, h, tpu v3 pod, SPOT",
    "TpuV5p running in Columbus, h, tpu v5p, ON_DEMAND"
  })
  void theDescriptionSaysWhatIsPricedAndWhetherOnSpot(
      String description, String unit, String part, Capacity capacity) {
    skus.add(sku(description, "OnDemand", unit, 2.5));
    assertThat(skus.rates().byRegion())
        .isEqualTo(Map.of(REGION, Map.of(part, Quote.UNKNOWN.with(capacity, 2.5))));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Nvidia L4 GPU attached to DWS Defined Duration VMs running in Americas",
        "Reserved Nvidia L4 GPU running in Americas",
        "Nvidia L4 GPU running in Iowa in Calendar Mode",
        "G2 Sole Tenancy Instance Core running in Americas",
        "N2 Custom Extended Instance Ram running in Americas"
      })
  void otherTermsOfSaleAreKnownAndGiveNoPrice(String description) {
    skus.add(sku(description, "OnDemand", "h", 1));
    assertThat(skus.rates()).isEqualTo(new Rates(Map.of(), 1, 0, List.of()));
  }

  static List<ObjectNode> strange() {
    String l4 = "Nvidia L4 GPU running in Americas";
    ObjectNode euros = sku(l4, "OnDemand", "h", 1);
    euros
        .withObject("/pricingInfo/0/pricingExpression/tieredRates/0/unitPrice")
        .put("currencyCode", "EUR");
    ObjectNode tiered = sku(l4, "OnDemand", "h", 1);
    tiered.withArray("/pricingInfo/0/pricingExpression/tieredRates").addObject();
    ObjectNode words = sku(l4, "OnDemand", "h", 1.5);
    words
        .withObject("/pricingInfo/0/pricingExpression/tieredRates/0/unitPrice")
        .put("units", "one");
    ObjectNode late = sku(l4, "OnDemand", "h", 1);
    late.withObject("/pricingInfo/0/pricingExpression/tieredRates/0").put("startUsageAmount", 1000);
    return List.of(
        sku("Nvidia Z9 GPU running in Americas", "OnDemand", "h", 1),
        sku("Nvidia L4 GPU for workstations running in Americas", "OnDemand", "h", 1),
        sku("Nvidia L4 GPU running in Americas for 1 Year", "OnDemand", "h", 1),
        sku("Flexible G2 Instance Core running in Americas", "OnDemand", "h", 1),
        sku(l4, "Preemptible", "h", 1),
        sku(l4, "OnDemand", "mo", 1),
        sku(l4, "OnDemand", "h", 0),
        sku(l4, "OnDemand", "h", 1).remove(List.of("pricingInfo")),
        sku("Nvidia L4 GPU running in Belgium Flex-start", "OnDemand", "h", 1),
        sku(
            "Nvidia L4 GPU running in Virginia attached to Spot Preemptible VMs",
            "OnDemand",
            "h",
            1),
        sku(l4, "OnDemand", "h", 1).remove(List.of("category")),
        sku(l4, "OnDemand", "h", 1).remove(List.of("serviceRegions")),
        words,
        late,
        euros,
        tiered);
  }

  @ParameterizedTest
  @MethodSource("strange")
  void whatIsNotUnderstoodIsCountedAndGivesNoPrice(ObjectNode sku) {
    skus.add(sku);
    assertThat(skus.rates())
        .isEqualTo(new Rates(Map.of(), 1, 1, List.of(sku.get("description").asText())));
  }

  @Test
  void twoSkusForOnePartGiveAPriceOnlyIfTheyAgree() {
    skus.add(sku("Nvidia L4 GPU running in Virginia", "OnDemand", "h", 0.56));
    skus.add(sku("Nvidia L4 GPU running in Northern Virginia", "OnDemand", "h", 0.5601));
    assertThat(skus.rates().of(REGION, "nvidia-l4").onDemandUsdPerHour()).isEqualTo(0.56);
    skus.add(sku("Nvidia L4 GPU running in Americas", "OnDemand", "h", 0.7));
    assertThat(skus.rates().of(REGION, "nvidia-l4")).isEqualTo(Quote.UNKNOWN);
    assertThat(skus.rates().inWords()).contains("3 SKUs", "1 was not understood", "another price");
  }
}
