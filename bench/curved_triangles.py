"""What truly curved triangles would gain over flat ones that straddle the surface.

Run it as `PYTHONPATH=build/python/site build/venv/bin/python bench/curved_triangles.py` after `make test`. A curved
triangle is integrated as many small ones on the true sphere, which all share its basis functions.
"""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, spatial, special

from fieldline import bem

WAVENUMBER = 4.8
LISTENERS = np.array([[-3, 0, 0], [3, 0, 0], [0, 3, 0], [2, 2, 1.0]]).T


@dataclass
class Ball:
    """A unit sphere. `prolongation` interpolates from the vertices of the ball that it was split from."""

    vertices: Any
    triangles: Any
    prolongation: Any = None

    def straddling(self) -> Any:
        return self.vertices * (8 * np.pi / np.linalg.det(self.vertices[self.triangles]).sum()) ** (1 / 3)

    def split(self) -> "Ball":
        sides = np.sort(np.stack([self.triangles, np.roll(self.triangles, -1, axis=1)], axis=2).reshape(-1, 2))
        edges, numbers = np.unique(sides, axis=0, return_inverse=True)
        nodes = np.hstack([self.triangles, len(self.vertices) + numbers.reshape(-1, 3)])
        same = sparse.identity(len(self.vertices), format="csr")
        prolongation = sparse.vstack([same, (same[edges[:, 0]] + same[edges[:, 1]]) / 2])
        vertices = prolongation @ self.vertices
        quarters = nodes[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]].reshape(-1, 3)
        return Ball(vertices / np.linalg.norm(vertices, axis=1, keepdims=True), quarters, prolongation)


def icosahedron() -> Ball:
    golden = (1 + 5**0.5) / 2
    corners = [np.roll([0, a, b * golden], turn) for a, b, turn in itertools.product((1, -1), (1, -1), range(3))]
    vertices = np.array(corners) / np.hypot(1, golden)
    triangles = spatial.ConvexHull(vertices).simplices
    is_inward = np.linalg.det(vertices[triangles]) < 0
    triangles[is_inward] = triangles[is_inward, ::-1]
    return Ball(vertices, triangles)


def solve_within(basis: Any, matrix: Any, load: Any) -> Any:
    return basis @ np.linalg.solve((basis.T @ (basis.T @ matrix).T).T, basis.T @ load)


def capacitance_error(balls: list[Ball], gap: float) -> float:
    """Between two spheres, with the functions of the first ball on the triangles of the last."""
    vertices, triangles = balls[-1].straddling(), balls[-1].triangles
    both = np.vstack([vertices, vertices + np.array([2 + gap, 0, 0])])
    grid = bem.Grid(both.T, np.vstack([triangles, triangles + len(vertices)]).T)
    space = bem.function_space(grid, "DP", 0)
    matrix = bem.as_matrix(bem.operators.boundary.laplace.single_layer(space, space, space).weak_form())
    basis = sparse.kron(sparse.identity(2 * len(balls[0].triangles)), np.ones((4 ** (len(balls) - 1), 1)))
    load = grid.volumes * np.repeat([1, -1], len(triangles))
    u = np.arccosh(1 + gap / 2)
    exact = 8 * np.pi * np.sum(np.sinh(u) / np.sinh(u * np.arange(1, 200)))
    return float(abs(load @ solve_within(basis, matrix.real, load) / exact - 1))


def scattered_exactly(point: Any) -> complex:
    n, k, r = np.arange(40), WAVENUMBER, np.linalg.norm(point)
    slope = special.spherical_jn(n, k, True)
    weights = -(2 * n + 1) * 1j**n * slope / (slope + 1j * special.spherical_yn(n, k, True))
    hankel = special.spherical_jn(n, k * r) + 1j * special.spherical_yn(n, k * r)
    return complex(np.sum(weights * hankel * special.eval_legendre(n, point[0] / r)))


def scattering_error(balls: list[Ball]) -> float:
    """Of a rigid sphere, in the same way."""
    k, helmholtz = WAVENUMBER, bem.operators.boundary.helmholtz
    space = bem.function_space(bem.Grid(balls[-1].straddling().T, balls[-1].triangles.T), "P", 1)
    spaces = (space, space, space)
    operator: Any = 0.5 * bem.operators.boundary.sparse.identity(*spaces) - helmholtz.double_layer(*spaces, k)
    matrix = bem.as_matrix((operator + 1j / k * helmholtz.hypersingular(*spaces, k)).weak_form())

    def incident(x: Any, normal: Any, _domain: int, result: Any) -> None:
        result[0] = np.exp(1j * k * x[0]) * (1 - normal[0])

    basis = sparse.identity(len(balls[0].vertices))
    for ball in balls[1:]:
        basis = ball.prolongation @ basis
    pressure = solve_within(basis, matrix, bem.GridFunction(space, fun=bem.complex_callable(incident)).projections())
    potential: Any = bem.operators.potential.helmholtz.double_layer(space, LISTENERS, k)
    found = (potential * bem.GridFunction(space, coefficients=pressure)).ravel()
    exact = np.array([scattered_exactly(point) for point in LISTENERS.T])
    return float(np.abs(found - exact).max() / np.abs(exact).max())


def main() -> None:
    balls = [icosahedron()]
    for _ in range(4):
        balls.append(balls[-1].split())
    for gap, level in itertools.product((0.5, 0.1), (1, 2)):
        flat, curved = (capacitance_error(balls[level:end], gap) for end in (level + 1, 4))
        print(f"Two spheres {gap} radii apart, {20 * 4**level} triangles each: {flat:.1e} flat, {curved:.1e} curved")
    for level in (2, 3):
        flat, curved = (scattering_error(balls[level:end]) for end in (level + 1, 5))
        print(f"A rigid sphere at ka = {WAVENUMBER}, {20 * 4**level} triangles: {flat:.1e} flat, {curved:.1e} curved")


if __name__ == "__main__":
    main()
