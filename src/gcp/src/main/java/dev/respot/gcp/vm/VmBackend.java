package dev.respot.gcp.vm;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Operation;
import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.base.BadInput;
import dev.respot.cloud.Fanout;
import dev.respot.deployment.Deployment;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.backend.GoogleBackend;
import dev.respot.gcp.backend.Labels;
import dev.respot.gcp.backend.Rendezvous;
import dev.respot.gcp.backend.StartupScript;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.client.Protos;
import dev.respot.gcp.client.RestCalls;
import dev.respot.machine.VmSpec;
import dev.respot.machine.Zone;
import dev.respot.placement.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Units that are new Compute Engine VMs. */
public final class VmBackend implements GoogleBackend<VmSpec> {

  private final RestCalls rest;
  private final ComputeApi compute;
  private final Deployment deployment;
  private final Fanout fanout;

  public VmBackend(Connection connection, Deployment deployment, Fanout fanout) {
    this.compute = new ComputeApi(connection);
    this.rest = new RestCalls(connection);
    this.deployment = deployment;
    this.fanout = fanout;
  }

  @Override
  public String name() {
    return VmSpec.BACKEND;
  }

  @Override
  public Class<VmSpec> specType() {
    return VmSpec.class;
  }

  @Override
  public Shape shape(VmSpec spec) {
    return new Shape(spec.count(), true, null, null);
  }

  @Override
  public List<Map<String, String>> variables(VmSpec spec, List<Unit> all, Unit unit) {
    String first = all.get(0).addresses().stream().findFirst().orElse(all.get(0).name());
    return List.of(Rendezvous.variables(all.size(), unit.slot(), first));
  }

  @Override
  public void vet(VmSpec spec, String project, List<Zone> zones) {
    try {
      template(spec, project);
    } catch (ApiError e) {
      if (e.isTransient()) {
        throw e.asFault("reading the template " + spec.template());
      }
      throw new BadInput("the template cannot be read (" + e.getMessage() + "); check its name", e);
    }
  }

  private Instance template(VmSpec spec, String project) {
    String name = spec.template();
    if (name == null) {
      return Instance.getDefaultInstance();
    }
    String path =
        name.startsWith("projects/")
            ? name
            : "projects/"
                + project
                + "/"
                + (name.contains("/") ? name : "global/instanceTemplates/" + name);
    JsonNode properties = rest.get("compute", "/compute/v1/" + path).path("properties");
    Instance.Builder instance = Protos.parse(properties, Instance.newBuilder());
    // An instance has these under params.
    properties
        .path("resourceManagerTags")
        .properties()
        .forEach(
            tag ->
                instance
                    .getParamsBuilder()
                    .putResourceManagerTags(tag.getKey(), tag.getValue().asText()));
    return instance.build();
  }

  private JsonNode body(VmSpec spec, Unit unit, Boot boot) {
    return new InstanceBody(spec, unit, boot).over(template(spec, unit.project()), deployment);
  }

  @Override
  public String request(VmSpec spec, Unit unit, Boot boot) {
    return "POST https://compute.googleapis.com%s/instances\n%s"
        .formatted(ComputeApi.zonePath(unit), StartupScript.abridged(body(spec, unit, boot)));
  }

  @Override
  public List<String> ssh(Unit unit, int node, int host) {
    return GoogleBackend.sshToVm(unit, unit.name());
  }

  @Override
  public List<Finding> checkQuota(VmSpec spec, String project, String region) {
    return Quotas.check(rest, project, region, spec.hardware(), spec.count());
  }

  @Override
  public List<Finding> checkExistence(VmSpec spec, String project, List<Zone> zones) {
    List<Finding> findings = new ArrayList<>();
    InstanceBody.bootImage(spec.hardware(), template(spec, project))
        .flatMap(image -> BootImages.check(rest, project, image))
        .ifPresent(findings::add);
    findings.addAll(new ZoneMachineTypes(rest, fanout, project).check(spec.hardware(), zones));
    return findings;
  }

  @Override
  public List<Finding> checkRegion(VmSpec spec, String project, List<Zone> zones) {
    List<Finding> findings =
        new ArrayList<>(
            Quotas.check(rest, project, zones, spec.hardware(), spec.network(), spec.count()));
    if (spec.template() == null || !spec.network().subnets().isEmpty()) {
      Subnets.check(rest, project, zones.get(0), spec.network()).ifPresent(findings::add);
    }
    SpotAdvice.ask(rest, project, zones, spec.hardware(), spec.count()).ifPresent(findings::add);
    return findings;
  }

  @Override
  public Map<String, UnitStatus> observe(List<Unit> units) {
    return UnitStatus.byName(units, fanout.map(units, this::observe));
  }

  private UnitStatus observe(Unit unit) {
    try {
      if (unit.settled() && unit.onlyAwaitsDeletion()) {
        return VmStatuses.of(unit, compute.getState(unit), List::of);
      } else if (unit.settled() && unit.cause() != null) {
        return observeEnded(unit);
      }
      Supplier<List<Operation>> story = () -> compute.operationsOn(unit);
      UnitStatus unitStatus = VmStatuses.of(unit, compute.getState(unit), story);
      boolean vanished =
          unitStatus.is(Presence.ABSENT) && !unit.settled() && unitStatus.machineId() != null;
      return vanished ? VmStatuses.of(unit, compute.getState(unit), story) : unitStatus;
    } catch (ApiError e) {
      return UnitStatus.unobservable(e.getMessage());
    }
  }

  /** Whatever came before a known end is in the operations already, so they need not wait. */
  private UnitStatus observeEnded(Unit unit) {
    AtomicReference<Optional<Instance>> state = new AtomicReference<>();
    AtomicReference<List<Operation>> story = new AtomicReference<>();
    fanout.each(
        List.<Runnable>of(
            () -> state.set(compute.getState(unit)), () -> story.set(compute.operationsOn(unit))),
        Runnable::run);
    return VmStatuses.of(unit, requireNonNull(state.get()), () -> requireNonNull(story.get()));
  }

  @Override
  public Outcome ensure(VmSpec spec, Unit unit, Boot boot) {
    try {
      Refusal refusal = ComputeErrors.refusal(compute.insert(unit, body(spec, unit, boot)));
      return refusal == null ? Outcome.ACCEPTED : new Outcome.Refused(refusal);
    } catch (ApiError e) {
      return e.status() == 409 ? Outcome.ACCEPTED : ComputeErrors.outcome(e);
    }
  }

  @Override
  public Outcome release(Unit unit) {
    try {
      compute.delete(unit);
      return Outcome.ACCEPTED;
    } catch (ApiError e) {
      return e.status() == 404 ? Outcome.ACCEPTED : ComputeErrors.outcome(e);
    }
  }

  @Override
  public void listOwned(String project, Consumer<Unit> found) {

    try {
      compute.listLabelled(
          project,
          Labels.DEPLOYMENT,
          deployment.id(),
          vm -> found.accept(Unit.listed(name(), project, ComputeApi.zoneOf(vm), vm.getName())));
    } catch (ApiError e) {
      throw e.asFault("listing the VMs of " + project);
    }
  }

  @Override
  public Outcome preempt(Unit unit, int node) {
    return compute.simulateMaintenance(unit);
  }
}
