"""Operators whose matrices are sparse, and stay on the host."""

from fieldline.bem._algebra import BoundaryOperator
from fieldline.bem._blocks import BlockedOperator
from fieldline.bem._discrete import from_sparse
from fieldline.bem._space import Space


def identity(domain: Space, range_: Space, dual_to_range: Space) -> BoundaryOperator:
    """Its weak form is the mass matrix. The spaces lie on one grid."""
    return BoundaryOperator(
        (domain,), (range_,), (dual_to_range,), float, lambda: from_sparse(domain._mass(dual_to_range))
    )


def multitrace_identity(multitrace_operator: BoundaryOperator) -> BlockedOperator:
    """The identity with the spaces of a blocked operator."""
    count = len(multitrace_operator.domain_spaces)
    blocked = BlockedOperator(count, count)
    for n, spaces in enumerate(zip(*multitrace_operator._spaces(), strict=True)):
        blocked[n, n] = identity(*spaces)
    return blocked
