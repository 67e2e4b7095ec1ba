"""Two phases against exact solutions. Where a cell and a step are 1, SI and lattice units agree."""

import csv

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq

AS_MESHED = True
FIELD, FREE, TWO, VAPOUR = "phase-field", "free-energy", "shan-chen", "shan-chen-liquid-vapour"


def case(model, rest, region, viscosities=(0.1, 0.1), second=""):
    densities = (0.12, 1.89) if model == VAPOUR else (1, 1)
    first, other = (f"density = {d}, kinematic_viscosity = {v}" for d, v in zip(densities, viscosities, strict=True))
    return f"""
problem = "two-phase"
model = "{model}"
{"surface_tension = 0.02" if model in (FIELD, FREE) else ""}
phase = [{{ name = "a", {first} }}, {{ name = "b", {other}, region = [{region}]{second} }}]
{rest}
"""


def ball(center, radius):
    return f'{{ shape = "sphere", center = {center}, radius = {radius} }}'


def box(low, high):
    return f'{{ shape = "box", min = {low}, max = {high} }}'


def jump(results):
    return results["phases"]["b"]["mean_pressure_pa"] - results["phases"]["a"]["mean_pressure_pa"]


def history(run, column):
    with open(run.out / "history.csv") as file:
        return np.array([float(row[column]) for row in csv.DictReader(file)])


@pytest.mark.parametrize("model, tolerance", [(FIELD, 0.005), (FREE, 0.005), (TWO, 0.04), (VAPOUR, 0.02)])
def test_laplace_s_law_holds_over_several_radii(cpu, model, tolerance):
    rest = """
domain = { min = [0, 0], max = [80, 80], spacing = 1, periodic = ["x", "y"] }
time = { step = 1, steps = 6000 }
probe = [{ name = "p", points = [[40, 40], [0, 0]] }]
"""
    curvatures, products = [], []
    for radius in (12, 18, 28):
        summary = cpu.summary(case(model, rest, ball([40.3, 40.1], radius)))
        results = summary["results"]
        inside, outside = results["probes"]["p"]["pressure_pa"]
        curvatures.append(np.sqrt(np.pi / results["phases"]["b"]["volume_m3"]))
        products.append((inside - outside) / curvatures[-1] / summary["method"]["surface_tension_n_per_m"])
        assert 1 / curvatures[-1] == approx(radius, rel=0.01 if model in (FIELD, FREE) else 0.06)
        assert (
            results["spurious_velocity_m_per_s"]
            == results["highest_speed_m_per_s"]
            < (1e-5 if model in (FIELD, FREE) else 0.01)
        )
        assert abs(results["mass_drift"]) < 1e-6
    assert products == approx([1, 1, 1], abs=0.08)
    # Without the term in the curvature, it is the tension of the flat interface.
    assert np.polyfit(curvatures, products, 1)[1] == approx(1, abs=tolerance)


@pytest.mark.parametrize("model", [FIELD, FREE])
def test_a_sphere_between_mirrors_has_twice_the_pressure_in_si_units(every_device, model):
    results = every_device.results(
        """
problem = "two-phase"
surface_tension = 0.03
domain = { min = [0, 0, 0], max = [1e-4, 1e-4, 1e-4], spacing = 5e-6 }
boundary = [{ type = "slip" }]
time = { steps = 600 }
[[phase]]
name = "a"
density = 1000
dynamic_viscosity = 4e-3
[[phase]]
name = "b"
density = 900
dynamic_viscosity = 8e-3
region = [{ shape = "sphere", center = [0, 0, 0], radius = 7e-5 }]
""",
        f"model={model}",
    )
    drop = results["phases"]["b"]
    assert jump(results) == approx(2 * 0.03 / 7e-5, rel=0.03)
    assert drop["volume_m3"] == approx(np.pi / 6 * 7e-5**3, rel=0.025)
    assert drop["max_m"] == approx([7e-5] * 3, rel=0.015 if model == FIELD else 0.01)
    assert drop["min_m"] == approx([0] * 3, abs=1e-12)
    assert drop["bodies"] == 1


