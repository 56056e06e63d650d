package dev.respot.pipeline;

import static dev.respot.record.SettingsDigests.CODE;
import static dev.respot.record.SettingsDigests.MACHINES;
import static dev.respot.record.SettingsDigests.POLICY;
import static dev.respot.record.SettingsDigests.SETTINGS;
import static java.util.Objects.requireNonNull;

import dev.respot.base.BadInput;
import dev.respot.command.Command.Verb;
import dev.respot.pipeline.file.Pipeline;
import dev.respot.pipeline.file.Pipeline.Entry;
import dev.respot.record.Gate;
import dev.respot.record.Gate.Membership;
import dev.respot.record.SettingsDigests;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import dev.respot.task.TaskState;
import dev.respot.task.file.yaml.Field;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says which of a pipeline's tasks a submit runs, and why.
 *
 * @param records of the tasks that have these names now
 * @param inputs gives the digest of what a task's inputs in buckets hold now
 * @param code gives the digest of a task's workdir
 * @param from tasks or stages that run again in any case
 * @param fresh whatever runs starts from the beginning
 */
public record Reruns(
    Pipeline pipeline,
    Map<String, TaskRecord> records,
    Function<TaskSpec, String> inputs,
    Function<TaskSpec, String> code,
    List<String> from,
    boolean fresh) {

  private static final String INPUTS = "inputs";

  /**
   * What becomes of one task.
   *
   * @param verb a submit, a resume, or null if it is left as it is
   * @param old the task that has its name now
   */
  public record Step(
      Entry entry,
      TaskId id,
      Gate gate,
      @Nullable Verb verb,
      @Nullable String why,
      boolean fresh,
      @Nullable TaskRecord old) {
    public PipelineMembers.Member member() {
      return new PipelineMembers.Member(id, entry.cell(), why);
    }
  }

  private record Cause(Verb verb, String why, boolean fresh) {}

  /** {@code newId} names a task that runs anew. */
  public List<Step> steps(Function<String, TaskId> newId) {
    Set<String> forced = forced();
    Map<String, Step> steps = new LinkedHashMap<>();
    for (Entry entry : pipeline.entries()) {
      TaskRecord old = records.get(entry.name());
      List<TaskId> after =
          entry.spec().producers().stream()
              .map(name -> requireNonNull(steps.get(name)).id())
              .toList();
      Gate gate =
          Gate.closed(
              after,
              new Membership(
                  pipeline.name(),
                  entry.cell().order(),
                  SettingsDigests.of(entry.spec(), code.apply(entry.spec())),
                  null));
      Cause cause =
          old == null
              ? new Cause(Verb.SUBMIT, "it is new", false)
              : cause(entry, old, gate, forced.contains(entry.name()));
      TaskId id =
          cause != null && cause.verb() == Verb.SUBMIT
              ? newId.apply(entry.name())
              : requireNonNull(old).id();
      steps.put(
          entry.name(),
          cause == null
              ? new Step(entry, id, gate, null, null, false, old)
              : step(entry, id, gate, cause, old));
    }
    return List.copyOf(steps.values());
  }

  private Step step(Entry entry, TaskId id, Gate gate, Cause cause, @Nullable TaskRecord old) {
    // A task that was to start afresh and never ran would find the saves of the one before it.
    boolean anew =
        fresh
            || cause.fresh()
            || (cause.verb() == Verb.SUBMIT
                && old != null
                && old.progress().choice().isFresh()
                && old.progress().latest() == null);
    boolean hasRun = old != null && old.attempts() > 0;
    String why =
        cause.why()
            + (old != null && old.state() == TaskState.PAUSED ? "; it is no longer paused" : "")
            + (old != null && old.attempt() != null ? "; its running attempt is stopped" : "")
            + (hasRun && entry.spec().canResume()
                ? anew ? "; it starts from the beginning" : "; it goes on from its checkpoints"
                : "");
    return new Step(entry, id, gate, cause.verb(), why, anew, old);
  }

  private Set<String> forced() {
    Set<String> forced = new HashSet<>();
    for (String name : from) {
      List<Entry> named = pipeline.named(name);
      if (named.isEmpty()) {
        throw new BadInput(
            "--from: pipeline %s has no task or stage called %s; %s"
                .formatted(
                    pipeline.name(),
                    name,
                    Field.advice(
                        name,
                        pipeline.entries().stream()
                            .flatMap(it -> Stream.of(it.cell().stage(), it.name()))
                            .toList(),
                        "check its name")));
      }
      named.forEach(entry -> forced.add(entry.name()));
    }
    return forced;
  }

  private @Nullable Cause cause(Entry entry, TaskRecord old, Gate gate, boolean isForced) {
    Gate was = old.gate();
    if (was == null || !was.isIn(pipeline.name())) {
      if (!old.state().isFinished()) {
        throw entry.error(
            "name",
            "a task of this name is %s outside this pipeline; choose another name, or first run: respot cancel %s"
                .formatted(old.state(), entry.name()));
      }
      String taken =
          was == null || was.pipeline() == null
              ? ""
              : ", and takes its name from a task of pipeline " + was.pipeline().name();
      return new Cause(Verb.SUBMIT, "it is new" + taken, isForced);
    } else if (isForced) {
      return new Cause(Verb.SUBMIT, "--from names it", true);
    } else if (!SettingsDigests.areComparable(requireNonNull(was.pipeline()).digests())) {
      throw entry.error(
          "name",
          "a later release submitted this task, so this one cannot tell whether it has changed; upgrade respot");
    }
    List<String> changed =
        changes(entry.spec(), requireNonNull(was.pipeline()), requireNonNull(gate.pipeline()));
    List<String> work = changed.stream().filter(List.of(SETTINGS, CODE, INPUTS)::contains).toList();
    Set<TaskId> before = Set.copyOf(was.after());
    if (!work.isEmpty()) {
      return new Cause(Verb.SUBMIT, "its " + String.join(" and ", work) + " changed", true);
    } else if (!before.equals(Set.copyOf(gate.after()))) {
      String why =
          gate.after().stream()
              .filter(task -> !before.contains(task))
              .findFirst()
              .map(
                  task ->
                      "it comes after "
                          + task.name()
                          + (before.stream().anyMatch(each -> each.name().equals(task.name()))
                              ? ", which runs again"
                              : " now"))
              .orElse("it waits for fewer tasks now");
      return new Cause(Verb.SUBMIT, why, true);
    } else if (changed.contains(MACHINES)) {
      return new Cause(Verb.SUBMIT, "its machines changed", old.goal() == TaskState.SUCCEEDED);
    } else if (changed.contains(POLICY) && old.goal() != TaskState.SUCCEEDED) {
      return new Cause(
          Verb.SUBMIT, "its zones, policy, labels, notify or cost settings changed", false);
    } else if (old.goal() == TaskState.CANCELLED) {
      return new Cause(Verb.SUBMIT, "it was cancelled", false);
    }
    return old.state() == TaskState.FAILED ? new Cause(Verb.RESUME, "it failed", false) : null;
  }

  private List<String> changes(TaskSpec spec, Membership was, Membership now) {
    return Stream.of(SETTINGS, CODE, INPUTS, MACHINES, POLICY)
        .filter(
            part ->
                part.equals(INPUTS)
                    ? was.inputs() != null && !was.inputs().equals(inputs.apply(spec))
                    : !Objects.equals(was.digests().get(part), now.digests().get(part)))
        .toList();
  }
}
