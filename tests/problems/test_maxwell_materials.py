"""Materials and metal walls across a band, against a slab's and a cavity's exact answers."""

import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
C, Z0 = 299792458, 376.730313
FREQUENCIES = np.array([100e6, 200e6, 400e6])
SLAB = """
problem = "maxwell"
frequency = [100e6, 200e6, 400e6]
mesh = { shape = "box", min = [-0.15, 0, 0], max = [0.25, 0.05, 0.05], size = 0.09 }
group = [{ name = "slab", region = [{ shape = "box", min = [0, 0, 0], max = [0.1, 0.05, 0.05] }] }]
boundary = [{ groups = ["ymin", "ymax", "zmin", "zmax"], type = "periodic" }, { groups = ["xmin", "xmax"], type = "absorbing" }]
source = [{ type = "plane-wave", direction = [1, 0, 0], polarization = [0, 0, 1], band = { from = 0, to = 700e6 } }]
probe = [{ name = "p", points = [[-0.1, 0.02, 0.03], [0.2, 0.02, 0.03]] }]
"""
TWO_MODES = """
problem = "maxwell"
mesh = { shape = "box", min = [0, 0, 0], max = [1, 0.8, 0.2], size = 0.33 }
initial.e = ["0", "0", "(sin(pi*x) + sin(3*pi*x)) * sin(pi*y/0.8)"]
probe = [{ name = "antenna", points = [[0.19, 0.33, 0.07]] }]
resonances.band = { from = 200e6, to = 520e6 }
time.end = 5e-8
"""


def debye(f):
    return 2 + 3 / (1 - 2j * np.pi * f * 1e-9)


def lorentz(f):
    return 1.5 + 2 * 250e6**2 / (250e6**2 - f**2 - 1j * f * 80e6)


def drude(f):
    return 1 - 300e6**2 / (f**2 + 1j * f * 20e6)


def slab_fields(permittivity, permeability=1):
    """Before and behind it."""
    k = 2 * np.pi * FREQUENCIES / C
    index = np.sqrt(permittivity * permeability + 0j)
    r, turn = (permeability - index) / (permeability + index), np.exp(0.1j * index * k)
    reflected, passed = np.array([r * (1 - turn**2), (1 - r**2) * turn]) / (1 - r**2 * turn**2)
    return np.array([np.exp(-0.1j * k) + reflected * np.exp(0.1j * k), passed * np.exp(0.1j * k)]).T


def probed(results, axis=2):
    return np.array([np.array(entry["probes"]["p"]["e_v_m"])[:, axis] @ [1, 1j] for entry in results["sweep"]])


def strong(results):
    return [mode for mode in results["resonances"] if mode["amplitude_v_m"] > 0.1]


def write_table(cpu, titles, *columns):
    np.savetxt(cpu.folder / "table.csv", np.transpose(columns), delimiter=",", header=titles, comments="")
    return "material=[{ groups = ['slab'], relative_permittivity = { table = 'table.csv' } }]"


def test_poles_of_each_kind_add_up(every_device):
    poles = """{ type = 'debye', strength = 3, relaxation_time = '1 ns' }, { type = 'drude', frequency = 300e6, width = 20e6 },
               { type = 'lorentz', strength = 2, frequency = 250e6, width = 80e6 }"""
    results = every_device.results(
        SLAB, "order=2", f"material=[{{ groups = ['slab'], relative_permittivity = 4.5, pole = [{poles}] }}]"
    )
    assert probed(results) == approx(
        slab_fields(debye(FREQUENCIES) + lorentz(FREQUENCIES) + drude(FREQUENCIES)), abs=3e-3
    )


def test_a_pole_far_above_the_band_does_not_shorten_the_step(cpu):
    water = "material=[{ groups = ['slab'], relative_permittivity = 4, pole = [{ type = 'debye', strength = 6, relaxation_time = 1e-12 }] }]"
    summary = cpu.summary(SLAB, water)
    assert summary["method"].get("shortest_step_s", summary["method"]["time_step_s"]) > 4e-12
    assert probed(summary["results"]) == approx(slab_fields(4 + 6 / (1 - 2j * np.pi * FREQUENCIES * 1e-12)), abs=3e-3)


