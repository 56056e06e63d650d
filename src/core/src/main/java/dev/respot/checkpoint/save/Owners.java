package dev.respot.checkpoint.save;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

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
    Candidate owner = byPath.get(path);
    for (int slash = path.indexOf('/');
        owner == null && slash >= 0;
        slash = path.indexOf('/', slash + 1)) {
      owner = byPath.get(path.substring(0, slash + 1));
    }
    return Optional.ofNullable(owner);
  }
}
