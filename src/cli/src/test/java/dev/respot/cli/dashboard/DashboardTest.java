package dev.respot.cli.dashboard;

import static dev.respot.machine.Capacity.SPOT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.cli.client.Client;
import dev.respot.cli.dashboard.TaskListPage.Figure;
import dev.respot.cli.dashboard.TaskListPage.Query;
import dev.respot.cli.dashboard.TaskListPage.Row;
import dev.respot.cli.local.EmbeddedCloud;
import dev.respot.cli.report.Past;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import dev.respot.termination.Reason;
import dev.respot.view.LiveTasks.Look;
import dev.respot.view.TaskView;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DashboardTest {
  @ParameterizedTest
  @CsvSource({"1, 999, 99%", "71, 29, 29%"})
  void theHeaderAndTheRowsRoundGoodputDown(int booting, int running, String percent) {
    TaskView task =
        new Past("run", "words")
            .prepares(0, booting, 0, 0)
            .runs("us-central1-a", SPOT, running, running, Reason.SUCCEEDED)
            .story()
            .task();

    TaskListPage page =
        TaskListPage.of(new Look(List.of(task), List.of(), 0, List.of()), new Query("", "", 1));

    assertThat(page.figures()).contains(new Figure("Goodput", percent));
    assertThat(page.rows()).extracting(Row::goodput).containsExactly(percent);
  }

  @Test
  @SuppressWarnings("try") // The cloud is reached through its folder.
  void anUnknownTasksPageIsNotFound(@TempDir Path folder) throws IOException {
    try (LocalCloud cloud =
            EmbeddedCloud.start(
                folder, LocalOptions.DEFAULT, (severity, event, message, fields) -> {});
        Dashboard dashboard = new Dashboard(Client.local(folder), 0)) {
      HttpURLConnection page =
          (HttpURLConnection) URI.create(dashboard.url() + "task/nobody").toURL().openConnection();

      assertThat(page.getResponseCode()).isEqualTo(404);
      assertThat(new String(page.getErrorStream().readAllBytes(), UTF_8))
          .contains("there is no task called nobody");
    }
  }
}
