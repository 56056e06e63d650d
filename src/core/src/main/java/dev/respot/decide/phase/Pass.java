package dev.respot.decide.phase;

import dev.respot.backend.Shape;
import dev.respot.lifecycle.Observation;
import dev.respot.task.Timings;
import java.time.Instant;

/** All that one decision may use besides the record. */
public record Pass(Observation seen, String deploymentId, Shape shape, Timings timings) {
  public Instant now() {
    return seen.now();
  }
}
