package dev.respot.checkpoint.scan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Samples;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Each framework saves steps 90 and 100; whatever is then done to 100, respot takes 90. */
class LayoutsTest {
  /**
   * @param path the checkpoint, with # for the step
   * @param files what follows the path in each file's name; {@code name=text} gives its contents
   */
  private record Kind(String title, String layout, String path, List<String> files) {}

  private static final String HF = "/trainer_state.json={\"global_step\": #, \"loss\": NaN}";
  private static final String ORBAX = "/_CHECKPOINT_METADATA={\"commit_timestamp_nsecs\": 1}";

  private static final List<Kind> KINDS =
      List.of(
          kind(
              "plain",
              "huggingface",
              "checkpoint-#",
              "/model.safetensors",
              "/optimizer.pt",
              "/scheduler.pt",
              "/rng_state.pth",
              HF),
          kind(
              "PEFT",
              "huggingface",
              "out/checkpoint-#",
              "/adapter_model.safetensors",
              "/optimizer.pt",
              "/scheduler.pt",
              "/rng_state_0.pth",
              "/rng_state_1.pth",
              HF),
          kind(
              "sharded",
              "huggingface",
              "checkpoint-#",
              "/model-1-of-2.safetensors",
              "/model-2-of-2.safetensors",
              "/model.safetensors.index.json={\"weight_map\": {\"a\": \"model-1-of-2.safetensors\", \"b\": \"model-2-of-2.safetensors\"}}",
              "/optimizer.pt",
              "/scheduler.pt",
              "/rng_state.pth",
              HF),
          kind(
              "FSDP",
              "huggingface",
              "checkpoint-#",
              "/pytorch_model_fsdp_0/__0_0.distcp",
              "/pytorch_model_fsdp_0/.metadata",
              "/optimizer_0/__0_0.distcp",
              "/optimizer_0/.metadata",
              "/scheduler.pt",
              "/rng_state_0.pth",
              HF),
          kind(
              "ZeRO-3",
              "huggingface",
              "checkpoint-#",
              "/global_step#/zero_pp_rank_0_mp_rank_00_model_states.pt",
              "/global_step#/zero_pp_rank_0_mp_rank_00_optim_states.pt",
              "/rng_state.pth",
              HF),
          kind(
              "titan",
              "torch-dcp",
              "checkpoint/step-#",
              "/__0_0.distcp",
              "/__1_0.distcp",
              "/.metadata"),
          kind(
              "no collectives",
              "torch-dcp",
              "step_#",
              "/__0_0.distcp",
              "/__1_0.distcp",
              "/__0.metadata",
              "/__1.metadata"),
          kind(
              "two parts",
              "torch-dcp",
              "epoch_1_step_#",
              "/model/__0_0.distcp",
              "/model/.metadata",
              "/optimizer/__0_0.distcp",
              "/optimizer/.metadata"),
          kind("file", "torch", "resnet50_epoch#.pth", ""),
          kind("with a score", "torch", "gpt2-#-0.25.pt", ""),
          kind("with a loss", "torch", "checkpoints2/ckpt_#_loss0.31.pt", ""),
          kind("named like data", "torch", "data2vec_#.pt", ""),
          kind("as .bin", "torch", "checkpoint_batch_#.bin", ""),
          kind("folder", "torch", "step-#", "/model.pt", "/optimizer.pt"),
          kind("file", "lightning", "lightning_logs/version_3/checkpoints/epoch=1-step=#.ckpt", ""),
          kind("FSDP", "lightning", "step=#.ckpt", "/__0_0.distcp", "/.metadata", "/meta.pt"),
          kind(
              "MaxText",
              "orbax",
              "run_1/checkpoints/#",
              "/items/_METADATA",
              "/items/manifest.ocdbt",
              ORBAX,
              "/commit_success.txt="),
          kind(
              "",
              "axlearn",
              "checkpoints/step_000#",
              "/gda/w/.zarray",
              "/index=[[\"step\", #], [\"w\", {\"dtype\": \"f\"}]]"),
          kind(
              "",
              "levanter",
              "checkpoints/a1b/step-#",
              "/model/w/.zarray",
              "/metadata.json={\"step\": #}"),
          kind(
              "ZeRO-2",
              "deepspeed",
              "global_step#",
              "/mp_rank_00_model_states.pt",
              "/zero_pp_rank_0_mp_rank_00_optim_states.pt",
              "/zero_pp_rank_1_mp_rank_00_optim_states.pt"),
          kind(
              "distributed",
              "megatron",
              "iter_00000#",
              "/__0_0.distcp",
              "/.metadata",
              "/metadata.json"),
          kind(
              "legacy",
              "megatron",
              "iter_00000#",
              "/mp_rank_00_000/model_optim_rng.pt",
              "/mp_rank_00_001/model_optim_rng.pt"),
          kind(
              "",
              "tensorflow",
              "model.ckpt-#",
              ".data-00000-of-00002",
              ".data-00001-of-00002",
              ".index"));

