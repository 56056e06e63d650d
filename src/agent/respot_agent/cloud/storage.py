"""The calls of Cloud Storage's JSON API that the agent makes, checksummed and retried."""

from __future__ import annotations

import json
import uuid
from dataclasses import dataclass
from typing import Any, Callable, Iterable, Iterator, Sequence
from urllib.parse import quote, urlencode, urlsplit

from respot_agent.base.fault import Fault
from respot_agent.cloud import crc32c
from respot_agent.cloud.endpoint import RETRY_SECONDS, Endpoint, Reply

BLOCK_BYTES = 256 << 10  # A resumable upload is stored in multiples of this.
SMALL_BYTES = 1 << 20  # Up to this, an upload is one request.
CHUNK_BYTES = 32 << 20  # One request of a resumable upload, streamed in blocks.
ABSENT = 0  # As a generation to match: the object must not exist.
_JSON = {"Content-Type": "application/json"}
_CLASSES_WITH_MINIMUM_AGE = ("NEARLINE", "COLDLINE", "ARCHIVE")

# Gives the bytes from a start to an end, in blocks. It can call an upload off by raising.
Blocks = Callable[[int, int], Iterator[bytes]]


@dataclass(frozen=True)
class StoredObject:
    uri: str
    size: int
    generation: int
    crc32c: str | None  # A listing hides it where the customer manages the key.
    created: str
    metadata: dict[str, str]
    gzipped: bool  # Its size and checksum are then those of the compressed bytes.


