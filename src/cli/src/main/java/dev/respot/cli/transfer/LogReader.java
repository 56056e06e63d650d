package dev.respot.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import com.google.common.primitives.Bytes;
import dev.respot.cli.Terminal;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Prints what is new in one worker's log of one attempt. It holds one chunk at a time. */
public final class LogReader {
  /** Longer than a character or a terminal's escape sequence, at which a chunk may be cut. */
  private static final int MAX_HELD_BYTES = 4096;

  private final ObjectStore store;
  private final ObjectUri folder;
  private final Map<ObjectUri, Long> printed = new HashMap<>();

  public LogReader(ObjectStore store, ObjectUri folder) {
    this.store = store;
    this.folder = folder;
  }

  /** Passes over all but so many lines of the log so far, and returns how many of them it has. */
  public int skipToLast(int lines) {
    int found = 0;
    boolean isAtEnd = true;
    for (ObjectInfo chunk : Lists.reverse(store.listAll(folder))) {
      if (found == lines) {
        printed.put(chunk.uri(), chunk.size());
        continue;
      }
      byte[] bytes = read(chunk);
      int start = bytes.length;
      for (; start > 0; start--, isAtEnd = false) {
        if (bytes[start - 1] == '\n' && !isAtEnd && ++found == lines) {
          break;
        }
      }
      printed.put(chunk.uri(), (long) start);
    }
    // The first line has no line break before it.
    return found < lines && !isAtEnd ? found + 1 : found;
  }

  /** The log's last whole lines within so many bytes, or the end of a longer line. */
  public String end(int maxBytes) {
    byte[] bytes = {};
    for (ObjectInfo chunk : Lists.reverse(store.listAll(folder))) {
      bytes = bytes.length > maxBytes ? bytes : Bytes.concat(read(chunk), bytes);
    }
    int from = Math.max(0, bytes.length - maxBytes);
    String text =
        Terminal.clean(new String(bytes, from, bytes.length - from, UTF_8)).stripTrailing();
    return from == 0 ? text : text.substring(text.indexOf('\n') + 1);
  }

  /** Returns whether the log has anything in it so far. */
  public boolean printNew(PrintWriter out) {
    byte[] held = {};
    for (ObjectInfo chunk : store.listAll(folder)) {
      long from = printed.getOrDefault(chunk.uri(), 0L);
      byte[] bytes = chunk.size() > from && !out.checkError() ? read(chunk) : new byte[0];
      if (bytes.length > from) {
        printed.put(chunk.uri(), (long) bytes.length);
        held =
            printMost(Bytes.concat(held, Arrays.copyOfRange(bytes, (int) from, bytes.length)), out);
      }
    }
    out.print(Terminal.clean(new String(held, UTF_8)));
    out.flush();
    return !printed.isEmpty();
  }

  /** The last chunk is rewritten as it grows, so this reads whichever generation is there. */
  private byte[] read(ObjectInfo chunk) {
    return store.read(chunk.uri()).map(ObjectStore.Content::bytes).orElse(new byte[0]);
  }

  /** Returns the end that must wait for the next chunk: the last line, or a long line's end. */
  private static byte[] printMost(byte[] bytes, PrintWriter out) {
    int end = bytes.length;
    while (end > 0
        && bytes[end - 1] != '\n'
        && (bytes.length - end < MAX_HELD_BYTES || isInsideCharacter(bytes, end))) {
      end--;
    }
    out.print(Terminal.clean(new String(bytes, 0, end, UTF_8)));
    return Arrays.copyOfRange(bytes, end, bytes.length);
  }

  private static boolean isInsideCharacter(byte[] bytes, int at) {
    return bytes.length - at < MAX_HELD_BYTES + 3 && (bytes[at] & 0xC0) == 0x80;
  }
}
