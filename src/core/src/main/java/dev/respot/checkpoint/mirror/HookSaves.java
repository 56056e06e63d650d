package dev.respot.checkpoint.mirror;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The hook's word on what its trainers have saved. It is proof.
 *
 * @param folders where they save, below the root and with no closing slash
 * @param saves the last few of each trainer, each of them finished, the newest last
 * @param isTraining the latest trainer has not finished
 */
public record HookSaves(List<String> folders, List<Save> saves, boolean isTraining) {
  public static final HookSaves NONE = new HookSaves(List.of(), List.of(), false);

  /** In the mirrored folder: the hook's own notes, which come back with the saves. */
  public static final String NOTES = ".respot-hook/";

  /**
   * One save.
   *
   * @param extra respot asked for it, and the script did not
   */
  public record Save(String path, String trainer, boolean extra) {}

  /** A trainer may overwrite another's save, so the latest word on a path counts. */
  public Optional<Save> at(String path) {
    return saves.stream()
        .filter(save -> save.path().equals(path))
        .reduce((earlier, later) -> later);
  }

  public boolean isExtra(String path) {
    return at(path).filter(Save::extra).isPresent();
  }

  /** Whether another trainer has saved since the one that wrote this. */
  public boolean isOfEarlierTrainer(String path) {
    return at(path)
        .filter(save -> !save.trainer().equals(saves.get(saves.size() - 1).trainer()))
        .isPresent();
  }

  /** Each trainer goes on from its own when the script runs again. */
  public Set<String> lastOfEachTrainer() {
    return Set.copyOf(
        saves.stream()
            .collect(Collectors.toMap(Save::trainer, Save::path, (earlier, later) -> later))
            .values());
  }
}
