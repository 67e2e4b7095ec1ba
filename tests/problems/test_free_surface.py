"""Free-surface flows against hydrostatics, linear wave theory and exact viscous flows, and their bad input."""

import csv
import xml.etree.ElementTree

import meshio
import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
G = 9.81
TANK = """
problem = "free-surface"
gravity = [0, -9.81]
domain = { min = [0, 0], max = [1, 0.8], spacing = 0.025 }
fluid = { density = 1000, kinematic_viscosity = 1e-6, region = [{ shape = "box", min = [0, 0], max = [1, 0.5] }] }
time = { end = 0.3 }
"""
CHANNEL = """
problem = "free-surface"
gravity = [0.08, 0]
domain = { min = [0, 0], max = [0.25, 1], spacing = 0.05, periodic = ["x"] }
fluid = { density = 1000, dynamic_viscosity = 100, region = [{ shape = "box", min = [0, 0], max = [0.25, 1] }] }
boundary = [{ name = "walls", type = "wall" }]
probe = [{ name = "across", points = [[0.1, 0.5], [7.1, 0.25]] }]
time = { end = 8 }
"""
VORTICES = """
problem = "free-surface"
gravity = [0, 0]
domain = { min = [0, 0], max = [1, 1], spacing = 0.04, periodic = ["x", "y"] }
fluid = { density = 1, kinematic_viscosity = 0.01, region = [{ shape = "box", min = [0, 0], max = [1, 1] }] }
time = { end = 1 }
[initial]
velocity = ["-cos(2 * pi * x) * sin(2 * pi * y)", "sin(2 * pi * x) * cos(2 * pi * y)"]
pressure = "-(cos(4 * pi * x) + cos(4 * pi * y)) / 4"
"""


def history(runner):
    rows = list(csv.DictReader((runner.out / "history.csv").open()))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}


def write_block(path, low, high):
    corners = [[(low, high)[n >> axis & 1][axis] for axis in range(3)] for n in range(8)]
    quads = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
    triangles = [triangle for a, b, c, d in quads for triangle in ((a, b, c), (a, c, d))]
    meshio.write_points_cells(path, np.array(corners, float), [("triangle", triangles)])


def test_still_water_gives_the_loads_of_hydrostatics(every_device):
    summary = every_device.summary(
        TANK
        + """
        boundary = [{ groups = ["ymin"], type = "wall" }, { name = "dam", groups = ["xmax"], type = "slip", torque_center = [1, 0] }]
        obstacle = [{ name = "box", shape = "box", min = [0.2, 0.1], max = [0.4, 0.3] }]
        gauge = [{ name = "level", points = [[0.3], [0.7]] }]
        probe = [{ name = "p", points = [[0.7, 0.1], [0.3, 0.3], [0.5, 0.7]] }]
        """,
        "domain.depth=2",
    )
    results, weight = summary["results"], 2 * 1000 * G
    assert summary["warnings"] == []
    assert (results["particles"]["fluid"], results["particles"]["lost"]) == (40 * 20 - 8 * 8, 0)
    assert results["fluid"]["volume_m3"] == approx(2 * 0.46)
    assert results["boundaries"]["ymin"]["force_n"] == approx([0, -weight * 0.5], rel=0.005, abs=1)
    assert results["boundaries"]["dam"]["force_n"] == approx([weight * 0.5**2 / 2, 0], rel=0.01)
    assert results["boundaries"]["dam"]["torque_n_m"] == approx(-weight * 0.5**3 / 6, rel=0.02)
    assert results["obstacles"]["box"]["force_n"] == approx([0, weight * 0.04], abs=5)
    assert results["probes"]["p"]["pressure_pa"] == approx([400 * G, 200 * G, 0], rel=0.01)
    assert results["gauges"]["level"]["height_m"] == approx([0.5, 0.5], abs=0.002)
    assert results["gauges"]["level"]["depth_m"] == approx([0.3, 0.5], abs=0.002)


