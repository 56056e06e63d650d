package dev.respot.sim;

import dev.respot.agent.Orders;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloudmodel.Buckets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The orders that are in the buckets, and the agents that hear when theirs change. */
final class PostedOrders {
  private final Buckets buckets;
  private final Map<ObjectUri, Orders> current = new HashMap<>();
  private final Map<ObjectUri, List<ModelAgent>> readers = new HashMap<>();
  private final Set<ObjectUri> deleted = new HashSet<>();

  PostedOrders(Buckets buckets) {
    this.buckets = buckets;
  }

  @Nullable Orders at(ObjectUri uri) {
    return current.get(uri);
  }

  void watch(ObjectUri uri, ModelAgent reader) {
    readers.computeIfAbsent(uri, any -> new ArrayList<>()).add(reader);
  }

  void written(ObjectUri uri, Orders given) {
    Orders earlier = current.put(uri, given);
    if (earlier != null && earlier.sequence() > given.sequence()) {
      throw new Violation("the orders at " + uri + " went backwards");
    }
    List<ModelAgent> listening = readers.getOrDefault(uri, new ArrayList<>());
    listening.removeIf(ModelAgent::isSilent);
    listening.forEach(ModelAgent::ordersChanged);
  }

  /** As a person who tidies the bucket might. */
  void delete(ObjectUri uri) {
    buckets.delete(uri, ObjectStore.ANY);
    current.remove(uri);
    deleted.add(uri);
    readers.getOrDefault(uri, List.of()).forEach(ModelAgent::ordersChanged);
  }

  /** Their task is deleted, and its machines are gone. */
  void forget(ObjectUri uri) {
    current.remove(uri);
  }

  boolean wereDeleted(ObjectUri uri) {
    return deleted.contains(uri);
  }
}
