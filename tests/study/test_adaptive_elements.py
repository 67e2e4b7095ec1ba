"""The errors of boundary elements against exact answers, and what electrostatics derives from its charges."""

import csv
import json
import math
import re
import resource
import subprocess

import numpy as np
import pytest
from pytest import approx
from scipy import special

FOUR_PI_EPS = 4 * math.pi * 8.8541878128e-12
CUBE = "{ shape = 'box', min = [0, 0, 0], max = [1, 1, 1] }"
ONE = 'problem = "electrostatics"\nconductor = [{ name = "body", potential = 1 }]\n'
PAIR = """
    problem = "electrostatics"
    mesh = [{ name = "a", shape = "sphere", radius = 1 }, { name = "b", shape = "sphere", radius = 1, center = [2.1, 0, 0] }]
    conductor = [{ name = "a", groups = ["a"], potential = 1 }, { name = "b", groups = ["b"], potential = 0 }]
    """


def assert_covers(summary, path, truth, widest):
    value, error = summary["results"], summary["errors"]
    for word in path.split("."):
        key = int(word) if word.isdigit() else word
        value, error = value[key], error[key]
    assert abs(value - truth) <= error <= widest * abs(truth), path


def images(distance):
    """The own and the mutual capacitance of two unit spheres."""
    u = math.acosh(distance / 2)
    terms = [FOUR_PI_EPS * math.sinh(u) / math.sinh(n * u) for n in range(1, int(40 / u))]
    return sum(terms[::2]), -sum(terms[1::2])


def slope(function, at):
    return (function(at + 1e-4) - function(at - 1e-4)) / 2e-4


@pytest.mark.parametrize(("accuracy", "widest"), [("estimate", 0.03), ("1e-2", 1e-2), (None, 1e-3)])
@pytest.mark.parametrize(
    ("mesh", "truth"),
    [
        (CUBE, 0.66067815),
        ("{ shape = 'box', min = [0, 0, 0], max = [1, 1, 0] }", 0.3667874),
        ("{ shape = 'disc', radius = 1, axis = [1, 2, 3] }", 2 / math.pi),
        ("{ shape = 'sphere', radius = 1e-6, center = [1e-3, 0, 0] }", 1e-6),
        (
            "[{ shape = 'sphere', radius = 1 }, { shape = 'sphere', radius = 1, center = [1.41421356237, 0, 0] }]",
            2 - 0.5**0.5,
        ),
    ],
)
def test_the_bar_of_a_capacitance_covers_the_truth(cpu, mesh, truth, accuracy, widest):
    summary = cpu.summary(f"{ONE}mesh = {mesh}", *[f"accuracy={accuracy}"] * bool(accuracy))
    assert_covers(summary, "capacitance_f.0.0", truth * FOUR_PI_EPS, widest)
    assert summary["warnings"] == []


def test_twelve_triangles_reach_four_digits_on_any_device(every_device):
    summary = every_device.summary(f"{ONE}mesh = {CUBE}", "mesh.size=2", "accuracy=9e-5")
    assert_covers(summary, "capacitance_f.0.0", 0.66067815 * FOUR_PI_EPS, 9e-5)
    assert summary["method"]["basis"] == "linear"
    assert summary["method"]["passes"][0]["unknowns"] == 36
    assert summary["size"]["elements"] < 4000


def test_an_estimate_keeps_the_numbers_and_none_has_no_errors(cpu):
    plain, estimated = (cpu.summary(PAIR, f"accuracy={each}") for each in ("none", "estimate"))
    assert estimated["results"] == plain["results"]
    assert plain["errors"]["capacitance_f"] == [[None, None], [None, None]]
    assert plain["errors"].keys() == plain["results"].keys()
    assert_covers(estimated, "conductors.b.force_n.0", slope(lambda d: images(d)[0], 2.1) / 2, 0.2)


def test_the_force_across_a_gap_is_the_slope_of_the_energy(cpu):
    summary = cpu.summary(PAIR)
    assert_covers(summary, "capacitance_f.0.1", images(2.1)[1], 2e-3)
    assert_covers(summary, "conductors.b.force_n.0", slope(lambda d: images(d)[0], 2.1) / 2, 1e-3)
    assert_covers(summary, "conductors.a.force_n.0", -slope(lambda d: images(d)[0], 2.1) / 2, 1e-3)


