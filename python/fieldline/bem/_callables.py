"""Python functions of a place on the surface."""

import builtins
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fieldline._arrays import Array
from fieldline._core import InputError

Function = Callable[..., object]


@dataclass(frozen=True)
class SurfaceCallable:
    function: Function
    is_complex: bool = False
    is_vectorized: bool = False

    def __call__(self, *arguments: Any) -> object:
        return self.function(*arguments)


def callable(
    function: Function | None = None,
    *,
    complex: bool = False,
    jit: bool = True,
    parameterized: bool = False,
    vectorized: bool = False,
) -> Any:
    """Marks `function(x, n, domain_index, result)`, which writes its value at x to `result[0]`.

    With `vectorized` it is called once, with x and n of shape (3, points), which is much quicker. Nothing is compiled,
    so `jit` has no effect. `parameterized` has none either: `function_parameters` are passed on where they are given.
    """
    if function is None:
        return lambda given: SurfaceCallable(given, complex, vectorized)
    return SurfaceCallable(function, complex, vectorized)


def real_callable(function: Function | None = None, *, jit: bool = True) -> Any:
    """`callable` for real values."""
    return callable(function)


def complex_callable(function: Function | None = None, *, jit: bool = True) -> Any:
    """`callable` for complex values."""
    return callable(function, complex=True)


def sample(given: Function, points: Array, normals: Array, segments: Array, parameters: object) -> Array:
    """The values at the rows of `points`. They are real unless they, or the function's mark, are complex."""
    marked = given if isinstance(given, SurfaceCallable) else SurfaceCallable(given)
    extra = () if parameters is None else (parameters,)
    values = np.full((len(points), 1), np.nan, builtins.complex)
    if marked.is_vectorized:
        marked.function(points.T, normals.T, segments, values.T, *extra)
    else:
        for arguments in zip(points, normals, segments.tolist(), values):
            marked.function(*arguments, *extra)
    if not np.isfinite(values).all():
        place = points[np.argmin(np.isfinite(values))]
        raise InputError(f"fun(x, n, domain_index, result) wrote no finite value to result[0] at x = {place}")
    return values[:, 0] if marked.is_complex or values.imag.any() else values[:, 0].real
