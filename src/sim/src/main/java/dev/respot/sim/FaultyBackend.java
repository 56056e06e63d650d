package dev.respot.sim;

import static java.util.Objects.requireNonNull;

import dev.respot.backend.AdoptionRequest;
import dev.respot.backend.Backend;
import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.cloud.CloudFault;
import dev.respot.machine.MachineSpec;
import dev.respot.termination.MachineEvent;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A backend as a handler sees it: unanswered looks, and requests that arrive late or unheard. */
final class FaultyBackend<S extends MachineSpec> implements Backend<S> {
  static final Duration LATEST_ARRIVAL = Duration.ofMinutes(4);

  enum Call {
    LOOK,
    CHANGE
  }

  private final Backend<S> real;
  private final World world;
  private final Set<String> asked = new HashSet<>();

  FaultyBackend(Backend<S> real, World world) {
    this.real = real;
    this.world = world;
  }

  @Override
  public String name() {
    return real.name();
  }

  @Override
  public Class<S> specType() {
    return real.specType();
  }

  @Override
  public Shape shape(S spec) {
    return real.shape(spec);
  }

  @Override
  public List<Map<String, String>> variables(S spec, List<Unit> all, Unit unit) {
    return real.variables(spec, all, unit);
  }

  @Override
  public Map<String, UnitStatus> observe(List<Unit> units) {
    return UnitStatus.byName(units, units.stream().map(this::observe).toList());
  }

  private UnitStatus observe(Unit unit) {
    try {
      world.beforeBackendCall.accept(Call.LOOK);
      return world.network.call(() -> requireNonNull(real.observe(List.of(unit)).get(unit.name())));
    } catch (CloudFault fault) {
      return UnitStatus.unobservable(fault.getMessage());
    }
  }

  @Override
  public Outcome ensure(S spec, Unit unit, Boot boot) {
    world.bill.requested(unit, spec);
    world.ledger.requestSent(
        unit, new Ledger.Request(spec, boot.serviceAccount(), boot.reportKey()));
    if (world.sabotage == Sabotage.UNKNOWN_CALL_NOT_REPEATED
        && !asked.add(unit.requestId("create"))) {
      return Outcome.ACCEPTED;
    }
    return change(
        () -> {
          world.ledger.requestArrived(unit);
          return real.ensure(spec, unit, boot);
        });
  }

  @Override
  public Outcome release(Unit unit) {
    return change(() -> real.release(unit));
  }

  @Override
  public void listOwned(String project, Consumer<Unit> found) {
    world.beforeBackendCall.accept(Call.LOOK);
    world.network.send(() -> real.listOwned(project, found));
  }

  @Override
  public List<AdoptionRequest> claims(String project, @Nullable MachineEvent about) {
    List<AdoptionRequest> claims = real.claims(project, about);
    if (claims.isEmpty()) {
      return claims;
    }
    world.beforeBackendCall.accept(Call.LOOK);
    return world.network.call(() -> claims);
  }

  private Outcome change(Supplier<Outcome> call) {
    try {
      world.beforeBackendCall.accept(Call.CHANGE);
      if (world.random.fires(Fault.REQUEST_LATE)) {
        world.time.after(world.random.upTo(LATEST_ARRIVAL), () -> requireNonNull(call.get()));
        return new Outcome.Unknown("no answer in time");
      }
      return world.network.call(call);
    } catch (CloudFault fault) {
      return new Outcome.Unknown(fault.getMessage());
    }
  }
}
