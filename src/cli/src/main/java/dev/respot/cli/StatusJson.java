package dev.respot.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.backend.Unit;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectUri;
import dev.respot.lifecycle.AttemptSummary;
import dev.respot.lifecycle.Change;
import dev.respot.lifecycle.ResumeCheck;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.reconcile.TaskHistory;
import dev.respot.termination.Termination;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A task's status as scripts read it. Fields may be added, never renamed or left out. */
final class StatusJson {
  private StatusJson() {}

  static ObjectNode of(TaskHistory history, Client client) {
    TaskRecord record = history.record();
    ObjectNode status =
        Json.MAPPER
            .createObjectNode()
            .put("name", record.id().name())
            .put("uid", record.id().uid())
            .put("state", record.state().name())
            .put("message", record.note())
            .put("next", Outlook.of(record))
            .put("submittedAt", record.submittedAt().toString());
    Bill bill = Bill.of(history, client.settings.timings(), Instant.now());
    status
        .put("spotHours", bill.usage().spot().toMillis() / 3_600_000.0)
        .put("onDemandHours", bill.usage().onDemand().toMillis() / 3_600_000.0)
        .put("costUsd", bill.priced() ? bill.usage().usd() : null)
        .put("savedUsd", bill.priced() ? bill.savedUsd() : null)
        .put("deadline", Show.text(record.spec().economy().deadline()))
        .put("expectedFinish", Show.text(bill.expectedFinish()));
    record.spec().labels().forEach(status.putObject("labels")::put);
    ArrayNode attempts = status.putArray("attempts");
    for (AttemptSummary attempt : history.attempts()) {
      boolean closed = record.attempt() == null || record.attempt().number() != attempt.number();
      ObjectUri manifest = closed ? client.paths.manifest(record.id(), attempt.number()) : null;
      attempts.add(attempt(attempt).put("manifest", Show.text(manifest)));
    }
    ArrayNode refusals = status.putArray("refusedLaunches");
    for (Change change : history.refusals()) {
      refusals
          .addObject()
          .put("at", change.at().toString())
          .put("zone", requireNonNull(change.placement()).zone().name())
          .put("capacity", change.placement().capacity().name())
          .put("reason", requireNonNull(change.refusal()).reason().name())
          .put("detail", change.refusal().detail());
    }
    ArrayNode machines = status.putArray("machines");
    record.units().forEach(unit -> machines.add(machine(unit)));
    return status;
  }

  private static ObjectNode attempt(AttemptSummary attempt) {
    Optional<Termination> end = Optional.ofNullable(attempt.end());
    ResumePoint from = attempt.resumedFrom();
    ObjectNode json =
        Json.MAPPER
            .createObjectNode()
            .put("number", attempt.number())
            .put("zone", attempt.zone().name())
            .put("capacity", attempt.capacity().name())
            .put("reason", end.map(each -> each.reason().name()).orElse(null))
            .put("resumedFromStep", from == null ? null : from.step())
            .put("resumedFrom", from == null ? null : from.uri())
            .put("resumeCheck", attempt.resumed().map(ResumeCheck::name).orElse(null))
            .put("resumedUnchecked", from != null && from.unchecked())
            .put("evidence", end.map(Termination::evidence).orElse(null))
            .put("operation", end.map(Termination::operation).orElse(null))
            .put("exitCode", end.map(Termination::exitCode).orElse(null))
            .put(
                "detectionSeconds",
                detection(attempt).map(time -> time.toMillis() / 1000.0).orElse(null))
            .put("placement", attempt.why())
            .put("machineType", attempt.machine())
            .put("machine", attempt.units().get(0).name())
            .put("machineId", attempt.units().get(0).machineId())
            .put("startedAt", Show.text(attempt.startedAt()))
            .put("endedAt", end.map(each -> each.at().toString()).orElse(null));
    json.set("checkpoint", Json.MAPPER.valueToTree(attempt.checkpoint()));
    json.set("rejected", Json.MAPPER.valueToTree(attempt.refused()));
    json.set(
        "lastLines", Json.MAPPER.valueToTree(end.map(Termination::lastLines).orElse(List.of())));
    return json;
  }

  /** From the end, by the evidence's clock, to respot's knowing of it. */
  static Optional<Duration> detection(AttemptSummary attempt) {
    return attempt.end() == null || attempt.detectedAt() == null
        ? Optional.empty()
        : Optional.of(Duration.between(attempt.end().at(), attempt.detectedAt()))
            .map(time -> time.isNegative() ? Duration.ZERO : time);
  }

  private static ObjectNode machine(Unit unit) {
    return Json.MAPPER
        .createObjectNode()
        .put("name", unit.name())
        .put("project", unit.project())
        .put("zone", unit.zone().name())
        .put("machineId", unit.machineId());
  }
}
