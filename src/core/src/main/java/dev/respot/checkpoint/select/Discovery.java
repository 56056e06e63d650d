package dev.respot.checkpoint.select;

import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.layout.CustomLayout;
import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.layout.Layouts;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.FolderState;
import dev.respot.checkpoint.mirror.HookSaves;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.LooseFiles;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Subfolders;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The candidates below a root, and the layout that refines their checks.
 *
 * @param passed what was left out as another run's, or as a stray
 * @param doubt set when the search stopped short or met several runs, so that finding nothing
 *     proves nothing
 */
public record Discovery(
    Layout layout, List<Candidate> candidates, List<Rejection> passed, @Nullable String doubt) {
  static final int MAX_DEPTH = 4;

  /** A tree that has been listed whole costs no requests to search. */
  static final int MAX_LISTED_DEPTH = 8;

  /** At each depth. */
  static final int MAX_FOLDERS = 200;

  static Discovery in(Mirror mirror, CheckpointSpec spec) {
    mirror.objects();
    if (Layouts.isCustom(spec)) {
      CustomLayout custom = new CustomLayout(spec);
      return new Discovery(custom.layout(), custom.find(mirror), List.of(), null);
    }
    Optional<Discovery> told = ofHook(mirror, Layouts.of(spec));
    if (told.isPresent() && mirror.hookSaves().isTraining()) {
      return told.get();
    }
    Discovery found =
        Series.withoutStrays(
            mirror.tree(), Runs.own(mirror, search(mirror, Layouts.of(spec), spec.startFrom())));
    return told.filter(hooks -> !found.hasGoneOnAfter(hooks, mirror)).orElse(found);
  }

  /** The saves in the folders that the hook names, whatever lies above or beside them. */
  private static Optional<Discovery> ofHook(Mirror mirror, List<Layout> layouts) {
    HookSaves hook = mirror.hookSaves();
    List<Candidate> found =
        Stream.concat(
                hook.folders().stream().map(folder -> folder.equals(".") ? "" : folder + "/"),
                hook.saves().stream().map(save -> Tree.folderOf(save.path())))
            .distinct()
            .limit(MAX_FOLDERS)
            .flatMap(folder -> group(mirror, folder, child -> true).stream())
            .toList();
    Set<String> kinds =
        hook.saves().stream().map(save -> kindOf(save.path())).collect(Collectors.toSet());
    LayoutMatch claim =
        LayoutMatch.strongest(
            mirror, found.stream().filter(c -> kinds.contains(kindOf(c.path()))).toList(), layouts);
    return Optional.of(new Discovery(claim.layout(), claim.candidates(), List.of(), null))
        .filter(any -> !claim.candidates().isEmpty());
  }

  /** A file's suffix, or nothing for a folder such as checkpoint-100. */
  private static String kindOf(String path) {
    return Tree.nameOf(path).replaceFirst("^.*(?=\\.)|^[^.]*$", "");
  }

  /** Whether a loop that the hook does not know has saved repeatedly since the hook's last save. */
  private boolean hasGoneOnAfter(Discovery hooks, Mirror mirror) {
    FolderState latest = mirror.latest().orElseThrow();
    long last =
        hooks.candidates.stream()
            .flatMap(c -> c.in(latest))
            .mapToLong(Entry::written)
            .max()
            .orElse(0);
    List<Candidate> later =
        candidates.stream()
            .filter(
                c ->
                    Series.isLikeCheckpoint(c)
                        && c.in(latest).anyMatch(entry -> entry.written() > last))
            .toList();
    return later.size() > 1
        || later.stream().anyMatch(c -> mirror.overwritten().contains(c.path()));
  }

  /** The one candidate of that name at the top of the tree, if there is one. */
  static Discovery named(Mirror mirror, String name, CheckpointSpec spec) {
    if (Layouts.isCustom(spec)) {
      Discovery all = in(mirror, spec);
      return all.with(all.candidates().stream().filter(c -> c.path().equals(name)).toList());
    }
    List<Candidate> found =
        new ArrayList<>(
            group(mirror, "", child -> !child.endsWith("/") || child.equals(name + "/")));
    found.removeIf(candidate -> !candidate.path().equals(name));
    // A file that a person names is a candidate, whatever it is called.
    if (found.isEmpty() && FileKind.namesTensors(name) && mirror.current(name).isPresent()) {
      found.add(new Candidate(name, null, List.of(name), name, FileKind.TENSORS));
    }
    LayoutMatch claim = LayoutMatch.strongest(mirror, found, Layouts.of(spec));
    return new Discovery(claim.layout(), claim.candidates(), List.of(), null);
  }

  Discovery with(List<Candidate> others) {
    return new Discovery(layout, others, passed, doubt);
  }

  Discovery without(List<Candidate> others, Rejection why) {
    Set<Candidate> gone = Set.copyOf(others);
    return new Discovery(
        layout,
        candidates.stream().filter(candidate -> !gone.contains(candidate)).toList(),
        Stream.concat(passed.stream(), Stream.of(why)).toList(),
        doubt);
  }

  /** Goes level by level, and stops at the first that holds a series of checkpoints. */
  private static Discovery search(
      Mirror mirror, List<Layout> layouts, @Nullable ObjectUri startFrom) {
    LayoutMatch best = LayoutMatch.NONE;
    List<Candidate> above = new ArrayList<>();
    List<String> folders = List.of("");
    String doubt = null;
    int deepest = mirror.tree().isListed() ? MAX_LISTED_DEPTH : MAX_DEPTH;
    for (int depth = 0; depth <= deepest && !folders.isEmpty(); depth++) {
      List<String> searched = folders.subList(0, Math.min(MAX_FOLDERS, folders.size()));
      // A folder with notes of its own is another task's.
      List<String> own =
          searched.stream().filter(f -> f.isEmpty() || !mirror.tree().level(f).hasNotes()).toList();
      List<Candidate> found =
          own.stream().flatMap(folder -> group(mirror, folder, child -> true).stream()).toList();
      LayoutMatch claim = LayoutMatch.strongest(mirror, found, layouts);
      if (claim.isStrongerThan(best)) {
        best = claim.beside(above);
      }
      if (best.isConclusive()) {
        break;
      } else if (searched.size() < folders.size()) {
        doubt =
            "only %d folders at each depth were searched; point checkpoints.uri at the one with the checkpoints"
                .formatted(MAX_FOLDERS);
      }
      above.addAll(found);
      folders = children(mirror, own, found, startFrom);
    }
    return new Discovery(best.layout(), best.candidates(), List.of(), doubt);
  }

  private static List<Candidate> group(Mirror mirror, String folder, Predicate<String> wanted) {
    List<String> files = new ArrayList<>();
    List<String> folders = new ArrayList<>();
    for (String child : mirror.children(folder)) {
      if (wanted.test(child)) {
        (child.endsWith("/") ? folders : files).add(child.replace("/", ""));
      }
    }
    return Stream.concat(
            Subfolders.in(mirror, folder, folders).stream(),
            LooseFiles.in(mirror, folder, files).stream())
        .toList();
  }

  /** Likely names first, then the highest numbers, in case the budget runs out. */
  private static List<String> children(
      Mirror mirror, List<String> parents, List<Candidate> found, @Nullable ObjectUri startFrom) {
    Set<String> claimed = found.stream().map(Candidate::base).collect(Collectors.toSet());
    return parents.stream()
        .flatMap(
            parent ->
                mirror.children(parent).stream()
                    .filter(name -> name.endsWith("/") && !name.startsWith("."))
                    .filter(name -> !Names.isInTemporary(name))
                    .map(name -> parent + name))
        .filter(child -> !claimed.contains(child))
        .filter(
            child -> startFrom == null || !mirror.tree().uri(child).equals(startFrom.asFolder()))
        .sorted(
            Comparator.comparing(
                    (String child) -> child.contains("checkpoint") || child.contains("ckpt"))
                .thenComparing(Names.NATURAL)
                .reversed())
        .toList();
  }
}
