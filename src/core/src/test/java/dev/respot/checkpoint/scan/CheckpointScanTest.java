package dev.respot.checkpoint.scan;

import static dev.respot.checkpoint.Bucket.CUSTOM;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import dev.respot.base.BadInput;
import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.Manifest;
import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.Samples;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectStore;
import dev.respot.task.CheckpointSpec;
import dev.respot.termination.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckpointScanTest {
  private final Bucket bucket = new Bucket();

  private ScanResult take(CheckpointSpec spec, Choice choice) {
    return bucket.scan(spec, choice);
  }

  @Test
  void tellsNothingSavedFromOnlyTornAndFromStepZero() {
    assertThat(take(CUSTOM, Choice.NEWEST)).isEqualTo(ScanResult.NONE);
    bucket.put("step-0/A", "weights");
    assertThat(take(CUSTOM, Choice.NEWEST).rejected())
        .containsExactly(new Rejection("gs://b/run/step-0", "DONE is missing"));
    bucket.put("step-0/DONE", "");
    assertThat(take(CUSTOM, Choice.NEWEST).resume().step()).isZero();
  }

  @Test
  void aCustomCheckpointMayBeAFileWithOthersBesideIt() {
    CheckpointSpec spec =
        CUSTOM
            .withPattern("saves/ckpt_{step}.bin")
            .withMarker("ckpt_{step}.ok")
            .withRequired(List.of("opt_{step}_*"));
    bucket.putWhole(
        "saves/",
        "ckpt_09.bin",
        "opt_09_a",
        "ckpt_09.ok",
        "ckpt_10.bin",
        "ckpt_10.ok",
        "ckpt_x.bin");
    ScanResult found = take(spec, Choice.NEWEST);
    assertThat(found.resume().uri()).isEqualTo("gs://b/run/saves/ckpt_09.bin");
    assertThat(found.restore()).hasSize(3);
    assertThat(found.rejected()).extracting(Rejection::why).containsExactly("opt_10_* is missing");
  }

  @Test
  void badSettingsNameTheFieldAndTheFix() {
    assertThatThrownBy(() -> take(CUSTOM.withPattern("step"), Choice.NEWEST))
        .isInstanceOf(BadInput.class)
        .hasMessageContainingAll("checkpoints.pattern", "step-{step}");
    assertThatThrownBy(() -> take(Bucket.AUTO.withLayout("hf"), Choice.NEWEST))
        .isInstanceOf(BadInput.class)
        .hasMessageContainingAll("checkpoints.layout", "huggingface");
  }

  @Test
  void aSaveThatIsSetAsideCountsAgainOnceItIsSavedAnew() {
    bucket.save("", 9, 10);
    Choice choice =
        new Choice(List.of(take(CUSTOM, Choice.NEWEST).resume().id()), null, null, null);
    assertThat(take(CUSTOM, choice).resume().step()).isEqualTo(9);
    assertThat(take(CUSTOM, choice).rejected().get(0).why()).contains("set aside");
    assertThat(take(CUSTOM, new Choice(choice.setAside(), 10L, null, null)).resume().step())
        .isEqualTo(10);
    bucket.save("", 10);
    assertThat(take(CUSTOM, choice).resume().step()).isEqualTo(10);
  }

  @Test
  void aChosenStepIsTakenOnlyIfItIsWhole() {
    bucket.save("", 1, 2, 3);
    bucket.remove("step-2/DONE");
    assertThat(take(CUSTOM, new Choice(List.of(), 1L, null, null)).resume().step()).isEqualTo(1);
    Map.of(2L, "DONE is missing", 7L, "it holds no whole checkpoint of step 7")
        .forEach(
            (step, why) -> {
              ScanResult found = take(CUSTOM, new Choice(List.of(), step, null, null));
              assertThat(found.resume()).isNull();
              assertThat(found.rejected()).extracting(Rejection::why).contains(why);
            });
  }

  @Test
  void afterAStepBackOnlySavesMadeSinceThenAreAhead() {
    bucket.save("", 1, 2, 3, 4);
    Choice asked = Choice.NEWEST.asking(2L);
    Choice later = asked.followedTo(take(CUSTOM, asked).resume(), bucket.now.plusSeconds(1));
    assertThat(take(CUSTOM, later).resume().step()).isEqualTo(2);
    assertThat(take(CUSTOM, later).rejected())
        .hasSize(2)
        .allMatch(each -> each.why().endsWith("went back to step 2"));
    bucket.save("", 3);
    assertThat(take(CUSTOM, later).resume().step()).isEqualTo(3);
    assertThat(take(CUSTOM, later.asking(4L)).resume().step()).isEqualTo(4);
  }

  @Test
  void aTokenizersLargeFileIsJudgedByItsEnd() {
    bucket.saveHuggingFace(1, "");
    String tokens = "{\n" + "  \"a\": 1,\n".repeat(200_000);
    assertThat(bucket.put("checkpoint-1/tokenizer.json", tokens).scan().resume()).isNull();
    assertThat(bucket.put("checkpoint-1/tokenizer.json", tokens + "  \"b\": 2\n}").scan().resume())
        .isNotNull();
    assertThat(bucket.bytesRead).isLessThan(tokens.length());
  }

  @Test
  void startFromServesUntilTheTaskHasAWholeSaveOfItsOwn() {
    bucket.save("old1/", 40, 50);
    bucket.put("step-60/A", "weights");
    CheckpointSpec spec = CUSTOM.withStartFrom(Bucket.ROOT.resolve("old1/"));
    ScanResult found = take(spec, Choice.NEWEST);
    assertThat(found.resume().uri()).isEqualTo("gs://b/run/old1/step-50");
    assertThat(found.resume().path()).isEqualTo("step-50");
    assertThat(found.rejected()).hasSize(1);
    assertThat(
            take(spec.withStartFrom(Bucket.ROOT.resolve("old1/step-40/")), Choice.NEWEST)
                .resume()
                .step())
        .isEqualTo(40);
    assertThat(take(spec.withStartFrom(Bucket.ROOT.resolve("typo/")), Choice.NEWEST).rejected())
        .extracting(Rejection::why)
        .contains("startFrom holds no checkpoint");
    bucket.save("", 60);
    assertThat(take(spec, Choice.NEWEST).resume().step()).isEqualTo(60);
  }

  @Test
  void noFailedRequestIsTakenForATornSave() {
    bucket.saveHuggingFace(1, "");
    bucket.saveHuggingFace(2, "");
    bucket.scan();
    for (int request = bucket.reads + bucket.listPages; request > 0; request--) {
      bucket.reads = 0;
      bucket.listPages = 0;
      bucket.failAt = request;
      assertThatThrownBy(bucket::scan).isInstanceOf(CloudFault.class);
    }
  }

  @Test
  void aSurveyListsOnlyTheNotesAndTheTree() {
    bucket.save("", IntStream.range(0, 100).toArray());
    take(CUSTOM, Choice.NEWEST);
    assertThat(List.of(bucket.listPages, bucket.reads)).containsExactly(2, 2);
  }

  @Test
  void notesFromALaterReleaseAreATransientFault() {
    bucket.write(
        Bucket.ROOT.resolve(".respot/sent/x"),
        new byte[0],
        Map.of("formatVersion", "4"),
        ObjectStore.ANY);
    assertThatThrownBy(bucket::scan).isInstanceOf(CloudFault.class).hasMessageContaining("upgrade");
  }

  @Test
  void theRestoredPointerNamesTheChoice() {
    bucket.putWhole("", "ckpt-1.data-00000-of-00001", "ckpt-1.index", "ckpt-2.index");
    bucket.put("checkpoint", "model_checkpoint_path: \"/old/machine/ckpt-2\"\n");
    assertThat(bucket.scan().frameworkPick()).isEqualTo("gs://b/run/ckpt-2");
    ScanResult found = take(Bucket.AUTO.withLocalDir("out"), Choice.NEWEST);
    Artifact pointer = found.restore().get(2);
    assertThat(pointer.path()).isEqualTo("checkpoint");
    assertThat(new String(bucket.read(pointer.uri()).orElseThrow().bytes(), UTF_8))
        .startsWith("model_checkpoint_path: \"ckpt-1\"\n");
    assertThat(found.frameworkPick()).isNull();
  }

  @Test
  void aLargeTreeListsItsFinalModelAndNewestCheckpoints() {
    bucket.save("", IntStream.range(0, CheckpointScan.MAX_ARTIFACTS).toArray());
    bucket.put("weights.final", "w").put(".respot/note", "");
    assertThat(
            Inventory.of(bucket, CUSTOM, Choice.NEWEST, CheckpointScan.MAX_ARTIFACTS)
                .files()
                .stream()
                .map(Artifact::path))
        .hasSize(41)
        .contains("weights.final", "step-4999/A");
  }

  @Test
  void aFolderIsScannedLikeABucket(@TempDir Path folder) throws IOException {
    Files.createDirectories(folder.resolve("a b/checkpoints"));
    Path file = Files.write(folder.resolve("a b/checkpoints/step=3.ckpt"), Samples.whole(".ckpt"));
    Files.createSymbolicLink(file.resolveSibling("last.ckpt"), Path.of("gone"));
    Files.createSymbolicLink(folder.resolve("loop"), folder);
    FolderStore store = new FolderStore(folder);
    ScanResult found = CheckpointScan.read(store, CheckpointSpec.at(store.root()), Choice.NEWEST);
    assertThat(store.localPath(found.resume().uri())).isEqualTo(file.toString());
    assertThat(Inventory.of(store, CheckpointSpec.at(store.root()), Choice.NEWEST, 10).files())
        .hasSize(1);
  }

  @Test
  void theSchemaDescribesEveryPartOfAManifest() throws IOException {
    bucket.save("", 1);
    bucket.put("step-2/A", "weights");
    ScanResult found = take(CUSTOM, Choice.NEWEST);
    List<Artifact> files =
        Inventory.of(bucket, CUSTOM, Choice.NEWEST, CheckpointScan.MAX_ARTIFACTS).files();
    JsonNode schema =
        Json.MAPPER.readTree(
            Path.of(System.getProperty("respot.root"), "docs", "manifest.schema.json").toFile());
    schema
        .findParents("properties")
        .forEach(object -> ((ObjectNode) object).put("additionalProperties", false));
    for (Reason reason : Reason.values()) {
      Manifest manifest =
          new Manifest(
              "t",
              1,
              reason,
              found.layout(),
              found.resume(),
              found.rejected(),
              found.restore(),
              files,
              files,
              null,
              false,
              null);
      assertThat(
              JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012)
                  .getSchema(schema)
                  .validate(Json.MAPPER.readTree(Json.write(manifest))))
          .isEmpty();
    }
    assertThat(schema.at("/properties/layout/enum"))
        .extracting(JsonNode::asText)
        .containsAll(CheckpointScan.layoutNames().stream().skip(1).toList());
  }
}
