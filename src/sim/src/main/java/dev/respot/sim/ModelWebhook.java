package dev.respot.sim;

import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Webhooks;
import dev.respot.record.Change;
import dev.respot.task.Webhook;
import dev.respot.task.Webhook.Event;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One webhook. It may fail, and its secret may be denied for some minutes. */
final class ModelWebhook implements Webhooks {
  static final Webhook SETTINGS =
      new Webhook("hook", List.of(Event.FAILED, Event.PAUSED, Event.SUCCEEDED));

  private static final Map<Change.Kind, Event> EVENTS =
      Map.of(
          Change.Kind.FAILED,
          Event.FAILED,
          Change.Kind.PAUSED,
          Event.PAUSED,
          Change.Kind.SUCCEEDED,
          Event.SUCCEEDED);

  record Post(Instant at, String text) {}

  final List<Post> posts = new ArrayList<>();
  Instant deniedUntil = Instant.MIN;

  private final World world;

  ModelWebhook(World world) {
    this.world = world;
  }

  @Override
  public void check(String secret) {}

  @Override
  public void post(String secret, String text) {
    Instant now = world.time.instant();
    if (world.random.fires(Fault.SECRET_DENIED)) {
      deniedUntil = now.plus(world.random.seconds(10, 600));
    }
    if (now.isBefore(deniedUntil)) {
      throw new CloudFault(CloudFault.Kind.DENIED, "the secret is denied");
    } else if (world.random.fires(Fault.WEBHOOK_FAILS)) {
      throw new CloudFault(CloudFault.Kind.TRANSIENT, "the webhook answered with HTTP 503");
    }
    world.network.send(() -> posts.add(new Post(world.time.instant(), text)));
  }

  /** Throws a {@link Violation} unless some post has told of the change, if it is one to tell. */
  void checkHeardOf(Change change) {
    Event event = EVENTS.get(change.kind());
    if (event != null
        && posts.stream()
            .noneMatch(
                post ->
                    !post.at().isBefore(change.at())
                        && post.text().contains(change.task())
                        && post.text().contains(event.words()))) {
      throw new Violation("the webhook never heard that " + change.task() + " " + event.words());
    }
  }
}
