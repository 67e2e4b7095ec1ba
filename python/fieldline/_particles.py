"""Neighbours and sorting."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fieldline import _core
from fieldline._arrays import Array, numbers, plain, reals
from fieldline._core import InputError
from fieldline._devices import shared_device


def neighbors(
    points: ArrayLike, radius: float, device: str = "cpu", *, period: ArrayLike | None = None
) -> NDArray[np.int64]:
    """The pairs of points that are at most `radius` apart, as an array of shape (pairs, 2).

    `points` has the shape (n, 3) or (n, 2). Each pair comes once, with the lower index first, and the rows come in
    no particular order. With a `period`, which is a number or one for each axis, distances are those to the nearest
    image; an axis whose period is 0 does not repeat.
    """
    array = numbers(points, "points")
    dimensions = 2 if array.shape[1:] == (2,) else 3
    array = reals(array, ("n", dimensions), "points")
    periods = numbers(0 if period is None else period, "period")
    periods = reals(periods if periods.ndim else np.full(dimensions, periods), (dimensions,), "period")
    if (periods < 0).any():
        raise InputError("a period must be above zero, or zero for none")
    if dimensions == 2:
        array, periods = np.pad(array, ((0, 0), (0, 1))), np.append(periods, 0)
    size = float(reals(radius, (), "radius"))
    return _core.find_pairs(shared_device(device), plain(array, np.float64), size, dimensions, periods.tolist())


def _unsigned(keys: Array) -> Array:
    """Unsigned keys in the same order, in which NaN and NaT come last."""
    kind, width = keys.dtype.kind, 4 if keys.dtype.itemsize <= 4 else 8
    if kind not in "biuf" or keys.dtype.itemsize > 8:
        return np.unique(keys, return_inverse=True)[1].astype(np.uint32)
    unsigned, sign = np.dtype(f"u{width}"), np.dtype(f"u{width}").type(1 << (8 * width - 1))
    if kind in "bu":
        return plain(keys, unsigned)
    if kind == "i":
        return np.asarray(plain(keys, f"i{width}").view(unsigned) ^ sign)
    floats = plain(keys, f"f{width}") + 0  # which makes -0 into 0
    bits = floats.view(unsigned)
    return np.where(np.isnan(floats), ~unsigned.type(0), np.where(floats < 0, ~bits, bits | sign))


def sort_pairs(keys: ArrayLike, values: ArrayLike, device: str = "cpu") -> tuple[Array, Array]:
    """New arrays of the keys in ascending order, and of their values. Equal keys keep their order.

    `keys` has the shape (n,), and `values` (n, ...); both keep their dtypes. The device sorts integers and floats of
    up to 64 bits by their bits. Other keys, such as text or dates, are first ranked by NumPy.
    """
    keys, values = np.asanyarray(keys), np.asanyarray(values)
    if keys.ndim != 1 or values.shape[:1] != keys.shape:
        raise InputError(f"keys must have the shape (n,) and values (n, ...), not {keys.shape} and {values.shape}")
    if np.ma.is_masked(keys):
        raise InputError("keys has masked entries; fill them, or leave them out")
    unsigned = _unsigned(np.asarray(keys))
    highest = unsigned.max(initial=0)
    bits = int(highest ^ unsigned.min(initial=highest)).bit_length()  # all keys share the bits above
    order = _core.find_order(shared_device(device), unsigned, max(bits, 1))
    return keys.take(order), values.take(order, axis=0)
