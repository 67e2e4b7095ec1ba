"""What a flow case may say, and what its run writes."""

import csv
import pathlib
import re
import xml.etree.ElementTree

import meshio
import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
CAVITY = """
problem = "flow"
domain = { min = [0, 0], max = [1, 1], spacing = 0.03125 }
fluid = { density = 1, kinematic_viscosity = 0.02 }
boundary = [{ groups = ["ymax"], type = "wall", velocity = [1, 0] }]
time = { end = 1 }
probe = [{ name = "p", points = [[0.515625, 0.765625]] }]
"""
TUNNEL = """
problem = "flow"
domain = { min = [-3, -2, -2], max = [4, 2, 2], spacing = 0.16666667 }
fluid = { density = 1, kinematic_viscosity = 0.1 }
boundary = [{ type = "slip" }, { groups = ["xmin"], type = "velocity", speed = 1 }, { groups = ["xmax"], type = "outflow" }]
obstacle = [{ name = "body", file = "body.stl", unit = "m" }]
time = { end = "steady", tolerance = 1e-3 }
output = { fields = [] }
"""


def test_a_body_with_a_hole_or_in_millimetres_has_the_force_of_the_clean_one(cpu):
    body = meshio.read(pathlib.Path(__file__).parents[1] / "data/ellipsoid.msh")
    triangles = body.cells_dict["triangle"]

    def run(points, cells, *overrides):
        meshio.write_points_cells(cpu.folder / "body.stl", points, [("triangle", cells)])
        return cpu.summary(TUNNEL, *overrides)

    clean = run(body.points, triangles)
    holed = run(1000 * body.points, triangles[1:, ::-1], "obstacle.0.unit=mm")
    assert clean["warnings"] == []
    assert "hole" in holed["warnings"][0]
    assert clean["results"]["obstacles"]["body"]["reference"]["area_m2"] == approx(np.pi * 0.7 * 0.5, rel=0.03)
    assert holed["results"]["obstacles"]["body"]["force_n"] == approx(
        clean["results"]["obstacles"]["body"]["force_n"], abs=1e-3
    )


def test_an_image_gives_the_flow_of_its_shape(cpu):
    image = np.ones((12, 8), np.uint8)
    image[1:11] = 0
    np.save(cpu.folder / "slit.npy", image)
    scan = ("image={file='slit.npy', pore=0, voxel=0.1}", "domain={periodic=['x']}", "boundary=[]")
    results = cpu.results(CAVITY, *scan, "fluid.body_force=[0.01, 0]", "time.end=steady")
    assert results["mean_velocity_m_per_s"] == approx([0.01 / (12 * 0.02), 0], abs=3e-4)


def test_fields_form_a_series_that_holds_the_probes_values(cpu):
    results = cpu.results(
        CAVITY,
        "lattice.collision=entropic",
        "output={interval=0.25, fields=['velocity', 'pressure', 'alpha', 'entropy']}",
    )
    series = xml.etree.ElementTree.parse(cpu.out / "flow.pvd").findall(".//DataSet")
    assert [float(entry.get("timestep")) for entry in series] == approx([0, 0.25, 0.5, 0.75, 1])
    arrays, grid = cpu.grid(series[-1].get("file"))
    assert [float(word) for word in grid["Origin"].split()] == [0.015625, 0.015625, 0]
    assert arrays["velocity_m_per_s"][0, 24, 16, :2] == approx(results["probes"]["p"]["velocity_m_per_s"][0], rel=1e-5)
    assert arrays["pressure_pa"][0, 24, 16] == approx(results["probes"]["p"]["pressure_pa"], rel=1e-5)
    assert np.median(arrays["alpha"]) == approx(2, abs=1e-3)
    assert arrays["alpha"].std() > 0
    assert arrays["entropy"].min() < 0 >= arrays["entropy"].max() - 1e-9
    history = list(csv.DictReader((cpu.out / "history.csv").open()))
    assert float(history[-1]["probes.p.velocity_m_per_s.0.x"]) == results["probes"]["p"]["velocity_m_per_s"][0][0]


def test_steps_and_step_are_obeyed_and_the_resolved_case_runs_again(cpu):
    first = cpu.summary(CAVITY, "time={steps=101, step=0.002}")
    assert (first["steps"], first["results"]["time_s"]) == (101, approx(0.202))
    assert first["method"]["mach"] == approx(0.002 / 0.03125 * np.sqrt(3))
    assert first["method"]["relaxation_time"] == approx(0.5 + 3 * 0.02 * 0.002 / 0.03125**2)
    assert cpu.results((cpu.out / "resolved.toml").read_text()) == first["results"]
    assert "time_step_s = 0.002" in cpu("check", "case.toml", "--device=cpu").stdout


