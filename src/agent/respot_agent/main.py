"""The agent: waits for orders that name this machine, and follows each attempt's once."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
from pathlib import Path

from respot_agent.attempt import Attempt
from respot_agent.base.fault import Fault
from respot_agent.cloud.metadata import Metadata
from respot_agent.cloud.storage import Storage
from respot_agent.command import pod
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import Boot, Orders, Seat

# A machine that waits for orders is paid for and idle, so it looks more often.
WAITING_POLL_SECONDS = 1.0


class Agent:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._attempt: Attempt | None = None

    def run(self) -> None:
        machine, followed = self._machine, 0
        # Wakes the task, which gives its orders as soon as its machines are up.
        with contextlib.suppress(Fault, OSError):
            if (machine.seat.node, machine.seat.host) == (0, 0):
                machine.storage.write(f"{machine.boot.reports_uri}up/{machine.seat.unit}", b"")
        while not machine.shutting_down.is_set():
            try:
                orders = machine.current_orders()
                if orders is not None and orders.attempt > followed:
                    attempt = self._attempt_for(orders)
                    if machine.shutting_down.is_set():
                        return
                    if orders.is_early:
                        attempt.prepare()
                    else:
                        attempt.run(orders)
                        followed, self._attempt = orders.attempt, None
            except (Fault, OSError) as error:
                print(f"respot agent: will try again: {error}", file=sys.stderr, flush=True)
            machine.shutting_down.wait(min(WAITING_POLL_SECONDS, machine.boot.poll_seconds))

    def _attempt_for(self, orders: Orders) -> Attempt:
        """The one that early orders began to prepare, if these agree with them."""
        if self._attempt is not None and not self._attempt.orders.prepares_like(orders):
            self._attempt.abandon()
            self._attempt = None
        self._attempt = self._attempt or Attempt(self._machine, orders)
        return self._attempt

    def shut_down(self, preempted: bool) -> None:
        self._machine.shutting_down.set()
        attempt = self._attempt
        if attempt is not None and preempted:
            attempt.notice()
        elif attempt is not None:
            attempt.shut_down()


def find_seat(boot: Boot, metadata: Metadata) -> Seat:
    if pod.NAME_VARIABLE in os.environ:
        index = int(os.environ.get("JOB_COMPLETION_INDEX", "0"))
        return Seat(boot.unit, None, host=index, pod=os.environ.pop(pod.NAME_VARIABLE))
    # Only TPU hosts have these. The nodes of a multislice are named UNIT-0, UNIT-1 and so on.
    node = (metadata.await_value("instance/attributes/instance-id") or "")[len(boot.unit) + 1 :]
    host = metadata.await_value("instance/attributes/agent-worker-number") or "0"
    machine_id = metadata.await_value("instance/id")
    return Seat(boot.unit, machine_id, int(node) if node.isdigit() else 0, int(host))


def main() -> None:
    # The user's programs inherit the environment, and have no use for the report key.
    boot = Boot.decode(os.environ.pop("RESPOT_BOOT"))
    metadata = Metadata.from_environment()
    endpoint = os.environ.get("STORAGE_EMULATOR_HOST", "https://storage.googleapis.com")
    seat = find_seat(boot, metadata)
    home = Path(os.environ.pop("RESPOT_HOME")) / boot.uid
    agent = Agent(Machine(boot, seat, home, metadata, Storage(endpoint, metadata.token)))

    def on_signal(*_: object) -> None:
        # A handler runs between two of the main thread's steps, so it must not take locks there.
        threading.Thread(target=agent.shut_down, args=(False,), daemon=True).start()

    signal.signal(signal.SIGTERM, on_signal)
    if seat.pod is not None:
        os.environ.update(pod.driver_paths(os.environ))
        agent.run()
        sys.exit(pod.SHUTDOWN_EXIT_CODE)
    threading.Thread(
        target=metadata.await_notice, args=(lambda: agent.shut_down(True),), daemon=True
    ).start()
    agent.run()
