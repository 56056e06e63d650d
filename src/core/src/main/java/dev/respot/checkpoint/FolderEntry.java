package dev.respot.checkpoint;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.cloud.ObjectUri;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * One path of the folder that an attempt starts with: a file, a link, or an empty folder, whose
 * path ends in a slash.
 *
 * @param member whose it is in a gang; the others get it too, unless they have their own
 * @param version how the attempt's states go on naming it; null if it is not the mirror's
 * @param written the file's time, in nanoseconds since 1970
 * @param uri with {@code generation}, the object that holds its bytes
 * @param text its contents, for a pointer
 * @param save for what is left out: the save that it is part of
 * @param unrestored it is left out because the attempt starts from before it was written
 */
@RecordBuilder
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
public record FolderEntry(
    String path,
    Role role,
    int member,
    @Nullable String version,
    long written,
    long size,
    boolean log,
    @Nullable ObjectUri uri,
    long generation,
    @Nullable String link,
    @Nullable String text,
    @Nullable String save,
    boolean unrestored,
    boolean executable)
    implements FolderEntryBuilder.With {

  /** What it is to the trainer. */
  public enum Role {
    /** Of the save to resume from, or of a copy of that. */
    CHOSEN,
    /** Of another save. */
    SAVE,
    POINTER,
    OTHER,
    /** It stays in the bucket, and is not restored. */
    LEFT_OUT
  }

  /** Without its bytes. */
  public static FolderEntry of(Entry entry, Role role) {
    return new FolderEntry(
        entry.path(),
        role,
        entry.member(),
        entry.version(),
        entry.written(),
        entry.size(),
        entry.log(),
        null,
        0,
        entry.link(),
        null,
        null,
        false,
        false);
  }

  public static FolderEntry of(Copy copy, Role role) {
    return of(copy, role, false);
  }

  public static FolderEntry of(Copy copy, Role role, boolean isLog) {
    Entry stored = Entry.of(copy);
    return new FolderEntry(
        copy.path(),
        role,
        copy.member(),
        copy.version(),
        stored.written(),
        stored.size(),
        isLog,
        copy.object().uri(),
        copy.object().generation(),
        null,
        null,
        null,
        false,
        copy.isExecutable());
  }

  public static FolderEntry ofText(String path, String text) {
    return new FolderEntry(
        path,
        Role.POINTER,
        0,
        null,
        0,
        text.length(),
        false,
        null,
        0,
        null,
        text,
        null,
        false,
        false);
  }

  public FolderEntry leftOutWith(String group) {
    return withRole(Role.LEFT_OUT).withUri(null).withGeneration(0).withSave(group);
  }

  public FolderEntry asUnrestored() {
    return leftOutWith(path).withUnrestored(true);
  }
}
