package dev.respot.gcp.vm;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.cloud.compute.v1.Instance;
import com.google.cloud.compute.v1.Items;
import com.google.cloud.compute.v1.Metadata;
import com.google.cloud.compute.v1.Operation;
import dev.respot.backend.AdoptionRequest;
import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.base.BadInput;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.cloud.Json;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.backend.GoogleBackend;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.client.GoogleRefusals;
import dev.respot.gcp.client.Protos;
import dev.respot.gcp.client.RestCalls;
import dev.respot.machine.AdoptedSpec;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.placement.Refusal;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A unit that is one run of the user's own VM, from a start to an end. It is never deleted. */
public final class AdoptedBackend implements GoogleBackend<AdoptedSpec> {
  private static final String LABEL = "respot";
  private static final String KEEP_ALIVE = "keep-alive";
  private static final String RESUME_FROM = "respot-resume-from";
  private static final String RESUME_STEP = "respot-resume-step";

  private final ComputeApi compute;
  private final RestCalls rest;

  public AdoptedBackend(Connection connection) {
    this.compute = new ComputeApi(connection);
    this.rest = new RestCalls(connection);
  }

  @Override
  public String name() {
    return AdoptedSpec.BACKEND;
  }

  @Override
  public Class<AdoptedSpec> specType() {
    return AdoptedSpec.class;
  }

  @Override
  public Shape shape(AdoptedSpec spec) {
    return new Shape(1, false, spec.name(), null);
  }

  @Override
  public void vet(AdoptedSpec spec, String project, List<Zone> zones) {
    Unit unit = Unit.listed(name(), project, zones.get(0), spec.name());
    Instance vm =
        ApiError.asking("looking up " + spec.name(), () -> compute.get(unit))
            .orElseThrow(
                () ->
                    new BadInput(
                        "there is no VM "
                            + spec.name()
                            + " in "
                            + zones.get(0)
                            + "; check its name and zone"));
    Optional<String> objection = Ownership.objection(vm);
    if (objection.isPresent()) {
      throw new BadInput(objection.get());
    }
  }

  @Override
  public Map<String, UnitStatus> observe(List<Unit> units) {
    return UnitStatus.byName(units, units.stream().map(this::observe).toList());
  }

  private UnitStatus observe(Unit unit) {
    try {
      // Operations first: a start that they show as done is then sure to show in the VM too.
      List<Operation> operations = compute.operationsOn(unit);
      return AdoptedStatuses.of(unit, compute.get(unit), operations);
    } catch (ApiError e) {
      return UnitStatus.unobservable(e.getMessage());
    }
  }

  /** An edit takes a moment, so each call does one thing, and the next look does the next. */
  @Override
  public Outcome ensure(AdoptedSpec spec, Unit unit, Boot boot) {
    try {
      Instance vm = compute.get(unit).orElse(null);
      Optional<String> objection =
          vm == null ? Optional.of("the VM no longer exists") : Ownership.objection(vm);
      if (vm == null || objection.isPresent()) {
        return new Outcome.Refused(
            GoogleRefusals.inZone(Reason.LAUNCH_FAILED, objection.orElseThrow()));
      } else if (!AdoptedStatuses.of(vm).is(Presence.STOPPED)
          || AdoptedStatuses.isGoogleRestarting(vm, compute.operationsOn(unit))) {
        return Outcome.ACCEPTED;
      }
      Metadata metadata = withResume(vm.getMetadata(), boot.resume());
      if (spec.allowEdits() && !metadata.equals(vm.getMetadata())) {
        return setMetadata(unit, metadata);
      } else if (spec.allowEdits() && unit.capacity() == Capacity.ON_DEMAND && isSpot(vm)) {
        switchToOnDemand(unit, vm);
      } else {
        Refusal refusal = ComputeErrors.refusal(compute.start(unit));
        return refusal == null ? Outcome.ACCEPTED : new Outcome.Refused(refusal);
      }
      return Outcome.ACCEPTED;
    } catch (ApiError e) {
      return e.status() == 412 ? new Outcome.Unknown(e.getMessage()) : ComputeErrors.outcome(e);
    }
  }

  private Outcome setMetadata(Unit unit, Metadata metadata) {
    try {
      compute.setMetadata(unit, metadata);
      return Outcome.ACCEPTED;
    } catch (ApiError e) {
      if (e.status() != 403 || e.isTransient()) {
        throw e;
      }
      String fix =
          "add the VM's service account to allowed_service_accounts, or adopt it without edits: ";
      return new Outcome.Refused(GoogleRefusals.inZone(Reason.LAUNCH_FAILED, fix + e.getMessage()));
    }
  }

