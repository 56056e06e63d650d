package dev.respot.cli.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CodeFilesTest {
  private static final CodeFiles NONE = new CodeFiles(new TreeMap<>());
  private static final String PATHS = "README.md a.py conf/a.yaml lib/b.py lib/notes.md";

  private static CodeFiles files(String paths) {
    return new CodeFiles(
        new TreeMap<>(
            Stream.of(paths.split(" ")).collect(Collectors.toMap(path -> path, path -> "sum"))));
  }

  @ParameterizedTest
  @CsvSource({
    "*.py, a.py lib/b.py",
    "./a.py conf, a.py conf/a.yaml",
    "lib/ !*.md, lib/b.py",
    "!*.md, a.py conf/a.yaml lib/b.py",
    "!lib/, README.md a.py conf/a.yaml"
  })
  void patternsChooseTheFilesThatCountWhetherAddedOrRemoved(String patterns, String changed) {
    List<String> rules = List.of(patterns.split(" "));

    assertThat(files(PATHS).changedSince(NONE, rules)).containsExactly(changed.split(" "));
    assertThat(NONE.changedSince(files(PATHS), rules)).containsExactly(changed.split(" "));
  }

  @Test
  void litterAndDownloadsAreNoCode() {
    CodeFiles all =
        files(
            PATHS
                + " p.yaml lib/__pycache__/b.pyc conf/.DS_Store .a.py.swp .mypy_cache/x out/train/respot-logs/1.log out/train/model");

    assertThat(all.without("p.yaml", Set.of("train")).digest()).isEqualTo(files(PATHS).digest());
  }
}
