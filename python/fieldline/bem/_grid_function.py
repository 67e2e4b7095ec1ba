"""Functions of a space."""

from collections.abc import Callable
from numbers import Number

import numpy as np
from numpy.typing import ArrayLike

from fieldline import _core
from fieldline._arrays import Array, numbers, require_shape
from fieldline._core import InputError
from fieldline.bem._callables import Function, sample
from fieldline.bem._space import Space

QUADRATURE_DEGREE = 4


def _vector(values: ArrayLike, space: Space, what: str) -> Array:
    array = numbers(values, what, "biufc")
    require_shape(array[:, 0] if array.shape[1:] == (1,) else array, (space.global_dof_count,), what)
    return array.ravel().astype(complex if array.dtype.kind == "c" else float)


def _project(function: Function, dual: Space, parameters: object) -> Array:
    rule, grid, support = _core.triangle_rule(QUADRATURE_DEGREE), dual.grid, dual.support_elements
    places, weights = rule[:, :3], rule[:, 3]
    normals = (dual.normal_multipliers[:, None] * grid.normals)[support]
    values = sample(
        function,
        (places @ grid._corners[support]).reshape(-1, 3),
        normals.repeat(len(rule), axis=0),
        grid.domain_indices[support].repeat(len(rule)),
        parameters,
    )
    return np.asarray(dual._values_at(places).T @ (np.outer(grid.volumes[support], weights).ravel() * values))


class GridFunction:
    """A function of `space`, from one of these:

    - `fun(x, n, domain_index, result)`, which is projected with `dual_space`, by default the space itself
    - its `coefficients`
    - its `projections`, which are its integrals with the functions of `dual_space`
    """

    __array_ufunc__ = None  # so that a NumPy number times it is a function

    def __init__(
        self,
        space: Space,
        dual_space: Space | None = None,
        fun: Function | None = None,
        coefficients: ArrayLike | None = None,
        projections: ArrayLike | None = None,
        function_parameters: object = None,
    ) -> None:
        if sum(given is not None for given in (fun, coefficients, projections)) != 1:
            raise InputError("give one of fun, coefficients and projections")
        self.space, self.dual_space = space, dual_space or space
        if fun is not None:
            projections = _project(fun, self.dual_space, function_parameters)
        self._is_dual = projections is not None
        if projections is not None:
            self._values = _vector(projections, self.dual_space, "projections")
        elif coefficients is not None:
            self._values = _vector(coefficients, space, "coefficients")

    @classmethod
    def from_zeros(cls, space: Space) -> "GridFunction":
        """All coefficients are 0."""
        return cls(space, coefficients=np.zeros(space.global_dof_count))

    @classmethod
    def from_ones(cls, space: Space) -> "GridFunction":
        """All coefficients are 1."""
        return cls(space, coefficients=np.ones(space.global_dof_count))

    @property
    def coefficients(self) -> Array:
        """One for each function of the space. Those that follow from projections are read-only."""
        if not self._is_dual:
            return self._values
        found = np.asarray(self.space._inverse_mass(self.dual_space) @ self._values)
        found.flags.writeable = False
        return found

    def projections(self, dual_space: Space | None = None) -> Array:
        """Its integrals with the functions of a space, by default its own dual one."""
        dual = dual_space or self.dual_space
        if self._is_dual and dual is self.dual_space:
            return self._values
        return np.asarray(self.space._mass(dual) @ self.coefficients)

    def project_to_space(self, space: Space) -> "GridFunction":
        """The nearest function of another space on the same grid."""
        return GridFunction(space, projections=self.projections(space))

    def integrate(self) -> Array:
        """Its integral, as an array of one number."""
        return np.atleast_1d(self.space.grid.volumes @ self.evaluate_on_element_centers()[0])

    def l2_norm(self) -> float:
        """The root of the integral of its squared magnitude."""
        coefficients = self.coefficients
        return float(np.sqrt(abs(np.vdot(coefficients, self.space._mass(self.space) @ coefficients))))

    def evaluate_on_element_centers(self) -> Array:
        """Of shape (1, m), with zeros outside the support."""
        values = np.zeros((1, self.space.grid.number_of_elements), self._values.dtype)
        values[0, self.space.support_elements] = self.space._values_at(np.full((1, 3), 1 / 3)) @ self.coefficients
        return values

    def evaluate_on_vertices(self) -> Array:
        """Of shape (1, n). Where it jumps, the triangles count by their areas."""
        grid, support = self.space.grid, self.space.support_elements
        vertices, areas = grid.elements.T[support].ravel(), grid.volumes[support].repeat(3)
        weights = areas / np.bincount(vertices, areas)[vertices]
        values = np.zeros((1, grid.number_of_vertices), self._values.dtype)
        np.add.at(values[0], vertices, weights * (self.space._values_at(np.eye(3)) @ self.coefficients))
        return values

    def _mapped(self, change: Callable[[Array], Array]) -> "GridFunction":
        if self._is_dual:
            return GridFunction(self.space, self.dual_space, projections=change(self._values))
        return GridFunction(self.space, self.dual_space, coefficients=change(self._values))

    @property
    def real(self) -> "GridFunction":
        """Its real part."""
        return self._mapped(np.real)

    @property
    def imag(self) -> "GridFunction":
        """Its imaginary part."""
        return self._mapped(np.imag)

    def __add__(self, other: "GridFunction") -> "GridFunction":
        if not isinstance(other, GridFunction):
            return NotImplemented
        if other.space is not self.space:
            raise InputError(f"functions of different spaces cannot be added: {self.space} and {other.space}")
        if self._is_dual and (not other._is_dual or other.dual_space is self.dual_space):
            return self._mapped(lambda own: own + other.projections(self.dual_space))
        if other._is_dual and not self._is_dual:
            return other + self
        return GridFunction(self.space, coefficients=self.coefficients + other.coefficients)

    def __mul__(self, factor: complex) -> "GridFunction":
        return self._mapped(lambda own: factor * own) if isinstance(factor, Number) else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, divisor: complex) -> "GridFunction":
        return self * (1 / divisor)

    def __neg__(self) -> "GridFunction":
        return self * -1

    def __sub__(self, other: "GridFunction") -> "GridFunction":
        return self + -other

    def __repr__(self) -> str:
        return f"<GridFunction in {self.space}>"
