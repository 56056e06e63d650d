package dev.respot.cli.command;

import dev.respot.cli.render.EventLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "explain", description = "Say what saved events mean. Needs no cloud.")
final class ExplainCommand extends Subcommand {
  @Mixin EventSources sources;

  @Option(names = "--json", description = "Print one line of JSON for each event.")
  boolean json;

  @Override
  public Integer call() {
    return sources.read(
        terminal(),
        saved -> {
          if (json) {
            terminal().jsonLine(EventLine.json(saved.event()));
          } else {
            terminal().say(EventLine.text(saved.event()));
          }
        });
  }
}
