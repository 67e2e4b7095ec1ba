"""Small cases of each problem that steps, ways to run and to stop them, and the comparison of their folders.

Obstacles, probes, walls and periodic faces lie where two and three ranks cut.
"""

import contextlib
import json
import os
import pathlib
import re
import subprocess
import time
import xml.etree.ElementTree as tree

import meshio
import numpy as np
from scipy import ndimage

from conftest import BINARY, read_vti

ROOT = pathlib.Path(__file__).parents[2]
CASES = {
    "wake": """
        problem = "flow"
        precision = "double"
        domain = { min = [0, 0], max = [0.8, 0.48], spacing = 0.01 }
        fluid = { density = 1, kinematic_viscosity = 2e-3 }
        boundary = [{ name = "in", groups = ["xmin"], type = "velocity", speed = "1 + 0.2 * sin(9 * t)" },
                    { name = "out", groups = ["xmax"], type = "outflow" },
                    { name = "top", groups = ["ymax"], type = "slip" }]
        obstacle = [{ name = "rod", shape = "sphere", center = [0.25, 0.243], radius = 0.1 }]
        probe = [{ name = "p", points = [[0.5, 0.24], [0.36, 0.16], [0.7, 0.32]] }]
        time = { end = 0.4, average_from = 0.2 }
        output = { interval = 0.1 }
        """,
    "settling": """
        problem = "flow"
        precision = "double"
        domain = { min = [-3, -2.5], max = [6, 2.5], spacing = 0.2 }
        fluid = { density = 1, kinematic_viscosity = 0.015 }
        initial.velocity = [1, 0]
        boundary = [{ type = "slip" }, { groups = ["xmin"], type = "velocity", speed = 1 },
                    { groups = ["xmax"], type = "outflow" }]
        obstacle = [{ name = "rod", shape = "sphere", center = [0, 0.03], radius = 0.6 }]
        """,
    "duct": """
        problem = "flow"
        precision = "double"
        domain = { min = [0, 0, 0], max = [20, 7, 36], spacing = 1, periodic = ["z"] }
        fluid = { density = 1, kinematic_viscosity = 0.05, body_force = [0, 0, "2e-5 * sin(t / 30) * (1 + z / 9)"] }
        boundary = [{ name = "in", groups = ["xmin"], type = "pressure", pressure = 1e-3 },
                    { name = "out", groups = ["xmax"], type = "pressure" },
                    { name = "side", groups = ["ymin"], type = "slip" }]
        obstacle = [{ name = "middle", shape = "sphere", center = [7, 3, 18.2], radius = 3.3 },
                    { name = "around", shape = "sphere", center = [13, 4, 0.3], radius = 2.7 }]
        probe = [{ name = "p", points = [[15, 3, 18], [4, 3, 0], [9, 2, 12], [9, 2, 24]] }]
        time = { step = 1, steps = 301 }
        """,
    "turbulent": """
        problem = "flow"
        precision = "double"
        domain = { min = [0, 0, 0], max = [20, 9, 24], spacing = 1, periodic = ["z"] }
        fluid = { density = 1, kinematic_viscosity = 1e-6 }
        boundary = [{ name = "in", groups = ["xmin"], type = "velocity", speed = 0.05, turbulence_intensity = 0.05 },
                    { name = "out", groups = ["xmax"], type = "outflow" }]
        obstacle = [{ name = "middle", shape = "sphere", center = [9, 3, 11.2], radius = 3.3, roughness = 0.01 }]
        initial.velocity = [0.05, 0, 0]
        time = { step = 1, steps = 301 }
        """,
    "levels": """
        problem = "flow"
        precision = "double"
        domain = { min = [0, 0, 0], max = [24, 12, 20], spacing = 1, periodic = ["z"] }
        fluid = { density = 1, kinematic_viscosity = 1e-6, body_force = [0, 0, 1e-5] }
        boundary = [{ name = "in", groups = ["xmin"], type = "velocity", speed = 0.05 },
                    { name = "out", groups = ["xmax"], type = "outflow" },
                    { name = "top", groups = ["ymax"], type = "slip" }]
        obstacle = [{ name = "cut", shape = "sphere", center = [15, 5, 11.2], radius = 3.3, roughness = 0.01 }]
        refine = [{ shape = "box", min = [17, -1, 3], max = [30, 9, 11], spacing = 0.5 }]
        probe = [{ name = "p", points = [[16, 1, 4], [20, 8, 10], [5, 5, 5]] }]
        initial.velocity = [0.05, 0, 0]
        time = { step = 1, steps = 101, average_from = 20 }
        output = { interval = 60, fields = ["velocity", "pressure", "vorticity", "q"] }
        """,
    "steady": """
        problem = "flow"
        precision = "double"
        domain = { min = [0, 0], max = [1, 1], spacing = 0.04 }
        fluid = { density = 1, kinematic_viscosity = 0.05 }
        boundary = [{ name = "lid", groups = ["ymax"], type = "wall", velocity = [1, 0] }]
        time = { end = "steady" }
        """,
    "rock": """
        problem = "permeability"
        precision = "double"
        axes = ["x", "z"]
        periodic = ["z"]
        image = { file = "rock.npy", pore = 1, voxel = 1e-6 }
        output = { fields = ["velocity", "pressure"] }
        """,
    "drops": """
        problem = "two-phase"
        precision = "double"
        surface_tension = 0.01
        contact_angle = { b = 60 }
        domain = { min = [0, 0, 0], max = [16, 8, 30], spacing = 1, periodic = ["z"] }
        phase = [{ name = "a", density = 1, kinematic_viscosity = 0.1 },
                 { name = "b", density = 1, kinematic_viscosity = 0.2, region = [{ shape = "sphere", center = [9, 2, 15], radius = 5 }] }]
        boundary = [{ name = "in", groups = ["xmin"], type = "velocity", speed = 0.01, phase = "b" },
                    { name = "out", groups = ["xmax"], type = "pressure" },
                    { name = "side", groups = ["ymax"], type = "slip" }]
        obstacle = [{ name = "bead", shape = "sphere", center = [8, 4, 0], radius = 3 }]
        probe = [{ name = "p", points = [[9, 6, 15], [3, 3, 0], [9, 3, 10]] }]
        time = { step = 1, steps = 120 }
        output = { interval = 50 }
        """,
    "bubbles": """
        problem = "two-phase"
        precision = "double"
        surface_tension = 0.072
        gravity = [0, -9.81]
        advancing_angle = { water = 100 }
        receding_angle = { water = 70 }
        domain = { min = [0, 0], max = [0.003, 0.0048], spacing = 1e-4, periodic = ["y"] }
        phase = [{ name = "water", density = 998, dynamic_viscosity = 1e-3 },
                 { name = "air", density = 1.2, dynamic_viscosity = 1.8e-5, region = [{ shape = "sphere", center = [0, 0.0016], radius = 0.001 },
                                                                                      { shape = "sphere", center = [0.002, 0.0046], radius = 0.0006 }] }]
        time = { end = 2e-3 }
        """,
    "oil-and-water": """
        problem = "permeability"
        precision = "double"
        axes = ["z"]
        periodic = ["z"]
        saturations = [0.4, 0.7]
        image = { file = "rock.npy", pore = 1, voxel = 1e-6 }
        solver = { max_steps = 600, tolerance = 0.05 }
        """,
    "vapour": """
        problem = "two-phase"
        precision = "double"
        model = "shan-chen-liquid-vapour"
        gravity = [0, -1e-5]
        domain = { min = [0, 0], max = [30, 36], spacing = 1, periodic = ["y"] }
        phase = [{ name = "a", density = 0.12, kinematic_viscosity = 0.15 },
                 { name = "b", density = 1.89, kinematic_viscosity = 0.15, region = [{ shape = "sphere", center = [14, 17], radius = 9 }] }]
        time = { step = 1, steps = 200 }
        """,
    "radar": f"""
        problem = "maxwell"
        order = 1
        frequency = [300e6, 400e6]
        mesh = {{ file = "{ROOT}/examples/radar/radar.msh" }}
        pml = {{ groups = ["layer"] }}
        source = [{{ type = "plane-wave", direction = [1, 0, 0], polarization = [0, 0, 1], band = {{ from = 50e6, to = 900e6 }} }}]
        far_field = [{{ name = "back", directions = [[-1, 0, 0]] }}]
        probe = [{{ name = "p", points = [[0.13, 0, 0], [0, 0.13, 0], [0, 0, -0.13]] }}]
        time = {{ tolerance = 0.1 }}
        """,
    "box": """
        problem = "maxwell"
        order = 2
        mesh = { shape = "box", min = [0, 0, 0], max = [1, 0.8, 0.6], size = 0.45 }
        initial.e = [0, 0, "sin(pi*x) * sin(pi*y/0.8)"]
        exact.e = [0, 0, "sin(pi*x) * sin(pi*y/0.8) * cos(2*pi*239951044.25*t)"]
        probe = [{ name = "p", points = [[0.5, 0.4, 0.3], [0.2, 0.1, 0.1]] }]
        time = { end = 4e-9, integrator = "rk4", average_from = 1e-9 }
        output = { interval = 1.5e-9 }
        """,
    "ringing": """
        problem = "maxwell"
        order = 2
        mesh = { shape = "box", min = [0, 0, 0], max = [1, 0.8, 0.6], size = 0.7 }
        material = [{ conductivity = 1e-4 }]
        source = [{ type = "dipole", excitation = "one", position = [0.23, 0.19, 0.13], axis = [0, 0, 1], band = { from = 50e6, to = 450e6 } },
                  { type = "dipole", excitation = "two", position = [0.7, 0.5, 0.4], axis = [0, 0, 1], band = { from = 50e6, to = 450e6 } }]
        resonances.band = { from = 150e6, to = 270e6 }
        """,
    "ports": """
        problem = "maxwell"
        order = 1
        frequency = [1e9, 2e9]
        mesh = { shape = "box", min = [0, 0, 0], max = [0.06, 0.01, 0.01], size = 0.009 }
        group = [{ name = "film", region = [{ shape = "box", min = [0.02, 0, 0], max = [0.0205, 0.01, 0.01] }] },
                 { name = "load", region = [{ shape = "box", min = [0.04, 0, 0], max = [0.04, 0.01, 0.01] }] }]
        material = [{ groups = ["film"], relative_permittivity = 2, loss_tangent = 0.05 }]
        boundary = [{ groups = ["ymin", "ymax"], type = "pmc" }, { groups = ["zmin"], type = "impedance", conductivity = 1e3 },
                    { groups = ["load"], type = "lumped", axis = [0, 0, 1], resistance = 300, capacitance = 1e-12 }]
        port = [{ name = "a", type = "wave", groups = ["xmin"] }, { name = "b", type = "lumped", groups = ["xmax"], axis = [0, 0, 1], impedance = 300 }]
        probe = [{ name = "p", points = [[0.03, 0.004, 0.006]] }]
        """,
    "dam": """
        problem = "free-surface"
        precision = "double"
        gravity = [0, -9.81]
        domain = { min = [0, 0], max = [1.2, 0.5], spacing = 0.02 }
        fluid = { density = 1000, kinematic_viscosity = 1e-3, region = [{ shape = "box", min = [0, 0], max = [0.6, 0.3] }] }
        boundary = [{ name = "floor", groups = ["ymin"], type = "wall" }]
        obstacle = [{ name = "sill", shape = "box", min = [0.26, -0.1], max = [0.36, 0.06] }]
        gauge = [{ name = "level", points = [[0.2], [0.3], [0.4]] }]
        probe = [{ name = "p", points = [[0.3, 0.1], [0.2, 0.05], [0.7, 0.02]] }]
        time = { end = 0.2, average_from = 0.1 }
        output = { interval = 0.08, fields = ["velocity", "pressure", "id"] }
        """,
    "paddle": """
        problem = "free-surface"
        precision = "double"
        gravity = [0, 0.5, -9.81]
        domain = { min = [0, 0, 0], max = [0.12, 0.72, 0.2], spacing = 0.02, periodic = ["y"] }
        fluid = { density = 1000, kinematic_viscosity = 1e-3, region = [{ shape = "box", min = [0, 0, 0], max = [0.12, 0.72, 0.1] }] }
        initial = { velocity = [0, 0.4, 0] }
        obstacle = [{ name = "paddle", shape = "box", min = [0.04, 0.32, 0.06], max = [0.08, 0.4, 0.16], motion = { translate = [0, "2 * t * t", 0] } }]
        probe = [{ name = "p", points = [[0.06, 0, 0.05], [0.06, 0.24, 0.05]] }]
        time = { end = 0.06 }
        output = { fields = ["velocity", "pressure", "id"] }
        """,
    "buoy": """
        problem = "free-surface"
        precision = "double"
        gravity = [0, -9.81]
        domain = { min = [0, 0], max = [0.8, 0.3], spacing = 0.025 }
        fluid = { density = 1000, kinematic_viscosity = 1e-3, region = [{ shape = "box", min = [0, 0], max = [0.8, 0.2] }] }
        boundary = [{ groups = ["xmin"], type = "wave", height = 0.03, period = 0.8 }, { groups = ["xmax"], type = "absorbing" }]
        gauge = [{ name = "level", points = [[0.1]] }]
        time = { end = 0.4 }
        [[obstacle]]
        name = "buoy"
        shape = "sphere"
        center = [0.43, 0.21]
        radius = 0.08
        density = 600
        initial_velocity = [-0.2, 0]
        mooring = [{ anchor = [0.7, 0], point = [0.43, 0.13], length = 0.33, weight = 50 }]
        """,
    "stream": """
        problem = "free-surface"
        precision = "double"
        gravity = [0, -9.81]
        domain = { min = [0, 0], max = [1, 0.3], spacing = 0.025 }
        fluid = { density = 1000, kinematic_viscosity = 1e-3, region = [{ shape = "box", min = [0, 0], max = [1, 0.2] }] }
        initial = { velocity = [0.41, 0] }
        boundary = [{ groups = ["xmin"], type = "velocity", speed = 0.43 }, { groups = ["xmax"], type = "outflow", level = 0.2 }]
        time = { end = 0.3 }
        output = { fields = ["velocity", "pressure", "id"] }
        """,
    "sweep": """
        problem = "acoustics"
        frequency = { from = 20, to = 120, step = 10 }
        mesh = { shape = "sphere", radius = 1, size = 0.45 }
        boundary = [{ type = "velocity", normal_velocity = 0.01 }]
        probe = [{ name = "p", points = [[2, 0, 0]] }]
        far_field = [{ name = "around", circle = { axis = [0, 0, 1], count = 4 } }]
        """,
}
# Without steps, and so without checkpoints unless they are swept.
PLAIN_CASES = {
    "ball": """
        problem = "electrostatics"
        mesh = { shape = "sphere", radius = 1, size = 0.4 }
        conductor = [{ name = "ball", potential = 1 }]
        """,
    "bumps": """
        problem = "shape-model"
        mesh = { shape = "sphere", radius = 1, size = 0.6 }
        covariance = [{ type = "gaussian", deviation = 0.01, length = 0.8 }]
        """,
}
# Two tests run side by side on as few as two cores, perhaps as root.
LAUNCHER = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
QUICK_MPI = {
    "HWLOC_PLUGINS_PATH": "/nonexistent",  # they would load every OpenCL driver
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


class Run:
    """A case with its overrides, and the folder of its results."""

    wrapper = ()  # a command that each rank runs first

    def __init__(self, folder, name, *overrides, out="out", device="cpu", ranks=1):
        self.case, self.out = folder / f"{name}.toml", folder / out
        self.overrides, self.device, self.ranks = overrides, device, ranks
        if not self.case.exists():
            self.case.write_text((CASES | PLAIN_CASES)[name])
            noise = ndimage.gaussian_filter(np.random.default_rng(1).random((18, 10, 12)), 1.5, mode="wrap")
            np.save(folder / "rock.npy", (noise > np.quantile(noise, 0.4)).astype(np.uint8))

    def start(self, *flags, **options):
        command = [BINARY, "run", self.case, "--out", self.out, "--device", self.device, "--threads", "1", *flags]
        command += [f"--set={override}" for override in self.overrides]
        command = [*self.wrapper, *command]
        if self.ranks > 1:
            command = [*LAUNCHER, "-n", str(self.ranks), *command]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=os.environ | QUICK_MPI, text=True, **pipes, **options)

    def finish(self, *flags, status=0, **options):
        process = self.start(*flags, **options)
        try:
            self.printed, self.errors = process.communicate(timeout=120)
        finally:
            process.terminate()
        assert process.returncode == status, self.errors
        return self

    def stop(self, number, delay=0.0):
        """Resumes, and signals the run or one of its ranks so long after its next checkpoint. Returns whether that came in time."""
        checkpoint = self.out / "checkpoint.flc"

        def stamp():
            return checkpoint.stat().st_mtime_ns if checkpoint.exists() else None

        before = stamp()
        with self.start("--resume", "--checkpoint-interval", "0") as process:
            while stamp() == before and process.poll() is None:
                time.sleep(0.0005)
            time.sleep(delay)
            if self.ranks == 1:
                process.send_signal(number)
            else:
                with contextlib.suppress(OSError, IndexError):  # it may have finished
                    children = pathlib.Path(f"/proc/{process.pid}/task").glob("*/children")
                    os.kill(int(" ".join(path.read_text() for path in children).split()[-1]), number)
            self.errors = process.communicate(timeout=120)[1]
        assert process.returncode in (0, 128 + number, -number), self.errors
        return process.returncode != 0

    @property
    def summary(self):
        return json.loads((self.out / "summary.json").read_text())


