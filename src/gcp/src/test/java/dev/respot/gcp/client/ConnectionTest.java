package dev.respot.gcp.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.auth.oauth2.UserCredentials;
import com.sun.net.httpserver.HttpExchange;
import dev.respot.cloud.Messages;
import dev.respot.deployment.Deployment;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A person's login, through each of the clients that the CLI uses. */
class ConnectionTest {
  private static final Deployment DEPLOYMENT = new Deployment("my-project", "respot");

  private final List<String> chargedProjects = new CopyOnWriteArrayList<>();
  private volatile boolean expired;
  @AutoClose private final Loopback server = new Loopback(this::answer);

  ConnectionTest() throws IOException {}

  private void answer(HttpExchange exchange) throws IOException {
    exchange.getRequestBody().readAllBytes();
    if (!exchange.getRequestURI().getPath().equals("/token")) {
      chargedProjects.add(
          String.valueOf(exchange.getRequestHeaders().getFirst("x-goog-user-project")));
      Loopback.answer(exchange, 200, "{}");
    } else if (expired) {
      Loopback.answer(
          exchange,
          400,
          "{\"error\": \"invalid_grant\", \"error_description\": \"reauth related error\"}");
    } else {
      Loopback.answer(exchange, 200, "{\"access_token\": \"token\", \"expires_in\": 3600}");
    }
  }

  private List<Runnable> calls(Map<String, String> env) {
    String endpoint = server.connection().endpoint();
    UserCredentials login =
        UserCredentials.newBuilder()
            .setClientId("id")
            .setClientSecret("secret")
            .setRefreshToken("refresh")
            .setTokenServerUri(URI.create(endpoint + "/token"))
            .setQuotaProjectId("whatever-gcloud-had")
            .build();
    Connection connection = Connection.as(login, endpoint, env);
    Messages.Message message = new Messages.Message(new byte[1], Map.of());
    return List.of(
        () -> new BucketStore(connection).listAll(DEPLOYMENT.stateBucket()),
        () ->
            new PubSubMessages(connection, DEPLOYMENT)
                .publish(Messages.Topic.EVENTS, List.of(message)),
        () -> new RestCalls(connection).get("logging", "/v2/sinks"));
  }

  @Test
  void callsAreNotChargedToTheProjectThatGcloudLastHad() {
    calls(Map.of()).forEach(Runnable::run);
    assertThat(chargedProjects).containsExactly("null", "null", "null");
  }

  @Test
  void aProjectThatIsNamedForThatIsCharged() {
    calls(Map.of("GOOGLE_CLOUD_QUOTA_PROJECT", "chosen")).forEach(Runnable::run);
    assertThat(chargedProjects).containsExactly("chosen", "chosen", "chosen");
  }

  @Test
  void anExpiredLoginSaysHowToRenewIt() {
    expired = true;
    for (Runnable call : calls(Map.of())) {
      assertThatThrownBy(call::run)
          .hasMessageContainingAll("reauth related error", "gcloud auth application-default login")
          .matches(thrown -> ApiError.of(thrown).isExpiredLogin());
    }
  }
}
