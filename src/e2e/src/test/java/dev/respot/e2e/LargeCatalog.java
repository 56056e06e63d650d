package dev.respot.e2e;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.localcloud.LocalCloud;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A catalog of Google's size: 32,000 SKUs, and 400 machine types in each of 126 zones. */
public final class LargeCatalog {
  /** Ten types hold each of these, which makes 5,040 offers on each capacity. */
  public static final String GPUS = "[L4, A100, A100-80GB, H100]";

  private static final Map<String, List<String>> KINDS =
      new TreeMap<>(
          Map.of(
              "g2-large", List.of("nvidia-l4", "Nvidia L4 GPU"),
              "a2-large", List.of("nvidia-tesla-a100", "Nvidia Tesla A100 GPU"),
              "a2-larger", List.of("nvidia-a100-80gb", "Nvidia Tesla A100 80GB GPU"),
              "a3-large", List.of("nvidia-h100-80gb", "Nvidia H100 80GB GPU")));
  private static final List<String> PLAIN =
      List.of("c2", "c3", "c4", "e2", "m3", "n2", "n4", "t2d", "z3");

  private static byte[] stored;

  private LargeCatalog() {}

  /** Writes the files that the local cloud in that folder will serve. */
  public static void write(Path cloudFolder) throws IOException {
    Random random = new Random(1);
    ArrayNode skus = Json.MAPPER.createArrayNode();
    ArrayNode types = Json.MAPPER.createArrayNode();
    for (int number = 1; number <= 42; number++) {
      String region = "us-central" + number;
      for (String series : Stream.concat(PLAIN.stream(), Stream.of("g2", "a2", "a3")).toList()) {
        priced(skus, region, series.toUpperCase(Locale.ROOT) + " Instance Core", 0.03, random);
        priced(skus, region, series.toUpperCase(Locale.ROOT) + " Instance Ram", 0.004, random);
      }
      KINDS.values().forEach(kind -> priced(skus, region, kind.get(1), 0.9, random));
      Stream.of("-a", "-b", "-c").forEach(letter -> addTypes(types, region + letter));
    }
    while (skus.size() < 32_000) {
      ObjectNode other = skus.get(skus.size() % 1000).deepCopy();
      other.withObject("/category").put("resourceFamily", "Network");
      skus.add(other);
    }
    Path folder = Files.createDirectories(cloudFolder.resolve("catalog"));
    Json.MAPPER.writeValue(folder.resolve("skus.json").toFile(), Map.of("skus", skus));
    Json.MAPPER.writeValue(folder.resolve("machineTypes.json").toFile(), Map.of("items", types));
  }

  /** Puts what the functions make of it into the cloud's state bucket. */
  public static void store(LocalCloud cloud, Path scratch) throws IOException {
    ObjectUri uri = new Paths(LocalCloud.DEPLOYMENT).catalog();
    if (stored == null) {
      write(scratch.resolve("large/cloud"));
      try (Rig rig = Rig.start(scratch.resolve("large"))) {
        stored = rig.cloud.buckets().read(uri).orElseThrow().bytes();
      }
    }
    cloud.buckets().write(uri, stored, Map.of(), ObjectStore.ANY);
  }

  private static void addTypes(ArrayNode types, String zone) {
    KINDS.forEach(
        (family, kind) ->
            IntStream.rangeClosed(1, 10)
                .forEach(
                    size ->
                        type(types, family, size, zone)
                            .putArray("accelerators")
                            .addObject()
                            .put("guestAcceleratorType", kind.get(0))
                            .put("guestAcceleratorCount", 1)));
    PLAIN.forEach(
        series ->
            IntStream.rangeClosed(1, 40)
                .forEach(size -> type(types, series + "-standard", size, zone)));
  }

  private static ObjectNode type(ArrayNode types, String family, int size, String zone) {
    return types
        .addObject()
        .put("name", family + "-" + 4 * size)
        .put("zone", zone)
        .put("guestCpus", 4 * size)
        .put("memoryMb", 16_384 * size);
  }

  private static void priced(
      ArrayNode skus, String region, String part, double usd, Random random) {
    sku(skus, region, part, usd * (1 + random.nextDouble() / 10));
    sku(skus, region, "Spot Preemptible " + part, usd * (0.2 + random.nextDouble() / 2));
  }

  /**
   * The summary stands for the fields that respot does not read, which make a real SKU 800 bytes.
   */
  private static void sku(ArrayNode skus, String region, String part, double usd) {
    ObjectNode sku = skus.addObject().put("description", part + " running in Somewhere");
    sku.putObject("category").put("resourceFamily", "Compute").put("usageType", "OnDemand");
    sku.putArray("serviceRegions").add(region);
    sku.putArray("pricingInfo")
        .addObject()
        .put("summary", "x".repeat(500))
        .putObject("pricingExpression")
        .put("usageUnit", part.endsWith("Ram") ? "GiBy.h" : "h")
        .putArray("tieredRates")
        .addObject()
        .putObject("unitPrice")
        .put("currencyCode", "USD")
        .put("units", "0")
        .put("nanos", Math.round(usd * 1e9));
  }
}
