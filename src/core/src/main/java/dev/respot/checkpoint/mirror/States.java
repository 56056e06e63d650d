package dev.respot.checkpoint.mirror;

import static java.util.Objects.requireNonNull;

import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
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
  private final Map<String, List<ObjectInfo>> untils = new HashMap<>();

  States(Tree tree, List<ObjectInfo> notes) {
    Map<Origin, ObjectInfo> listings = new HashMap<>();
    Map<Origin, Long> trueUntil = new HashMap<>();
    Set<Origin> first = new HashSet<>();
    for (ObjectInfo note : notes) {
      Json.checkVersion(note);
      Matcher name = NAME.matcher(Tree.nameOf(note.uri().name()));
      if (name.matches()) {
        long nanos = Long.parseUnsignedLong(name.group(6));
        trueUntil.merge(Origin.of(name, name.group(5)), nanos, Math::max);
        if (!name.group(4).equals("until")) {
          listings.put(Origin.of(name, name.group(4)), note);
          if (name.group(5).equals("0")) {
            first.add(Origin.of(name, name.group(4)));
          }
        } else {
          untils.computeIfAbsent(name.group(1), attempt -> new ArrayList<>()).add(note);
        }
      }
    }
    Map<Entry, Entry> shared = new HashMap<>();
    Map<Origin, MemberState> all = new HashMap<>();
    listings.forEach(
        (origin, note) -> {
          long until = Math.max(origin.atNanos(), trueUntil.getOrDefault(origin, 0L));
          MemberState listing =
              new MemberState(
                  tree.store(), note, origin, until, first.contains(origin), all, shared);
          all.put(origin, listing);
          byAttempt.computeIfAbsent(origin.attempt(), attempt -> new ArrayList<>()).add(listing);
        });
    lastOfEach =
        byAttempt.values().stream()
            .map(States::chain)
            .sorted(Comparator.comparing(FolderState::arrived).reversed())
            .toList();
  }

  List<FolderState> lastOfEach() {
    return lastOfEach;
  }

  /** Whether the file is of a state that was written after these were listed. */
  boolean isAhead(Origin origin, Instant arrived) {
    return lastOfEach.stream()
        .filter(last -> last.attempt().equals(origin.attempt()))
        .findFirst()
        .map(last -> !last.hasReached(origin))
        // Its attempt has only just begun, or is so old that its states are gone.
        .orElseGet(() -> !lastOfEach.isEmpty() && arrived.isAfter(lastOfEach.get(0).arrived()));
  }

  /** The notes that none of these states is made of, oldest first. */
  List<ObjectInfo> notesOutside(Collection<FolderState> kept) {
    Set<MemberState> needed = new HashSet<>();
    kept.forEach(state -> needed.addAll(state.listings()));
    Set<MemberState> successors = new HashSet<>();
    for (List<MemberState> listings : byAttempt.values()) {
      // In a gang, a member's next listing says how long the one before it was true.
      Set<Integer> awaited = new HashSet<>();
      for (MemberState listing : listings) {
        if (awaited.remove(listing.origin.member())) {
          successors.add(listing);
        }
        if (needed.contains(listing) && listing.origin.members() > 1) {
          awaited.add(listing.origin.member());
        }
      }
    }
    needed.addAll(successors);
    needed.addAll(needed.stream().map(MemberState::base).filter(Objects::nonNull).toList());
    List<ObjectInfo> spare = new ArrayList<>();
    byAttempt.forEach(
        (attempt, listings) -> {
          listings.stream().filter(it -> !needed.contains(it)).forEach(it -> spare.add(it.object));
          if (listings.stream().noneMatch(needed::contains)) {
            spare.addAll(untils.getOrDefault(attempt, List.of()));
          }
        });
    return spare;
  }

  /** Each new listing, beside the other members' last ones, makes a state. */
  private static FolderState chain(List<MemberState> listings) {
    // What each member restored stood before any of them changed anything.
    listings.sort(
        Comparator.comparing((MemberState listing) -> !listing.isFirst)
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