@pytest.mark.parametrize("model, tolerance", [(FIELD, 1), (FREE, 1), (TWO, 4), (VAPOUR, 4)])
@pytest.mark.parametrize("given, angle", [("b = 60", 60), ("a = 60", 120)])
def test_a_drop_on_a_wall_takes_its_contact_angle(cpu, model, tolerance, given, angle):
    rest = f"""
domain = {{ min = [0, 0], max = [48, 36], spacing = 1 }}
boundary = [{{ type = "slip" }}, {{ groups = ["ymin"], type = "wall", contact_angle = {{ {given} }} }}]
time = {{ step = 1, steps = 20000 }}
"""
    drop = cpu.results(case(model, rest, ball([0, 0], 20)))["phases"]["b"]
    shape = 2 * drop["volume_m3"] / drop["max_m"][1] ** 2
    found = brentq(lambda t: (t - np.sin(t) * np.cos(t)) / (1 - np.cos(t)) ** 2 - shape, 0.1, 3)
    assert np.degrees(found) == approx(angle, abs=tolerance)


@pytest.mark.parametrize("model", [FIELD, FREE])
@pytest.mark.parametrize("is_image", [False, True])
def test_a_round_tube_has_the_capillary_pressure_of_its_true_wall(cpu, model, is_image):
    y, z = np.mgrid[:24, :24] - 11.5
    np.repeat((np.hypot(y, z) < 10.2)[:, :, None], 48, 2).astype("u1").tofile(cpu.folder / "tube.raw")
    rest = "contact_angle = { b = 40 }\ntime = { step = 1, steps = 1200 }\n" + (
        'image = { file = "tube.raw", dimensions = [48, 24, 24], voxel = 1, pore = 1 }\ndomain = { periodic = ["x"] }'
        if is_image
        else 'mesh = { shape = "cylinder", from = [0, 0, 0], to = [48, 0, 0], radius = 10.2 }\n'
        'domain = { spacing = 1, periodic = ["x"] }'
    )
    results = cpu.results(case(model, rest, box([12, -40, -40], [36, 40, 40])))
    assert -jump(results) == approx(2 * 0.02 * np.cos(np.radians(40)) / 10.2, rel=0.05)


@pytest.mark.parametrize("model", [FIELD, FREE, TWO])
@pytest.mark.parametrize("outer, inner", [(1, 1), (0, 1)])
def test_layers_at_a_viscosity_ratio_of_ten_have_their_parabolas(cpu, model, outer, inner):
    rest = """
domain = { min = [0, -32], max = [4, 32], spacing = 1, periodic = ["x"] }
time = { step = 1, end = "steady" }
precision = "double"
"""
    text = case(model, rest, box([0, -16], [4, 16]), (0.3, 0.03), f", body_force = [{inner}e-6, 0]")
    cpu.results(text, f"phase.0.body_force=[{outer}e-6, 0]")
    y = abs(np.arange(64) - 31.5)
    far = np.maximum(y, 16)
    exact = ((inner - outer) * 16 * (32 - far) + outer * (32**2 - far**2) / 2) / 0.3
    exact = 1e-6 * (exact + inner * (16**2 - np.minimum(y, 16) ** 2) / 2 / 0.03)
    found = cpu.grid("two-phase.vti")[0]["velocity_m_per_s"][0, :, 0, 0]
    assert np.linalg.norm(found - exact) < 0.015 * np.linalg.norm(exact)


@pytest.mark.parametrize("model", [FIELD, FREE, TWO])
def test_a_slit_fills_by_washburn_s_law(cpu, model):
    def share_of_rate(length):
        rest = f"""
domain = {{ min = [0, 0], max = [{length}, 8], spacing = 1 }}
contact_angle = {{ b = 60 }}
boundary = [{{ groups = ["xmin"], type = "pressure", phase = "b" }}, {{ groups = ["xmax"], type = "pressure" }},
            {{ groups = ["ymax"], type = "slip" }}]
time = {{ step = 1, steps = 30000 }}
"""
        summary = cpu.summary(case(model, rest, box([-5, -5], [length / 4, 15]), (0.03, 0.3)))
        time, front = history(cpu, "time_s")[40:], history(cpu, "phases.b.volume_m3")[40:] / 8
        assert front[-1] > front[0] + 5
        work = 0.3 * front**2 / 2 + 0.03 * (length * front - front**2 / 2)
        drive = summary["method"]["surface_tension_n_per_m"] * 0.5 * 16 / 6
        assert np.corrcoef(time, work)[0, 1] > 0.9995
        return np.polyfit(time, work, 1)[0] / drive

    # The friction at the meniscus counts less in a longer column.
    short, long = share_of_rate(200), share_of_rate(800)
    assert 0.7 < short < long < 1
    assert long > 0.9


