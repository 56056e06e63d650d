package dev.respot.checkpoint.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.ByteBuffer;

/** A safetensors file is whole when it is as long as its header says. */
public final class Safetensors {
  private Safetensors() {}

  public static void check(StoredFile file) {
    check(file, file.head(Long.BYTES));
  }

  static void check(StoredFile file, ByteBuffer head) {
    if (head.limit() < Long.BYTES) {
      throw file.torn("is cut short");
    }
    long headerBytes = head.getLong(0);
    if (headerBytes > StoredFile.MAX_INDEX_BYTES && headerBytes < file.size()) {
      return;
    }
    long dataBytes = 0;
    for (JsonNode tensor : file.parse(Buffers.text(file.read(8, headerBytes), headerBytes))) {
      dataBytes = Math.max(dataBytes, tensor.path("data_offsets").path(1).asLong());
    }
    long expected = 8 + headerBytes + dataBytes;
    if (file.size() != expected) {
      throw file.torn("has %d of its %d bytes".formatted(file.size(), expected));
    }
  }
}
