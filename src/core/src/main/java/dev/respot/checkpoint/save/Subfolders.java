package dev.respot.checkpoint.save;

import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.mirror.Tree;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells which folders are saves, and which are runs that hold saves. */
public final class Subfolders {
  private static final int SAMPLED_PER_SERIES = 4;
  private static final int MAX_SERIES = 40;
  private static final Pattern IN_PLACE =
      Pattern.compile("(?i)checkpoint|ckpt|snapshot|backup|state|.*\\.ckpt");
  private static final Pattern RUN = Names.word("run|seed|fold|trial|version|exp|stage|phase|job");

  private Subfolders() {}

  /** The children of a folder that are saves. A few speak for all that are named alike. */
  public static List<Candidate> in(Mirror mirror, String parent, List<String> names) {
    Map<String, List<Candidate>> series = new TreeMap<>();
    for (String name : names) {
      if (isSurelyNamed(name)
          || Names.lastNumber(name) != null
          || IN_PLACE.matcher(Names.finalName(name)).matches()) {
        Long step = Names.step(name);
        Candidate folder =
            Candidate.folder(
                parent + name, step != null ? step : Names.lastNumber(name), FileKind.OTHER);
        series.computeIfAbsent(folder.series(), shape -> new ArrayList<>()).add(folder);
      }
    }
    return series.values().stream()
        .sorted(Comparator.comparing(members -> !isSurelyNamed(members.get(0).name())))
        .limit(MAX_SERIES)
        .flatMap(members -> saves(mirror, members))
        .toList();
  }

  /** The newest few of a series by name, and the oldest. */
  public static List<Candidate> sampled(List<Candidate> series) {
    Comparator<Candidate> byNumber = Comparator.comparingLong(Candidate::number);
    return Stream.concat(
            series.stream().sorted(byNumber.reversed()).limit(SAMPLED_PER_SERIES),
            series.stream().min(byNumber).stream())
        .distinct()
        .toList();
  }

  private static Stream<Candidate> saves(Mirror mirror, List<Candidate> series) {
    FileKind kind = null;
    for (Candidate folder : sampled(series)) {
      List<String> files = mirror.sample(folder.base());
      FileKind likeliest =
          files.stream()
              .map(file -> kindIn(folder, file))
              .max(Comparator.naturalOrder())
              .orElse(null);
      if (likeliest == null) {
        continue;
      }
      List<String> telling = files.stream().filter(f -> kindIn(folder, f) == likeliest).toList();
      if (isRun(folder, telling)) {
        return Stream.empty();
      } else if (isSurelyNamed(folder.name())
          || (likeliest.isAtLeast(FileKind.STATE) && telling.size() > 1)) {
        FileKind found = LooseFiles.sniffed(mirror, folder.base(), telling, likeliest);
        kind = kind == null || found.isAtLeast(kind) ? found : kind;
      }
      if (kind == FileKind.TENSORS) {
        break;
      }
    }
    FileKind found = kind;
    return found == null
        ? Stream.empty()
        : series.stream().map(folder -> Candidate.folder(folder.path(), folder.step(), found));
  }

  /** In a folder that is called a checkpoint, even data.pt or a bare name is part of one. */
  private static FileKind kindIn(Candidate folder, String file) {
    FileKind kind = FileKind.of(file);
    if (!FileKind.of(folder.parent() + "x").isAtLeast(FileKind.OTHER)
        && !kind.isAtLeast(FileKind.STATE)) {
      return FileKind.REPORT;
    }
    return kind == FileKind.OTHER && Names.isLabelled(folder.name()) ? FileKind.STATE : kind;
  }

  private static boolean isSurelyNamed(String name) {
    String plain = Names.finalName(name);
    return Names.isNumberedLikeSave(plain) || Names.isLatest(plain) || plain.endsWith(".ckpt");
  }

  /** Whether these files are saves of their own, as against the parts of one. */
  private static boolean isRun(Candidate folder, List<String> files) {
    String name = Names.finalName(folder.name());
    if (Names.labelledStep(name) != null || name.endsWith(".ckpt")) {
      return false;
    }
    Predicate<String> isInStep =
        file ->
            file.startsWith("checkpoints/")
                || Stream.of(file.split("/", -1))
                    .anyMatch(
                        part ->
                            Names.isLabelled(part)
                                && !Objects.equals(Names.step(part), folder.step()));
    Predicate<String> isCopy = file -> Names.isLatest(Tree.nameOf(file)) || Names.isBest(file);
    if (isSurelyNamed(name)) {
      boolean hasEngine = files.stream().anyMatch(file -> file.startsWith("global_step"));
      return !hasEngine
          && files.stream().allMatch(name.matches("\\d+") ? isInStep.or(isCopy) : isInStep);
    }
    return RUN.matcher(name).find()
        || Names.hasRank(name)
        || files.stream()
            .anyMatch(isInStep.or(isCopy).or(file -> Names.isNamedLikeSave(Tree.nameOf(file))))
        || files.stream().allMatch(file -> Names.step(file.replaceFirst("/.*", "")) != null);
  }
}
