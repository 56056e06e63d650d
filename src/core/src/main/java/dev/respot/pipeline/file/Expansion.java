package dev.respot.pipeline.file;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.respot.base.BadInput;
import dev.respot.task.TaskInput;
import dev.respot.task.file.shell.ShellCall;
import dev.respot.task.file.yaml.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;

/**
 * Fills one row of the matrix into a task's keys. It works on parsed YAML and in one pass, so a
 * value is never read as YAML, as a placeholder, or as part of a script (rule 8).
 */
final class Expansion {
  /** What means the same in a script whatever the quotes around it. */
  private static final Pattern INERT = Pattern.compile("[-\\w.,:/@+=]+");

  private static final Pattern QUOTES_DIFFER = Pattern.compile("<<|\\$\\(|`|\\$'");
  private static final String VARIABLE = "MATRIX_";

  private final String file;
  private final Matrix matrix;
  private final Map<String, String> row;
  private final Size size;

  /** The values that scripts get as variables. */
  private final Map<String, String> variables = new TreeMap<>();

  Expansion(String file, Matrix matrix, Map<String, String> row, Size size) {
    this.file = file;
    this.matrix = matrix;
    this.row = row;
    this.size = size;
  }

  /** A value as it stands in a name or a label: {@code 0.01} becomes {@code 0-01}. */
  static String slug(String value) {
    return value.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-").replaceAll("^-|-$", "");
  }

  /** Takes a task with its defaults, and {@code own} without them. */
  MappingNode of(MappingNode task, MappingNode own) {
    List<NodeTuple> entries = new ArrayList<>();
    for (NodeTuple entry : task.getValue()) {
      Node value = entry.getValueNode();
      Node filled =
          switch (field(entry.getKeyNode()).text().toLowerCase(Locale.ROOT)) {
            case "name" -> fill(value, this::asName);
            case "labels" -> fill(withoutOtherKeys(value, own), this::asName);
            case "env" -> fill(withoutOtherKeys(value, own), this::asText);
            case "after" -> after(value);
            case "inputs" -> inputs(value);
            case "setup", "command" ->
                value instanceof SequenceNode words ? words(words) : fill(value, this::asScript);
            default -> fill(value, this::asText);
          };
      entries.add(new NodeTuple(entry.getKeyNode(), filled));
    }
    MappingNode filled = Nodes.mapping(task, entries);
    if (variables.isEmpty()) {
      return filled;
    }
    List<NodeTuple> env =
        variables.entrySet().stream()
            .map(
                each ->
                    new NodeTuple(
                        Nodes.text(task, each.getKey()), Nodes.text(task, each.getValue())))
            .toList();
    return Defaults.under(
        field(filled),
        field(
            Nodes.mapping(
                task, List.of(new NodeTuple(Nodes.text(task, "env"), Nodes.mapping(task, env))))));
  }

  /** A default such as {@code PAIR: "{pair}"} is not for a task that gathers every pair. */
  private Node withoutOtherKeys(Node node, MappingNode task) {
    Set<Node> own =
        task.getValue().stream()
            .map(NodeTuple::getValueNode)
            .flatMap(
                value ->
                    value instanceof MappingNode below ? below.getValue().stream() : Stream.empty())
            .map(NodeTuple::getValueNode)
            .collect(toSet());
    return node instanceof MappingNode mapping
        ? Nodes.mapping(
            node,
            mapping.getValue().stream()
                .filter(
                    entry ->
                        !(!own.contains(entry.getValueNode())
                            && entry.getValueNode() instanceof ScalarNode text
                            && !otherKeys(text.getValue()).isEmpty()))
                .toList())
        : node;
  }

  private Node after(Node node) {
    if (field(node).isEmpty()) {
      return node;
    }
    List<Node> names = new ArrayList<>();
    for (Field item : new Field(file, "after", node).items(PipelineFile.MAX_TASKS)) {
      gathered(item, item.text()).forEach(each -> names.add(each.fill(item.node(), each::asName)));
    }
    return Nodes.list(node, names);
  }

  /** Gathered inputs that share a path each get a folder below it, named for their values. */
  private Node inputs(Node node) {
    if (!(node instanceof MappingNode mapping)) {
      return node;
    }
    List<NodeTuple> entries = new ArrayList<>();
    for (NodeTuple entry : mapping.getValue()) {
      String path = field(entry.getKeyNode()).text();
      Field source = new Field(file, "inputs." + path, entry.getValueNode());
      String folders =
          otherKeys(source.text()).stream()
              .filter(key -> !otherKeys(path).contains(key))
              .map(key -> "/{" + key + "}")
              .collect(joining());
      for (Expansion each : gathered(source, path + source.text())) {
        entries.add(
            new NodeTuple(
                each.fill(Nodes.text(entry.getKeyNode(), path + folders), each::asText),
                each.fill(source.node(), each::asSource)));
      }
    }
    return Nodes.mapping(node, entries);
  }

