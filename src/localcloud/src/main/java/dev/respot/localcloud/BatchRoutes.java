package dev.respot.localcloud;

import com.google.cloud.batch.v1.AllocationPolicy.InstancePolicy;
import com.google.cloud.batch.v1.AllocationPolicy.ProvisioningModel;
import com.google.cloud.batch.v1.Job;
import com.google.cloud.batch.v1.JobStatus;
import com.google.cloud.batch.v1.ListJobsResponse;
import com.google.cloud.batch.v1.ListTasksResponse;
import com.google.cloud.batch.v1.StatusEvent;
import com.google.longrunning.Operation;
import dev.respot.cloud.Messages;
import dev.respot.cloud.Messages.Message;
import dev.respot.cloudmodel.BatchJobs;
import dev.respot.cloudmodel.Denial;
import dev.respot.cloudmodel.Stock;
import dev.respot.cloudmodel.VmName;
import dev.respot.machine.Capacity;
import dev.respot.machine.Zone;
import io.vertx.ext.web.Router;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;

/** Cloud Batch's jobs and their tasks. */
record BatchRoutes(BatchJobs jobs, ComputeProject project, Access access, Consumer<Job> onCreate) {
  private static final String JOBS = "/v1/projects/:project/locations/:region/jobs";

  void mount(Router router) {
    router.post(JOBS).handler(Call.handler(this::create));
    router.get(JOBS).handler(Call.handler(this::list));
    router
        .get(JOBS + "/:name")
        .handler(Call.handler(call -> call.reply(resource(find(call, "batch.jobs.get")))));
    router.delete(JOBS + "/:name").handler(Call.handler(this::delete));
    router.get(JOBS + "/:name/taskGroups/group0/tasks").handler(Call.handler(this::listTasks));
    router.post("/local/preempt/batch/:name/:node").handler(Call.handler(this::preempt));
  }

  /** A job notifies only the topics that it names, with a message type. */
  static List<Message> notifications(BatchJobs.Job job) {
    Map<String, String> attributes =
        Map.of(
            "Type",
            "JOB_STATE_CHANGED",
            "JobName",
            name(job),
            "NewJobState",
            job.state().name(),
            "Region",
            job.name().zone().region());
    return resource(job).getNotificationsList().stream()
        .filter(
            each ->
                each.hasMessage()
                    && each.getPubsubTopic()
                        .equals(LocalCloud.DEPLOYMENT.topic(Messages.Topic.EVENTS)))
        .map(each -> new Message(new byte[0], attributes))
        .toList();
  }

  private void create(Call call) {
    access.onProject(call.caller(), "batch.jobs.create", call.path("project"));
    Job body = call.body(Job.newBuilder()).build();
    List<String> places = body.getAllocationPolicy().getLocation().getAllowedLocationsList();
    if (!call.query("jobId").matches("[a-z]([-a-z0-9]{0,61}[a-z0-9])?")
        || body.getTaskGroupsCount() != 1
        || body.getTaskGroups(0).getTaskSpec().getRunnablesCount() != 1
        || body.getAllocationPolicy().getInstancesCount() != 1
        || places.size() != 1
        || !places.get(0).startsWith("zones/" + call.path("region") + "-")) {
      throw Denial.invalid(
          "A job needs a valid id, one runnable, one instance policy, and a zone in its own region");
    }
    InstanceRules.checkLabels(body.getLabelsMap());
    access.actAs(call.caller(), body.getAllocationPolicy().getServiceAccount().getEmail());
    InstancePolicy policy = body.getAllocationPolicy().getInstances(0).getPolicy();
    ProvisioningModel model = policy.getProvisioningModel();
    if (model == ProvisioningModel.SPOT
        && !List.of("", "NO_RESERVATION").contains(policy.getReservation())) {
      throw Denial.invalid("Spot VMs cannot use the reservation " + policy.getReservation());
    }
    project.machineType(places.get(0).substring("zones/".length()), policy.getMachineType());
    InstanceRules.checkDisk(
        policy.getMachineType(),
        policy.getBootDisk().getType().isEmpty() ? "pd-balanced" : policy.getBootDisk().getType());
    for (var card : body.getAllocationPolicy().getNetwork().getNetworkInterfacesList()) {
      if (card.getNetwork().isEmpty()
          || !card.getSubnetwork().contains("regions/" + call.path("region") + "/")) {
        throw Denial.invalid(
            "A network interface needs a network, and a subnetwork in the job's region");
      }
    }
    BatchJobs.Job job =
        BatchJobs.Job.wanted(
            new VmName(
                call.path("project"),
                new Zone(places.get(0).substring("zones/".length())),
                call.query("jobId")),
            model == ProvisioningModel.SPOT ? Capacity.SPOT : Capacity.ON_DEMAND,
            body.getLabelsMap(),
            body.getTaskGroups(0).getTaskSpec().getRunnables(0).getScript().getText(),
            body);
    jobs.create(job);
    onCreate.accept(body);
    call.reply(resource(job));
  }

