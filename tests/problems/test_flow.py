"""Flows with known solutions."""

import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
CHANNEL = """
problem = "flow"
domain = { min = [0, 0], max = [0.04, 0.01], spacing = 0.000625, depth = 2 }
fluid = { density = 1000, dynamic_viscosity = 0.05 }
time = { end = "steady" }
probe = [{ name = "p", points = [[0.02, 0.005], [0.02, 0.0025], [0.02, 0]] }]
"""
PERIODIC = "domain.periodic=['x']"
INLET = "boundary.0={name='in', groups=['xmin'], type='velocity', speed=0.02, profile='parabolic'}"
OUTLET = "boundary.1={name='out', groups=['xmax'], type='pressure', pressure=1e5}"
VORTEX = """
problem = "flow"
precision = "double"
domain = { min = [0, 0], max = [6.283185307179586, 6.283185307179586], spacing = 0.19635, periodic = ["x", "y"] }
fluid = { density = 2, kinematic_viscosity = 0.05 }
initial = { velocity = ["sin(x) * cos(y)", "-cos(x) * sin(y)"], pressure = "(cos(2*x) + cos(2*y)) / 2" }
time = { end = 4 }
"""
PIPE = """
problem = "flow"
mesh = { shape = "cylinder", from = [0, 0, 0], to = [0.012, 0, 0], radius = 0.002 }
domain = { spacing = 0.00025 }
fluid = { density = 900, dynamic_viscosity = 0.02 }
boundary = [{ name = "in", groups = ["bottom"], type = "velocity", flow_rate = 1e-6, profile = "parabolic" },
            { name = "out", groups = ["top"], type = "pressure" }]
time = { end = "steady" }
"""


def along(results, axis=0):
    return [velocity[axis] for velocity in results["probes"]["p"]["velocity_m_per_s"]]


@pytest.mark.parametrize("forcing", ["guo", "exact-difference"])
def test_a_body_force_gives_poiseuilles_parabola(every_device, forcing):
    walls = "boundary.0={name='walls', type='wall'}"
    results = every_device.results(CHANNEL, PERIODIC, walls, "fluid.body_force=[100, 0]", f"lattice.forcing={forcing}")
    top = 100 * 0.01**2 / (8 * 0.05)
    assert along(results) == approx([top, 0.75 * top, 0], abs=5e-3 * top)
    assert results["boundaries"]["walls"]["force_n"] == approx([100 * 0.04 * 0.01 * 2, 0], abs=4e-5)


def test_walls_lie_at_their_place_where_the_spacing_does_not_divide_the_gap(cpu):
    results = cpu.results(
        CHANNEL, PERIODIC, "gravity=[0.1, 0]", "domain.max=[0.04, 0.0103]", "probe.0.points=[[0, 0.00515]]"
    )
    assert along(results) == approx([100 * 0.0103**2 / (8 * 0.05)], rel=6e-3)


def test_an_inlet_gives_poiseuilles_pressure_drop(every_device):
    results = every_device.results(CHANNEL, INLET, OUTLET)
    inlet, outlet = results["boundaries"]["in"], results["boundaries"]["out"]
    drop = 12 * 0.05 * 0.02 * 0.04 / 0.01**2
    assert [inlet["pressure_pa"] - 1e5, outlet["pressure_pa"] - 1e5] == approx([drop, 0], abs=0.01 * drop)
    assert [inlet["flow_rate_m3_per_s"], outlet["flow_rate_m3_per_s"]] == approx([4e-4, -4e-4], rel=1e-3)
    assert inlet["area_m2"] == approx(0.02)
    assert results["probes"]["p"]["pressure_pa"] == approx([1e5 + drop / 2] * 3, abs=0.01 * drop)


@pytest.mark.parametrize("viscosity", [0.05, 0.003])
def test_two_pressures_give_poiseuilles_flow_rate(cpu, viscosity):
    drop = 12 * viscosity * 0.02 * 0.04 / 0.01**2
    inlet = f"boundary.0={{name='in', groups=['xmin'], type='pressure', pressure={1e5 + drop}}}"
    results = cpu.results(CHANNEL, inlet, OUTLET, f"fluid.dynamic_viscosity={viscosity}")
    assert results["boundaries"]["in"]["flow_rate_m3_per_s"] == approx(4e-4, rel=0.01)


def test_a_slip_wall_is_the_middle_of_a_channel(every_device):
    results = every_device.results(
        CHANNEL, PERIODIC, "fluid.body_force=[10, 0]", "boundary.0={groups=['ymin'], type='slip'}"
    )
    top = 10 * 0.02**2 / (8 * 0.05)
    assert along(results) == approx([0.75 * top, 0.9375 * top, top], rel=3e-3)


