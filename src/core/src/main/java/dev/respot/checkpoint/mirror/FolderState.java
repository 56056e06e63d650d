package dev.respot.checkpoint.mirror;

import dev.respot.cloud.ObjectInfo;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The trainer's folder at one moment of an attempt: in a gang, on all of its machines. */
public final class FolderState {
  private final NavigableMap<Integer, MemberState> members;
  private final @Nullable FolderState previous;

  FolderState(NavigableMap<Integer, MemberState> members, @Nullable FolderState previous) {
    this.members = members;
    this.previous = previous;
  }

  /** This state and the earlier ones of its attempt that are still kept, newest first. */
  public Stream<FolderState> andEarlier() {
    return Stream.iterate(this, Objects::nonNull, state -> state.previous);
  }

  /** Several share a path where members wrote files of one name. */
  public Stream<Entry> entries() {
    return startingWith("");
  }

  public Stream<Entry> startingWith(String prefix) {
    return members.values().stream()
        .flatMap(listing -> Tree.startingWith(listing.entries(), prefix).values().stream());
  }

  public Stream<Entry> at(String path) {
    return members.values().stream()
        .map(listing -> listing.entries().get(path))
        .filter(Objects::nonNull);
  }

  public boolean has(String path) {
    return at(path).findAny().isPresent();
  }

  public boolean isOfGang() {
    return size() > 1;
  }

  /** The most that any member had read. */
  public Reading read() {
    return members.values().stream()
        .map(MemberState::read)
        .max(Comparator.naturalOrder())
        .orElseThrow();
  }

  public boolean succeeded() {
    return members.values().stream().allMatch(MemberState::succeeded);
  }

  /** When the last of its listings reached the bucket. */
  public Instant arrived() {
    return notes().map(ObjectInfo::created).max(Comparator.naturalOrder()).orElseThrow();
  }

  /**
   * A member that has not seen a quiet time pass since that write, and so may be late with its own.
   */
  public OptionalInt memberNotQuietSince(long writtenNanos) {
    return memberBehind(writtenNanos + members.firstEntry().getValue().quietNanos());
  }

  /** A member whose listing is from before that write, and so may lack files that go with it. */
  OptionalInt memberBehind(long writtenNanos) {
    return IntStream.range(0, isOfGang() ? size() : 0)
        .filter(
            member -> {
              MemberState listing = members.get(member);
              return listing == null || listing.untilNanos < writtenNanos;
            })
        .findFirst();
  }

  boolean isComplete() {
    return members.values().stream().allMatch(MemberState::isComplete);
  }

  String attempt() {
    return members.firstEntry().getValue().origin.attempt();
  }

  /** Whether the state is as late as the listing that a file first appeared in. */
  boolean hasReached(Origin origin) {
    MemberState listing = members.get(origin.member());
    return listing != null && listing.origin.atNanos() >= origin.atNanos();
  }

  Collection<MemberState> listings() {
    return members.values();
  }

  private Stream<ObjectInfo> notes() {
    return members.values().stream().map(listing -> listing.object);
  }

  /** How many members the attempt has. */
  public int size() {
    return members.firstEntry().getValue().origin.members();
  }
}
