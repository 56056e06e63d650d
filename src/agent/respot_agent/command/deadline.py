"""How long a command has to save and stop, once its attempt is interrupted."""

from __future__ import annotations

import math
import time

# This share of the time until the power goes is kept for the final upload.
UPLOAD_SHARE = 0.1


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._began = self._power_goes = math.inf

    def begin(self) -> None:
        self._began = time.monotonic()

    def extend_to(self, seconds: float) -> None:
        self._seconds = max(self._seconds, seconds)

    def lose_power_in(self, seconds: float) -> None:
        self._power_goes = min(self._power_goes, time.monotonic() + seconds)

    def waited(self) -> float:
        return time.monotonic() - self._began

    def share_used(self) -> float:
        limit = min(self._seconds, (1 - UPLOAD_SHARE) * (self._power_goes - self._began))
        return self.waited() / limit if limit > 0 else 1

    def is_overdue(self) -> bool:
        """The command is then killed."""
        return self.waited() > self._seconds
