package dev.respot.decide.phase;

import dev.respot.backend.Shape;
import dev.respot.deployment.Timings;
import dev.respot.observation.Observation;
import java.time.Instant;

/** All that one decision may use besides the record. */
public record DecisionContext(Observation seen, String deploymentId, Shape shape, Timings timings) {
  public Instant now() {
    return seen.now();
  }
}
