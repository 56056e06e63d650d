package dev.respot.gcp.batch;

import com.google.cloud.batch.v1.BatchServiceClient;
import com.google.cloud.batch.v1.BatchServiceSettings;
import com.google.cloud.batch.v1.CreateJobRequest;
import com.google.cloud.batch.v1.DeleteJobRequest;
import com.google.cloud.batch.v1.Job;
import com.google.cloud.batch.v1.ListJobsRequest;
import com.google.cloud.batch.v1.ListJobsResponse;
import com.google.cloud.batch.v1.ListTasksRequest;
import com.google.cloud.batch.v1.Task;
import dev.respot.backend.Boot;
import dev.respot.backend.Outcome;
import dev.respot.backend.Shape;
import dev.respot.backend.Unit;
import dev.respot.backend.UnitStatus;
import dev.respot.backend.UnitStatus.Presence;
import dev.respot.base.BadInput;
import dev.respot.cloud.Fanout;
import dev.respot.deployment.Deployment;
import dev.respot.gcp.backend.Finding;
import dev.respot.gcp.backend.GoogleBackend;
import dev.respot.gcp.backend.Labels;
import dev.respot.gcp.backend.StartupScript;
import dev.respot.gcp.client.ApiError;
import dev.respot.gcp.client.Connection;
import dev.respot.gcp.client.LazyClient;
import dev.respot.gcp.client.Protos;
import dev.respot.gcp.client.RestCalls;
import dev.respot.gcp.vm.BootImages;
import dev.respot.gcp.vm.Quotas;
import dev.respot.gcp.vm.Subnets;
import dev.respot.gcp.vm.ZoneMachineTypes;
import dev.respot.machine.BatchSpec;
import dev.respot.machine.Zone;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Units that are Cloud Batch jobs, one for each attempt. */
public final class BatchBackend implements GoogleBackend<BatchSpec> {
  private final LazyClient<BatchServiceClient> batch;
  private final RestCalls rest;
  private final Deployment deployment;
  private final Fanout fanout;

  public BatchBackend(Connection connection, Deployment deployment, Fanout fanout) {
    this.rest = new RestCalls(connection);
    this.deployment = deployment;
    this.fanout = fanout;
    this.batch =
        new LazyClient<>(
            () -> {
              BatchServiceSettings.Builder settings = BatchServiceSettings.newHttpJsonBuilder();
              connection.configure(
                  settings,
                  settings.createJobSettings(),
                  settings.getJobSettings(),
                  settings.deleteJobSettings(),
                  settings.listJobsSettings(),
                  settings.listTasksSettings());
              return BatchServiceClient.create(settings.build());
            });
  }

  @Override
  public String name() {
    return BatchSpec.BACKEND;
  }

  @Override
  public Class<BatchSpec> specType() {
    return BatchSpec.class;
  }

  @Override
  public Shape shape(BatchSpec spec) {
    return new Shape(1, false, null, null);
  }

  @Override
  public void vet(BatchSpec spec, String project, List<Zone> zones) {
    JobBody.vet(spec, zones);
  }

  private static String parent(Unit unit) {
    return "projects/" + unit.project() + "/locations/" + unit.zone().region();
  }

  private static String jobName(Unit unit) {
    return parent(unit) + "/jobs/" + unit.name();
  }

  @Override
  public Map<String, UnitStatus> observe(List<Unit> units) {
    return UnitStatus.byName(units, fanout.map(units, this::observe));
  }

  private UnitStatus observe(Unit unit) {
    try {
      return batch
          .find(client -> client.getJob(jobName(unit)))
          .map(job -> BatchStatuses.of(unit, job, () -> tasks(unit), Instant.now()))
          .orElse(UnitStatus.of(Presence.ABSENT));
    } catch (ApiError e) {
      return UnitStatus.unobservable(e.getMessage());
    }
  }

  /** A job that failed before it had a machine may have no task. */
  private List<Task> tasks(Unit unit) {
    ListTasksRequest request =
        ListTasksRequest.newBuilder().setParent(jobName(unit) + "/taskGroups/group0").build();
    return batch
        .find(client -> client.listTasksCallable().call(request).getTasksList())
        .orElse(List.of());
  }

