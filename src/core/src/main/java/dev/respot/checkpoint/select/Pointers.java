package dev.respot.checkpoint.select;

import dev.respot.checkpoint.format.StoredFile;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Recognises the small files and links by which any trainer names one of its saves. */
public final class Pointers {
  private static final Pattern ONE_NAME = Pattern.compile("\\s*(?:\\S*/)?([^\\s/]+)/?\\s*");

  private final CheckpointValidator validator;
  private final Map<String, Boolean> known = new HashMap<>();
  private final Map<String, Candidate> series = new HashMap<>();

  Pointers(CheckpointValidator validator) {
    this.validator = validator;
  }

  /** Whether it names a save, or by its own name is about to. */
  boolean isPointer(Entry entry) {
    return mayBeOne(entry)
        && (known.computeIfAbsent(entry.path() + "@" + entry.version(), key -> namesASave(entry))
            || (isLatest(entry.path())
                && (entry.busy() || entry.size() == 0)
                && validator.candidates().stream().anyMatch(c -> c.step() != null)));
  }

  /** By its size and place alone. */
  public boolean mayBeOne(Entry entry) {
    boolean isSmall =
        entry.hasBytes() && !entry.log() && entry.size() <= Candidate.MAX_POINTER_BYTES;
    return (entry.link() != null
            || (isSmall && FileKind.of(entry.path()).isAtLeast(FileKind.OTHER)))
        && !Names.isInTemporary(entry.path())
        && validator.owners().of(entry.path()).isEmpty();
  }

  /** A link's target, or a file's contents. The states hold those that are one word. */
  public Optional<String> text(Entry entry) {
    return Optional.ofNullable(entry.link() != null ? entry.link() : entry.text())
        .or(() -> validator.mirror().latest().isEmpty() ? stored(entry) : Optional.empty());
  }

  public Optional<String> stored(Entry entry) {
    return validator
        .mirror()
        .find(entry)
        .map(copy -> new StoredFile(validator.tree().store(), copy.path(), copy.object()).text());
  }

  /** Whether it stands for the newest save, as against the best or some other. */
  public static boolean isLatest(String pointer) {
    return Names.isNamedLikeSave(Tree.nameOf(pointer)) && !pointer.matches("(?i).*prev[^/]*");
  }

  /** Whether the text names a save of the candidate's series, by its name or by its step. */
  public static boolean isLike(String pointer, String text, Candidate candidate) {
    String target = target(text);
    return candidate.step() != null
        && (Names.shape(target).equals(Names.shape(candidate.name()))
            || (target.matches("\\d{1,18}") && (isLatest(pointer) || Names.isBest(pointer))));
  }

  /** The save that the text names. */
  public Optional<Candidate> saveNamedBy(String pointer, String text) {
    String target = target(text);
    return validator.candidates().stream()
        .filter(c -> c.path().startsWith(Tree.folderOf(pointer)) || text.contains("/"))
        .filter(
            c ->
                c.name().equals(target)
                    || (isLike(pointer, text, c) && target.matches("0*" + c.step())))
        .max(Comparator.comparing(c -> text.contains(c.path())));
  }

  /** The text with the chosen save in place of the one that it names. */
  public static String pointedAt(String text, Candidate chosen) {
    Matcher name = ONE_NAME.matcher(text);
    if (!name.matches()) {
      return text;
    }
    String old = name.group(1);
    String target =
        old.matches("\\d+") && !chosen.name().matches("\\d+")
            ? String.valueOf(chosen.step())
            : chosen.name();
    String padding =
        old.matches("0\\d+") ? "0".repeat(Math.max(0, old.length() - target.length())) : "";
    return text.substring(0, name.start(1)) + padding + target + text.substring(name.end(1));
  }

  private boolean namesASave(Entry entry) {
    String text = text(entry).orElse("");
    return target(text).matches(".*\\d.*")
        && (series().stream().anyMatch(candidate -> isLike(entry.path(), text, candidate))
            || (isLatest(entry.path()) && Names.isNumberedLikeSave(target(text))));
  }

  /** One save of each shape of name. */
  private Collection<Candidate> series() {
    if (series.isEmpty()) {
      validator.candidates().stream()
          .filter(c -> c.step() != null)
          .forEach(c -> series.putIfAbsent(c.series(), c));
    }
    return series.values();
  }

  private static String target(String text) {
    Matcher name = ONE_NAME.matcher(text);
    return name.matches() ? name.group(1) : "";
  }
}
