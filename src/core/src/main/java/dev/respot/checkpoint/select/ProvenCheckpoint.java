package dev.respot.checkpoint.select;

import dev.respot.checkpoint.mirror.Tree;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.save.SeriesKey;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A whole save that is proven to be a checkpoint, and not some result that is named like one.
 * Whatever deletes an older save, or leaves one out, needs this in hand.
 */
public final class ProvenCheckpoint {
  private final Save save;
  private final SeriesKey series;
  private final Set<String> shapes;

  private ProvenCheckpoint(Save save, boolean ownsAll) {
    this.save = save;
    this.series = save.candidate().seriesKey();
    this.shapes =
        save.names().stream()
            .filter(name -> !save.candidate().isFolder() && (ownsAll || save.owns(name)))
            .map(Candidate::seriesOf)
            .collect(Collectors.toSet());
  }

  /**
   * By the hook's word, by its framework's layout, by what it holds, or because the trainer resumed
   * from its like.
   */
  public static Optional<ProvenCheckpoint> of(CheckpointValidator validator, Save whole) {
    Candidate candidate = whole.candidate();
    boolean isProven =
        validator.mirror().hookSaves().at(candidate.path()).isPresent()
            || validator.layout().proves(whole)
            || whole.holdsTrainingState()
            || (Series.isLikeCheckpoint(candidate)
                && validator.mirror().resumedFrom().map(SeriesKey::of).anyMatch(candidate::isOf));
    return isProven
        ? Optional.of(new ProvenCheckpoint(whole, validator.layout().listsFiles()))
        : Optional.empty();
  }

  public Save save() {
    return save;
  }

  /** Whether that file of an older save is like one of this save's own, and not just beside it. */
  public boolean owns(Candidate older, String path) {
    return older.isFolder() || shapes.contains(Candidate.seriesOf(Tree.nameOf(path)));
  }

  /** Whether the candidate is a numbered save of the same series. */
  public boolean covers(Candidate other) {
    return other.step() != null && other.isOf(series);
  }
}
