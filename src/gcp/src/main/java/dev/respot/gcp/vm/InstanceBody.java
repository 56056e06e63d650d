package dev.respot.gcp.vm;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.cloud.compute.v1.AcceleratorConfig;
import com.google.cloud.compute.v1.AccessConfig;
import com.google.cloud.compute.v1.AttachedDisk;
import com.google.cloud.compute.v1.AttachedDiskInitializeParams;
import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Items;
import com.google.cloud.compute.v1.Metadata;
import com.google.cloud.compute.v1.NetworkInterface;
import com.google.cloud.compute.v1.ServiceAccount;
import dev.respot.backend.Boot;
import dev.respot.backend.Unit;
import dev.respot.deployment.Deployment;
import dev.respot.gcp.backend.Labels;
import dev.respot.gcp.backend.StartupScript;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.client.Protos;
import dev.respot.machine.Hardware;
import dev.respot.machine.MachineSeries;
import dev.respot.machine.Network;
import dev.respot.machine.VmSpec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The instance that a unit's create request asks for. A template is merged here, because Google's
 * own merge replaces its metadata whole and lets its Spot settings leak into an on-demand VM.
 */
record InstanceBody(VmSpec spec, Unit unit, Boot boot) {
  private static final String STARTUP_SCRIPT = "startup-script";

  /** Empty where Google's own choice is as good. */
  static Optional<String> usualDiskType(Hardware hardware) {
    return Optional.of("pd-balanced")
        .filter(any -> hardware.series().disks() == MachineSeries.Disks.PERSISTENT);
  }

  /** The image that the VM will boot, unless it boots from a disk or a snapshot. */
  static Optional<String> bootImage(Hardware hardware, Instance template) {
    Optional<AttachedDisk> disk =
        template.getDisksList().stream().filter(AttachedDisk::getBoot).findFirst();
    boolean gpus = hardware.hasGpus() || template.getGuestAcceleratorsCount() > 0;
    return Optional.ofNullable(hardware.bootImage())
        .or(() -> disk.map(boot -> boot.getInitializeParams().getSourceImage()))
        .or(() -> Optional.of(BootImages.usual(hardware, gpus)))
        .filter(image -> !image.isEmpty());
  }

  JsonNode over(Instance template, Deployment deployment) {
    Instance.Builder instance =
        template.toBuilder()
            .setName(unit.name())
            .setMachineType(zonal("machineTypes", spec.hardware().machineType()))
            .putAllLabels(Labels.of(deployment, boot))
            .clearServiceAccounts()
            .addServiceAccounts(
                ServiceAccount.newBuilder()
                    .setEmail(boot.serviceAccount())
                    .addScopes(Connection.SCOPE));
    accelerators(instance);
    boolean gpus = spec.hardware().hasGpus() || instance.getGuestAcceleratorsCount() > 0;
    disks(instance, gpus);
    network(instance);
    policies(instance);
    metadata(instance);
    // A user's own image may lack the card's driver.
    if (gpus
        && spec.hardware().series().has(MachineSeries.Trait.OPTIONAL_GVNIC)
        && bootImage(spec.hardware(), template)
            .equals(Optional.of(BootImages.usual(spec.hardware(), true)))
        && !instance.getNetworkInterfaces(0).hasNicType()) {
      instance.getNetworkInterfacesBuilder(0).setNicType("GVNIC");
    }
    InstanceScheduling scheduling =
        new InstanceScheduling(spec, unit.capacity(), boot.launchLimit());
    scheduling.applyTo(instance, gpus);
    ObjectNode body = Protos.tree(instance.build());
    scheduling.addNotice(body);
    return body;
  }

  private void accelerators(Instance.Builder instance) {
    Hardware hardware = spec.hardware();
    if (hardware.accelerator() != null) {
      instance
          .clearGuestAccelerators()
          .addGuestAcceleratorsBuilder()
          .setAcceleratorType(hardware.accelerator())
          .setAcceleratorCount(hardware.acceleratorCount());
    }
    for (AcceleratorConfig.Builder gpus : instance.getGuestAcceleratorsBuilderList()) {
      gpus.setAcceleratorType(zonal("acceleratorTypes", gpus.getAcceleratorType()));
    }
  }

