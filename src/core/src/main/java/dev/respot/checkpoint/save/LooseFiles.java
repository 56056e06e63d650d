package dev.respot.checkpoint.save;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.checkpoint.format.Probe;
import dev.respot.checkpoint.format.StoredFile;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.mirror.Mirror;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Groups the files that lie side by side in one folder into saves. */
public final class LooseFiles {
  private static final int MAX_SNIFFED = 8;

  /** So many files of one folder may be candidates, and so many alike that promise nothing. */
  private static final int MAX_FILES = 5000;

  private static final int MAX_OTHERS = 200;
  private static final Pattern TEXT = Pattern.compile("(?i)\\.(json|ya?ml|txt|toml|py)$");
  private static final Pattern BUNDLE = Pattern.compile("\\.(index|data-\\d{5}-of-\\d{5})$");
  private static final Pattern WEIGHTS = Pattern.compile("(?i)model|weights|params");
  private static final Pattern REVISION = Pattern.compile("-v\\d+(?=\\.)");

  private final Mirror mirror;
  private final String folder;
  private final Map<String, FileKind> kinds = new TreeMap<>();

  private LooseFiles(Mirror mirror, String folder) {
    this.mirror = mirror;
    this.folder = folder;
  }

  public static List<Candidate> in(Mirror mirror, String folder, List<String> names) {
    LooseFiles files = new LooseFiles(mirror, folder);
    files.classify(names);
    Map<String, List<Long>> counters = files.counters();
    Map<Boolean, List<String>> byNumbering =
        files.kinds.keySet().stream()
            .collect(
                Collectors.partitioningBy(name -> !requireNonNull(counters.get(name)).isEmpty()));
    List<Candidate> found =
        new ArrayList<>(files.numbered(requireNonNull(byNumbering.get(true)), counters));
    found.addAll(files.inPlace(requireNonNull(byNumbering.get(false)), found));
    return found;
  }

  /** Opens a few files whose names promise nothing, since torch.save takes any suffix. */
  static FileKind sniffed(Mirror mirror, String folder, List<String> alike, FileKind byName) {
    boolean isUndecided = byName == FileKind.OTHER || byName == FileKind.STATE;
    return isUndecided
            && alike.stream()
                .filter(name -> !TEXT.matcher(name).find())
                .limit(2)
                .flatMap(name -> mirror.current(folder + name).stream())
                .anyMatch(
                    c ->
                        Probe.holdsTensors(
                            new StoredFile(mirror.tree().store(), c.path(), c.object())))
        ? FileKind.TENSORS
        : byName;
  }

  private void classify(List<String> names) {
    Set<String> all = Set.copyOf(names);
    Map<String, List<String>> byShape = new TreeMap<>();
    for (String name : likeliest(names)) {
      boolean isReplacement = Names.isTemporary(name) && all.contains(Names.finalName(name));
      if (!isReplacement && !isLog(name)) {
        byShape.computeIfAbsent(Names.shape(name), shape -> new ArrayList<>()).add(name);
      }
    }
    int sniffs = 0;
    for (List<String> alike :
        byShape.values().stream()
            .sorted(
                Comparator.comparing(some -> FileKind.of(folder + some.get(0)) != FileKind.STATE))
            .toList()) {
      FileKind byName = FileKind.of(folder + alike.get(0));
      boolean opens =
          byName != FileKind.TENSORS
              && !TEXT.matcher(alike.get(0)).find()
              && sniffs++ < MAX_SNIFFED;
      FileKind kind = opens ? sniffed(mirror, folder, alike, byName) : byName;
      alike.forEach(name -> kinds.put(name, kind));
    }
  }

