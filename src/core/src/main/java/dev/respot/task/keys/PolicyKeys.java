package dev.respot.task.keys;

import dev.respot.cloud.Capacity;
import dev.respot.cloud.Durations;
import dev.respot.task.AdoptedSpec;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.GkeSpec;
import dev.respot.task.MachineSpec;
import dev.respot.task.Policy;
import dev.respot.task.PolicyBuilder;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Field.Section;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads {@code policy}. */
public final class PolicyKeys {
  private static final int MOST = 1_000_000;
  private static final Duration LONGEST_QUEUE = Duration.ofDays(30);

  private static final Policy.Elastic KEEP_RUNNING =
      new Policy.Elastic(
          true, Policy.Elastic.DEFAULT.waitLimit(), Policy.Elastic.DEFAULT.maxFailedPauses());

  private PolicyKeys() {}

  public static Section section(Section task) {
    return task.get("policy")
        .map(
            field ->
                field.section(
                    "capacity",
                    "fallback",
                    "onDemandAfter",
                    "maxFailures",
                    "maxFaults",
                    "maxPreemptionsWithoutProgress",
                    "retryExitCodes",
                    "noCheckpointFor",
                    "idleGpuFor",
                    "onStop",
                    "maxOnDemandHours",
                    "maxRunTime",
                    "maxSetupTime",
                    "maxQueueTime",
                    "keepFailedFor",
                    "elastic"))
        .orElse(new Section(task.owner(), Map.of()));
  }

  public static Policy read(
      Section keys, MachineSpec machine, @Nullable CheckpointSpec checkpoints, boolean isPlanned) {
    PolicyBuilder policy = PolicyBuilder.builder(Policy.DEFAULT);
    if (isPlanned) {
      // The cost policy knows better than the default triggers, though not than the user's own.
      policy.onDemandAfterPreemptions(null).onDemandAfterWaiting(null);
    }
    readCapacity(keys, machine, policy);
    keys.get("onDemandAfter").ifPresent(after -> readTriggers(after, policy));
    keys.get("maxFailures").ifPresent(most -> policy.maxFailures(most.number(0, MOST)));
    keys.get("maxFaults").ifPresent(most -> policy.maxFaults(most.number(0, MOST)));
    keys.get("maxPreemptionsWithoutProgress")
        .ifPresent(most -> policy.maxPreemptionsWithoutProgress(most.number(1, MOST)));
    keys.get("retryExitCodes")
        .map(codes -> codes.items(255).stream().map(code -> code.number(1, 255)).toList())
        .ifPresent(policy::retryExitCodes);
    keys.get("noCheckpointFor")
        .ifPresent(limit -> policy.noCheckpointFor(stallLimit(limit, checkpoints)));
    keys.get("idleGpuFor").ifPresent(limit -> policy.idleGpuFor(limit.positiveDuration()));
    keys.get("onStop")
        .map(choice -> choice.oneOf(List.of("pause", "relaunch")).toUpperCase(Locale.ROOT))
        .ifPresent(choice -> policy.onStop(Policy.OnStop.valueOf(choice)));
    keys.get("maxOnDemandHours")
        .ifPresent(
            hours ->
                policy.maxOnDemandTime(Duration.ofMillis(Math.round(hours.decimal() * 3_600_000))));
    keys.get("maxRunTime").ifPresent(limit -> policy.maxRunTime(limit.positiveDuration()));
    keys.get("maxSetupTime").ifPresent(limit -> policy.maxSetupTime(limit.positiveDuration()));
    keys.get("maxQueueTime").ifPresent(limit -> policy.maxQueueTime(queueLimit(limit, isPlanned)));
    keys.get("keepFailedFor").ifPresent(time -> policy.keepFailedFor(time.duration()));
    if (isElastic(keys)) {
      policy.elastic(elastic(keys.get("elastic").orElseThrow(), machine, checkpoints));
    } else if (GkeSpec.pathwaysOf(machine).filter(it -> it.elasticSlices() > 0).isPresent()) {
      if (keys.get("elastic").isPresent()) {
        throw keys.require("elastic", "true")
            .error("gke.pathways.elasticSlices asks for the opposite; remove one of them");
      }
      policy.elastic(KEEP_RUNNING);
    }
    return policy.build();
  }

  public static boolean isElastic(Section keys) {
    return keys.get("elastic").filter(field -> !field.isScalar() || field.bool()).isPresent();
  }