  private void disks(Instance.Builder instance, boolean gpus) {
    if (instance.getDisksList().stream().noneMatch(AttachedDisk::getBoot)) {
      instance
          .addDisksBuilder(0)
          .setBoot(true)
          .getInitializeParamsBuilder()
          .setSourceImage(BootImages.usual(spec.hardware(), gpus))
          .setDiskSizeGb(Hardware.DEFAULT_DISK_GB);
    }
    Hardware hardware = spec.hardware();
    for (AttachedDisk.Builder disk : instance.getDisksBuilderList()) {
      if (!disk.hasInitializeParams()) {
        if (disk.hasSource()) {
          disk.setSource(zonal("disks", disk.getSource()));
        }
        continue;
      }
      // A disk made with the VM goes with it (rule 3). One with a fixed name would be reused.
      AttachedDiskInitializeParams.Builder made =
          disk.setAutoDelete(true).getInitializeParamsBuilder().clearDiskName();
      if (disk.getBoot()) {
        Optional.ofNullable(hardware.bootImage()).ifPresent(made::setSourceImage);
        Optional.ofNullable(hardware.diskGb()).ifPresent(size -> made.setDiskSizeGb(size));
        Optional.ofNullable(hardware.diskType())
            .or(() -> made.hasDiskType() ? Optional.empty() : usualDiskType(hardware))
            .ifPresent(made::setDiskType);
      }
      if (made.hasDiskType()) {
        made.setDiskType(zonal("diskTypes", made.getDiskType()));
      }
    }
  }

  private void network(Instance.Builder instance) {
    Network network = spec.network();
    boolean fromTemplate = instance.getNetworkInterfacesCount() > 0;
    if (!fromTemplate) {
      instance.addNetworkInterfacesBuilder().setNetwork("global/networks/default");
    }
    for (NetworkInterface.Builder card : instance.getNetworkInterfacesBuilderList()) {
      if (card.hasSubnetwork()) {
        card.setSubnetwork(
            card.getSubnetwork()
                .replaceFirst("regions/[^/]+/", "regions/" + unit.zone().region() + "/"));
      }
    }
    NetworkInterface.Builder first = instance.getNetworkInterfacesBuilder(0);
    network
        .subnetPath(unit.project(), unit.zone())
        .ifPresent(subnet -> first.clearNetwork().setSubnetwork(subnet));
    network.networkPath(unit.project()).ifPresent(first::setNetwork);
    if (!requireNonNullElse(
        network.externalIp(), !fromTemplate || first.getAccessConfigsCount() > 0)) {
      first.clearAccessConfigs();
    } else if (first.getAccessConfigsCount() == 0) {
      first.addAccessConfigs(AccessConfig.newBuilder().setType("ONE_TO_ONE_NAT"));
    }
  }

  private void metadata(Instance.Builder instance) {
    Map<String, String> items = new LinkedHashMap<>();
    instance
        .getMetadata()
        .getItemsList()
        .forEach(item -> items.put(item.getKey(), item.getValue()));
    items.put(STARTUP_SCRIPT, StartupScript.of(unit, boot, items.getOrDefault(STARTUP_SCRIPT, "")));
    Metadata.Builder metadata = Metadata.newBuilder();
    items.forEach(
        (key, value) -> metadata.addItems(Items.newBuilder().setKey(key).setValue(value)));
    instance.setMetadata(metadata);
  }

  /** A template's policies are bare names, and an instance needs them in its own region. */
  private void policies(Instance.Builder instance) {
    List<String> policies = List.copyOf(instance.getResourcePoliciesList());
    String folder =
        "projects/%s/regions/%s/resourcePolicies/".formatted(unit.project(), unit.zone().region());
    instance.clearResourcePolicies();
    policies.forEach(name -> instance.addResourcePolicies(folder + Protos.lastPart(name)));
  }

  /** Templates hold bare names, and instances need them in their own zone. */
  private String zonal(String kind, String name) {
    return "zones/" + unit.zone() + "/" + kind + "/" + Protos.lastPart(name);
  }
}
