package dev.respot.machine;

import dev.respot.base.BadInput;
import java.util.List;
import java.util.Locale;

/**
 * Where a task may run, if it lists no zones.
 *
 * @param prefixes each is a region or the start of some, like {@code europe}; empty for anywhere
 */
public record Regions(List<String> prefixes) {
  public static final Regions ANYWHERE = new Regions(List.of());

  public static String parsePrefix(String text) {
    String prefix = text.strip().toLowerCase(Locale.ROOT);
    if (Zone.isValid(prefix)) {
      throw new BadInput(
          "'%s' is a zone; list it under zones, or write %s"
              .formatted(text, new Zone(prefix).region()));
    } else if (!prefix.matches("[a-z]{2,30}(-([a-z]{1,30}\\d{0,3})?)?")) {
      throw new BadInput(
          "'%s' is not a region or the start of one; write it like europe or us-central1"
              .formatted(text));
    }
    return prefix;
  }

  /** A whole name matches only itself: europe-west1 is not europe-west10. */
  public static boolean covers(String prefix, String region) {
    return Character.isDigit(prefix.charAt(prefix.length() - 1))
        ? region.equals(prefix)
        : region.startsWith(prefix);
  }

  /** An AI zone must be enabled first, so only a task that lists it gets it. */
  public boolean hold(Zone zone) {
    String region = zone.region();
    return !zone.name().startsWith("-ai", region.length()) && holdRegion(region);
  }

  public boolean holdRegion(String region) {
    return prefixes.isEmpty() || prefixes.stream().anyMatch(prefix -> covers(prefix, region));
  }

  public String words() {
    return prefixes.isEmpty() ? "any region" : String.join(" or ", prefixes);
  }
}