@pytest.mark.parametrize("model", [FIELD, FREE])
def test_a_heavy_layer_at_rest_has_its_hydrostatic_pressure(cpu, model):
    rest = """
domain = { min = [0, 0], max = [4, 64], spacing = 1, periodic = ["x"] }
gravity = [0, -2e-4]
time = { step = 1, steps = 20000 }
probe = [{ name = "p", points = [[2, 4], [2, 20], [2, 60]] }]
"""
    probe = cpu.results(case(model, rest, box([0, 0], [4, 32])), "phase.1.density=1.2")["probes"]["p"]
    assert -np.diff(probe["pressure_pa"]) == approx(2e-4 * np.array([1.2 * 16, 1.2 * 12 + 28]), rel=0.01)
    assert probe["density_kg_per_m3"] == approx([1.2, 1.2, 1], abs=2e-3)


@pytest.mark.parametrize("model", [FIELD, FREE, TWO])
def test_an_inlet_injects_its_phase_and_both_leave(cpu, model):
    rest = """
domain = { min = [0, 0], max = [80, 24], spacing = 1 }
boundary = [{ name = "in", groups = ["xmin"], type = "velocity", flow_rate = 0.24, profile = "parabolic", phase = "b" },
            { name = "out", groups = ["xmax"], type = "outflow" }]
time = { step = 1, steps = 10000, ramp = 1000 }
"""
    results = cpu.results(case(model, rest, box([0, 0], [10, 24])))
    inlet, outlet = (results["boundaries"][name]["phases"] for name in ("in", "out"))
    assert inlet["b"] == approx({"flow_rate_m3_per_s": 0.24, "volume_m3": 0.24 * 9500}, rel=1e-3)
    assert inlet["a"]["volume_m3"] == approx(0, abs=1e-3)
    assert max(outlet["a"]["volume_m3"], outlet["b"]["volume_m3"]) < -300
    assert results["boundaries"]["in"]["pressure_pa"] == approx(12 * 0.1 * 0.24 * 80 / 24**3, rel=0.03)
    for name, phase in results["phases"].items():
        entered = inlet[name]["volume_m3"] + outlet[name]["volume_m3"]
        assert phase["volume_m3"] - phase["initial_volume_m3"] == approx(entered, rel=0.03)
        assert abs(phase["mass_drift"]) < 2e-6


@pytest.mark.parametrize("model", [FIELD, FREE, TWO, VAPOUR])
def test_pressures_drive_the_second_phase_alone_as_poiseuille_says(cpu, model):
    rest = """
domain = { min = [0, 0], max = [60, 16], spacing = 1 }
boundary = [{ groups = ["xmin"], type = "pressure", pressure = 1e-3 }, { groups = ["xmax"], type = "pressure" }]
time = { step = 1, end = "steady" }
"""
    results = cpu.results(case(model, rest, box([-5, -5], [70, 20])))
    exact = 1e-3 * 16**3 / (12 * 60 * 0.1 * (1.89 if model == VAPOUR else 1))
    assert results["boundaries"]["xmin"]["flow_rate_m3_per_s"] == approx(exact, rel=0.015)
    assert results["phases"]["a"]["max_m"] == [None, None]


