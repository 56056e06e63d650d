package dev.respot.gcp.client;

import com.google.api.gax.core.FixedCredentialsProvider;
import com.google.api.gax.retrying.RetrySettings;
import com.google.api.gax.rpc.ClientSettings;
import com.google.api.gax.rpc.UnaryCallSettings;
import com.google.auth.Credentials;
import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.OAuth2Credentials;
import com.google.auth.oauth2.OAuth2CredentialsWithRefresh;
import dev.respot.base.BadInput;
import dev.respot.cloud.CloudFault;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Where Google's clients connect, and as whom.
 *
 * @param endpoint the local cloud's address; null for Google Cloud itself
 */
public record Connection(@Nullable String endpoint, Credentials credentials) {
  /** Every API, so that IAM alone decides what an account may do. */
  public static final String SCOPE = "https://www.googleapis.com/auth/cloud-platform";

  /** Left to itself, each client starts a thread for each of its first thousand calls. */
  private static final Executor REQUESTS = ThreadFanout.daemons("respot-request");

  /** Uses the application default credentials. */
  public static Connection toGoogleCloud() {
    try {
      return as(GoogleCredentials.getApplicationDefault(), null, System.getenv());
    } catch (IOException e) {
      throw new CloudFault(
          CloudFault.Kind.DENIED,
          "no Google credentials were found; run: gcloud auth application-default login",
          e);
    }
  }

  /**
   * A login carries whichever project gcloud had at the time, and calls would need their APIs on
   * there. Without one, they are charged to the project of what they touch.
   */
  static Connection as(
      GoogleCredentials login, @Nullable String endpoint, Map<String, String> env) {
    return new Connection(
        endpoint,
        login.createScoped(SCOPE).createWithQuotaProject(env.get("GOOGLE_CLOUD_QUOTA_PROJECT")));
  }

  /** Never looks for credentials, and so never for a metadata server. */
  public static Connection toLocalCloud(String endpoint, String token) {
    if (!endpoint.matches("http://127\\.0\\.0\\.1:\\d{1,5}")) {
      throw new BadInput("a local cloud's address is http://127.0.0.1:PORT, not " + endpoint);
    }
    return new Connection(endpoint, OAuth2Credentials.create(new AccessToken(token, null)));
  }

  /** For a dry run with no cloud. Its credentials refuse, so no call gets as far as a socket. */
  public static Connection toNothing() {
    return new Connection(
        null,
        OAuth2CredentialsWithRefresh.newBuilder()
            .setRefreshHandler(
                () -> {
                  throw new BadInput(
                      "this needs a cloud to read from; set RESPOT_PROJECT or RESPOT_LOCAL");
                })
            .build());
  }

  public boolean isLocal() {
    return endpoint != null;
  }

  /** The address of a service that is called without a generated client. */
  public String root(String service) {
    return endpoint != null ? endpoint : "https://" + service + ".googleapis.com";
  }

  /**
   * Points a generated client here. Its own retries last ten minutes, longer than a function does,
   * so these calls get one short try and {@link Calls} does the rest.
   */
  public void configure(
      ClientSettings.Builder<?, ?> client, UnaryCallSettings.Builder<?, ?>... calls) {
    client.setCredentialsProvider(FixedCredentialsProvider.create(credentials));
    client.setTransportChannelProvider(client.getTransportChannelProvider().withExecutor(REQUESTS));
    if (endpoint != null) {
      client.setEndpoint(endpoint);
    }
    RetrySettings once =
        RetrySettings.newBuilder().setLogicalTimeout(Calls.TIMEOUT).setMaxAttempts(1).build();
    for (UnaryCallSettings.Builder<?, ?> call : calls) {
      call.setRetryableCodes(Set.of()).setRetrySettings(once);
    }
  }
}
