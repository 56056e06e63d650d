mock_provider "google" {
  source = "./tests/mocks"
}

mock_provider "time" {}

variables {
  project_id   = "example-project"
  region       = "us-central1"
  function_jar = "tests/fixtures/function.txt"
}

run "common_slips_are_refused" {
  command = plan

  variables {
    region                   = "us-central1-a"
    watched_projects         = ["123456789012"]
    allowed_service_accounts = ["serviceAccount:trainer@example-project.iam.gserviceaccount.com"]
    checkpoint_buckets       = ["gs://saves/run"]
    secrets                  = ["projects/example-project/secrets/hub/versions/1"]
    notification_channels    = ["me@example.com"]
  }

  expect_failures = [
    var.region, var.watched_projects, var.allowed_service_accounts, var.checkpoint_buckets,
    var.secrets, var.notification_channels,
  ]
}

run "nothing_is_opened_to_the_public_or_to_tasks" {
  command = plan

  variables {
    operators                = ["allAuthenticatedUsers"]
    viewers                  = ["allUsers"]
    allowed_service_accounts = ["respot-function@example-project.iam.gserviceaccount.com"]
    checkpoint_buckets       = ["example-project-respot-state"]
    input_buckets            = ["example-project-respot-state"]
  }

  expect_failures = [
    var.operators, var.viewers, var.allowed_service_accounts, var.checkpoint_buckets, var.input_buckets,
  ]
}

run "a_missing_jar_is_explained" {
  command = plan

  variables {
    function_jar = "nowhere.jar"
  }

  expect_failures = [data.archive_file.source]
}

run "a_region_without_cloud_tasks_is_refused" {
  command = plan

  variables {
    region = "europe-west4"
  }

  expect_failures = [var.timers_region]
}

run "timers_may_be_in_another_region" {
  command = plan

  variables {
    region        = "europe-west4"
    timers_region = "europe-west1"
  }

  assert {
    condition = alltrue([
      for region in concat(
        [google_cloud_tasks_queue.timers.location, google_cloud_scheduler_job.sweep.region],
        values(google_cloud_tasks_queue_iam_member.grant)[*].location,
      ) : region == "europe-west1"
    ])
    error_message = "The queue, its grant and the sweep belong in timers_region."
  }

  assert {
    condition     = module.events.function.location == "europe-west4"
    error_message = "The functions stay in region."
  }
}
