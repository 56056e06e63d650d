package dev.respot.pipeline;

import dev.respot.base.BadInput;
import dev.respot.deployment.Settings;
import dev.respot.ports.Ports;
import dev.respot.record.Charge;
import dev.respot.record.TaskRecord;
import dev.respot.store.Stores;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What a pipeline has cost, with the runs that were replaced or deleted. Storage is left out. */
public record PipelineCost(Ports ports, Settings settings, Stores stores) {
  /** Takes the records of at least its unsettled tasks. */
  public double spentUsd(PipelineRecord pipeline, List<TaskRecord> tasks) {
    return stores.ledger().since(pipeline.countsFrom(), tasks, ports.clock().instant()).stream()
        .filter(charge -> pipeline.name().equals(charge.payer().pipeline()))
        .map(Charge::amounts)
        .mapToDouble(amounts -> amounts.machinesUsd() + amounts.egressUsd())
        .sum();
  }

  /** A task that went on by itself would only be paused again. */
  public void refuseIfReached(TaskRecord task) {
    task.pipelineName()
        .flatMap(pipelines()::load)
        .ifPresent(stored -> refuseIfReached(stored.record()));
  }

  void refuseIfReached(PipelineRecord pipeline) {
    if (pipeline.maxCostUsd() != null && leftUsd(pipeline, unsettled(pipeline)) <= 0) {
      throw new BadInput(usedUp(pipeline));
    }
  }

  static String usedUp(PipelineRecord pipeline) {
    return String.format(
        Locale.ROOT,
        "pipeline %s has used up its maxCost, $%.2f. Raise that, or grant it as much again with: respot resume --pipeline %1$s",
        pipeline.name(),
        pipeline.maxCostUsd());
  }

  double leftUsd(PipelineRecord pipeline, List<TaskRecord> unsettled) {
    return pipeline.leftUsd(spentUsd(pipeline, unsettled)).orElseThrow();
  }

  List<TaskRecord> unsettled(PipelineRecord pipeline) {
    Set<String> active = Set.copyOf(stores.index().activeNames());
    return pipelines()
        .tasks(
            pipelines().pipelineMembers(pipeline).members().stream()
                .filter(member -> active.contains(member.id().name()))
                .toList());
  }

  private PipelineStore pipelines() {
    return PipelineStore.of(ports, settings);
  }
}
