"""Surfaces."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fieldline import _core
from fieldline._arrays import Array, indices, plain, reals
from fieldline._core import InputError
from fieldline._warnings import warn


def _frozen(array: Array) -> Array:
    copy = array.copy()
    copy.flags.writeable = False
    return copy


class Grid:
    """Flat triangles, taken as they are numbered. Normals follow the order of the corners by the right-hand rule.

    `vertices` has the shape (3, n) and `elements` (3, m). `domain_indices` gives each triangle the number of its
    segment.
    """

    def __init__(self, vertices: ArrayLike, elements: ArrayLike, domain_indices: ArrayLike | None = None) -> None:
        self.vertices = _frozen(reals(vertices, (3, "n"), "vertices"))
        self.number_of_vertices: int = self.vertices.shape[1]
        self.elements = _frozen(indices(elements, (3, "m"), self.number_of_vertices, "elements"))
        self.number_of_elements: int = self.elements.shape[1]
        if self.number_of_elements == 0:
            raise InputError("a grid needs at least one element")
        numbers = np.zeros(self.number_of_elements) if domain_indices is None else domain_indices
        self.domain_indices = _frozen(indices(numbers, (self.number_of_elements,), 2**31, "domain_indices"))
        self._mesh = _core.Mesh(plain(self.vertices.T, np.float64), plain(self.elements.T, np.int32))
        self._groups: dict[int | str, Array] = {}  # of a file, where they may overlap
        self._spaces: dict[object, Any] = {}

    @functools.cached_property
    def _corners(self) -> Array:
        """[triangle, corner, axis]"""
        return self.vertices.T[self.elements.T]

    @functools.cached_property
    def _area_vectors(self) -> Array:
        return np.cross(self._corners[:, 1] - self._corners[:, 0], self._corners[:, 2] - self._corners[:, 0]) / 2

    @property
    def volumes(self) -> Array:
        """The area of each triangle."""
        return np.asarray(np.linalg.norm(self._area_vectors, axis=1))

    @property
    def normals(self) -> Array:
        """Of shape (m, 3) and of unit length."""
        return np.asarray(self._area_vectors / self.volumes[:, None])

    @property
    def centroids(self) -> Array:
        """Of shape (m, 3)."""
        return np.asarray(self._corners.mean(axis=1))

    @property
    def bounding_box(self) -> Array:
        """Of shape (3, 2): the least and the greatest of each coordinate."""
        return np.stack([self.vertices.min(axis=1), self.vertices.max(axis=1)], axis=1)

    @functools.cached_property
    def _edges(self) -> tuple[Array, Array]:
        """Each once, and those of each triangle: the k-th runs from its corner k to the next."""
        ends = np.sort(np.stack([self.elements, np.roll(self.elements, -1, axis=0)]).reshape(2, -1), axis=0)
        edges, places = np.unique(ends, axis=1, return_inverse=True)
        return _frozen(edges), places.reshape(3, -1)

    @property
    def edges(self) -> Array:
        """Of shape (2, edges): the vertices of each."""
        return self._edges[0]

    @property
    def number_of_edges(self) -> int:
        """Each counts once."""
        return int(self.edges.shape[1])

    def entity_count(self, codim: int) -> int:
        """The number of triangles (0), edges (1) or vertices (2)."""
        return self.number_of_edges if codim == 1 else {0: self.number_of_elements, 2: self.number_of_vertices}[codim]

    @property
    def diameters(self) -> Array:
        """Of the circle through the corners of each triangle."""
        sides = np.linalg.norm(self._corners - np.roll(self._corners, 1, axis=1), axis=2)
        return np.asarray(sides.prod(axis=1) / (2 * self.volumes))

    @property
    def maximum_element_diameter(self) -> float:
        """The greatest of those."""
        return float(self.diameters.max())

    def refine(self) -> "Grid":
        """With each triangle split in four, in its plane."""
        (a, b, c), (ab, bc, ca) = self.elements, self.number_of_vertices + self._edges[1]
        elements = np.stack([[a, ab, ca], [ab, b, bc], [bc, c, ca], [ab, bc, ca]], axis=-1).reshape(3, -1)
        vertices = np.hstack([self.vertices, self.vertices[:, self.edges].mean(axis=1)])
        finer = Grid(vertices, elements, self.domain_indices.repeat(4))
        finer._groups = {label: (4 * part[:, None] + np.arange(4)).ravel() for label, part in self._groups.items()}
        return finer

    def _select(self, segments: Iterable[int | str]) -> Array:
        """A boolean for each triangle."""
        is_chosen = np.zeros(self.number_of_elements, bool)
        for segment in segments:
            numbered = np.empty(0, int) if isinstance(segment, str) else np.flatnonzero(self.domain_indices == segment)
            found = self._groups.get(segment, numbered)
            if len(found) == 0:
                known = list(self._groups) or np.unique(self.domain_indices).tolist()
                raise InputError(f"the grid has no segment {segment!r}; it has {known}")
            is_chosen[found] = True
        return is_chosen

    def __repr__(self) -> str:
        return f"<Grid of {self.number_of_elements} triangles and {self.number_of_vertices} vertices>"


def grid_of(surface: "_core._Surface") -> Grid:
    """Groups that have no number get the next free ones."""
    vertices, triangles, groups, warnings = surface
    warn(warnings)
    numbers = np.zeros(len(triangles), int)
    labelled: dict[int | str, Array] = {}
    last = max((number or 0 for _, number, _ in groups), default=0)
    for name, number, members in groups:
        if number is None:
            number = last = last + 1
        numbers[members] = number
        labelled |= {label: members for label in (number, name) if label != ""}
    grid = Grid(vertices.T, triangles.T, numbers)
    grid._groups = labelled
    return grid
