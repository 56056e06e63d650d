package dev.respot.pipeline;

import dev.respot.base.Hashes;
import dev.respot.command.Command;
import dev.respot.command.Command.PipelineRequest;
import dev.respot.deployment.Settings;
import dev.respot.deployment.Timings;
import dev.respot.placement.Offer;
import dev.respot.ports.Ports;
import dev.respot.reconcile.ReconcileLoop;
import dev.respot.record.Attempt;
import dev.respot.record.Launch;
import dev.respot.record.TaskRecord;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Holds a pipeline to its {@code maxCost}. Its tasks share no counter, so this adds their costs up
 * from outside, at every sweep and more often near the limit, and pauses them as a person would.
 */
record PipelineLimit(Ports ports, Settings settings, ReconcileLoop loop) {

  /** Says whether the pipeline can still spend, and so needs another look. */
  boolean enforce(PipelineRecord pipeline) {
    if (pipeline.maxCostUsd() == null) {
      return false;
    }
    PipelineCost cost = new PipelineCost(ports, settings, loop.stores());
    List<TaskRecord> tasks = cost.unsettled(pipeline);
    if (tasks.stream().noneMatch(task -> task.wantsToRun() || task.awaitsSuccessor())) {
      return false;
    }
    double left = cost.leftUsd(pipeline, tasks);
    if (left > 0) {
      loop.defer(new Command.Advance(pipeline.name()), untilNextLook(left, tasks));
    } else if (tasks.stream().anyMatch(TaskRecord::wantsToRun)) {
      String id = "limit-" + Hashes.hex(pipeline.lastCommand(), 24);
      String why = "Paused, because " + PipelineCost.usedUp(pipeline);
      ports.send(
          List.of(
              PipelineRequest.of(
                      id, Command.Verb.PAUSE, pipeline.name(), PipelineRecord.basisOf(pipeline))
                  .withWhy(why)));
    }
    return true;
  }

  /** One of a few periods, so that the timers of different handlers merge. */
  private Duration untilNextLook(double leftUsd, List<TaskRecord> tasks) {
    double usdPerHour =
        tasks.stream()
            .flatMap(
                task ->
                    Stream.concat(
                        Stream.ofNullable(task.attempt()).map(Attempt::launch),
                        Stream.ofNullable(task.next())))
            .map(Launch::offer)
            .filter(Offer::isPriced)
            .mapToDouble(Offer::usdPerHour)
            .sum();
    Timings timings = settings.timings();
    long millis =
        Math.min(timings.scanEvery().toMillis(), (long) (leftUsd / usdPerHour * 3_600_000 / 2));
    return timings
        .poll()
        .multipliedBy(Long.highestOneBit(Math.max(1, millis / timings.poll().toMillis())));
  }
}
