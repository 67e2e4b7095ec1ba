"""Matrices that are known by their products."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.sparse.linalg
from scipy.sparse.linalg import LinearOperator

from fieldline._arrays import Array, numbers
from fieldline._core import InputError


class ScalableOperator(LinearOperator):
    """Takes every product with a number to `dot`, which keeps the result of its own kind."""

    def __rmul__(self, other: Any) -> Any:
        return self.dot(other) if np.isscalar(other) else super().__rmul__(other)

    def __truediv__(self, divisor: complex) -> Any:
        return self.dot(1 / divisor)

    def __neg__(self) -> Any:
        return self.dot(-1)


class DiscreteOperator(ScalableOperator):
    """A LinearOperator that can give its entries. Its sums and products with others of its kind are of its kind."""

    def __init__(
        self,
        shape: tuple[int, int],
        dtype: Any,
        apply: Callable[[Array], Array],
        dense: Callable[[], Array],
        transposed: Callable[[], "DiscreteOperator"] | None,
    ) -> None:
        """A symmetric one has no `transposed`."""
        super().__init__(dtype, shape)
        self._apply, self._dense, self._transposed = apply, dense, transposed and functools.cache(transposed)

    def _matvec(self, x: Array) -> Array:
        vector = numbers(x, "the vector", "biufc").ravel()
        return self._apply(vector.astype(complex if vector.dtype.kind == "c" else float, copy=False))

    def _rmatvec(self, x: Array) -> Array:
        return self._transpose()._matvec(np.conj(x)).conj()

    def _transpose(self) -> "DiscreteOperator":
        return self._transposed() if self._transposed else self

    def to_dense(self) -> Array:
        """A copy of the entries on the host."""
        return self._dense()

    @property
    def A(self) -> Array:
        """`to_dense()`"""
        return self._dense()

    def dot(self, other: Any) -> Any:
        """The product with a number, an array or an operator."""
        if np.isscalar(other):
            return combination([(other, self)])
        return product(self, other) if isinstance(other, DiscreteOperator) else super().dot(other)

    def __add__(self, other: Any) -> Any:
        return combination([(1, self), (1, other)]) if isinstance(other, DiscreteOperator) else super().__add__(other)


def as_matrix(operator: DiscreteOperator) -> Array:
    """The entries of a weak or a strong form."""
    return operator.to_dense()


def from_sparse(matrix: Any) -> DiscreteOperator:
    return DiscreteOperator(matrix.shape, matrix.dtype, matrix.dot, matrix.toarray, lambda: from_sparse(matrix.T))


def inverse_of(matrix: Any) -> DiscreteOperator:
    """Of a real sparse matrix; where that is not square, the pseudo-inverse."""
    rows, columns = matrix.shape
    if rows > columns:
        return product(inverse_of(matrix.T @ matrix), from_sparse(matrix.T))
    if rows < columns:
        return product(from_sparse(matrix.T), inverse_of(matrix @ matrix.T))
    # Rounding may hide a singular matrix from the factorisation, but not from a trial.
    trial = np.random.default_rng(0).random(rows)
    try:
        solve = scipy.sparse.linalg.splu(matrix.tocsc()).solve
        is_singular = not abs(solve(matrix @ trial) - trial).max() < 1e-6
    except RuntimeError:
        is_singular = True
    if is_singular:
        raise InputError(
            "on this grid the projections onto the dual space do not determine a function's coefficients, as their "
            "mass matrix is singular; choose the range as its own dual space, or work with projections"
        )

    def apply(x: Array) -> Array:
        return np.asarray(solve(x.real) + 1j * solve(x.imag) if np.iscomplexobj(x) else solve(x))

    return DiscreteOperator(matrix.shape, float, apply, lambda: apply(np.eye(rows)), lambda: inverse_of(matrix.T))


def dtype_of(terms: Sequence[tuple[Any, LinearOperator]]) -> Any:
    is_complex = any(np.iscomplexobj(weight) or part.dtype.kind == "c" for weight, part in terms)
    return np.dtype(complex if is_complex else float)


def combination(terms: Sequence[tuple[Any, DiscreteOperator]]) -> DiscreteOperator:
    """The sum of some operators with weights."""
    shapes = {part.shape for _, part in terms}
    if len(shapes) != 1:
        raise InputError(f"matrices of the shapes {sorted(shapes)} cannot be added")
    return DiscreteOperator(
        shapes.pop(),
        dtype_of(terms),
        lambda x: np.asarray(sum(weight * part._apply(x) for weight, part in terms)),
        lambda: np.asarray(sum(weight * part.to_dense() for weight, part in terms)),
        lambda: combination([(weight, part.T) for weight, part in terms]),
    )


def product(left: DiscreteOperator, right: DiscreteOperator) -> DiscreteOperator:
    if left.shape[1] != right.shape[0]:
        raise InputError(f"matrices of the shapes {left.shape} and {right.shape} cannot be multiplied")
    return DiscreteOperator(
        (left.shape[0], right.shape[1]),
        dtype_of([(1, left), (1, right)]),
        lambda x: left._apply(right._apply(x)),
        lambda: left.to_dense() @ right.to_dense(),
        lambda: product(right.T, left.T),
    )


def split(vector: Array, sizes: Sequence[int]) -> list[Array]:
    return np.split(vector, np.cumsum(sizes)[:-1])


def blocks(
    parts: dict[tuple[int, int], DiscreteOperator], rows: Sequence[int], columns: Sequence[int]
) -> DiscreteOperator:
    """`rows` and `columns` are the sizes of the blocks. Those that are missing are zero."""
    if len(rows) == len(columns) == len(parts) == 1:
        return parts[0, 0]
    dtype = dtype_of([(1, part) for part in parts.values()])

    def apply(x: Array) -> Array:
        y = np.zeros(sum(rows), np.result_type(dtype, x))
        given, found = split(x, columns), split(y, rows)
        for (row, column), part in parts.items():
            found[row] += part._apply(given[column])
        return y

    def dense() -> Array:
        entries = np.zeros((sum(rows), sum(columns)), dtype)
        for (row, column), part in parts.items():
            split(split(entries, rows)[row].T, columns)[column].T[...] = part.to_dense()
        return entries

    return DiscreteOperator(
        (sum(rows), sum(columns)),
        dtype,
        apply,
        dense,
        lambda: blocks({(column, row): part.T for (row, column), part in parts.items()}, columns, rows),
    )
