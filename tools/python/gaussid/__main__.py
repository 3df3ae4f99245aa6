"""The `gaussid` command."""

import signal
import sys

from ._native import core


def main() -> int:
    # As in the executable, these end the process at once; stored files are written to survive that.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return core.run_program(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
