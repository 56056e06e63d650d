#!/usr/bin/env python3
"""Stands in for Cloud Storage FUSE, which needs root and Linux: it copies the folder, once.

The files are marked read-only. Unlike a mount, the copy does not show later changes to the bucket.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import urllib.request
from pathlib import Path
from typing import Any, Iterator
from urllib.parse import quote, urlencode

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def get(url: str, headers: dict[str, str]) -> Any:
    return _DIRECT.open(urllib.request.Request(url, headers=headers), timeout=30)


def names(objects: str, prefix: str, login: dict[str, str]) -> Iterator[str]:
    page = {"nextPageToken": ""}
    while "nextPageToken" in page:
        query = urlencode({"prefix": prefix, "pageToken": page["nextPageToken"]}, quote_via=quote)
        page = json.load(get(f"{objects}?{query}", login))
        yield from (item["name"] for item in page.get("items", ()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="gcsfuse")
    parser.add_argument("--implicit-dirs", action="store_true")
    parser.add_argument("--only-dir")
    parser.add_argument("-o")
    parser.add_argument("bucket")
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    account = (
        f"http://{os.environ['GCE_METADATA_HOST']}/computeMetadata/v1/instance/service-accounts"
    )
    grant = json.load(get(f"{account}/default/token", {"Metadata-Flavor": "Google"}))
    login = {"Authorization": f"Bearer {grant['access_token']}"}
    objects = f"{os.environ['STORAGE_EMULATOR_HOST']}/storage/v1/b/{given.bucket}/o"
    prefix = f"{given.only_dir}/" if given.only_dir else ""
    for name in names(objects, prefix, login):
        parts = name[len(prefix) :].split("/")
        if not {"", ".", ".."} & set(parts):
            file = given.folder.joinpath(*parts)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)
            with file.open("wb") as copy:
                shutil.copyfileobj(get(f"{objects}/{quote(name, safe='')}?alt=media", login), copy)
            file.chmod(0o444)


main()
