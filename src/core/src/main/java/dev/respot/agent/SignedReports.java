package dev.respot.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.respot.base.BadInput;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Reads agents' reports. Every training machine can write any report's object, so a report counts
 * only if it is signed with its own task's key, over its own object name (rule 8).
 */
public record SignedReports(ObjectStore store, Log log) {
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final String SIGNATURE_KEY = "signature";

  /** The metadata with which an agent stores a report. */
  public static Map<String, String> sign(ObjectUri uri, String json, String key) {
    return Map.of(DocumentStore.BODY_KEY, json, SIGNATURE_KEY, signature(uri, json, key));
  }

  /** The true reports in the folder, by member. */
  public Map<Integer, Report> read(ObjectUri folder, String key) {
    Map<Integer, Report> reports = new TreeMap<>();
    for (ObjectInfo object : store.listAll(folder)) {
      try {
        Report report = open(object, key);
        reports.put(report.member(), report);
      } catch (BadInput e) {
        log.write(Log.Severity.WARNING, "report_ignored", e.getMessage(), Map.of());
      }
    }
    return reports;
  }

  private static Report open(ObjectInfo object, String key) {
    String json = object.metadata().getOrDefault(DocumentStore.BODY_KEY, "");
    byte[] claimed = object.metadata().getOrDefault(SIGNATURE_KEY, "").getBytes(UTF_8);
    if (!MessageDigest.isEqual(claimed, signature(object.uri(), json, key).getBytes(UTF_8))) {
      throw new BadInput(object.uri() + " was not signed by this task's machines");
    }
    return Json.read(json.getBytes(UTF_8), Report.class, object.uri());
  }

  private static String signature(ObjectUri uri, String json, String key) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key.getBytes(UTF_8), "HmacSHA256"));
      return HexFormat.of().formatHex(mac.doFinal((uri + "\n" + json).getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has HMAC-SHA256", e);
    }
  }

  /** A task's own key. */
  public static String newKey() {
    byte[] key = new byte[16];
    RANDOM.nextBytes(key);
    return HexFormat.of().formatHex(key);
  }
}
