variable "project_id" {
  description = "The project of both the deployment and the cluster."
  type        = string
}

variable "region" {
  description = "Where the functions run."
  type        = string
}

variable "cluster" {
  description = "The cluster's name."
  type        = string
}

variable "cluster_location" {
  description = "The cluster's region, or its zone."
  type        = string
}
