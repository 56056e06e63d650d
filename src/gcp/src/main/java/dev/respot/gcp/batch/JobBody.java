package dev.respot.gcp.batch;

import com.google.cloud.batch.v1.AllocationPolicy;
import com.google.cloud.batch.v1.AllocationPolicy.InstancePolicy;
import com.google.cloud.batch.v1.AllocationPolicy.ProvisioningModel;
import com.google.cloud.batch.v1.Job;
import com.google.cloud.batch.v1.JobNotification;
import com.google.cloud.batch.v1.LogsPolicy;
import com.google.cloud.batch.v1.TaskGroup;
import dev.respot.backend.Boot;
import dev.respot.backend.Unit;
import dev.respot.cloud.Capacity;
import dev.respot.cloud.Deployment;
import dev.respot.cloud.Messages;
import dev.respot.gcp.Labels;
import dev.respot.gcp.Protos;
import dev.respot.gcp.StartupScript;
import dev.respot.task.BatchSpec;
import dev.respot.task.Hardware;
import dev.respot.task.Network;
import java.util.List;
import java.util.Optional;

/** The job that a unit's create request asks for: the user's own, if any, running the agent. */
record JobBody(BatchSpec spec, Unit unit, Boot boot) {
  private static final int DISK_GB = 200;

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
            || (spec.hardware().hasGpus() && spec.hardware().bootImage() == null));
    machine(instance.getPolicyBuilder());
    Network network = spec.network();
    if (!network.equals(Network.DEFAULT)) {
      var card = allocation.clearNetwork().getNetworkBuilder().addNetworkInterfacesBuilder();
      card.setNetwork(
          network
              .networkPath(unit.project())
              .orElse("projects/" + unit.project() + "/global/networks/default"));
      network.subnetPath(unit.project(), unit.zone()).ifPresent(card::setSubnetwork);
      card.setNoExternalIpAddress(Boolean.FALSE.equals(network.externalIp()));
    }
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
            : disk.getSizeGb() > 0 ? disk.getSizeGb() : DISK_GB);
    Optional.ofNullable(hardware.diskType()).ifPresent(disk::setType);
    if (hardware.bootImage() != null) {
      disk.setImage(hardware.bootImage());
    } else if (disk.getImage().equals("batch-cos")) {
      disk.clearImage(); // It has no Python for the agent; the default has.
    }
  }
}
