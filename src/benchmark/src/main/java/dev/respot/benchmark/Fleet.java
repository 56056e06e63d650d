package dev.respot.benchmark;

import static org.awaitility.Awaitility.await;

import dev.respot.catalog.Catalog;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Pace;
import dev.respot.command.Command;
import dev.respot.deployment.Paths;
import dev.respot.e2e.Invoker;
import dev.respot.e2e.LargeCatalog;
import dev.respot.e2e.TerraformSource;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import dev.respot.localcloud.Traffic;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/** A local cloud with running tasks, for a benchmark. No message is delivered until it opens. */
final class Fleet implements AutoCloseable {
  /** Google's notice of a preemption, and the time that the benchmarks give a create. */
  static final Pace SLOW =
      new Pace(Duration.ofSeconds(10), Duration.ofSeconds(30), Duration.ofSeconds(1));

  /** The memory that an instance of a function has. */
  static final int INSTANCE_MIB = 512;

  /** How long a machine saves for after the notice. */
  static final Duration SAVING = Duration.ofSeconds(8);

  private static final Duration PATIENCE = Duration.ofMinutes(15);

  final Path folder;
  final LocalCloud cloud;
  final List<String> tasks;
  final Prototype prototype;
  private final List<Invoker> functions = new ArrayList<>();

  Fleet(Path parent, int size, Pace pace, IdleGuests guests) throws IOException {
    this(parent, size, pace, guests, false);
  }

  /** See {@link Prototype#record} for {@code choosing}. */
  Fleet(Path parent, int size, Pace pace, IdleGuests guests, boolean choosing) throws IOException {
    folder = Files.createTempDirectory(parent, "fleet");
    prototype = Prototype.record(folder, choosing);
    if (choosing) {
      LargeCatalog.write(folder.resolve("cloud"));
    }
    String module =
        TerraformSource.read(TerraformSource.MODULE.resolve("modules/function/main.tf"));
    String concurrency =
        TerraformSource.all("max_instance_request_concurrency += (\\d+)", module).get(0);
    cloud =
        new LocalCloud(
            folder.resolve("cloud"),
            LocalOptions.DEFAULT
                .withPace(pace)
                .withSweepEvery(null)
                .withConcurrency(Integer.parseInt(concurrency))
                .withGuests(guests));
    LargeCatalog.store(cloud, folder);
    guests.use(cloud.buckets());
    cloud.broker().lose((topic, message) -> true);
    tasks = IntStream.range(0, size).mapToObj("task-%05d"::formatted).toList();
    tasks.forEach(task -> prototype.copyRunning(cloud, task));
    until(() -> guests.startedAt.size() == size);
  }

  /** Machines that come at once, and never finish stopping. */
  static Fleet frozen(Path parent, int size) throws IOException {
    Duration never = Duration.ofHours(1);
    return new Fleet(
        parent,
        size,
        new Pace(Duration.ofMillis(100), never, never),
        new IdleGuests(Duration.ofSeconds(2), never));
  }

  /** With these, a function waits for things as long as it does on Google. */
  Map<String, String> settings() {
    Map<String, String> env = new HashMap<>(cloud.functionEnvironment());
    env.put("RESPOT_LOCAL_TIMINGS", "google");
    return env;
  }

  Invoker start(Topic topic) throws IOException {
    Invoker function = Invoker.of(topic, settings(), folder);
    functions.add(function);
    return function.awaitPort();
  }

  /** Starts one onEvent and one onCommand, and delivers every message from now on. */
  void open() throws IOException {
    Invoker onEvent = start(Topic.EVENTS);
    Invoker onCommand = start(Topic.COMMANDS);
    cloud.broker().lose((topic, message) -> false);
    cloud.open((topic, message) -> (topic == Topic.EVENTS ? onEvent : onCommand).deliver(message));
  }

  /** Has both functions look at a healthy task, so that neither is cold. */
  void warmUp() {
    ObjectUri reports = new Paths(LocalCloud.DEPLOYMENT).reports();
    Map<String, String> report =
        Map.of("bucketId", reports.bucket(), "objectId", reports.name() + tasks.get(0) + "/");
    byte[] wake = Json.bytes(Command.Wake.of(tasks.get(0)));
    cloud.broker().publish(Topic.EVENTS, List.of(new Message(new byte[0], report)));
    cloud.broker().publish(Topic.COMMANDS, List.of(new Message(wake, Map.of())));
    awaitQuiet();
  }

  /** Has the function read a catalog of Google's size, and returns how long that took. */
  Duration refreshCatalog() throws IOException {
    LargeCatalog.write(folder.resolve("cloud"));
    Instant start = Instant.now();
    cloud
        .broker()
        .publish(
            Topic.COMMANDS,
            List.of(new Message(Json.bytes(new Command.Refresh("all", true)), Map.of())));
    awaitQuiet();
    byte[] stored =
        cloud.buckets().read(new Paths(LocalCloud.DEPLOYMENT).catalog()).orElseThrow().bytes();
    Catalog catalog = Json.read(stored, Catalog.class, "the catalog");
    if (!catalog.problems().isEmpty()
        || catalog.readAt().getOrDefault(Catalog.PRICES, Instant.MIN).isBefore(start)) {
      throw new IllegalStateException("the catalog was not read: " + catalog.problems());
    }
    return Duration.between(start, Instant.now());
  }

  void awaitQuiet() {
    until(() -> cloud.broker().pending() == 0);
  }

  void preempt(String task) {
    if (!cloud.compute().end(prototype.machineOf(task), Compute.SystemEnd.PREEMPTED)) {
      throw new IllegalStateException(task + " had no running machine");
    }
  }

  static boolean isReport(Message message) {
    return message.attributes().containsKey("objectId");
  }

  static boolean isCreate(Traffic.Request request) {
    return request.method().equals("POST")
        && URI.create(request.uri()).getPath().endsWith("/instances");
  }

  /** The most memory that any function's process has held. */
  long peakMebibytes() throws IOException {
    long peak = 0;
    for (Invoker function : functions) {
      String status = Files.readString(Path.of("/proc/" + function.pid() + "/status"));
      peak = Math.max(peak, Long.parseLong(TerraformSource.all("VmHWM:\\s+(\\d+)", status).get(0)));
    }
    return peak >> 10;
  }

  static void until(Callable<Boolean> condition) {
    await().atMost(PATIENCE).pollInterval(Duration.ofMillis(50)).until(condition);
  }

  @Override
  public void close() throws IOException {
    functions.forEach(Invoker::close);
    cloud.close();
  }
}
