"""Sound over a rigid plane and around thin screens, against exact solutions."""

import json

import meshio
import numpy as np
import pytest
from pytest import approx
from scipy.special import j1

AS_MESHED = True
RHO_C = 1.2 * 343
K = 4.0
AIR = f'problem = "acoustics"\nfrequency = {K * 343 / (2 * np.pi)}\n'
DISC = AIR + 'mesh = { file = "disc.obj" }\n'
BOX = AIR + 'mesh = { shape = "box", min = [0, 0, 0], max = [0.5, 0.3, 0.4], size = 0.1 }\n'
SHEET = AIR + 'mesh = { shape = "box", min = [0, -0.4, 0], max = [0, 0.4, 0.5], size = 0.1 }\n'
GROUND = "ground={normal=[0, 0, 1]}"
THIN = "boundary.0={type='hard', thin=true}"
WAVE = "source.0={type='plane-wave', direction=[0, 0, -1]}"
both_ways = pytest.mark.parametrize("compression", ["solver.compression=false", "solver.compression=true"])


def write_disc(folder, rings=10, lift=lambda r: 0, radius=lambda share: share):
    """Radius 1, with 6 n vertices on ring n."""
    points, faces = [(0, 0, lift(0))], []
    for n in range(1, rings + 1):
        r = radius(n / rings)
        points += [(r * np.cos(a), r * np.sin(a), lift(r)) for a in np.arange(6 * n) * np.pi / (3 * n)]

        def at(ring, k):
            return 1 if ring == 0 else 2 + 3 * ring * (ring - 1) + k % (6 * ring)

        for k in range(6 * n):
            inner = k - k // n
            faces.append((at(n - 1, inner), at(n, k), at(n, k + 1)))
            if k % n < n - 1:
                faces.append((at(n - 1, inner), at(n, k + 1), at(n - 1, inner + 1)))
    lines = [f"v {x} {y} {z}" for x, y, z in points] + [f"f {a} {b} {c}" for a, b, c in faces]
    (folder / "disc.obj").write_text("\n".join(lines))


def toward_rim(share):
    return np.sin(np.pi / 2 * share)


def values(pairs):
    return np.array(pairs) @ [1, 1j]


def pressures(fieldline, case, points, *overrides):
    found = fieldline.results(case, f"probe.0={{name='p', points={points}}}", *overrides)["sweep"][0]
    return values(found["probes"]["p"]["pressure_pa"]), found


@both_ways
def test_a_piston_in_a_baffle(cpu, compression):
    write_disc(cpu.folder)
    z = np.array([0, 0.3, 2])
    moving = "boundary.0={type='velocity', normal_velocity=0.01}"
    found, sweep = pressures(cpu, DISC, [[0, 0, float(each)] for each in z], GROUND, moving, compression)
    exact = RHO_C * 0.01 * (np.exp(1j * K * z) - np.exp(1j * K * np.hypot(z, 1)))
    assert found[1:] == approx(exact[1:], rel=5e-3)
    assert found[0] == approx(exact[0], rel=0.02)
    assert sweep["radiated_power_w"] == approx(RHO_C * 0.01**2 / 2 * np.pi * (1 - j1(2 * K) / K), rel=5e-3)


@both_ways
def test_a_pulsating_dome_on_the_ground_is_half_a_sphere(cpu, compression):
    write_disc(cpu.folder, 12, lambda r: np.sqrt(max(1 - r * r, 0)), toward_rim)
    moving = "boundary.0={type='velocity', normal_velocity=0.01}"
    found, sweep = pressures(cpu, DISC, [[0, 0, 3], [3, 0, 0]], GROUND, moving, compression)
    assert found == approx(RHO_C * 0.01 / 3 * np.exp(2j * K) * 1j * K / (1j * K - 1), rel=0.015)
    assert sweep["radiated_power_w"] == approx(RHO_C * 0.01**2 * np.pi * K**2 / (1 + K**2), rel=0.01)


