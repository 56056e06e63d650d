package dev.respot.localcloud;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.InstanceAggregatedList;
import com.google.cloud.compute.v1.InstancesScopedList;
import com.google.cloud.compute.v1.OperationList;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Denial;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.cloudmodel.VmOperation;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Compute Engine's instances and their operations. */
record ComputeRoutes(
    Compute compute, ComputeProject project, Access access, Consumer<Instance> onInsert) {
  static final String PROJECT = "/compute/v1/projects/:project";
  private static final String ZONE = PROJECT + "/zones/:zone";
  static final String INSTANCE = ZONE + "/instances/:name";
  private static final Pattern LABEL_FILTER =
      Pattern.compile("labels\\.([-\\w]+) ?= ?\"?([-\\w]*)\"?");
  private static final Pattern TARGET_FILTER =
      Pattern.compile("targetLink ?= ?\".*/instances/([^\"/]+)\"");

  void mount(Router router) {
    router.route(ZONE + "/*").handler(Call.handler(ComputeRoutes::checkZone));
    router.post(ZONE + "/instances").handler(Call.handler(this::insert));
    router.get(PROJECT + "/aggregated/instances").handler(Call.handler(this::aggregatedList));
    router.get(INSTANCE).handler(Call.handler(this::get));
    router.delete(INSTANCE).handler(mutation("delete", compute::delete));
    router.post(INSTANCE + "/stop").handler(mutation("stop", compute::stop));
    router.post(INSTANCE + "/reset").handler(mutation("reset", compute::reset));
    router
        .post(INSTANCE + "/simulateMaintenanceEvent")
        .handler(mutation("simulateMaintenanceEvent", this::drill));
    router.get(ZONE + "/operations").handler(Call.handler(this::listOperations));
    router.get(ZONE + "/operations/:operation").handler(Call.handler(this::getOperation));
    router.post(ZONE + "/operations/:operation/wait").handler(Call.handler(this::getOperation));
  }

  /** Google's zones end in a to f, so any other letter stands for a zone that does not exist. */
  private static void checkZone(Call call) {
    if (!call.path("zone").matches(".*[a-f]")) {
      throw new Denial(
          403,
          "forbidden",
          "Location " + call.path("zone") + " is not found or access is unauthorized");
    }
    call.context().next();
  }

  private void insert(Call call) {
    // Google's proto is older than this field.
    JsonNode body = call.json();
    JsonNode notice =
        body.get("scheduling") instanceof ObjectNode scheduling
            ? scheduling.remove("preemptionNoticeDuration")
            : null;
    Instance instance = Call.merge(body.toString().getBytes(UTF_8), Instance.newBuilder()).build();
    VmName name = new VmName(call.path("project"), new Zone(call.path("zone")), instance.getName());
    InstancePermissions.toCreate(instance)
        .forEach(permission -> access.onProject(call.caller(), permission, name.project()));
    instance
        .getServiceAccountsList()
        .forEach(account -> access.actAs(call.caller(), account.getEmail()));
    InstanceRules.check(instance, name.zone());
    if (notice != null) {
      InstanceRules.checkNotice(instance, notice, project.takesNotice());
    }
    project.machineType(name.zone().name(), InstanceRules.typeOf(instance));
    instance
        .getDisksList()
        .forEach(disk -> project.image(disk.getInitializeParams().getSourceImage()));
    String requestId = call.query("requestId");
    if (!requestId.isEmpty() && UUID.fromString(requestId).equals(new UUID(0, 0))) {
      throw Denial.invalid("A requestId must not be all zeros");
    }
    VmOperation operation =
        compute.insert(
            ComputeResources.wanted(name, instance)
                .withAdvanceNotice(notice != null && notice.path("seconds").asInt() > 0),
            access.email(call.caller()),
            requestId);
    onInsert.accept(instance);
    call.reply(ComputeResources.operation(operation));
  }

  private void get(Call call) {
    VmName name = allowed(access, call, "get");
    Vm vm = compute.get(name).orElseThrow(() -> Denial.notFound(name));
    call.reply(call.masked(ComputeResources.instance(vm)));
  }

  /** A Spot VM is preempted; any other is taken down for maintenance. */
  private VmOperation drill(VmName name, String user) {
    VmOperation operation =
        compute.edit(name, "simulateMaintenanceEvent", user, UnaryOperator.identity());
    boolean spot = compute.get(name).filter(vm -> vm.capacity() == Capacity.SPOT).isPresent();
    compute.end(name, spot ? Compute.SystemEnd.PREEMPTED : Compute.SystemEnd.MAINTENANCE);
    return operation;
  }

  private void aggregatedList(Call call) {
    access.onProject(call.caller(), "compute.instances.list", call.path("project"));
    Matcher label = LABEL_FILTER.matcher(call.query("filter"));
    boolean filtered = label.matches();
    if (!filtered && !call.query("filter").isEmpty()) {
      throw Denial.invalid("The local cloud filters instances by one label only");
    }
    long size = call.number("maxResults", 500);
    List<Vm> page =
        compute.all().stream()
            .filter(vm -> vm.name().project().equals(call.path("project")))
            .filter(vm -> !filtered || label.group(2).equals(vm.labels().get(label.group(1))))
            .filter(vm -> vm.id().compareTo(call.query("pageToken")) > 0)
            .limit(size)
            .toList();
    InstanceAggregatedList.Builder list = InstanceAggregatedList.newBuilder();
    page.stream()
        .collect(
            Collectors.groupingBy(
                vm -> "zones/" + vm.name().zone(),
                Collectors.mapping(ComputeResources::instance, Collectors.toList())))
        .forEach(
            (zone, vms) ->
                list.putItems(zone, InstancesScopedList.newBuilder().addAllInstances(vms).build()));
    if (page.size() == size) {
      list.setNextPageToken(page.get(page.size() - 1).id());
    }
    call.reply(list.build());
  }

  private void listOperations(Call call) {
    access.onProject(call.caller(), "compute.zoneOperations.list", call.path("project"));
    Matcher target = TARGET_FILTER.matcher(call.query("filter"));
    if (!target.matches() || !call.query("orderBy").isEmpty()) {
      throw Denial.invalid(
          "The local cloud lists operations by targetLink only, and without orderBy");
    }
    VmName name = new VmName(call.path("project"), new Zone(call.path("zone")), target.group(1));
    OperationList.Builder list = OperationList.newBuilder();
    compute.operations().on(name).forEach(each -> list.addItems(ComputeResources.operation(each)));
    call.reply(list.build());
  }

  private void getOperation(Call call) {
    access.onProject(call.caller(), "compute.zoneOperations.get", call.path("project"));
    String name = call.path("operation");
    call.reply(
        ComputeResources.operation(
            compute.operations().named(name).orElseThrow(() -> Denial.notFound(name))));
  }

  private io.vertx.core.Handler<RoutingContext> mutation(
      String verb, BiFunction<VmName, String, VmOperation> change) {
    return Call.handler(
        call ->
            call.reply(
                ComputeResources.operation(
                    change.apply(allowed(access, call, verb), access.email(call.caller())))));
  }

  static VmName allowed(Access access, Call call, String verb) {
    access.onProject(call.caller(), "compute.instances." + verb, call.path("project"));
    return new VmName(call.path("project"), new Zone(call.path("zone")), call.path("name"));
  }
}