def test_files_give_the_tank_the_water_and_the_obstacle(cpu):
    write_block(cpu.folder / "tank.stl", [0, 0, 0], [400, 300, 400])
    write_block(cpu.folder / "water.obj", [-1, -1, -1], [1, 1, 0.3])
    write_block(cpu.folder / "part.stl", [10, 10, 10], [30, 20, 20])
    results = cpu.results("""
        problem = "free-surface"
        gravity = [0, 0, -9.81]
        mesh = { file = "tank.stl", unit = "mm" }
        domain = { spacing = 0.025 }
        fluid = { density = 1000, kinematic_viscosity = 1e-6, region = [{ file = "water.obj", unit = "m" }] }
        boundary = [{ name = "tank", type = "wall" }]
        obstacle = [{ name = "part", file = "part.stl", unit = "cm" }]
        gauge = [{ name = "level", points = [[0.05, 0.15]] }]
        time = { end = 0.1 }
        """)
    assert results["fluid"]["volume_m3"] == approx(0.036 - 0.002)
    assert results["obstacles"]["part"]["force_n"] == approx([0, 0, 2 * G], abs=0.4)
    assert results["boundaries"]["tank"]["force_n"] == approx([0, 0, -36 * G], abs=4)
    assert results["gauges"]["level"]["height_m"] == approx([0.3], abs=0.002)


def test_a_tank_may_lack_its_lid_and_a_cup_is_no_tank(cpu):
    write_block(cpu.folder / "outer.obj", [0, 0, 0], [0.5, 0.5, 0.5])
    write_block(cpu.folder / "inner.obj", [0.1, 0.1, 0.1], [0.4, 0.4, 0.5])
    outer, inner = (meshio.read(cpu.folder / name) for name in ("outer.obj", "inner.obj"))
    walls = np.delete(outer.cells[0].data, [2, 3], axis=0)
    meshio.write_points_cells(cpu.folder / "open.stl", outer.points, [("triangle", walls)])
    rim = [face for a, b in ((4, 5), (5, 7), (7, 6), (6, 4)) for face in ((a, b, b + 8), (a, b + 8, a + 8))]
    cup = np.vstack([walls, walls[:, ::-1] + 8, rim])
    meshio.write_points_cells(cpu.folder / "cup.stl", np.vstack([outer.points, inner.points]), [("triangle", cup)])
    water = "fluid.region=[{ shape = 'box', min = [-1, -1, -1], max = [1, 1, 0.3] }]"
    overrides = "gravity=[0, 0, -9.81]", "domain={ spacing = 0.05 }", water, "time={ steps = 1 }"
    assert cpu.results(TANK, *overrides, "mesh.file=open.stl", "mesh.unit=m")["fluid"]["volume_m3"] == approx(0.075)
    assert "walls of a cup" in cpu.summary(TANK, *overrides, "mesh.file=cup.stl", "mesh.unit=m")["warnings"][0]


def test_a_standing_wave_has_the_period_of_linear_theory_and_keeps_its_height(cpu):
    wave = '["-0.04 * sin(pi * x) * cosh(pi * y)", "0.04 * cos(pi * x) * sinh(pi * y)"]'
    cpu.run(TANK, f"initial.velocity={wave}", "time.end=6.3")
    table = history(cpu)
    t, x = table["time_s"][5:], table["fluid.center_m.x"][5:] - 0.5
    crossings = t[1:][x[1:] * x[:-1] < 0]
    period = 2 * np.pi / np.sqrt(G * np.pi * np.tanh(np.pi / 2))
    assert (crossings[8] - crossings[0]) / 4 == approx(period, rel=0.008)
    energy = table["fluid.kinetic_energy_j"]
    assert energy[table["time_s"] > 5.6].max() == approx(energy[0], rel=0.03)


def test_the_surface_stands_across_a_gravity_from_a_table(cpu):
    (cpu.folder / "sway.csv").write_text("t,a\n0,0\n1.18,0.981\n2,0.981\n")
    overrides = 'gravity=[{ table = "sway.csv" }, -9.81]', "time.end=2", "time.average_from=1.2"
    results = cpu.results(TANK + 'gauge = [{ name = "g", points = [[0.2], [0.8]] }]', *overrides)
    assert results["mean"]["gauges"]["g"]["height_m"] == approx([0.47, 0.53], abs=0.003)


