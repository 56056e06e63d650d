package dev.respot.checkpoint.mirror;

import static java.util.Objects.requireNonNullElse;

import dev.respot.base.BadInput;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** One member's note of what its folder held. It is read when it is first asked. */
final class MemberState {
  /**
   * The stored form.
   *
   * @param entries null when there were too many; with a base, only those that differ from it
   * @param removed the paths of the base that are gone
   * @param resumedFrom the save that the command has read, if it left the older ones unread
   * @param succeeded the command had exited with 0, and unasked
   * @param crashed it had ended in a way that may have cut a write short
   * @param quietNanos how long a file must rest before it is no longer busy
   */
  record Document(
      @Nullable List<Entry> entries,
      @Nullable Set<String> removed,
      @Nullable Reading read,
      @Nullable String resumedFrom,
      boolean succeeded,
      boolean crashed,
      long quietNanos,
      @Nullable HookSaves hook) {}

  private record Contents(Document document, @Nullable Entries entries) {}

  private static final String BASE_KEY = "respot-base";
  private static final String UNSENT_KEY = "respot-unsent";

  final Origin origin;
  final ObjectInfo object;

  /** Up to when the folder is known to have stayed so. */
  final long untilNanos;

  /** It lists what the member restored. */
  final boolean isFirst;

  private final ObjectStore store;
  private final Map<Origin, MemberState> others;
  private final Map<Entry, Entry> shared;
  private @Nullable Contents contents;

  /** Listings that are given one {@code shared} map hold each entry once between them. */
  MemberState(
      ObjectStore store,
      ObjectInfo object,
      Origin origin,
      long untilNanos,
      boolean isFirst,
      Map<Origin, MemberState> others,
      Map<Entry, Entry> shared) {
    this.store = store;
    this.object = object;
    this.origin = origin;
    this.untilNanos = untilNanos;
    this.isFirst = isFirst;
    this.others = others;
    this.shared = shared;
  }

  boolean isComplete() {
    return contents().entries() != null;
  }

  Entries entries() {
    return requireNonNullElse(contents().entries(), Entries.NONE);
  }

  Document document() {
    return contents().document();
  }

  /** The whole listing of which this one gives only the changes. */
  @Nullable MemberState base() {
    OptionalLong at = nanos(BASE_KEY);
    return at.isEmpty() || at.getAsLong() >= origin.atNanos()
        ? null
        : others.get(origin.at(at.getAsLong()));
  }

  /** Whether a file that first appeared in that listing may still have been on its way. */
  boolean mayBeSending(Origin first) {
    return first.at(origin.atNanos()).equals(origin)
        && first.atNanos() >= nanos(UNSENT_KEY).orElse(origin.atNanos());
  }

  private OptionalLong nanos(String key) {
    String value = object.metadata().getOrDefault(key, "");
    return value.matches(Origin.NANOS)
        ? OptionalLong.of(Long.parseUnsignedLong(value))
        : OptionalLong.empty();
  }

  private Contents contents() {
    if (contents == null) {
      Document document = Json.read(unzipped(), Document.class, object.uri());
      MemberState base = base();
      boolean lacksBase = nanos(BASE_KEY).isPresent() && (base == null || !base.isComplete());
      Entries entries =
          document.entries() == null || lacksBase
              ? null
              : (base == null ? Entries.NONE : base.entries())
                  .changed(
                      document.entries().stream()
                          .map(entry -> shared.computeIfAbsent(entry.of(origin.member()), it -> it))
                          .toList(),
                      requireNonNullElse(document.removed(), Set.of()));
      contents = new Contents(withoutEntries(document), entries);
    }
    return contents;
  }

  private static Document withoutEntries(Document it) {
    return new Document(
        null,
        null,
        it.read(),
        it.resumedFrom(),
        it.succeeded(),
        it.crashed(),
        it.quietNanos(),
        it.hook());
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
