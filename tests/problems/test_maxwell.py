"""`maxwell` cases against exact solutions."""

import csv
import pathlib

import meshio
import numpy as np
import pytest
from pytest import approx
from scipy.special import spherical_jn, spherical_yn

AS_MESHED = True
ROOT = pathlib.Path(__file__).parents[2]
C, Z0 = 299792458, 376.730313
BOX = """
problem = "maxwell"
mesh = { shape = "box", min = [0, 0, 0], max = [1, 0.8, 0.6], size = 0.6 }
"""
MODE = f"""{BOX}
initial.e = [0, 0, "sin(pi*x) * sin(pi*y/0.8)"]
exact.e = [0, 0, "sin(pi*x) * sin(pi*y/0.8) * cos(2*pi*239951044.25*t)"]
time.end = 2e-9
"""
RINGING = f"""{BOX}
source = [{{ type = "dipole", position = [0.23, 0.19, 0.13], axis = [1, 1, 1], band = {{ from = 50e6, to = 450e6 }} }}]
probe = [{{ name = "antenna", points = [[0.31, 0.27, 0.17]] }}]
resonances.band = {{ from = 200e6, to = 330e6 }}
"""
SLAB = """
problem = "maxwell"
order = 2
frequency = [100e6, 187.37e6]
mesh = { shape = "box", min = [-0.6, 0, 0], max = [0.8, 0.1, 0.1], size = 0.18 }
group = [{ name = "slab", region = [{ shape = "box", min = [0, 0, 0], max = [0.2, 0.1, 0.1] }] }]
material = [{ groups = ["slab"], relative_permittivity = 4 }]
boundary = [{ groups = ["ymin", "ymax"], type = "pmc" }]
pml = { thickness = 0.3, faces = ["xmin", "xmax"] }
source = [{ type = "plane-wave", direction = [1, 0, 0], polarization = [0, 0, 1], amplitude = 2, band = { from = 20e6, to = 400e6 } }]
probe = [{ name = "p", points = [[-0.15, 0.04, 0.07], [0.35, 0.04, 0.07]] }]
"""


def box_frequency(*indices):
    return C / 2 * np.linalg.norm(np.divide(indices, [1, 0.8, 0.6]))


def phasors(pairs):
    return np.array(pairs) @ [1, 1j]


def test_a_box_rings_at_its_three_lowest_modes_and_no_others(cpu):
    modes = cpu.results(RINGING)["resonances"]
    exact = [box_frequency(1, 1, 0), box_frequency(1, 0, 1), box_frequency(0, 1, 1)]
    assert [mode["frequency_hz"] for mode in modes] == approx(exact, rel=1e-4)
    assert all(mode["q_is_lower_bound"] for mode in modes)
    spectrum = np.genfromtxt(cpu.out / "spectra.csv", delimiter=",", skip_header=1)
    lowest = spectrum[spectrum[:, 0] < 270e6]
    assert lowest[lowest[:, 3].argmax(), 0] == approx(exact[0], rel=0.02)


def test_a_loss_tangent_sets_q_in_single_precision(cpu):
    summary = cpu.summary(RINGING, "material=[{ loss_tangent = 0.01, frequency = 239.95e6 }]", "precision=single")
    assert [mode["q"] for mode in summary["results"]["resonances"]] == approx([100] * 3, rel=0.012)
    assert summary["warnings"] == []


def test_the_methods_own_damping_is_taken_out_of_q(cpu):
    # Fields are singular at the edge of a fin, where the upwind flux takes ten times more than the dielectric.
    fin = "group=[{ name = 'fin', region = [{ shape = 'box', min = [0.5, 0, 0], max = [0.5, 0.8, 0.3] }] }]"
    common = (fin, "boundary=[{ groups = ['fin'], type = 'pec' }]", "resonances.band={ from = 150e6, to = 230e6 }")
    lossless = cpu.results(RINGING, *common)["resonances"][0]
    assert lossless["q"] < 1000
    mode = cpu.results(RINGING, *common, "material=[{ conductivity = 2e-6 }]")["resonances"][0]
    assert mode["q"] == approx(2 * np.pi * mode["frequency_hz"] * 8.8541878e-12 / 2e-6, rel=0.02)
    assert not mode["q_is_lower_bound"]


