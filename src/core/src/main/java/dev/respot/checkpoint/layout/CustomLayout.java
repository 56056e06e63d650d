package dev.respot.checkpoint.layout;

import static java.util.Objects.requireNonNullElse;

import dev.respot.base.BadInput;
import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Save;
import dev.respot.task.CheckpointSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The user's own naming: a pattern with {step}, and a marker or required files. */
public final class CustomLayout {
  private static final String STEP = "{step}";

  private final String folder;
  private final String before;
  private final String after;
  private final List<String> required;
  private final @Nullable String marker;

  public CustomLayout(CheckpointSpec spec) {
    String pattern = requireNonNullElse(spec.pattern(), "").replaceFirst("/+$", "");
    String name = Tree.nameOf(pattern);
    int step = name.indexOf(STEP);
    if (step < 0 || pattern.indexOf(STEP) != pattern.lastIndexOf(STEP)) {
      throw new BadInput(
          "checkpoints.pattern: the last part of '%s' must hold {step} once, like step-{step}"
              .formatted(pattern));
    }
    folder = Tree.folderOf(pattern);
    before = name.substring(0, step);
    after = name.substring(step + STEP.length());
    required = spec.required();
    marker = spec.marker();
  }

  public Layout layout() {
    return Layout.of(CheckpointSpec.CUSTOM, ".*")
        .withCheck(this::check)
        .withMarker(glob(requireNonNullElse(marker, "").replace(STEP, "*")))
        .withNamesProveSteps(true)
        .withListsFiles(true);
  }

  public List<Candidate> find(Mirror mirror) {
    Set<String> children = mirror.children(folder);
    List<Candidate> found = new ArrayList<>();
    for (String child : children) {
      String name = child.replaceFirst("/$", "");
      if (isNumbered(name)) {
        Set<String> names = new LinkedHashSet<>(List.of(name));
        Stream.concat(required.stream(), Stream.ofNullable(marker))
            .filter(wanted -> name.equals(child))
            .forEach(wanted -> names.addAll(expand(wanted, name, children)));
        found.add(
            new Candidate(
                folder + name,
                Long.valueOf(digits(name)),
                name.equals(child) ? List.copyOf(names) : List.of(),
                before + STEP + after,
                FileKind.TENSORS));
      }
    }
    return found;
  }

  private void check(Save save) {
    String name = save.candidate().name();
    List<String> data = new ArrayList<>(save.candidate().isFolder() ? List.of() : List.of(name));
    for (String wanted : required) {
      List<String> names = expand(wanted, name, save.names());
      data.addAll(names);
      if (wanted.contains("*") && save.candidate().isFolder()) {
        save.parts().addAll(names.stream().filter(file -> !file.contains(digits(name))).toList());
      }
    }
    if (marker != null) {
      String last = marker.replace(STEP, digits(name));
      data.remove(last);
      save.writtenBefore(last, data);
    }
    Torn.unless(!save.copies().isEmpty(), "it is empty");
    data.forEach(save::file);
  }

  /** A name with * stands for the files that match it, or for itself if none does. */
  private List<String> expand(String wanted, String checkpoint, Collection<String> files) {
    String name = wanted.replace(STEP, digits(checkpoint));
    List<String> matches =
        name.contains("*")
            ? files.stream().filter(glob(name).asMatchPredicate()).toList()
            : List.of();
    return matches.isEmpty() ? List.of(name) : matches;
  }

  private static Pattern glob(String name) {
    return Pattern.compile(Pattern.quote(name).replace("*", "\\E[^/]*\\Q"));
  }

  private boolean isNumbered(String name) {
    int length = name.length() - before.length() - after.length();
    return length > 0
        && length <= 18
        && name.startsWith(before)
        && name.endsWith(after)
        && digits(name).chars().allMatch(c -> c >= '0' && c <= '9');
  }

  private String digits(String name) {
    return name.substring(before.length(), name.length() - after.length());
  }
}
