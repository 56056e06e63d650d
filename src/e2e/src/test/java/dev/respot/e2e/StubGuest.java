package dev.respot.e2e;

import dev.respot.backend.Boot;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloudmodel.Guest;
import dev.respot.localcloud.LocalCloud;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A guest that runs nothing, for tests of a backend alone.
 *
 * @param onShutDown is given what to call to say that the guest has stopped
 */
record StubGuest(Consumer<Runnable> onShutDown) implements Guest {
  /** It points nowhere, since no agent will read it. */
  static Boot boot(TaskId task, Map<String, String> labels) {
    ObjectUri nowhere = ObjectUri.parse("gs://none/");
    Duration second = Duration.ofSeconds(1);
    return new Boot(
        task,
        LocalCloud.DEPLOYMENT.trainingAccount(),
        labels,
        false,
        nowhere,
        nowhere,
        "k",
        second,
        second,
        null,
        false,
        false);
  }

  @Override
  public void notice() {}

  @Override
  public void shutDown(Runnable halted) {
    onShutDown.accept(halted);
  }

  @Override
  public void powerOff() {}
}
