locals {
  log_alerts = {
    task_stopped = {
      title    = "a task failed or was paused"
      events   = ["failed", "paused"]
      labels   = ["task", "event"]
      severity = "ERROR"
      advice   = "`respot status TASK` says why. `respot resume TASK` goes on from the newest whole checkpoint."
    }
    on_demand = {
      title    = "a task fell back to on-demand capacity"
      events   = ["falling_back"]
      labels   = ["task"]
      severity = "WARNING"
      advice   = "It now runs at the full price, as its `policy.onDemandAfter` allows. See `respot status TASK`."
    }
    long_wait = {
      title    = "a task has waited long, or its deadline is at risk"
      events   = ["long_wait", "deadline_at_risk"]
      labels   = ["task"]
      severity = "WARNING"
      advice   = "`respot status TASK` says for what. If it lacks machines, add zones or raise the quota; `respot resume TASK -f FILE` changes a task."
    }
    rejected = {
      title    = "a message was rejected, or a webhook refused one"
      events   = ["rejected", "notification_refused"]
      labels   = []
      severity = "WARNING"
      advice   = "`respot rejected` shows a rejected message, and why it could not be read. For a webhook, the log entry says what to mend."
    }
    record_damaged = {
      title    = "a task's record is damaged"
      events   = ["record_damaged"]
      labels   = ["task"]
      severity = "CRITICAL"
      advice   = "Nothing looks after the task until an earlier version of `gs://${local.buckets.state}/tasks/TASK.json` is restored."
    }
    release_refused = {
      title    = "a machine could not be deleted"
      events   = ["release_refused"]
      labels   = ["task"]
      severity = "CRITICAL"
      advice   = "It may still be billed. The log entry names the machine and Google's reason; respot keeps trying."
    }
  }
}

resource "google_monitoring_alert_policy" "logged" {
  for_each = local.log_alerts

  project               = var.project_id
  display_name          = "${var.name}: ${each.value.title}"
  combiner              = "OR"
  severity              = each.value.severity
  notification_channels = var.notification_channels
  user_labels           = local.labels

  conditions {
    display_name = each.value.title

    condition_matched_log {
      filter = "${local.own_logs} AND jsonPayload.event=(${join(" OR ", formatlist("%q", each.value.events))})"
      # Each task gets its own incident.
      label_extractors = { for label in each.value.labels : label => "EXTRACT(jsonPayload.${label})" }
    }
  }

  alert_strategy {
    auto_close = "1800s"

    notification_rate_limit {
      period = "300s"
    }
  }

  documentation {
    content   = each.value.advice
    mime_type = "text/markdown"
  }

  depends_on = [google_project_service.api]
}

resource "google_monitoring_alert_policy" "old_message" {
  project               = var.project_id
  display_name          = "${var.name}: a message is not being handled"
  combiner              = "OR"
  severity              = "ERROR"
  notification_channels = var.notification_channels
  user_labels           = local.labels

  conditions {
    display_name = "a message is unacknowledged after 15 minutes"

    condition_threshold {
      filter          = local.oldest_message_filter
      comparison      = "COMPARISON_GT"
      threshold_value = 900
      duration        = "60s"

      aggregations {
        alignment_period   = "60s"
        per_series_aligner = "ALIGN_MAX"
      }
    }
  }

  documentation {
    content   = "A function keeps failing, and Pub/Sub drops the message after a day. Run `respot doctor`, and read the functions' logs."
    mime_type = "text/markdown"
  }

  depends_on = [google_project_service.api]
}

resource "google_monitoring_alert_policy" "sweep_stopped" {
  project               = var.project_id
  display_name          = "${var.name}: the sweep has stopped"
  combiner              = "OR"
  severity              = "CRITICAL"
  notification_channels = var.notification_channels
  user_labels           = local.labels

  conditions {
    display_name = "no sweep for 15 minutes"

    # A count that stops may read as zero or as missing.
    condition_threshold {
      filter                  = local.metric_filters.sweeps
      comparison              = "COMPARISON_LT"
      threshold_value         = 1
      duration                = "300s"
      evaluation_missing_data = "EVALUATION_MISSING_DATA_ACTIVE"

      aggregations {
        alignment_period     = "600s"
        per_series_aligner   = "ALIGN_SUM"
        cross_series_reducer = "REDUCE_SUM"
      }
    }
  }

  documentation {
    content   = "Without it, a lost event strands a task. Run `respot doctor`, and look at the Scheduler job `${google_cloud_scheduler_job.sweep.name}`."
    mime_type = "text/markdown"
  }
}
