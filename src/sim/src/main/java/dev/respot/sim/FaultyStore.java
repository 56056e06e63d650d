package dev.respot.sim;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectStore.Listing;
import dev.respot.cloud.ObjectStore.Query;
import dev.respot.cloud.ObjectUri;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** The buckets as a handler sees them. */
record FaultyStore(World world) implements ObjectStore {
  /** What a call does to the object or the folder that it names. */
  enum Access {
    READ,
    LIST,
    WRITE,
    DELETE
  }

  @Override
  public Optional<Content> read(ObjectUri uri) {
    return call(
        Access.READ,
        uri,
        () ->
            world.ofNewerRelease.contains(uri)
                ? world.buckets.read(uri).map(FaultyStore::newer)
                : world.buckets.read(uri));
  }

  @Override
  public byte[] readRange(ObjectInfo object, long offset, int length) {
    return call(Access.READ, object.uri(), () -> world.buckets.readRange(object, offset, length));
  }

  @Override
  public Optional<ObjectInfo> stat(ObjectUri uri) {
    if (world.sabotage == Sabotage.SUCCESS_ASSUMED && uri.name().endsWith("succeeded.json")) {
      return Optional.of(new ObjectInfo(uri, 0, 1, Instant.EPOCH, null, Map.of()));
    }
    return call(Access.READ, uri, () -> world.buckets.stat(uri));
  }

  @Override
  public Listing list(Query query) {
    return call(Access.LIST, query.prefix(), () -> world.buckets.list(query));
  }

  @Override
  public long write(ObjectUri uri, byte[] bytes, Map<String, String> metadata, long ifGeneration) {
    boolean isSlot = uri.name().contains("/slots/");
    if (isSlot) {
      world.network.delay(Fault.SLOT_CLAIM_LATE);
    }
    boolean blind =
        (world.sabotage == Sabotage.NO_COMPARE_AND_SWAP && uri.name().startsWith("tasks/"))
            || (world.sabotage == Sabotage.SLOTS_NOT_EXCLUSIVE && isSlot);
    return call(
        Access.WRITE,
        uri,
        () -> {
          long generation = world.buckets.write(uri, bytes, metadata, blind ? ANY : ifGeneration);
          if (world.ofNewerRelease.contains(uri)) {
            throw new Violation(uri + " was rewritten, though a newer release had written it");
          }
          return generation;
        });
  }

  @Override
  public void delete(ObjectUri uri, long ifGeneration) {
    world.beforeStoreCall.accept(Access.DELETE, uri);
    world.network.send(
        () -> {
          boolean wasThere = world.buckets.stat(uri).isPresent();
          world.buckets.delete(uri, ifGeneration);
          if (wasThere && world.buckets.stat(uri).isEmpty()) {
            if (world.installations.stream()
                .anyMatch(each -> new DeletionAudit(world, each).isByCommand(uri))) {
              world.ledger.discarded(uri);
            } else {
              world.ledger.deleted(uri);
            }
          }
        });
  }

  private <T> T call(Access access, ObjectUri uri, Supplier<T> call) {
    world.beforeStoreCall.accept(access, uri);
    return world.network.call(call);
  }

  private static Content newer(Content content) {
    String text =
        Json.read(content.bytes(), ObjectNode.class, "a record")
            .put(Json.VERSION_KEY, Json.FORMAT_VERSION + 1)
            .toString();
    return new Content(text.getBytes(UTF_8), content.generation());
  }
}
