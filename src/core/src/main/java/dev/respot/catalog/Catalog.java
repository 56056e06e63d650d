package dev.respot.catalog;

import dev.respot.machine.Capacity;
import dev.respot.machine.MachineSpec;
import dev.respot.machine.TpuSpec;
import dev.respot.machine.Zone;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What is sold where, and at what price. Each section is read from Google by itself, and keeps what
 * it had when that fails.
 *
 * @param tpus the zones of each TPU type
 * @param projects by project id
 * @param readAt by section; absent for one that was never read
 * @param problems by section: why its last read failed
 */
@RecordBuilder
public record Catalog(
    Machines machines,
    Map<String, List<Zone>> tpus,
    Rates rates,
    Map<String, ProjectLimits> projects,
    Map<String, Instant> readAt,
    Map<String, String> problems)
    implements CatalogBuilder.With {
  public static final Catalog NONE =
      new Catalog(Machines.NONE, Map.of(), Rates.NONE, Map.of(), Map.of(), Map.of());

  public static final String MACHINES = "machine types";
  public static final String TPUS = "TPU types";
  public static final String PRICES = "prices";

  /** Spot prices change at most daily. */
  public static final Duration FRESH_FOR = Duration.ofDays(1);

  public static String sectionOf(String project) {
    return "quotas and subnets of " + project;
  }

  /** The section that says where such machines are sold. */
  public static String sectionOf(MachineSpec machine) {
    return machine instanceof TpuSpec ? TPUS : MACHINES;
  }

  public boolean isDue(String section, Instant now) {
    Instant read = readAt.get(section);
    return read == null || !now.isBefore(read.plus(FRESH_FOR));
  }

  /** Why that section cannot be used, if it was never read. */
  public Optional<String> lack(String section) {
    String problem = problems.containsKey(section) ? " (" + problems.get(section) + ")" : " yet";
    return readAt.containsKey(section)
        ? Optional.empty()
        : Optional.of("the catalog has no " + section + problem);
  }

  public Catalog withProject(String project, ProjectLimits projectLimits) {
    return withProjects(with(projects, project, projectLimits));
  }

  public Catalog read(String section, Instant now) {
    Map<String, String> others = new TreeMap<>(problems);
    others.remove(section);
    return withReadAt(with(readAt, section, now)).withProblems(others);
  }

  public Catalog failed(String section, String why) {
    return withProblems(with(problems, section, why));
  }

  /** Why the project cannot have those machines there, in a few words, if that is known. */
  public Optional<String> obstacle(
      String project, MachineOption product, String region, Capacity capacity) {
    ProjectLimits projectLimits = projects.getOrDefault(project, ProjectLimits.UNKNOWN);
    return projectLimits.lacksSubnet(product, region)
        ? Optional.of("no subnet")
        : projectLimits
            .lackingQuota(product, region, capacity)
            .map(metric -> "too little " + metric + " quota");
  }

  private static <V> Map<String, V> with(Map<String, V> map, String key, V value) {
    Map<String, V> more = new TreeMap<>(map);
    more.put(key, value);
    return more;
  }
}
