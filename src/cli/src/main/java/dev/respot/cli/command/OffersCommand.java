package dev.respot.cli.command;

import dev.respot.admission.Preview;
import dev.respot.base.BadInput;
import dev.respot.catalog.Catalog;
import dev.respot.cli.client.Client;
import dev.respot.cli.client.Submission;
import dev.respot.cli.render.OfferTable;
import dev.respot.cloud.Json;
import dev.respot.decide.policy.TaskOffers;
import dev.respot.localcloud.LocalCatalog;
import dev.respot.machine.Regions;
import dev.respot.placement.Offer;
import dev.respot.task.TaskSpec;
import dev.respot.task.file.TaskDocument;
import dev.respot.task.file.TaskFile;
import dev.respot.view.Formats;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "offers",
    description = "List where a GPU or a task's machines are sold, cheapest first.")
final class OffersCommand extends Subcommand {
  private static final int MAX_LINES = 30;

  @Parameters(
      paramLabel = "FILE",
      arity = "0..1",
      description = "A task file. The options below replace its keys.")
  @Nullable Path file;

  @Option(
      names = "--gpus",
      paramLabel = "GPU[:N]",
      split = ",",
      description = "Any of these, like L4 or A100:8,H100:8.")
  List<String> gpus = new ArrayList<>();

  @Option(names = "--cpus", paramLabel = "N", description = "The least vCPUs.")
  @Nullable String cpus;

  @Option(names = "--memory-gb", paramLabel = "N", description = "The least memory.")
  @Nullable String memoryGb;

  @Option(
      names = "--regions",
      paramLabel = "REGION",
      split = ",",
      description = "Regions or their starts, like us or europe-west4 (default: all).")
  List<String> regions = new ArrayList<>();

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description =
          "Any other key, like vm.machineType=g2-standard-8 or tpu.acceleratorType=v6e-8.")
  List<String> overrides = new ArrayList<>();

  @Option(
      names = "--refresh",
      description = "First have the deployment read prices and quotas from Google again.")
  boolean refresh;

  @Option(names = "--all", description = "Print every line, not only the first " + MAX_LINES + ".")
  boolean all;

  @Option(
      names = "--json",
      description = "Print a line of JSON for each machine type in each zone.")
  boolean json;

  @Override
  public Integer call() throws IOException {
    boolean asks = file != null || !needs().isEmpty() || !overrides.isEmpty();
    if (!asks && !refresh) {
      throw new BadInput(
          "say what you need, like: respot offers --gpus A100:2 --regions us, or name a task file");
    }
    TaskSpec spec = asks ? wanted() : null;
    Client client = connect();
    if (refresh || client.deployment.catalog().readAt().isEmpty()) {
      terminal().note("Reading the catalog from Google, which can take a minute or two.");
      client.sender.refreshCatalog();
    }
    Catalog catalog = client.deployment.catalog();
    int status =
        spec == null
            ? (catalog.problems().isEmpty() ? DONE : FAILED)
            : list(client.preview(spec, true));
    describe(catalog, client);
    return status;
  }

  private int list(Preview preview) {
    TaskOffers offers = preview.taskOffers();
    if (offers.whyNone().isPresent()) {
      return fail("%s", offers.whyNone().get());
    }
    List<Offer> usable = offers.offers().usable();
    OfferTable table =
        new OfferTable(
            usable.stream().map(offers.ranking()::of).toList(), preview.spec(), preview.catalog());
    if (json) {
      table.printJson(terminal());
    } else {
      int more = table.print(terminal(), all ? Integer.MAX_VALUE : MAX_LINES);
      if (more > 0) {
        terminal().note("(" + Formats.count(more, "more line") + "; --all prints them)");
      }
    }
    preview.omissions().forEach(terminal()::note);
    return DONE;
  }

  private void describe(Catalog catalog, Client client) {
    Instant read = catalog.readAt().get(Catalog.PRICES);
    if (read != null) {
      String source =
          client.isLocal()
                  && LocalCatalog.isIllustrative(Path.of(Client.localFolder(terminal().env())))
              ? "the local cloud's, and only illustrative"
              : "list prices, read " + Formats.between(read, Instant.now()) + " ago";
      terminal()
          .note("Prices are USD an hour. They are " + source + ". " + catalog.rates().inWords());
    }
    catalog
        .problems()
        .values()
        .forEach(problem -> terminal().note("Warning: the catalog is not up to date: " + problem));
  }

  /** The options are task keys, so they are checked and mean the same as in a file. */
  private TaskSpec wanted() throws IOException {
    List<String> sets = new ArrayList<>();
    needs()
        .forEach(
            (key, value) ->
                sets.addAll(List.of("vm." + key + "=", "vm.machineType=", key + "=" + value)));
    if (!regions.isEmpty()) {
      sets.addAll(List.of("zones=", "regions=" + yaml(regions)));
    }
    sets.addAll(overrides);
    try {
      if (file != null) {
        return Submission.spec(file, sets, terminal());
      }
      // A machine type needs a place. This stands for every region, and is taken out again.
      boolean anywhere = sets.stream().noneMatch(set -> set.matches("(?i)(zones|regions)=.*"));
      String task = "{name: offers, command: none" + (anywhere ? ", regions: any}" : "}");
      TaskSpec spec = TaskFile.parse(TaskDocument.of("--set", task, sets));
      return anywhere ? spec.withRegions(Regions.ANYWHERE) : spec;
    } catch (BadInput e) {
      throw new BadInput(
          e.getMessage()
              .replaceFirst("^--set: (gpus|cpus|regions):", "--$1:")
              .replace("--set: memoryGb:", "--memory-gb:"),
          e);
    }
  }

  private Map<String, String> needs() {
    Map<String, String> needs = new TreeMap<>();
    Optional.of(gpus)
        .filter(any -> !gpus.isEmpty())
        .ifPresent(some -> needs.put("gpus", yaml(some)));
    Optional.ofNullable(cpus).ifPresent(least -> needs.put("cpus", least));
    Optional.ofNullable(memoryGb).ifPresent(least -> needs.put("memoryGb", least));
    return needs;
  }

  private static String yaml(List<String> values) {
    return Json.MAPPER.valueToTree(values).toString();
  }
}
