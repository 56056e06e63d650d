package dev.respot.backtest;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.base.BadInput;
import dev.respot.cloud.Json;
import dev.respot.machine.Price;
import dev.respot.machine.Zone;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads a folder with a file ZONE.json for each zone, in the format of SkyNomad's traces. */
public final class TraceFolder {
  private static final String SUFFIX = ".json";
  private static final int MAX_ZONES = 500;
  private static final int MAX_MEGABYTES = 16;
  private static final int MAX_TICK_SECONDS = 86_400;

  private TraceFolder() {}

  /**
   * Reads the folder, or its subfolder {@code traces} if it has one.
   *
   * @param names the zones to read, in order; all of them if empty
   */
  public static Market read(Path given, List<String> names) throws IOException {
    List<Path> files = choose(given, names);
    List<Zone> zones = zones(files.stream().map(TraceFolder::name).toList());
    List<Trace> traces = new ArrayList<>();
    long tickSeconds = 0;
    int ticks = Integer.MAX_VALUE;
    for (Path file : files) {
      JsonNode root = parse(file);
      long seconds = tickSeconds(root, file);
      if (!traces.isEmpty() && seconds != tickSeconds) {
        throw new BadInput(
            "%s: metadata.gap_seconds is %d, but %d in %s; use traces with the same tick"
                .formatted(file, seconds, tickSeconds, files.get(0).getFileName()));
      }
      tickSeconds = seconds;
      Price price = new Price(usd(root, "price", file), usd(root, "on_demand_price", file));
      traces.add(new Trace(name(file), zones.get(traces.size()), price, outages(root, file)));
      ticks = Math.min(ticks, root.path("data").size());
    }
    return new Market(List.copyOf(traces), Duration.ofSeconds(tickSeconds), ticks);
  }

  private static List<Path> choose(Path given, List<String> names) throws IOException {
    if (!Files.isDirectory(given)) {
      throw new BadInput(given + ": no such folder; name one with a ZONE.json for each zone");
    }
    Path folder = Files.isDirectory(given.resolve("traces")) ? given.resolve("traces") : given;
    Map<String, Path> found = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    try (Stream<Path> entries = Files.list(folder)) {
      entries.filter(TraceFolder::isTrace).forEach(file -> found.put(name(file), file));
    }
    if (found.isEmpty()) {
      throw new BadInput(folder + ": no traces here; add a ZONE.json for each zone");
    }
    List<Path> files = new ArrayList<>();
    for (String name : names.isEmpty() ? found.keySet() : names) {
      Path file = found.get(name.strip());
      if (file == null) {
        throw new BadInput(
            "--zones: %s has no trace of '%s'; choose from %s"
                .formatted(folder, name, String.join(", ", found.keySet())));
      } else if (!files.contains(file)) {
        files.add(file);
      }
      if (files.size() > MAX_ZONES) {
        throw new BadInput(
            "%s: over the limit of %d zones; choose some with --zones"
                .formatted(folder, MAX_ZONES));
      }
    }
    return files;
  }

  private static boolean isTrace(Path file) {
    String name = file.getFileName().toString().toLowerCase(Locale.ROOT);
    return name.endsWith(SUFFIX) && !name.startsWith(".") && Files.isRegularFile(file);
  }

  private static String name(Path file) {
    String name = file.getFileName().toString();
    return name.substring(0, name.length() - SUFFIX.length());
  }

  /** Names from another cloud get stand-ins, in one region where they agree up to the last dash. */
  private static List<Zone> zones(List<String> names) {
    try {
      return names.stream().map(Zone::new).toList();
    } catch (BadInput notGoogles) {
      List<String> regions = names.stream().map(name -> name.replaceAll("-[^-]*$", "")).toList();
      List<Zone> zones = new ArrayList<>();
      for (String region : regions) {
        zones.add(new Zone("trace-region" + regions.indexOf(region) + "-ai" + zones.size() + "a"));
      }
      return zones;
    }
  }

  private static JsonNode parse(Path file) throws IOException {
    if (Files.size(file) > MAX_MEGABYTES << 20) {
      throw new BadInput(
          "%s: over the limit of %d MB; use a longer tick or a shorter trace"
              .formatted(file, MAX_MEGABYTES));
    }
    try {
      return Json.MAPPER.readTree(Files.readAllBytes(file));
    } catch (JsonProcessingException e) {
      JsonLocation at = e.getLocation();
      String where =
          at == null ? "" : " at line %d, column %d".formatted(at.getLineNr(), at.getColumnNr());
      throw new BadInput(file + ": not valid JSON" + where + "; mend it, or set --zones", e);
    }
  }

  private static long tickSeconds(JsonNode root, Path file) {
    JsonNode gap = root.path("metadata").path("gap_seconds");
    if (!gap.canConvertToExactIntegral()
        || gap.doubleValue() < 1
        || gap.doubleValue() > MAX_TICK_SECONDS) {
      throw wrong(file, "metadata.gap_seconds", gap, "whole seconds from 1 to " + MAX_TICK_SECONDS);
    }
    return gap.longValue();
  }

  private static double usd(JsonNode root, String key, Path file) {
    JsonNode usd = root.path("metadata").path("price_info").path(key);
    if (!usd.isNumber() || usd.doubleValue() <= 0 || !Double.isFinite(usd.doubleValue())) {
      throw wrong(file, "metadata.price_info." + key, usd, "USD an hour, as a number above 0");
    }
    return usd.doubleValue();
  }

  private static BitSet outages(JsonNode root, Path file) {
    JsonNode data = root.path("data");
    if (!data.isArray() || data.isEmpty()) {
      throw wrong(file, "data", data, "a list with a 0 or a 1 for each tick");
    }
    BitSet out = new BitSet();
    for (int tick = 0; tick < data.size(); tick++) {
      JsonNode flag = data.path(tick);
      if (!flag.isNumber() || (flag.doubleValue() != 0 && flag.doubleValue() != 1)) {
        throw wrong(file, "data[" + tick + "]", flag, "0 if Spot is available and 1 if it is out");
      }
      out.set(tick, flag.doubleValue() == 1);
    }
    return out;
  }

  private static BadInput wrong(Path file, String field, JsonNode value, String fix) {
    String text = value.isMissingNode() ? "missing" : value.toString();
    String shown = text.length() > 40 ? text.substring(0, 40) + "…" : text;
    return new BadInput("%s: %s is %s; give %s".formatted(file, field, shown, fix));
  }
}
