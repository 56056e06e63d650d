package dev.respot.gcp.client;

import com.google.api.gax.batching.BatchingSettings;
import com.google.cloud.pubsub.v1.TopicAdminClient;
import com.google.cloud.pubsub.v1.TopicAdminSettings;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PubsubMessage;
import dev.respot.cloud.Messages;
import dev.respot.deployment.Deployment;
import java.util.ArrayList;
import java.util.List;

/** Publishes and waits for the answer: a function gets no CPU once it has responded. */
public final class PubSubMessages implements Messages {
  // Pub/Sub takes 1,000 messages and 10 MB in a request, and base64 adds a third.
  private static final int MAX_BATCH = 1000;
  private static final int MAX_BATCH_BYTES = 4 << 20;

  private final Deployment deployment;
  private final LazyClient<TopicAdminClient> client;

  public PubSubMessages(Connection connection, Deployment deployment) {
    this.deployment = deployment;
    this.client =
        new LazyClient<>(
            () -> {
              TopicAdminSettings.Builder settings = TopicAdminSettings.newHttpJsonBuilder();
              connection.configure(settings, settings.publishSettings());
              // Left on, it holds each request back in the hope of more messages.
              settings
                  .publishSettings()
                  .setBatchingSettings(BatchingSettings.newBuilder().setIsEnabled(false).build());
              return TopicAdminClient.create(settings.build());
            });
  }

  @Override
  public void publish(Topic topic, List<Message> messages) {
    List<PubsubMessage> batch = new ArrayList<>();
    int bytes = 0;
    for (Message message : messages) {
      if (batch.size() == MAX_BATCH || bytes + message.data().length > MAX_BATCH_BYTES) {
        send(topic, batch);
        batch.clear();
        bytes = 0;
      }
      bytes += message.data().length;
      batch.add(
          PubsubMessage.newBuilder()
              .setData(ByteString.copyFrom(message.data()))
              .putAllAttributes(message.attributes())
              .build());
    }
    send(topic, batch);
  }

  private void send(Topic topic, List<PubsubMessage> batch) {
    if (batch.isEmpty()) {
      return;
    }
    PublishRequest request =
        PublishRequest.newBuilder().setTopic(deployment.topic(topic)).addAllMessages(batch).build();
    ApiError.asking(
        "publishing to " + request.getTopic(), () -> client.run(topics -> topics.publish(request)));
  }
}
