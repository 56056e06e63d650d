package dev.respot.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;

/** Stable names derived from text. */
public final class Hashes {
  private Hashes() {}

  public static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }

  /** The first hexadecimal digits of the text's SHA-256. */
  public static String hex(String text, int digits) {
    return hex(text.getBytes(UTF_8), digits);
  }

  public static String hex(byte[] bytes, int digits) {
    return HexFormat.of().formatHex(sha256().digest(bytes)).substring(0, digits);
  }
}
