"""Means over time, vortex fields, and the loads on surfaces."""

import math

import meshio
import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
# All the fluid swings as one, with u = 1 + sin(t) / 2.
SWING = """
problem = "flow"
domain = { min = [0, 0], max = [16, 16], spacing = 1, periodic = ["x", "y"] }
fluid = { density = 1, kinematic_viscosity = 0.1, body_force = ["cos(t) / 2", 0] }
initial.velocity = [1, 0]
time = { end = 18.85, average_from = 6.283 }
"""
VORTICES = """
problem = "flow"
domain = { min = [0, 0, 0], max = [1, 1, 1], spacing = 0.025, periodic = ["x", "y", "z"] }
fluid = { density = 1, kinematic_viscosity = 0.01 }
initial.velocity = [0, "sin(2 * pi * y) * cos(2 * pi * z)", "-cos(2 * pi * y) * sin(2 * pi * z)"]
time = { steps = 1, step = 1e-6 }
output.fields = ["vorticity", "q"]
"""
# In Stokes flow, a ball that turns at the rate w bears the shear stress 3 mu w sin(theta).
SPINNING = """
problem = "flow"
domain = { min = [-4, -4, -4], max = [4, 4, 4], spacing = 0.25 }
fluid = { density = 2, kinematic_viscosity = 1 }
gravity = [0, 0, -1]
obstacle = [{ name = "ball", shape = "sphere", radius = 1, velocity = ["-0.01 * y", "0.01 * x", 0] }]
time = { end = "steady", tolerance = 1e-3 }
"""


def test_means_and_their_scatter(every_device):
    every_device.run(SWING)
    mean, scatter = (every_device.grid(f"flow-{name}.vti")[0]["velocity_m_per_s"] for name in ("mean", "rms"))
    assert mean[..., 0] == approx(1, abs=5e-3)
    assert scatter[..., 0] == approx(math.sqrt(0.125), rel=0.01)
    assert scatter[..., 1] == approx(0, abs=1e-6)


def test_vorticity_and_q(cpu):
    cpu.run(VORTICES)
    arrays, _ = cpu.grid("flow.vti")
    z, y, _ = 2 * math.pi * (np.indices((40, 40, 40)) + 0.5) / 40
    assert arrays["vorticity_per_s"][..., 0] == approx(4 * math.pi * np.sin(y) * np.sin(z), abs=0.2)
    assert arrays["vorticity_per_s"][..., 1:] == approx(0, abs=1e-3)
    exact = 4 * math.pi**2 * ((np.sin(y) * np.sin(z)) ** 2 - (np.cos(y) * np.cos(z)) ** 2)
    assert arrays["q_per_s2"][..., 0] == approx(exact, abs=1.2)


def test_the_pressure_and_the_shear_on_a_spinning_ball(cpu):
    ball = cpu.results(SPINNING, "domain.spacing=0.125")["obstacles"]["ball"]
    surface = meshio.read(cpu.out / "surface.vtu")
    x, y, z = surface.points[surface.cells[0].data].mean(1).T
    assert surface.cell_data["pressure_pa"][0].ravel() == approx(-2 * z, abs=0.25)
    shear = 3 * 2 * 0.01 * np.array([y, -x, 0 * z]).T
    assert np.linalg.norm(surface.cell_data["shear_stress_pa"][0] - shear) < 0.12 * np.linalg.norm(shear)
    assert ball["pressure_force_n"] == approx([0, 0, 2 * 4 / 3 * math.pi], abs=0.1)
    assert ball["friction_force_n"] == approx([0, 0, 0], abs=0.01)  # the stress sums to 0.6 N without its direction


@pytest.mark.parametrize("thickness", [0, 0.1])
def test_a_plate_along_a_flow_bears_only_friction(cpu, thickness):
    case = f"""
    problem = "flow"
    domain = {{ min = [0, 0], max = [0.4, 1], spacing = 0.025, periodic = ["x", "y"] }}
    fluid = {{ density = 3, kinematic_viscosity = 1, body_force = [2, 0] }}
    obstacle = [{{ name = "plate", shape = "box", min = [-1, 0.41], max = [1, {0.41 + thickness}] }}]
    time.end = "steady"
    """
    plate = cpu.results(case)["obstacles"]["plate"]
    assert plate["friction_force_n"] == approx([2 * 0.4 * (1 - thickness), 0], abs=0.01)
    assert plate["pressure_force_n"] == approx([0, 0], abs=0.01)
