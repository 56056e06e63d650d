package dev.respot.cli.command;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.backtest.Backtest;
import dev.respot.backtest.Job;
import dev.respot.backtest.Market;
import dev.respot.backtest.Schedule;
import dev.respot.backtest.Strategy;
import dev.respot.backtest.TraceFolder;
import dev.respot.base.BadInput;
import dev.respot.base.Durations;
import dev.respot.cli.render.BacktestText;
import dev.respot.cloud.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "backtest",
    description = "Run the cost policy against traces of Spot capacity. Needs no cloud.",
    footer = "%nTry: respot backtest --traces examples/traces",
    sortOptions = false)
final class BacktestCommand extends Subcommand {
  /** The headline case of SkyNomad's benchmark. */
  private static final Duration USUAL_DEADLINE = Duration.ofMinutes(3110);

  private static final int MAX_STARTS = 10_000;

  @Option(
      names = "--traces",
      required = true,
      paramLabel = "DIR",
      description = "A folder with a ZONE.json for each zone.")
  Path folder = Path.of("");

  @Option(
      names = "--zones",
      split = ",",
      paramLabel = "ZONE",
      description = "The allowed zones (default: all in the folder).")
  List<String> zones = new ArrayList<>();

  @Option(
      names = "--work",
      paramLabel = "TIME",
      description = "The job's running time (default: two thirds of the deadline).")
  @Nullable Duration work;

  @Option(
      names = "--deadline",
      paramLabel = "TIME",
      description =
          "Counted from the start, or none for a task without one (default: 1.5 times --work, or else 51h50m).")
  @Nullable String deadline;

  @Option(
      names = "--changeover",
      paramLabel = "TIME",
      description = "Billed without progress at each launch (default: 12m).")
  Duration changeover = Duration.ofMinutes(12);

  @Option(
      names = "--egress-usd",
      paramLabel = "USD",
      description = "The cost of moving to another region (default: 1).")
  double egressUsd = 1;

  @Option(
      names = "--start-ticks",
      split = ",",
      paramLabel = "TICK",
      description = "When jobs start (default: one deadline apart, as many as fit).")
  List<Integer> startTicks = new ArrayList<>();

  @Option(
      names = "--fallback-after",
      paramLabel = "N",
      description = "The preemptions after which the baseline goes on demand (default: 3).")
  int fallbackAfter = 3;

  @Option(names = "--json", description = "Print respot's schedule for each start, one to a line.")
  boolean json;

  @Override
  public Integer call() throws IOException {
    checkOptions();
    Market market = TraceFolder.read(folder, zones);
    Job job = job(market);
    List<Integer> starts = startTicks.isEmpty() ? backToBack(market, job) : startTicks;
    if (json) {
      starts.stream()
          .map(start -> Backtest.run(market, job, start, Strategy.respot()))
          .toList() // A bad start must fail before anything is printed.
          .forEach(schedule -> terminal().jsonLine(line(market, job, schedule)));
    } else {
      new BacktestText(market, job, starts).print(terminal(), fallbackAfter);
    }
    return DONE;
  }

  private void checkOptions() {
    if (work != null && work.isZero()) {
      throw new BadInput("--work is zero; give the job's running time, like 30h");
    } else if (egressUsd < 0 || !Double.isFinite(egressUsd)) {
      throw new BadInput("--egress-usd is " + egressUsd + "; give 0 or more");
    } else if (fallbackAfter < 0) {
      throw new BadInput("--fallback-after is " + fallbackAfter + "; give 0 or more");
    } else if (startTicks.size() > MAX_STARTS) {
      throw new BadInput("--start-ticks is over the limit of " + MAX_STARTS + "; give fewer");
    }
  }

  private Job job(Market market) {
    if ("none".equalsIgnoreCase(deadline)) {
      return new Job(
          requireNonNullElseGet(work, () -> usualDeadline(market).multipliedBy(2).dividedBy(3)),
          null,
          changeover,
          egressUsd);
    }
    Duration allowed = deadline == null ? null : timeAllowed(deadline);
    if (allowed == null && work != null) {
      // Rounded up to whole ticks, and long enough for a job shorter than its changeover.
      Duration slack = work.dividedBy(2).compareTo(changeover) > 0 ? work.dividedBy(2) : changeover;
      allowed = market.tick().multipliedBy(market.ticksIn(work.plus(slack).minusMillis(1)) + 1);
    } else if (allowed == null) {
      allowed = usualDeadline(market);
    }
    return new Job(
        work == null ? allowed.multipliedBy(2).dividedBy(3) : work, allowed, changeover, egressUsd);
  }

  private static Duration usualDeadline(Market market) {
    return market.tick().multipliedBy(Math.min(market.ticksIn(USUAL_DEADLINE), market.ticks()));
  }

  private static Duration timeAllowed(String text) {
    try {
      Duration time = Durations.parse(text);
      if (time.isZero()) {
        throw new BadInput("it is zero; give the time allowed, like 48h");
      }
      return time;
    } catch (BadInput e) {
      throw new BadInput("--deadline: " + e.getMessage() + ", or none", e);
    }
  }

  private static List<Integer> backToBack(Market market, Job job) {
    long window =
        Math.max(
            1,
            market.ticksIn(
                requireNonNullElse(job.deadline(), job.work().multipliedBy(3).dividedBy(2))));
    int count = (int) Math.min(MAX_STARTS, Math.max(1, market.ticks() / window));
    return IntStream.range(0, count).mapToObj(index -> (int) (index * window)).toList();
  }

  private static ObjectNode line(Market market, Job job, Schedule schedule) {
    ObjectNode line = Json.MAPPER.createObjectNode().put("start_tick", schedule.startTick());
    ArrayNode runs = line.putArray("runs");
    for (Schedule.Run run : schedule.runs()) {
      runs.addObject()
          .put("zone", market.trace(run.placement().zone()).name())
          .put("capacity", run.placement().capacity().name())
          .put("from_tick", run.fromTick())
          .put("to_tick", run.toTick());
    }
    return line.put("cost_usd", Math.round(schedule.usd(market, job) * 100) / 100.0);
  }
}
