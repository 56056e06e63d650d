package dev.respot.gcp.client;

import com.google.cloud.tasks.v2.CloudTasksClient;
import com.google.cloud.tasks.v2.CloudTasksSettings;
import com.google.cloud.tasks.v2.HttpMethod;
import com.google.cloud.tasks.v2.HttpRequest;
import com.google.cloud.tasks.v2.OAuthToken;
import com.google.cloud.tasks.v2.Task;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Timers;
import dev.respot.deployment.Deployment;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Collections;
import java.util.List;

/** Timers as Cloud Tasks that publish to the commands topic; a function has no URL to call. */
public final class QueueTimers implements Timers {
  /** Cloud Tasks schedules at most 30 days ahead; an early look only sets the timer again. */
  private static final Duration FURTHEST = Duration.ofDays(29);

  private final Connection connection;
  private final Deployment deployment;
  private final String queue;

  /** A task asks for the same timer at each of its wake-ups, and Google would only refuse that. */
  private final Cache<String, Boolean> alreadySet =
      CacheBuilder.newBuilder().maximumSize(10_000).build();

  private final LazyClient<CloudTasksClient> client;

  public QueueTimers(Connection connection, Deployment deployment, String queue) {
    this.connection = connection;
    this.deployment = deployment;
    this.queue = queue;
    this.client =
        new LazyClient<>(
            () -> {
              CloudTasksSettings.Builder settings = CloudTasksSettings.newHttpJsonBuilder();
              connection.configure(settings, settings.createTaskSettings());
              return CloudTasksClient.create(settings.build());
            });
  }

  @Override
  public void set(String name, Instant at, byte[] command) {
    if (alreadySet.getIfPresent(name) != null) {
      return;
    }
    String body =
        "{\"messages\":[{\"data\":\"" + Base64.getEncoder().encodeToString(command) + "\"}]}";
    String topic = deployment.topic(Messages.Topic.COMMANDS);
    Instant when = Collections.min(List.of(at, Instant.now().plus(FURTHEST)));
    Task task =
        Task.newBuilder()
            .setName(queue + "/tasks/" + name)
            .setScheduleTime(
                Timestamp.newBuilder().setSeconds(when.getEpochSecond()).setNanos(when.getNano()))
            .setHttpRequest(
                HttpRequest.newBuilder()
                    .setHttpMethod(HttpMethod.POST)
                    .setUrl(connection.root("pubsub") + "/v1/" + topic + ":publish")
                    .putHeaders("Content-Type", "application/json")
                    .setOauthToken(
                        OAuthToken.newBuilder().setServiceAccountEmail(deployment.timerAccount()))
                    .setBody(ByteString.copyFromUtf8(body)))
            .build();
    try {
      client.run(tasks -> tasks.createTask(queue, task));
    } catch (ApiError e) {
      if (e.status() != 409) {
        throw e.asFault("setting a timer on " + queue);
      }
    }
    alreadySet.put(name, true);
  }
}
