package dev.respot.sim;

import static java.util.Objects.requireNonNull;

import dev.respot.backend.Unit;
import dev.respot.checkpoint.Manifest;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.command.Command.Request;
import dev.respot.command.Receipt;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Change;
import dev.respot.record.Change.Kind;
import dev.respot.task.Policy;
import dev.respot.task.TaskId;
import dev.respot.task.TaskState;
import dev.respot.termination.Reason;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Holds what one task's history says against the ledger, once the run is over. */
record Audit(
    World world, Installation installation, TaskId task, List<Change> changes, Policy policy) {

  private static final Set<Kind> SEARCHING =
      Set.of(Kind.LAUNCHING, Kind.FALLING_BACK, Kind.WAITING_FOR_CAPACITY, Kind.LONG_WAIT);

  void check() {
    for (int i = 0; i < changes.size(); i++) {
      require(changes.get(i).sequence() == i + 1, "its history has a gap at " + (i + 1));
    }
    changes.stream().map(Change::attempt).filter(Objects::nonNull).forEach(this::checkReason);
    changes.stream()
        .filter(change -> change.kind() == Kind.ATTEMPT_ENDED)
        .map(Change::attempt)
        .forEach(this::checkAttempt);
    checkRefusalsAreShared();
    checkCommands();
    checkBudgets();
    checkEnding();
  }

  private void checkReason(AttemptSummary attempt) {
    Reason reason = requireNonNull(attempt.end()).reason();
    Optional<Ledger.Run> run =
        world.ledger.run(installation.settings.paths().orders(task), attempt.number());
    boolean happened =
        attempt.units().stream()
            .anyMatch(unit -> world.ledger.happenedTo(unit.name()).contains(reason));
    boolean isTrue =
        switch (reason) {
          case UNKNOWN -> true;
          case SUCCEEDED -> run.filter(Ledger.Run::succeeded).isPresent();
          case COMMAND_FAILED, OUT_OF_MEMORY ->
              run.filter(it -> it.crash == reason).isPresent()
                  || (reason == Reason.COMMAND_FAILED
                      && world.ledger.hasHungMember(
                          attempt.units().stream().map(Unit::name).toList()));
          case CANCELLED -> wasSent(Command.Verb.CANCEL);
          case STOPPED -> happened || wasSent(Command.Verb.PAUSE) || has(Kind.REASON_CORRECTED);
          case MOVED -> true;
          default -> happened;
        };
    require(
        isTrue, "attempt " + attempt.number() + " is recorded as " + reason + ", which is not so");
    require(
        reason == Reason.SUCCEEDED || run.filter(Ledger.Run::succeeded).isEmpty(),
        "attempt " + attempt.number() + " succeeded, and is recorded as " + reason);
  }

  /** Its manifest, its machine type and its price agree with what happened. */
  private void checkAttempt(AttemptSummary attempt) {
    String which = "attempt " + attempt.number();
    Optional<Manifest> manifest =
        stored(installation.settings.paths().manifest(task, attempt.number()), Manifest.class);
    require(
        manifest.filter(it -> it.reason() == requireNonNull(attempt.end()).reason()).isPresent(),
        "the manifest of " + which + " is missing, or gives another reason");
    String machine =
        world
            .ledger
            .requestFor(attempt.units().get(0).name())
            .map(request -> request.machine().describe())
            .orElse(attempt.machine());
    require(
        machine.equals(attempt.machine()),
        which + " ran on " + machine + ", and is recorded on another type");
    require(
        attempt.price() == null
            || attempt.price().onDemandUsdPerHour()
                == (machine.matches("e2-standard-4|a2-ultragpu-1g|2 x g2-standard-4") ? 18 : 9),
        which + " has the price of another machine type");
  }

  /** In one wait for machines, a zone's refusal is told again only if its reason has changed. */
  private void checkRefusalsAreShared() {
    Map<String, Reason> told = new HashMap<>();
    for (Change change : changes) {
      if (change.refusal() != null) {
        String where =
            requireNonNull(change.placement()).zone()
                + " "
                + change.placement().capacity()
                + " "
                + change.placement().pool();
        require(
            told.put(where, change.refusal().reason()) != change.refusal().reason(),
            "the refusal in " + where + " is told again");
      } else if (change.state() != TaskState.WAITING || !SEARCHING.contains(change.kind())) {
        told.clear();
      }
    }
  }

  private <T> Optional<T> stored(ObjectUri uri, Class<T> type) {
    return new DocumentStore(world.buckets).get(uri, type);
  }

  /** Each applies once, and never after one that was sent later. */
  private void checkCommands() {
    List<String> order = installation.sent.stream().map(Request::id).toList();
    int last = -1;
    for (Change change : changes) {
      if (change.command() != null) {
        require(
            order.indexOf(change.command()) > last,
            "command " + change.command() + " applied twice, or out of order");
        last = order.indexOf(change.command());
        require(
            stored(installation.settings.paths().receipt(change.command()), Receipt.class)
                .filter(receipt -> receipt.refusal() == null)
                .isPresent(),
            "command " + change.command() + " was applied, and not answered so");
      }
    }
  }

  private void checkBudgets() {
    int failures = 0;
    boolean hasCause = false;
    for (Change change : changes) {
      Reason reason =
          change.attempt() == null ? null : requireNonNull(change.attempt().end()).reason();
      if (change.kind() == Kind.COMMAND_ACCEPTED) {
        failures = 0;
      }
      failures +=
          reason == Reason.COMMAND_FAILED ? 1 : change.kind() == Kind.CHECKPOINT_SET_ASIDE ? -1 : 0;
      require(
          change.kind() != Kind.ATTEMPT_BEGAN || failures <= policy.maxFailures(),
          "it ran again past maxFailures");
      hasCause |=
          change.kind() == Kind.LAUNCH_REFUSED
              || change.message().contains("PREEMPTED")
              || policy.onDemandAfterPreemptions() == null;
      require(
          change.kind() != Kind.FALLING_BACK || (hasCause && policy.fallback() != null),
          "it fell back without cause or leave");
    }
  }

  private void checkEnding() {
    TaskState state = changes.get(changes.size() - 1).state();
    require(state.isFinished(), "it was left " + state);
    require(
        state != TaskState.CANCELLED || wasSent(Command.Verb.CANCEL), "it was cancelled unasked");
    List<Reason> reasons =
        changes.stream()
            .map(Change::attempt)
            .filter(Objects::nonNull)
            .map(attempt -> requireNonNull(attempt.end()).reason())
            .toList();
    require(
        state != TaskState.FAILED
            || reasons.contains(Reason.COMMAND_FAILED)
            || reasons.contains(Reason.OUT_OF_MEMORY),
        "it failed through no fault of its own");
  }

  private boolean has(Kind kind) {
    return changes.stream().anyMatch(change -> change.kind() == kind);
  }

  private boolean wasSent(Command.Verb verb) {
    return installation.sent.stream()
        .anyMatch(request -> request.verb() == verb && request.task().equals(task));
  }

  private void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new Violation("task " + task.path() + ": " + otherwise);
    }
  }
}
