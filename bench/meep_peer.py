#!/usr/bin/env python3
"""Time the lowest resonance of a metal sphere to 1e-4, in Fieldline and in Meep, each on one thread.

Meep is Debian's python3-meep, run as a program of its own. It gets the sphere's three mirror planes, which Fieldline
does not use, and a short pulse. Its grid is refined until two in a row are within 1e-4, or a run passes the limit.
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

from peers import BUILD

ROOT = BUILD.parent
KA = 2.743707269992269
TOLERANCE = 1e-4
MEEP = """
import sys
import meep

meep.verbosity(0)
resolution = int(sys.argv[1])
side = 2 + 4 / resolution
simulation = meep.Simulation(
    cell_size=meep.Vector3(side, side, side),
    resolution=resolution,
    default_material=meep.metal,
    geometry=[meep.Sphere(1, material=meep.air)],
    sources=[meep.Source(meep.GaussianSource(0.44, fwidth=1), meep.Ez, meep.Vector3())],
    symmetries=[meep.Mirror(meep.X), meep.Mirror(meep.Y), meep.Mirror(meep.Z, phase=-1)],
)
listener = meep.Harminv(meep.Ez, meep.Vector3(0.1, 0.1, 0.1), 0.44, 0.3)
simulation.run(meep.after_sources(listener), until_after_sources=30)
print("frequency", max(listener.modes, key=lambda mode: abs(mode.amp)).freq)
"""


def timed(*command: str) -> tuple[float, str]:
    start = time.perf_counter()
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    output = subprocess.run(command, capture_output=True, check=True, text=True, env=environment).stdout
    return time.perf_counter() - start, output


def run_fieldline() -> tuple[float, float]:
    """The seconds from start to exit, and the relative error. The sphere is the example's, of 50 mm radius."""
    with tempfile.TemporaryDirectory() as out:
        overrides = ["boundary=[]", "expect=[]", "output.fields=[]"]
        flags = [f"--out={out}", "--device=cpu", *(f"--set={override}" for override in overrides)]
        seconds, _ = timed(
            str(BUILD / "fieldline"),
            "run",
            str(ROOT / "examples/resonator/resonator.toml"),
            "--set=accuracy=none",
            *flags,
        )
        frequency = json.loads(Path(out, "summary.json").read_text())["results"]["resonances"][0]["frequency_hz"]
    return seconds, 2 * math.pi * frequency * 0.05 / 299792458 / KA - 1


def run_meep(resolution: int) -> tuple[float, float]:
    seconds, output = timed("/usr/bin/python3", "-c", MEEP, str(resolution))
    frequency = next(float(line.split()[1]) for line in output.splitlines() if line.startswith("frequency"))
    return seconds, 2 * math.pi * frequency / KA - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=float, default=100, help="seconds, after which Meep's grid is not refined")
    limit = parser.parse_args().limit
    subprocess.run([ROOT / "scripts/install-packages", "python3-meep", "python3-matplotlib"], check=True)
    own, error = sorted(run_fieldline() for _ in range(3))[1]
    print(f"Fieldline: {own:.2f} s, error {error:+.1e}", flush=True)
    runs: list[tuple[float, float]] = []
    while not runs or runs[-1][0] < limit:
        resolution = round(10 * math.sqrt(2) ** len(runs))
        runs.append(run_meep(resolution))
        print(f"Meep, {resolution} cells a radius: {runs[-1][0]:.2f} s, error {runs[-1][1]:+.1e}", flush=True)
        if len(runs) > 1 and all(abs(error) < TOLERANCE for _, error in runs[-2:]):
            print(f"Ratio {runs[-2][0] / own:.1f}")
            return
    print(f"Meep did not settle within {TOLERANCE}; its last run took {runs[-1][0] / own:.0f} times as long")


if __name__ == "__main__":
    main()