@pytest.mark.parametrize("corner", [[0.04, 0.01], [0.0402, 0.0098]])  # the second has the walls nearer than the ends
def test_a_uniform_stream_passes_slip_walls_unchanged(cpu, corner):
    sides = "boundary.2={groups=['ymin', 'ymax'], type='slip'}"
    results = cpu.results(CHANNEL, INLET, OUTLET, "boundary.0.profile=uniform", sides, f"domain.max={corner}")
    assert [*along(results), results["highest_speed_m_per_s"]] == approx([0.02] * 4, rel=1e-3)


def test_an_oscillating_wall_gives_stokes_layer(cpu):
    wall = "boundary.0={groups=['ymin'], type='wall', velocity=['0.01 * sin(4 * pi * t)', 0]}"
    results = cpu.results(CHANNEL, PERIODIC, wall, "time={end=2.125, average_from=1.625}")
    k, y = np.sqrt(4j * np.pi / 5e-5), np.array([0.005, 0.0025, 0])
    amplitude = 0.01 * np.sinh(k * (0.01 - y)) / np.sinh(k * 0.01)
    assert along(results) == approx((amplitude * np.exp(4j * np.pi * 2.125)).imag, abs=1.5e-4)
    assert along(results["max"]) == approx(abs(amplitude), abs=1.5e-4)
    assert along(results["mean"]) == approx([0, 0, 0], abs=2e-5)


def test_a_pulsing_force_gives_womersleys_flow(cpu):
    results = cpu.results(CHANNEL, PERIODIC, "fluid.body_force=['100 * cos(4 * pi * t)', 0]", "time={end=2.1}")
    k, y = np.sqrt(4j * np.pi / 5e-5), np.array([0, 0.0025, 0.005])
    exact = 0.1 / (4j * np.pi) * (1 - np.cosh(k * y) / np.cosh(k * 0.005)) * np.exp(4j * np.pi * 2.1)
    assert along(results) == approx(exact.real, abs=1e-4)


def test_a_force_that_varies_in_space_gives_kolmogorovs_flow(every_device):
    force = "fluid.body_force=['100 * sin(2 * pi * y / 0.01)', 0]"
    results = every_device.results(CHANNEL, "domain.periodic=['x', 'y']", "domain.spacing=0.0003125", force)
    assert along(results) == approx([0, 100 / 0.05 * (0.01 / (2 * np.pi)) ** 2, 0], abs=5e-5)


@pytest.mark.parametrize("collision", ["bgk", "trt", "mrt", "regularized", "entropic", "cumulant"])
def test_the_taylor_green_vortex_converges_at_second_order(cpu, collision):
    def error(cells):
        cpu.run(
            VORTEX,
            f"domain.spacing={2 * np.pi / cells}",
            f"time.step={16 / cells**2}",
            f"lattice.collision={collision}",
        )
        x = (np.arange(cells) + 0.5) * 2 * np.pi / cells
        exact = np.exp(-0.4) * np.outer(np.cos(x), np.sin(x))
        return np.linalg.norm(cpu.grid("flow.vti")[0]["velocity_m_per_s"][0, :, :, 0] - exact) / np.linalg.norm(exact)

    coarse, fine = error(32), error(64)
    assert fine < 3e-3
    assert np.log2(coarse / fine) == approx(2, abs=0.2)


@pytest.mark.parametrize("option", ["velocities=D3Q15", "velocities=D3Q19", "velocities=D3Q27", "storage=half"])
def test_a_beltrami_flow_decays_on_every_lattice(cpu, option):
    side = 2 * np.pi
    box = f"domain={{min=[0, 0, 0], max=[{side}, {side}, {side}], spacing={side / 24}, periodic=['x', 'y', 'z']}}"
    start = "initial={velocity=['sin(z)+cos(y)', 'sin(x)+cos(z)', 'sin(y)+cos(x)'], pressure='-2*(sin(z)*cos(y)+sin(x)*cos(z)+sin(y)*cos(x))'}"
    energy = cpu.results(VORTEX, box, start, "precision=single", "time.end=2", f"lattice.{option}")["kinetic_energy_j"]
    assert energy["initial"] == approx(3 * side**3, rel=1e-3)
    assert energy["final"] / energy["initial"] == approx(np.exp(-0.2), rel=0.017)


