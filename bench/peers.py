"""What the comparisons share: an environment in build/peers, and Fieldline's own figure."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[1] / "build"
PEERS = BUILD / "peers"


def enter_environment(*packages: str) -> None:
    """Install the packages from PyPI, and start this script again where it can import them."""
    if Path(sys.prefix).resolve() == PEERS:
        return
    if not (PEERS / "bin/pip").exists():
        venv.create(PEERS, with_pip=True)
    subprocess.run([PEERS / "bin/pip", "install", "--quiet", *packages], check=True)
    python = str(PEERS / "bin/python")
    os.execv(python, [python, *sys.argv])


def bench_fieldline(name: str, *options: str) -> Any:
    """The benchmark's row, on the CPU."""
    command = [str(BUILD / "fieldline"), "bench", name, "--device=cpu", "--json", *options]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["benchmarks"][0]
