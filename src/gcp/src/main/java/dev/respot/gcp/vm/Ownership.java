package dev.respot.gcp.vm;

import com.google.cloud.compute.v1.Instance;
import dev.respot.gcp.backend.Labels;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Why a VM is not respot's to keep alive. Templates copy labels, so a label alone is not enough.
 */
final class Ownership {
  private static final Map<String, String> OWNER_BY_LABEL =
      Map.of(
          "batch-job-id",
          "Cloud Batch",
          "batch-node",
          "Cloud Batch",
          "goog-k8s-cluster-name",
          "GKE",
          "goog-gke-node",
          "GKE",
          "goog-dataproc-cluster-name",
          "Dataproc",
          "slurm_cluster_name",
          "Slurm",
          Labels.DEPLOYMENT,
          "a respot task");

  private Ownership() {}

  static Optional<String> objection(Instance vm) {
    boolean inGroup =
        vm.getMetadata().getItemsList().stream()
            .anyMatch(
                item ->
                    item.getKey().equals("created-by")
                        && item.getValue().contains("instanceGroupManagers"));
    Optional<String> owner =
        vm.getLabelsMap().keySet().stream()
            .map(OWNER_BY_LABEL::get)
            .filter(Objects::nonNull)
            .sorted()
            .findFirst()
            .or(() -> inGroup ? Optional.of("an instance group") : Optional.empty());
    if (owner.isPresent()) {
      return Optional.of(
          vm.getName()
              + " belongs to "
              + owner.get()
              + ", which replaces its own machines; leave it to that");
    }
    return vm.getScheduling().getInstanceTerminationAction().equals("DELETE")
        ? Optional.of(
            vm.getName() + " is deleted when it is preempted; set its termination action to STOP")
        : Optional.empty();
  }
}
