package dev.respot.checkpoint.layout;

import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Save;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** PyTorch Lightning: one .ckpt file, or a folder of that name under FSDP and DeepSpeed. */
final class Lightning {
  private static final Pattern LAST = Pattern.compile("last(-v\\d+)?\\.ckpt");

  static final Layout LAYOUT =
      Layout.of("lightning", "[^/]*\\.ckpt|meta\\.pt|.*\\.distcp|checkpoint/.*_states\\.pt")
          // A name comes from a template, in which a bare number may be anything.
          .withAdopt(
              c ->
                  Optional.of(c.withStep(Names.labelledStep(c.name())))
                      .filter(it -> c.name().endsWith(".ckpt")))
          .withNamesProveSteps(true)
          .withCheck(Lightning::check)
          .markedBy("meta\\.pt|latest")
          .withCompanions(Lightning::asLast);

  private Lightning() {}

  private static void check(Save save) {
    if (save.hasFolder("checkpoint/")) {
      RankFiles.deepSpeed(save, "checkpoint/");
      save.file("latest");
    } else if (save.candidate().isFolder()) {
      save.require(List.of("meta.pt", ".metadata"));
    } else {
      Set<String> keys = save.probe(save.candidate().name()).keys();
      if (keys.contains("pytorch-lightning_version") && !keys.contains("optimizer_states")) {
        throw Torn.ofOnlyWeights("it holds no optimizer state; turn off save_weights_only");
      }
    }
  }

  /** The choice under the name last.ckpt too, or ckpt_path="last" would go back or start over. */
  private static Map<String, Copy> asLast(Save save, Layout.Neighbours neighbours) {
    Candidate chosen = save.candidate();
    List<Candidate> lasts =
        neighbours.candidates().stream()
            .filter(other -> LAST.matcher(other.name()).matches())
            .toList();
    boolean hasTwin =
        lasts.stream()
            .filter(last -> last.parent().equals(chosen.parent()))
            .flatMap(last -> neighbours.newestWhole(last).stream())
            .anyMatch(
                last ->
                    last.copies().get(0).isRecorded()
                        && last.position().compare(save.position()).orElse(1) == 0);
    Map<String, Copy> files = new TreeMap<>();
    if (!lasts.isEmpty() && !lasts.contains(chosen) && !hasTwin) {
      String last = chosen.parent() + "last.ckpt";
      save.copies()
          .forEach(copy -> files.put(last + copy.path().substring(chosen.path().length()), copy));
    }
    return files;
  }
}
