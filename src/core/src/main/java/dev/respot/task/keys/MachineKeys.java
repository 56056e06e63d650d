package dev.respot.task.keys;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cloud.Zone;
import dev.respot.task.AdoptedSpec;
import dev.respot.task.BatchSpec;
import dev.respot.task.GkeSpec;
import dev.respot.task.Hardware;
import dev.respot.task.HardwareBuilder;
import dev.respot.task.MachineSeries;
import dev.respot.task.MachineSpec;
import dev.respot.task.Network;
import dev.respot.task.Reservation;
import dev.respot.task.TpuSpec;
import dev.respot.task.VmSpec;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the key that says which machines a task wants. */
public final class MachineKeys {
  static final String ADOPTED = "existingVm";
  public static final List<String> FORMS = List.of("vm", "tpu", "batch", "gke", ADOPTED);

  private static final int MAX_UNITS = 256;
  private static final List<String> HARDWARE =
      List.of(
          "machineType",
          "largerMachineTypes",
          "bootImage",
          "diskGb",
          "diskType",
          "localSsd",
          "accelerators",
          "reservation");
  private static final List<String> NETWORK = List.of("network", "subnets", "externalIp");
  private static final String RESOURCE = "[-a-z0-9/:._]+";

  private static final Pattern RESERVED_IN =
      Pattern.compile("/(?:zones|locations)/([^/]+)/reservations/");

  private static final Pattern DISK_TOOLS = Pattern.compile("\\b(mkfs|mdadm|pvcreate)\\b");

  private MachineKeys() {}

  public static MachineSpec read(
      Section task, List<Zone> zones, boolean elastic, @Nullable BatchJob job) {
    List<String> given = FORMS.stream().filter(form -> task.get(form).isPresent()).toList();
    if (given.size() > 1) {
      throw task.get(given.get(1))
          .orElseThrow()
          .error("'%s' is given too; keep one of them", given.get(0));
    }
    String form = given.isEmpty() ? "vm" : given.get(0);
    Field requirement = RequirementKeys.firstIn(task).orElse(null);
    if (requirement != null && !form.equals("vm")) {
      throw requirement.error("applies only to vm, and the task has %s; remove one of them", form);
    } else if (requirement != null && given.isEmpty()) {
      return vm(task, new Section(task.owner(), Map.of()), zones);
    }
    Field field = task.require(form, "{gpus: L4} or {machineType: a2-highgpu-1g}");
    MachineSpec machine =
        switch (form) {
          case "vm" ->
              vm(
                  task,
                  section(
                      field,
                      HARDWARE,
                      NETWORK,
                      RequirementKeys.KEYS,
                      List.of("count", "template", "preemptionNotice")),
                  zones);
          case "tpu" ->
              tpu(
                  section(
                      field,
                      List.of("acceleratorType", "runtimeVersion", "slices", "reservation"),
                      NETWORK),
                  zones,
                  elastic);
          case "batch" -> batch(batchSection(field), zones, job, formatsDisks(task));
          case "gke" -> gke(task, field.section(GkeKeys.KEYS), elastic);
          default -> adopted(field.section("name", "allowEdits"), zones);
        };
    if (machine.reserved().isPresent() && zones.isEmpty()) {
      throw field.error("a reservation is in one zone; list that in zones, in place of regions");
    }
    Matcher reserved = RESERVED_IN.matcher(machine.reserved().map(Reservation::name).orElse(""));
    if (reserved.find()
        && zones.stream().noneMatch(zone -> zone.name().equals(reserved.group(1)))) {
      throw field.error("its reservation is in %s; add that to zones", reserved.group(1));
    }
    return machine;
  }

  public static Section batchSection(Field field) {
    return section(field, HARDWARE, NETWORK, List.of("job"));
  }

  @SafeVarargs
  private static Section section(Field field, List<String>... keys) {
    List<String> all = new ArrayList<>();
    for (List<String> some : keys) {
      all.addAll(some);
    }
    return field.section(all.toArray(String[]::new));
  }

