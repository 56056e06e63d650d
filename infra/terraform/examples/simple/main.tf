terraform {
  required_version = ">= 1.9"
}

module "respot" {
  source = "../.."

  project_id    = var.project_id
  region        = var.region
  timers_region = var.timers_region
  force_destroy = var.force_destroy

  # The rest is optional; ../../variables.tf has it all.
  # operators             = ["group:ml@example.com"]
  # checkpoint_buckets    = ["my-checkpoints"]
  # notify                = { webhook_secret = "team-webhook" }
  # notification_channels = ["projects/my-project/notificationChannels/1234567890"]
}
