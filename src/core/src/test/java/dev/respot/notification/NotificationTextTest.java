package dev.respot.notification;

import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.task.Webhook.Event;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NotificationTextTest {
  @Test
  void aDigestOfThousandsFitsOneMessageAndLeadsWithTheFailures() {
    List<Notification> storm =
        IntStream.range(0, 2000)
            .mapToObj(
                n ->
                    new Notification(
                        "id",
                        "a-task-with-a-long-name-" + n,
                        Instant.EPOCH,
                        n == 1999 ? Event.FAILED : List.of(Event.values()).get(1 + n % 9),
                        "😀".repeat(9000)))
            .toList();
    assertThat(NotificationText.of("respot", storm))
        .hasSizeLessThan(4000)
        .startsWith(
            "[respot] 2000 changes.\n1 task failed: a-task-with-a-long-name-1999.\n223 tasks paused: ")
        .contains("222 tasks succeeded.", "For one: a-task-with-a-long-name-1999 failed.");
  }

  @Test
  void aUsersTextStaysOnItsLine() {
    Notification one = new Notification("id", "t", Instant.EPOCH, Event.PAUSED, "a\n\u202eb <@U1>");
    assertThat(NotificationText.of("respot", List.of(one)))
        .isEqualTo("[respot] t paused. a b ‹＠U1›");
  }

  @Test
  void coloursAreLeftOut() {
    Notification one =
        new Notification("id", "t", Instant.EPOCH, Event.FAILED, "\033[1;31mValueError\033[0m: no");

    assertThat(NotificationText.of("respot", List.of(one)))
        .isEqualTo("[respot] t failed. ValueError: no");
  }
}
