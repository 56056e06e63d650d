package dev.respot.notification;

import dev.respot.task.Webhook;
import java.time.Instant;

/**
 * One change that a webhook has yet to hear of.
 *
 * @param id the task's uid and the change's sequence
 */
public record Notification(
    String id, String task, Instant at, Webhook.Event event, String details) {}
