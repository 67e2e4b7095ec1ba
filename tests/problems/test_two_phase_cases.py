"""What a case of two phases may say, and what its run writes."""

import csv

import meshio
import numpy as np
import pytest
from pytest import approx

AS_MESHED = True
DROP = """
problem = "two-phase"
surface_tension = 0.03
domain = { min = [0, 0], max = [4e-4, 2e-4], spacing = 5e-6, periodic = ["x"] }
time = { steps = 20 }
[[phase]]
name = "water"
density = 1000
dynamic_viscosity = 2e-3
[[phase]]
name = "oil"
density = 900
dynamic_viscosity = 4e-3
region = [{ shape = "sphere", center = [2e-4, 1e-4], radius = 6e-5 }]
"""
FREE = "model=free-energy"
SHEARED = 'boundary=[{groups=["ymax"],type="wall",velocity=[%g,0]}]'


@pytest.mark.parametrize(
    "overrides, words",
    [
        (['phase=[{name="a"}]'], "needs two [[phase]]"),
        (["phase.1.name=water"], "water"),
        (['phase.0.region=[{shape="sphere",center=[0,0],radius=1e-4}]'], "the first phase fills the domain"),
        (["phase.1.region.0.center=[2,1]"], "meets no fluid cell"),
        (["phase.1.region.0.radius=6e-6"], "thinner than an interface"),
        (["contact_angle=60"], "contact_angle = { oil = 60 }"),
        (["contact_angle={oil=60,water=120}"], "give one angle"),
        (["contact_angle={oli=60}"], "no phase is called 'oli'"),
        (["contact_angle={oil=200}"], "at most 180"),
        (['boundary=[{type="slip",contact_angle={oil=60}}]'], "only a wall has a contact angle"),
        (['boundary=[{type="wall",phase="oil"}]'], "nothing enters"),
        (["phase.1.body_force=[0,0,1]"], "no z component"),
        (["phase.1.dynamic_viscosity=4"], "viscosity ratio is 2000, past the limit of 1000"),
        ([FREE, "phase.1.density=1", SHEARED % 5], "it matters that both phases of this model have the same inertia"),
        ([FREE, "phase.1.density=1", "gravity=[0,-981]", "time={end=0.01}"], "the same inertia"),
        (["model=shan-chen", "phase.1.density=1", "gravity=[0,-981]", "time={end=0.01}"], "the same inertia"),
        (["phase.1.density=0.01"], "past the limit of 20000"),
        (["model=phase-field", "initial.mixture=0.5"], "do not mix"),
        (["advancing_angle={oil=60}"], "give advancing_angle and receding_angle for the same phase"),
        (["advancing_angle={oil=60}", "receding_angle={water=60}"], "for the same phase"),
        (["advancing_angle={oil=60}", "receding_angle={oil=70}"], "exchange the two"),
        ([FREE, "advancing_angle={oil=70}", "receding_angle={oil=60}"], "only the phase field"),
        (["phase.1.image={value=2}"], "the domain must then be an [image]"),
        (["time.step=1e-6"], "capillary waves would grow"),
        ([FREE, "lattice.mobility=1"], "the mobility is unstable"),
        (["lattice.velocities=D3Q27"], "The choices are D2Q9, D3Q19"),
        (["model=shan-chen", "interaction=1.5"], "the phases mix; it must be at least 2.2"),
        (["model=shan-chen", "time.step=1e-7"], "remove this key or time.step"),
        (["model=shan-chen-liquid-vapour", "phase.1.density=60"], "give reference_density = 529"),
        (["model=shan-chen-liquid-vapour", "interaction=-8"], "not stable"),
    ],
)
def test_what_the_model_cannot_hold_is_refused_with_its_cause(cpu, overrides, words):
    assert words in cpu.refusal(DROP, *overrides)


