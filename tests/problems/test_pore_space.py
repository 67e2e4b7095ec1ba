"""The formation factor, the sizes of pores, drainage, grey scans and relative permeabilities."""

import csv

import numpy as np
import pytest
from pytest import approx
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

SAMPLE = """
problem = "permeability"
axes = ["x"]
image = { file = "sample.npy", pore = 1, voxel = 1e-6 }
"""
PERIODIC, NO_FLOW = "periodic=['x', 'y', 'z']", "flow=false"


def run(fieldline, voxels, *overrides):
    np.save(fieldline.folder / "sample.npy", voxels)
    return fieldline.summary(SAMPLE, *overrides)


def table(fieldline, name, *columns):
    with open(fieldline.out / f"{name}.csv") as file:
        return np.array([[float(row[column]) for column in columns] for row in csv.DictReader(file)]).T


def rock(shape=(14, 17, 21)):
    noise = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=shape), 1.5, mode="wrap")
    return noise > np.quantile(noise, 0.55)


def ball_shares(side, solid_fraction):
    """The share of each voxel that one ball of a cubic array fills, and its radius."""
    radius = side * (3 * solid_fraction / (4 * np.pi)) ** (1 / 3)
    x, y, z = (((np.arange(5 * side) + 0.5) / 5 - side / 2 - offset) ** 2 for offset in (0.3, 0.1, 0.4))
    return (z[:, None, None] + y[:, None] + x < radius**2).reshape([side, 5] * 3).mean((1, 3, 5)), radius


def direct_formation_factor(pores):
    """Between electrodes on the faces across x, by elimination."""
    numbers = np.arange(pores.size).reshape(pores.shape)
    pairs = []
    for axis in range(3):
        lower, upper = np.delete(numbers, -1, axis).ravel(), np.delete(numbers, 0, axis).ravel()
        pairs.append(np.stack([lower, upper])[:, pores.flat[lower] & pores.flat[upper]])
    links = sparse.coo_matrix((np.ones(sum(pair.shape[1] for pair in pairs)), np.hstack(pairs)), (pores.size,) * 2)
    inlet, outlet = (2.0 * (pores & (np.arange(pores.shape[2]) == x)).ravel() for x in (0, pores.shape[2] - 1))
    matrix = sparse.csgraph.laplacian(links + links.T) + sparse.diags(inlet + outlet + 1e-12)
    return pores.shape[0] * pores.shape[1] / pores.shape[2] / (outlet @ spsolve(matrix.tocsc(), inlet))


def test_the_formation_factor_of_a_rock_is_that_of_a_direct_solve(cpu):
    exact = direct_formation_factor(rock())
    assert run(cpu, rock(), NO_FLOW)["results"]["formation_factor"] == {"xx": approx(exact, rel=1e-3)}
    turned = run(cpu, rock().T, NO_FLOW, "axes=['z']", "solver.tolerance=1e-6")
    assert turned["results"]["formation_factor"] == {"zz": approx(exact, rel=1e-5)}
    doubled = np.concatenate([rock(), rock()[:, :, ::-1]], axis=2)
    assert run(cpu, doubled, NO_FLOW, "periodic=['x']")["results"]["formation_factor"]["xx"] == approx(exact, rel=1e-3)


def test_an_array_of_balls_has_its_exact_values_within_their_errors(cpu):
    shares, radius = ball_shares(40, 0.216)
    summary = run(cpu, shares < 0.5, NO_FLOW, PERIODIC)
    for name, part, exact, widest in [
        ("formation_factor", "xx", 1.4135, 0.03),  # Rayleigh's series
        ("critical_radius_m", "x", (40 / np.sqrt(2) - radius) * 1e-6, 0.04),
        ("specific_surface_per_m", None, 4 * np.pi * radius**2 / 40**3 * 1e6, 0.03),
    ]:
        value, error = (summary[tree][name][part] if part else summary[tree][name] for tree in ("results", "errors"))
        assert abs(value - exact) < error < widest * exact, name


def test_drainage_waits_for_the_throat_and_then_takes_the_chamber_behind_it(cpu):
    y, x = np.indices((41, 120))
    half_widths = np.select([x < 30, x < 50, x < 90], [10.5, 4.5, 18.5], 6.5)
    pores = abs(y - 20) < half_widths
    results = run(cpu, pores, NO_FLOW, "fluids={surface_tension=0.03,contact_angle=60}")["results"]
    assert results["critical_radius_m"]["x"] == approx(4.5e-6, abs=0.3e-6)
    assert results["breakthrough_pressure_pa"]["x"] == approx(0.015 / results["critical_radius_m"]["x"])
    pressure, saturation = table(cpu, "capillary_pressure", "capillary_pressure_pa", "wetting_saturation")
    before = pressure < 0.999 * results["breakthrough_pressure_pa"]["x"]
    assert saturation[before][-1] == approx(1 - pores[:, :30].sum() / pores.sum(), abs=0.02)
    assert saturation[~before][0] < 0.02
    radius, share = table(cpu, "pore_sizes", "radius_m", "fraction_at_least")
    assert radius[0] == approx(18.5e-6, abs=0.3e-6)
    assert np.all(np.diff(share) >= 0)
    assert share[-1] == 1


def test_the_sizes_are_those_of_openings_by_balls(cpu):
    pores = np.pad(rock((24, 24, 24)), 1)
    run(cpu, pores, NO_FLOW)
    distances, covered = ndimage.distance_transform_edt(pores), np.zeros_like(pores)
    for radius, share in table(cpu, "pore_sizes", "radius_m", "fraction_at_least").T:
        reach = radius * 1e6 + 0.25 - 1e-6
        covered |= ndimage.distance_transform_edt(distances < reach) < reach
        assert share == approx(covered.sum() / pores.sum())