  /** Of a great many files that are named alike, only the last can matter as saves. */
  private List<String> likeliest(List<String> names) {
    Map<FileKind, List<String>> byKind = new TreeMap<>(Comparator.reverseOrder());
    for (List<String> alike :
        names.stream().collect(Collectors.groupingBy(Names::withoutNumbers)).values()) {
      FileKind kind = FileKind.of(folder + alike.get(0));
      if (kind.isAtLeast(FileKind.OTHER)) {
        byKind.computeIfAbsent(kind, key -> new ArrayList<>()).addAll(alike);
      }
    }
    return byKind.entrySet().stream()
        .flatMap(
            some ->
                some.getValue().stream()
                    .sorted(Names.NATURAL.reversed())
                    .collect(Collectors.groupingBy(LooseFiles::stem))
                    .values()
                    .stream()
                    .flatMap(
                        alike ->
                            alike.stream()
                                .limit(
                                    some.getKey() == FileKind.OTHER ? MAX_OTHERS : MAX_FILES / 2)))
        .limit(MAX_FILES)
        .sorted()
        .toList();
  }

  private static String stem(String name) {
    return Names.withoutNumbers(name).replace("0", "");
  }

  private boolean isLog(String name) {
    return mirror
        .latest()
        .filter(state -> state.at(folder + name).anyMatch(Entry::log))
        .isPresent();
  }

  /** Each file's counters, less a last one that only numbers the shards of one save. */
  private Map<String, List<Long>> counters() {
    Map<String, List<Long>> counters = new HashMap<>();
    kinds.keySet().forEach(name -> counters.put(name, Names.counters(name)));
    for (List<String> alike :
        kinds.keySet().stream().collect(Collectors.groupingBy(Names::shape)).values()) {
      List<List<Long>> numbers = alike.stream().map(counters::get).toList();
      if (numbers.stream().noneMatch(List::isEmpty) && endInShards(alike, numbers)) {
        alike.forEach(name -> counters.compute(name, (key, all) -> all.subList(0, all.size() - 1)));
      }
    }
    return counters;
  }

  private boolean endInShards(List<String> alike, List<List<Long>> numbers) {
    Set<Long> last = new TreeSet<>();
    numbers.forEach(each -> last.add(each.get(each.size() - 1)));
    if (last.size() < 2 || Collections.max(last) != last.size() - 1) {
      return false;
    } else if (numbers.get(0).size() > 1) {
      return !Names.endsInLabelledNumber(alike.get(0));
    }
    List<Copy> copies =
        alike.stream().flatMap(name -> mirror.copiesOf(folder + name).stream()).toList();
    boolean isRewritten =
        copies.size() > alike.size()
            && !Names.isLabelled(alike.get(0))
            && !Names.takeTurns(alike.get(0), alike.get(1));
    return isRewritten || copies.stream().map(Copy::member).distinct().count() > 1;
  }

  private List<Candidate> numbered(List<String> names, Map<String, List<Long>> counters) {
    Map<List<Object>, List<String>> groups = new HashMap<>();
    for (String name : names) {
      // A Lightning checkpoint is one file, and a retry or a best copy is a save of its own.
      Object alone =
          name.endsWith(".ckpt")
              ? name
              : REVISION.matcher(name).results().map(MatchResult::group).toList();
      groups
          .computeIfAbsent(
              List.of(
                  requireNonNull(counters.get(name)),
                  alone,
                  Names.isBest(name),
                  Names.stages(name)),
              key -> new ArrayList<>())
          .add(name);
    }
    // A torn save may lack its main file, and is of the series of the saves that have its others.
    Map<String, Long> mains =
        groups.values().stream()
            .collect(
                Collectors.groupingBy(
                    group -> Candidate.seriesOf(main(group)), Collectors.counting()));
    Map<String, String> series = new HashMap<>();
    List<Candidate> found = new ArrayList<>();
    for (List<String> group :
        groups.values().stream()
            .sorted(Comparator.comparingInt(List<String>::size).reversed())
            .toList()) {
      String main = main(group);
      String own = series.computeIfAbsent(Candidate.seriesOf(main), shape -> shape);
      group.stream()
          .filter(
              name -> FileKind.isPart(name) || mains.getOrDefault(Candidate.seriesOf(name), 0L) < 2)
          .forEach(name -> series.putIfAbsent(Candidate.seriesOf(name), own));
      List<Long> numbers = requireNonNull(counters.get(main));
      Long step = requireNonNullElse(Names.labelledStep(main), numbers.get(numbers.size() - 1));
      found.add(candidate(main, step, group, own));
    }
    return found;
  }

