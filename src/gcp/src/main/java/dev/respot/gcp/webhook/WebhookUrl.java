package dev.respot.gcp.webhook;

import dev.respot.base.BadInput;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/**
 * A webhook's address, and the rules for where one may lead. It is a secret, so nothing here puts
 * it into words.
 */
final class WebhookUrl {
  /** IANA's special-purpose ranges, as a first address and the length of its prefix. */
  private static final Map<Long, Integer> RESERVED_V4 =
      Map.ofEntries(
          range(0, 0, 0, 8),
          range(10, 0, 0, 8),
          range(100, 64, 0, 10),
          range(127, 0, 0, 8),
          range(169, 254, 0, 16),
          range(172, 16, 0, 12),
          range(192, 0, 0, 24),
          range(192, 0, 2, 24),
          range(192, 88, 99, 24),
          range(192, 168, 0, 16),
          range(198, 18, 0, 15),
          range(198, 51, 100, 24),
          range(203, 0, 113, 24),
          range(224, 0, 0, 3));

  private final String secret;
  private final URI uri;
  private final boolean allowsLoopback;

  WebhookUrl(String secret, String text, boolean allowsLoopback) {
    this.secret = secret;
    this.allowsLoopback = allowsLoopback;
    try {
      uri = new URI(text.replace("\uFEFF", "").strip());
    } catch (URISyntaxException quotesTheUrl) {
      throw refusal("holds no URL");
    }
    if (uri.getHost() == null || uri.getPort() > 0xFFFF || uri.getRawUserInfo() != null) {
      throw refusal("holds no URL, or one with a user's name in it");
    } else if (!isHttps() && !(allowsLoopback && "http".equalsIgnoreCase(uri.getScheme()))) {
      throw refusal("holds a URL that is not HTTPS");
    }
  }

  String host() {
    return uri.getHost();
  }

  boolean isHttps() {
    return "https".equalsIgnoreCase(uri.getScheme());
  }

  int port() {
    return uri.getPort() >= 0 ? uri.getPort() : isHttps() ? 443 : 80;
  }

  String pathAndQuery() {
    return (uri.getRawPath().isEmpty() ? "/" : uri.getRawPath())
        + (uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery());
  }

  /** Connect to this very address, or a second look-up could lead elsewhere. */
  InetAddress allowedAmong(List<InetAddress> addresses) {
    if (!addresses.stream()
        .allMatch(
            it -> (allowsLoopback && it.isLoopbackAddress()) || (isHttps() && isPublic(it)))) {
      throw refusal("holds a URL that does not lead to a public address over HTTPS");
    }
    return addresses.get(0);
  }

  BadInput refusal(String what) {
    return new BadInput(
        "the secret %s %s; store the webhook's own address in it, like https://hooks.example.com/…"
            .formatted(secret, what));
  }

  private static boolean isPublic(InetAddress address) {
    long first = Integer.toUnsignedLong(ByteBuffer.wrap(address.getAddress()).getInt());
    if (address instanceof Inet4Address) {
      return RESERVED_V4.entrySet().stream()
          .noneMatch(range -> (first ^ range.getKey()) >> (32 - range.getValue()) == 0);
    }
    // Global unicast, less protocol assignments, documentation, and 6to4, which wraps any IPv4.
    return first >> 29 == 1
        && first >> 9 != 0x2001_0000L >> 9
        && first != 0x2001_0db8L
        && first >> 16 != 0x2002;
  }

  private static Map.Entry<Long, Integer> range(long a, long b, long c, int prefix) {
    return Map.entry(a << 24 | b << 16 | c << 8, prefix);
  }
}
