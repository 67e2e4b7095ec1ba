"""Bodies that touch or overlap, shells and regions, in each problem. None of this needs Gmsh."""

import math
import re

import numpy as np
import pytest
from PIL import Image

AS_MESHED = True
EPSILON = 8.8541878128e-12
CUBE = 0.66067815 * 4 * math.pi * EPSILON
CONDUCTOR = 'problem = "electrostatics"\nconductor = [{ name = "c", potential = 1 }]\n'


@pytest.fixture(autouse=True)
def no_gmsh(monkeypatch):
    monkeypatch.setenv("FIELDLINE_GMSH", "/no/gmsh")


def write_boxes(path, *boxes):
    lines = ["solid"]
    for low, high in boxes:
        for axis, side in np.ndindex(3, 2):
            u, v = (axis + 2 - side) % 3, (axis + 1 + side) % 3
            for half in (((0, 0), (1, 0), (1, 1)), ((0, 0), (1, 1), (0, 1))):
                lines += ["facet normal 0 0 0", "outer loop"]
                for i, j in half:
                    picks = {axis: side, u: i, v: j}
                    lines.append("vertex " + " ".join(str((low, high)[picks[k]][k]) for k in range(3)))
                lines += ["endloop", "endfacet"]
    path.write_text("\n".join([*lines, "endsolid"]))


def facts(cpu, case, *flags):
    (cpu.folder / "case.toml").write_text(case)
    return dict(
        re.findall(r"^(.+?) = (.*)$", cpu("check", "case.toml", "--set", "accuracy=none", *flags).stdout, re.MULTILINE)
    )


@pytest.mark.parametrize("start", [0.5, 0.3])
def test_two_solids_of_a_file_make_one_cube(cpu, start):
    write_boxes(cpu.folder / "a.stl", ((0, 0, 0), (0.5, 1, 1)), ((start, 0, 0), (1, 1, 1)))
    summary = cpu.summary(CONDUCTOR + 'mesh = { file = "a.stl", unit = "m", size = 0.1 }')
    assert summary["results"]["capacitance_f"][0][0] == pytest.approx(CUBE, rel=5e-3, abs=0)
    assert summary["warnings"] == []


def test_two_spheres_at_a_right_angle_have_the_capacitance_of_three_images(cpu):
    parts = 'mesh = [{ shape = "sphere", radius = 3 }, { shape = "sphere", radius = 4, center = [0, 3, 4] }]'
    exact = 4 * math.pi * EPSILON * (3 + 4 - 12 / 5)
    assert cpu.results(CONDUCTOR + parts)["capacitance_f"][0][0] == pytest.approx(exact, rel=5e-3, abs=0)


def test_a_later_material_replaces_an_earlier_one_and_a_conductor_both(cpu):
    case = """
        problem = "electrostatics"
        mesh = [{{ name = "a", shape = "box", min = [0, 0, 0], max = [{}, 1, 1], size = 0.25 }},
                {{ name = "b", shape = "box", min = [1, 0, 0], max = [2, 1, 1], size = 0.25 }},
                {{ name = "pad", shape = "box", min = [0.7, 0.3, 0.8], max = [1.6, 0.7, 1.2], size = 0.15 }}]
        material = [{{ groups = ["a"], relative_permittivity = 2 }}, {{ groups = ["b"], relative_permittivity = 9 }}]
        conductor = [{{ name = "pad", groups = ["pad"], potential = 1 }}]
        """
    abutting, overlapping = (cpu.results(case.format(end))["capacitance_f"][0][0] for end in (1, 1.8))
    assert overlapping == pytest.approx(abutting, rel=5e-3, abs=0)


@pytest.mark.parametrize("start", [1, 0.8])
def test_conductors_that_touch_are_refused_by_name(cpu, start):
    message = cpu.refusal(f"""
        problem = "electrostatics"
        mesh = [{{ name = "a", shape = "box", min = [0, 0, 0], max = [1, 1, 1] }},
                {{ name = "b", shape = "cylinder", from = [{start}, 0.5, 0.5], to = [2, 0.5, 0.5], radius = 0.21 }}]
        conductor = [{{ name = "live", groups = ["a"], potential = 1 }}, {{ name = "earth", groups = ["b"], potential = 0 }}]
        """)
    assert "'live' and 'earth' touch" in message


