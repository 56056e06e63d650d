package dev.respot.e2e;

import com.google.cloud.functions.CloudEventsFunction;
import io.cloudevents.CloudEvent;
import java.time.Instant;

/** Runs the function that a variable names, and prints when the invoker handed it each event. */
public final class TimedFunction implements CloudEventsFunction {
  static final String TARGET = "TIMED_TARGET";
  public static final String MARK = "received ";

  private final CloudEventsFunction function;

  public TimedFunction() throws ReflectiveOperationException {
    function =
        Class.forName(System.getenv(TARGET))
            .asSubclass(CloudEventsFunction.class)
            .getConstructor()
            .newInstance();
  }

  @Override
  public void accept(CloudEvent event) throws Exception {
    Instant received = Instant.now();
    function.accept(event);
    System.out.println(MARK + received);
  }
}
