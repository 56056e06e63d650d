package dev.respot.checkpoint.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.checkpoint.AgentRun;
import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.ResumePoint;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FirstSaveTest {
  @Test
  void aTrainerThatStartedOverIsFoundOutAfterItHasOvertakenItsCheckpoint(@TempDir Path scratch)
      throws IOException {
    Bucket bucket = AgentRun.bucketOf(AgentRun.of(scratch, "aged_folders", "overtaken", 5).last());
    String path = "lightning_logs/version_0/checkpoints/step=5.ckpt";
    Instant saved = bucket.stat(Bucket.ROOT.resolve(path)).orElseThrow().created();
    ResumePoint given =
        new ResumePoint(
            5L, Bucket.ROOT.resolve(path).toString(), path, "id", null, false, false, null);

    FirstSave first =
        CheckpointScan.afterResuming(
                bucket, AgentRun.SPEC, Choice.NEWEST, given, saved.plusNanos(1))
            .firstSave();

    assertThat(first.point().step()).isEqualTo(1);
    assertThat(first.order()).isNotEqualTo(FirstSave.Order.AHEAD);
  }
}