  /**
   * This row, with every combination of the keys that the text uses and the task's name does not.
   */
  private List<Expansion> gathered(Field place, String text) {
    List<String> keys = otherKeys(text);
    size.addLinks(place, matrix.size(keys));
    return matrix.rows(keys, row).stream()
        .map(longer -> new Expansion(file, matrix, longer, size))
        .toList();
  }

  private Node words(SequenceNode words) {
    List<Node> filled = new ArrayList<>();
    List<String> texts =
        words.getValue().stream()
            .map(word -> word instanceof ScalarNode text ? text.getValue() : "")
            .toList();
    int script = ShellCall.scriptIn(texts).orElse(-1);
    for (Node word : words.getValue()) {
      filled.add(fill(word, filled.size() == script ? this::asScript : this::asText));
    }
    return Nodes.list(words, filled);
  }

  private Node fill(Node node, UnaryOperator<String> how) {
    size.addText(field(node), node instanceof ScalarNode text ? text.getValue().length() + 1 : 1);
    if (node instanceof SequenceNode list) {
      return Nodes.list(node, list.getValue().stream().map(item -> fill(item, how)).toList());
    } else if (node instanceof MappingNode mapping) {
      return Nodes.mapping(
          node,
          mapping.getValue().stream()
              .map(
                  entry ->
                      new NodeTuple(fill(entry.getKeyNode(), how), fill(entry.getValueNode(), how)))
              .toList());
    }
    String text = field(node).text();
    if (text.indexOf('{') < 0) {
      return node;
    }
    otherKeys(text).stream()
        .findFirst()
        .ifPresent(
            key -> {
              throw field(node)
                  .error(
                      "{%s} has no one value here, since the task's name does not use it; add it to the name, or use it only in after and inputs",
                      key);
            });
    String filled = field(node).as(stripped -> how.apply(text));
    size.addText(field(node), Math.max(0, filled.length() - text.length()));
    return Nodes.text(node, filled);
  }

  private List<String> otherKeys(String text) {
    return matrix.keysIn(text).stream().filter(key -> !row.containsKey(key)).toList();
  }

  private String asText(String text) {
    return replace(text, (match, value) -> value);
  }

  private String asName(String text) {
    return replace(text, (match, value) -> slug(value));
  }

  private String asSource(String text) {
    int slash = (text + "/").indexOf('/');
    return text.strip().regionMatches(true, 0, TaskInput.SCHEME, 0, TaskInput.SCHEME.length())
        ? asName(text.substring(0, slash)) + asText(text.substring(slash))
        : asText(text);
  }

  /** The shell expands a variable and does not run it, even if the quotes were judged wrongly. */
  private String asScript(String script) {
    return replace(
        script,
        (match, value) -> {
          if (INERT.matcher(value).matches()) {
            return value;
          }
          if (QUOTES_DIFFER.matcher(script).region(0, match.start()).find()) {
            throw new BadInput(
                ("the value '%s' cannot be quoted for certain after a here-document or a command substitution;"
                        + " pass it as env: {VALUE: \"%s\"}, and use $VALUE in the script")
                    .formatted(value, match.group()));
          }
          String name = VARIABLE + match.group(1);
          variables.put(name, value);
          return switch (openQuote(script.substring(0, match.start()))) {
            case '"' -> "${" + name + "}";
            case '\'' -> "'\"${" + name + "}\"'";
            default -> "\"${" + name + "}\"";
          };
        });
  }

  /** The quote that is open at the end of the script, or a space. */
  private static char openQuote(String script) {
    String rest =
        script
            .replaceAll(
                "(?s)\\\\.|'[^']*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|(?<!\\S)#[^\n]*+|(['\"]).*+", "$1")
            .replaceAll("[^'\"]", "");
    return rest.isEmpty() ? ' ' : rest.charAt(0);
  }

  private String replace(String text, BiFunction<MatchResult, String, String> how) {
    return Matrix.PLACEHOLDER
        .matcher(text)
        .replaceAll(
            match -> {
              String value = row.get(match.group(1));
              return Matcher.quoteReplacement(
                  value == null ? match.group() : how.apply(match, value));
            });
  }

  private Field field(Node node) {
    return new Field(file, "", node);
  }
}
