package dev.respot.pipeline.file;

import static java.util.stream.Collectors.toSet;

import dev.respot.task.file.MachineKeys;
import dev.respot.task.file.RequirementKeys;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Overrides;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.NodeTuple;

/**
 * Puts a pipeline's defaults under one of its tasks. Mappings merge; any other value is replaced.
 */
final class Defaults {
  private static final Set<String> NEEDS =
      RequirementKeys.KEYS.names().stream()
          .map(key -> key.toLowerCase(Locale.ROOT))
          .collect(toSet());
  private static final List<String> OTHER_FORMS =
      MachineKeys.CREATED.names().stream().filter(form -> !form.equals("vm")).toList();

  /** A task that gives a key of one group does not inherit the rest of it. */
  private static final List<List<String>> ALTERNATIVES =
      Stream.concat(
              Stream.of(MachineKeys.CREATED.names(), List.of("zones", "regions")),
              NEEDS.stream().map(need -> List.of("machinetype", need)))
          .toList();

  private Defaults() {}

  static MappingNode under(Field task, Field defaults) {
    // Either may ask for a GPU beside vm or within it, so those keys are compared at one level.
    Set<String> given = keys(task).keySet();
    Set<String> ofMachine = new HashSet<>(given);
    Optional.ofNullable(keys(task).get("vm"))
        .filter(Defaults::isMapping)
        .ifPresent(vm -> ofMachine.addAll(keys(vm).keySet()));
    boolean needs = !Collections.disjoint(given, NEEDS);
    boolean otherForm = !Collections.disjoint(given, OTHER_FORMS);
    return merge(
        task,
        defaults,
        false,
        path -> {
          String key = path.replaceFirst("^vm\\.", "");
          boolean isMachineKey = NEEDS.contains(key) || key.equals("machinetype");
          return (needs && OTHER_FORMS.contains(key))
              || (otherForm && NEEDS.contains(key))
              || (isMachineKey && ofMachine.contains(key))
              || ALTERNATIVES.stream()
                  .anyMatch(
                      group ->
                          group.contains(key)
                              && group.stream()
                                  .anyMatch(
                                      other -> !other.equals(key) && ofMachine.contains(other)));
        },
        "");
  }

  private static MappingNode merge(
      Field own, Field defaults, boolean exact, Predicate<String> yields, String above) {
    Function<String, String> naming = key -> exact ? key : key.toLowerCase(Locale.ROOT);
    Map<String, Field> inherited = new LinkedHashMap<>();
    defaults.entries().forEach((key, value) -> inherited.put(naming.apply(key), value));
    List<NodeTuple> merged = new ArrayList<>();
    Set<String> given = new HashSet<>();
    for (NodeTuple entry : tuples(own)) {
      String key = naming.apply(keyOf(own, entry));
      given.add(key);
      Field value = new Field(own.file(), own.path(), entry.getValueNode());
      Field under = inherited.get(key);
      if (under != null && isMapping(value) && isMapping(under)) {
        merged.add(
            new NodeTuple(
                entry.getKeyNode(),
                merge(
                    value,
                    under,
                    Overrides.OWN_NAMES.contains(above + key),
                    yields,
                    above + key + ".")));
      } else if (under == null || !value.isEmpty()) {
        merged.add(entry);
      }
    }
    for (NodeTuple entry : tuples(defaults)) {
      String key = naming.apply(keyOf(defaults, entry));
      Field value = new Field(defaults.file(), defaults.path(), entry.getValueNode());
      if (!given.contains(key) && !yields.test(above + key)) {
        merged.add(
            key.equals("vm") && isMapping(value)
                ? new NodeTuple(
                    entry.getKeyNode(),
                    merge(
                        new Field(
                            value.file(), value.path(), Nodes.mapping(value.node(), List.of())),
                        value,
                        false,
                        yields,
                        "vm."))
                : entry);
      }
    }
    return Nodes.mapping(own.node(), merged);
  }

  private static Map<String, Field> keys(Field mapping) {
    Map<String, Field> keys = new HashMap<>();
    mapping.entries().forEach((key, value) -> keys.put(key.toLowerCase(Locale.ROOT), value));
    keys.values().removeIf(Field::isEmpty);
    return keys;
  }

  private static List<NodeTuple> tuples(Field mapping) {
    return ((MappingNode) mapping.node()).getValue();
  }

  private static String keyOf(Field mapping, NodeTuple entry) {
    return new Field(mapping.file(), mapping.path(), entry.getKeyNode()).text();
  }

  private static boolean isMapping(Field field) {
    return field.node() instanceof MappingNode;
  }
}
