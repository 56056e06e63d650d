package dev.respot.checkpoint.mirror;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cloud.ObjectInfo;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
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

  public Optional<FolderState> previous() {
    return Optional.ofNullable(previous);
  }

  /** Several share a path where members wrote files of one name. */
  public Stream<Entry> entries() {
    return startingWith("");
  }

  public Stream<Entry> startingWith(String prefix) {
    return listed(prefix).filter(entry -> !entry.unrestored());
  }

  /** Earlier attempts' finished files, which are in the bucket and were not on the disk. */
  public Stream<Entry> unrestored() {
    return listed("").filter(Entry::unrestored);
  }

  /** Notes of the files that came with the workdir or from setup, and that the command deleted. */
  public Stream<Entry> erased() {
    return listed(Tree.BOOKKEEPING + "erased/");
  }

  public Stream<Entry> at(String path) {
    return withUnrestoredAt(path).filter(entry -> !entry.unrestored());
  }

  public Stream<Entry> withUnrestoredAt(String path) {
    return members.values().stream()
        .map(listing -> listing.entries().at(path))
        .filter(Objects::nonNull);
  }

  /** What the trainer has deleted between the state before and this one. */
  public Stream<Entry> deleted() {
    return members.values().stream()
        .filter(MemberState::isComplete)
        .flatMap(
            listing ->
                Stream.ofNullable(previous)
                    .map(before -> before.members.get(listing.origin.member()))
                    .filter(before -> before != null && !before.equals(listing))
                    .flatMap(before -> before.entries().goneFrom(listing.entries()).stream()))
        .filter(entry -> !entry.unrestored());
  }

  private Stream<Entry> listed(String prefix) {
    return members.size() == 1
        ? members.firstEntry().getValue().entries().startingWith(prefix).stream()
        : members.values().stream()
            .flatMap(listing -> listing.entries().startingWith(prefix).stream());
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
        .map(listing -> requireNonNullElse(listing.document().read(), Reading.UNKNOWN))
        .max(Comparator.naturalOrder())
        .orElseThrow();
  }

  public boolean succeeded() {
    return members.values().stream().allMatch(listing -> listing.document().succeeded());
  }

  /** Whether the command has ended in a way that may have cut a write short. */
  public boolean crashed() {
    return members.values().stream().anyMatch(listing -> listing.document().crashed());
  }

  /** The save that the command was given, if it has read that and not the older ones beside it. */
  Stream<String> resumedFrom() {
    return members.values().stream()
        .map(MemberState::document)
        .flatMap(document -> Stream.ofNullable(document.resumedFrom()));
  }

  /** The first member has it, since the first rank keeps the hook's record. */
  HookSaves hookSaves() {
    return requireNonNullElse(members.firstEntry().getValue().document().hook(), HookSaves.NONE);
  }

  /** Whether the entry's upload may have been cut off, as against its object having gone since. */
  boolean mayBeSending(Entry entry) {
    MemberState listing = members.get(entry.member());
    return listing != null && Origin.of(entry.version()).filter(listing::mayBeSending).isPresent();
  }

  /** When the last of its listings reached the bucket. */
  public Instant arrived() {
    return notes().map(ObjectInfo::created).max(Comparator.naturalOrder()).orElseThrow();
  }

  /**
   * A member that has not seen a quiet time pass since that write, and so may be late with its own.
   */
  public OptionalInt memberNotQuietSince(long writtenNanos) {
    return memberBehind(writtenNanos + members.firstEntry().getValue().document().quietNanos());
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

  /** Some members have not yet listed what they restored, and the others have changed nothing. */
  boolean isOnlyPartlyRestored() {
    return members.size() < size()
        && members.values().stream().allMatch(listing -> listing.isFirst);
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
