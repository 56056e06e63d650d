package dev.respot.task.file;

import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Field.Section;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Keys that stand side by side, in the order of their declarations. */
public final class KeyGroup {
  private final List<Key<?>> keys = new ArrayList<>();

  /** A group that begins with the keys of those. */
  KeyGroup(KeyGroup... others) {
    Stream.of(others).forEach(other -> keys.addAll(other.keys));
  }

  <T> Key<T> add(Key<T> key) {
    keys.add(key);
    return key;
  }

  public List<Key<?>> keys() {
    return List.copyOf(keys);
  }

  public List<String> names() {
    return keys.stream().map(Key::name).toList();
  }

  Optional<Field> firstIn(Section section) {
    return keys.stream().flatMap(key -> key.field(section).stream()).findFirst();
  }
}
