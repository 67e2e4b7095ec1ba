import meshio
import numpy as np
import pytest
from pytest import approx
from scipy.special import eval_legendre, spherical_jn, spherical_yn

AS_MESHED = True
RHO_C = 1.2 * 343
SPHERE = """
problem = "acoustics"
frequency = 100
mesh = { shape = "sphere", radius = 1, size = 0.2 }
probe = [{ name = "p", points = [[0, 0, 2], [0, 1.2, -1.6]] }]
"""
DUCT = """
problem = "acoustics"
frequency = 200
side = "interior"
mesh = { shape = "box", min = [0, 0, 0], max = [1, 0.2, 0.2], size = 0.08 }
boundary = [{ groups = ["xmin"], type = "velocity", normal_velocity = 0.01 }]
probe = [{ name = "p", line = { from = [0, 0.1, 0.1], to = [0.9, 0.1, 0.1], count = 4 } }]
"""
WAVE = "source.0={type='plane-wave', direction=[0, 0, 3]}"
PULSATING = "boundary.0={type='velocity', normal_velocity=0.01}"
ORDERS = np.arange(30)[:, None]
COSINES = np.array([1, -0.8])


def hankel(n, x, derivative=False):
    return spherical_jn(n, x, derivative) + 1j * spherical_yn(n, x, derivative)


def at_wavenumber(k):
    return f"frequency={k * 343 / (2 * np.pi)}"


def error(pairs, exact):
    return np.linalg.norm(np.array(pairs) @ [1, 1j] - exact) / np.linalg.norm(exact)


def reflections(k, admittance):
    """The outgoing wave per unit regular wave of each order, on the unit sphere."""

    def condition(wave):
        return wave(ORDERS, k, True) + 1j * RHO_C * admittance * wave(ORDERS, k)

    return -condition(spherical_jn) / condition(hankel)


def scattered(k, admittance):
    terms = (2 * ORDERS + 1) * 1j**ORDERS * reflections(k, admittance) * hankel(ORDERS, 2 * k)
    return np.sum(terms * eval_legendre(ORDERS, COSINES), axis=0)


@pytest.mark.parametrize(
    "boundary, admittance",
    [
        ("type='hard'", 0),
        ("type='soft'", 1e9),
        ("type='impedance', impedance={re=300, im=-200}, convention='exp(-iwt)'", 1 / (300 - 200j)),
    ],
)
def test_scattering_at_an_interior_resonance(every_device, boundary, admittance):
    far = "far_field.0={name='f', directions=[[0, 0, 5]]}"
    found = every_device.results(SPHERE, at_wavenumber(np.pi), WAVE, f"boundary.0={{{boundary}}}", far)["sweep"][0]
    assert error(found["probes"]["p"]["scattered_pa"], scattered(np.pi, admittance)) < 0.015
    # The optical theorem: what is scattered and absorbed is missing from the forward direction.
    extinction = 4 * found["far_fields"]["f"]["amplitude_pa_m"][0][1] / (2 * RHO_C)
    assert found["radiated_power_w"] + found["absorbed_power_w"] == approx(extinction, rel=1e-3)


def test_scattering_converges_at_second_order(cpu):
    runs = [cpu.results(SPHERE, at_wavenumber(2), WAVE, f"mesh.size={size}")["sweep"][0] for size in (0.3, 0.15)]
    errors = [error(run["probes"]["p"]["scattered_pa"], scattered(2, 0)) for run in runs]
    assert 2 * np.log(errors[0] / errors[1]) / np.log(runs[1]["elements"] / runs[0]["elements"]) == approx(2, abs=0.15)


@pytest.mark.parametrize("k", [1e-3, 1, 4.4934])
def test_piston_along_an_axis_from_a_whisper_to_a_resonance(every_device, k):
    piston = "boundary.0={type='velocity', axial_velocity=0.01, axis=[0, 0, 2]}"
    found = every_device.results(SPHERE, at_wavenumber(k), piston)["sweep"][0]
    amplitude = 1j * RHO_C * 0.01 / hankel(1, k, True)
    assert error(found["probes"]["p"]["pressure_pa"], amplitude * hankel(1, 2 * k) * COSINES) < 0.02
    assert found["radiated_power_w"] / (2 * np.pi / 3 * abs(amplitude / k) ** 2 / RHO_C) == approx(1, abs=0.025)


