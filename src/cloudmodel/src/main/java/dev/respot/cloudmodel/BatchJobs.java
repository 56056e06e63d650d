package dev.respot.cloudmodel;

import dev.respot.machine.Capacity;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Cloud Batch's jobs, each of one task with no retries. */
public final class BatchJobs {
  public static final int PREEMPTED = 50001;

  /** Batch's names for the states that the model has. */
  public enum State {
    SCHEDULED,
    RUNNING,
    FAILED,
    DELETION_IN_PROGRESS
  }

  /**
   * A job at one moment.
   *
   * @param body the create request, for a front end that wants to give it back
   * @param shortage why it never ran
   * @param exitCode the reserved code with which Batch ended its task
   */
  @RecordBuilder
  public record Job(
      VmName name,
      Capacity capacity,
      Map<String, String> labels,
      String script,
      @Nullable Object body,
      State state,
      Instant changedAt,
      Stock.@Nullable Shortage shortage,
      @Nullable Integer exitCode)
      implements BatchJobsJobBuilder.With {
    public static Job wanted(
        VmName name,
        Capacity capacity,
        Map<String, String> labels,
        String script,
        @Nullable Object body) {
      return new Job(
          name, capacity, labels, script, body, State.SCHEDULED, Instant.EPOCH, null, null);
    }
  }

  private static final class Life {
    Job job;
    @Nullable HostGroup host;
    boolean holdsStock;

    Life(Job job) {
      this.job = job;
    }
  }

  private final Scheduler scheduler;
  private final Stock stock;
  private final Guest.Factory guests;
  private final Pace pace;
  private final Consumer<Job> notifications;
  private final Map<String, Life> lives = new LinkedHashMap<>();

  public BatchJobs(
      Scheduler scheduler,
      Stock stock,
      Guest.Factory guests,
      Pace pace,
      Consumer<Job> notifications) {
    this.scheduler = scheduler;
    this.stock = stock;
    this.guests = guests;
    this.pace = pace;
    this.notifications = notifications;
  }

  public synchronized Optional<Job> get(String id) {
    return Optional.ofNullable(lives.get(id)).map(life -> life.job);
  }

  public synchronized List<Job> all() {
    return lives.values().stream().map(life -> life.job).toList();
  }

  public synchronized void create(Job wanted) {
    if (lives.containsKey(wanted.name().name())) {
      throw Denial.alreadyExists(wanted.name().name());
    }
    Life life = new Life(wanted);
    lives.put(wanted.name().name(), life);
    scheduler.afterHolding(this, pace.create().plus(stock.queueTime()), () -> start(life));
  }

  public synchronized void delete(String id) {
    Life life = lives.get(id);
    if (life == null) {
      throw Denial.notFound(id);
    } else if (life.job.state() != State.DELETION_IN_PROGRESS) {
      change(life, life.job.withState(State.DELETION_IN_PROGRESS));
      stop(life, () -> scheduler.afterHolding(this, pace.delete(), () -> lives.remove(id)));
    }
  }

  /** Ends a running job's task with one of Batch's own codes. Returns whether it was running. */
  public synchronized boolean end(String id, int exitCode) {
    Life life = lives.get(id);
    if (life == null || life.host == null || life.job.state() != State.RUNNING) {
      return false;
    } else if (exitCode == PREEMPTED) {
      life.host.notice();
    }
    stop(
        life,
        () -> {
          if (life.job.state() == State.RUNNING) {
            change(life, life.job.withState(State.FAILED).withExitCode(exitCode));
          }
        });
    return true;
  }

  public synchronized void powerOffAll() {
    lives.values().stream()
        .map(life -> life.host)
        .filter(Objects::nonNull)
        .forEach(HostGroup::powerOff);
  }

  private void start(Life life) {
    Job job = life.job;
    if (job.state() != State.SCHEDULED) {
      return;
    }
    Optional<Stock.Shortage> shortage = stock.take(job.name().zone(), job.capacity());
    if (shortage.isPresent()) {
      change(life, job.withShortage(shortage.get())); // It stays scheduled.
      return;
    }
    life.holdsStock = true;
    Guest.Host host =
        new Guest.Host(
            job.name().name(),
            Long.toString(scheduler.millis()),
            job.script(),
            Map.of(),
            Map.of("BATCH_TASK_INDEX", "0"),
            () -> {});
    life.host = new HostGroup(List.of(guests.boot(host)), scheduler, this);
    change(life, job.withState(State.RUNNING));
  }

  private void stop(Life life, Runnable then) {
    Runnable stopped =
        () -> {
          if (life.holdsStock) {
            life.holdsStock = false;
            stock.giveBack(life.job.name().zone(), life.job.capacity());
          }
          then.run();
        };
    if (life.host == null) {
      stopped.run();
    } else {
      life.host.shutDown(pace.notice(), stopped);
    }
  }

  private void change(Life life, Job job) {
    life.job = job.withChangedAt(scheduler.instant());
    notifications.accept(life.job);
  }
}
