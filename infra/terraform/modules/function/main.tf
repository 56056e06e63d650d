# One function that reads one topic.

terraform {
  required_version = ">= 1.9"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = ">= 7.33, < 8"
    }
  }
}

resource "google_cloudfunctions2_function" "this" {
  project     = var.common.project
  location    = var.common.region
  name        = var.topic.name
  description = var.description
  labels      = var.common.labels

  build_config {
    runtime           = "java17"
    entry_point       = var.common.entry_point
    service_account   = var.common.build_account
    docker_repository = var.common.repository

    source {
      storage_source {
        bucket = var.common.source_bucket
        object = var.common.source_object
      }
    }
  }

  service_config {
    service_account_email            = var.common.account
    available_memory                 = "512Mi"
    available_cpu                    = "1"
    timeout_seconds                  = 300
    min_instance_count               = 0
    max_instance_count               = var.common.max_instances
    max_instance_request_concurrency = 16
    ingress_settings                 = "ALLOW_INTERNAL_ONLY"
    all_traffic_on_latest_revision   = true
    environment_variables            = merge(var.common.environment, { QUARKUS_FUNQY_EXPORT = var.export })
  }

  event_trigger {
    trigger_region        = var.common.region
    event_type            = "google.cloud.pubsub.topic.v1.messagePublished"
    pubsub_topic          = var.topic.id
    retry_policy          = "RETRY_POLICY_RETRY"
    service_account_email = var.common.trigger_account
  }
}

resource "google_cloud_run_service_iam_member" "trigger" {
  project  = var.common.project
  location = var.common.region
  service  = google_cloudfunctions2_function.this.name
  role     = "roles/run.invoker"
  member   = "serviceAccount:${var.common.trigger_account}"

  # A replaced function is a new service with the old name and no grants.
  lifecycle {
    replace_triggered_by = [google_cloudfunctions2_function.this.id]
  }
}
