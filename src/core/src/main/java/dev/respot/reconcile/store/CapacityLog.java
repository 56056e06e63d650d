package dev.respot.reconcile.store;

import static java.util.Comparator.comparing;

import dev.respot.cloud.BadInput;
import dev.respot.cloud.Capacity;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.Log;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.Zone;
import dev.respot.lifecycle.AttemptSummary;
import dev.respot.lifecycle.Change;
import dev.respot.placement.Placement;
import dev.respot.placement.ZoneNews;
import dev.respot.reconcile.Journal;
import dev.respot.reconcile.Paths;
import dev.respot.termination.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What this deployment's tasks have lately seen of each zone's Spot capacity. Each item is an
 * object of its own, so tasks share news without sharing a lock. News is only advice, so what
 * cannot be written or read is skipped.
 */
public record CapacityLog(Journal journal, Paths paths, Log log) {
  private static final int MAX_ITEMS_READ = 300;

  public enum What {
    GRANTED,
    REFUSED,
    PREEMPTED
  }

  public record Item(What what, Zone zone, Instant at, Duration held) {}

  /** Posts what the change shows of a zone, if anything. */
  void post(Change change) {
    Placement placement = change.placement();
    AttemptSummary attempt = change.attempt();
    Item item = null;
    if (attempt != null && attempt.end() != null && attempt.end().reason() == Reason.PREEMPTED) {
      item =
          new Item(What.PREEMPTED, attempt.zone(), attempt.end().at(), attempt.held(change.at()));
    } else if (placement != null && placement.capacity() == Capacity.SPOT) {
      if (change.kind() == Change.Kind.ATTEMPT_BEGAN) {
        item = new Item(What.GRANTED, placement.zone(), change.at(), Duration.ZERO);
      } else if (change.refusal() != null && change.refusal().reason() == Reason.NO_CAPACITY) {
        item = new Item(What.REFUSED, placement.zone(), change.at(), Duration.ZERO);
      }
    }
    if (item != null) {
      Item news = item;
      tolerating(
          () ->
              journal.add(
                  paths.news(change.machine(), news.at(), change.uid() + "-" + change.sequence()),
                  news));
    }
  }

  public Map<Zone, ZoneNews> read(String machine) {
    List<Item> items = new ArrayList<>();
    ObjectStore.Query newest =
        new ObjectStore.Query(paths.news(machine), false, "", MAX_ITEMS_READ);
    tolerating(
        () ->
            journal
                .store()
                .list(newest)
                .objects()
                .forEach(
                    object ->
                        tolerating(() -> journal.open(object, Item.class).ifPresent(items::add))));
    items.sort(comparing(Item::at));
    Map<Zone, ZoneNews> news = new HashMap<>();
    for (Item item : items) {
      ZoneNews known = news.getOrDefault(item.zone(), ZoneNews.NONE);
      news.put(
          item.zone(),
          switch (item.what()) {
            case GRANTED -> known.granted(item.at());
            case REFUSED -> known.refused(item.at());
            case PREEMPTED -> known.preempted(item.at(), item.held());
          });
    }
    return news;
  }

  private void tolerating(Runnable work) {
    try {
      work.run();
    } catch (CloudFault | BadInput e) {
      log.write(Log.Severity.WARNING, "news_skipped", String.valueOf(e.getMessage()), Map.of());
    }
  }
}
