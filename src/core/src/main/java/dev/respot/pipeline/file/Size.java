package dev.respot.pipeline.file;

import dev.respot.task.file.yaml.Field;

/** How large a pipeline has grown while it is expanded. It refuses before the work is done. */
final class Size {
  private static final int MAX_LINKS = 100_000;
  private static final int MAX_TEXT = 32 << 20;

  private double links;
  private long text;

  boolean isExceeded() {
    return links > MAX_LINKS || text > MAX_TEXT;
  }

  void addLinks(Field place, double count) {
    links += count;
    if (links > MAX_LINKS) {
      throw place.error(
          "the pipeline passes the limit of %d items of after and inputs in all; gather them in one task between the two stages",
          MAX_LINKS);
    }
  }

  void addText(Field place, int characters) {
    text += characters;
    if (text > MAX_TEXT) {
      throw place.error(
          "the pipeline's tasks pass the limit of %d MiB of text in all; move scripts into workdir",
          MAX_TEXT >> 20);
    }
  }
}
