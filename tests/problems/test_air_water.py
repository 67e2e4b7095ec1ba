"""Two fluids of very different densities, their contact lines and their loads, against exact solutions."""

import csv
import pathlib

import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
TENSION, WATER, AIR, GRAVITY = 0.072, 998, 1.2, 9.81
MM = 1e-3


def case(second, regions, size, spacing=0.1, rest=""):
    """Lengths are in millimetres."""
    fluids = {
        "water": f"density = {WATER}, dynamic_viscosity = 1e-3",
        "air": f"density = {AIR}, dynamic_viscosity = 1.8e-5",
    }
    first = "air" if second == "water" else "water"
    return f"""
problem = "two-phase"
surface_tension = {TENSION}
domain = {{ min = {[0] * len(size)}, max = {metres(size)}, spacing = {spacing * MM} }}
phase = [{{ name = "{first}", {fluids[first]} }}, {{ name = "{second}", {fluids[second]}, region = [{", ".join(regions)}] }}]
{rest}
"""


def metres(point):
    return [float(x) * MM for x in point]


def ball(center, radius, more=""):
    return f'{{ shape = "sphere", center = {metres(center)}, radius = {radius * MM}{more} }}'


def box(low, high, more=""):
    return f'{{ shape = "box", min = {metres(low)}, max = {metres(high)}{more} }}'


def table(run, name):
    with open(run.out / f"{name}.csv") as file:
        return list(csv.DictReader(file))


def history(run, column):
    return np.array([float(row[column]) for row in table(run, "history")])


def jump(results, inner, outer):
    return results["phases"][inner]["mean_pressure_pa"] - results["phases"][outer]["mean_pressure_pa"]


@pytest.mark.parametrize("inner, outer", [("water", "air"), ("air", "water")])
def test_a_drop_or_a_bubble_rests_at_laplace_s_pressure(every_device, inner, outer):
    results = every_device.results(case(inner, [ball([2.01, 1.98], 1.2)], [4, 4], rest="time.end = 0.03"))
    assert jump(results, inner, outer) == approx(TENSION / 1.2e-3, rel=0.015)
    assert results["highest_speed_m_per_s"] < 5e-3
    own = results["phases"][inner]
    assert own["volume_m3"] == approx(np.pi * 1.2e-3**2, rel=1e-3)
    assert own["area_m2"] == approx(2 * np.pi * 1.2e-3, rel=0.015)
    assert own["center_m"] == approx(metres([2.01, 1.98]), rel=2e-3)


def test_a_drop_swings_at_rayleigh_s_frequency(cpu):
    # A strain starts the second mode.
    rest = 'time.end = 0.06\ninitial.velocity = ["15*x*(x^2+y^2<4.4e-6)", "-15*y*(x^2+y^2<4.4e-6)"]'
    cpu.results(case("water", [ball([0, 0], 2)], [4, 4], rest=rest), "boundary=[{type='slip'}]")
    time, reach = (
        history(cpu, "time_s"),
        history(cpu, "phases.water.center_m.x") - history(cpu, "phases.water.center_m.y"),
    )
    n = np.flatnonzero((reach[:-1] > 0) & (reach[1:] <= 0) & (time[1:] > 2e-3))
    downward = time[n] - reach[n] * (time[n + 1] - time[n]) / (reach[n + 1] - reach[n])
    assert 2 * np.pi / np.diff(downward)[0] == approx(np.sqrt(6 * TENSION / (WATER * 2e-3**3)), rel=0.02)


def test_a_bubble_starts_with_the_acceleration_of_its_added_mass(cpu):
    rest = f"gravity = [0, -{GRAVITY}]\ntime.end = 2e-3"
    results = cpu.results(case("air", [ball([8, 15.5], 1.6)], [16, 16], rest=rest), "domain.periodic=['x','y']")
    # In a square array the water flows back, and the whole has no momentum.
    share = np.pi * 1.6**2 / 16**2
    bubble = results["phases"]["air"]
    assert bubble["mean_velocity_m_per_s"][1] == approx(GRAVITY * 2e-3 * (1 - share) ** 2 / (1 + share), rel=0.1)
    assert bubble["center_m"][1] - 15.5e-3 == approx(bubble["mean_velocity_m_per_s"][1] * 1e-3, rel=0.3)
    assert bubble["bodies"] == 1


@pytest.mark.parametrize(
    "overrides, speed, height",
    [
        ([], 0.2419, 1.081),
        (["surface_tension=1.96", "phase.1.density=1", "phase.1.dynamic_viscosity=0.1"], 0.2513, 1.132),
    ],
)
def test_hysing_s_bubbles_rise_as_in_his_benchmark(cpu, overrides, speed, height):
    text = (pathlib.Path(__file__).parents[2] / "examples/bubble/bubble.toml").read_text()
    results = cpu.results(text, "domain.spacing=0.0125", "expect=[]", *overrides)
    bubble = results["phases"]["bubble"]
    assert results["max"]["phases"]["bubble"]["mean_velocity_m_per_s"][1] == approx(speed, rel=0.02)
    assert bubble["center_m"][1] == approx(height, abs=0.012)
    assert bubble["volume_m3"] == approx(bubble["initial_volume_m3"], rel=2e-5)


