package dev.respot.checkpoint.save;

import dev.respot.checkpoint.format.Contents;
import dev.respot.checkpoint.format.Contents.Format;
import dev.respot.checkpoint.format.DcpMetadata;
import dev.respot.checkpoint.format.Ocdbt;
import dev.respot.checkpoint.format.StoredFile;
import dev.respot.checkpoint.format.TensorBundle;
import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.mirror.Tree;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Checks every file of a known format in a save, at any depth and whoever wrote it. */
public final class Structure {
  private static final Pattern DCP_FILE =
      Pattern.compile("(.*/)?(\\.metadata(\\.tmp)?|__\\d+\\.metadata|__\\d+_\\d+\\.distcp)");

  private static final int MAX_SHAPES = 64;
  private static final Pattern OPTIMIZER =
      Pattern.compile("(?i)optim|opt_state|(^|/)opt[._-]|\\.pdopt$");

  /** Pieces of arrays, which are judged by what refers to them. */
  static final Pattern CHUNK = Pattern.compile("(.*/)?d/\\p{XDigit}{32}|.*/(c/)?\\d+([./]\\d+)*");

  private Structure() {}

  /** Throws {@link Torn} at the first fault. */
  public static void check(Save save) {
    save.matching(DCP_FILE.pattern()).stream()
        .map(Tree::folderOf)
        .distinct()
        .forEach(folder -> dcp(save, folder));
    ocdbt(save);
    save.matching(".*\\.data-\\d{5}-of-\\d{5}").stream()
        .map(name -> name.substring(0, name.lastIndexOf('.')))
        .distinct()
        .forEach(prefix -> bundle(save, prefix));
    probeEach(save);
    for (String index : save.matching(".*\\.(safetensors|bin)\\.index\\.json")) {
      save.file(index)
          .json()
          .path("weight_map")
          .forEach(shard -> save.file(Tree.folderOf(index) + shard.asText()));
    }
    save.noteOptimizer(
        save.names().stream()
            .anyMatch(
                name ->
                    OPTIMIZER.matcher(name).find() && FileKind.of(name).isAtLeast(FileKind.STATE)));
    notePosition(save);
  }

  private static void probeEach(Save save) {
    Map<String, List<String>> byShape =
        save.names().stream()
            .filter(name -> !save.isVerified(name) && !CHUNK.matcher(name).matches())
            .filter(name -> FileKind.of(name) != FileKind.REPORT && !Names.isInTemporary(name))
            .collect(Collectors.groupingBy(Names::shape, TreeMap::new, Collectors.toList()));
    byShape.values().stream()
        .sorted(Comparator.comparing(alike -> !FileKind.namesTensors(alike.get(0))))
        .limit(MAX_SHAPES)
        .forEach(
            alike -> {
              List<Contents> found = save.suspects(alike).stream().map(save::probe).toList();
              found.forEach(contents -> save.noteOptimizer(contents.hasOptimizer()));
              if (found.stream().noneMatch(contents -> contents.format() == Format.UNKNOWN)) {
                save.noteVerified(alike);
              }
            });
  }

  /** The weights' own count first. A random state's or a setting's "step" is something else. */
  private static void notePosition(Save save) {
    save.probed().entrySet().stream()
        .filter(file -> FileKind.of(file.getKey()).isAtLeast(FileKind.STATE))
        .filter(file -> !file.getKey().matches("(?i).*(rng|random|sched|scaler|load|sampler).*"))
        .sorted(Comparator.comparing(file -> FileKind.isPart(file.getKey())))
        .forEach(file -> save.noteInside(file.getValue().step(), file.getValue().epoch()));
  }

  /** A PyTorch distributed checkpoint in that folder of the save. */
  private static void dcp(Save save, String folder) {
    String in = Pattern.quote(folder);
    String shard = in + "__(\\d{1,9})_\\d+\\.distcp";
    List<String> indexes = List.of(folder + ".metadata");
    // Without collectives, each rank writes an index of its own.
    if (!save.has(indexes.get(0))
        && save.ranks(in + "__(\\d{1,9})\\.metadata", "the .metadata") > 0) {
      indexes = save.matching(in + "__\\d+\\.metadata");
      Torn.unless(
          save.ranks(shard, "the shard") <= indexes.size(),
          "the .metadata of the last rank is missing");
    }
    for (String index : save.suspects(indexes)) {
      DcpMetadata metadata = DcpMetadata.read(save.file(index));
      save.noteOptimizer(metadata.hasOptimizer());
      if (metadata.shardBytes().isEmpty()) {
        Torn.unless(
            save.ranks(shard, "the " + folder + "shard") > 0,
            folder + ".metadata has no shards beside it");
        save.parts().addAll(save.matching(shard));
      }
      metadata.shardBytes().forEach((name, bytes) -> requireBytes(save, folder + name, bytes));
      save.writtenBefore(
          index, metadata.shardBytes().keySet().stream().map(s -> folder + s).toList());
    }
    save.noteVerified(indexes);
    save.noteIndexed(save.matching(shard));
  }

  /** TensorStore's databases, whose trees alone say which data files there should be. */
  private static void ocdbt(Save save) {
    List<String> files = save.matching("(.*/)?(manifest\\.ocdbt|d/\\p{XDigit}{32})");
    files.stream()
        .map(name -> name.replaceFirst("(ocdbt\\.process_\\w+/)?(d/)?[^/]+$", ""))
        .distinct()
        .forEach(folder -> Ocdbt.check(name -> save.present(folder + name)));
    save.noteVerified(files);
    save.noteIndexed(save.matching("(.*/)?ocdbt\\.process_\\w+/.*"));
  }

  /** A TensorFlow checkpoint: data shards and an index that share a prefix. */
  private static void bundle(Save save, String prefix) {
    TensorBundle index = TensorBundle.read(save.file(prefix + ".index"));
    List<String> data = save.matching(Pattern.quote(prefix) + "\\.data-\\d{5}-of-\\d{5}");
    String count = data.get(0).substring(data.get(0).length() - 5);
    for (long shard = 0; shard < Integer.parseInt(count); shard++) {
      String name = String.format(Locale.ROOT, "%s.data-%05d-of-%s", prefix, shard, count);
      requireBytes(save, name, index.shardBytes().getOrDefault(shard, 0L));
    }
    save.noteOptimizer(index.hasOptimizer());
    save.writtenBefore(prefix + ".index", data);
    save.noteVerified(List.of(prefix + ".index"));
    save.noteIndexed(data);
  }

  private static void requireBytes(Save save, String name, long bytes) {
    StoredFile shard = save.present(name);
    if (shard.size() < bytes) {
      throw shard.torn("has %d of its %d bytes".formatted(shard.size(), bytes));
    }
  }
}
