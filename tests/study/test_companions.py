"""The errors of the problems that step against known answers, and their refinement."""

import json
import math

import numpy as np
import pytest
from pytest import approx
from test_adaptive_elements import assert_covers

CYLINDER = """
    problem = "flow"
    domain = { min = [0, 0], max = [2.2, 0.41] }
    fluid = { density = 1, kinematic_viscosity = 1e-3 }
    boundary = [{ groups = ["xmin"], type = "velocity", speed = 0.2, profile = "parabolic" }, { groups = ["xmax"], type = "pressure" }]
    obstacle = [{ name = "rod", shape = "sphere", center = [0.2, 0.2], radius = 0.05 }]
    time.end = "steady"
    """
DRAG = 5.57953523  # Schaefer and Turek's case 2D-1
THICK_L = """
    problem = "maxwell"
    mesh = { shape = "box", min = [-1, -1, 0], max = [1, 1, 1], size = 1.8 }
    group = [{ name = "corner", region = [{ shape = "box", min = [0, -1, 0], max = [1, 0, 1] }] }]
    boundary = [{ groups = ["corner"], type = "pec" }]
    source = [{ type = "dipole", position = [-0.37, 0.21, 0.43], axis = [0.3, 0.2, 1] }]
    resonances.band = { from = 130e6, to = 155e6 }
    """
SAMPLE = """
    problem = "permeability"
    axes = ["x"]
    periodic = ["x", "y", "z"]
    image = { file = "a.npy", pore = 0, voxel = 1 }
    """


def test_a_given_spacing_is_kept_and_begins_where_its_companion_ended(every_device):
    plain = every_device.summary(CYLINDER, "domain.spacing=0.01", "accuracy=none")
    summary = every_device.summary(CYLINDER, "domain.spacing=0.01")
    assert_covers(summary, "obstacles.rod.drag_coefficient", DRAG, 0.1)
    assert summary["results"]["obstacles"]["rod"]["force_n"][0] == approx(
        plain["results"]["obstacles"]["rod"]["force_n"][0], 1e-3
    )
    assert summary["size"] == plain["size"] and len(summary["method"]["passes"]) == 3
    assert summary["steps"] < 0.8 * plain["steps"]
    assert plain["errors"]["obstacles"]["rod"]["drag_coefficient"] is None


@pytest.mark.parametrize(("overrides", "goal"), [([], 0.05), (["accuracy=0.01"], 0.01)])
def test_without_a_spacing_a_flow_is_refined_to_its_accuracy(cpu, overrides, goal):
    summary = cpu.summary(CYLINDER, *overrides)
    assert_covers(summary, "obstacles.rod.drag_coefficient", DRAG, goal)
    assert summary["warnings"] == []
    assert cpu.grid("flow.vti")[1]["Spacing"].startswith(f"{summary['method']['spacing_m']:.4g}"[:6])
    assert [name for name in summary["files"] if name.endswith(".vti")] == ["flow.vti"]


def test_given_steps_have_no_estimate(cpu):
    case = CYLINDER.replace('end = "steady"', "steps = 10")
    summary = cpu.summary(case)
    assert summary["errors"]["obstacles"]["rod"]["force_n"] == [None, None] and "passes" not in summary["method"]
    assert "time.steps" in cpu.refusal(case, "accuracy=0.01")


def test_an_instant_of_a_wake_has_no_error_and_its_mean_has(cpu):
    summary = cpu.summary(
        CYLINDER, "domain.spacing=0.00625", "boundary.0.speed=1", "time={ end = 9, average_from = 7 }"
    )
    assert summary["errors"]["obstacles"]["rod"]["lift_coefficient"] is None
    assert_covers(summary, "obstacles.rod.strouhal", 0.3018, 0.15)
    assert_covers(summary, "mean.obstacles.rod.drag_coefficient", 3.196, 0.15)


def test_the_bar_of_decaying_vortices_has_the_error_of_the_mach_number(cpu):
    case = """
        problem = "flow"
        domain = { min = [0, 0], max = [1, 1], periodic = ["x", "y"], spacing = 0.02 }
        fluid = { density = 1, kinematic_viscosity = 0.01 }
        initial.velocity = ["-cos(2 * pi * x) * sin(2 * pi * y)", "sin(2 * pi * x) * cos(2 * pi * y)"]
        initial.pressure = "-(cos(4 * pi * x) + cos(4 * pi * y)) / 4"
        time.end = 0.5
        """
    for overrides in ([], ["lattice.mach=0.2"]):
        assert_covers(cpu.summary(case, *overrides), "kinetic_energy_j.final", math.exp(-0.08 * math.pi**2) / 4, 0.05)


