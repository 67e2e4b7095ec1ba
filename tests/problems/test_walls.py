"""Walls that lie anywhere on the lattice: their forces, their mass and their thin parts."""

import json
import lzma
import pathlib

import meshio
import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
CHANNEL = """
problem = "flow"
precision = "double"
domain = { min = [0, 0], max = [0.008, 0.020], spacing = 0.001, periodic = ["x"] }
fluid = { density = 1000, dynamic_viscosity = 0.1 }
obstacle = [{ name = "floor", shape = "box", min = [-1, -0.01], max = [1, 0.0045] }]
time = { end = "steady", tolerance = 1e-7 }
"""
PIPE = """
problem = "flow"
domain.spacing = 0.004
mesh = { shape = "cylinder", from = [0, 0, 0], to = [0.12, 0, 0], radius = 0.025 }
fluid = { density = 1000, dynamic_viscosity = 0.1 }
boundary = [{ name = "wall", type = "wall" }, { name = "inlet", groups = ["bottom"], type = "velocity", speed = 0.05 },
            { name = "outlet", groups = ["top"], type = "pressure" }]
time = { end = "steady", tolerance = 1e-6 }
output.fields = []
"""
GUARD = """
problem = "flow"
domain = { min = [0, 0, 0], max = [24, 24, 8], spacing = 1, periodic = ["y", "z"] }
fluid = { density = 1, dynamic_viscosity = 1 }
boundary = [{ groups = ["xmin"], type = "velocity", speed = 0.01 }, { groups = ["xmax"], type = "pressure" }]
obstacle = [{ name = "guard", file = "guard.obj", unit = "m" }]
time = { steps = 2 }
"""


def floor_force(fieldline, height, *overrides):
    return fieldline.results(CHANNEL, f"obstacle.0.max.1={height}", *overrides)["obstacles"]["floor"]["force_n"]


def test_a_wall_on_the_centres_has_its_force_across_a_periodic_seam(every_device):
    lid = "boundary=[{groups=['ymax'], type='wall', velocity=[0.01, 0]}]"
    assert floor_force(every_device, 0.0045, lid)[0] == approx(0.1 * 0.01 / 0.0155 * 0.008, rel=1e-4)


@pytest.mark.parametrize("height", [0.0041, 0.0045, 0.00455, 0.0049])
def test_a_wall_takes_half_the_body_force_wherever_it_lies(cpu, height):
    assert floor_force(cpu, height, "fluid.body_force=[100, 0]")[0] == approx(50 * 0.008 * (0.02 - height), rel=3e-3)


@pytest.mark.parametrize("height", [0.0042, 0.00455])
@pytest.mark.parametrize("level", [0, 1e5])
def test_a_wall_takes_half_the_pressure_drop_wherever_it_lies(cpu, height, level):
    ends = f"boundary=[{{groups=['xmin'], type='pressure', pressure={level + 1}}}, {{groups=['xmax'], type='pressure', pressure={level}}}]"
    force = floor_force(cpu, height, ends, "domain.periodic=[]", "domain.max.0=0.02")
    assert force == approx([(0.02 - height) / 2, -0.02 * (level + 0.5)], rel=5e-3)


def test_a_pipe_keeps_its_mass_and_has_its_reynolds_number(every_device):
    summary = every_device.summary(PIPE, "precision=double", "time.tolerance=1e-8")
    inlet, outlet = (summary["results"]["boundaries"][name]["flow_rate_m3_per_s"] for name in ("inlet", "outlet"))
    assert outlet / inlet == approx(-1, abs=1e-7)
    assert summary["method"]["reynolds"] == approx(0.05 * 0.05 / 1e-4, rel=0.01)


def test_a_checkpoint_whose_walls_had_other_links_carries_on(cpu):
    longer = ("domain.spacing=0.007", "time={end=40}")
    expected = cpu.results(PIPE, *longer)["boundaries"]
    stored = pathlib.Path(__file__).parents[1] / "data/format-1/pipe.flc.xz"
    (cpu.out / "checkpoint.flc").write_bytes(lzma.decompress(stored.read_bytes()))
    done = cpu("run", "case.toml", "--out=out", "--device=cpu", "--resume", *(f"--set={each}" for each in longer))
    assert "Carrying on" in done.stderr
    found = json.loads((cpu.out / "summary.json").read_text())["results"]["boundaries"]
    assert found["inlet"] == approx(expected["inlet"], rel=1e-4)
    assert found["wall"]["force_n"][0] == approx(expected["wall"]["force_n"][0], rel=1e-4)


