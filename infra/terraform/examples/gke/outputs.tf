output "environment" {
  description = "Shell commands that point the CLI at this deployment."
  value       = module.respot.environment
}

output "namespace" {
  description = "The deployment's namespace on the cluster."
  value       = module.training_cluster.namespace
}
