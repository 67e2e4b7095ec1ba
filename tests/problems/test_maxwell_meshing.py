"""The meshes that `maxwell` makes for itself, and the flat ones that it bends."""

import json
import math
import pathlib
import re
import shutil
import subprocess
import sys

import pytest

AS_MESHED = True
DATA = pathlib.Path(__file__).parents[1] / "data/cad"
LIGHT = 299792458
CAN = """
    problem = "maxwell"
    mesh = { file = "can.brep", unit = "mm" }
    source = [{ type = "dipole", position = [0.002, 0.001, 0.007], axis = [0.1, 0.1, 1] }]
    resonances.band = { from = 10.5e9, to = 11.52e9 }
    """
TM010 = 2.404825558 * LIGHT / (2 * math.pi * 0.01)
OPEN = """
    problem = "maxwell"
    space = "open"
    precision = "single"
    frequency = 95426903
    mesh = [{ name = "ball", shape = "sphere", radius = 0.5 }]
    boundary = [{ groups = ["ball"], type = "pec" }]
    source = [{ type = "plane-wave", direction = [1, 0, 0], polarization = [0, 0, 1], band = { from = 2e7, to = 2e8 } }]
    far_field = [{ name = "back", directions = [[-1, 0, 0]] }]
    time.tolerance = 1e-5
    """


@pytest.fixture(params=["debian", "pypi"])
def either(request, cpu, monkeypatch):
    shutil.copytree(DATA, cpu.folder, dirs_exist_ok=True)
    monkeypatch.setenv("FIELDLINE_CACHE_DIR", str(cpu.folder / "cache"))
    monkeypatch.setenv("FIELDLINE_GMSH_PYTHON", sys.executable if request.param == "pypi" else "")
    return cpu


def check(cpu, case, *overrides):
    """The facts of a case that gives no warning."""
    (cpu.folder / "case.toml").write_text(case)
    done = cpu("check", "case.toml", *(word for override in overrides for word in ("--set", override)))
    assert done.stderr == ""
    return dict(re.findall(r"^(.+?) = (.*)$", done.stdout, re.MULTILINE))


def nearest(results, frequency):
    return min((mode["frequency_hz"] for mode in results["resonances"]), key=lambda found: abs(found - frequency))


def mesh_with_gmsh(folder, script):
    (folder / "m.geo").write_text('SetFactory("OpenCASCADE");\n' + script + "\n")
    subprocess.run(["gmsh", "-3", "m.geo"], cwd=folder, check=True, capture_output=True, stdin=subprocess.DEVNULL)


def test_a_cavity_from_a_file_rings_at_its_frequency_and_its_saved_mesh_too(either):
    summary = either.summary(CAN, "resonances.band.to=12.5e9")
    assert nearest(summary["results"], TM010) == pytest.approx(TM010, rel=1e-4)
    assert summary["warnings"] == []
    shutil.copy(either.out / "mesh.msh", either.folder / "saved.msh")
    facts = check(either, CAN, "mesh={ file = 'saved.msh' }")
    assert int(facts["method.curved_elements"]) == summary["method"]["curved_elements"] > 0


def test_a_metal_ball_in_open_space_has_the_cross_section_of_mies_series(cpu):
    summary = cpu.summary(OPEN)
    assert summary["results"]["sweep"][0]["far_fields"]["back"]["rcs_m2"][0] == pytest.approx(2.856938, rel=0.01)
    assert summary["warnings"] == []


def test_a_dipole_in_open_space_radiates_its_power(cpu):
    summary = cpu.summary("""
        problem = "maxwell"
        space = "open"
        precision = "single"
        frequency = 1e9
        source = [{ type = "dipole", position = [1, 2, 3], axis = [0, 0.3, 1], band = { from = 2e8, to = 1.6e9 } }]
        far_field = [{ name = "side", directions = [[1, 0, 0]] }]
        time.tolerance = 1e-5
        """)
    exact = 376.7303 * (2e9 * math.pi / LIGHT) ** 2 / (12 * math.pi)
    assert summary["results"]["sweep"][0]["radiated_power_w"] == pytest.approx(exact, rel=0.01)
    assert summary["warnings"] == []


