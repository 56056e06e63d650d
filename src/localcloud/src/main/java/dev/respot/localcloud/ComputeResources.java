package dev.respot.localcloud;

import com.google.cloud.compute.v1.ErrorDetails;
import com.google.cloud.compute.v1.ErrorInfo;
import com.google.cloud.compute.v1.Errors;
import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Items;
import com.google.cloud.compute.v1.Metadata;
import com.google.cloud.compute.v1.Operation;
import com.google.cloud.compute.v1.QuotaExceededInfo;
import dev.respot.base.Hashes;
import dev.respot.cloudmodel.Stock;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.cloudmodel.VmOperation;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The model's VMs and operations as Compute's resources. */
final class ComputeResources {
  static final String LINK_ROOT = "https://www.googleapis.com/compute/v1/";

  /** Compute writes its times with a Pacific offset. */
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSxxx").withZone(ZoneOffset.ofHours(-8));

  private ComputeResources() {}

  static Vm wanted(VmName name, Instance instance) {
    return scheduled(
        Vm.wanted(name, Capacity.SPOT, instance.getLabelsMap(), metadata(instance.getMetadata())),
        instance);
  }

  /** The VM with the instance's scheduling. */
  static Vm scheduled(Vm vm, Instance instance) {
    var scheduling = instance.getScheduling();
    boolean spot = scheduling.getProvisioningModel().equals("SPOT") || scheduling.getPreemptible();
    return vm.withCapacity(
            spot
                ? Capacity.SPOT
                : scheduling.getProvisioningModel().equals("FLEX_START")
                    ? Capacity.FLEX_START
                    : Capacity.ON_DEMAND)
        .withDeletesItself(scheduling.getInstanceTerminationAction().equals("DELETE"))
        .withRestartsItself(
            !spot && (scheduling.getAutomaticRestart() || !scheduling.hasAutomaticRestart()))
        .withRequest(instance);
  }

  static Map<String, String> metadata(Metadata metadata) {
    return metadata.getItemsList().stream()
        .collect(Collectors.toMap(Items::getKey, Items::getValue));
  }

  static Instance instance(Vm vm) {
    Instance.Builder instance =
        vm.request() instanceof Instance asked ? asked.toBuilder() : Instance.newBuilder();
    Metadata.Builder metadata = Metadata.newBuilder().setFingerprint(fingerprint(vm));
    new TreeMap<>(vm.metadata())
        .forEach((key, value) -> metadata.addItems(Items.newBuilder().setKey(key).setValue(value)));
    if (instance.getNetworkInterfacesCount() == 0) {
      instance.addNetworkInterfacesBuilder();
    }
    instance
        .getNetworkInterfacesBuilder(0)
        .setNetworkIP("127.0.0.1")
        .getAccessConfigsBuilderList()
        .forEach(address -> address.setNatIP("127.0.0.1"));
    return instance
        .setKind("compute#instance")
        .setName(vm.name().name())
        .setId(Long.parseUnsignedLong(vm.id()))
        .setStatus(vm.status().name())
        .setZone(zoneLink(vm.name()))
        .setSelfLink(LINK_ROOT + vm.name())
        .putAllLabels(vm.labels())
        .setMetadata(metadata)
        .build();
  }

  static String fingerprint(Vm vm) {
    return Hashes.hex(Integer.toString(vm.metadata().hashCode()), 12);
  }

  static Operation operation(VmOperation operation) {
    Operation.Builder resource =
        Operation.newBuilder()
            .setKind("compute#operation")
            .setName(operation.name())
            .setOperationType(operation.type())
            .setStatus(operation.done() ? Operation.Status.DONE : Operation.Status.RUNNING)
            .setProgress(operation.done() ? 100 : 0)
            .setTargetLink(LINK_ROOT + operation.target())
            .setTargetId(Long.parseUnsignedLong(operation.targetId()))
            .setUser(operation.user())
            .setClientOperationId(operation.requestId())
            .setInsertTime(TIME.format(operation.insertedAt()))
            .setZone(zoneLink(operation.target()))
            .setSelfLink(zoneLink(operation.target()) + "/operations/" + operation.name());
    Stock.Shortage shortage = operation.failure();
    if (shortage != null) {
      resource.setHttpErrorStatusCode(shortage == Stock.Shortage.QUOTA ? 403 : 503);
      resource.setHttpErrorMessage(
          shortage == Stock.Shortage.QUOTA ? "FORBIDDEN" : "SERVICE UNAVAILABLE");
      resource.getErrorBuilder().addErrors(error(shortage, operation.target().zone()));
    }
    return resource.build();
  }

  static String code(Stock.Shortage shortage) {
    return shortage == Stock.Shortage.QUOTA ? "QUOTA_EXCEEDED" : "ZONE_RESOURCE_POOL_EXHAUSTED";
  }

  private static Errors error(Stock.Shortage shortage, Zone zone) {
    Errors.Builder error = Errors.newBuilder().setCode(code(shortage));
    ErrorDetails.Builder details = error.addErrorDetailsBuilder();
    if (shortage == Stock.Shortage.QUOTA) {
      error.setMessage("Quota 'INSTANCES' exceeded in region " + zone.region() + ".");
      details.setQuotaInfo(
          QuotaExceededInfo.newBuilder()
              .setMetricName("compute.googleapis.com/instances")
              .putDimensions("region", zone.region()));
    } else {
      error.setMessage("The zone " + zone + " does not have enough resources for the request.");
      details.setErrorInfo(
          ErrorInfo.newBuilder()
              .setReason("resource_availability")
              .putMetadatas("zone", zone.name()));
    }
    return error.build();
  }

  private static String zoneLink(VmName vm) {
    return LINK_ROOT + "projects/" + vm.project() + "/zones/" + vm.zone();
  }
}