@pytest.mark.parametrize(
    "overrides, words",
    [
        ([FREE, "phase.1.density=1.2"], "density ratio is 833.3, past the limit of 1.25"),
        (["phase.1.dynamic_viscosity=0.4"], "viscosity ratio is 200, past the limit of 100"),
        ([SHEARED % 10], "capillary number may reach 1.33, past the limit of 1"),
        ([FREE, SHEARED % 1e-5], "below the limit of 1e-05"),
        ([SHEARED % 1e-3, "model=shan-chen"], "spurious currents"),
        (["contact_angle={oil=20}", "model=shan-chen"], "from 45 to 135 degrees"),
        (["phase.1.region=[]"], "There is no 'oil'"),
        (["domain.max=[4e-4,2.02e-4]"], "does not divide the domain along y"),
        (["phase.1.region.0.radius=1e-3"], "There is no 'water'"),
        ([FREE, 'boundary=[{groups=["ymin"],type="pressure",phase="oil"}]'], "no 'oil' at this opening"),
        (
            ["domain.periodic=[]", "gravity=[0,-9.81]", 'boundary=[{groups=["xmin"],type="pressure"}]'],
            "0.191 Pa different",
        ),
        ([FREE, "phase.0.dynamic_viscosity=5e-5"], "viscosity of 'water' makes the time step"),
        (
            [FREE, "gravity=[0,-9.81]", 'obstacle=[{name="o",shape="sphere",center=[2e-4,0],radius=5e-5}]'],
            "its staircase can hold",
        ),
        (["interaction=3"], "has no effect"),
    ],
)
def test_what_it_holds_badly_is_warned_of(cpu, overrides, words):
    assert words in " ".join(cpu.summary(DROP, *overrides)["warnings"])


def test_a_drop_that_dissolves_is_warned_of(cpu):
    """The region is flat, so nothing is dissolved until it has rolled up."""
    sheet = 'phase.1.region=[{shape="box",min=[1e-4,8.5e-5],max=[2e-4,1.1e-4]}]'
    summary = cpu.summary(DROP, FREE, sheet, "time.steps=30000", "domain.max=[6e-4,4e-4]")
    assert "Small drops dissolve" in " ".join(summary["warnings"])


def test_so_is_one_that_feeds_a_larger_one(cpu):
    small = '{shape="sphere",center=[3.4e-4,1e-4],radius=2e-5}'
    regions = f'phase.1.region=[{{shape="sphere",center=[1.5e-4,1e-4],radius=8e-5}},{small}]'
    assert "they dissolved" in " ".join(cpu.summary(DROP, FREE, regions, "time.steps=30000")["warnings"])


def test_shan_and_chen_take_the_time_step_that_gives_their_surface_tension(cpu):
    summary = cpu.summary(DROP, "model=shan-chen", "time.steps=3000", "phase.1.region.0.radius=8e-5")
    water, oil = summary["results"]["phases"].values()
    radius = np.sqrt(oil["volume_m3"] / np.pi)
    assert summary["method"]["surface_tension_n_per_m"] == approx(0.03)
    assert (oil["mean_pressure_pa"] - water["mean_pressure_pa"]) * radius == approx(0.03, rel=0.07)


def test_regions_join_repeat_and_come_from_files(cpu):
    corners = np.array([[x, y, z] for x in (100, 160) for y in (0, 50) for z in (-1, 1)], float)
    quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    meshio.write_points_cells(
        cpu.folder / "block.stl", corners, [("triangle", np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]))]
    )
    regions = [
        '{file="block.stl",unit="um"}',
        '{shape="box",min=[1.6e-4,0],max=[2.6e-4,5e-5]}',
        '{shape="sphere",center=[0,1.2e-4],radius=5e-5}',
    ]
    oil = cpu.results(DROP, f"phase.1.region=[{','.join(regions)}]")["phases"]["oil"]
    exact = [160e-6 * 50e-6, np.pi * 5e-5**2]
    assert oil["initial_volume_m3"] == approx(sum(exact), rel=0.03)
    assert oil["bodies"] == 2
    with open(cpu.out / "bodies.csv") as file:
        volumes = [float(row["volume_m3"]) for row in csv.DictReader(file) if row["phase"] == "oil"]
    assert volumes == approx(sorted(exact, reverse=True), rel=0.05)


def test_noise_follows_its_seed_and_a_mixture_falls_apart_in_its_shares(cpu):
    def fraction(*overrides):
        cpu.run(DROP, "phase.1.region=[]", "initial.mixture=0.4", "time.steps=6000", *overrides)
        return cpu.grid("two-phase.vti")[0]["fraction"]

    first = fraction()
    assert np.mean((first < 0.1) | (first > 0.9)) > 0.7
    assert np.mean(first) == approx(0.4, abs=0.01)
    assert np.array_equal(fraction(), first)
    assert not np.allclose(fraction("initial.seed=2"), first, atol=0.5)


