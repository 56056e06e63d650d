package dev.respot.gcp.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.catalog.Rates;
import dev.respot.machine.Capacity;
import dev.respot.machine.Gpu;
import dev.respot.machine.Quote;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reduces the Billing Catalog's SKUs to rates. No SKU names a machine type, and many that say
 * OnDemand are not, so a SKU counts only if its whole description is known.
 */
final class Skus {
  private static final int MAX_EXAMPLES = 5;
  private static final double HOURS_PER_MONTH = 730;

  /** Two SKUs for one part in one region may differ by their rounding. */
  private static final double ROUNDING = 0.005;

  private static final Pattern DESCRIPTION =
      Pattern.compile(
          "(?<before>(?:Spot )?Preemptible )?(?<part>.+?)(?<after> attached to (?:Spot )?Preemptible VMs)?"
              + "(?: (?:running )?in (?!.*\\b(?:for|with|in|on|to|Spot|Preemptible|Flex)\\b)\\p{L}[-\\p{L} .,\\d]*)?");

  /** Other ways to buy machines, and what is billed on top of a few. */
  private static final Pattern OTHER_TERMS =
      Pattern.compile(
          "\\b(Commitment|Committed|DWS|Calendar Mode|Reserved|Capacity Optimized|Sole Tenancy|Extended|Premium)\\b");

  private static final Pattern CORE_OR_RAM =
      Pattern.compile("(?<series>.+?)(?: Instance)? (?:(?<core>Core)|Ram)");
  private static final Pattern SERIES =
      Pattern.compile("([A-Z]\\d[A-Z]?|A3Plus|A3Ultra)(?: AMD| Arm)?( Custom)?");
  private static final Pattern TPU =
      Pattern.compile("TpuV(5e|5p|6e)|TPU(7x)|Tpu-v([234](?: Pod)?)");
  private static final Map<String, String> ODD_SERIES =
      Map.of(
          "N1 Predefined",
          "n1",
          "Custom",
          "n1 custom",
          "Compute optimized",
          "c2",
          "Memory-optimized",
          "m1");
  private static final Map<String, Gpu> GPUS =
      Map.ofEntries(
          Map.entry("Nvidia Tesla T4 GPU", Gpu.T4),
          Map.entry("Nvidia Tesla P4 GPU", Gpu.P4),
          Map.entry("Nvidia Tesla V100 GPU", Gpu.V100),
          Map.entry("Nvidia L4 GPU", Gpu.L4),
          Map.entry("Nvidia Tesla A100 GPU", Gpu.A100),
          Map.entry("Nvidia Tesla A100 80GB GPU", Gpu.A100_80GB),
          Map.entry("Nvidia H100 80GB GPU", Gpu.H100),
          Map.entry("Nvidia H100 80GB Mega GPU", Gpu.H100_MEGA),
          Map.entry("Nvidia H100 80GB Plus GPU", Gpu.H100_MEGA),
          Map.entry("Nvidia H100 Mega 80GB GPU", Gpu.H100_MEGA),
          Map.entry("H200 141GB GPU", Gpu.H200),
          Map.entry("A4 Nvidia B200 (1 gpu slice)", Gpu.B200),
          Map.entry("RTX 6000 96GB", Gpu.RTX_PRO_6000));

  /**
   * What a SKU prices.
   *
   * @param units a pattern for those in which that can be billed
   * @param hours in one such unit
   */
  private record Part(String name, String units, double hours) {
    static Part hourly(String name) {
      return new Part(name, "h", 1);
    }
  }

  private record Key(String region, String part, Capacity capacity) {}

  private final Map<Key, Double> rates = new HashMap<>();
  private final Set<Key> disputed = new HashSet<>();
  private final Set<String> examples = new LinkedHashSet<>();
  private int read;
  private int notUnderstood;

