package dev.respot.functions;

import com.google.cloud.functions.CloudEventsFunction;
import io.cloudevents.CloudEvent;
import io.quarkus.funqy.gcp.functions.FunqyCloudEventsFunction;
import java.io.IOException;
import java.net.URISyntaxException;

/**
 * Forwards to Funqy, for a deployment that still names this class.
 *
 * @deprecated name {@link FunqyCloudEventsFunction}
 */
@Deprecated
public final class EntryPoint implements CloudEventsFunction {
  private final CloudEventsFunction funqy;

  public EntryPoint() throws IOException, URISyntaxException, ReflectiveOperationException {
    funqy = new FunqyCloudEventsFunction();
  }

  @Override
  public void accept(CloudEvent event) throws Exception {
    funqy.accept(event);
  }
}
