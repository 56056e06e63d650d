package dev.respot.gcp.tpu;

import static java.util.Objects.requireNonNullElse;

import com.google.cloud.tpu.v2.Node;
import com.google.cloud.tpu.v2.QueuedResource;
import com.google.cloud.tpu.v2.QueuedResource.Tpu.NodeSpec;
import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Fanout;
import dev.respot.deployment.Deployment;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.backend.GoogleBackend;
import dev.respot.gcp.backend.Labels;
import dev.respot.gcp.backend.StartupScript;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.client.RestCalls;
import dev.respot.gcp.vm.Subnets;
import dev.respot.machine.Capacity;
import dev.respot.machine.Network;
import dev.respot.machine.TpuSpec;
import dev.respot.machine.Zone;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Units that are Cloud TPU queued resources, each of one slice or several. */
public final class TpuBackend implements GoogleBackend<TpuSpec> {
  private static final String MEGASCALE_PORT = "8081";

  private final TpuApi tpus;
  private final RestCalls rest;
  private final Deployment deployment;
  private final Fanout fanout;

  public TpuBackend(Connection connection, Deployment deployment, Fanout fanout) {
    this.tpus = new TpuApi(connection);
    this.rest = new RestCalls(connection);
    this.deployment = deployment;
    this.fanout = fanout;
  }

  @Override
  public String name() {
    return TpuSpec.BACKEND;
  }

  @Override
  public Class<TpuSpec> specType() {
    return TpuSpec.class;
  }

  @Override
  public Shape shape(TpuSpec spec) {
    return new Shape(spec.units(), true, null, null);
  }

  /** Within a slice, JAX finds its peers through the metadata server. */
  @Override
  public List<Map<String, String>> variables(TpuSpec spec, List<Unit> all, Unit unit) {
    if (spec.slices() == 1) {
      return List.of(Map.of());
    }
    String coordinator = all.get(0).addresses().stream().findFirst().orElse("");
    return IntStream.range(0, spec.slicesPerUnit())
        .mapToObj(
            node ->
                Map.of(
                    "MEGASCALE_NUM_SLICES",
                    Integer.toString(spec.slices()),
                    "MEGASCALE_SLICE_ID",
                    Integer.toString(unit.slot() * spec.slicesPerUnit() + node),
                    "MEGASCALE_COORDINATOR_ADDRESS",
                    coordinator + ":" + MEGASCALE_PORT,
                    "MEGASCALE_PORT",
                    MEGASCALE_PORT))
        .toList();
  }

  @Override
  public Map<String, UnitStatus> observe(List<Unit> units) {
    return UnitStatus.byName(units, fanout.map(units, this::observe));
  }

  private UnitStatus observe(Unit unit) {
    try {
      TpuStatuses unitStatuses = new TpuStatuses(unit, Instant.now());
      return tpus.get(unit)
          .map(
              resource ->
                  unitStatuses.of(
                      resource,
                      () -> fanout.map(nodeNames(unit, resource), name -> tpus.node(unit, name))))
          .orElse(UnitStatus.of(Presence.ABSENT));
    } catch (ApiError e) {
      return UnitStatus.unobservable(e.getMessage());
    }
  }

  /** Google may give a multislice back as it was asked for, or as one spec for each node. */
  private static List<String> nodeNames(Unit unit, QueuedResource resource) {
    int count =
        resource.getTpu().getNodeSpecList().stream()
            .mapToInt(spec -> Math.max(1, spec.getMultisliceParams().getNodeCount()))
            .sum();
    return count <= 1
        ? List.of(unit.name())
        : IntStream.range(0, count).mapToObj(node -> unit.name() + "-" + node).toList();
  }

