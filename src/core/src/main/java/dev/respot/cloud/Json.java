package dev.respot.cloud;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.exc.InvalidFormatException;
import com.fasterxml.jackson.databind.exc.InvalidTypeIdException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.respot.base.BadInput;
import dev.respot.base.Components;
import java.io.IOException;

/** The one JSON dialect of everything that respot stores and sends, and its format version. */
public final class Json {
  /** Every document is written in this version. Raise it once in a release that changes any. */
  public static final int FORMAT_VERSION = 3;

  public static final String VERSION_KEY = "formatVersion";
  private static final String STAMP = stamp(FORMAT_VERSION);

  public static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .addModule(new JavaTimeModule())
          .defaultPropertyInclusion(
              JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
          .visibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          .disable(SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
          .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
          .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private Json() {}

  /** A record as a stored document, stamped with the format version. */
  public static String write(Object document) {
    return write(document, FORMAT_VERSION);
  }

  /** For a reader that knows no later version, and can pass over what was added since. */
  public static String write(Object document, int version) {
    try {
      String fields = MAPPER.writeValueAsString(document).substring(1);
      String separator = fields.equals("}") ? "" : ",";
      return stamp(version) + separator + fields;
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("writing " + document.getClass(), e);
    }
  }

  public static byte[] bytes(Object document) {
    return write(document).getBytes(UTF_8);
  }

  /**
   * Opens a stored document.
   *
   * @param source names the document in errors
   * @throws BadInput if it is damaged
   * @throws CloudFault a transient one if a later release wrote it: that release may take over
   */
  public static <T> T read(byte[] bytes, Class<T> type, Object source) {
    try {
      if (!isCurrent(bytes)) {
        checkVersion(MAPPER.readTree(bytes).path(VERSION_KEY), source);
      }
      T document = MAPPER.readValue(bytes, type);
      Components.checkRequired(document, source);
      return document;
    } catch (IOException e) {
      if ((e instanceof InvalidTypeIdException kind && kind.getTypeId() != null)
          || (e instanceof InvalidFormatException value && value.getTargetType().isEnum())) {
        throw new CloudFault(
            CloudFault.Kind.TRANSIENT,
            "%s holds something that this release does not know (%s); upgrade respot"
                .formatted(source, firstLine(e)),
            e);
      }
      throw new BadInput(source + " is damaged: " + firstLine(e), e);
    }
  }

  /** Whether this release wrote it, which its first bytes show. */
  public static boolean isCurrent(byte[] bytes) {
    return new String(bytes, 0, Math.min(bytes.length, 32), UTF_8).startsWith(STAMP + ",");
  }

  private static String stamp(int version) {
    return "{\"" + VERSION_KEY + "\":" + version;
  }

  /** Throws a transient {@link CloudFault} if the object's metadata names a later version. */
  public static void checkVersion(ObjectInfo object) {
    String version = object.metadata().getOrDefault(VERSION_KEY, "");
    if (version.matches("[1-9]\\d{0,8}")) {
      checkVersion(IntNode.valueOf(Integer.parseInt(version)), object.uri());
    }
  }

  private static void checkVersion(JsonNode version, Object source) {
    if (!version.isInt() || version.intValue() < 1) {
      throw new BadInput(source + " is damaged: it has no " + VERSION_KEY);
    } else if (version.intValue() > FORMAT_VERSION) {
      throw new CloudFault(
          CloudFault.Kind.TRANSIENT,
          "%s has %s %s, and this release reads up to %d; upgrade respot"
              .formatted(source, VERSION_KEY, version, FORMAT_VERSION));
    }
  }

  private static String firstLine(IOException e) {
    return String.valueOf(e.getMessage()).lines().findFirst().orElse("");
  }
}
