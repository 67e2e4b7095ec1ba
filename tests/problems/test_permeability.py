import numpy as np
import pytest
from pytest import approx
from scipy import ndimage

SAMPLE = """
problem = "permeability"
axes = ["x"]
image = { file = "sample.npy", pore = 1, voxel = 2e-6 }
solver = { tolerance = 1e-4 }
"""
PERIODIC = "periodic=['x', 'y', 'z']"
VOXEL = 4e-12  # its area


def run(fieldline, pores, *overrides):
    np.save(fieldline.folder / "sample.npy", pores)
    return fieldline.summary(SAMPLE, *overrides)


def permeability(fieldline, pores, *overrides):
    return run(fieldline, pores, *overrides)["results"]["permeability_m2"]["xx"] / VOXEL


def slit():
    pores = np.zeros((3, 16, 6), np.uint8)
    pores[:, 3:13] = 1
    return pores


def rock(side=20):
    noise = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(side,) * 3), 1.5, mode="wrap")
    return noise > np.quantile(noise, 0.65)


@pytest.mark.parametrize("periodic", [PERIODIC, "periodic=['z']"])
def test_a_slit_has_the_sum_of_its_parabola(every_device, periodic):
    results = run(every_device, slit(), periodic)["results"]
    exact = 10 * (10**2 + 0.5) / (12 * 16) * VOXEL
    assert results["permeability_m2"]["xx"] == approx(exact, rel=2e-4, abs=0)
    assert results["permeability_millidarcy"]["xx"] == approx(exact / 9.869233e-16, rel=2e-4)
    assert (results["porosity"], results["tortuosity"]["x"]) == (0.625, approx(1))


def test_a_square_duct_converges_at_second_order(cpu):
    def error(side):
        pores = np.pad(np.ones((side, side, 4), np.uint8), [(0, 1), (0, 1), (0, 0)])
        found = permeability(cpu, pores, "precision=double", "solver.tolerance=1e-7")
        return found * (side + 1) ** 2 / (0.0351442537 * side**4) - 1

    assert np.log2(error(8) / error(16)) == approx(2, abs=0.15)


def test_a_slanted_slit_gives_the_whole_tensor(cpu):
    y, x = np.indices((48, 48))
    results = run(cpu, (x - y) % 48 < 24, PERIODIC, "axes=['x', 'y']")["results"]
    along = (24 / np.sqrt(2)) ** 2 / 12 / 2 * VOXEL
    assert results["permeability_m2"] == approx(dict.fromkeys(["xx", "xy", "yx", "yy"], along / 2), rel=0.02, abs=0)
    assert results["tortuosity"] == approx({"x": np.sqrt(2), "y": np.sqrt(2)}, rel=1e-3)


def test_the_tensor_of_a_rock_is_symmetric(cpu):
    tensor = run(cpu, rock(), PERIODIC, "axes=['x', 'y', 'z']")["results"]["permeability_m2"]
    matrix = np.array([[tensor[i + j] for j in "xyz"] for i in "xyz"]) / tensor["xx"]
    assert matrix == approx(matrix.T, abs=1e-3)
    assert np.linalg.eigvalsh(matrix).min() > 0


@pytest.mark.parametrize("periodic", [PERIODIC, "periodic=[]"])
def test_the_result_does_not_depend_on_the_viscosity(every_device, periodic):
    chosen = permeability(every_device, rock(), periodic)
    for time in (0.6, 1.5):
        assert permeability(every_device, rock(), periodic, f"lattice.relaxation_time={time}") == approx(
            chosen, rel=5e-4
        )


def test_pressure_faces_act_as_mirrors(cpu):
    doubled = np.concatenate([rock(), rock()[:, :, ::-1]], axis=2)
    assert permeability(cpu, rock()) == approx(permeability(cpu, doubled, "periodic=['x']"), rel=5e-4)


def test_the_chosen_viscosity_saves_most_steps(cpu):
    long = np.tile(rock(), (1, 1, 5))
    assert run(cpu, long)["steps"] < 0.4 * run(cpu, long, "lattice.relaxation_time=1")["steps"]


def test_isolated_pores_and_diagonal_contacts_carry_no_flow(cpu):
    pores = np.zeros((3, 20, 6), np.uint8)
    pores[:, :16] = slit()
    clean = permeability(cpu, pores, PERIODIC)
    for x in range(6):
        pores[1, 16 + x % 2, x] = 1
    results = run(cpu, pores, PERIODIC)["results"]
    assert results["permeability_m2"]["xx"] / VOXEL == clean
    assert (results["porosity"], results["connected_porosity"]["x"]) == approx((186 / 360, 0.5))


def test_a_blocked_axis_gives_zero_and_a_warning(cpu):
    summary = run(cpu, slit(), "axes=['y']")
    assert summary["results"]["permeability_m2"] == {"yy": 0}
    assert "No pores connect the two faces along y" in summary["warnings"][0]


def test_fields_obey_darcys_law(cpu):
    found = permeability(cpu, rock(), "output.fields=['velocity', 'pressure']") * VOXEL
    arrays, _ = cpu.grid("flow-x.vti")
    assert arrays["velocity_m_per_s"][..., 0].mean() == approx(found * 1e5 / 1e-3, rel=2e-3)
    inlet = arrays["pressure_pa"][:, :, 0][arrays["fluid"][:, :, 0] == 1]
    assert np.median(inlet) == approx(1e5 * 40e-6, rel=0.03)


def test_steps_that_run_out_fail_the_run(cpu):
    np.save(cpu.folder / "sample.npy", rock())
    assert "has not settled" in cpu.refusal(SAMPLE, "solver.max_steps=10", status=3)
