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
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The one JSON dialect of everything that respot stores and sends, and its format version. */
public final class Json {
  /** The version of every document that holds nothing marked {@link Since}. */
  public static final int FORMAT_VERSION = 1;

  public static final int LATEST_FORMAT_VERSION = 3;

  static final String VERSION_KEY = "formatVersion";
  private static final Pattern STAMP =
      Pattern.compile("\\{\"%s\":[1-%d],".formatted(VERSION_KEY, LATEST_FORMAT_VERSION));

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

  /**
   * A document that was read.
   *
   * @param stored null if this release would write the very same bytes, and so knows every field
   */
  public record Opened<T>(T document, @Nullable JsonNode stored) {}

  private Json() {}

  /** A record as a stored document, stamped with the format version. */
  public static String write(Object document) {
    try {
      String fields = MAPPER.writeValueAsString(document).substring(1);
      String separator = fields.equals("}") ? "" : ",";
      return "{\"" + VERSION_KEY + "\":" + Components.formatVersion(document) + separator + fields;
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("writing " + document.getClass(), e);
    }
  }

  public static byte[] bytes(Object document) {
    return write(document).getBytes(UTF_8);
  }

  static ObjectNode tree(Object document) {
    ObjectNode stamp =
        MAPPER.createObjectNode().put(VERSION_KEY, Components.formatVersion(document));
    return stamp.setAll(MAPPER.<ObjectNode>valueToTree(document));
  }

  /** As {@link #read}, for a document that may be written again. */
  public static <T> Opened<T> open(byte[] bytes, Class<T> type, Object source) {
    T document = read(bytes, type, source);
    try {
      return new Opened<>(
          document, Arrays.equals(bytes, bytes(document)) ? null : MAPPER.readTree(bytes));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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
      // What this release wrote starts with its stamp, and needs no second pass.
      if (!STAMP.matcher(new String(bytes, 0, Math.min(bytes.length, 32), UTF_8)).lookingAt()) {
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

  private static void checkVersion(JsonNode version, Object source) {
    if (!version.isInt() || version.intValue() < 1) {
      throw new BadInput(source + " is damaged: it has no " + VERSION_KEY);
    } else if (version.intValue() > LATEST_FORMAT_VERSION) {
      throw new CloudFault(
          CloudFault.Kind.TRANSIENT,
          "%s has %s %s, and this release reads up to %d; upgrade respot"
              .formatted(source, VERSION_KEY, version, LATEST_FORMAT_VERSION));
    }
  }

  private static String firstLine(IOException e) {
    return String.valueOf(e.getMessage()).lines().findFirst().orElse("");
  }
}
