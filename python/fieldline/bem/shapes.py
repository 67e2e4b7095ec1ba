"""Closed grids with outward normals. No edge is longer than `h`."""

from numpy.typing import ArrayLike

from fieldline import _core
from fieldline._arrays import indices, reals
from fieldline._core import InputError
from fieldline.bem._grid import Grid, grid_of

__all__ = ["cube", "cuboid", "regular_sphere", "sphere"]


def _require_positive(**lengths: float) -> None:
    for name, length in lengths.items():
        if not 0 < length < float("inf"):
            raise InputError(f"{name} must be finite and above zero, not {length}")


def sphere(r: float = 1, origin: ArrayLike = (0, 0, 0), h: float = 0.1) -> Grid:
    """Of radius `r` about `origin`."""
    _require_positive(r=r, h=h)
    return grid_of(_core.mesh_sphere(reals(origin, (3,), "origin").tolist(), r, h))


def regular_sphere(refine_level: int) -> Grid:
    """The unit sphere, from an octahedron, with 8 * 4^refine_level triangles."""
    return grid_of(_core.octahedral_sphere(int(indices(refine_level, (), 11, "refine_level"))))


def cuboid(length: ArrayLike = (1, 1, 1), origin: ArrayLike = (0, 0, 0), h: float = 0.1) -> Grid:
    """With its lowest corner at `origin`. Its faces are the segments 1 to 6, also called "xmin" to "zmax"."""
    lower, sides = reals(origin, (3,), "origin"), reals(length, (3,), "length")
    _require_positive(length=sides.min(), h=h)
    return grid_of(_core.mesh_box(lower.tolist(), (lower + sides).tolist(), h))


def cube(length: float = 1, origin: ArrayLike = (0, 0, 0), h: float = 0.1) -> Grid:
    """A cuboid with equal sides."""
    return cuboid((length, length, length), origin, h)
