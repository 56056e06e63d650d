package dev.respot.e2e;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.ColorScheme;
import dev.respot.cli.client.Client;
import dev.respot.cli.dashboard.Dashboard;
import dev.respot.cloud.Json;
import dev.respot.localcloud.LocalOptions;
import dev.respot.record.TaskRecord;
import dev.respot.task.TaskId;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The dashboard in headless Chromium. Screenshots are left in target/screenshots. */
class DashboardIT {
  /** The pom fetches Playwright's large driver only where this is. */
  private static final Path CHROMIUM = Path.of("/usr/bin/chromium");

  private static final String HOSTILE =
      "\"'></pre></title><img src=x onerror=alert(1)><script>alert(2)</script>&amp; {root}";

  private static Playwright playwright;
  private static Browser browser;

  private final List<String> surprises = new CopyOnWriteArrayList<>();
  @TempDir Path folder;
  @AutoClose Rig rig;
  @AutoClose Dashboard dashboard;
  private Page page;

  @BeforeAll
  static void startTheBrowser() {
    assumeTrue(Files.isExecutable(CHROMIUM), "there is no Chromium; .ci/browser installs one");
    playwright =
        Playwright.create(
            new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
    browser =
        playwright
            .chromium()
            .launch(
                new BrowserType.LaunchOptions()
                    .setExecutablePath(CHROMIUM)
                    .setArgs(
                        List.of(
                            "--disable-quic",
                            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")));
    PlaywrightAssertions.setDefaultAssertionTimeout((double) Rig.PATIENCE.toMillis());
  }

  @AfterAll
  static void stopTheBrowser() {
    Optional.ofNullable(playwright).ifPresent(Playwright::close);
  }

  @BeforeEach
  void start() throws IOException {
    rig = Rig.start(folder, LocalOptions.DEFAULT.withSweepEvery(null));
    dashboard = new Dashboard(Client.local(rig.cloudFolder()), 0);
    page = browser.newPage(new Browser.NewPageOptions().setViewportSize(1220, 760));
    page.onPageError(surprises::add);
    page.onConsoleMessage(message -> surprises.add(message.text()));
    page.onRequest(
        request ->
            Optional.of(request.url())
                .filter(url -> !url.startsWith(dashboard.url()))
                .ifPresent(surprises::add));
    page.onDialog(
        dialog -> {
          if (!dialog.type().equals("confirm")) {
            surprises.add(dialog.message());
          }
          dialog.accept();
        });
  }

  @AfterEach
  void nothingRanOrLoadedFromOutside() {
    page.close();
    Assertions.assertThat(surprises).isEmpty();
  }

  /** Reaches it as someone without a mouse would. */
  private void press(String id) {
    assertThat(page.locator("#" + id)).isVisible();
    for (int tabs = 0; !page.evaluate("document.activeElement.id").equals(id); tabs++) {
      Assertions.assertThat(tabs).as("presses of Tab to reach " + id).isLessThan(200);
      page.keyboard().press("Tab");
    }
    page.keyboard().press("Enter");
  }

  private void picture(String name) {
    for (ColorScheme scheme : List.of(ColorScheme.DARK, ColorScheme.LIGHT)) {
      page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(scheme));
      Path file =
          Path.of(
              "target",
              "screenshots",
              name + "-" + scheme.name().toLowerCase(Locale.ROOT) + ".png");
      page.screenshot(new Page.ScreenshotOptions().setPath(file).setFullPage(true));
    }
  }

  @Test
  void itFollowsAPreemptionAFailureAndAResumeFromTheKeyboardAndMarkupStaysText() {
    Path task = rig.trainerTask("run", 0);
    Path fail = folder.resolve("fail");
    rig.write(
        "train.py",
        Rig.TRAINER
            + """
                print(os.environ["WORDS"], step)
                if os.path.exists(os.environ["FAIL"]):
                    os.remove(os.environ["FAIL"])
                    pathlib.Path("out", "step-999 <b>").mkdir()
                    sys.exit("ValueError: " + os.environ["WORDS"])
            """);
    page.navigate(dashboard.url());
    assertThat(page.locator("#range")).containsText("No tasks");
    rig.submit(task, "env.WORDS=" + HOSTILE, "env.FAIL=" + fail);
    rig.awaitCheckpoint("run", 1);
    press("task-run");
    assertThat(page.locator("#log")).containsText(HOSTILE);
    assertThat(page.locator(".charts")).containsText("Memory");

    rig.ok("preempt", "run");
    assertThat(page.locator(".attempts")).containsText("PREEMPTED");
    rig.awaitCheckpoint("run", 2);
    rig.write("../fail", "");
    assertThat(page.locator("#state")).hasText("FAILED");
    assertThat(page.locator(".attempts pre")).containsText("ValueError: " + HOSTILE);
    assertThat(page.locator(".settings")).containsText(HOSTILE);
    assertThat(page.locator("main img, main script")).hasCount(0);
    picture("task");

    press("home");
    assertThat(page.locator(".now")).hasText("ValueError: " + HOSTILE);
    press("task-run");
    press("resume");
    assertThat(page.locator("#state")).hasText("RUNNING");
    Assertions.assertThat(page.evaluate("document.activeElement.id")).isEqualTo("");
    press("pause");
    assertThat(page.locator("#state")).hasText("PAUSED");
    press("cancel");
    assertThat(page.locator("#state")).hasText("CANCELLED");
  }

  @Test
  void aThousandTasksArePagedAndFilteredAndALookReadsOnlyWhatChanged() {
    rig.submit(rig.shellTask("first", "true"), "labels.team=mt");
    TaskRecord first = rig.awaitRest("first", TaskState.SUCCEEDED);
    rig.awaitQuiet();
    IntStream.range(1, 1000)
        .mapToObj(
            n ->
                first
                    .withId(new TaskId("copy-" + n, "abc123"))
                    .withSpec(first.spec().withLabels(Map.of("half", "" + n % 2))))
        .forEach(copy -> rig.put(rig.paths.record(copy.id().name()).toString(), Json.write(copy)));
    page.navigate(dashboard.url());
    assertThat(page.locator("#range")).hasText("1 to 100 of 1000");

    AtomicInteger requests = new AtomicInteger();
    rig.cloud.traffic().beforeHandling(request -> requests.incrementAndGet());
    page.reload();
    Assertions.assertThat(requests.get()).isBetween(1, 2);

    page.keyboard().press("/");
    page.keyboard().type("HALF=1 copy-9\n");
    assertThat(page.locator("#range")).hasText("1 to 56 of 56");
    press("tab-failed");
    assertThat(page.locator("#range")).hasText("No task matches.");
    page.locator("#filter").fill(HOSTILE);
    page.keyboard().press("Enter");
    page.waitForURL(url -> url.contains("onerror"));
    assertThat(page.locator("#filter")).hasValue(HOSTILE);
  }

  @Test
  void aPipelineIsAGridOfItsTasks() {
    rig.write("code/train.py", Rig.TRAINER);
    rig.submit(
        rig.write(
            "mt.yaml",
            """
            pipeline: mt
            matrix: {pair: [ca-en, fi-en, "<lt-en>"]}
            defaults: {gpus: L4, regions: us, labels: {team: mt}}
            tasks:
              - name: clean-{pair}
                command: "sleep 2; [ {pair} != fi-en ] || { echo 'ValueError: the corpus is empty'; exit 1; }"
              - name: teach-{pair}
                after: clean-{pair}
                workdir: code
                command: [python3, train.py]
                checkpoints: {uri: "gs://runs/{name}", localDir: out, pattern: "step-{step}", marker: DONE}
            """));
    rig.awaitCheckpoint("teach-ca-en", 1);
    rig.ok("preempt", "teach-ca-en");
    rig.awaitCheckpoint("teach-ca-en", 2);
    rig.awaitRest("clean-fi-en", TaskState.FAILED);
    page.navigate(dashboard.url());
    picture("tasks");
    press("pipeline-mt");
    assertThat(page.locator("#task-teach-fi-en")).hasText("BLOCKED");
    assertThat(page.locator("tbody th").last()).hasText("<lt-en>");
    picture("pipeline");
    press("cancel");
    assertThat(page.locator("#task-teach-ca-en")).hasText("CANCELLED");
  }

  @Test
  void withoutTheTokenNothingIsShownOrDone() throws IOException {
    rig.submit(rig.shellTask("run", "sleep 600"));
    String cancel = "task/run/cancel?uid=" + rig.record("run").id().uid();
    URI right = URI.create(dashboard.url());
    for (String path :
        List.of("/", "/task/run", "/" + cancel, "/" + "0".repeat(32) + "/" + cancel)) {
      Assertions.assertThat(status("GET", right.resolve(path))).isEqualTo(403);
      Assertions.assertThat(status("POST", right.resolve(path))).isEqualTo(403);
    }
    Assertions.assertThat(status("GET", right.resolve(cancel))).isEqualTo(405);
    Assertions.assertThat(status("POST", right.resolve("task/run/cancel?uid=before")))
        .isEqualTo(400);
    Assertions.assertThat(rig.record("run").wantsToRun()).isTrue();
  }

  private static int status(String method, URI uri) throws IOException {
    HttpURLConnection request = (HttpURLConnection) uri.toURL().openConnection();
    request.setRequestMethod(method);
    return request.getResponseCode();
  }
}
