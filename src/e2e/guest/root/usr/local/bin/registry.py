"""Serves one image as localhost:5000/trainer, so that Docker has something to pull."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

MANIFEST = "application/vnd.oci.image.manifest.v1+json"
PAGES = {"/v2/": b"{}"}


def publish(body, media_type, kind="blobs"):
    digest = f"sha256:{hashlib.sha256(body).hexdigest()}"
    PAGES[f"/v2/trainer/{kind}/{digest}"] = body
    return {"mediaType": media_type, "digest": digest, "size": len(body)}


class Pages(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.path in PAGES else 404)
        self.send_header("Content-Type", MANIFEST)
        self.send_header("Content-Length", str(len(PAGES.get(self.path, b""))))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(PAGES.get(self.path, b""))


layer = publish(Path("/srv/layer.tar").read_bytes(), "application/vnd.oci.image.layer.v1.tar")
settings = {
    "architecture": "amd64",
    "os": "linux",
    "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
}
config = publish(json.dumps(settings).encode(), "application/vnd.oci.image.config.v1+json")
manifest = {"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [layer]}
PAGES["/v2/trainer/manifests/latest"] = json.dumps(manifest).encode()
publish(json.dumps(manifest).encode(), MANIFEST, "manifests")
HTTPServer(("127.0.0.1", 5000), Pages).serve_forever()
