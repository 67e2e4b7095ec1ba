"""Gains, grounds, planes of symmetry, and the modes of open models."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import newton
from scipy.special import hankel1, jv

AS_MESHED = True
C, Z0 = 299792458, 376.730313
HALF_SPACE = """
problem = "maxwell"
precision = "single"
frequency = 150e6
mesh = { shape = "box", min = [-1.3, -1.3, 0], max = [1.3, 1.3, 1.5], size = 0.7 }
pml = { thickness = 0.55, faces = ["xmin", "xmax", "ymin", "ymax", "zmax"] }
source = [{ type = "dipole", position = [0.05, 0.1, 0.2], axis = [1, 0, 0] }]
far_field = [{ name = "f", directions = [[0, 0, 1], [0, 1, 1], [0, 0, -1]] }]
"""
K = 2 * np.pi * 150e6 / C


def phasors(pairs):
    return np.array(pairs, float) @ [1, 1j]


@pytest.mark.parametrize(
    ("boundary", "sign", "halves"),
    [("type = 'pec'", -1, 1), ("type = 'pec', symmetry = true", -1, 2), ("type = 'pmc'", 1, 2)],
)
def test_a_dipole_radiates_with_its_image(cpu, boundary, sign, halves):
    entry = cpu.results(HALF_SPACE, f"boundary=[{{ groups = ['zmin'], {boundary} }}]")["sweep"][0]
    x = 2 * K * 0.2
    mutual = 1.5 * (np.sin(x) / x + np.cos(x) / x**2 - np.sin(x) / x**3)
    assert entry["radiated_power_w"] == approx(halves * Z0 * K**2 / (12 * np.pi) * (1 + sign * mutual), rel=0.02)
    up, _, down = phasors(entry["far_fields"]["f"]["amplitude_v"])[:, 0]
    assert up == approx(1j * K * Z0 / (4 * np.pi) * (np.exp(-0.2j * K) + sign * np.exp(0.2j * K)), rel=0.01)
    assert down == approx(sign * up * (halves - 1), rel=1e-6)


def test_a_slanted_wave_is_reflected_by_the_ground_and_must_suit_a_symmetry(cpu):
    wave = "source=[{ type = 'plane-wave', direction = [3, 0, -4], polarization = [0, 1, 0] }]"
    probe = "probe=[{ name = 'p', points = [[0.1, 0.2, 0.3]] }]"
    summary = cpu.summary(HALF_SPACE, wave, probe, "order=1", "mesh.size=0.35")
    entry = summary["results"]["sweep"][0]
    assert phasors(entry["probes"]["p"]["e_v_m"])[0, 1] == approx(-2j * np.sin(0.24 * K) * np.exp(0.06j * K))
    assert entry["far_fields"]["f"]["rcs_m2"] == [0, 0, 0]
    assert "lacks the symmetry" in cpu.refusal(HALF_SPACE, wave, "boundary=[{ groups = ['zmin'], type = 'pmc' }]")
    assert "below the ground" in cpu.refusal(HALF_SPACE, wave, "source.0.direction=[3, 0, 4]")


def test_a_strip_over_a_ground_is_half_a_dipole(cpu):
    """NEC-2 puts the resonance of the whole one, as a wire of radius 0.5 mm, at 941.5 MHz with 72 ohm."""
    case = """
    problem = "maxwell"
    order = 2
    precision = "single"
    space = "open"
    ground = {}
    frequency = { from = 900e6, to = 980e6, step = 20e6 }
    mesh = [{ name = "strip", shape = "box", min = [-0.001, 0, 0.001], max = [0.001, 0, 0.075] },
            { name = "gap", shape = "box", min = [-0.001, 0, 0], max = [0.001, 0, 0.001] }]
    boundary = [{ groups = ["strip"], type = "pec" }]
    port = [{ name = "feed", type = "lumped", groups = ["gap"], axis = [0, 0, 1] }]
    far_field = [{ name = "f", directions = [[1, 0, 0], [0, 0, -1]] }]
    """
    summary = cpu.summary(case)
    sweep = summary["results"]["sweep"]
    assert len(summary["method"]["elements_by_step"]) > 4
    frequencies = [entry["frequency_hz"] for entry in sweep]
    impedances = phasors([entry["ports"]["feed"]["impedance_ohm"] for entry in sweep])
    assert np.interp(0, -impedances.imag, frequencies) == approx(941.5e6, rel=0.012)
    assert impedances[2].real == approx(36, rel=0.04)
    entry, pattern = sweep[2], sweep[2]["far_fields"]["f"]
    assert entry["radiation_efficiency"] == approx(1, abs=0.02)
    assert pattern["gain_dbi"] == [approx(5.15, abs=0.12), None]
    assert pattern["realized_gain_dbi"][0] - pattern["gain_dbi"][0] == approx(
        10 * np.log10(1 - abs(phasors(entry["s"])[0, 0]) ** 2)
    )
    assert pattern["axial_ratio_db"][0] > 30
    assert pattern["tilt_deg"][0] == approx(0, abs=1)
    page = (cpu.out / "report.html").read_text()
    assert all(words in page for words in ("S-parameters", "Smith chart", "towards z", "by direction"))
    assert "below the ground" in cpu.refusal(case, "ground.point=[0, 0, 0.01]")


@pytest.mark.parametrize(("permittivity", "guess"), [(16, 0.76 - 0.03j), (4, 1.44 - 0.2j)])
def test_a_ball_rings_with_its_radiation_q_and_the_pml_does_not(cpu, permittivity, guess):
    """The lowest TE mode, at the complex root of Mie's denominator."""
    n = np.sqrt(permittivity)
    root = newton(lambda x: n * jv(0.5, n * x) * hankel1(1.5, x) - jv(1.5, n * x) * hankel1(0.5, x), guess)
    frequency = root.real * C / (2 * np.pi)
    summary = cpu.summary(f"""
    problem = "maxwell"
    order = 2
    space = "open"
    mesh = [{{ name = "ball", shape = "sphere", radius = 1 }}]
    material = [{{ groups = ["ball"], relative_permittivity = {permittivity} }}]
    source = [{{ type = "current", groups = ["ball"], current_density = ["-y", "x", 0] }}]
    resonances.band = {{ from = {0.6 * frequency}, to = {1.3 * frequency} }}
    """)
    (mode,) = summary["results"]["resonances"]
    assert summary["warnings"] == []
    assert mode["frequency_hz"] == approx(frequency, rel=5e-3)
    assert mode["q"] == approx(abs(root) / (-2 * root.imag), rel=0.02)
    assert "of the mode at" in (cpu.out / "report.html").read_text()


