package dev.respot.localcloud;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Items;
import com.google.cloud.compute.v1.NetworkInterface;
import com.google.cloud.compute.v1.Scheduling;
import dev.respot.cloudmodel.Denial;
import dev.respot.machine.Zone;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** What Compute refuses in an instance. */
final class InstanceRules {
  private static final int MAX_METADATA_VALUE = 256 << 10;

  private InstanceRules() {}

  static void check(Instance instance, Zone zone) {
    require(
        instance.getName().matches("[a-z]([-a-z0-9]{0,61}[a-z0-9])?"),
        "name",
        "must be a lower-case DNS label");
    require(
        instance.getMachineType().matches("(.*/)?zones/" + zone + "/machineTypes/[-a-z0-9]+"),
        "machineType",
        "must be a machine type's URL in " + zone);
    require(
        instance.getDisksList().stream().anyMatch(disk -> disk.getBoot()),
        "disks",
        "must include a boot disk");
    require(
        instance.getDisksList().stream()
            .map(disk -> disk.getInitializeParams().getDiskType())
            .allMatch(type -> type.isEmpty() || type.contains("zones/" + zone + "/diskTypes/")),
        "disks.initializeParams.diskType",
        "must be a disk type's URL in " + zone);
    require(
        instance.getGuestAcceleratorsList().stream()
            .allMatch(
                each -> each.getAcceleratorType().contains("zones/" + zone + "/acceleratorTypes/")),
        "guestAccelerators.acceleratorType",
        "must be an accelerator type's URL in " + zone);
    instance
        .getDisksList()
        .forEach(disk -> checkDisk(typeOf(instance), disk.getInitializeParams().getDiskType()));
    require(
        instance.getResourcePoliciesList().stream()
            .allMatch(name -> name.contains("regions/" + zone.region() + "/resourcePolicies/")),
        "resourcePolicies",
        "must be a policy's URL in " + zone.region());
    require(instance.getNetworkInterfacesCount() > 0, "networkInterfaces", "must not be empty");
    for (NetworkInterface network : instance.getNetworkInterfacesList()) {
      String subnet = network.getSubnetwork();
      require(
          subnet.isEmpty() || subnet.contains("regions/" + zone.region() + "/subnetworks/"),
          "networkInterfaces.subnetwork",
          "must be in the instance's region");
    }
    checkLabels(instance.getLabelsMap());
    Set<String> keys = new HashSet<>();
    for (Items item : instance.getMetadata().getItemsList()) {
      require(
          item.getKey().matches("[-\\w]{1,127}")
              && item.getValue().length() <= MAX_METADATA_VALUE
              && keys.add(item.getKey()),
          "metadata",
          "has a bad or repeated key, or a value over 256 KiB");
    }
    checkScheduling(instance, instance.getScheduling());
  }

  static String typeOf(Instance instance) {
    return instance.getMachineType().substring(instance.getMachineType().lastIndexOf('/') + 1);
  }

  static void checkDisk(String machineType, String diskType) {
    boolean takesNoPersistent =
        machineType.matches("(a4x?|g4|[cmn]4\\w?|x[45]|h4d|z4\\w)-.*|a3-ultragpu-.*");
    boolean takesNoStandard = machineType.matches("(a3|g2|c3d?|h3|m3|z3)-.*");
    require(
        !diskType.matches("(.*/)?pd-" + (takesNoPersistent ? ".*" : "standard"))
            || !(takesNoPersistent || takesNoStandard),
        "disks.initializeParams.diskType",
        "cannot be used by " + machineType);
  }

  static void checkNotice(Instance instance, JsonNode notice, boolean isTaken) {
    String field = "scheduling.preemptionNoticeDuration";
    require(isTaken, field, "is not available for this project");
    require(
        instance.getScheduling().getProvisioningModel().equals("SPOT"),
        field,
        "is only for Spot VMs");
    require(notice.path("seconds").asText().matches("0|120"), field, "must be 0 or 120 seconds");
  }

  static void checkLabels(Map<String, String> labels) {
    require(labels.size() <= 64, "labels", "must be at most 64");
    labels.forEach(
        (key, value) ->
            require(
                key.matches("[a-z][-a-z0-9_]{0,62}") && value.matches("[-a-z0-9_]{0,63}"),
                "labels",
                "has the invalid label " + key));
  }

  static void checkScheduling(Instance instance, Scheduling scheduling) {
    String type = typeOf(instance);
    boolean isReserved =
        instance
            .getReservationAffinity()
            .getConsumeReservationType()
            .equals("SPECIFIC_RESERVATION");
    boolean gpus = instance.getGuestAcceleratorsCount() > 0 || type.matches("(a\\d\\w*|g[2-9])-.*");
    boolean terminates = scheduling.getOnHostMaintenance().equals("TERMINATE");
    String model = scheduling.getProvisioningModel();
    require(
        !gpus || terminates,
        "scheduling",
        "of a VM with GPUs must have onHostMaintenance TERMINATE");
    if (model.equals("SPOT") || scheduling.getPreemptible()) {
      require(
          terminates && !scheduling.getAutomaticRestart() && !model.equals("STANDARD"),
          "scheduling",
          "of a preemptible VM cannot be STANDARD, restart automatically or migrate");
      require(!isReserved, "reservationAffinity", "of a Spot VM cannot name a reservation");
    } else if (model.equals("RESERVATION_BOUND")) {
      require(
          terminates && isReserved && scheduling.hasInstanceTerminationAction(),
          "scheduling",
          "of a reservation-bound VM needs TERMINATE, a reservation and a termination action");
    } else if (model.equals("FLEX_START")) {
      require(
          terminates
              && !scheduling.getAutomaticRestart()
              && scheduling.hasMaxRunDuration()
              && scheduling.hasInstanceTerminationAction(),
          "scheduling",
          "of a flex-start VM needs TERMINATE, a run limit and a termination action");
      long wait = instance.getParams().getRequestValidForDuration().getSeconds();
      require(
          wait == 0 || (wait >= 90 && wait <= 7200),
          "params.requestValidForDuration",
          "must be 0, or 90 to 7200 seconds");
    } else {
      require(
          !scheduling.hasInstanceTerminationAction() || scheduling.hasMaxRunDuration(),
          "scheduling",
          "of a STANDARD VM has a termination action only with a run limit");
      require(
          !(terminates && type.startsWith("e2-")),
          "scheduling",
          "of a STANDARD E2 VM cannot be TERMINATE");
      require(
          !type.matches("a4x?-.*|a3-ultragpu-.*|a3-highgpu-[124]g"),
          "scheduling",
          "of " + type + " cannot be STANDARD");
    }
  }

  private static void require(boolean holds, String field, String rule) {
    if (!holds) {
      throw Denial.invalid("Invalid value for field 'resource." + field + "': it " + rule + ".");
    }
  }
}
