package dev.respot.task.keys;

import dev.respot.task.Webhook;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;

/** Reads {@code notify}, of a task or a pipeline. */
public final class NotifyKeys {
  private static final int MAX_EVENTS = 32;

  private NotifyKeys() {}

  public static Webhook read(Field field) {
    if (field.isScalar() && field.text().strip().matches("(?i)false|no|off")) {
      return Webhook.NONE;
    } else if (field.isScalar()) {
      // The text may be the URL itself, which must not be repeated.
      throw field.error("write it like {webhookSecret: NAME}, or false");
    }
    Section keys = field.section("webhookSecret", "on");
    return new Webhook(
        ProgramKeys.secret(keys.require("webhookSecret", "team-webhook")),
        keys.get("on")
            .map(
                on ->
                    on.items(MAX_EVENTS).stream()
                        .map(it -> it.as(Webhook.Event::parse))
                        .distinct()
                        .toList())
            .orElse(Webhook.DEFAULT_EVENTS));
  }
}
