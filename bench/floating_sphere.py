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
WAVE_DEPTH, WAVE_HEIGHT, FLUME_WIDTH = 0.36, 0.04, 1.8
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
"""
SPHERE = """
[[obstacle]]
name = "sphere"
shape = "sphere"
center = [0, 0, {lift}]
radius = {radius}
mass = {mass}
lock = {lock}
"""
GAUGE = '[[gauge]]\nname = "g"\npoints = [[0, 0]]'
HEAVE, LEVEL = "obstacles.sphere.center_m.z", "gauges.g.height_m.0"
WAVES = '{{ groups = ["xmin"], type = "wave", height = {}, period = {} }}, {{ groups = ["xmax"], type = "absorbing" }}'


def history(options: argparse.Namespace, body: str, column: str, **values: Any) -> Any:
    """The times and a column of a run of the tank with `body`."""
    import numpy as np

    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder, "case.toml")
        constants = {"gravity": GRAVITY, "density": DENSITY, "radius": RADIUS, "mass": MASS}
        case.write_text((CASE + body).format(spacing=options.spacing, **constants, **values))
        command = [options.binary, "run", case, "--out", f"{folder}/out", "--device", options.device]
        subprocess.run(command, check=True, capture_output=True)
        summary = json.loads(Path(folder, "out/summary.json").read_text())
        print(f"{summary['results']['particles']}, {summary['steps']} steps, {summary['warnings']}")
        table = np.genfromtxt(Path(folder, "out/history.csv"), delimiter=",", names=True, deletechars="")
        return table["time_s"], table[column]


def linear_decay(times: Any) -> Any:
    """The height after a release, over that at the start: from the response to a step of the force, in deep water."""
    import capytaine
    import numpy as np
    from scipy.interpolate import CubicSpline

    mesh = capytaine.mesh_sphere(radius=RADIUS, resolution=(32, 32)).immersed_part()
    body = capytaine.FloatingBody(
        mesh, {"heave": np.tile([0.0, 0.0, 1.0], (mesh.nb_faces, 1))}, lid_mesh=mesh.generate_lid()
    )
    solver, solved = capytaine.BEMSolver(), np.linspace(0.5, 20, 40)
    problems = [capytaine.RadiationProblem(body=body, omega=omega, rho=DENSITY, g=GRAVITY) for omega in solved]
    found = [solver.solve(problem) for problem in problems]
    omegas = np.arange(0.005, 200, 0.01)
    added = CubicSpline(solved, [each.added_mass["heave"] for each in found])(omegas.clip(0.5, 20))
    damping = CubicSpline(solved, [each.radiation_damping["heave"] for each in found])(omegas.clip(0.5, 20))
    stiffness = DENSITY * GRAVITY * mesh.waterplane_area
    gain = stiffness / (stiffness - omegas**2 * (DENSITY * mesh.volume + added) - 1j * omegas * damping)
    return 1 - 2 / np.pi * 0.01 * np.sin(np.outer(times, omegas)) @ (gain.real / omegas)


def print_fit(name: str, times: Any, heights: Any) -> None:
    import numpy as np
    from scipy.optimize import curve_fit

    def ringing(t: Any, size: float, rate: float, period: float, phase: float, level: float) -> Any:
        return level + size * np.exp(-rate * t) * np.cos(2 * np.pi * t / period + phase)

    _, rate, period, _, level = curve_fit(ringing, times, heights, [0.03, 0.7, 0.76, 0, 0])[0]
    print(f"{name}: period {period:.3f} s, decay {rate:.2f} /s, level {1e3 * level:.1f} mm", flush=True)


def decay(options: argparse.Namespace) -> None:
    # No wave comes back from the walls in that time.
    times, heights = history(options, SPHERE, HEAVE, x=1.2, y=1.2, depth=0.9, end=2, lift=0.03, boundary="", lock=[])
    print_fit("Fieldline", times, heights)
    print_fit("Capytaine", times, 0.03 * linear_decay(times))


def linear_response(period: float, images: int) -> float:
    """The flume's walls mirror the sphere so many times on either side."""
    import capytaine
    import numpy as np

    own = capytaine.mesh_sphere(radius=RADIUS, resolution=(16, 16)).immersed_part()
    mesh = own.join_meshes(*(own.translated_y(n * FLUME_WIDTH) for n in range(-images, images + 1) if n != 0))
    upward = np.tile([0.0, 0.0, 1.0], (mesh.nb_faces, 1))
    is_own = abs(mesh.faces_centers[:, 1:2]) < 2 * RADIUS
    body = capytaine.FloatingBody(mesh, {"all": upward, "own": upward * is_own})
    omega = 2 * np.pi / period
    sea = {"body": body, "omega": omega, "water_depth": WAVE_DEPTH, "rho": DENSITY, "g": GRAVITY}
    solver, incident = capytaine.BEMSolver(), capytaine.DiffractionProblem(**sea)
    radiated = solver.solve(capytaine.RadiationProblem(radiating_dof="all", **sea))
    force = solver.solve(incident).forces["own"] + capytaine.bem.airy_waves.froude_krylov_force(incident)["own"]
    stiffness = DENSITY * GRAVITY * own.waterplane_area
    inertia, damping = DENSITY * own.volume + radiated.added_mass["own"], radiated.radiation_damping["own"]
    return float(abs(force / (stiffness - omega**2 * inertia - 1j * omega * damping)))


def response(options: argparse.Namespace, period: float) -> None:
    import numpy as np

    end = 3 + 5 * period
    flume = {"x": 0.45, "depth": WAVE_DEPTH, "end": end, "boundary": WAVES.format(WAVE_HEIGHT, period)}
    times, levels = history(options, GAUGE, LEVEL, y=6 * options.spacing, **flume)
    incident = np.ptp(levels[times > end - period])
    print(f"{period} s: without the sphere the waves are {1e3 * incident:.1f} mm high", flush=True)
    lock = ["x", "y", "rx", "ry", "rz"]
    times, heights = history(options, SPHERE, HEAVE, y=FLUME_WIDTH / 2, lift=0, lock=lock, **flume)
    ours = np.ptp(heights[times > end - period]) / incident
    theirs = ", ".join(f"{linear_response(period, images):.3f}" for images in range(4))
    print(f"{period} s: heave {ours:.3f}; Capytaine, with 0 to 3 pairs of images: {theirs}", flush=True)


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
