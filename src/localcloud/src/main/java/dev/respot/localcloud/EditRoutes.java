package dev.respot.localcloud;

import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Metadata;
import com.google.cloud.compute.v1.Scheduling;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Denial;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import io.vertx.ext.web.Router;
import java.util.function.UnaryOperator;

/** The Compute calls that start and edit a VM that exists. */
record EditRoutes(Compute compute, Access access) {
  void mount(Router router) {
    router.post(ComputeRoutes.INSTANCE + "/start").handler(Call.handler(this::start));
    router.post(ComputeRoutes.INSTANCE + "/setMetadata").handler(Call.handler(this::setMetadata));
    router
        .post(ComputeRoutes.INSTANCE + "/setScheduling")
        .handler(Call.handler(this::setScheduling));
  }

  private void start(Call call) {
    VmName name = ComputeRoutes.allowed(access, call, "start");
    call.reply(
        ComputeResources.operation(
            compute.start(name, access.email(call.caller()), call.query("requestId"))));
  }

  private void setMetadata(Call call) {
    Metadata metadata = call.body(Metadata.newBuilder()).build();
    edit(
        call,
        "setMetadata",
        vm -> {
          if (!metadata.getFingerprint().equals(ComputeResources.fingerprint(vm))) {
            throw new Denial(412, "conditionNotMet", "The metadata's fingerprint is out of date");
          }
          return vm.withMetadata(ComputeResources.metadata(metadata));
        });
  }

  /** A field that is left out stays as it was; only a null clears the termination action. */
  private void setScheduling(Call call) {
    Scheduling change = call.body(Scheduling.newBuilder()).build();
    edit(
        call,
        "setScheduling",
        vm -> {
          if (vm.status() != Vm.Status.TERMINATED) {
            throw Denial.invalid("Scheduling can be changed only on a stopped VM");
          }
          Instance.Builder instance =
              ComputeResources.instance(vm).toBuilder().mergeScheduling(change);
          if (call.json().path("instanceTerminationAction").isNull()) {
            instance.getSchedulingBuilder().clearInstanceTerminationAction();
          }
          InstanceRules.checkScheduling(instance.build(), instance.getScheduling());
          return ComputeResources.scheduled(vm, instance.build());
        });
  }

  private void edit(Call call, String verb, UnaryOperator<Vm> change) {
    VmName name = ComputeRoutes.allowed(access, call, verb);
    call.reply(
        ComputeResources.operation(compute.edit(name, verb, access.email(call.caller()), change)));
  }
}
