package dev.respot.pipeline;

import static java.util.Objects.requireNonNull;

import dev.respot.base.Hashes;
import dev.respot.command.Command.Request;
import dev.respot.command.Command.Verb;
import dev.respot.decide.Commands;
import dev.respot.decide.policy.Limits;
import dev.respot.pipeline.Instruction.Batch;
import dev.respot.record.Gate;
import dev.respot.record.Successor;
import dev.respot.record.TaskRecord;
import dev.respot.record.WorkdirArchive;
import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a command to a pipeline into instructions for its tasks, and applies one. An instruction
 * fits only the task that it was made for, so applying it again, however late, changes nothing.
 *
 * @param command the id of that command
 */
public record Instructions(String command) {
  /** One call of a function applies a batch, and the pipeline's record notes each that is done. */
  private static final int BATCH_SIZE = 200;

  /**
   * The tasks that hold no machine go first, or they would take the slots that the others leave.
   */
  public List<Batch> stopping(List<TaskRecord> tasks, Verb verb, @Nullable String why) {
    List<TaskRecord> live =
        tasks.stream()
            .filter(task -> verb == Verb.PAUSE ? task.wantsToRun() : canCancel(task))
            .toList();
    return Stream.of(true, false)
        .flatMap(
            gated ->
                batches(
                    live.stream()
                        .filter(task -> task.isGated() == gated)
                        .map(task -> control(verb, task, false, why))
                        .toList()))
        .toList();
  }

  /**
   * {@code unapplied} is what is left of an earlier command, which a slow handler may still be
   * applying. So those instructions are kept, and each now ends by cancelling its task.
   */
  public List<Batch> cancelling(List<TaskRecord> tasks, List<Batch> unapplied) {
    return Stream.concat(
            stopping(tasks, Verb.CANCEL, null).stream(),
            unapplied.stream()
                .map(
                    batch ->
                        new Batch(
                            batch.instructions().stream().map(Instruction::cancelling).toList())))
        .toList();
  }

  public List<Batch> resuming(List<TaskRecord> tasks) {
    return batches(tasks.stream().map(task -> control(Verb.RESUME, task, false, null)).toList())
        .toList();
  }

  /**
   * For the pipeline's command of that number. {@code admitted} has the spec and the workdir of
   * each task that is submitted.
   */
  public List<Batch> submitting(
      int number,
      @Nullable String owner,
      List<Reruns.Step> steps,
      List<TaskRecord> removed,
      Function<Reruns.Step, TaskSpec> admitted,
      Function<TaskSpec, @Nullable WorkdirArchive> snapshots) {
    List<TaskRecord> unwanted = new ArrayList<>(removed);
    List<Instruction> starts = new ArrayList<>();
    for (Reruns.Step step : steps) {
      TaskRecord old = step.old();
      if (old != null && step.waitsForInputs()) {
        Request request = request(Verb.SUBMIT, step.id(), old.id().uid());
        Successor next =
            new Successor(
                step.id(),
                request.id(),
                owner,
                admitted.apply(step),
                snapshots.apply(step.entry().spec()),
                step.gate(),
                number,
                false);
        starts.add(new Instruction(request, null, null, false, next));
      } else if (old != null && old.awaitsSuccessor() && step.verb() != Verb.SUBMIT) {
        Successor off = requireNonNull(old.successor()).withSubmit(number).withCalledOff(true);
        starts.add(
            new Instruction(
                request(Verb.SUBMIT, old.id(), old.id().uid()), null, null, false, off));
      } else if (step.verb() == Verb.RESUME) {
        starts.add(control(Verb.RESUME, requireNonNull(old), step.fresh(), null));
      } else if (step.verb() == Verb.SUBMIT) {
        Stream.ofNullable(old).forEach(unwanted::add);
        Request request =
            request(Verb.SUBMIT, step.id(), old == null ? "" : old.id().uid())
                .withSnapshot(snapshots.apply(step.entry().spec()))
                .withFresh(step.fresh())
                .withOwner(owner);
        starts.add(new Instruction(request, admitted.apply(step), step.gate(), false, null));
      }
    }
    return Stream.concat(stopping(unwanted, Verb.CANCEL, null).stream(), batches(starts)).toList();
  }

