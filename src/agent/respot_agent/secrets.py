"""Secret Manager's values: fetched at run time, and kept out of everything that is stored."""

from __future__ import annotations

import base64
import http.client
import json
import os
import re
import urllib.error
import urllib.request
from typing import Callable, Iterable

from .fault import Fault

MASK = b"[secret]"
# A shorter line of a long secret, such as a lone brace, gives nothing away.
SHORTEST_LINE = 8


def fetch(name: str, project: str, token: Callable[[], str]) -> str:
    path = name if name.startswith("projects/") else f"projects/{project}/secrets/{name}"
    version = path if "/versions/" in path else f"{path}/versions/latest"
    root = os.environ.get("SECRET_MANAGER_EMULATOR_HOST", "https://secretmanager.googleapis.com")
    direct = [urllib.request.ProxyHandler({})] if root.startswith("http:") else []
    try:
        request = urllib.request.Request(
            f"{root}/v1/{version}:access", headers={"Authorization": f"Bearer {token()}"}
        )
        with urllib.request.build_opener(*direct).open(request, timeout=30) as response:
            value = base64.b64decode(json.load(response)["payload"].get("data", ""))
    except urllib.error.HTTPError as error:
        advice = "; check that it exists, and add it to Terraform's secrets"
        transient = error.code == 429 or error.code >= 500
        message = f"Secret Manager answered {error.code}{'' if transient else advice}"
        raise Fault(message, transient=transient) from None
    except (OSError, http.client.HTTPException) as error:
        raise Fault(f"Secret Manager did not answer: {error}", transient=True) from None
    if b"\0" in value:
        raise Fault("its value holds a NUL byte, which no variable can", transient=False)
    # `echo token | gcloud secrets create` stores a newline that no tool expects.
    return os.fsdecode(value[:-1] if value.count(b"\n") == 1 and value[-1:] == b"\n" else value)


class Redactor:
    """Masks the values that it is told of, even when one is split across two reads."""

    def __init__(self) -> None:
        self._values: list[bytes] = []
        self._any_value = re.compile(b"(?!)")
        self._held = b""

    def add(self, value: str) -> None:
        whole = os.fsencode(value).strip()
        lines = [line.strip() for line in whole.splitlines() if len(line.strip()) >= SHORTEST_LINE]
        self._values = sorted({*self._values, whole, *lines} - {b""}, key=len, reverse=True)
        self._any_value = re.compile(b"|".join(map(re.escape, self._values)) or b"(?!)")

    def hide(self, data: bytes) -> bytes:
        return self._any_value.sub(MASK, data) if self._values else data

    def appear_in(self, blocks: Iterable[bytes]) -> bool:
        if not self._values:
            return False
        tail = b""
        for block in blocks:
            text = tail + block
            if any(value in text for value in self._values):
                return True
            tail = text[-len(self._values[0]) :]
        return False

    def hide_in_stream(self, data: bytes) -> bytes:
        """Holds back an ending that may begin a value. No data means the end of the stream."""
        text = self._held + data
        cut = len(text) - max((_overlap(text, value) for value in self._values if data), default=0)
        if cut < len(text):
            # One value may end with what begins another, and must not be cut in two.
            matches = self._any_value.finditer(text)
            cut = next((each.start() for each in matches if each.start() < cut < each.end()), cut)
        self._held = text[cut:]
        return self.hide(text[:cut])


def _overlap(text: bytes, value: bytes) -> int:
    """The length of the longest ending of the text that the value starts with."""
    start = text.find(value[:1], max(0, len(text) - len(value) + 1))
    while start >= 0 and not value.startswith(text[start:]):
        start = text.find(value[:1], start + 1)
    return 0 if start < 0 else len(text) - start
