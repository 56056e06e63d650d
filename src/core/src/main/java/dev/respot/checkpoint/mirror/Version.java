package dev.respot.checkpoint.mirror;

import dev.respot.checkpoint.mirror.legacy.Rounds;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A save's files as they stood at one time.
 *
 * @param missing the paths that it had, and that are not in the bucket
 * @param flaw what else the upload, as against the trainer, left undone
 * @param seenIn the last state of the folder that had just these files; null if none is recorded
 */
public record Version(
    List<Copy> files, List<String> missing, @Nullable String flaw, @Nullable FolderState seenIn) {
  static final String UNFINISHED = "its upload was not finished";

  static Version of(List<Copy> files, @Nullable String flaw) {
    return new Version(files, List.of(), flaw, null);
  }

  static Version of(Rounds.Sent<Copy> sent) {
    if (!sent.isFinished() || sent.missing() != null) {
      return of(sent.files(), sent.missing() == null ? UNFINISHED : didNotArrive(sent.missing()));
    }
    return of(
        sent.files(),
        sent.memberBehind() == null
            ? null
            : "member " + sent.memberBehind() + " had not finished uploading its files");
  }

  /** Why a save is refused when the bucket lacks one of its files. */
  public static String didNotArrive(String path) {
    return UNFINISHED + ": " + path + " did not arrive";
  }
}
