package dev.respot.checkpoint.format;

import static com.fasterxml.jackson.core.json.JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Supplier;

/**
 * One file of a save, read in small ranges.
 *
 * @param name relative to the save, as reasons give it
 */
public record StoredFile(ObjectStore store, String name, ObjectInfo object) {
  /** The most that is read of one index or header. Larger ones are judged by their ends. */
  public static final int MAX_INDEX_BYTES = 16 << 20;

  private static final int SMALL_JSON_BYTES = 1 << 20;

  public long size() {
    return object.size();
  }

  public Torn torn(String why) {
    return new Torn(name + " " + why, name);
  }

  /** Exactly that range, little-endian. A file that lacks it is cut short. */
  public ByteBuffer read(long offset, long length) {
    if (offset < 0 || length < 0 || offset > size() - length) {
      throw torn("is cut short");
    }
    if (length > MAX_INDEX_BYTES) {
      throw torn("is damaged: it declares an index of " + length + " bytes");
    }
    byte[] bytes = length == 0 ? new byte[0] : store.readRange(object, offset, (int) length);
    if (bytes.length != length) {
      throw CloudFault.staleListing(object.uri());
    }
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  public ByteBuffer head(int length) {
    return read(0, Math.min(size(), length));
  }

  public ByteBuffer tail(int length) {
    return read(Math.max(0, size() - length), Math.min(size(), length));
  }

  /** As much of the text as an index may hold, without a byte order mark. */
  public String text() {
    return new String(head(MAX_INDEX_BYTES).array(), UTF_8).replace("\uFEFF", "");
  }

  /** The document, or a missing node if it is too large to read but ends as JSON does. */
  public JsonNode json() {
    return jsonUpTo(MAX_INDEX_BYTES);
  }

  /** For a document whose contents are not needed: a large one is judged by its end. */
  public void checkJson() {
    smallJson();
  }

  /** As {@link #json}, with a lower limit. */
  JsonNode smallJson() {
    return jsonUpTo(SMALL_JSON_BYTES);
  }

  /** Whether it starts and ends with lines that each hold an object. */
  boolean endsWithJsonLine() {
    return new String(head(SMALL_JSON_BYTES).array(), UTF_8).matches("(?s)\\{[^\n]*}\r?\n\\{.*")
        && new String(tail(64).array(), UTF_8).stripTrailing().endsWith("}");
  }

  /** Whether it goes wrong before its end, as Python's print of a dict does, and is closed. */
  boolean isOtherThanJson() {
    String text = size() <= SMALL_JSON_BYTES ? text().strip() : "";
    try {
      Json.MAPPER.reader().with(ALLOW_NON_NUMERIC_NUMBERS).readTree(text);
      return false;
    } catch (JsonProcessingException e) {
      return e.getLocation().getCharOffset() < text.length() - 1 && text.matches("(?s).*[}\\]]");
    }
  }

  private JsonNode jsonUpTo(int maxBytes) {
    if (size() <= maxBytes) {
      return parse(text());
    }
    // Pretty-printed JSON closes its outermost bracket on a line of its own.
    if (!new String(tail(64).array(), UTF_8).matches("(?s).*(\n|\\S)[}\\]]\\s*")) {
      throw torn("is cut short");
    }
    return Json.MAPPER.missingNode();
  }

  JsonNode parse(String text) {
    try {
      // Python writes NaN and Infinity, as in the loss of a run that diverged.
      JsonNode tree = Json.MAPPER.reader().with(ALLOW_NON_NUMERIC_NUMBERS).readTree(text);
      if (tree.isContainerNode()) {
        return tree;
      }
    } catch (IOException e) {
      throw torn("is not whole JSON");
    }
    throw torn("is not whole JSON");
  }

  /** Runs a parser of this file's bytes, for which running off their end means damage. */
  <T> T parsing(Supplier<T> parser) {
    try {
      return parser.get();
    } catch (BufferUnderflowException | IndexOutOfBoundsException | IllegalArgumentException e) {
      throw torn("is cut short or damaged");
    }
  }
}
