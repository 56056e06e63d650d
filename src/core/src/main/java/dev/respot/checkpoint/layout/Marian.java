package dev.respot.checkpoint.layout;

import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Owners;
import dev.respot.checkpoint.save.Save;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Marian overwrites its files in place and never cross-checks them, so only their times can. */
final class Marian {
  private static final String PROGRESS = ".progress.yml";
  private static final String OPTIMIZER = ".optimizer.npz";
  private static final Pattern ITERATION = Pattern.compile("\\.iter" + Names.STEP + "(?=\\.npz)");
  private static final Pattern BATCHES =
      Pattern.compile("(?m)^batches:\\s*" + Names.STEP + "\\s*$");

  static final Layout LAYOUT =
      Layout.of("marian", "[^/]*\\.npz(\\.progress\\.yml|\\.optimizer\\.npz|\\.yml)")
          .withAdopt(Marian::adopt)
          .withNamesProveSteps(true)
          .withListsFiles(true)
          .withCheck(Marian::check)
          .markedBy(".*\\.optimizer\\.npz")
          .withPicks((candidate, tree) -> candidate.step() == null)
          // It resumes only from the name that --model gives.
          .withRestoredPath(path -> ITERATION.matcher(path).replaceFirst(""))
          .withCompanions(Marian::beside)
          .withInheritsCompanions(true);

  private Marian() {}

  /** A numbered or best model with only a .yml beside it is a copy of the weights. */
  private static Optional<Candidate> adopt(Candidate found) {
    String model =
        found.name().replaceFirst("(?<=\\.npz)(\\.progress\\.yml|\\.optimizer\\.npz|\\.yml)$", "");
    List<String> names = List.of(model, model + ".yml", model + PROGRESS, model + OPTIMIZER);
    boolean isCopy = ITERATION.matcher(model).find() || found.isBest();
    boolean hasState = names.stream().skip(isCopy ? 2 : 1).anyMatch(found.names()::contains);
    return Optional.of(
            new Candidate(
                found.parent() + model, found.step(), names, found.series(), FileKind.TENSORS))
        .filter(it -> model.endsWith(".npz") && hasState);
  }

  private static void check(Save save) {
    String model = save.candidate().name();
    Matcher batches = BATCHES.matcher(save.file(model + PROGRESS).text());
    Torn.unless(batches.find(), model + PROGRESS + " gives no count of batches");
    save.noteStep(Long.parseLong(batches.group(1)), model + PROGRESS);
    save.require(List.of(model + OPTIMIZER, model));
    inOrder(save, model, model + PROGRESS);
    inOrder(save, model + PROGRESS, model + OPTIMIZER);
    if (save.has(model + ".yml")) {
      save.file(model + ".yml");
    }
  }

  private static void inOrder(Save save, String first, String second) {
    Torn.unless(
        !save.copy(first).time().isAfter(save.copy(second).time())
            || save.copy(first).kind() == Copy.Kind.EDITED,
        first + " is newer than " + second + ", so they come from different saves");
  }

  /** Vocabularies, best models, logs and the data feeder's state, which pipelines insist on. */
  private static Map<String, Copy> beside(Save save, Layout.Neighbours neighbours) {
    String folder = save.candidate().parent();
    Owners owners = new Owners(neighbours.candidates());
    Map<String, Copy> files = new TreeMap<>();
    neighbours
        .tree()
        .level(folder)
        .files()
        .forEach(
            (name, object) -> {
              if (!ITERATION.matcher(name).find()
                  && !Names.isTemporary(name)
                  && owners.of(folder + name).isEmpty()) {
                files.put(folder + name, Copy.current(folder + name, object));
              }
            });
    return files;
  }
}
