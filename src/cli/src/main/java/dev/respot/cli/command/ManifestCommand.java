package dev.respot.cli.command;

import dev.respot.base.Sizes;
import dev.respot.checkpoint.Artifact;
import dev.respot.checkpoint.Manifest;
import dev.respot.cli.client.Client;
import dev.respot.cli.render.ResumeText;
import dev.respot.cli.render.Table;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "manifest",
    description = "Print what survived an attempt, and the checkpoint to resume from.")
final class ManifestCommand extends Subcommand {
  private static final int MAX_FILES_SHOWN = 40;

  @Parameters(paramLabel = "TASK", description = "The task's name.")
  String task;

  @Mixin ManifestChoice choice;

  @Option(names = "--json", description = "Print the manifest as it is stored.")
  boolean json;

  @Override
  public Integer call() {
    Client client = connect();

    if (json) {
      terminal().json(choice.readStored(client, client.require(task)));
      return DONE;
    }
    Manifest manifest = choice.read(client, client.require(task));
    terminal()
        .say(
            "Task:    "
                + manifest.task()
                + ", attempt "
                + manifest.attempt()
                + ", "
                + manifest.reason());
    ResumeText.print(terminal(), manifest.layout(), manifest.resume(), manifest.rejected());
    List<Artifact> files =
        Stream.of(manifest.outputs(), manifest.artifacts(), manifest.logs())
            .filter(Objects::nonNull)
            .flatMap(List::stream)
            .toList();
    terminal()
        .say(
            "Files:   "
                + files.size()
                + ", "
                + Sizes.format(files.stream().mapToLong(Artifact::size).sum()));
    terminal().say("");
    Table table = new Table("SIZE", "GENERATION", "CRC32C", "OBJECT");
    files.stream()
        .limit(MAX_FILES_SHOWN)
        .forEach(
            file ->
                table.add(Sizes.format(file.size()), file.generation(), file.crc32c(), file.uri()));
    table.print(terminal());
    if (files.size() > MAX_FILES_SHOWN) {
      terminal().say("(" + (files.size() - MAX_FILES_SHOWN) + " more; --json has them all)");
    }
    if (manifest.truncated()) {
      terminal()
          .say(
              "(The folder has more files than a manifest lists; respot download fetches them all)");
    }
    return DONE;
  }
}
