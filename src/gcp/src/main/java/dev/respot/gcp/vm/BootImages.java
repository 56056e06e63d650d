package dev.respot.gcp.vm;

import static java.util.Objects.requireNonNullElse;

import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.RestCalls;
import dev.respot.machine.Hardware;
import dev.respot.machine.MachineSeries;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The images that machines boot by default, and whether an image is still there. */
public final class BootImages {
  // Google supports these until June and August 2028.
  private static final String PLAIN = "projects/debian-cloud/global/images/family/debian-12";
  private static final String GPU =
      "projects/deeplearning-platform-release/global/images/family/common-cu129-ubuntu-2204-nvidia-580";

  private static final Pattern PATH =
      Pattern.compile("(?:https://.*?/)?(projects/[^/]+/)?(global/images/(?:family/)?[-a-z0-9]+)");

  private BootImages() {}

  static String usual(Hardware hardware, boolean gpus) {
    return gpus ? GPU : PLAIN + (hardware.series().has(MachineSeries.Trait.ARM) ? "-arm64" : "");
  }

  /** Empty for a name that Compute's API does not know in that form, such as batch-debian. */
  public static Optional<Finding> check(RestCalls rest, String project, String image) {
    Matcher path = PATH.matcher(image);
    if (!path.matches()) {
      return Optional.empty();
    }
    String owner = requireNonNullElse(path.group(1), "projects/" + project + "/");
    boolean isDefault = image.equals(GPU) || image.startsWith(PLAIN);
    String subject = isDefault ? "the default boot image" : "the boot image";
    String fix =
        isDefault
            ? "name another with bootImage, or upgrade respot"
            : "change bootImage to one that gcloud compute images list shows";
    return Optional.of(
        ApiError.unlessAbsent(() -> rest.get("compute", "/compute/v1/" + owner + path.group(2)))
            .map(found -> Deprecation.finding(found, subject, image, fix))
            .orElseGet(
                () ->
                    new Finding(
                        Finding.Level.FAIL,
                        subject,
                        image + " does not exist, or has been retired; " + fix)));
  }
}
