package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.yaml.snakeyaml.Yaml;

/** Follows the manual as a reader of the release archive would. */
@EnabledIfSystemProperty(named = "respot.manual", matches = "true")
class ManualIT {
  @TempDir static Path folder;
  static Archive archive;

  @TempDir Path scratch;

  @BeforeAll
  static void unpack() throws Exception {
    archive = Archive.unpackIn(folder);
  }

  /** The archive's README runs the demo, which {@link ArchiveIT} checks more closely. */
  static Stream<Page> pagesWithCommands() {
    return Page.allIn(archive.home()).stream()
        .filter(page -> !page.file().equals(archive.home().resolve("README.md")))
        .filter(page -> page.blocks("sh").stream().anyMatch(Page.Block::canRunHere));
  }

  @ParameterizedTest
  @MethodSource("pagesWithCommands")
  void aPagesCommandsWorkInTheirOrder(Page page) throws Exception {
    StringBuilder script =
        new StringBuilder("trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\nset -v\n");
    for (Page.Block block : page.blocks()) {
      if (block.file() != null) {
        script.append(
            "mkdir -p \"$(dirname %1$s)\"\ncat >%1$s <<'END'\n%2$sEND\n"
                .formatted(block.file(), block.body()));
      } else if (block.language().matches("sh|test") && block.canRunHere()) {
        script.append(
            block
                .body()
                .replaceAll("(?m)^(.*?) +# exits 1$", "code=0; $1 || code=\\$?; test \\$code = 1"));
      }
    }

    if (script.indexOf("respot local") >= 0) {
      archive.bash(script.toString(), Map.of("HOME", scratch.toString()));
      return;
    }
    try (Rig rig = Rig.start(scratch)) {
      String path = archive.home() + File.pathSeparator + System.getenv("PATH");
      archive.bash(
          script.toString(), Map.of("RESPOT_LOCAL", rig.cloudFolder().toString(), "PATH", path));
    }
  }

  @Test
  void everyTaskFileRunsToItsEnd() throws IOException {
    List<Page.Block> blocks =
        Page.allIn(Rig.ROOT).stream().flatMap(page -> page.blocks("yaml").stream()).toList();
    assertThat(blocks).hasSizeGreaterThan(20);

    try (Rig rig = Rig.start(scratch)) {
      rig.write("code/requirements.txt", "");
      rig.write("requirements.txt", "");
      rig.write("../cloud/secrets/team-webhook", "http://127.0.0.1:9/");
      rig.put("gs://my-bucket/corpus/a", "text");
      for (Page.Block block : blocks) {
        ObjectNode file = Json.MAPPER.valueToTree(new Yaml().load(block.body()));
        String name = "block-" + blocks.indexOf(block);
        if (file.has("pipeline")) {
          file.get("tasks").forEach(task -> standIn((ObjectNode) task));
        } else {
          standIn(completed(file).put("name", name));
        }
        rig.ok("submit", rig.write(name + ".yaml", file.toString()));
        rig.ok("wait", file.has("pipeline") ? "--pipeline=" + file.get("pipeline").asText() : name);
      }
    }
  }

  /** A block that shows only some keys gets a machine. */
  private static ObjectNode completed(ObjectNode task) {
    if (Stream.of("gpus", "vm", "tpu", "gke").noneMatch(task::has)) {
      task.put("gpus", "L4");
    } else if (task.findValue("gpus") == null && !task.has("zones")) {
      task.put("zones", "us-central1-a");
    }
    return task;
  }

  /** The programs that a page names are the reader's, so these only make what the task promises. */
  private static void standIn(ObjectNode task) {
    task.put("command", "touch result result.txt");
    if (task.has("setup")) {
      task.put("setup", "mkdir -p .venv && touch .venv/python");
    }
  }
}
