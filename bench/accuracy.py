"""Holds the error bars against known answers: python bench/accuracy.py [--binary build/fieldline] [WORD ...]

Each case runs at two or three resolutions. A row gives the range of its true errors, and of the bars over those; below 1
a bar misses. Standard error has each run. Where a known answer has a range or few digits, the true error is the distance from that range. The words
pick cases by their names.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

FOUR_PI_EPS = 4 * math.pi * 8.8541878128e-12
LIGHT = 299792458.0
ADAPTED = ["accuracy=estimate", "", "accuracy=1e-4"]
HEARD = ["accuracy=estimate", "", "accuracy=4e-3"]


@dataclass
class Case:
    name: str
    source: str  # an example, or the text of a case
    variants: list[str]  # of overrides, parted by semicolons
    truths: dict[str, float | tuple[float, float]]  # a number, or one with its own uncertainty


def sphere_pair(distance: float) -> tuple[float, float]:
    """The own and the mutual capacitance of two unit spheres, by image charges."""
    u = math.acosh(distance / 2)
    terms = [FOUR_PI_EPS * math.sinh(u) / math.sinh(n * u) for n in range(1, int(40 / u))]
    return sum(terms[::2]), -sum(terms[1::2])


def pull_on_grounded(distance: float) -> float:
    return (sphere_pair(distance + 1e-4)[0] - sphere_pair(distance - 1e-4)[0]) / 4e-4


def hankel(n: Any, x: float, derivative: bool = False) -> Any:
    return special.spherical_jn(n, x, derivative) + 1j * special.spherical_yn(n, x, derivative)


def rigid_sphere(k: float, radius: float, cosine: float, distance: float | None) -> complex:
    """The scattered pressure of a unit plane wave, or without a distance its far field."""
    n = np.arange(int(k * radius) + 25)
    weights = -(2 * n + 1) * 1j**n * special.spherical_jn(n, k * radius, True) / hankel(n, k * radius, True)
    outgoing = (-1j) ** (n + 1) / k if distance is None else hankel(n, k * distance)
    return complex(np.sum(weights * outgoing * special.eval_legendre(n, cosine)))


def oscillating_half(frequency: float, cosine: float) -> float:
    """The level at 1 m of the example `loudspeaker`."""
    k, n = 2 * math.pi * frequency / 343, np.arange(30)
    nodes, weights = np.polynomial.legendre.leggauss(60)
    x = (nodes + 1) / 2
    modes = (n + 0.5) * 0.01 * (special.eval_legendre(n[:, None], x) @ (x * weights / 2))
    pressure = np.sum(
        1j * 1.2 * 343 * modes * hankel(n, k) / hankel(n, k * 0.15, True) * special.eval_legendre(n, cosine)
    )
    return 20 * math.log10(abs(pressure) / math.sqrt(2) / 20e-6)


def parts(path: str, value: complex) -> dict[str, float | tuple[float, float]]:
    return {f"{path}.0": value.real, f"{path}.1": value.imag}


def conductor(mesh: str, more: str = "") -> str:
    return f'problem = "electrostatics"\nmesh = {mesh}\nconductor = [{{ name = "body" }}]\n{more}'


def spacings(*values: float, more: str = "") -> list[str]:
    return [f"domain.spacing={value};{more}" for value in values]


def write_images(folder: Path) -> None:
    for size in (20, 32, 48):
        offsets = (np.arange(size) + 0.5) / size - 0.5
        squares = offsets[:, None] ** 2 + offsets**2
        np.save(folder / f"fibres{size}.npy", squares < 0.2 / math.pi)
        np.save(
            folder / f"balls{size}.npy", squares + offsets[:, None, None] ** 2 < (0.216 * 3 / (4 * math.pi)) ** (2 / 3)
        )
        np.save(folder / f"tube{size}.npy", np.repeat((squares > 0.4**2)[:, :, None], 4, axis=2))
        np.save(folder / f"slit{size // 4}.npy", np.zeros((size // 4, 8), bool))


def images(stem: str, *sizes: int) -> list[str]:
    return [f"image.file={stem}{size}.npy;image.voxel={1 / size}" for size in sizes]


SAMPLE = 'problem = "permeability"\naxes = ["x"]\nperiodic = ["x", "y", "z"]\nimage.pore = 0'
HEAD = """
problem = "acoustics"
frequency = 3000
mesh = { shape = "sphere", radius = 0.0875 }
source = [{ type = "plane-wave", direction = [1, 0, 0] }]
probe = [{ name = "ears", points = [[-0.0875, 0, 0], [0.0875, 0, 0], [0, 0.3, 0]] }]
"""
CAN = """
problem = "maxwell"
mesh = { shape = "cylinder", from = [0, 0, 0], to = [0, 0, 0.1], radius = 0.1 }
source = [{ type = "dipole", position = [0.02, 0.01, 0.04], axis = [0, 0, 1] }]
resonances.band = { from = 1e9, to = 1.3e9 }
"""
THICK_L = """
problem = "maxwell"
mesh = { shape = "box", min = [-1, -1, 0], max = [1, 1, 1], size = 1 }
group = [{ name = "corner", region = [{ shape = "box", min = [0, -1, 0], max = [1, 0, 1] }] }]
boundary = [{ groups = ["corner"], type = "pec" }]
source = [{ type = "dipole", position = [-0.37, 0.21, 0.43], axis = [0.3, 0.2, 1] }]
resonances.band = { from = 130e6, to = 155e6 }
"""
CHANNEL = """
problem = "free-surface"
gravity = [0.08, 0]
domain = { min = [0, 0], max = [0.5, 1], periodic = ["x"] }
fluid = { density = 1000, dynamic_viscosity = 100, region = [{ shape = "box", min = [0, 0], max = [0.5, 1] }] }
time.end = 8
"""
VORTICES = """
problem = "free-surface"
gravity = [0, 0]
domain = { min = [0, 0], max = [1, 1], periodic = ["x", "y"] }
fluid = { density = 1, kinematic_viscosity = 0.01, region = [{ shape = "box", min = [0, 0], max = [1, 1] }] }
initial.velocity = ["-cos(2 * pi * x) * sin(2 * pi * y)", "sin(2 * pi * x) * cos(2 * pi * y)"]
initial.pressure = "-(cos(4 * pi * x) + cos(4 * pi * y)) / 4"
time.end = 1
"""
K_HEAD, K_BALL = 2 * math.pi * 3000 / 343, 2 * math.pi * 500 / 343
CASES = [
    Case(
        "two spheres",
        "capacitor",
        ADAPTED,
        {"capacitance_f.0.0": sphere_pair(3)[0], "capacitance_f.0.1": sphere_pair(3)[1]},
    ),
    Case(
        "force across a gap",
        "capacitor",
        [
            f"mesh.1.center=[0.6, 0, 0];conductor.1.potential=0;probe=[];{each}"
            for each in ("accuracy=estimate", "accuracy=1e-2", "")
        ],
        {"capacitance_f.0.0": sphere_pair(2.1)[0], "conductors.right.force_n.0": pull_on_grounded(2.1)},
    ),
    Case(
        "coated sphere",
        "coated-sphere",
        [f"probe=[];{each}" for each in ADAPTED],
        {"capacitance_f.0.0": FOUR_PI_EPS / 125},
    ),
    Case(
        "cube",
        conductor("{ shape = 'box', min = [0, 0, 0], max = [1, 1, 1] }"),
        ADAPTED,
        {"capacitance_f.0.0": 0.66067815 * FOUR_PI_EPS},
    ),
    Case(
        "square plate",
        conductor("{ shape = 'box', min = [0, 0, 0], max = [1, 1, 0] }"),
        ADAPTED,
        {"capacitance_f.0.0": 0.3667874 * FOUR_PI_EPS},
    ),
    Case(
        "disc", conductor("{ shape = 'disc', radius = 1 }"), ADAPTED, {"capacitance_f.0.0": 2 / math.pi * FOUR_PI_EPS}
    ),
    Case(
        "sphere over the ground",
        conductor("{ shape = 'sphere', radius = 1, center = [0, 0, 1.2] }", "ground = {}"),
        ADAPTED,
        {"capacitance_f.0.0": sphere_pair(2.4)[0] - sphere_pair(2.4)[1]},
    ),
    Case(
        "loudspeaker",
        "loudspeaker",
        [f"frequency=1000;{each}" for each in HEARD],
        {
            f"sweep.0.probes.front_and_back.spl_db.{n}": oscillating_half(1000, cosine)
            for n, cosine in enumerate((1, -1))
        },
    ),
    Case(
        "echo of a ball",
        "scattering",
        HEARD,
        parts("sweep.0.far_fields.shadow_and_echo.amplitude_pa_m.1", rigid_sphere(K_BALL, 0.25, -1, None)),
    ),
    Case(
        "sound on a ball",
        HEAD,
        HEARD,
        parts("sweep.0.probes.ears.scattered_pa.1", rigid_sphere(K_HEAD, 0.0875, 1, 0.0875))
        | parts("sweep.0.probes.ears.scattered_pa.2", rigid_sphere(K_HEAD, 0.0875, 0, 0.3)),
    ),
    Case(
        "impedance tube",
        "duct",
        [f"frequency=400;{each}" for each in HEARD],
        {
            "sweep.0.probes.mics.pressure_pa.0.0": (0.03075, 5e-6),
            "sweep.0.probes.mics.pressure_pa.1.0": (-0.17168, 5e-6),
        },
    ),
    Case(
        "steel sphere",
        "resonator",
        ["", "order=4"],
        {"resonances.0.frequency_hz": 2.618235e9 * (1 - 1 / (2 * 4417)), "resonances.0.q": (4417, 1)},
    ),
    Case(
        "can", CAN, ["", "order=2", "order=4"], {"resonances.0.frequency_hz": 2.404825557696 * LIGHT / (0.2 * math.pi)}
    ),
    Case("l-shaped cavity", THICK_L, ["", "order=2", "order=4"], {"resonances.0.frequency_hz": 148.14027e6}),
    Case(
        "metal ball",
        "radar",
        ["", "order=2"],
        {f"sweep.{n}.far_fields.back.rcs_m2.0": value for n, value in enumerate((0.114278, 0.033791, 0.031672))},
    ),
    Case(
        "steady cylinder",
        "vortex-street",
        spacings(0.01, 0.005, 0.0033, more="boundary.0.speed=0.2;time={ end = 'steady' };output={}"),
        {"obstacles.cylinder.drag_coefficient": 5.57953523, "obstacles.cylinder.lift_coefficient": 0.01061895},
    ),
    Case(
        "vortex street",
        "vortex-street",
        spacings(0.005, 0.0033, more="output={}"),
        {"obstacles.cylinder.strouhal": (0.3, 0.005), "max.obstacles.cylinder.drag_coefficient": (3.23, 0.01)},
    ),
    Case("pipe", "pipe", spacings(4e-4, 2.7e-4, 2e-4), {"boundaries.inlet.pressure_pa": 100 / math.pi}),
    Case("fibres", SAMPLE.replace(', "z"', ""), images("fibres", 20, 32, 48), {"permeability_m2.xx": 1 / 51.53}),
    Case(
        "array of balls",
        SAMPLE,
        images("balls", 20, 32, 48),
        {"permeability_m2.xx": 1 / (6 * math.pi * 0.37221 * 7.442)},
    ),
    Case("round tube", SAMPLE, images("tube", 20, 32, 48), {"permeability_m2.xx": math.pi * 0.4**4 / 8}),
    Case("slit", SAMPLE.replace(', "y", "z"', ""), images("slit", 5, 8, 12), {"permeability_m2.xx": 1 / 12}),
    Case("sessile drop", "sessile-drop", spacings(1e-5, 5e-6), {"phases.oil.max_m.1": (95.95e-6, 5e-9)}),
    Case("laminar particles", CHANNEL, spacings(0.05, 0.025), {"fluid.mean_velocity_m_per_s.0": 0.0666422}),
    Case(
        "decaying vortices",
        VORTICES,
        spacings(0.04, 0.02),
        {"fluid.kinetic_energy_j": math.exp(-0.16 * math.pi**2) / 4},
    ),
    Case(
        "sloshing",
        "sloshing",
        spacings(0.025, 0.02),
        {"max.gauges.end.height_m.0": (0.5184, 2e-4), "max.boundaries.tank.force_n.0": (186, 1)},
    ),
]


def at(tree: Any, path: str) -> Any:
    for word in path.split("."):
        tree = tree[int(word)] if isinstance(tree, list) else tree[word]
    return tree


def summaries(case: Case, binary: str, folder: Path) -> Iterator[dict[str, Any]]:
    if "\n" in case.source:
        file = folder / "case.toml"
        file.write_text(case.source)
    else:
        file = folder / f"{case.source}.toml"
        if not file.exists():
            subprocess.run([binary, "example", case.source], cwd=folder, check=True, capture_output=True)
    for variant in case.variants:
        flags = [word for each in ["expect=[]", *variant.split(";")] if each for word in ("--set", each)]
        done = subprocess.run(
            [binary, "run", file, "--out", "out", "--overwrite", *flags], cwd=folder, capture_output=True, text=True
        )
        if done.returncode != 0:
            raise SystemExit(f"{case.name}, {variant}: {done.stderr}")
        yield json.loads((folder / "out/summary.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--binary", default="build/fieldline")
    options = parser.parse_args()
    ratios: list[float] = []
    with tempfile.TemporaryDirectory() as name:
        write_images(Path(name))
        for case in CASES:
            if options.words and not any(word in case.name for word in options.words):
                continue
            first, errors = len(ratios), []
            for summary in summaries(case, str(Path(options.binary).resolve()), Path(name)):
                cells = []
                for path, known in case.truths.items():
                    truth, doubt = known if isinstance(known, tuple) else (known, 0)
                    bar, off = at(summary["errors"], path) or 0, abs(at(summary["results"], path) - truth)
                    ratios.append(bar / max(off - doubt, doubt / 2, 1e-300))
                    errors.append(off / abs(truth))
                    cells.append(f"{off / abs(truth):.1e} ± {bar / abs(truth):.1e} ({ratios[-1]:.2g})")
                times = [each["time_s"] for each in summary["method"].get("passes", [])]
                cost = f", others +{sum(times[:-1]) / times[-1]:.0%}" if len(times) > 1 else ""
                size = f"{summary['size']['unknowns']} unknowns, {summary['seconds']['solve']:.2g} s{cost}"
                print(f"{case.name}, {size}: {'; '.join(cells)}", file=sys.stderr)
            own = ratios[first:]
            print(
                f"| {case.name.capitalize()} | {sum(ratio >= 1 for ratio in own)} of {len(own)} | {min(errors):.0e} to"
                f" {max(errors):.0e} | {min(own):.2f} | {statistics.median(own):.1f} |",
                flush=True,
            )
    covered = sum(ratio >= 1 for ratio in ratios)
    print(
        f"{covered} of {len(ratios)} bars cover the truth, and their median is {statistics.median(ratios):.2g} errors."
    )


if __name__ == "__main__":
    main()
