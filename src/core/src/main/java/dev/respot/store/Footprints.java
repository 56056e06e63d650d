package dev.respot.store;

import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Log;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.ports.Ports;
import dev.respot.task.Footprint;
import dev.respot.task.TaskSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds where a task's data lies, and how much of it there is. What cannot be seen is left out. */
public final class Footprints {
  /** Keeps a submit quick. A larger input counts as its first objects. */
  private static final int MAX_OBJECTS = 10_000;

  private Footprints() {}

  /** Null for a task with zones and prices of its own, whose {@code egressUsd} stands for this. */
  public static @Nullable Footprint measure(Ports ports, TaskSpec spec) {

    if (spec.regions() == null && !spec.costSpec().prices().isEmpty()) {
      return null;
    }
    Map<String, Long> inputs = new ConcurrentHashMap<>();
    ports
        .fanout()
        .each(
            List.copyOf(spec.program().inputs().values()),
            input ->
                location(ports, input)
                    .ifPresent(place -> inputs.merge(place, bytes(ports, input), Long::sum)));
    Optional<String> checkpoints =
        Optional.ofNullable(spec.checkpoints()).flatMap(folder -> location(ports, folder.uri()));
    return new Footprint(Map.copyOf(inputs), checkpoints.orElse(null));
  }

  private static Optional<String> location(Ports ports, ObjectUri uri) {
    return tolerating(ports, () -> ports.store().location(uri.bucket()), Optional.empty());
  }

  private static long bytes(Ports ports, ObjectUri input) {
    return tolerating(ports, () -> objectsOf(ports.store(), input), List.<ObjectInfo>of()).stream()
        .mapToLong(ObjectInfo::size)
        .sum();
  }

  /** An input is one object or a folder. */
  static List<ObjectInfo> objectsOf(ObjectStore store, ObjectUri input) {
    ObjectUri folder = input.asFolder();
    // The functions may list inputs, but not read them. An object sorts first among its like.
    Stream<ObjectInfo> single =
        folder.equals(input)
            ? Stream.empty()
            : store.list(new ObjectStore.Query(input, false, "", 1)).objects().stream()
                .filter(first -> first.uri().equals(input));
    return Stream.concat(
            single,
            store.list(new ObjectStore.Query(folder, false, "", MAX_OBJECTS)).objects().stream())
        .limit(MAX_OBJECTS)
        .toList();
  }

  private static <T> T tolerating(Ports ports, Supplier<T> look, T otherwise) {
    try {
      return look.get();
    } catch (CloudFault fault) {
      ports.log().write(Log.Severity.WARNING, "egress_uncounted", fault.getMessage(), Map.of());
      return otherwise;
    }
  }
}
