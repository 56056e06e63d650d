package dev.respot.task.file;

import static dev.respot.task.file.ValueType.listOf;
import static dev.respot.task.file.ValueType.parsed;
import static dev.respot.task.file.ValueType.section;
import static java.util.stream.Collectors.joining;

import dev.respot.task.Webhook;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Field.Section;
import java.util.List;

/** Declares and reads {@code notify}, of a task or a pipeline. */
public final class NotifyKeys {

  private static final KeyGroup KEYS = new KeyGroup();
  private static final Key<String> WEBHOOK_SECRET =
      KEYS.add(
          Key.of("webhookSecret", SecretNames.TYPE, "The secret that holds the webhook's URL.")
              .required("team-webhook"));
  private static final Key<List<Webhook.Event>> ON =
      KEYS.add(
          Key.of(
                  "on",
                  listOf(parsed(Webhook.Event::parse), 32).withRange(""),
                  "The events to post: any of " + names(List.of(Webhook.Event.values())) + ".")
              .orElse(Webhook.DEFAULT_EVENTS)
              .defaultsTo(names(Webhook.DEFAULT_EVENTS)));

  static final Key<Webhook> NOTIFY =
      Key.of(
              "notify",
              section(KEYS).orAlso("boolean").readBy(NotifyKeys::read),
              "[A webhook to tell of what happens](watching.md#notifications), or `false` for none.")
          .defaultsTo("the pipeline's or the deployment's")
          .shownAs(spec -> spec.webhook() == null ? null : inWords(spec.webhook()));

  private NotifyKeys() {}

  public static Webhook read(Field field) {
    if (field.isScalar() && field.text().strip().matches("(?i)false|no|off")) {
      return Webhook.NONE;
    } else if (field.isScalar()) {
      // The text may be the URL itself, which must not be repeated.
      throw field.error("write it like {webhookSecret: NAME}, or false");
    }
    Section keys = section(KEYS).read(field);
    return new Webhook(WEBHOOK_SECRET.get(keys), ON.get(keys).stream().distinct().toList());
  }

  private static String inWords(Webhook webhook) {
    return webhook.on().isEmpty()
        ? "false"
        : webhook.secret() + " on " + names(webhook.on()).replace("`", "");
  }

  private static String names(List<Webhook.Event> events) {
    return events.stream().map(event -> "`" + event.key() + "`").collect(joining(", "));
  }
}