class Storage:
    """Safe to share between threads."""

    def __init__(
        self,
        endpoint: str,
        token: Callable[[], str],
        retry_seconds: Sequence[float] = RETRY_SECONDS,
    ) -> None:
        self._endpoint = Endpoint(endpoint, token, retry_seconds)
        self._keeps_parts: dict[str, bool] = {}

    def close(self) -> None:
        self._endpoint.close()

    def keeps_parts(self, uri: str) -> bool:
        """Whether the last write to this bucket showed that deleting is refused there, or costs."""
        return self._keeps_parts.get(split(uri)[0], False)

    def read(self, uri: str, may_list: bool = True) -> bytes | None:
        """None if it does not exist."""
        absent = _absent(may_list)
        reply = self._endpoint.call(uri, "GET", self._url(uri, alt="media"), allow=absent)
        return None if reply.status in absent else reply.body

    def stat(
        self, uri: str, generation: int | None = None, may_list: bool = True
    ) -> StoredObject | None:
        absent = _absent(may_list)
        reply = self._endpoint.call(uri, "GET", self._url(uri, generation=generation), allow=absent)
        return None if reply.status in absent else _stored(uri, _json(uri, reply))

    def has_any(self, prefix_uri: str) -> bool:
        return next(self.list(prefix_uri), None) is not None

    def list(self, prefix_uri: str) -> Iterator[StoredObject]:
        bucket, prefix = split(prefix_uri)
        page = None
        while True:
            url = f"{self._endpoint.path}/storage/v1/b/{bucket}/o"
            reply = self._endpoint.call(
                prefix_uri, "GET", url + _query(prefix=prefix, pageToken=page)
            )
            listing = _json(prefix_uri, reply)
            for item in listing.get("items", ()):
                yield _stored(f"gs://{bucket}/{item['name']}", item)
            page = listing.get("nextPageToken")
            if not page:
                return

    def delete(self, uri: str) -> None:
        self._endpoint.call(uri, "DELETE", self._url(uri), allow=(404,))

    def copy(self, source: StoredObject, uri: str, metadata: dict[str, str]) -> None:
        """Copies that very generation inside the cloud, unless `uri` exists."""
        bucket, name = split(uri)
        url = f"{self._url(source.uri)}/rewriteTo/b/{bucket}/o/{quote(name, safe='')}"
        body = json.dumps({"metadata": metadata}).encode()
        token = None
        while True:
            query = _query(
                sourceGeneration=source.generation, ifGenerationMatch=ABSENT, rewriteToken=token
            )
            reply = self._endpoint.call(uri, "POST", url + query, body, _JSON, allow=(412,))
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
        resource = _resource(uri, metadata, crc32c=crc32c.text(crc32c.of(data)))
        head = (
            f"--{boundary}\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n"
            f"{resource}\r\n"
            f"--{boundary}\r\nContent-Type: application/octet-stream\r\n\r\n"
        )
        body = b"".join((head.encode(), data, f"\r\n--{boundary}--\r\n".encode()))
        headers = {"Content-Type": f"multipart/related; boundary={boundary}"}
        url = self._upload_url(uri, "multipart", if_generation)
        written = _json(uri, self._endpoint.call(uri, "POST", url, body, headers))
        self._keeps_parts[split(uri)[0]] = bool(
            written.get("storageClass") in _CLASSES_WITH_MINIMUM_AGE
            or written.get("retentionExpirationTime")
            or written.get("eventBasedHold")
        )

    def upload(
        self,
        uri: str,
        size: int,
        blocks: Blocks,
        metadata: dict[str, str],
        if_generation: int | None,
    ) -> None:
        """Sends on one stream, going on from the last stored byte after a fault.

        The object appears only when all of it has arrived and matches its checksum.
        """
        if size <= SMALL_BYTES:
            self.write(uri, b"".join(blocks(0, size)), metadata, if_generation)
            return
        headers = {**_JSON, "X-Upload-Content-Length": str(size)}
        url = self._upload_url(uri, "resumable", if_generation)
        reply = self._endpoint.call(uri, "POST", url, _resource(uri, metadata).encode(), headers)
        location = urlsplit(reply.headers["Location"])
        session = f"{location.path}?{location.query}"
        source = _Checksummed(blocks)
        last_block = (size - 1) // BLOCK_BYTES * BLOCK_BYTES
        stored = 0
        in_doubt = False

        def put(span: str, body: Iterable[bytes], length: int, **more: str) -> int:
            headers = {"Content-Range": f"bytes {span}/{size}", "Content-Length": str(length)}
            reply = self._endpoint.request(uri, "PUT", session, body, {**headers, **more}, (308,))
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
            if start < last_block:
                end = min(last_block, start + CHUNK_BYTES)
                reached = put(f"{start}-{end - 1}", source.read(start, end), end - start)
            else:  # The checksum of the whole goes in a header, so this block is read first.
                body = list(source.read(start, size))
                checksum = {"X-Goog-Hash": f"crc32c={crc32c.text(source.crc)}"}
                reached = put(f"{start}-{size - 1}", body, size - start, **checksum)
            if reached <= start:
                raise Fault(f"{uri}: the upload makes no progress", transient=True)
            in_doubt = False
            return reached

        while stored < size:
            stored = self._endpoint.retry(send_chunk, outlasts_throttling=True)

    def write_part(self, uri: str, size: int, blocks: Blocks) -> tuple[StoredObject, int]:
        """One request, checked once it has arrived. Returns the object and its checksum."""

        def one_try() -> tuple[StoredObject, int]:
            source = _Checksummed(blocks)
            headers = {"Content-Type": "application/octet-stream", "Content-Length": str(size)}
            url = self._upload_url(uri, "media", None)
            reply = self._endpoint.request(uri, "POST", url, source.read(0, size), headers)
            part = _stored(uri, _json(uri, reply))
            if part.crc32c != crc32c.text(source.crc):
                raise Fault(f"{uri}: the upload fails its checksum", transient=True)
            return part, source.crc

        return self._endpoint.retry(one_try, outlasts_throttling=True)

    def compose(
        self,
        uri: str,
        parts: Sequence[StoredObject],
        metadata: dict[str, str],
        if_generation: int | None,
    ) -> StoredObject:
        """Joins up to 32 parts into one object. It deletes them, unless that object is one."""
        request = {
            "sourceObjects": [
                {"name": split(part.uri)[1], "generation": str(part.generation)} for part in parts
            ],
            "destination": {"contentType": "application/octet-stream", "metadata": metadata},
            "deleteSourceObjects": all(part.uri != uri for part in parts),
        }
        url = f"{self._url(uri)}/compose{_query(ifGenerationMatch=if_generation)}"
        reply = self._endpoint.call(uri, "POST", url, json.dumps(request).encode(), _JSON)
        return _stored(uri, _json(uri, reply))

    def read_slice(
        self, source: StoredObject, start: int, end: int, sink: Callable[[int, bytes], None]
    ) -> None:
        """Gives `sink` each block of that very generation once, in order, with its offset."""
        url = self._url(source.uri, alt="media", generation=source.generation)
        offset = start

        def take(block: bytes) -> None:
            nonlocal offset
            if offset + len(block) > end:
                raise Fault(f"{source.uri}: the reply ignores the range that was asked for")
            sink(offset, block)
            offset += len(block)

        def one_try() -> None:
            before = offset
            headers = {"Range": f"bytes={offset}-{end - 1}"}
            if source.gzipped:
                headers["Accept-Encoding"] = "gzip"  # Or else Google unpacks it, with no ranges.
            try:
                self._endpoint.request(source.uri, "GET", url, b"", headers, sink=take)
            except Fault as error:
                if not error.transient or offset == before:
                    raise
            if offset == before:
                raise Fault(f"{source.uri}: the download makes no progress", transient=True)

        while offset < end:
            self._endpoint.retry(one_try)

    def _url(self, uri: str, **query: object) -> str:
        bucket, name = split(uri)
        path = f"{self._endpoint.path}/storage/v1/b/{bucket}/o/{quote(name, safe='')}"
        return path + _query(**query)

    def _upload_url(self, uri: str, kind: str, if_generation: int | None) -> str:
        bucket, name = split(uri)
        query = _query(uploadType=kind, name=name, ifGenerationMatch=if_generation)
        return f"{self._endpoint.path}/upload/storage/v1/b/{bucket}/o{query}"


class _Checksummed:
    """Sums the bytes on their way out. Those that are sent again count once."""

    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self._summed = 0
        self.crc = 0

    def read(self, start: int, end: int) -> Iterator[bytes]:
        for block in self._blocks(start, end):
            if start + len(block) > self._summed:
                self.crc = crc32c.of(block[self._summed - start :], self.crc)
                self._summed = start + len(block)
            start += len(block)
            yield block


def split(uri: str) -> tuple[str, str]:
    """The bucket and the object's name."""
    bucket, _, name = uri[len("gs://") :].partition("/")
    if not uri.startswith("gs://") or not bucket:
        raise Fault(f"'{uri}' is not a bucket path; write it like gs://my-bucket/run-1")
    return bucket, name


def _absent(may_list: bool) -> tuple[int, ...]:
    """To a caller that may not list, an absent object can read as a refusal."""
    return (404,) if may_list else (403, 404)


def _query(**values: object) -> str:
    given = {key: value for key, value in values.items() if value is not None}
    return "?" + urlencode(given, quote_via=quote) if given else ""


def _resource(uri: str, metadata: dict[str, str] | None, **more: str) -> str:
    return json.dumps({"name": split(uri)[1], "metadata": metadata or {}, **more})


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
        item.get("crc32c"),
        item["timeCreated"],
        item.get("metadata") or {},
        item.get("contentEncoding") == "gzip",
    )
