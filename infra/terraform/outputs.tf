output "environment" {
  description = "Shell commands that point the CLI at this deployment."
  value       = "export RESPOT_PROJECT=${var.project_id} RESPOT_DEPLOYMENT=${var.name}"
}

output "deployment_id" {
  description = "The id in machines' names, in their respot-deployment label, and in the functions' log."
  value       = local.id
}

output "checkpoint_bucket" {
  description = "The gs:// URI of the bucket made for checkpoints, or null."
  value       = var.create_checkpoint_bucket ? "gs://${google_storage_bucket.checkpoints[0].name}" : null
}

output "training_service_account" {
  description = "The account that tasks run as by default. Grant it whatever else they need."
  value       = google_service_account.own["training"].email
}

output "gke" {
  description = "What modules/cluster makes on each of gke_clusters."
  value       = { namespace = local.namespace, accounts = local.kubernetes_accounts, roles = local.kubernetes_roles }
}

output "changes_topic" {
  description = "The topic that tells of every change to a task."
  value       = google_pubsub_topic.topic["changes"].id
}

output "dashboard_url" {
  description = "The Monitoring dashboard."
  value       = "https://console.cloud.google.com/monitoring/dashboards/builder/${basename(google_monitoring_dashboard.overview.id)}?project=${var.project_id}"
}