def test_a_duct_of_two_bodies_carries_the_flow_of_one(cpu):
    case = """
        problem = "flow"
        mesh = { file = "a.stl", unit = "mm" }
        group = [{ name = "a", region = [{ shape = "box", min = [-1, -1, -1], max = [1e-5, 1, 1] }] },
                 { name = "b", region = [{ shape = "box", min = [0.00599, -1, -1], max = [1, 1, 1] }] }]
        domain.spacing = 0.00025
        fluid = { density = 1000, dynamic_viscosity = 0.01 }
        boundary = [{ groups = ["a"], type = "pressure", pressure = 1 }, { groups = ["b"], type = "pressure", pressure = 0 }]
        time.end = "steady"
        """
    rates = []
    for ends in ([(0, 6)], [(0, 4), (2, 6)], [(0, 3), (3, 6)]):
        write_boxes(cpu.folder / "a.stl", *(((low, 0, 0), (high, 2, 2)) for low, high in ends))
        rates.append(abs(cpu.results(case)["boundaries"]["a"]["flow_rate_m3_per_s"]))
    assert rates[0] == pytest.approx(0.035144 * 0.002**4 / (0.01 * 0.006), rel=0.03)
    assert rates[1:] == pytest.approx([rates[0]] * 2, rel=1e-6, abs=0)


def test_an_obstacle_of_two_bodies_has_the_drag_of_one(cpu):
    case = """
        problem = "flow"
        domain = { min = [0, 0, 0], max = [16, 16, 16], spacing = 1, periodic = ["x"] }
        fluid = { density = 1, kinematic_viscosity = 0.1, body_force = [1e-5, 0, 0] }
        obstacle = [{ name = "o", file = "a.stl", unit = "m" }]
        time.steps = 60
        """
    forces = []
    for ends in ([(4.3, 11.2)], [(4.3, 9), (6, 11.2)], [(4.3, 7.5), (7.5, 11.2)]):
        write_boxes(cpu.folder / "a.stl", *(((5.2, low, 5.1), (10.3, high, 9.9)) for low, high in ends))
        forces.append(cpu.results(case)["obstacles"]["o"]["force_n"][0])
    assert forces[1:] == pytest.approx([forces[0]] * 2, rel=1e-4, abs=0)


def test_a_scatterer_of_two_bodies_scatters_as_one(cpu):
    case = """
        problem = "acoustics"
        frequency = 100
        mesh = { file = "a.stl", unit = "m", size = 0.25 }
        source = [{ type = "plane-wave", direction = [1, 0, 0] }]
        probe = [{ name = "p", points = [[-0.5, 0.2, 0.3]] }]
        """
    pressures = []
    for ends in ([(0, 1)], [(0, 0.7), (0.4, 1)]):
        write_boxes(cpu.folder / "a.stl", *(((low, 0, 0), (high, 1, 1)) for low, high in ends))
        pressures.append(cpu.results(case)["sweep"][0]["probes"]["p"]["pressure_pa"][0])
    assert pressures[1] == pytest.approx(pressures[0], abs=5e-3)


def test_shells_are_listed_and_picked_by_number(cpu):
    write_boxes(cpu.folder / "a.stl", ((0, 0, 0), (1, 1, 1)), ((50, 0, 0), (52, 2, 2)))
    mesh = 'mesh = { file = "a.stl", unit = "m", size = 0.2 }'
    assert facts(cpu, CONDUCTOR + mesh)["shells.a.stl.2"] == "closed, 2 x 2 x 2 m, at (51, 1, 1)"
    for override in ("mesh.shells=[2]", "conductor.0.groups=['shell2']"):
        assert cpu.results(CONDUCTOR + mesh, override)["capacitance_f"][0][0] == pytest.approx(
            2 * CUBE, rel=5e-3, abs=0
        )
    assert "there is no shell 3: the file has 2" in cpu.refusal(CONDUCTOR + mesh, "mesh.shells=[3]")


def test_a_small_patch_on_a_coarse_sphere_radiates_its_volume_velocity(cpu):
    case = """
        problem = "acoustics"
        frequency = 20
        mesh = { shape = "sphere", radius = 0.1, size = 0.04 }
        group = [{ name = "patch", region = [{ shape = "cylinder", from = [0.02, 0.03, 0.05], to = [0.04, 0.06, 0.1], radius = 0.002 }] }]
        boundary = [{ groups = ["patch"], type = "velocity", normal_velocity = 1 }]
        """
    area, wavenumber = math.pi * 0.002**2, 2 * math.pi * 20 / 343
    assert float(facts(cpu, case)["mesh.groups.patch.area_m2"]) == pytest.approx(area, rel=3e-3)
    power = cpu.results(case)["sweep"][0]["radiated_power_w"]
    assert power == pytest.approx(1.2 * 343 * (wavenumber * area) ** 2 / (8 * math.pi), rel=0.01, abs=0)


