# Folders are those of Paths.java. Records, history, code, orders, manifests, outputs and reports
# never expire: a task may run, or stay paused, for any length of time.
#
# Soft delete is off throughout. It bills every replaced heartbeat and pruned checkpoint for a week.

locals {
  state_expiry_days = {
    "news/"          = 7
    "receipts/"      = 30
    "rejected/"      = 90
    "finished/"      = 400
    "failed/"        = 400
    "notifications/" = 7
    "terminations/"  = 400
  }
  machines_expiry_days = {
    "caches/"     = 30
    "heartbeats/" = 7
    "logs/"       = var.log_retention_days
  }
}

resource "google_storage_bucket" "state" {
  project                     = var.project_id
  name                        = local.buckets.state
  location                    = var.region
  labels                      = local.labels
  force_destroy               = var.force_destroy
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  soft_delete_policy {
    retention_duration_seconds = 0
  }

  # So that a damaged record can be restored.
  versioning {
    enabled = true
  }

  lifecycle_rule {
    action {
      type = "Delete"
    }
    condition {
      with_state         = "ARCHIVED"
      matches_prefix     = ["tasks/"]
      num_newer_versions = 10
    }
  }

  lifecycle_rule {
    action {
      type = "Delete"
    }
    condition {
      with_state                 = "ARCHIVED"
      days_since_noncurrent_time = 30
    }
  }

  dynamic "lifecycle_rule" {
    for_each = local.state_expiry_days
    content {
      action {
        type = "Delete"
      }
      condition {
        matches_prefix = [lifecycle_rule.key]
        age            = lifecycle_rule.value
      }
    }
  }

  depends_on = [google_project_service.api]
}

resource "google_storage_bucket" "machines" {
  project                     = var.project_id
  name                        = local.buckets.machines
  location                    = var.region
  labels                      = local.labels
  force_destroy               = var.force_destroy
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  soft_delete_policy {
    retention_duration_seconds = 0
  }

  dynamic "lifecycle_rule" {
    for_each = local.machines_expiry_days
    content {
      action {
        type = "Delete"
      }
      condition {
        matches_prefix = [lifecycle_rule.key]
        age            = lifecycle_rule.value
      }
    }
  }

  depends_on = [google_project_service.api]
}

resource "google_storage_bucket" "checkpoints" {
  count = var.create_checkpoint_bucket ? 1 : 0

  project                     = var.project_id
  name                        = local.buckets.checkpoints
  location                    = var.region
  labels                      = local.labels
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  # The checkpoints are the user's, and outlive the deployment.
  deletion_policy = "ABANDON"

  soft_delete_policy {
    retention_duration_seconds = 0
  }

  # The functions delete an ended attempt's parts. This takes any that they could not see then.
  lifecycle_rule {
    action {
      type = "Delete"
    }
    condition {
      matches_suffix = [".respot-part"]
      age            = 2
    }
  }

  depends_on = [google_project_service.api]
}
