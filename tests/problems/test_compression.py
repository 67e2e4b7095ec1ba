"""Compressed matrices give the answers of dense ones, in about as many iterations on every mesh."""

import meshio
import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
CUBE = """
problem = "electrostatics"
mesh = { shape = "box", min = [0, 0, 0], max = [1, 1, 1], size = 0.11 }
conductor = { name = "cube", potential = 1 }
"""
WIRES = """
problem = "electrostatics"
mesh = [
  { name = "a", shape = "box", min = [0, 0, 0], max = [4, 0.2, 0.2], size = 0.15 },
  { name = "b", shape = "box", min = [0, 0.3, 0], max = [4, 0.5, 0.2], size = 0.15 },
  { name = "c", shape = "sphere", center = [2, 2, 0], radius = 0.3, size = 0.15 },
  { name = "coat", shape = "sphere", center = [2, 2, 0], radius = 0.5, size = 0.2 },
]
conductor = [
  { name = "a", groups = ["a"], potential = 1 },
  { name = "b", groups = ["b"], charge = 0 },
  { name = "c", groups = ["c"], potential = -1 },
]
material = { groups = ["coat"], relative_permittivity = 4 }
probe = { name = "map", plane = { origin = [-1, -1, 0.25], u = [6, 0, 0], v = [0, 4, 0], count = 20 } }
"""
TUBE = """
problem = "acoustics"
frequency = 200
mesh = { shape = "box", min = [0, 0, 0], max = [2, 0.2, 0.2], size = 0.09 }
boundary = [{ groups = ["xmin"], type = "velocity", normal_velocity = "0.01 + 0.1 * y" }]
probe = { name = "p", line = { from = [0.1, 0.1, 0.3], to = [1.9, 0.1, 0.3], count = 4 } }
"""
INSIDE = ["side=interior", "probe.0.line={from=[0.1, 0.1, 0.1], to=[1.9, 0.1, 0.1], count=4}"]
BALL = """
problem = "acoustics"
frequency = 100
mesh = { shape = "sphere", radius = 1 }
source = [{ type = "plane-wave", direction = [0, 0, 1] }]
"""
COMPRESSED = "solver.compression=true"


def both_ways(fieldline, case, *overrides):
    summaries = [fieldline.summary(case, *overrides, f"solver.compression={each}") for each in ("true", "false")]
    assert [summary["method"]["compression"] for summary in summaries] == [True, False]
    return [summary["results"] for summary in summaries]


def distance(a, b):
    return np.linalg.norm(np.subtract(a, b)) / np.linalg.norm(b)


def test_the_capacitance_is_that_of_the_dense_matrix(every_device):
    found, dense = both_ways(every_device, CUBE)
    assert found["capacitance_f"][0][0] == approx(dense["capacitance_f"][0][0], rel=1e-4, abs=0)


@pytest.mark.parametrize("length", [100, 0.5, 0.02])
def test_screening(cpu, length):
    found, dense = both_ways(cpu, WIRES, "material=[]", f"medium.screening_length={length}")
    assert distance(found["capacitance_f"], dense["capacitance_f"]) < 1e-4


@pytest.mark.parametrize("overrides", [[], ["basis=linear", "solver.tolerance=1e-3"]])
def test_several_conductors_and_a_dielectric(cpu, overrides):
    found, dense = both_ways(cpu, WIRES, *overrides)
    tolerance = 1e-3 if overrides else 1e-4
    assert distance(found["capacitance_f"], dense["capacitance_f"]) < tolerance
    assert distance(found["probes"]["map"]["field_v_m"], dense["probes"]["map"]["field_v_m"]) < 3 * tolerance


@pytest.mark.parametrize(
    "overrides",
    [
        ["boundary.1={groups=['zmin'], type='soft'}", "boundary.2={groups=['ymin'], type='impedance', impedance=50}"],
        [*INSIDE, "boundary.1={groups=['xmax'], type='soft'}"],
        [*INSIDE, "frequency=1"],
    ],
)
def test_sound_is_that_of_the_dense_matrix(cpu, overrides):
    found, dense = (results["sweep"][0] for results in both_ways(cpu, TUBE, *overrides))
    assert distance(found["probes"]["p"]["pressure_pa"], dense["probes"]["p"]["pressure_pa"]) < 2e-4


def test_the_charge_on_each_triangle_is_free_of_noise(cpu):
    densities = []
    for tolerance in (1e-4, 1e-6):
        cpu.run(CUBE, COMPRESSED, "mesh.size=0.04", f"solver.tolerance={tolerance}")
        densities.append(meshio.read(cpu.out / "surface.vtu").cell_data["charge_density_c_m2"][0])
    assert densities[0] == approx(densities[1], rel=2e-3, abs=0)


def test_a_speck_beside_a_sphere_is_a_dipole_at_any_size(cpu):
    def field(size):
        parts = (
            "mesh=[{name='a', shape='sphere', radius=1, size=0.25},"
            f"{{name='b', shape='sphere', radius={size}, size={size / 4}, center=[1.5, 0, 0]}}]"
        )
        conductors = "conductor=[{name='a', groups=['a'], potential=1}, {name='b', groups=['b'], charge=0}]"
        probe = f"probe={{name='p', points=[[1.5, {1.5 * size}, 0]]}}"
        return cpu.results(CUBE, COMPRESSED, parts, conductors, probe)["probes"]["p"]["field_v_m"][0]

    assert field(1e-3) == approx([(1 - 1.5**-3) / 1.5**2, 0, 0], abs=3e-3)
    assert field(1e-6) == approx(field(1e-3), abs=1e-3)


@pytest.mark.parametrize(
    "overrides",
    [
        [*INSIDE, "boundary.1={groups=['zmax'], type='impedance', impedance=0.001}"],
        [*INSIDE, "boundary.1={groups=['zmax'], type='impedance', impedance=40}"],
        ["mesh.max=[0.7, 0.7, 0.01]"],
    ],
)
def test_yielding_walls_and_thin_plates_take_few_iterations(cpu, overrides):
    assert cpu.results(TUBE, COMPRESSED, *overrides)["sweep"][0]["iterations"] <= 35


def test_iterations_stay_flat_for_the_single_layer(cpu):
    counts = [cpu.results(CUBE, COMPRESSED, f"mesh.size={size}")["iterations"] for size in (0.13, 0.035)]
    assert counts[1] <= min(counts[0] + 4, 12)


def test_iterations_stay_flat_for_burton_miller(cpu):
    runs = [cpu.results(BALL, COMPRESSED, "solver.tolerance=1e-3", f"mesh.size={size}") for size in (0.3, 0.08)]
    counts = [run["sweep"][0]["iterations"] for run in runs]
    assert counts[1] <= min(counts[0] + 2, 9)


def test_the_size_decides_and_the_summary_says_so(cpu):
    small, large = (cpu.summary(CUBE, f"mesh.size={size}") for size in (0.2, 0.04))
    assert not small["method"]["compression"]
    assert large["method"]["compression"]
    assert large["method"]["matrix_bytes"] < 8 * large["size"]["unknowns"] ** 2 / 10
    assert large["results"]["capacitance_f"][0][0] == approx(7.351036e-11, rel=4e-4, abs=0)


def test_refusals_name_their_cause(cpu):
    assert "LU needs a dense matrix" in cpu.refusal(CUBE, COMPRESSED, "solver.method=lu")
    assert "solver.compression = true" in cpu.refusal(CUBE, "solver.compression=false", "mesh.size=0.002")
