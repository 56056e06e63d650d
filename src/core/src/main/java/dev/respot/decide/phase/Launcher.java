package dev.respot.decide.phase;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Unit;
import dev.respot.backend.UnitName;
import dev.respot.cloud.Capacity;
import dev.respot.cloud.Durations;
import dev.respot.decide.policy.MoveTiming;
import dev.respot.decide.policy.Shortlist;
import dev.respot.lifecycle.Change.Kind;
import dev.respot.lifecycle.Forecast;
import dev.respot.lifecycle.Launch;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.lifecycle.Words;
import dev.respot.placement.Advice;
import dev.respot.placement.ChosenOffer;
import dev.respot.placement.FallbackRules;
import dev.respot.placement.OfferChooser;
import dev.respot.placement.Placement;
import dev.respot.placement.Refusal;
import dev.respot.placement.Search;
import dev.respot.task.TaskSpec;
import dev.respot.task.TaskState;
import dev.respot.task.Timings;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Places the next launch and plans its units. */
final class Launcher {
  private Launcher() {}

  /** Requests the machines that the task lacks, unless it is between two rounds of zones. */
  static TaskRecord launch(TaskRecord record, Pass pass) {
    Launch next = record.next();
    Search search = record.search();
    if ((next != null && next.isWhole()) || search.isPausing(pass.now())) {
      return record;
    }
    record =
        record.withSearch(
            search
                .withSince(requireNonNullElse(search.since(), pass.now()))
                .resumed(search.rounds() + 1));
    if (next != null) {
      return fill(record, next, pass);
    }
    Shortlist offers = new Shortlist(record, pass.seen(), pass.timings());
    OfferChooser chooser = offers.chooser();
    Advice advice = chooser.advise(pass.now());
    TaskRecord warned = warnOfDeadline(record, advice, pass);
    return advice.tries().stream()
        .findFirst()
        .map(chosen -> fill(warned, chosen, pass))
        .orElseGet(() -> waitOrFail(warned, offers, chooser, pass));
  }

  /** Requests machines beside a healthy attempt, if the cost policy wants it elsewhere. */
  static TaskRecord move(TaskRecord record, Pass pass) {
    if (record.search().isPausing(pass.now())) {
      return record;
    }
    Search search = record.search().resumed(0);
    OfferChooser chooser =
        new Shortlist(record.withSearch(search), pass.seen(), pass.timings()).chooser();
    Advice advice =
        chooser.isPlanned(pass.now()) ? chooser.advise(pass.now()) : new Advice(List.of(), false);
    TaskRecord warned = warnOfDeadline(record.withSearch(search), advice, pass);
    Instant later = pass.now().plus(pass.timings().surveyEvery());
    return advice.tries().stream()
        .findFirst()
        .filter(
            chosen -> MoveTiming.isTimely(warned, chosen.placement(), pass.now(), pass.timings()))
        .map(chosen -> fill(warned, chosen, pass))
        .orElseGet(
            () ->
                search.refused().isEmpty() ? warned : warned.withSearch(search.withRetryAt(later)));
  }

  private static TaskRecord warnOfDeadline(TaskRecord record, Advice advice, Pass pass) {
    Instant now = pass.now();
    Instant deadline = record.spec().economy().deadline();
    Optional<Instant> finish =
        Forecast.finish(record, now, pass.timings()).filter(any -> advice.deadlineAtRisk());
    if (record.budgets().deadlineTold() || deadline == null || finish.isEmpty()) {
      return record;
    }
    String message =
        finish.get().isAfter(deadline)
            ? "The deadline cannot be met: at best the task ends "
                + Durations.format(Duration.between(deadline, finish.get()))
                + " after it."
            : "The deadline is at risk: one preemption would put it out of reach.";
    return record
        .withBudgets(record.budgets().withDeadlineTold(true))
        .tell(Kind.DEADLINE_AT_RISK, now, message);
  }

  private static TaskRecord fill(TaskRecord record, ChosenOffer chosen, Pass pass) {
    return fill(
        record,
        Launch.of(chosen.offer(), chosen.why(), pass.now(), List.of(), pass.shape().units()),
        pass);
  }

