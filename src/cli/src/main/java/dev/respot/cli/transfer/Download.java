package dev.respot.cli.transfer;

import static java.util.Objects.requireNonNull;

import dev.respot.checkpoint.Artifact;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Hashes;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Base64;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/** Fetches one artifact. A file appears under its name only once its checksum is right. */
public record Download(ObjectStore store, Artifact artifact, Path target) {
  private static final int BLOCK_BYTES = 4 << 20;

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
      try (OutputStream out = Files.newOutputStream(part)) {
        for (long offset = 0; offset < object.size(); offset += BLOCK_BYTES) {
          byte[] block = store.readRange(object, offset, BLOCK_BYTES);
          out.write(block);
          bytesDone.accept(block.length);
        }
      }
      if (artifact.crc32c() != null && !isWhole(part)) {
        Files.delete(part);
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
    return Base64.getEncoder()
        .encodeToString(ByteBuffer.allocate(4).putInt((int) sum.getValue()).array())
        .equals(artifact.crc32c());
  }
}
