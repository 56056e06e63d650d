package dev.respot.record;

import dev.respot.task.TaskId;
import dev.respot.task.TaskSpec;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * The run that takes a task's place once the tasks that give it new inputs have succeeded. Until
 * then those may fail, so the task goes on.
 *
 * @param submit the number of the pipeline's command that last decided on it
 * @param calledOff the task was cancelled, or a later submit kept it
 */
@RecordBuilder
public record Successor(
    TaskId id,
    String command,
    @Nullable String owner,
    TaskSpec spec,
    @Nullable WorkdirArchive snapshot,
    Gate gate,
    int submit,
    boolean calledOff)
    implements SuccessorBuilder.With {}
