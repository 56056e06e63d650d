package dev.respot.notification;

import dev.respot.cloud.CloudFault;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.ports.Ports;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** What one webhook has yet to hear, and the lease that lets one handler at a time post it. */
public record NotificationQueue(Ports ports, Paths paths, String secret) {
  /** No call of a function lasts longer. */
  private static final Duration LEASE = Duration.ofMinutes(5);

  private static final int MAX_IN_ONE_POST = 2000;
  private static final String HOLDER = "holder";
  private static final byte[] EMPTY = {};

  /** A change that is published twice is still told once. */
  public void add(Notification notification) {
    if (!wasSent(notification)) {
      new DocumentStore(ports.store()).add(uri(notification), notification);
    }
  }

  public List<Notification> waiting() {
    return new DocumentStore(ports.store())
        .list(
            new ObjectStore.Query(paths.notifications(secret), false, "", MAX_IN_ONE_POST),
            Notification.class);
  }

  public List<Notification> unsentAmong(List<Notification> waiting) {
    return ports
        .fanout()
        .map(waiting, each -> Optional.of(each).filter(it -> !wasSent(it)))
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  public void remove(List<Notification> sent) {
    ports
        .fanout()
        .each(
            sent,
            each -> {
              ports.store().mark(receipt(each));
              ports.store().delete(uri(each), ObjectStore.ANY);
            });
  }

  /**
   * Returns the lease's generation, or nothing if another handler holds it. That one looks at the
   * queue again once it has let go, so it answers for all that was added before this call.
   */
  public OptionalLong takeLease(String holder) {
    ObjectInfo old = ports.store().stat(paths.notificationLease(secret)).orElse(null);
    if (old == null || isOver(old)) {
      try {
        return OptionalLong.of(
            ports
                .store()
                .write(
                    paths.notificationLease(secret),
                    EMPTY,
                    Map.of(HOLDER, holder),
                    old == null ? ObjectStore.ABSENT : old.generation()));
      } catch (CloudFault fault) {
        // A conflict can also be the write limit, and then nobody holds it.
        if (ports.store().stat(paths.notificationLease(secret)).map(this::isOver).orElse(true)) {
          throw fault;
        }
      }
    }
    return OptionalLong.empty();
  }

  public boolean isLeasedTo(String holder) {
    return ports
        .store()
        .stat(paths.notificationLease(secret))
        .filter(lease -> holder.equals(lease.metadata().get(HOLDER)))
        .isPresent();
  }

  private boolean isOver(ObjectInfo lease) {
    return ports.clock().instant().isAfter(lease.created().plus(LEASE));
  }

  public void giveUpLease(long generation) {
    ports.store().delete(paths.notificationLease(secret), generation);
  }

  private boolean wasSent(Notification notification) {
    return ports.store().stat(receipt(notification)).isPresent();
  }

  private ObjectUri receipt(Notification notification) {
    return paths.receipt("notified-" + notification.task() + "-" + notification.id());
  }

  private ObjectUri uri(Notification notification) {
    return paths.notifications(secret).resolve(notification.task() + "-" + notification.id());
  }
}
