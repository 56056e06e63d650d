mock_provider "google" {
  source = "./tests/mocks"
}

mock_provider "time" {}

variables {
  project_id   = "example-project"
  region       = "us-central1"
  function_jar = "tests/fixtures/function.txt"
}

run "without_a_webhook_there_is_no_third_function" {
  command = plan

  assert {
    condition     = length(module.changes) == 0 && length(google_secret_manager_secret_iam_member.grant) == 0
    error_message = "A deployment with no webhook must gain neither a function nor a grant."
  }
}

run "only_the_functions_read_a_webhooks_secret" {
  command = plan

  variables {
    webhook_secrets = ["projects/other-project/secrets/theirs"]
    notify          = { webhook_secret = "ours", on = ["failed", "paused"] }
  }

  assert {
    condition = toset([for grant in google_secret_manager_secret_iam_member.grant : "${grant.member} ${grant.project} ${grant.secret_id}"]) == toset([
      "serviceAccount:respot-function@example-project.iam.gserviceaccount.com example-project ours",
      "serviceAccount:respot-function@example-project.iam.gserviceaccount.com other-project theirs",
    ])
    error_message = "The function's account alone must read each webhook's secret."
  }

  assert {
    condition     = module.changes[0].function.name == "respot-changes"
    error_message = "The third function must be named for the changes topic."
  }

  assert {
    condition     = local.notify_settings == tomap({ RESPOT_NOTIFY_SECRET = "ours", RESPOT_NOTIFY_ON = "failed,paused" })
    error_message = "The third function must be told the deployment's webhook."
  }
}

run "a_url_and_an_unknown_event_are_refused" {
  command = plan

  variables {
    webhook_secrets = ["https://hooks.example.com/secret"]
    notify          = { webhook_secret = "ours", on = ["failure"] }
  }

  expect_failures = [var.webhook_secrets, var.notify]
}