@pytest.mark.parametrize(
    "overrides",
    [
        ["order=1"],
        ["order=5", "pml.thickness=0.8"],
        ["mesh.0={ name = 'ball', shape = 'disc', radius = 0.5, axis = [1, 1, 0] }"],
        ["mesh.0={ name = 'ball', shape = 'box', min = [0, 0, 0], max = [2, 1, 0] }"],
        ["mesh.0={ name = 'ball', shape = 'cone', from = [0, 0, 0], to = [1, 0, 0], radius = 0.3 }"],
        ["boundary=[]", "material=[{ groups = ['ball'], relative_permittivity = 12, conductivity = 0.01 }]"],
        [
            "probe=[{ name = 'p', points = [[3, 0, 0], [0, 1.15, 0]] }]",
            "source.0={ type = 'dipole', position = [0, 1, 0], axis = [0, 0, 1] }",
        ],
    ],
)
def test_no_default_mesh_of_open_space_gets_a_warning(either, overrides):
    assert int(check(either, OPEN, *overrides)["method.layer_elements"]) > 0


@pytest.mark.parametrize(
    "overrides",
    [
        [],
        ["order=1"],
        ["source.0.band.to=1.2e9"],
        [
            "group=[{ name = 'g', region = [{ shape = 'box', min = [0, 0, 0], max = [1, 1, 0.1] }] }]",
            "material=[{ groups = ['g'], relative_permittivity = 30 }]",
        ],
        [
            "group=[{ name = 'g', region = [{ shape = 'sphere', center = [0.5, 0.3, 0.3], radius = 0.1 }] }]",
            "material=[{ groups = ['g'], relative_permittivity = 4 }]",
        ],
        ["probe=[{ name = 'p', points = [[0.5, 0.5, 0.6]] }]"],
        ["source.0={ type = 'current', current_density = [0, 0, 1], signal = 'sin(6e9 * t)' }", "time.end=1e-8"],
    ],
)
def test_no_default_mesh_of_a_box_gets_a_warning(cpu, overrides):
    case = """
        problem = "maxwell"
        mesh = { shape = "box", min = [0, 0, 0], max = [1, 1, 1] }
        source = [{ type = "dipole", position = [0.5, 0.5, 0.5], axis = [0, 0, 1], band = { from = 1e8, to = 4e8 } }]
        """
    pml = "" if "time.end=1e-8" in overrides else "pml.thickness = 0.1"
    assert int(check(cpu, case + pml, *overrides)["elements"]) > 384


def test_a_metal_part_is_hollowed_out_and_a_sheet_embedded(either):
    """Both leave of the box the same cavity of 1 m by 0.8 m by 0.3 m."""
    case = """
        problem = "maxwell"
        mesh = [{{ shape = "box", min = [0, 0, 0], max = [1.2, 0.8, 0.3] }},
                {{ name = "metal", shape = "box", min = [1, 0, 0], max = [{}, 0.8, 0.3] }}]
        boundary = [{{ groups = ["metal"], type = "pec" }}]
        source = [{{ type = "dipole", position = [0.4, 0.3, 0.1], axis = [0, 0, 1] }}]
        resonances.band = {{ from = 1.5e8, to = 3.2e8 }}
        """
    exact, elements = LIGHT / 2 * math.hypot(1, 1 / 0.8), []
    for end in (1, 1.2):
        summary = either.summary(case.format(end))
        assert nearest(summary["results"], exact) == pytest.approx(exact, rel=1e-4)
        elements.append(summary["size"]["elements"])
    assert elements[1] < elements[0]


def test_edges_of_metal_are_graded(cpu):
    """The thick L of M. Dauge's benchmark, whose mode is singular at the inner edge."""
    results = cpu.results("""
        problem = "maxwell"
        precision = "single"
        mesh = [{ shape = "box", min = [-1, -1, 0], max = [0, 1, 1] }, { shape = "box", min = [-1, 0, 0], max = [1, 1, 1] }]
        source = [{ type = "dipole", position = [-0.37, 0.21, 0.43], axis = [0.3, 0.2, 1] }]
        resonances.band = { from = 100e6, to = 190e6 }
        """)
    assert nearest(results, 148.14e6) == pytest.approx(148.14027e6, rel=5e-4)


