package dev.respot.task.file.yaml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.respot.base.BadInput;
import org.junit.jupiter.api.Test;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.SequenceNode;

class YamlTextTest {
  @Test
  void oneAnchorMayServeEveryTaskOfALargePipeline() {
    Node root = YamlText.compose("p.yaml", "- &same {a: 1}\n" + "- *same\n".repeat(9_999));

    assertThat(((SequenceNode) root).getValue()).hasSize(10_000);
  }

  @Test
  void aliasesThatMultiplyAreRefusedAtTheirLine() {
    StringBuilder text = new StringBuilder("k0: &k0 [x]\n");
    for (int i = 1; i < 30; i++) {
      text.append("k%d: &k%1$d [%s]\n".formatted(i, ("*k" + (i - 1) + ",").repeat(10)));
    }

    assertThatThrownBy(() -> YamlText.compose("t.yaml", text.toString()))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith("t.yaml:7: the aliases")
        .hasMessageContaining("2,000,000");
  }

  @Test
  void deepNestingIsRefusedWithItsLimit() {
    assertThatThrownBy(() -> YamlText.compose("t.yaml", "a: 1\nb: " + "[".repeat(5000)))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith("t.yaml:2: ")
        .hasMessageContaining("50 deep");
  }
}
