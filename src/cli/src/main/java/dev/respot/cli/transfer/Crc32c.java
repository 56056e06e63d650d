package dev.respot.cli.transfer;

import java.nio.ByteBuffer;
import java.util.Base64;

/** The checksum of some bytes. Those of neighbouring slices join without a second read. */
record Crc32c(int value, long size) {
  static final Crc32c EMPTY = new Crc32c(0, 0);

  // A value is a polynomial over GF(2) whose lowest bit is its highest term.
  private static final int POLYNOMIAL = 0x82F63B78;
  private static final int X_TO_THE_8 = 1 << 23;

  Crc32c followedBy(Crc32c next) {
    int shifted = value;
    int power = X_TO_THE_8;
    for (long bytes = next.size; bytes > 0; bytes >>= 1) {
      shifted = (bytes & 1) == 0 ? shifted : times(shifted, power);
      power = times(power, power);
    }
    return new Crc32c(shifted ^ next.value, size + next.size);
  }

  /** As Cloud Storage writes it. */
  String text() {
    return Base64.getEncoder().encodeToString(ByteBuffer.allocate(4).putInt(value).array());
  }

  private static int times(int a, int b) {
    int product = 0;
    for (int bit = 31; bit >= 0; bit--) {
      product ^= (a >>> bit & 1) == 0 ? 0 : b;
      b = b >>> 1 ^ ((b & 1) == 0 ? 0 : POLYNOMIAL);
    }
    return product;
  }
}
