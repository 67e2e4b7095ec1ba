"""From whatever holds numbers to the arrays that the engine takes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fieldline._core import InputError

Array = NDArray[Any]


def numbers(values: ArrayLike, what: str, kinds: str = "biuf") -> Array:
    """An array whose dtype is of one of `kinds`. Nothing is dropped on the way: no imaginary part, and no mask."""
    if np.ma.is_masked(values):
        raise InputError(f"{what} has masked entries; fill them, or leave them out")
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(np.complex128)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} is no array of numbers: {error}") from None
    if array.dtype.kind == "c" and "c" not in kinds:
        if array.imag.any():
            raise InputError(f"{what} must be real, but has an imaginary part")
        array = array.real
    if array.dtype.kind not in kinds:
        raise InputError(f"{what} must hold numbers, not {array.dtype}")
    return array


def plain(array: ArrayLike, dtype: Any) -> Array:
    """Contiguous, aligned, and in the machine's byte order."""
    return np.require(np.asarray(array), dtype, ("C", "A"))


def require_shape(array: Array, shape: Sequence[int | str], what: str) -> None:
    """A text in `shape` stands for any length."""

    def fits(found: Sequence[int]) -> bool:
        return len(found) == len(shape) and all(isinstance(n, str) or n == m for n, m in zip(shape, found))

    if not fits(array.shape):
        wanted = f"({', '.join(map(str, shape))}{',' * (len(shape) == 1)})"
        advice = "; transpose it" if fits(array.shape[::-1]) else ""
        raise InputError(f"{what} must have the shape {wanted}, not {array.shape}{advice}")


def reals(values: ArrayLike, shape: Sequence[int | str], what: str) -> Array:
    """Finite doubles of this shape."""
    array = numbers(values, what)
    require_shape(array, shape, what)
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite, but has NaN or infinity")
    return plain(array, np.float64)


def indices(values: ArrayLike, shape: Sequence[int | str], count: int, what: str) -> Array:
    """Whole numbers of this shape, from 0 to below `count`."""
    array = reals(values, shape, what)
    wrong = array[(array != np.floor(array)) | (array < 0) | (array >= count)]
    if wrong.size:
        raise InputError(f"{what} must hold whole numbers from 0 to {count - 1}, not {wrong[0]:g}")
    return plain(array, np.int32)


def members(values: ArrayLike, count: int, what: str) -> Array:
    """Ascending indices, from a list of them or a boolean for each of `count` items."""
    array = numbers(sorted(values) if isinstance(values, set) else values, what)
    if array.dtype.kind != "b":
        if array.shape == (count,) and count > 2 and np.isin(array, (0, 1)).all():
            raise InputError(f"{what} has a 0 or a 1 for each item; give booleans, or indices")
        return np.unique(indices(array, ("n",), count, what))
    require_shape(array, (count,), what)
    return np.flatnonzero(array)


def typed(name: str, values: Array) -> Array:
    """The engine gives all fields as floats."""
    return values.astype({"fluid": bool, "id": np.int64}.get(name, float), copy=False)


def full_name(name: str, names: Iterable[str]) -> str:
    """`name` may leave out the unit."""
    known = list(names)
    found = [name] if name in known else [each for each in known if each.startswith(f"{name}_")]
    if len(found) != 1:
        raise KeyError(f"{name!r} is not one of {', '.join(found or known)}")
    return found[0]
