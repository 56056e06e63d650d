package dev.respot.e2e;

import static io.restassured.RestAssured.given;
import static org.assertj.core.api.Assertions.assertThat;

import dev.respot.localcloud.Access.Caller;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import io.restassured.path.json.JsonPath;
import io.restassured.response.Response;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The local cloud says the same of one machine type as its catalog does. */
class MachineTypesTest {
  @TempDir Path folder;
  @AutoClose LocalCloud cloud;

  @BeforeEach
  void start() throws IOException {
    cloud = new LocalCloud(folder, LocalOptions.DEFAULT.withSweepEvery(null));
    cloud.open((topic, message) -> {});
  }

  private Response get(String zone, String name) {
    return given()
        .header("Authorization", "Bearer " + cloud.access().token(Caller.OPERATOR))
        .get(
            cloud.endpoint() + "/compute/v1/projects/{project}/zones/{zone}/machineTypes/{name}",
            LocalCloud.DEPLOYMENT.project(),
            zone,
            name);
  }

  private void assertHas(String zone, String name, int cpus, String gpu, int gpus) {
    JsonPath type = get(zone, name).jsonPath();
    assertThat(type.getInt("guestCpus")).isEqualTo(cpus);
    assertThat(type.getString("accelerators[0].guestAcceleratorType")).isEqualTo(gpu);
    assertThat(type.getInt("accelerators[0].guestAcceleratorCount")).isEqualTo(gpus);
  }

  @ParameterizedTest
  @CsvSource({
    "us-central1-a, a3-highgpu-1g, 26, nvidia-h100-80gb, 1",
    "asia-east1-a, a3-highgpu-1g, 26, nvidia-h100-80gb, 1",
    "us-central1-a, a2-megagpu-16g, 96, nvidia-tesla-a100, 16",
    "us-central1-a, g4-standard-96, 96, nvidia-rtx-pro-6000, 2"
  })
  void aTypeIsAsListedInAnyZoneOrElseAsItsNameSays(
      String zone, String name, int cpus, String gpu, int gpus) {
    assertHas(zone, name, cpus, gpu, gpus);
  }

  @Test
  void theUsersFileComesFirstAndItsOwnTypesAreOnlyWhereItListsThem() throws IOException {
    Files.writeString(
        Files.createDirectories(folder.resolve("catalog")).resolve("machineTypes.json"),
        """
        {"items": [
          {"name": "g2-standard-4", "zone": "us-central1-a", "guestCpus": 6,
           "accelerators": [{"guestAcceleratorType": "nvidia-l40", "guestAcceleratorCount": 3}]},
          {"name": "ours", "zone": "us-central1-a", "guestCpus": 5}]}
        """);

    assertHas("us-central1-a", "g2-standard-4", 6, "nvidia-l40", 3);
    assertHas("us-central1-a", "g2-standard-24", 24, "nvidia-l4", 2);
    assertThat(get("us-central1-a", "ours").jsonPath().getInt("guestCpus")).isEqualTo(5);
    assertThat(get("us-central1-b", "ours").statusCode()).isEqualTo(404);
  }
}
