package dev.respot.reconcile;

import static java.util.Objects.requireNonNull;

import dev.respot.backend.Sighting;
import dev.respot.backend.Unit;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.Findings;
import dev.respot.checkpoint.Survey;
import dev.respot.cloud.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Log;
import dev.respot.cloud.ObjectUri;
import dev.respot.lifecycle.Attempt;
import dev.respot.lifecycle.Decision;
import dev.respot.lifecycle.Observation;
import dev.respot.lifecycle.ObservationBuilder;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.placement.Refusal;
import dev.respot.task.CheckpointSpec;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Reason;
import dev.respot.termination.Report;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Looks at the cloud on behalf of one decision. It changes nothing. */
record Observer(Ports ports, Settings settings) {

  /** Looks at the task; {@code refusals} are the cloud's immediate answers, by unit name. */
  Observation observe(
      TaskRecord record, @Nullable MachineEvent event, Map<String, Refusal> refusals) {
    Observation blank = Observation.at(ports.clock().instant()).withEvent(event);
    ObservationBuilder builder = ObservationBuilder.builder(blank);
    // A backend that is told of an end can ask for its story at once.
    List<Unit> units = record.units().stream().map(blank::withEvidence).toList();
    List<Runnable> first = new ArrayList<>();
    List<Runnable> then = new ArrayList<>();
    first.add(() -> builder.sightings(sightings(units, refusals)));
    Attempt attempt = record.attempt();
    if (attempt != null && attempt.ordered()) {
      // Rule 1: an attempt that has an end may be closed in this pass, which takes its last word:
      // reports, and then checkpoints, that were read after its machines were seen to be down.
      (attempt.end() == null ? first : then)
          .addAll(readsOfAgents(builder, record, attempt, blank.now()));
    }
    if (record.wantsToRun() && record.spec().economy().isPlanned()) {
      NewsBoard board = new NewsBoard(ports.store(), settings.paths());
      first.add(() -> builder.news(board.read(record.spec().machine().describe())));
    }
    ports.fanout().each(first, Runnable::run);
    ports.fanout().each(then, Runnable::run);
    Observation seen = builder.build();
    return Decision.needsSurvey(record, seen, settings.timings()) ? withSurvey(seen, record) : seen;
  }

  private Map<String, Sighting> sightings(List<Unit> units, Map<String, Refusal> refusals) {
    Map<String, Sighting> sightings = ports.backends().observe(units);
    refusals.forEach(
        (unit, refusal) ->
            sightings.computeIfPresent(
                unit,
                (name, seen) ->
                    seen.showsRequest() || isUncertain(seen, refusal)
                        ? seen
                        : seen.withRefusal(refusal)));
    return sightings;
  }

  /** A unit that cannot be seen may be there, unless the request could never have worked. */
  private static boolean isUncertain(Sighting seen, Refusal refusal) {
    return seen.is(Sighting.Presence.UNOBSERVABLE) && refusal.reason() != Reason.LAUNCH_FAILED;
  }

  private List<Runnable> readsOfAgents(
      ObservationBuilder builder, TaskRecord record, Attempt attempt, Instant now) {
    Paths paths = settings.paths();
    SignedReports signed = new SignedReports(ports.store(), ports.log());
    List<Runnable> reads = new ArrayList<>();
    reads.add(
        () ->
            builder.reports(
                seated(
                    signed.read(paths.reports(record.id(), attempt.number()), record.reportKey()),
                    attempt)));
    if (attempt.end() != null || attempt.startedAt() == null || attempt.revision() > 0) {
      Advancing orders = new Advancing(ports.store(), paths.orders(record.id()));
      reads.add(() -> builder.ordersSequence(orders.sequence()));
    } else {
      // A command has started, so its orders were there.
      builder.ordersSequence(attempt.ordersSequence());
    }
    if (attempt.end() == null
        && !now.isBefore(attempt.beganAt().plus(settings.timings().silenceLimit()))) {
      ObjectUri folder = paths.heartbeats(record.id(), attempt.number());
      reads.add(
          () ->
              builder.heartbeats(
                  seated(signed.read(folder, record.reportKey()), attempt).values().stream()
                      .collect(Collectors.toMap(Report::member, Report::at))));
    }
    return reads;
  }

  /** Leaves out what a unit said before it was replaced. */
  private static Map<Integer, Report> seated(Map<Integer, Report> reports, Attempt attempt) {
    Set<String> units = attempt.units().stream().map(Unit::name).collect(Collectors.toSet());
    Map<Integer, Report> seated = new TreeMap<>(reports);
    seated.values().removeIf(report -> !units.contains(report.unit()));
    return seated;
  }

  private Observation withSurvey(Observation seen, TaskRecord record) {
    CheckpointSpec checkpoints = record.spec().checkpoints();
    if (checkpoints == null) {
      return seen.withFindings(Findings.NONE);
    }
    try {
      return seen.withFindings(survey(record, checkpoints));
    } catch (BadInput e) {
      return seen.withUnreadable(e.getMessage());
    } catch (CloudFault fault) {
      if (fault.kind() == CloudFault.Kind.DENIED) {
        return seen.withUnreadable(fault.getMessage());
      }
      // No findings is not "no checkpoints": the decision waits for a later look.
      Map<String, String> fields = Map.of("task", record.id().name());
      ports.log().write(Log.Severity.WARNING, "survey_failed", fault.getMessage(), fields);
      return seen;
    }
  }

  private Findings survey(TaskRecord record, CheckpointSpec checkpoints) {
    Attempt attempt = record.attempt();
    Choice choice = record.progress().choice();
    if (attempt == null) {
      return Survey.beforeAttempt(ports.store(), checkpoints, choice);
    }
    return attempt.awaitsResumeCheck()
        ? Survey.afterResuming(
            ports.store(), checkpoints, choice, requireNonNull(attempt.resume()), attempt.beganAt())
        : Survey.take(ports.store(), checkpoints, choice);
  }
}