@pytest.mark.parametrize("form", ["re and im", "n and k", "blocks", "loss tangent"])
def test_a_table_is_fitted(cpu, form):
    f = np.geomspace(80e6, 500e6, 120)
    law = {"re and im": lambda f: lorentz(f) + debye(f), "n and k": drude, "blocks": drude, "loss tangent": debye}[form]
    if form == "n and k":
        material = write_table(cpu, "Wavelength (mm),n,k", 1e3 * C / f, np.sqrt(law(f)).real, np.sqrt(law(f)).imag)
    elif form == "blocks":
        material = write_table(cpu, "wl,n", 1e6 * C / f, np.sqrt(law(f)).real)
        with (cpu.folder / "table.csv").open("a") as file:
            np.savetxt(
                file, np.transpose([1e6 * C / f, np.sqrt(law(f)).imag]), delimiter=",", header="\nwl,k", comments=""
            )
    elif form == "loss tangent":
        material = write_table(
            cpu, "Frequency [MHz],Dielectric Constant,Loss Tangent", f / 1e6, law(f).real, law(f).imag / law(f).real
        )
    else:
        material = write_table(cpu, "f (GHz),eps',eps''", f / 1e9, law(f).real, law(f).imag)
    summary = cpu.summary(SLAB, material)
    assert summary["warnings"] == []
    assert probed(summary["results"]) == approx(slab_fields(law(FREQUENCIES)), abs=4e-3)


def test_a_table_that_no_passive_material_has_is_refused(cpu):
    f = np.geomspace(80e6, 500e6, 20)
    assert "gain" in cpu.refusal(SLAB, write_table(cpu, "f,re,im", f, debye(f).real, -debye(f).imag))
    assert "no passive model fits" in cpu.refusal(SLAB, write_table(cpu, "f,re,im", f, 9 - f / 1e8, 0 * f))
    assert "extend it" in cpu.refusal(SLAB, write_table(cpu, "f,re,im", f[5:], debye(f[5:]).real, debye(f[5:]).imag))
    assert "does not give its unit" in cpu.refusal(SLAB, write_table(cpu, "wavelength,n,k", C / f, 2 + 0 * f, 0 * f))
    assert "Call them" in cpu.refusal(SLAB, write_table(cpu, "f,a,b", f, 2 + 0 * f, 0 * f))


def test_each_polarization_sees_its_own_axes(every_device):
    crystal = (
        "material=[{ groups = ['slab'], relative_permittivity = [5, 2, 4], relative_permeability = [1, 1.5, 1.2] }]"
    )
    results = every_device.results(SLAB, "order=2", crystal, "source.0.polarization=[0, 1, 1]")
    assert np.sqrt(2) * probed(results, 1) == approx(slab_fields(2, 1.2), abs=4e-3)
    assert np.sqrt(2) * probed(results, 2) == approx(slab_fields(4, 1.5), abs=4e-3)


def test_a_lattice_of_balls_is_meshed_periodically(cpu):
    """Its walls of symmetry give the same answer as its periods."""
    balls = (
        "group.0.region=[{ shape = 'sphere', center = [0.05, 0.025, 0.025], radius = 0.02 }]",
        "order=2",
        "precision=single",
    )
    material = "material=[{ groups = ['slab'], relative_permittivity = 9 }]"
    periodic = probed(cpu.results(SLAB, *balls, material))
    assert abs(periodic - slab_fields(1)).max() > 0.05
    assert periodic == approx(
        probed(cpu.results(SLAB, *balls, material, "boundary.0={ groups = ['ymin', 'ymax'], type = 'pmc' }")), abs=2e-3
    )


def test_a_periodic_model_takes_no_slanted_wave(cpu):
    assert "head-on" in cpu.refusal(SLAB, "source.0.direction=[1, 1, 0]")
    assert "no copy" in cpu.refusal(SLAB, "boundary.0.groups=['ymin', 'zmax']")


def test_a_loss_tangent_holds_over_an_octave(cpu):
    summary = cpu.summary(
        TWO_MODES, "material=[{ relative_permittivity = 1.1, loss_tangent = 0.02, frequency = 229e6 }]"
    )
    modes = strong(summary["results"])
    assert summary["warnings"] == []
    assert [mode["q"] for mode in modes] == approx([50, 50], rel=0.015)
    assert modes[0]["frequency_hz"] == approx(239.951e6 / np.sqrt(1.1), rel=3e-4)


def test_a_metal_wall_has_its_resistance_and_its_reactance_over_an_octave(every_device):
    floor = "boundary=[{ groups = ['zmin'], type = 'impedance', conductivity = 1e3 }]"
    modes = strong(every_device.results(TWO_MODES, floor))
    lossless = C / 2 * np.hypot([1, 3], 1 / 0.8)
    q = 2 * 0.2 * np.sqrt(np.pi * lossless * 4e-7 * np.pi * 1e3)
    assert [mode["q"] for mode in modes] == approx(q, rel=0.02)
    assert 1 - modes[0]["frequency_hz"] / lossless[0] == approx(1 / (2 * q[0]), rel=0.05)


def test_a_thick_conductor_reflects_a_wave_as_a_wall(cpu):
    summary = cpu.summary(SLAB, "material=[{ groups = ['slab'], conductivity = 30 }]")
    assert "acts as a wall" in summary["warnings"][0]
    exact = slab_fields(1 + 30j * Z0 * C / (2 * np.pi * FREQUENCIES))
    assert probed(summary["results"]) == approx(exact, abs=5e-4)
