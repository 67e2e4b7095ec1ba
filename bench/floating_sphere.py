"""Holds a floating sphere against a measurement and against Capytaine: python bench/floating_sphere.py [OPTIONS] decay | PERIOD ...

The sphere is that of Kramer et al. 2021. `decay` lets it go 30 mm above where it floats, and fits its period and its rate of
decay. A period in seconds gives its heave in regular waves, over their amplitude, beside that of linear theory.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from peers import BUILD, enter_environment

MASS, RADIUS, DENSITY, GRAVITY = 7.056, 0.15, 998.2, 9.82
WAVE_DEPTH, WAVE_HEIGHT = 0.36, 0.04
CASE = """
problem = "free-surface"
accuracy = "none"
output.fields = []
gravity = [0, 0, -{gravity}]
domain = {{ min = [-{x}, -{y}, -{depth}], max = [{x}, {y}, 0.24], spacing = {spacing} }}
time.end = {end}
boundary = [{boundary}]
[fluid]
density = {density}
kinematic_viscosity = 1e-6
region = [{{ shape = "box", min = [-9, -9, -9], max = [9, 9, 0] }}]
[[obstacle]]
name = "sphere"
shape = "sphere"
center = [0, 0, {lift}]
radius = {radius}
mass = {mass}
lock = {lock}
"""
WAVES = '{{ groups = ["xmin"], type = "wave", height = {}, period = {} }}, {{ groups = ["xmax"], type = "absorbing" }}'


def heave(options: argparse.Namespace, **values: Any) -> Any:
    """The times, and the sphere's height at them."""
    import numpy as np

    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder, "case.toml")
        constants = {"gravity": GRAVITY, "density": DENSITY, "radius": RADIUS, "mass": MASS}
        case.write_text(CASE.format(spacing=options.spacing, **constants, **values))
        command = [options.binary, "run", case, "--out", f"{folder}/out", "--device", options.device]
        subprocess.run(command, check=True, capture_output=True)
        summary = json.loads(Path(folder, "out/summary.json").read_text())
        print(f"{summary['results']['particles']}, {summary['steps']} steps, {summary['warnings']}")
        table = np.genfromtxt(Path(folder, "out/history.csv"), delimiter=",", names=True, deletechars="")
        return table["time_s"], table["obstacles.sphere.center_m.z"]


def decay(options: argparse.Namespace) -> None:
    import numpy as np
    from scipy.optimize import curve_fit

    def ringing(t: Any, size: float, rate: float, period: float, phase: float, level: float) -> Any:
        return level + size * np.exp(-rate * t) * np.cos(2 * np.pi * t / period + phase)

    # No wave comes back from the walls in that time.
    times, heights = heave(options, x=1.2, y=1.2, depth=0.9, end=2, lift=0.03, boundary="", lock=[])
    _, rate, period, _, level = curve_fit(ringing, times, heights, [0.03, 0.7, 0.76, 0, 0])[0]
    print(f"period {period:.3f} s (0.76), decay {rate:.2f} /s (0.7), level {1e3 * level:.1f} mm (0)", flush=True)


def linear_response(period: float) -> float:
    import capytaine
    import numpy as np

    mesh = capytaine.mesh_sphere(radius=RADIUS, resolution=(40, 40)).immersed_part()
    body = capytaine.FloatingBody(mesh, capytaine.rigid_body_dofs(only=["Heave"]))
    omega = 2 * np.pi / period
    sea = {"body": body, "omega": omega, "water_depth": WAVE_DEPTH, "rho": DENSITY, "g": GRAVITY}
    solver, incident = capytaine.BEMSolver(), capytaine.DiffractionProblem(**sea)
    radiated = solver.solve(capytaine.RadiationProblem(radiating_dof="Heave", **sea))
    force = solver.solve(incident).forces["Heave"] + capytaine.bem.airy_waves.froude_krylov_force(incident)["Heave"]
    stiffness = DENSITY * GRAVITY * np.pi * RADIUS**2
    inertia, damping = MASS + radiated.added_mass["Heave"], radiated.radiation_damping["Heave"]
    return float(abs(force / (stiffness - omega**2 * inertia - 1j * omega * damping)))


def response(options: argparse.Namespace, period: float) -> None:
    import numpy as np

    theirs, end = linear_response(period), 3 + 5 * period
    flume = {"x": 0.45, "y": 0.9, "depth": WAVE_DEPTH, "boundary": WAVES.format(WAVE_HEIGHT, period)}
    times, heights = heave(options, end=end, lift=0, lock=["x", "y", "rx", "ry", "rz"], **flume)
    ours = np.ptp(heights[times > end - period]) / WAVE_HEIGHT
    print(f"{period} s: heave {ours:.3f}, Capytaine {theirs:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=BUILD / "fieldline")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--spacing", type=float, default=0.03)
    parser.add_argument("runs", nargs="+")
    options = parser.parse_args()
    enter_environment("capytaine", "scipy")
    for run in options.runs:
        if run == "decay":
            decay(options)
        else:
            response(options, float(run))


if __name__ == "__main__":
    main()
