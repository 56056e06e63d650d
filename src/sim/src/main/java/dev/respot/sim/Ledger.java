package dev.respot.sim;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.agent.Orders;
import dev.respot.backend.Boot;
import dev.respot.backend.Unit;
import dev.respot.cloud.ObjectUri;
import dev.respot.machine.MachineSpec;
import dev.respot.task.TaskId;
import dev.respot.termination.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What truly happened, kept apart from the model and from respot's records. It checks the rules
 * that must hold at the moment when a command starts.
 */
final class Ledger {
  private static final Pattern SAVE = Pattern.compile("((.*/)step-(\\d+)/)\\w+");

  private final Map<String, Run> runs = new HashMap<>();
  private final Map<String, Run> latestRun = new HashMap<>();
  private final Map<ObjectUri, TreeSet<Long>> saves = new HashMap<>();
  private final Map<String, List<Reason>> happened = new HashMap<>();
  private final Map<String, Request> sent = new TreeMap<>();
  private final Map<ObjectUri, Set<Long>> stepsAskedFor = new HashMap<>();
  private final Set<ObjectUri> neverToPrune = new HashSet<>();
  private final Set<String> arrived = new HashSet<>();

  private BiConsumer<TaskId, Run> onStart = (task, run) -> {};

  /** What a create asks for, and as whom. */
  record Request(MachineSpec machine, String serviceAccount, String reportKey) {}

  /** One attempt's command. */
  static final class Run {
    final String label;
    final @Nullable ObjectUri checkpoints;
    final long fromStep;
    private final List<String> units;
    private final int members;
    private final Map<Integer, Object> active = new HashMap<>();
    private final Set<Integer> succeeded = new HashSet<>();
    private final Set<String> startedOn = new HashSet<>();
    @Nullable Reason crash;

    private Run(String label, Orders orders) {
      this.label = label;
      this.checkpoints = Training.savesIn(orders);
      this.units = orders.seats().stream().map(Orders.Seat::unit).toList();
      this.members = orders.members();
      this.fromStep = orders.resume() == null ? 0 : requireNonNull(orders.resume().step());
    }

    void crashed(boolean outOfMemory) {
      crash = outOfMemory ? Reason.OUT_OF_MEMORY : Reason.COMMAND_FAILED;
    }

    void ended(int member, Object agent, boolean success) {
      if (active.remove(member, agent) && success) {
        succeeded.add(member);
      }
    }

    boolean isActive() {
      return !active.isEmpty();
    }

    boolean succeeded() {
      return succeeded.size() == members;
    }
  }

  /** Hears of each member's start. */
  void onStart(BiConsumer<TaskId, Run> listener) {
    onStart = listener;
  }

  /** The steps that are whole below this root. */
  NavigableSet<Long> saves(ObjectUri root) {
    return saves.computeIfAbsent(root, any -> new TreeSet<>());
  }

  void happened(String unit, Reason reason) {
    happened.computeIfAbsent(unit, any -> new ArrayList<>()).add(reason);
  }

  List<Reason> happenedTo(String unit) {
    return happened.getOrDefault(unit, List.of());
  }

  /** A borrowed machine needs no settling: at worst it runs, as its owner wanted. */
  void requestSent(Unit unit, Request request) {
    if (!unit.borrowed() && !sent.computeIfAbsent(unit.name(), any -> request).equals(request)) {
      throw new Violation("the request for " + unit.name() + " changed when it was repeated");
    }
  }

  Optional<Request> requestFor(String unit) {
    return Optional.ofNullable(sent.get(unit));
  }

  /** A person has asked to go back to that step, so the saves after it may be passed over. */
  void askedFor(ObjectUri root, long step) {
    stepsAskedFor.computeIfAbsent(root, any -> new HashSet<>()).add(step);
  }

  /** The save was made by a task that keeps them all. */
  void neverPrune(ObjectUri save) {
    neverToPrune.add(save);
  }

