"""Waves by name, floating bodies, inlets and outlets, against linear theory, Archimedes and hydraulics."""

import base64
import csv
import re
import xml.etree.ElementTree

import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
G = 9.81
WATER = """
problem = "free-surface"
gravity = [0, -9.81]
fluid = { density = 1000, kinematic_viscosity = 1e-6, region = [{ shape = "box", min = [0, 0], max = [9, 0.3] }] }
"""
FLUME = (
    WATER
    + """
domain = { min = [0, 0], max = [1.6, 0.45], spacing = 0.02 }
boundary = [{ groups = ["xmin"], type = "wave", height = 0.03, period = 1.2 }, { groups = ["xmax"], type = "absorbing" }]
gauge = [{ name = "g", line = { from = [0.3], to = [1.2], count = 10 } }]
time = { end = 12, average_from = 8 }
"""
)
RAFT = (
    WATER
    + """
domain = { min = [0, 0], max = [0.8, 0.6], spacing = 0.02 }
obstacle = [{ name = "b", shape = "box", min = [0.25, 0.24], max = [0.55, 0.36], density = 500 }]
time = { end = 2, average_from = 0.5 }
"""
)
STREAM = (
    WATER
    + """
domain = { min = [0, 0], max = [1, 0.5], spacing = 0.025 }
boundary = [{ groups = ["xmin"], type = "velocity", flow_rate = "0.12 * min(t, 1)" },
            { groups = ["xmax"], type = "outflow", level = 0.3 }, { groups = ["ymin"], type = "slip" }]
gauge = [{ name = "g", points = [[0.2], [0.8]] }]
time = { end = 5, average_from = 4 }
"""
)


@pytest.mark.parametrize("period", [0.9, 1.6])
def test_waves_arrive_as_they_were_asked_for_and_leave(cpu, period):
    summary = cpu.summary(FLUME, f"boundary.0.period={period}")
    gauge = summary["results"]["gauges"]["g"]
    heights = np.array(gauge["wave_height_m"])
    assert heights.mean() == approx(0.03, rel=0.07)
    assert np.ptp(heights) / (2 * heights.mean()) < 0.05
    assert gauge["wave_period_s"] == approx([period] * 10, rel=0.01)
    assert summary["warnings"] == []


def test_a_wave_face_absorbs_what_a_wall_sends_back(cpu):
    results = cpu.results(FLUME, "boundary.1.type=slip", "gauge.0={ name = 'g', points = [[1.6]] }")
    assert results["gauges"]["g"]["wave_height_m"] == approx([0.06], rel=0.08)


def test_a_spectrum_has_its_height_and_its_seed(cpu):
    sea = "boundary.0.spectrum=jonswap", "domain.max=[0.4, 0.45]", "gauge.0={ name = 'g', points = [[0.2]] }"
    gauge = cpu.results(FLUME, *sea, "domain.spacing=0.03", "time={ end = 30, average_from = 4 }")["gauges"]["g"]
    assert gauge["significant_wave_height_m"] == approx([0.03], rel=0.3)  # twenty waves are a small sample
    assert gauge["peak_period_s"] == approx([1.2], rel=0.15)
    rows = list(csv.DictReader((cpu.out / "wave_spectra.csv").open()))
    hertz, density = (np.array([float(row[name]) for row in rows]) for name in ("frequency_hz", "spectrum_m2_per_hz"))
    assert 4 * np.sqrt(density.sum() * hertz[1]) == approx(gauge["significant_wave_height_m"][0], rel=0.1)
    levels = [
        cpu.results(FLUME, *sea, "time={ end = 2 }", f"boundary.0.seed={seed}")["gauges"]["g"]["height_m"]
        for seed in (1, 1, 2)
    ]
    assert levels[0] == levels[1] != levels[2]


def test_a_raft_floats_where_archimedes_says(every_device):
    mean = every_device.results(RAFT, "obstacle.0.density=550")["mean"]["obstacles"]["b"]
    draught = 0.55 * 0.12
    assert mean["center_m"][1] == approx(0.3 + (draught - 0.06) * 0.3 / 0.8 - draught + 0.06, abs=0.002)
    assert mean["force_n"][1] == approx(550 * 0.036 * G, rel=0.01)


