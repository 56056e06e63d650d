package dev.respot.gcp.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.base.BadInput;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** Streams the events out of a saved file, going by its content and never by its name. */
public final class EventFile {
  /** One entry, or one YAML document. Cloud Logging's own limit is 256 KB. */
  static final int MAX_ENTRY_CHARS = 8 << 20;

  private static final int SNIFF_CHARS = 1 << 16;

  /** Takes what a file holds. Reading goes on after a problem wherever it can. */
  public interface Visitor {
    void event(SavedEvent event);

    /** The message starts with the file's name and the position. */
    void problem(String message);
  }

  /** A visitor, for one file. */
  record Sink(String name, Visitor visitor) {
    void value(JsonNode value, long line) {
      try {
        Envelopes.open(value, visitor::event);
      } catch (BadInput e) {
        problem(line, 1, e.getMessage());
      }
    }

    void problem(long line, long column, String message) {
      visitor.problem(name + ":" + line + ":" + column + ": " + message);
    }

    void tooLarge(long line) {
      problem(line, 1, "this entry is over the limit of 8 MiB; save one entry on each line");
    }
  }

  private EventFile() {}

  public static void read(String name, InputStream bytes, Visitor visitor) {
    Sink sink = new Sink(name, visitor);
    try {
      BufferedReader text = decoded(bytes);
      text.mark(SNIFF_CHARS + 1);
      String head = readHead(text);
      text.reset();
      Optional<CsvEvents> csv = CsvEvents.sniff(head);
      if (JsonEvents.fits(head)) {
        JsonEvents.read(text, sink);
      } else if (head.chars().limit(64).anyMatch(EventFile::isBinary)) {
        sink.problem(1, 1, "this is a binary file; give JSON, YAML or CSV, or a gzip of one");
      } else if (csv.isPresent()) {
        csv.get().read(text, sink);
      } else {
        YamlEvents.read(text, sink);
      }
    } catch (IOException e) {
      sink.problem(1, 1, unreadable(e));
    }
  }

  static String unreadable(IOException e) {
    return "the file breaks off (" + e.getMessage() + "); save or download it again";
  }

  private static BufferedReader decoded(InputStream bytes) throws IOException {
    BufferedInputStream raw = new BufferedInputStream(bytes);
    raw.mark(2);
    boolean gzip = raw.read() == 0x1f && raw.read() == 0x8b;
    raw.reset();
    BOMInputStream marked =
        BOMInputStream.builder()
            .setInputStream(gzip ? new GZIPInputStream(raw, 1 << 16) : raw)
            .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
            .get();
    String charset = requireNonNullElse(marked.getBOMCharsetName(), UTF_8.name());
    return new BufferedReader(new InputStreamReader(marked, charset), SNIFF_CHARS);
  }

  /** A gzip that breaks off fails again when it is read, after its whole entries. */
  private static String readHead(Reader text) throws IOException {
    char[] head = new char[SNIFF_CHARS];
    int length = 0;
    try {
      for (int read = 0; read >= 0 && length < head.length; length += Math.max(read, 0)) {
        read = text.read(head, length, Math.min(512, head.length - length));
      }
    } catch (IOException e) {
      if (length == 0) {
        throw e;
      }
    }
    return new String(head, 0, length);
  }

  private static boolean isBinary(int character) {
    return character < ' ' && !Character.isWhitespace(character);
  }
}