def test_a_copper_block_loses_what_a_copper_wall_does(cpu):
    common = ("order=3", "resonances.band={ from = 220e6, to = 260e6 }")
    wall = cpu.results(RINGING, *common, "boundary=[{ groups = ['zmax'], type = 'impedance', conductivity = 1e5 }]")
    skin = 1 / np.sqrt(np.pi * 240e6 * 4e-7 * np.pi * 1e5)
    assert wall["resonances"][0]["q"] == approx(2 * 0.6 / skin, rel=0.02)
    lid = "group=[{ name = 'lid', region = [{ shape = 'box', min = [0, 0, 0.6], max = [1, 0.8, 0.9] }] }]"
    block = cpu.summary(
        RINGING, *common, "mesh.max=[1, 0.8, 0.9]", lid, "material=[{ groups = ['lid'], conductivity = 1e5 }]"
    )
    assert block["results"]["resonances"][0]["q"] == approx(2 * 0.6 / skin, rel=0.02)
    assert "skin depth" in block["warnings"][0]


def test_a_slab_reflects_and_passes_as_theory_says(every_device):
    summary = every_device.summary(SLAB)
    assert summary["warnings"] == []
    for entry in summary["results"]["sweep"]:
        k = 2 * np.pi * entry["frequency_hz"] / C
        r, turn = -1 / 3, np.exp(0.4j * k)
        reflected, passed = np.array([r * (1 - turn**2), (1 - r**2) * turn]) / (1 - r**2 * turn**2)
        exact = 2 * np.array([np.exp(-0.15j * k) + reflected * np.exp(0.15j * k), passed * np.exp(0.15j * k)])
        assert phasors(entry["probes"]["p"]["e_v_m"])[:, 2] == approx(exact, abs=6e-3)


def test_a_wave_reaches_the_far_end_of_a_shorted_guide(cpu):
    far = ("material=[]", "pml.faces=['xmin']", "mesh.max=[8, 0.1, 0.1]", "frequency=100e6", "precision=single")
    found = phasors(cpu.results(SLAB, *far)["sweep"][0]["probes"]["p"]["e_v_m"])[0, 2]
    k = 2 * np.pi * 100e6 / C
    assert found == approx(2 * (np.exp(-0.15j * k) - np.exp(16.15j * k)), abs=0.01)


def test_a_dipole_radiates_as_in_open_space(cpu):
    case = """
    problem = "maxwell"
    frequency = [150e6, 30e6]
    mesh = { shape = "box", min = [-1.4, -1.4, -1.4], max = [1.4, 1.4, 1.4], size = 0.7 }
    pml.thickness = 0.55
    source = [{ type = "dipole", position = [0.05, 0.1, 0.02], axis = [0, 0, 1], band = { from = 1e6, to = 400e6 } }]
    far_field = [{ name = "f", directions = [[1, 0, 0], [0, 1, 1]] }]
    """
    summary = cpu.summary(case, "precision=single")
    entry, low = summary["results"]["sweep"]
    assert summary["warnings"] == []
    assert low["far_fields"]["f"]["directivity_dbi"][0] == approx(1.761, abs=0.3)
    k = 2 * np.pi * 150e6 / C
    assert entry["radiated_power_w"] == approx(Z0 * k**2 / (12 * np.pi), rel=0.01)
    assert entry["far_fields"]["f"]["directivity_dbi"] == approx([1.761, -1.249], abs=0.1)
    along_x = phasors(entry["far_fields"]["f"]["amplitude_v"])[0]
    assert along_x[2] == approx(1j * k * Z0 / (4 * np.pi) * np.exp(-0.05j * k), rel=0.01)


def test_an_impedance_ball_scatters_as_mie_says(cpu):
    # With the impedance of vacuum its electric and magnetic terms are equal, and nothing comes back.
    case = (ROOT / "examples/radar/radar.toml").read_text()
    skin = "group=[{ name = 'ball', region = [{ shape = 'sphere', radius = 0.1001 }] }]"
    overrides = (f"mesh.file={ROOT}/examples/radar/radar.msh", "expect=[]", "frequency=477.135e6", "precision=single")
    entry = cpu.results(
        case, *overrides, skin, f"boundary=[{{ groups = ['ball'], type = 'impedance', impedance = {Z0} }}]"
    )
    n = np.arange(1, 9)
    regular, slope = spherical_jn(n, 1), spherical_jn(n, 1) + spherical_jn(n, 1, True)
    other, other_slope = spherical_yn(n, 1), spherical_yn(n, 1) + spherical_yn(n, 1, True)
    terms = (slope + 1j * regular) / (slope + 1j * other_slope + 1j * (regular + 1j * other))
    around = entry["sweep"][0]["far_fields"]["around"]["rcs_m2"]
    assert around[0] == approx(4 * np.pi * 0.01 * abs(((2 * n + 1) * terms).sum()) ** 2, rel=0.02)
    assert around[36] < 1e-3 * around[0]


