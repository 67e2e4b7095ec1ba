"""Galerkin boundary elements, with the names, signs and array layouts of Bempp-cl.

Points are columns: vertices have the shape (3, n). Waves go as exp(i k r), for the time dependence exp(-i omega t).
Operators are SciPy LinearOperators, and their matrices stay on the device that `defaults` or their options name.
"""

from fieldline.bem import linalg, operators, shapes
from fieldline.bem._algebra import BoundaryOperator, ZeroBoundaryOperator
from fieldline.bem._blocks import BlockedOperator, GeneralizedBlockedOperator
from fieldline.bem._callables import callable, complex_callable, real_callable
from fieldline.bem._discrete import DiscreteOperator, as_matrix
from fieldline.bem._files import export, import_grid
from fieldline.bem._grid import Grid
from fieldline.bem._grid_function import GridFunction
from fieldline.bem._kernels import defaults
from fieldline.bem._potentials import PotentialOperator
from fieldline.bem._space import Space, function_space
from fieldline.bem.linalg import cg, gmres, lu

__all__ = [
    "BlockedOperator",
    "BoundaryOperator",
    "DiscreteOperator",
    "GeneralizedBlockedOperator",
    "Grid",
    "GridFunction",
    "PotentialOperator",
    "Space",
    "ZeroBoundaryOperator",
    "as_matrix",
    "callable",
    "cg",
    "complex_callable",
    "defaults",
    "export",
    "function_space",
    "gmres",
    "import_grid",
    "linalg",
    "lu",
    "operators",
    "real_callable",
    "shapes",
]
