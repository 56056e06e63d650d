"""The calls of Cloud Storage's JSON API that the agent makes, checksummed and retried."""

from __future__ import annotations

import base64
import gzip
import hashlib
import json
import os
import shutil
import uuid
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Callable, Iterable, Iterator, Sequence
from urllib.parse import quote, urlencode, urlsplit

from .endpoint import RETRY_SECONDS, Endpoint, Reply
from .fault import Fault

BLOCK_BYTES = 1 << 20
CHUNK_BYTES = 32 << 20  # One request of a resumable upload, streamed in blocks.
ABSENT = 0  # As a generation to match: the object must not exist.


@dataclass(frozen=True)
class StoredObject:
    uri: str
    size: int
    generation: int
    md5: str | None  # Composite objects have none.
    created: str
    metadata: dict[str, str]
    gzipped: bool  # Its size and checksum are then those of the compressed bytes.


def md5_of(blocks: Iterable[bytes]) -> str:
    """The checksum as Cloud Storage writes it."""
    digest = hashlib.md5()
    for block in blocks:
        digest.update(block)
    return base64.b64encode(digest.digest()).decode()


def md5_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return md5_of(iter(lambda: file.read(BLOCK_BYTES), b""))


class Storage:
    """Safe to share between threads."""

    def __init__(
        self,
        endpoint: str,
        token: Callable[[], str],
        retry_seconds: Sequence[float] = RETRY_SECONDS,
    ) -> None:
        self._endpoint = Endpoint(endpoint, token, retry_seconds)

    def close(self) -> None:
        self._endpoint.close()

    def read(self, uri: str, may_list: bool = True) -> bytes | None:
        """None if it does not exist. To a caller that may not list, that can read as a refusal."""
        absent = (404,) if may_list else (403, 404)
        reply = self._endpoint.call(uri, "GET", self._url(uri, alt="media"), allow=absent)
        return None if reply.status in absent else reply.body

    def stat(self, uri: str, generation: int | None = None) -> StoredObject | None:
        reply = self._endpoint.call(uri, "GET", self._url(uri, generation=generation), allow=(404,))
        return None if reply.status == 404 else _stored(uri, _json(uri, reply))

    def list(self, prefix_uri: str) -> Sequence[StoredObject]:
        bucket, prefix = _split(prefix_uri)
        found = []
        page = None
        while True:
            url = f"{self._endpoint.path}/storage/v1/b/{bucket}/o"
            reply = self._endpoint.call(
                prefix_uri, "GET", url + _query(prefix=prefix, pageToken=page)
            )
            listing = _json(prefix_uri, reply)
            for item in listing.get("items", ()):
                found.append(_stored(f"gs://{bucket}/{item['name']}", item))
            page = listing.get("nextPageToken")
            if not page:
                return found

    def delete(self, uri: str) -> None:
        self._endpoint.call(uri, "DELETE", self._url(uri), allow=(404,))

    def copy(self, source: StoredObject, uri: str, metadata: dict[str, str]) -> None:
        """Copies that very generation inside the cloud, unless `uri` exists."""
        bucket, name = _split(uri)
        url = f"{self._url(source.uri)}/rewriteTo/b/{bucket}/o/{quote(name, safe='')}"
        body = json.dumps({"metadata": metadata}).encode()
        token = None
        while True:
            query = _query(
                sourceGeneration=source.generation, ifGenerationMatch=ABSENT, rewriteToken=token
            )
            headers = {"Content-Type": "application/json"}
            reply = self._endpoint.call(uri, "POST", url + query, body, headers, allow=(412,))
            token = None if reply.status == 412 else _json(uri, reply).get("rewriteToken")
            if not token:
                return

    def write(
        self,
        uri: str,
        data: bytes,
        metadata: dict[str, str] | None = None,
        if_generation: int | None = None,
    ) -> None:
        boundary = uuid.uuid4().hex
        head = (
            f"--{boundary}\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n"
            f"{_resource(uri, md5_of([data]), metadata)}\r\n"
            f"--{boundary}\r\nContent-Type: application/octet-stream\r\n\r\n"
        )
        body = b"".join((head.encode(), data, f"\r\n--{boundary}--\r\n".encode()))
        headers = {"Content-Type": f"multipart/related; boundary={boundary}"}
        self._endpoint.call(
            uri, "POST", self._upload_url(uri, "multipart", if_generation), body, headers
        )

    def upload(
        self,
        uri: str,
        size: int,
        blocks: Callable[[int, int], Iterator[bytes]],
        metadata: dict[str, str],
        if_generation: int,
    ) -> None:
        """Sends `blocks(start, end)`, going on from the last stored byte after a fault.

        The object appears only when all of it has arrived and matches its checksum, so `blocks`
        can call the upload off by raising.
        """
        if size <= BLOCK_BYTES:
            self.write(uri, b"".join(blocks(0, size)), metadata, if_generation)
            return
        resource = _resource(uri, md5_of(blocks(0, size)), metadata).encode()
        headers = {"Content-Type": "application/json", "X-Upload-Content-Length": str(size)}
        url = self._upload_url(uri, "resumable", if_generation)
        location = urlsplit(
            self._endpoint.call(uri, "POST", url, resource, headers).headers["Location"]
        )
        session = f"{location.path}?{location.query}"
        stored = 0
        in_doubt = False

        def put(span: str, body: Iterable[bytes], length: int) -> int:
            headers = {"Content-Range": f"bytes {span}/{size}", "Content-Length": str(length)}
            reply = self._endpoint.request(uri, "PUT", session, body, headers, allow=(308,))
            if reply.status != 308:
                return size
            return int(reply.headers.get("Range", "bytes=0--1").split("-", 1)[1]) + 1

        def send_chunk() -> int:
            nonlocal in_doubt
            start = put("*", (), 0) if in_doubt else stored
            if start > stored:
                in_doubt = False
                return start
            in_doubt = True
            end = min(size, start + CHUNK_BYTES)
            reached = put(f"{start}-{end - 1}", blocks(start, end), end - start)
            if reached <= start:
                raise Fault(f"{uri}: the upload makes no progress", transient=True)
            in_doubt = False
            return reached

        while stored < size:
            stored = self._endpoint.retry(send_chunk)

    def download(self, uri: str, path: Path, generation: int | None = None) -> None:
        """`path` appears only once it is whole. A file that already matches is left alone."""
        source = self.stat(uri, generation)
        if source is None:
            raise Fault(f"{uri} is gone, or was overwritten", status=404)
        same_size = path.is_file() and path.stat().st_size == source.size
        if same_size and md5_of_file(path) == source.md5:
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".respot-{uuid.uuid4().hex}.tmp")
        try:
            with partial.open("wb") as file:
                self._endpoint.retry(lambda: self._fetch(source, file, partial))
            if source.gzipped:
                _gunzip(uri, partial)
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)

    def _fetch(self, source: StoredObject, file: BinaryIO, path: Path) -> None:
        url = self._url(source.uri, alt="media", generation=source.generation)
        while file.tell() < source.size:
            start = file.tell()
            headers = {"Range": f"bytes={start}-{min(source.size, start + CHUNK_BYTES) - 1}"}
            if source.gzipped:
                headers["Accept-Encoding"] = "gzip"  # Or else Google unpacks it, with no ranges.
            try:
                self._endpoint.request(source.uri, "GET", url, b"", headers, sink=file)
            except Fault as error:
                if not error.transient or file.tell() == start:
                    raise
            if file.tell() == start:
                raise Fault(f"{source.uri}: the download makes no progress", transient=True)
        file.flush()
        if file.tell() != source.size or source.md5 not in (None, md5_of_file(path)):
            file.seek(0)
            file.truncate()
            raise Fault(f"{source.uri}: the download fails its checksum", transient=True)

    def _url(self, uri: str, **query: object) -> str:
        bucket, name = _split(uri)
        path = f"{self._endpoint.path}/storage/v1/b/{bucket}/o/{quote(name, safe='')}"
        return path + _query(**query)

    def _upload_url(self, uri: str, kind: str, if_generation: int | None) -> str:
        bucket, name = _split(uri)
        query = _query(uploadType=kind, name=name, ifGenerationMatch=if_generation)
        return f"{self._endpoint.path}/upload/storage/v1/b/{bucket}/o{query}"


