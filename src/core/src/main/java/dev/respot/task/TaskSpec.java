package dev.respot.task;

import dev.respot.cloud.Since;
import dev.respot.cloud.Zone;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A checked task file.
 *
 * @param workdir as written in the file; only the CLI opens it
 * @param zones empty if it has {@code regions}
 * @param project null for the deployment's own
 * @param serviceAccount null for the deployment's training account
 */
@RecordBuilder
public record TaskSpec(
    String name,
    @Nullable String workdir,
    Program program,
    MachineSpec machine,
    List<Zone> zones,
    @Nullable String project,
    @Nullable String serviceAccount,
    @Nullable CheckpointSpec checkpoints,
    Policy policy,
    Map<String, String> labels,
    Economy economy,
    @Since(2) @Nullable Regions regions)
    implements TaskSpecBuilder.With {

  public TaskSpec(
      String name,
      @Nullable String workdir,
      Program program,
      MachineSpec machine,
      List<Zone> zones,
      @Nullable String project,
      @Nullable String serviceAccount,
      @Nullable CheckpointSpec checkpoints,
      Policy policy,
      Map<String, String> labels,
      Economy economy) {
    this(
        name,
        workdir,
        program,
        machine,
        zones,
        project,
        serviceAccount,
        checkpoints,
        policy,
        labels,
        economy,
        null);
  }

  /** It leaves its machine type or its zones to respot, and so needs the catalog. */
  public boolean isOpen() {
    return regions != null || machine.requirements().isPresent();
  }
}