  private static VmSpec vm(Section task, Section keys, List<Zone> zones) {
    Hardware base =
        new RequirementKeys(task, keys)
            .read()
            .map(Hardware.of("")::withRequirements)
            .orElseGet(
                () ->
                    Hardware.of(
                        machineType(keys.require("machineType", "a2-highgpu-1g, or gpus: L4"))));
    Hardware hardware = hardware(keys, base, formatsDisks(task));
    // Batch alone also takes short names.
    keys.get("bootImage")
        .ifPresent(
            image ->
                image.lowerCase(
                    "(.*/)?global/images/.+",
                    "an image's path",
                    "projects/debian-cloud/global/images/family/debian-12"));
    if (keys.get("template").isEmpty()) {
      requireDriver(keys, hardware);
    }
    return new VmSpec(
        hardware,
        keys.get("count").map(count -> count.number(1, MAX_UNITS)).orElse(1),
        network(keys, zones),
        keys.get("template").map(name -> resource(name, "an instance template")).orElse(null),
        keys.get("preemptionNotice").filter(field -> !field.bool()).isPresent());
  }

  private static void requireDriver(Section keys, Hardware hardware) {
    for (String type : hardware.allMachineTypes()) {
      if (hardware.bootImage() == null
          && MachineSeries.of(type).has(MachineSeries.Trait.OWN_IMAGE)) {
        throw keys.owner()
            .error(
                "the default image has no driver for the GPU of %s; add a bootImage that has one",
                type);
      }
    }
  }

  private static Reservation reservation(Field field) {
    if (field.isScalar()) {
      return new Reservation(resource(field, "a reservation"), false);
    }
    Section keys = field.section("name", "bound");
    return new Reservation(
        resource(keys.require("name", "my-reservation"), "a reservation"),
        keys.get("bound").map(Field::bool).orElse(false));
  }

  private static TpuSpec tpu(Section keys, List<Zone> zones, boolean elastic) {
    String type =
        keys.require("acceleratorType", "v5litepod-16")
            .lowerCase("v\\d[a-z]*-\\d+", "a TPU type", "v5litepod-16");
    String runtime = TpuSpec.runtimeFor(type);
    return new TpuSpec(
        type,
        keys.get("runtimeVersion")
            .map(field -> field.lowerCase("[-a-z0-9._]+", "a runtime version", runtime))
            .orElse(runtime),
        keys.get("slices").map(slices -> slices.number(1, 100)).orElse(1),
        elastic,
        network(keys, zones),
        keys.get("reservation").map(MachineKeys::reservation).orElse(null));
  }

  private static GkeSpec gke(Section task, Section keys, boolean elastic) {
    Hardware base = Hardware.of(machineType(keys.require("machineType", "a2-highgpu-1g")));
    return GkeKeys.read(task, keys, hardware(keys, base, false).withLocalSsd(false), elastic);
  }

  private static BatchSpec batch(
      Section keys, List<Zone> zones, @Nullable BatchJob job, boolean formatsDisks) {
    String type =
        job != null && job.machineType() != null && keys.get("machineType").isEmpty()
            ? job.machineType()
            : machineType(keys.require("machineType", "g2-standard-8"));
    Hardware base = job == null ? Hardware.of(type) : job.hardware(type);
    Hardware hardware = hardware(keys, base, formatsDisks);
    if (job == null) {
      requireDriver(keys, hardware);
    }
    return new BatchSpec(
        hardware, batchNetwork(keys, zones), job == null ? null : job.json().toString());
  }

  /**
   * Batch looks up neither from the other, and only the default network's subnets have a known
   * name.
   */
  private static Network batchNetwork(Section keys, List<Zone> zones) {
    Network network = network(keys, zones);
    if (network.subnets().isEmpty()
        && !requireNonNullElse(network.name(), "default").equals("default")) {
      throw keys.owner()
          .error(
              "Batch needs the network's subnet too; add subnets: {%s: SUBNET}",
              zones.isEmpty() ? "REGION" : zones.get(0).region());
    } else if (network.name() == null
        && !network.subnets().values().stream().allMatch("default"::equals)) {
      throw keys.owner().error("Batch needs the subnets' network too; add network: NETWORK");
    }
    return network;
  }

