package dev.respot.checkpoint;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** The smallest files that have the structure of each format. Strings here hold a byte a char. */
public final class Samples {
  private static final String PROTOCOL_2 = "\200\2";

  private Samples() {}

  public static byte[] text(String text) {
    return text.getBytes(UTF_8);
  }

  public static byte[] whole(String name) {
    if (name.endsWith(".safetensors")) {
      String header = "{\"w\":{\"dtype\":\"U8\",\"shape\":[16],\"data_offsets\":[0,16]}}";
      return bytes(number(header.length(), 8) + header + "0123456789abcdef");
    } else if (name.matches(".*\\.(pt|pth|ckpt|bin|npz)")) {
      return torch(2, 2, Map.of("optimizer_states", 1));
    } else if (name.endsWith(".metadata")) {
      return dcpMetadata("optimizer.state", Map.of());
    } else if (name.endsWith(".index")) {
      return tensorIndex("optimizer/m", 0);
    } else if (name.endsWith(".ocdbt")) {
      return ocdbtManifest("", 0);
    }
    return text(name.matches(".*(\\.json|_METADATA)") ? "{}" : "some bytes");
  }

  /** A whole torch.save file with an optimizer and one counter. */
  public static byte[] holding(String key, int value) {
    return torch(1, 1, Map.of(key, value, "optimizer", 1));
  }

  /** A torch.save zip that refers to {@code tensors} storages and holds {@code written}. */
  public static byte[] torch(int tensors, int written, Map<String, Integer> keys) {
    Map<String, byte[]> entries = new LinkedHashMap<>();
    entries.put("archive/data.pkl", bytes(state(tensors, keys, "")));
    IntStream.range(0, written).forEach(i -> entries.put("archive/data/" + i, new byte[8]));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(out)) {
      for (Map.Entry<String, byte[]> file : entries.entrySet()) {
        CRC32 crc = new CRC32();
        crc.update(file.getValue());
        ZipEntry entry = new ZipEntry(file.getKey());
        entry.setMethod(ZipEntry.STORED);
        entry.setSize(file.getValue().length);
        entry.setCrc(crc.getValue());
        zip.putNextEntry(entry);
        zip.write(file.getValue());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }

  public static byte[] legacyTorch() {
    String magic = PROTOCOL_2 + "\212\12\154\374\234\106\371\40\152\250\120\31.";
    String skipped = PROTOCOL_2 + "N.";
    String storage = number(2, 8) + "12345678";
    return bytes(magic + skipped + skipped + state(1, Map.of(), "N") + skipped + storage);
  }

  private static String state(int tensors, Map<String, Integer> keys, String view) {
    StringBuilder pickle = new StringBuilder(PROTOCOL_2 + "}(");
    keys.forEach((key, value) -> pickle.append(string(key)).append('J').append(number(value, 4)));
    for (int i = 0; i < tensors; i++) {
      pickle.append(string("w" + i) + "(" + string("storage") + "ctorch\nFloatStorage\n");
      pickle.append(string(String.valueOf(i)) + string("cpu") + "K\2" + view + "tQ");
    }
    return pickle + "u.";
  }

  public static byte[] dcpMetadata(String key, Map<String, Integer> shardBytes) {
    StringBuilder pickle = new StringBuilder(PROTOCOL_2 + "](" + string(key));
    shardBytes.forEach(
        (shard, length) ->
            pickle
                .append("}(" + string("relative_path") + string(shard) + string("offset") + "K\0")
                .append(string("length") + "J" + number(length, 4) + "u"));
    return bytes(pickle + "e.");
  }

  /** One tensor of under 128 bytes at the start of shard 0. */
  public static byte[] tensorIndex(String tensor, int size) {
    String data = block(tensor, "\50" + (char) size);
    String index = block("~", "\0" + (char) data.length());
    String trailer = "\0".repeat(5);
    String handles = "\0\0" + (char) (data.length() + 5) + (char) index.length();
    return bytes(
        data
            + trailer
            + index
            + trailer
            + handles
            + "\0".repeat(36)
            + number(0xdb4775248b80fb57L, 8));
  }

  private static String block(String key, String value) {
    return "\0" + (char) key.length() + (char) value.length() + key + value + number(1L << 32, 8);
  }

  /** A tree whose root is all of {@code file}; an empty name makes an empty tree. */
  public static byte[] ocdbtManifest(String file, int length) {
    return ocdbt("\0".repeat(16) + "\0\1\1\4\0" + fileTable(file) + "\1\1\0\0\0" + (char) length);
  }

  /** A leaf whose one value is the first bytes of {@code file}. */
  public static byte[] ocdbtLeaf(String file, int length) {
    return ocdbt("\0" + fileTable(file) + "\1\1k" + (char) length + "\1\0\0");
  }

  private static String fileTable(String file) {
    return "\1" + (char) file.length() + "\0" + file;
  }

  private static byte[] ocdbt(String body) {
    return bytes("\14\333\72\52" + number(body.length() + 18, 8) + "\0\0" + body + "\0".repeat(4));
  }

  private static String string(String text) {
    return "X" + number(text.length(), 4) + text;
  }

  private static String number(long value, int bytes) {
    ByteBuffer buffer = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(value);
    return new String(buffer.array(), 0, bytes, ISO_8859_1);
  }

  private static byte[] bytes(String text) {
    return text.getBytes(ISO_8859_1);
  }
}
