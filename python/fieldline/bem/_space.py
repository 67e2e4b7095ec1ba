"""Spaces of functions on a grid."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from fieldline import _core
from fieldline._arrays import Array, members, plain
from fieldline._core import InputError
from fieldline.bem._discrete import DiscreteOperator, from_sparse, inverse_of
from fieldline.bem._grid import Grid

BASES = [("DP", 0), ("P", 1), ("DP", 1)]  # in the engine's order


class Space:
    """Made by `function_space`, which returns the same object for the same functions."""

    def __init__(self, grid: Grid, basis: int, core: _core.Space, support: Array, is_swapped: Array) -> None:
        self.grid = grid
        self.kind, self.order = BASES[basis]
        self.global_dof_count = core.size()
        self.support_elements = support
        self.normal_multipliers: Array = np.where(is_swapped, -1, 1)
        self._core = core
        self._masses: dict[Space, Any] = {}
        self._inverses: dict[Space, DiscreteOperator] = {}

    def _values_at(self, places: Array) -> Any:
        """The sparse matrix from coefficients to the values at some barycentric places of each supporting triangle."""
        functions, weights = np.broadcast_arrays(self._functions[:, None, :], places)
        rows = np.arange(functions.size) // 3
        is_there = functions.ravel() >= 0
        entries = (weights.ravel()[is_there], (rows[is_there], functions.ravel()[is_there]))
        return scipy.sparse.csr_array(entries, shape=(functions.size // 3, self.global_dof_count))

    @functools.cached_property
    def _functions(self) -> Array:
        return self._core.functions()

    def _mass(self, dual: "Space") -> Any:
        """The sparse matrix from coefficients to projections onto `dual`."""
        if dual not in self._masses:
            rows, columns, values = _core.mass_entries(dual._core, self._core).T
            shape = (dual.global_dof_count, self.global_dof_count)
            self._masses[dual] = scipy.sparse.csr_array((values, (rows.astype(int), columns.astype(int))), shape=shape)
        return self._masses[dual]

    def _inverse_mass(self, dual: "Space") -> DiscreteOperator:
        if dual not in self._inverses:
            self._inverses[dual] = inverse_of(self._mass(dual))
        return self._inverses[dual]

    @property
    def support(self) -> Array:
        """Whether each triangle has functions."""
        return np.isin(np.arange(self.grid.number_of_elements), self.support_elements)

    def mass_matrix(self) -> DiscreteOperator:
        """The integrals of the products of its functions."""
        return from_sparse(self._mass(self))

    def inverse_mass_matrix(self) -> DiscreteOperator:
        """The inverse of that."""
        return self._inverse_mass(self)

    def __repr__(self) -> str:
        return f"<Space {self.kind}{self.order} of {self.global_dof_count} functions>"


def function_space(
    grid: Grid,
    kind: str,
    degree: int,
    *,
    segments: Iterable[int | str] | None = None,
    support_elements: ArrayLike | None = None,
    swapped_normals: Iterable[int | str] | None = None,
    include_boundary_dofs: bool = False,
    truncate_at_segment_edge: bool = True,
) -> Space:
    """("DP", 0) is constant on each triangle, ("DP", 1) linear on each, and ("P", 1) linear and continuous.

    `segments` or `support_elements` confine it to some triangles, and `swapped_normals` lists segments whose normals
    are reversed. Continuous functions vanish on the rim of their support, unless `include_boundary_dofs` is set.
    Then they end abruptly there, or without `truncate_at_segment_edge` fall to zero over the triangles beyond.
    """
    if (kind, degree) not in BASES:
        raise InputError(f"there is no space {(kind, degree)}; there are {BASES}")
    if segments is not None and support_elements is not None:
        raise InputError("segments and support_elements exclude each other; keep one")
    count, basis = grid.number_of_elements, BASES.index((kind, degree))
    chosen = grid._select(segments) if segments is not None else support_elements
    support = np.arange(count) if chosen is None else members(chosen, count, "support_elements")
    is_swapped = grid._select(() if swapped_normals is None else swapped_normals)
    swapped = np.flatnonzero(is_swapped).tolist()
    if kind == "P" and include_boundary_dofs and not truncate_at_segment_edge:
        vertices = np.unique(grid.elements[:, support])
        numbers = np.full(grid.number_of_vertices, -1)
        numbers[vertices] = np.arange(len(vertices))
        support = np.flatnonzero((numbers[grid.elements] >= 0).any(axis=0))
        functions = plain(numbers[grid.elements.T[support]], np.int32)
        core = _core.Space.continuous(grid._mesh, support.tolist(), functions, swapped, len(vertices))
    else:
        core = _core.Space(grid._mesh, basis, support.tolist(), swapped, include_boundary_dofs)
    key = (basis, support.astype(int).tobytes(), is_swapped[support].tobytes(), core.functions().tobytes())
    space: Space = grid._spaces.setdefault(key, Space(grid, basis, core, support, is_swapped))
    return space