  private static Kind kind(String title, String layout, String path, String... files) {
    return new Kind(title, layout, path, List.of(files));
  }

  @TestFactory
  Stream<DynamicTest> everyFileOfASaveCounts() {
    return KINDS.stream()
        .map(kind -> dynamicTest(kind.layout() + " " + kind.title(), () -> damage(kind)));
  }

  private static void damage(Kind kind) {
    ScanResult clean = saved(kind).scan();
    assertThat(clean.layout()).as("%s", kind).isEqualTo(kind.layout());
    assertThat(clean.rejected()).as("%s", kind).isEmpty();
    assertThat(clean.resume().path()).isEqualTo(kind.path().replace("#", "100"));
    assertThat(clean.resume().step()).isEqualTo(100);
    for (String file : kind.files()) {
      String path = (kind.path() + file.split("=", 2)[0]).replace("#", "100");
      if (!path.endsWith("_CHECKPOINT_METADATA")) {
        assertThat(saved(kind).remove(path).scan().resume().step())
            .as("without " + path)
            .isEqualTo(90);
      }
      byte[] whole = saved(kind).bytes(path);
      for (int length = 0; isProbed(path) && length < whole.length; length += 1 + length / 8) {
        ScanResult found = saved(kind).put(path, Arrays.copyOf(whole, length)).scan();
        assertThat(found.resume().step()).as("%s cut to %d", path, length).isEqualTo(90);
        assertThat(found.rejected()).hasSize(1);
      }
    }
  }

  /** The samples of other files are too plain to show a cut. */
  private static boolean isProbed(String path) {
    return !path.matches(".*(\\.distcp|\\.zarray|\\.txt|\\.data-.*)");
  }

  private static Bucket saved(Kind kind) {
    Bucket bucket =
        new Bucket()
            .put("latest", "global_step100")
            .put("latest_checkpointed_iteration.txt", "100\r\n");
    for (String step : List.of("90", "100")) {
      for (String file : kind.files()) {
        String[] parts = file.replace("#", step).split("=", 2);
        String path = kind.path().replace("#", step) + parts[0];
        bucket.put(path, parts.length == 2 ? Samples.text(parts[1]) : Samples.whole(path));
      }
      if (kind.title().equals("ZeRO-3")) {
        bucket.put("checkpoint-" + step + "/latest", "global_step" + step);
      }
    }
    return bucket;
  }

  @Test
  void damagedBytesNeverEscapeAsAnError() {
    Random random = new Random(1);
    for (Kind kind : KINDS) {
      for (int round = 0; round < 25; round++) {
        Bucket bucket = saved(kind);
        String file = kind.files().get(random.nextInt(kind.files().size()));
        String path = (kind.path() + file.split("=", 2)[0]).replace("#", "100");
        byte[] bytes = bucket.bytes(path).clone();
        for (int flips = 0; flips < 3 && bytes.length > 0; flips++) {
          bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
        }
        assertThat(bucket.put(path, bytes).scan().resume().step()).isIn(90L, 100L);
      }
    }
  }
}
