package dev.respot.gcp.client;

import dev.respot.cloud.CloudFault;
import java.time.Duration;

/** A wait between calls to the cloud, whose interruption is a transient fault like theirs. */
public final class Sleep {
  private Sleep() {}

  public static void through(Duration time) {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CloudFault(CloudFault.Kind.TRANSIENT, "interrupted", e);
    }
  }
}
