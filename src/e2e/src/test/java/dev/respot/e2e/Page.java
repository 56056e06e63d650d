package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One page of the manual. docs/internals/testing.md explains the comments that steer its tests. */
record Page(Path file, String text) {
  private static final Pattern PART =
      Pattern.compile(
          "(?ms)^<!-- test: (?<test>[^\n]*) -->$|^(?:<!-- (?<key>file|needs): (?<value>[^\n]*) -->\n)?```(?<language>\\w*)\n(?<body>.*?)^```$");

  /**
   * A fenced block, or a test's own line.
   *
   * @param file null unless the reader is to save it
   */
  record Block(String language, String body, String file, boolean canRunHere) {}

  /** Every page below that folder, which is a checkout or the unpacked archive. */
  static List<Page> allIn(Path root) {
    try (Stream<Path> docs = Files.walk(root.resolve("docs"))) {
      List<Page> pages = new ArrayList<>();
      Stream<Path> others =
          Stream.of("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "examples/README.md")
              .map(root::resolve);
      for (Path file :
          Stream.concat(others, docs.sorted())
              .filter(it -> it.toString().endsWith(".md"))
              .toList()) {
        pages.add(new Page(file, Files.readString(file)));
      }
      return pages;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<Block> blocks() {
    List<Block> blocks = new ArrayList<>();
    for (Matcher part = PART.matcher(text); part.find(); ) {
      blocks.add(
          part.group("test") != null
              ? new Block("test", part.group("test") + "\n", null, true)
              : new Block(
                  part.group("language"),
                  part.group("body"),
                  "file".equals(part.group("key")) ? part.group("value") : null,
                  !"needs".equals(part.group("key"))));
    }
    return blocks;
  }

  List<Block> blocks(String language) {
    return blocks().stream().filter(block -> block.language().equals(language)).toList();
  }

  String prose() {
    return PART.matcher(text).replaceAll("");
  }

  void assertLinksLeadSomewhere() throws IOException {
    for (String link : TerraformSource.all("]\\((?!https?:)([^)]+)\\)", prose())) {
      String[] parts = link.split("#", 2);
      Path target = parts[0].isEmpty() ? file : file.resolveSibling(parts[0]);
      assertThat(target).exists();
      if (parts.length == 2) {
        assertThat(TerraformSource.all("(?m)^#+ (.+)$", Files.readString(target)))
            .as(link)
            .map(
                heading ->
                    heading.toLowerCase(Locale.ROOT).replaceAll("[^-\\w ]", "").replace(' ', '-'))
            .contains(parts[1]);
      }
    }
  }

  @Override
  public String toString() {
    return file.getParent().getFileName() + "/" + file.getFileName();
  }
}
