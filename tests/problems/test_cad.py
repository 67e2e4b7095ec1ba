"""CAD files in each problem, with Debian's Gmsh and with the one from PyPI. tests/data/cad/write.py describes the files."""

import math
import os
import pathlib
import re
import shutil
import subprocess
import sys
import time

import pytest

AS_MESHED = True
DATA = pathlib.Path(__file__).parents[1] / "data/cad"
EPSILON = 8.8541878128e-12
CONDUCTOR = 'problem = "electrostatics"\nconductor = [{ name = "c", potential = 1 }]\n'
BALL = CONDUCTOR + 'mesh = { file = "bodies.step", shells = ["core"] }\n'


@pytest.fixture
def cad(cpu, monkeypatch):
    shutil.copytree(DATA, cpu.folder, dirs_exist_ok=True)
    monkeypatch.setenv("FIELDLINE_CACHE_DIR", str(cpu.folder / "cache"))
    monkeypatch.delenv("FIELDLINE_GMSH_PYTHON", raising=False)
    return cpu


@pytest.fixture(params=["debian", "pypi"])
def either(request, cad, monkeypatch):
    if request.param == "pypi":
        monkeypatch.setenv("FIELDLINE_GMSH_PYTHON", sys.executable)
    return cad


def check(cpu, case):
    (cpu.folder / "case.toml").write_text(case)
    return dict(re.findall(r"^(.+?) = (.*)$", cpu("check", "case.toml").stdout, re.MULTILINE))


def capacitance(cpu, case, *overrides):
    return cpu.results(case, *overrides)["capacitance_f"][0][0]


def test_solids_that_touch_make_a_half_filled_capacitor(either):
    case = """
        problem = "electrostatics"
        mesh = { file = "bodies.step", size = 0.004 }
        conductor = [{ name = "core", groups = ["core"], potential = 1 }, { name = "shield", groups = ["shield"], potential = 0 }]
        material = [{ groups = ["filling"], relative_permittivity = 3 }]
        """
    found = capacitance(either, case)
    assert found == pytest.approx(2 * math.pi * EPSILON * (1 + 3) * 0.02, rel=0.02, abs=0)
    shutil.copy(either.out / "mesh.msh", either.folder / "saved.msh")
    assert capacitance(either, case, "mesh={ file = 'saved.msh' }") == pytest.approx(found, rel=1e-3, abs=0)


def test_an_assembly_has_the_names_and_the_places_of_its_parts(either):
    facts = check(either, CONDUCTOR + 'mesh = { file = "assembly.step", translate = [1, 0, 0] }')
    rod = 2 * math.pi * 0.002 * 0.012
    areas = {
        "rod": 4 * rod,
        "left": 2 * rod,
        "lying": 2 * rod,
        "right.upright": rod,
        'Kugel "ä" 100%s; Exit;': 4 * math.pi * 9e-6,
    }
    for name, area in areas.items():
        assert float(facts[f"mesh.groups.{name}.area_m2"]) == pytest.approx(area, rel=1e-3)
    picked = check(either, CONDUCTOR + 'mesh = { file = "assembly.step", shells = ["right.lying"] }')
    assert [float(x) for x in picked["mesh.min_m"].strip("[]").split(",")] == pytest.approx(
        [0.01, 0.018, -0.002], abs=2e-5
    )
    assert facts["shells.assembly.step.1"].startswith("left.upright, closed, 0.004 x 0.004 x 0.01 m")


def test_iges_states_its_unit_and_brep_needs_one(either):
    for mesh in ('file = "can_inches.igs"', 'file = "can.brep", unit = "mm"'):
        facts = check(either, CONDUCTOR + f"mesh = {{ {mesh} }}")
        assert float(facts["mesh.area_m2"]) == pytest.approx(2 * math.pi * 0.01 * 0.03, rel=5e-3)
    assert "20 x 20 x 20 in its own numbers" in either.refusal(CONDUCTOR + 'mesh = { file = "can.brep" }')
    assert "states its own unit" in either.run(BALL, "mesh.unit=in", "mesh.size=0.004").stderr


def test_refinement_lands_on_the_true_surface(cad):
    exact = 4 * math.pi * EPSILON * 0.01
    coarse, fine = (1 - capacitance(cad, BALL, f"mesh.size={size}") / exact for size in (0.003, 0.0015))
    assert coarse / fine == pytest.approx(4, rel=0.25) and fine < 1.5e-3


def test_a_shape_is_imprinted_on_the_round_face_of_a_file(either):
    case = """
        problem = "electrostatics"
        mesh = [{ name = "coat", shape = "sphere", radius = 0.02, size = 0.004 },
                { name = "ball", file = "bodies.step", shells = ["core", "filling"], size = 0.004 }]
        conductor = [{ name = "core", groups = ["ball.core"], potential = 1 }]
        material = [{ groups = ["coat"], relative_permittivity = 2 }, { groups = ["filling"], relative_permittivity = 2 }]
        """
    assert capacitance(either, case) == pytest.approx(4 * math.pi * EPSILON / (50 / 2 + 50), rel=0.015, abs=0)


def test_a_mesh_of_second_order_and_a_volume_serve_as_surfaces(cad):
    (cad.folder / "ball.geo").write_text("""
        SetFactory("OpenCASCADE"); Sphere(1) = {0, 0, 0, 1}; Sphere(2) = {5, 0, 0, 0.5};
        Physical Volume("big") = {1}; Physical Volume("small") = {2}; Physical Surface("skin") = {2};
        Mesh.MeshSizeMax = 0.6; Mesh.ElementOrder = 2;
        """)
    subprocess.run(
        ["gmsh", "-3", "ball.geo"], cwd=cad.folder, check=True, capture_output=True, stdin=subprocess.DEVNULL
    )
    found = capacitance(cad, CONDUCTOR + 'mesh = { file = "ball.msh", size = 0.12 }', "conductor.0.groups=['big']")
    assert found == pytest.approx(4 * math.pi * EPSILON, rel=2e-3, abs=0)