@pytest.mark.parametrize(
    "forcing, time", [("guo", 0.8), ("exact-difference", 0.8), ("velocity-shift", 0.8), ("velocity-shift", 1.2)]
)
def test_a_liquid_and_its_vapour_coexist_where_their_forcing_says(cpu, forcing, time):
    """The forcing's share of F^2 / rho enters the balance of the pressure along the normal, which is solved here."""
    share = {"guo": 0, "exact-difference": 0.25, "velocity-shift": (time - 0.5) ** 2}[forcing]

    def imbalance(vapour):
        def psi(density):
            return -np.expm1(-density)

        pressure = vapour / 3 - 5 / 6 * psi(vapour) ** 2
        liquid = brentq(lambda density: density / 3 - 5 / 6 * psi(density) ** 2 - pressure, 1.5, 3)
        density = np.linspace(vapour, liquid, 4000)
        weight = np.exp(-density) / psi(density)
        weight *= np.exp(
            -np.cumsum(40 / 3 * share * psi(density) * np.exp(-density) / density) * (density[1] - density[0])
        )
        return np.sum((pressure - density / 3 + 5 / 6 * psi(density) ** 2) * weight), liquid

    vapour = brentq(lambda density: imbalance(density)[0], 0.1, 0.25)
    rest = f"""
domain = {{ min = [0, 0], max = [64, 2], spacing = 1, periodic = ["x", "y"] }}
lattice = {{ collision = "bgk", forcing = "{forcing}" }}
time = {{ step = 1, steps = 10000 }}
probe = [{{ name = "p", points = [[0, 1], [32, 1]] }}]
"""
    summary = cpu.summary(case(VAPOUR, rest, box([16, 0], [48, 2]), [(time - 0.5) / 3] * 2))
    probe = summary["results"]["probes"]["p"]
    assert probe["density_kg_per_m3"][0] == approx(vapour, rel=0.04)
    assert probe["density_kg_per_m3"][1] == approx(imbalance(vapour)[1], rel=0.004)
    assert probe["density_kg_per_m3"] == approx(
        list(summary["method"]["coexistence_density_kg_per_m3"].values()), rel=3e-3
    )
    assert probe["pressure_pa"] == approx([summary["method"]["saturation_pressure_pa"]] * 2, rel=5e-3)


def test_a_liquid_has_the_weight_of_its_settled_density_and_evaporates_below_saturation(cpu):
    rest = """
domain = { min = [0, 0], max = [2, 96], spacing = 1, periodic = ["x"] }
time = { step = 1, steps = 60000 }
probe = [{ name = "p", points = [[1, 5], [1, 25]] }]
precision = "double"
"""
    text = case(VAPOUR, rest, box([0, 0], [2, 48]))
    probe = cpu.results(text, "gravity=[0,-1e-5]", "phase.1.density=1.6")["probes"]["p"]
    assert -np.diff(probe["pressure_pa"])[0] == approx(1.888e-5 * 20, rel=0.01)
    for pressure in (-1e-4, 1e-4):
        opening = f'boundary=[{{groups=["ymax"],type="pressure",pressure={pressure},phase="a"}}]'
        liquid = cpu.results(text, opening)["phases"]["b"]
        assert (liquid["volume_m3"] - liquid["initial_volume_m3"]) * np.sign(pressure) > 1


@pytest.mark.parametrize("model", [FIELD, FREE])
def test_the_slowest_drop_rises_in_proportion_to_its_buoyancy(cpu, model):
    rest = """
domain = { min = [0, 0], max = [40, 60], spacing = 1 }
time = { step = 1, steps = 6000 }
precision = "double"
"""

    def mobility(force):
        text = case(model, rest, ball([20, 30], 10), second=f", body_force = [0, {force}]")
        return cpu.results(text)["phases"]["b"]["mean_velocity_m_per_s"][1] / force

    assert mobility(1e-8) == approx(mobility(1e-6), rel=0.1)


@pytest.mark.parametrize("model", [FIELD, FREE])
@pytest.mark.parametrize("width", [3, 8])
def test_a_drop_of_a_low_viscosity_stays_at_rest_with_any_width_of_its_interface(cpu, model, width):
    rest = f"""
domain = {{ min = [0, 0], max = [48, 48], spacing = 1, periodic = ["x", "y"] }}
lattice = {{ interface_width = {width} }}
time = {{ steps = 30000 }}
"""
    results = cpu.results(case(model, rest, ball([24.3, 24.1], 15), (0.01, 0.01)))
    assert results["highest_speed_m_per_s"] < (2e-4 if model == FIELD else 1e-4)
