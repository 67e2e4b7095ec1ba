"""Names, paths and values as people type them, and what the messages say."""

import json
import unicodedata

import pytest

BALL = """
problem = "electrostatics"
mesh = { shape = "sphere", radius = 1, size = 0.5 }
conductor = [{ name = "ball", potential = 1 }]
"""
FACES = ["0 0 0,0 1 0,1 0 0", "0 0 0,1 0 0,0 0 1", "0 0 0,0 0 1,0 1 0", "1 0 0,0 1 0,0 0 1"]


def tetrahedron(name):
    corners = ["".join(f"vertex {corner}\n" for corner in face.split(",")) for face in FACES]
    return (
        f"solid {name}\n"
        + "".join(f"facet normal 0 0 0\nouter loop\n{c}endloop\nendfacet\n" for c in corners)
        + "endsolid\n"
    )


def test_a_value_may_carry_its_unit(cpu):
    plain = cpu.results(
        BALL, "mesh.radius=0.0254", "mesh.size=.009", "mesh.center=[.1, 0, -1.]", "conductor.0.potential=2000"
    )
    given = ("mesh.radius=1 in", "mesh.size='9mm'", "mesh.center=['10 cm', 0, '-1 m']", "conductor.0.potential=2 kV")
    assert cpu.results(BALL, *given) == plain
    assert cpu.results(BALL, "mesh.radius=2.54cm", *given[1:]) == plain
    assert "'kg' does not measure what m does" in cpu.refusal(BALL, "mesh.radius=1 kg")
    assert "'cubits' is unknown" in cpu.refusal(BALL, "mesh.radius=1 cubits")
    for ambiguous in ("1 500 mm", "1,5 mm", "1 1/2 in", "'1'"):
        assert "mesh.radius" in cpu.refusal(BALL, f"mesh.radius={ambiguous}")


def test_an_stl_file_needs_its_unit(cpu):
    (cpu.folder / "part.STL").write_text(tetrahedron("part"))
    assert "part.STL is 1 x 1 x 1 in its own numbers" in cpu.refusal(BALL, "mesh={file='part.STL'}")
    farads = [
        cpu.results(BALL, f"mesh={{file='part.STL', unit='{unit}'}}")["capacitance_f"][0][0] for unit in ("m", "mil")
    ]
    assert farads[1] / farads[0] == pytest.approx(25.4e-6, 1e-4)


@pytest.mark.parametrize(("saved", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_names_match_in_either_normal_form(cpu, saved, typed):
    on_disk, in_case = (unicodedata.normalize(form, "Gehäuse") for form in (saved, typed))
    (cpu.folder / on_disk).mkdir()
    (cpu.folder / on_disk / f"{on_disk}.stl").write_text(tetrahedron(on_disk))
    mesh = f"mesh={{file='{in_case}/{in_case}.stl', unit='m'}}"
    assert cpu.results(BALL, mesh, f"conductor.0.groups=['{in_case}']")["capacitance_f"][0][0] > 0
    cpu("run", "out/resolved.toml", "--device=cpu")


def test_files_keep_names_in_any_script(cpu):
    plane = "plane={origin=[2, 0, 0], u=[1, 0, 0], v=[0, 1, 0], count=2}"
    summary = cpu.summary(BALL, f"probe=[{{name='前面', {plane}}}, {{name='{'背' * 200}', {plane}}}]")
    assert {"probe-前面.vtu", f"probe-{'背' * 24}.vtu"} < set(summary["files"])
    assert summary["warnings"] == []


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("'parts\\part.stl'", "Windows path"),
        ('"C:\\Users\\me\\part.stl"', "Windows path"),
        ('"parts\\top.stl"', "Windows path"),
        ('"C:/parts/part.stl"', "Windows path"),
        ('"Parts/PART.stl"', "write parts/part.stl"),
    ],
)
def test_a_path_from_another_system_is_explained(cpu, path, words):
    (cpu.folder / "parts").mkdir()
    (cpu.folder / "parts/part.stl").write_text(tetrahedron("part"))
    assert words in cpu.refusal(BALL.replace('shape = "sphere", radius = 1', f'file = {path}, unit = "m"'))


def test_only_a_close_key_is_suggested(cpu):
    assert "did you mean 'radius'?" in cpu.refusal(BALL, "mesh.raduis=1")
    assert "did you mean" not in cpu.refusal(BALL, "mesh.temperature=1")


def test_a_key_of_many_parts_is_refused(cpu):
    key = ".".join("a" * 50000)
    for case in (f"{key} = 1", f"[{key}]", f"x = {{ {key} = 1 }}"):
        assert "limit of 32 parts" in cpu.refusal(case)
    assert "limit of 32 parts" in cpu.refusal(BALL, f"{key}=1")
    cpu.run(BALL + f"# {key}", f"conductor.0.name='{key[:999]}'")


def test_check_says_what_is_known_before_the_run_once_and_the_most_serious_first(cpu):
    case = """
    problem = "flow"
    domain = { min = [0, 0], max = [1, 1], spacing = 0.06, periodic = ["x"] }
    fluid = { density = 1, kinematic_viscosity = 1e-5 }
    boundary = [{ groups = ["ymax"], type = "wall", velocity = [1, 0] }]
    obstacle = [{ name = "b", shape = "sphere", center = [0.5, 0.5], radius = 0.2 }]
    time = { steps = 2 }
    """
    said = cpu.run(case).stderr
    assert cpu("check", "case.toml", "--device=cpu").stderr == said
    first, second = json.loads((cpu.out / "summary.json").read_text())["warnings"]
    assert said == f"warning: {first}\nwarning: {second}\n"
    assert "do not resolve" in first
    assert "divides the period" in second
