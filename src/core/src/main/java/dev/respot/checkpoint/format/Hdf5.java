package dev.respot.checkpoint.format;

import java.nio.ByteBuffer;

/** An HDF5 file, as Keras writes, records its own length when it is closed. */
final class Hdf5 {
  private static final long MAGIC = 0x0a1a0a0d46444889L;
  private static final int SUPERBLOCK_BYTES = 56;

  private Hdf5() {}

  static boolean startsLikeOne(ByteBuffer head) {
    return head.limit() >= Long.BYTES && head.getLong(0) == MAGIC;
  }

  static void check(StoredFile file) {
    ByteBuffer superblock = file.read(0, SUPERBLOCK_BYTES);
    int version = superblock.get(8);
    int addressBytes = superblock.get(version < 2 ? 13 : 9);
    // The end of the file is the third address, after the base and one other.
    int end = (version == 0 ? 24 : version == 1 ? 28 : 12) + 2 * Long.BYTES;
    if (addressBytes == Long.BYTES && superblock.getLong(end) != file.size()) {
      throw file.torn("is cut short, or was never closed");
    }
  }
}
