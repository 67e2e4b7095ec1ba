"""Flows that find the start and the length of their average, and the sides that let their sound out."""

import csv

import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
WAKE = """
problem = "flow"
domain = { min = [-4, -3], max = [10, 3], spacing = 0.125 }
fluid = { density = 1, kinematic_viscosity = 0.01 }
boundary = [{ type = "slip" }, { groups = ["xmin"], type = "velocity", speed = 1 }, { groups = ["xmax"], type = "outflow" }]
obstacle = [{ name = "rod", shape = "sphere", center = [0, 0], radius = 0.5 }]
"""
CHANNEL = """
problem = "flow"
domain = { min = [0, 0], max = [0.25, 1], spacing = 0.0625, periodic = ["x"] }
fluid = { density = 1, kinematic_viscosity = 0.01, body_force = [0.12, 0] }
"""


def history(runner, title):
    with (runner.out / "history.csv").open() as file:
        return np.array([[float(row["time_s"]), float(row[title])] for row in csv.DictReader(file)]).T


def rod(results, statistic):
    return results[statistic]["obstacles"]["rod"]


@pytest.mark.parametrize("overrides", [[], ["initial.velocity=[1, 0]"], ["time.ramp=10"], ["time.end=120"]])
def test_a_wake_finds_the_means_of_a_long_run(cpu, overrides):
    long = cpu.results(WAKE, "time={end=250, average_from=150}")
    summary = cpu.summary(WAKE, *overrides)
    results = summary["results"]
    assert summary["method"]["average_from_s"] < results["time_s"] - 29 < 150
    assert rod(results, "mean")["drag_coefficient"] == approx(rod(long, "mean")["drag_coefficient"], rel=5e-3)
    assert rod(results, "max")["lift_coefficient"] == approx(rod(long, "max")["lift_coefficient"], rel=0.02)
    assert results["obstacles"]["rod"]["strouhal"] == approx(long["obstacles"]["rod"]["strouhal"], rel=5e-3)
    assert rod(results, "mean")["friction_force_n"][0] == approx(rod(long, "mean")["friction_force_n"][0], rel=0.01)
    assert (cpu.out / "flow-mean.vti").exists()


def test_the_means_are_those_of_the_history_from_their_start(every_device):
    summary = every_device.summary(WAKE)
    times, drags = history(every_device, "obstacles.rod.drag_coefficient")
    kept = times > summary["method"]["average_from_s"] - 1e-6
    mean = np.sum(np.diff(times[kept]) * (drags[kept][1:] + drags[kept][:-1]) / 2) / np.ptp(times[kept])
    assert rod(summary["results"], "mean")["drag_coefficient"] == approx(mean, rel=1e-6)


def test_a_slow_start_is_waited_out_to_the_accuracy(cpu):
    for accuracy in (0.05, 0.01):
        summary = cpu.summary(CHANNEL, f"accuracy={accuracy}")
        mean, error = (summary[part]["mean"]["mean_velocity_m_per_s"][0] for part in ("results", "errors"))
        assert abs(mean - 1) < 1.2 * error < 1.2 * accuracy


@pytest.mark.parametrize("end", [57, 84])
def test_a_long_probe_has_a_true_mean_or_none(cpu, end):
    line = [[2, y / 8] for y in range(17)]
    results = cpu.results(WAKE, f"time.end={end}", f"probe=[{{name='line', points={line}}}]")
    assert ("mean" in results) == (cpu.out / "flow-mean.vti").exists() == (end == 84)
    assert end < 84 or results["mean"]["probes"]["line"]["velocity_m_per_s"][0][1] == approx(0, abs=0.08)


def test_companions_have_means_where_the_answer_has(cpu):
    found = cpu.summary(WAKE, "time.end=84", "accuracy=estimate")
    given = cpu.summary(WAKE, f"time={{end=84, average_from={found['method']['average_from_s']}}}", "accuracy=estimate")
    assert 0 < rod(found["errors"], "mean")["lift_coefficient"] < 2 * rod(given["errors"], "mean")["lift_coefficient"]


