import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
EPSILON = 8.8541878128e-12
UNIT_SPHERE = 4 * np.pi * EPSILON
SPHERE = """
problem = "electrostatics"
mesh = { shape = "sphere", radius = 1, size = 0.17 }
conductor = [{ name = "ball", potential = 2 }]
probe = [{ name = "p", points = [[0, 2, 0], [0.1, 0.2, 0.3], [0, 0, 1]] }]
"""
NESTED = """
problem = "electrostatics"
mesh = [{ name = "core", shape = "sphere", radius = 0.5, size = 0.1 },
        { name = "shell", shape = "sphere", radius = 1, size = 0.2 }]
conductor = [{ name = "core", groups = ["core"], potential = 1 }]
"""
SLAB = """
problem = "electrostatics"
mesh = { shape = "box", min = [0, 0, 0], max = [1, 1, 0.002], size = 0.1 }
conductor = [{ name = "top", groups = ["zmax"], potential = 1 }, { name = "ground", groups = ["zmin"], potential = 0 }]
probe = [{ name = "gap", points = [[0.52, 0.49, 0.0005]] }]
"""


def capacitance(results):
    return results["capacitance_f"][0][0]


def test_sphere_has_the_field_of_a_point_charge(every_device):
    results = every_device.results(SPHERE)
    assert results["conductors"]["ball"]["charge_c"] == approx(2 * UNIT_SPHERE, rel=4e-3, abs=0)
    assert results["energy_j"] == approx(2 * UNIT_SPHERE, rel=4e-3, abs=0)
    assert results["probes"]["p"]["potential_v"] == approx([1, 2, 2], rel=4e-3)
    outside, inside, surface = results["probes"]["p"]["field_v_m"]
    assert outside + inside == approx([0, 0.5, 0, 0, 0, 0], abs=2e-3)
    assert np.linalg.norm(surface) == approx(2, rel=0.03)


def test_capacitance_converges_at_second_order(cpu):
    runs = [cpu.summary(SPHERE, f"mesh.size={size}", "solver.tolerance=1e-6") for size in (0.3, 0.15)]
    errors = [1 - capacitance(run["results"]) / UNIT_SPHERE for run in runs]
    order = 2 * np.log(errors[0] / errors[1]) / np.log(runs[1]["size"]["elements"] / runs[0]["size"]["elements"])
    assert order == approx(2, abs=0.1)


def test_square_sheet_is_approached_from_below_and_sooner_by_linear_charge(every_device):
    exact = 0.3667874 * UNIT_SPHERE
    sheet = "mesh={shape='box', min=[0, 0, 0], max=[1, 1, 0], size=0.09}"
    constant, linear = (capacitance(every_device.results(SPHERE, sheet, f"basis={b}")) for b in ("constant", "linear"))
    assert 0.98 * exact < constant < linear < exact
    assert linear > 0.994 * exact


@pytest.mark.parametrize("permittivity", [4, 5000])
def test_coated_sphere(every_device, permittivity):
    results = every_device.results(NESTED, f"material.0={{groups=['shell'], relative_permittivity={permittivity}}}")
    assert capacitance(results) / UNIT_SPHERE == approx(1 / (1 / permittivity + 1), rel=5e-3)


def test_nested_materials_in_a_medium(cpu):
    results = cpu.results(
        NESTED,
        "mesh.2={name='layer', shape='sphere', radius=0.75, size=0.15}",
        "material=[{groups=['layer'], relative_permittivity=6}, {groups=['shell'], relative_permittivity=3}]",
        "medium.relative_permittivity=2",
    )
    assert UNIT_SPHERE / capacitance(results) == approx((2 - 4 / 3) / 6 + (4 / 3 - 1) / 3 + 1 / 2, rel=5e-3)


def test_a_floating_shell_takes_the_potential_of_its_place(cpu):
    results = cpu.results(NESTED, "conductor.1={name='shell', groups=['shell'], charge=0}")
    assert results["conductors"]["shell"]["potential_v"] == approx(0.5, rel=1e-4)
    assert np.array(results["capacitance_f"]) / UNIT_SPHERE == approx(np.array([[1, -1], [-1, 2]]), rel=5e-3)


@pytest.mark.parametrize("permittivity", [1, 4])
def test_plates_a_fiftieth_of_a_triangle_apart(every_device, permittivity):
    summary = every_device.summary(SLAB, f"material.0.relative_permittivity={permittivity}")
    assert summary["warnings"] == []
    assert 1 < -summary["results"]["capacitance_f"][0][1] / (permittivity * EPSILON / 0.002) < 1.012
    gap = summary["results"]["probes"]["gap"]
    assert gap["potential_v"] == approx([0.25], abs=1e-3)
    assert gap["field_v_m"][0] == approx([0, 0, -500], abs=0.5)


