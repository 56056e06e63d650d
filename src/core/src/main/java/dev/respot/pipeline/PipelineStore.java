package dev.respot.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.respot.base.BadInput;
import dev.respot.base.Hashes;
import dev.respot.cloud.DocumentStore;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.deployment.Settings;
import dev.respot.pipeline.PipelineMembers.Member;
import dev.respot.pipeline.file.Pipeline;
import dev.respot.ports.Ports;
import dev.respot.record.Phrases;
import dev.respot.record.TaskRecord;
import dev.respot.store.InputDigests;
import dev.respot.store.Records;
import dev.respot.task.TaskId;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Pipelines' records under compare-and-swap, and what they say of their tasks. */
public record PipelineStore(Ports ports, Paths paths, Records records) {
  /** A record, and the generation that a save must find. */
  public record Stored(PipelineRecord record, long generation) {}

  /**
   * What a submit would do.
   *
   * @param removed the unfinished tasks that the file no longer has, and that it cancels
   * @param lingering those that it leaves running
   */
  public record Plan(List<Reruns.Step> steps, List<TaskRecord> removed, List<Member> lingering) {
    public PipelineMembers pipelineMembers() {
      return new PipelineMembers(
          Stream.concat(steps.stream().map(Reruns.Step::member), lingering.stream()).toList(),
          removed.stream().map(task -> task.id().name()).toList(),
          Stream.concat(
                  steps.stream()
                      .filter(step -> step.toll() == Reruns.Toll.SPARED)
                      .map(Reruns.Step::id),
                  lingering.stream().map(Member::id))
              .map(TaskId::name)
              .toList());
    }

    public static BadInput refusal(Collection<String> tasks) {
      return new BadInput(
          "this submit would throw away the work of %s; give --restart to allow that, or --keep-running to apply only the rest"
              .formatted(Phrases.some(List.copyOf(tasks))));
    }

    /** Why each unfinished task would lose its work, though nobody has named it. */
    public Map<String, String> losses() {
      Map<String, String> losses = new LinkedHashMap<>();
      steps.stream()
          .filter(step -> step.toll() == Reruns.Toll.UNASKED)
          .forEach(step -> losses.put(step.id().name(), requireNonNull(step.why())));
      removed.stream()
          .filter(TaskRecord::hasWorkUnderWay)
          .forEach(
              task -> losses.put(task.id().name(), "the file no longer has it; it is cancelled"));
      return losses;
    }
  }

  public static PipelineStore of(Ports ports, Settings settings) {
    return new PipelineStore(ports, settings.paths(), new Records(ports.store(), settings.paths()));
  }

  public Optional<Stored> load(String name) {
    ObjectUri uri = paths.pipeline(name);
    return ports
        .store()
        .read(uri)
        .map(
            content ->
                new Stored(
                    Json.read(content.bytes(), PipelineRecord.class, uri), content.generation()));
  }

  public Stored save(PipelineRecord record, @Nullable Stored old) {
    long generation = old == null ? ObjectStore.ABSENT : old.generation();
    return new Stored(
        record,
        ports
            .store()
            .write(paths.pipeline(record.name()), Json.bytes(record), Map.of(), generation));
  }

  /** Empty if it has been deleted. */
  public Optional<Instruction.Batch> batch(PipelineRecord.Pending pending, int number) {
    return new DocumentStore(ports.store()).get(pending.batch(number), Instruction.Batch.class);
  }

  public PipelineMembers pipelineMembers(PipelineRecord pipeline) {
    return new DocumentStore(ports.store())
        .get(pipeline.membersUri(), PipelineMembers.class)
        .orElseThrow(
            () ->
                new BadInput(
                    pipeline.membersUri()
                        + " is gone; restore it from the bucket's earlier versions"));
  }

  /** The records of those very tasks, less any whose name has since been used for another. */
  public List<TaskRecord> tasks(List<PipelineMembers.Member> members) {
    return ports
        .fanout()
        .map(
            members,
            member -> records.find(member.id().name()).filter(task -> task.standsFor(member.id())))
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  /**
   * Reads the tasks and their inputs as they are now. New tasks' uids follow from the {@code
   * command}'s id, which is random.
   */
  public Plan plan(
      String command, Pipeline pipeline, @Nullable PipelineRecord last, Reruns.Wish wish) {
    Map<String, TaskRecord> tasks = new HashMap<>();
    ports
        .fanout()
        .map(pipeline.entries(), entry -> records.find(entry.name()))
        .forEach(found -> found.ifPresent(task -> tasks.put(task.id().name(), task)));
    InputDigests inputs = new InputDigests(ports);
    inputs.readAhead(
        pipeline.entries().stream()
            .filter(entry -> tasks.containsKey(entry.name()))
            .map(Pipeline.Entry::spec)
            .toList());
    List<PipelineMembers.Member> dropped =
        last == null
            ? List.of()
            : pipelineMembers(last).members().stream()
                .filter(member -> !tasks.containsKey(member.id().name()))
                .toList();
    Random random = new Random(Long.parseLong(Hashes.hex(command, 12), 16));
    List<TaskRecord> unwanted =
        tasks(dropped).stream()
            .filter(task -> !task.goal().isFinished() || task.awaitsSuccessor())
            .toList();
    Map<String, TaskId> kept =
        unwanted.stream()
            .filter(task -> wish.keepRunning() && task.hasWorkUnderWay() && !task.awaitsSuccessor())
            .collect(toMap(task -> task.id().name(), TaskRecord::id));
    return new Plan(
        new Reruns(pipeline, tasks, inputs::of, wish).steps(name -> TaskId.fresh(name, random)),
        unwanted.stream().filter(task -> !kept.containsKey(task.id().name())).toList(),
        dropped.stream()
            .filter(member -> kept.containsKey(member.id().name()))
            .map(
                member ->
                    new Member(requireNonNull(kept.get(member.id().name())), member.cell(), null))
            .toList());
  }
}
