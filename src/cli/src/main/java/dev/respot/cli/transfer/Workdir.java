package dev.respot.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.respot.base.BadInput;
import dev.respot.base.Hashes;
import dev.respot.base.Sizes;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.eclipse.jgit.ignore.IgnoreNode;

/** The files of a task's working directory that go to its machines. */
public final class Workdir extends SimpleFileVisitor<Path> {
  static final long MAX_BYTES = 500L << 20;
  private static final int MAX_FILES = 100_000;

  private final Path root;
  private final Set<Path> leftOut;
  private final Map<Path, IgnoreNode> ignores = new HashMap<>();
  private final List<Path> entries = new ArrayList<>();
  private long bytes;

  private Workdir(Path root, Set<Path> leftOut) {
    this.root = root;
    this.leftOut = leftOut;
  }

  /**
   * Lists the folder, less {@code leftOut}, {@code .git} and what {@code .gitignore} files name.
   */
  public static Workdir scan(Path root, Set<Path> leftOut) throws IOException {
    Workdir workdir = new Workdir(root, leftOut);
    // In a repository, the rules of the folders above count too.
    for (Path above = root; above != null; above = above.getParent()) {
      if (Files.exists(above.resolve(".git"))) {
        for (Path folder = root;
            !folder.equals(above);
            folder = requireNonNull(folder.getParent())) {
          workdir.readIgnores(requireNonNull(folder.getParent()));
        }
        break;
      }
    }
    Files.walkFileTree(root, workdir);
    Collections.sort(workdir.entries);
    return workdir;
  }

  public boolean has(String path) {
    return entries.contains(root.resolve(path));
  }

  /**
   * Writes a gzipped tar that is the same while the files and their times are, and returns its
   * SHA-256.
   */
  public String pack(Path archive) throws IOException {
    MessageDigest digest = Hashes.sha256();
    try (TarArchiveOutputStream tar =
        new TarArchiveOutputStream(
            new GZIPOutputStream(
                new DigestOutputStream(Files.newOutputStream(archive), digest), 1 << 16),
            UTF_8.name())) {
      tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      for (Path path : entries) {
        TarArchiveEntry entry = entry(path);
        entry.setModTime(
            Files.getLastModifiedTime(path, LinkOption.NOFOLLOW_LINKS).toMillis() / 1000 * 1000);
        tar.putArchiveEntry(entry);
        if (entry.getSize() > 0) {
          Files.copy(path, tar);
        }
        tar.closeArchiveEntry();
      }
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  public CodeFiles files() throws IOException {
    SortedMap<String, String> sums = new TreeMap<>();
    for (Path path : entries) {
      TarArchiveEntry entry = entry(path);
      if (!entry.isDirectory()) {
        try (InputStream bytes =
            entry.getSize() > 0 ? Files.newInputStream(path) : InputStream.nullInputStream()) {
          sums.put(entry.getName(), CodeFiles.sum(entry, bytes));
        }
      }
    }
    return new CodeFiles(sums);
  }

  /** Its path as {@link #files} would have it. */
  public String nameOf(Path file) throws IOException {
    return Files.isRegularFile(file) ? root.relativize(file.toRealPath()).toString() : "";
  }

  private TarArchiveEntry entry(Path path) throws IOException {
    String name = root.relativize(path).toString();
    if (Files.isSymbolicLink(path)) {
      TarArchiveEntry link = new TarArchiveEntry(name, TarConstants.LF_SYMLINK);
      link.setLinkName(Files.readSymbolicLink(path).toString());
      return link;
    } else if (Files.isDirectory(path)) {
      return new TarArchiveEntry(name + "/");
    }
    TarArchiveEntry file = new TarArchiveEntry(name);
    file.setSize(Files.size(path));
    file.setMode(Files.isExecutable(path) ? 0755 : 0644);
    return file;
  }

  @Override
  public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes)
      throws IOException {
    if (!folder.equals(root)) {
      if (isLeftOut(folder, true)) {
        return FileVisitResult.SKIP_SUBTREE;
      }
      add(folder, 0);
    }
    readIgnores(folder);
    return FileVisitResult.CONTINUE;
  }

  @Override
  public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
    if (!attributes.isOther() && !isLeftOut(file, false)) {
      add(file, attributes.size());
    }
    return FileVisitResult.CONTINUE;
  }

  private void add(Path path, long size) {
    entries.add(path);
    bytes += size;
    if (bytes > MAX_BYTES || entries.size() > MAX_FILES) {
      throw new BadInput(
          "passes the limit of %s or %d files at %s; name large files in .gitignore, and read data from a bucket"
              .formatted(Sizes.format(MAX_BYTES), MAX_FILES, root.relativize(path)));
    }
  }

  private void readIgnores(Path folder) throws IOException {
    Path file = folder.resolve(".gitignore");
    if (Files.isRegularFile(file)) {
      IgnoreNode rules = new IgnoreNode();
      rules.parse(new ByteArrayInputStream(LocalFiles.text(file, 1 << 20).getBytes(UTF_8)));
      ignores.put(folder, rules);
    }
  }

  /** The nearest rule that matches decides, as in git. */
  private boolean isLeftOut(Path path, boolean isFolder) {
    if (path.endsWith(".git") || leftOut.contains(path)) {
      return true;
    }
    for (Path folder = path.getParent(); folder != null; folder = folder.getParent()) {
      IgnoreNode rules = ignores.get(folder);
      Boolean ignored =
          rules == null ? null : rules.checkIgnored(folder.relativize(path).toString(), isFolder);
      if (ignored != null) {
        return ignored;
      }
    }
    return false;
  }
}
