package dev.respot.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.respot.backend.Unit;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloudmodel.Buckets;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.e2e.LargeCatalog;
import dev.respot.e2e.Rig;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import dev.respot.task.TaskState;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * One task that was really submitted, as the cloud held it while it ran and after it had finished.
 * Copying it under other names sets up thousands of tasks in seconds.
 */
record Prototype(Vm vm, List<Stored> running, List<Stored> finished) {
  private static final String NAME = "prototype";
  private static final String TASK =
      """
      name: prototype
      command: [python3, train.py]
      vm: {machineType: a2-highgpu-1g}
      zones: [us-central1-a, us-central1-b, us-central1-c]
      checkpoints: {uri: "gs://runs/prototype", pattern: "step-{step}", marker: DONE}
      """;

  record Stored(ObjectInfo info, String text) {}

  /** With {@code choosing}, the task leaves its machine to respot, among {@link LargeCatalog}'s. */
  static Prototype record(Path folder, boolean choosing) throws IOException {
    String[] keys =
        choosing
            ? new String[] {"vm={gpus: " + LargeCatalog.GPUS + "}", "zones=", "regions=us"}
            : new String[0];
    if (choosing) {
      LargeCatalog.write(folder.resolve(NAME).resolve("cloud"));
    }
    IdleGuests guests = new IdleGuests(Duration.ofMillis(20), Duration.ZERO);
    LocalOptions options = LocalOptions.DEFAULT.withSweepEvery(null).withGuests(guests);
    try (Rig rig = Rig.start(folder.resolve(NAME), options)) {
      Buckets buckets = rig.cloud.buckets();
      guests.use(buckets);
      rig.submit(rig.write("task.yaml", TASK), keys);
      Unit unit = rig.awaitRunning(NAME, 1);
      rig.awaitQuiet();
      for (String file : List.of("weights", "DONE")) {
        ObjectUri uri = ObjectUri.parse("gs://runs/prototype/step-1/" + file);
        buckets.write(uri, "1".getBytes(UTF_8), Map.of(), ObjectStore.ANY);
      }
      Vm vm = rig.cloud.compute().get(VmName.of(unit)).orElseThrow();
      List<Stored> running = objects(buckets);
      // These machines do not act on revoked orders.
      rig.cloud.compute().stop(vm.name(), "someone@example.com");
      rig.ok("cancel", NAME);
      rig.awaitRest(NAME, TaskState.CANCELLED);
      rig.awaitQuiet();
      return new Prototype(vm, running, objects(buckets));
    }
  }

  /** A report is signed over its name, so each machine writes its own. */
  private static List<Stored> objects(Buckets buckets) {
    return buckets.bucketNames().stream()
        .flatMap(bucket -> buckets.listAll(new ObjectUri(bucket, "")).stream())
        .filter(info -> info.uri().name().contains(NAME))
        .filter(info -> !info.uri().name().startsWith("reports/"))
        .map(
            info ->
                new Stored(info, new String(buckets.read(info.uri()).orElseThrow().bytes(), UTF_8)))
        .toList();
  }

  VmName machineOf(String task) {
    VmName name = vm.name();
    return new VmName(name.project(), name.zone(), name.name().replace(NAME, task));
  }

  void copyRunning(LocalCloud cloud, String task) {
    String user = LocalCloud.DEPLOYMENT.functionAccount();
    String id = cloud.compute().insert(vm.withName(machineOf(task)), user, "").targetId();
    copy(running, cloud, text -> text.replace(NAME, task).replace(vm.id(), id));
  }

  void copyFinished(LocalCloud cloud, String task) {
    copy(finished, cloud, text -> text.replace(NAME, task));
  }

  private static void copy(List<Stored> objects, LocalCloud cloud, UnaryOperator<String> rename) {
    for (Stored object : objects) {
      Map<String, String> metadata = new HashMap<>(object.info().metadata());
      metadata.replaceAll((key, value) -> rename.apply(value));
      ObjectUri uri = object.info().uri();
      cloud
          .buckets()
          .write(
              new ObjectUri(uri.bucket(), rename.apply(uri.name())),
              rename.apply(object.text()).getBytes(UTF_8),
              metadata,
              ObjectStore.ANY);
    }
  }
}
