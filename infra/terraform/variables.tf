variable "project_id" {
  description = "The project that holds the deployment. Tasks run here unless they name another."
  type        = string

  validation {
    condition     = can(regex(local.project_pattern, var.project_id))
    error_message = "Give the project's id, like my-project-123, not its name or number."
  }
}

variable "region" {
  description = "Where the functions and the buckets are. Tasks may run in any zone."
  type        = string

  validation {
    condition     = can(regex("^[a-z]+-[a-z]+[0-9]+$", var.region))
    error_message = "Give a region, like us-central1, not a zone."
  }
}

variable "timers_region" {
  description = "Where the timer queue and the sweep are, if Cloud Tasks is not in region."
  type        = string
  default     = null

  validation {
    condition     = contains(local.cloud_tasks_regions, coalesce(var.timers_region, var.region))
    error_message = "Cloud Tasks is not in ${coalesce(var.timers_region, var.region)}. Keep region, and set timers_region to the nearest of: ${join(", ", local.cloud_tasks_regions)}."
  }
}

variable "name" {
  description = "Tells apart deployments in one project. Give it to the CLI as RESPOT_DEPLOYMENT."
  type        = string
  default     = "respot"
  nullable    = false

  validation {
    condition     = can(regex(local.name_pattern, var.name))
    error_message = "Use 3 to 16 lower-case letters, digits and hyphens."
  }
}

variable "watched_projects" {
  description = "Other projects in which tasks may run, and whose terminations are recorded."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for id in var.watched_projects : can(regex(local.project_pattern, id))])
    error_message = "Give each project's id, like my-project-123, not its name or number."
  }
}

variable "allowed_service_accounts" {
  description = "Emails of the accounts that tasks may run as, besides the default training account."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition = alltrue([
      for email in var.allowed_service_accounts :
      can(regex("^[-a-z0-9]+@[-a-z0-9.]+[.]gserviceaccount[.]com$", email))
    ])
    error_message = "Give each account's email alone, like trainer@my-project.iam.gserviceaccount.com."
  }

  validation {
    condition = length(setintersection(
      var.allowed_service_accounts,
      [for role, email in local.emails : email if role != "training"],
    )) == 0
    error_message = "A task that ran as one of respot's own accounts could control the deployment. Use another."
  }
}

variable "create_checkpoint_bucket" {
  description = "Whether to make the bucket PROJECT-NAME-checkpoints. Destroying the deployment leaves it."
  type        = bool
  default     = true
  nullable    = false
}

variable "checkpoint_buckets" {
  description = "Names of existing buckets in which tasks may keep checkpoints."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for name in var.checkpoint_buckets : can(regex(local.bucket_pattern, name))])
    error_message = "Give each bucket's name alone, with no gs:// and no folder."
  }

  validation {
    condition     = length(setintersection(var.checkpoint_buckets, local.private_buckets)) == 0
    error_message = "That bucket is respot's own. Use one of yours."
  }
}

variable "input_buckets" {
  description = "Names of existing buckets that tasks may read, besides the checkpoint buckets."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for name in var.input_buckets : can(regex(local.bucket_pattern, name))])
    error_message = "Give each bucket's name alone, with no gs:// and no folder."
  }

  validation {
    condition     = length(setintersection(var.input_buckets, local.private_buckets)) == 0
    error_message = "That bucket is respot's own. Use one of yours."
  }
}

variable "secrets" {
  description = "Secret Manager secrets that tasks may read: ID, or projects/PROJECT_ID/secrets/ID."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition = alltrue([
      for id in var.secrets : can(regex(local.secret_pattern, id))
    ])
    error_message = "Give each secret as ID or projects/PROJECT_ID/secrets/ID, with no version."
  }
}

variable "webhook_secrets" {
  description = "Secrets that hold the URLs of webhooks, which tasks may name in notify: ID, or projects/PROJECT_ID/secrets/ID."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition = alltrue([
      for id in var.webhook_secrets : can(regex(local.secret_pattern, id))
    ])
    error_message = "Give each secret as ID or projects/PROJECT_ID/secrets/ID, with no version, and never its URL."
  }
}

variable "notify" {
  description = "The webhook for tasks that name none, and the events that it hears of if not the usual ones."
  type        = object({ webhook_secret = string, on = optional(set(string), []) })
  default     = null

  validation {
    condition     = var.notify == null ? true : can(regex(local.secret_pattern, var.notify.webhook_secret))
    error_message = "Give webhook_secret as ID or projects/PROJECT_ID/secrets/ID, with no version, and never its URL."
  }

  validation {
    condition     = var.notify == null ? true : length(setsubtract(var.notify.on, local.notify_events)) == 0
    error_message = "Each event in on is one of: ${join(", ", local.notify_events)}."
  }
}

variable "owning_projects" {
  description = "The project of each listed bucket, or default Compute account, that is not in project_id."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "gke_clusters" {
  description = "The GKE clusters that tasks may use, each as projects/P/locations/L/clusters/C. Apply modules/cluster to each."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition = alltrue([
      for path in var.gke_clusters : try(contains(local.projects, regex(local.cluster_pattern, path)[0]), false)
    ])
    error_message = "Write each like projects/my-project/locations/us-central1/clusters/training, in project_id or one of watched_projects."
  }
}

variable "allow_adopt" {
  description = "Whether respot may restart and change VMs that it did not create."
  type        = bool
  default     = true
  nullable    = false
}

variable "capacity_advice" {
  description = "Whether the functions may ask for Google's advice on Spot capacity, which is a preview."
  type        = bool
  default     = true
  nullable    = false
}

variable "operators" {
  description = "Who may submit and control tasks, like group:ml@example.com."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for member in var.operators : can(regex(local.member_pattern, member))])
    error_message = "Begin each with group:, user:, serviceAccount:, principal: or principalSet:. Nothing may be public."
  }
}

variable "viewers" {
  description = "Who may read tasks' status and logs, like group:research@example.com."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for member in var.viewers : can(regex(local.member_pattern, member))])
    error_message = "Begin each with group:, user:, serviceAccount:, principal: or principalSet:. Nothing may be public."
  }
}

variable "notification_channels" {
  description = "Monitoring channels that get the alerts. With none, alerts show only in the console."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition = alltrue([
      for name in var.notification_channels : can(regex("^projects/[^/]+/notificationChannels/[^/]+$", name))
    ])
    error_message = "Give each channel's full name, projects/PROJECT/notificationChannels/ID."
  }
}

variable "log_retention_days" {
  description = "How long tasks' output is kept."
  type        = number
  default     = 365
  nullable    = false

  validation {
    condition     = var.log_retention_days >= 1 && floor(var.log_retention_days) == var.log_retention_days
    error_message = "Give a whole number of days, at least 1."
  }
}

variable "max_instances" {
  description = "The most instances of each function. Each takes one CPU of the region's Cloud Run quota."
  type        = number
  default     = 10
  nullable    = false

  validation {
    condition     = var.max_instances >= 1
    error_message = "Give at least 1."
  }
}

variable "force_destroy" {
  description = "Whether destroying the deployment may delete tasks' records and logs. Never checkpoints."
  type        = bool
  default     = false
  nullable    = false
}

variable "labels" {
  description = "Labels for the functions, topics and buckets."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "function_jar" {
  description = "The function's jar. By default, the one in the archive or checkout that holds this module."
  type        = string
  default     = null
}

variable "access_file" {
  description = "Roles and grants to use in place of access.json, in the same form."
  type        = string
  default     = null
}
