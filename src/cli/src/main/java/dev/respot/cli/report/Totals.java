package dev.respot.cli.report;

import static java.util.Comparator.comparingLong;

import dev.respot.base.Durations;
import dev.respot.machine.Capacity;
import dev.respot.record.AttemptSummary;
import dev.respot.record.Change;
import dev.respot.view.CostSummary;
import dev.respot.view.Formats;
import dev.respot.view.TimeBreakdown;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** The report's figures over all its tasks, in words. {@code cost} is empty without prices. */
record Totals(List<Share> hours, String cost, String saving, List<ZoneRow> zones) {
  /** {@code width} is its percentage of the whole bar. */
  record Share(String kind, String name, String time, String width) {}

  /** {@code width} is its percentage of the most preemptions in any zone. */
  record ZoneRow(String name, long preemptions, String width, String spot, long refusals) {}

  private static final class Tally {
    long preemptions;
    long refusals;
    Duration spot = Duration.ZERO;
  }

  static Totals of(List<TimeBreakdown> tasks) {
    List<CostSummary> costs =
        tasks.stream().map(each -> each.task().cost()).filter(CostSummary::priced).toList();
    double cost = costs.stream().mapToDouble(its -> its.usage().usd()).sum();
    double saved =
        costs.stream().filter(CostSummary::compared).mapToDouble(CostSummary::savedUsd).sum();
    String saving =
        "%s (%d%%) saved against on-demand%s"
            .formatted(
                Formats.usd(saved),
                cost + saved > 0 ? Math.round(100 * saved / (cost + saved)) : 0,
                costs.size() == tasks.size()
                    ? ""
                    : ", for the " + Formats.count(costs.size(), "task") + " with prices");
    return new Totals(hours(tasks), costs.isEmpty() ? "" : Formats.usd(cost), saving, zones(tasks));
  }

  private static List<Share> hours(List<TimeBreakdown> tasks) {
    Duration spot = sum(tasks, each -> each.task().cost().usage().spot());
    Duration onDemand = sum(tasks, each -> each.task().cost().usage().onDemand());
    Duration waiting = sum(tasks, TimeBreakdown::waiting);
    Duration whole = spot.plus(onDemand).plus(waiting);
    return List.of(
        share("spot", "On Spot", spot, whole),
        share("demand", "On demand", onDemand, whole),
        share("waiting", "Waiting", waiting, whole),
        share("lost", "Lost", sum(tasks, TimeBreakdown::lost), whole));
  }

  private static Share share(String kind, String name, Duration time, Duration whole) {
    return new Share(
        kind,
        name,
        inHours(time),
        Timeline.percent(100.0 * time.toMillis() / Math.max(1, whole.toMillis())));
  }

  /** Machines are paid for by the hour, so days would only need converting. */
  private static String inHours(Duration time) {
    return time.toDays() == 0
        ? Durations.format(time)
        : String.format(Locale.ROOT, "%,dh", time.plusMinutes(30).toHours());
  }

  private static List<ZoneRow> zones(List<TimeBreakdown> tasks) {
    Map<String, Tally> zones = new TreeMap<>();
    for (TimeBreakdown each : tasks) {
      for (AttemptSummary attempt : each.task().attempts()) {
        Tally tally = zones.computeIfAbsent(attempt.zone().name(), zone -> new Tally());
        tally.preemptions += attempt.wasPreempted() ? 1 : 0;
        if (attempt.capacity() == Capacity.SPOT) {
          tally.spot = tally.spot.plus(attempt.held(each.task().now()));
        }
      }
      for (Change refusal : each.task().history().refusals()) {
        if (refusal.placement() != null) {
          zones.computeIfAbsent(refusal.placement().zone().name(), zone -> new Tally()).refusals++;
        }
      }
    }
    long most = zones.values().stream().mapToLong(tally -> tally.preemptions).reduce(1, Math::max);
    return zones.entrySet().stream()
        .map(zone -> row(zone.getKey(), zone.getValue(), most))
        .sorted(comparingLong(ZoneRow::preemptions).reversed())
        .toList();
  }

  private static ZoneRow row(String zone, Tally tally, long most) {
    return new ZoneRow(
        zone,
        tally.preemptions,
        Timeline.percent(100.0 * tally.preemptions / most),
        inHours(tally.spot),
        tally.refusals);
  }

  private static Duration sum(List<TimeBreakdown> tasks, Function<TimeBreakdown, Duration> part) {
    return tasks.stream().map(part).reduce(Duration.ZERO, Duration::plus);
  }
}
