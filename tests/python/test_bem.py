"""The boundary operators, against the sphere's eigenvalues and Calderón's identities."""

import pathlib
import re

import meshio
import numpy as np
import pytest
import scipy.sparse.linalg
from pytest import approx
from scipy.special import spherical_jn, spherical_yn

import fieldline
from fieldline import bem
from fieldline.bem.operators import far_field, potential
from fieldline.bem.operators.boundary import helmholtz, laplace, modified_helmholtz, sparse

pytestmark = pytest.mark.filterwarnings("error")

ROOT = pathlib.Path(__file__).parents[2]
GRID = bem.shapes.regular_sphere(3)
P0, P1, DP1 = (bem.function_space(GRID, *kind) for kind in [("DP", 0), ("P", 1), ("DP", 1)])
RANDOM = np.random.default_rng(1)


@bem.real_callable
def height(x, n, domain_index, result):
    result[0] = x[2]


def hankel(n, x, derivative=False):
    return spherical_jn(n, x, derivative) + 1j * spherical_yn(n, x, derivative)


def apart(found, expected):
    return (found - expected).l2_norm() / expected.l2_norm()


def test_the_first_harmonic_has_its_eigenvalues(device):
    f, k = bem.GridFunction(P1, fun=height), 1.3
    j, dj, h, dh = spherical_jn(1, k), spherical_jn(1, k, True), hankel(1, k), hankel(1, k, True)
    for operator, value in [
        (laplace.single_layer(P1, P1, P1, device=device), 1 / 3),
        (laplace.double_layer(P1, P1, P1, device=device), -1 / 6),
        (laplace.adjoint_double_layer(P1, P1, P1), -1 / 6),
        (laplace.hypersingular(P1, P1, P1), 2 / 3),
        (helmholtz.single_layer(P1, P1, P1, k), 1j * k * j * h),
        (helmholtz.double_layer(P1, P1, P1, k), 1j * k**2 * dj * h - 0.5),
        (helmholtz.hypersingular(P1, P1, P1, k, precision="single"), -1j * k**3 * dj * dh),
        (modified_helmholtz.single_layer(P1, P1, P1, k), -k * spherical_jn(1, 1j * k) * hankel(1, 1j * k)),
    ]:
        assert apart(operator * f, complex(value) * f) < 0.04  # of flat triangles


def test_scipy_solves_with_an_operator():
    single = laplace.single_layer(P0, P0, P0)
    assert isinstance(single, scipy.sparse.linalg.LinearOperator) and (single.shape, single.dtype) == (
        (512, 512),
        float,
    )
    for solve in (scipy.sparse.linalg.cg, scipy.sparse.linalg.bicg, scipy.sparse.linalg.lsqr):
        assert GRID.volumes @ solve(single, GRID.volumes)[0] == approx(4 * np.pi, rel=0.01)


def test_products_transposes_and_entries_agree():
    V, K = helmholtz.single_layer(P0, P1, P1, 2), laplace.double_layer(P1, P1, P1)
    W, identity = laplace.hypersingular(P1, P1, P1), sparse.identity(P1, P1, P1)
    v, k, w, mass = (part.weak_form().to_dense() for part in (V, K, W, identity))
    blocked = bem.BlockedOperator(2, 2)
    blocked[0, 0], blocked[0, 1], blocked[1, 1] = V, -K, W
    for operator, expected in [
        (np.float64(0.5) * identity - K / 2j + W * 3, mass / 2 - k / 2j + 3 * w),
        (W * V, w @ np.linalg.solve(mass, v)),
        (K**2, k @ np.linalg.solve(mass, k)),
        (K.weak_form() @ V.weak_form() - 2 * V.weak_form(), k @ v - 2 * v),
        (V.strong_form(), np.linalg.solve(mass, v)),
        (2 * blocked + blocked, 3 * np.block([[v, -k], [0 * v, w]])),
        (
            bem.GeneralizedBlockedOperator([[blocked, None], [None, K]]),
            scipy.linalg.block_diag(np.block([[v, -k], [0 * v, w]]), k),
        ),
    ]:
        x, y = RANDOM.random((expected.shape[1], 4))[::-1, ::2], RANDOM.random(len(expected)) * (1 + 2j)
        matrix = operator.weak_form() if isinstance(operator, bem.BoundaryOperator) else operator
        size = abs(expected).max()
        assert matrix.to_dense() == approx(expected, abs=1e-12 * size)
        assert (operator @ x).dtype == operator.dtype == expected.dtype
        assert operator @ x == approx(expected @ x, abs=1e-11 * size)
        assert operator.H @ y == approx(expected.conj().T @ y, abs=2e-3 * size)
    assert K @ np.ones(258, "u1") == approx(k.sum(axis=1))


