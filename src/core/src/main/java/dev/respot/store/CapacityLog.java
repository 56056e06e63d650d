package dev.respot.store;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import dev.respot.base.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Log;
import dev.respot.cloud.ObjectStore;
import dev.respot.deployment.Settings;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.placement.CapacitySnapshot.MachineStats;
import dev.respot.placement.Placement;
import dev.respot.placement.ZoneStats;
import dev.respot.ports.Ports;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Change;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What this deployment's tasks have lately seen of each zone's Spot capacity. Each item is an
 * object of its own, so tasks share statistics without sharing a lock. They are only advice, so
 * what cannot be written or read is skipped.
 */
public final class CapacityLog {
  private static final int MAX_ITEMS_READ = 300;

  /** One preemption is chance. This many in one zone, close together, are a wave. */
  private static final int WAVE = 2;

  public enum What {
    GRANTED,
    REFUSED,
    PREEMPTED,
    /** Google advises against it. */
    DOUBTED
  }

  public record Item(What what, Zone zone, Instant at, Duration held) {}

  private record Held(MachineStats zoneStats, Instant readAt) {}

  private final Ports ports;
  private final Settings settings;
  private final DocumentStore documentStore;

  /** In a storm a thousand tasks want the same listing within seconds. */
  private final Map<String, Held> recent = new ConcurrentHashMap<>();

  CapacityLog(Ports ports, Settings settings) {
    this.ports = ports;
    this.settings = settings;
    documentStore = new DocumentStore(ports.store());
  }

  /** Posts what the change shows of a zone, if anything. */
  void post(Change change) {
    Placement placement = change.placement();
    AttemptSummary attempt = change.attempt();
    Item item = null;
    if (attempt != null && attempt.wasPreempted()) {
      Instant at = requireNonNull(attempt.end()).at();
      item = new Item(What.PREEMPTED, attempt.zone(), at, attempt.held(change.at()));
    } else if (placement != null && placement.capacity() == Capacity.SPOT) {
      if (change.kind() == Change.Kind.ATTEMPT_BEGAN) {
        item = new Item(What.GRANTED, placement.zone(), change.at(), Duration.ZERO);
      } else if (change.refusal() != null && change.refusal().reason() == Reason.NO_CAPACITY) {
        item = new Item(What.REFUSED, placement.zone(), change.at(), Duration.ZERO);
      }
    }
    if (item != null) {
      String subject =
          placement != null && placement.pool() != null ? placement.pool() : change.machine();
      post(subject, item, change.uid() + "-" + change.sequence());
    }
  }

  public void post(String subject, Item item, String id) {
    tolerating(() -> documentStore.add(settings.paths().zoneStats(subject, item.at(), id), item));
  }

  Map<String, MachineStats> read(List<String> subjects) {
    Instant now = ports.clock().instant();
    recent
        .values()
        .removeIf(held -> !now.isBefore(held.readAt().plus(settings.timings().contention())));
    Map<String, MachineStats> zoneStats = new ConcurrentHashMap<>();
    ports.fanout().each(subjects, subject -> zoneStats.put(subject, read(subject, now)));
    return zoneStats;
  }

  private MachineStats read(String subject, Instant now) {
    Held held = recent.get(subject);
    if (held == null) {
      held = new Held(summarise(items(subject), now), now);
      recent.put(subject, held);
    }
    return held.zoneStats();
  }

  /** Oldest first. */
  private List<Item> items(String subject) {
    List<Item> items = new ArrayList<>();
    ObjectStore.Query newest =
        new ObjectStore.Query(settings.paths().zoneStats(subject), false, "", MAX_ITEMS_READ);
    tolerating(
        () ->
            ports
                .store()
                .list(newest)
                .objects()
                .forEach(
                    object ->
                        tolerating(
                            () -> documentStore.open(object, Item.class).ifPresent(items::add))));
    items.sort(comparing(Item::at));
    return items;
  }

  private MachineStats summarise(List<Item> items, Instant now) {
    Instant cooled = now.minus(settings.timings().zoneCooldown());
    Map<Zone, ZoneStats> zones = new HashMap<>();
    Set<Zone> out = new HashSet<>();
    Map<Zone, Integer> preemptions = new HashMap<>();
    for (Item item : items) {
      ZoneStats known = zones.getOrDefault(item.zone(), ZoneStats.NONE);
      zones.put(
          item.zone(),
          switch (item.what()) {
            case GRANTED -> known.granted(item.at());
            case REFUSED -> known.refused(item.at());
            case PREEMPTED -> known.preempted(item.at(), item.held());
            case DOUBTED -> known;
          });
      if (item.at().isAfter(cooled)) {
        switch (item.what()) {
          case GRANTED -> out.remove(item.zone());
          case REFUSED, DOUBTED -> out.add(item.zone());
          case PREEMPTED -> preemptions.merge(item.zone(), 1, Integer::sum);
        }
      }
    }
    preemptions.values().removeIf(count -> count < WAVE);
    out.addAll(preemptions.keySet());
    return new MachineStats(zones, out);
  }

  private void tolerating(Runnable work) {
    try {
      work.run();
    } catch (CloudFault | BadInput e) {
      ports
          .log()
          .write(Log.Severity.WARNING, "news_skipped", String.valueOf(e.getMessage()), Map.of());
    }
  }
}
