mock_provider "google" {
  source = "./tests/mocks"
}

mock_provider "time" {}

variables {
  project_id   = "example-project"
  region       = "us-central1"
  function_jar = "tests/fixtures/function.txt"
}

run "a_project_and_a_region_are_enough" {
  assert {
    condition     = google_logging_project_sink.machines["example-project"].name == "respot-b60f87"
    error_message = "respot doctor looks for the sink as NAME-ID."
  }

  assert {
    condition = alltrue([
      for topic, function in { events = module.events.function, commands = module.commands.function } :
      function.event_trigger[0].pubsub_topic == google_pubsub_topic.topic[topic].id
      && function.service_config[0].environment_variables.QUARKUS_FUNQY_EXPORT == { events = "onEvent", commands = "onCommand" }[topic]
    ])
    error_message = "Each function must read its own topic with its own entry point."
  }

  assert {
    condition     = endswith(module.events.function.build_config[0].entry_point, ".FunqyCloudEventsFunction")
    error_message = "A function_jar may be of any release, so it gets the entry point that all of them have."
  }

  assert {
    condition = alltrue([
      for function in [module.events.function, module.commands.function] :
      function.event_trigger[0].retry_policy == "RETRY_POLICY_RETRY"
      && function.service_config[0].min_instance_count == 0
      && function.service_config[0].timeout_seconds == 300
      && function.service_config[0].ingress_settings == "ALLOW_INTERNAL_ONLY"
      && function.service_config[0].environment_variables.RESPOT_QUEUE == google_cloud_tasks_queue.timers.id
    ])
    error_message = "The functions must retry, scale to zero, be private and know their queue."
  }

  assert {
    condition = alltrue([
      for bucket in [google_storage_bucket.state, google_storage_bucket.machines, google_storage_bucket.checkpoints[0], google_storage_bucket.source] :
      bucket.public_access_prevention == "enforced" && bucket.uniform_bucket_level_access
    ])
    error_message = "Every bucket must be private."
  }

  assert {
    condition = alltrue([
      for rule in concat(google_storage_bucket.state.lifecycle_rule, google_storage_bucket.machines.lifecycle_rule) :
      one(rule.condition).with_state == "ARCHIVED" || contains(
        ["news/", "receipts/", "rejected/", "finished/", "failed/", "notifications/", "terminations/", "caches/", "heartbeats/", "logs/"],
        try(one(one(rule.condition).matches_prefix), "everything"),
      )
    ])
    error_message = "Nothing that a live or paused task needs may expire."
  }

  assert {
    condition = google_storage_bucket.checkpoints[0].deletion_policy == "ABANDON" && alltrue([
      for rule in google_storage_bucket.checkpoints[0].lifecycle_rule :
      one(rule.condition).matches_suffix == tolist([".respot-part"])
    ])
    error_message = "Checkpoints must outlive the deployment, and only the parts of uploads may expire."
  }

  assert {
    condition     = google_storage_notification.reports.object_name_prefix == "reports/" && google_storage_notification.reports.topic == google_pubsub_topic.topic["events"].id
    error_message = "A report must wake its task."
  }

  assert {
    condition = alltrue([
      for grant in local.access.grants : anytrue([
        for binding in local.bindings : binding.role == grant.role && contains(local.callers[grant.to], binding.member) && contains(local.resources[grant.on], binding.target)
      ]) if length(local.callers[grant.to]) > 0 && length(local.resources[grant.on]) > 0
    ])
    error_message = "Every grant in access.json must be made."
  }

  assert {
    condition = length(local.bindings) == sum([
      length(google_project_iam_member.grant), length(google_service_account_iam_member.grant),
      length(google_cloud_tasks_queue_iam_member.grant), length(google_pubsub_topic_iam_member.grant),
      length(google_storage_bucket_iam_member.grant), length(google_secret_manager_secret_iam_member.grant),
    ])
    error_message = "Every kind of binding needs a resource that makes it."
  }

  assert {
    condition = alltrue([
      for binding in local.bindings :
      !contains(local.access.roles[binding.role].permissions, "iam.serviceAccounts.actAs")
      || contains([local.emails.training, local.emails.timer], binding.target)
    ])
    error_message = "actAs belongs on the training and timer accounts alone."
  }

  assert {
    condition = alltrue([
      for binding in local.bindings : binding.kind != "topic" && binding.target != local.buckets.state
      if strcontains(binding.member, "-training@")
    ])
    error_message = "A training machine must not publish, or reach the state bucket."
  }
}

