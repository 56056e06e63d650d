package dev.respot.cli.transfer;

import dev.respot.checkpoint.Artifact;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Gives each file of a download a place of its own below one folder. */
public final class DownloadPlan {
  /** For a file whose place another has, as a file or as a folder. */
  private static final String OTHERS = "respot-others/";

  private final Path root;
  private final FileFilter filter;
  private final Map<Path, Artifact> files = new LinkedHashMap<>();
  private final Set<Path> folders = new HashSet<>();
  private final List<String> problems = new ArrayList<>();

  public DownloadPlan(Path root, FileFilter filter) {
    this.root = root;
    this.filter = filter;
  }

  /** Puts it below the first of the prefixes that has room for it, unless it is there already. */
  public void add(Artifact artifact, String... prefixes) {
    for (String prefix : Stream.concat(Stream.of(prefixes), Stream.of(OTHERS)).toList()) {
      // Object names are the trainer's text, and may try to climb out of the folder.
      Path below = root.resolve(prefix);
      Path target = below.resolve(artifact.path().replace('\0', '?')).normalize();
      Artifact there = files.get(target);
      if (!target.startsWith(below) || target.equals(below)) {
        problems.add(artifact.uri() + " has a name that leads outside the folder, and was left");
        return;
      } else if (!filter.takes(prefix + artifact.path())
          || (there != null
              && there.crc32c() != null
              && there.crc32c().equals(artifact.crc32c()))) {
        return;
      } else if (there == null
          && !folders.contains(target)
          && above(target).noneMatch(files::containsKey)) {
        files.put(target, artifact);
        above(target).forEach(folders::add);
        return;
      }
    }
    problems.add(artifact.uri() + " has a name that other files have taken, and was left");
  }

  public Map<Path, Artifact> files() {
    return files;
  }

  public List<String> problems() {
    return problems;
  }

  private Stream<Path> above(Path target) {
    return Stream.iterate(target.getParent(), path -> !root.equals(path), Path::getParent);
  }
}
