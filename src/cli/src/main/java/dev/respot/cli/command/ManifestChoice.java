package dev.respot.cli.command;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.checkpoint.Manifest;
import dev.respot.cli.client.Client;
import dev.respot.cloud.CloudFault;
import dev.respot.record.TaskRecord;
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
    return client.tasks.manifest(record, attempt).orElseThrow(() -> missing(record));
  }

  JsonNode readStored(Client client, TaskRecord record) {
    return client.tasks.storedManifest(record, attempt).orElseThrow(() -> missing(record));
  }

  private CloudFault missing(TaskRecord record) {
    String task = record.id().name();
    String which =
        attempt == null
            ? "no attempt of task " + task + " has"
            : "attempt " + attempt + " of task " + task + " has not";
    return new CloudFault(
        CloudFault.Kind.DENIED,
        which + " ended, so there is no manifest; see: respot status " + task);
  }
}
