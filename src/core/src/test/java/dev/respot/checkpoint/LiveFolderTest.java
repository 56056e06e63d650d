package dev.respot.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.respot.cloud.ObjectInfo;
import org.junit.jupiter.api.Test;

class LiveFolderTest {
  /** Its trainer rewrites the save just before each of the first so many reads. */
  private static Bucket rewritten(int times) {
    Bucket bucket =
        new Bucket() {
          int rewrites;

          @Override
          public byte[] readRange(ObjectInfo object, long offset, int length) {
            if (rewrites++ < times) {
              saveHuggingFace(7, "");
            }
            return super.readRange(object, offset, length);
          }
        };
    bucket.saveHuggingFace(7, "");
    return bucket;
  }

  @Test
  void aSaveThatChangesUnderTheLookIsListedAgain() {
    assertThat(LiveFolder.read(rewritten(LiveFolder.MAX_LOOKS - 1)::survey).resume().step())
        .isEqualTo(7);
  }

  @Test
  void aFolderThatNeverRestsIsReported() {
    assertThatThrownBy(() -> LiveFolder.read(rewritten(LiveFolder.MAX_LOOKS)::survey))
        .hasMessageEndingWith("the folder keeps changing, so try again");
  }

  @Test
  void anyOtherFaultIsReportedAtOnce() {
    Bucket bucket = rewritten(0);
    bucket.failAt = 1;

    assertThatThrownBy(() -> LiveFolder.read(bucket::survey)).hasMessage("injected");
  }
}
