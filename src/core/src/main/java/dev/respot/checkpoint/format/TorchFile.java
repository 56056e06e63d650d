package dev.respot.checkpoint.format;

import dev.respot.checkpoint.format.Pickle.Token;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a whole torch.save file says of itself.
 *
 * @param keys the strings of its outermost dictionary; none where the pickle is too large to read
 * @param step the training step, if a usual key holds it
 * @param epoch likewise
 */
public record TorchFile(
    Set<String> keys, boolean hasOptimizer, @Nullable Long step, @Nullable Long epoch) {
  private static final TorchFile UNREAD = new TorchFile(Set.of(), false, null, null);
  private static final int LEGACY_MAGIC = 0x0a8a0280;
  private static final byte PICKLE_MAGIC = (byte) 0x80;
  private static final Pattern OPTIMIZER_KEY =
      Pattern.compile("(?i)(.*_)?(opt$|opt_state|optim).*");

  /** These mean the same wherever they are nested, which a bare "step" does not. */
  private static final Set<String> NESTED_KEYS = Set.of("global_step", "num_updates");

  private static final Map<String, Integer> ELEMENT_BYTES =
      Map.of("Double", 8, "Long", 8, "Float", 4, "Int", 4, "Half", 2, "BFloat16", 2, "Short", 2);

  /** A tensor's data: an entry of the zip, or a stretch after a legacy file's pickles. */
  private record Storage(String key, long bytes) {}

  public static TorchFile check(StoredFile file) {
    return check(file, file.read(0, 4));
  }

  static TorchFile check(StoredFile file, ByteBuffer magic) {
    if (magic.getInt(0) == Zip.MAGIC) {
      return file.parsing(() -> checkZip(file));
    } else if (magic.getInt(0) == LEGACY_MAGIC) {
      return file.parsing(() -> checkLegacy(file));
    } else if (magic.get(0) == PICKLE_MAGIC && file.tail(1).get() == '.') {
      return UNREAD;
    }
    throw file.torn("is cut short, or was not written by torch.save");
  }

  /** Whether a file with these first bytes is a zip or a legacy file. */
  static boolean startsLikeOne(ByteBuffer head) {
    return head.limit() >= 4 && Set.of(Zip.MAGIC, LEGACY_MAGIC).contains(head.getInt(0));
  }

  /** An exception during torch.save still ends the zip properly, but with tensors missing. */
  private static TorchFile checkZip(StoredFile file) {
    Zip zip = Zip.open(file);
    Map<String, Zip.Entry> entries = zip.entries();
    for (Map.Entry<String, Zip.Entry> entry : entries.entrySet()) {
      Zip.Entry pickle = entry.getValue();
      if (entry.getKey().matches("[^/]*/data\\.pkl")) {
        if (!pickle.stored() || pickle.size() > StoredFile.MAX_INDEX_BYTES) {
          return UNREAD;
        }
        List<Token> tokens = Pickle.scan(zip.read(pickle));
        String data = entry.getKey().replaceFirst("\\.pkl$", "/");
        Set<Storage> storages = storages(tokens);
        long missing = storages.stream().filter(s -> !entries.containsKey(data + s.key())).count();
        if (missing > 0) {
          throw file.torn("lacks %d of its %d tensors".formatted(missing, storages.size()));
        }
        return describe(tokens);
      }
    }
    if (!entries.isEmpty()
        && entries.keySet().stream().allMatch(n -> n.endsWith("/version") || n.contains("/."))) {
      throw file.torn("is a zip with nothing saved in it");
    }
    return UNREAD;
  }

  /** Three pickles of preamble, the object, its storages' keys, then each one's count and data. */
  private static TorchFile checkLegacy(StoredFile file) {
    ByteBuffer in = file.head(StoredFile.MAX_INDEX_BYTES);
    List<List<Token>> pickles = new ArrayList<>();
    try {
      while (pickles.size() < 5) {
        pickles.add(file.parsing(() -> Pickle.scan(in)));
      }
    } catch (Torn torn) {
      if (in.limit() < file.size()) {
        return UNREAD;
      }
      throw torn;
    }
    long expected = in.position();
    for (Storage storage : storages(pickles.get(3))) {
      expected += Long.BYTES + storage.bytes();
    }
    if (file.size() < expected) {
      throw file.torn("has %d of its %d bytes".formatted(file.size(), expected));
    }
    return describe(pickles.get(3));
  }

  /** Each is pickled as ("storage", type, key, device, count), and a legacy one adds None. */
  private static Set<Storage> storages(List<Token> tokens) {
    Set<Storage> storages = new HashSet<>();
    for (int end = 5; end < tokens.size(); end++) {
      if (tokens.get(end).value().equals(Pickle.PERSISTENT_ID)) {
        int last = tokens.get(end - 1).value() instanceof Long ? end - 1 : end - 2;
        if (tokens.get(last).value() instanceof Long count
            && tokens.get(last - 2).value() instanceof String key) {
          String type = tokens.get(last - 3).value().toString().replace("Storage", "");
          storages.add(new Storage(key, count * ELEMENT_BYTES.getOrDefault(type, 1)));
        }
      }
    }
    return storages;
  }

  private static TorchFile describe(List<Token> tokens) {
    Set<String> keys = new HashSet<>();
    Map<String, Long> outermost = new HashMap<>();
    Map<String, Long> nested = new HashMap<>();
    boolean hasOptimizer = false;
    for (int i = 0; i + 1 < tokens.size(); i++) {
      if (tokens.get(i).value() instanceof String text) {
        boolean isOutermost = tokens.get(i).depth() <= 1;
        hasOptimizer |=
            text.equals("param_groups") || (isOutermost && OPTIMIZER_KEY.matcher(text).matches());
        boolean isFirst = isOutermost && keys.add(text);
        if (tokens.get(i + 1).value() instanceof Long number) {
          if (isFirst) {
            outermost.put(text, number);
          } else if (NESTED_KEYS.contains(text)) {
            nested.put(text, number);
          }
        }
      }
    }
    Long step = Contents.stepIn(outermost);
    return new TorchFile(
        keys,
        hasOptimizer,
        step != null ? step : Contents.stepIn(nested),
        Contents.epochIn(outermost));
  }
}