def test_the_torque_between_two_cylinders_converges_at_second_order(cpu):
    case = """
    problem = "flow"
    precision = "double"
    domain = { min = [-1.1, -1.1], max = [1.1, 1.1], spacing = 0.1 }
    mesh = { shape = "cylinder", from = [0, 0, -1], to = [0, 0, 1], radius = 1, size = 0.05 }
    fluid = { density = 3, kinematic_viscosity = 1 }
    obstacle = [{ name = "rotor", shape = "sphere", radius = 0.5, velocity = ["-y", "x"] }]
    time = { end = "steady", tolerance = 1e-6 }
    """
    exact = -4 * np.pi * 3 * 0.25 / 0.75
    errors = [
        abs(cpu.results(case, f"domain.spacing={spacing}")["obstacles"]["rotor"]["torque_n_m"] / exact - 1)
        for spacing in (0.1, 0.025)
    ]
    assert errors[1] < 2e-3
    assert np.log(errors[0] / errors[1]) / np.log(4) > 1.5


def test_a_cylinder_has_the_forces_of_schaefer_and_turek(cpu):
    case = """
    problem = "flow"
    domain = { min = [0, 0], max = [1.1, 0.41], spacing = 0.005 }
    fluid = { density = 1, kinematic_viscosity = 1e-3 }
    boundary = [{ groups = ["xmin"], type = "velocity", velocity = ["1.2 * y * (0.41 - y) / 0.41^2", 0] },
                { groups = ["xmax"], type = "pressure" }]
    obstacle = [{ name = "c", shape = "sphere", center = [0.2, 0.2], radius = 0.05 }]
    probe = [{ name = "p", points = [[0.15, 0.2], [0.25, 0.2]] }]
    time = { end = "steady", tolerance = 1e-3 }
    """
    summary = cpu.summary(case)
    cylinder, (front, back) = summary["results"]["obstacles"]["c"], summary["results"]["probes"]["p"]["pressure_pa"]
    assert cylinder["drag_coefficient"] == approx(5.5795, rel=5e-3)
    assert cylinder["lift_coefficient"] == approx(0.0106, abs=1e-3)
    assert front - back == approx(0.1175, rel=0.015)
    assert summary["method"]["reynolds"] == approx(20, rel=1e-3)


@pytest.mark.parametrize("end", ["[0.012, 0, 0]", "[0.008, 0.008, 0.004]"])
def test_a_pipe_in_any_direction_has_the_drop_of_hagen_and_poiseuille(cpu, end):
    openings = cpu.results(PIPE, f"mesh.to={end}")["boundaries"]
    drop = 8 * 0.02 * 0.012 * 1e-6 / (np.pi * 0.002**4)
    assert [openings["in"]["pressure_pa"], openings["out"]["pressure_pa"]] == approx([drop, 0], abs=0.03 * drop)
    assert [openings[name]["flow_rate_m3_per_s"] for name in ("in", "out")] == approx([1e-6, -1e-6], rel=5e-3)
    assert openings["out"]["area_m2"] == approx(np.pi * 0.002**2, rel=0.05)


def test_a_periodic_pipe_carries_its_flow(cpu):
    results = cpu.results(PIPE, "boundary=[]", "mesh.to=[0.001, 0, 0]", PERIODIC, "fluid.body_force=[1000, 0, 0]")
    assert results["highest_speed_m_per_s"] == approx(1000 * 0.002**2 / (4 * 0.02), rel=0.015)


def test_a_body_in_still_water_feels_archimedes_force(cpu):
    body = "obstacle.0={name='b', shape='sphere', center=[0.03, 0.005], radius=0.003}"
    results = cpu.results(CHANNEL, "gravity=[0, -10]", body)
    assert results["obstacles"]["b"]["force_n"] == approx([0, 1e4 * np.pi * 0.003**2 * 2], abs=5e-3)
    assert results["probes"]["p"]["pressure_pa"] == approx([0, 25, 50], abs=1e-6)
    assert results["highest_speed_m_per_s"] == 0


def test_a_plate_thinner_than_a_cell_parts_a_channel_in_two(cpu):
    plate = "obstacle.0={name='plate', shape='box', min=[-1, 0.00509], max=[1, 0.00511]}"
    results = cpu.results(CHANNEL, PERIODIC, plate, "fluid.body_force=[100, 0]", "domain.spacing=0.0003125")
    assert along(results)[1] == approx(100 * 0.0025 * (0.00509 - 0.0025) / (2 * 0.05), rel=0.015)
    assert results["obstacles"]["plate"]["force_n"][0] == approx(100 * 0.04 * 0.01, rel=0.01)