def test_a_small_drop_lasts_beside_a_large_one(cpu):
    cpu.results(case("water", [ball([3, 3], 2), ball([8.5, 3], 0.5)], [11, 6], rest="time.end = 0.5"))
    drops = [row for row in table(cpu, "bodies") if row["phase"] == "water"]
    assert [float(row["volume_m3"]) for row in drops] == approx([np.pi * 4e-6, np.pi * 0.25e-6], rel=0.01)
    assert [float(row["area_m2"]) for row in drops] == approx([2 * np.pi * 2e-3, 2 * np.pi * 0.5e-3], rel=0.08)
    assert [float(row["center_x_m"]) for row in drops] == approx([3e-3, 8.5e-3], abs=1e-4)


@pytest.mark.parametrize("radius, size, end", [(0.5, [4, 4], 0.3), (1.1, [4, 4], 0.3), (0.7, [2.8] * 3, 0.06)])
def test_a_drop_coasts_with_the_air_around_it(cpu, radius, size, end):
    axes = len(size)
    velocity = [0.02, 0.01, 0.015][:axes]
    rest = f"time.end = {end}\ninitial.velocity = {velocity}"
    text = case("water", [ball([1.43, 1.38, 1.41][:axes], radius)], size, rest=rest)
    drop = cpu.results(text, f"domain.periodic={list('xyz'[:axes])}")["phases"]["water"]
    assert drop["mean_velocity_m_per_s"] == approx(velocity, rel=0.07 * end)


def test_a_bubble_under_a_surface_shortens_the_step_until_it_is_stiff(cpu):
    rest = f"gravity = [0, -{GRAVITY}]\ntime.end = 0.02"
    summary = cpu.summary(case("air", [ball([3, 2], 1), box([-9, 9], [9, 99])], [6, 12], rest=rest))
    assert summary["method"]["restarts"] > 0
    assert summary["method"]["peak_compression"] < 0.04
    assert (cpu.grid("two-phase.vti")[0]["fraction"][0, :70].sum() * 1e-8) == approx(np.pi * 1e-6, rel=0.05)


@pytest.mark.parametrize("degrees, angle", [(0, 120), (20, 60), (20, 140)])
def test_a_drop_of_water_comes_to_rest_on_a_wall_at_any_slant(cpu, degrees, angle):
    theta, turn = np.radians([angle, degrees])
    radius = np.sqrt(4 / (theta - np.sin(theta) * np.cos(theta)))
    center = [radius * np.cos(theta) * np.sin(turn), -radius * np.cos(theta) * np.cos(turn)]
    floor = box([-20, -20], [20, 0], f', name = "floor", rotate = {{ degrees = {degrees} }}')
    rest = f"obstacle = [{floor}]\ncontact_angle = {{ water = {angle} }}\ntime.end = 0.2"
    results = cpu.results(case("water", [ball(center, radius)], [4, 3.5], rest=rest), "domain.min=[-4e-3,-1.5e-3]")
    assert jump(results, "water", "air") == approx(TENSION / (radius * MM), rel=0.02)
    assert results["highest_speed_m_per_s"] < 0.02


OILS = """
problem = "two-phase"
surface_tension = 0.02
phase = [{ name = "a", density = 1, kinematic_viscosity = 0.1 }, { name = "b", density = 1, kinematic_viscosity = 0.1 }]
"""