  /** Each main file with the parts that go with it. Files of unknown formats make one save. */
  private List<Candidate> inPlace(List<String> all, List<Candidate> numbered) {
    List<String> names =
        all.stream()
            .filter(name -> !Names.isTemporary(name))
            .filter(
                name -> numbered.isEmpty() || kinds.get(name) == FileKind.TENSORS || !isSmall(name))
            .toList();
    Map<String, List<String>> groups = new TreeMap<>();
    for (String name : names) {
      if (Names.isNamedLikeSave(name) && names.stream().anyMatch(it -> Names.takeTurns(name, it))) {
        groups.put(name, new ArrayList<>(List.of(name)));
      } else if (kinds.get(name) == FileKind.TENSORS && !FileKind.isPart(name)) {
        groups
            .computeIfAbsent(saveOf(name) + Names.stages(name), key -> new ArrayList<>())
            .add(name);
      }
    }
    List<List<String>> saves = new ArrayList<>(groups.values());
    List<List<String>> periodic =
        saves.stream().filter(group -> !Names.isBest(group.get(0))).toList();
    List<String> rest = new ArrayList<>();
    Set<String> grouped = saves.stream().flatMap(List::stream).collect(Collectors.toSet());
    for (String name : names) {
      if (!grouped.contains(name)) {
        ownerOf(name, saves, periodic, numbered.isEmpty())
            .orElse(Names.isBest(name) ? new ArrayList<>() : rest)
            .add(name);
      }
    }
    if (!rest.isEmpty()) {
      saves.add(rest);
    }
    return saves.stream()
        .map(group -> candidate(main(group), null, group, Candidate.seriesOf(main(group))))
        .toList();
  }

  /** Files that are named only for what they hold, as encoder.pt is, are parts of one save. */
  private static String saveOf(String name) {
    if (name.endsWith(".ckpt")) {
      return name;
    }
    boolean isSaveOfItsOwn =
        Names.isNamedLikeSave(name) || Names.isBest(name) || name.matches(".*(final|\\.npz\\b).*");
    return isSaveOfItsOwn || BUNDLE.matcher(name).find()
        ? Names.shape(BUNDLE.matcher(name).replaceFirst(""))
        : "";
  }

  private Optional<List<String>> ownerOf(
      String name, List<List<String>> saves, List<List<String>> periodic, boolean isAlone) {
    Optional<List<String>> extended =
        saves.stream()
            .filter(group -> name.startsWith(BUNDLE.matcher(group.get(0)).replaceFirst("") + "."))
            .max(Comparator.comparingInt(group -> group.get(0).length()));
    boolean isPart = FileKind.isPart(name) && kinds.get(name) != FileKind.OTHER;
    if (extended.isPresent()
        || !(isPart || (kinds.get(name) == FileKind.STATE && isAlone && periodic.size() == 1))) {
      return extended;
    }
    return saves.stream()
        .filter(group -> Names.isBest(group.get(0)) == Names.isBest(name))
        .max(
            Comparator.comparing(
                    (List<String> group) -> Names.isLatest(group.get(0)) == Names.isLatest(name))
                .thenComparingInt(group -> Names.commonPrefix(group.get(0), name).length()));
  }

  /** Beside numbered saves, such a file is a pointer to one of them. */
  private boolean isSmall(String name) {
    return Candidate.isPointerSized(mirror.tree(), folder + name);
  }

  private String main(List<String> group) {
    return Collections.min(
        group,
        Comparator.comparing((String name) -> kinds.get(name), Comparator.reverseOrder())
            .thenComparing(FileKind::isPart)
            .thenComparing(name -> !Names.isNamedLikeSave(name) && !WEIGHTS.matcher(name).find())
            .thenComparing(Names::isTemporary)
            .thenComparing(Names.NATURAL));
  }

  private Candidate candidate(String main, @Nullable Long step, List<String> names, String series) {
    // TensorFlow is given the prefix that its files share.
    String path = folder + BUNDLE.matcher(main).replaceFirst("");
    return new Candidate(path, step, List.copyOf(names), series, requireNonNull(kinds.get(main)));
  }
}
