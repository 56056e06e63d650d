package dev.respot.gcp.client;

import com.google.api.client.http.HttpRequestInitializer;
import com.google.api.client.http.HttpTransport;
import com.google.api.client.http.apache.v2.ApacheHttpTransport;
import com.google.auth.http.HttpCredentialsAdapter;
import java.net.ProxySelector;
import java.time.Duration;
import org.apache.http.impl.client.HttpClientBuilder;
import org.apache.http.impl.conn.SystemDefaultRoutePlanner;

/**
 * The pool of connections for Storage and for plain calls. Google's default transport, on the JDK's
 * client, sleeps before each POST, and ends a body that broke off as if it were whole.
 */
final class Transport {
  private static final int MAX_CONNECTIONS = 128;

  /** An idle instance gets no CPU, and so would not notice that a connection had been dropped. */
  private static final Duration MAX_IDLE = Duration.ofSeconds(30);

  static final HttpTransport SHARED = create();

  private Transport() {}

  /** Signs each request, and gives it the time that {@link Calls} allows one try. */
  static HttpRequestInitializer requestsAs(Connection connection) {
    HttpCredentialsAdapter credentials = new HttpCredentialsAdapter(connection.credentials());
    int timeoutMillis = (int) Calls.TIMEOUT.toMillis();
    return request -> {
      credentials.initialize(request);
      request.setConnectTimeout(timeoutMillis).setReadTimeout(timeoutMillis);
    };
  }

  private static HttpTransport create() {
    return new ApacheHttpTransport(
        HttpClientBuilder.create()
            .setMaxConnTotal(MAX_CONNECTIONS)
            .setMaxConnPerRoute(MAX_CONNECTIONS)
            .setKeepAliveStrategy((response, context) -> MAX_IDLE.toMillis())
            .setRoutePlanner(new SystemDefaultRoutePlanner(ProxySelector.getDefault()))
            .disableCookieManagement()
            .disableAuthCaching()
            .disableContentCompression()
            .disableRedirectHandling()
            .disableAutomaticRetries()
            .build());
  }
}
