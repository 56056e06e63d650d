# One jar, deployed for events and for commands. notifications.tf may deploy it once more.

locals {
  # For a quick start: only the quick compiler, and room to reach the first relaunch without
  # collecting garbage. The JVM may not see the instance's memory limit, so it is told.
  java_tool_options = "-XX:MaxRAM=512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=96m -XX:NewSize=180m -XX:SurvivorRatio=30 -XX:InitialRAMPercentage=45 -XX:MaxRAMPercentage=60 -Dhttp.maxConnections=80"

  # The topic that each function reads, and its entry point in RespotFunctions.java.
  exports = {
    events   = "onEvent"
    commands = "onCommand"
    changes  = "onChange"
  }

  # What FunctionEnvironment.java reads.
  settings = {
    RESPOT_PROJECT                  = var.project_id
    RESPOT_DEPLOYMENT               = var.name
    RESPOT_QUEUE                    = google_cloud_tasks_queue.timers.id
    RESPOT_WATCHED_PROJECTS         = join(",", local.projects)
    RESPOT_ALLOWED_SERVICE_ACCOUNTS = join(",", local.training_accounts)
    RESPOT_HAS_CHECKPOINT_BUCKET    = tostring(var.create_checkpoint_bucket)
  }

  entry_point = "io.quarkus.funqy.gcp.functions.FunqyCloudEventsFunction"

  archive_jar  = "${path.module}/../../functions/respot-functions.jar"
  checkout_jar = "${path.module}/../../functions/target/deployment/respot-functions-runner.jar"
  jar          = coalesce(var.function_jar, fileexists(local.archive_jar) ? local.archive_jar : local.checkout_jar)
}

# Google's buildpack takes a zip that holds one jar and nothing else as already built.
data "archive_file" "source" {
  type             = "zip"
  source_file      = local.jar
  output_path      = "${path.root}/.terraform/respot-${local.id}.zip"
  output_file_mode = "0644"

  lifecycle {
    precondition {
      condition     = fileexists(local.jar)
      error_message = "There is no jar at ${abspath(local.jar)}. Run `mvn -DskipTests package` in the checkout, or set function_jar."
    }
  }
}

resource "google_storage_bucket" "source" {
  project                     = var.project_id
  name                        = local.buckets.source
  location                    = var.region
  labels                      = local.labels
  force_destroy               = true
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  depends_on = [google_project_service.api]
}

# Named by its content, so that a new jar redeploys the functions.
resource "google_storage_bucket_object" "source" {
  bucket = google_storage_bucket.source.name
  name   = "${data.archive_file.source.output_sha256}.zip"
  source = data.archive_file.source.output_path
}

resource "google_artifact_registry_repository" "images" {
  project       = var.project_id
  location      = var.region
  repository_id = "${var.name}-functions"
  format        = "DOCKER"
  labels        = local.labels

  depends_on = [google_project_service.api]
}

locals {
  common = {
    project         = var.project_id
    region          = var.region
    labels          = local.labels
    entry_point     = local.entry_point
    repository      = google_artifact_registry_repository.images.id
    source_bucket   = google_storage_bucket_object.source.bucket
    source_object   = google_storage_bucket_object.source.name
    account         = local.emails.function
    build_account   = google_service_account.own["build"].id
    trigger_account = local.emails.trigger
    max_instances   = var.max_instances
    environment     = merge(local.settings, local.gke_settings, { JAVA_TOOL_OPTIONS = local.java_tool_options })
  }
}

module "events" {
  source = "./modules/function"

  topic       = google_pubsub_topic.topic["events"]
  export      = local.exports.events
  description = "Handles respot's events."
  common      = local.common

  depends_on = [time_sleep.grants_spread]
}

module "commands" {
  source = "./modules/function"

  topic       = google_pubsub_topic.topic["commands"]
  export      = local.exports.commands
  description = "Handles respot's commands."
  common      = local.common

  # A region's first function makes a bucket for all of them, and two at once collide on it.
  depends_on = [module.events]
}

# Until this grant has spread, deliveries are refused and back off for up to ten minutes.
resource "time_sleep" "triggers_spread" {
  create_duration = "120s"

  triggers = {
    events   = module.events.invoker_grant.id
    commands = module.commands.invoker_grant.id
  }
}
