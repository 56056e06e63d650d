package dev.respot.machine;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where machines are attached.
 *
 * @param name null for the template's, or else the default network
 * @param subnets by region
 * @param externalIp null for the template's choice, or else yes
 */
public record Network(
    @Nullable String name, Map<String, String> subnets, @Nullable Boolean externalIp) {
  public static final Network DEFAULT = new Network(null, Map.of(), null);

  public Optional<String> networkPath(String project) {
    return Optional.ofNullable(name)
        .map(it -> path(it, "projects/" + project + "/global/networks/"));
  }

  public Optional<String> subnetPath(String project, Zone zone) {
    String folder = "projects/" + project + "/regions/" + zone.region() + "/subnetworks/";
    return Optional.ofNullable(subnets.get(zone.region())).map(it -> path(it, folder));
  }

  /** Also the default network's subnet, which has one name in every region. */
  public Optional<String> subnetOrDefault(String project, Zone zone) {
    boolean isDefault = subnets.isEmpty() && (name == null || name.equals("default"));
    return (isDefault ? new Network(name, Map.of(zone.region(), "default"), externalIp) : this)
        .subnetPath(project, zone);
  }

  private static String path(String nameOrPath, String folder) {
    return nameOrPath.contains("/") ? nameOrPath : folder + nameOrPath;
  }
}