  private Instruction control(Verb verb, TaskRecord task, boolean fresh, @Nullable String why) {
    return new Instruction(
        request(verb, task.id(), Request.basisOf(task)).withFresh(fresh).withWhy(why),
        null,
        null,
        false,
        null);
  }

  private Request request(Verb verb, TaskId task, String basis) {
    return Request.of(Hashes.hex(command + verb + task.path(), 32), verb, task, basis);
  }

  private static Stream<Batch> batches(List<Instruction> all) {
    return IntStream.iterate(0, start -> start < all.size(), start -> start + BATCH_SIZE)
        .mapToObj(start -> new Batch(all.subList(start, Math.min(all.size(), start + BATCH_SIZE))));
  }

  /** The record as the instruction leaves it; null if there is none. */
  public static @Nullable TaskRecord apply(
      Instruction instruction, @Nullable TaskRecord old, String reportKey, Instant now) {
    Request request = instruction.request();
    TaskRecord after = applyRequest(instruction, old, reportKey, now);
    Request cancel = request.withVerb(Verb.CANCEL).withId(request.id() + "-cancel");
    return instruction.thenCancel() && after != null && fits(cancel, after)
        ? Commands.control(after, cancel, null, now)
        : after;
  }

  private static @Nullable TaskRecord applyRequest(
      Instruction instruction, @Nullable TaskRecord old, String reportKey, Instant now) {
    Request request = instruction.request();
    Successor next = instruction.successor();
    if (next != null) {
      boolean fits =
          old != null
              && old.id().uid().equals(request.basis())
              && (old.successor() == null || old.successor().submit() < next.submit());
      return fits ? Commands.expect(requireNonNull(old), request, next, now) : old;
    } else if (request.verb() != Verb.SUBMIT) {
      return old != null && fits(request, old) ? Commands.control(old, request, null, now) : old;
    } else if (!isOwed(instruction, old)) {
      return old;
    } else if (old == null || old.state().isFinished()) {
      TaskSpec spec = requireNonNull(instruction.spec());
      TaskRecord record =
          Commands.submit(old, request, spec, reportKey, now).withGate(instruction.gate());
      // It goes on with the old one's work, and so with its limits.
      return old == null || request.fresh() || !old.pipelineName().equals(record.pipelineName())
          ? record
          : record.withBudgets(
              record.budgets().withBeforeResume(Limits.renew(old, spec, now).used()));
    }
    // A person has resumed it since it was cancelled, or it is still stopping.
    return old.goal().isFinished()
        ? old
        : Commands.control(
            old,
            request.withVerb(Verb.CANCEL).withId(request.id() + "-" + old.commands()),
            null,
            now);
  }

  /** A submit has yet to replace this record, and still may. */
  public static boolean isOwed(Instruction instruction, @Nullable TaskRecord record) {
    Gate gate = instruction.gate();
    if (gate == null || record == null) {
      return gate != null;
    }
    boolean isOurs =
        record.gate() != null && record.gate().isIn(requireNonNull(gate.pipeline()).name());
    return record.id().uid().equals(instruction.request().basis())
        && (isOurs || record.state().isFinished());
  }

  /** A cancel holds whatever was asked of the task meanwhile. Any other yields to that. */
  private static boolean fits(Request request, TaskRecord record) {
    boolean isSame = request.basis().equals(Request.basisOf(record));
    return switch (request.verb()) {
      case CANCEL -> record.standsFor(request.task()) && canCancel(record);
      case PAUSE -> isSame && record.wantsToRun();
      default -> isSame && Commands.canResume(record);
    };
  }

  private static boolean canCancel(TaskRecord task) {
    return !task.goal().isFinished() || task.awaitsSuccessor();
  }
}
