package dev.respot.checkpoint.mirror;

import static java.util.Objects.requireNonNull;

import dev.respot.cloud.ObjectInfo;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The states that agents have recorded below {@code .respot/states/}; see their notes.py. */
final class States {
  static final String FOLDER = Tree.BOOKKEEPING + "states/";

  private static final Pattern NAME =
      Pattern.compile(Origin.WRITER + "(until|\\d{1,19})-" + Origin.NANOS + "-" + Origin.NANOS);

  /** Each attempt's last state, the latest attempt first. */
  private final List<FolderState> lastOfEach;

  private final Map<String, List<MemberState>> byAttempt = new HashMap<>();

  States(Tree tree, List<ObjectInfo> notes) {
    Map<Origin, ObjectInfo> listings = new HashMap<>();
    Map<Origin, Long> trueUntil = new HashMap<>();
    Set<Origin> first = new HashSet<>();
    for (ObjectInfo note : notes) {
      UploadMetadata.checkFormat(note);
      Matcher name = NAME.matcher(Tree.nameOf(note.uri().name()));
      if (name.matches()) {
        long nanos = Long.parseUnsignedLong(name.group(6));
        trueUntil.merge(Origin.of(name, name.group(5)), nanos, Math::max);
        if (!name.group(4).equals("until")) {
          listings.put(Origin.of(name, name.group(4)), note);
          if (name.group(5).equals("0")) {
            first.add(Origin.of(name, name.group(4)));
          }
        }
      }
    }
    Map<Entry, Entry> shared = new HashMap<>();
    listings.forEach(
        (origin, note) -> {
          long until = Math.max(origin.atNanos(), trueUntil.getOrDefault(origin, 0L));
          byAttempt
              .computeIfAbsent(origin.attempt(), attempt -> new ArrayList<>())
              .add(new MemberState(tree.store(), note, origin, until, shared));
        });
    lastOfEach =
        byAttempt.values().stream()
            .map(all -> chain(all, first))
            .sorted(Comparator.comparing(FolderState::arrived).reversed())
            .toList();
  }

  List<FolderState> lastOfEach() {
    return lastOfEach;
  }

  /** Whether the file is of a state that was written after these were listed. */
  boolean isAhead(Origin origin) {
    return !lastOfEach.isEmpty()
        && lastOfEach.stream()
            .noneMatch(last -> last.attempt().equals(origin.attempt()) && last.hasReached(origin));
  }

  /** The notes that none of these states is made of, oldest first. */
  List<ObjectInfo> notesOutside(Collection<FolderState> kept) {
    Set<MemberState> needed = new HashSet<>();
    kept.forEach(state -> needed.addAll(state.listings()));
    List<ObjectInfo> spare = new ArrayList<>();
    for (List<MemberState> listings : byAttempt.values()) {
      // In a gang, a member's next listing says how long the one before it was true.
      Set<Integer> awaited = new HashSet<>();
      for (MemberState listing : listings) {
        boolean isSuccessor = awaited.remove(listing.origin.member());
        if (needed.contains(listing) && listing.origin.members() > 1) {
          awaited.add(listing.origin.member());
        } else if (!needed.contains(listing) && !isSuccessor) {
          spare.add(listing.object);
        }
      }
    }
    return spare;
  }

  /**
   * Each new listing, beside the other members' last ones, makes a state.
   *
   * @param first what each member restored, which stood before any of them changed anything
   */
  private static FolderState chain(List<MemberState> listings, Set<Origin> first) {
    listings.sort(
        Comparator.comparing((MemberState listing) -> !first.contains(listing.origin))
            .thenComparingLong(listing -> listing.origin.atNanos())
            .thenComparingInt(listing -> listing.origin.member()));
    NavigableMap<Integer, MemberState> members = new TreeMap<>();
    FolderState state = null;
    for (MemberState listing : listings) {
      members.put(listing.origin.member(), listing);
      state = new FolderState(new TreeMap<>(members), state);
    }
    return requireNonNull(state);
  }
}
