package dev.respot.cli.command;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.base.BadInput;
import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.ResumePoint;
import dev.respot.checkpoint.scan.CheckpointScan;
import dev.respot.checkpoint.scan.FolderStore;
import dev.respot.checkpoint.scan.ScanResult;
import dev.respot.cli.render.ResumeText;
import dev.respot.cloud.Json;
import dev.respot.cloud.ObjectStore;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "checkpoints",
    description =
        "Say which checkpoint to resume from, and why each newer one is refused. A folder needs no cloud.")
final class CheckpointsCommand extends Subcommand {
  @Parameters(
      paramLabel = "DIR_OR_URI",
      description = "A run's folder or one checkpoint, on disk or at gs://bucket/prefix.")
  String root;

  @Option(
      names = "--layout",
      paramLabel = "NAME",
      description = "The framework's layout; the default is auto.")
  String layout = CheckpointSpec.AUTO;

  @Option(
      names = "--pattern",
      paramLabel = "NAME",
      description = "For a custom layout: a checkpoint's name, like step-{step}.")
  @Nullable String pattern;

  @Option(
      names = "--required",
      paramLabel = "FILE",
      split = ",",
      description = "For a custom layout: files that a whole one holds.")
  List<String> required = new ArrayList<>();

  @Option(
      names = "--marker",
      paramLabel = "FILE",
      description = "For a custom layout: the file that is written last.")
  @Nullable String marker;

  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  @Override
  public Integer call() {
    ScanResult scanResult;
    UnaryOperator<String> shown = UnaryOperator.identity();
    if (root.contains("://")) {
      CheckpointSpec spec = spec(ObjectUri.parse(root));
      ObjectStore store = connect().files();
      scanResult = CheckpointScan.ofRunOrCheckpoint(store, spec);
    } else {
      Path path = plain(Path.of(root));
      Path parent = Objects.requireNonNullElse(path.getParent(), Path.of(""));
      // A single checkpoint is found by its name, from the folder above.
      boolean fromAbove = path.getFileName() != null && Files.isReadable(parent);
      if (!Files.isDirectory(fromAbove ? parent : path)) {
        throw notFound();
      }
      FolderStore folder = new FolderStore(fromAbove ? parent : path);
      ObjectUri uri = folder.root().resolve(fromAbove ? path.getFileName().toString() : "");
      scanResult = CheckpointScan.ofRunOrCheckpoint(folder, spec(uri));
      if (scanResult.layout() == null && !Files.isDirectory(path)) {
        throw notFound();
      }
      shown = folder::localPath;
    }
    print(scanResult, shown);
    return DONE;
  }

  /** A path that ends in the folder's own name, not in a link or in dots. */
  private static Path plain(Path path) {
    boolean indirect =
        Files.isSymbolicLink(path) || String.valueOf(path.getFileName()).matches("\\.{0,2}");
    try {
      return indirect && Files.isDirectory(path) ? path.toRealPath() : path;
    } catch (IOException e) {
      throw new BadInput(path + ": cannot be read: " + e.getMessage());
    }
  }

  private BadInput notFound() {
    return new BadInput(
        root + ": no such folder or checkpoint; name the folder that holds the checkpoints");
  }

  private CheckpointSpec spec(ObjectUri uri) {
    String name = layout.toLowerCase(Locale.ROOT);
    boolean custom =
        name.equals(CheckpointSpec.CUSTOM)
            || pattern != null
            || marker != null
            || !required.isEmpty();
    if (!CheckpointScan.layoutNames().contains(name)) {
      throw new BadInput(
          "--layout: '"
              + layout
              + "' is not known; use one of: "
              + String.join(", ", CheckpointScan.layoutNames()));
    } else if (custom && (pattern == null || pattern.split("\\{step}", -1).length != 2)) {
      throw new BadInput(
          "--pattern: a custom layout needs one with {step} exactly once, like 'step-{step}'");
    }
    return CheckpointSpec.at(uri)
        .withLayout(custom ? CheckpointSpec.CUSTOM : name)
        .withPattern(pattern)
        .withRequired(required)
        .withMarker(marker);
  }

  private void print(ScanResult scanResult, UnaryOperator<String> shown) {
    ResumePoint found = scanResult.resume();
    ResumePoint resume = found == null ? null : found.withUri(shown.apply(found.uri()));
    List<Rejection> rejected =
        scanResult.rejected().stream()
            .map(each -> new Rejection(shown.apply(each.uri()), each.why()))
            .toList();
    String pick =
        scanResult.frameworkPick() == null ? null : shown.apply(scanResult.frameworkPick());
    if (!json) {
      ResumeText.print(terminal(), scanResult.layout(), resume, rejected);
      if (resume == null && pattern == null && layout.equalsIgnoreCase(CheckpointSpec.AUTO)) {
        terminal()
            .note(
                "For a layout of your own, add flags like: --pattern 'step-{step}' --marker DONE");
      }
      if (pick != null) {
        terminal().say("Beware:  the framework's own auto-resume would take " + pick);
      }
      return;
    }
    ObjectNode result =
        Json.MAPPER.createObjectNode().put("layout", scanResult.layout()).putNull("resume");
    if (resume != null) {
      result
          .putObject("resume")
          .put("step", resume.step())
          .put("uri", resume.uri())
          .put("path", resume.path())
          .put("unchecked", resume.unchecked());
    }
    result.set("rejected", Json.MAPPER.valueToTree(rejected));
    terminal().json(result.put("frameworkPick", pick));
  }
}
