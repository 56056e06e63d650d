package dev.respot.localcloud;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.cloud.compute.v1.Image;
import com.google.cloud.compute.v1.MachineType;
import com.google.cloud.compute.v1.Subnetwork;
import dev.respot.cloudmodel.Denial;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What Compute has for the project besides machines: images, machine types and limits. They are as
 * Google's pages of October 2026 have them, until a test changes one.
 */
public final class ComputeProject {
  private static final Map<String, String> PUBLIC_FAMILIES =
      Map.of(
          "debian-cloud", "debian-1[23](-arm64)?",
          "deeplearning-platform-release", "(common|pytorch-2-9)-cu129-ubuntu-2[24]04-nvidia-580");
  private static final Pattern IMAGE =
      Pattern.compile("(?:.*projects/([^/]+)/)?global/images/(family/)?([^/]+)");
  private static final Pattern PLAIN_TYPE =
      Pattern.compile(
          "e2-(micro|small|medium)|f1-micro|g1-small|(ct\\d\\w*|tpu7x)-.*"
              + "|((e2|n[124]d?|n4a)-)?custom-.*"
              + "|(e2|n[124]d?|n4a|c[234]d?|c4[an]|t2[ad]|m[1-4]|m4n|x[45]|h3|h4d|z3|z4[dm])-\\w+-\\d+(-.*)?");

  /** The GPU of each type that comes with some. */
  private static final Map<String, String> GPUS =
      Map.of(
          "a2-(highgpu-[1248]|megagpu-16)g", "nvidia-tesla-a100",
          "a2-ultragpu-[1248]g", "nvidia-a100-80gb",
          "a3-(highgpu-[1248]|edgegpu-8)g", "nvidia-h100-80gb",
          "a3-megagpu-8g", "nvidia-h100-mega-80gb",
          "a3-ultragpu-8g", "nvidia-h200-141gb",
          "a4-highgpu-8g", "nvidia-b200",
          "a4x-(highgpu|maxgpu)-4g(-metal)?", "nvidia-gb200",
          "g2-standard-(4|8|12|16|24|32|48|96)", "nvidia-l4",
          "g4-standard-(6|12|24|48|96|192|384)", "nvidia-rtx-pro-6000");

  private static final Map<String, Integer> SEVERAL_GPUS =
      Map.of(
          "g2-standard-24",
          2,
          "g2-standard-48",
          4,
          "g2-standard-96",
          8,
          "g4-standard-96",
          2,
          "g4-standard-192",
          4,
          "g4-standard-384",
          8);

  private final LocalCatalog catalog;
  private final Set<String> deprecated = ConcurrentHashMap.newKeySet();
  private final Set<String> removed = ConcurrentHashMap.newKeySet();
  private final Map<String, Integer> limits = new ConcurrentHashMap<>();
  private final Map<String, Double> obtainability = new ConcurrentHashMap<>();
  private volatile boolean privateGoogleAccess = true;
  private volatile boolean takesNotice = true;

  ComputeProject(LocalCatalog catalog) {
    this.catalog = catalog;
  }

  /** Marks an image, a family or a machine type, by the last part of its name. */
  public void deprecate(String name) {
    deprecated.add(name);
  }

  /**
   * Takes away an image, a family or a subnet by its last part, or only in one place as ZONE/TYPE
   * or REGION/SUBNET.
   */
  public void remove(String name) {
    removed.add(name);
  }

  /**
   * The limit that a quota shows, by its metric or as REGION/METRIC. Only {@link Stock} enforces
   * one.
   */
  public void setLimit(String metric, int limit) {
    limits.put(metric, limit);
  }

  public void setPrivateGoogleAccess(boolean on) {
    privateGoogleAccess = on;
  }

  /** Whether a VM may ask for the advance notice of a preemption. */
  public void setTakesNotice(boolean takes) {
    takesNotice = takes;
  }

  boolean takesNotice() {
    return takesNotice;
  }