def test_a_flow_that_dies_away_ends_at_rest(cpu):
    energy = cpu.results(CHANNEL, "fluid.body_force=[0, 0]", "initial.velocity=['sin(pi * y)', 0]")["kinetic_energy_j"]
    assert energy["final"] < 1e-4 * energy["initial"]


def test_a_given_start_is_kept(cpu):
    summary = cpu.summary(WAKE, "time.average_from=90")
    assert "average_from_s" not in summary["method"] and 105 < summary["results"]["time_s"] < 200


def test_a_flow_that_does_not_swing_gets_no_mean_unasked(cpu):
    summary = cpu.summary(WAKE, "time.end=120", "fluid.kinematic_viscosity=0.024")
    assert "mean" not in summary["results"] and summary["warnings"] == []


def test_a_run_that_ends_too_soon_says_so(cpu):
    summary = cpu.summary(WAKE, "time={end=40, ramp=10}", "obstacle.0.center=[0, 0.2]")
    assert "mean" not in summary["results"] and "before it had settled" in str(summary["warnings"])


def test_a_drive_that_varies_needs_an_end(cpu):
    assert "give time.end" in cpu.refusal(WAKE, "boundary.1.speed='1 + 0.1 * sin(t)'")


def test_where_a_run_stops_does_not_change_it(cpu):
    """Snapshots and the start of the average fall on odd steps."""
    plain = cpu.results(WAKE, "time={end=30, step=0.005}")
    stopped = cpu.results(WAKE, "time={end=30, step=0.005, average_from=20.005}", "output.interval=3.005")
    assert stopped["obstacles"]["rod"]["force_n"] == plain["obstacles"]["rod"]["force_n"]


@pytest.mark.parametrize("is_far", [True, False])
def test_sound_leaves_through_slip_faces_far_from_bodies(every_device, is_far):
    """The lowest tone across a stream, whose period is 2.3 s. A face beside a body stays rigid."""
    box = "domain={min=[-60, -10], max=[60, 10], spacing=0.5}"
    rods = [
        f"obstacle.{n}={{name='{n}', shape='sphere', center=[30, {y * (2 if is_far else 8.5)}], radius=0.6}}"
        for n, y in enumerate((-1, 1))
    ]
    start = ("initial={velocity=[1, 0], pressure='sin(pi * y / 20)'}", "fluid.kinematic_viscosity=0.05", "time.end=14")
    every_device.run(WAKE, box, *rods, *start, "probe=[{name='p', points=[[-30, 9], [-30, -9]]}]")
    (times, upper), (_, lower) = (history(every_device, f"probes.p.pressure_pa.{n}") for n in range(2))
    left = np.abs(upper - lower)[times > 9].max() / 2
    assert left == approx(0 if is_far else 1, abs=0.1 if is_far else 0.3)


@pytest.mark.parametrize("lattice", ["{}", "{velocities='D3Q27'}", "{mach=0.2}"])
def test_far_sides_leave_a_fast_stream_smooth(cpu, lattice):
    """A side that mistakes eddies for sound makes them grow, where the viscosity is low."""
    results = cpu.results(f"""
        problem = "flow"
        domain = {{ min = [-10, -7, 0], max = [20, 7, 2], spacing = 0.5, periodic = ["z"] }}
        fluid = {{ density = 1, kinematic_viscosity = 1e-4 }}
        lattice = {lattice}
        boundary = [{{ type = "slip" }}, {{ groups = ["xmin"], type = "velocity", speed = 1 }},
                    {{ groups = ["xmax"], type = "outflow" }}]
        obstacle = [{{ name = "block", shape = "box", min = [0, -0.5, 0], max = [1, 0.5, 1] }}]
        probe = [{{ name = "side", points = [[-5, 6.75, 1], [5, 6.75, 1], [15, -6.75, 1]] }}]
        time = {{ end = 100, average_from = 60 }}
        """)
    for extreme in ("min", "max"):
        for velocity in results[extreme]["probes"]["side"]["velocity_m_per_s"]:
            assert velocity == approx([1, 0, 0], abs=0.2)