def test_a_weight_off_centre_heels_it_by_its_metacentric_height(cpu):
    overrides = "obstacle.0.center_of_mass=[0.408, 0.3]", "time={ end = 6, average_from = 2 }"
    heel = cpu.results(RAFT, *overrides)["mean"]["obstacles"]["b"]["rotation_deg"]
    assert np.radians(heel) == approx(-0.008 / (0.3**2 / (12 * 0.06) - 0.03), rel=0.15)


def test_a_spring_holds_a_float_down_and_a_lock_holds_it_up(cpu):
    ball = "obstacle.0={ name = 'b', shape = 'sphere', center = [0.4, 0.15], radius = 0.08, density = 600 }"
    spring = "obstacle.0.spring=[{ anchor = [0.4, 0], stiffness = 8000, damping = 500 }]"
    mean = cpu.results(RAFT, ball, spring)["mean"]["obstacles"]["b"]
    lift = 400 * G * np.pi * 0.08**2
    assert mean["tension_n"] == approx([lift], rel=0.06)
    assert mean["center_m"][1] == approx(0.15 + lift / 8000, abs=0.001)
    locked = cpu.results(RAFT, ball, "obstacle.0.lock=['y']", "time={ end = 0.2 }")["obstacles"]["b"]
    assert locked["center_m"][1] == approx(0.15, abs=1e-6)


@pytest.mark.parametrize(
    ("body", "buoyancy"),
    [
        ("shape = 'box', min = [0.25, 0.282], max = [0.55, 0.402], density = 150", 150 * 0.036 * G),
        (
            "shape = 'sphere', center = [0.4, 0.15], radius = 0.08, density = 105, lock = ['y']",
            1000 * np.pi * 0.0064 * G,
        ),
    ],
    ids=["afloat", "submerged"],
)
def test_the_lightest_bodies_do_not_chatter(cpu, body, buoyancy):
    results = cpu.results(RAFT, f"obstacle.0={{ name = 'b', {body} }}", "time={ end = 1, average_from = 0.5 }")
    for tree in ("min", "max"):
        assert results[tree]["obstacles"]["b"]["force_n"] == approx([0, buoyancy], abs=0.1 * buoyancy)


def test_a_flap_that_reaches_into_the_bed_still_comes_to_lie_on_it(cpu):
    flap = "{ name = 'b', shape = 'box', min = [0.2, -0.02], max = [0.29, 0.45], density = 2500 }"
    overrides = "obstacle.0.hinge={ center = [0.245, 0.02] }", "obstacle.0.initial_angular_velocity=-1"
    results = cpu.results(RAFT, f"obstacle.0={flap}", *overrides, "fluid.region.0.max=[1, 0.1]")
    assert -90 < results["obstacles"]["b"]["rotation_deg"] < -60


def test_a_float_meets_a_beam_across_the_periodic_faces(cpu):
    beam = "obstacle.1={ name = 'beam', shape = 'box', min = [0.04, 0.34], max = [0.16, 0.48] }"
    drift = "initial.velocity=[1, 0]", "obstacle.0.initial_velocity=[1, 0]", "obstacle.0.lock=['y', 'rz']"
    results = cpu.results(RAFT, beam, *drift, "domain.periodic=['x']", "time={ end = 0.6 }")
    assert results["obstacles"]["b"]["center_m"][0] == approx(0.84 - 0.15, abs=0.003)


def test_a_stone_sinks_and_rests_on_the_bed(cpu):
    summary = cpu.summary(RAFT, "obstacle.0.density=2500", "time={ end = 2.5, average_from = 2 }")
    stone = summary["results"]["obstacles"]["b"]
    assert stone["center_m"][1] == approx(0.06, abs=0.02)
    assert stone["velocity_m_per_s"] == approx([0, 0], abs=0.02)
    assert summary["results"]["particles"]["lost"] < 20


def test_a_buoyant_flap_stays_on_its_hinge_and_rights_itself(cpu):
    flap = "{ name = 'b', shape = 'box', min = [0.36, 0.04], max = [0.44, 0.24], density = 500 }"
    overrides = "obstacle.0.hinge={ center = [0.4, 0.04] }", "obstacle.0.initial_angular_velocity=1"
    results = cpu.results(RAFT, f"obstacle.0={flap}", *overrides, "time={ end = 3, average_from = 0 }")
    assert np.hypot(*(np.array(results["obstacles"]["b"]["center_m"]) - [0.4, 0.04])) == approx(0.1)
    assert -15 < results["min"]["obstacles"]["b"]["rotation_deg"] < -0.5
    assert 0.5 < results["max"]["obstacles"]["b"]["rotation_deg"] < 15
    assert results["mean"]["obstacles"]["b"]["force_n"] == approx([0, 16 * G], abs=5)


