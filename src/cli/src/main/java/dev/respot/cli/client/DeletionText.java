package dev.respot.cli.client;

import dev.respot.base.Sizes;
import dev.respot.cli.render.Table;
import dev.respot.cli.terminal.Terminal;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectInfo;
import dev.respot.cloud.ObjectUri;
import dev.respot.deletion.DeletionPlan;
import dev.respot.record.Phrases;
import java.util.ArrayList;
import java.util.List;

/** What a deletion would remove, with its sizes. */
public record DeletionText(Client client, Terminal terminal) {
  private record Folder(ObjectUri uri, long files, long bytes) {}

  public void print(DeletionPlan plan) {
    if (!plan.items().isEmpty()) {
      Table table = new Table("WOULD GO", "FILES", "SIZE", "CHECKPOINTS IN");
      List<List<Folder>> measured =
          client
              .fanout()
              .map(
                  plan.items(),
                  item -> client.fanout().map(item.places(client.settings.paths()), this::measure));
      List<Folder> all = new ArrayList<>();
      for (int i = 0; i < measured.size(); i++) {
        DeletionPlan.Item item = plan.items().get(i);
        List<Folder> folders = measured.get(i);
        add(
            table,
            item.task().name(),
            folders,
            folders.stream()
                .filter(it -> it.files() > 0 && item.folders().contains(it.uri()))
                .map(it -> it.uri().toString())
                .toList());
        all.addAll(folders);
      }
      if (!plan.code().isEmpty()) {
        Folder code = sum(client.settings.paths().code(), plan.code());
        add(table, "Code that no other task uses", List.of(code), List.of());
        all.add(code);
      }
      add(table, "In all", all, List.of());
      table.print(terminal);
    }
    plan.items()
        .forEach(
            item ->
                item.left()
                    .forEach(
                        (folder, why) ->
                            terminal.say("Leaving " + folder + ", since " + why + ".")));
    printSpared(plan);
  }

  public void printSpared(DeletionPlan plan) {
    plan.spared().forEach((task, why) -> terminal.note("Sparing " + task + ", since " + why + "."));
  }

  private static void add(Table table, String name, List<Folder> folders, List<String> shown) {
    table.add(
        name,
        folders.stream().mapToLong(Folder::files).sum(),
        Sizes.format(folders.stream().mapToLong(Folder::bytes).sum()),
        Phrases.some(shown));
  }

  private Folder measure(ObjectUri place) {
    try {
      return sum(place, client.files().listAll(place));
    } catch (CloudFault fault) {
      // The deployment knows whether it has a bucket of its own, and leaves anyone else's alone.
      if (fault.kind() == CloudFault.Kind.DENIED
          && place.bucket().equals(client.settings.deployment().checkpointBucket().bucket())) {
        return sum(place, List.of());
      }
      throw fault;
    }
  }

  private static Folder sum(ObjectUri place, List<ObjectInfo> objects) {
    return new Folder(place, objects.size(), objects.stream().mapToLong(ObjectInfo::size).sum());
  }
}