  private static AdoptedSpec adopted(Section keys, List<Zone> zones) {
    if (zones.size() != 1) {
      throw keys.owner().error("a VM cannot move; name only its own zone in zones");
    }
    return new AdoptedSpec(
        keys.require("name", "my-vm")
            .lowerCase("[a-z]([-a-z0-9]{0,61}[a-z0-9])?", "a VM's name", "my-vm"),
        keys.get("allowEdits").map(Field::bool).orElse(false));
  }

  private static Hardware hardware(Section keys, Hardware base, boolean formatsDisks) {
    HardwareBuilder hardware = HardwareBuilder.builder(base);
    keys.get("largerMachineTypes")
        .ifPresent(
            types ->
                hardware.largerMachineTypes(
                    types.items(16).stream().map(MachineKeys::machineType).toList()));
    keys.get("bootImage")
        .ifPresent(
            image ->
                hardware.bootImage(
                    image.lowerCase(
                        RESOURCE,
                        "an image",
                        "projects/debian-cloud/global/images/family/debian-12")));
    keys.get("reservation").map(MachineKeys::reservation).ifPresent(hardware::reservation);
    keys.get("diskGb").ifPresent(size -> hardware.diskGb(size.number(10, 65_536)));
    keys.get("diskType").ifPresent(type -> hardware.diskType(diskType(type, base)));
    keys.get("accelerators")
        .ifPresent(
            field -> {
              if (!base.machineType().matches("(n1|custom)-.*")) {
                throw field.error(
                    "Google attaches GPUs only to N1 machines; remove this, or use n1-standard-8");
              }
              Section gpus = field.section("type", "count");
              hardware.accelerator(
                  gpus.require("type", "nvidia-tesla-t4")
                      .lowerCase("[-a-z0-9]+", "a GPU type", "nvidia-tesla-t4"));
              hardware.acceleratorCount(
                  gpus.get("count").map(count -> count.number(1, 16)).orElse(1));
            });
    boolean comesWithSsd =
        base.requirements() != null
            || hardware.build().allMachineTypes().stream()
                .anyMatch(MachineSeries::comesWithLocalSsd);
    return hardware
        .localSsd(keys.get("localSsd").map(Field::bool).orElse(comesWithSsd && !formatsDisks))
        .build();
  }

  /** A task that sets up the local SSDs by itself must find them as Google left them. */
  private static boolean formatsDisks(Section task) {
    return Stream.of("setup", "command")
        .flatMap(key -> task.get(key).stream())
        .filter(field -> field.isScalar() || field.isList())
        .flatMap(field -> field.items(Integer.MAX_VALUE).stream())
        .anyMatch(word -> word.isScalar() && DISK_TOOLS.matcher(word.text()).find());
  }

  private static String diskType(Field field, Hardware hardware) {
    String type = field.lowerCase("[-a-z]+", "a disk type", "pd-ssd");
    if (!hardware.withDiskType(type).takesItsDiskType()) {
      throw field.error(
          "%s takes no Persistent Disk; remove this, or use hyperdisk-balanced",
          hardware.machineType());
    }
    return type;
  }

  private static Network network(Section keys, List<Zone> zones) {
    Map<String, String> subnets = new TreeMap<>();
    keys.get("subnets")
        .ifPresent(
            field -> {
              field
                  .entries()
                  .forEach(
                      (region, subnet) ->
                          subnets.put(
                              region.toLowerCase(Locale.ROOT), resource(subnet, "a subnet")));
              for (Zone zone : zones) {
                if (!subnets.containsKey(zone.region())) {
                  throw field.error(
                      "has none for the zone %s; add %s: SUBNET", zone, zone.region());
                }
              }
            });
    return new Network(
        keys.get("network").map(name -> resource(name, "a network")).orElse(null),
        subnets,
        keys.get("externalIp").map(Field::bool).orElse(null));
  }

  /** A name, or a path from {@code projects/} on. */
  private static String resource(Field field, String what) {
    String text = field.lowerCase("(?!.*\\.\\.)" + RESOURCE, what, "my-name, or as its full path");
    return text.replaceFirst("^https://.*?/(?=projects/)", "")
        .replace("/instancetemplates/", "/instanceTemplates/");
  }

  private static String machineType(Field field) {
    return field.lowerCase("[a-z][a-z0-9]*(-[a-z0-9]+)+", "a machine type", "a2-highgpu-1g");
  }
}
