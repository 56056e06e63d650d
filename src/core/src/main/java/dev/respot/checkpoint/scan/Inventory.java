package dev.respot.checkpoint.scan;

import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Owners;
import dev.respot.checkpoint.select.CheckpointValidator;
import dev.respot.checkpoint.select.Selection;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.TaskId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * What survives below a task's root: the folder as the trainer left it, and whatever others have
 * put there.
 *
 * @param isComplete false if there is more than was asked for
 */
public record Inventory(List<Artifact> files, boolean isComplete) {
  public static final Inventory NONE = new Inventory(List.of(), true);

  /** Where a member's file goes when another member has one of the same name. */
  private static final String MEMBERS = "respot-workers/";

  private static final int MAX_LISTED_CHECKPOINTS = 20;

  /** Past the limit: the files at the top, and then the newest checkpoints. */
  public static Inventory of(ObjectStore store, CheckpointSpec spec, Choice choice, int limit) {
    return LiveFolder.read(
        () -> {
          CheckpointValidator validator = new CheckpointValidator(store, spec, choice);
          return of(
              validator.mirror(), limit, () -> Selection.of(validator, choice, false).present());
        });
  }

  /** Where a task's agents put what its command wrote outside the mirrored folder. */
  public static ObjectUri rest(CheckpointSpec spec, TaskId task) {
    return spec.uri().resolve(Tree.BOOKKEEPING + "rest/" + task.uid() + "/");
  }

  /** Without the saves that the task has given up, whether or not the folder says so yet. */
  static Inventory of(Mirror mirror, int limit, Supplier<List<Candidate>> newestFirst) {
    List<ObjectInfo> listed = mirror.objects();
    boolean wantsMore = !mirror.tree().isListed() && limit >= listed.size();
    List<ObjectInfo> objects = wantsMore ? mirror.tree().below("") : listed;
    List<ObjectInfo> own = mirror.tree().ownFiles(objects);
    if (own.size() <= limit) {
      List<Artifact> all = asLeft(mirror, own);
      return new Inventory(
          all.stream().limit(limit).toList(), all.size() <= limit && mirror.tree().isListed());
    }
    return newest(mirror, newestFirst.get(), own, limit);
  }

  private static Inventory newest(
      Mirror mirror, List<Candidate> saves, List<ObjectInfo> first, int limit) {
    Owners owners = new Owners(saves);
    List<ObjectInfo> some =
        new ArrayList<>(
            mirror.tree().level("").files().values().stream().limit(limit / 2).toList());
    for (Candidate candidate : saves.stream().limit(MAX_LISTED_CHECKPOINTS).toList()) {
      List<ObjectInfo> objects =
          candidate.history(mirror).copies().stream()
              .filter(copy -> copy.kind() == Copy.Kind.CURRENT)
              .map(Copy::object)
              .toList();
      if (some.size() + objects.size() > limit) {
        break;
      }
      some.addAll(objects);
    }
    // Part of an old checkpoint is of no use to anyone.
    first.stream()
        .filter(
            object -> owners.of(mirror.tree().path(object)).filter(Candidate::isFolder).isEmpty())
        .limit(limit - some.size())
        .forEach(some::add);
    return new Inventory(asLeft(mirror, some).stream().limit(limit).toList(), false);
  }

  static List<Artifact> asLeft(Mirror mirror, List<ObjectInfo> objects) {
    Tree tree = mirror.tree();
    FolderState latest = mirror.latest().orElse(null);
    Map<String, Artifact> found = new TreeMap<>();
    for (ObjectInfo object : tree.ownFiles(objects)) {
      String path = tree.path(object);
      Copy current = Copy.current(path, object);
      List<Entry> entries =
          latest == null
              ? List.of()
              : latest.withUnrestoredAt(path).filter(Entry::hasBytes).toList();
      for (Entry entry : entries) {
        Copy copy =
            entry.version().equals(current.version())
                ? current
                : mirror.find(entry).orElse(current);
        Artifact taken = found.putIfAbsent(path, Artifact.of(copy, path));
        if (taken != null && !Objects.equals(taken.crc32c(), copy.object().crc32c())) {
          String own = MEMBERS + entry.member() + "/" + path;
          found.put(own, Artifact.of(copy, own));
        }
      }
      if (entries.isEmpty()
          && !mirror.isAbandoned(current.arrived())
          && (latest == null || !current.isUploaded())) {
        found.put(path, Artifact.of(current, path));
      }
    }
    if (latest != null) {
      addLinkedFiles(latest, found);
    }
    return List.copyOf(found.values());
  }

  /** A link to a file stands for that file. */
  private static void addLinkedFiles(FolderState latest, Map<String, Artifact> found) {
    for (Entry link : latest.entries().filter(entry -> entry.link() != null).toList()) {
      List<String> target = new ArrayList<>();
      for (String part : (Tree.folderOf(link.path()) + link.link()).split("/", -1)) {
        if (part.equals("..") && !target.isEmpty()) {
          target.remove(target.size() - 1);
        } else if (!part.equals(".")) {
          target.add(part);
        }
      }
      Artifact file = found.get(String.join("/", target));
      if (file != null) {
        found.putIfAbsent(
            link.path(),
            new Artifact(link.path(), file.uri(), file.size(), file.generation(), file.crc32c()));
      }
    }
  }
}
