package dev.respot.checkpoint;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.checkpoint.mirror.HookSaves;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.checkpoint.scan.ScanResult;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

/**
 * A bucket in memory that counts requests. Paths are below {@link #ROOT}; each put takes a second.
 */
public class Bucket implements ObjectStore {
  public static final ObjectUri ROOT = ObjectUri.parse("gs://b/run/");
  public static final CheckpointSpec AUTO = CheckpointSpec.at(ROOT);
  public static final CheckpointSpec CUSTOM =
      AUTO.withLayout("custom").withPattern("step-{step}").withMarker("DONE");
  private static final int PAGE = 1000;

  private record Stored(ObjectInfo info, ByteBuffer bytes) {}

  private final NavigableMap<String, Stored> objects = new TreeMap<>();
  private long generations;
  public final List<String> deleted = new ArrayList<>();
  public Instant now = Instant.parse("2026-01-01T00:00:00Z");
  public int listPages;
  public int reads;
  public long bytesRead;

  /** Fails the request of this number, counting from 1. */
  public int failAt = -1;

  public Bucket put(String path, byte[] bytes) {
    write(ROOT.resolve(path), bytes, Map.of(), ANY);
    return this;
  }

  public Bucket put(String path, String text) {
    return put(path, Samples.text(text));
  }

  /** A whole file of its kind for each name. */
  public Bucket putWhole(String folder, String... names) {
    Stream.of(names).forEach(name -> put(folder + name, Samples.whole(name)));
    return this;
  }

  /** Whole saves of the {@link #CUSTOM} layout. */
  public void save(String folder, int... steps) {
    for (int step : steps) {
      put(folder + "step-" + step + "/A", "weights");
      put(folder + "step-" + step + "/DONE", "");
    }
  }

  public void saveHuggingFace(int step, String moreState) {
    String folder = "checkpoint-" + step + "/";
    putWhole(folder, "model.safetensors", "optimizer.pt", "scheduler.pt", "rng_state.pth");
    put(folder + "trainer_state.json", "{\"global_step\": " + step + moreState + "}");
  }

  /** An object as the agent's tests describe it in JSON. */
  public void putRecorded(String uri, JsonNode object) throws IOException {
    byte[] data = object.get("data").binaryValue();
    long generation = object.get("generation").asLong();
    Instant created = Instant.parse(object.get("created").asText());
    Map<String, String> metadata =
        Json.MAPPER.convertValue(object.get("metadata"), new TypeReference<>() {});
    put(
        new ObjectInfo(ObjectUri.parse(uri), data.length, generation, created, null, metadata),
        data);
  }

  public void put(ObjectInfo object, byte[] bytes) {
    objects.put(object.uri().name(), new Stored(object, ByteBuffer.wrap(bytes)));
  }

  /** Makes it as if an agent had uploaded every object, and had last seen those files. */
  public void recordState(Predicate<String> isOnDisk) throws IOException {
    recordState(isOnDisk, HookSaves.NONE);
  }