def test_the_report_leads_with_the_waves_and_animates_the_surface(cpu):
    raft = "obstacle=[{ name = 'b', shape = 'box', min = [1.3, 0.24], max = [1.5, 0.36], density = 500 }]"
    cpu.run(
        FLUME,
        raft,
        "gauge.0={ name = 'g', points = [[0.5]] }",
        "domain.spacing=0.03",
        "time={ end = 6, average_from = 3 }",
    )
    page = (cpu.out / "report.html").read_text()
    assert page.index("Wave height") < page.index("Rotation")
    film = base64.b64decode(re.search(r'alt="The surface[^"]*" src="[^,]*,([^"]*)"', page)[1])
    water, solids = (
        one.get("values").split(";") for one in xml.etree.ElementTree.fromstring(film).iter() if one.get("values")
    )
    assert len(water) == len(solids) > 100 and len(set(water)) > 50 and len(set(solids)) > 50
    heights = [int(y) for y in re.findall(r"-?\d+ (-?\d+) ", water[0])]
    assert min(heights) / (10800 * 0.45 / 1.6) == approx(1 / 3, abs=0.05)


def test_a_stream_takes_its_flow_rate_and_keeps_its_level(every_device):
    summary = every_device.summary(STREAM)
    mean = summary["results"]["mean"]
    assert mean["gauges"]["g"]["height_m"] == approx([0.3, 0.3], abs=0.004)
    assert mean["fluid"]["mean_velocity_m_per_s"][0] == approx(0.4, rel=0.02)
    assert (summary["warnings"], summary["results"]["particles"]["lost"]) == ([], 0)


def test_a_stream_turns_a_corner(cpu):
    results = cpu.results(
        STREAM,
        "gravity=[0, 0, -9.81]",
        "domain={ min = [0, 0, 0], max = [0.3, 0.25, 0.2], spacing = 0.025 }",
        "fluid.region.0={ shape = 'box', min = [0, 0, 0], max = [1, 1, 0.125] }",
        "boundary=[{ groups = ['xmin'], type = 'velocity', speed = 0.1 }, { groups = ['ymax'], type = 'outflow', level = 0.125 }]",
        "gauge.0.points=[[0.15, 0.12]]",
        "time={ end = 3, average_from = 2 }",
    )
    assert results["mean"]["gauges"]["g"]["height_m"] == approx([0.125], abs=0.004)


def test_an_inlet_fills_a_basin_far_above_its_own_level(cpu):
    inlet = "boundary=[{ groups = ['xmin'], type = 'velocity', flow_rate = 0.04 }]"
    tank = "domain={ min = [0, 0], max = [0.5, 0.8], spacing = 0.02 }", "fluid.region.0.max=[1, 0.1]"
    results = cpu.results(STREAM, inlet, *tank, "gauge.0.points=[[0.1], [0.25], [0.4]]", "time={ end = 6 }")
    assert np.mean(results["gauges"]["g"]["height_m"]) == approx(0.1 + 0.08 * 6, rel=0.04)


def test_the_bed_brakes_a_stream_of_water_as_a_smooth_wall_does(cpu):
    stream = "domain={ min = [0, 0], max = [0.2, 0.4], spacing = 0.02, periodic = ['x'] }", "initial.velocity=[2, 0]"
    bed = "boundary=[{ groups = ['ymin'], type = 'wall' }]"
    results = cpu.results(STREAM, *stream, bed, "gauge=[]", "time={ end = 1, average_from = 0.5 }")
    stress = results["mean"]["boundaries"]["ymin"]["force_n"][0] / 0.2
    assert stress == approx(500 * 4 * 0.0592 / 1.5e6**0.2, rel=0.35)  # Prandtl's plate, after 1.5 m
    assert results["fluid"]["mean_velocity_m_per_s"][0] == approx(2 - stress / 300, abs=0.005)


def test_what_leaves_the_domain_or_runs_dry_is_warned_of(cpu):
    raft = "obstacle=[{ name = 'b', shape = 'box', min = [0.6, 0.24], max = [0.9, 0.36], density = 500 }]"
    assert "'b' left the domain" in " ".join(cpu.summary(STREAM, raft, "time={ end = 3 }")["warnings"])
    drained = cpu.summary(STREAM, "boundary.1={ groups = ['xmax'], type = 'outflow' }", "time={ end = 2 }")
    assert "below the inlet's level" in " ".join(drained["warnings"])
    closed = cpu.summary(STREAM, "boundary.1={ groups = ['xmax'], type = 'absorbing' }", "time={ steps = 1 }")
    assert "passes no stream" in " ".join(closed["warnings"])


