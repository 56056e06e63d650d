package dev.respot.benchmark;

import com.google.cloud.functions.CloudEventsFunction;
import io.cloudevents.CloudEvent;

/** The least that Google's invoker can run: the baseline of a cold start. */
public final class EmptyFunction implements CloudEventsFunction {
  @Override
  public void accept(CloudEvent event) {}
}