def test_fields_probes_and_the_history_agree(cpu):
    probe = 'probe=[{name="p",points=[[2.025e-4,1.025e-4],[2.5e-6,2.5e-6]]}]'
    fields = 'output.fields=["fraction","pressure","density","velocity"]'
    results = cpu.results(DROP, probe, fields, "gravity=[0,-9.81]")
    arrays = cpu.grid("two-phase.vti")[0]
    with open(cpu.out / "probes.csv") as file:
        rows = list(csv.DictReader(file))
    for name in ("fraction", "pressure_pa", "density_kg_per_m3"):
        values = results["probes"]["p"][name]
        assert values == approx([arrays[name][0, 20, 40, 0], arrays[name][0, 0, 0, 0]], rel=1e-4, abs=1e-4)
        assert values == approx([float(row[name]) for row in rows])
    with open(cpu.out / "history.csv") as file:
        rows = list(csv.DictReader(file))
    assert [float(rows[n]["time_s"]) for n in (0, -1)] == approx([0, results["time_s"]])
    assert float(rows[-1]["phases.oil.saturation"]) == approx(np.pi * 6e-5**2 / 8e-8, rel=0.02)


@pytest.mark.parametrize("share", [0.05, 0.8])
def test_a_mixture_has_the_share_that_is_given(cpu, share):
    summary = cpu.summary(DROP, "phase.1.region=[]", f"initial.mixture={share}")
    assert summary["results"]["phases"]["oil"]["mass_kg"]["initial"] == approx(share * 900 * 8e-8, rel=0.01)
    assert summary["warnings"] == []


def test_an_average_follows_a_quick_drive(cpu):
    wall = 'boundary=[{groups=["ymax"],type="wall",velocity=["0.01*cos(2*pi*5000*t)",0]}]'
    small = ["domain.max=[2e-5,5e-5]", "phase.1.region=[]", "time={end=0.04,average_from=0.02}"]
    results = cpu.results(DROP, wall, *small, 'probe=[{name="p",points=[[1e-5,4.5e-5]]}]')
    mean, most = (results[tree]["probes"]["p"]["velocity_m_per_s"][0][0] for tree in ("mean", "max"))
    assert abs(mean) < 0.01 * most


@pytest.mark.parametrize("model", ["phase-field", "free-energy", "shan-chen"])
def test_a_wall_that_moves_unevenly_keeps_each_phase(cpu, model):
    wall = 'boundary=[{groups=["ymax"],type="wall",velocity=["0.2*sin(pi*x/4e-4)^2",0]}]'
    results = cpu.results(DROP, wall, f"model={model}", "phase.1.region.0.center=[1e-4,2e-4]", "time.steps=3000")
    assert max(abs(phase["mass_drift"]) for phase in results["phases"].values()) < 1e-6


def test_a_drop_that_begins_at_rest_is_soon_steady(cpu):
    summary = cpu.summary(DROP, "time={end='steady'}", 'domain.periodic=["x","y"]')
    water, oil = summary["results"]["phases"].values()
    assert oil["mean_pressure_pa"] - water["mean_pressure_pa"] == approx(0.03 / 6e-5, rel=0.02)
    assert summary["steps"] < 50000


def test_the_start_comes_from_the_values_of_an_image(cpu):
    y, x = np.indices((40, 60))
    labels = np.where(np.hypot(x - 20, y - 20) < 10, 2, 1).astype("u1")
    labels[:, 50:] = 0
    np.save(cpu.folder / "scan.npy", labels)
    np.save(cpu.folder / "other.npy", labels[:, ::-1] == 2)
    np.save(cpu.folder / "small.npy", labels[1:])
    scan = ["domain={}", "image={file='scan.npy',pore=[1,2],voxel=1e-6}", "phase.1.region=[]"]
    for image, center in [("{value=2}", 20.5e-6), ("{value=1,file='other.npy'}", 39.5e-6)]:
        oil = cpu.results(DROP, *scan, f"phase.1.image={image}", "time.steps=2")["phases"]["oil"]
        assert oil["volume_m3"] == approx((labels == 2).sum() * 1e-12, rel=0.01)
        assert oil["center_m"] == approx([center, 20.5e-6], rel=0.01)
    assert "no voxel has such a value" in cpu.refusal(DROP, *scan, "phase.1.image={value=7}")
    assert "another size" in cpu.refusal(DROP, *scan, "phase.1.image={value=2,file='small.npy'}")
