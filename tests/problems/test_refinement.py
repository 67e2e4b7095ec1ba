"""Flows on cells of several sizes."""

import math
import xml.etree.ElementTree

import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
# Decaying vortices in a stream, which carries them through the seams.
VORTICES = """
problem = "flow"
precision = "double"
domain = { min = [0, 0], max = [1, 1], spacing = 0.03125, periodic = ["x", "y"] }
fluid = { density = 1, kinematic_viscosity = 0.004 }
initial.velocity = ["1 + 0.5 * sin(2 * pi * x) * cos(2 * pi * y)", "0.5 - 0.5 * cos(2 * pi * x) * sin(2 * pi * y)"]
initial.pressure = "(cos(4 * pi * x) + cos(4 * pi * y)) / 16"
refine = [{ shape = "sphere", center = [0.4, 0.55], radius = 0.12, spacing = 0.015625 }]
probe = [{ name = "p", line = { from = [0.05, 0.1], to = [0.85, 0.9], count = 15 } }]
time.end = 0.5
"""
STREAM = """
problem = "flow"
precision = "double"
domain = { min = [0, 0, 0], max = [25, 22, 19], spacing = 1, periodic = ["x", "y", "z"] }
fluid = { density = 1, kinematic_viscosity = 1e-4 }
initial.velocity = [0.6, 0.48, -0.64]
refine = [{ shape = "sphere", center = [2, 11, 9], radius = 1, spacing = 0.25 }]
time.steps = 6
lattice.collision = "mrt"
output.fields = []
"""
CHANNEL = """
problem = "flow"
precision = "double"
domain = { min = [0, 0], max = [3, 1.02], spacing = 0.05 }
fluid = { density = 1, kinematic_viscosity = 0.05 }
boundary = [{ name = "walls", type = "wall" },
            { name = "in", groups = ["xmin"], type = "velocity", speed = 1, profile = "parabolic" },
            { name = "out", groups = ["xmax"], type = "outflow" }]
probe = [{ name = "p", points = [[0.4, 0.51], [1.5, 0.51], [2.6, 0.51]] }]
time = { end = "steady", tolerance = 1e-6 }
"""
BALL = """
problem = "flow"
domain = { min = [-3, -3, -3], max = [5, 3, 3], spacing = 0.4 }
fluid = { density = 1, kinematic_viscosity = 0.02 }
boundary = [{ type = "slip" }, { groups = ["xmin"], type = "velocity", speed = 1 }, { groups = ["xmax"], type = "outflow" }]
obstacle = [{ name = "ball", shape = "sphere", radius = 0.6 }]
refine = [{ shape = "box", min = [0, -1.5, -1.5], max = [1.5, 1.5, 1.5], spacing = 0.2 }]
time.steps = 40
"""


def test_errors_fall_as_the_square_of_the_spacing(cpu):
    def error(cells):
        spacings = f"domain.spacing={1 / cells}", f"refine.0.spacing={0.5 / cells}", f"lattice.mach={2.4 / cells}"
        found = np.array(cpu.results(VORTICES, *spacings)["probes"]["p"]["velocity_m_per_s"])
        x, y = (2 * math.pi * (np.linspace(*ends, 15) - way) for ends, way in [((0.05, 0.85), 0.5), ((0.1, 0.9), 0.25)])
        size = 0.5 * math.exp(-8 * math.pi**2 * 0.004 * 0.5)
        return abs(found - np.array([1 + size * np.sin(x) * np.cos(y), 0.5 - size * np.cos(x) * np.sin(y)]).T).max()

    coarse, fine = error(32), error(64)
    assert coarse < 0.01
    assert fine < coarse / 3