def test_the_wall_of_a_pipe_takes_the_pressure_drop(cpu):
    inlet = "boundary.1={name='inlet', groups=['bottom'], type='pressure', pressure=1}"
    results = cpu.results(PIPE, inlet, "precision=double")["boundaries"]
    assert results["wall"]["force_n"][0] == approx(np.pi * 0.025**2, rel=0.01)
    assert results["inlet"]["flow_rate_m3_per_s"] == approx(np.pi * 0.025**4 / (8 * 0.1 * 0.12), rel=0.03)


def test_a_flat_plate_sheds_at_the_tone_across_the_stream(cpu):
    case = """
    problem = "flow"
    domain = { min = [-0.4, -0.5], max = [1, 0.5], spacing = 0.01 }
    fluid = { density = 1, kinematic_viscosity = 1e-3 }
    boundary = [{ type = "slip" }, { groups = ["xmin"], type = "velocity", speed = 1 }, { groups = ["xmax"], type = "outflow" }]
    obstacle = [{ name = "plate", shape = "box", min = [-0.0005, -0.05], max = [0.0005, 0.05] }]
    time = { end = 14, average_from = 9 }
    """
    assert 0.15 < cpu.results(case)["obstacles"]["plate"]["strouhal"] < 0.22


def write_boxes(path, boxes):
    corners = np.array([[x, y, z] for z in (0, 1) for y in (0, 1) for x in (0, 1)])
    faces = np.array([[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]])
    points = np.concatenate([np.array(low) + corners * size for low, size in boxes]).astype(float)
    meshio.write_points_cells(path, points, [("quad", np.concatenate([faces + 8 * n for n in range(len(boxes))]))])


@pytest.mark.parametrize("planar", [[], ["domain={min=[0, 0], max=[24, 24], spacing=1, periodic=['y']}"]])
def test_thin_wires_beside_a_thick_body_are_refused(cpu, planar):
    body = ([8, 2, -1], [6, 6, 10])
    write_boxes(cpu.folder / "guard.obj", [body, ([10.1, 15.2, -1], [0.1, 0.1, 10])])
    assert "1 part as thin as 0.1" in cpu.refusal(GUARD, *planar)
    write_boxes(cpu.folder / "guard.obj", [body, ([10.1, 15.2, -1], [1.2, 1.2, 10])])
    assert "the force is rough" in cpu.run(GUARD, *planar).stderr
    write_boxes(cpu.folder / "guard.obj", [body, ([10.1, 5.2, -0.5], [0.1, 0.1, 9]), ([40, 5, -1], [0.1, 0.1, 10])])
    assert "thin" not in cpu.run(GUARD, *planar).stderr


TANK = """
problem = "free-surface"
gravity = [0, 0, -9.81]
domain = { min = [0, 0, 0], max = [0.4, 0.2, 0.3], spacing = 0.02 }
fluid = { density = 1000, kinematic_viscosity = 1e-6, region = [{ shape = "box", min = [0.1, 0, 0], max = [0.4, 0.2, 0.1] }] }
time.end = 0.05
"""


def test_a_part_that_gets_no_particles_is_refused(cpu):
    write_boxes(cpu.folder / "guard.obj", [([0, 0, 0], [0.1, 0.2, 0.2]), ([0.2, 0.1, 0], [0.004, 0.004, 0.2])])
    assert "gets no particle" in cpu.refusal(TANK, "obstacle=[{name='guard', file='guard.obj'}]")


def test_a_paddle_far_larger_than_its_tank_acts_as_a_small_one(cpu):
    def run(size):
        box = f"shape='box', min=[-{size}, -{size}, -{size}], max=[0.1, {size}, {size}]"
        return cpu.summary(TANK, f"obstacle=[{{name='p', {box}, motion.translate=['t^2', 0, 0]}}]")

    small, large = run(0.4), run(50)
    assert large["results"]["obstacles"]["p"]["force_n"] == approx(
        small["results"]["obstacles"]["p"]["force_n"], abs=0.01
    )
    assert large["peak_host_memory_bytes"] < 2 * small["peak_host_memory_bytes"]
