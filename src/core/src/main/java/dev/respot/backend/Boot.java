package dev.respot.backend;

import dev.respot.checkpoint.ResumePoint;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a unit needs to come up and find its orders.
 *
 * @param reportKey signs its reports; it reaches the machine through metadata, which other machines
 *     cannot read
 * @param launchLimit how long the request may queue
 * @param resume for a unit that takes no orders: the checkpoint to tell it of
 */
public record Boot(
    TaskId task,
    String serviceAccount,
    Map<String, String> labels,
    boolean needsDocker,
    ObjectUri orders,
    ObjectUri reports,
    String reportKey,
    Duration poll,
    Duration launchLimit,
    @Nullable ResumePoint resume,
    boolean hasGpus,
    boolean usesLocalSsd) {}
