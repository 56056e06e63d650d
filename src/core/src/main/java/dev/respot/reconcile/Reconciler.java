package dev.respot.reconcile;

import dev.respot.lifecycle.Command;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.reconcile.loop.ReconcileLoop;
import dev.respot.termination.MachineEvent;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Forwards to the loop.
 *
 * @deprecated see {@link ReconcileLoop}
 */
@Deprecated
public final class Reconciler {
  private final ReconcileLoop loop;

  public Reconciler(Ports ports, Settings settings) {
    loop = new ReconcileLoop(ports, settings);
  }

  public Optional<TaskRecord> wake(Command.Wake wake) {
    return loop.wake(wake);
  }

  public TaskRecord rehearse(TaskRecord record, @Nullable MachineEvent event) {
    return loop.rehearse(record, event);
  }
}
