package dev.respot.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.respot.cli.Terminal;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import java.io.ByteArrayOutputStream;
import java.io.PrintWriter;
import java.util.HashMap;
import java.util.Map;

/** Prints what is new in one worker's log of one attempt. */
public final class LogReader {
  private final ObjectStore store;
  private final ObjectUri folder;
  private final Map<String, Long> printed = new HashMap<>();

  public LogReader(ObjectStore store, ObjectUri folder) {
    this.store = store;
    this.folder = folder;
  }

  /** Returns whether the log has anything in it so far. */
  public boolean printNew(PrintWriter out) {
    ByteArrayOutputStream fresh = new ByteArrayOutputStream();
    for (ObjectInfo chunk : store.listAll(folder)) {
      long from = printed.getOrDefault(chunk.uri().name(), 0L);
      if (chunk.size() > from) {
        // The last chunk is rewritten as it grows, so this reads whichever generation is there.
        byte[] bytes = store.read(chunk.uri()).map(ObjectStore.Content::bytes).orElse(new byte[0]);
        if (bytes.length > from) {
          fresh.write(bytes, (int) from, bytes.length - (int) from);
          printed.put(chunk.uri().name(), (long) bytes.length);
          printLines(fresh, out);
        }
      }
    }
    out.print(Terminal.clean(fresh.toString(UTF_8)));
    out.flush();
    return !printed.isEmpty();
  }

  /** A chunk can end inside a character, so what follows its last line waits for the next. */
  private static void printLines(ByteArrayOutputStream pending, PrintWriter out) {
    byte[] bytes = pending.toByteArray();
    int end = bytes.length;
    while (end > 0 && bytes[end - 1] != '\n' && bytes[end - 1] != '\r') {
      end--;
    }
    out.print(Terminal.clean(new String(bytes, 0, end, UTF_8)));
    pending.reset();
    pending.write(bytes, end, bytes.length - end);
  }
}
