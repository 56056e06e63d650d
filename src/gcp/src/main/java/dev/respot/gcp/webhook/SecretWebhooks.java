package dev.respot.gcp.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import dev.respot.base.BadInput;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Webhooks;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.client.RestCalls;
import java.time.Duration;
import java.util.Base64;
import java.util.function.Supplier;

/**
 * Webhooks whose URLs are in Secret Manager. Each is read anew, so a changed one counts at once.
 */
public final class SecretWebhooks implements Webhooks {
  private final Connection connection;
  private final String project;

  /** Only the function that posts pays for starting Vert.x. */
  private final Supplier<WebhookPosts> posts;

  public SecretWebhooks(Connection connection, String project) {
    this.connection = connection;
    this.project = project;
    posts =
        Suppliers.memoize(
            () -> new WebhookPosts(Duration.ofSeconds(connection.isLocal() ? 3 : 10)));
  }

  @Override
  public void check(String secret) {
    try {
      var unused = url(secret);
    } catch (CloudFault fault) {
      throw fault.kind() == CloudFault.Kind.DENIED
          ? new BadInput(fault.getMessage(), fault)
          : fault;
    }
  }

  @Override
  public void post(String secret, String text) {
    posts.get().post(url(secret), text);
  }

  private WebhookUrl url(String secret) {
    String name =
        secret.startsWith("projects/") ? secret : "projects/" + project + "/secrets/" + secret;
    String path =
        "/v1/" + name + (name.contains("/versions/") ? "" : "/versions/latest") + ":access";
    try {
      String data =
          new RestCalls(connection).get("secretmanager", path).at("/payload/data").asText();
      return new WebhookUrl(
          secret, new String(Base64.getDecoder().decode(data), UTF_8), connection.isLocal());
    } catch (ApiError e) {
      if (e.isTransient()) {
        throw e.asFault("reading the secret " + secret);
      }
      String why =
          "the secret %s cannot be read (%s); %s"
              .formatted(
                  secret,
                  e.getMessage(),
                  connection.isLocal()
                      ? "write the URL into that file"
                      : "create it, and add it to Terraform's webhook_secrets");
      throw e.status() == 403
          ? new CloudFault(CloudFault.Kind.DENIED, why, e)
          : new BadInput(why, e);
    }
  }
}