  /** What Google would refuse is refused here, but a default never is. */
  private static void readCapacity(Section keys, MachineSpec machine, PolicyBuilder policy) {
    Optional<Field> asksForFallback = keys.get("fallback").or(() -> keys.get("onDemandAfter"));
    // A reservation is paid for whether it is used or not.
    boolean prefersReserved = machine.reserved().isPresent() && asksForFallback.isEmpty();
    String choice =
        keys.get("capacity")
            .map(field -> field.oneOf(List.of("spot-first", "spot", "on-demand", "flex-start")))
            .orElse(prefersReserved ? "on-demand" : "spot-first");
    String fallbackName =
        keys.get("fallback")
            .map(field -> field.oneOf(List.of("on-demand", "flex-start")))
            .orElse("on-demand");
    boolean spot = choice.startsWith("spot");
    Capacity fallback =
        (spot ? fallbackName : choice).equals("on-demand")
            ? Capacity.ON_DEMAND
            : Capacity.FLEX_START;
    if (asksForFallback.isPresent() && !choice.equals("spot-first")) {
      throw asksForFallback
          .get()
          .error("has no effect with capacity: %s; remove one of them", choice);
    }
    Field place = asksForFallback.or(() -> keys.get("capacity")).orElse(keys.owner());
    if (spot && !machine.offers(Capacity.SPOT)) {
      throw place.error(
          "%s has no Spot form; %s, or choose another type",
          machine.describe(),
          machine.offers(Capacity.ON_DEMAND)
              ? "set policy.capacity to on-demand"
              : "name its reservation");
    } else if ((asksForFallback.isPresent() || !spot) && !machine.offers(fallback)) {
      throw place.error(
          "%s has no %s form; %s",
          machine.describe(), fallback.words(), otherWay(machine, fallback));
    }
    if (machine.reserved().isPresent()
        && (choice.equals("spot") || fallback != Capacity.ON_DEMAND)) {
      throw place.error("only on-demand machines can take the reservation; remove one of them");
    }
    policy
        .spot(spot)
        .fallback(choice.equals("spot") || !machine.offers(fallback) ? null : fallback);
  }

  private static String otherWay(MachineSpec machine, Capacity lacking) {
    if (machine instanceof AdoptedSpec) {
      return "allow respot to switch it to on-demand, with allowEdits: true";
    }
    return lacking == Capacity.ON_DEMAND && machine.offers(Capacity.FLEX_START)
        ? "use flex-start instead, with policy.fallback: flex-start"
        : "remove this key";
  }

  /** A user who names one trigger means that one alone. */
  private static void readTriggers(Field field, PolicyBuilder policy) {
    Section after = field.section("preemptions", "noCapacityFor");
    policy.onDemandAfterPreemptions(
        after.get("preemptions").map(count -> count.number(0, MOST)).orElse(null));
    policy.onDemandAfterWaiting(after.get("noCapacityFor").map(Field::duration).orElse(null));
  }

  private static Duration queueLimit(Field field, boolean isPlanned) {
    Duration limit = field.positiveDuration();
    if (isPlanned) {
      throw field.error(
          "the cost policy decides how long a task with a deadline waits; remove this");
    } else if (limit.compareTo(LONGEST_QUEUE) > 0) {
      throw field.error("the most is %s", Durations.format(LONGEST_QUEUE));
    }
    return limit;
  }

  private static Duration stallLimit(Field field, @Nullable CheckpointSpec checkpoints) {
    if (checkpoints == null) {
      throw field.error("respot cannot see checkpoints; remove checkpoints: false");
    }
    return field.positiveDuration();
  }

  private static Policy.Elastic elastic(
      Field field, MachineSpec machine, @Nullable CheckpointSpec checkpoints) {
    boolean isPathways = GkeSpec.pathwaysOf(machine).isPresent();
    if (machine instanceof GkeSpec && !isPathways) {
      throw field.error(
          "a JobSet is lost whole unless it has gke.pathways; add that, or remove this");
    } else if (!isPathways && machine.machines() == 1) {
      throw field.error("one machine has no survivors; remove this, or set vm.count or tpu.slices");
    }
    Policy.Elastic usual = isPathways ? KEEP_RUNNING : Policy.Elastic.DEFAULT;
    if (field.isScalar()) {
      return usual;
    }
    Section keys = field.section("keepRunning", "waitLimit", "maxFailedPauses");
    boolean keepRunning = keys.get("keepRunning").map(Field::bool).orElse(isPathways);
    if (isPathways && !keepRunning) {
      throw field.error("Pathways' command always keeps running; remove keepRunning");
    } else if (!isPathways
        && keepRunning
        && checkpoints != null
        && checkpoints.localDir() != null
        && !checkpoints.isAutomatic()) {
      throw field.error(
          "a runtime that resumes by itself must read the bucket; remove checkpoints.localDir");
    }
    return new Policy.Elastic(
        keepRunning,
        keys.get("waitLimit").map(Field::positiveDuration).orElse(usual.waitLimit()),
        keys.get("maxFailedPauses")
            .map(most -> most.number(0, MOST))
            .orElse(usual.maxFailedPauses()));
  }
}
