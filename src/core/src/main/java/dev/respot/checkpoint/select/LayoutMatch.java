package dev.respot.checkpoint.select;

import dev.respot.checkpoint.layout.Layout;
import dev.respot.checkpoint.layout.Layouts;
import dev.respot.checkpoint.mirror.Mirror;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Names;
import dev.respot.checkpoint.save.Subfolders;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The candidates at one depth that a layout takes for the run's saves, and how surely. */
record LayoutMatch(Layout layout, List<Candidate> candidates, Strength strength) {
  static final LayoutMatch NONE = new LayoutMatch(Layouts.UNKNOWN, List.of(), Strength.NOTHING);

  /** A stray model.ckpt or an export must not hide the checkpoints beside or below it. */
  enum Strength {
    NOTHING,
    OTHER_FILES,
    WEIGHTS,
    UNKNOWN_STATE,
    UNKNOWN_SERIES,
    SAVE_IN_PLACE,
    LONE_NUMBER,
    /** Such as a job's numbered results, which must not hide a series of checkpoints below them. */
    UNNAMED_SERIES,
    SERIES
  }

  static LayoutMatch strongest(Mirror mirror, List<Candidate> found, List<Layout> layouts) {
    LayoutMatch general = general(mirror, found);
    LayoutMatch best = NONE;
    for (Layout layout : layouts) {
      LayoutMatch claim =
          layout.namesProveSteps()
              ? own(mirror, found, layout, layouts.size() == 1)
              : general.labelled(mirror, layout);
      if (claim.isStrongerThan(best)) {
        best = claim;
      }
      if (best.isConclusive()) {
        break;
      }
    }
    return general.isStrongerThan(best) ? general : best;
  }

  boolean isStrongerThan(LayoutMatch other) {
    return strength.compareTo(other.strength) > 0;
  }

  boolean isConclusive() {
    return strength == Strength.SERIES;
  }

  /** With a last.pt from a folder above, which may be ahead of the numbered saves. */
  LayoutMatch beside(List<Candidate> above) {
    Stream<Candidate> latest =
        above.stream()
            .filter(
                c -> c.step() == null && c.kind() == FileKind.TENSORS && Names.isLatest(c.name()))
            .flatMap(c -> layout.adopt().apply(c).stream());
    return new LayoutMatch(layout, Stream.concat(candidates.stream(), latest).toList(), strength);
  }

  /**
   * A framework that names its saves in its own way takes only the series that it wrote. A first
   * save may be cut off before it shows that, so the task's word for the layout is enough then.
   */
  private static LayoutMatch own(
      Mirror mirror, List<Candidate> found, Layout layout, boolean isNamed) {
    List<Candidate> alike =
        found.stream().filter(c -> layout.adopt().apply(c).isPresent()).toList();
    List<Candidate> signed =
        series(alike)
            .filter(
                members ->
                    bearsSignature(mirror, members, layout)
                        || (isNamed && alike.size() == 1 && Series.isNamedLikeSave(alike.get(0))))
            .flatMap(List::stream)
            .toList();
    boolean isSure = signed.stream().anyMatch(c -> c.step() != null || layout.listsFiles());
    return new LayoutMatch(
        layout,
        signed.stream().flatMap(c -> layout.adopt().apply(c).stream()).distinct().toList(),
        isSure ? Strength.SERIES : strengthOf(signed));
  }

  private LayoutMatch labelled(Mirror mirror, Layout other) {
    boolean isSigned =
        layout.equals(Layouts.GENERAL)
            && series(candidates).anyMatch(members -> bearsSignature(mirror, members, other));
    return isSigned ? new LayoutMatch(other, candidates, strength) : NONE;
  }

