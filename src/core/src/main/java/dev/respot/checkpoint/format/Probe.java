package dev.respot.checkpoint.format;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.checkpoint.format.Contents.Format;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Checks a file by its first bytes and its name. The checks find truncation, not flipped bits. */
public final class Probe {
  private static final Pattern TORCH = Pattern.compile("(?s).*\\.(pt|pth|pth\\.tar|ckpt|bin)");
  private static final Pattern ZIP = Pattern.compile("(?s).*\\.(npz|keras)");
  private static final Pattern PICKLE = Pattern.compile("(?s).*\\.(pt|pth|ckpt|pkl|pickle)");
  private static final Pattern NEVER_EMPTY =
      Pattern.compile("(?s).*\\.(pt|pth|pth\\.tar|ckpt|th|npz|keras|h5|safetensors|pkl|pickle)");
  private static final int HEAD_BYTES = 9;

  private Probe() {}

  /** For a file that a framework wrote, whose name therefore promises a format. */
  public static void check(StoredFile file) {
    if (file.name().endsWith(".safetensors")) {
      Safetensors.check(file);
    } else if (file.name().endsWith(".json")) {
      file.json();
    } else if (ZIP.matcher(file.name()).matches()) {
      Zip.open(file);
    } else if (TORCH.matcher(file.name()).matches()) {
      TorchFile.check(file);
    }
  }

  /** For anybody's file, under any suffix. Throws {@link Torn} if its format shows it to be. */
  public static Contents inspect(StoredFile file) {
    String name = file.name();
    ByteBuffer head = file.head(HEAD_BYTES);
    if (NEVER_EMPTY.matcher(name).matches() && isOnlyAStart(head)) {
      throw file.torn(file.size() == 0 ? "is empty" : "is cut short");
    } else if (TorchFile.startsLikeOne(head)) {
      return zipOrTorch(file, head);
    } else if (Hdf5.startsLikeOne(head)) {
      Hdf5.check(file);
      return Contents.of(Format.ARCHIVE);
    } else if (name.endsWith(".safetensors") && (head.limit() <= 8 || head.get(8) == '{')) {
      Safetensors.check(file, head);
      return Contents.of(Format.TENSORS);
    } else if (name.endsWith(".json") && head.limit() > 0 && "{[".indexOf(head.get(0)) >= 0) {
      return json(file);
    } else if (PICKLE.matcher(name).matches() && isPickle(head) && file.tail(1).get() != '.') {
      throw file.torn("is cut short");
    }
    return Contents.of(Format.UNKNOWN);
  }

  /** Whether the file is of a format that holds tensors, whole or not. */
  public static boolean holdsTensors(StoredFile file) {
    ByteBuffer head = file.head(HEAD_BYTES);
    return TorchFile.startsLikeOne(head) || Hdf5.startsLikeOne(head);
  }

  /** Nothing, part of a magic number, or space that was reserved and never filled. */
  private static boolean isOnlyAStart(ByteBuffer head) {
    return head.limit() == 0
        || (head.limit() < 4 && (head.get(0) == 'P' || head.get(0) < 0))
        || (head.limit() == HEAD_BYTES && head.getLong(0) == 0);
  }

  private static boolean isPickle(ByteBuffer head) {
    return head.get(0) == (byte) 0x80 && head.get(1) >= 2 && head.get(1) <= 5;
  }

  private static Contents zipOrTorch(StoredFile file, ByteBuffer head) {
    try {
      TorchFile torch = TorchFile.check(file, head);
      Format format = torch.keys().isEmpty() ? Format.ARCHIVE : Format.TENSORS;
      return new Contents(format, torch.keys(), torch.hasOptimizer(), torch.step(), torch.epoch());
    } catch (Torn torn) {
      if (NEVER_EMPTY.matcher(file.name()).matches() || !Zip.endsInComment(file)) {
        throw torn;
      }
      return Contents.of(Format.UNKNOWN);
    }
  }

  private static Contents json(StoredFile file) {
    JsonNode document;
    try {
      document = file.smallJson();
    } catch (Torn torn) {
      // A document to a line is not one document, and may end after any line.
      if (!file.endsWithJsonLine() && !file.isOtherThanJson()) {
        throw torn;
      }
      return Contents.of(Format.UNKNOWN);
    }
    Map<String, Long> numbers = new HashMap<>();
    document
        .propertyStream()
        .filter(field -> field.getValue().isIntegralNumber())
        .forEach(field -> numbers.put(field.getKey(), field.getValue().asLong()));
    return new Contents(
        Format.JSON, Set.of(), false, Contents.stepIn(numbers), Contents.epochIn(numbers));
  }
}
