package dev.respot.gcp.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.api.client.http.GenericUrl;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransportTest {
  private static final ObjectUri OBJECT = ObjectUri.parse("gs://bucket/object");

  @Test
  void aBodyThatBreaksOffIsAskedForAgain() throws IOException {
    AtomicInteger tries = new AtomicInteger();
    try (Loopback server =
        new Loopback(
            exchange -> {
              if (tries.incrementAndGet() > 1) {
                Loopback.answer(exchange, 200, "the whole");
                return;
              }
              exchange.getResponseHeaders().add("x-goog-generation", "1");
              exchange.sendResponseHeaders(200, 9);
              exchange.getResponseBody().write("the".getBytes(UTF_8));
              exchange.getResponseBody().flush();
              throw new IOException("the connection is cut");
            })) {
      assertThat(new BucketStore(server.connection()).read(OBJECT).orElseThrow().bytes())
          .asString(UTF_8)
          .isEqualTo("the whole");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {200, 404})
  void everyKindOfCallHandsItsConnectionOn(int status) throws IOException {
    Set<Integer> ports = ConcurrentHashMap.newKeySet();
    try (Loopback server =
        new Loopback(
            exchange -> {
              ports.add(exchange.getRemoteAddress().getPort());
              exchange.getRequestBody().readAllBytes();
              boolean writes = exchange.getRequestMethod().equals("POST");
              Loopback.answer(
                  exchange,
                  writes ? 200 : status,
                  "{\"name\":\"object\",\"generation\":\"1\",\"timeCreated\":\"2026-01-01T00:00:00Z\"}");
            })) {
      BucketStore store = new BucketStore(server.connection());
      store.read(OBJECT);
      store.stat(OBJECT);
      store.delete(OBJECT, ObjectStore.ANY);
      store.write(OBJECT, new byte[1], Map.of(), ObjectStore.ANY);
      ApiError.unlessAbsent(() -> new RestCalls(server.connection()).get("compute", "/"));
      store.read(OBJECT);
    }

    assertThat(ports).hasSize(1);
  }

  @Test
  void aRangeThatTheServerIgnoresIsCutToItsLength() throws IOException {
    ObjectInfo object = new ObjectInfo(OBJECT, 9, 1, Instant.EPOCH, null, Map.of());
    try (Loopback server = new Loopback(exchange -> Loopback.answer(exchange, 200, "the whole"))) {
      assertThat(new BucketStore(server.connection()).readRange(object, 0, 3))
          .asString(UTF_8)
          .isEqualTo("the");
    }
  }

  @Test
  void anHttpsAddressBeginsWithAHandshake() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      CompletableFuture<Integer> firstByte =
          CompletableFuture.supplyAsync(
              () -> {
                try (Socket socket = server.accept()) {
                  return socket.getInputStream().read();
                } catch (IOException e) {
                  throw new UncheckedIOException(e);
                }
              });
      GenericUrl url = new GenericUrl("https://127.0.0.1:" + server.getLocalPort());

      assertThatThrownBy(
              () -> Transport.SHARED.createRequestFactory().buildGetRequest(url).execute())
          .isInstanceOf(IOException.class);
      assertThat(firstByte.join()).isEqualTo(0x16);
    }
  }
}
