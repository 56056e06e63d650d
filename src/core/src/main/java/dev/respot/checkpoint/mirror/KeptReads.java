package dev.respot.checkpoint.mirror;

import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import java.util.Map;
import java.util.Optional;

/** Reads a file that the agent has overwritten since it was listed from the copy that it kept. */
record KeptReads(ObjectStore store, ObjectUri root) implements ObjectStore {
  @Override
  public byte[] readRange(ObjectInfo object, long offset, int length) {
    try {
      return store.readRange(object, offset, length);
    } catch (CloudFault fault) {
      String name = object.uri().name();
      if (!fault.isStaleListing()
          || !name.startsWith(root.name())
          || !object.metadata().containsKey(Origin.KEY)) {
        throw fault;
      }
      String kept = Mirror.KEPT + name.substring(root.name().length()) + "@" + object.generation();
      // With no copy kept, the agent has only added to it, so it starts with the same bytes.
      ObjectInfo same =
          store
              .stat(root.resolve(kept))
              .or(() -> store.stat(object.uri()).filter(now -> now.size() >= object.size()))
              .orElseThrow(() -> fault);
      return store.readRange(same, offset, (int) Math.min(length, object.size() - offset));
    }
  }

  @Override
  public Optional<Content> read(ObjectUri uri) {
    return store.read(uri);
  }

  @Override
  public Optional<ObjectInfo> stat(ObjectUri uri) {
    return store.stat(uri);
  }

  @Override
  public Listing list(Query query) {
    return store.list(query);
  }

  @Override
  public long write(ObjectUri uri, byte[] bytes, Map<String, String> metadata, long ifGeneration) {
    return store.write(uri, bytes, metadata, ifGeneration);
  }

  @Override
  public void delete(ObjectUri uri, long ifGeneration) {
    store.delete(uri, ifGeneration);
  }
}