@pytest.mark.parametrize(
    ("motion", "stroke_to_height"),
    [
        ('translate = ["0.02 * WAVE", 0]', lambda kh: 4 * np.sinh(kh) ** 2),
        (
            'rotate = { center = [0, 0], degrees = "0.02 / 0.3 * 180 / pi * WAVE" }',
            lambda kh: 4 * np.sinh(kh) * (np.sinh(kh) + (1 - np.cosh(kh)) / kh),
        ),
    ],
    ids=["piston", "flap"],
)
def test_a_paddle_makes_the_wave_of_linear_theory(cpu, motion, stroke_to_height):
    kh = 1.0
    omega = np.sqrt(G * kh / 0.3 * np.tanh(kh))
    motion = motion.replace("WAVE", f"min(t, 1) * sin({omega} * t)")
    results = cpu.results(
        TANK
        + f"""
        obstacle = [{{ name = "paddle", shape = "box", min = [-0.1, -0.1], max = [0, 0.5], motion = {{ {motion} }} }}]
        gauge = [{{ name = "g", points = [[0.6]] }}]
        """,
        "domain={ min = [-0.2, 0], max = [4, 0.5], spacing = 0.025 }",
        "fluid.region.0.max=[4, 0.3]",
        "time={ end = 3.7, average_from = 2.4 }",
    )
    height = results["max"]["gauges"]["g"]["height_m"][0] - results["min"]["gauges"]["g"]["height_m"][0]
    assert height == approx(0.04 * stroke_to_height(kh) / (np.sinh(2 * kh) + 2 * kh), rel=0.08)
    assert results["mean"]["obstacles"]["paddle"]["force_n"][0] == approx(-1000 * G * 0.3**2 / 2, rel=0.03)
    assert results["particles"]["lost"] == 0
    assert results["fluid"]["min_m"][0] > -0.04


def test_a_channel_has_poiseuilles_profile_or_slips(cpu):
    summary = cpu.summary(CHANNEL)
    results = summary["results"]
    assert (summary["warnings"], summary["method"]["artificial_viscosity"]) == ([], 0)
    assert np.array(results["probes"]["across"]["velocity_m_per_s"])[:, 0] == approx([0.1, 0.075], rel=0.02)
    assert results["boundaries"]["walls"]["force_n"][0] == approx(250 * 0.08, rel=0.01)
    results = cpu.results(CHANNEL, "boundary.0.type=slip", "time.end=1")
    assert results["fluid"]["mean_velocity_m_per_s"][0] == approx(0.08, rel=1e-3)
    assert results["boundaries"]["walls"]["force_n"][0] == approx(0, abs=1e-4)


def test_taylor_and_greens_vortices_decay_at_the_exact_rate(cpu):
    energy = cpu.results(VORTICES, "domain.spacing=0.02")["fluid"]["kinetic_energy_j"]
    assert energy == approx(np.exp(-0.16 * np.pi**2) / 4, rel=0.02)


def test_laminar_flow_converges_at_second_order_in_two_dimensions_and_is_right_in_three(cpu):
    def error(*overrides):
        mean = cpu.results(CHANNEL, *overrides)["fluid"]["mean_velocity_m_per_s"][0]
        return mean / (0.08 / 1.2 * (1 - 96 / np.pi**4 * np.exp(-0.8 * np.pi**2))) - 1

    coarse, fine = (error(f"domain.spacing={spacing}") for spacing in (1 / 12, 1 / 40))
    assert np.log(coarse / fine) / np.log(40 / 12) == approx(2, abs=0.3)
    box = "domain={ min = [0, 0, 0], max = [0.2, 1, 0.2], spacing = 0.05, periodic = ['x', 'z'] }"
    water = "fluid.region=[{ shape = 'box', min = [0, 0, 0], max = [1, 1, 1] }]"
    assert abs(error(box, water, "gravity=[0.08, 0, 0]", "probe=[]")) < 0.015


