package dev.respot.sim;

import static java.util.Objects.requireNonNull;

import dev.respot.agent.Orders;
import dev.respot.checkpoint.FolderEntry;
import dev.respot.checkpoint.Manifest;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.TaskId;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.zip.GZIPOutputStream;

/** The folder of one machine, mirrored to the bucket with the same notes as the agent writes. */
final class ModelMirror {
  private final World world;
  private final ObjectUri root;
  private final String writer;
  private final Map<String, Entry> disk = new TreeMap<>();
  private long listedNanos;

  /** Restores what the attempt's manifest names, and records that as the first state. */
  ModelMirror(World world, TaskId task, Orders orders) {
    this.world = world;
    root = requireNonNull(orders.checkpoints());
    writer = task.uid() + "." + orders.attempt() + ".0.1@";
    Optional.ofNullable(orders.manifest())
        .flatMap(uri -> new DocumentStore(world.buckets).get(uri, Manifest.class))
        .map(Manifest::folder)
        .orElse(List.of())
        .stream()
        .filter(entry -> entry.role() != FolderEntry.Role.LEFT_OUT && entry.version() != null)
        .forEach(entry -> put(entry.path(), requireNonNull(entry.version()), entry.written()));
    ResumePoint resume = orders.resume();
    if (resume != null
        && !disk.keySet().containsAll(List.of(resume.path() + "/data", resume.path() + "/DONE"))) {
      throw new Violation(
          resume.path() + " was chosen, and only this was restored: " + disk.keySet());
    }
    list();
  }

  /** The trainer writes these files, and the agent lists them. None has been uploaded yet. */
  void write(List<String> paths) {
    long nanos = nextNanos();
    paths.forEach(path -> put(path, writer + nanos, nanos));
    list();
  }

  void upload(String path) {
    Entry entry = requireNonNull(disk.get(path));
    world.put(
        root.resolve(path),
        new byte[] {1},
        Map.of("respot-version", entry.version(), "respot-mtime", Long.toString(entry.written())));
  }

  private void put(String path, String version, long written) {
    disk.put(path, new Entry(path, version, 0, written, 1, null, null, false, false, false, false));
  }

  private void list() {
    long nanos = nextNanos();
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(zipped)) {
      out.write(Json.bytes(Map.of("entries", List.copyOf(disk.values()))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    String name = writer + nanos + "-" + listedNanos + "-" + listedNanos;
    world.put(root.resolve(".respot/states/" + name), zipped.toByteArray(), Map.of());
    listedNanos = nanos;
  }

  private long nextNanos() {
    return Math.max(listedNanos + 1, ChronoUnit.NANOS.between(Instant.EPOCH, world.time.instant()));
  }
}