@pytest.mark.parametrize("streaming", ["in-place", "two-lattices"])
@pytest.mark.parametrize("addressing", ["dense", "indirect"])
def test_seams_pass_on_all_momentum(every_device, streaming, addressing):
    scheme = f"lattice={{ streaming = '{streaming}', addressing = '{addressing}' }}"
    first, last = (
        every_device.results(VORTICES, scheme, "fluid.body_force=[2, -1]", f"time={{ steps = {steps}, step = 1e-3 }}")
        for steps in (1, 101)
    )
    assert np.subtract(last["mean_velocity_m_per_s"], first["mean_velocity_m_per_s"]) == approx([0.2, -0.1], abs=1e-12)


def test_a_uniform_stream_passes_corners_and_periods_undisturbed(every_device):
    summary = every_device.summary(STREAM)
    assert [level["spacing_m"] for level in summary["method"]["levels"]] == [1, 0.5, 0.25]
    assert summary["size"]["elements"] == sum(level["cells"] for level in summary["method"]["levels"])
    assert sum(level["cells"] * level["spacing_m"] ** 3 for level in summary["method"]["levels"]) == 25 * 22 * 19
    assert summary["results"]["highest_speed_m_per_s"] == approx(1, abs=1e-12)
    assert summary["results"]["mean_velocity_m_per_s"] == approx([0.6, 0.48, -0.64], abs=1e-12)


@pytest.mark.parametrize(
    "sides", ["type = 'slip'", "type = 'wall', velocity = [1, 0]", "type = 'velocity', velocity = [1, 0]"]
)
def test_a_stream_along_a_boundary_crosses_a_seam_there(cpu, sides):
    boundaries = (
        f"boundary=[{{ {sides} }}, {{ groups = ['xmin'], type = 'velocity', velocity = [1, 0] }},"
        " { groups = ['xmax'], type = 'outflow' }]"
    )
    region = "refine=[{ shape = 'box', min = [1, 0], max = [2, 0.4], spacing = 0.025 }]"
    results = cpu.results(
        CHANNEL, boundaries, region, "domain.max=[3, 1]", "initial.velocity=[1, 0]", "time={ steps = 300 }"
    )
    assert results["highest_speed_m_per_s"] == approx(1, abs=1e-9)


@pytest.mark.parametrize(
    "wish",
    [
        "refine=[{ shape = 'box', min = [1, -1], max = [2, 2], spacing = 0.025 }]",
        "refine=[{ shape = 'sphere', center = [0, 0], radius = 0.3, spacing = 0.0125 }]",
        "refine=[{ shape = 'box', min = [2.5, 0.6], max = [4, 2], spacing = 0.025 }]",
        "boundary.0.spacing=0.025",
    ],
)
def test_poiseuille_flow_through_seams_that_meet_walls_and_openings(cpu, wish):
    """The spacing does not divide the width."""
    results = cpu.results(CHANNEL, wish)
    inflow = results["boundaries"]["in"]["flow_rate_m3_per_s"]
    assert inflow == approx(1.02, rel=1e-7)
    assert results["boundaries"]["out"]["flow_rate_m3_per_s"] == approx(-inflow, rel=3e-6)
    assert results["probes"]["p"]["velocity_m_per_s"] == approx(np.array([[1.5, 0]] * 3), abs=0.008)
    gradient = 12 * 0.05 / 1.02**2
    assert -np.diff(results["probes"]["p"]["pressure_pa"]) == approx(1.1 * gradient, rel=0.01)
    assert results["boundaries"]["walls"]["force_n"][0] == approx(3 * 1.02 * gradient, rel=0.02)


def test_a_body_that_a_seam_cuts_feels_no_uniform_pressure_and_its_buoyancy(cpu):
    low, high = (
        cpu.results(BALL, "precision=double", f"boundary.2.pressure={p}")["obstacles"]["ball"] for p in (0, 1e5)
    )
    assert high["force_n"] == approx(low["force_n"], abs=1e-6)
    assert high["torque_n_m"] == approx(low["torque_n_m"], abs=1e-6)
    heavy = cpu.results(BALL, "precision=double", "gravity=[-10, 0, 0]")["obstacles"]["ball"]
    assert heavy["force_n"][0] - low["force_n"][0] == approx(10 * 4 / 3 * math.pi * 0.6**3, rel=0.15)


