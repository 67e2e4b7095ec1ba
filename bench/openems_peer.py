#!/usr/bin/env python3
"""Time the resonances of a strip dipole and a patch to 1 %, in Fieldline and in openEMS, from start to exit.

openEMS is Debian's python3-openems, run as a program of its own. Its lines are graded from the metal, whose edges lie
a third into their cells, as its tutorials advise. Both programs work in single precision, and are refined until they
are within the tolerance. `--one-step` also times Fieldline's steps with and without local ones.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from peers import BUILD

TRUTHS = {"strip-dipole": 941.5e6, "patch": 9.43e9}
TOLERANCE = 0.01
OPENEMS = """
import sys
import numpy as np

np.float, np.int, np.complex = float, int, complex  # which openEMS 0.0.35 needs
from CSXCAD import ContinuousStructure
from openEMS import openEMS

name, cells, folder = sys.argv[1], float(sys.argv[2]), sys.argv[3]
is_dipole = name == "strip-dipole"
middle = 940e6 if is_dipole else 10e9
solver, parts = openEMS(EndCriteria=1e-4), ContinuousStructure()
solver.SetCSX(parts)
solver.SetGaussExcite(middle, middle)
solver.SetBoundaryCond(["PML_8"] * 4 + ["PML_8" if is_dipole else "PEC", "PML_8"])
grid, metal, coarse = parts.GetGrid(), parts.AddMetal("metal"), 3e11 / (1.3 * middle) / 15
grid.SetDeltaUnit(1e-3)


def lines(axis, edges, fine, reach, more=()):
    thirds = [side * (edge + offset * fine) for edge in edges for offset in (-1 / 3, 2 / 3) for side in (-1, 1)]
    ends = [reach + 8 * coarse] + ([] if axis == "z" and not is_dipole else [-reach - 8 * coarse])
    grid.AddLine(axis, [*thirds, *more, *ends])
    grid.SmoothMeshLines(axis, coarse, 1.5)


if is_dipole:
    fine = 2 / cells
    lines("x", [1], fine, 40)
    lines("y", [], fine, 40, [-fine, 0, fine])
    lines("z", [75], fine, 115, [-1, 1])
    for side in -1, 1:
        metal.AddBox([-1, 0, side], [1, 0, 75 * side])
    port = solver.AddLumpedPort(1, 50, [-1, 0, -1], [1, 0, 1], "z", 1, priority=5)
else:
    fine = 1.588 / cells
    lines("x", [4.53], fine, 10, [2.5])
    lines("y", [5.93], fine, 11, [0])
    lines("z", [], fine, 7, np.linspace(0, 1.588 + fine, round(cells) + 2))
    parts.AddMaterial("substrate", epsilon=2.2).AddBox([-99, -99, 0], [99, 99, 1.588])
    metal.AddBox([-4.53, -5.93, 1.588], [4.53, 5.93, 1.588], priority=3)
    port = solver.AddLumpedPort(1, 50, [2.5, 0, 0], [2.5, 0, 1.588], "z", 1, priority=5)
solver.Run(folder, verbose=0)
frequencies = middle * np.linspace(0.8, 1.2, 801)
port.CalcPort(folder, frequencies)
impedance = port.uf_tot / port.if_tot
print("frequency", frequencies[abs(impedance.imag).argmin() if is_dipole else impedance.real.argmax()])
"""


def run_fieldline(name: str, *settings: str) -> tuple[Any, float]:
    """The summary, and the seconds."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(BUILD / "fieldline"), "run", str(Path(__file__).with_name(f"{name}.toml")), "--out", folder]
        settings += ("accuracy=none", "precision=single", "output.fields=[]")
        start = time.perf_counter()
        subprocess.run(
            [*command, "--device=cpu", *(f"--set={each}" for each in settings)], capture_output=True, check=True
        )
        return json.loads(Path(folder, "summary.json").read_text()), time.perf_counter() - start


def fieldline_resonance(name: str, order: int) -> tuple[float, float]:
    summary, seconds = run_fieldline(name, f"order={order}")
    if name == "patch":
        return max(summary["results"]["resonances"], key=lambda mode: mode["amplitude_v_m"])["frequency_hz"], seconds
    sweep = summary["results"]["sweep"]
    reactances = [-entry["ports"]["feed"]["impedance_ohm"][1] for entry in sweep]
    return float(np.interp(0, reactances, [entry["frequency_hz"] for entry in sweep])), seconds


def openems_resonance(name: str, cells: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = ["/usr/bin/python3", "-c", OPENEMS, name, str(cells), folder]
        printed = subprocess.run(command, capture_output=True, check=True, text=True).stdout
        return float(printed.rsplit("frequency ", 1)[1].split()[0]), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--one-step", action="store_true")
    arguments = parser.parse_args()
    subprocess.run([BUILD.parent / "scripts/install-packages", "python3-openems"], check=True)
    for name, truth in TRUTHS.items():
        for program, solve, levels in (
            ("Fieldline, order", fieldline_resonance, (2, 3, 4)),
            ("openEMS, cells across the strip or the substrate:", openems_resonance, (1, 2, 3, 4, 6, 8)),
        ):
            for level in levels:
                frequency, seconds = solve(name, level)
                print(
                    f"{name}: {program} {level}: {100 * (frequency / truth - 1):+.2f} % in {seconds:.1f} s", flush=True
                )
                if abs(frequency / truth - 1) < TOLERANCE:
                    break
        if arguments.one_step:
            local, single = (
                run_fieldline(name, "order=2", f"time.local_steps={flag}")[1] for flag in ("true", "false")
            )
            print(f"{name}: {local:.1f} s with local steps, and {single:.1f} s with one step", flush=True)


if __name__ == "__main__":
    main()
