package dev.respot.cli.dashboard;

import dev.respot.cli.client.Client;
import dev.respot.cli.report.TaskCard;
import dev.respot.decide.Commands;
import dev.respot.record.AttemptSummary;
import dev.respot.record.TaskRecord;
import dev.respot.record.Utilisation;
import dev.respot.task.file.ShownKeys;
import dev.respot.view.TaskView;
import io.vertx.core.MultiMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * One task's page, in words. Its charts and log are of one worker in one attempt.
 *
 * @param attempt 0 to follow the latest
 */
record TaskPage(
    String title,
    String uid,
    String pipeline,
    TaskCard card,
    List<String> verbs,
    Map<String, String> settings,
    int attempt,
    int worker,
    String shown,
    List<Chart> charts,
    String log) {
  private static final int LOG_BYTES = 64 << 10;

  static TaskPage read(Client client, TaskRecord stored, MultiMap parameters) {
    TaskView task = client.tasks.view(stored);
    TaskRecord record = task.record();
    int asked = Math.min(Dashboard.number(parameters, "attempt", 0), record.attempts());
    int attempt = asked == 0 ? record.attempts() : asked;
    int worker = Dashboard.number(parameters, "worker", 0);
    Utilisation usage =
        task.attempts().stream()
            .filter(each -> each.number() == attempt)
            .findAny()
            .map(AttemptSummary::usage)
            .orElse(null);
    return new TaskPage(
        record.id().name(),
        record.id().uid(),
        record.pipelineName().orElse(""),
        TaskCard.of(task.time()),
        verbs(record),
        ShownKeys.of(record.spec()),
        asked,
        worker,
        attempt == 0 ? "" : "Attempt " + attempt + (worker == 0 ? "" : ", worker " + worker),
        usage == null
            ? List.of()
            : client
                .tasks
                .usage(record.id(), attempt, worker)
                .map(series -> Chart.of(series, usage))
                .orElse(List.of()),
        client.log(record.id(), attempt, worker).end(LOG_BYTES));
  }

  static List<String> verbs(TaskRecord record) {
    List<String> verbs = new ArrayList<>();
    if (record.wantsToRun()) {
      verbs.add("pause");
    } else if (Commands.canResume(record)) {
      verbs.add("resume");
    }
    if (!record.goal().isFinished()) {
      verbs.add("cancel");
    }
    return verbs;
  }
}