def test_a_body_over_a_tilted_ground_is_two_bodies_and_two_waves(cpu):
    def ball(x):
        return f"{{shape='sphere', radius=0.3, size=0.12, center=[{x}, 0, 0]}}"

    def wave(x, phase):
        amplitude = f"{{re={np.cos(phase)}, im={np.sin(phase)}}}"
        return f"{{type='plane-wave', direction=[{x}, 0, 0.8], amplitude={amplitude}, convention='exp(-iwt)'}}"

    points, soft = [[2, 1, 0], [1, 0, 1]], "boundary.0={type='soft'}"
    plane = "ground={point=[1, 5, 0], normal=[2, 0, 0]}"
    found, over = pressures(cpu, AIR, points, f"mesh={ball(1.5)}", plane, f"source=[{wave(-0.6, 0)}]", soft)
    both = f"source=[{wave(-0.6, 0)}, {wave(0.6, -1.2 * K)}]"
    expected, free = pressures(cpu, AIR, points, f"mesh=[{ball(1.5)}, {ball(0.5)}]", both, soft)
    assert found == approx(expected, rel=1e-3)
    assert over["radiated_power_w"] == approx(free["radiated_power_w"] / 2, rel=1e-3)


def test_a_box_stands_on_the_ground_without_its_bottom(cpu):
    points, source = [[1, 1, 0], [0.2, 0.1, 0.4]], "{type='point', position=[-0.5, 0, %s]}"
    found, _ = pressures(cpu, BOX, points, GROUND, f"source=[{source % 0.2}]")
    expected, _ = pressures(cpu, BOX, points, "mesh.min=[0, 0, -0.4]", f"source=[{source % 0.2}, {source % -0.2}]")
    assert found == approx(expected, rel=5e-3)


@both_ways
def test_a_patch_in_the_ground_absorbs_what_the_source_loses(cpu, compression):
    write_disc(cpu.folder)
    patch, source = "boundary.0={type='impedance', impedance=500}", "source.0={type='point', position=[0, 0, 0.5]}"
    probe = "probe.0={name='p', points=[[0, 0, 0.5]]}"
    sweep = cpu.results(DISC, GROUND, patch, source, probe, compression)["sweep"][0]
    returned = values(sweep["probes"]["p"]["scattered_pa"])[0] + np.exp(1j * K)
    assert sweep["absorbed_power_w"] > 0.2 * sweep["radiated_power_w"]
    assert sweep["radiated_power_w"] + sweep["absorbed_power_w"] == approx(
        2 * np.pi / RHO_C * (1 + returned.imag / K), rel=1e-3
    )


@both_ways
@pytest.mark.parametrize(
    "overrides, exact",
    [
        ([THIN, WAVE], 2 / (3 * np.pi) * 0.02**2),
        (["boundary.0={type='soft', thin=true}", WAVE], -2 / np.pi * (1 - 2j / np.pi * 0.02)),
        (
            ["boundary.0={type='velocity', thin=true, axial_velocity=1, axis=[0, 0, 1]}"],
            2 / (3 * np.pi) * 0.02**2 * RHO_C,
        ),
    ],
)
def test_a_small_disc_has_rayleighs_far_field(cpu, compression, overrides, exact):
    write_disc(cpu.folder, 14, radius=toward_rim)
    far = "far_field.0={name='f', directions=[[0, 0, -1]]}"
    sweep = cpu.results(DISC, f"frequency={0.02 * 343 / (2 * np.pi)}", far, compression, *overrides)["sweep"][0]
    assert values(sweep["far_fields"]["f"]["scattered_pa_m"])[0] == approx(exact, rel=0.01)


@both_ways
def test_a_screen_beside_a_body_is_reciprocal_and_loses_nothing(cpu, compression):
    parts = (
        "mesh=[{name='s', shape='box', min=[0, -0.4, 0], max=[0, 0.4, 0.5], size=0.1},"
        "{shape='sphere', radius=0.2, size=0.08, center=[0.4, 0, 0.3]}]"
    )
    a, b = [-0.5, 0.1, 0.2], [1.0, -0.2, 0.4]
    common = [parts, GROUND, "boundary.0={groups=['s'], type='hard', thin=true}", compression]
    there, back = (
        cpu.results(AIR, *common, f"source.0={{type='point', position={p}}}", f"probe.0={{name='p', points={[q, p]}}}")
        for p, q in ((a, b), (b, a))
    )
    scattered = [values(each["sweep"][0]["probes"]["p"]["scattered_pa"]) for each in (there, back)]
    assert scattered[0][0] == approx(scattered[1][0], rel=2e-3)
    returned = scattered[0][1] + np.exp(0.4j * K) / 0.4
    assert there["sweep"][0]["radiated_power_w"] == approx(2 * np.pi / RHO_C * (1 + returned.imag / K), rel=2e-3)


