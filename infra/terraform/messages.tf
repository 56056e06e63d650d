# The topics, and what feeds them: log sinks, exit reports, timers and the sweep.

locals {
  timers_region = coalesce(var.timers_region, var.region)

  # https://docs.cloud.google.com/tasks/docs/locations, October 2026. Scheduler is in all of them.
  cloud_tasks_regions = [
    "asia-east1", "asia-east2", "asia-northeast1", "asia-northeast2", "asia-northeast3",
    "asia-south1", "asia-south2", "asia-southeast1", "asia-southeast2", "australia-southeast1",
    "europe-central2", "europe-west1", "europe-west2", "europe-west3", "europe-west6",
    "me-central1", "me-central2", "northamerica-northeast1", "northamerica-northeast2",
    "southamerica-east1", "us-central1", "us-east1", "us-east4", "us-south1",
    "us-west1", "us-west2", "us-west3", "us-west4",
  ]
}

resource "google_pubsub_topic" "topic" {
  for_each = local.topics

  project = var.project_id
  name    = each.value
  labels  = local.labels

  depends_on = [google_project_service.api]
}

resource "google_logging_project_sink" "machines" {
  for_each = local.projects

  project     = each.value
  name        = local.sink_name
  description = "Tells ${var.name} in ${var.project_id} when machines start and end."
  destination = "pubsub.googleapis.com/${google_pubsub_topic.topic["events"].id}"
  filter = join("\n", compact([
    trimspace(file("${path.module}/sink.filter")),
    contains(local.cluster_projects, each.value) ? local.gke_filter : "",
  ]))
  unique_writer_identity = true
}

resource "google_storage_notification" "reports" {
  bucket             = google_storage_bucket.machines.name
  topic              = google_pubsub_topic.topic["events"].id
  event_types        = ["OBJECT_FINALIZE"]
  object_name_prefix = "reports/"
  payload_format     = "NONE"

  # Cloud Storage refuses a topic to which it cannot yet publish.
  depends_on = [time_sleep.grants_spread]
}

resource "google_cloud_tasks_queue" "timers" {
  project  = var.project_id
  location = local.timers_region
  name     = "${var.name}-timers-${local.installation}"

  # The sweep stands in for a timer that is given up.
  retry_config {
    max_attempts = 20
    min_backoff  = "1s"
    max_backoff  = "60s"
  }

  depends_on = [google_project_service.api]
}

resource "google_cloud_scheduler_job" "sweep" {
  project     = var.project_id
  region      = local.timers_region
  name        = "${var.name}-sweep"
  description = "Wakes every unfinished task and reaps stray machines."
  schedule    = "*/2 * * * *"
  time_zone   = "Etc/UTC"

  pubsub_target {
    topic_name = google_pubsub_topic.topic["commands"].id
    data       = base64encode("{\"formatVersion\":3,\"type\":\"sweep\"}")
  }

  depends_on = [time_sleep.triggers_spread]
}
