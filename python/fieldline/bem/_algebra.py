"""Boundary operators, and their sums and products."""

import collections
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.sparse

from fieldline._arrays import Array
from fieldline._core import InputError
from fieldline.bem._discrete import (
    DiscreteOperator,
    ScalableOperator,
    blocks,
    combination,
    dtype_of,
    from_sparse,
    product,
    split,
)
from fieldline.bem._grid_function import GridFunction
from fieldline.bem._kernels import Kernel
from fieldline.bem._space import Space

Spaces = tuple[Space, ...]
Functions = GridFunction | Sequence[GridFunction]


def sizes_of(spaces: Spaces) -> list[int]:
    return [space.global_dof_count for space in spaces]


def holds_functions(given: object) -> bool:
    return isinstance(given, GridFunction) or (
        isinstance(given, list | tuple) and any(isinstance(item, GridFunction) for item in given)
    )


def functions_in(given: Functions, spaces: Spaces, what: str) -> list[GridFunction]:
    functions = [given] if isinstance(given, GridFunction) else list(given)
    if not all(isinstance(function, GridFunction) for function in functions):
        raise InputError("give a GridFunction, or for blocks a list of them")
    if tuple(function.space for function in functions) != spaces:
        raise InputError(f"the functions must lie in the operator's {what} {spaces}, but are {functions}")
    return functions


class BoundaryOperator(ScalableOperator):
    """Takes functions of its domain to functions of its range, which are known by their projections onto a dual space.

    As a LinearOperator it is its weak form, the Galerkin matrix, which is assembled when it is first needed. `+`, `-`
    and `*` combine operators. The weak form of `A * B` is `A.weak_form() @ B.strong_form()`, and `A * f` applies it to
    a GridFunction, or to a list of them for blocks.
    """

    def __init__(
        self,
        domains: Spaces,
        ranges: Spaces,
        duals: Spaces,
        dtype: Any,
        assemble: Callable[[], DiscreteOperator] | None,
    ) -> None:
        for space in domains + ranges + duals:
            if not isinstance(space, Space):
                raise InputError(f"an operator needs three spaces from function_space, not {space!r}")
        super().__init__(dtype, (sum(sizes_of(duals)), sum(sizes_of(domains))))
        self.domain_spaces, self.range_spaces, self.dual_to_range_spaces = domains, ranges, duals
        self._assemble = assemble
        self._weak_form: DiscreteOperator | None = None
        self._terms: list[tuple[Any, BoundaryOperator]] | None = None  # of a sum
        self._layer: tuple[Kernel, int] | None = None  # of one of the four operators

    @property
    def domain(self) -> Space:
        """Of an operator without blocks."""
        (space,) = self.domain_spaces
        return space

    @property
    def range(self) -> Space:
        """Of an operator without blocks."""
        (space,) = self.range_spaces
        return space

    @property
    def dual_to_range(self) -> Space:
        """Of an operator without blocks."""
        (space,) = self.dual_to_range_spaces
        return space

    def _spaces(self) -> tuple[Spaces, Spaces, Spaces]:
        return self.domain_spaces, self.range_spaces, self.dual_to_range_spaces

    def _fixed(self) -> "BoundaryOperator":
        """Itself, or where it can be changed, a copy that stays as it is."""
        return self

    def weak_form(self) -> DiscreteOperator:
        """The matrix from coefficients to projections."""
        if self._weak_form is None:
            assert self._assemble is not None
            self._weak_form = self._assemble()
        return self._weak_form

    def strong_form(self) -> DiscreteOperator:
        """The matrix from coefficients to coefficients of the range."""
        _, ranges, duals = self._fixed()._spaces()
        inverses = {(n, n): space._inverse_mass(dual) for n, (space, dual) in enumerate(zip(ranges, duals))}
        return product(blocks(inverses, sizes_of(ranges), sizes_of(duals)), self.weak_form())

    def _matvec(self, x: Array) -> Array:
        return self.weak_form()._matvec(x)

    def _rmatvec(self, x: Array) -> Array:
        return self.weak_form()._rmatvec(x)

    def dot(self, other: Any) -> Any:
        """The product with a number, an operator, functions, or an array."""
        own = self._fixed()
        if np.isscalar(other):
            return _sum([(other, own)])
        if isinstance(other, BoundaryOperator):
            return _composition(own, other._fixed())
        if not holds_functions(other):
            return super().dot(other)
        functions = functions_in(other, own.domain_spaces, "domain")
        image = own._matvec(np.concatenate([function.coefficients for function in functions]))
        parts = zip(own.range_spaces, own.dual_to_range_spaces, split(image, sizes_of(own.dual_to_range_spaces)))
        images = [GridFunction(space, dual, projections=part) for space, dual, part in parts]
        return images[0] if isinstance(other, GridFunction) and len(images) == 1 else images

    def __add__(self, other: Any) -> Any:
        if isinstance(other, BoundaryOperator):
            return _sum([(1, self._fixed()), (1, other._fixed())])
        return super().__add__(other)

    def __pow__(self, exponent: int) -> Any:
        if not isinstance(exponent, int | np.integer) or exponent < 1:
            raise InputError(f"the power of a boundary operator must be a whole number from 1 on, not {exponent!r}")
        return self if exponent == 1 else self * self ** (exponent - 1)


