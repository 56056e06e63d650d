package dev.respot.localcloud;

import com.google.cloud.compute.v1.Instance;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** The permissions that an instance's fields call for. */
final class InstancePermissions {
  private InstancePermissions() {}

  static List<String> toCreate(Instance instance) {
    List<String> needed =
        new ArrayList<>(
            List.of("compute.instances.create", "compute.disks.create", "compute.subnetworks.use"));
    BiConsumer<Boolean, String> addIf =
        (used, permission) -> needed.addAll(used ? List.of(permission) : List.of());
    addIf.accept(instance.getLabelsCount() > 0, "compute.instances.setLabels");
    addIf.accept(instance.getMetadata().getItemsCount() > 0, "compute.instances.setMetadata");
    addIf.accept(instance.getServiceAccountsCount() > 0, "compute.instances.setServiceAccount");
    for (var disk : instance.getDisksList()) {
      addIf.accept(
          disk.hasSource(),
          disk.getMode().equals("READ_ONLY") ? "compute.disks.useReadOnly" : "compute.disks.use");
      addIf.accept(disk.getInitializeParams().getLabelsCount() > 0, "compute.disks.setLabels");
    }
    // Public images are open to everyone.
    addIf.accept(
        instance.getDisksList().stream()
            .anyMatch(
                disk ->
                    disk.getInitializeParams()
                        .getSourceImage()
                        .matches(
                            "(projects/"
                                + LocalCloud.DEPLOYMENT.project()
                                + "/)?global/images/.*")),
        "compute.images.useReadOnly");
    addIf.accept(instance.getResourcePoliciesCount() > 0, "compute.resourcePolicies.use");
    addIf.accept(instance.getTags().getItemsCount() > 0, "compute.instances.setTags");
    addIf.accept(
        instance.getNetworkInterfacesList().stream()
            .anyMatch(network -> network.getAccessConfigsCount() > 0),
        "compute.subnetworks.useExternalIp");
    return needed;
  }
}