  private void list(Call call) {
    access.onProject(call.caller(), "batch.jobs.list", call.path("project"));
    call.reply(
        ListJobsResponse.newBuilder()
            .addAllJobs(jobs.all().stream().map(BatchRoutes::resource).toList())
            .build());
  }

  private void delete(Call call) {
    jobs.delete(find(call, "batch.jobs.delete").name().name());
    call.reply(Operation.newBuilder().setName("operations/" + UUID.randomUUID()).build());
  }

  private void listTasks(Call call) {
    BatchJobs.Job job = find(call, "batch.tasks.list");
    ListTasksResponse.Builder list = ListTasksResponse.newBuilder();
    var status =
        list.addTasksBuilder().setName(name(job) + "/taskGroups/group0/tasks/0").getStatusBuilder();
    if (job.exitCode() != null) {
      StatusEvent.Builder event =
          status
              .addStatusEventsBuilder()
              .setDescription("The task failed with exit code " + job.exitCode());
      event.getTaskExecutionBuilder().setExitCode(job.exitCode());
      Instant at = job.changedAt();
      event.getEventTimeBuilder().setSeconds(at.getEpochSecond()).setNanos(at.getNano());
    }
    call.reply(list.build());
  }

  private void preempt(Call call) {
    access.onProject(
        call.caller(),
        "compute.instances.simulateMaintenanceEvent",
        LocalCloud.DEPLOYMENT.project());
    if (!jobs.end(call.path("name"), BatchJobs.PREEMPTED)) {
      throw Denial.notFound("a running job " + call.path("name"));
    }
    call.send(200, "{}");
  }

  private BatchJobs.Job find(Call call, String permission) {
    access.onProject(call.caller(), permission, call.path("project"));
    return jobs.get(call.path("name"))
        .filter(job -> job.name().zone().region().equals(call.path("region")))
        .orElseThrow(() -> Denial.notFound(call.path("name")));
  }

  private static Job resource(BatchJobs.Job job) {
    Job.Builder resource =
        (job.body() instanceof Job asked ? asked.toBuilder() : Job.newBuilder()).setName(name(job));
    resource.getStatusBuilder().setState(JobStatus.State.valueOf(job.state().name()));
    if (job.shortage() == Stock.Shortage.QUOTA && job.state() == BatchJobs.State.SCHEDULED) {
      resource
          .getStatusBuilder()
          .setState(JobStatus.State.QUEUED)
          .addStatusEventsBuilder()
          .setDescription("The job is delayed due to inadequate quotas");
    } else if (job.shortage() != null) {
      resource
          .getStatusBuilder()
          .addStatusEventsBuilder()
          .setDescription("CODE_GCE_" + ComputeResources.code(job.shortage()));
    }
    return resource.build();
  }

  private static String name(BatchJobs.Job job) {
    return "projects/"
        + job.name().project()
        + "/locations/"
        + job.name().zone().region()
        + "/jobs/"
        + job.name().name();
  }
}
