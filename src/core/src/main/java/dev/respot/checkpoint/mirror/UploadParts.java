package dev.respot.checkpoint.mirror;

import dev.respot.cloud.ObjectUri;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The pieces of large files, which an agent keeps among its notes until it has joined them. */
public final class UploadParts {
  private static final String FOLDER = Tree.BOOKKEEPING + "parts/";

  /** A writer's folder, of which the first group names its task and its attempt. */
  private static final Pattern WRITER = Pattern.compile("([^/.]+\\.\\d+\\.)\\d+\\.\\d+/");

  private UploadParts() {}

  /** One prefix for each attempt that has parts there. No later attempt writes below it. */
  public static List<ObjectUri> prefixes(Tree tree) {
    if (!tree.level(Tree.BOOKKEEPING).folders().contains("parts")) {
      return List.of();
    }
    ObjectUri folder = tree.uri(FOLDER);
    return tree.store().listFolder(folder).folders().stream()
        .map(writer -> WRITER.matcher(writer.name().substring(folder.name().length())))
        .filter(Matcher::matches)
        .map(writer -> folder.resolve(writer.group(1)))
        .distinct()
        .toList();
  }
}
