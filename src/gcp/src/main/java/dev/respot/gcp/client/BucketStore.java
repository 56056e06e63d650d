package dev.respot.gcp.client;

import static java.util.Objects.requireNonNullElse;

import com.google.api.client.http.ByteArrayContent;
import com.google.api.client.http.HttpResponse;
import com.google.api.client.http.InputStreamContent;
import com.google.api.client.json.gson.GsonFactory;
import com.google.api.services.storage.Storage;
import com.google.api.services.storage.model.Bucket;
import com.google.api.services.storage.model.StorageObject;
import dev.respot.base.BadInput;
import dev.respot.base.Durations;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectStore.Listing;
import dev.respot.cloud.ObjectStore.Query;
import dev.respot.cloud.ObjectUri;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The object store on Cloud Storage's JSON API client. */
public final class BucketStore implements ObjectStore {
  private static final Map<String, Integer> LEAST_BILLED_DAYS =
      Map.of("NEARLINE", 30, "COLDLINE", 90, "ARCHIVE", 365);

  /** Tells a repeated write that it is colliding with its own first try. */
  private static final String WRITER_KEY = "writer";

  private static final String OBJECT_FIELDS = "name,size,generation,timeCreated,crc32c,metadata";
  private static final int PAGE_SIZE = 1000;

  private final Storage.Objects objects;
  private final Storage.Buckets buckets;

  public BucketStore(Connection connection) {
    Storage storage =
        new Storage.Builder(
                Transport.SHARED,
                GsonFactory.getDefaultInstance(),
                Transport.requestsAs(connection))
            .setRootUrl(connection.root("storage") + "/")
            .setApplicationName("respot")
            .build();
    objects = storage.objects();
    buckets = storage.buckets();
  }

  @Override
  public Optional<Content> read(ObjectUri uri) {
    return find(
            "reading " + uri,
            () -> {
              HttpResponse response = objects.get(uri.bucket(), uri.name()).executeMedia();
              String generation =
                  response.getHeaders().getFirstHeaderStringValue("x-goog-generation");
              return new Content(body(response, MAX_READ_BYTES + 1), Long.parseLong(generation));
            })
        .map(content -> withinLimit(content, uri));
  }

  private static Content withinLimit(Content content, ObjectUri uri) {
    if (content.bytes().length > MAX_READ_BYTES) {
      throw new BadInput(uri + " is over the limit of " + (MAX_READ_BYTES >> 20) + " MiB");
    }
    return content;
  }

  @Override
  public byte[] readRange(ObjectInfo object, long offset, int length) {
    if (length <= 0 || offset >= object.size()) {
      return new byte[0];
    }
    ObjectUri uri = object.uri();
    return find(
            "reading " + uri,
            () -> {
              Storage.Objects.Get get =
                  objects.get(uri.bucket(), uri.name()).setGeneration(object.generation());
              get.getRequestHeaders().setRange("bytes=" + offset + "-" + (offset + length - 1));
              return body(get.executeMedia(), length);
            })
        .orElseThrow(() -> CloudFault.staleListing(uri));
  }

  @Override
  public Optional<ObjectInfo> stat(ObjectUri uri) {
    return find(
            "looking up " + uri,
            () -> objects.get(uri.bucket(), uri.name()).setFields(OBJECT_FIELDS).execute())
        .map(object -> info(uri.bucket(), object));
  }

  @Override
  public Optional<String> location(String bucket) {
    return find(
            "looking up the bucket " + bucket,
            () -> buckets.get(bucket).setFields("location").execute())
        .map(found -> found.getLocation())
        .map(location -> location.toLowerCase(Locale.ROOT));
  }

  /**
   * What in the bucket's settings makes it dear to replace and delete files there, with the fix.
   */
  public List<String> surcharges(String bucket) {
    List<String> found = new ArrayList<>();
    Bucket settings =
        find(
                "looking up the bucket " + bucket,
                () ->
                    buckets
                        .get(bucket)
                        .setFields("softDeletePolicy,versioning,storageClass")
                        .execute())
            .orElseGet(Bucket::new);
    String update = "; to change that, run: gcloud storage buckets update gs://" + bucket;
    long kept =
        Optional.ofNullable(settings.getSoftDeletePolicy())
            .map(Bucket.SoftDeletePolicy::getRetentionDurationSeconds)
            .orElse(0L);
    if (kept > 0) {
      found.add(
          "soft delete bills each replaced or deleted checkpoint for "
              + Durations.format(Duration.ofSeconds(kept))
              + " more"
              + update
              + " --clear-soft-delete");
    }
    if (settings.getVersioning() != null
        && Boolean.TRUE.equals(settings.getVersioning().getEnabled())) {
      found.add(
          "versioning keeps and bills each replaced or deleted checkpoint, until a lifecycle rule removes it"
              + update
              + " --no-versioning");
    }
    Integer days = LEAST_BILLED_DAYS.get(String.valueOf(settings.getStorageClass()));
    if (days != null) {
      found.add(
          "its class %s bills each checkpoint for at least %d days, and each restore too%s --default-storage-class=STANDARD"
              .formatted(settings.getStorageClass(), days, update));
    }
    return found;
  }