def test_a_barrier_on_the_ground_is_half_a_screen(cpu):
    points, source = [[1, 0, 0.1], [-1, 0.3, 0.6]], "{type='point', position=[-0.5, 0, %s]}"
    found, _ = pressures(cpu, SHEET, points, THIN, GROUND, f"source=[{source % 0.2}]")
    expected, _ = pressures(
        cpu, SHEET, points, THIN, "mesh.min=[0, -0.4, -0.5]", f"source=[{source % 0.2}, {source % -0.2}]"
    )
    assert found == approx(expected, rel=0.01)


def test_a_barrier_that_just_misses_the_ground_is_closed_or_warned_of(cpu):
    def run(*overrides):
        source = "source.0={type='point', position=[-0.5, 0, 0.2]}"
        found, _ = pressures(cpu, SHEET, [[1, 0, 0.1]], THIN, GROUND, source, *overrides)
        return found, " ".join(json.loads((cpu.out / "summary.json").read_text())["warnings"])

    standing, warnings = run()
    assert "large triangles along its rim" in warnings
    for lift in (-3e-5, 3e-5):
        found, warnings = run(f"mesh.translate=[0, 0, {lift}]")
        assert found == approx(standing, rel=1e-3)
        assert "moved into it" in warnings
    assert "slit" in run("mesh.translate=[0, 0, 3e-5]", "ground.tolerance=0")[1]


def test_a_probe_on_a_screen_gets_the_mean_of_its_sides(cpu):
    wave = "source.0={type='plane-wave', direction=[1, 0, 0]}"
    found, _ = pressures(cpu, SHEET, [[1e-7, 0.03, 0.21], [-1e-7, 0.03, 0.21]], THIN, wave)
    assert found == approx(1, abs=1e-5)


def test_a_condition_under_a_body_is_warned_of(cpu):
    warnings = cpu.summary(BOX, GROUND, WAVE, "boundary.0={groups=['zmin'], type='soft'}")["warnings"]
    assert ["has no effect" in each for each in warnings] == [True]


def test_a_second_mesh_maps_the_field(cpu):
    shell = "probe.0={name='shell', mesh={shape='sphere', radius=2, size=0.5}}"
    summary = cpu.summary(BOX, GROUND, WAVE, shell, "far_field.0={name='f', directions=[[0, 0, 1], [0, 1, -1]]}")
    grid = meshio.read(next(cpu.out.glob("probe-shell*.vtu")))
    levels = grid.point_data["spl_db"].ravel()
    assert np.array_equal(np.isnan(levels), grid.points[:, 2] < -1e-9)
    found, _ = pressures(cpu, BOX, [grid.points[np.nanargmax(levels)].tolist()], GROUND, WAVE)
    assert np.nanmax(levels) == approx(20 * np.log10(abs(found[0]) / np.sqrt(2) / 20e-6), abs=1e-3)
    assert summary["results"]["sweep"][0]["far_fields"]["f"]["spl_1m_db"][1] is None
    assert ["below the ground" in each or "into the ground" in each for each in summary["warnings"]] == [True, True]


@pytest.mark.parametrize(
    "case, overrides, words",
    [
        (SHEET, [WAVE], "thin = true"),
        (SHEET, [WAVE, "boundary.0={type='impedance', impedance=400, thin=true}"], "thickness"),
        (SHEET, [WAVE, THIN, "boundary.1={type='impedance', impedance=400}"], "replace"),
        (BOX, [WAVE, THIN], "is closed"),
        (SHEET, [WAVE, THIN, "mesh.size=2", "frequency=10"], "lower mesh.size"),
        (BOX, [WAVE, GROUND, "mesh.rotate={axis=[1, 0, 0], degrees=30}"], "along a line"),
        (SHEET, [WAVE, GROUND], "above the ground"),
        (BOX, [WAVE, "boundary.0={groups=['zmax'], type='hard', thin=true}"], "open edges"),
        (BOX, [WAVE, "ground.point=[0, 0, 0.1]"], "0.1 m below the ground"),
        (BOX, [GROUND, "source.0={type='plane-wave', direction=[1, 0, 1]}"], "out of the ground"),
        (BOX, [GROUND, "source.0={type='point', position=[2, 0, -1]}"], "below the ground"),
        (BOX, [WAVE, "probe.0={name='p', mesh={shape='sphere', radius=2, size=1e-4}}"], "two million"),
    ],
)
def test_refusals_name_their_cause(cpu, case, overrides, words):
    assert words in cpu.refusal(case, *overrides)