def test_the_torque_is_the_slope_of_the_energy_with_the_angle(cpu):
    case = """
        problem = "electrostatics"
        accuracy = 3e-3
        parameters.angle = [27, 30, 33]
        mesh = { shape = "box", min = [-1, -0.3, 1], max = [1, 0.3, 1.1], rotate = { axis = [0, 1, 0], degrees = "angle", center = [0, 0, 1.05] } }
        conductor = [{ name = "vane", potential = 2 }]
        ground = {}
        """
    before, at, after = cpu.results(case)["runs"]
    expected = (after["energy_j"] - before["energy_j"]) / math.radians(6)
    assert at["conductors"]["vane"]["torque_n_m"] == approx([0, expected, 0], abs=0.03 * expected)


def test_a_ground_is_an_image_also_under_a_liquid(cpu):
    case = (
        ONE
        + """
        mesh = { shape = "sphere", radius = 1, center = [5, 1.5, 0] }
        ground = { point = [0, 0.25, 0], normal = [0, 1, 0] }
        medium.relative_permittivity = 3
        probe = [{ name = "p", points = [[5, 0.25, 0], [9, -1, 0]] }]
        """
    )
    summary = cpu.summary(case)

    def over_ground(height):
        own, mutual = images(2 * height)
        return 3 * (own - mutual)

    assert_covers(summary, "capacitance_f.0.0", over_ground(1.25), 1e-3)
    assert_covers(summary, "conductors.body.force_n.1", slope(over_ground, 1.25) / 2, 1e-3)
    assert summary["results"]["probes"]["p"]["potential_v"] == approx([0, 0], abs=1e-4)
    assert "touches the ground" in cpu.refusal(case, "mesh={ shape = 'box', min = [0, 0.25, 0], max = [1, 1, 1] }")


def test_a_board_on_the_ground_is_half_of_one_between_two_plates(cpu):
    case = """
        problem = "electrostatics"
        accuracy = 1e-2
        mesh = { name = "board", shape = "box", min = [0, 0, 0], max = [1, 1, 0.2] }
        conductor = [{ name = "top", groups = ["zmax"], potential = 1 }]
        material = [{ relative_permittivity = 4 }]
        """
    half = cpu.summary(case, "ground={}")
    whole = cpu.results(
        case, "mesh.min=[0, 0, -0.2]", "conductor.1={ name = 'low', groups = ['zmin'], potential = -1 }"
    )
    assert half["results"]["conductors"]["top"]["charge_c"] == approx(whole["conductors"]["top"]["charge_c"], 1e-2)
    assert "force_n" not in half["results"]["conductors"]["top"]


def test_a_small_ball_over_two_large_triangles_is_felt(cpu):
    case = """
        problem = "electrostatics"
        mesh = [{ name = "ball", shape = "sphere", radius = 0.01, center = [0, 0, 0.02] },
                { name = "plate", shape = "box", min = [-1, -1, 0], max = [1, 1, 0], size = 9 }]
        conductor = [{ name = "ball", groups = ["ball"] }, { name = "plate", groups = ["plate"] }]
        """
    own, mutual = images(4)
    assert_covers(cpu.summary(case), "capacitance_f.0.0", 0.01 * (own - mutual), 1e-3)
    assert_covers(cpu.summary(case, "accuracy=estimate"), "capacitance_f.0.0", 0.01 * (own - mutual), 1)


def test_the_field_on_a_curved_surface_has_its_bar_and_that_on_a_corner_does_not_hold_the_run_up(cpu):
    probe = "probe=[{ name = 'p', points = [[0.7071, 0, 0.7071], [0, 3, 0], [0, 0, 1.002]] }]"
    for goal, accuracy in ((0.03, 0.03), (1e-3, 4e-3)):
        summary = cpu.summary(ONE + "mesh = { shape = 'sphere', radius = 1 }", probe, f"accuracy={goal}")
        assert_covers(summary, "probes.p.field_v_m.0.2", 0.5**0.5, accuracy)
        assert_covers(summary, "probes.p.field_v_m.2.2", 1.002**-2, 3 * accuracy)
        assert_covers(summary, "probes.p.potential_v.2", 1 / 1.002, goal)
        assert_covers(summary, "probes.p.potential_v.1", 1 / 3, 3 * goal)
        assert summary["warnings"] == []
    summary = cpu.summary(f"{ONE}mesh = {CUBE}", "probe=[{ name = 'p', points = [[1, 1, 1]] }]")
    assert summary["warnings"] == []
    assert max(summary["errors"]["probes"]["p"]["field_v_m"][0]) > 0.1


