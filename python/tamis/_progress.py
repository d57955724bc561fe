"""One line of progress on stderr, once a run has proved to be long."""

import sys
import time

SILENT_SECONDS = 1.0
SECONDS_A_LINE = 0.2


class Progress:
    def __init__(self, wanted: bool | None) -> None:
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self.wanted = is_watched if wanted is None else wanted
        self.due = time.monotonic() + SILENT_SECONDS
        self.width = 0

    def show(self, read: int, total: int) -> None:
        if self.wanted and time.monotonic() >= self.due:
            self.due = time.monotonic() + SECONDS_A_LINE
            line = (
                f"tamis: {read / total:.0%} of {total / 1e6:,.0f} MB" if total else f"tamis: {read / 1e6:,.0f} MB read"
            )
            print(f"\r{line:{self.width}}", end="", file=sys.stderr, flush=True)
            self.width = max(self.width, len(line))

    def close(self) -> None:
        if self.width:
            print("\r" + " " * self.width, end="\r", file=sys.stderr, flush=True)
