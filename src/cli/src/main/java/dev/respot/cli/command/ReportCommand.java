package dev.respot.cli.command;

import dev.respot.cli.client.Client;
import dev.respot.cli.report.ReportPage;
import dev.respot.cli.transfer.LocalFiles;
import dev.respot.view.Formats;
import dev.respot.view.TaskList;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "report",
    description = "Write one HTML page of what happened: attempts, hours, preemptions and cost.")
final class ReportCommand extends Subcommand {
  @Parameters(paramLabel = "TASK", arity = "0..*", description = "Without any: every task.")
  List<String> tasks = new ArrayList<>();

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Where to write it, or - for standard output. The default: ${DEFAULT-VALUE}")
  Path output = Path.of(LocalFiles.REPORT);

  @Mixin Selector selector;

  @Option(
      names = PipelineCommands.OPTION,
      paramLabel = "NAME",
      description = "The tasks of this pipeline.")
  @Nullable String pipeline;

  @Override
  public Integer call() throws IOException {
    PipelineCommands.requireOneOf(!tasks.isEmpty(), pipeline);
    Client client = connect();
    TaskList list = chosen(client);
    ReportPage page = ReportPage.read(client, list.records(), Instant.now());
    if (output.toString().equals("-")) {
      terminal().out().print(page.html());
    } else {
      page.write(output);
      terminal()
          .say("Wrote " + output + ", with " + Formats.count(list.records().size(), "task") + ".");
    }
    return report(list);
  }

  private TaskList chosen(Client client) {
    return pipeline == null
        ? selector.choose(client, tasks)
        : new TaskList(
                new PipelineCommands(client, terminal(), pipeline).view().records(),
                List.of(),
                false)
            .where(selector::matches);
  }
}
