package dev.respot.gcp.vm;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.RestCalls;
import dev.respot.machine.Network;
import dev.respot.machine.Zone;
import java.util.Optional;

/** Checks that a task's machines will have a network, and a route to Google's APIs. */
public final class Subnets {
  private Subnets() {}

  /** Empty where the subnet is Google's to choose, in a network that the task names. */
  public static Optional<Finding> check(
      RestCalls rest, String project, Zone zone, Network network) {
    return network
        .subnetOrDefault(project, zone)
        .map(subnet -> check(rest, subnet, "the subnet in " + zone.region(), network));
  }

  private static Finding check(RestCalls rest, String subnet, String subject, Network network) {
    JsonNode found =
        ApiError.unlessAbsent(() -> rest.get("compute", "/compute/v1/" + subnet)).orElse(null);
    if (found == null) {
      return new Finding(
          Finding.Level.FAIL,
          subject,
          subnet + " does not exist; create it, or name yours with network and subnets");
    } else if (Boolean.FALSE.equals(network.externalIp())
        && !found.path("privateIpGoogleAccess").asBoolean()) {
      return new Finding(
          Finding.Level.FAIL,
          subject,
          "with no external address and no Cloud NAT, a machine cannot reach Cloud Storage; run: gcloud compute networks subnets update "
              + subnet
              + " --enable-private-ip-google-access");
    }
    return new Finding(Finding.Level.OK, subject, subnet + " exists");
  }
}
