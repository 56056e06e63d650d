package dev.respot.cli.command;

import dev.respot.checkpoint.Manifest;
import dev.respot.cli.client.Client;
import dev.respot.cloud.CloudFault;
import dev.respot.lifecycle.TaskRecord;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The manifest that {@code manifest} and {@code download} work on. */
final class ManifestChoice {
  @Option(
      names = "--attempt",
      paramLabel = "N",
      description = "This attempt's manifest, and not the latest.")
  @Nullable Integer attempt;

  Manifest read(Client client, TaskRecord record) {
    String task = record.id().name();
    String which =
        attempt == null
            ? "no attempt of task " + task + " has"
            : "attempt " + attempt + " of task " + task + " has not";
    return client
        .stores
        .manifests()
        .find(record, attempt)
        .orElseThrow(
            () ->
                new CloudFault(
                    CloudFault.Kind.DENIED,
                    which + " ended, so there is no manifest; see: respot status " + task));
  }
}
