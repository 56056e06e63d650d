package dev.respot.gcp.vm;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Scheduling;
import dev.respot.machine.Capacity;
import dev.respot.machine.Hardware;
import dev.respot.machine.MachineSeries;
import dev.respot.machine.VmSpec;
import java.time.Duration;

/** The parts of a create request that say on which capacity a VM runs. */
record InstanceScheduling(VmSpec spec, Capacity capacity, Duration queueLimit) {
  private static final Duration FLEX_START_RUN = Duration.ofDays(7);
  private static final long SHORTEST_QUEUE_SECONDS = 90;
  private static final long LONGEST_QUEUE_SECONDS = 7200;
  private static final int NOTICE_SECONDS = 120;
  private static final String BOUND = "RESERVATION_BOUND";

  /** Google never restarts these VMs: a restart beside respot's relaunch would be two trainers. */
  void applyTo(Instance.Builder instance, boolean gpus) {
    Hardware hardware = spec.hardware();
    boolean isOnDemand = capacity == Capacity.ON_DEMAND;
    boolean isBound =
        hardware.isReservationBound()
            || instance.getScheduling().getProvisioningModel().equals(BOUND);
    boolean isStandard = isOnDemand && !isBound;
    boolean migrates = isStandard && !gpus && !hardware.series().has(MachineSeries.Trait.IMMOVABLE);
    Scheduling.Builder scheduling =
        Scheduling.newBuilder()
            .addAllNodeAffinities(instance.getScheduling().getNodeAffinitiesList())
            .setAutomaticRestart(false)
            .setPreemptible(capacity == Capacity.SPOT)
            .setOnHostMaintenance(migrates ? "MIGRATE" : "TERMINATE")
            .setProvisioningModel(isStandard ? "STANDARD" : isOnDemand ? BOUND : capacity.name());
    if (!isStandard) {
      scheduling.setInstanceTerminationAction("DELETE");
    }
    if (!isOnDemand) {
      instance.clearReservationAffinity();
    } else if (hardware.reservation() != null) {
      instance
          .clearReservationAffinity()
          .getReservationAffinityBuilder()
          .setConsumeReservationType("SPECIFIC_RESERVATION")
          .setKey("compute.googleapis.com/reservation-name")
          .addValues(hardware.reservation().name());
    }
    if (capacity == Capacity.FLEX_START) {
      scheduling.getMaxRunDurationBuilder().setSeconds(FLEX_START_RUN.toSeconds());
      instance
          .getParamsBuilder()
          .getRequestValidForDurationBuilder()
          .setSeconds(
              Math.max(
                  SHORTEST_QUEUE_SECONDS, Math.min(LONGEST_QUEUE_SECONDS, queueLimit.toSeconds())));
      instance.getReservationAffinityBuilder().setConsumeReservationType("NO_RESERVATION");
    }
    instance.setScheduling(scheduling);
  }

  /** This field is newer than Google's client. */
  void addNotice(ObjectNode instance) {
    if (capacity == Capacity.SPOT && !spec.shortNotice()) {
      instance.withObject("/scheduling/preemptionNoticeDuration").put("seconds", NOTICE_SECONDS);
    }
  }
}
