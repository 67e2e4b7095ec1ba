"""Keys, overrides, geometry and expectations."""

import json

import pytest
from pytest import approx

CASE = """problem = "electrostatics"

[mesh]
shape = "box"
min = [0, 0, 0]
max = [1, 2, 3]
size = 0.9

[[conductor]]
name = "box"
potential = 1.0
"""
TETRAHEDRON = "v 0 0 0\nv 10 0 0\nv 0 10 0\nv 0 0 10\nf 1 2 3\nf 1 2 4\nf 2 3 4\nf 1 3 4\n"


def facts(cpu, *overrides):
    (cpu.folder / "case.toml").write_text(CASE)
    lines = cpu("check", "case.toml", "--device", "cpu", *(f"--set={each}" for each in overrides)).stdout.splitlines()
    assert not (cpu.folder / "case-results").exists()
    return dict(line.split(" = ") for line in lines[:-1])


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("size", "sise", "case.toml:7: mesh.sise: unknown key 'sise'; did you mean 'size'?"),
        ("1.0", "1.0\nprecision = 'single'", "belongs at the top of the file"),
        ("0.9", "'0.9'", "case.toml:7: mesh.size: expected a finite number in m"),
        ("0.9", "0,9", "case.toml:7:"),
        ("0.9", "nan", "finite"),
        ("0.9", "-1", "must be above 0"),
        ("[1, 2, 3]", "[1, 2]", "three numbers"),
        ("[1, 2, 3]", "[1, -2, 3]", "`max` must be above `min`"),
        ('"box"\nmin', '"bx"\nmin', "did you mean 'box'"),
        ("potential = 1.0", "potential = 1.0\ncharge = 0", "case.toml:12: conductor.0.charge: potential and charge"),
        ('problem = "electrostatics"', "", "'problem' is missing"),
        ("size", "unit = 'mm'\nsize", "give the shape in metres"),
        ('shape = "box"', "file = 'absent.stl'", "absent.stl: cannot read"),
    ],
)
def test_a_bad_case_names_the_place_and_the_remedy(cpu, old, new, words):
    assert words in cpu.refusal(CASE.replace(old, new))


@pytest.mark.parametrize(
    "override, words",
    [
        ("mesh.sise=1", "--set mesh.sise: unknown key"),
        ("conductor.potential=2", "needs an index"),
        ("conductor.5.name=a", "index from 0 to 1"),
        ("conductor.0.groups=[top]", "needs quotes"),
        ("mesh.size", "KEY=VALUE"),
    ],
)
def test_a_bad_override_is_named(cpu, override, words):
    assert words in cpu.refusal(CASE, override)


def test_a_case_saved_on_windows_gives_the_same(cpu):
    assert cpu.results("\ufeff" + CASE.replace("\n", "\r\n")) == cpu.results(CASE)


def test_a_key_without_effect_is_warned_of(cpu):
    assert "mesh.radius has no effect" in cpu.summary(CASE, "mesh.radius=1")["warnings"][-1]


def test_unit_then_rotation_then_translation(cpu):
    (cpu.folder / "part.obj").write_text(TETRAHEDRON)
    found = facts(cpu, "mesh={file='part.obj', unit='cm', rotate={axis=[0, 0, 1], degrees=90}, translate=[1, 2, 3]}")
    assert json.loads(found["mesh.min_m"]) + json.loads(found["mesh.max_m"]) == approx([0.9, 2, 3, 1, 2.1, 3.1])


def test_regions_name_groups(cpu):
    (cpu.folder / "part.obj").write_text(TETRAHEDRON)
    found = facts(
        cpu,
        "group.0={name='ends', region=[{shape='box', min=[0, 0, 3], max=[1, 2, 3]}, {shape='box', min=[-1, -1, -1], max=[2, 3, 0]}]}",
        "group.1={name='side', region={file='part.obj', translate=[1, -1, -1]}}",
    )
    assert float(found["mesh.groups.ends.area_m2"]) == approx(4)
    assert float(found["mesh.groups.side.area_m2"]) == approx(6)
    assert "holds nothing" in cpu.refusal(
        CASE, "group.0={name='a', region={shape='sphere', radius=1, center=[9, 9, 9]}}"
    )


@pytest.mark.parametrize(
    "text, cause",
    [
        ("r,theta,phi\n5,0,0\n", "called x, y and z"),
    ],
)
def test_a_file_of_points_must_be_cartesian_and_in_metres(cpu, text, cause):
    (cpu.folder / "points.csv").write_text(text)
    assert cause in cpu.refusal(CASE, "probe.0={name='file', file='points.csv'}")


def test_probes_on_lines_planes_circles_and_from_files(cpu):
    (cpu.folder / "points.csv").write_text("z (m);y (m);x (m)\n3;2;7,5\n")
    cpu.run(
        CASE,
        "probe.0={name='line', line={from=[4, 0, 0], to=[6, 0, 0], count=3}}",
        "probe.1={name='plane', plane={origin=[4, 0, 0], u=[1, 0, 0], v=[0, 2, 0], count=2}}",
        "probe.2={name='circle', circle={radius=5, axis=[1, 0, 0], count=2, start=[1, 0, 1]}}",
        "probe.3={name='file', file='points.csv'}",
    )
    rows = (cpu.out / "probes.csv").read_text().splitlines()[1:]
    assert [float(cell) for row in rows for cell in row.split(",")[1:4]] == approx(
        [4, 0, 0, 5, 0, 0, 6, 0, 0] + [4, 0, 0, 5, 0, 0, 4, 2, 0, 5, 2, 0] + [0, 0, 5, 0, 0, -5] + [7.5, 2, 3]
    )


def test_a_missed_expectation_gives_status_4_and_keeps_the_results(cpu):
    cpu.run(
        CASE,
        "expect=[{result='conductors.box.potential_v', near=1, abs=0}, {result='capacitance_f[0][0]', near=1.4e-10, rel=0.1}]",
    )
    done = cpu.run(
        CASE, "expect=[{result='capacitance_f.0.0', near=1, rel=0.5}, {result='absent', near=1, abs=1}]", status=4
    )
    assert "should be 1 within 0.5" in done.stderr and "no result 'absent'" in done.stderr
    assert len(json.loads((cpu.out / "summary.json").read_text())["missed"]) == 2