  /** The likeliest kind of candidate, with the best copies and torn starts that lie beside it. */
  private static LayoutMatch general(Mirror mirror, List<Candidate> found) {
    Strength top =
        found.stream()
            .map(LayoutMatch::strengthOf)
            .max(Comparator.naturalOrder())
            .orElse(Strength.NOTHING);
    if (top == Strength.NOTHING) {
      return NONE;
    }
    Set<String> parents =
        found.stream()
            .filter(c -> strengthOf(c) == top)
            .map(Candidate::parent)
            .collect(Collectors.toSet());
    List<Candidate> kept =
        found.stream()
            .filter(
                c ->
                    strengthOf(c) == top
                        || (top == Strength.SAVE_IN_PLACE
                            && strengthOf(c) == Strength.WEIGHTS
                            && parents.contains(c.parent())
                            && (c.step() != null || !FileKind.isPart(c.name()))))
            .map(c -> asFolder(mirror, c))
            .toList();
    boolean isKnown = top == Strength.SAVE_IN_PLACE || top == Strength.WEIGHTS;
    return new LayoutMatch(isKnown ? Layouts.GENERAL : Layouts.UNKNOWN, kept, strengthOf(kept));
  }

  /** Weights and their parts that have a folder to themselves are resumed from by its name. */
  private static Candidate asFolder(Mirror mirror, Candidate loose) {
    boolean isWholeFolder =
        loose.step() == null
            && loose.kind() == FileKind.TENSORS
            && loose.names().size() > 1
            && !loose.parent().isEmpty()
            && !Names.isNamedLikeSave(loose.name())
            && !loose.name().contains("state")
            && mirror.children(loose.parent()).stream()
                .allMatch(
                    name ->
                        loose.names().contains(name)
                            || !(name.endsWith("/") || FileKind.namesTensors(name)));
    return isWholeFolder
        ? Candidate.folder(loose.parent().replaceFirst("/$", ""), null, loose.kind())
        : loose;
  }

  private static Strength strengthOf(List<Candidate> all) {
    List<Candidate> numbered =
        all.stream()
            .filter(c -> c.step() != null && strengthOf(c) == Strength.SAVE_IN_PLACE)
            .toList();
    if (numbered.isEmpty()) {
      return all.stream()
          .map(c -> isOfUnknownSeries(c) ? Strength.UNKNOWN_SERIES : strengthOf(c))
          .max(Comparator.naturalOrder())
          .orElse(Strength.NOTHING);
    }
    if (numbered.size() == 1) {
      return Series.isNamedLikeSave(numbered.get(0)) ? Strength.SERIES : Strength.LONE_NUMBER;
    }
    return numbered.stream().anyMatch(Series::isLikeCheckpoint)
        ? Strength.SERIES
        : Strength.UNNAMED_SERIES;
  }

  private static Strength strengthOf(Candidate one) {
    boolean isCopyOrPart = one.isBest() || (!one.isFolder() && FileKind.isPart(one.name()));
    return switch (one.kind()) {
      case TENSORS ->
          !isCopyOrPart
                  && (one.step() != null
                      || one.names().size() != 1
                      || Names.isNamedLikeSave(one.name()))
              ? Strength.SAVE_IN_PLACE
              : Strength.WEIGHTS;
      case STATE -> one.isBest() ? Strength.OTHER_FILES : Strength.UNKNOWN_STATE;
      case OTHER -> Strength.OTHER_FILES;
      case INPUT, REPORT -> Strength.NOTHING;
    };
  }

  private static boolean isOfUnknownSeries(Candidate one) {
    return one.kind() == FileKind.STATE && one.step() != null && Series.isNamedLikeSave(one);
  }

  private static Stream<List<Candidate>> series(List<Candidate> all) {
    return all.stream()
        .collect(
            Collectors.groupingBy(Candidate::seriesKey, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream();
  }

  private static boolean bearsSignature(Mirror mirror, List<Candidate> series, Layout layout) {
    return Subfolders.sampled(series).stream()
        .anyMatch(
            c ->
                (c.isFolder() ? mirror.sample(c.base()) : c.names())
                    .stream().anyMatch(layout.signature().asMatchPredicate()));
  }
}
