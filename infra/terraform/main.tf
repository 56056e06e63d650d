# The projects, their APIs and respot's own accounts.

locals {
  projects          = setunion([var.project_id], var.watched_projects)
  training_accounts = setunion([local.emails.training], var.allowed_service_accounts)
  labels            = merge(var.labels, { respot = var.name })

  own_apis = [
    "artifactregistry", "cloudbilling", "cloudbuild", "cloudfunctions", "cloudscheduler", "cloudtasks",
    "eventarc", "monitoring", "pubsub", "run", "secretmanager", "storage",
  ]
  watched_apis = ["batch", "cloudquotas", "cloudresourcemanager", "compute", "iam", "logging", "tpu", "workloadidentity"]

  account_purposes = {
    function = "runs the functions"
    training = "runs tasks that name no other account"
    timer    = "publishes timers"
    trigger  = "delivers messages to the functions"
    build    = "builds the functions"
  }
}

resource "google_project_service" "api" {
  for_each = {
    for pair in concat(
      tolist(setproduct([var.project_id], local.own_apis)),
      tolist(setproduct(local.projects, local.watched_apis)),
      [for project in local.cluster_projects : [project, "container"]],
    ) : join(" ", pair) => pair
  }

  project = each.value[0]
  service = "${each.value[1]}.googleapis.com"
  # Other work in the project may need them.
  disable_on_destroy = false
}

resource "google_service_account" "own" {
  for_each = local.emails

  project      = var.project_id
  account_id   = split("@", each.value)[0]
  display_name = "${var.name}: ${local.account_purposes[each.key]}"

  depends_on = [google_project_service.api]
}