def test_a_velocity_by_expression_and_its_level(cpu):
    found = cpu.results(
        SPHERE,
        at_wavenumber(1),
        "boundary.0={type='velocity', normal_velocity={im='z * f / 5459'}, convention='exp(-iwt)'}",
    )
    exact = -RHO_C * 0.01 / hankel(1, 1, True) * hankel(1, 2) * COSINES
    assert error(found["sweep"][0]["probes"]["p"]["pressure_pa"], exact) < 0.015
    assert found["sweep"][0]["probes"]["p"]["spl_db"] == approx(
        20 * np.log10(abs(exact) / np.sqrt(2) / 20e-6), abs=0.15
    )


def test_point_source_beside_a_sphere(every_device):
    found = every_device.results(SPHERE, at_wavenumber(2), "source.0={type='point', position=[0, 0, 1.5]}")["sweep"][0]
    outgoing = reflections(2, 0) * hankel(ORDERS, 3)
    exact = 2j * np.sum((2 * ORDERS + 1) * outgoing * hankel(ORDERS, 4) * eval_legendre(ORDERS, COSINES), axis=0)
    assert error(found["probes"]["p"]["scattered_pa"], exact) < 0.015
    power = 2 * np.pi / RHO_C * np.sum((2 * ORDERS + 1) * abs(spherical_jn(ORDERS, 3) + outgoing) ** 2)
    assert found["radiated_power_w"] == approx(power, rel=3e-3)


def duct_pressure(reflection):
    k, x = 2 * np.pi * 200 / 343, np.linspace(0, 0.9, 4)
    back = reflection * np.exp(2j * k)
    return RHO_C * 0.01 * (np.exp(1j * k * x) + back * np.exp(-1j * k * x)) / (1 - back)


@pytest.mark.parametrize(
    "end, reflection", [("type='hard'", 1), ("type='soft'", -1), ("type='impedance', impedance=411.6", 0)]
)
def test_duct_with_mixed_walls(every_device, end, reflection):
    found = every_device.results(DUCT, f"boundary.1={{groups=['xmax'], {end}}}")["sweep"][0]
    assert error(found["probes"]["p"]["pressure_pa"], duct_pressure(reflection)) < 5e-3
    assert found["radiated_power_w"] == approx(found["absorbed_power_w"], abs=2e-6)


@pytest.mark.parametrize(
    "table, convention",
    [
        ("f,re,im\n100,200,100\n300,400,300\n", "exp(-iwt)"),
        ("Frequency (Hz);Im Z;Re Z\r\n300;-300,0;400\r\n100;-100;200\r\n", "exp(+jwt)"),
        ("freq\tmagnitude\tphase (deg)\n200\t360.555\t33.69\n", "exp(-iwt)"),
        ("Freq (Hz) Magnitude (Pa s/m) Phase (deg)\n200 360.555 33.69\n", "exp(-iwt)"),
        ("Freq,Mag,PhaseDeg\n200,360.555,33.69\n", "exp(-iwt)"),
        ("f,|Z|,phi\nHz,rayl,°\n200,360.555,33.69\n", "exp(-iwt)"),
        ("f (kHz),re [kPa s/m],-im [kPa s/m]\n0.2,0.3,0.2\n", "exp(+jwt)"),
        ("# foam, 50 mm\n200,300,200\n", "exp(-iwt)"),
        ("sample,X,R,frequency_hz\nfoam,200,300,200\n", "exp(-iwt)"),
    ],
)
def test_impedance_from_a_table(cpu, table, convention):
    (cpu.folder / "z.csv").write_text(table)
    end = f"boundary.1={{groups=['xmax'], type='impedance', impedance={{table='z.csv'}}, convention='{convention}'}}"
    found = cpu.results(DUCT, end)["sweep"][0]["probes"]["p"]["pressure_pa"]
    assert error(found, duct_pressure((300 + 200j - RHO_C) / (300 + 200j + RHO_C))) < 5e-3
    assert "outside the table" in cpu.refusal(DUCT, end, "frequency=[200, 301]")


