"""Cloud Storage's JSON API on loopback, as far as the agent uses it.

Faults come from `before(method, url)`, which may return a status to answer with, DROP to hang up
before acting, or LOSE_REPLY to hang up after. `after()` runs after each change to the objects.
"""

import gzip
import itertools
import json
import threading
from collections import namedtuple
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from respot_agent.cloud import crc32c
from respot_agent.cloud.storage import Storage

DROP = "drop"
LOSE_REPLY = "lose reply"
PAGE = 3

Stored = namedtuple("Stored", "data generation metadata crc32c created")


def checksum(data):
    return crc32c.text(crc32c.of(data))


class FakeStorage:
    def __init__(self):
        self.objects = {}  # By uri.
        self.gzipped = set()  # The uris with that Content-Encoding.
        self.properties = {}  # What the bucket's settings add to every object.
        self.requests = []
        self.before = lambda method, url: None
        self.after = lambda: None
        self.on_the_way = lambda body: body
        self._generations = itertools.count(1)
        self._sessions = []
        self._clients = []
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self._server.handle_error = lambda request, address: None  # Clients hang up on purpose.
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def client(self):
        """A Storage that retries without waiting."""
        self._clients.append(Storage(self.endpoint, lambda: "token", retry_seconds=(0, 0, 0)))
        return self._clients[-1]

    def close(self):
        for client in self._clients:
            client.close()
        self._server.shutdown()
        self._server.server_close()

    def put(self, uri, data, metadata=None):
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        with self._lock:
            self.objects[uri] = Stored(
                data, next(self._generations), metadata or {}, checksum(data), now
            )
            self.after()
            return self.objects[uri]

    def answer(self, method, url, headers, body):
        """Returns the status, the body and the headers of the reply."""
        query = dict(parse_qsl(urlsplit(url).query))
        parts = [unquote(part) for part in urlsplit(url).path.split("/")[1:]]
        with self._lock:
            if parts[0] == "session":
                return self._chunk(self._sessions[int(parts[1])], headers, body)
            if parts[0] == "upload":
                return self._insert(f"gs://{parts[4]}/{query['name']}", query, headers, body)
            if len(parts) == 5:
                return self._list(f"gs://{parts[3]}/{query.get('prefix', '')}", query)
            uri = f"gs://{parts[3]}/{parts[5]}"
            if parts[6:] == ["compose"]:
                return self._compose(uri, query, json.loads(body))
            stored = self.objects.get(uri)
            wanted = query.get("generation") or query.get("sourceGeneration")
            if not stored or wanted not in (None, str(stored.generation)):
                return 404, {"error": {"message": "No such object"}}, {}
            if method == "DELETE":
                del self.objects[uri]
                self.after()
                return 204, b"", {}
            if method == "POST":
                target = f"gs://{parts[8]}/{parts[10]}"
                status, resource, _ = self._store(target, query, json.loads(body), stored.data)
                return status, {"done": True, "resource": resource}, {}
            if query.get("alt") != "media":
                return 200, self._resource(uri), {}
            if uri in self.gzipped and headers["Accept-Encoding"] != "gzip":
                return 200, gzip.decompress(stored.data), {}
            if "Range" not in headers:
                return 200, stored.data, {}
            first, last = headers["Range"][len("bytes=") :].split("-")
            return 206, stored.data[int(first) : int(last) + 1], {}

    def _list(self, prefix, query):
        start = query.get("pageToken", "")
        uris = sorted(uri for uri in self.objects if uri.startswith(prefix) and uri >= start)
        more = {"nextPageToken": uris[PAGE]} if len(uris) > PAGE else {}
        return 200, {"items": [self._resource(uri) for uri in uris[:PAGE]], **more}, {}

    def _insert(self, uri, query, headers, body):
        if query["uploadType"] == "resumable":
            self._sessions.append((uri, query, json.loads(body), bytearray(), []))
            return 200, b"", {"Location": f"{self.endpoint}/session/{len(self._sessions) - 1}?a=b"}
        if query["uploadType"] == "media":
            return self._store(uri, query, {}, body)
        boundary = headers["Content-Type"].split("boundary=")[1].encode()
        parts = body.split(b"--" + boundary)[1:3]
        resource, data = (part.split(b"\r\n\r\n", 1)[1][:-2] for part in parts)
        return self._store(uri, query, json.loads(resource), data)

    def _compose(self, uri, query, request):
        sources = request["sourceObjects"]
        assert len(sources) <= 32
        uris = [f"gs://{uri.split('/')[2]}/{source['name']}" for source in sources]
        found = [str(self.objects[each].generation) for each in uris if each in self.objects]
        if found != [source["generation"] for source in sources]:
            return 404, {"error": {"message": "No such source"}}, {}
        data = b"".join(self.objects[each].data for each in uris)
        answer = self._store(uri, query, request["destination"], data)
        if answer[0] == 200 and request.get("deleteSourceObjects"):
            for each in uris:
                del self.objects[each]
            self.after()
        return answer

    def _chunk(self, session, headers, body):
        uri, query, resource, data, outcome = session
        if "X-Goog-Hash" in headers:
            resource.update([headers["X-Goog-Hash"].split("=", 1)])
        span, size = headers["Content-Range"][len("bytes ") :].split("/")
        if span != "*":
            data[int(span.split("-")[0]) :] = body
        if len(data) < int(size):
            return 308, b"", {"Range": f"bytes=0-{len(data) - 1}"} if data else {}
        if not outcome:
            outcome.append(self._store(uri, query, resource, bytes(data)))
        return outcome[0]

    def _store(self, uri, query, resource, data):
        generation = self.objects[uri].generation if uri in self.objects else 0
        if int(query.get("ifGenerationMatch", generation)) != generation:
            return 412, {"error": {"message": "Precondition failed"}}, {}
        if resource.get("crc32c", checksum(data)) != checksum(data):
            return 400, {"error": {"message": "Provided CRC32C doesn't match"}}, {}
        self.put(uri, data, resource.get("metadata"))
        return 200, self._resource(uri), {}

    def _resource(self, uri):
        stored = self.objects[uri]
        return {
            "name": uri.split("/", 3)[3],
            "size": str(len(stored.data)),
            "generation": str(stored.generation),
            "crc32c": stored.crc32c,
            "timeCreated": stored.created,
            "metadata": stored.metadata,
            **self.properties,
            **({"contentEncoding": "gzip"} if uri in self.gzipped else {}),
        }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        fake = self.server.fake
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        fake.requests.append((self.command, self.path))
        fault = fake.before(self.command, self.path) if len(body) == length else DROP
        if isinstance(fault, int):
            status, reply, headers = fault, {"error": {"message": "injected"}}, {}
        elif fault != DROP:
            status, reply, headers = fake.answer(
                self.command, self.path, self.headers, fake.on_the_way(body)
            )
        if fault in (DROP, LOSE_REPLY):
            self.close_connection = True
            return
        reply = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(reply)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def log_message(self, *arguments):
        pass
