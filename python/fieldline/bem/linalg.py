"""Solves `A * x = b` for functions. For arrays, hand the operator to SciPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse.linalg

from fieldline._arrays import Array
from fieldline._core import InputError
from fieldline._warnings import warn
from fieldline.bem._algebra import BoundaryOperator, Functions, functions_in, sizes_of
from fieldline.bem._discrete import DiscreteOperator, split
from fieldline.bem._grid_function import GridFunction

__all__ = ["cg", "gmres", "lu"]

RESTART = 200
MOST_ITERATIONS = 2000


def _system(A: BoundaryOperator, b: Functions, is_strong: bool) -> tuple[DiscreteOperator, Array]:
    if is_strong:
        return A.strong_form(), np.concatenate([part.coefficients for part in functions_in(b, A.range_spaces, "range")])
    functions = [b] if isinstance(b, GridFunction) else list(b)
    duals = A._fixed().dual_to_range_spaces
    if len(functions) != len(duals) or not all(isinstance(part, GridFunction) for part in functions):
        raise InputError(f"b must be a GridFunction for each of the operator's {len(duals)} rows of blocks")
    return A.weak_form(), np.concatenate([part.projections(dual) for part, dual in zip(functions, duals)])


def _solution(A: BoundaryOperator, b: Functions, x: Array) -> Any:
    spaces = A.domain_spaces
    functions = [GridFunction(space, coefficients=part) for space, part in zip(spaces, split(x, sizes_of(spaces)))]
    return functions[0] if isinstance(b, GridFunction) and len(functions) == 1 else functions


def _iterate(
    solve: Callable[[DiscreteOperator, Array, list[float]], tuple[Array, int]],
    A: BoundaryOperator,
    b: Functions,
    use_strong_form: bool,
    return_residuals: bool,
    return_iteration_count: bool,
) -> tuple[Any, ...]:
    matrix, vector = _system(A, b, use_strong_form)
    residuals: list[float] = []
    x, info = solve(matrix, vector, residuals)
    if info != 0:
        left = np.linalg.norm(vector - matrix @ x) / np.linalg.norm(vector)
        warn([f"The iteration did not converge: the relative residual is {left:.2g} after {len(residuals)} steps."])
    return (_solution(A, b, x), info, *[residuals] * return_residuals, *[len(residuals)] * return_iteration_count)


def gmres(
    A: BoundaryOperator,
    b: Functions,
    tol: float = 1e-5,
    restart: int | None = None,
    maxiter: int | None = None,
    use_strong_form: bool = False,
    return_residuals: bool = False,
    return_iteration_count: bool = False,
) -> tuple[Any, ...]:
    """The solution and `info`, and then the relative residuals and their number where they are asked for.

    `info` is 0 where the relative residual reached `tol`; otherwise there is also a warning. By default it restarts
    after 200 iterations, and takes 2000 at most.
    """

    def solve(matrix: DiscreteOperator, vector: Array, residuals: list[float]) -> Any:
        limits = {"rtol": tol, "restart": restart or RESTART, "maxiter": maxiter or MOST_ITERATIONS}
        return scipy.sparse.linalg.gmres(matrix, vector, **limits, callback=residuals.append, callback_type="legacy")

    return _iterate(solve, A, b, use_strong_form, return_residuals, return_iteration_count)


def cg(
    A: BoundaryOperator,
    b: Functions,
    tol: float = 1e-5,
    maxiter: int | None = None,
    use_strong_form: bool = False,
    return_residuals: bool = False,
    return_iteration_count: bool = False,
) -> tuple[Any, ...]:
    """As `gmres`, for a positive definite operator. Residuals cost a second product in each step."""

    def solve(matrix: DiscreteOperator, vector: Array, residuals: list[float]) -> Any:
        def record(x: Array) -> None:
            residuals.append(
                float(np.linalg.norm(vector - matrix @ x) / np.linalg.norm(vector)) if return_residuals else 0
            )

        return scipy.sparse.linalg.cg(matrix, vector, rtol=tol, maxiter=maxiter or MOST_ITERATIONS, callback=record)

    return _iterate(solve, A, b, use_strong_form, return_residuals, return_iteration_count)


def lu(A: BoundaryOperator, b: Functions) -> Any:
    """The solution, by LU of a copy of the matrix on the host."""
    matrix, vector = _system(A, b, False)
    return _solution(A, b, scipy.linalg.solve(matrix.to_dense(), vector, overwrite_a=True))
