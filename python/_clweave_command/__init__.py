"""Starts the `clweave` command of a wheel. It stands apart so as not to wait for NumPy to load."""
import os
import signal
import sys


def main() -> None:
    """Replace this process by the command."""
    # Python ignores these two, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    command = os.path.join(os.path.dirname(os.path.dirname(__file__)), "clweave", "clweave")
    os.execv(command, [command, *sys.argv[1:]])
