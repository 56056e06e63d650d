package dev.respot.task.keys;

import dev.respot.task.Hardware;
import dev.respot.task.HardwareBuilder;
import dev.respot.task.MachineSeries;
import dev.respot.task.Reservation;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the keys that say what one machine is made of. */
final class HardwareKeys {
  static final List<String> KEYS =
      List.of(
          "machineType",
          "largerMachineTypes",
          "bootImage",
          "diskGb",
          "diskType",
          "localSsd",
          "accelerators",
          "reservation");

  private static final Pattern DISK_TOOLS = Pattern.compile("\\b(mkfs|mdadm|pvcreate)\\b");

  private HardwareKeys() {}

  static Hardware read(Section keys, Hardware base, boolean formatsDisks) {
    HardwareBuilder hardware = HardwareBuilder.builder(base);
    keys.get("largerMachineTypes")
        .ifPresent(
            types ->
                hardware.largerMachineTypes(
                    types.items(16).stream().map(HardwareKeys::machineType).toList()));
    keys.get("bootImage")
        .ifPresent(
            image ->
                hardware.bootImage(
                    image.lowerCase(
                        ResourceNames.FORM,
                        "an image",
                        "projects/debian-cloud/global/images/family/debian-12")));
    keys.get("reservation").map(HardwareKeys::reservation).ifPresent(hardware::reservation);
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

  static String machineType(Field field) {
    return field.lowerCase("[a-z][a-z0-9]*(-[a-z0-9]+)+", "a machine type", "a2-highgpu-1g");
  }

  static Reservation reservation(Field field) {
    if (field.isScalar()) {
      return new Reservation(ResourceNames.read(field, "a reservation"), false);
    }
    Section keys = field.section("name", "bound");
    return new Reservation(
        ResourceNames.read(keys.require("name", "my-reservation"), "a reservation"),
        keys.get("bound").map(Field::bool).orElse(false));
  }

  static void requireDriver(Section keys, Hardware hardware) {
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

  /** A task that sets up the local SSDs by itself must find them as Google left them. */
  static boolean formatsDisks(Section task) {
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
}