def test_a_pore_of_hundreds_of_voxels_has_its_radius(cpu):
    y, x = np.indices((320, 330))
    results = run(cpu, np.hypot(x - 165, y - 160) < 150.3, NO_FLOW)["results"]
    assert results["median_pore_radius_m"] == approx(150.3e-6, abs=0.5e-6)


def test_a_blocked_axis_has_no_formation_factor_and_a_key_leaves_all_out(cpu):
    pores = np.pad(np.ones((3, 10, 6), bool), [(0, 0), (3, 3), (0, 0)])
    results = run(cpu, pores, "axes=['x', 'y']", "periodic=['z']")["results"]
    assert results["formation_factor"] == {"xx": approx(1.6), "yy": None}
    assert results["critical_radius_m"] == approx({"x": 5e-6, "y": 0}, abs=0.3e-6)
    assert table(cpu, "capillary_pressure", "capillary_pressure_pa").min() > 0
    assert "formation_factor" not in run(cpu, pores, "pore_space=false")["results"]


def grey(shares, blur, noise):
    values = 60 + 120 * ndimage.gaussian_filter(shares, blur, mode="wrap")
    return np.clip(values + noise * np.random.default_rng(1).normal(size=shares.shape), 0, 255).round().astype("u1")


@pytest.mark.parametrize("blur, noise, shade", [(0.5, 0, "dark"), (0.7, 8, "bright"), (1, 30, "dark")])
def test_a_grey_scan_has_its_walls_within_the_voxels(cpu, blur, noise, shade):
    shares, radius = ball_shares(24, 0.216)
    voxels = grey(shares, blur, noise)
    summary = run(cpu, voxels if shade == "dark" else 255 - voxels, PERIODIC, f"image.pore={shade}")
    results, errors = summary["results"], summary["errors"]
    assert results["threshold"] == approx(120 if shade == "dark" else 135, abs=2)
    assert abs(results["porosity"] - 0.784) < min(errors["porosity"], 0.004)
    assert results["formation_factor"]["xx"] == approx(1.4135, rel=0.005)
    exact = 24**3 / (6 * np.pi * radius * 7.442) * 1e-12  # Sangani and Acrivos 1982
    assert abs(results["permeability_m2"]["xx"] - exact) < errors["permeability_m2"]["xx"] < 0.05 * exact
    assert "Share of voxels" in (cpu.out / "report.html").read_text()


def test_its_permeability_follows_a_wall_through_a_voxel_at_any_viscosity(every_device):
    for width, time in [(8.0, 1), (8.3, 0.6), (8.3, 2), (8.7, 1)]:
        y = np.arange(20) + 0.5
        shares = 1 - np.clip(np.minimum(y - 5, 5 + width - y) + 0.5, 0, 1)
        voxels = grey(np.tile(shares[:, None], (1, 8)), 0.6, 0)
        summary = run(every_device, voxels, "periodic=['x']", "image.pore=dark", f"lattice.relaxation_time={time}")
        found, error = (summary[tree]["permeability_m2"]["xx"] * 1e12 for tree in ("results", "errors"))
        assert abs(found - width**3 / 12 / 20) < min(error, 0.045 * found)


def test_a_dense_mineral_is_solid_too_and_noise_alone_is_refused(cpu):
    voxels = grey(ball_shares(24, 0.4)[0], 0.6, 3)
    voxels[8:16, 8:16, 8:16] = 250
    summary = run(cpu, voxels, NO_FLOW, "image.pore=dark")
    assert summary["results"]["porosity"] == approx(0.6, abs=0.01)
    assert "only the lowest one is taken for pores" in " ".join(summary["warnings"])
    np.save(cpu.folder / "sample.npy", grey(np.zeros((40, 40, 40)), 0, 10))
    assert "only one peak" in cpu.refusal(SAMPLE, "image.pore=dark")


@pytest.mark.parametrize("ratio, periodic", [(1, "periodic=['x']"), (4, "periodic=[]")])
def test_layers_in_a_slit_have_their_relative_permeabilities(every_device, ratio, periodic):
    pores = np.pad(np.ones((24, 4), bool), [(1, 1), (0, 0)])
    summary = run(every_device, pores, periodic, "saturations=[0, 0.3, 0.6, 1]", f"fluids.viscosity_ratio={ratio}")
    found, errors = (summary[tree]["relative_permeability"]["x"] for tree in ("results", "errors"))
    wet = np.array(found["wetting_saturation"])
    exact = {
        "wetting": wet**2 * (3 - wet) / 2,
        "nonwetting": (1 - wet) * (1.5 * ratio + (1 - wet) ** 2 * (1 - 1.5 * ratio)),
    }
    for phase, values in exact.items():
        assert found[phase] == approx(values, rel=0.025, abs=0.005)
        assert np.all(abs(found[phase] - values) <= np.array(errors[phase]) + 1e-3)
        assert table(every_device, "relative_permeability", phase)[0] == approx(found[phase])


def test_a_plug_that_a_throat_holds_does_not_flow(cpu):
    x, y = np.meshgrid(np.arange(48), np.arange(22) - 10.5)
    pores = abs(y) < 6.5 - 3.5 * np.cos(2 * np.pi * x / 48)
    found = run(cpu, pores, "periodic=['x']", "saturations=[0.7]")["results"]["relative_permeability"]["x"]
    assert found["nonwetting"] == approx([0], abs=0.02)
