package dev.respot.checkpoint.select;

import dev.respot.checkpoint.Rejection;
import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells the checkpoints that are named alike from strays, whose numbers need not be steps. */
public final class Series {
  private Series() {}

  static Discovery withoutStrays(Tree tree, Discovery found) {
    if (found.layout().listsFiles()) {
      return found;
    }
    List<Candidate> kept = new ArrayList<>();
    List<Rejection> passed = new ArrayList<>(found.passed());
    Map<String, List<Candidate>> folders =
        found.candidates().stream().collect(Collectors.groupingBy(Candidate::parent));
    for (List<Candidate> neighbours : folders.values()) {
      Set<Candidate> series = series(neighbours);
      Candidate top = series.stream().max(Comparator.comparingLong(Candidate::number)).orElse(null);
      for (Candidate candidate : neighbours) {
        boolean isAhead = top != null && candidate.number() > top.number();
        if (top != null && isNamedLikeSave(top) && isPointer(tree, candidate)) {
          continue;
        }
        if (top == null || candidate.step() == null || series.contains(candidate)) {
          kept.add(candidate);
        } else if (!candidate.isFolder()) {
          // As with last.pt, only the step inside it, or its time, can put a file ahead.
          boolean isProven =
              found.layout().namesProveSteps() && Names.labelledStep(candidate.name()) != null;
          kept.add(isAhead && !isProven ? candidate.withStep(null) : candidate);
        } else if (isNamedLikeSave(candidate)) {
          kept.add(candidate);
        } else if (isAhead) {
          String why =
              "it is not of the series of " + top.name() + ", so its number is not trusted";
          passed.add(new Rejection(tree.uri(candidate.path()).toString(), why));
        }
      }
    }
    return new Discovery(found.layout(), kept, passed, found.doubt());
  }

  /** A small last_checkpoint beside numbered saves only names one of them. */
  private static boolean isPointer(Tree tree, Candidate candidate) {
    return candidate.step() == null
        && !candidate.isFolder()
        && candidate.kind() != FileKind.TENSORS
        && Names.isNamedLikeSave(candidate.name())
        && Candidate.isPointerSized(tree, candidate.path());
  }

  /** Those whose shape of name recurs; failing that, those named like steps; or any but "best". */
  private static Set<Candidate> series(List<Candidate> all) {
    List<Candidate> numbered = all.stream().filter(c -> c.step() != null && !c.isBest()).toList();
    Map<String, Long> counts =
        numbered.stream().collect(Collectors.groupingBy(Candidate::series, Collectors.counting()));
    return Stream.<Predicate<Candidate>>of(
            c -> counts.getOrDefault(c.series(), 0L) > 1,
            c -> Names.isLabelled(c.name()),
            c -> true)
        .map(test -> numbered.stream().filter(test).collect(Collectors.toSet()))
        .filter(members -> !members.isEmpty())
        .findFirst()
        .orElse(Set.of());
  }

  /** Whether its names suggest a trainer's state, as against a job's results. */
  public static boolean isLikeCheckpoint(Candidate candidate) {
    return candidate.kind().isAtLeast(FileKind.STATE)
        && (isNamedLikeSave(candidate)
            || FileKind.namesState(candidate.name())
            || candidate.names().stream().anyMatch(FileKind::isPart));
  }

  static boolean isNamedLikeSave(Candidate candidate) {
    String name = Names.finalName(candidate.name());
    return !candidate.isBest()
        && (Names.isLabelled(name) || Names.isNamedLikeSave(name) || name.matches("\\d+"));
  }
}
