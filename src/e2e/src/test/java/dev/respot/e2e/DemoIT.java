package dev.respot.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoIT {
  @Test
  void theDemoTellsTheWholeStory(@TempDir Path folder) {
    Path report = folder.resolve("report.html");
    Rig.Result demo = Rig.run(Map.of(), "", "demo", "-o", report);

    assertThat(demo.status()).as("%s", demo).isZero();
    assertThat(demo.out())
        .containsSubsequence(
            "in the middle of a save",
            "us-central1-b refused Spot capacity",
            "in us-central1-c, and is given step",
            "so on-demand")
        .contains(
            "Refused gs://my-bucket/demo/step-",
            "Machines left: 0",
            "weights equal those of an uninterrupted run")
        .containsPattern(
            "(?s)1 +us-central1-a +SPOT.*PREEMPTED.*2 +us-central1-c +SPOT.*PREEMPTED.*3 .*ON_DEMAND.*SUCCEEDED");
    assertThat(demo.out()).endsWith(report.toUri() + "\n");
    assertThat(report)
        .content(UTF_8)
        .contains("Succeeded, after 3 attempts and 2 preemptions", "Saved step 100", "Manifest: ");
  }
}
