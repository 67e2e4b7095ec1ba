"""Ports, circuits and Touchstone files, against transmission lines and the modes of guides."""

import numpy as np
import pytest
import skrf
from pytest import approx

AS_MESHED = True
C, Z0 = 299792458, 376.730313
PLATES = """
problem = "maxwell"
order = 2
frequency = [0.5e9, 0.9e9, 1.5e9]
mesh = { shape = "box", min = [0, 0, 0], max = [0.1, 0.01, 0.005], size = 0.02 }
boundary = [{ groups = ["ymin", "ymax"], type = "pmc" }]
port = [{ name = "a", type = "lumped", groups = ["xmin"], axis = [0, 0, 1], impedance = 100 },
        { name = "b", type = "lumped", groups = ["xmax"], axis = [0, 0, 1], impedance = 100 }]
"""
GUIDE = """
problem = "maxwell"
frequency = [7e9, 10e9, 12e9]
mesh = { shape = "box", min = [0, 0, 0], max = [0.03, 0.02286, 0.008], size = 0.0125 }
port = [{ name = "a", type = "wave", groups = ["xmin"] }, { name = "b", type = "wave", groups = ["xmax"] }]
"""
PLUG = (
    "group=[{ name = 'plug', region = [{ shape = 'box', min = [0.01, 0, 0], max = [0.015, 0.02286, 0.008] }] }]",
    "material=[{ groups = ['plug'], relative_permittivity = 2.25 }]",
)


def phasors(pairs):
    return np.array(pairs) @ [1, 1j]


def matrices(results):
    return np.array([phasors(entry["s"]) for entry in results["sweep"]])


def line(impedance, phase):
    """The chain matrix, for exp(-i omega t)."""
    return np.array(
        [[np.cos(phase), -1j * impedance * np.sin(phase)], [-1j * np.sin(phase) / impedance, np.cos(phase)]]
    )


def scattering(chain, first, second):
    (a, b), (c, d) = chain
    through = 2 * np.sqrt(first * second)
    rows = [
        [a * second + b - c * first * second - d * first, through],
        [through, -a * second + b - c * first * second + d * first],
    ]
    return np.array(rows) / (a * second + b + c * first * second + d * first)


def guide_wavenumber(frequency, permittivity=1, cutoff=np.pi / 0.02286):
    return np.sqrt(permittivity * (2 * np.pi * frequency / C) ** 2 - cutoff**2 + 0j)


def test_lumped_ports_of_two_impedances_end_a_line_and_scikit_rf_reads_them(every_device):
    results = every_device.results(PLATES, "port.1.impedance=300")
    network = skrf.Network(str(every_device.out / "ports.s2p"))
    assert network.z0[0] == approx([100, 300])
    assert network.port_names == ["a", "b"]
    for entry, found, read in zip(results["sweep"], matrices(results), network.s, strict=True):
        exact = scattering(line(Z0 / 2, 0.2 * np.pi * entry["frequency_hz"] / C), 100, 300)
        assert found == approx(exact, abs=2e-3)
        assert read == approx(found.conj(), abs=1e-10)
        assert phasors(entry["ports"]["a"]["impedance_ohm"]) == approx(
            100 * (1 + exact[0, 0]) / (1 - exact[0, 0]), rel=5e-3
        )


@pytest.mark.parametrize(
    ("keys", "impedance"),
    [
        ("resistance = 40, inductance = 2e-8, capacitance = 1e-12", lambda s: 40 + 2e-8 * s + 1e12 / s),
        (
            "resistance = 400, inductance = 2e-8, capacitance = 1e-12, circuit = 'parallel'",
            lambda s: 1 / (1 / 400 + 5e7 / s + 1e-12 * s),
        ),
        ("inductance = 2e-8", lambda s: 2e-8 * s),
        ("capacitance = '1 pF'", lambda s: 1e12 / s),
    ],
)
def test_a_lumped_circuit_shunts_the_line(cpu, keys, impedance):
    results = cpu.results(
        PLATES,
        "group=[{ name = 'load', region = [{ shape = 'box', min = [0.04, 0, 0], max = [0.04, 0.01, 0.005] }] }]",
        f"boundary=[{{ groups = ['load'], type = 'lumped', axis = [0, 0, 1], {keys} }}, {{ groups = ['ymin', 'ymax'], type = 'pmc' }}]",
    )
    for entry, found in zip(results["sweep"], matrices(results), strict=True):
        omega = 2 * np.pi * entry["frequency_hz"]
        chain = (
            line(Z0 / 2, 0.04 * omega / C) @ [[1, 0], [1 / impedance(-1j * omega), 1]] @ line(Z0 / 2, 0.06 * omega / C)
        )
        assert found == approx(scattering(chain, 100, 100), abs=3e-3)