def numbers_in(node, path=""):
    """Each number of a tree, or each list of them, by its path."""
    if isinstance(node, list) and not any(isinstance(item, dict) for item in node):
        yield path, np.array(node, float)
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from numbers_in(child, f"{path}.{key}")
    else:
        yield path, np.array(node, float)


def read_grid(path):
    if path.suffix == ".vti":
        return read_vti(path)[0]
    index = tree.parse(path).find("PImageData")
    shape = [int(last) + 1 for last in index.get("WholeExtent").split()[:0:-2]]
    declared = index.find("PPointData")
    whole = {each.get("Name"): np.full([*shape, int(each.get("NumberOfComponents"))], np.nan) for each in declared}
    for piece in index.iter("Piece"):
        x, last_x, y, last_y, z, last_z = map(int, piece.get("Extent").split())
        arrays, grid = read_vti(path.with_name(piece.get("Source")))
        assert (grid["Origin"], grid["WholeExtent"]) == (index.get("Origin"), piece.get("Extent"))
        for name, values in arrays.items():
            part = whole[name][z : last_z + 1, y : last_y + 1, x : last_x + 1]
            assert (np.isnan(part) | (part == values)).all()  # pieces share a layer
            part[...] = values
    return whole


def read_levels(path):
    """Of a flow in three dimensions. Pieces share a layer."""
    whole = {}
    for piece in tree.parse(path).iter("DataSet"):
        for name, values in read_vti(path.with_name(piece.get("file")))[0].items():
            key = f"{piece.get('name')}:{name}"
            whole[key] = np.concatenate([whole[key][:-1], values]) if key in whole else values
    return whole


