output "function" {
  description = "The function's resource."
  value       = google_cloudfunctions2_function.this
}

output "invoker_grant" {
  description = "The grant that lets the trigger call it."
  value       = google_cloud_run_service_iam_member.trigger
}