  private QueuedResource body(TpuSpec spec, Unit unit, Boot boot) {
    Node.Builder node =
        Node.newBuilder()
            .setAcceleratorType(spec.acceleratorType())
            .setRuntimeVersion(spec.runtimeVersion())
            .putAllLabels(Labels.of(deployment, boot))
            .putMetadata("startup-script", StartupScript.of(unit, boot, ""));
    node.getServiceAccountBuilder().setEmail(boot.serviceAccount()).addScope(Connection.SCOPE);
    Network network = spec.network();
    node.getNetworkConfigBuilder()
        .setEnableExternalIps(requireNonNullElse(network.externalIp(), true));
    network.networkPath(unit.project()).ifPresent(node.getNetworkConfigBuilder()::setNetwork);
    network
        .subnetPath(unit.project(), unit.zone())
        .ifPresent(node.getNetworkConfigBuilder()::setSubnetwork);

    QueuedResource.Builder resource = QueuedResource.newBuilder();
    NodeSpec.Builder nodes =
        resource.getTpuBuilder().addNodeSpecBuilder().setParent(TpuApi.parent(unit)).setNode(node);
    if (spec.slicesPerUnit() == 1) {
      nodes.setNodeId(unit.name());
    } else {
      nodes
          .getMultisliceParamsBuilder()
          .setNodeCount(spec.slicesPerUnit())
          .setNodeIdPrefix(unit.name());
    }
    resource
        .getQueueingPolicyBuilder()
        .getValidUntilDurationBuilder()
        .setSeconds(boot.launchLimit().toSeconds());
    if (unit.capacity() == Capacity.SPOT) {
      resource.setSpot(QueuedResource.Spot.getDefaultInstance());
    } else if (spec.reservation() != null) {
      String name = spec.reservation().name();
      resource.setReservationName(
          name.contains("/") ? name : TpuApi.parent(unit) + "/reservations/" + name);
    }
    return resource.build();
  }

  @Override
  public Outcome ensure(TpuSpec spec, Unit unit, Boot boot) {
    try {
      return tpus.create(unit, body(spec, unit, boot));
    } catch (ApiError e) {
      if (e.status() == 429 && !e.isRateLimit()) {
        return new Outcome.Refused(TpuStatuses.refusal(0, e.getMessage()));
      }
      return e.status() == 409 ? Outcome.ACCEPTED : e.asOutcome();
    }
  }

  @Override
  public Outcome release(Unit unit) {
    try {
      tpus.delete(unit);
      return Outcome.ACCEPTED;
    } catch (ApiError e) {
      // In the middle of a change of state it cannot be deleted yet.
      if (e.status() == 400 || e.status() == 409) {
        return new Outcome.Unknown(e.getMessage());
      }
      return e.status() == 404 ? Outcome.ACCEPTED : e.asOutcome();
    }
  }

  @Override
  public void listOwned(String project, Consumer<Unit> found) {

    try {
      tpus.list(
          project,
          resource -> {
            if (resource.getTpu().getNodeSpecList().stream()
                .anyMatch(
                    spec ->
                        deployment
                            .id()
                            .equals(spec.getNode().getLabelsMap().get(Labels.DEPLOYMENT)))) {
              String[] name = resource.getName().split("/", -1);
              found.accept(Unit.listed(name(), project, new Zone(name[3]), name[5]));
            }
          });
    } catch (ApiError e) {
      throw e.asFault("listing the TPUs of " + project);
    }
  }

  @Override
  public String request(TpuSpec spec, Unit unit, Boot boot) {
    return "POST https://tpu.googleapis.com/v2/%s/queuedResources?queuedResourceId=%s\n%s"
        .formatted(
            TpuApi.parent(unit), unit.name(), StartupScript.abridged(body(spec, unit, boot)));
  }

  @Override
  public Outcome preempt(Unit unit, int node) {
    return rest.preemptLocally(unit, node, "a TPU");
  }

  @Override
  public List<String> ssh(Unit unit, int node, int host) {
    String name =
        ApiError.asking("looking up " + unit.name(), () -> tpus.get(unit))
            .map(resource -> nodeNames(unit, resource).get(node))
            .orElse(unit.name());
    return List.of(
        "gcloud",
        "compute",
        "tpus",
        "tpu-vm",
        "ssh",
        name,
        "--project=" + unit.project(),
        "--zone=" + unit.zone(),
        "--worker=" + host);
  }

  @Override
  public List<Finding> checkRegion(TpuSpec spec, String project, List<Zone> zones) {
    return Stream.concat(
            checkQuota(spec, project, zones.get(0).region()).stream(),
            Subnets.check(rest, project, zones.get(0), spec.network()).stream())
        .toList();
  }

  @Override
  public List<Finding> checkQuota(TpuSpec spec, String project, String region) {
    try {
      listOwned(project, unit -> {});
      return List.of(
          new Finding(
              Finding.Level.NOTE,
              "TPU quota in " + region,
              "the TPU API answers, but does not show quota; see the console's Quotas page"));
    } catch (CloudFault fault) {
      return List.of(
          new Finding(
              Finding.Level.FAIL,
              "the TPU API",
              fault.getMessage() + "; run terraform apply, which enables it"));
    }
  }
}
