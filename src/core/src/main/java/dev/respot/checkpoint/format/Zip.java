package dev.respot.checkpoint.format;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** The end and the directory of a zip, which is what torch.save and NumPy write. */
public final class Zip {
  static final int MAGIC = 0x04034b50;
  private static final int END = 0x06054b50;
  private static final int END_BYTES = 22;
  private static final int LOCATOR_64 = 0x07064b50;
  private static final int END_64 = 0x06064b50;
  private static final int ALL_ENDS_BYTES = 98;
  private static final long IN_EXTRA_FIELD = 0xffffffffL;

  record Entry(boolean stored, long size, long headerOffset) {}

  private final StoredFile file;
  private final long directoryOffset;
  private final long directoryBytes;

  private Zip(StoredFile file, long directoryOffset, long directoryBytes) {
    this.file = file;
    this.directoryOffset = directoryOffset;
    this.directoryBytes = directoryBytes;
  }

  /** Refuses a zip that does not end in a record of where its directory is. */
  public static Zip open(StoredFile file) {
    ByteBuffer tail = file.tail(ALL_ENDS_BYTES);
    int end = tail.limit() - END_BYTES;
    if (end >= 0 && tail.getInt(end) == END) {
      if (tail.limit() == ALL_ENDS_BYTES
          && tail.getInt(end - 20) == LOCATOR_64
          && tail.getInt(0) == END_64) {
        if (tail.getLong(48) + tail.getLong(40) == file.size() - ALL_ENDS_BYTES) {
          return new Zip(file, tail.getLong(48), tail.getLong(40));
        }
      } else if (tail.getInt(end + 16) + tail.getInt(end + 12) == (int) (file.size() - END_BYTES)) {
        // Compared in 32 bits, because Marian lets the offset wrap in files past 4 GB.
        long bytes = Integer.toUnsignedLong(tail.getInt(end + 12));
        return new Zip(file, file.size() - END_BYTES - bytes, bytes);
      }
    }
    throw file.torn("is cut short: the zip has no end record");
  }

  /** Whether it ends in a comment, as no checkpoint does and any other zip may. */
  static boolean endsInComment(StoredFile file) {
    ByteBuffer tail = file.tail(END_BYTES + Character.MAX_VALUE);
    return IntStream.range(0, tail.limit() - END_BYTES)
        .anyMatch(
            at -> tail.getInt(at) == END && tail.getChar(at + 20) == tail.limit() - at - END_BYTES);
  }

  /** By name; none if the directory is too large to read. */
  Map<String, Entry> entries() {
    Map<String, Entry> entries = new LinkedHashMap<>();
    if (directoryBytes > StoredFile.MAX_INDEX_BYTES) {
      return entries;
    }
    ByteBuffer in = file.read(directoryOffset, directoryBytes);
    while (in.hasRemaining()) {
      ByteBuffer header = Buffers.take(in, 46);
      String name = Buffers.text(in, header.getChar(28));
      ByteBuffer extra = Buffers.take(in, header.getChar(30));
      Buffers.take(in, header.getChar(32));
      long[] fields = {header.getInt(24), header.getInt(20), header.getInt(42)};
      for (int i = 0, wide = 0; i < fields.length; i++) {
        fields[i] &= IN_EXTRA_FIELD;
        if (fields[i] == IN_EXTRA_FIELD) {
          fields[i] = extra.getLong(4 + 8 * wide++);
        }
      }
      entries.put(name, new Entry(header.getChar(10) == 0, fields[0], fields[2]));
    }
    return entries;
  }

  ByteBuffer read(Entry entry) {
    ByteBuffer header = file.read(entry.headerOffset(), 30);
    long start = entry.headerOffset() + 30 + header.getChar(26) + header.getChar(28);
    return file.read(start, entry.size());
  }
}
