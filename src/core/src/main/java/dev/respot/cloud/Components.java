package dev.respot.cloud;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the annotations on a document's records say of it, at any depth. */
final class Components {
  private record Component(Method accessor, boolean required, int since) {}

  private static final ClassValue<List<Component>> OF_RECORD =
      new ClassValue<>() {
        @Override
        protected List<Component> computeValue(Class<?> type) {
          return Stream.of(type.getRecordComponents()).map(Components::describe).toList();
        }
      };

  private static final ClassValue<Map<String, Integer>> OF_ENUM =
      new ClassValue<>() {
        @Override
        protected Map<String, Integer> computeValue(Class<?> type) {
          return Stream.of(type.getFields())
              .collect(
                  Collectors.toMap(
                      field -> field.getName(), field -> since(field.getAnnotation(Since.class))));
        }
      };

  private Components() {}

  /** Refuses a parsed record that lacks a component not marked {@link Nullable}. */
  static void checkRequired(@Nullable Object value, Object source) {
    if (value == null) {
      throw new BadInput(source + " is damaged: it holds a null in place of a value");
    } else if (value instanceof Collection<?> items) {
      items.forEach(item -> checkRequired(item, source));
    } else if (value instanceof Map<?, ?> map) {
      checkRequired(map.values(), source);
    } else if (value instanceof Record) {
      for (Component component : OF_RECORD.get(value.getClass())) {
        Object part = get(component.accessor(), value);
        if (part != null) {
          checkRequired(part, source);
        } else if (component.required()) {
          throw new BadInput(source + " is damaged: it has no " + component.accessor().getName());
        }
      }
    }
  }

  /** The first format version whose readers handle all that the value holds. */
  static int formatVersion(@Nullable Object value) {
    int version = Json.FORMAT_VERSION;
    if (value instanceof Enum<?> constant) {
      version = OF_ENUM.get(constant.getDeclaringClass()).getOrDefault(constant.name(), version);
    } else if (value instanceof Map<?, ?> map) {
      version = formatVersion(map.values());
    } else if (value instanceof Collection<?> items) {
      version = items.stream().mapToInt(Components::formatVersion).max().orElse(version);
    } else if (value instanceof Record) {
      for (Component component : OF_RECORD.get(value.getClass())) {
        Object part = get(component.accessor(), value);
        if (part != null && !part.equals(false)) {
          version = Math.max(version, Math.max(component.since(), formatVersion(part)));
        }
      }
    }
    return version;
  }

  private static Component describe(RecordComponent component) {
    Method accessor = component.getAccessor();
    accessor.setAccessible(true);
    return new Component(
        accessor,
        !component.getAnnotatedType().isAnnotationPresent(Nullable.class),
        since(component.getAnnotation(Since.class)));
  }

  private static int since(@Nullable Since since) {
    return since == null ? Json.FORMAT_VERSION : since.value();
  }

  private static @Nullable Object get(Method accessor, Object owner) {
    try {
      return accessor.invoke(owner);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("reading " + accessor, e);
    }
  }
}
