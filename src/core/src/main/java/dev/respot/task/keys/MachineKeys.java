package dev.respot.task.keys;

import dev.respot.cloud.Zone;
import dev.respot.task.AdoptedSpec;
import dev.respot.task.BatchSpec;
import dev.respot.task.GkeSpec;
import dev.respot.task.Hardware;
import dev.respot.task.MachineSpec;
import dev.respot.task.Reservation;
import dev.respot.task.TpuSpec;
import dev.respot.task.VmSpec;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the key that says which machines a task wants. */
public final class MachineKeys {
  static final String ADOPTED = "existingVm";

  /** The forms whose machines respot creates. */
  public static final List<String> CREATED = List.of("vm", "tpu", "batch", "gke");

  public static final List<String> FORMS =
      Stream.concat(CREATED.stream(), Stream.of(ADOPTED)).toList();

  private static final int MAX_UNITS = 256;

  private static final Pattern RESERVED_IN =
      Pattern.compile("/(?:zones|locations)/([^/]+)/reservations/");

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
                      HardwareKeys.KEYS,
                      NetworkKeys.KEYS,
                      RequirementKeys.KEYS,
                      List.of("count", "template", "preemptionNotice")),
                  zones);
          case "tpu" ->
              tpu(
                  section(
                      field,
                      List.of("acceleratorType", "runtimeVersion", "slices", "reservation"),
                      NetworkKeys.KEYS),
                  zones,
                  elastic);
          case "batch" -> batch(batchSection(field), zones, job, HardwareKeys.formatsDisks(task));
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
    return section(field, HardwareKeys.KEYS, NetworkKeys.KEYS, List.of("job"));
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
                        HardwareKeys.machineType(
                            keys.require("machineType", "a2-highgpu-1g, or gpus: L4"))));
    Hardware hardware = HardwareKeys.read(keys, base, HardwareKeys.formatsDisks(task));
    // Batch alone also takes short names.
    keys.get("bootImage")
        .ifPresent(
            image ->
                image.lowerCase(
                    "(.*/)?global/images/.+",
                    "an image's path",
                    "projects/debian-cloud/global/images/family/debian-12"));
    if (keys.get("template").isEmpty()) {
      HardwareKeys.requireDriver(keys, hardware);
    }
    return new VmSpec(
        hardware,
        keys.get("count").map(count -> count.number(1, MAX_UNITS)).orElse(1),
        NetworkKeys.read(keys, zones),
        keys.get("template")
            .map(name -> ResourceNames.read(name, "an instance template"))
            .orElse(null),
        keys.get("preemptionNotice").filter(field -> !field.bool()).isPresent());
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
        NetworkKeys.read(keys, zones),
        keys.get("reservation").map(HardwareKeys::reservation).orElse(null));
  }

  private static GkeSpec gke(Section task, Section keys, boolean elastic) {
    Hardware base =
        Hardware.of(HardwareKeys.machineType(keys.require("machineType", "a2-highgpu-1g")));
    // A node's disks are the cluster's to set up.
    return GkeKeys.read(
        task, keys, HardwareKeys.read(keys, base, false).withLocalSsd(false), elastic);
  }

  private static BatchSpec batch(
      Section keys, List<Zone> zones, @Nullable BatchJob job, boolean formatsDisks) {
    String type =
        job != null && job.machineType() != null && keys.get("machineType").isEmpty()
            ? job.machineType()
            : HardwareKeys.machineType(keys.require("machineType", "g2-standard-8"));
    Hardware base = job == null ? Hardware.of(type) : job.hardware(type);
    Hardware hardware = HardwareKeys.read(keys, base, formatsDisks);
    if (job == null) {
      HardwareKeys.requireDriver(keys, hardware);
    }
    return new BatchSpec(
        hardware,
        NetworkKeys.readForBatch(keys, zones),
        job == null ? null : job.json().toString());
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
}
