package dev.respot.catalog;

import dev.respot.machine.Gpu;
import dev.respot.machine.Quote;
import java.util.List;
import java.util.Map;

/**
 * What an hour of each part of a machine costs. The static methods name the parts.
 *
 * @param byRegion by region, and then by part
 * @param skus how many were read
 * @param notUnderstood how many of them may be for machines, but gave no rate
 * @param examples the first few of those
 */
public record Rates(
    Map<String, Map<String, Quote>> byRegion, int skus, int notUnderstood, List<String> examples) {
  public static final Rates NONE = new Rates(Map.of(), 0, 0, List.of());

  /** One GiB. */
  public static final String LOCAL_SSD = "local ssd";

  /** One vCPU of a series such as {@code g2} or {@code n2 custom}. */
  public static String core(String series) {
    return series + " core";
  }

  /** One GiB. */
  public static String ram(String series) {
    return series + " ram";
  }

  public static String gpu(Gpu model) {
    return model.acceleratorType();
  }

  /** One chip from v5 on, and eight cores before that, of a version such as {@code v3 pod}. */
  public static String tpu(String version) {
    return "tpu " + version;
  }

  public String inWords() {
    return "%d SKUs were read, of which %d %s not understood%s."
        .formatted(
            skus,
            notUnderstood,
            notUnderstood == 1 ? "was" : "were",
            examples.isEmpty()
                ? ""
                : " and gave no price, such as: " + String.join("; ", examples));
  }

  public Quote of(String region, String part) {
    return byRegion.getOrDefault(region, Map.of()).getOrDefault(part, Quote.UNKNOWN);
  }
}
