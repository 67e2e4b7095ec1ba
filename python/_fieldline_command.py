"""Starts the `fieldline` program. It stands outside the package, whose import would load NumPy."""

import os
import signal
import sys


def main() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the program would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "fieldline", "fieldline"), ["fieldline", *sys.argv[1:]])