  /** Like a new project, it has no preemptible quota, so Spot uses the standard one. */
  int limit(String region, String metric) {
    return limits.getOrDefault(
        region + "/" + metric,
        limits.getOrDefault(metric, metric.startsWith("PREEMPTIBLE_") ? 0 : 100_000));
  }

  /** The chance that Google's advice gives a Spot request in that zone. */
  public void setObtainability(String zone, double score) {
    obtainability.put(zone, score);
  }

  double obtainability(String zone) {
    return obtainability.getOrDefault(zone, 0.9);
  }

  boolean hasSubnet(String region, String name) {
    return !removed.contains(name) && !removed.contains(region + "/" + name);
  }

  /** Any image exists in a project that is not one of Google's known ones. */
  Image image(String path) {
    Matcher parts = IMAGE.matcher(path);
    String name = parts.matches() ? parts.group(3) : path;
    String families =
        parts.matches() ? PUBLIC_FAMILIES.get(requireNonNullElse(parts.group(1), "")) : null;
    boolean isFamily = parts.matches() && parts.group(2) != null;
    boolean isCurrent = families == null || name.matches(families + (isFamily ? "" : "-.*"));
    // A family stands only for an image that is not deprecated.
    if (removed.contains(name) || (isFamily && !isCurrent)) {
      throw Denial.notFound(path);
    }
    Image.Builder image = Image.newBuilder().setName(name);
    if (!isCurrent || deprecated.contains(name)) {
      image.getDeprecatedBuilder().setState("DEPRECATED");
    }
    return image.build();
  }

  /** As the catalog has it. A type with one of Google's names is sold in every zone. */
  MachineType machineType(String zone, String name) {
    List<JsonNode> listed = catalog.machineTypes(name);
    Optional<JsonNode> here =
        listed.stream().filter(type -> LocalCatalog.zoneOf(type).equals(zone)).findFirst();
    boolean isSold =
        here.isPresent() || gpuOf(name).isPresent() || PLAIN_TYPE.matcher(name).matches();
    if (!isSold || removed.contains(zone + "/" + name)) {
      throw Denial.notFound("zones/" + zone + "/machineTypes/" + name);
    }
    MachineType.Builder type =
        listed.isEmpty() ? guessFrom(name) : asListed(here.orElse(listed.get(0)));
    if (deprecated.contains(name)) {
      type.getDeprecatedBuilder().setState("DEPRECATED");
    }
    return type.setName(name).build();
  }

  private static MachineType.Builder asListed(JsonNode listed) {
    MachineType.Builder type =
        MachineType.newBuilder().setGuestCpus(listed.path("guestCpus").asInt());
    for (JsonNode gpus : listed.path("accelerators")) {
      type.addAcceleratorsBuilder()
          .setGuestAcceleratorType(gpus.path("guestAcceleratorType").asText())
          .setGuestAcceleratorCount(gpus.path("guestAcceleratorCount").asInt());
    }
    return type;
  }

  private static MachineType.Builder guessFrom(String name) {
    String digits = name.replaceFirst("^.*?-(\\d{1,4})(g|-.*|)$", "$1");
    int size = digits.matches("\\d+") ? Integer.parseInt(digits) : 2;
    boolean countsGpus = name.startsWith("a");
    MachineType.Builder type = MachineType.newBuilder().setGuestCpus(countsGpus ? 12 * size : size);
    gpuOf(name)
        .ifPresent(
            model ->
                type.addAcceleratorsBuilder()
                    .setGuestAcceleratorType(model)
                    .setGuestAcceleratorCount(
                        countsGpus ? size : SEVERAL_GPUS.getOrDefault(name, 1)));
    return type;
  }

  private static Optional<String> gpuOf(String name) {
    return GPUS.keySet().stream().filter(name::matches).map(GPUS::get).findFirst();
  }

  Subnetwork subnet(String region, String name) {
    if (!hasSubnet(region, name)) {
      throw Denial.notFound(name);
    }
    return Subnetwork.newBuilder()
        .setName(name)
        .setPrivateIpGoogleAccess(privateGoogleAccess)
        .build();
  }
}
