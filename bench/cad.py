"""Times the way from CAD to a mesh, with an empty cache: python bench/cad.py [build/fieldline]

The surface of pins.step, an assembly of 100 solids that touch; and 100,000 curved tetrahedra beside Gmsh alone, which
runs the script that Fieldline has written. tests/data/cad/write.py makes pins.step.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PINS = f"""
problem = "electrostatics"
mesh = {{ file = "{Path(__file__).resolve().parent / "pins.step"}" }}
conductor = [{{ name = "pins", groups = ["pin"], potential = 1 }}]
material = [{{ groups = ["plate"], relative_permittivity = 4 }}]
"""
BALL = """
problem = "maxwell"
mesh = { shape = "sphere", radius = 1, size = 0.103 }
source = [{ type = "dipole", position = [0.1, 0.2, 0.3], axis = [0, 0, 1] }]
resonances.band = { from = 1e8, to = 2e8 }
"""


def timed(command: list[str], folder: str) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"FIELDLINE_CACHE_DIR": cache, "FIELDLINE_GMSH": f"{folder}/spy"}
        start = time.perf_counter()
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
        )
        return time.perf_counter() - start, done.stdout


def main() -> None:
    binary = str(Path(sys.argv[1] if len(sys.argv) > 1 else "build/fieldline").resolve())
    for name, case in (("100 solids", PINS), ("tetrahedra", BALL)):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "case.toml").write_text(case)
            Path(folder, "spy").write_text('#!/bin/sh\ncp ./* "$(dirname "$0")"\nexec gmsh "$@"\n')
            Path(folder, "spy").chmod(0o755)
            own, alone = [], []
            for _ in range(3):
                seconds, facts = timed([binary, "check", "case.toml", "--device", "cpu"], folder)
                own.append(seconds)
                alone.append(timed(["gmsh", "task.geo", "-parse_and_exit"], folder)[0])
            elements = re.findall(r"^elements = (\d+)", facts, re.MULTILINE)[0]
            print(
                f"{name}: {elements} elements; check {statistics.median(own):.2f} s, "
                f"Gmsh alone {statistics.median(alone):.2f} s"
            )


if __name__ == "__main__":
    main()