def test_an_outflow_does_not_ring(cpu):
    def swing(*more):
        sudden = ("boundary.0.profile=uniform", "boundary.2={groups=['ymin', 'ymax'], type='slip'}")
        results = cpu.results(CHANNEL, INLET, OUTLET, *sudden, "time={end=2, average_from=1.5, ramp=0.02}", *more)
        return (along(results["max"])[0] - along(results["min"])[0]) / 0.02

    assert swing() < 0.01
    assert swing("boundary.1.type=outflow") < 0.01


def test_a_jet_that_outgrows_the_estimate_starts_again_with_a_shorter_step(cpu):
    gate = "obstacle.0={name='gate', shape='box', min=[0.01, 0.0025], max=[0.0125, 0.02]}"
    summary = cpu.summary(CHANNEL, INLET, OUTLET, gate, "boundary.0.speed=0.05", "boundary.0.profile=uniform")
    assert summary["method"]["restarts"] >= 1
    assert summary["method"]["peak_mach"] < 0.3
    assert summary["results"]["boundaries"]["out"]["flow_rate_m3_per_s"] == approx(-1e-3, rel=2e-3)


@pytest.mark.parametrize("collision", [None, "entropic"])
def test_a_wake_at_a_reynolds_number_of_a_million_stays_stable(cpu, collision):
    body = "obstacle.0={name='b', shape='box', min=[0.009, 0.004], max=[0.011, 0.0061]}"
    choice = [f"lattice={{collision='{collision}', smagorinsky=0.12}}"] if collision else []
    flow = (INLET, OUTLET, "boundary.1.type=outflow", "boundary.0.profile=uniform", "fluid.dynamic_viscosity=4e-8")
    summary = cpu.summary(CHANNEL, *flow, body, "domain.spacing=0.00025", "time={end=4, average_from=2}", *choice)
    assert 1 < summary["results"]["mean"]["obstacles"]["b"]["drag_coefficient"] < 5
    assert ("eddy viscosity" in str(summary["warnings"])) == (collision is None)


def test_a_symmetric_wake_begins_to_shed_soon(cpu):
    case = """
    problem = "flow"
    domain = { min = [-6, -6], max = [14, 6], spacing = 0.1 }
    fluid = { density = 1, kinematic_viscosity = 0.01 }
    boundary = [{ type = "slip" }, { groups = ["xmin"], type = "velocity", speed = 1 }, { groups = ["xmax"], type = "outflow" }]
    obstacle = [{ name = "c", shape = "sphere", radius = 0.5 }]
    time = { end = 100, average_from = 70 }
    """
    results = cpu.results(case)
    assert results["obstacles"]["c"]["strouhal"] == approx(0.175, abs=0.008)
    assert results["min"]["obstacles"]["c"]["lift_coefficient"] == approx(-0.35, abs=0.06)


def test_the_force_does_not_alternate_between_steps(cpu):
    body = "obstacle.0={name='b', shape='sphere', center=[0.01, 0.005], radius=0.0015}"
    flow = (INLET, OUTLET, body, "fluid.dynamic_viscosity=1e-6", "domain.spacing=0.0002")
    even, odd = (cpu.results(CHANNEL, *flow, f"time={{steps={n}, ramp=0.3}}")["obstacles"]["b"] for n in (6000, 6001))
    assert odd["drag_coefficient"] == approx(even["drag_coefficient"], rel=0.02)


def test_a_free_stream_on_several_faces_is_the_reference_speed(cpu):
    stream = "boundary.0={groups=['xmin', 'ymin', 'ymax'], type='velocity', velocity=[0.04, 0.03]}"
    body = "obstacle.0={name='b', shape='sphere', center=[0.01, 0.005], radius=0.002}"
    results = cpu.results(CHANNEL, stream, OUTLET, body, "time={steps=2}")
    assert results["obstacles"]["b"]["reference"]["speed_m_per_s"] == approx(0.05)


def test_a_long_narrow_channel_follows_its_inlet_at_once(cpu):
    long = ("domain={min=[0, 0], max=[0.8, 0.01], spacing=0.00125}", "boundary.0.speed=0.002", "time.end=12")
    openings = cpu.results(CHANNEL, INLET, OUTLET, *long)["boundaries"]
    assert openings["in"]["pressure_pa"] - 1e5 == approx(12 * 0.05 * 0.002 * 0.8 / 0.01**2, rel=0.02)
    assert openings["out"]["flow_rate_m3_per_s"] == approx(-2e-5, rel=0.025)


