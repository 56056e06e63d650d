package dev.respot.checkpoint.scan;

import static dev.respot.checkpoint.Samples.holding;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Samples;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Saves of trainers that no layout knows. */
class GeneralValidatorTest {
  private final Bucket bucket = new Bucket();

  private static byte[] cut(byte[] whole) {
    return Arrays.copyOf(whole, whole.length - 9);
  }

  /** A version 2 superblock, which gives the length of the whole file. */
  private static byte[] hdf5() {
    ByteBuffer file = ByteBuffer.allocate(256).order(ByteOrder.LITTLE_ENDIAN);
    file.put(new byte[] {(byte) 0x89, 'H', 'D', 'F', '\r', '\n', 0x1a, '\n', 2, 8, 8, 0});
    return file.putLong(0).putLong(-1).putLong(file.capacity()).array();
  }

  private String chosen() {
    ScanResult found = bucket.scan();
    assertThat(found.resume()).as("%s", found).isNotNull();
    return found.resume().path();
  }

  private List<String> restored() {
    return bucket.scan().restore().stream().map(Artifact::path).toList();
  }

  private String refusals() {
    return bucket.scan().rejected().toString();
  }

  @ParameterizedTest
  @ValueSource(strings = {"snap_%d.th", "epoch%d.pth.tar", "ckpt-%d.state", "checkpoint_%d"})
  void torchSavesAreProbedUnderAnySuffix(String name) {
    bucket.put(name.formatted(9), holding("step", 9)).put(name.formatted(10), holding("step", 10));
    bucket.put(name.formatted(11), cut(holding("step", 11)));
    assertThat(chosen()).isEqualTo(name.formatted(10));
    assertThat(bucket.scan().resume().unchecked()).isFalse();
    assertThat(refusals()).contains(name.formatted(11));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"policy/weights/w.safetensors", "critic/optim.pt", "data/loader.json", "ema.npz"})
  void everyKnownFileInTheSubtreeIsProbed(String torn) {
    String[] files = {
      "policy/weights/w.safetensors", "critic/optim.pt", "data/loader.json", "ema.npz"
    };
    bucket.putWhole("update_10/", files).putWhole("update_20/", files);
    assertThat(chosen()).isEqualTo("update_20");
    byte[] whole = Samples.whole(torn);
    bucket.put("update_20/" + torn, Arrays.copyOf(whole, whole.length - 1));
    assertThat(chosen()).isEqualTo("update_10");
    assertThat(refusals()).contains(torn);
  }

  @Test
  void anHdf5FileMustBeAsLongAsItSays() {
    bucket.put("epoch_1.weights.h5", hdf5()).put("epoch_2.weights.h5", hdf5());
    bucket.put("epoch_3.weights.h5", cut(hdf5()));
    assertThat(chosen()).isEqualTo("epoch_2.weights.h5");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rng_rank1.pkl", "optimizer.pt", "state.json"})
  void aSaveMustHaveTheFilesOfTheOneBefore(String missing) {
    String[] files = {"model.pt", "optimizer.pt", "rng_rank0.pkl", "rng_rank1.pkl", "state.json"};
    bucket.putWhole("it100/", files).putWhole("it200/", files).putWhole("it300/", files);
    bucket.remove("it300/" + missing);
    assertThat(chosen()).isEqualTo("it200");
    assertThat(refusals()).contains("lacks " + missing);
  }

  @Test
  void aFileThatOnlySomeSavesHaveIsNotMissed() {
    for (String save : List.of("step_1/", "step_2/", "step_3/")) {
      bucket.putWhole(save, "model.pt", "optimizer.pt");
      if (save.equals("step_2/")) {
        bucket.putWhole(save, "samples.png", "notes.txt");
      }
    }
    assertThat(chosen()).isEqualTo("step_3");
  }

  @Test
  void namesThatCountTheirShardsMustMakeAFullSet() {
    bucket.putWhole("step_5/", "optim_world_size_2_rank_0.pt", "model_world_size_2_rank_0.pt");
    assertThat(bucket.scan().resume()).isNull();
    assertThat(refusals()).contains("1 of the 2 files");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ckpt_7.pt.tmp", "tmp-ckpt_7/model.pt", "ckpt_7.pt.part"})
  void aTemporaryNameIsNeverChosen(String temporary) {
    bucket.put("ckpt_6.pt", holding("step", 6)).put(temporary, holding("step", 7));
    assertThat(chosen()).isEqualTo("ckpt_6.pt");
  }

  @Test
  void aMarkerBesideASaveShowsItUnfinished() {
    bucket.putWhole("net--step=10/", "weights/w.pt").putWhole("net--step=20/", "weights/w.pt");
    bucket.put("net--step=20-unfinished", "");
    assertThat(chosen()).isEqualTo("net--step=10");
  }

  @Test
  void looseFilesOfOneStepAreOneSaveInAnyFormats() {
    for (int step : List.of(100, 200)) {
      bucket.putWhole("", "model_" + step + ".safetensors", "optimizer_" + step + ".pt");
    }
    bucket.putWhole("", "model_300.safetensors");
    assertThat(restored()).containsExactlyInAnyOrder("model_200.safetensors", "optimizer_200.pt");
  }

  @Test
  void theStepInsideOutranksTimesAndNames() {
    bucket.put("last.pt", holding("epoch", 90)).put("checkpoint-95.pt", holding("epoch", 42));
    bucket.put("checkpoint-96.pt", holding("epoch", 43));
    assertThat(chosen()).isEqualTo("last.pt");
  }

  @Test
  void aCounterThatBeginsAgainIsOrderedByTime() {
    for (int number : List.of(4, 5, 0, 1)) {
      bucket.now = bucket.now.plusSeconds(600);
      bucket.putWhole("checkpoint_" + number + "/", "model.safetensors", "optimizer.pt");
    }
    assertThat(chosen()).isEqualTo("checkpoint_1");
  }

  @ParameterizedTest
  @CsvSource({
    "ep0-ba900-rank0.pt,ep0-ba1000-rank0.pt",
    "loss=0.91-step=100.pt,loss=0.12-step=200.pt",
    "epoch_3_step_950.pt,epoch_4_step_50.pt"
  })
  void withNoOtherEvidenceTheCountersInANameDecide(String older, String newer) {
    bucket.putWhole("", newer, older);
    assertThat(chosen()).isEqualTo(newer);
  }

  @Test
  void anUnknownFormatIsHeldAgainstTheSaveBeforeAndCalledUnchecked() {
    bucket.put("state_1.dat", new byte[1000]).put("state_2.dat", new byte[1000]);
    bucket.put("state_3.dat", new byte[400]);
    assertThat(chosen()).isEqualTo("state_2.dat");
    assertThat(bucket.scan().resume().unchecked()).isTrue();
    assertThat(refusals()).contains("400 bytes");
  }

  @Test
  void withNothingToHoldItAgainstAnUnknownFormatIsRefusedWithTheFix() {
    bucket.put("state.dat", new byte[1000]);
    assertThat(bucket.scan().resume()).isNull();
    assertThat(refusals()).contains("checkpoints.localDir");
  }
}
