package dev.respot.checkpoint.mirror;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One listing, sorted by path. It is a plain list, since dozens may each hold 100,000 entries. */
record Entries(List<Entry> all) {
  static final Entries NONE = new Entries(List.of());

  /** With those entries added or replaced, and those paths gone. The rest are shared. */
  Entries changed(Collection<Entry> changes, Set<String> removed) {
    List<Entry> merged = new ArrayList<>(all.size() + changes.size());
    int from = 0;
    for (Entry change : changes.stream().sorted(Comparator.comparing(Entry::path)).toList()) {
      int to = indexFrom(change.path());
      merged.addAll(all.subList(from, to));
      merged.add(change);
      from = at(change.path()) == null ? to : to + 1;
    }
    merged.addAll(all.subList(from, all.size()));
    if (!removed.isEmpty()) {
      merged.removeIf(entry -> removed.contains(entry.path()));
    }
    return new Entries(merged);
  }

  @Nullable Entry at(String path) {
    int index = indexFrom(path);
    return index < all.size() && all.get(index).path().equals(path) ? all.get(index) : null;
  }

  List<Entry> startingWith(String prefix) {
    return all.subList(indexFrom(prefix), indexFrom(prefix + Character.MAX_VALUE));
  }

  /** Those whose paths the other listing lacks. */
  List<Entry> goneFrom(Entries other) {
    List<Entry> gone = new ArrayList<>();
    int next = 0;
    for (Entry entry : all) {
      int order = -1;
      while (next < other.all.size()
          && (order = other.all.get(next).path().compareTo(entry.path())) < 0) {
        next++;
      }
      if (order == 0) {
        next++;
      } else {
        gone.add(entry);
      }
    }
    return gone;
  }

  /** Of the first entry whose path does not sort before this one. */
  private int indexFrom(String path) {
    int low = 0;
    for (int high = all.size(); low < high; ) {
      int middle = (low + high) >>> 1;
      if (all.get(middle).path().compareTo(path) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
