package dev.respot.cli.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkdirTest {
  @TempDir Path repository;
  @TempDir Path scratch;

  private void write(String name, String text) throws IOException {
    Files.createDirectories(repository.resolve(name).getParent());
    Files.writeString(repository.resolve(name), text);
  }

  private List<String> packed(Path root) throws IOException {
    Workdir.scan(root, Set.of(root.resolve("out"))).pack(scratch.resolve("a.tgz"));
    List<String> names = new ArrayList<>();
    try (TarArchiveInputStream tar =
        new TarArchiveInputStream(
            new GZIPInputStream(Files.newInputStream(scratch.resolve("a.tgz"))))) {
      for (var entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        names.add(entry.getName());
      }
    }
    return names;
  }

  @Test
  void whatGitIgnoresStaysBehind() throws IOException {
    write(".git/HEAD", "");
    write(".gitignore", "\uFEFF*.bin\r\n.env\r\n");
    write("job/.gitignore", "data/\n!vocab.bin\n");
    for (String name :
        List.of("train.py", "model.bin", "vocab.bin", ".env", "data/a", "out/step-1")) {
      write("job/" + name, "x");
    }

    assertThat(packed(repository.resolve("job")))
        .containsExactly(".gitignore", "train.py", "vocab.bin");
  }

  @Test
  void tooMuchIsRefusedBeforeAnyOfItIsRead() throws IOException {
    try (RandomAccessFile sparse =
        new RandomAccessFile(repository.resolve("corpus").toFile(), "rw")) {
      sparse.setLength(Workdir.MAX_BYTES + 1);
    }

    assertThatThrownBy(() -> Workdir.scan(repository, Set.of()))
        .hasMessageContainingAll("500.0 MiB", "corpus", ".gitignore");
  }
}