def test_a_thin_gap_meets_the_tolerance(cpu):
    default, fine = (capacitance(cpu.results(SLAB, f"solver.tolerance={t}")) for t in (1e-4, 1e-6))
    assert default / fine == approx(1, abs=1e-4)


@pytest.mark.parametrize("length", [0.5, 0.02])
def test_screened_sphere(every_device, length):
    results = every_device.results(SPHERE, f"medium.screening_length={length}", "mesh.size=0.25")
    assert capacitance(results) / UNIT_SPHERE == approx(1 + 1 / length, rel=1e-2)
    assert results["probes"]["p"]["potential_v"][:2] == approx([np.exp(-1 / length), 2], rel=0.03)


def test_a_screened_shell_around_another_conductor_has_charge_on_both_sides(cpu):
    results = cpu.results(
        NESTED, "conductor.1={name='shell', groups=['shell'], potential=0}", "medium.screening_length=0.5"
    )
    own, mutual = 0.5 * (1 + 1 / np.tanh(1)), -1 / np.sinh(1)
    exact = np.array([[own, mutual], [mutual, 2 / np.tanh(1) - 1 + 3]])
    assert np.array(results["capacitance_f"]) / UNIT_SPHERE == approx(exact, rel=1e-2)


@pytest.mark.parametrize(
    "inner",
    [
        "{shape='box', min=[0.2, 0.2, 0.2], max=[0.8, 0.8, 0.8], size=0.2}",
        "{shape='box', min=[0.5, 0, 0], max=[0.5, 1, 1], size=0.2}",
    ],
)
def test_what_lies_in_a_screened_solid_holds_no_charge(cpu, inner):
    cube = ("mesh=[{shape='box', min=[0, 0, 0], max=[1, 1, 1], size=0.2}]", "medium.screening_length=0.1")
    filled = cpu.results(SPHERE, *cube, f"mesh.1={inner}")
    assert capacitance(filled) / capacitance(cpu.results(SPHERE, *cube)) == approx(1, abs=2e-3)
    assert filled["probes"]["p"]["potential_v"][1] == 2


def test_screened_boxes_that_share_a_face_are_one_solid(cpu):
    def bar(*ends):
        boxes = ",".join(f"{{shape='box', min=[{a}, 0, 0], max=[{b}, 1, 1], size=0.25}}" for a, b in ends)
        return capacitance(cpu.results(SPHERE, f"mesh=[{boxes}]", "medium.screening_length=0.1"))

    assert bar((0, 1), (1, 2)) / bar((0, 2)) == approx(1, abs=5e-3)


def test_a_conductor_with_a_hole_gets_a_warning_and_a_flat_sheet_none(cpu):
    def warnings(faces):
        (cpu.folder / "part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n" + faces)
        return cpu.summary(SPHERE, "mesh={file='part.obj', size=0.3}")["warnings"]

    assert "open edges" in warnings("f 1 2 3\nf 1 2 4\nf 1 3 4\n")[0]
    assert warnings("f 1 2 3\n") == []


def test_single_precision_at_the_scale_of_nanometres(every_device):
    case = SPHERE.replace("radius = 1, size = 0.17", "radius = 1e-8, size = 1.7e-9, center = [1e-3, 0, 0]")
    single = every_device.summary(case, "precision=single")
    assert single["precision"] == "single"
    assert capacitance(single["results"]) / capacitance(every_device.results(SPHERE)) == approx(1e-8, rel=1e-4, abs=0)


@pytest.mark.parametrize(
    "overrides, words",
    [
        (["conductor.1={name='other', potential=0}"], "touch at"),
        (
            ["mesh.1.center=[0.8, 0, 0]", "conductor.1={name='b', groups=['shell'], potential=0}"],
            "'core' and 'b' touch",
        ),
        (
            [
                "mesh.1={shape='box', min=[2, 2, 2], max=[3, 3, 3]}",
                "material.0={groups=['xmin'], relative_permittivity=2}",
            ],
            "open edges",
        ),
        (["material.0={groups=['shell'], relative_permittivity=2}", "medium.screening_length=1"], "uniform medium"),
        (["material.0={groups=['shell'], relative_permittivity=2}", "solver.method=cg"], "positive definite"),
        (["conductor.0.charge=1"], "exclude each other"),
        (["mesh.0.size=1e-6"], "memory"),
    ],
)
def test_refusals(cpu, overrides, words):
    assert words in cpu.refusal(NESTED, *overrides)


def test_warns_of_unnamed_triangles_and_a_coarse_mesh(cpu):
    coarse, unnamed = cpu.summary(NESTED, "mesh.0.size=1")["warnings"]
    assert "mesh.size" in coarse
    assert "no conductor or material names" in unnamed
