package dev.respot.checkpoint.scan;

import dev.respot.base.BadInput;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** A local folder as a read-only bucket, so that the same validator can be pointed at it. */
public final class FolderStore implements ObjectStore {
  private static final ObjectUri ROOT = new ObjectUri("local-folder", "");

  private final Path folder;

  public FolderStore(Path folder) {
    if (!Files.isDirectory(folder)) {
      throw new BadInput(folder + " is not a folder; name the one that holds the checkpoints");
    }
    this.folder = folder;
  }

  public ObjectUri root() {
    return ROOT;
  }

  /** The file that a uri of this store stands for. */
  public String localPath(String uri) {
    return folder.resolve(ObjectUri.parse(uri).name()).toString();
  }

  @Override
  public Optional<Content> read(ObjectUri uri) {
    return stat(uri).map(o -> new Content(readRange(o, 0, MAX_READ_BYTES), o.generation()));
  }

  @Override
  public byte[] readRange(ObjectInfo object, long offset, int length) {
    Path path = folder.resolve(object.uri().name());
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
      byte[] bytes = new byte[(int) Math.max(0, Math.min(length, file.length() - offset))];
      file.seek(offset);
      file.readFully(bytes);
      return bytes;
    } catch (IOException e) {
      throw unreadable(path, e);
    }
  }

  @Override
  public Optional<ObjectInfo> stat(ObjectUri uri) {
    Path path = folder.resolve(uri.name());
    try {
      BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
      Instant time = file.lastModifiedTime().toInstant();
      long generation = Math.max(1, ChronoUnit.MICROS.between(Instant.EPOCH, time));
      return Optional.of(
              new ObjectInfo(
                  uri,
                  file.size(),
                  generation,
                  time,
                  null,
                  Map.of(Copy.MODIFIED_KEY, time.toString())))
          .filter(object -> file.isRegularFile());
    } catch (IOException e) {
      if (e instanceof NoSuchFileException || Files.isSymbolicLink(path)) {
        return Optional.empty();
      }
      throw unreadable(path, e);
    }
  }

  @Override
  public Listing list(Query query) {
    Listing listing = new Listing(new ArrayList<>(), new ArrayList<>());
    walk(Tree.folderOf(query.prefix().name()), query, listing);
    return listing;
  }

  private void walk(String parent, Query query, Listing listing) {
    for (String name : children(parent)) {
      ObjectUri uri = ROOT.resolve(name);
      if (listing.objects().size() + listing.folders().size() >= query.limit()) {
        return;
      } else if (!name.startsWith(query.prefix().name())) {
        continue;
      }
      if (name.endsWith("/") && !query.shallow()) {
        walk(name, query, listing);
      } else if (name.compareTo(query.startAt()) >= 0) {
        if (name.endsWith("/")) {
          listing.folders().add(uri);
        } else {
          stat(uri).ifPresent(listing.objects()::add);
        }
      }
    }
  }

  /**
   * In name order, with a slash after each folder. Links to folders could loop, so are left out.
   */
  private Set<String> children(String parent) {
    Path path = folder.resolve(parent);
    Set<String> names = new TreeSet<>();
    if (!Files.isDirectory(path)) {
      return names;
    }
    try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
      for (Path child : children) {
        boolean isFolder = Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS);
        names.add(parent + child.getFileName() + (isFolder ? "/" : ""));
      }
    } catch (IOException e) {
      throw unreadable(path, e);
    }
    return names;
  }

  @Override
  public long write(ObjectUri uri, byte[] bytes, Map<String, String> metadata, long ifGeneration) {
    throw new CloudFault(CloudFault.Kind.DENIED, folder + " is open only for reading");
  }

  @Override
  public void delete(ObjectUri uri, long ifGeneration) {
    throw new CloudFault(CloudFault.Kind.DENIED, folder + " is open only for reading");
  }

  private static CloudFault unreadable(Path path, IOException cause) {
    return new CloudFault(CloudFault.Kind.DENIED, "cannot read " + path + ": " + cause, cause);
  }
}
