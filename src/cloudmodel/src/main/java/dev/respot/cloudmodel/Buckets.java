package dev.respot.cloudmodel;

import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Cloud Storage: generations, conditions, ordered listings. Every bucket name exists. */
public final class Buckets implements ObjectStore {
  private static final Duration WRITE_INTERVAL = Duration.ofSeconds(1);

  /** An object's bytes, in memory or in a file. */
  public interface Data {
    long size();

    @Nullable String crc32c();

    byte[] read(long offset, int length);

    static Data of(byte[] bytes) {
      return new InMemory(bytes);
    }
  }

  /** An object's current generation. */
  public record Stored(ObjectInfo info, Data data) {}

  /** Hears of every change, in order. */
  public interface Listener {
    void changed(@Nullable Stored old, @Nullable Stored current);
  }

  private final InstantSource clock;
  private final Listener listener;
  private final Map<String, NavigableMap<String, Stored>> buckets = new HashMap<>();
  private long lastGeneration;
  private BooleanSupplier enforcesWriteLimit = () -> false;

  public Buckets(InstantSource clock, Listener listener) {
    this.clock = clock;
    this.listener = listener;
  }

  /** Google may refuse a second write to one object within a second; this says when it does. */
  public synchronized void enforceWriteLimit(BooleanSupplier when) {
    enforcesWriteLimit = when;
  }

  /** Puts back an object from an earlier run, telling nobody. */
  public synchronized void restore(Stored stored) {
    bucket(stored.info().uri()).put(stored.info().uri().name(), stored);
    lastGeneration = Math.max(lastGeneration, stored.info().generation());
  }

  public synchronized Optional<Stored> get(ObjectUri uri) {
    return Optional.ofNullable(bucket(uri).get(uri.name()));
  }

  public synchronized Stored put(
      ObjectUri uri, Data data, Map<String, String> metadata, long ifGeneration) {
    Stored old = get(uri).orElse(null);
    if (!holds(ifGeneration, old)) {
      throw new Denial(412, "conditionNotMet", "The generation of " + uri + " does not match");
    }
    Instant now = clock.instant();
    if (old != null
        && now.isBefore(old.info().created().plus(WRITE_INTERVAL))
        && enforcesWriteLimit.getAsBoolean()) {
      throw new Denial(429, "rateLimitExceeded", uri + " was written less than a second ago");
    }
    lastGeneration = Math.max(lastGeneration + 1, now.toEpochMilli() * 1000);
    ObjectInfo info =
        new ObjectInfo(uri, data.size(), lastGeneration, now, data.crc32c(), Map.copyOf(metadata));
    Stored stored = new Stored(info, data);
    bucket(uri).put(uri.name(), stored);
    listener.changed(old, stored);
    return stored;
  }

  @Override
  public synchronized Optional<Content> read(ObjectUri uri) {
    return get(uri)
        .map(it -> new Content(it.data().read(0, MAX_READ_BYTES), it.info().generation()));
  }

  @Override
  public synchronized byte[] readRange(ObjectInfo object, long offset, int length) {
    return get(object.uri())
        .filter(stored -> stored.info().generation() == object.generation())
        .orElseThrow(() -> CloudFault.staleListing(object.uri()))
        .data()
        .read(offset, length);
  }

  @Override
  public Optional<ObjectInfo> stat(ObjectUri uri) {
    return get(uri).map(Stored::info);
  }

  @Override
  public synchronized Listing list(Query query) {
    String prefix = query.prefix().name();
    NavigableMap<String, Stored> bucket = bucket(query.prefix());
    List<ObjectInfo> objects = new ArrayList<>();
    List<ObjectUri> folders = new ArrayList<>();
    var entry =
        bucket.ceilingEntry(query.startAt().compareTo(prefix) > 0 ? query.startAt() : prefix);
    while (entry != null
        && entry.getKey().startsWith(prefix)
        && objects.size() + folders.size() < query.limit()) {
      int slash = query.shallow() ? entry.getKey().indexOf('/', prefix.length()) : -1;
      if (slash < 0) {
        objects.add(entry.getValue().info());
        entry = bucket.higherEntry(entry.getKey());
      } else {
        String folder = entry.getKey().substring(0, slash + 1);
        folders.add(new ObjectUri(query.prefix().bucket(), folder));
        entry = bucket.ceilingEntry(folder + Character.MAX_VALUE);
      }
    }
    return new Listing(objects, folders);
  }

  @Override
  public long write(ObjectUri uri, byte[] bytes, Map<String, String> metadata, long ifGeneration) {
    try {
      return put(uri, Data.of(bytes), metadata, ifGeneration).info().generation();
    } catch (Denial denial) {
      throw denial.status() == 412
          ? CloudFault.otherGeneration(uri)
          : new CloudFault(CloudFault.Kind.CONFLICT, denial.getMessage());
    }
  }

  @Override
  public synchronized void delete(ObjectUri uri, long ifGeneration) {
    Stored old = get(uri).orElse(null);
    if (old != null && holds(ifGeneration, old)) {
      bucket(uri).remove(uri.name());
      listener.changed(old, null);
    }
  }

  public synchronized List<String> bucketNames() {
    return buckets.keySet().stream().sorted().toList();
  }

  private static boolean holds(long ifGeneration, @Nullable Stored current) {
    return ifGeneration == ANY
        || ifGeneration == (current == null ? ABSENT : current.info().generation());
  }

  private NavigableMap<String, Stored> bucket(ObjectUri uri) {
    return buckets.computeIfAbsent(uri.bucket(), name -> new TreeMap<>());
  }

  private static final class InMemory implements Data {
    private final byte[] bytes;

    InMemory(byte[] bytes) {
      this.bytes = bytes;
    }

    @Override
    public long size() {
      return bytes.length;
    }

    @Override
    public @Nullable String crc32c() {
      return null;
    }

    @Override
    public byte[] read(long offset, int length) {
      int from = (int) Math.min(offset, bytes.length);
      return Arrays.copyOfRange(bytes, from, (int) Math.min((long) from + length, bytes.length));
    }
  }
}