def _sum(given: list[tuple[Any, BoundaryOperator]]) -> BoundaryOperator:
    """Layers of one equation that are not yet assembled share one matrix."""
    spaces = given[0][1]._spaces()
    for _, other in given:
        if other._spaces() != spaces:
            raise InputError(f"a sum needs the same domain, range and dual space, not {spaces} and {other._spaces()}")
    terms: list[tuple[Any, BoundaryOperator]] = []
    for factor, part in given:
        inner = part._terms if part._terms and part._weak_form is None else [(1, part)]
        terms += [(factor * weight, term) for weight, term in inner]

    def assemble() -> DiscreteOperator:
        pending = {term: term._layer for _, term in terms if term._layer and term._weak_form is None}
        counts = collections.Counter(kernel for kernel, _ in pending.values())
        weights: dict[Kernel, list[complex]] = {kernel: [0, 0, 0, 0] for kernel, count in counts.items() if count > 1}
        others = []
        for weight, term in terms:
            if term in pending and pending[term][0] in weights:
                weights[pending[term][0]][pending[term][1]] += weight
            else:
                others.append((weight, term.weak_form()))
        return combination(
            others + [(1, kernel.assemble(four, spaces[2][0], spaces[0][0])) for kernel, four in weights.items()]
        )

    total = BoundaryOperator(*spaces, dtype_of(terms), assemble)
    total._terms = terms
    return total


def _composition(left: BoundaryOperator, right: BoundaryOperator) -> BoundaryOperator:
    if left.domain_spaces != right.range_spaces:
        raise InputError(f"in A * B, the range of B {right.range_spaces} must be the domain of A {left.domain_spaces}")
    return BoundaryOperator(
        right.domain_spaces,
        left.range_spaces,
        left.dual_to_range_spaces,
        dtype_of([(1, left), (1, right)]),
        lambda: product(left.weak_form(), right.strong_form()),
    )


def layer_operator(layer: int, kernel: Kernel, domain: Space, range_: Space, dual: Space) -> BoundaryOperator:
    weights = [float(n == layer) for n in range(4)]
    operator = BoundaryOperator(
        (domain,), (range_,), (dual,), kernel.dtype, lambda: kernel.assemble(weights, dual, domain)
    )
    operator._layer = (kernel, layer)
    return operator


class ZeroBoundaryOperator(BoundaryOperator):
    """Takes every function to zero."""

    def __init__(self, domain: Space, range_: Space, dual_to_range: Space) -> None:
        super().__init__((domain,), (range_,), (dual_to_range,), float, None)
        self._weak_form = from_sparse(scipy.sparse.csr_array(self.shape))