  /** Names a unit for each empty slot of the launch. */
  private static TaskRecord fill(TaskRecord record, Launch launch, Pass pass) {
    Instant now = pass.now();
    TaskSpec spec = record.spec();
    Placement placement = launch.placement();
    String borrowed = pass.shape().borrowed();
    Map<Integer, Unit> bySlot = new TreeMap<>();
    launch.units().forEach(unit -> bySlot.put(unit.slot(), unit));
    int serial = record.serial();
    for (int slot = 0; slot < launch.size(); slot++) {
      if (!bySlot.containsKey(slot)) {
        String name =
            requireNonNullElse(
                borrowed, new UnitName(record.id(), pass.deploymentId(), ++serial).toString());
        Unit unit =
            Unit.requested(
                spec.machine().backend(),
                requireNonNull(spec.project()),
                placement,
                name,
                slot,
                now);
        bySlot.put(slot, unit.withBorrowed(borrowed != null).withCluster(pass.shape().cluster()));
      }
    }
    String what =
        launch.isHeld()
            ? "a replacement for " + (serial - record.serial())
            : launch.offer().machine().describe();
    String message = "Requesting " + what + ". " + placement.why();
    boolean fallsBack =
        placement.capacity() != Capacity.SPOT && spec.policy().spot() && !launch.isHeld();
    record = record.withSerial(serial).withNext(launch.withUnits(List.copyOf(bySlot.values())));
    // Asking again where it was refused is no news.
    return record.search().lastReasonAt(placement).isPresent()
        ? record.withNote(message)
        : record.tell(
            fallsBack ? Kind.FALLING_BACK : Kind.LAUNCHING,
            now,
            message,
            change -> change.withPlacement(placement));
  }

  private static TaskRecord waitOrFail(
      TaskRecord record, Shortlist offers, OfferChooser chooser, Pass pass) {
    Instant now = pass.now();
    Timings timings = pass.timings();
    Search search = record.search().queuing(offers.isQueued(), now);
    boolean planned = chooser.isPlanned(now);
    FallbackRules rules =
        new FallbackRules(chooser.rules().policy(), chooser.rules().preemptions(), search);
    List<Refusal> refusals = search.refused().stream().map(Search.Refused::refusal).toList();
    if (!rules.policy().spot() && rules.policy().fallback() == null) {
      return record.comingTo(
          TaskState.FAILED, "The task may use no Spot, and policy.maxOnDemandHours is used up.");
    } else if (!refusals.isEmpty()
        && (!planned || refusals.size() >= offers.pools())
        && refusals.stream().allMatch(refusal -> refusal.reason() == Reason.LAUNCH_FAILED)) {
      return record.comingTo(
          TaskState.FAILED,
          "Every zone refused the request: " + Words.clause(refusals.get(0).detail()) + ".");
    }
    Instant retryAt = rules.retryAt(timings, now);
    Duration waited = Duration.between(requireNonNull(search.since()), now);
    boolean longWait = waited.compareTo(timings.longWait()) >= 0;
    boolean quota = refusals.stream().anyMatch(refusal -> refusal.reason() == Reason.QUOTA);
    boolean onlyQuota =
        quota && refusals.stream().allMatch(refusal -> refusal.reason() == Reason.QUOTA);
    String lack =
        offers
            .whyNone()
            .map(why -> "There is no offer to try: " + why)
            .orElse(
                onlyQuota
                    ? "The project has had no quota free for " + Durations.format(waited)
                    : "No zone has had %s%s for %s"
                        .formatted(
                            quota ? "both quota and capacity" : "capacity",
                            planned ? " at a price worth paying" : "",
                            Durations.format(waited)));
    String message =
        lack + "; trying again in " + Durations.format(Duration.between(now, retryAt)) + ".";
    record = record.withSearch(search.withRetryAt(retryAt).withLongWaitTold(longWait));
    if (longWait && !search.longWaitTold()) {
      return record.tell(Kind.LONG_WAIT, now, message);
    }
    return search.rounds() == 0
        ? record.tell(Kind.WAITING_FOR_CAPACITY, now, message)
        : record.withNote(message);
  }
}
