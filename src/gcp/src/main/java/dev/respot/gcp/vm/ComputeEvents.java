package dev.respot.gcp.vm;

import static java.util.Objects.requireNonNullElse;

import dev.respot.gcp.client.Timestamps;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.MachineEvent.Kind;
import dev.respot.termination.Reason;
import java.time.Instant;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a Compute method means for a machine, whether a log entry or an operation tells of it. */
public final class ComputeEvents {
  private static final Pattern METHOD =
      Pattern.compile(
          "(?:(?:v1|beta|alpha)\\.)?(?:compute\\.(?:instances|regionInstances)\\.)?(.*)");
  private static final Pattern RESOURCE =
      Pattern.compile("projects/([^/]+)/zones/([^/]+)/instances/([^/]+)$");

  private record SystemEnd(Reason reason, String words) {}

  private static final Map<String, SystemEnd> SYSTEM_ENDS =
      Map.of(
          "preempted", new SystemEnd(Reason.PREEMPTED, "preempted by Compute Engine"),
          "hostError", new SystemEnd(Reason.HOST_ERROR, "lost to a fault of its host"),
          "terminateOnHostMaintenance",
              new SystemEnd(Reason.MAINTENANCE, "stopped for host maintenance"),
          "guestTerminate", new SystemEnd(Reason.GUEST_SHUTDOWN, "shut down from inside"),
          "deferredStop", new SystemEnd(Reason.TIME_LIMIT, "stopped at its run limit"),
          "deferredDelete", new SystemEnd(Reason.TIME_LIMIT, "deleted at its run limit"));

  private static final Map<String, String> NOT_ENDS =
      Map.of(
          "migrateOnHostMaintenance", "migrated live, and kept running",
          "upcomingMaintenance", "told of maintenance to come",
          "simulateMaintenanceEvent", "given a maintenance drill; any end has its own entry",
          "gracefulShutdown", "shutting down for a stop or delete that has its own entry",
          "ScheduledVMs", "started or stopped by an instance schedule, which has its own entry",
          "repair.recreateInstance", "being recreated by its instance group");

  /**
   * One call or system event.
   *
   * @param resource a resource name or link, which may hold the project's number for its id
   * @param begins this is the operation's first entry, or its only one
   * @param error the code of its failure
   */
  public record Call(
      String method,
      String resource,
      @Nullable String project,
      @Nullable String zone,
      @Nullable String machineId,
      @Nullable Instant at,
      @Nullable String operation,
      boolean begins,
      String actor,
      @Nullable String error) {}

  private ComputeEvents() {}

  public static MachineEvent decode(Call call) {
    Matcher resource = RESOURCE.matcher(call.resource());
    boolean named = resource.find();
    MachineEvent event =
        MachineEvent.other("")
            .withProject(call.project() == null && named ? resource.group(1) : call.project())
            .withZone(call.zone() == null && named ? resource.group(2) : call.zone())
            .withMachine(named ? resource.group(3) : null)
            .withMachineId(call.machineId())
            .withAt(call.at())
            .withOperation(call.operation());
    Matcher method = METHOD.matcher(call.method());
    String verb = method.matches() ? method.group(1) : call.method();
    // An operation's bare verb is also used on disks and everything else.
    if (!named && !call.method().contains("nstances.")) {
      return MachineEvent.other(call.method() + " is not about a VM's life")
          .withProject(call.project())
          .withAt(call.at());
    }
    SystemEnd system = SYSTEM_ENDS.get(verb);
    if (system != null) {
      return event.ended(system.reason(), system.words(), null);
    }
    return switch (verb) {
      case "insert", "bulkInsert", "start", "startWithEncryptionKey", "resume" ->
          launched(event, call, verb);
      case "automaticRestart" -> event.withKind(Kind.STARTED).withMeaning("restarted by Google");
      case "stop" -> requested(event, call, Reason.STOPPED, "stopped");
      case "suspend" -> requested(event, call, Reason.STOPPED, "suspended");
      case "delete" ->
          requested(event, call, Reason.DELETED, "deleted")
              .withBegunBy(call.begins() && call.error() == null ? call.actor() : null);
      case "reset" -> requested(event, call, Reason.GUEST_SHUTDOWN, "reset");
      default -> event.withMeaning(NOT_ENDS.getOrDefault(verb, verb + " does not end a VM"));
    };
  }

  private static MachineEvent launched(MachineEvent event, Call call, String verb) {
    String error = call.error();
    if (error != null) {
      return event.ended(ComputeErrors.reason(error), "refused " + verb + ": " + error, null);
    }
    // The last entry can be stamped after an early preemption, so only the first marks the start.
    return call.begins()
        ? event
            .withKind(Kind.STARTED)
            .withMeaning(verb.endsWith("nsert") ? "being created" : "starting")
            .withBegunBy(verb.equals("insert") ? call.actor() : null)
        : event.withKind(Kind.CHANGED).withMeaning(verb.endsWith("nsert") ? "created" : "started");
  }

  private static MachineEvent requested(MachineEvent event, Call call, Reason reason, String done) {
    String actor = call.actor();
    if (call.error() != null) {
      return event.withMeaning("not " + done + ": the request failed with " + call.error());
    }
    if (reason == Reason.DELETED && (actor.equals("system") || actor.equals("system@google.com"))) {
      return event.withKind(Kind.CHANGED).withMeaning("cleared away by Google after it had ended");
    }
    MachineEvent ended =
        event.ended(reason, done + " by " + who(actor), actor.isEmpty() ? null : actor);
    return reason == Reason.GUEST_SHUTDOWN ? ended.withKind(Kind.RESET) : ended;
  }

  private static String who(String actor) {
    if (actor.endsWith("@compute-system.iam.gserviceaccount.com")) {
      return "an instance schedule";
    } else if (actor.endsWith("@cloudservices.gserviceaccount.com")) {
      return "its instance group";
    } else if (actor.equals("cloud-cluster-manager@prod.google.com")) {
      return "Google, because billing was turned off";
    } else if (actor.endsWith(".gserviceaccount.com")) {
      return "the service account " + actor;
    }
    return actor.isEmpty() ? "someone whom the event does not name" : "a person, " + actor;
  }

  static Instant timeOf(String text) {
    return requireNonNullElse(Timestamps.parse(text), Instant.EPOCH);
  }
}
