"""G = exp(i k r) / (4 pi r)"""

from typing import Unpack

from numpy.typing import ArrayLike

from fieldline.bem._kernels import DOUBLE_LAYER, SINGLE_LAYER, Kernel, Options
from fieldline.bem._potentials import PotentialOperator, layer_potential
from fieldline.bem._space import Space


def single_layer(space: Space, points: ArrayLike, wavenumber: complex, **options: Unpack[Options]) -> PotentialOperator:
    """The integral of G times a function."""
    return layer_potential(SINGLE_LAYER, Kernel.of("helmholtz", wavenumber, options), space, points)


def double_layer(space: Space, points: ArrayLike, wavenumber: complex, **options: Unpack[Options]) -> PotentialOperator:
    """The integral of dG/dn_y times a function."""
    return layer_potential(DOUBLE_LAYER, Kernel.of("helmholtz", wavenumber, options), space, points)
