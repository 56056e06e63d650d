output "namespace" {
  description = "Where the deployment's JobSets go, and where a Kueue queue for them belongs."
  value       = local.namespace
}