@pytest.mark.parametrize(
    "table, cause",
    [
        ("f,Z,spread\n200,300,0.5\n", "call them re and im"),
        ("f,alpha\n200,0.5\n", "absorption coefficient"),
        ("f,im\n200,300\n", "half of a complex value"),
        ("f,Z/rho c\n200,1\n", "SI unit"),
        ("f,re,im\n200,300,200\n", "convention"),
        ("magnitude and phase of Z\n200,300,30\n", "seems to describe"),
    ],
)
def test_a_table_that_is_no_complex_value_is_refused(cpu, table, cause):
    (cpu.folder / "z.csv").write_text(table)
    assert cause in cpu.refusal(DUCT, "boundary.1={groups=['xmax'], type='impedance', impedance={table='z.csv'}}")


def test_between_two_spheres_converges_at_a_resonance_of_the_inner_one(cpu):
    k = np.pi
    exact = 1j * k * RHO_C * 0.01 * np.sin(-0.2 * k) / 1.2 / (k * np.cos(0.4 * k) + np.sin(0.4 * k))
    errors = []
    for size in (0.23, 0.115):
        found = cpu.results(
            SPHERE,
            at_wavenumber(k),
            "side=interior",
            f"mesh=[{{name='in', shape='sphere', radius=1, size={size}}}, {{shape='sphere', radius=1.4, size={1.4 * size}}}]",
            "boundary=[{type='soft'}, {groups=['in'], type='velocity', normal_velocity=0.01}]",
            "probe.0.points=[[0, 0, 1.2]]",
        )["sweep"][0]
        errors.append(error(found["probes"]["p"]["pressure_pa"], [exact]))
    assert errors[1] < min(0.015, errors[0] / 3)


def test_a_point_source_in_a_room_gives_what_the_walls_absorb(cpu):
    source = "source.0={type='point', position=[0.3, 0.1, 0], amplitude={re=1, im=2}, convention='exp(-iwt)'}"
    walls = "boundary.0={type='impedance', impedance=900}"
    found = cpu.results(SPHERE, "side=interior", "probe=[]", source, walls)["sweep"][0]
    assert found["radiated_power_w"] == approx(found["absorbed_power_w"], rel=1e-3)


@pytest.mark.parametrize("frequency", [0.01, 20, 3000])
@pytest.mark.parametrize("precision", ["single", "double"])
def test_a_cubic_centimetre_is_a_spring(every_device, frequency, precision):
    cube = "mesh={shape='box', min=[0, 0, 0], max=[0.01, 0.01, 0.01], size=0.003}"
    middle = "probe.0={name='p', points=[[0.005, 0.005, 0.005]]}"
    summary = every_device.summary(DUCT, cube, middle, f"frequency={frequency}", f"precision={precision}")
    k = 2 * np.pi * frequency / 343
    exact = 1j * RHO_C * 0.01 * np.cos(0.005 * k) / np.sin(0.01 * k)
    assert error(summary["results"]["sweep"][0]["probes"]["p"]["pressure_pa"], [exact]) < 1e-4
    assert summary["method"]["matrix_tolerance"] == 1e-4 and summary["warnings"] == []


def test_each_cavity_is_compressed_by_its_own_sources(cpu):
    found = cpu.results(
        DUCT,
        "frequency=0.01",
        "mesh=[{shape='box', min=[0, 0, 0], max=[1, 1, 1], size=0.4}, {shape='box', min=[2, 0, 0], max=[3, 1, 1], size=0.4},"
        "{name='in', shape='box', min=[0.25, 0.25, 0.25], max=[0.75, 0.75, 0.75], size=0.2}]",
        "boundary.0.groups=['in']",
        "source.0={type='point', position=[2.5, 0.5, 0.5], amplitude=1e-3}",
        "probe.0={name='p', points=[[0.1, 0.1, 0.1], [2.2, 0.2, 0.2]]}",
    )["sweep"][0]["probes"]["p"]["pressure_pa"]
    k = 2 * np.pi * 0.01 / 343
    assert error(found[:1], [1j * RHO_C * 0.01 * 1.5 / (k * 0.875)]) < 1e-4
    assert error(found[1:], [-4 * np.pi * 1e-3 / k**2]) < 1e-4


