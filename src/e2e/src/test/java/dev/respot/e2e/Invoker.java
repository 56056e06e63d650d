package dev.respot.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** The packaged function jar, running under Google's invoker as Cloud Run would run it. */
public final class Invoker implements AutoCloseable {
  public static final Path JAR = Rig.ROOT.resolve("functions/target/respot-functions-runner.jar");
  static final Map<String, String> CLOUD_EVENT =
      Map.of(
          "ce-id", "1",
          "ce-specversion", "1.0",
          "ce-type", "google.cloud.pubsub.topic.v1.messagePublished",
          "ce-source", "//pubsub.googleapis.com/projects/respot-local/topics/respot",
          "Content-Type", "application/json");

  private static final Path TEST_CLASSES = Rig.ROOT.resolve("src/e2e/target/test-classes");
  private static final String ENTRY_POINT = TerraformSource.local("entry_point");

  final int port;
  private final Process process;
  private final Path output;

  /** Starts a function; {@link #awaitPort} waits for it. */
  Invoker(String classpath, String target, Map<String, String> env, Path folder)
      throws IOException {
    port = ThisHost.freePort();
    output = Files.createTempFile(folder, "invoker", ".log");
    List<String> command = new ArrayList<>(List.of(ThisHost.JAVA));
    command.addAll(flags());

    command.addAll(
        List.of(
            "-jar",
            Rig.ROOT.resolve("src/e2e/target/invoker.jar").toString(),
            "--classpath",
            classpath,
            "--target",
            target,
            "--port",
            Integer.toString(port)));
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
    builder.environment().putAll(env);
    builder.environment().put("NO_GCE_CHECK", "true");
    process = builder.start();
  }

  public static Invoker of(Topic topic, Rig rig) throws IOException {
    return of(topic, rig.cloud.functionEnvironment(), rig.folder);
  }

  public static Invoker of(Topic topic, Map<String, String> settings, Path folder)
      throws IOException {
    return new Invoker(JAR.toString(), ENTRY_POINT, exporting(topic, settings), folder);
  }

  /** The events function, inside a {@link TimedFunction}. */
  public static Invoker timed(Map<String, String> settings, Path folder) throws IOException {
    Map<String, String> env = exporting(Topic.EVENTS, settings);
    env.put(TimedFunction.TARGET, ENTRY_POINT);
    return new Invoker(
        JAR + File.pathSeparator + TEST_CLASSES, TimedFunction.class.getName(), env, folder);
  }

  /** A function of the benchmarks', to compare respot's with. */
  public static Invoker baseline(Class<?> function, Path folder) throws IOException {
    return new Invoker(
        Rig.ROOT.resolve("src/benchmark/target/classes").toString(),
        function.getName(),
        Map.of(),
        folder);
  }

  private static Map<String, String> exporting(Topic topic, Map<String, String> settings) {
    Map<String, String> env = new HashMap<>(settings);
    env.put("RESPOT_OF_A_LATER_RELEASE", "must be ignored");
    env.put(
        "QUARKUS_FUNQY_EXPORT",
        TerraformSource.localMap("exports").get(topic.name().toLowerCase(Locale.ROOT)));
    return env;
  }

  /** The flags that Terraform sets, on a JVM that sees an instance's memory and its one CPU. */
  private static List<String> flags() {
    return Stream.concat(
            Stream.of(TerraformSource.local("java_tool_options").split(" ")),
            Stream.of("-XX:ActiveProcessorCount=1"))
        .toList();
  }

  public Invoker awaitPort() {
    await()
        .atMost(Rig.PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .failFast(() -> assertThat(process.isAlive()).as(this::output).isTrue())
        .ignoreException(java.net.ConnectException.class)
        .until(
            () -> {
              new Socket(InetAddress.getLoopbackAddress(), port).close();
              return true;
            });
    return this;
  }

  /** What Eventarc posts for a Pub/Sub message. */
  static String body(Message message) {
    ObjectNode body =
        Json.MAPPER.createObjectNode().put("subscription", "projects/respot-local/subscriptions/s");
    ObjectNode inner =
        body.putObject("message")
            .put("messageId", "1")
            .put("data", Base64.getEncoder().encodeToString(message.data()));
    message.attributes().forEach(inner.putObject("attributes")::put);
    return body.toString();
  }

  /** Throws unless the function acknowledges. */
  public void deliver(Message message) throws IOException {
    post(body(message));
  }

  public void post(String data) throws IOException {
    HttpURLConnection post =
        (HttpURLConnection) URI.create("http://127.0.0.1:" + port).toURL().openConnection();
    CLOUD_EVENT.forEach(post::setRequestProperty);
    post.setDoOutput(true);
    post.getOutputStream().write(data.getBytes(UTF_8));
    if (post.getResponseCode() != 200) {
      throw new IOException("the function failed:\n" + output());
    }
    post.getInputStream().close();
  }

  String output() {
    try {
      return Files.readString(output);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The structured lines that the function has logged. */
  List<JsonNode> entries() {
    return output()
        .lines()
        .filter(line -> line.startsWith("{"))
        .map(line -> new Rig.Result(0, line, "").json())
        .toList();
  }

  /** When a function that says so received its latest event. */
  public Instant receivedAt() {
    String all = output();
    return Instant.parse(
        all.substring(all.lastIndexOf(TimedFunction.MARK) + TimedFunction.MARK.length()).strip());
  }

  public Duration cpuTime() {
    return process.info().totalCpuDuration().orElseThrow();
  }

  public long pid() {
    return process.pid();
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** SIGKILL. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
