package dev.respot.cloudmodel;

import dev.respot.machine.Capacity;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a JobSet asks for.
 *
 * @param isPullable its images can be pulled
 * @param host what a pod's guest is told
 * @param body the create request, for a front end that wants to give it back
 */
public record JobSetRequest(
    String cluster,
    VmName name,
    Capacity capacity,
    List<Group> groups,
    boolean isPullable,
    Map<String, String> labels,
    Function<Pod, Guest.Host> host,
    @Nullable Object body) {

  /**
   * A replicated job.
   *
   * @param takesMachines its pods are on the set's capacity, where a head's is on a node to spare
   * @param isReplaced a lost pod is replaced, and does not fail the set. Such a pod runs no guest
   * @param hasFinalizer its pods stay until that is removed
   */
  public record Group(
      String name,
      int jobs,
      int podsPerJob,
      boolean takesMachines,
      boolean isReplaced,
      boolean hasFinalizer) {}

  public int size() {
    return groups.stream().mapToInt(group -> group.jobs() * group.podsPerJob()).sum();
  }
}
