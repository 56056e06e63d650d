"""The machine's metadata server: its identity, its token, and the preemption notice."""

from __future__ import annotations

import http.client
import json
import os
import threading
import time
from typing import Callable

RETRY_SECONDS = 1.0
TOKEN_MARGIN_SECONDS = 120


class Metadata:
    def __init__(self, host: str) -> None:
        # The local cloud gives each machine a private path on its one server.
        self._host, _, prefix = host.partition("/")
        self._root = f"/{prefix}/computeMetadata/v1/" if prefix else "/computeMetadata/v1/"
        self._token = ""
        self._token_expires = 0.0
        self._lock = threading.Lock()

    @classmethod
    def from_environment(cls) -> Metadata:
        return cls(os.environ.get("GCE_METADATA_HOST", "metadata.google.internal"))

    def get(self, path: str, timeout: float = 5) -> str | None:
        """The value, or None if there is no such key. Raises OSError if the server cannot say."""
        connection = http.client.HTTPConnection(self._host, timeout=timeout)
        try:
            connection.request("GET", self._root + path, headers={"Metadata-Flavor": "Google"})
            response = connection.getresponse()
            body = response.read().decode()
        except http.client.HTTPException as error:
            raise OSError(f"the metadata server broke off: {error!r}") from error
        finally:
            connection.close()
        if response.status not in (200, 404):
            raise OSError(f"the metadata server answered {response.status} for {path}")
        return body if response.status == 200 else None

    def await_value(self, path: str) -> str | None:
        """As get, but waits for a server that is not up yet."""
        while True:
            try:
                return self.get(path)
            except OSError:
                time.sleep(RETRY_SECONDS)

    def token(self) -> str:
        with self._lock:
            if time.monotonic() >= self._token_expires:
                answer = self.get("instance/service-accounts/default/token")
                if answer is None:
                    raise OSError("this machine has no service account")
                grant = json.loads(answer)
                self._token = grant["access_token"]
                self._token_expires = time.monotonic() + grant["expires_in"] - TOKEN_MARGIN_SECONDS
            return self._token

    def is_preempted(self) -> bool:
        try:
            return self.get("instance/preempted", timeout=2) == "TRUE"
        except OSError:
            return False

    def await_notice(self, on_notice: Callable[[], None]) -> None:
        """Blocks until the notice comes. A change between two waits is caught by the plain read."""
        while not self.is_preempted():
            try:
                if self.get("instance/preempted?wait_for_change=true&timeout_sec=20", 30) is None:
                    time.sleep(RETRY_SECONDS)
            except OSError:
                time.sleep(RETRY_SECONDS)
        on_notice()