  /** A task with {@code keep} may have taken over the folder. */
  void mayPrune(ObjectUri root) {
    neverToPrune.removeIf(save -> save.toString().startsWith(root.toString()));
  }

  /** Rule 3: a checkpoint goes only under the user's own {@code keep}. */
  void deleted(ObjectUri object) {
    Matcher save = SAVE.matcher(object.toString());
    if (save.matches()) {
      NavigableSet<Long> whole = saves(ObjectUri.parse(save.group(2)));
      long step = Long.parseLong(save.group(3));
      if (neverToPrune.contains(ObjectUri.parse(save.group(1)))
          || (whole.remove(step) && whole.isEmpty())) {
        throw new Violation("respot deleted " + object + ", which the task keeps");
      }
    }
  }

  /** A person has had the folder deleted. */
  void discarded(ObjectUri object) {
    Matcher save = SAVE.matcher(object.toString());
    if (save.matches()) {
      neverToPrune.remove(ObjectUri.parse(save.group(1)));
      saves(ObjectUri.parse(save.group(2))).remove(Long.parseLong(save.group(3)));
    }
  }

  void requestArrived(Unit unit) {
    arrived.add(unit.name());
  }

  /** Rule 1: a request whose outcome was unknown is repeated until the cloud has answered it. */
  void checkRequestsSettled() {
    List<String> open = sent.keySet().stream().filter(unit -> !arrived.contains(unit)).toList();
    if (!open.isEmpty()) {
      throw new Violation("respot gave up on requests that it could not know the fate of: " + open);
    }
  }

  Optional<Run> run(ObjectUri orders, int attempt) {
    return Optional.ofNullable(runs.get(orders + "#" + attempt));
  }

  Run started(Boot boot, Orders orders, int member, ModelAgent agent) {
    // Two tasks in one folder are two trainers as well.
    String task =
        requireNonNullElse(
                Training.savesIn(orders), boot.orders().bucket() + "/" + boot.task().name())
            .toString();
    String label = boot.orders() + "#" + orders.attempt();
    Run last = latestRun.get(task);
    if (last == null || !last.label.equals(label)) {
      if (last != null && !last.active.isEmpty()) {
        throw new Violation("two trainers: " + label + " started while " + last.label + " runs");
      } else if (runs.containsKey(label)) {
        throw new Violation(label + " started after a later attempt had");
      }
      last = new Run(label, orders);
      checkResume(last);
      runs.put(label, last);
      latestRun.put(task, last);
    }
    if (last.active.put(member, agent) != null
        || !last.startedOn.add(agent.unit() + "/" + member)) {
      throw new Violation("two trainers: worker " + member + " of " + label + " started twice");
    }
    onStart.accept(boot.task(), last);
    return last;
  }

  /** To respot, peers that crash beside a frozen member are the user's program failing. */
  boolean hasHungMember(List<String> units) {
    return units.stream().anyMatch(unit -> happenedTo(unit).contains(Reason.STALLED));
  }

  private void checkResume(Run run) {
    if (run.checkpoints == null) {
      return;
    }
    NavigableSet<Long> whole = saves(run.checkpoints);
    if (run.fromStep != 0 && !whole.contains(run.fromStep)) {
      throw new Violation(run.label + " resumed from step " + run.fromStep + ", which is torn");
    }
    // What lies past a step that a person went back to is given up, even if that step then fails.
    long last =
        stepsAskedFor.getOrDefault(run.checkpoints, Set.of()).stream()
            .min(Long::compare)
            .orElse(Long.MAX_VALUE);
    for (long newer : whole.subSet(run.fromStep, false, Math.max(last, run.fromStep), true)) {
      long crashes =
          runs.values().stream()
              .filter(
                  old ->
                      run.checkpoints.equals(old.checkpoints)
                          && old.fromStep == newer
                          && (old.crash != null || hasHungMember(old.units)))
              .count();
      if (crashes < 2) {
        throw new Violation(
            run.label + " resumed from step " + run.fromStep + ", though " + newer + " is whole");
      }
    }
  }
}