@pytest.mark.parametrize("kind", ["type = 'wave'", "type = 'lumped', axis = [0, 0, 1]"])
@pytest.mark.parametrize("sweep", ["[1e4, 1e6, 2e9]", "{ from = 3e5, to = 2.0003e9, step = 1e8 }"])
def test_a_lossy_line_is_swept_from_kilohertz_up(cpu, kind, sweep):
    ports = ", ".join(
        f"{{ name = '{face}', groups = ['{face}'], impedance = 50, {kind} }}" for face in ("xmin", "xmax")
    )
    results = cpu.results(
        PLATES,
        f"port=[{ports}]",
        f"frequency={sweep}",
        "order=3",
        "material=[{ relative_permittivity = 2, loss_tangent = 0.02, frequency = 1e9 }]",
    )
    for entry, found in zip(results["sweep"], matrices(results), strict=True):
        index = np.sqrt(2 * (1 + 0.02j) * (entry["frequency_hz"] / 1e9) ** (-0.04 / np.pi))
        assert found == approx(
            scattering(line(Z0 / 2 / index, 0.2 * np.pi * entry["frequency_hz"] / C * index), 50, 50), abs=5e-3
        )


def meshed_plates(thickness):
    slabs = ", ".join(
        f"{{ shape = 'box', min = [0, 0, {z}], max = [0.1, 0.01, {z + thickness}] }}" for z in (-thickness, 0.005)
    )
    return (
        f"mesh.min=[0, 0, {-thickness}]",
        f"mesh.max=[0.1, 0.01, {0.005 + thickness}]",
        f"group=[{{ name = 'plates', region = [{slabs}] }}]",
    )


def test_plates_that_are_thin_at_the_lowest_frequency_keep_their_resistance(cpu):
    thick = meshed_plates(0.002)
    results = cpu.results(
        PLATES, *thick, "material=[{ groups = ['plates'], conductivity = 1000 }]", "frequency=[1e7, 1e8, 1e9]"
    )
    for entry, found in zip(results["sweep"], matrices(results), strict=True):
        k = 2 * np.pi * entry["frequency_hz"] / C
        decay = np.sqrt(-1j * k * Z0 * 1000)
        index = np.sqrt(1 + 2j * decay / (1000 * np.tanh(0.002 * decay) * k * Z0 * 0.005))
        assert found == approx(scattering(line(Z0 / 2 * index, 0.1 * k * index), 100, 100), abs=3e-3)


def test_a_port_ends_at_the_conductors_that_its_face_crosses(cpu):
    thick = meshed_plates(0.005)
    found = matrices(cpu.results(PLATES, *thick, "material=[{ groups = ['plates'], conductivity = 5.8e7 }]"))
    assert found == approx(matrices(cpu.results(PLATES)), abs=3e-3)


def test_a_plug_in_a_guide_is_de_embedded_and_its_run_ends_early(cpu):
    summary = cpu.summary(GUIDE, *PLUG, "port.0.offset=0.01", "port.1.offset=0.015")
    results = summary["results"]
    assert summary["warnings"] == []
    network = skrf.Network(str(cpu.out / "ports.s2p"))
    for entry, found, read in zip(results["sweep"], matrices(results), network.z0, strict=True):
        empty, filled = (guide_wavenumber(entry["frequency_hz"], permittivity) for permittivity in (1, 2.25))
        assert found == approx(scattering(line(empty / filled, 0.005 * filled), 1, 1), abs=2e-3)
        impedance = Z0 * 2 * np.pi * entry["frequency_hz"] / C / empty
        assert phasors(entry["ports"]["b"]["line_impedance_ohm"]) == approx(impedance, rel=1e-4)
        assert read == approx([impedance] * 2, rel=1e-4)
    assert 1.5 * summary["steps"] < cpu.summary(GUIDE, *PLUG, "time.tolerance=1e-7")["steps"]


def test_fields_are_those_of_one_watt_into_matched_ports(cpu):
    probe = "probe=[{ name = 'p', line = { from = [0.002, 0.01143, 0.004], to = [0.028, 0.01143, 0.004], count = 5 } }]"
    for entry in cpu.results(GUIDE, probe)["sweep"]:
        impedance = entry["ports"]["a"]["line_impedance_ohm"][0]
        wave = np.sqrt(4 * impedance / (0.02286 * 0.008)) * np.exp(
            1j * guide_wavenumber(entry["frequency_hz"]) * np.linspace(0.002, 0.028, 5)
        )
        assert phasors(entry["excitations"]["a"]["probes"]["p"]["e_v_m"])[:, 2] == approx(wave, rel=6e-3)


def test_a_lopsided_block_mixes_modes_reciprocally_and_passively(cpu):
    block = (
        *PLUG,
        "group.0.region.0.max=[0.015, 0.008, 0.008]",
        "frequency=[13.5e9, 15e9]",
        "mesh.size=0.01",
        "precision=single",
    )
    both = matrices(cpu.results(GUIDE, *block, "port.0.modes=2", "port.1.modes=2"))
    assert skrf.Network(str(cpu.out / "ports.s4p")).s == approx(both.conj(), abs=1e-10)
    for s in both:
        assert abs(s[1, 0]) > 0.05
        assert s == approx(s.T, abs=2e-3)
        assert np.linalg.svd(s)[1] == approx(1, abs=0.01)
    # Modes that the case leaves out are matched all the same.
    summary = cpu.summary(GUIDE, *block)
    assert matrices(summary["results"]) == approx(both[:, ::2, ::2], abs=1e-3)
    assert "2 modes travel" in summary["warnings"][0]


