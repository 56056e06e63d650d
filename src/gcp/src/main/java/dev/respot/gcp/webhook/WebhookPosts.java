package dev.respot.gcp.webhook;

import dev.respot.base.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Json;
import io.smallrye.faulttolerance.api.TypedGuard;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.ext.web.client.HttpResponse;
import io.vertx.ext.web.client.WebClient;
import io.vertx.ext.web.client.WebClientOptions;
import io.vertx.ext.web.codec.BodyCodec;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;

/** Posts to webhooks, under SmallRye's retry. */
final class WebhookPosts {
  private static final int MAX_RETRIES = 3;

  private final Duration timeout;
  private final Vertx vertx;
  private final TypedGuard<Integer> guard;

  /** {@code timeout} bounds one try, and a wait that the webhook asks for. */
  WebhookPosts(Duration timeout) {
    this.timeout = timeout;
    vertx =
        Vertx.vertx(
            new VertxOptions()
                .setEventLoopPoolSize(1)
                .setUseDaemonThread(true)
                // Cloud Run gives no CPU between calls, which would look like a blocked thread.
                .setBlockedThreadCheckInterval(Duration.ofDays(1).toMillis())
                .setFileSystemOptions(new FileSystemOptions().setClassPathResolvingEnabled(false)));
    guard =
        TypedGuard.create(Integer.class)
            .withRetry()
            .maxRetries(MAX_RETRIES)
            .delay(timeout.toMillis() / 10, ChronoUnit.MILLIS)
            .abortOn(List.of(BadInput.class, InterruptedException.class))
            .withExponentialBackoff()
            .done()
            .done()
            .build();
  }

  /** The body has no other field, since Google Chat refuses those that it does not know. */
  void post(WebhookUrl url, String text) {
    Buffer body = Buffer.buffer(Json.MAPPER.createObjectNode().put("text", text).toString());
    try {
      guard.call(() -> postOnce(url, body));
    } catch (BadInput | CloudFault worded) {
      throw worded;
    } catch (Exception e) {
      // Its message, and so its trace, would give away the URL.
      Throwable cause = e instanceof ExecutionException && e.getCause() != null ? e.getCause() : e;
      throw new CloudFault(
          CloudFault.Kind.TRANSIENT,
          "a webhook did not answer (" + cause.getClass().getSimpleName() + ")");
    }
  }

  private int postOnce(WebhookUrl url, Buffer body) throws Exception {
    InetAddress address = url.allowedAmong(List.of(InetAddress.getAllByName(url.host())));
    // Closing it is what ends an answer that never does.
    WebClient client = WebClient.create(vertx, new WebClientOptions().setFollowRedirects(false));
    HttpResponse<Void> answer;
    try {
      answer =
          client
              .request(
                  HttpMethod.POST,
                  SocketAddress.inetSocketAddress(new InetSocketAddress(address, url.port())),
                  new RequestOptions()
                      .setHost(url.host())
                      .setPort(url.port())
                      .setSsl(url.isHttps())
                      .setURI(url.pathAndQuery()))
              .putHeader("Content-Type", "application/json; charset=UTF-8")
              .as(BodyCodec.none())
              .sendBuffer(body)
              .toCompletionStage()
              .toCompletableFuture()
              .get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } finally {
      client.close();
    }
    int status = answer.statusCode();
    if (status == 408 || status == 429 || status >= 500) {
      String seconds = String.valueOf(answer.getHeader("Retry-After"));
      if (seconds.matches("\\d{1,6}")) {
        Thread.sleep(Math.min(1000 * Long.parseLong(seconds), timeout.toMillis()));
      }
      throw new CloudFault(CloudFault.Kind.TRANSIENT, "a webhook answered with HTTP " + status);
    } else if (status >= 300) {
      throw url.refusal(
          "holds a URL that answers with HTTP "
              + status
              + (status < 400 ? ", and respot follows no redirect" : ""));
    }
    return status;
  }
}
