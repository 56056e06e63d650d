package dev.respot.sim;

import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.record.TaskRecord;
import dev.respot.sim.FaultyStore.Access;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** What can befall a deployment's buckets and topic for longer than one call. */
final class StoreTrouble {
  private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(90);
  private static final Duration LONGEST_UPGRADE = Duration.ofMinutes(4);

  private final World world;

  private boolean hadOutage;

  StoreTrouble(World world) {
    this.world = world;
  }

  void strike(Installation installation, TaskRecord record) {
    Paths paths = installation.settings.paths();
    if (!hadOutage && world.random.fires(Fault.LONG_OUTAGE)) {
      hadOutage = true;
      beginOutage();
    } else if (world.random.fires(Fault.STATS_DAMAGED)) {
      world.put(
          paths.zoneStats(record.spec().machine().describe()).resolve("0"),
          new byte[] {'{'},
          Map.of());
    } else if (world.random.fires(Fault.ORDERS_DELETED)) {
      world.trace("the orders of " + record.id().name() + " are deleted");
      world.orders.delete(paths.orders(record.id()));
    } else if (world.random.fires(Fault.NEWER_RELEASE)) {
      ObjectUri uri = paths.record(record.id().name());
      world.trace("a newer release has the record of " + record.id().name() + " for a while");
      world.put(uri, world.buckets.read(uri).orElseThrow().bytes(), Map.of());
      world.ofNewerRelease.add(uri);
      Duration length = world.random.upTo(LONGEST_UPGRADE);
      world.unwatched = world.unwatched.plus(length);
      world.time.after(length, () -> world.ofNewerRelease.remove(uri));
    }
  }

  private void beginOutage() {
    String what = world.random.pick(List.of("topic", "-state/news/", "gs://runs/"));
    world.trace("a long outage of " + what);
    setOutage(what, true);
    world.time.after(world.random.upTo(LONGEST_OUTAGE), () -> setOutage(what, false));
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
}
