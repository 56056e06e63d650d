package dev.respot.observation;

import dev.respot.cloud.ObjectInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who else has claimed a task's checkpoint folder.
 *
 * @param conflict the other live task there, in words; null if there is none
 * @param stale the claims that hold nothing any more
 */
public record FolderCheck(@Nullable String conflict, List<ObjectInfo> stale) {}
