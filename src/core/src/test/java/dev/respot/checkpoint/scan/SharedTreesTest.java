package dev.respot.checkpoint.scan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.Samples;
import dev.respot.cloud.Json;
import dev.respot.task.CheckpointSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Trees that the real frameworks wrote, and bucket listings, where that reference set is at hand.
 */
class SharedTreesTest {
  private static final Path SHARED =
      Path.of(System.getProperty("respot.root"), "..", "shared", "checkpoints");

  @BeforeEach
  void needsTheReferenceSet() {
    assumeTrue(Files.isDirectory(SHARED));
  }

  @TestFactory
  Stream<DynamicTest> realTrees() throws IOException {
    return Files.readAllLines(SHARED.resolve("real/expected.tsv")).stream()
        .skip(1)
        .map(line -> line.split("\t", -1))
        .map(row -> dynamicTest(row[0], () -> checkTree(row[0], row[1], row[2], row[3])));
  }

  private static void checkTree(String name, String layout, String steps, String path) {
    FolderStore store = new FolderStore(SHARED.resolve("real").resolve(name));
    for (String asked : List.of(CheckpointSpec.AUTO, layout)) {
      ScanResult found =
          CheckpointScan.read(
              store, CheckpointSpec.at(store.root()).withLayout(asked), Choice.NEWEST);
      ResumePoint resume = found.resume();
      assertThat(found.layout()).as(name).isEqualTo(layout);
      assertThat(resume == null ? "-" : resume.step().toString())
          .as("%s: %s", name, found.rejected())
          .isIn(List.of(steps.split("\\|", -1)));
      if (resume == null) {
        assertThat(found.rejected()).as(name).isNotEmpty();
      } else if (!steps.contains("|")) {
        assertThat(resume.path()).as(name).isEqualTo(path);
      }
    }
  }

  @TestFactory
  Stream<DynamicTest> listings() throws IOException {
    try (Stream<Path> files = Files.list(SHARED.resolve("listings"))) {
      return files.sorted().toList().stream()
          .map(file -> dynamicTest(file.getFileName().toString(), () -> checkListing(file)));
    }
  }

  /** A listing has no binary contents, so each such object gets a whole file of its kind. */
  private static void checkListing(Path file) throws IOException {
    JsonNode listing = Json.MAPPER.readTree(file.toFile());
    Bucket bucket = new Bucket();
    for (JsonNode object : listing.get("objects")) {
      String path = object.get("name").asText().substring("run/".length());
      byte[] bytes = object.get("size").asLong() == 0 ? new byte[0] : Samples.whole(path);
      bucket.now = Instant.parse(object.get("updated").asText());
      bucket.put(
          path, object.has("content") ? Samples.text(object.get("content").asText()) : bytes);
    }
    ScanResult found = bucket.scan();
    JsonNode expected = listing.get("expect");
    assertThat(found.layout()).as("%s", file).isEqualTo(listing.get("framework").asText());
    assertThat(found.resume() == null ? "null" : "run/" + found.resume().path())
        .as("%s: %s", file, found.rejected())
        .isEqualTo(expected.get("resumeFrom").asText().replaceFirst("/$", ""));
    if (found.resume() != null) {
      assertThat(found.resume().step()).isEqualTo(expected.get("step").asLong());
    }
  }
}