  @Override
  public Outcome ensure(BatchSpec spec, Unit unit, Boot boot) {
    CreateJobRequest request =
        CreateJobRequest.newBuilder()
            .setParent(parent(unit))
            .setJobId(unit.name())
            .setRequestId(unit.requestId("create"))
            .setJob(new JobBody(spec, unit, boot).build(deployment))
            .build();
    try {
      batch.run(client -> client.createJob(request));
      return Outcome.ACCEPTED;
    } catch (ApiError e) {
      return e.status() == 409 ? Outcome.ACCEPTED : e.asOutcome();
    }
  }

  @Override
  public Outcome release(Unit unit) {
    DeleteJobRequest request = DeleteJobRequest.newBuilder().setName(jobName(unit)).build();
    try {
      batch.run(client -> client.deleteJobCallable().call(request));
      return Outcome.ACCEPTED;
    } catch (ApiError e) {
      return e.status() == 404 || e.status() == 409 ? Outcome.ACCEPTED : e.asOutcome();
    }
  }

  @Override
  public void listOwned(String project, Consumer<Unit> found) {
    ListJobsRequest.Builder request =
        ListJobsRequest.newBuilder()
            .setParent("projects/" + project + "/locations/-")
            .setFilter("labels." + Labels.DEPLOYMENT + "=\"" + deployment.id() + "\"")
            .setPageSize(100);

    try {
      do {
        ListJobsResponse page =
            batch.run(client -> client.listJobsCallable().call(request.build()));
        page.getJobsList().stream()
            .filter(job -> deployment.id().equals(job.getLabelsMap().get(Labels.DEPLOYMENT)))
            .forEach(
                job ->
                    found.accept(
                        Unit.listed(name(), project, zoneOf(job), Protos.lastPart(job.getName()))));
        request.setPageToken(page.getNextPageToken());
      } while (!request.getPageToken().isEmpty());
    } catch (ApiError e) {
      throw e.asFault("listing the Batch jobs of " + project);
    }
  }

  /** Only its region matters for deleting a job, so any zone of that will do. */
  private static Zone zoneOf(Job job) {
    return new Zone(
        job.getAllocationPolicy().getLocation().getAllowedLocationsList().stream()
            .filter(place -> place.startsWith("zones/"))
            .map(Protos::lastPart)
            .findFirst()
            .orElse(job.getName().split("/", -1)[3] + "-a"));
  }

  @Override
  public String request(BatchSpec spec, Unit unit, Boot boot) {
    return "POST https://batch.googleapis.com/v1/%s/jobs?jobId=%s\n%s"
        .formatted(
            parent(unit),
            unit.name(),
            StartupScript.abridged(new JobBody(spec, unit, boot).build(deployment)));
  }

  @Override
  public Outcome preempt(Unit unit, int node) {
    return rest.preemptLocally(unit, node, "a Batch job");
  }

  @Override
  public List<String> ssh(Unit unit, int node, int host) {
    return GoogleBackend.sshToVm(
        unit, ApiError.asking("finding the VM of " + unit.name(), () -> vmName(unit)));
  }

  private String vmName(Unit unit) {
    String id =
        BatchStatuses.instanceId(tasks(unit))
            .orElseThrow(
                () -> new BadInput("Batch has not named the job's VM yet; try again when it runs"));
    return rest.get(
            "compute",
            "/compute/v1/projects/%s/zones/%s/instances/%s"
                .formatted(unit.project(), unit.zone(), id))
        .path("name")
        .asText();
  }

  @Override
  public List<Finding> checkQuota(BatchSpec spec, String project, String region) {
    return Quotas.check(rest, project, region, spec.hardware(), 1);
  }

  @Override
  public List<Finding> checkExistence(BatchSpec spec, String project, List<Zone> zones) {
    List<Finding> findings = new ArrayList<>();
    Optional.ofNullable(spec.hardware().bootImage())
        .flatMap(image -> BootImages.check(rest, project, image))
        .ifPresent(findings::add);
    findings.addAll(new ZoneMachineTypes(rest, fanout, project).check(spec.hardware(), zones));
    return findings;
  }

  @Override
  public List<Finding> checkRegion(BatchSpec spec, String project, List<Zone> zones) {
    List<Finding> findings =
        new ArrayList<>(Quotas.check(rest, project, zones, spec.hardware(), spec.network(), 1));
    if (spec.job() == null || !spec.network().subnets().isEmpty()) {
      Subnets.check(rest, project, zones.get(0), spec.network()).ifPresent(findings::add);
    }
    return findings;
  }
}
