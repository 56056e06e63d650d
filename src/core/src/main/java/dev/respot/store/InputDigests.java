package dev.respot.store;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.respot.base.Hashes;
import dev.respot.cloud.CloudFault;
import dev.respot.cloud.ObjectUri;
import dev.respot.ports.Ports;
import dev.respot.task.Program;
import dev.respot.task.TaskSpec;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Says what tasks' inputs and mounts hold now, reading each once. */
public final class InputDigests {
  private final Ports ports;
  private final Map<ObjectUri, String> known = new ConcurrentHashMap<>();

  public InputDigests(Ports ports) {
    this.ports = ports;
  }

  public String of(TaskSpec spec) {
    return Hashes.hex(String.join(" ", ports.fanout().map(uris(spec), this::of)), 16);
  }

  public void readAhead(List<TaskSpec> specs) {
    ports
        .fanout()
        .each(specs.stream().flatMap(spec -> uris(spec).stream()).distinct().toList(), this::of);
  }

  private static List<ObjectUri> uris(TaskSpec spec) {
    Program program = spec.program();
    return Stream.of(
            program.inputs(), requireNonNullElse(program.mounts(), Map.<String, ObjectUri>of()))
        .flatMap(places -> places.values().stream())
        .sorted(comparing(ObjectUri::toString))
        .toList();
  }

  /** By checksum, so that uploading the same bytes again is no change. */
  private String of(ObjectUri input) {
    String digest = known.get(input);
    if (digest == null) {
      try {
        digest =
            Hashes.hex(
                Footprints.objectsOf(ports.store(), input).stream()
                    .map(
                        object ->
                            object.uri()
                                + " "
                                + object.size()
                                + " "
                                + requireNonNullElse(object.crc32c(), object.generation()))
                    .collect(joining("\n")),
                16);
      } catch (CloudFault fault) {
        if (fault.kind() != CloudFault.Kind.DENIED) {
          throw fault;
        }
        digest = "unseen"; // The task's own account may be allowed more.
      }
      known.put(input, digest);
    }
    return digest;
  }
}
