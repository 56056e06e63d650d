package dev.respot.decide.phase;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.backend.Unit;
import dev.respot.backend.UnitName;
import dev.respot.base.Durations;
import dev.respot.decide.policy.MoveTiming;
import dev.respot.decide.policy.TaskOffers;
import dev.respot.deployment.Timings;
import dev.respot.machine.Capacity;
import dev.respot.placement.CapacitySearch;
import dev.respot.placement.ChosenOffer;
import dev.respot.placement.FallbackRules;
import dev.respot.placement.OfferChoice;
import dev.respot.placement.OfferChooser;
import dev.respot.placement.Placement;
import dev.respot.placement.Refusal;
import dev.respot.record.Change.Kind;
import dev.respot.record.Forecast;
import dev.respot.record.Launch;
import dev.respot.record.Phrases;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskSpec;
import dev.respot.task.TaskState;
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
  static TaskRecord launch(TaskRecord record, DecisionContext context) {
    Launch next = record.next();
    CapacitySearch search = record.search();
    if ((next != null && next.isWhole()) || search.isPausing(context.now())) {
      return record;
    }
    record =
        record.withSearch(
            search
                .withSince(requireNonNullElse(search.since(), context.now()))
                .resumed(search.rounds() + 1));
    if (next != null) {
      return fill(record, next, context);
    }
    TaskOffers offers = new TaskOffers(record, context.seen(), context.timings());
    OfferChooser chooser = offers.chooser();
    OfferChoice advice = chooser.advise(context.now());
    TaskRecord warned = warnOfDeadline(record, advice, context);
    return advice.tries().stream()
        .findFirst()
        .map(chosen -> fill(warned, chosen, context))
        .orElseGet(() -> waitOrFail(warned, offers, chooser, context));
  }

  /** Requests machines beside a healthy attempt, if the cost policy wants it elsewhere. */
  static TaskRecord move(TaskRecord record, DecisionContext context) {
    if (record.search().isPausing(context.now())) {
      return record;
    }
    CapacitySearch search = record.search().resumed(0);
    OfferChooser chooser =
        new TaskOffers(record.withSearch(search), context.seen(), context.timings()).chooser();
    OfferChoice advice =
        chooser.isPlanned(context.now())
            ? chooser.advise(context.now())
            : new OfferChoice(List.of(), false);
    TaskRecord warned = warnOfDeadline(record.withSearch(search), advice, context);
    Instant later = context.now().plus(context.timings().scanEvery());
    return advice.tries().stream()
        .findFirst()
        .filter(
            chosen ->
                MoveTiming.isTimely(warned, chosen.placement(), context.now(), context.timings()))
        .map(chosen -> fill(warned, chosen, context))
        .orElseGet(
            () ->
                search.refused().isEmpty() ? warned : warned.withSearch(search.withRetryAt(later)));
  }

  private static TaskRecord warnOfDeadline(
      TaskRecord record, OfferChoice advice, DecisionContext context) {
    Instant now = context.now();
    Instant deadline = record.spec().costSpec().deadline();
    Optional<Instant> finish =
        Forecast.finish(record, now, context.timings()).filter(any -> advice.deadlineAtRisk());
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
        .emit(Kind.DEADLINE_AT_RISK, now, message);
  }

  private static TaskRecord fill(TaskRecord record, ChosenOffer chosen, DecisionContext context) {
    return fill(
        record,
        Launch.of(chosen.offer(), chosen.why(), context.now(), List.of(), context.shape().units()),
        context);
  }

  /** Names a unit for each empty slot of the launch. */
  private static TaskRecord fill(TaskRecord record, Launch launch, DecisionContext context) {
    Instant now = context.now();
    TaskSpec spec = record.spec();
    Placement placement = launch.placement();
    String borrowed = context.shape().borrowed();
    Map<Integer, Unit> bySlot = new TreeMap<>();
    launch.units().forEach(unit -> bySlot.put(unit.slot(), unit));
    int serial = record.serial();
    for (int slot = 0; slot < launch.size(); slot++) {
      if (!bySlot.containsKey(slot)) {
        String name =
            requireNonNullElse(
                borrowed, new UnitName(record.id(), context.deploymentId(), ++serial).toString());
        Unit unit =
            Unit.requested(
                spec.machine().backend(),
                requireNonNull(spec.project()),
                placement,
                name,
                slot,
                now);
        bySlot.put(
            slot, unit.withBorrowed(borrowed != null).withCluster(context.shape().cluster()));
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
        : record.emit(
            fallsBack ? Kind.FALLING_BACK : Kind.LAUNCHING,
            now,
            message,
            change -> change.withPlacement(placement));
  }

  private static TaskRecord waitOrFail(
      TaskRecord record, TaskOffers offers, OfferChooser chooser, DecisionContext context) {
    Instant now = context.now();
    Timings timings = context.timings();
    CapacitySearch search = record.search().queuing(offers.isQueued(), now);
    boolean planned = chooser.isPlanned(now);
    FallbackRules rules = chooser.rules().withSearch(search);
    List<Refusal> refusals =
        search.refused().stream().map(CapacitySearch.Refused::refusal).toList();
    if (!rules.policy().spot() && rules.policy().fallback() == null) {
      return record.comingTo(
          TaskState.FAILED, "The task may use no Spot, and policy.maxOnDemandHours is used up.");
    } else if (!refusals.isEmpty()
        && (!planned || refusals.size() >= offers.pools())
        && refusals.stream().allMatch(refusal -> refusal.reason() == Reason.LAUNCH_FAILED)) {
      return record.comingTo(
          TaskState.FAILED,
          "Every zone refused the request: " + Phrases.clause(refusals.get(0).detail()) + ".");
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
                            planned && record.spec().costSpec().hasDeadline()
                                ? " at a price worth paying"
                                : "",
                            Durations.format(waited)));
    String message =
        lack + "; trying again in " + Durations.format(Duration.between(now, retryAt)) + ".";
    record = record.withSearch(search.withRetryAt(retryAt).withLongWaitTold(longWait));
    if (longWait && !search.longWaitTold()) {
      return record.emit(Kind.LONG_WAIT, now, message);
    }
    return search.rounds() == 0
        ? record.emit(Kind.WAITING_FOR_CAPACITY, now, message)
        : record.withNote(message);
  }
}
