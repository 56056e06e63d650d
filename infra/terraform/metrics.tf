# Counts of the lines that JsonLog.java writes. A task's name is no label: each value is a series.

locals {
  own_logs = "resource.type=\"cloud_run_revision\" AND jsonPayload.deployment=\"${local.id}\""

  metrics = {
    attempts_ended = {
      title  = "Attempts ended"
      events = ["attempt_ended"]
      labels = ["reason", "zone"]
    }
    launches = {
      title  = "Launches"
      events = ["launching"]
      labels = ["zone"]
    }
    launches_refused = {
      title  = "Launches refused"
      events = ["launch_refused"]
      labels = ["reason", "zone"]
    }
    tasks = {
      title  = "What became of tasks"
      events = ["submitted", "falling_back", "long_wait", "starting_over", "paused", "succeeded", "failed", "cancelled"]
      labels = ["event"]
    }
    faults = {
      title  = "Faults"
      events = ["rejected", "record_damaged", "release_refused", "action_failed", "listing_failed", "survey_failed", "observation_failed", "report_ignored", "stray_reaped", "catalog_failed"]
      labels = ["event"]
    }
    sweeps = {
      title  = "Sweeps"
      events = ["swept"]
      labels = []
    }
  }

  metric_filters = {
    for key, metric in google_logging_metric.count :
    key => "metric.type=\"logging.googleapis.com/user/${metric.name}\" AND resource.type=\"cloud_run_revision\""
  }

  # Eventarc names each trigger's subscription after its function.
  oldest_message_filter = join(" AND ", [
    "metric.type=\"pubsub.googleapis.com/subscription/oldest_unacked_message_age\"",
    "resource.type=\"pubsub_subscription\"",
    "resource.label.subscription_id=monitoring.regex.full_match(\"eventarc-${var.region}-${var.name}-(events|commands)-[0-9].*\")",
  ])
}

resource "google_logging_metric" "count" {
  for_each = local.metrics

  project     = var.project_id
  name        = "${var.name}/${each.key}"
  description = each.value.title
  filter      = "${local.own_logs} AND jsonPayload.event=(${join(" OR ", formatlist("%q", each.value.events))})"

  label_extractors = { for label in each.value.labels : label => "EXTRACT(jsonPayload.${label})" }

  metric_descriptor {
    metric_kind = "DELTA"
    value_type  = "INT64"

    dynamic "labels" {
      for_each = each.value.labels
      content {
        key = labels.value
      }
    }
  }

  depends_on = [google_project_service.api]
}
