"""What is measured: an agent of any commit under orders, gcloud, and a bare connection."""

from __future__ import annotations

import base64
import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any, Callable, Iterable
from urllib.parse import quote

from .bucket import BLOCK_BYTES, Blob, Bucket

PATIENCE_SECONDS = 900


class Agent:
    """A new machine's agent, whose orders are already there. It polls as on Google Cloud."""

    def __init__(
        self, source: Path, bucket: Bucket, program: dict[str, Any], restore: Iterable[str] = ()
    ) -> None:
        """`restore` names the objects of its checkpoint, each below one folder of the bucket."""
        self.name = uuid.uuid4().hex
        self._bucket = bucket
        self._home = tempfile.TemporaryDirectory()
        self._put_orders(program, list(restore))
        boot = {
            **dict.fromkeys(("task", "uid", "unit", "reportKey"), "t"),
            "orders": f"gs://b/{self.name}/orders",
            "reports": f"gs://b/{self.name}/reports/",
            "pollMillis": 5000,
        }
        env = {
            **os.environ,
            "RESPOT_BOOT": base64.b64encode(json.dumps(boot).encode()).decode(),
            "RESPOT_HOME": self._home.name,
            "GCE_METADATA_HOST": bucket.address,
            "STORAGE_EMULATOR_HOST": f"http://{bucket.address}",
        }
        self.began = time.time()
        self.process = subprocess.Popen([sys.executable, "-B", str(source)], env=env)

    def __enter__(self) -> Agent:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._home.cleanup()

    @property
    def workdir(self) -> Path:
        return Path(self._home.name, "t", "work")

    def has_ended(self) -> bool:
        blob = self._bucket.objects.get(f"{self.name}/reports/0.json")
        report = json.loads(blob.resource["metadata"]["respot"]) if blob else {}
        if report.get("phase") == "ENDED" and (report.get("exitCode") or "error" in report):
            raise RuntimeError(f"the attempt failed: {report}")
        return report.get("phase") == "ENDED"

    def seconds_until(self, condition: Callable[[], bool]) -> float:
        while not condition():
            if time.time() - self.began > PATIENCE_SECONDS:
                raise TimeoutError
            time.sleep(0.01)
        return time.time() - self.began

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def _put_orders(self, program: dict[str, Any], restore: list[str]) -> None:
        root = f"gs://b/{self.name}"
        files = [
            {
                "path": name.partition("/")[2],
                "uri": f"gs://b/{name}",
                "size": self._bucket.objects[name].size,
                "generation": int(self._bucket.objects[name].resource["generation"]),
            }
            for name in restore
        ]
        orders = {
            "formatVersion": 1,
            "attempt": 1,
            "revoked": False,
            "seats": [{"unit": "t", "firstMember": 0, "hosts": 1, "nodes": [{}]}],
            "members": 1,
            "project": "p",
            "devices": "NONE",
            "program": {"env": {}, "secrets": {}, "inputs": {}, "resumeArgs": [], **program},
            "checkpoints": f"{root}/run/",
            "localDir": "out",
            "manifest": f"{root}/manifest",
            "caches": "gs://b/caches/",
            **{folder: f"{root}/{folder}/" for folder in ("reports", "heartbeats", "logs")},
            "heartbeatMillis": 30_000,
            "stopMillis": 100_000,
        }
        manifest = {"resume": files[0], "restore": files} if files else {}
        for name, document in (("manifest", manifest), ("orders", orders)):
            self._bucket.put(f"{self.name}/{name}", Blob().add([json.dumps(document).encode()]))


def gcloud_cp(gcloud: str, bucket: Bucket, source: str, target: str, **storage: object) -> float:
    """Returns its seconds. `storage` sets gcloud's properties of that section."""
    with tempfile.TemporaryDirectory() as config:
        settings = {
            "CONFIG": config,
            "API_ENDPOINT_OVERRIDES_STORAGE": f"http://{bucket.address}/storage/v1/",
            "AUTH_ACCESS_TOKEN": "token",
            "CORE_PROJECT": "p",
            "CORE_CHECK_GCE_METADATA": False,
            "CORE_DISABLE_USAGE_REPORTING": True,
            "CORE_DISABLE_FILE_LOGGING": True,
            "COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": True,
            **{f"STORAGE_{name.upper()}": value for name, value in storage.items()},
        }
        env = {f"CLOUDSDK_{name}": str(value) for name, value in settings.items()}
        env.update(GCE_METADATA_HOST=bucket.address, GCE_METADATA_ROOT=bucket.address)
        argv = [gcloud, "storage", "cp", "--recursive", "--no-user-output-enabled", source, target]
        began = time.time()
        done = subprocess.run(argv, env={**os.environ, **env}, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"gcloud failed: {done.stderr}")
        return time.time() - began


def one_stream(bucket: Bucket, names: list[str], files: list[Path] | None = None) -> float:
    """Seconds to fetch the objects, or with `files` to send them: one request each, and no sums."""
    connection = http.client.HTTPConnection(bucket.address, blocksize=BLOCK_BYTES)
    began = time.time()
    for index, name in enumerate(names):
        if files is None:
            connection.request("GET", f"/storage/v1/b/b/o/{quote(name, safe='')}?alt=media")
        else:
            url = f"/upload/storage/v1/b/b/o?uploadType=media&name=one-stream/{index}"
            length = {"Content-Length": str(files[index].stat().st_size)}
            with files[index].open("rb") as file:
                connection.request("POST", url, file, length)
        response = connection.getresponse()
        while response.read(BLOCK_BYTES):
            pass
    return time.time() - began
