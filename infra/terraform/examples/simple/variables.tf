variable "project_id" {
  description = "The project to deploy to."
  type        = string
}

variable "region" {
  description = "Where the functions and buckets go, like us-central1."
  type        = string
}

variable "timers_region" {
  description = "Where the timer queue goes, if Cloud Tasks is not in region."
  type        = string
  default     = null
}

variable "force_destroy" {
  description = "Whether destroying the deployment may delete tasks' records and logs."
  type        = bool
  default     = false
}
