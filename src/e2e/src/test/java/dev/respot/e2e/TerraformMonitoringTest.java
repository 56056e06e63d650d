package dev.respot.e2e;

import static dev.respot.e2e.TerraformSource.all;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.cloud.Json;
import dev.respot.cloud.Log;
import dev.respot.deployment.Deployment;
import dev.respot.gcp.client.JsonLog;
import dev.respot.record.Change;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A metric or an alert that matches nothing would be silent for ever. */
class TerraformMonitoringTest {
  @Test
  void everyEventThatIsMatchedCanBeLogged() throws IOException {
    Set<String> logged = new HashSet<>();
    for (Change.Kind kind : Change.Kind.values()) {
      logged.add(kind.name().toLowerCase(Locale.ROOT));
    }
    for (String module : List.of("core", "gcp")) {
      try (Stream<Path> files = Files.walk(Rig.ROOT.resolve("src/" + module + "/src/main/java"))) {
        files
            .filter(Files::isRegularFile)
            .map(TerraformSource::read)
            .forEach(source -> logged.addAll(all("Severity\\.[A-Z]+,\\s*\"(\\w+)\"", source)));
      }
    }
    assertThat(listed("events", TerraformSource.text())).isNotEmpty().isSubsetOf(logged);
  }

  @Test
  void whatNeedsAPersonRaisesAnAlert() {
    assertThat(listed("events", TerraformSource.read(TerraformSource.MODULE.resolve("alerts.tf"))))
        .contains("failed", "paused", "falling_back", "long_wait")
        .contains("rejected", "record_damaged", "release_refused");
  }

  @Test
  void everyLabelIsAFieldOfALoggedChange() {
    Path changeLog = Rig.ROOT.resolve("src/core/src/main/java/dev/respot/store/ChangeLog.java");
    assertThat(listed("labels", TerraformSource.text()))
        .isNotEmpty()
        .isSubsetOf(all("attributes\\.put\\(\"(\\w+)\"", TerraformSource.read(changeLog)));
  }

  @Test
  void aLineHasTheFieldsThatFiltersMatch() throws IOException {
    Deployment deployment = new Deployment("my-project", "respot");
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    new JsonLog(new PrintStream(out, true, UTF_8), deployment)
        .write(Log.Severity.INFO, "swept", "", Map.of());
    JsonNode line = Json.MAPPER.readTree(out.toByteArray());

    String idField = TerraformSource.only("jsonPayload\\.(\\w+)=\\W+local\\.id}");
    assertThat(line.path(idField).asText()).isEqualTo(deployment.id());
    assertThat(all("jsonPayload\\.(\\w+)=\\(", TerraformSource.text()))
        .isNotEmpty()
        .allSatisfy(field -> assertThat(line.path(field).asText()).isEqualTo("swept"));
  }

  private static List<String> listed(String key, String text) {
    return all("\"(\\w+)\"", String.join(",", all("\\b" + key + " += \\[([^\\]]*)]", text)));
  }
}
