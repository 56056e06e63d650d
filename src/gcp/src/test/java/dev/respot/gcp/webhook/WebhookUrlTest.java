package dev.respot.gcp.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import dev.respot.base.BadInput;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Only judges addresses: nothing is looked up or called. */
class WebhookUrlTest {
  private static final InetAddress PUBLIC = InetAddresses.forString("93.184.215.14");
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private final WebhookUrl onGoogle = new WebhookUrl("hook", "HTTPS://hooks.example.com", false);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "0.0.0.0",
        "10.1.2.3",
        "100.127.0.1",
        "127.0.0.1",
        "169.254.1.1",
        "172.31.255.255",
        "192.168.0.1",
        "198.19.0.1",
        "224.0.0.1",
        "255.255.255.255",
        "::",
        "::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2001::1",
        "2001:db8::1",
        "2002:a00:1::",
        "fd20::1",
        "fe80::1"
      })
  void onePrivateAddressAmongAHostsIsEnoughToRefuseIt(String address) {
    assertThatThrownBy(
            () -> onGoogle.allowedAmong(List.of(PUBLIC, InetAddresses.forString(address))))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("public address");
  }

  @ParameterizedTest
  @ValueSource(strings = {"100.128.0.1", "172.32.0.1", "223.1.1.1", "2001:4860::1", "2a00:1450::1"})
  void theirPublicNeighboursPass(String text) {
    InetAddress address = InetAddresses.forString(text);
    assertThat(onGoogle.allowedAmong(List.of(address))).isEqualTo(address);
    assertThat(onGoogle.port() + onGoogle.pathAndQuery()).isEqualTo("443/");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "http://a.example/xyzzy",
        "ftp://xyzzy",
        "xyzzy 1",
        "https://me@xyzzy",
        "https://a:99999/xyzzy",
        ""
      })
  void whatIsNoHttpsUrlIsRefusedWithoutBeingRepeated(String text) {
    assertThatThrownBy(() -> new WebhookUrl("hook", text, false))
        .isInstanceOf(BadInput.class)
        .hasNoCause()
        .hasMessageNotContaining("xyzzy");
  }

  @Test
  void theLocalCloudAllowsPlainHttpToLoopbackAlone() {
    WebhookUrl local = new WebhookUrl("hook", "http://localhost:1/", true);
    assertThat(local.allowedAmong(List.of(LOOPBACK))).isEqualTo(LOOPBACK);
    assertThatThrownBy(() -> local.allowedAmong(List.of(PUBLIC))).isInstanceOf(BadInput.class);
  }
}
