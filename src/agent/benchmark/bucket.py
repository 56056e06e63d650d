"""A bucket and a metadata server on loopback, with a cap on each connection and a delay.

It shares the cores with what it measures, so it does as little as it can: it sums uploads with
CRC32C, works out an MD5 only once for the same bytes, and checks no precondition.
"""

from __future__ import annotations

import base64
import hashlib
import itertools
import json
import re
import threading
import time
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Iterable, Iterator
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from respot_agent.cloud import crc32c

BLOCK_BYTES = 1 << 20


@dataclass
class Blob:
    """Its blocks are never joined, since copying gigabytes would slow the clients."""

    blocks: list[bytes] = field(default_factory=list)
    size: int = 0
    crc: int = 0
    resource: dict[str, Any] = field(default_factory=dict)

    def add(self, blocks: Iterable[bytes], keep: bool = True) -> Blob:
        for block in blocks:
            self.blocks.extend([block] if keep else [])
            self.size += len(block)
            self.crc = crc32c.of(block, self.crc)
        return self

    def read(self, start: int, end: int) -> Iterator[memoryview]:
        for block in self.blocks:
            if end > 0 and start < len(block):
                yield memoryview(block)[max(0, start) : end]
            start, end = start - len(block), end - len(block)


class Bucket(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, bytes_per_second: float, delay_seconds: float) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.bytes_per_second = bytes_per_second
        self.delay_seconds = delay_seconds
        self.keeps_bytes = True
        self.objects: dict[str, Blob] = {}  # By name: there is one bucket, b.
        self.sessions: dict[str, Blob] = {}
        self.preempted = threading.Event()
        self.address = f"127.0.0.1:{self.server_port}"
        self._md5s: dict[tuple[int, int], str] = {}
        self._generations = itertools.count(1)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        """Clients are killed on purpose."""

    def md5(self, blob: Blob) -> str:
        if (blob.crc, blob.size) not in self._md5s:
            digest = hashlib.md5()
            for block in blob.blocks:
                digest.update(block)
            self._md5s[blob.crc, blob.size] = base64.b64encode(digest.digest()).decode()
        return self._md5s[blob.crc, blob.size]

    def put(self, name: str, blob: Blob, with_md5: bool = False) -> dict[str, Any]:
        resource = {
            **blob.resource,
            **({"md5Hash": self.md5(blob)} if with_md5 else {}),
            "bucket": "b",
            "name": name,
            "size": str(blob.size),
            "crc32c": crc32c.text(blob.crc),
            "generation": str(next(self._generations)),
            "etag": crc32c.text(blob.crc),
            "storageClass": "STANDARD",
            "timeCreated": "2027-01-01T00:00:00.000Z",
            "mediaLink": f"http://{self.address}/storage/v1/b/b/o/{quote(name, safe='')}?alt=media",
        }
        self.objects[name] = replace(blob, resource=resource)
        return resource


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Bucket

    def serve(self) -> None:
        url = urlsplit(self.path)
        self.query = dict(parse_qsl(url.query))
        if url.path.startswith("/computeMetadata/"):
            return self.tell_of_machine(url.path)
        time.sleep(self.server.delay_seconds)
        if "upload/" in url.path:
            return self.upload()
        body = b"".join(self.received())
        words = [unquote(word) for word in url.path.partition("/b/b")[2].split("/")[1:]]
        if words == ["o"]:
            return self.list_objects()
        if len(words) < 2:  # What gcloud asks of the bucket itself.
            return self.reply(200, {"name": "b", "bucket": "b", "storageClass": "STANDARD"})
        if words[2:] == ["compose"]:
            return self.compose(words[1], json.loads(body))
        return self.serve_object(words[1])

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def tell_of_machine(self, path: str) -> None:
        if path.endswith("/preempted"):
            self.server.preempted.wait(20 if self.query else 0)
            self.reply(200, b"TRUE" if self.server.preempted.is_set() else b"FALSE")
        elif path.endswith("/token"):
            self.reply(200, {"access_token": "token", "expires_in": 3600})
        else:
            self.reply(404, b"")

    def upload(self) -> None:
        server, name = self.server, self.query.get("name", "")
        if self.command == "PUT":
            return self.continue_upload(server.sessions[self.query["upload_id"]])
        if self.query["uploadType"] == "media":
            return self.store(name, Blob().add(self.received(), server.keeps_bytes))
        body = b"".join(self.received())
        if self.query["uploadType"] == "resumable":
            session = f"{time.time_ns()}-{threading.get_ident()}"
            server.sessions[session] = Blob(resource={"name": name, **json.loads(body)})
            return self.reply(
                200, b"", Location=f"http://{server.address}/upload/?upload_id={session}"
            )
        boundary = self.headers["Content-Type"].partition("boundary=")[2].strip("'\"").encode()
        head, data = (
            re.split(rb"\r?\n\r?\n", part, maxsplit=1)[1]
            for part in body.split(b"--" + boundary)[1:3]
        )
        blob = Blob(resource=json.loads(head)).add([data[: -2 if head[-2:] == b"\r\n" else -1]])
        return self.store(name or blob.resource["name"], blob)

    def continue_upload(self, blob: Blob) -> None:
        blob.add(self.received(), self.server.keeps_bytes)
        if self.headers["Content-Range"].endswith(f"/{blob.size}"):
            del self.server.sessions[self.query["upload_id"]]
            self.store(blob.resource["name"], blob)
        else:
            self.reply(308, b"", **({"Range": f"bytes=0-{blob.size - 1}"} if blob.size else {}))

    def store(self, name: str, blob: Blob) -> None:
        is_gcloud = "gcloud" in self.headers.get("User-Agent", "")  # It checks by MD5 alone.
        self.reply(200, self.server.put(name, blob, with_md5=is_gcloud))

    def compose(self, name: str, request: dict[str, Any]) -> None:
        names = [source["name"] for source in request["sourceObjects"]]
        parts = [self.server.objects[each] for each in names]
        whole = Blob(
            [block for part in parts for block in part.blocks],
            sum(part.size for part in parts),
            crc32c.joined((part.crc, part.size) for part in parts),
            request.get("destination", {}),
        )
        for each in names if request.get("deleteSourceObjects") else ():
            del self.server.objects[each]
        self.reply(200, self.server.put(name, whole))

    def list_objects(self) -> None:
        prefix, shallow = self.query.get("prefix", ""), "delimiter" in self.query
        items, folders = [], set()
        for name, blob in sorted(self.server.objects.copy().items(), key=lambda item: item[0]):
            child, slash, _ = name[len(prefix) :].partition("/")
            if name.startswith(prefix) and shallow and slash:
                folders.add(f"{prefix}{child}/")
            elif name.startswith(prefix):
                items.append(blob.resource)
        self.reply(200, {"items": items, "prefixes": sorted(folders)})

    def serve_object(self, name: str) -> None:
        blob = self.server.objects.get(name)
        if blob is None:
            return self.reply(404, {"error": {"code": 404, "message": "No such object"}})
        if self.command == "DELETE":
            del self.server.objects[name]
            return self.reply(204, b"")
        if self.query.get("alt") != "media":
            return self.reply(200, blob.resource)
        first, _, last = self.headers.get("Range", "bytes=0-")[len("bytes=") :].partition("-")
        start, end = int(first), min(blob.size, int(last) + 1 if last else blob.size)
        self.send_response(206 if "Range" in self.headers else 200)
        self.send_header("Content-Range", f"bytes {start}-{end - 1}/{blob.size}")
        self.send_header("Content-Length", str(end - start))
        self.end_headers()
        began, sent = time.monotonic(), 0
        for block in blob.read(start, end):
            sent += len(block)
            self.keep_pace(began, sent)
            self.wfile.write(block)
        return None

    def received(self) -> Iterator[bytes]:
        began, length = time.monotonic(), int(self.headers.get("Content-Length", 0))
        for start in range(0, length, BLOCK_BYTES):
            size = min(BLOCK_BYTES, length - start)
            block = self.rfile.read(size)
            if len(block) < size:
                raise ConnectionError
            self.keep_pace(began, start + size)
            yield block

    def keep_pace(self, began: float, count: int) -> None:
        time.sleep(max(0, began + count / self.server.bytes_per_second - time.monotonic()))

    def reply(self, status: int, body: bytes | dict[str, Any], **headers: str) -> None:
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(data))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments: object) -> None:
        """It would print a line for each request."""
