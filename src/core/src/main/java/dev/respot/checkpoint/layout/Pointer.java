package dev.respot.checkpoint.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.respot.base.Hashes;
import dev.respot.checkpoint.format.StoredFile;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Doubt;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Save;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A framework's file that names its newest checkpoint. It can lag or run ahead, so it is a hint.
 *
 * @param target finds, as its first group, the name or the step that it points to
 * @param text the file as it would be if it pointed to a candidate
 */
public record Pointer(String file, Pattern target, Function<Candidate, String> text) {
  public static final String FOLDER = Tree.BOOKKEEPING + "pointers/";

  /** A pointer file that respot makes, under a name that its content gives. */
  public record Replacement(String path, ObjectUri uri, String text) {
    public Copy store(ObjectStore store) {
      Optional<ObjectInfo> stored = store.stat(uri);
      if (stored.isEmpty()) {
        Map<String, String> metadata =
            Map.of(Json.VERSION_KEY, String.valueOf(Json.FORMAT_VERSION));
        store.writeOnce(uri, text.getBytes(UTF_8), metadata);
        stored = store.stat(uri);
      }
      return Copy.current(
          path,
          stored.orElseThrow(() -> new CloudFault(CloudFault.Kind.TRANSIENT, uri + " has gone")));
    }
  }

  public ObjectUri uri(Tree tree, Candidate candidate) {
    return tree.uri(FOLDER + Hashes.hex(text.apply(candidate), 16));
  }

  /** One to restore. The trainer's own may be wrong, or hold another machine's absolute path. */
  public Replacement replacementFor(Tree tree, Candidate candidate) {
    return new Replacement(candidate.parent() + file, uri(tree, candidate), text.apply(candidate));
  }

  /** What the pointer beside a candidate says now. */
  public Optional<String> read(Tree tree, Candidate beside) {
    return tree.object(beside.parent() + file)
        .flatMap(object -> targetIn(new StoredFile(tree.store(), file, object).text()));
  }

  public Optional<String> targetIn(String contents) {
    return Optional.of(target.matcher(contents)).filter(Matcher::find).map(match -> match.group(1));
  }

  public static boolean names(String target, Candidate candidate) {
    return Tree.nameOf(target).equals(candidate.name())
        || target.equals(String.valueOf(candidate.step()));
  }

  /** Refuses a save that the pointer has not reached: some rank may still have been writing. */
  public void requireReached(Save save, Tree tree) {
    Long reached = read(tree, save.candidate()).map(Names::lastNumber).orElse(-1L);
    Doubt.unless(
        save.candidate().number() <= reached,
        "no older save shows how many files it should have, and " + file + " does not name it");
  }
}
