package dev.respot.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.respot.agent.Orders;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloud.Messages.Topic;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.cloudmodel.BatchJobs;
import dev.respot.cloudmodel.Buckets;
import dev.respot.cloudmodel.Compute;
import dev.respot.cloudmodel.Guest;
import dev.respot.cloudmodel.JobSets;
import dev.respot.cloudmodel.Pace;
import dev.respot.cloudmodel.Pod;
import dev.respot.cloudmodel.Stock;
import dev.respot.cloudmodel.Tpus;
import dev.respot.cloudmodel.Vm;
import dev.respot.cloudmodel.VmName;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import dev.respot.sim.backend.ModelEvents;
import dev.respot.sim.backend.ModelGke;
import dev.respot.task.TaskId;
import dev.respot.termination.MachineEvent;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One simulated project: the model of the cloud, its machines' agents, and its deployments. */
final class World implements AutoCloseable {
  static final String PROJECT = "simulated";
  static final List<Zone> ZONES =
      Stream.of("us-central1-a", "us-central1-b", "us-east4-a").map(Zone::new).toList();
  private static final Pace PACE =
      new Pace(Duration.ofSeconds(20), Duration.ofSeconds(12), Duration.ofSeconds(15));
  private static final Pattern PRUNED_FOLDER = Pattern.compile("\"(gs://runs/[^\"]*/)\"");
  private static final int MAX_TRACE_LINES = 5000;

  final VirtualTime time = new VirtualTime();
  final Ledger ledger = new Ledger();
  final Bill bill = new Bill();
  final Stock stock = new Stock();
  final HandlerThreads threads = new HandlerThreads(time);
  final Buckets buckets = new Buckets(time, (old, current) -> changed(current));
  final PostedOrders orders = new PostedOrders(buckets);
  final List<Installation> installations = new ArrayList<>();
  final List<ModelAgent> agents = new ArrayList<>();
  final SeededRandom random;
  final Sabotage sabotage;
  final Network network;
  final ModelCatalog catalog;
  final Compute compute;
  final Tpus tpus;
  final BatchJobs batch;
  final JobSets jobSets;

  /** Messages that are never delivered, besides those that chance loses. */
  Predicate<Message> loses = message -> false;

  /** Comes before each of a handler's calls to the buckets, and may fail or stall it. */
  BiConsumer<FaultyStore.Access, ObjectUri> beforeStoreCall = (access, uri) -> {};

  /** Comes before each of a handler's calls to a backend, and may fail it. */
  Consumer<FaultyBackend.Call> beforeBackendCall = call -> {};

  /** Records that look as if a later release had written them. */
  final Set<ObjectUri> ofNewerRelease = new HashSet<>();

  boolean deniesChangesTopic;
  boolean toleratesDamage;
  int maxRecordBytes = 24 << 10;

  /** Above the waits of a gang for its last member, or of a move for its checkpoint. */
  Duration maxIdle = Duration.ofMinutes(50);

  /** For how long in all respot could not look at some machines, or did not know of them. */
  Duration unwatched = Duration.ZERO;

  private final Deque<Map.Entry<Instant, String>> trace = new ArrayDeque<>();
  private final Map<Ledger.Run, Training> trainings = new HashMap<>();
  private boolean machineIsWriting;

  World(SeededRandom random, Sabotage sabotage) {
    this.random = random;
    this.sabotage = sabotage;
    network = new Network(random, threads, this::trace, new AtomicLong());
    catalog = new ModelCatalog(network);
    compute =
        new Compute(
            time, stock, this::boot, PACE, operation -> announce(ModelEvents.of(operation)));
    tpus =
        new Tpus(
            time,
            stock,
            this::boot,
            PACE,
            (request, slice, method) -> announceChange(request.name()));
    batch = new BatchJobs(time, stock, this::boot, PACE, job -> announceChange(job.name()));
    jobSets =
        new JobSets(
            time, stock, this::boot, PACE, (pod, reason) -> announceChange(pod.set().name()));
    buckets.enforceWriteLimit(() -> !machineIsWriting && random.fires(Fault.WRITE_LIMIT));
  }

  Installation install(String name) {
    Installation installation = new Installation(this, name);
    installations.add(installation);
    return installation;
  }

  void trace(String line) {
    trace.add(Map.entry(time.instant(), line));
    if (trace.size() > MAX_TRACE_LINES) {
      trace.remove();
    }
  }

  String traced() {
    return trace.stream()
        .map(line -> line.getKey().toString().substring(11, 19) + "  " + line.getValue())
        .collect(joining("\n"));
  }

