"""Starts the `fieldline` program. It stands outside the package, whose import would load NumPy."""

import importlib.util
import os
import signal
import sys


def offer_gmsh() -> None:
    """Lets the engine run the Gmsh of this environment, as a program of its own."""
    if importlib.util.find_spec("gmsh") is not None:
        os.environ.setdefault("FIELDLINE_GMSH_PYTHON", sys.executable)


def main() -> None:
    offer_gmsh()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the program would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "fieldline", "fieldline"), ["fieldline", *sys.argv[1:]])