def test_a_sum_of_layers_is_assembled_at_once():
    def parts():
        return helmholtz.hypersingular(P1, P1, P1, 2), helmholtz.adjoint_double_layer(P1, P1, P1, 2)

    W, K = parts()
    together = (W - 2j * (K + K)).weak_form().to_dense()
    assert W._weak_form is None and K._weak_form is None
    expected = W.weak_form().to_dense() - 4j * K.weak_form().to_dense()
    assert np.linalg.norm(together - expected) < 1e-4 * np.linalg.norm(expected)


def test_the_calderon_projector_keeps_the_traces_of_a_wave_and_blocks_are_solved():
    k, A = 1.5, helmholtz.multitrace_operator(GRID, 1.5)

    @bem.callable(complex=True, vectorized=True)
    def flux(x, n, domain_index, result):
        result[0] = 1j * k * n[0] * np.exp(1j * k * x[0])

    def value(x, n, domain_index, result, parameters):
        result[0] = np.exp(1j * parameters * x[0])

    traces = [bem.GridFunction(P1, fun=value, function_parameters=k), bem.GridFunction(P1, fun=flux)]
    projector = 0.5 * sparse.multitrace_identity(A) + A
    assert max(map(apart, projector * traces, traces)) < 0.01
    solution, info, count = bem.gmres(A * A, (A * A) * traces, 1e-8, use_strong_form=True, return_iteration_count=True)
    assert info == 0 and count < 40 and max(map(apart, solution, traces)) < 1e-6
    assert max(map(apart, bem.lu(A, A * traces), traces)) < 1e-10


def test_a_dirichlet_problem_gives_its_field_inside(device):
    values = bem.GridFunction(P1, fun=height)
    right = (0.5 * sparse.identity(P1, P1, P0) + laplace.double_layer(P1, P1, P0)) * values
    fluxes, info, residuals = bem.cg(laplace.single_layer(P0, P1, P0), right, tol=1e-6, return_residuals=True)
    assert info == 0 and residuals[-1] < 1e-6
    assert fluxes.coefficients == approx(GRID.normals[:, 2], abs=2e-3)
    points = RANDOM.uniform(-0.5, 0.5, (3, 7))
    single, double = (
        potential.laplace.single_layer(P0, points, device=device),
        potential.laplace.double_layer(P1, points),
    )
    assert single * fluxes - double.evaluate(values) == approx(points[2:], abs=1e-4)
    assert (2 * single - single / 2) @ fluxes.coefficients == approx(1.5 * (single * fluxes)[0])
    assert (double * sparse.identity(P1, P1, P1)) * values == approx(double * values)


def test_the_script_of_the_manual_gives_the_far_field_of_a_soft_sphere():
    script = re.search(r"```diff\n(.*?)```", (ROOT / "docs/bempp.md").read_text(), re.S)[1]
    names = {}
    exec("\n".join(line[1:] for line in script.splitlines() if not line.startswith("-")), names)
    k, n = names["k"], np.arange(15)[:, None]
    terms = (2 * n + 1) * spherical_jn(n, k) / hankel(n, k) * scipy.special.eval_legendre(n, np.cos(names["angles"]))
    assert names["pattern"] == approx(1j / k * terms.sum(axis=0, keepdims=True), abs=0.02)


def test_the_far_field_of_a_double_layer_is_the_limit_of_its_potential():
    f, direction = bem.GridFunction(DP1, fun=height), np.array([[0.6], [0], [0.8]])
    near = potential.helmholtz.double_layer(DP1, 1e4 * direction, 2) * f
    assert far_field.helmholtz.double_layer(DP1, direction, 2) * f == approx(near * 1e4 * np.exp(-2e4j), rel=1e-3)


def test_segments_rims_and_swapped_normals():
    cube = bem.shapes.cube(2, h=0.7)
    top = bem.function_space(cube, "P", 1, segments=["zmax"], include_boundary_dofs=True)
    assert top is bem.function_space(cube, "P", 1, segments=[6], include_boundary_dofs=True)
    assert bem.GridFunction(top, fun=height).integrate() == approx([8])
    on_top = cube.vertices[:, cube.vertices[2] == 2]
    assert bem.function_space(cube, "P", 1, segments=[6]).global_dof_count == (on_top[:2] % 2 != 0).all(axis=0).sum()
    inward = bem.function_space(cube, "DP", 0, swapped_normals=range(1, 7))
    assert potential.laplace.double_layer(inward, [[1], [1], [1]]) * bem.GridFunction.from_ones(inward) == approx(
        1, abs=1e-4
    )


def test_functions_that_reach_beyond_their_segments_add_up_to_one():
    cube = bem.shapes.cube(h=0.5).refine()
    assert cube.number_of_vertices - cube.number_of_edges + cube.entity_count(0) == 2
    reaching = bem.function_space(
        cube, "P", 1, segments=[1, 2, 3], include_boundary_dofs=True, truncate_at_segment_edge=False
    )
    inner = bem.function_space(cube, "P", 1, segments=[4, 5, 6])
    assert reaching.global_dof_count + inner.global_dof_count == cube.number_of_vertices
    parts = [
        potential.laplace.double_layer(space, [[0.3], [0.4], [0.8]]) * bem.GridFunction.from_ones(space)
        for space in (reaching, inner)
    ]
    assert sum(parts) == approx(-1, abs=1e-4)


