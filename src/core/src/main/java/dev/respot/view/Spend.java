package dev.respot.view;

import static java.util.Comparator.comparing;

import dev.respot.record.Amounts;
import dev.respot.record.Charge;
import dev.respot.record.Payer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The ledger over a period that ends now.
 *
 * @param problems about running tasks whose records could not be opened
 */
public record Spend(List<Charge> charges, Instant since, Instant now, List<String> problems) {

  /** {@code key} is null for what has no such owner, pipeline or label. */
  public record Line(@Nullable String key, Amounts amounts) {}

  public Spend where(Predicate<Payer> wanted) {
    return new Spend(
        charges.stream().filter(charge -> wanted.test(charge.payer())).toList(),
        since,
        now,
        problems);
  }

  /** The dearest first. */
  public List<Line> by(Function<Payer, @Nullable String> key) {
    Map<Optional<String>, Amounts> sums = new HashMap<>();
    for (Charge charge : charges) {
      charge
          .between(since, Instant.MAX)
          .ifPresent(
              share ->
                  sums.merge(Optional.ofNullable(key.apply(charge.payer())), share, Amounts::plus));
    }
    return sums.entrySet().stream()
        .map(sum -> new Line(sum.getKey().orElse(null), sum.getValue()))
        .sorted(
            comparing((Line line) -> -line.amounts().costUsd())
                .thenComparing(line -> String.valueOf(line.key())))
        .toList();
  }

  /** By UTC, in order. A charge that spans days is shared among them by time. */
  public List<Line> byDay() {
    Map<LocalDate, Amounts> sums = new TreeMap<>();
    for (Charge charge : charges) {
      Instant start =
          Collections.max(List.of(since, Collections.min(List.of(charge.from(), charge.to()))));
      while (!start.isAfter(charge.to())) {
        Instant end = start.truncatedTo(ChronoUnit.DAYS).plus(Duration.ofDays(1));
        LocalDate day = LocalDate.ofInstant(start, ZoneOffset.UTC);
        charge.between(start, end).ifPresent(share -> sums.merge(day, share, Amounts::plus));
        start = end;
      }
    }
    return sums.entrySet().stream()
        .map(sum -> new Line(sum.getKey().toString(), sum.getValue()))
        .toList();
  }

  public Amounts total() {
    return charges.stream()
        .flatMap(charge -> charge.between(since, Instant.MAX).stream())
        .reduce(Amounts.NONE, Amounts::plus);
  }
}
