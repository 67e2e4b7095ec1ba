"""Results over sampled shapes, against those of spheres whose radii are known."""

import base64
import csv
import json
import math
import re

import meshio
import numpy as np
from pytest import approx

AS_MESHED = True
BALL = """
problem = "electrostatics"
mesh = { shape = "sphere", radius = 1, size = 0.3 }
conductor = [{ name = "ball", potential = 1 }]
uncertainty = { samples = 4, covariance = [{ type = "scaling", relative_deviation = 0.05 }] }
"""
SOUND = """
problem = "acoustics"
frequency = [20, 40]
mesh = { shape = "sphere", radius = 1, size = 0.4 }
boundary = [{ type = "velocity", normal_velocity = 0.01 }]
probe = [{ name = "p", points = [[3, 0, 0]] }]
uncertainty = { samples = 4, covariance = [{ type = "scaling", relative_deviation = 0.01 }] }
"""


def rows_of(fieldline, name):
    return list(csv.DictReader((fieldline.out / name).open()))


def bands_in(fieldline):
    plots = re.findall(r'svg\+xml;base64,([^"]*)', (fieldline.out / "report.html").read_text())
    return sum(b'class="band"' in base64.b64decode(plot) for plot in plots)


def test_an_uncertain_radius_gives_the_exact_spread_of_the_capacitance(every_device):
    results = every_device.results(BALL)
    drawn, mean, spread, error = (
        tree["capacitance_f"][0][0] for tree in (results, *(results[n] for n in ("mean", "spread", "standard_error")))
    )
    assert (mean / drawn, spread / drawn, error / spread) == approx((1, 0.05, 0.5), rel=1e-6)
    assert spread / (4 * math.pi * 8.8541878e-12) == approx(0.05, rel=0.01)
    assert results["samples"] == {"drawn": 4, "solved": 4, "not_solved": []}


def test_the_statistics_are_those_of_the_listed_samples(cpu):
    probe = 'probe.0={ name = "ray", line = { from = [2, 0, 0], to = [4, 0, 0], count = 5 } }'
    results = cpu.results(BALL, "uncertainty.sampling=independent", "uncertainty.samples=6", probe)
    path = "probes.ray.potential_v.4"
    values = np.array([float(row[path]) for row in rows_of(cpu, "samples.csv")])
    (row,) = (row for row in rows_of(cpu, "statistics.csv") if row["result"] == path)
    for name, exact in (("mean", values.mean()), ("spread", values.std(ddof=1))):
        assert results[name]["probes"]["ray"]["potential_v"][4] == float(row[name]) == approx(exact)
    assert bands_in(cpu) == 3
    assert "Standard error" in (cpu.out / "report.html").read_text()
    arrays = meshio.read(cpu.out / "surface.vtu").cell_data
    sizes = values / results["probes"]["ray"]["potential_v"][4]
    drawn = arrays["charge_density_c_m2"][0]
    assert arrays["spread_charge_density_c_m2"][0] / drawn == approx((1 / sizes).std(ddof=1), rel=1e-3)


def test_balanced_samples_give_a_linear_result_its_spread_over_many_modes(cpu):
    # A normal displacement changes a sphere's capacitance by 4 pi epsilon_0 times its mean. With
    # b = 2 / length^2, that mean has the variance of the first harmonics.
    bumps = 'uncertainty.covariance.0={ type = "gaussian", deviation = 1e-4, length = 1.5 }'
    results = cpu.results(BALL, bumps, "uncertainty.samples=13", "uncertainty.modes=12", "solver.tolerance=1e-8")
    b = 2 / 1.5**2
    exact = 1e-4 * math.sqrt(math.exp(-b) * (math.cosh(b) / b - math.sinh(b) / b**2))
    assert results["spread"]["capacitance_f"][0][0] / results["capacitance_f"][0][0] == approx(exact, rel=0.01)


def test_a_core_that_outgrows_its_shell_is_reported_and_not_solved(cpu):
    case = """
problem = "electrostatics"
mesh = [{ name = "core", shape = "sphere", radius = 1, size = 0.6 }, { name = "shell", shape = "sphere", radius = 1.2, size = 0.6 }]
conductor = [{ name = "core", groups = "core", potential = 1 }, { name = "shell", groups = "shell", potential = 0 }]
uncertainty = { samples = 12, covariance = [{ type = "scaling", groups = "core", relative_deviation = 0.25 }] }
"""
    summary = cpu.summary(case)
    samples, rows = summary["results"]["samples"], rows_of(cpu, "samples.csv")
    assert 0 < len(samples["not_solved"]) == 12 - samples["solved"]
    assert samples["not_solved"] == [n for n, row in enumerate(rows) if row["capacitance_f.0.0"] == ""]
    assert any("passes through" in row["not_solved"] for row in rows)
    assert any("not solved" in warning for warning in summary["warnings"])
    solved = [row for row in rows if not row["not_solved"]]
    assert all(
        float(row["capacitance_f.0.0"]) == approx(-float(row["capacitance_f.0.1"]), rel=0.01, abs=0) for row in solved
    )
    crumpled = 'uncertainty.covariance.0={ type = "gaussian", deviation = 2, length = 0.5 }'
    assert "cannot be solved" in cpu.refusal(case, crumpled, status=3)


def test_the_power_of_a_pulsating_sphere_spreads_by_its_slope_at_each_frequency(cpu):
    # It goes as a^4 / (1 + (k a)^2). The second frequency refines the mesh.
    for entry in cpu.results(SOUND, "frequency=[20, 180]")["sweep"]:
        ka = 2 * math.pi * entry["frequency_hz"] / 343
        share = entry["spread"]["radiated_power_w"] / entry["mean"]["radiated_power_w"]
        assert share == approx(0.01 * (4 - 2 * ka**2 / (1 + ka**2)), rel=0.03)
    assert bands_in(cpu) == 2


def test_a_body_stays_on_the_ground(cpu):
    box = 'mesh={ shape = "box", min = [0, 0, 0], max = [1, 1, 1], size = 0.5 }'
    bumps = 'uncertainty.covariance.0={ type = "gaussian", deviation = 0.02, length = 1 }'
    (entry,) = cpu.results(SOUND, box, bumps, "ground={}", "frequency=20")["sweep"]
    assert entry["samples"]["solved"] == 4 and entry["spread"]["radiated_power_w"] > 0


def test_a_probe_that_some_shapes_swallow_has_no_mean(cpu):
    close = "probe.0.points=[[1.02, 0, 0], [3, 0, 0]]", "uncertainty.covariance.0.relative_deviation=0.2"
    summary = cpu.summary(SOUND, *close, "frequency=20")
    assert [level is None for level in summary["results"]["sweep"][0]["mean"]["probes"]["p"]["spl_db"]] == [True, False]
    assert "no mean" in summary["warnings"][0]


def test_a_sweep_that_is_extended_keeps_its_statistics_and_bands(cpu):
    whole = cpu.results(SOUND)
    cpu("run", "case.toml", "--out=resumed", "--device=cpu", "--set=accuracy=none", "--resume", "--set=frequency=20")
    cpu("run", "case.toml", "--out=resumed", "--device=cpu", "--set=accuracy=none", "--resume")
    figures = [
        re.findall(r'svg\+xml;base64,[^"]*', (cpu.folder / n / "report.html").read_text()) for n in ("out", "resumed")
    ]
    summary = json.loads((cpu.folder / "resumed/summary.json").read_text())
    assert (summary["resumed_from_step"], summary["results"], figures[0]) == (1, whole, figures[1])
