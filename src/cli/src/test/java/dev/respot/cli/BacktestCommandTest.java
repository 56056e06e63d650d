package dev.respot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BacktestCommandTest {
  private static final String TRACE =
      """
      {"metadata": {"gap_seconds": 600, "price_info": {"price": 6, "on_demand_price": 60}},
       "data": [1,0,0,0,0,0,0,0,0,0,0,0]}
      """;

  @TempDir Path folder;

  private static Run backtest(Path traces, String options) {
    List<String> arguments = new ArrayList<>(List.of("backtest", "--traces", traces.toString()));
    arguments.addAll(options.isEmpty() ? List.of() : List.of(options.split(" ")));
    return Run.of(arguments.toArray());
  }

  @Test
  void withNoDeadlineItLeavesSpotAfterHalfAnHourAndComesBack() throws IOException {
    Files.writeString(
        folder.resolve("us-west1-a.json"),
        TRACE.replace("[1,", "[1,1,1,1,1,1,1,1,0,0,0,0,0,0,0,0,0,0,0,0,"));

    assertThat(backtest(folder, "--work 3h --deadline none --start-ticks 0 --json").out())
        .containsPattern("ON_DEMAND\",\"from_tick\":3,.*SPOT");
    assertThat(backtest(folder, "--work 9h --deadline none").err()).contains("lower --work");
    assertThat(backtest(folder, "--deadline never").err())
        .contains("--deadline: 'never'", "or none");
  }

  @Test
  void theExampleInTheDocsIsWhatTheCommandPrints() throws IOException {
    Path root = Path.of(System.getProperty("respot.root"));
    Run result = backtest(root.resolve("examples/traces"), "");
    assertThat(result.out()).contains("respot", "fallback after 3", "always on-demand");
    assertThat(Files.readString(root.resolve("docs/cost-policy.md"))).contains(result.out());
  }

  @ParameterizedTest
  @CsvSource({"us-west1-a", "us-east-1a"})
  void printsAScheduleForEachStartWhateverTheZoneIsCalled(String zone) throws IOException {
    Files.writeString(folder.resolve(zone + ".json"), "\uFEFF" + TRACE.replace("\n", "\r\n"));
    String job = "--work 10m --deadline 100m --start-ticks ";
    assertThat(backtest(folder, job + "0,2 --json").out())
        .isEqualTo(
            """
            {"start_tick":0,"runs":[{"zone":"Z","capacity":"SPOT","from_tick":1,"to_tick":4}],"cost_usd":3.0}
            {"start_tick":2,"runs":[{"zone":"Z","capacity":"SPOT","from_tick":2,"to_tick":5}],"cost_usd":3.0}
            """
                .replace("Z", zone));
    assertThat(backtest(folder, job + "0").out()).contains("Spot in " + zone + " at $6.00 an hour");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          600         | 0       | metadata.gap_seconds is 0; give whole seconds
          600         | 300     | metadata.gap_seconds is 300, but 600 in us-west1-a.json
          "price": 6, | ''      | metadata.price_info.price is missing; give USD an hour
          60}         | "60"}   | metadata.price_info.on_demand_price is "60"
          [1,0        | [1,null | data[1] is null; give 0 if Spot is available
          "data"      | "ticks" | data is missing
          ]}          | ''      | not valid JSON at line 3
          """)
  void aBadTraceIsRefusedByFileAndField(String from, String to, String error) throws IOException {
    Files.writeString(folder.resolve("us-west1-a.json"), TRACE);
    Files.writeString(folder.resolve("us-west1-b.json"), TRACE.replace(from, to));
    Run result = backtest(folder, "");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("us-west1-b.json: " + error);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --zones us-west9-a              | no trace of 'us-west9-a'; choose from us-west1-a
          --work 55m --deadline 1h        | raise --deadline or lower --work
          --deadline 3h                   | the traces cover 2h; lower --deadline
          --deadline 1h --start-ticks 0,7 | start from 0 to 6
          --start-ticks -1                | start from 0 to 0
          --work 0s                       | --work is zero
          --egress-usd NaN                | give 0 or more
          """)
  void anImpossibleJobIsRefusedBeforeAnyOutput(String options, String error) throws IOException {
    Files.writeString(folder.resolve("us-west1-a.json"), TRACE);
    Run result = backtest(folder, options + " --json");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).contains(error);
  }

  @Test
  void aFolderWithoutTracesIsRefused() {
    assertThat(backtest(folder, "").err()).contains("no traces here");
    assertThat(backtest(folder.resolve("absent"), "").err()).contains("no such folder");
  }
}
