package dev.respot.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.zip.CRC32C;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class Crc32cTest {
  private static Crc32c of(String text) {
    CRC32C sum = new CRC32C();
    sum.update(text.getBytes(UTF_8));
    return new Crc32c((int) sum.getValue(), text.length());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 4, 9})
  void slicesJoinToTheStandardCheckValue(int cut) {
    String whole = "123456789";

    assertThat(of(whole.substring(0, cut)).followedBy(of(whole.substring(cut))).text())
        .isEqualTo("4waSgw==");
  }
}
