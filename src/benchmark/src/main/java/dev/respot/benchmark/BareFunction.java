package dev.respot.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.cloud.functions.CloudEventsFunction;
import dev.respot.e2e.TimedFunction;
import io.cloudevents.CloudEvent;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Instant;

/**
 * The baseline of a warm relaunch: makes the calls that it is sent, one by one, with nothing built
 * and nothing parsed. It prints when it began, as {@link TimedFunction} does.
 */
public final class BareFunction implements CloudEventsFunction {
  static final String SEPARATOR = "\0";
  private static final int PARTS = 4;

  /**
   * The event holds a token, then a method, an address, a content type and a body for each call.
   */
  @Override
  public void accept(CloudEvent event) throws IOException {
    String[] parts = new String(event.getData().toBytes(), UTF_8).split(SEPARATOR, -1);
    Instant began = Instant.now();
    for (int i = 1; i < parts.length; i += PARTS) {
      HttpURLConnection call =
          (HttpURLConnection) URI.create(parts[i + 1]).toURL().openConnection();
      call.setRequestMethod(parts[i]);
      call.setRequestProperty("Authorization", "Bearer " + parts[0]);
      if (!parts[i + 3].isEmpty()) {
        call.setRequestProperty("Content-Type", parts[i + 2]);
        call.setDoOutput(true);
        call.getOutputStream().write(parts[i + 3].getBytes(UTF_8));
      }
      try (InputStream answer = call.getInputStream()) {
        answer.readAllBytes();
      }
    }
    System.out.println(TimedFunction.MARK + began);
  }
}
