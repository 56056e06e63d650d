"""This machine's part in one attempt, from its orders to its last report."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from functools import partial

from respot_agent.base.chores import Chore
from respot_agent.base.fault import Fault, Interrupted, MachineFault, StepFailed, persist, step
from respot_agent.command import pod
from respot_agent.command.container import Container
from respot_agent.command.process import Process
from respot_agent.mirror.keeping import Keeping
from respot_agent.mirror.recovery import Recovery
from respot_agent.mirror.states import Exit
from respot_agent.monitoring import health, memory, meters
from respot_agent.monitoring.usage import Sampler
from respot_agent.protocol.logs import Log
from respot_agent.protocol.machine import Machine
from respot_agent.protocol.orders import Orders
from respot_agent.protocol.reports import Reporter, now
from respot_agent.setup.preparation import Preparation

REPORTED_LINES = 20
# A shutdown signals the command and the agent together; the agent's may land a moment later.
SIGNAL_RACE_SECONDS = 0.1
NOT_FOUND, NOT_EXECUTABLE = 127, 126
# How long a Spot VM may have power after its notice, and after the shutdown signal. The local
# cloud's machines have less, and say so in this variable.
NOTICE_SECONDS, SHUTDOWN_SECONDS = 150, 30
POWER_VARIABLE = "RESPOT_NOTICE_SECONDS"
SAMPLES_PER_HEARTBEAT = 3
NOTICE_STOP_SECONDS = 135  # The rest is kept for the final upload.


class Attempt:
    def __init__(self, machine: Machine, orders: Orders) -> None:
        self.orders = orders
        self._machine = machine
        self._reporter = Reporter(machine.storage, orders, machine.boot)
        self._log = Log(
            machine.storage,
            f"{orders.logs_uri}{orders.member}/",
            machine.home / "logs" / f"attempt-{orders.attempt}.log",
        )
        self._preparation = Preparation(machine, orders, self._log, self._reporter, self._set_up)
        self._has_begun = False
        self._boot_lines: list[str] = []
        self._lock = threading.Lock()
        self._process: Process | None = None
        self._interruption: str | None = None
        self._interrupted_at = 0.0
        self._stop_seconds = orders.stop_seconds
        self._outcome_known = False
        self._exited_nanos = 0
        self._keeping: Keeping | None = None
        self._sampler: Sampler | None = None

    def prepare(self) -> None:
        """Starts all that early orders allow, once, and returns.

        It reports nothing, though it may upload setup's archive.
        """
        if not self._has_begun:
            seat = self._machine.seat
            self._log.say(f"attempt {self.orders.attempt} begins on {seat.pod or seat.unit}")
            self._boot_lines = self._log.include(self._machine.home.parent / "boot.log")
            self._has_begun = True
            if self.orders.is_early:
                self._log.say("preparing while the attempt before this one stops")
            self._preparation.start()

    def abandon(self) -> None:
        """Ends what `prepare` started, if anything."""
        self.interrupt("REVOKED")
        process = self._process
        if process is not None:
            process.kill()
        if self._has_begun:
            with contextlib.suppress(Exception):
                self._preparation.wait()
            self._preparation.close()

    def run(self, orders: Orders) -> None:
        """Raises Fault only before anything has started, so it may be called again."""
        self.orders = orders
        mark = f"attempt-{orders.attempt}"
        stored = self._reporter.stored()
        if stored is not None and stored["phase"] == "ENDED":
            return
        if stored is not None or self._machine.marked(mark) is not None:
            # A command starts once: after a reboot the function must choose the checkpoint anew.
            self._reporter.update(**(stored or {}))
            self._reporter.update(interruption="REBOOTED")
            self._log.say("the machine restarted during this attempt")
        elif orders.revoked:
            if self._has_begun:
                self.abandon()
            self._reporter.update(interruption="REVOKED")
        else:
            self._reporter.send()
            self._machine.mark(mark)
            self._work()
        self._say_goodbye()

    def interrupt(self, interruption: str) -> None:
        """Asks the command to stop. From here on its exit code says nothing."""
        with self._lock:
            first = self._interruption is None and not self._outcome_known
            if first:
                self._interruption, self._interrupted_at = interruption, time.monotonic()
                if self._process is not None:
                    self._note_signal()
                    self._process.terminate()
        self._preparation.call_off()
        if first:
            why = "respot has ended this attempt" if interruption == "REVOKED" else "shutting down"
            self._log.say(f"{why}: asking the command to stop")
        if self._keeping is not None:
            self._keeping.hurry()

    def shut_down(self, seconds: float = SHUTDOWN_SECONDS) -> None:
        if self._machine.seat.pod is not None:
            seconds = pod.SHUTDOWN_SECONDS
        self._lose_power_in(min(seconds, float(os.environ.get(POWER_VARIABLE, seconds))))
        self.interrupt("SHUTDOWN")

    def notice(self) -> None:
        """The report of the notice lets the replacement boot while this machine still saves."""
        self._reporter.update(noticeAt=now())
        self._stop_seconds = max(self._stop_seconds, NOTICE_STOP_SECONDS)
        self.shut_down(NOTICE_SECONDS)
        if not self.orders.is_early:
            with contextlib.suppress(Fault, OSError):
                self._report()

    def _note_signal(self) -> None:
        if self._keeping is not None:
            self._keeping.note_signal()

    def _is_running(self) -> bool:
        process = self._process
        return process is not None and process.has_survivors()

    def _lose_power_in(self, seconds: float) -> None:
        if self._keeping is not None:
            self._keeping.lose_power_in(seconds)

    def _work(self) -> None:
        poll, say = self._machine.boot.poll_seconds, self._log.say
        chores = [
            Chore("read its instructions", self._obey, poll, say),
            Chore("report", self._report, poll, say),
            Chore("send a heartbeat", self._beat, self.orders.heartbeat_seconds, say),
            Chore("ship the log", self._log.ship, poll, say),
            Chore("ship the usage", self._ship_usage, self.orders.heartbeat_seconds, say),
        ]
        recovery = Recovery(self._machine, self.orders, self._log, self._preparation.check)
        try:
            with step("prepare"):
                self.prepare()
                recovery.prefetch()
                if self._preparation.wait():
                    self._train(recovery)
        except Interrupted:
            self._reporter.update(interruption=self._interruption or "SHUTDOWN")
        except StepFailed as failure:
            self._give_up(failure)
        finally:
            recovery.close()
            self._preparation.close()
            for chore in chores:
                chore.stop()
            if self._keeping is not None:
                self._keeping.report_to(self._reporter)
                self._keeping.close()

    def _give_up(self, failure: StepFailed) -> None:
        def hidden(text: str) -> str:
            return self._log.secrets.hide(text.encode(errors="replace")).decode()[:500]

        error = failure.error
        full_disk = health.full_disk(self._machine.workdir, [str(error)])
        message = str(failure) + (f"; {full_disk}" if full_disk else "")
        self._log.say(message)
        self._reporter.update(
            error=hidden(message),
            errorIsTransient=isinstance(error, Fault) and error.transient and not full_disk,
            interruption=self._interruption,
        )
        if isinstance(error, MachineFault) and not full_disk:
            lines = [hidden(line) for line in (error.lines or self._boot_lines)[-REPORTED_LINES:]]
            self._reporter.update(step="boot", errorIsTransient=True, lastLines=lines)

    def _report(self) -> None:
        if self._keeping is not None:
            self._keeping.report_to(self._reporter)
        self._reporter.send()

    def _beat(self) -> None:
        self._reporter.beat(**(self._keeping.backlog() if self._keeping else {}))

    def _set_up(self, script: str) -> bool:
        return self._execute("setup", ["bash", "-e", "-c", script], None) == 0

    def _train(self, recovery: Recovery) -> None:
        orders, poll = self.orders, self._machine.boot.poll_seconds
        keeping = Keeping(self._machine, orders, self._log)
        checkpoint = None if orders.resume is None else str(orders.resume["uri"])
        if keeping.folder is not None:
            restore = partial(recovery.restore, keeping.folder, keeping.is_excluded)
            keeping.watch(self._preparation.outlast("restore the checkpoint", restore))
            checkpoint = (
                None if orders.resume is None else str(keeping.folder / orders.resume["path"])
            )
        self._keeping = keeping
        with step("read its instructions"):
            persist(self._obey, poll)
        self._log.say("starting" + (f" from {checkpoint}" if checkpoint else ""))
        with keeping.uploading(self._is_running):
            code = self._execute("command", orders.argv(checkpoint), checkpoint)
        if orders.checkpoints_uri is not None or orders.outputs_uri is not None:
            self._reporter.update(phase="UPLOADING")
        ended = Exit(code, self._interruption is not None, self._exited_nanos)
        keeping.finish(ended, is_losing_power=self._interruption == "SHUTDOWN")

    def _execute(self, kind: str, argv: list[str], checkpoint: str | None) -> int:
        """Runs setup or the command. Only a setup that succeeds leaves the outcome open."""
        machine, runner = self._machine, self._preparation.runner
        variables = self.orders.variables(machine.boot.task, machine.boot.uid, checkpoint)
        variables.update(self._preparation.secrets)
        argv = runner.command_line(kind, argv, variables)
        env = {**os.environ, **variables}
        kills = memory.KillCounter(whole_machine=isinstance(runner, Container))
        try:
            with self._lock:
                if self._interruption is not None:
                    raise Interrupted
                process = self._process = Process(argv, machine.workdir, env, self._log.write)
        except OSError as error:
            self._log.write(f"cannot run {argv[0]}: {error.strerror}\n".encode())
            self._log.write(b"")
            code = NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
        else:
            if kind == "command":
                self._reporter.update(phase="RUNNING", startedAt=now())
                self._sampler = self._sample(process)
            code = self._await_exit(process, kind)
        if kind == "setup" and code == 0 and self._interruption is None:
            return code
        with self._lock:
            self._outcome_known = True
        self._log.say(f"{kind} exited with code {code}")
        tail = self._log.tail()
        self._reporter.update(
            step=kind,
            exitCode=code,
            exitedAt=now(),
            interruption=self._interruption,
            outOfMemory=memory.evidence(kills, tail) if code != 0 else None,
            lastLines=memory.last_lines(tail, REPORTED_LINES) if code != 0 else None,
            error=health.full_disk(machine.workdir, tail[-REPORTED_LINES:]) if code != 0 else None,
        )
        return code if kind == "command" else 1

    def _sample(self, process: Process) -> Sampler:
        shares_its_host = POWER_VARIABLE in os.environ or self._machine.seat.pod is not None
        return Sampler(
            (lambda: meters.share_of(process.pids())) if shares_its_host else meters.whole_host,
            self._machine.workdir,
            self.orders.heartbeat_seconds / SAMPLES_PER_HEARTBEAT,
            self._reporter.note_usage,
        )

    def _ship_usage(self) -> None:
        if self._sampler is not None and self.orders.usage_uri is not None:
            uri = f"{self.orders.usage_uri}{self.orders.member}.json"
            self._sampler.ship(partial(self._machine.storage.write, uri))

    def _await_exit(self, process: Process, kind: str) -> int:
        code = process.wait()
        if self._sampler is not None:
            self._sampler.stop()
        machine = self._machine
        if machine.shutting_down.wait(SIGNAL_RACE_SECONDS) or machine.metadata.is_preempted():
            self.interrupt("SHUTDOWN")
        # A shell dies of SIGTERM at once, while the trainer below it is still saving.
        while self._interruption and not self._is_overdue() and process.has_survivors():
            time.sleep(SIGNAL_RACE_SECONDS)
        self._exited_nanos = time.time_ns()
        if kind == "command":
            process.kill()  # The last report promises that nothing writes any more.
            self._preparation.runner.remove()
        process.drain()
        with self._lock:
            self._process = None
        return code

    def _obey(self) -> None:
        process = self._process
        if process is not None and self._is_overdue():
            self._note_signal()
            process.kill()
        orders = self._machine.current_orders()
        if orders is None or orders.revoked or orders.attempt != self.orders.attempt:
            self._lose_power_in(3 * self.orders.stop_seconds)  # The machine is then deleted.
            self.interrupt("REVOKED")

    def _is_overdue(self) -> bool:
        waited = time.monotonic() - self._interrupted_at
        return self._interruption is not None and waited > self._stop_seconds

    def _say_goodbye(self) -> None:
        with contextlib.suppress(Fault, OSError):
            self._log.ship()
            self._ship_usage()
        self._reporter.note(stoppedAt=now())
        self._reporter.update(phase="ENDED")
        while True:
            try:
                return self._reporter.send()
            except (Fault, OSError):
                time.sleep(self._machine.boot.poll_seconds)