def test_water_stays_still_on_a_beach_and_has_its_true_volume(every_device):
    beach = "{ name = 'b', shape = 'box', min = [0.2, -1], max = [2, 0], rotate = { degrees = 40, center = [0.2, 0] } }"
    results = every_device.results(
        TANK, f"obstacle=[{beach}]", "fluid.region.0.max=[1, 0.41]", "time={ end = 4, average_from = 3 }"
    )
    run = 0.41 / np.tan(np.radians(40))
    assert results["fluid"]["volume_m3"] == approx(0.41 * (0.2 + run / 2), rel=1e-3)
    assert results["max"]["fluid"]["highest_speed_m_per_s"] < 0.025
    assert results["mean"]["obstacles"]["b"]["force_n"] == approx(500 * G * 0.41 * np.array([0.41, -run]), rel=0.01)


def test_no_current_grows_along_an_oblique_slope(cpu):
    turn = "{ axis = [0, -1, 0.2], degrees = 35, center = [0.1, 0, 0] }"
    results = cpu.results(
        TANK,
        "gravity=[0, 0, -9.81]",
        "domain={ min = [0, 0, 0], max = [0.6, 0.2, 0.35], spacing = 0.025 }",
        "fluid.region=[{ shape = 'box', min = [0, 0, 0], max = [1, 1, 0.28] }]",
        f"obstacle=[{{ name = 'b', shape = 'box', min = [0.1, -1, -1], max = [2, 1, 0], rotate = {turn} }}]",
        "time={ end = 3, average_from = 2 }",
    )
    assert results["max"]["fluid"]["highest_speed_m_per_s"] < 0.1


@pytest.mark.parametrize("gap", [0, 0.005, 0.012, 0.02, 0.03])
def test_a_pipe_on_the_bed_keeps_its_lift(cpu, gap):
    pipe = f"obstacle=[{{ name = 'pipe', shape = 'sphere', center = [0.5, {0.11 + gap}], radius = 0.11 }}]"
    results = cpu.results(TANK, pipe, "time={ end = 0.6, average_from = 0.3 }")
    assert results["mean"]["obstacles"]["pipe"]["force_n"][1] == approx(1000 * G * np.pi * 0.11**2, rel=0.04)


@pytest.mark.parametrize("option", ["shifting=false", "shifting=true", "kernel=cubic"])
def test_a_broken_dam_settles_at_the_level_of_its_volume(cpu, option):
    overrides = "fluid.region.0.max=[0.4, 0.5]", "time={ end = 5, average_from = 4 }", f"particles.{option}"
    summary = cpu.summary(TANK + 'gauge = [{ name = "g", line = { from = [0], to = [1], count = 21 } }]', *overrides)
    assert summary["warnings"] == []
    assert np.mean(summary["results"]["mean"]["gauges"]["g"]["depth_m"]) == approx(0.2, rel=0.05)