def test_flat_faces_of_a_round_wall_are_bent_and_those_of_a_prism_are_not(cpu):
    mesh_with_gmsh(cpu.folder, "Cylinder(1) = {0, 0, 0, 0, 0, 20, 10}; Mesh.MeshSizeMax = 6;")
    overrides = ["mesh.file=m.msh", "resonances.band={ from = 9e9, to = 13e9 }", "precision=single"]
    summary = cpu.summary(CAN, *overrides)
    assert nearest(summary["results"], TM010) == pytest.approx(TM010, rel=2e-3)
    assert "bent" in summary["warnings"][0]
    assert nearest(cpu.results(CAN, *overrides, "mesh.curve_facets=false"), TM010) > 1.005 * TM010
    mesh_with_gmsh(cpu.folder, "Wedge(1) = {-9, -9, 0, 30, 20, 20, 15}; Mesh.MeshSizeMax = 5;")
    assert check(cpu, CAN, *overrides)["method.curved_elements"] == "0"


def test_a_sheet_that_the_tetrahedra_lack_is_refused(cpu):
    script = """Box(1) = {-10, -10, 0, 20, 20, 20}; Rectangle(20) = {-5, -5, 12, 9, 9};
        Physical Volume("air") = {1}; Physical Surface("patch") = {20}; Mesh.MeshSizeMax = 6;"""
    mesh_with_gmsh(cpu.folder, script)
    assert "is not a face" in cpu.refusal(CAN, "mesh.file=m.msh", "boundary=[{ groups = ['patch'], type = 'pec' }]")


def test_what_cannot_be_meshed_is_refused_with_the_cause(either):
    assert re.search("tray.step is no solid", either.refusal(CAN, "mesh={ file = 'tray.step' }"))
    assert re.search("can.brep.*memory", either.refusal(CAN, "mesh.unit=m"))
    assert "list the parts" in either.refusal(OPEN, "boundary=[{ type = 'pec' }]")


def test_a_checkpoint_brings_its_own_mesh(either, monkeypatch):
    (either.folder / "case.toml").write_text(CAN.replace("resonances.band", "time.steps = 40  #"))
    flags = ["run", "case.toml", "--device", "cpu", "--set", "source.0.band={ from = 5e9, to = 15e9 }", "--resume"]
    either(*flags, "--out", "whole", "--set", "time.steps=80")
    either(*flags, "--out", "out")
    shutil.rmtree(either.folder / "cache")
    mock = either.folder / "finer"
    mock.write_text('#!/bin/sh\nsed -i "s/Mesh 3;/Mesh.MeshSizeFactor = 0.8; Mesh 3;/" task.geo\nexec gmsh "$@"\n')
    mock.chmod(0o755)
    monkeypatch.setenv("FIELDLINE_GMSH", str(mock))
    either(*flags, "--out", "out", "--set", "time.steps=80")
    whole, resumed = (json.loads((either.folder / name / "summary.json").read_text()) for name in ("whole", "out"))
    assert resumed["resumed_from_step"] == 40
    assert resumed["results"]["energy_j"]["final"] == whole["results"]["energy_j"]["final"] > 0


def test_a_wall_may_name_the_cavity_itself(cpu):
    case = """
        problem = "maxwell"
        mesh = [{ name = "a", shape = "box", min = [0, 0, 0], max = [0.6, 0.8, 0.3] },
                { name = "a", shape = "box", min = [0.6, 0, 0], max = [1, 0.8, 0.3] }]
        group = [{ name = "all", region = [{ shape = "box", min = [-1, -1, -1], max = [2, 2, 2] }] }]
        source = [{ type = "dipole", position = [0.4, 0.3, 0.1], axis = [0, 0, 1] }]
        resonances.band = { from = 1.5e8, to = 3.2e8 }
        """
    exact = LIGHT / 2 * math.hypot(1, 1 / 0.8)
    for name in ("a", "all"):
        results = cpu.results(case, f"boundary=[{{ groups = ['{name}'], type = 'pec' }}]")
        assert nearest(results, exact) == pytest.approx(exact, rel=1e-4)
    assert "not clear which is metal" in cpu.refusal(
        case, "mesh.1.name=b", "boundary=[{ groups = ['a', 'b'], type = 'pec' }]"
    )
    assert "has a group 'xmin' already" in cpu.refusal(case, "group.0.name=xmin")
    assert "nothing to surround" in cpu.refusal(OPEN, "mesh=[]", "boundary=[]")
