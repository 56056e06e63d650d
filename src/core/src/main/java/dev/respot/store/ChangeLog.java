package dev.respot.store;

import dev.respot.cloud.Log;
import dev.respot.deployment.Paths;
import dev.respot.ports.Ports;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Change;
import dev.respot.record.TaskRecord;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Writes what a change adds to the log, the receipts and the indexes. A repeat is harmless. */
public record ChangeLog(Ports ports, Paths paths, CapacityLog capacity, Terminations terminations) {

  private static final Set<Change.Kind> FINISHES =
      EnumSet.of(Change.Kind.SUCCEEDED, Change.Kind.FAILED, Change.Kind.CANCELLED);

  /** The handler that saved the changes logs them, so each gets one line. */
  public void log(TaskRecord record, List<Change> alreadyLogged) {
    for (Change change : record.outbox()) {
      if (!alreadyLogged.contains(change)) {
        Map<String, String> fields = new LinkedHashMap<>(attributes(change));
        fields.remove("event");
        ports.log().write(severity(change), event(change), change.message(), fields);
      }
    }
  }

  public void index(Change change) {
    if (change.command() != null) {
      new Receipts(ports, paths).accept(change.command(), change.message());
    }
    capacity.post(change);
    if (change.attempt() != null) {
      terminations.addAttempt(change.task(), change.attempt());
    }
    if (FINISHES.contains(change.kind())) {
      ports.store().mark(paths.finished(change.task(), change.at()));
    }
  }

  static Map<String, String> attributes(Change change) {
    Map<String, String> attributes = new LinkedHashMap<>();
    attributes.put("event", event(change));
    attributes.put("task", change.task());
    attributes.put("state", change.state().name());
    AttemptSummary attempt = change.attempt();
    if (attempt != null && attempt.end() != null) {
      attributes.put("attempt", Integer.toString(attempt.number()));
      attributes.put("zone", attempt.zone().name());
      attributes.put("reason", attempt.end().reason().name());
    }
    if (change.placement() != null) {
      attributes.put("zone", change.placement().zone().name());
    }
    if (change.refusal() != null) {
      attributes.put("reason", change.refusal().reason().name());
    }
    return attributes;
  }

  private static String event(Change change) {
    return change.kind().name().toLowerCase(Locale.ROOT);
  }

  private static Log.Severity severity(Change change) {
    return switch (change.kind()) {
      case FAILED -> Log.Severity.ERROR;
      case PAUSED, DEADLINE_AT_RISK, FALLING_BACK, LONG_WAIT, STARTING_OVER, CHECKPOINT_SET_ASIDE ->
          Log.Severity.WARNING;
      default -> Log.Severity.INFO;
    };
  }
}
