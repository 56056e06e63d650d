package dev.respot.task.file;

import static dev.respot.task.file.ValueType.BOOL;
import static dev.respot.task.file.ValueType.listOf;
import static dev.respot.task.file.ValueType.lowerCase;
import static dev.respot.task.file.ValueType.number;
import static dev.respot.task.file.ValueType.resource;
import static dev.respot.task.file.ValueType.section;
import static dev.respot.task.file.ValueType.sectionOr;

import dev.respot.machine.Hardware;
import dev.respot.machine.HardwareBuilder;
import dev.respot.machine.MachineSeries;
import dev.respot.machine.Reservation;
import dev.respot.task.file.yaml.Field.Section;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Declares and reads the keys that say what one machine is made of. */
final class HardwareKeys {
  private static final Pattern DISK_TOOLS = Pattern.compile("\\b(mkfs|mdadm|pvcreate)\\b");
  private static final ValueType<String> TYPE_NAME =
      lowerCase("[a-z][a-z0-9]*(-[a-z0-9]+)+", "a machine type", "a2-highgpu-1g");

  static final String IMAGE_EXAMPLE = "projects/debian-cloud/global/images/family/debian-12";

  private static final KeyGroup ACCELERATOR_KEYS = new KeyGroup();
  private static final Key<String> GPU_TYPE =
      ACCELERATOR_KEYS.add(
          Key.of(
                  "type",
                  lowerCase("[-a-z0-9]+", "a GPU type", "nvidia-tesla-t4"),
                  "Like `nvidia-tesla-t4`.")
              .required("nvidia-tesla-t4"));
  private static final Key<Integer> GPU_COUNT =
      ACCELERATOR_KEYS.add(Key.of("count", number(1, 16), "How many each machine gets.").orElse(1));

  private static final KeyGroup RESERVATION_KEYS = new KeyGroup();
  private static final Key<String> RESERVATION_NAME =
      RESERVATION_KEYS.add(
          Key.of("name", resource("a reservation"), "Its name or its path.")
              .required("my-reservation"));
  private static final Key<Boolean> BOUND =
      RESERVATION_KEYS.add(
          Key.of("bound", BOOL, "Its machines last only as long as it does, as in calendar mode.")
              .orElse(false));

  /** Those that a node of a cluster has too. */
  static final KeyGroup TYPE_KEYS = new KeyGroup();

  static final Key<String> MACHINE_TYPE =
      TYPE_KEYS.add(Key.of("machineType", TYPE_NAME, "Like `a2-highgpu-1g`."));
  static final Key<List<String>> LARGER_TYPES =
      TYPE_KEYS.add(
          Key.of(
                  "largerMachineTypes",
                  listOf(TYPE_NAME, 16),
                  "Tried in turn after running out of memory.")
              .orElse(List.of()));
  private static final Key<Section> ACCELERATORS =
      TYPE_KEYS.add(
          Key.of("accelerators", section(ACCELERATOR_KEYS), "GPUs to attach to an N1 machine."));
  static final Key<Reservation> RESERVATION =
      TYPE_KEYS.add(
          Key.of(
              "reservation",
              sectionOr(RESERVATION_NAME, RESERVATION_KEYS)
                  .map(keys -> new Reservation(RESERVATION_NAME.get(keys), BOUND.get(keys))),
              "A [reservation](backends.md#reservations)'s name or path, or the keys below."));

  static final KeyGroup KEYS = new KeyGroup(TYPE_KEYS);
  static final Key<String> BOOT_IMAGE =
      KEYS.add(
          Key.of(
                  "bootImage",
                  lowerCase("[-a-z0-9/:._]+", "an image", IMAGE_EXAMPLE),
                  "A path like `projects/P/global/images/family/F`. It needs Python 3.8 or later.")
              .defaultsTo(
                  "Debian 12, or with GPUs a Deep Learning VM image with drivers; Batch's own"));
  private static final Key<Integer> DISK_GB =
      KEYS.add(
          Key.of("diskGb", number(10, 65_536), "The boot disk's size.")
              .defaultsTo(String.valueOf(Hardware.DEFAULT_DISK_GB)));
  private static final Key<String> DISK_TYPE =
      KEYS.add(
          Key.of("diskType", lowerCase("[-a-z]+", "a disk type", "pd-ssd"), "Like `pd-ssd`.")
              .defaultsTo("a balanced disk that the series takes"));
  private static final Key<Boolean> LOCAL_SSD =
      KEYS.add(
          Key.of(
                  "localSsd",
                  BOOL,
                  "Keep the working directory on [the local SSDs](recovery-time.md#local-ssds).")
              .defaultsTo("`true` for a type that comes with some"));

  private HardwareKeys() {}

  static Hardware read(Section keys, Hardware base, boolean formatsDisks) {
    HardwareBuilder hardware =
        HardwareBuilder.builder(base)
            .largerMachineTypes(LARGER_TYPES.get(keys))
            .bootImage(BOOT_IMAGE.orNull(keys))
            .reservation(RESERVATION.orNull(keys))
            .diskGb(DISK_GB.orNull(keys))
            .diskType(DISK_TYPE.orNull(keys));
    if (!hardware.build().takesItsDiskType()) {
      throw DISK_TYPE.error(
          keys,
          "%s takes no Persistent Disk; remove this, or use hyperdisk-balanced",
          base.machineType());
    } else if (!base.machineType().matches("(n1|custom)-.*")) {
      ACCELERATORS.refuse(
          keys, "Google attaches GPUs only to N1 machines; remove this, or use n1-standard-8");
    }
    ACCELERATORS
        .given(keys)
        .ifPresent(
            gpus -> hardware.accelerator(GPU_TYPE.get(gpus)).acceleratorCount(GPU_COUNT.get(gpus)));
    boolean comesWithSsd =
        base.requirements() != null
            || hardware.build().allMachineTypes().stream()
                .anyMatch(MachineSeries::comesWithLocalSsd);
    return hardware.localSsd(LOCAL_SSD.given(keys).orElse(comesWithSsd && !formatsDisks)).build();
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
    return Stream.of(ProgramKeys.SETUP, ProgramKeys.COMMAND)
        .flatMap(key -> key.field(task).stream())
        .filter(field -> field.isScalar() || field.isList())
        .flatMap(field -> field.items(Integer.MAX_VALUE).stream())
        .anyMatch(word -> word.isScalar() && DISK_TOOLS.matcher(word.text()).find());
  }
}