def test_functions_are_evaluated_and_pass_through_files(tmp_path):
    f = bem.GridFunction(DP1, fun=height) * (1 + 2j)
    assert f.evaluate_on_vertices() == approx((1 + 2j) * GRID.vertices[2:])
    assert f.project_to_space(P0).imag.evaluate_on_element_centers()[0] == approx(2 * GRID.centroids[:, 2])
    assert f.real.l2_norm() == approx(np.sqrt(4 * np.pi / 3), rel=0.02)
    bem.export(tmp_path / "f.vtu", grid_function=f, data_type="node")
    file = meshio.read(tmp_path / "f.vtu")
    assert file.point_data["imag"] == approx(2 * file.points[:, 2])
    meshio.write(tmp_path / "ball.stl", meshio.Mesh(file.points, file.cells))
    assert bem.import_grid(tmp_path / "ball.stl").volumes.sum() == approx(GRID.volumes.sum())


V = laplace.single_layer(P0, P0, P0)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: bem.Grid(GRID.vertices.T, GRID.elements), "transpose"),
        (lambda: bem.Grid(GRID.vertices, GRID.elements + 1), "whole numbers"),
        (lambda: bem.function_space(GRID, "RWG", 0), "no space"),
        (lambda: bem.function_space(GRID, "DP", 0, segments=[4]), "no segment 4"),
        (lambda: bem.GridFunction(P0, coefficients=np.ones(3)), "shape"),
        (lambda: bem.GridFunction(P0, fun=lambda x, n, index, result: 1), "wrote no finite value"),
        (lambda: V @ np.ones(3), "mismatch"),
        (lambda: V + laplace.single_layer(P0, P1, P0), "a sum needs"),
        (lambda: V * sparse.identity(P1, P1, P1), "must be the domain"),
        (lambda: V * bem.GridFunction.from_ones(P1), "domain"),
        (lambda: laplace.hypersingular(P0, P0, P0).weak_form(), "linear"),
        (lambda: laplace.single_layer(P0, P0, P0, tolerance=0).weak_form(), "tolerance"),
        (lambda: laplace.single_layer(P0, P0, P0, device="opencl:99"), "is missing"),
        (lambda: helmholtz.single_layer(P0, P0, P0, np.nan), "finite"),
        (lambda: bem.BlockedOperator(2, 1).weak_form(), "each row"),
        (lambda: bem.GeneralizedBlockedOperator([[V], [sparse.identity(P1, P1, P1)]]), "domain of column 0"),
        (lambda: potential.laplace.single_layer(P0, np.ones((5, 3))), "transpose"),
        (lambda: (sparse.identity(P1, P1, P0) * bem.GridFunction.from_ones(P1)).coefficients, "singular"),
        (lambda: bem.shapes.sphere(h=1e-6), "limit"),
        (
            lambda: laplace.single_layer(
                *[bem.function_space(bem.shapes.regular_sphere(7), "DP", 1)] * 3, assembler="dense"
            ).weak_form(),
            "needs 1.2.* TB",
        ),
    ],
)
def test_bad_input_raises_value_error(action, message):
    with pytest.raises(ValueError, match=message):
        action()


def test_an_iteration_that_stops_short_warns():
    with pytest.warns(fieldline.FieldlineWarning, match="did not converge"):
        assert bem.gmres(V, bem.GridFunction(P0, fun=height), maxiter=2)[1] != 0


def test_a_compressed_operator_has_the_products_and_entries_of_a_dense_one(device):
    space = bem.function_space(bem.shapes.regular_sphere(4), "DP", 0)
    dense, compressed = (
        laplace.single_layer(space, space, space, assembler=name, device=device).weak_form()
        for name in ("dense", "fmm")
    )
    x = RANDOM.normal(size=space.global_dof_count)
    assert 0 < np.linalg.norm(compressed @ x - dense @ x) < 1e-4 * np.linalg.norm(dense @ x)
    assert np.array_equal(compressed.to_dense(), dense.to_dense())
    with pytest.raises(fieldline.InputError, match="compressed"):
        laplace.single_layer(space, space, space, assembler="hmat")


def test_a_large_operator_is_compressed_by_itself():
    space = bem.function_space(bem.shapes.regular_sphere(6), "DP", 0)  # dense, it takes 8.6 GB
    ones = np.ones(space.global_dof_count)
    assert ones @ (laplace.single_layer(space, space, space).weak_form() @ ones) == approx(4 * np.pi, rel=5e-4)