  void add(JsonNode sku) {
    read++;
    String description = sku.path("description").asText().strip();
    if (!isForMachines(sku.path("category")) || OTHER_TERMS.matcher(description).find()) {
      return;
    }
    Matcher words = DESCRIPTION.matcher(description);
    Part part = words.matches() ? part(words.group("part")) : null;
    Double usd = part == null ? null : usdPerHour(sku.at("/pricingInfo/0/pricingExpression"), part);
    if (part == null
        || usd == null
        || sku.path("serviceRegions").isEmpty()
        || !sku.has("category")) {
      report(description);
      return;
    }
    // Some Spot SKUs say OnDemand, so the description decides. The reverse has no known meaning.
    boolean isSpot = words.group("before") != null || words.group("after") != null;
    if (!isSpot && sku.at("/category/usageType").asText().equals("Preemptible")) {
      report(description);
      return;
    }
    boolean isDisputed = false;
    for (JsonNode region : sku.path("serviceRegions")) {
      Key key = new Key(region.asText(), part.name(), isSpot ? Capacity.SPOT : Capacity.ON_DEMAND);
      Double other = rates.putIfAbsent(key, usd);
      if (other != null && Math.abs(other - usd) > ROUNDING * usd) {
        disputed.add(key);
        isDisputed = true;
      }
    }
    if (isDisputed) {
      report(description + " (another SKU has another price for it)");
    }
  }

  Rates rates() {
    Map<String, Map<String, Quote>> byRegion = new TreeMap<>();
    rates.forEach(
        (key, usd) -> {
          if (!disputed.contains(key)) {
            Map<String, Quote> parts =
                byRegion.computeIfAbsent(key.region(), any -> new TreeMap<>());
            parts.put(
                key.part(),
                parts.getOrDefault(key.part(), Quote.UNKNOWN).with(key.capacity(), usd));
          }
        });
    return new Rates(byRegion, read, notUnderstood, List.copyOf(examples));
  }

  private void report(String description) {
    notUnderstood++;
    if (examples.size() < MAX_EXAMPLES) {
      examples.add(description);
    }
  }

  /** Disks, networks and licences are most of the SKUs. */
  private static boolean isForMachines(JsonNode category) {
    return category.isMissingNode()
        || (category.path("usageType").asText().matches("OnDemand|Preemptible")
            && (category.path("resourceFamily").asText().equals("Compute")
                || category.path("resourceGroup").asText().matches("LocalSSD|TPU")));
  }

  private static @Nullable Part part(String words) {
    Matcher tpu = TPU.matcher(words);
    Matcher host = CORE_OR_RAM.matcher(words);
    Gpu gpu = GPUS.get(words);
    if (gpu != null) {
      return Part.hourly(Rates.gpu(gpu));
    } else if (tpu.matches()) {
      return Part.hourly(Rates.tpu("v" + tpu.replaceFirst("$1$2$3").toLowerCase(Locale.ROOT)));
    } else if (words.equals("SSD backed Local Storage")) {
      return new Part(Rates.LOCAL_SSD, "GiBy\\.mo", HOURS_PER_MONTH);
    }
    String series = host.matches() ? series(host.group("series")) : null;
    if (series == null) {
      return null;
    }
    return host.group("core") != null
        ? Part.hourly(Rates.core(series))
        : new Part(Rates.ram(series), "Gi?By\\.h", 1);
  }

  private static @Nullable String series(String words) {
    Matcher usual = SERIES.matcher(words);
    return usual.matches()
        ? usual.replaceFirst("$1$2").toLowerCase(Locale.ROOT)
        : ODD_SERIES.get(words);
  }

  /** Null unless it is one price in USD, above zero, for the expected unit. */
  private static @Nullable Double usdPerHour(JsonNode expression, Part part) {
    JsonNode price = expression.at("/tieredRates/0/unitPrice");
    double usd = price.path("units").asLong() + price.path("nanos").asLong() / 1e9;
    return expression.path("tieredRates").size() == 1
            && expression.at("/tieredRates/0/startUsageAmount").asDouble() == 0
            && price.path("units").asText("0").matches("\\d{1,9}")
            && expression.path("usageUnit").asText().matches(part.units())
            && price.path("currencyCode").asText().equals("USD")
            && usd > 0
        ? usd / part.hours()
        : null;
  }
}
