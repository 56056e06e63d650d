package dev.respot.gcp.wiring;

import static java.util.Objects.requireNonNullElse;

import dev.respot.base.BadInput;
import dev.respot.deployment.Deployment;
import dev.respot.deployment.Settings;
import dev.respot.deployment.Timings;
import dev.respot.gcp.client.Connection;
import dev.respot.task.Webhook;
import java.time.Duration;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The functions' settings, which Terraform gives as environment variables. */
public record FunctionEnvironment(
    Settings settings, String queue, Connection connection, Webhook webhook, Set<String> clusters) {
  private static final String PROJECT = "RESPOT_PROJECT";
  private static final String DEPLOYMENT = "RESPOT_DEPLOYMENT";
  private static final String QUEUE = "RESPOT_QUEUE";
  private static final String WATCHED_PROJECTS = "RESPOT_WATCHED_PROJECTS";
  private static final String SERVICE_ACCOUNTS = "RESPOT_ALLOWED_SERVICE_ACCOUNTS";
  private static final String HAS_BUCKET = "RESPOT_HAS_CHECKPOINT_BUCKET";

  /** What Terraform must set. */
  public static final Set<String> REQUIRED =
      Set.of(PROJECT, DEPLOYMENT, QUEUE, WATCHED_PROJECTS, SERVICE_ACCOUNTS, HAS_BUCKET);

  /** The deployment's own webhook, and its events. Either may be empty or missing. */
  public static final String NOTIFY_SECRET = "RESPOT_NOTIFY_SECRET";

  public static final String NOTIFY_ON = "RESPOT_NOTIFY_ON";

  /** Set only for a deployment that has some. */
  public static final String GKE_CLUSTERS = "RESPOT_GKE_CLUSTERS";

  // Only a local cloud sets these.
  private static final String LOCAL_ENDPOINT = "RESPOT_LOCAL_ENDPOINT";
  private static final String LOCAL_TOKEN = "RESPOT_LOCAL_TOKEN";

  /** Set to {@code google} by benchmarks, whose machines take as long as Google's. */
  private static final String LOCAL_TIMINGS = "RESPOT_LOCAL_TIMINGS";

  private static Webhook webhook(String secret, String events) {
    return secret.isBlank()
        ? Webhook.NONE
        : new Webhook(
            secret.strip(),
            events.isBlank()
                ? Webhook.DEFAULT_EVENTS
                : list(events).stream().map(Webhook.Event::parse).toList());
  }

  public static FunctionEnvironment read(Function<String, @Nullable String> variables) {
    UnaryOperator<String> optional = name -> requireNonNullElse(variables.apply(name), "");
    Function<String, String> required =
        name -> {
          String value = variables.apply(name);
          if (value == null) {
            throw new BadInput(name + " is not set; deploy the function with the Terraform module");
          }
          return value.strip();
        };
    String endpoint = variables.apply(LOCAL_ENDPOINT);
    Settings settings =
        new Settings(
            new Deployment(required.apply(PROJECT), required.apply(DEPLOYMENT)),
            list(required.apply(WATCHED_PROJECTS)),
            list(required.apply(SERVICE_ACCOUNTS)),
            Boolean.parseBoolean(required.apply(HAS_BUCKET)),
            timings(endpoint != null, optional.apply(LOCAL_TIMINGS)));
    return new FunctionEnvironment(
        settings,
        required.apply(QUEUE),
        endpoint == null
            ? Connection.toGoogleCloud()
            : Connection.toLocalCloud(endpoint, required.apply(LOCAL_TOKEN)),
        webhook(optional.apply(NOTIFY_SECRET), optional.apply(NOTIFY_ON)),
        list(optional.apply(GKE_CLUSTERS)));
  }

  /** A local cloud gives the length of its notice, or {@code google} for Google's own waits. */
  private static Timings timings(boolean isLocal, String localTimings) {
    if (!isLocal || localTimings.equals("google")) {
      return Timings.GOOGLE_CLOUD;
    }
    return Timings.LOCAL_CLOUD.forNotice(
        localTimings.isEmpty() ? Duration.ZERO : Duration.parse(localTimings));
  }

  private static Set<String> list(String commaSeparated) {
    return Stream.of(commaSeparated.split(","))
        .map(String::strip)
        .filter(item -> !item.isEmpty())
        .collect(Collectors.toSet());
  }
}
