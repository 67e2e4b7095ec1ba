"""Potentials and far fields."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fieldline._arrays import Array, numbers, plain, reals
from fieldline._core import InputError
from fieldline.bem._algebra import BoundaryOperator, functions_in
from fieldline.bem._discrete import ScalableOperator, dtype_of
from fieldline.bem._grid_function import GridFunction
from fieldline.bem._kernels import Kernel
from fieldline.bem._space import Space


class PotentialOperator(ScalableOperator):
    """Takes a function of its space to values at some points. No matrix is stored, and there is no transpose.

    As a LinearOperator it takes coefficients. `+` and `-` combine potentials of one space and the same points, and
    `potential * boundary_operator` applies the boundary operator first.
    """

    def __init__(self, space: Space, points: Array, dtype: Any, apply: Callable[[Array], Array]) -> None:
        super().__init__(dtype, (len(points), space.global_dof_count))
        self.space, self._points, self._apply = space, points, apply

    def _matvec(self, x: Array) -> Array:
        return self._apply(numbers(x, "the vector", "biufc").ravel())

    def evaluate(self, grid_fun: GridFunction) -> Array:
        """The values, of shape (1, points). So is `potential * grid_fun`."""
        (function,) = functions_in(grid_fun, (self.space,), "space")
        return self._apply(function.coefficients)[None]

    def dot(self, other: Any) -> Any:
        """The product with a number, a boundary operator, a function, or an array."""
        if isinstance(other, GridFunction):
            return self.evaluate(other)
        if np.isscalar(other):
            return PotentialOperator(
                self.space, self._points, dtype_of([(other, self)]), lambda x: np.multiply(other, self._apply(x))
            )
        if not isinstance(other, BoundaryOperator):
            return super().dot(other)
        first = other._fixed()
        if first.range_spaces != (self.space,):
            raise InputError(f"the operator's range {first.range_spaces} must be the potential's space {self.space}")
        dtype = dtype_of([(1, self), (1, first)])
        return PotentialOperator(first.domain, self._points, dtype, lambda x: self._apply(first.strong_form() @ x))

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, PotentialOperator):
            return super().__add__(other)
        if other.space is not self.space or not np.array_equal(other._points, self._points):
            raise InputError("a sum of potentials needs the same space and the same points")
        dtype = dtype_of([(1, self), (1, other)])
        return PotentialOperator(self.space, self._points, dtype, lambda x: self._apply(x) + other._apply(x))


def layer_potential(
    layer: int, kernel: Kernel, space: Space, points: ArrayLike, is_far: bool = False
) -> PotentialOperator:
    rows = plain(reals(points, (3, "n"), "points").T.copy(), np.float64)
    return PotentialOperator(space, rows, kernel.dtype, lambda x: kernel.evaluate(layer, space, rows, is_far, x))
