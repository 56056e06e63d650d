package dev.respot.lifecycle;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Choice;
import dev.respot.checkpoint.Findings;
import dev.respot.checkpoint.Results;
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
 * @param results the most that any survey has found; null for none
 * @param resultsAt when more were last seen while a command ran
 * @param storedBytes in its folder at the last survey, and in its outputs
 */
@RecordBuilder
public record Progress(
    @Nullable ResumePoint latest,
    @Nullable Instant advancedAt,
    @Nullable Instant surveyedAt,
    @Nullable String crashedFrom,
    Choice choice,
    Effort effort,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) long savedBytes,
    @Nullable Results results,
    @Nullable Instant resultsAt,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) long storedBytes)
    implements ProgressBuilder.With {
  public static final Progress NONE =
      ProgressBuilder.builder().choice(Choice.NEWEST).effort(Effort.NONE).build();

  public Progress surveyed(Findings findings, Instant now) {
    Progress seen =
        withSurveyedAt(now)
            .withStoredBytes(findings.storedBytes())
            .withResults(hasMoreResults(findings) ? findings.results() : results);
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
    if (startedAt == null) {
      return seen;
    }
    // Results stand in for checkpoints only where the command makes none.
    boolean hasWorked = hasMoreResults(findings) && findings.results().lastAt() != null;
    seen = seen.withResultsAt(hasMoreResults(findings) ? now : resultsAt);
    if (!hasWorked && !isAhead(found, latest)) {
      return seen;
    }
    Instant until = attempt.end() == null ? now : attempt.end().at();
    long gained = isAhead(found, latest) ? stepOf(found) - stepOf(latest) : 0;
    seen = hasWorked ? seen.withAdvancedAt(now) : seen;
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

  /** Whether the attempt has finished more results than any before it, by this last survey. */
  public boolean hasResultsOf(Attempt attempt, @Nullable Findings last) {
    return attempt.startedAt() != null
        && ((last != null && hasMoreResults(last))
            || (resultsAt != null && resultsAt.isAfter(attempt.beganAt())));
  }

  private boolean hasMoreResults(Findings findings) {
    return findings.results().isAheadOf(requireNonNullElse(results, Results.NONE));
  }

  private static long stepOf(@Nullable ResumePoint point) {
    return point == null ? 0 : requireNonNullElse(point.step(), 0L);
  }

  /** A save that counts only epochs may be one of several in the same epoch, and no stall. */
  private boolean isNew(ResumePoint point) {
    Position position = point.position();
    return latest == null
        || point.isAheadOf(latest)
        || (position != null && position.step() == null && point.isSavedAfter(latest));
  }
}
