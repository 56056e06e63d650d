package dev.respot.localcloud;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloudmodel.Buckets;
import dev.respot.cloudmodel.Buckets.Stored;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Keeps objects in a folder, so that large ones cost no memory and all outlast a restart. */
final class Disk {
  private static final int BLOCK_BYTES = 4 << 20;

  private final Path folder;

  /** An object's bytes in a file of their own. A composite object has no MD5. */
  record FileData(Path file, long size, String crc32c, @Nullable String md5)
      implements Buckets.Data {
    @Override
    public byte[] read(long offset, int length) {
      try (InputStream stream = Files.newInputStream(file)) {
        stream.skipNBytes(Math.min(offset, size));
        return stream.readNBytes(length);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** What stands beside each file. */
  private record Entry(ObjectInfo info, @Nullable String md5) {}

  /** An upload that is still arriving. */
  final class Incoming {
    private final Path file = folder.resolve(UUID.randomUUID().toString());
    private final CRC32C crc = new CRC32C();
    private final MessageDigest md5 = md5();
    private long size;

    long size() {
      return size;
    }

    Incoming append(byte[] bytes) {
      try {
        Files.write(file, bytes, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      crc.update(bytes);
      md5.update(bytes);
      size += bytes.length;
      return this;
    }

    FileData finish() {
      append(new byte[0]);
      return new FileData(file, size, text(crc), Base64.getEncoder().encodeToString(md5.digest()));
    }
  }

  /** A checksum as Cloud Storage writes it. */
  static String text(CRC32C sum) {
    return Base64.getEncoder()
        .encodeToString(ByteBuffer.allocate(4).putInt((int) sum.getValue()).array());
  }

  Disk(Path folder) throws IOException {
    this.folder = Files.createDirectories(folder);
  }

  Incoming receive() {
    return new Incoming();
  }

  FileData join(List<Buckets.Data> parts) {
    Incoming whole = receive();
    for (Buckets.Data part : parts) {
      for (long offset = 0; offset < part.size(); offset += BLOCK_BYTES) {
        whole.append(part.read(offset, BLOCK_BYTES));
      }
    }
    FileData data = whole.finish();
    return new FileData(data.file(), data.size(), data.crc32c(), null);
  }

  FileData copy(FileData data) {
    Path link = folder.resolve(UUID.randomUUID().toString());
    try {
      return new FileData(
          Files.createLink(link, data.file()), data.size(), data.crc32c(), data.md5());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void changed(@Nullable Stored old, @Nullable Stored current) {
    try {
      if (current != null && current.data() instanceof FileData data) {
        Files.write(entryOf(data.file()), Json.bytes(new Entry(current.info(), data.md5())));
      }
      if (old != null && old.data() instanceof FileData data) {
        discard(data);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void discard(FileData data) {
    try {
      Files.deleteIfExists(entryOf(data.file()));
      Files.deleteIfExists(data.file());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Restores the objects of an earlier run, oldest generation first. */
  void load(Buckets buckets) throws IOException {
    List<Stored> objects = new ArrayList<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.filter(path -> Files.exists(entryOf(path))).toList()) {
        byte[] json = Files.readAllBytes(entryOf(file));
        if (json.length > 0) {
          Entry entry = Json.read(json, Entry.class, entryOf(file));
          ObjectInfo info = entry.info();
          objects.add(
              new Stored(
                  info,
                  new FileData(file, info.size(), requireNonNull(info.crc32c()), entry.md5())));
        }
      }
    }
    objects.stream()
        .sorted(comparing(stored -> stored.info().generation()))
        .forEach(buckets::restore);
  }

  private static Path entryOf(Path file) {
    return file.resolveSibling(file.getFileName() + ".json");
  }

  private static MessageDigest md5() {
    try {
      return MessageDigest.getInstance("MD5");
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has MD5", e);
    }
  }
}
