#!/usr/bin/env python3
"""Stands in for Docker, and records each call as a line of calls.jsonl beside itself.

As in a container, the program gets only the variables that are named, SIGTERM reaches it only
through the client, and everything ends with the first process. The image is the folder `image`.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def run(arguments):
    image = next(i for i, word in enumerate(arguments) if not word.startswith("--"))
    options = [word[2:].partition("=")[::2] for word in arguments[:image]]
    # The local cloud finds a machine's processes by this variable.
    env = {name: os.environ[name] for name in ["RESPOT_POWER_SUPPLY"]}
    env["PATH"] = f"{HERE / 'image'}:{Path(sys.executable).parent}:{os.defpath}"
    for option, variable in options:
        if option == "env":
            name, given, value = variable.partition("=")
            env[name] = value if given else os.environ[name]
    entrypoint = [value for option, value in options if option == "entrypoint"]
    first = subprocess.Popen(
        entrypoint + arguments[image + 1 :],
        cwd=dict(options).get("workdir", "/"),
        env=env,
        start_new_session=True,
    )
    send = os.killpg if "TINI_KILL_PROCESS_GROUP" in env else os.kill
    signal.signal(signal.SIGTERM, lambda *_: "--init" in arguments and send(first.pid, 15))
    code = first.wait()
    with contextlib.suppress(OSError):
        os.killpg(first.pid, signal.SIGKILL)
    return code if code >= 0 else 128 - code


def main(arguments):
    stdin = sys.stdin.read() if "--password-stdin" in arguments else ""
    with (HERE / "calls.jsonl").open("a") as calls:
        calls.write(json.dumps({"line": " ".join(arguments), "stdin": stdin}) + "\n")
    if "pull" in arguments and "missing" in arguments[-1]:
        return "manifest unknown"
    if "--format={{json .Config}}" in arguments:
        print(json.dumps({"Env": ["PYTHONPATH=/of/the/image"]}))
    return run(arguments[1:]) if arguments[0] == "run" else 0


sys.exit(main(sys.argv[1:]))
