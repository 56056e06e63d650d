package dev.respot.cli.render;

import dev.respot.backtest.Backtest;
import dev.respot.backtest.Job;
import dev.respot.backtest.Market;
import dev.respot.backtest.Schedule;
import dev.respot.backtest.Strategy;
import dev.respot.backtest.Trace;
import dev.respot.base.Durations;
import dev.respot.cli.terminal.Terminal;
import dev.respot.machine.Capacity;
import dev.respot.view.Formats;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** A backtest for people: respot beside two baselines, and for a single start its reasons. */
public record BacktestText(Market market, Job job, List<Integer> starts) {
  public void print(Terminal terminal, int fallbackAfter) {
    List<Schedule> respot = play(Strategy.respot());
    List<Schedule> onDemand = play(Strategy.alwaysOnDemand());
    double onDemandUsd = mean(onDemand, schedule -> schedule.usd(market, job));
    Table table = new Table("POLICY", "COST", "SAVING", "TOOK", "ON DEMAND", "LAUNCHES");
    addRow(table, "respot", respot, onDemandUsd);
    addRow(
        table,
        "fallback after " + Formats.count(fallbackAfter, "preemption"),
        play(Strategy.fallbackAfter(fallbackAfter)),
        onDemandUsd);
    addRow(table, "always on-demand", onDemand, onDemandUsd);

    terminal.say(
        "%s of work %s, in %s: %s."
            .formatted(
                Durations.format(job.work()),
                job.deadline() == null
                    ? "with no deadline"
                    : "within " + Durations.format(job.deadline()),
                Formats.count(market.traces().size(), "zone"),
                starts.size() == 1
                    ? "from tick " + starts.get(0)
                    : "the mean of " + starts.size() + " starts"));
    terminal.say("");
    table.print(terminal);
    if (starts.size() == 1) {
      terminal.say("");
      reasons(respot.get(0)).print(terminal);
    }
  }

  private List<Schedule> play(Strategy strategy) {
    return starts.stream().map(start -> Backtest.run(market, job, start, strategy)).toList();
  }

  private void addRow(Table table, String name, List<Schedule> schedules, double onDemandUsd) {
    double usd = mean(schedules, schedule -> schedule.usd(market, job));
    table.add(
        name,
        String.format(Locale.ROOT, "$%.2f", usd),
        Math.round(100 * (1 - usd / onDemandUsd)) + "%",
        hours(mean(schedules, Schedule::ticksTaken)),
        hours(mean(schedules, schedule -> schedule.ticksOn(Capacity.ON_DEMAND))),
        String.format(Locale.ROOT, "%.1f", mean(schedules, schedule -> schedule.runs().size())));
  }

  private Table reasons(Schedule schedule) {
    Table table = new Table("TICKS", "RESPOT'S CHOICE");
    for (Schedule.Run run : schedule.runs()) {
      Trace trace = market.trace(run.placement().zone());
      table.add(
          run.fromTick() + "-" + run.toTick(),
          run.placement().why().replace(trace.zone().name(), trace.name()));
    }
    return table;
  }

  private String hours(double ticks) {
    return String.format(Locale.ROOT, "%.1fh", ticks * market.tick().toSeconds() / 3600);
  }

  private static double mean(List<Schedule> schedules, ToDoubleFunction<Schedule> measure) {
    return schedules.stream().mapToDouble(measure).average().orElseThrow();
  }
}