def test_snapshots_follow_each_particle(cpu):
    summary = cpu.summary(TANK, "output={ interval = 0.1, fields = ['id', 'pressure'] }")
    series = xml.etree.ElementTree.parse(cpu.out / "particles.pvd").findall(".//DataSet")
    assert [float(entry.get("timestep")) for entry in series] == approx([0, 0.1, 0.2, 0.3])
    last = meshio.read(cpu.out / series[-1].get("file"))
    ids = last.point_data["id"].ravel()
    assert last.points[:, :2] == approx(0.025 * (np.column_stack([ids % 40, ids // 40]) + 0.5), abs=0.01)
    assert last.point_data["pressure_pa"].ravel() == approx(1000 * G * (0.5 - last.points[:, 1]), abs=25 * G)
    assert history(cpu)["time_s"][-1] == summary["results"]["time_s"] == 0.3
    assert cpu.summary(TANK, "time={ steps = 7, step = 1e-3 }")["results"]["time_s"] == approx(7e-3)


def test_what_may_be_wrong_is_warned_of(cpu):
    def warnings(*overrides):
        return " ".join(cpu.summary(TANK, *overrides)["warnings"])

    assert "800 particles, 100 % of the fluid, left" in warnings("boundary=[{ type = 'open' }]", "time.end=0.4")
    assert "too soft" in warnings("particles.sound_speed=7")

    assert "thinner" in warnings("obstacle=[{ name = 'plate', shape = 'box', min = [0.5, 0], max = [0.525, 0.7] }]")
    block = "obstacle=[{ name = 'b', shape = 'box', min = [0.4, 0.1], max = [0.6, 0.3] }]"
    assert "jumps by about" in warnings(block, "obstacle.0.motion.translate=['min(t, 0.1) / 5', 0]")
    assert "depend on the speed of sound" in warnings("gravity.0=sin(100 * t)", "particles.sound_speed=40")
    assert "no mean" in warnings(
        "time={ steps = 100, average_from = 0.068 }", "initial.velocity=['4 * sin(pi * x)', 0]"
    )
    assert "adds no fluid" in warnings("fluid.region.1={ shape = 'sphere', center = [5, 5], radius = 1 }")


def test_a_blow_up_ends_with_status_3(cpu):
    assert "blew up" in cpu.refusal(TANK, "time.step=0.01", status=3)


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("fluid.region.0={ shape = 'box', min = [2, 2], max = [3, 3] }", "no fluid"),
        ("gravity=[0, 0]", "nothing moves the fluid"),
        ("domain.spacing=1e-6", "raise the spacing"),
        ("domain.spacing=0.4", "lower the spacing"),
        ("time.end=1e9", "past the limit"),
        ("time.average_from=1", "before the average begins"),
        ("output.interval=1e-7", "snapshots"),
        ("boundary=[{ groups = ['zmax'], type = 'open' }]", "planar"),
        ("probe=[{ name = 'p', points = [[2, 2]] }]", "outside the domain"),
        ("gauge=[{ name = 'g', points = [[2]] }]", "outside the domain"),
        ("obstacle=[{ name = 'pin', shape = 'sphere', center = [0.5, 0.2], radius = 0.001 }]", "gets no particle"),
    ],
)
def test_bad_input_is_refused_with_its_cause(cpu, override, words):
    assert words in cpu.refusal(TANK, override)


@pytest.mark.parametrize("motion", ["", ', motion = { translate = ["1e-6 * t", 0] }'], ids=["fixed", "creeping"])
def test_a_block_on_a_sill_hides_the_faces_between_them(every_device, motion):
    results = every_device.results(
        TANK
        + f"""
        obstacle = [{{ name = "sill", shape = "box", min = [0.3, 0], max = [0.7, 0.1] }},
                    {{ name = "block", shape = "box", min = [0.4, 0.1], max = [0.6, 0.3]{motion} }}]
        gauge = [{{ name = "g", points = [[0.5]] }}]
        """,
        "time.end=0.1",
    )
    assert results["obstacles"]["block"]["force_n"][1] == approx(-1000 * G * 0.2 * 0.2, rel=0.02)
    assert results["obstacles"]["sill"]["force_n"][1] == approx(-1000 * G * 0.4 * 0.2, rel=0.02)
    assert results["gauges"]["g"] == {"height_m": approx([0.5], abs=0.002), "depth_m": approx([0.2], abs=0.002)}


def test_a_thin_gate_bears_the_water_on_one_side(cpu):
    gate = "obstacle=[{ name = 'gate', shape = 'box', min = [0.5, 0], max = [0.55, 0.8] }]"
    results = cpu.results(TANK, gate, "fluid.region.0.max=[0.5, 0.5]", "time={ end = 0.6, average_from = 0.3 }")
    assert results["mean"]["obstacles"]["gate"]["force_n"][0] == approx(1000 * G * 0.5**2 / 2, rel=0.04)


def test_a_gauge_finds_the_surface_in_a_raised_trough(cpu):
    results = cpu.results(
        TANK + 'gauge = [{ name = "g", points = [[0.5]] }]',
        "obstacle=[{ name = 'deck', shape = 'box', min = [0, 0.2], max = [1, 0.3] }]",
        "fluid.region.0.min=[0, 0.3]",
        'gravity=["0.01 * cos(t)", "-9.81 * min(1, 10 * t)"]',
    )
    assert results["gauges"]["g"] == {"height_m": approx([0.5], abs=0.003), "depth_m": approx([0.2], abs=0.003)}


def test_the_centre_of_torques_changes_only_the_torque(cpu):
    block = "obstacle=[{ name = 'b', shape = 'box', min = [0.1, 0.1], max = [0.8, 0.3], torque_center = [0.1, 0] }]"
    load = cpu.results(TANK, block, "domain.periodic=['x']")["obstacles"]["b"]
    assert load["torque_n_m"] == approx(1000 * G * 0.14 * 0.35, rel=0.01)
    turn = "obstacle.0.motion.rotate={ center = [0.45, 0.2], degrees = '40 * t^3' }"
    near, far = (
        cpu.results(TANK, block, turn, f"obstacle.0.torque_center={center}")["obstacles"]["b"]["force_n"]
        for center in ([0, 0], [5e5, 0])
    )
    assert near == far


def test_an_earthquake_gives_westergaards_load(cpu):
    summary = cpu.summary(
        TANK + 'boundary = [{ name = "dam", groups = ["xmin"], type = "wall" }]',
        "domain={ min = [0, 0], max = [64, 20], spacing = 1 }",
        "fluid.region.0.max=[64, 16]",
        'gravity=["sin(4 * pi * t) * min(t, 1)", -9.81]',
        "time={ end = 2, average_from = 1 }",
    )
    least, most = (summary["results"][end]["boundaries"]["dam"]["force_n"][0] for end in ("min", "max"))
    assert (most - least) / 2 == approx(0.543 * 1000 * 16**2, rel=0.08)
    assert summary["warnings"] == []


def test_a_table_of_a_motion_is_converted_to_the_keys_unit(cpu):
    flap = "{ rotate = { center = [0, 0], degrees = { table = 'log.csv' } } }"
    paddle = "obstacle=[{ name = 'p', shape = 'box', min = [-0.1, -0.1], max = [0, 0.8] }]"

    def overrides(title, key, end=-10):
        (cpu.folder / "log.csv").write_text(f"t (s),{title}\n0,0\n1,{end}\n")
        return paddle, "domain.min=[-0.2, 0]", key

    turn = f"obstacle.0.motion={flap}"
    center = cpu.results(TANK, *overrides("angle (deg)", turn))["fluid"]["center_m"]
    assert center[0] > 0.503
    assert cpu.results(TANK, *overrides("angle (rad)", turn, np.radians(-10)))["fluid"]["center_m"] == approx(center)
    shift = "obstacle.0.motion.translate=[{ table = 'log.csv' }, 0]"
    assert "is no displacement" in cpu.refusal(TANK, *overrides("velocity (m/s)", shift))


def test_a_face_that_two_solids_share_is_loaded_once(cpu):
    blocks = "{ name = 'a', shape = 'box', min = [0.2, 0.1], max = [0.5, 0.3] }, { name = 'b', shape = 'box', min = [0.4, 0.1], max = [0.7, 0.3] }"
    loads = cpu.results(TANK, f"obstacle=[{blocks}]")["obstacles"]
    assert loads["a"]["force_n"][1] + loads["b"]["force_n"][1] == approx(1000 * G * 0.1, rel=0.01)


def test_the_edges_of_the_water_ring_no_run_to_pieces(cpu):
    dam = """
        problem = "free-surface"
        gravity = [0, 0, -9.81]
        domain = { min = [0, 0, 0], max = [3.22, 0.5, 1], spacing = 0.025 }
        boundary = [{ groups = ["ymin"], type = "slip" }]
        time.end = 0.15
        [fluid]
        density = 1000
        kinematic_viscosity = 1e-6
        region = [{ shape = "box", min = [1.992, 0, 0], max = [3.22, 0.5, 0.55] }]
    """
    rough, usual = (cpu.results(dam, f"time.courant={courant}")["fluid"] for courant in (1, 0.8))
    assert rough["center_m"] == approx(usual["center_m"], abs=1e-3)
