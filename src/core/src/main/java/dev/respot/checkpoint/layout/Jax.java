package dev.respot.checkpoint.layout;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.checkpoint.format.StoredFile;
import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Save;
import dev.respot.cloud.Json;
import java.util.Map;
import java.util.regex.Pattern;

/** How the JAX trainers that write through TensorStore commit a save. */
final class Jax {
  private static final String METADATA = "_CHECKPOINT_METADATA";
  private static final String MARKER = "commit_success.txt";
  private static final Pattern OPTIMIZER = Pattern.compile("opt_state|optimizer");

  private Jax() {}

  /** Orbax, and so MaxText: by a marker on gs://, and by a rename elsewhere. */
  static void orbax(Save save) {
    for (String name : save.matching(".*\\.orbax-checkpoint-tmp.*")) {
      throw new Torn(name.replaceFirst("(-tmp[^/]*)/.*", "$1") + " was never committed");
    }
    JsonNode metadata = save.has(METADATA) ? save.file(METADATA).json() : Json.MAPPER.nullNode();
    // Items with markers show that this run commits by marker, not by rename.
    boolean renamed =
        metadata.path("commit_timestamp_nsecs").isNumber()
            && save.matching("[^/]+/commit_success\\.txt").isEmpty();
    Torn.unless(save.has(MARKER) || renamed, "it was never committed: " + MARKER + " is missing");
    for (Map.Entry<String, JsonNode> item : metadata.path("item_handlers").properties()) {
      Torn.unless(save.hasFolder(item.getKey() + "/"), "the item " + item.getKey() + " is missing");
    }
    for (String tree : save.suspects(save.matching("([^/]+/)?_METADATA"))) {
      save.file(tree)
          .json()
          .path("tree_metadata")
          .fieldNames()
          .forEachRemaining(key -> save.noteOptimizer(OPTIMIZER.matcher(key).find()));
    }
    for (String name :
        save.suspects(save.matching("([^/]+/)?(_sharding|array_metadatas/process_\\d+)"))) {
      if (save.file(name).head(1).get() == '{') {
        save.file(name).checkJson();
      }
    }
    save.noteIndexed(save.matching(METADATA + "|.*array_metadatas/.*"));
  }

  /** On gs:// Orbax asks for the marker, but through a mount any final name will do. */
  static boolean orbaxWouldPick(Candidate candidate, Tree tree) {
    // A final name that lacks a commit time was written in place, which means straight to gs://.
    return !Names.isTemporary(candidate.name())
        && (tree.object(candidate.base() + MARKER).isPresent()
            || tree.object(candidate.base() + METADATA)
                .map(object -> new StoredFile(tree.store(), METADATA, object).text())
                .filter(text -> text.matches("(?s).*\"commit_timestamp_nsecs\":\\s*\\d.*"))
                .isPresent());
  }

  static void axlearn(Save save) {
    for (JsonNode entry : save.file("index").json()) {
      String path = entry.path(0).asText();
      if (path.equals("step") && entry.path(1).isIntegralNumber()) {
        save.noteStep(entry.path(1).asLong(), "index");
      } else if (entry.path(1).has("dtype")) {
        Torn.unless(save.hasFolder("gda/" + path + "/"), "gda/" + path + " is missing");
      }
    }
    save.noteOptimizer(save.hasFolder("gda/learner/"));
  }

  static void levanter(Save save) {
    JsonNode step = save.file("metadata.json").json().path("step");
    Torn.unless(step.isIntegralNumber(), "metadata.json gives no step");
    save.noteStep(step.asLong(), "metadata.json");
    Torn.unless(save.copies().size() > 1, "it holds no arrays");
    save.noteOptimizer(save.hasFolder("opt_state/"));
  }
}
