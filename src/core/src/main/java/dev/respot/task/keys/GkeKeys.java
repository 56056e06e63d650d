package dev.respot.task.keys;

import dev.respot.cloud.ObjectUri;
import dev.respot.task.GkeSpec;
import dev.respot.task.Hardware;
import dev.respot.task.TpuSlice;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads {@code gke}, and refuses what a pod cannot do. */
final class GkeKeys {
  static final String[] KEYS = {
    "cluster",
    "machineType",
    "largerMachineTypes",
    "accelerators",
    "reservation",
    "count",
    "topology",
    "queue",
    "requests",
    "pathways"
  };

  private static final int MAX_SLICES = 100;
  private static final int MAX_PODS = 256;

  /** Pathways' workers run no agent, so the task's record does not list them. */
  private static final int MAX_WORKERS = 2048;

  private static final String NAME = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";

  private GkeKeys() {}

  static GkeSpec read(Section task, Section keys, Hardware hardware, boolean elastic) {
    refuseWhatPodsLack(task);
    String topology = topology(keys, hardware.machineType());
    int count =
        keys.get("count")
            .map(field -> field.number(1, topology == null ? MAX_PODS : MAX_SLICES))
            .orElse(1);
    GkeSpec spec =
        new GkeSpec(
            keys.require("cluster", "my-cluster").lowerCase(NAME, "a cluster's name", "my-cluster"),
            hardware,
            count,
            topology,
            image(task),
            keys.get("queue").map(it -> it.lowerCase(NAME, "a queue's name", "team")).orElse(null),
            keys.get("requests").map(GkeKeys::requests).orElse(GkeSpec.Requests.NONE),
            keys.get("pathways")
                .filter(field -> !field.isScalar() || field.bool())
                .map(field -> pathways(field, topology, count, elastic))
                .orElse(null));
    int pods = spec.jobs() * spec.podsPerJob();
    int most = spec.pathways() == null ? MAX_PODS : MAX_WORKERS;
    if (pods > most) {
      throw keys.owner()
          .error("that is %d pods, and the limit is %d; use fewer or smaller slices", pods, most);
    }
    return spec;
  }

  private static void refuseWhatPodsLack(Section task) {
    refuse(task.get("regions"), "a cluster's nodes are in its own zones; list those in zones");
    refuse(task.get("mounts"), "a pod may not mount a bucket by itself; use inputs with gke");
    task.get("labels").stream()
        .flatMap(labels -> labels.entries().entrySet().stream())
        .filter(
            it -> (it.getKey() + "=" + it.getValue().text()).matches(".*([-_]=|=[-_]).*|.*[-_]"))
        .forEach(
            label ->
                refuse(
                    Optional.of(label.getValue()),
                    "on Kubernetes, a label's key and value start and end with a letter or a digit"));
  }

  private static String image(Section task) {
    Field field = task.require("image", "python:3.12; with gke, a pod needs one");
    if (field.isScalar()) {
      return field.text();
    }
    Section keys = ProgramKeys.imageSection(field);
    refuse(
        keys.get("username").or(() -> keys.get("passwordSecret")),
        "on GKE, the node's account pulls the image; remove this, and use Artifact Registry");
    refuse(keys.get("options"), "these are for docker run, which a pod does not use; remove them");
    return keys.require("name", "python:3.12").text();
  }

  private static @Nullable String topology(Section keys, String type) {
    if (type.matches("v\\d[a-z]*-\\d+")) {
      throw keys.require("machineType", type)
          .error(
              "GKE names a TPU by its machines; write it like machineType: ct6e-standard-4t, topology: 4x4");
    } else if (!TpuSlice.isTpu(type)) {
      refuse(keys.get("topology"), type + " is not a TPU; remove this, or use ct6e-standard-4t");
      return null;
    }
    refuse(keys.get("largerMachineTypes"), "a TPU slice cannot grow by its type; remove this");
    int dimensions =
        TpuSlice.generationOf(type)
            .orElseThrow(
                () ->
                    keys.require("machineType", type)
                        .error(
                            "'%s' is not a TPU type that respot knows; use one of v4 or later, like ct6e-standard-4t",
                            type))
            .dimensions();
    String example = dimensions == 2 ? "4x4" : "2x2x4";
    Field field = keys.require("topology", example);
    String topology =
        field.lowerCase(
            "[1-9]\\d?(x[1-9]\\d?){" + (dimensions - 1) + "}", "a topology of " + type, example);
    TpuSlice slice = new TpuSlice(type, topology);
    if (slice.chips() % slice.chipsPerHost() != 0) {
      throw field.error(
          "a %s holds %d chips, and %s has %d; choose a topology that fills whole machines",
          type, slice.chipsPerHost(), topology, slice.chips());
    } else if (slice.chipsPerHost() != 4 && slice.hosts() > 1) {
      throw field.error(
          "a slice of %s is one machine; use a type that ends in -4t for %s", type, topology);
    } else if (dimensions == 2 && Integer.bitCount(slice.chips()) != 1) {
      throw field.error("each side is a power of two; write it like %s", example);
    }
    return topology;
  }

  private static GkeSpec.Requests requests(Field field) {
    Section keys = field.section("cpus", "memoryGb", "diskGb");
    return new GkeSpec.Requests(
        keys.get("cpus").map(cpus -> cpus.number(1, 2048)).orElse(null),
        keys.get("memoryGb").map(memory -> memory.number(1, 32_768)).orElse(null),
        keys.get("diskGb").map(disk -> disk.number(1, 65_536)).orElse(null));
  }

  private static GkeSpec.Pathways pathways(
      Field field, @Nullable String topology, int slices, boolean elastic) {
    if (topology == null) {
      throw field.error("Pathways drives TPU slices; remove this, or use a TPU's machineType");
    }
    Section keys =
        field.isScalar()
            ? new Section(field, Map.of())
            : field.section("elasticSlices", "version", "scratch");
    return new GkeSpec.Pathways(
        keys.get("elasticSlices")
            .map(most -> most.number(elastic ? 1 : 0, slices))
            .orElse(elastic ? slices : 0),
        keys.get("version").map(GkeKeys::tag).orElse(GkeSpec.Pathways.LATEST),
        keys.get("scratch").map(it -> it.as(ObjectUri::parse)).orElse(null));
  }

  private static String tag(Field field) {
    if (!field.text().matches("\\w[-\\w.]{0,127}")) {
      throw field.error(
          "'%s' is not an image's tag; write it like 20260128-jax_0.9.0", field.text());
    }
    return field.text();
  }

  private static void refuse(Optional<Field> field, String why) {
    field.ifPresent(
        given -> {
          throw given.error("%s", why);
        });
  }
}
