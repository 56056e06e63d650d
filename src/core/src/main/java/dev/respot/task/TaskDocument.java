package dev.respot.task;

import dev.respot.cloud.BadInput;
import dev.respot.task.yaml.Field;
import dev.respot.task.yaml.Overrides;
import dev.respot.task.yaml.YamlText;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;

/**
 * A task file's text. Commands carry it as it is, so the function checks a task with the very code
 * that the CLI used, and need not trust the sender.
 *
 * @param file names the text in errors
 * @param overrides {@code key=value} pairs from {@code --set}, applied in order
 * @param batchJob the text of the file that {@code batch.job} names
 */
public record TaskDocument(
    String file, String text, List<String> overrides, @Nullable String batchJob) {
  public static final int MAX_BYTES = 256 << 10;

  public TaskDocument(String file, String text, List<String> overrides) {
    this(file, text, overrides, null);
  }

  public TaskDocument withBatchJob(String job) {
    return new TaskDocument(file, text, overrides, job);
  }

  /** A complaint about a key that was read well but cannot be used, with its file and line. */
  public BadInput error(String dottedKey, String message) {
    return root().errorAt(dottedKey, message);
  }

  public Field root() {
    if (text.length() > MAX_BYTES) {
      throw new BadInput(
          "%s: the file is over the limit of %d KiB; move scripts and data into workdir"
              .formatted(file, MAX_BYTES >> 10));
    }

    return root(file, text, overrides);
  }

  /** Reads any text of respot's own in YAML. */
  public static Field root(String file, String text, List<String> overrides) {
    try {
      Node root = YamlText.compose(file, text);
      if (root == null) {
        throw new BadInput(
            file + ":1: the file is empty; a task needs name, command, and gpus or vm");
      }
      for (String override : overrides) {
        root = Overrides.apply(root, override);
      }
      return new Field(file, "", root);
    } catch (MarkedYAMLException e) {
      Mark mark = e.getProblemMark();
      throw new BadInput(
          "%s:%d: this is not valid YAML (%s); check the indentation, brackets and quotes"
              .formatted(file, mark == null ? 1 : mark.getLine() + 1, e.getProblem()),
          e);
    } catch (YAMLException e) {
      throw new BadInput(
          "%s: this is not a YAML task file (%s); save it as plain text"
              .formatted(file, e.getMessage()),
          e);
    }
  }
}
