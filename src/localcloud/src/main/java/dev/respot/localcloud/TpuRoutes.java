package dev.respot.localcloud;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.cloud.tpu.v2.ListQueuedResourcesResponse;
import com.google.cloud.tpu.v2.Node;
import com.google.cloud.tpu.v2.QueuedResource;
import com.google.cloud.tpu.v2.QueuedResource.Tpu.NodeSpec;
import com.google.cloud.tpu.v2.QueuedResourceState;
import dev.respot.cloud.Json;
import dev.respot.cloudmodel.Denial;
import dev.respot.cloudmodel.Tpus;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import io.vertx.ext.web.Router;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Cloud TPU's queued resources and their nodes. */
record TpuRoutes(Tpus tpus, Access access, Consumer<QueuedResource> onCreate) {
  private static final String ZONE = "/v2/projects/:project/locations/:zone";
  private static final int DEADLINE_EXCEEDED = 4;

  /** Every host is a process here, so a large slice is cut down to this many. */
  private static final int MAX_HOSTS = 4;

  void mount(Router router) {
    router.post(ZONE + "/queuedResources").handler(Call.handler(this::create));
    router.get(ZONE + "/queuedResources").handler(Call.handler(this::list));
    router.get(ZONE + "/queuedResources/:name").handler(Call.handler(this::get));
    router.delete(ZONE + "/queuedResources/:name").handler(Call.handler(this::delete));
    router.get(ZONE + "/nodes/:name").handler(Call.handler(this::getNode));
    router.post("/local/preempt/tpu/:name/:node").handler(Call.handler(this::preempt));
  }

  private void create(Call call) {
    VmName name = allowed(call, "create", call.query("queuedResourceId"));
    QueuedResource body = call.body(QueuedResource.newBuilder()).build();
    NodeSpec spec =
        body.getTpu().getNodeSpecCount() == 1
            ? body.getTpu().getNodeSpec(0)
            : NodeSpec.getDefaultInstance();
    Node node = spec.getNode();
    boolean named =
        spec.hasMultisliceParams()
            ? spec.getMultisliceParams().getNodeCount() > 1
                && spec.getMultisliceParams().getNodeIdPrefix().equals(name.name())
            : spec.getNodeId().equals(name.name());
    if (!named
        || !spec.getParent().equals(parent(name))
        || node.getRuntimeVersion().isEmpty()
        || !node.getAcceleratorType().matches("v\\w+-\\d+")) {
      throw Denial.invalid(
          "A queued resource needs one node spec with its parent, names, type and runtime version");
    }
    InstanceRules.checkLabels(node.getLabelsMap());
    access.actAs(call.caller(), node.getServiceAccount().getEmail());
    tpus.create(
        new Tpus.Request(
            name,
            body.hasSpot() ? Capacity.SPOT : Capacity.ON_DEMAND,
            Math.max(1, spec.getMultisliceParams().getNodeCount()),
            hosts(node.getAcceleratorType()),
            body.hasQueueingPolicy()
                ? Duration.ofSeconds(body.getQueueingPolicy().getValidUntilDuration().getSeconds())
                : Duration.ofDays(365),
            node.getLabelsMap(),
            node.getMetadataOrDefault(Vm.STARTUP_SCRIPT, ""),
            body));
    onCreate.accept(body);
    call.reply(operation(name));
  }

  /** Eight cores to a host, or four chips for the types that are counted in chips. */
  private static int hosts(String type) {
    int size = Integer.parseInt(type.substring(type.indexOf('-') + 1));
    return size <= 8
        ? 1
        : Math.min(MAX_HOSTS, size / (type.matches("v5litepod-.*|v6e-.*") ? 4 : 8));
  }

  private void get(Call call) {
    VmName name = allowed(call, "get", call.path("name"));
    call.reply(resource(tpus.get(name).orElseThrow(() -> Denial.notFound(name.name()))));
  }

