"""Spaces out the uploads of files that stay open, so that each costs about what it grows by."""

from __future__ import annotations

from typing import NamedTuple

# A file that must be sent whole each time gets no more of the link than this.
WHOLE_BYTES_PER_SECOND = 1 << 20
# Each upload makes a new generation of the whole object, which some buckets keep and bill.
GENERATION_BYTES_PER_SECOND = 256 << 10
MAX_SECONDS = 300


class Due(NamedTuple):
    """When a growing file may be sent again, by how it was last sent."""

    sent_nanos: int = 0
    size: int = 0
    was_appended: bool = True

    def has_come(self, now_nanos: int, with_others: bool) -> bool:
        """What a log has gained goes with any finished file, which may refer to it."""
        seconds = 0 if self.was_appended else self.size / WHOLE_BYTES_PER_SECOND
        if not with_others:
            seconds = max(seconds, min(self.size / GENERATION_BYTES_PER_SECOND, MAX_SECONDS))
        return now_nanos - self.sent_nanos >= seconds * 1e9
