"""The `tamis` command."""

import signal
import sys

from tamis._tamis import run_command


def main() -> int:
    # Python's handler would act only once the command had returned.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["tamis", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
