"""G = exp(-omega r) / (4 pi r)"""

from typing import Unpack

from fieldline.bem._algebra import BoundaryOperator, layer_operator
from fieldline.bem._blocks import BlockedOperator, multitrace
from fieldline.bem._grid import Grid
from fieldline.bem._kernels import ADJOINT_DOUBLE_LAYER, DOUBLE_LAYER, HYPERSINGULAR, SINGLE_LAYER, Kernel, Options
from fieldline.bem._space import Space


def single_layer(
    domain: Space, range_: Space, dual_to_range: Space, omega: float, **options: Unpack[Options]
) -> BoundaryOperator:
    """V, with the kernel G."""
    kernel = Kernel.of("modified_helmholtz", omega, options)
    return layer_operator(SINGLE_LAYER, kernel, domain, range_, dual_to_range)


def double_layer(
    domain: Space, range_: Space, dual_to_range: Space, omega: float, **options: Unpack[Options]
) -> BoundaryOperator:
    """K, with the kernel dG/dn_y."""
    kernel = Kernel.of("modified_helmholtz", omega, options)
    return layer_operator(DOUBLE_LAYER, kernel, domain, range_, dual_to_range)


def adjoint_double_layer(
    domain: Space, range_: Space, dual_to_range: Space, omega: float, **options: Unpack[Options]
) -> BoundaryOperator:
    """K', with the kernel dG/dn_x."""
    kernel = Kernel.of("modified_helmholtz", omega, options)
    return layer_operator(ADJOINT_DOUBLE_LAYER, kernel, domain, range_, dual_to_range)


def hypersingular(
    domain: Space, range_: Space, dual_to_range: Space, omega: float, **options: Unpack[Options]
) -> BoundaryOperator:
    """W, which is minus the normal derivative of the double layer. It needs linear functions."""
    kernel = Kernel.of("modified_helmholtz", omega, options)
    return layer_operator(HYPERSINGULAR, kernel, domain, range_, dual_to_range)


def multitrace_operator(grid: Grid, omega: float, **options: Unpack[Options]) -> BlockedOperator:
    """[[-K, V], [W, K']], on continuous linear functions."""
    return multitrace(Kernel.of("modified_helmholtz", omega, options), grid)
