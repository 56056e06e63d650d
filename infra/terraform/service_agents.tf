# Grants that only Google's own services use. respot's own calls are in access.json.

locals {
  # Always true. It keeps a binding of a predefined role apart from the same binding made by anyone
  # else, so that destroying this deployment takes nothing from them.
  own_binding = {
    title      = "${var.name}-${local.id}"
    expression = "request.time > timestamp(\"2000-01-01T00:00:00Z\")"
  }

  agent_kinds = {
    batch      = { domain = "gcp-sa-cloudbatch", role = "roles/batch.serviceAgent" }
    cloudtasks = { domain = "gcp-sa-cloudtasks", role = "roles/cloudtasks.serviceAgent" }
    eventarc   = { domain = "gcp-sa-eventarc", role = "roles/eventarc.serviceAgent" }
    pubsub     = { domain = "gcp-sa-pubsub", role = "roles/pubsub.serviceAgent" }
    tpu        = { domain = "gcp-sa-tpu", role = "roles/cloudtpu.serviceAgent" }
    # Cloud TPU has two agents, and one request makes both.
    tpu-nodes = { domain = "cloud-tpu", role = "roles/tpu.serviceAgent" }
  }

  agents = {
    for pair in concat(
      tolist(setproduct([var.project_id], ["cloudtasks", "eventarc", "pubsub"])),
      tolist(setproduct(local.projects, ["batch", "tpu", "tpu-nodes"])),
    ) : join(" ", pair) => merge(local.agent_kinds[pair[1]], { project = pair[0], service = pair[1] })
  }

  agent_members = {
    for key, agent in local.agents :
    key => "serviceAccount:service-${terraform_data.project_number[agent.project].output}@${agent.domain}.iam.gserviceaccount.com"
  }
}

data "google_project" "watched" {
  for_each = local.projects

  project_id = each.value

  depends_on = [google_project_service.api]
}

# Read once: a later change of APIs makes the data source unknown, which would replace every grant.
resource "terraform_data" "project_number" {
  for_each = local.projects

  input = data.google_project.watched[each.value].number

  lifecycle {
    ignore_changes = [input]
  }
}

# Google makes these agents on first use, and one that does not exist yet cannot be granted anything.
resource "google_workload_identity_service_agent" "agent" {
  for_each = { for key, agent in local.agents : key => agent if agent.service != "tpu-nodes" }

  parent = "projects/${terraform_data.project_number[each.value.project].output}/locations/global/serviceProducers/${each.value.service}.googleapis.com"
}

# An agent that is made on request starts with no role.
resource "google_project_iam_member" "agent" {
  for_each = local.agents

  project = each.value.project
  role    = each.value.role
  member  = local.agent_members[each.key]

  condition {
    title      = local.own_binding.title
    expression = local.own_binding.expression
  }

  depends_on = [google_workload_identity_service_agent.agent]
}

# Reading this makes Cloud Storage's agent.
data "google_storage_project_service_account" "agent" {
  project = var.project_id

  depends_on = [google_project_service.api]
}

resource "google_pubsub_topic_iam_member" "event_source" {
  for_each = merge(
    { storage = "serviceAccount:service-${terraform_data.project_number[var.project_id].output}@gs-project-accounts.iam.gserviceaccount.com" },
    { for id in local.projects : "sink ${id}" => google_logging_project_sink.machines[id].writer_identity },
    { for id in local.projects : "batch ${id}" => local.agent_members["${id} batch"] },
  )

  project = var.project_id
  topic   = google_pubsub_topic.topic["events"].name
  role    = "roles/pubsub.publisher"
  member  = each.value

  depends_on = [
    data.google_storage_project_service_account.agent,
    google_workload_identity_service_agent.agent,
  ]
}

resource "google_project_iam_member" "trigger" {
  project = var.project_id
  role    = "roles/eventarc.eventReceiver"
  member  = google_service_account.own["trigger"].member
}

# Cloud Tasks sends each timer with a token of the timer account.
resource "google_service_account_iam_member" "timer_tokens" {
  service_account_id = "projects/${var.project_id}/serviceAccounts/${local.emails.timer}"
  role               = "roles/iam.serviceAccountUser"
  member             = local.agent_members["${var.project_id} cloudtasks"]

  depends_on = [google_service_account.own, google_workload_identity_service_agent.agent]
}

# For the build's log, and for the guest environment and Batch's agent on training machines.
resource "google_project_iam_member" "log_writer" {
  for_each = {
    for pair in concat(
      tolist(setproduct([var.project_id], [local.emails.build])),
      tolist(setproduct(local.projects, local.training_accounts)),
    ) : join(" ", pair) => pair
  }

  project = each.value[0]
  role    = "roles/logging.logWriter"
  member  = "serviceAccount:${each.value[1]}"

  condition {
    title      = local.own_binding.title
    expression = local.own_binding.expression
  }

  depends_on = [google_service_account.own]
}

# The build reads the copy that Cloud Run functions makes in a bucket of its own.
resource "google_project_iam_member" "build_source" {
  project = var.project_id
  role    = "roles/storage.objectViewer"
  member  = google_service_account.own["build"].member

  condition {
    title = "only functions' sources"
    expression = join(" || ", [
      for bucket in ["gcf-v2-sources-", "gcf-v2-uploads-", "run-sources-", "${local.buckets.source}/"] :
      "resource.name.startsWith(\"projects/_/buckets/${bucket}\")"
    ])
  }
}

resource "google_artifact_registry_repository_iam_member" "build_images" {
  project    = var.project_id
  location   = var.region
  repository = google_artifact_registry_repository.images.name
  role       = "roles/artifactregistry.writer"
  member     = google_service_account.own["build"].member
}

# New grants take a minute or two to apply, and a first build or trigger fails without them.
resource "time_sleep" "grants_spread" {
  create_duration = "120s"

  depends_on = [
    google_artifact_registry_repository_iam_member.build_images,
    google_cloud_tasks_queue_iam_member.grant,
    google_project_iam_member.agent,
    google_project_iam_member.build_source,
    google_project_iam_member.grant,
    google_project_iam_member.log_writer,
    google_project_iam_member.trigger,
    google_pubsub_topic_iam_member.event_source,
    google_pubsub_topic_iam_member.grant,
    google_service_account_iam_member.grant,
    google_service_account_iam_member.timer_tokens,
    google_storage_bucket_iam_member.grant,
  ]
}
