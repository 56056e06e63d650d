package dev.respot.lifecycle;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.Findings;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.save.Position;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a task knows of its checkpoints.
 *
 * @param latest the newest whole one at the last survey that found any
 * @param advancedAt when a new one was last seen
 * @param crashedFrom the id of a checkpoint from which the task has crashed early once
 * @param savedBytes the size of {@code latest}
 */
@RecordBuilder
public record Progress(
    @Nullable ResumePoint latest,
    @Nullable Instant advancedAt,
    @Nullable Instant surveyedAt,
    @Nullable String crashedFrom,
    Choice choice,
    Effort effort,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) long savedBytes)
    implements ProgressBuilder.With {
  public static final Progress NONE =
      new Progress(null, null, null, null, Choice.NEWEST, Effort.NONE);

  public Progress(
      @Nullable ResumePoint latest,
      @Nullable Instant advancedAt,
      @Nullable Instant surveyedAt,
      @Nullable String crashedFrom,
      Choice choice,
      Effort effort) {
    this(latest, advancedAt, surveyedAt, crashedFrom, choice, effort, 0);
  }

  public Progress surveyed(Findings findings, Instant now) {
    Progress seen = withSurveyedAt(now);
    if (findings.resume() == null) {
      return seen;
    }
    return seen.withLatest(findings.resume())
        .withSavedBytes(findings.restore().stream().mapToLong(Artifact::size).sum())
        .withAdvancedAt(isNew(findings.resume()) ? now : advancedAt);
  }

  /** As {@link #surveyed}, and credits the attempt with the time up to a new checkpoint. */
  public Progress surveyedDuring(Attempt attempt, Findings findings, Instant now) {
    Progress seen = surveyed(findings, now);
    ResumePoint found = findings.resume();
    Instant startedAt = attempt.startedAt();
    if (found == null || startedAt == null || !isAhead(found, latest)) {
      return seen;
    }
    Instant until = attempt.end() == null ? now : attempt.end().at();
    long gained =
        requireNonNullElse(found.step(), 0L)
            - (latest == null ? 0 : requireNonNullElse(latest.step(), 0L));
    Instant lookedBefore =
        Collections.min(List.of(requireNonNullElse(surveyedAt, startedAt), until));
    return seen.withEffort(effort.saved(startedAt, lookedBefore, until, gained));
  }

  /** Of the newest whole checkpoint, if there is one and it shows its step. */
  public Optional<Long> latestStep() {
    return Optional.ofNullable(latest).map(ResumePoint::step);
  }

  public Progress settingAside(String id) {
    return withCrashedFrom(null).withChoice(choice.settingAside(id));
  }

  /** An attempt has been ordered to start from what these findings chose. */
  public Progress followed(Findings findings, Instant now) {
    Progress seen = surveyed(findings, now);
    return findings.resume() == null
        ? seen
        : seen.withChoice(choice.followedTo(findings.resume(), now));
  }

  public static boolean isAhead(@Nullable ResumePoint point, @Nullable ResumePoint of) {
    return point != null && (of == null || point.isAheadOf(of));
  }

  /** A save that counts only epochs may be one of several in the same epoch, and no stall. */
  private boolean isNew(ResumePoint point) {
    Position position = point.position();
    return latest == null
        || point.isAheadOf(latest)
        || (position != null && position.step() == null && point.isSavedAfter(latest));
  }
}
