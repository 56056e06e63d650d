package dev.respot.placement;

import dev.respot.catalog.Catalog;
import dev.respot.catalog.Product;
import dev.respot.cloud.Zone;
import dev.respot.task.TaskSpec;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What is on sale, and what all of the deployment's tasks have lately seen of it.
 *
 * @param news by pool, or by the machines' description where they have no pool
 */
public record Supply(Catalog catalog, Map<String, News> news) {
  public static final Supply NONE = new Supply(Catalog.NONE, Map.of());

  /**
   * Of one pool's Spot capacity.
   *
   * @param troubled zones that are out, preempting many, or advised against
   */
  public record News(Map<Zone, ZoneNews> zones, Set<Zone> troubled) {
    public static final News NONE = new News(Map.of(), Set.of());
  }

  /** The names under which a task's news is kept. */
  public static List<String> subjects(TaskSpec spec, Catalog catalog) {
    List<String> pools = Product.pools(spec.machine(), catalog);
    return pools.isEmpty() ? List.of(spec.machine().describe()) : pools;
  }

  public News newsOf(TaskSpec spec, Offer offer) {
    return news.getOrDefault(subject(spec, offer), News.NONE);
  }

  public static String subject(TaskSpec spec, Offer offer) {
    return offer.pool() != null ? offer.pool() : spec.machine().describe();
  }
}
