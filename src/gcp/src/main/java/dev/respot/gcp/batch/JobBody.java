package dev.respot.gcp.batch;

import static java.util.Objects.requireNonNullElse;

import com.google.cloud.batch.v1.AllocationPolicy;
import com.google.cloud.batch.v1.AllocationPolicy.InstancePolicy;
import com.google.cloud.batch.v1.AllocationPolicy.ProvisioningModel;
import com.google.cloud.batch.v1.Job;
import com.google.cloud.batch.v1.JobNotification;
import com.google.cloud.batch.v1.LogsPolicy;
import com.google.cloud.batch.v1.TaskGroup;
import dev.respot.backend.Boot;
import dev.respot.backend.Unit;
import dev.respot.base.BadInput;
import dev.respot.cloud.Messages;
import dev.respot.deployment.Deployment;
import dev.respot.gcp.backend.Labels;
import dev.respot.gcp.backend.StartupScript;
import dev.respot.gcp.client.Protos;
import dev.respot.machine.BatchSpec;
import dev.respot.machine.Capacity;
import dev.respot.machine.Hardware;
import dev.respot.machine.MachineSeries;
import dev.respot.machine.Network;
import dev.respot.machine.Zone;
import java.util.List;
import java.util.Optional;

/** The job that a unit's create request asks for: the user's own, if any, running the agent. */
record JobBody(BatchSpec spec, Unit unit, Boot boot) {

  static Job.Builder ofUser(BatchSpec spec) {
    return spec.job() == null
        ? Job.newBuilder()
        : Protos.parseStrictly(spec.job(), Job.newBuilder());
  }

  Job build(Deployment deployment) {
    Job.Builder job =
        ofUser(spec).clearName().clearUid().clearStatus().clearCreateTime().clearUpdateTime();
    job.putAllLabels(Labels.of(deployment, boot));
    task(job.getTaskGroupsCount() == 0 ? job.addTaskGroupsBuilder() : job.getTaskGroupsBuilder(0));
    allocation(job.getAllocationPolicyBuilder());
    if (!job.hasLogsPolicy()) {
      job.getLogsPolicyBuilder().setDestination(LogsPolicy.Destination.CLOUD_LOGGING);
    }
    job.addNotificationsBuilder()
        .setPubsubTopic(deployment.topic(Messages.Topic.EVENTS))
        .getMessageBuilder()
        .setType(JobNotification.Type.JOB_STATE_CHANGED);
    return job.build();
  }

  /** Batch's retries are off: one of its retries beside respot's relaunch would be two trainers. */
  private void task(TaskGroup.Builder group) {
    var task = group.clearName().setTaskCount(1).clearParallelism().getTaskSpecBuilder();
    task.setMaxRetryCount(0).clearLifecyclePolicies().clearRunnables().clearEnvironment();
    task.addRunnablesBuilder().getScriptBuilder().setText(StartupScript.inForeground(unit, boot));
  }

  private void allocation(AllocationPolicy.Builder allocation) {
    // Batch adds these to a job that it describes, and refuses them in a new one.
    List.copyOf(allocation.getLabelsMap().keySet()).stream()
        .filter(key -> key.startsWith("batch-") || key.startsWith("goog"))
        .forEach(allocation::removeLabels);
    allocation.putAllLabels(boot.labels());
    allocation
        .getLocationBuilder()
        .clearAllowedLocations()
        .addAllowedLocations("zones/" + unit.zone());
    allocation.getServiceAccountBuilder().setEmail(boot.serviceAccount());
    var instance =
        allocation.getInstancesCount() == 0
            ? allocation.addInstancesBuilder()
            : allocation.getInstancesBuilder(0);
    instance.setInstallGpuDrivers(
        instance.getInstallGpuDrivers()
            || (spec.hardware().hasGpus()
                && requireNonNullElse(spec.hardware().bootImage(), "batch-").startsWith("batch-")));
    machine(instance.getPolicyBuilder());
    network(allocation);
  }

  /** The task's keys go over the job's first interface, which needs a network and a subnet. */
  private void network(AllocationPolicy.Builder allocation) {
    Network network = spec.network();
    if (network.equals(Network.DEFAULT)) {
      return;
    }
    var cards = allocation.getNetworkBuilder();
    var card =
        cards.getNetworkInterfacesCount() == 0
            ? cards.addNetworkInterfacesBuilder()
            : cards.getNetworkInterfacesBuilder(0);
    if (card.getNetwork().isEmpty() || namesItsOwn(network)) {
      card.setNetwork(
          network
              .networkPath(unit.project())
              .orElse("projects/" + unit.project() + "/global/networks/default"));
      network.subnetOrDefault(unit.project(), unit.zone()).ifPresent(card::setSubnetwork);
    }
    Optional.ofNullable(network.externalIp()).ifPresent(has -> card.setNoExternalIpAddress(!has));
  }

  private static boolean namesItsOwn(Network network) {
    return network.name() != null || !network.subnets().isEmpty();
  }

  /** Throws {@link BadInput} for a job that Batch would refuse in any of the zones. */
  static void vet(BatchSpec spec, List<Zone> zones) {
    ofUser(spec).getAllocationPolicy().getNetwork().getNetworkInterfacesList().stream()
        .skip(namesItsOwn(spec.network()) ? 1 : 0)
        .forEach(
            card -> {
              if (card.getNetwork().isEmpty() || card.getSubnetwork().isEmpty()) {
                throw new BadInput(
                    "each of the job's networkInterfaces needs both network and subnetwork; add the other");
              }
              for (Zone zone : zones) {
                if (!card.getSubnetwork().contains("regions/" + zone.region() + "/")) {
                  throw new BadInput(
                      "the job's subnetwork is not in the region of %s; drop that zone, or give batch.network and batch.subnets"
                          .formatted(zone));
                }
              }
            });
  }

  private void machine(InstancePolicy.Builder policy) {
    Hardware hardware = spec.hardware();
    policy
        .setMachineType(hardware.machineType())
        .setProvisioningModel(
            unit.capacity() == Capacity.ON_DEMAND
                ? ProvisioningModel.STANDARD
                : ProvisioningModel.valueOf(unit.capacity().name()));
    // Only on-demand machines can use a reservation, so the job's own waits for the fallback.
    if (unit.capacity() != Capacity.ON_DEMAND) {
      policy.setReservation("NO_RESERVATION");
    } else if (hardware.reservation() != null) {
      policy.setReservation(hardware.reservation().name());
      if (hardware.isReservationBound()) {
        policy.setProvisioningModel(ProvisioningModel.RESERVATION_BOUND);
      }
    }
    if (hardware.accelerator() != null) {
      policy
          .clearAccelerators()
          .addAcceleratorsBuilder()
          .setType(hardware.accelerator())
          .setCount(hardware.acceleratorCount());
    }
    AllocationPolicy.Disk.Builder disk = policy.getBootDiskBuilder();
    disk.setSizeGb(
        hardware.diskGb() != null
            ? hardware.diskGb()
            : disk.getSizeGb() > 0 ? disk.getSizeGb() : Hardware.DEFAULT_DISK_GB);
    Optional.ofNullable(hardware.diskType()).ifPresent(disk::setType);
    if (disk.getType().isEmpty()
        && hardware.series().disks() == MachineSeries.Disks.HYPERDISK_ONLY) {
      disk.setType("hyperdisk-balanced");
    }
    if (hardware.bootImage() != null) {
      disk.setImage(hardware.bootImage());
    } else if (disk.getImage().equals("batch-cos")) {
      disk.clearImage(); // It has no Python for the agent; the default has.
    }
  }
}
