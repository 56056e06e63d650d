# A deployment that may use one existing cluster. For each further one, repeat the last three blocks.

terraform {
  required_version = ">= 1.9"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = ">= 7.33, < 8"
    }
    kubernetes = {
      source  = "hashicorp/kubernetes"
      version = ">= 3.1, < 4"
    }
  }
}

module "respot" {
  source = "../.."

  project_id   = var.project_id
  region       = var.region
  gke_clusters = ["projects/${var.project_id}/locations/${var.cluster_location}/clusters/${var.cluster}"]
}

data "google_client_config" "caller" {}

data "google_container_cluster" "training" {
  project  = var.project_id
  location = var.cluster_location
  name     = var.cluster
}

provider "kubernetes" {
  host  = "https://${data.google_container_cluster.training.control_plane_endpoints_config[0].dns_endpoint_config[0].endpoint}"
  token = data.google_client_config.caller.access_token
}

module "training_cluster" {
  source = "../../modules/cluster"

  respot = module.respot.gke
}
