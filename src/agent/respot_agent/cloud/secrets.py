"""Secret Manager's values, fetched at run time."""

from __future__ import annotations

import base64
import json
import os
from contextlib import closing
from typing import Callable

from respot_agent.base.fault import Fault
from respot_agent.cloud.endpoint import Endpoint

_ADVICE = "; check that it exists, and add it to Terraform's secrets"


def fetch(name: str, project: str, token: Callable[[], str]) -> str:
    path = name if name.startswith("projects/") else f"projects/{project}/secrets/{name}"
    version = path if "/versions/" in path else f"{path}/versions/latest"
    root = os.environ.get("SECRET_MANAGER_EMULATOR_HOST", "https://secretmanager.googleapis.com")
    try:
        with closing(Endpoint(root, token, retry_seconds=())) as endpoint:
            reply = endpoint.call(name, "GET", f"{endpoint.path}/v1/{version}:access")
    except Fault as fault:
        answer = (
            f"answered {fault.status}" if fault.status else f"did not answer: {fault.__cause__}"
        )
        advice = "" if fault.transient else _ADVICE
        raise Fault(f"Secret Manager {answer}{advice}", fault.transient) from None
    value = base64.b64decode(json.loads(reply.body)["payload"].get("data", ""))
    if b"\0" in value:
        raise Fault("its value holds a NUL byte, which no variable can", transient=False)
    # `echo token | gcloud secrets create` stores a newline that no tool expects.
    return os.fsdecode(value[:-1] if value.count(b"\n") == 1 and value[-1:] == b"\n" else value)
