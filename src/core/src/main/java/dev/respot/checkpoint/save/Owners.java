package dev.respot.checkpoint.save;

import dev.respot.checkpoint.mirror.Tree;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the candidate that a path belongs to. */
public final class Owners {
  private final Map<String, Candidate> byPath = new HashMap<>();

  public Owners(Collection<Candidate> candidates) {
    for (Candidate candidate : candidates) {
      if (candidate.isFolder()) {
        byPath.put(candidate.base(), candidate);
      }
      candidate.names().forEach(name -> byPath.put(candidate.base() + name, candidate));
    }
  }

  public Optional<Candidate> of(String path) {
    return Stream.concat(Stream.of(path), Tree.foldersOf(path))
        .map(byPath::get)
        .filter(Objects::nonNull)
        .findFirst();
  }
}
