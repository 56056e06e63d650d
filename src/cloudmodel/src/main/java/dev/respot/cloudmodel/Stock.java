package dev.respot.cloudmodel;

import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Which zones have capacity, and how much quota each region has left. */
public final class Stock {
  /** Why a request cannot be met. */
  public enum Shortage {
    CAPACITY,
    QUOTA
  }

  private record Pool(String zone, Capacity capacity) {}

  private final Map<Pool, Integer> limits = new HashMap<>();
  private final Map<Pool, Integer> taken = new HashMap<>();
  private final Map<String, Integer> takenByRegion = new HashMap<>();
  private int quota = Integer.MAX_VALUE;
  private Duration queueTime = Duration.ZERO;

  public void setAvailable(Zone zone, Capacity capacity, boolean available) {
    setLimit(zone, capacity, available ? Integer.MAX_VALUE : 0);
  }

  /** How many machines the zone has in all. Those already running are not taken back. */
  public synchronized void setLimit(Zone zone, Capacity capacity, int machines) {
    limits.put(new Pool(zone.name(), capacity), machines);
  }

  /** How many machines each region may hold. */
  public synchronized void setQuota(int machines) {
    quota = machines;
  }

  /** How long a TPU, a Flex-start VM or a Batch job waits even where there is capacity. */
  public synchronized void setQueueTime(Duration time) {
    queueTime = time;
  }

  synchronized Duration queueTime() {
    return queueTime;
  }

  public synchronized int quota() {
    return quota;
  }

  public synchronized int quotaUsed(String region) {
    return takenByRegion.getOrDefault(region, 0);
  }

  /** Takes quota and capacity for one machine, unless either is short. */
  synchronized Optional<Shortage> take(Zone zone, Capacity capacity) {
    if (!takeQuota(zone, 1)) {
      return Optional.of(Shortage.QUOTA);
    } else if (!takeCapacity(zone, capacity, 1)) {
      returnQuota(zone, 1);
      return Optional.of(Shortage.CAPACITY);
    }
    return Optional.empty();
  }

  synchronized void giveBack(Zone zone, Capacity capacity) {
    returnQuota(zone, 1);
    returnCapacity(zone, capacity, 1);
  }

  synchronized boolean takeQuota(Zone zone, int machines) {
    boolean fits = machines <= quota - quotaUsed(zone.region());
    takenByRegion.merge(zone.region(), fits ? machines : 0, Integer::sum);
    return fits;
  }

  synchronized void returnQuota(Zone zone, int machines) {
    takenByRegion.merge(zone.region(), -machines, Integer::sum);
  }

  synchronized boolean takeCapacity(Zone zone, Capacity capacity, int machines) {
    Pool pool = new Pool(zone.name(), capacity);
    boolean fits =
        machines <= limits.getOrDefault(pool, Integer.MAX_VALUE) - taken.getOrDefault(pool, 0);
    taken.merge(pool, fits ? machines : 0, Integer::sum);
    return fits;
  }

  synchronized void returnCapacity(Zone zone, Capacity capacity, int machines) {
    taken.merge(new Pool(zone.name(), capacity), -machines, Integer::sum);
  }
}