def read_points(path):
    """In an order that does not depend on the ranks."""
    sources = [piece.get("Source") for piece in tree.parse(path).iter("Piece")]
    meshes = [meshio.read(path.with_name(source or path.name)) for source in sources]
    arrays = {name: np.concatenate([mesh.point_data[name] for mesh in meshes]) for name in meshes[0].point_data}
    arrays["points"] = np.concatenate([mesh.points for mesh in meshes])
    if "id" in arrays:
        return {name: values[np.argsort(arrays["id"])] for name, values in arrays.items()}
    size = meshes[0].cells[0].data.shape[1] if "LAGRANGE" in meshes[0].cells[0].type else 1
    order = np.lexsort(arrays["points"].reshape(-1, 3 * size).T.round(7))
    return {name: values.reshape(len(order), -1)[order] for name, values in arrays.items()}


def contents(run):
    """All numbers that a run has written, by name."""
    summary = run.summary
    found = dict(numbers_in(summary["results"])) | {"steps": np.array(summary["steps"], float)}
    for path in (run.out / name for name in summary["files"] if "_part" not in name and "_level" not in name):
        if path.suffix == ".csv":
            table = np.genfromtxt(path, delimiter=",", skip_header=1, ndmin=2)
            titles = path.read_text().split("\n")[0].split(",")
            # Errors are differences, which rounding changes more.
            found |= {
                f"{path.stem}:{title}": column
                for title, column in zip(titles, table.T)
                if "error" not in (title.split("_")[-1], path.stem.split("_")[-1])
            }
        elif path.suffix == ".pvd":
            entries = list(tree.parse(path).iter("DataSet"))
            assert all((run.out / entry.get("file")).exists() for entry in entries)
            found[path.name] = np.array([float(entry.get("timestep")) for entry in entries])
        elif path.suffix == ".vtm":
            found |= {f"{path.stem}:{name}": values for name, values in read_levels(path).items()}
        elif path.suffix.endswith(("vti", "vtu")):
            arrays = read_grid(path) if path.suffix.endswith("vti") else read_points(path)
            found |= {f"{path.stem}:{name}": values for name, values in arrays.items()}
    return found


