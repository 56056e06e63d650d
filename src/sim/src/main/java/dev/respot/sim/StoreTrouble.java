package dev.respot.sim;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.reconcile.Paths;
import dev.respot.sim.FaultyStore.Access;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What can befall a deployment's buckets and topic for longer than one call. */
final class StoreTrouble {
  private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(90);
  private static final String NEWER_FIELD = "fromANewerRelease";

  private final World world;
  private final Set<TaskId> withNewerField = new HashSet<>();
  private boolean hadOutage;

  StoreTrouble(World world) {
    this.world = world;
  }

  void strike(Installation installation, TaskRecord record) {
    Paths paths = installation.settings.paths();
    if (!hadOutage && world.dice.fires(Fault.LONG_OUTAGE)) {
      hadOutage = true;
      beginOutage();
    } else if (world.dice.fires(Fault.NEWS_DAMAGED)) {
      world.put(
          paths.news(record.spec().machine().describe()).resolve("0"), new byte[] {'{'}, Map.of());
    } else if (world.dice.fires(Fault.ORDERS_DELETED)) {
      world.trace("the orders of " + record.id().name() + " are deleted");
      world.orders.delete(paths.orders(record.id()));
    } else if (world.dice.fires(Fault.NEWER_RELEASE)) {
      ObjectNode stored = stored(paths, record);
      stored.withObject("/spec").put(NEWER_FIELD, true);
      world.put(paths.record(record.id().name()), stored.toString().getBytes(UTF_8), Map.of());
      withNewerField.add(record.id());
    }
  }

  void checkNewerFieldIsKept(Installation installation, TaskRecord record) {
    if (withNewerField.contains(record.id())
        && !stored(installation.settings.paths(), record).path("spec").has(NEWER_FIELD)) {
      throw new Violation(
          "task " + record.id().name() + " lost a field that a newer release wrote");
    }
  }

  private void beginOutage() {
    String what = world.dice.pick(List.of("topic", "-state/news/", "gs://runs/"));
    world.trace("a long outage of " + what);
    setOutage(what, true);
    world.time.after(world.dice.upTo(LONGEST_OUTAGE), () -> setOutage(what, false));
  }

  private void setOutage(String what, boolean isOut) {
    world.deniesChangesTopic = isOut && what.equals("topic");
    world.beforeStoreCall =
        (access, uri) -> {
          if (isOut && uri.toString().contains(what)) {
            throw new CloudFault(
                access == Access.WRITE ? CloudFault.Kind.DENIED : CloudFault.Kind.TRANSIENT,
                uri + " is out");
          }
        };
  }

  private ObjectNode stored(Paths paths, TaskRecord record) {
    byte[] bytes = world.buckets.read(paths.record(record.id().name())).orElseThrow().bytes();
    return Json.read(bytes, ObjectNode.class, "the record");
  }
}
