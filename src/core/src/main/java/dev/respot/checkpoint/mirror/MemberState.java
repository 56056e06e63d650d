package dev.respot.checkpoint.mirror;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cloud.BadInput;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** One member's note of what its folder held. It is read when it is first asked. */
final class MemberState {
  /**
   * The stored form.
   *
   * @param entries null when there were too many
   * @param succeeded the command had exited with 0, and unasked
   * @param quietNanos how long a file must rest before it is no longer busy
   */
  record Document(
      @Nullable List<Entry> entries, @Nullable Reading read, boolean succeeded, long quietNanos) {}

  private record Contents(
      @Nullable NavigableMap<String, Entry> entries,
      Reading read,
      boolean succeeded,
      long quietNanos) {}

  final Origin origin;
  final ObjectInfo object;

  /** Up to when the folder is known to have stayed so. */
  final long untilNanos;

  private final ObjectStore store;
  private final Map<Entry, Entry> shared;
  private @Nullable Contents contents;

  /** Listings that are given one {@code shared} map hold each entry once between them. */
  MemberState(
      ObjectStore store,
      ObjectInfo object,
      Origin origin,
      long untilNanos,
      Map<Entry, Entry> shared) {
    this.store = store;
    this.object = object;
    this.origin = origin;
    this.untilNanos = untilNanos;
    this.shared = shared;
  }

  boolean isComplete() {
    return contents().entries() != null;
  }

  NavigableMap<String, Entry> entries() {
    return requireNonNullElse(contents().entries(), Collections.emptyNavigableMap());
  }

  Reading read() {
    return contents().read();
  }

  boolean succeeded() {
    return contents().succeeded();
  }

  long quietNanos() {
    return contents().quietNanos();
  }

  private Contents contents() {
    if (contents == null) {
      Document document = Json.read(unzipped(), Document.class, object.uri());
      NavigableMap<String, Entry> byPath = new TreeMap<>();
      for (Entry entry : requireNonNullElse(document.entries(), List.<Entry>of())) {
        Entry own = shared.computeIfAbsent(entry.of(origin.member()), first -> first);
        byPath.put(own.path(), own);
      }
      contents =
          new Contents(
              document.entries() == null ? null : byPath,
              requireNonNullElse(document.read(), Reading.UNKNOWN),
              document.succeeded(),
              document.quietNanos());
    }
    return contents;
  }

  private byte[] unzipped() {
    byte[] zipped =
        store.readRange(object, 0, (int) Math.min(object.size(), ObjectStore.MAX_READ_BYTES));
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(zipped))) {
      return in.readNBytes(ObjectStore.MAX_READ_BYTES);
    } catch (IOException e) {
      throw new BadInput(object.uri() + " is damaged; delete it, and an earlier state is used", e);
    }
  }
}
