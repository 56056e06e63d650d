package dev.respot.sim;

import static java.util.Objects.requireNonNull;

import dev.respot.agent.Orders;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.TaskId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One attempt's command, across its members. It advances only while all of them run, and saves each
 * step as a data file and then a marker. The task's {@code env} sets its nature:
 *
 * <ul>
 *   <li>{@code STEPS}, and {@code STEP_SECONDS}
 *   <li>{@code BUG}: the exit code with which it dies before step {@code BUG_AT}; {@code OOM} to
 *       run out of memory, {@code HANG} to stop saving; only in attempts up to {@code BUG_UNTIL}
 *   <li>{@code KEEP}: {@code all}, unless the task has {@code checkpoints.keep}
 *   <li>{@code PEERS}: whether they {@code crash} or {@code wait} when a member is lost
 * </ul>
 */
final class Training {
  private static final Duration SAVE_TIME = Duration.ofSeconds(5);
  private static final byte[] CONTENT = {1};

  private final World world;
  private final Orders orders;
  private final Ledger.Run run;
  private final Map<Integer, ModelAgent> running = new TreeMap<>();

  /** Null for a trainer that writes straight to the bucket. */
  private final @Nullable ModelMirror mirror;

  private long step;
  private boolean finished;

  /** Counts changes of membership, so that work begun before one is dropped. */
  private int turn;

  Training(World world, TaskId task, Orders orders, Ledger.Run run) {
    this.world = world;
    this.orders = orders;
    this.run = run;
    this.step = run.fromStep;
    mirror =
        savesIn(orders) == null || orders.localDir() == null
            ? null
            : new ModelMirror(world, task, orders);
  }

  void join(int member, ModelAgent agent) {
    running.put(member, agent);
    turn++;
    if (finished) {
      world.time.after(Duration.ofSeconds(1), () -> agent.exit(0, null));
    } else if (running.size() == orders.members()) {
      takeStep();
    }
  }

  void leave(int member) {
    if (running.remove(member) != null && !finished) {
      turn++;
      losePeer();
    }
  }

  void losePeer() {
    if (!finished && setting("PEERS", "crash").equals("crash")) {
      running
          .values()
          .forEach(peer -> world.time.after(world.random.seconds(0, 3), () -> peer.exit(1, null)));
    }
  }

  private void takeStep() {
    String bug =
        orders.attempt() <= number("BUG_UNTIL", Integer.MAX_VALUE)
                && step + 1 >= number("BUG_AT", 1)
            ? setting("BUG", "")
            : "";
    if (step >= number("STEPS", 3)) {
      later(Duration.ofSeconds(1), this::finish);
    } else if (bug.isEmpty()) {
      later(Duration.ofSeconds(number("STEP_SECONDS", 90)).minus(SAVE_TIME), this::beginSave);
    } else if (!bug.equals("HANG")) {
      later(
          Duration.ofSeconds(10),
          () -> {
            run.crashed(bug.equals("OOM"));
            requireNonNull(running.get(0))
                .exit(
                    bug.equals("OOM") ? 137 : Integer.parseInt(bug),
                    bug.equals("OOM") ? "the kernel killed it" : null);
          });
    }
  }

  /** The model's trainer saves only where the task says. */
  static @Nullable ObjectUri savesIn(Orders orders) {
    return orders.automatic() ? null : orders.checkpoints();
  }

  private void beginSave() {
    ObjectUri root = savesIn(orders);
    if (root == null) {
      step++;
      later(SAVE_TIME, this::takeStep);
      return;
    }
    String name = "step-" + (step + 1) + "/";
    ObjectUri folder = root.resolve(name);
    world.buckets.delete(folder.resolve("DONE"), ObjectStore.ANY);
    world.ledger.saves(root).remove(step + 1);
    if (mirror != null) {
      mirror.write(List.of(name + "data", name + "DONE"));
    }
    upload(root, name + "data");
    later(
        SAVE_TIME,
        () -> {
          upload(root, name + "DONE");
          world.ledger.saves(root).add(++step);
          if (setting("KEEP", "all").equals("all")) {
            world.ledger.neverPrune(folder);
          }
          takeStep();
        });
    if (world.random.fires(Fault.PREEMPTION_WHILE_SAVING)) {
      world.preempt(world.random.pick(List.copyOf(running.values())).unit());
    }
  }

  private void upload(ObjectUri root, String path) {
    if (mirror == null) {
      world.put(root.resolve(path), CONTENT, Map.of());
    } else {
      mirror.upload(path);
    }
  }

  private void finish() {
    finished = true;
    List<ModelAgent> members = List.copyOf(running.values());
    members.forEach(
        agent -> world.time.after(world.random.seconds(0, 4), () -> agent.exit(0, null)));
    if (world.random.fires(Fault.PREEMPTION_AFTER_SUCCESS)) {
      world.time.after(
          world.random.seconds(0, 12), () -> world.preempt(world.random.pick(members).unit()));
    }
  }

  private void later(Duration delay, Runnable work) {
    int began = turn;
    world.time.after(
        delay,
        () -> {
          if (turn == began) {
            work.run();
          }
        });
  }

  private String setting(String name, String otherwise) {
    return orders.program().env().getOrDefault(name, otherwise);
  }

  private int number(String name, int otherwise) {
    return Integer.parseInt(setting(name, Integer.toString(otherwise)));
  }
}
