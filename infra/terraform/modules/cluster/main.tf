# A deployment's namespace on one cluster, with its accounts and roles.

terraform {
  required_version = ">= 1.9"

  required_providers {
    kubernetes = {
      source  = "hashicorp/kubernetes"
      version = ">= 3.1, < 4"
    }
  }
}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = var.respot.namespace
  }
}

locals {
  namespace = kubernetes_namespace_v1.this.metadata[0].name
}

resource "kubernetes_service_account_v1" "training" {
  for_each = var.respot.accounts

  metadata {
    namespace   = local.namespace
    name        = each.value
    annotations = { "iam.gke.io/gcp-service-account" = each.key }
  }
  automount_service_account_token = false
}

resource "kubernetes_role_v1" "role" {
  for_each = var.respot.roles

  metadata {
    namespace = local.namespace
    name      = each.key
  }

  # A permission is [GROUP/]RESOURCE:VERB, and a group has a dot.
  dynamic "rule" {
    for_each = [for text in each.value.permissions : regex("^(?:([^/]*[.][^/]*)/)?([^:]+):(.+)$", text)]
    content {
      api_groups = [rule.value[0] == null ? "" : rule.value[0]]
      resources  = [rule.value[1]]
      verbs      = [rule.value[2]]
    }
  }
}

resource "kubernetes_role_binding_v1" "grant" {
  for_each = { for name, role in var.respot.roles : name => role if length(role.members) > 0 }

  metadata {
    namespace = local.namespace
    name      = each.key
  }

  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = kubernetes_role_v1.role[each.key].metadata[0].name
  }

  # To a cluster, Google's service accounts are users too.
  dynamic "subject" {
    for_each = each.value.members
    content {
      api_group = "rbac.authorization.k8s.io"
      kind      = can(regex("^(group|principalSet):", subject.value)) ? "Group" : "User"
      name      = replace(subject.value, "/^(user|group|serviceAccount):/", "")
    }
  }
}
