package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The module's text, in the layout that {@code terraform fmt} gives it. Needs no Terraform. */
public final class TerraformSource {
  public static final Path MODULE = Rig.ROOT.resolve("infra/terraform");
  private static final Pattern ASSIGNMENT = Pattern.compile("(?m)^ *\"?([\\w/]+)\"? += (.+)$");

  private TerraformSource() {}

  static String text() {
    try (Stream<Path> files = Files.list(MODULE)) {
      return files
          .filter(file -> file.toString().endsWith(".tf"))
          .map(TerraformSource::read)
          .collect(Collectors.joining("\n"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The expression of a one-line local value; a string comes without its quotes. */
  static String local(String name) {
    return unquoted(only("(?m)^  " + name + " += (.+)$"));
  }

  /** The entries of a local value that is a flat map. */
  static Map<String, String> localMap(String name) {
    Map<String, String> entries = new LinkedHashMap<>();
    Matcher entry = ASSIGNMENT.matcher(only("(?ms)^  " + name + " = \\{$(.*?)^  }$"));
    while (entry.find()) {
      entries.put(entry.group(1), unquoted(entry.group(2)));
    }
    return entries;
  }

  /** The first group of the module's one match. */
  static String only(String regex) {
    List<String> found = all(regex, text());
    assertThat(found).as("matches of %s in the module", regex).hasSize(1);
    return found.get(0);
  }

  public static List<String> all(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(match -> match.group(1)).toList();
  }

  public static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String unquoted(String expression) {
    return expression.replaceAll("^\"(.*)\"$", "$1");
  }
}