@pytest.mark.parametrize("kind", ["pressure", "outflow"])
def test_a_column_of_fluid_obeys_newton(cpu, kind):
    column = (OUTLET, f"boundary.1.type={kind}", "boundary.2={groups=['ymin', 'ymax'], type='slip'}")
    pushed = cpu.results(
        CHANNEL, "boundary.0={groups=['xmin'], type='pressure', pressure=100001}", *column, "time.end=1"
    )
    assert pushed["mean_velocity_m_per_s"][0] == approx(1 / 40, rel=0.01)
    pumped = cpu.results(
        CHANNEL,
        "boundary.0={name='in', groups=['xmin'], type='velocity', speed='0.01 * sin(2 * pi * t)'}",
        *column,
        "time.end=2.125",
    )
    amplitude = 40 * 0.01 * 2 * np.pi
    assert pumped["boundaries"]["in"]["pressure_pa"] - 1e5 == approx(amplitude / np.sqrt(2), abs=0.05 * amplitude)


def test_two_outlets_share_the_flow_alike_in_steady_and_transient_runs(cpu):
    side = "boundary.2={name='side', groups=['ymax'], type='pressure', pressure=1e5}"
    steady, late = (
        cpu.results(CHANNEL, INLET, OUTLET, side, "domain.max=[0.02, 0.01]", f"time.end={end}")["boundaries"]["out"]
        for end in ("steady", 8)
    )
    assert steady["flow_rate_m3_per_s"] == approx(late["flow_rate_m3_per_s"], rel=0.01)


def test_gravity_along_an_outlet_changes_only_the_pressure(cpu):
    results = cpu.results(CHANNEL, INLET, OUTLET, "gravity=[0, -10]")
    assert results["highest_speed_m_per_s"] == approx(0.03, rel=0.02)
    assert np.diff(results["probes"]["p"]["pressure_pa"]) == approx([25, 25], abs=0.01)


def test_an_inflow_without_a_way_out_is_no_result(cpu):
    gate = "obstacle.0={name='gate', shape='box', min=[0.02, -1], max=[0.025, 1]}"
    assert "no way to an outlet" in cpu.refusal(CHANNEL, INLET, OUTLET, gate, status=3)
    assert "miss their balance" in cpu.run(CHANNEL, INLET, OUTLET, gate, "time.end=1").stderr


@pytest.mark.parametrize(("storage", "gain"), [("full", 3e-9), ("half", 3e-5)])
def test_rounding_swallows_no_force(every_device, storage, gain):
    """Each step adds `gain` of the speed, which is far less than its last digit."""
    case = f"""
    problem = "flow"
    domain = {{ min = [0, 0], max = [16, 16], spacing = 1, periodic = ["x", "y"] }}
    fluid = {{ density = 1, kinematic_viscosity = 0.05, body_force = [{0.04 * gain}, 0] }}
    initial.velocity = ["0.04 + 1e-3 * sin(pi * y / 8) * sin(pi * x / 8)", "1e-3 * cos(pi * y / 8) * cos(pi * x / 8)"]
    lattice.storage = "{storage}"
    time = {{ step = 1, steps = 20000 }}
    """
    speed = every_device.results(case)["mean_velocity_m_per_s"][0]
    assert speed / 0.04 - 1 == approx(20000 * gain, rel=0.25)


@pytest.mark.parametrize("slant", [0, 0.1])
def test_a_pressure_beside_a_free_stream_leaves_it_uniform(every_device, slant):
    case = f"""
    problem = "flow"
    domain = {{ min = [0, 0], max = [12, 8], spacing = 0.25 }}
    fluid = {{ density = 1, kinematic_viscosity = 0.01 }}
    boundary = [{{ name = "sides", type = "pressure" }}, {{ name = "out", groups = ["xmax"], type = "pressure" }},
                {{ groups = ["xmin"], type = "velocity", velocity = [1, {slant}] }}]
    probe = [{{ name = "p", points = [[1, 4], [6, 0.2], [11, 0.2], [6, 7.8], [11, 7.8]] }}]
    time.end = 100
    """
    results = every_device.results(case)
    assert results["probes"]["p"]["velocity_m_per_s"] == approx(np.array([[1, slant]] * 5), abs=6e-3)
    assert results["probes"]["p"]["pressure_pa"] == approx([0] * 5, abs=3e-3)
    assert results["boundaries"]["out"]["flow_rate_m3_per_s"] == approx(-8, rel=4e-3)