def test_maxwell_refines_at_an_edge_and_by_order(cpu):
    given, refined = (cpu.summary(THICK_L, *overrides) for overrides in ([], ["order=2", "accuracy=0.01"]))
    assert_covers(given, "resonances.0.frequency_hz", 148.14027e6, 0.02)  # Dauge
    assert_covers(refined, "resonances.0.frequency_hz", 148.14027e6, 0.01)
    assert refined["size"]["elements"] > given["size"]["elements"] and refined["method"]["order"] > 2
    assert given["errors"]["resonances"][0]["q"] is None


def test_the_lowest_order_gets_a_finer_companion(cpu):
    assert_covers(cpu.summary(THICK_L, "order=1", "mesh.size=1"), "resonances.0.frequency_hz", 148.14027e6, 0.03)


@pytest.mark.parametrize("size", [16, 36])
def test_the_bar_of_a_scan_covers_the_smooth_walls_that_it_stands_for(cpu, size):
    offsets = (np.arange(size) + 0.5) / size - 0.5
    squares = offsets[:, None] ** 2 + offsets**2
    np.save(cpu.folder / "a.npy", np.repeat((squares > 0.4**2)[:, :, None], 4, axis=2))
    assert_covers(cpu.summary(SAMPLE), "permeability_m2.xx", math.pi * 0.4**4 / 8 * size**2, 2.2 / size)
    np.save(cpu.folder / "a.npy", squares + offsets[:, None, None] ** 2 < 0.37221**2)
    assert_covers(
        cpu.summary(SAMPLE), "permeability_m2.xx", size**2 / (6 * math.pi * 0.37221 * 7.442), 2.5 / size
    )  # Zick and Homsy
    assert "a finer scan" in cpu.run(SAMPLE, "accuracy=1e-3", status=4).stderr
    assert json.loads((cpu.out / "summary.json").read_text())["errors"]["permeability_m2"]["xx"] > 0


def test_a_flow_through_a_scan_has_coarser_scans_for_companions(cpu):
    offsets = (np.arange(24) + 0.5) / 24 - 0.5
    np.save(cpu.folder / "a.npy", np.repeat((offsets[:, None] ** 2 + offsets**2 > 0.4**2)[:, :, None], 24, axis=2))
    case = """
        problem = "flow"
        image = { file = "a.npy", pore = 0, voxel = 1 }
        domain.periodic = ["x"]
        fluid = { density = 1, kinematic_viscosity = 1, body_force = [1e-4, 0, 0] }
        time.end = "steady"
        """
    assert_covers(cpu.summary(case), "mean_velocity_m_per_s.0", 1e-4 * 9.6**2 / 8, 0.3)


def test_a_drop_finds_its_own_spacing(cpu):
    case = """
        problem = "two-phase"
        surface_tension = 0.03
        domain = { min = [-300e-6, 0], max = [300e-6, 200e-6], periodic = ["x"] }
        phase = [{ name = "water", density = 998, dynamic_viscosity = 5e-3 },
                 { name = "oil", density = 920, dynamic_viscosity = 10e-3, region = [{ shape = "sphere", center = [0, 0], radius = 120e-6 }] }]
        contact_angle = { oil = 60 }
        time.end = 4e-3
        """
    assert_covers(cpu.summary(case), "phases.oil.max_m.1", 95.95e-6, 0.05)


def test_the_bar_of_particles_covers_what_no_spacing_removes(cpu):
    case = """
        problem = "free-surface"
        gravity = [0.08, 0]
        domain = { min = [0, 0], max = [0.5, 1], periodic = ["x"] }
        fluid = { density = 1000, dynamic_viscosity = 100, region = [{ shape = "box", min = [0, 0], max = [0.5, 1] }] }
        time.end = 8
        """
    assert_covers(cpu.summary(case, "domain.spacing=0.05"), "fluid.mean_velocity_m_per_s.0", 0.0666422, 0.06)


def test_a_slit_between_two_obstacles_gets_its_cells(cpu):
    case = """
        problem = "flow"
        domain = { min = [0, 0], max = [0.5, 0.5], periodic = ["x"] }
        fluid = { density = 1, kinematic_viscosity = 1, body_force = [1, 0] }
        obstacle = [{ name = "low", shape = "box", min = [-1, -1], max = [2, 0.24] }, { name = "high", shape = "box", min = [-1, 0.27], max = [2, 2] }]
        time.end = "steady"
        """
    summary = cpu.summary(case)
    assert_covers(summary, "kinetic_energy_j.final", 0.5 * 0.03**5 / 240, 0.05)
    assert summary["warnings"] == [] and summary["results"]["kinetic_energy_j"]["initial"] == 0