def test_a_pulsating_ball_is_refined_for_its_frequency(cad):
    case = """
        problem = "acoustics"
        frequency = [5000, 25000]
        mesh = { file = "bodies.step", shells = ["core"], size = 0.003 }
        boundary = [{ type = "velocity", normal_velocity = 1 }]
        """
    for point in cad.results(case)["sweep"]:
        square = (2 * math.pi * point["frequency_hz"] / 343 * 0.01) ** 2
        assert point["radiated_power_w"] == pytest.approx(
            1.2 * 343 * 2 * math.pi * 1e-4 * square / (1 + square), rel=0.02
        )


def test_a_flow_takes_a_file_as_it_takes_the_same_shapes(cad):
    case = """
        problem = "flow"
        mesh = {{ {} }}
        obstacle = [{{ name = "ball", translate = [0, 0, 0.1], {} }}]
        domain = {{ spacing = 0.005, periodic = ["z"] }}
        fluid = {{ density = 1000, dynamic_viscosity = 1, body_force = [0, 0, 1e-3] }}
        time.steps = 20
        """
    shapes = case.format(
        'shape = "cylinder", from = [0, 0, 0], to = [0, 0, 0.2], radius = 0.1', 'shape = "sphere", radius = 0.01'
    )
    files = case.format('file = "can.brep", unit = "cm"', 'file = "bodies.step", shells = [1]')
    forces = [cad.results(each)["obstacles"]["ball"]["force_n"][2] for each in (shapes, files)]
    assert forces[1] == pytest.approx(forces[0], rel=3e-3, abs=0)
    assert (cad.out / "mesh.msh").exists() and (cad.out / "mesh-ball.msh").exists()


def test_a_file_holds_the_particles_of_its_volume(cad):
    case = """
        problem = "free-surface"
        gravity = [0, 0, -9.81]
        domain = { min = [-0.03, -0.03, 0], max = [0.03, 0.03, 0.03], spacing = 0.001 }
        fluid = { density = 1000, kinematic_viscosity = 1e-6, region = [{ file = "can_inches.igs" }] }
        time.steps = 1
        """
    assert int(check(cad, case)["elements"]) == pytest.approx(math.pi * 100 * 20, rel=0.02)
    assert re.search(
        r"needs solids, but tray.step has an open shell", cad.refusal(case, "fluid.region.0.file=tray.step")
    )


def test_names_and_paths_are_never_script(either):
    name = '-x "; System "touch hacked"; $(touch hacked) ü.STP'
    shutil.copy(either.folder / "bodies.step", either.folder / name)
    facts = check(either, CONDUCTOR + f"mesh = {{ file = '{name}', name = '{name}', shells = [1] }}")
    assert float(facts["mesh.area_m2"]) == pytest.approx(4e-4 * math.pi, rel=0.01)
    assert not list(either.folder.rglob("hacked"))


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("bodies.step", lambda text: "", "empty"),
        ("bodies.step", lambda text: text[: len(text) // 2], "truncated"),
        ("can_inches.igs", lambda text: text[: len(text) // 2], "truncated"),
        ("can.brep", lambda text: text[: len(text) // 2], "truncated"),
        ("bodies.step", lambda text: "solid x\nendsolid", "no STEP file"),
        (
            "bodies.step",
            lambda text: re.sub(r"DATA;.*ENDSEC;", "DATA;\nENDSEC;", text, flags=re.DOTALL),
            "no solid|Gmsh",
        ),
    ],
)
def test_a_damaged_file_is_refused_by_name(either, name, change, words):
    path = either.folder / name
    path.write_text(change(path.read_text()))
    assert re.search(f"{name}.*({words})", either.refusal(CONDUCTOR + f'mesh = {{ file = "{name}", unit = "mm" }}'))


def test_a_model_that_is_too_large_is_refused_before_it_is_meshed(cad):
    assert re.search("bodies.step.*mesh.size", cad.refusal(BALL, "mesh.size=1e-7"))
    assert len(list(cad.folder.glob("cache/**/*.msh"))) == 1  # of the survey


def test_the_cache_serves_the_same_content_without_gmsh(cad, monkeypatch):
    first = check(cad, BALL)
    monkeypatch.setenv("FIELDLINE_GMSH", "/no/gmsh")
    os.rename(cad.folder / "bodies.step", cad.folder / "copy.step")
    assert check(cad, BALL.replace("bodies", "copy"))["elements"] == first["elements"]
    for mesh in cad.folder.glob("cache/**/*.msh"):
        mesh.write_bytes(mesh.read_bytes()[:-50])
    assert "sudo apt install gmsh" in cad.refusal(BALL.replace("bodies", "copy"))


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("exec sleep 60", "not finished after 0.5 s"),
        ("kill -SEGV $$", "crashed"),
        ("echo 'Error : no luck'", "no luck"),
        ("true", "without a mesh"),
    ],
)
def test_a_gmsh_that_fails_gives_a_clear_error(cad, monkeypatch, script, words):
    mock = cad.folder / "mock"
    mock.write_text(f"#!/bin/sh\n{script}\n")
    mock.chmod(0o755)
    monkeypatch.setenv("FIELDLINE_GMSH", str(mock))
    monkeypatch.setenv("FIELDLINE_GMSH_TIMEOUT", "0.5")
    start = time.time()
    assert re.search(f"bodies.step.*{words}", cad.refusal(BALL))
    assert time.time() - start < 30
