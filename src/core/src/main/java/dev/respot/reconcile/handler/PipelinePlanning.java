package dev.respot.reconcile.handler;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.respot.cloud.BadInput;
import dev.respot.cloud.Hashes;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectUri;
import dev.respot.decide.Commands;
import dev.respot.decide.Instructions;
import dev.respot.lifecycle.Command.PipelineRequest;
import dev.respot.lifecycle.Command.Verb;
import dev.respot.lifecycle.Instruction.Batch;
import dev.respot.lifecycle.PipelineRecord;
import dev.respot.lifecycle.PipelineRecord.Pending;
import dev.respot.lifecycle.Snapshot;
import dev.respot.lifecycle.TaskRecord;
import dev.respot.reconcile.Ports;
import dev.respot.reconcile.Settings;
import dev.respot.reconcile.store.Pipelines;
import dev.respot.reconcile.store.Stores;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import dev.respot.task.pipeline.Pipeline;
import dev.respot.task.pipeline.PipelineDocument;
import dev.respot.task.pipeline.PipelineFile;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Checks a command to a pipeline, and writes down all that it will do. Nothing reads what it writes
 * until the pipeline's record names it. A refusal is a {@link BadInput}.
 */
record PipelinePlanning(Ports ports, Settings settings, Stores stores, PipelineRequest request) {
  /** The record to save. */
  PipelineRecord plan(@Nullable PipelineRecord old) {
    Instructions instructions = new Instructions(request.id());
    PipelineDocument document = request.document();
    if (request.verb() == Verb.SUBMIT && document != null) {
      return submit(document, old, instructions);
    } else if (old == null) {
      throw new BadInput("there is no pipeline called " + request.pipeline());
    }
    List<TaskRecord> tasks = pipelines().tasks(pipelines().roster(old).members());
    List<Batch> batches =
        switch (request.verb()) {
          case PAUSE -> instructions.stopping(tasks, Verb.PAUSE);
          case CANCEL -> instructions.cancelling(tasks, unapplied(old.pending()));
          case RESUME ->
              instructions.resuming(resumable(tasks.stream().filter(Commands::canResume).toList()));
          case SUBMIT, CHECK -> throw new BadInput("the command carries no pipeline file");
        };
    return old.withCommands(old.commands() + 1)
        .withLastCommand(request.id())
        .withPending(write(batches, old));
  }

  private List<Batch> unapplied(@Nullable Pending pending) {
    return pending == null
        ? List.of()
        : IntStream.range(pending.done(), pending.batches())
            .boxed()
            .flatMap(number -> pipelines().batch(pending, number).stream())
            .toList();
  }

  private PipelineRecord submit(
      PipelineDocument document, @Nullable PipelineRecord old, Instructions instructions) {
    Pipeline pipeline = PipelineFile.parse(document, file -> job(document, file), warning -> {});
    if (!pipeline.name().equals(request.pipeline())) {
      throw new BadInput(
          document.file()
              + ": pipeline: must be '"
              + request.pipeline()
              + "', the pipeline's own name");
    }
    Pipelines.Plan plan =
        pipelines()
            .plan(
                request.id(),
                pipeline,
                old,
                spec -> Snapshot.contentsOf(snapshot(spec)),
                request.from(),
                request.fresh());
    resumable(
        plan.steps().stream()
            .filter(step -> step.verb() == Verb.RESUME)
            .map(step -> requireNonNull(step.old()))
            .toList());
    Map<TaskId, TaskSpec> admitted = admit(document, pipeline, plan);
    List<Batch> batches =
        instructions.submitting(
            plan.steps(),
            plan.removed(),
            step -> requireNonNull(admitted.get(step.id())),
            this::snapshot);
    byte[] roster = Json.bytes(plan.roster());
    ObjectUri uri = settings.paths().roster(pipeline.name(), Hashes.hex(roster, 12));
    ports.store().writeOnce(uri, roster, Map.of());
    return new PipelineRecord(
        pipeline.name(),
        ports.clock().instant(),
        old == null ? 1 : old.commands() + 1,
        request.id(),
        pipeline.maxRunning(),
        pipeline.webhook(),
        uri,
        write(batches, old));
  }

  /**
   * The pipeline's own tasks are in nobody's way: the file keeps them apart, and the rest are
   * cancelled.
   */
  private Map<TaskId, TaskSpec> admit(
      PipelineDocument document, Pipeline pipeline, Pipelines.Plan plan) {
    Admission admission = new Admission(ports, settings, stores);
    admission.checkWebhook(pipeline.webhook(), document.root()::errorAt);
    Map<TaskId, TaskSpec> admitted = new ConcurrentHashMap<>();
    ports
        .fanout()
        .each(
            plan.steps().stream().filter(step -> step.verb() == Verb.SUBMIT).toList(),
            step -> {
              Pipeline.Entry entry = step.entry();
              TaskRecord old = step.old();
              boolean goesOn =
                  old != null
                      && !step.fresh()
                      && old.pipelineName().equals(Optional.of(pipeline.name()));
              TaskSpec spec =
                  admission.admit(
                      entry.spec(),
                      step.id(),
                      old != null && goesOn ? old.spec() : null,
                      snapshot(entry.spec()),
                      entry::error);
              String conflict =
                  spec.checkpoints() == null || !spec.namesFolder()
                      ? null
                      : stores
                          .folders()
                          .check(
                              spec.checkpoints().uri(),
                              other -> other.gate() != null && other.gate().isIn(pipeline.name()))
                          .conflict();
              if (conflict != null) {
                throw entry.error("checkpoints.uri", conflict);
              }
              admitted.put(step.id(), stores.documents().attach(entry.documentIn(document), spec));
            });
    return admitted;
  }

  private List<TaskRecord> resumable(List<TaskRecord> tasks) {
    Admission admission = new Admission(ports, settings, stores);
    tasks.forEach(task -> admission.checkStillAllowed(task.spec()));
    return tasks;
  }

  private @Nullable Snapshot snapshot(TaskSpec spec) {
    Snapshot snapshot = spec.workdir() == null ? null : request.snapshots().get(spec.workdir());
    if (spec.workdir() != null && snapshot == null) {
      throw new BadInput("the command carries no upload of the workdir " + spec.workdir());
    }
    return snapshot;
  }

  private static String job(PipelineDocument document, String file) {
    String text = document.batchJobs().get(file);
    if (text == null) {
      throw new BadInput("the command does not carry " + file);
    }
    return text;
  }

  /** Two deliveries of one command may plan differently, so the folder is named by its content. */
  private Pending write(List<Batch> batches, @Nullable PipelineRecord old) {
    String digest =
        Hashes.hex(
            batches.stream().map(batch -> Hashes.hex(Json.bytes(batch), 16)).collect(joining()),
            12);
    Pending pending =
        new Pending(
            settings
                .paths()
                .batches(request.pipeline(), old == null ? 1 : old.commands() + 1, digest),
            batches.size(),
            0);
    ports
        .fanout()
        .each(
            IntStream.range(0, batches.size()).boxed().toList(),
            number ->
                ports
                    .store()
                    .writeOnce(pending.batch(number), Json.bytes(batches.get(number)), Map.of()));
    return pending;
  }

  private Pipelines pipelines() {
    return Pipelines.of(ports, settings);
  }
}