def test_an_outlet_fills_a_basin_to_its_level(cpu):
    overrides = "boundary.0={ groups = ['xmin'], type = 'slip' }", "boundary.1.level=0.35"
    assert cpu.results(STREAM, *overrides)["mean"]["gauges"]["g"]["height_m"] == approx([0.35, 0.35], abs=0.005)


@pytest.mark.parametrize(
    ("case", "override", "words"),
    [
        (FLUME, "boundary.0.height=0.25", "would break"),
        (FLUME, "boundary.0.groups=['ymax']", "name an upright face"),
        (FLUME, "fluid.region.0.min=[0.5, 0]", "waves need water at xmin"),
        (RAFT, "obstacle.0.density=20", "lighter than the scheme can hold"),
        (RAFT, "obstacle.0.min=[0.25, -0.1]", "reaches into a wall"),
        (
            RAFT,
            "obstacle.0={ name = 'b', shape = 'box', min = [0.3, -0.01], max = [0.5, 0.2], density = 2400, lock = ['rz'] }",
            "'b' reaches into",
        ),
        (RAFT, "obstacle.0.center_of_mass=[400, 300]", "check its unit"),
        (RAFT, "obstacle.0.motion.translate=['t', 0]", "remove one or the other"),
        (RAFT, "obstacle.0.mooring=[{ anchor = [0, 0], length = 0.1, weight = 1 }]", "lengthen it"),
        (STREAM, "boundary.0.level=0.45", "the inlet lies above the water"),
        (STREAM, "fluid.region.0.min=[0.5, 0]", "the inlet lies above the water"),
    ],
    ids=range(11),
)
def test_bad_input_is_refused_with_what_to_change(cpu, case, override, words):
    assert words in cpu.refusal(case, override)


def ball_on_a_line(height, density, anchor):
    line = f"{{ anchor = [0.4, {anchor}], length = 0.2, weight = 1 }}"
    ball = f"name = 'b', shape = 'sphere', center = [0.4, {height}], radius = 0.06, density = {density}"
    return f"obstacle=[{{ {ball}, mooring = [{line}] }}]", "time={ end = 0.2, average_from = 0 }"


def test_a_line_that_snaps_taut_in_the_air_has_its_peak(cpu):
    speed, mass, stiffness = 2, 400 * np.pi * 0.06**2, 1e6 / 0.2
    thrown = f"obstacle.0.initial_velocity=[0, {speed}]"
    summary = cpu.summary(RAFT, "domain.max.1=0.8", *ball_on_a_line(0.55, 400, 0.4), thrown)
    peak = np.sqrt((speed**2 - 2 * G * 0.05) * mass * stiffness)
    assert summary["results"]["max"]["obstacles"]["b"]["tension_n"] == approx([peak], rel=0.03)
    assert "snapped" not in " ".join(summary["warnings"])


def test_the_error_of_a_snap_under_water_covers_the_added_mass(cpu):
    deep = ["fluid.region.0.max.1=0.4", "domain.spacing=0.0125", "accuracy=estimate"]
    summary = cpu.summary(RAFT, *deep, *ball_on_a_line(0.15, 400, 0))
    peak, error = (summary[part]["max"]["obstacles"]["b"]["tension_n"][0] for part in ("results", "errors"))
    assert error > 0.98 * (np.sqrt(1 + 1000 / 400) - 1) * peak
    assert "snapped taut" in " ".join(summary["warnings"])


def test_a_driven_cylinder_bears_what_it_gives_to_the_water(cpu):
    cylinder = "name = 'b', shape = 'sphere', center = [0.4, 0.15], radius = 0.06, motion.translate = ['t^3', 0]"
    channel = ["domain.periodic=['x']", "boundary=[{ type = 'slip' }]", "time={ end = 0.4, average_from = 0 }"]
    results = cpu.results(RAFT, f"obstacle=[{{ {cylinder} }}]", "domain.spacing=0.015", *channel)
    momentum = 1000 * results["fluid"]["volume_m3"] * results["fluid"]["mean_velocity_m_per_s"][0]
    assert -0.4 * results["mean"]["obstacles"]["b"]["force_n"][0] == approx(momentum, rel=0.01)
