"""Times N ranks of one thread beside one rank of N threads, on the same cases.

    python3 bench/ranks.py build/fieldline 2 [NAME...]

A rate counts the steps that a long run has beyond a short one, so it leaves out the start and the report.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

CAVITY = """
problem = "flow"
domain = {{ min = [0, 0, 0], max = [1, 1, 1], spacing = {} }}
fluid = {{ density = 1, kinematic_viscosity = 1e-3 }}
boundary = [{{ name = "lid", groups = ["ymax"], type = "wall", velocity = [1, 0, 0] }}]
"""
# Each with the steps that take two cores about three seconds.
CASES = {
    "cavity-256": (CAVITY.format(1 / 256), 60),
    "cavity-512": (CAVITY.format(1 / 512), 8),
    "street": (
        """
        problem = "flow"
        domain = { min = [0, 0], max = [2, 1], spacing = 0.0005 }
        fluid = { density = 1, kinematic_viscosity = 1e-3 }
        boundary = [{ groups = ["xmin"], type = "velocity", speed = 1 }, { groups = ["xmax"], type = "outflow" }]
        obstacle = [{ name = "rod", shape = "sphere", center = [0.5, 0.5], radius = 0.1 }]
        """,
        500,
    ),
    "drop": (
        """
        problem = "two-phase"
        surface_tension = 0.02
        domain = { min = [0, 0, 0], max = [192, 192, 192], spacing = 1, periodic = ["x", "y", "z"] }
        phase = [{ name = "a", density = 1, kinematic_viscosity = 0.1 },
                 { name = "b", density = 1, kinematic_viscosity = 0.1, region = [{ shape = "sphere", center = [96, 96, 96], radius = 50 }] }]
        time.step = 1
        """,
        30,
    ),
    "maxwell": (
        """
        problem = "maxwell"
        mesh = { shape = "box", min = [0, 0, 0], max = [1, 1, 1], size = 0.05 }
        initial.e = [0, 0, "sin(pi*x) * sin(pi*y)"]
        """,
        16,
    ),
    "dam-break": (
        """
        problem = "free-surface"
        gravity = [0, 0, -9.81]
        domain = { min = [0, 0, 0], max = [3.2, 0.5, 0.6], spacing = 0.008 }
        fluid = { density = 1000, kinematic_viscosity = 1e-6, region = [{ shape = "box", min = [0, 0, 0], max = [2.4, 0.5, 0.4] }] }
        """,
        16,
    ),
}


def run(command: list[str], case: Path, steps: int) -> Any:
    out = case.with_suffix("")
    flags = ["--out", str(out), "--set", f"time.steps={steps}", "--set", "output.fields=[]"]
    subprocess.run([*command, str(case), *flags], check=True, capture_output=True)
    return json.loads((out / "summary.json").read_text())


def measure(command: list[str], case: Path, steps: int) -> tuple[float, Any]:
    """Updates of an element a second, and the long run's summary."""
    short, long = (run(command, case, count) for count in (steps, 3 * steps))
    return 2 * steps * long["size"]["elements"] / (long["seconds"]["solve"] - short["seconds"]["solve"]), long


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("ranks", type=int)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--scale", type=float, help="of the steps; by default half the ranks")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_intermixed_args()
    own = [options.binary, "run", "--device", options.device, "--threads"]
    launcher = ["mpirun", *["--allow-run-as-root"] * (os.getuid() == 0), "--use-hwthread-cpus", "-n", str(options.ranks)]
    print("case          elements  threads M/s  ranks M/s  ratio  halo kB a step")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.names:
            case = Path(folder, f"{name}.toml")
            case.write_text(CASES[name][0])
            steps = round(CASES[name][1] * (options.scale or options.ranks / 2))
            pairs = [
                (measure([*own, str(options.ranks)], case, steps), measure([*launcher, *own, "1"], case, steps))
                for _ in range(options.repeats)
            ]
            threads, ranks = (sorted(pair[k][0] for pair in pairs)[len(pairs) // 2] for k in (0, 1))
            summary = pairs[0][1][1]
            print(
                f"{name:12} {summary['size']['elements']:9} {threads / 1e6:12.4g} {ranks / 1e6:10.4g} "
                f"{ranks / threads:6.2f} {summary['method']['halo_bytes_per_step'] / 1e3:15.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