def test_a_disc_has_its_capacitance(cpu):
    results = cpu.results(CONDUCTOR + 'mesh = { shape = "disc", radius = 1, axis = [1, 2, 0], size = 0.06 }')
    assert results["capacitance_f"][0][0] == pytest.approx(8 * EPSILON, rel=0.01, abs=0)


def test_check_draws_a_part_that_another_hides_and_keeps_the_users_files(cpu):
    case = """
        problem = "electrostatics"
        mesh = [{ name = "a", shape = "sphere", radius = 1 }, { name = "b", shape = "cone", from = [0, 0, -3], to = [0, 0, 6], radius = 4 }]
        conductor = [{ name = "core", groups = ["a"], potential = 1 }, { name = "can", groups = ["b"], potential = 0 }]
        """
    for _ in range(2):
        facts(cpu, case, "--out", "pictures")
    picture = cpu.folder / "pictures/setup.png"
    red, _, blue = np.asarray(Image.open(picture).convert("RGB"), int).transpose(2, 0, 1)
    assert min(np.sum(red > blue + 50), np.sum(blue > red + 50)) > 5000
    picture.write_text("mine")
    facts(cpu, case, "--out", "pictures")
    assert sorted(path.name for path in picture.parent.glob("*.png")) == ["setup-2.png", "setup.png"]
    assert picture.read_text() == "mine"
    cpu.run(case)
    assert re.search(
        r'<h2>Set-up</h2>\s*<div class="figures">\s*<img[^>]*alt="Set-up: core, can"',
        (cpu.out / "report.html").read_text(),
    )


@pytest.mark.parametrize(("depth", "area"), [(0.001, 0.01), (0.01, 0.014)])
@pytest.mark.parametrize("size", [1, 0.003])
def test_a_region_around_a_face_has_one_area_on_any_mesh(cpu, depth, area, size):
    write_boxes(cpu.folder / "a.stl", ((0, 0, 0), (0.1, 0.1, 0.1)))
    case = f"""
        mesh = {{ file = "a.stl", unit = "m", size = {size} }}
        group = [{{ name = "top", region = [{{ shape = "box", min = [-1, -1, {0.1 - depth}], max = [1, 1, 1] }}] }}]
        """
    assert float(facts(cpu, CONDUCTOR + case)["mesh.groups.top.area_m2"]) == pytest.approx(area)


def test_a_region_may_have_the_radius_of_the_part(cpu):
    case = """
        mesh = { shape = "cylinder", from = [0, 0, 0], to = [0, 0, 0.2], radius = 0.05, size = 0.01 }
        group = [{ name = "band", region = [{ shape = "cylinder", from = [0, 0, 0.052], to = [0, 0, 0.108], radius = 0.05 }] }]
        """
    assert float(facts(cpu, CONDUCTOR + case)["mesh.groups.band.area_m2"]) == pytest.approx(
        0.1 * math.pi * 0.056, rel=2e-3
    )


def test_the_number_of_a_face_takes_no_shell_of_another_part(cpu):
    (cpu.folder / "a.obj").write_text("v 9 0 0\nv 10 0 0\nv 9 1 0\nv 9 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    case = CONDUCTOR + 'mesh = [{ shape = "box", min = [0, 0, 0], max = [1, 1, 1], size = 0.3 }, { file = "a.obj" }]'
    by_name, by_number = (cpu.results(case, f"conductor.0.groups=[{label}]") for label in ("'xmin'", 1))
    assert by_number["capacitance_f"] == by_name["capacitance_f"]


def test_a_pillar_on_the_floor_of_a_duct_is_solid(cpu):
    write_boxes(cpu.folder / "a.stl", ((0, 0, 0), (20, 8, 8)), ((8, 2, 0), (12, 6, 5)))
    case = """
        problem = "flow"
        mesh = { file = "a.stl", unit = "m" }
        domain.spacing = 1
        fluid = { density = 1, kinematic_viscosity = 0.1, body_force = [1e-5, 0, 0] }
        time.steps = 1
        """
    assert int(facts(cpu, case)["elements"]) == 20 * 8 * 8 - 4 * 4 * 5


def test_a_face_within_another_part_is_said_to_be_gone(cpu):
    assert "within another part is gone" in cpu.refusal("""
        problem = "acoustics"
        frequency = 200
        mesh = [{ name = "a", shape = "box", min = [0, 0, 0], max = [0.2, 0.1, 0.1] },
                { shape = "box", min = [0.1, -0.05, -0.05], max = [0.3, 0.15, 0.15] }]
        boundary = [{ groups = ["a.xmax"], type = "velocity", normal_velocity = 1 }]
        """)