def test_the_drag_of_a_cylinder_needs_fine_cells_only_beside_it(cpu):
    """Schaefer and Turek. The same cells everywhere are off by 2 %."""
    obstacle = "obstacle=[{ name = 'c', shape = 'sphere', center = [0.2, 0.2], radius = 0.05, spacing = 0.0025 }]"
    overrides = (
        "domain={ min = [0, 0], max = [2.2, 0.41], spacing = 0.01 }",
        "fluid.kinematic_viscosity=1e-3",
        "probe=[]",
    )
    summary = cpu.summary(
        CHANNEL, obstacle, *overrides, "boundary.1.speed=0.2", "time.tolerance=1e-4", "precision=single"
    )
    assert summary["results"]["obstacles"]["c"]["drag_coefficient"] == approx(5.5795, rel=2e-3)
    assert summary["size"]["elements"] < 0.2 * 2.2 * 0.41 / 0.0025**2


def test_without_a_spacing_bodies_and_their_wakes_get_finer_cells(cpu):
    case = "domain={ min = [-20, -20, -20], max = [40, 20, 20] }", "refine=[]", "time.steps=1"
    slow, fast = (
        cpu.summary(BALL, *case, f"fluid.kinematic_viscosity={nu}")["method"]["levels"] for nu in (0.02, 5e-4)
    )
    assert slow[0]["spacing_m"] > 1
    assert slow[-1]["spacing_m"] == approx(1.2 / 12, rel=0.15)
    assert fast[-1]["spacing_m"] == approx(1.2 / (0.6 * math.sqrt(2400)), rel=0.15)
    _, grid = cpu.grid(f"flow_level{len(fast) - 1}.vti")
    first = float(grid["Origin"].split()[0])
    assert first > -2 and first + fast[-1]["spacing_m"] * int(grid["WholeExtent"].split()[1]) > 2.4


def test_the_levels_are_one_field_without_gaps(cpu):
    cpu.run(VORTICES, "time={ steps = 2 }")
    files = [entry.get("file") for entry in xml.etree.ElementTree.parse(cpu.out / "flow.vtm").iter("DataSet")]
    assert files == ["flow_level0.vti", "flow_level1.vti"]
    shown = 0
    for name in files:
        arrays, grid = cpu.grid(name)
        spacing, is_shown = float(grid["Spacing"].split()[0]), arrays["vtkGhostType"][0, :, :, 0] == 0
        y, x = np.indices(is_shown.shape) * spacing + np.array(grid["Origin"].split()[1::-1], float)[:, None, None]
        exact = 1 + 0.5 * np.sin(2 * math.pi * x) * np.cos(2 * math.pi * y)
        assert arrays["velocity_m_per_s"][0, :, :, 0][is_shown] == approx(exact[is_shown], abs=0.03)
        shown += is_shown.sum() * spacing**2
    assert 1 < shown < 1.1


def test_a_region_that_holds_all_leaves_one_level(cpu):
    whole = cpu.summary(VORTICES, "refine.0.radius=2", "time.end=0.05")
    plain = cpu.summary(VORTICES, "refine=[]", "domain.spacing=0.015625", "time.end=0.05")
    assert whole["results"] == plain["results"]
    assert whole["method"]["spacing_m"] == 0.015625


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("refine.0.center=[5, 5]", "outside the domain"),
        ("refine.0.spacing=1e-6", "halvings"),
        ("refine.0.spacing=1e-5", "spacing"),
        ("refine=[{ shape = 'sphere', radius = 1 }]", "spacing"),
    ],
)
def test_refusals(cpu, override, words):
    assert words in cpu.refusal(VORTICES, override)