def _gunzip(uri: str, path: Path) -> None:
    with path.open("rb") as packed:
        path.unlink()
        try:
            with gzip.open(packed) as source, path.open("wb") as target:
                shutil.copyfileobj(source, target, BLOCK_BYTES)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            fix = "upload it again, or clear its Content-Encoding"
            raise Fault(f"{uri} is marked as gzip, and is not; {fix}") from error


def _split(uri: str) -> tuple[str, str]:
    bucket, _, name = uri[len("gs://") :].partition("/")
    if not uri.startswith("gs://") or not bucket:
        raise Fault(f"'{uri}' is not a bucket path; write it like gs://my-bucket/run-1")
    return bucket, name


def _query(**values: object) -> str:
    given = {key: value for key, value in values.items() if value is not None}
    return "?" + urlencode(given, quote_via=quote) if given else ""


def _resource(uri: str, md5: str, metadata: dict[str, str] | None) -> str:
    return json.dumps({"name": _split(uri)[1], "md5Hash": md5, "metadata": metadata or {}})


def _json(uri: str, reply: Reply) -> Any:
    try:
        return json.loads(reply.body)
    except ValueError as error:
        raise Fault(f"{uri}: the reply is not JSON", transient=True) from error


def _stored(uri: str, item: dict[str, Any]) -> StoredObject:
    return StoredObject(
        uri,
        int(item["size"]),
        int(item["generation"]),
        item.get("md5Hash"),
        item["timeCreated"],
        item.get("metadata") or {},
        item.get("contentEncoding") == "gzip",
    )
