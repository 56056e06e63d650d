package dev.respot.pipeline.file;

import java.util.List;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** New YAML nodes that keep the line of the one that they came from, for errors. */
final class Nodes {
  private Nodes() {}

  static ScalarNode text(Node from, String text) {
    return new ScalarNode(
        Tag.STR, text, from.getStartMark(), from.getEndMark(), ScalarStyle.DOUBLE_QUOTED);
  }

  static SequenceNode list(Node from, List<Node> items) {
    return new SequenceNode(
        Tag.SEQ, true, items, from.getStartMark(), from.getEndMark(), FlowStyle.FLOW);
  }

  static MappingNode mapping(Node from, List<NodeTuple> entries) {
    return new MappingNode(
        Tag.MAP, true, entries, from.getStartMark(), from.getEndMark(), FlowStyle.BLOCK);
  }
}
