package dev.respot.gcp.gke;

import dev.respot.backend.Unit;
import dev.respot.base.Hashes;
import dev.respot.deployment.Deployment;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What respot's objects are called on a cluster. The Terraform module follows the same rules. */
public final class ObjectNames {
  /** The replicated job whose pods each run the agent. */
  static final String TRAINERS = "w";

  /** With Pathways: the one pod that runs the agent, and the slices' pods, which do not. */
  static final String HEAD = "h";

  static final String PATHWAYS_WORKERS = "p";

  static final String CONTAINER = "main";

  /** Keeps a pod's status, and so the reason of its end, until respot has read it. */
  static final String FINALIZER = "respot.dev/evidence";

  static final String UNIT_LABEL = "respot-unit";
  static final String ZONE_LABEL = "respot-zone";
  static final String QUEUE_LABEL = "kueue.x-k8s.io/queue-name";
  static final String JOBSET_LABELS = "jobset.sigs.k8s.io/";

  /** Leaves room in a pod's 63 characters for the longest ending, {@code -w-99-2047-abcde}. */
  private static final int MAX_JOBSET = 47;

  private static final Pattern UNIT = Pattern.compile("(.+)(-[a-z0-9]+-\\d+)");
  private static final Pattern JOB_OR_POD = Pattern.compile("-[whp]-\\d+(-\\d+-[a-z0-9]{5})?$");

  private ObjectNames() {}

  /** Its id keeps apart two deployments of one name that share a cluster. */
  public static String namespace(Deployment deployment) {
    return deployment.name() + "-" + deployment.id();
  }

  /** The Kubernetes account through which a pod acts as that Google account. */
  public static String account(String email) {
    return email.replaceFirst("@.*", "") + "-" + Hashes.hex(email, 6);
  }

  /** The name of the unit's JobSet and Secret. A long task name is cut, and the uid still tells. */
  static String jobSet(Unit unit) {
    Matcher parts = UNIT.matcher(unit.name());
    if (unit.name().length() <= MAX_JOBSET || !parts.matches()) {
      return unit.name();
    }
    String task = parts.group(1).substring(0, MAX_JOBSET - parts.group(2).length());
    return task.replaceFirst("-+$", "") + parts.group(2);
  }

  static String firstJob(String jobSet, String replicatedJob) {
    return jobSet + "-" + replicatedJob + "-0";
  }

  /** Takes the name of a JobSet, or of one of its Jobs or pods. */
  static String jobSetOf(String name) {
    return JOB_OR_POD.matcher(name).replaceFirst("");
  }
}