def test_a_narrow_tube_meets_the_tolerance(cpu):
    tube = ("mesh.max=[1, 0.01, 0.01]", "mesh.size=0.02", "probe.0={name='p', points=[[0.9, 0.005, 0.005]]}")
    default, fine = (
        cpu.results(DUCT, *tube, f"solver.tolerance={t}")["sweep"][0]["probes"]["p"]["pressure_pa"]
        for t in (1e-4, 1e-6)
    )
    assert error(default, np.array(fine) @ [1, 1j]) < 1e-4


def test_a_piston_by_region_keeps_its_area_as_the_mesh_is_refined(cpu):
    piston = (
        "group.0={name='w', region={shape='sphere', center=[0, 0.1, 0.1], radius=0.07}}",
        "boundary.0.groups=['w']",
    )
    cpu.run(DUCT, *piston, "mesh.max=[0.2, 0.2, 0.2]", "probe=[]", "frequency=[500, 900, 1200]")
    areas = []
    for file in sorted(cpu.out.glob("surface_*.vtu")):
        surface = meshio.read(file)
        a, b, c = surface.points[surface.cells[0].data.T]
        areas.append(np.linalg.norm(np.cross(b - a, c - a), axis=1) @ surface.cell_data["velocity_re_m_s"][0].ravel())
    assert areas[1:] == approx([areas[0]] * 2, rel=2e-3)


def test_excitations_are_separate_and_add_up(cpu):
    drives = (WAVE, "source.1={type='point', position=[3, 0, 0]}", PULSATING, "mesh.size=0.4")
    names = ("source.0.excitation=a", "source.1.excitation=b", "boundary.0.excitation=c")
    apart = cpu.results(SPHERE, *drives, *names)["sweep"][0]["excitations"]
    assert sorted(apart) == ["a", "b", "c"]
    total = sum(np.array(each["probes"]["p"]["pressure_pa"]) for each in apart.values())
    assert cpu.results(SPHERE, *drives)["sweep"][0]["probes"]["p"]["pressure_pa"] == approx(total, abs=1e-5)


def test_each_frequency_gets_six_elements_a_wavelength(cpu):
    summary = cpu.summary(SPHERE, PULSATING, "mesh.size=0.5", "frequency={from=50, to=200, per_octave=1}")
    assert [entry["frequency_hz"] for entry in summary["results"]["sweep"]] == [50, 100, 200]
    low, middle, high = summary["results"]["sweep"]
    assert low["elements"] == middle["elements"] < high["elements"]
    assert high["elements_per_wavelength"] >= 6
    assert "refined" in summary["warnings"][0]


def test_a_probe_in_the_body_has_no_pressure(cpu):
    summary = cpu.summary(SPHERE, PULSATING, "mesh.size=0.4", "probe.0.points=[[0, 0, 0.5], [0, 0, 2]]")
    inside, outside = summary["results"]["sweep"][0]["probes"]["p"]["pressure_pa"]
    assert inside == [None, None] and None not in outside
    assert "inside the body" in summary["warnings"][0]


@pytest.mark.parametrize(
    "overrides, words",
    [
        ([], "nothing makes a sound"),
        (["source.0={type='point', position=[0, 0, 0]}"], "not in the fluid"),
        ([WAVE, "side=interior"], "plane wave cannot"),
        ([WAVE, "mesh={shape='box', min=[0, 0, 0], max=[1, 1, 0]}"], "open edges"),
        ([WAVE, "frequency=1e6"], "wavelengths"),
        ([PULSATING, "boundary.1.type=hard"], "put the general entry first"),
        (["boundary.0={type='velocity', normal_velocity='sqrt(x)'}"], "not finite"),
        ([WAVE, "boundary.0={type='impedance', impedance=0}"], "soft"),
    ],
)
def test_refusals(cpu, overrides, words):
    assert words in cpu.refusal(SPHERE, *overrides)