  private void list(Call call) {
    access.onProject(call.caller(), "tpu.nodes.list", call.path("project"));
    ListQueuedResourcesResponse.Builder list = ListQueuedResourcesResponse.newBuilder();
    tpus.all().forEach(each -> list.addQueuedResources(resource(each)));
    call.reply(list.build());
  }

  private void delete(Call call) {
    VmName name = allowed(call, "delete", call.path("name"));
    if (!call.query("force").equals("true")
        && tpus.get(name).filter(it -> it.state() == Tpus.State.ACTIVE).isPresent()) {
      throw Denial.invalid("An ACTIVE queued resource can be deleted only with force");
    }
    tpus.delete(name);
    call.reply(operation(name));
  }

  private void getNode(Call call) {
    VmName wanted = allowed(call, "get", call.path("name"));
    for (Tpus.Resource resource : tpus.all()) {
      Tpus.Request request = resource.request();
      for (int slice = 0;
          slice < request.slices() && resource.state() == Tpus.State.ACTIVE;
          slice++) {
        if (request.nodeName(slice).equals(wanted.name())) {
          Node.Builder node = Node.newBuilder().setName(parent(wanted) + "/nodes/" + wanted.name());
          IntStream.range(0, request.hostsPerSlice())
              .forEach(host -> node.addNetworkEndpointsBuilder().setIpAddress("127.0.0.1"));
          call.reply(
              node.setState(
                      resource.preempted().contains(slice)
                          ? Node.State.PREEMPTED
                          : Node.State.READY)
                  .build());
          return;
        }
      }
    }
    throw Denial.notFound(wanted.name());
  }

  private void preempt(Call call) {
    access.onProject(
        call.caller(),
        "compute.instances.simulateMaintenanceEvent",
        LocalCloud.DEPLOYMENT.project());
    boolean found =
        tpus.all().stream()
            .map(each -> each.request().name())
            .anyMatch(
                name ->
                    name.name().equals(call.path("name"))
                        && tpus.preempt(name, Integer.parseInt(call.path("node"))));
    if (!found) {
      throw Denial.notFound("a running slice of " + call.path("name"));
    }
    call.send(200, "{}");
  }

  private static QueuedResource resource(Tpus.Resource resource) {
    VmName name = resource.request().name();
    QueuedResourceState.Builder state =
        QueuedResourceState.newBuilder()
            .setState(QueuedResourceState.State.valueOf(resource.state().name()));
    if (resource.state() == Tpus.State.SUSPENDING || resource.state() == Tpus.State.SUSPENDED) {
      state.setStateInitiator(QueuedResourceState.StateInitiator.SERVICE);
    } else if (resource.state() == Tpus.State.FAILED) {
      state
          .getFailedDataBuilder()
          .getErrorBuilder()
          .setCode(DEADLINE_EXCEEDED)
          .setMessage("The request expired in the queue");
    }
    return (resource.request().body() instanceof QueuedResource asked
            ? asked.toBuilder()
            : QueuedResource.newBuilder())
        .setName(parent(name) + "/queuedResources/" + name.name())
        .setState(state)
        .build();
  }

  /** With the type of metadata that Google's example has, which is not the one in its proto. */
  private static JsonNode operation(VmName name) {
    ObjectNode operation =
        Json.MAPPER
            .createObjectNode()
            .put("name", parent(name) + "/operations/" + UUID.randomUUID());
    operation
        .putObject("metadata")
        .put("@type", "type.googleapis.com/google.cloud.common.OperationMetadata");
    return operation;
  }

  static String parent(VmName name) {
    return "projects/" + name.project() + "/locations/" + name.zone();
  }

  private VmName allowed(Call call, String verb, String name) {
    access.onProject(call.caller(), "tpu.nodes." + verb, call.path("project"));
    return new VmName(call.path("project"), new Zone(call.path("zone")), name);
  }
}