def test_a_drop_slides_as_fast_on_a_staircase_as_on_a_flat_wall(cpu):
    def distance(degrees):
        along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
        floor = f"obstacle=[{{name='floor',shape='box',min=[-99,-99],max=[99,0],rotate={{degrees={degrees}}}}}]"
        drop = [
            "phase.1.region=[{shape='sphere',center=[0,0],radius=14}]",
            f"phase.1.body_force={(2e-6 * along).tolist()}",
        ]
        domain = "domain={min=[-36,-10],max=[44,32],spacing=1}"
        cpu.results(OILS, floor, *drop, domain, "contact_angle={b=60}", "time.end=70000")
        places = np.stack([history(cpu, f"phases.b.center_m.{axis}") for axis in "xy"], axis=1) @ along
        return places[-1] - places[len(places) // 7]

    flat = distance(0)
    assert flat > 5
    assert distance(10) == approx(flat, rel=0.15)


@pytest.mark.parametrize("share, way", [(0.6, -1), (0.1, 1), (0.35, 0), (0.45, 0), (0.22, 0)])
def test_a_meniscus_stays_between_its_advancing_and_its_receding_angle(cpu, share, way):
    """The pressure against it is this share of that at an angle of zero. The cosines are 0.17 and 0.5."""
    openings = f"boundary=[{{groups=['xmin'],type='pressure',phase='b'}},{{groups=['xmax'],type='pressure',pressure={share * 0.002}}}]"
    slit = ["domain={min=[0,0],max=[80,20],spacing=1}", "phase.1.region=[{shape='box',min=[-9,-9],max=[40,29]}]"]
    cpu.results(OILS, *slit, openings, "advancing_angle={b=80}", "receding_angle={b=60}", "time.end=30000")
    front = history(cpu, "phases.b.volume_m3") / 20
    moved = front[-1] - front[len(front) // 2]
    assert abs(moved) < 0.02 if way == 0 else moved * way > 0.5


@pytest.mark.parametrize("angle", [90, 130])
def test_a_cylinder_in_a_surface_bears_its_buoyancy_and_the_pull_of_its_lines(cpu, angle):
    # The surface meets it at its contact angle where it is flat, and so does not pull.
    theta = np.radians(angle)
    cylinders = [ball([3, 6 - 1.2 * np.cos(theta)], 1.2, ', name = "half"'), ball([3, 2], 1.2, ', name = "under"')]
    rest = f"obstacle = [{', '.join(cylinders)}]\ngravity = [0, -{GRAVITY}]\ntime.end = 0.1"
    text = case("air", [box([-9, 6], [19, 19])], [6, 9], rest=rest)
    results = cpu.results(text, f"obstacle.0.contact_angle={{water={angle}}}")
    whole = WATER * GRAVITY * np.pi * 1.2e-3**2
    assert results["obstacles"]["under"]["force_n"] == approx([0, whole], abs=0.015 * whole)
    sunk = (np.pi - theta + np.sin(theta) * np.cos(theta)) / np.pi
    assert results["obstacles"]["half"]["force_n"] == approx([0, sunk * whole], abs=0.06 * whole)
    assert results["highest_speed_m_per_s"] < 0.02


def test_a_plate_is_pulled_down_by_the_weight_that_it_lifts(cpu):
    plate = box([7.5, 2], [8.5, 7], ', name = "plate", contact_angle = { water = 50 }')
    text = case(
        "water", [box([-9, -9], [99, 4])], [16, 8], rest=f"obstacle = [{plate}]\ngravity = [0, -98.1]\ntime.end = 0.1"
    )
    results = cpu.results(
        text,
        "phase.1.dynamic_viscosity=0.05",
        "phase.0.dynamic_viscosity=1e-3",
        "probe=[{name='p',points=[[1e-3,2e-3],[1e-3,7e-3]]}]",
    )
    below, above = results["probes"]["p"]["pressure_pa"]
    pull = results["obstacles"]["plate"]["force_n"][1] - (below - above) * MM
    assert pull == approx(-2 * TENSION * np.cos(np.radians(50)), rel=0.04)


@pytest.mark.parametrize("entering, leaving", [("air", "water"), ("water", "air")])
def test_a_pressure_drives_one_fluid_out_of_a_slit_with_the_other(cpu, entering, leaving):
    openings = f'[{{ name = "in", groups = ["xmin"], type = "pressure", pressure = 200, phase = "{entering}" }}, {{ groups = ["xmax"], type = "pressure" }}]'
    text = case(entering, [box([-1, -1], [0.2, 1])], [0.4, 0.016], 0.001, f"boundary = {openings}\ntime.end = 1.5e-4")
    results = cpu.results(text)
    lengths = {entering: 0.2e-3, leaving: 0.2e-3}
    speed = 200 * 16e-6**2 / (12 * (1e-3 * lengths["water"] + 1.8e-5 * lengths["air"]))
    # The meniscus adds the friction of about a width of the slit.
    assert 0.8 < results["phases"]["water"]["mean_velocity_m_per_s"][0] / speed < 1.02
    assert max(abs(phase["mass_drift"]) for phase in results["phases"].values()) < 1e-5


def test_a_pool_rests_behind_an_opening_with_its_own_hydrostatic_pressure(cpu):
    pressure = f"{GRAVITY} * ({AIR} * (0.006 - y) + {WATER - AIR} * max(0.004 - y, 0))"
    rest = (
        f'gravity = [0, -{GRAVITY}]\nboundary = [{{ groups = ["xmin"], type = "pressure", pressure = "{pressure}" }}]'
    )
    results = cpu.results(case("water", [box([-9, -9], [99, 4])], [6, 6], rest=rest), "time.end=0.05")
    assert results["phases"]["water"]["volume_m3"] == approx(24e-6, rel=0.01)
    assert results["highest_speed_m_per_s"] < 0.1


def test_a_phase_that_is_never_there_has_no_volume_and_no_drift(cpu):
    openings = "boundary=[{groups=['xmin'],type='pressure',pressure=1e-3},{groups=['xmax'],type='pressure'}]"
    summary = cpu.summary(OILS, "domain={min=[0,0],max=[40,12],spacing=1}", openings, "time.end=2000")
    assert (summary["results"]["phases"]["b"]["volume_m3"], summary["results"]["phases"]["b"]["mass_drift"]) == (0, 0)
    assert [warning[:15] for warning in summary["warnings"]] == ["There is no 'b'"]
