package dev.respot.e2e;

import static io.restassured.RestAssured.given;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.agent.Report;
import dev.respot.agent.SignedReports;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.command.Command;
import dev.respot.localcloud.Ready;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rules 8 and 9, on the real agent and adapters. */
class GuardsIT {
  @TempDir Path folder;
  @AutoClose Rig rig;

  @BeforeEach
  void start() throws IOException {
    rig = Rig.start(folder);
  }

  @Test
  void shellAndControlCharactersInObjectNamesStayText() {
    Path witness = folder.resolve("ran");
    String name = "a b;$(touch $WITNESS)`touch $WITNESS`'\"\033[31m%2F+-";
    rig.put("gs://runs/odd/" + name + "5/DONE", "ok");
    rig.submit(
        rig.shellTask(
            "odd", "python3 -c 'import sys; print(sys.argv[1].encode().hex(), sys.argv[1])'"),
        "env.WITNESS=" + witness,
        "checkpoints.uri=gs://runs/odd",
        "checkpoints.pattern=" + name + "{step}",
        "checkpoints.marker=DONE",
        "resume.args=['{checkpoint}']");

    rig.ok("wait", "odd");
    assertThat(witness).doesNotExist();
    assertThat(rig.ok("logs", "odd").out())
        .contains(HexFormat.of().formatHex(("gs://runs/odd/" + name + "5").getBytes(UTF_8)));
    for (String command : List.of("logs", "status", "manifest")) {
      assertThat(rig.ok(command, "odd").out()).doesNotContain("\033");
    }
  }

  @Test
  void aReportSignedWithAnotherTasksKeyIsIgnored() {
    rig.submit(rig.shellTask("first", "sleep 600"));
    rig.submit(rig.shellTask("second", "sleep 600"));
    rig.awaitRunning("first", 1);
    ObjectUri uri = rig.paths.reports(rig.record("first").id(), 1).resolve("0.json");
    String success =
        Json.write(
            Report.of(
                    rig.record("first").units().get(0).name(), 0, Report.Stage.ENDED, Instant.now())
                .withExitCode(0));

    rig.cloud
        .buckets()
        .write(
            uri,
            new byte[0],
            SignedReports.sign(uri, success, rig.record("second").reportKey()),
            ObjectStore.ANY);
    rig.awaitThat(() -> rig.log.stream().anyMatch(line -> line.startsWith("report_ignored")));
    rig.awaitQuiet();
    assertThat(rig.record("first").attempt().end()).isNull();

    rig.cloud
        .buckets()
        .write(
            uri,
            new byte[0],
            SignedReports.sign(uri, success, rig.record("first").reportKey()),
            ObjectStore.ANY);
    rig.awaitRest("first", TaskState.SUCCEEDED);
  }

  @Test
  void aCommandOnTheEventsTopicIsRejected() {
    rig.submit(rig.shellTask("safe", "sleep 600"));
    TaskRecord record = rig.record("safe");
    String cancel =
        Json.write(
            new Command.Request(
                "c1",
                Command.Verb.CANCEL,
                record.id(),
                Command.Request.basisOf(record),
                null,
                null,
                null,
                false,
                null,
                null));

    assertThat(rig.ok("replay", "--rejected").err()).contains("No event has been rejected");
    rig.publish(Topic.EVENTS, cancel);
    rig.awaitThat(() -> rig.ok("rejected").out().contains("not a log entry"));
    assertThat(rig.ok("replay", "--rejected").out()).contains("kept among the rejected");
    assertThat(rig.record("safe").wantsToRun()).isTrue();

    rig.publish(Topic.COMMANDS, cancel);
    rig.awaitRest("safe", TaskState.CANCELLED);
  }

  @ParameterizedTest
  @CsvSource({
    "serviceAccount=admin@respot-local.iam.gserviceaccount.com, allowed_service_accounts",
    "project=someone-elses, watched_projects",
    "checkpoints.uri=gs://respot-local-respot-state/tasks, respot's own"
  })
  void whatTheDeploymentDoesNotAllowIsRefusedWithTheFix(String override, String fix) {
    Rig.Result result = rig.respot("submit", rig.shellTask("nosy", "true"), "--set", override);

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains(override.substring(0, override.indexOf('=')), fix);
    assertThat(rig.inserts()).isEmpty();
  }

  @Test
  void damagedAndNewerRecordsAreReportedAndKeptWhileOtherTasksGoOn() {
    Map<String, String> records =
        Map.of("damaged", "{\"formatVersion\":1,\"id\":{\"na", "newer", "{\"formatVersion\":4}");
    records.forEach(
        (task, text) -> {
          rig.put(rig.paths.record(task).toString(), text);
          rig.put(rig.paths.active(new TaskId(task, "abcdef")) + "1", "");
        });
    rig.cloud.sweep();
    rig.submit(rig.shellTask("healthy", "true"));

    rig.ok("wait", "healthy");
    rig.awaitThat(
        () ->
            rig.log.stream().anyMatch(line -> line.startsWith("record_damaged"))
                && rig.log.stream().anyMatch(line -> line.contains("upgrade respot")));
    // The next sweep makes up for a routine look, but an event has to come again.
    assertThat(rig.cloud.broker().nacks()).isZero();
    ObjectUri reports = rig.paths.reports();
    rig.cloud
        .broker()
        .publish(
            Topic.EVENTS,
            List.of(
                new Message(
                    new byte[0],
                    Map.of("bucketId", reports.bucket(), "objectId", reports.name() + "newer/"))));
    rig.awaitThat(() -> rig.cloud.broker().nacks() > 0);
    assertThat(rig.respot("submit", rig.shellTask("damaged", "true")).err())
        .contains("tasks/damaged.json is damaged");
    Rig.Result list = rig.respot("status");
    assertThat(list.out()).contains("healthy");
    assertThat(list.err())
        .contains("tasks/damaged.json is damaged", "tasks/newer.json has formatVersion 4");
    records.forEach(
        (task, text) ->
            assertThat(rig.cloud.buckets().read(rig.paths.record(task)).orElseThrow().bytes())
                .asString(UTF_8)
                .isEqualTo(text));
  }

  @Test
  void theLocalCloudWantsItsTokenAndKeepsItPrivate() throws IOException {
    String list = rig.cloud.endpoint() + "/storage/v1/b/runs/o";

    given().get(list).then().statusCode(401);
    given().header("Authorization", "Bearer guess").get(list).then().statusCode(401);
    given()
        .header("Authorization", "Bearer " + Ready.read(rig.cloudFolder()).token())
        .get(list)
        .then()
        .statusCode(200);
    assertThat(Files.getPosixFilePermissions(rig.cloudFolder().resolve("ready")))
        .allMatch(each -> each.name().startsWith("OWNER"));
  }
}
