"""Authorized requests to one of Google's JSON APIs, over connections that are used again."""

from __future__ import annotations

import http.client
import json
import random
import time
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Callable, Iterable, Iterator, Sequence, TypeVar
from urllib.parse import urlsplit

from respot_agent.base.fault import Fault

READ_BYTES = 256 << 10  # Less costs CPU time, and more costs memory on every stream.
RETRY_SECONDS = (0.0, 0.2, 0.5, 1.0, 2.0)
# A bucket takes minutes to scale, so a throttled upload goes on doubling its wait: a minute in all.
THROTTLED_DOUBLINGS = 4
TIMEOUT_SECONDS = 30
# A firewall or a NAT forgets an idle connection in silence, and using it then costs the timeout.
MAX_IDLE_SECONDS = 30

T = TypeVar("T")


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Endpoint:
    """Safe to share between threads. A request's `uri` only names its subject in faults."""

    def __init__(self, url: str, token: Callable[[], str], retry_seconds: Sequence[float]) -> None:
        self._root = urlsplit(url.rstrip("/"))
        self.path = self._root.path
        self._token = token
        self._retry_seconds = retry_seconds
        self._idle: deque[tuple[http.client.HTTPConnection, float]] = deque()

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    def retry(self, call: Callable[[], T], outlasts_throttling: bool = False) -> T:
        usual = list(self._retry_seconds)
        longer = [
            seconds * 2**n for seconds in usual[-1:] for n in range(1, THROTTLED_DOUBLINGS + 1)
        ]
        for tries, seconds in enumerate(usual + longer * outlasts_throttling):
            try:
                return call()
            except Fault as error:
                if not error.transient or (tries >= len(usual) and error.status not in (429, 503)):
                    raise
            time.sleep(seconds * random.uniform(0.75, 1.25))
        return call()

    def call(
        self,
        uri: str,
        method: str,
        url: str,
        body: bytes = b"",
        headers: dict[str, str] | None = None,
        allow: Sequence[int] = (),
    ) -> Reply:
        return self.retry(lambda: self.request(uri, method, url, body, headers or {}, allow))

    def request(
        self,
        uri: str,
        method: str,
        url: str,
        body: bytes | Iterable[bytes],
        headers: dict[str, str],
        allow: Sequence[int] = (),
        sink: Callable[[bytes], None] | None = None,
    ) -> Reply:
        """One try. The body of a success goes to `sink`, if there is one."""
        connection = self._connection()
        try:
            with _network(uri):
                headers = {**headers, "Authorization": f"Bearer {self._token()}"}
                connection.request(method, url, body or None, headers)
                response = connection.getresponse()
            while sink and response.status < 300:
                with _network(uri):
                    block = response.read(READ_BYTES)
                if not block:
                    break
                sink(block)  # Outside _network: a full disk is no transient fault.
            with _network(uri):
                reply = Reply(response.status, response.headers, response.read())
        except BaseException as error:
            connection.close()
            if isinstance(error, Fault):  # What broke this one has likely broken the idle ones.
                self.close()
            raise
        self._idle.append((connection, time.monotonic()))
        if reply.status >= 300 and reply.status not in allow:
            transient = reply.status in (401, 408, 429) or reply.status >= 500
            raise Fault(f"{uri}: {_complaint(reply)}", transient, reply.status)
        return reply

    def _connection(self) -> http.client.HTTPConnection:
        with suppress(IndexError):
            connection, since = self._idle.pop()
            if time.monotonic() - since <= MAX_IDLE_SECONDS:
                return connection
            connection.close()
            self.close()  # The others have been idle for longer.
        secure = self._root.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        return kind(self._root.netloc, timeout=TIMEOUT_SECONDS)


@contextmanager
def _network(uri: str) -> Iterator[None]:
    """Turns a broken connection into a transient Fault."""
    try:
        yield
    except (OSError, http.client.HTTPException) as error:
        raise Fault(f"{uri}: {error!r}", transient=True) from error


def _complaint(reply: Reply) -> str:
    try:
        message = json.loads(reply.body)["error"]["message"]
    except (ValueError, KeyError, TypeError):
        message = reply.body[:200].decode(errors="replace")
    return f"HTTP {reply.status}: {message}"
