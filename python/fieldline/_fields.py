"""The fields of a result."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from fieldline import _core
from fieldline._arrays import Array, full_name, typed


class Content(NamedTuple):
    arrays: dict[str, Array]
    points: Callable[[], Array]
    triangles: Array | None = None


def _column(name: str, columns: Array) -> Array:
    """Without the last axis where it has one component."""
    return typed(name, columns[..., 0] if columns.shape[-1] == 1 else columns)


def _read_piece(outcome: _core.Outcome, index: int) -> Content:
    points, triangles, of_points, of_triangles = outcome.piece(index)
    arrays = {name: _column(name, columns) for name, columns in (of_points | of_triangles).items()}
    return Content(arrays, functools.partial(np.asarray, points), triangles if len(triangles) else None)


def _centers(first: tuple[float, float, float], spacing: float, sizes: tuple[int, ...]) -> Array:
    steps = np.moveaxis(np.indices(sizes)[::-1], 0, -1)
    return np.asarray(first + spacing * (steps[0] if len(steps) == 1 else steps))


def _read_grid(outcome: _core.Outcome, index: int) -> Content:
    first, spacing, layout, numbers = outcome.grid(index)
    cells = numbers[0] if len(numbers) == 1 else numbers
    parts = np.split(cells, np.cumsum([components for _, components in layout])[:-1], axis=-1)
    arrays = {name: _column(name, part) for (name, _), part in zip(layout, parts)}
    return Content(arrays, functools.partial(_centers, first, spacing, numbers.shape[:3]))


class Field(Mapping[str, Array]):
    """The arrays of one VTK file, by name. A name may leave out its unit: "velocity" is "velocity_m_per_s".

    An array has a value for each point, or on a surface for each point or each triangle. On a lattice it is indexed
    [z, y, x], or [y, x] in the plane. A vector has three components, along its last axis.
    """

    def __init__(self, step: float | None, read: Callable[[], Content]) -> None:
        self.step = step
        """The time or the frequency, in a series."""
        self._read = read

    @functools.cached_property
    def _content(self) -> Content:
        return self._read()

    def __getstate__(self) -> dict[str, object]:
        return {"step": self.step, "_content": self._content}

    @functools.cached_property
    def points(self) -> Array:
        """The positions in metres, with x, y and z along the last axis."""
        return self._content.points()

    @property
    def triangles(self) -> Array | None:
        """Of a surface, three indices of points in each row."""
        return self._content.triangles

    def __getitem__(self, name: str) -> Array:
        return self._content.arrays[full_name(name, self)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._content.arrays)

    def __len__(self) -> int:
        return len(self._content.arrays)

    def __repr__(self) -> str:
        return f"<Field {', '.join(f'{name} {array.shape}' for name, array in self.items())}>"


def read_series(outcome: _core.Outcome) -> dict[str, list[Field]]:
    series: dict[str, list[Field]] = {}
    for listed, read in ((outcome.grids(), _read_grid), (outcome.pieces(), _read_piece)):
        for index, (name, step) in enumerate(listed):
            series.setdefault(name, []).append(Field(step, functools.partial(read, outcome, index)))
    return series