  /** Preempts the unit of that name, whatever its kind, if it is running on Spot. */
  void preempt(String unit) {
    Predicate<VmName> named = name -> name.name().equals(unit);
    boolean ended =
        compute.all().stream()
                .anyMatch(
                    vm ->
                        named.test(vm.name())
                            && vm.capacity() == Capacity.SPOT
                            && compute.end(vm.name(), Compute.SystemEnd.PREEMPTED))
            || tpus.all().stream()
                .map(Tpus.Resource::request)
                .anyMatch(
                    tpu ->
                        named.test(tpu.name())
                            && tpu.capacity() == Capacity.SPOT
                            && tpus.preempt(tpu.name(), random.random.nextInt(tpu.slices())))
            || (batch.get(unit).filter(job -> job.capacity() == Capacity.SPOT).isPresent()
                && batch.end(unit, BatchJobs.PREEMPTED));
    if (ended) {
      happened(unit, Reason.PREEMPTED);
    }
    List<Pod> pods = jobSets.podsOf(unit).stream().filter(Pod::isOnSpot).toList();
    if (!pods.isEmpty()) {
      disrupt(random.pick(pods), Pod.Trouble.NODE_SHUTDOWN);
    }
  }

  void disrupt(Pod pod, Pod.Trouble trouble) {
    String unit = pod.set().name().name();
    if (jobSets.disrupt(pod.name(), trouble)) {
      happened(unit, ModelGke.reasonFor(trouble));
      if (pod.group().isReplaced()) {
        agents.stream().filter(head -> head.unit().equals(unit)).forEach(ModelAgent::loseSlice);
      }
    }
  }

  /** A Spot VM that a user made, and that stays when it is preempted. */
  Vm createOwnVm(String name, Map<String, String> labels) {
    Vm vm = Vm.wanted(new VmName(PROJECT, ZONES.get(0), name), Capacity.SPOT, labels, Map.of());
    compute.insert(vm.withDeletesItself(false), "user", "");
    return vm;
  }

  void happened(String unit, Reason reason) {
    ledger.happened(unit, reason);
    trace("the cloud: " + unit + " is " + reason);
  }

  /** Every unit that exists, of any kind. */
  List<String> units() {
    return Stream.of(
            compute.all().stream().map(Vm::name),
            tpus.all().stream().map(tpu -> tpu.request().name()),
            batch.all().stream().map(BatchJobs.Job::name),
            jobSets.all().stream().map(set -> set.request().name()),
            jobSets.pods().stream().map(pod -> pod.set().name()))
        .flatMap(names -> names.map(VmName::name))
        .distinct()
        .toList();
  }

  /** A machine's write. The agent repeats a refused one, so here it simply lands. */
  void put(ObjectUri uri, byte[] bytes, Map<String, String> metadata) {
    machineIsWriting = true;
    buckets.write(uri, bytes, metadata, ObjectStore.ANY);
    machineIsWriting = false;
  }

  Training training(Ledger.Run run, TaskId task, Orders given) {
    return trainings.computeIfAbsent(run, any -> new Training(this, task, given, run));
  }

  void announce(MachineEvent event) {
    Message message = new Message(Json.bytes(event), Map.of());
    installations.forEach(each -> each.messages.publish(Topic.EVENTS, message));
  }

  private void announceChange(VmName unit) {
    announce(
        MachineEvent.other("changed").withKind(MachineEvent.Kind.CHANGED).withJob(unit.name()));
  }

  private Guest boot(Guest.Host host) {
    if (host.script().isEmpty()) {
      return new OwnWork(this, host);
    }
    agents.removeIf(ModelAgent::isSilent);
    ModelAgent agent = new ModelAgent(this, host);
    agents.add(agent);
    return agent;
  }

  private void changed(Buckets.@Nullable Stored written) {
    if (written == null) {
      return;
    }
    ObjectUri uri = written.info().uri();
    if (uri.name().startsWith("tasks/") && written.info().size() > maxRecordBytes) {
      throw new Violation(uri + " has grown to " + written.info().size() + " bytes");
    } else if (uri.name().startsWith("tasks/")) {
      String text = new String(written.data().read(0, maxRecordBytes), UTF_8);
      Matcher pruned = PRUNED_FOLDER.matcher(text);
      if (text.contains("\"keep\":") && pruned.find()) {
        ledger.mayPrune(ObjectUri.parse(pruned.group(1)));
      }
    } else if (uri.name().startsWith("orders/")) {
      orders.written(uri, Json.read(written.data().read(0, Integer.MAX_VALUE), Orders.class, uri));
    } else if (uri.name().startsWith("reports/")) {
      Message notification =
          new Message(new byte[0], Map.of("bucketId", uri.bucket(), "objectId", uri.name()));
      installations.stream()
          .filter(each -> each.settings.deployment().machinesBucket().bucket().equals(uri.bucket()))
          .forEach(each -> each.messages.publish(Topic.EVENTS, notification));
    }
  }

  @Override
  public void close() {
    threads.close();
  }
}