run "a_new_project_can_take_it" {
  assert {
    condition = sum([
      for function in [module.events.function, module.commands.function] :
      function.service_config[0].max_instance_count * function.service_config[0].available_cpu
    ]) <= 20
    error_message = "Both functions must fit in a new project's Cloud Run quota of 20 CPUs."
  }

  assert {
    condition = alltrue([
      for function in [module.events.function, module.commands.function] :
      "${regex("-XX:MaxRAM=(\\d+)m", function.service_config[0].environment_variables.JAVA_TOOL_OPTIONS)[0]}Mi" == function.service_config[0].available_memory
    ])
    error_message = "The JVM must be told how much memory its instance has."
  }

  assert {
    condition = (
      google_project_iam_member.agent["example-project cloudtasks"].role == "roles/cloudtasks.serviceAgent"
      && google_service_account_iam_member.timer_tokens.member == "serviceAccount:service-123@gcp-sa-cloudtasks.iam.gserviceaccount.com"
      && google_service_account_iam_member.timer_tokens.role == "roles/iam.serviceAccountUser"
      && endswith(google_service_account_iam_member.timer_tokens.service_account_id, local.emails.timer)
    )
    error_message = "Cloud Tasks' agent needs its own role, and the use of the timer account."
  }
}

run "one_deployment_watches_several_projects" {
  variables {
    watched_projects         = ["other-project", "example-project"]
    allowed_service_accounts = ["trainer@other-project.iam.gserviceaccount.com"]
    operators                = ["group:ml@example.com"]
    viewers                  = ["group:ml@example.com", "user:guest@example.com"]
    notification_channels    = ["projects/example-project/notificationChannels/1"]
  }

  assert {
    condition     = keys(google_logging_project_sink.machines) == ["example-project", "other-project"]
    error_message = "Each watched project needs a sink."
  }

  assert {
    condition = alltrue([
      for project in ["example-project", "other-project"] : length(setintersection(
        [for grant in google_project_iam_member.agent : "${grant.member} ${grant.role}" if grant.project == project],
        [
          "serviceAccount:service-123@gcp-sa-tpu.iam.gserviceaccount.com roles/cloudtpu.serviceAgent",
          "serviceAccount:service-123@cloud-tpu.iam.gserviceaccount.com roles/tpu.serviceAgent",
        ],
      )) == 2
    ])
    error_message = "Both of Cloud TPU's agents need their roles in each project."
  }

  assert {
    condition = keys(google_pubsub_topic_iam_member.event_source) == [
      "batch example-project", "batch other-project", "sink example-project", "sink other-project", "storage",
    ]
    error_message = "Each project's sink and Batch agent must be able to publish events."
  }

  assert {
    condition = alltrue([
      for function in [module.events.function, module.commands.function] :
      function.service_config[0].environment_variables.RESPOT_WATCHED_PROJECTS == "example-project,other-project"
      && function.service_config[0].environment_variables.RESPOT_ALLOWED_SERVICE_ACCOUNTS == "respot-training@example-project.iam.gserviceaccount.com,trainer@other-project.iam.gserviceaccount.com"
    ])
    error_message = "The functions must enforce the lists that IAM does."
  }

  assert {
    condition = alltrue([
      for policy in concat(values(google_monitoring_alert_policy.logged), [google_monitoring_alert_policy.old_message, google_monitoring_alert_policy.sweep_stopped]) :
      policy.notification_channels == var.notification_channels
    ])
    error_message = "Every alert must go to the channels."
  }

  assert {
    condition     = google_monitoring_alert_policy.logged["task_stopped"].conditions[0].condition_matched_log[0].filter == "resource.type=\"cloud_run_revision\" AND jsonPayload.deployment=\"b60f87\" AND jsonPayload.event=(\"failed\" OR \"paused\")"
    error_message = "An alert must match this deployment's events alone."
  }
}

run "a_second_deployment_shares_no_name" {
  variables {
    name                     = "sixteen-letters2"
    create_checkpoint_bucket = false
  }

  assert {
    condition = alltrue([
      for name in concat(
        [google_storage_bucket.state.name, google_storage_bucket.machines.name, google_storage_bucket.source.name],
        [google_cloud_tasks_queue.timers.name, google_cloud_scheduler_job.sweep.name, google_artifact_registry_repository.images.repository_id],
        values(google_pubsub_topic.topic)[*].name,
        [module.events.function.name, module.commands.function.name],
        values(google_service_account.own)[*].account_id,
        values(google_logging_project_sink.machines)[*].name,
        values(google_logging_metric.count)[*].name,
        values(google_project_iam_custom_role.role)[*].role_id,
      ) : strcontains(replace(name, "_", "-"), var.name)
    ])
    error_message = "Every name must carry the deployment's."
  }

  assert {
    condition     = output.checkpoint_bucket == null
    error_message = "The checkpoint bucket is optional."
  }
}
