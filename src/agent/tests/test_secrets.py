import os
import unittest
from unittest import mock

from respot_agent.base.fault import Fault
from respot_agent.cloud import secrets

from .fake_storage import DROP, FakeStorage

ADVICE = "; check that it exists, and add it to Terraform's secrets"


class FetchTest(unittest.TestCase):
    def setUp(self):
        self.fake = FakeStorage()
        self.addCleanup(self.fake.close)

    def fetch(self):
        with mock.patch.dict(os.environ, SECRET_MANAGER_EMULATOR_HOST=self.fake.endpoint):
            return secrets.fetch("hf", "p", lambda: "token")

    def failure(self, fault):
        self.fake.before = lambda method, url: fault
        with self.assertRaises(Fault) as raised:
            self.fetch()
        return str(raised.exception), raised.exception.transient

    def test_the_latest_value_comes_without_its_newline(self):
        self.fake.answer = lambda *request: (200, {"payload": {"data": "YWJjCg=="}}, {})
        self.assertEqual(self.fetch(), "abc")
        url = "/v1/projects/p/secrets/hf/versions/latest:access"
        self.assertEqual(self.fake.requests, [("GET", url)])

    def test_a_refusal_comes_with_advice(self):
        for status in (403, 404):
            message = f"Secret Manager answered {status}{ADVICE}"
            self.assertEqual(self.failure(status), (message, False))

    def test_a_stale_token_a_timeout_or_an_outage_may_pass(self):
        for status in (401, 408, 429, 503):
            self.assertEqual(self.failure(status), (f"Secret Manager answered {status}", True))

    def test_a_broken_connection_may_pass(self):
        message = "Secret Manager did not answer: Remote end closed connection without response"
        self.assertEqual(self.failure(DROP), (message, True))