def test_ngspice_finds_the_matrix_in_the_subcircuit(cpu):
    case = (
        PAIR.replace(", potential = 1", "")
        .replace(", potential = 0", "")
        .replace('name = "b", groups', 'name = "b\\n.end µ", groups')
    )
    results = cpu.results(case, "accuracy=1e-2", "mesh.1.radius=0.5")
    assert "conductors" not in results
    (cpu.folder / "bench.cir").write_text(
        "bench\n.include out/capacitance.sp\nX1 a b 0 capacitance\nVa a 0 AC 1\nVb b 0 AC 0\n"
        f".control\nac lin 1 {1 / (2 * math.pi)} {1 / (2 * math.pi)}\nprint imag(i(Va)) imag(i(Vb))\nquit\n.endc\n.end\n"
    )
    said = subprocess.run(
        ["ngspice", "-b", "bench.cir"], cwd=cpu.folder, capture_output=True, text=True, check=True
    ).stdout
    currents = [-float(number) for number in re.findall(r"imag\(i\(v[ab]\)\) = (\S+)", said)]
    assert currents == approx(results["capacitance_f"][0], 1e-5)
    assert "potential" in cpu.refusal(case, "conductor.0.potential=1")


def test_errors_reach_the_terminal_the_tables_and_the_report(cpu):
    printed = cpu.run(f"{ONE}mesh = {CUBE}").stdout
    summary = json.loads((cpu.out / "summary.json").read_text())
    value, error = summary["results"]["capacitance_f"][0][0], summary["errors"]["capacitance_f"][0][0]
    shown = re.search(r"capacitance_f = \[\[(7\.3\d\d\de-11) ± (\d\.\de-14)\]\]", printed)
    assert float(shown[1]) == approx(value, abs=5e-16)
    assert error <= float(shown[2]) < error + 1e-15

    def rows(name):
        return list(csv.DictReader((cpu.out / name).read_text().splitlines()))

    assert rows("errors.csv")[0] == {"result": "capacitance_f.0.0", "value": repr(value), "error": repr(error)}
    assert float(rows("capacitance_error.csv")[0]["body"]) == error
    assert float(rows("conductors.csv")[0]["charge_c_error"]) == approx(error)
    page = (cpu.out / "report.html").read_text()
    assert re.search(r">73\.\d\d\d ± 0\.0\d\d<", page)
    assert 'alt="Capacitance: capacitance_f.0.0"' in page and 'alt="Error density' in page


def test_an_accuracy_beyond_the_memory_ends_with_the_best_answer_and_the_cause(cpu):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    overrides = ("accuracy=1e-7", "solver.compression=false")
    done = cpu.run(ONE + "mesh = { shape = 'sphere', radius = 1 }", *overrides, status=4, preexec_fn=limit)
    summary = json.loads((cpu.out / "summary.json").read_text())
    assert re.search(r"the accuracy of 1e-07 is not reached, as the next mesh needs .* of memory", done.stderr)
    assert summary["missed"][0] in done.stderr
    assert_covers(summary, "capacitance_f.0.0", FOUR_PI_EPS, 1e-4)


def test_what_cannot_have_an_accuracy_is_refused(cpu):
    case = f"{ONE}mesh = {CUBE}"
    assert "leaves no room" in cpu.refusal(case, "accuracy=1e-4", "solver.tolerance=1e-3")
    assert "single precision reaches" in cpu.refusal(case, "accuracy=1e-6", "precision=single")
    assert '"estimate", "none"' in cpu.refusal(case, "accuracy=high")
    assert cpu.summary(case, "solver.tolerance=1e-2")["method"]["accuracy"] == 2e-2


