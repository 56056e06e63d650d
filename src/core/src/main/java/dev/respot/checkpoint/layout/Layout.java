package dev.respot.checkpoint.layout;

import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Save;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * What respot knows of one framework, on top of the checks that every save gets.
 *
 * @param signature matches some file of its saves, even of torn ones
 * @param adopt the candidate as this framework has it, or nothing if it is not one of its saves
 * @param check throws {@code Torn} unless the save is whole by its own evidence
 * @param checkFirst likewise, for a save with no older one to be compared with
 * @param marker matches the file that is written last, and deleted first
 * @param namesProveSteps the number in a name is the step, whenever the save was written
 * @param listsFiles {@code check} demands every file that is needed, so others may come and go
 * @param pointer the file beside the saves that tells the framework which to load
 * @param picks whether its auto-resume, going from newest to oldest, would stop at this save
 * @param restoredPath where it expects a file of the chosen save
 * @param companions what it needs beside the chosen save, by the path that it needs it at
 * @param inheritsCompanions it never writes them again, so those of {@code startFrom} stay needed
 */
@RecordBuilder
public record Layout(
    String name,
    Pattern signature,
    Function<Candidate, Optional<Candidate>> adopt,
    Consumer<Save> check,
    Consumer<Save> checkFirst,
    Pattern marker,
    boolean namesProveSteps,
    boolean listsFiles,
    Optional<Pointer> pointer,
    BiPredicate<Candidate, Tree> picks,
    UnaryOperator<String> restoredPath,
    BiFunction<Save, Neighbours, Map<String, Copy>> companions,
    boolean inheritsCompanions)
    implements LayoutBuilder.With {
  private static final Pattern NOTHING = Pattern.compile("(?!)");

  /** The other saves below a root, for {@code companions} to choose from. */
  public interface Neighbours {
    Tree tree();

    List<Candidate> candidates();

    Optional<Save> newestWhole(Candidate candidate);
  }

  /** One that adds nothing but its name. */
  static Layout of(String name, String signature) {
    return new Layout(
        name,
        Pattern.compile(signature),
        Optional::of,
        save -> {},
        save -> {},
        NOTHING,
        false,
        false,
        Optional.empty(),
        (candidate, tree) -> false,
        UnaryOperator.identity(),
        (save, neighbours) -> Map.of(),
        false);
  }

  /** One that saves in folders whose names are of that form, and give the step. */
  static Layout ofFolders(String name, String folder, String signature, Consumer<Save> check) {
    Pattern names = Pattern.compile(folder);
    return of(name, signature)
        .withAdopt(
            c ->
                Optional.of(c)
                    .filter(
                        it -> c.isFolder() && names.matcher(Names.finalName(c.name())).matches()))
        .withNamesProveSteps(true)
        .withCheck(check);
  }

  Layout markedBy(String regex) {
    return withMarker(Pattern.compile(regex));
  }

  /** Its auto-resume takes the newest numbered folder that has this file, or any if it is empty. */
  Layout resumingFromNewestWith(String file) {
    return withPicks(
        (candidate, tree) ->
            candidate.step() != null
                && candidate.isFolder()
                && !Names.isTemporary(candidate.name())
                && (file.isEmpty() || tree.level(candidate.base()).files().containsKey(file)));
  }

  Layout following(Pointer followed) {
    return withPointer(Optional.of(followed));
  }

  public boolean isMarker(String file) {
    return marker.matcher(file).matches();
  }

  /** Whether a save that has passed its checks is thereby known to be a framework's checkpoint. */
  public boolean proves(Save save) {
    return listsFiles || pointer.isPresent() || vouchesFor(save);
  }

  /** Whether the save has the file that the framework writes last. */
  public boolean vouchesFor(Save save) {
    return save.names().stream().anyMatch(this::isMarker);
  }
}