def test_a_metal_ball_rings_with_a_q_of_one(cpu):
    """Its lowest mode has k a = (sqrt(3) - i) / 2.  A bare dipole has none, although a poor PML rings."""
    case = """
    problem = "maxwell"
    order = 2
    space = "open"
    source = [{ type = "dipole", position = [0.3, 0.2, 1.25], axis = [0.2, 0.3, 1] }]
    resonances.band = { from = 25e6, to = 100e6 }
    """
    ball = ("mesh=[{ name = 'ball', shape = 'sphere', radius = 1 }]", "boundary=[{ groups = ['ball'], type = 'pec' }]")
    mode = cpu.results(case, *ball)["resonances"][0]
    assert (mode["frequency_hz"], mode["q"]) == approx((np.sqrt(3) * C / (4 * np.pi), 1), rel=0.015)
    assert cpu.results(case, "pml.reflection=0.02")["resonances"] == []


def test_a_static_field_stays_under_the_pml(cpu):
    results = cpu.results("""
    problem = "maxwell"
    precision = "single"
    mesh = { shape = "box", min = [-1.2, -1.2, -1.2], max = [1.2, 1.2, 1.2], size = 0.55 }
    pml.thickness = 0.6
    source = [{ type = "current", current_density = [0, 0, "exp(-(x^2 + y^2 + z^2) / 0.03)"], signal = "exp(-(t/2e-9 - 3.5)^2)" }]
    probe = [{ name = "p", points = [[0.5, 0, 0]] }]
    time = { end = 8e-8, average_from = 2e-8 }
    """)
    least, most = (results[kind]["probes"]["p"]["e_v_m"][0][2] for kind in ("min", "max"))
    moment = (0.03 * np.pi) ** 1.5 * 2e-9 * np.sqrt(np.pi)
    assert least == approx(-moment * Z0 * C / (4 * np.pi * 0.5**3), rel=0.04)
    assert most == approx(least, rel=0.01)


@pytest.mark.parametrize(("ahead", "right_hand"), [(0.25, 0), (-0.25, 1)])
def test_crossed_dipoles_a_quarter_wave_apart_radiate_a_circular_wave(cpu, ahead, right_hand):
    """Along +z, the field of the dipole ahead comes first. A right-hand wave turns from x to y."""
    dipoles = [
        f"{{ type = 'dipole', position = [0, 0, {z}], axis = {axis} }}"
        for z, axis in ((-ahead, [1, 0, 0]), (ahead, [0, 1, 0]))
    ]
    space = ("mesh.min=[-1.3, -1.3, -1.5]", "pml={ thickness = 0.55 }", f"source=[{', '.join(dipoles)}]")
    far = cpu.results(HALF_SPACE, *space)["sweep"][0]["far_fields"]["f"]
    assert far["right_hand_fraction"][0] == approx(right_hand, abs=0.01)
    assert far["axial_ratio_db"][0] < 0.5