def test_a_current_drives_a_mode_in_resonance(cpu):
    omega = 2 * np.pi * box_frequency(1, 1, 0)
    shape = "sin(pi*x) * sin(pi*y/0.8)"
    case = f"""{BOX}
    source = [{{ type = "current", current_density = [0, 0, "{shape}"], signal = "sin({omega}*t)" }}]
    exact.e = [0, 0, "-{shape} * t * sin({omega}*t) / (2 * 8.8541878e-12)"]
    time.end = 5.2e-9
    """
    assert cpu.results(case)["error_l2"] < 3e-3


def test_excitations_run_apart_and_sources_add_up(cpu):
    wave = "{{ type = 'plane-wave', direction = [{}, 0, 0], polarization = [0, 0, 1], band = {{ from = 20e6, to = 400e6 }}{} }}"

    def sweep(*names):
        sources = ", ".join(wave.format(way, name) for way, name in zip((1, -1), names, strict=True))
        return cpu.results(SLAB, f"source=[{sources}]")["sweep"][0]

    apart = sweep(", excitation = 'left'", ", excitation = 'right'")["excitations"]
    together = phasors(sweep("", "")["probes"]["p"]["e_v_m"])
    assert sum(phasors(entry["probes"]["p"]["e_v_m"]) for entry in apart.values()) == approx(together, abs=2e-3)


def test_the_files_hold_the_fields_and_the_histories(cpu):
    probe = "probe=[{ name = '=a,b', points = [[0.5, 0.4, 0.3], [5, 0, 0]] }]"
    summary = cpu.summary(MODE, probe, "output.interval=1e-9", "time.average_from=0")
    assert "no value at 1 point" in summary["warnings"][0]
    assert summary["results"]["max"]["probes"]["=a,b"]["e_v_m"][0][2] == approx(1, abs=0.01)
    assert summary["results"]["probes"]["=a,b"]["e_v_m"][1] == [None] * 3
    assert (cpu.out / "fields.pvd").read_text().count("<DataSet") == 3
    grid = meshio.read(cpu.out / "fields_0000.vtu")
    x, y, _ = grid.points.T
    assert grid.point_data["e_v_m"][:, 2] == approx(np.sin(np.pi * x) * np.sin(np.pi * y / 0.8), abs=5e-3)
    cells = grid.points[grid.cells_dict["VTK_LAGRANGE_TETRAHEDRON"]]
    assert np.linalg.det(cells[:, 1:4] - cells[:, :1]).sum() / 6 == approx(0.48)
    assert cells[:, 4] == approx((2 * cells[:, 0] + cells[:, 1]) / 3)
    assert cells[:, 17] == approx(cells[:, 1:4].mean(axis=1))
    energies = list(csv.DictReader((cpu.out / "energy.csv").open()))
    assert float(energies[0]["electric_j"]) == approx(8.8541878e-12 * 0.48 / 8, rel=1e-3)
    assert float(energies[-1]["time_s"]) == approx(2e-9)
    assert (cpu.out / "probes.csv").read_text().startswith('time_s,"probes.=a,b.e_v_m.0.x"')


def test_the_stable_step_of_the_message_is_accepted(cpu):
    message = cpu.refusal(MODE, "time.step=1e-9")
    assert "which element" in message
    assert cpu.results(MODE, "time.step=" + message.split("stable step of ")[1].split()[0])["error_l2"] < 3e-3


