package dev.respot.cli.dashboard;

import dev.respot.record.TaskRecord;
import dev.respot.view.Formats;
import dev.respot.view.PipelineGrid;
import dev.respot.view.PipelineView;
import dev.respot.view.PipelineView.MemberStatus;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One pipeline's page, in words. */
record PipelinePage(
    String title,
    String state,
    String tally,
    List<String> verbs,
    List<String> columns,
    List<Row> rows,
    int hidden) {
  private static final int MAX_ROWS = 300;

  record Row(String name, List<Cell> cells) {}

  /** {@code task} is empty where the row has no such stage. */
  record Cell(String task, String state, String words, String note) {}

  static PipelinePage of(PipelineView pipeline) {
    PipelineGrid whole = PipelineGrid.of(pipeline);
    PipelineGrid grid = whole.limitedTo(MAX_ROWS);
    return new PipelinePage(
        pipeline.record().name(),
        pipeline.state().name(),
        Formats.count(pipeline.tasks().size(), "task") + ": " + pipeline.tally() + ".",
        Stream.of("pause", "resume", "cancel")
            .filter(
                verb ->
                    pipeline.records().stream()
                        .anyMatch(task -> TaskPage.verbs(task).contains(verb)))
            .toList(),
        grid.columns(),
        grid.rows().entrySet().stream()
            .map(
                row ->
                    new Row(
                        row.getKey(),
                        grid.columns().stream().map(it -> cell(row.getValue().get(it))).toList()))
            .toList(),
        whole.rows().size() - grid.rows().size());
  }

  private static Cell cell(@Nullable MemberStatus task) {
    TaskRecord record = task == null ? null : task.record();
    if (task == null || record == null) {
      return new Cell("", "", "", "");
    }
    String state = record.state().name();
    return task.blockedBy() == null
        ? new Cell(record.id().name(), state, state, record.note())
        : new Cell(record.id().name(), "", "BLOCKED", "Blocked by " + task.blockedBy() + ".");
  }
}