  /** The same, with the hook's word. Each file keeps the time at which it was put. */
  public void recordState(Predicate<String> isOnDisk, HookSaves hook) throws IOException {
    long nanos = now.getEpochSecond() * 1_000_000_000;
    String version = "uid.1.0.1@" + nanos;
    List<Map<String, Object>> entries = new ArrayList<>();
    for (String path : paths()) {
      Stored stored = objects.get(ROOT.name() + path);
      ObjectInfo it = stored.info();
      long written =
          hook.saves().isEmpty() ? nanos : ChronoUnit.NANOS.between(Instant.EPOCH, it.created());
      Map<String, String> stamp = Map.of("respot-version", version, "respot-mtime", "" + written);
      ObjectInfo stamped = new ObjectInfo(it.uri(), it.size(), it.generation(), now, null, stamp);
      objects.put(it.uri().name(), new Stored(stamped, stored.bytes()));
      if (isOnDisk.test(path)) {
        entries.add(
            Map.of("path", path, "version", version, "written", written, "size", it.size()));
      }
    }
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(zipped)) {
      out.write(
          Json.bytes(
              Map.of("formatVersion", Json.FORMAT_VERSION, "entries", entries, "hook", hook)));
    }
    put(".respot/states/" + version + "-0-0", zipped.toByteArray());
  }

  public Bucket remove(String path) {
    Objects.requireNonNull(objects.remove(ROOT.name() + path), path);
    return this;
  }

  public byte[] bytes(String path) {
    return read(ROOT.resolve(path)).orElseThrow().bytes();
  }

  public List<String> paths() {
    return objects.keySet().stream().map(name -> name.replaceFirst("^run/", "")).toList();
  }

  /** As a handler does, with the pointer that a manifest would name. */
  public ScanResult scan(CheckpointSpec spec, Choice choice) {
    return CheckpointScan.read(this, spec, choice).withPointerIn(this);
  }

  public void prune(CheckpointSpec spec, Choice choice) {
    Mirror.noteAbandoned(this, spec.uri(), choice.abandonedPeriods());
    CheckpointScan.ofAttempt(this, spec, choice)
        .outdated()
        .all()
        .forEach(object -> delete(object.uri(), object.generation()));
  }

  public ScanResult scan() {
    return scan(AUTO, Choice.NEWEST);
  }

  @Override
  public Optional<Content> read(ObjectUri uri) {
    reads++;
    return Optional.ofNullable(objects.get(uri.name()))
        .map(stored -> new Content(stored.bytes().array(), stored.info().generation()));
  }

  @Override
  public byte[] readRange(ObjectInfo object, long offset, int length) {
    reads++;
    failIfDue();
    Stored stored = objects.get(object.uri().name());
    if (stored == null || stored.info().generation() != object.generation()) {
      throw CloudFault.staleListing(object.uri());
    }
    bytesRead += length;
    int end = (int) Math.min(object.size(), offset + length);
    return Arrays.copyOfRange(stored.bytes().array(), (int) offset, end);
  }

  @Override
  public Optional<ObjectInfo> stat(ObjectUri uri) {
    reads++;
    return Optional.ofNullable(objects.get(uri.name())).map(Stored::info);
  }

  @Override
  public Listing list(Query query) {
    String prefix = query.prefix().name();
    Listing listing = new Listing(new ArrayList<>(), new ArrayList<>());
    int count = 0;
    String name = objects.ceilingKey(prefix);
    for (; name != null && name.startsWith(prefix) && count < query.limit(); count++) {
      int slash = query.shallow() ? name.indexOf('/', prefix.length()) : -1;
      if (slash < 0) {
        listing.objects().add(objects.get(name).info());
        name = objects.higherKey(name);
      } else {
        listing.folders().add(new ObjectUri(ROOT.bucket(), name.substring(0, slash + 1)));
        name = objects.ceilingKey(name.substring(0, slash) + (char) ('/' + 1));
      }
    }
    listPages += Math.max(1, (count + PAGE - 1) / PAGE);
    failIfDue();
    return listing;
  }

  @Override
  public long write(ObjectUri uri, byte[] bytes, Map<String, String> metadata, long ifGeneration) {
    now = now.plusSeconds(1);
    put(new ObjectInfo(uri, bytes.length, ++generations, now, "AAAAAA==", metadata), bytes);
    return generations;
  }

  @Override
  public void delete(ObjectUri uri, long ifGeneration) {
    Stored stored = objects.get(uri.name());
    if (stored != null && stored.info().generation() == ifGeneration) {
      objects.remove(uri.name());
      deleted.add(uri.name().substring(ROOT.name().length()));
    }
  }

  private void failIfDue() {
    if (reads + listPages == failAt) {
      throw new CloudFault(CloudFault.Kind.TRANSIENT, "injected");
    }
  }
}
