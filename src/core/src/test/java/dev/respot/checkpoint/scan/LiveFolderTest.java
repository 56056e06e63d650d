package dev.respot.checkpoint.scan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.respot.checkpoint.Bucket;
import dev.respot.checkpoint.Samples;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import java.util.Map;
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
    assertThat(rewritten(LiveFolder.MAX_LOOKS - 1).scan().resume().step()).isEqualTo(7);
  }

  @Test
  void aFolderThatNeverRestsIsReported() {
    assertThatThrownBy(rewritten(LiveFolder.MAX_LOOKS)::scan)
        .hasMessageEndingWith("the folder keeps changing, so try again");
  }

  @Test
  void whatTheAgentOverwritesUnderTheLookIsReadFromTheCopyThatItKept() {
    Map<String, String> uploaded = Map.of("respot-version", "uid.1.0.1@1", "respot-mtime", "1");
    byte[] save = Samples.whole("last.ckpt");
    Bucket bucket =
        new Bucket() {
          @Override
          public byte[] readRange(ObjectInfo object, long offset, int length) {
            if (object.uri().equals(ROOT.resolve("last.ckpt"))) {
              put(".respot/kept/last.ckpt@" + object.generation(), save);
              write(object.uri(), save, uploaded, ANY);
            }
            return super.readRange(object, offset, length);
          }
        };
    bucket.write(Bucket.ROOT.resolve("last.ckpt"), save, uploaded, ObjectStore.ANY);

    assertThat(bucket.scan().resume().path()).isEqualTo("last.ckpt");
  }

  @Test
  void anyOtherFaultIsReportedAtOnce() {
    Bucket bucket = rewritten(0);
    bucket.failAt = 1;

    assertThatThrownBy(bucket::scan).hasMessage("injected");
  }
}