@pytest.mark.parametrize(
    ("case", "override", "words"),
    [
        (BOX, "time.steps=1", "nothing drives the fields"),
        (MODE, "order=7", "at most 6"),
        (MODE, "time={}", "would never die away"),
        (MODE, "time.end=10", "past the limit"),
        (MODE, "mesh.size=1e-4", "past the limit"),
        (MODE, "mesh.size=0.005", "of memory"),
        (MODE, "material=[{ groups = ['xmin'] }]", "no volume group 'xmin'"),
        (MODE, "material=[{ loss_tangent = 0.1 }]", "material.0.frequency"),
        (MODE, "pml.thickness=0.4", "the whole mesh"),
        (MODE + "flux = 'central'", "time.integrator=euler", "unstable"),
        (RINGING, "probe.0.points=[[5, 0, 0]]", "'antenna' lies outside"),
        (RINGING, "source.0.position=[5, 0, 0]", "outside the mesh"),
        (RINGING, "flux=central", "spurious modes"),
        (MODE, "mesh.size=-1", "above 0"),
        (
            MODE + "pml.thickness = 0.01",
            f"mesh={{ file = '{ROOT}/tests/data/box_41_binary.msh' }}",
            "of an element thick",
        ),
        (
            MODE + "pml.thickness = 15",
            f"mesh={{ file = '{ROOT}/examples/resonator/resonator.msh' }}",
            "through the PML",
        ),
        (SLAB, "source=[{ type = 'current', current_density = [0, 0, 1] }]", "reaches into the PML"),
        (RINGING, "time.end=1e-9", "resonances need"),
        (RINGING, "resonances.band={ from = 2e9, to = 3e9 }", "far too large"),
        (RINGING, "frequency=250e6", "nothing absorbs"),
        (SLAB, "frequency=500e6", "outside this band"),
        (SLAB, "source.0.polarization=[1, 0, 1]", "right angles"),
        (SLAB, "far_field=[{ name = 'f', directions = [[1, 0, 0]] }]", "a wall interrupts"),
        (SLAB, "pml={ groups = ['slab'] }", "spherical shell"),
        (SLAB, "boundary=[{ groups = ['slab'], type = 'absorbing' }]", "on the outside"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_bad_case_is_refused_with_its_cause(cpu, case, override, words):
    assert words in cpu.refusal(case, override)


@pytest.fixture
def warnings(cpu):
    def of_check(case, *overrides):
        (cpu.folder / "case.toml").write_text(case)
        return cpu("check", "case.toml", "--device=cpu", *(f"--set={override}" for override in overrides)).stderr

    return of_check


def test_a_mesh_too_coarse_for_anything_in_the_case_is_warned_of(cpu, warnings):
    driven = f"""{BOX}
    source = [{{ type = "current", current_density = [0, 0, "sin(pi*x)"], signal = "sin(2*pi*2e8*t)" }}]
    time.end = 2e-8
    """
    puck = "group=[{ name = 'puck', region = [{ shape = 'box', min = [0.4, 0.4, 0.2], max = [0.5, 0.5, 0.3] }] }]"
    assert warnings(driven) == warnings(MODE) == warnings(RINGING, puck) == ""
    assert "mesh is coarse" in warnings(RINGING, "order=1")
    assert "in the material of" in warnings(
        RINGING, puck, "material=[{ groups = ['puck'], relative_permittivity = 30 }]"
    )
    assert "typical of a `signal`" in warnings(driven, "source.0.signal=sin(2*pi*1e9*t)")
    assert "typical of the initial fields" in warnings(MODE, "initial.e=[0, 0, 'exp(-200*(x-0.4)^2)']")
    assert "too sharply" in warnings(driven, "source.0.current_density=[0, 0, 'abs(x-0.4) < 0.02']")
    assert "own damping took" in " ".join(cpu.summary(MODE, "order=2", "time.end=1e-7")["warnings"])


@pytest.mark.parametrize(
    ("conductivity", "overrides", "words"),
    [
        (0.1, (), ""),
        (0.1, ("order=1",), "Refine its surface"),
        (0.6, (), "The step is long"),
        (0.6, ("time.step=8.5e-12",), ""),
        (3, (), "Refine its surface"),
    ],
)
def test_a_conducting_slab_passes_what_theory_says_or_is_warned_of(cpu, conductivity, overrides, words):
    case = SLAB.replace("relative_permittivity = 4", f"conductivity = {conductivity}")
    summary = cpu.summary(case, "order=3", "frequency=187e6", "group.0.region.0.max=[0.1, 0.1, 0.1]", *overrides)
    k = 2 * np.pi * 187e6 / C
    index = np.sqrt(1 + 1j * conductivity * Z0 / k)
    r, turn = (1 - index) / (1 + index), np.exp(0.1j * index * k)
    exact = 2 * (1 - r**2) * turn / (1 - r**2 * turn**2) * np.exp(0.25j * k)
    error = abs(phasors(summary["results"]["sweep"][0]["probes"]["p"]["e_v_m"])[1, 2] / exact - 1)
    assert words in " ".join(summary["warnings"])
    assert (error < 0.01) == (words == "") == (summary["warnings"] == [])


@pytest.mark.parametrize("signal", ["1", "t > 1e-9", "sin(1e9*t) > 0", "exp(1e9*t)"])
def test_a_source_that_jumps_or_grows_is_not_taken_for_a_blow_up(cpu, signal):
    source = f"source=[{{ type = 'dipole', position = [0.23, 0.19, 0.13], axis = [1, 1, 1], signal = '{signal}' }}]"
    summary = cpu.summary(BOX, source, "time.end=2e-8")
    assert summary["results"]["energy_j"]["final"] > 0
    assert "blowing up" not in " ".join(summary["warnings"])


def test_a_dipole_close_to_a_wall_is_not_taken_for_a_blow_up(cpu):
    modes = cpu.results(RINGING, "source.0.position=[0.23, 0.002, 0.13]", "source.0.axis=[0, 0, 1]")["resonances"]
    assert modes[0]["frequency_hz"] == approx(box_frequency(1, 1, 0), rel=1e-4)


@pytest.mark.parametrize(("reflection", "is_warned"), [(1e-4, True), (1e-10, False)])
def test_a_guide_near_its_cutoff_is_right_or_the_pml_is_warned_of(cpu, reflection, is_warned):
    summary = cpu.summary(f"""
    problem = "maxwell"
    precision = "single"
    frequency = 6.9e9
    mesh = {{ shape = "box", min = [0, 0, -0.04], max = [0.02286, 0.008, 0.04], size = 0.0145 }}
    group = [{{ name = "feed", region = [{{ shape = "box", min = [0, 0, -0.02], max = [0.02286, 0.008, -0.012] }}] }}]
    pml = {{ thickness = 0.02, faces = ["zmin", "zmax"], reflection = {reflection} }}
    probe = [{{ name = "p", points = [[0.011, 0.002, -0.005], [0.011, 0.002, 0.015]] }}]
    [[source]]
    type = "current"
    groups = ["feed"]
    current_density = [0, "sin(pi*x/0.02286)", 0]
    band = {{ from = 6.8e9, to = 10e9 }}
    """)
    near, far = phasors(summary["results"]["sweep"][0]["probes"]["p"]["e_v_m"])[:, 1]
    beta = np.sqrt((2 * np.pi * 6.9e9 / C) ** 2 - (np.pi / 0.02286) ** 2)
    assert (abs(far / near - np.exp(0.02j * beta)) > 0.01) == is_warned
    assert ("The PML returns" in " ".join(summary["warnings"])) == is_warned


def test_doubtful_sources_and_no_others_are_warned_of(warnings):
    def of_signal(signal, *overrides):
        source = f"source=[{{ type = 'dipole', position = [0.4, 0.05, 0.05], axis = [0, 0, 1], signal = '{signal}' }}]"
        case = SLAB.replace("frequency = [100e6, 187.37e6]", "time.end = 3e-8")
        return warnings(case, source, "probe=[]", *overrides)

    bell = "exp(-(t/3e-9 - 3)^2)"
    assert of_signal(f"(t - 9e-9) * {bell}") == ""
    assert "leaves charge" in of_signal(bell)
    assert "jumps" in of_signal("cos(1e9*t)")
    assert "spurious modes" in of_signal(f"(t - 9e-9) * {bell}", "flux=central")
    film = ("group.0.region.0.max=[0.002, 0.1, 0.1]", "material=[{ groups = ['slab'], conductivity = 25 }]")
    assert warnings(SLAB, *film) == ""


def test_doubtful_cases_are_warned_of(cpu, warnings):
    assert "may be missed" in warnings(RINGING, "source.0.band={ from = 200e6, to = 250e6 }")
    assert "elements across" in warnings(SLAB, "pml.thickness=0.1")
    assert "comes within" in warnings(
        SLAB, "source=[{ type = 'dipole', position = [-0.1, 0.05, 0.05], axis = [0, 0, 1] }]"
    )
    assert "endless ground" in warnings(SLAB, "boundary=[]")
    (cpu.folder / "corner.obj").write_text(
        "v 0 0 0\nv .7 0 0\nv 0 .5 0\nv 0 0 .5\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    assert "jagged" in warnings(MODE, "group=[{ name = 'a', region = [{ file = 'corner.obj' }] }]")
    assert "The PML holds" in " ".join(cpu.summary(MODE, "pml={ thickness = 0.3, faces = ['xmin'] }")["warnings"])
    assert "cut short" in " ".join(
        cpu.summary(RINGING, "frequency=250e6", "time={ end = 5e-8, tolerance = 1e-7 }")["warnings"]
    )
    assert "is weak" in " ".join(cpu.summary(SLAB, "frequency=1e6", "source.0.band.from=0")["warnings"])