def assert_agree(run, reference, tolerance=1e-9, but=()):
    """Relative to the largest number of the same name. What cancels to rounding is left out."""
    ours, theirs = contents(run), contents(reference)
    assert ours.keys() == theirs.keys()
    assert "warnings" in but or run.summary["warnings"] == reference.summary["warnings"]

    def quantity(name):
        name = re.sub("(?<=velocity)_[xyz]|(?<=:[eh])[xyz]|(?<=:)[xyz](?=_)", "", name)
        return next(word for word in name.replace(":", ".").split(".")[::-1] if len(word) > 1 and not word.isdigit())

    scales = {}
    for name, values in theirs.items():
        scales[quantity(name)] = max(scales.get(quantity(name), 0), np.abs(np.nan_to_num(values)).max(initial=0))
    for name, values in theirs.items():
        if quantity(name) not in ("mass_drift", "fit_uncertainty_hz") and name not in but:
            np.testing.assert_allclose(ours[name], values, 0, tolerance * scales[quantity(name)], err_msg=name)


def assert_identical(run, reference):
    ours, theirs = run.summary, reference.summary
    for part in ("results", "steps", "warnings"):
        assert ours[part] == theirs[part]
    assert sorted(ours["files"]) == sorted(theirs["files"])
    for name in set(theirs["files"]) - {"report.html"}:
        assert (run.out / name).read_bytes() == (reference.out / name).read_bytes(), name
    others = {path.name for path in run.out.glob("[!.]*")} - {*ours["files"], "summary.json"}
    others -= {path.name for path in run.out.glob("previous*")}
    assert {name for name in others if not name.startswith("checkpoint")} == set()
    assert len(others) <= run.ranks