  @Override
  public Listing list(Query query) {
    String bucket = query.prefix().bucket();
    List<ObjectInfo> found = new ArrayList<>();
    List<ObjectUri> folders = new ArrayList<>();
    String token = null;
    try {
      do {
        int wanted = Math.min(PAGE_SIZE, query.limit() - found.size() - folders.size());
        var page = page(query, token, wanted);
        if (page.getItems() != null) {
          page.getItems().forEach(object -> found.add(info(bucket, object)));
        }
        if (page.getPrefixes() != null) {
          page.getPrefixes().forEach(prefix -> folders.add(new ObjectUri(bucket, prefix)));
        }
        token = page.getNextPageToken();
      } while (token != null && found.size() + folders.size() < query.limit());
    } catch (ApiError e) {
      throw e.asFault("listing " + query.prefix());
    }
    return new Listing(found, folders);
  }

  private com.google.api.services.storage.model.Objects page(
      Query query, @Nullable String token, int size) {
    return Calls.run(
        () ->
            objects
                .list(query.prefix().bucket())
                .setPrefix(query.prefix().name())
                .setDelimiter(query.shallow() ? "/" : null)
                .setStartOffset(query.startAt().isEmpty() ? null : query.startAt())
                .setMaxResults((long) size)
                .setPageToken(token)
                .setFields("nextPageToken,prefixes,items(" + OBJECT_FIELDS + ")")
                .execute());
  }

  @Override
  public long write(ObjectUri uri, byte[] bytes, Map<String, String> metadata, long ifGeneration) {
    String writer = Long.toHexString(ThreadLocalRandom.current().nextLong());
    Map<String, String> stamped = new HashMap<>(metadata);
    stamped.put(WRITER_KEY, writer);
    StorageObject object = new StorageObject().setName(uri.name()).setMetadata(stamped);
    AtomicInteger tries = new AtomicInteger();
    try {
      return Calls.run(
          () -> {
            tries.incrementAndGet();
            Storage.Objects.Insert insert =
                objects
                    .insert(uri.bucket(), object, new ByteArrayContent("application/json", bytes))
                    .setIfGenerationMatch(ifGeneration == ANY ? null : ifGeneration)
                    .setFields("generation");
            insert.setDisableGZipContent(true).getMediaHttpUploader().setDirectUploadEnabled(true);
            return insert.execute().getGeneration();
          });
    } catch (ApiError e) {
      if (e.status() != 412 && e.status() != 429) {
        throw e.asFault("writing " + uri);
      }
      return (tries.get() > 1 ? stat(uri) : Optional.<ObjectInfo>empty())
          .filter(stored -> writer.equals(stored.metadata().get(WRITER_KEY)))
          .map(ObjectInfo::generation)
          .orElseThrow(
              () ->
                  e.status() == 412
                      ? CloudFault.otherGeneration(uri)
                      : new CloudFault(CloudFault.Kind.CONFLICT, uri + " was just written", e));
    }
  }

  /**
   * Opens part of one generation. It may take any time, as long as bytes keep coming, and is tried
   * once. A failure to answer is a {@link CloudFault}.
   */
  public InputStream openRange(ObjectInfo object, long offset, long end) {
    ObjectUri uri = object.uri();
    try {
      Storage.Objects.Get get =
          objects.get(uri.bucket(), uri.name()).setGeneration(object.generation());
      get.getRequestHeaders().setRange("bytes=" + offset + "-" + (end - 1));
      get.setReturnRawInputStream(true);
      return get.executeMediaAsInputStream();
    } catch (IOException e) {
      throw ApiError.of(e).asFault("reading " + uri);
    }
  }

  /** Streams a file up. A large one outlasts the timeout of {@link Calls}, so it is tried once. */
  public void upload(ObjectUri uri, Path file, LongConsumer bytesSent) {
    try (InputStream stream = new BufferedInputStream(Files.newInputStream(file))) {
      InputStreamContent content =
          new InputStreamContent("application/octet-stream", stream).setLength(Files.size(file));
      Storage.Objects.Insert insert =
          objects.insert(uri.bucket(), new StorageObject().setName(uri.name()), content);
      insert
          .setDisableGZipContent(true)
          .getMediaHttpUploader()
          .setProgressListener(uploader -> bytesSent.accept(uploader.getNumBytesUploaded()));
      insert.execute();
    } catch (IOException e) {
      throw ApiError.of(e).asFault("uploading " + uri);
    }
  }

  @Override
  public void delete(ObjectUri uri, long ifGeneration) {
    try {
      Calls.run(
          () ->
              objects
                  .delete(uri.bucket(), uri.name())
                  .setIfGenerationMatch(ifGeneration == ANY ? null : ifGeneration)
                  .execute());
    } catch (ApiError e) {
      if (e.status() != 404 && e.status() != 412) {
        throw e.asFault("deleting " + uri);
      }
    }
  }

  private static byte[] body(HttpResponse response, int most) throws IOException {
    try {
      InputStream stream = requireNonNullElse(response.getContent(), InputStream.nullInputStream());
      byte[] bytes = stream.readNBytes(most);
      // Reaching the end frees the connection for reuse; a longer body is cut off with it.
      int unused = stream.read();
      return bytes;
    } finally {
      response.disconnect();
    }
  }

  private static ObjectInfo info(String bucket, StorageObject object) {
    return new ObjectInfo(
        new ObjectUri(bucket, object.getName()),
        requireNonNullElse(object.getSize(), BigInteger.ZERO).longValue(),
        object.getGeneration(),
        Instant.ofEpochMilli(object.getTimeCreated().getValue()),
        object.getCrc32c(),
        requireNonNullElse(object.getMetadata(), Map.of()));
  }

  private static <T> Optional<T> find(String activity, Callable<T> call) {
    return ApiError.asking(activity, () -> Calls.find(call));
  }
}
