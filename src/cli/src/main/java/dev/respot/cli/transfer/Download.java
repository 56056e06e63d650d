package dev.respot.cli.transfer;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import dev.respot.base.Hashes;
import dev.respot.checkpoint.Artifact;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Fanout;
import dev.respot.cloud.ObjectInfo;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.BucketStore;
import dev.respot.gcp.client.Sleep;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/**
 * Fetches one artifact, a large one in parallel slices of one generation. A file appears under its
 * name only once its checksum is right.
 */
public record Download(BucketStore store, Fanout fanout, Artifact artifact, Path target) {
  /** The folder for logs within a download. */
  public static final String LOGS = "respot-logs/";

  private static final int BLOCK_BYTES = 256 << 10;
  private static final int MAX_SLICES = 32;
  private static final int MIN_SLICE_BYTES = 4 << 20;

  /** In a row, without a byte gained. */
  private static final int MAX_TRIES = 4;

  private static final Duration RETRY_PAUSE = Duration.ofMillis(300);

  /** Returns what went wrong, if anything. */
  public Optional<String> run(LongConsumer bytesDone) {
    try {
      if (isWhole(target)) {
        bytesDone.accept(artifact.size());
        return Optional.empty();
      }
      ObjectInfo object =
          store
              .stat(artifact.uri())
              .filter(now -> now.generation() == artifact.generation())
              .orElse(null);
      if (object == null) {
        return Optional.of(
            artifact.uri() + " was replaced or deleted after the manifest was written");
      }
      Path part =
          Files.createDirectories(requireNonNull(target.getParent()))
              .resolve("." + Hashes.hex(artifact.path(), 16) + ".part");
      if (!fetch(object, part, bytesDone)) {
        return Optional.of(artifact.uri() + " does not match its checksum; try again");
      }
      Files.move(part, target, StandardCopyOption.REPLACE_EXISTING);
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(LocalFiles.describe(e));
    } catch (CloudFault fault) {
      return Optional.of(fault.getMessage());
    }
  }

  private boolean isWhole(Path file) throws IOException {
    if (!Files.isRegularFile(file) || Files.size(file) != artifact.size()) {
      return false;
    }
    CRC32C sum = new CRC32C();
    try (InputStream in = new CheckedInputStream(Files.newInputStream(file), sum)) {
      in.transferTo(OutputStream.nullOutputStream());
    }
    return new Crc32c((int) sum.getValue(), artifact.size()).text().equals(artifact.crc32c());
  }

  /** Leaves the file only if it is whole. */
  private boolean fetch(ObjectInfo object, Path file, LongConsumer bytesDone) throws IOException {
    long size = object.size();
    long count = Math.max(1, Math.min(MAX_SLICES, size / MIN_SLICE_BYTES));
    boolean isWhole = false;
    try (FileChannel out = FileChannel.open(file, CREATE, TRUNCATE_EXISTING, WRITE)) {
      Crc32c sum =
          fanout
              .map(
                  LongStream.range(0, count).boxed().toList(),
                  i -> slice(object, size * i / count, size * (i + 1) / count, out, bytesDone))
              .stream()
              .reduce(Crc32c.EMPTY, Crc32c::followedBy);
      isWhole = object.crc32c() == null || sum.text().equals(object.crc32c());
      return isWhole;
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    } finally {
      if (!isWhole) {
        Files.deleteIfExists(file);
      }
    }
  }

  /** Goes on from the last byte after a fault. */
  private Crc32c slice(
      ObjectInfo object, long start, long end, FileChannel out, LongConsumer bytesDone) {
    CRC32C sum = new CRC32C();
    byte[] block = new byte[(int) Math.min(BLOCK_BYTES, end - start)];
    long offset = start;
    for (int tries = 1; offset < end; tries++) {
      try (InputStream in = store.openRange(object, offset, end)) {
        while (offset < end) {
          int count = in.readNBytes(block, 0, (int) Math.min(block.length, end - offset));
          if (count == 0) {
            throw new EOFException("the reply ended early");
          }
          write(out, ByteBuffer.wrap(block, 0, count), offset);
          sum.update(block, 0, count);
          bytesDone.accept(count);
          offset += count;
          tries = 0;
        }
      } catch (IOException | CloudFault e) {
        CloudFault fault =
            e instanceof CloudFault known
                ? known
                : ApiError.of(e).asFault("reading " + object.uri());
        if (tries >= MAX_TRIES || fault.kind() != CloudFault.Kind.TRANSIENT) {
          throw fault;
        }
        Sleep.through(RETRY_PAUSE.multipliedBy(tries));
      }
    }
    return new Crc32c((int) sum.getValue(), end - start);
  }

  /** Unchecked, since a full disk is not worth another try. */
  private static void write(FileChannel out, ByteBuffer bytes, long offset) {
    try {
      while (bytes.hasRemaining()) {
        out.write(bytes, offset + bytes.position());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