def test_samples_of_a_shape_are_solved_on_the_adapted_mesh(cpu):
    case = (
        ONE
        + """
        mesh = { shape = "disc", radius = 1, size = 0.4 }
        accuracy = 5e-3
        uncertainty = { samples = 4, covariance = [{ type = "gaussian", deviation = 0.002, length = 2 }] }
        """
    )
    summary = cpu.summary(case)
    assert_covers(summary, "mean.capacitance_f.0.0", 2 / math.pi * FOUR_PI_EPS, 0.01)
    assert summary["results"]["samples"]["solved"] == 4


@pytest.mark.parametrize(("accuracy", "widest"), [("estimate", 0.2), (None, 1e-2)])
def test_the_sound_on_a_rigid_ball_has_its_bar(cpu, accuracy, widest):
    case = """
        problem = "acoustics"
        frequency = 200
        mesh = { shape = "sphere", radius = 1, size = 0.25 }
        source = [{ type = "plane-wave", direction = [1, 0, 0] }]
        probe = [{ name = "p", points = [[1, 0, 0], [-1, 0, 0]] }]
        """
    summary = cpu.summary(case, *[f"accuracy={accuracy}"] * bool(accuracy))
    x, n = 2 * math.pi * 200 / 343, np.arange(30)
    slopes = special.spherical_jn(n, x, True) + 1j * special.spherical_yn(n, x, True)
    values, errors = (summary[tree]["sweep"][0]["probes"]["p"] for tree in ("results", "errors"))
    for point, cosine in enumerate((1, -1)):
        truth = np.sum((2 * n + 1) * 1j ** (n + 1) * cosine**n / slopes) / x**2
        assert (
            abs(complex(*values["pressure_pa"][point]) - truth)
            <= errors["pressure_pa"][point][0]
            <= widest * abs(truth)
        )
        assert abs(values["spl_db"][point] - 20 * math.log10(abs(truth) / 2**0.5 / 20e-6)) <= errors["spl_db"][point]


def test_the_quiet_side_of_a_muffler_of_long_triangles_is_refined_too(cpu):
    case = """
        problem = "acoustics"
        side = "interior"
        frequency = 300
        accuracy = 0.03
        mesh = [{ name = "pipe", shape = "box", min = [-0.1, -0.02, -0.02], max = [0.4, 0.02, 0.02], size = 1 },
                { shape = "box", min = [0, -0.07, -0.07], max = [0.3, 0.07, 0.07], size = 1 }]
        boundary = [{ groups = ["pipe.xmin"], type = "velocity", normal_velocity = 0.01 },
                    { groups = ["pipe.xmax"], type = "impedance", impedance = 411.6 }]
        """
    power = cpu.results(case)["sweep"][0]
    assert power["radiated_power_w"] == approx(power["absorbed_power_w"], 0.03)


@pytest.mark.parametrize(("accuracy", "widest"), [("estimate", 3), (3e-3, 3e-3)])
def test_the_pull_of_the_ground_across_a_narrow_gap_has_its_bar(cpu, accuracy, widest):
    def to_ground(height):
        own, mutual = images(2 * height)
        return own - mutual

    case = ONE + "ground = {}\nmesh = { shape = 'sphere', radius = 1, center = [0, 0, 1.01] }"
    pull = (to_ground(1.01001) - to_ground(1.00999)) / 4e-5
    assert_covers(cpu.summary(case, f"accuracy={accuracy}"), "conductors.body.force_n.2", pull, widest)


def test_a_force_that_vanishes_under_a_thin_coat_does_not_hold_the_run_up(cpu):
    case = """
        problem = "electrostatics"
        mesh = [{ name = "core", shape = "sphere", radius = 1 }, { name = "coat", shape = "sphere", radius = 1.02 }]
        conductor = [{ name = "core", groups = ["core"], potential = 1 }]
        material = [{ groups = ["coat"], relative_permittivity = 4 }]
        """
    summary = cpu.summary(case, "accuracy=1e-2")
    assert_covers(summary, "capacitance_f.0.0", FOUR_PI_EPS / ((1 - 1 / 1.02) / 4 + 1 / 1.02), 1e-2)
    assert summary["size"]["elements"] < 10000
