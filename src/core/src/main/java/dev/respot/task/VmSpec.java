package dev.respot.task;

import dev.respot.cloud.Capacity;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Compute Engine VMs that respot creates.
 *
 * @param count more than one is a gang
 * @param template an instance template, for every setting that has no key of its own
 * @param shortNotice its Spot VMs do not ask for Google's advance notice of a preemption
 */
@RecordBuilder
public record VmSpec(
    Hardware hardware, int count, Network network, @Nullable String template, boolean shortNotice)
    implements HardwareSpec, VmSpecBuilder.With {
  public static final String BACKEND = "vm";

  private static final Pattern NOTICE = Pattern.compile("(?i)preemption.?notice");

  public VmSpec(Hardware hardware, int count, Network network, @Nullable String template) {
    this(hardware, count, network, template, false);
  }

  @Override
  public String backend() {
    return BACKEND;
  }

  @Override
  public String describe() {
    return (count == 1 ? "" : count + " x ") + hardware.words();
  }

  @Override
  public int machines() {
    return count;
  }

  @Override
  public Optional<Requirements> requirements() {
    return Optional.ofNullable(hardware.requirements());
  }

  @Override
  public boolean offers(Capacity capacity) {
    return hardware.offers(capacity);
  }

  @Override
  public Devices devices() {
    return hardware.devices();
  }

  @Override
  public Optional<Concession> concede(String refusal) {
    String loss =
        "The task goes without the 120-second notice, so a preemption leaves it 30 seconds to save.";
    return !shortNotice && NOTICE.matcher(refusal).find()
        ? Optional.of(new Concession(withShortNotice(true), loss))
        : Optional.empty();
  }

  @Override
  public Optional<MachineSpec> larger() {
    return hardware.larger().map(this::withHardware);
  }
}
