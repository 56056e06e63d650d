# Where release 0.1 kept these resources, so that an upgrade replaces none of them.

moved {
  from = google_cloudfunctions2_function.function["events"]
  to   = module.events.google_cloudfunctions2_function.this
}

moved {
  from = google_cloudfunctions2_function.function["commands"]
  to   = module.commands.google_cloudfunctions2_function.this
}

moved {
  from = google_cloud_run_service_iam_member.trigger["events"]
  to   = module.events.google_cloud_run_service_iam_member.trigger
}

moved {
  from = google_cloud_run_service_iam_member.trigger["commands"]
  to   = module.commands.google_cloud_run_service_iam_member.trigger
}