def test_a_probe_in_a_solid_has_no_value(cpu):
    summary = cpu.summary(CAVITY, "obstacle.0={name='b', shape='sphere', center=[0.5, 0.75], radius=0.1}")
    assert summary["results"]["probes"]["p"] == {"velocity_m_per_s": [[None, None]], "pressure_pa": [None]}
    assert "inside a solid" in summary["warnings"][0]


def test_a_flow_that_diverges_stops_at_once_and_says_where(every_device):
    unstable = ("fluid.kinematic_viscosity=1e-6", "lattice.collision=bgk", "time={steps=100000, step=0.003}")
    message = every_device.refusal(CAVITY, *unstable, status=3)
    step, y = re.search(r"diverged at step (\d+) .* near \(\S+, (\S+), 0\)", message).groups()
    assert float(y) > 0.7
    assert "lattice.collision" in message
    sound = every_device.results(CAVITY, *unstable, f"time.steps={int(step) - 100}")
    assert sound["highest_speed_m_per_s"] < 8


def test_a_flow_that_sheds_vortices_is_not_called_steady(cpu):
    stream = "boundary=[{groups=['xmin'], type='velocity', speed=1}, {groups=['xmax'], type='outflow'}, {groups=['ymin', 'ymax'], type='slip'}]"
    body = "obstacle.0={name='b', shape='sphere', center=[0.5, 0.48], radius=0.125}"
    message = cpu.refusal(
        CAVITY, stream, body, "domain.max=[2, 1]", "fluid.kinematic_viscosity=0.002", "time.end=steady", status=3
    )
    assert "does not become steady" in message


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["time.step=0.05"], "time.step: the flow of 1 m/s would run at a Mach number"),
        (["time.end=forever"], "steady"),
        (["time.average_from=2"], "before the average begins"),
        (["time.end=1e9"], "past the limit"),
        (["domain.spacing=1e-6"], "past the limit"),
        (["domain.spacing=2.5e-5"], "of memory"),
        (["domain.max=[1, 0]"], "no extent along y"),
        (["domain.periodic=['y']"], "that axis is periodic"),
        (["domain={min=[0, 0], max=[1, 0.99], spacing=0.1, periodic=['x', 'y']}"], "divides every period"),
        (["boundary.0.groups=['top']"], "xmin"),
        (["boundary.0.velocity=[0, 1]"], "points through the wall"),
        (["boundary.0.pressure=1"], "takes no pressure"),
        (["boundary.0={groups=['xmin'], type='velocity', speed=1}"], "cannot be compressed"),
        (["boundary.0.velocity=['sin(t)', 0]", "time.end=steady"], "depends on t"),
        (["boundary.0.velocity=['1 / (y - 1)', 0]"], "boundary.0.velocity"),
        (["fluid.dynamic_viscosity=1"], "exclude each other"),
        (["lattice.velocities=D3Q19"], "the case has 2"),
        (["precision=double", "lattice.storage=half"], "16-bit"),
        (["obstacle.0={name='b', shape='sphere', center=[5, 5], radius=0.1}"], "meets no fluid cell"),
        (["obstacle.0={name='b', shape='sphere', radius=9}"], "no cell is fluid"),
        (["probe.0.points=[[2, 0.5]]"], "outside the domain"),
    ],
)
def test_refusals_name_the_cause(cpu, overrides, words):
    assert words in cpu.refusal(CAVITY, *overrides)


def test_a_table_in_time_drives_a_wall_in_any_units(cpu):
    table = "boundary.0.velocity=[{table='lid.csv'}, 0]"
    (cpu.folder / "lid.csv").write_text("speed (m/s);time (s)\n0;0\n0,5;1\n")
    tabled = cpu.results(CAVITY, table)["kinetic_energy_j"]["final"]
    assert tabled == approx(cpu.results(CAVITY, "boundary.0.velocity=['t / 2', 0]")["kinetic_energy_j"]["final"])
    (cpu.folder / "lid.csv").write_text("time (min),u (km/h)\n0,0\n1,108\n")
    assert cpu.results(CAVITY, table)["kinetic_energy_j"]["final"] == approx(tabled)