  private static boolean isSpot(Instance vm) {
    return vm.getScheduling().getPreemptible()
        || vm.getScheduling().getProvisioningModel().equals("SPOT");
  }

  private static Metadata withResume(Metadata metadata, @Nullable ResumePoint resume) {
    Map<String, String> wanted = new TreeMap<>();
    if (resume != null) {
      wanted.put(RESUME_FROM, resume.uri());
      wanted.put(RESUME_STEP, resume.step() == null ? "" : resume.step().toString());
    }
    Map<String, String> has = new TreeMap<>();
    Metadata.Builder edited = metadata.toBuilder().clearItems();
    for (Items item : metadata.getItemsList()) {
      if (item.getKey().equals(RESUME_FROM) || item.getKey().equals(RESUME_STEP)) {
        has.put(item.getKey(), item.getValue());
      } else {
        edited.addItems(item);
      }
    }
    wanted.forEach((key, value) -> edited.addItems(Items.newBuilder().setKey(key).setValue(value)));
    return has.equals(wanted) ? metadata : edited.build();
  }

  /** Google wants the termination action cleared with a null, which the client cannot send. */
  private void switchToOnDemand(Unit unit, Instance vm) {
    ObjectNode scheduling =
        Json.MAPPER
            .createObjectNode()
            .put("preemptible", false)
            .put("provisioningModel", "STANDARD")
            .putNull("instanceTerminationAction");
    if (Protos.lastPart(vm.getMachineType()).startsWith("e2-")) {
      scheduling.put("onHostMaintenance", "MIGRATE");
    }
    rest.post("compute", ComputeApi.path(unit) + "/setScheduling", scheduling);
  }

  @Override
  public Outcome release(Unit unit) {
    return Outcome.ACCEPTED;
  }

  @Override
  public void listOwned(String project, Consumer<Unit> found) {}

  @Override
  public List<AdoptionRequest> claims(String project, @Nullable MachineEvent about) {
    List<Instance> labelled = new ArrayList<>();
    try {
      if (about == null) {
        compute.listLabelled(project, LABEL, KEEP_ALIVE, labelled::add);
      } else if (about.machine() != null
          && about.machine().matches("[-a-z0-9]+")
          && about.zone() != null
          && Zone.isValid(about.zone())) {
        compute
            .get(Unit.listed(name(), project, new Zone(about.zone()), about.machine()))
            .filter(vm -> KEEP_ALIVE.equals(vm.getLabelsMap().get(LABEL)))
            .ifPresent(labelled::add);
      }
      return labelled.stream().flatMap(vm -> claim(project, vm).stream()).toList();
    } catch (ApiError e) {
      if (e.isTransient() || about == null) {
        throw e.asFault("looking for labelled VMs in " + project);
      }
      return List.of(); // Redelivery would not help, and the sweep reports it.
    }
  }

  /** It goes by the VM's own story and not by the event, so an old event starts nothing. */
  private Optional<AdoptionRequest> claim(String project, Instance vm) {
    UnitStatus unitStatus = AdoptedStatuses.of(vm);
    if (!(unitStatus.isDown() || unitStatus.is(Presence.STOPPING))
        || Ownership.objection(vm).isPresent()) {
      return Optional.empty();
    }
    Unit unit =
        Unit.listed(name(), project, ComputeApi.zoneOf(vm), vm.getName())
            .withBorrowed(true)
            .withMachineId(unitStatus.machineId());
    List<Operation> operations = compute.operationsOn(unit);
    return AdoptedStatuses.lastEnd(operations)
        .filter(
            end ->
                end.reason().isCloudsDoing()
                    && end.reason() != Reason.TIME_LIMIT
                    && !AdoptedStatuses.isGoogleRestarting(vm, operations))
        .map(
            end ->
                new AdoptionRequest(
                    new AdoptedSpec(vm.getName(), false), unit.withRequestedAt(end.at())));
  }

  @Override
  public String request(AdoptedSpec spec, Unit unit, Boot boot) {
    return "POST https://compute.googleapis.com" + ComputeApi.path(unit) + "/start\n{ }";
  }

  @Override
  public Outcome preempt(Unit unit, int node) {
    return compute.simulateMaintenance(unit);
  }

  @Override
  public List<String> ssh(Unit unit, int node, int host) {
    return GoogleBackend.sshToVm(unit, unit.name());
  }

  @Override
  public List<Finding> checkQuota(AdoptedSpec spec, String project, String region) {
    return List.of(
        new Finding(
            Finding.Level.NOTE,
            "quota in " + region,
            "an existing VM needs only the quota that it has run with"));
  }
}
