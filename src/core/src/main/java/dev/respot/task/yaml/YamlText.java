package dev.respot.task.yaml;

import static java.util.Objects.requireNonNullElse;

import dev.respot.cloud.BadInput;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.CollectionEndEvent;
import org.yaml.snakeyaml.events.CollectionStartEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.nodes.Node;

/** Reads YAML as nodes that know their lines, with {@code <<} merged. */
public final class YamlText {
  private YamlText() {}

  /** Null for an empty text. {@code source} names it in errors. */
  public static @Nullable Node compose(String source, String text) {
    LoaderOptions options = new LoaderOptions();
    options.setMergeOnCompose(true);
    Yaml yaml = new Yaml(options);
    // Merging a value into itself would never end.
    Deque<String> inside = new ArrayDeque<>();
    for (Event event : yaml.parse(new StringReader(text))) {
      if (event instanceof CollectionStartEvent start) {
        inside.push(requireNonNullElse(start.getAnchor(), ""));
      } else if (event instanceof CollectionEndEvent) {
        inside.pop();
      } else if (event instanceof AliasEvent alias && inside.contains(alias.getAnchor())) {
        throw new BadInput(
            "%s:%d: *%s stands inside the value that it names; remove it, or name another anchor"
                .formatted(source, event.getStartMark().getLine() + 1, alias.getAnchor()));
      }
    }
    return yaml.compose(new StringReader(text));
  }

  public static String write(Node node) {
    StringWriter text = new StringWriter();
    new Yaml().serialize(node, text);
    return text.toString();
  }
}