def test_a_lossy_coaxial_line_has_its_impedance_and_is_renormalized(cpu):
    case = """
    problem = "maxwell"
    order = 2
    precision = "single"
    frequency = { from = 2e9, to = 10e9, step = 1e9 }
    mesh = [{ name = "line", shape = "cylinder", from = [0, 0, 0], to = [0, 0, 0.006], radius = 0.003 },
            { name = "pin", shape = "cylinder", from = [0, 0, 0], to = [0, 0, 0.006], radius = 0.001 }]
    group = [{ name = "a", region = [{ shape = "disc", radius = 0.003, axis = [0, 0, 1] }] },
             { name = "b", region = [{ shape = "disc", center = [0, 0, 0.006], radius = 0.003, axis = [0, 0, 1] }] }]
    material = [{ groups = ["line"], relative_permittivity = 2.1, loss_tangent = 0.02 }]
    boundary = [{ groups = ["pin"], type = "pec" }]
    port = [{ name = "a", type = "wave", groups = ["a"], impedance = 75 }, { name = "b", type = "wave", groups = ["b"], impedance = 75 }]
    """
    results = cpu.results(case)
    for entry, found in zip(results["sweep"], matrices(results), strict=True):
        index = np.sqrt(2.1 * (1 + 0.02j) * (entry["frequency_hz"] / 6e9) ** (-0.04 / np.pi))
        impedance = Z0 / (2 * np.pi * index) * np.log(3)
        assert phasors(entry["ports"]["a"]["line_impedance_ohm"]) == approx(impedance, rel=5e-3)
        assert phasors(entry["ports"]["a"]["effective_index"]) == approx(index, rel=1e-3)
        assert found == approx(
            scattering(line(impedance, 0.012 * np.pi * entry["frequency_hz"] / C * index), 75, 75), abs=6e-3
        )


def test_a_microstrip_has_the_impedance_and_the_speed_of_hammerstad_and_jensen(cpu):
    case = """
    problem = "maxwell"
    order = 2
    precision = "single"
    frequency = 1e9
    mesh = { shape = "box", min = [0, -0.02, 0], max = [0.01, 0.02, 0.02] }
    group = [{ name = "board", region = [{ shape = "box", min = [0, -0.02, 0], max = [0.01, 0.02, 0.0016] }] },
             { name = "strip", region = [{ shape = "box", min = [0, -0.0015, 0.0016], max = [0.01, 0.0015, 0.0016] }] }]
    material = [{ groups = ["board"], relative_permittivity = 4.4 }]
    boundary = [{ groups = ["strip"], type = "pec" }]
    port = [{ name = "a", type = "wave", groups = ["xmin"] }]
    """
    port = cpu.results(case, "frequency=2e9", "order=1")["sweep"][0]["ports"]["a"]
    assert port["line_impedance_ohm"][0] == approx(50.7, rel=0.03)
    assert port["effective_index"][0] ** 2 == approx(3.36, rel=0.02)


def test_a_port_receives_what_a_source_sends(cpu):
    sheet = "source=[{ type = 'current', groups = ['slab'], current_density = [0, 0, 1000] }]"
    slab = "group=[{ name = 'slab', region = [{ shape = 'box', min = [0.04, 0, 0], max = [0.045, 0.01, 0.005] }] }]"
    entry = cpu.results(
        PLATES, sheet, slab, "port.0={ name = 'a', type = 'wave', groups = ['xmin'] }", f"port.1.impedance={Z0 / 2}"
    )["sweep"][0]
    assert entry["excitations"]["sources"]["received_power_w"] == approx(
        dict.fromkeys("ab", 0.025**2 * Z0 / 4), rel=3e-3
    )


@pytest.mark.parametrize(
    ("case", "override", "words"),
    [
        (GUIDE, "frequency=[6e9, 10e9]", "below the cut-off of the port's mode 1, at about 6.557e+09 Hz"),
        (GUIDE, "port.0.modes=2", "mode 2, at about 1.311e+10 Hz"),
        (GUIDE, "port.0.groups=['xmin', 'ymin']", "not plane"),
        (GUIDE, "boundary=[{ type = 'pmc' }]", "touches no conductor"),
        (GUIDE, "boundary=[{ groups = ['ymin', 'ymax'], type = 'periodic' }]", "periodic face"),
        (GUIDE, "port.1.groups=['xmin']", "another port"),
        (GUIDE, "port.1.name=a", "is taken"),
        (GUIDE.replace("frequency = [7e9, 10e9, 12e9]", ""), "order=2", "ports need it"),
        (PLATES, "port.0.axis=[0, 1, 0]", "touches no conductor"),
        (PLATES, "port.0.axis=[1, 0, 0]", "in the plane of the port"),
        (PLATES, "boundary=[{ groups = ['ymin'], type = 'lumped', axis = [0, 0, 1] }]", "give a resistance"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_bad_port_is_refused_with_its_cause(cpu, case, override, words):
    assert words in cpu.refusal(case, override)
