"""The command `pop-cli`, also as `python -m pop_metrics`."""

import os
import signal
import sys

from . import _native


def main() -> int:
    """Gives the process the state that a Rust program starts in, and runs the command."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A file that took the number of a closed stream would get what is printed.
    while (free := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(free)
    return _native.main(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
