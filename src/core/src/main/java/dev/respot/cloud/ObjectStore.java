package dev.respot.cloud;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The port to Cloud Storage. Every method throws {@link CloudFault} when it cannot answer. */
public interface ObjectStore {
  /** As a condition: the object must not exist. */
  long ABSENT = 0;

  /** As a condition: whatever is there. */
  long ANY = -1;

  /** The most that {@link #read} returns; larger objects are read in ranges. */
  int MAX_READ_BYTES = 64 << 20;

  /** An object's bytes, with the generation that they belong to. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared; a copy would double large reads.
  record Content(byte[] bytes, long generation) {}

  /**
   * What to list.
   *
   * @param shallow roll everything below the next slash into folders
   * @param startAt skip names that sort before this whole object name; empty for none
   */
  record Query(ObjectUri prefix, boolean shallow, String startAt, int limit) {}

  /** Objects and folders, each in name order. */
  record Listing(List<ObjectInfo> objects, List<ObjectUri> folders) {}

  /** Empty only when the object is known not to exist. */
  Optional<Content> read(ObjectUri uri);

  /**
   * Up to {@code length} bytes of the listed generation; fewer at the object's end. If that
   * generation is gone, the fault is {@link CloudFault#staleListing}.
   */
  byte[] readRange(ObjectInfo object, long offset, int length);

  Optional<ObjectInfo> stat(ObjectUri uri);

  /** Follows every page, up to the query's limit. It never returns part of a failed listing. */
  Listing list(Query query);

  /** Returns the new generation, or throws a conflict when {@code ifGeneration} does not hold. */
  long write(ObjectUri uri, byte[] bytes, Map<String, String> metadata, long ifGeneration);

  /** An object that is absent, or no longer of that generation, is left as it is. */
  void delete(ObjectUri uri, long ifGeneration);

  /**
   * Where the bucket keeps its data, like {@code us-central1} or {@code eu}, if the store has such
   * a place.
   */
  default Optional<String> location(String bucket) {
    return Optional.empty();
  }

  default List<ObjectInfo> listAll(ObjectUri prefix) {
    return list(new Query(prefix, false, "", Integer.MAX_VALUE)).objects();
  }

  default Listing listFolder(ObjectUri folder) {
    return list(new Query(folder.asFolder(), true, "", Integer.MAX_VALUE));
  }

  /** Writes an object unless it exists, and says whether this call made it. */
  default boolean writeOnce(ObjectUri uri, byte[] bytes, Map<String, String> metadata) {
    try {
      write(uri, bytes, metadata, ABSENT);
      return true;
    } catch (CloudFault fault) {
      // A conflict can also be the write limit, which does not prove that the object is there.
      if (fault.isOtherGeneration()
          || (fault.kind() == CloudFault.Kind.CONFLICT && stat(uri).isPresent())) {
        return false;
      }
      throw fault;
    }
  }

  /** Writes an empty object, whose name says it all, unless it exists. */
  default void mark(ObjectUri uri) {
    writeOnce(uri, new byte[0], Map.of());
  }
}
