"""Operators made of blocks."""

from collections.abc import Sequence

from fieldline._core import InputError
from fieldline.bem._algebra import BoundaryOperator, Spaces, ZeroBoundaryOperator, layer_operator, sizes_of
from fieldline.bem._discrete import DiscreteOperator, blocks, dtype_of
from fieldline.bem._grid import Grid
from fieldline.bem._kernels import Kernel
from fieldline.bem._space import function_space

Parts = dict[tuple[int, int], BoundaryOperator]


def _shared_spaces(parts: Parts, which: int, count: int) -> list[Spaces]:
    """The domain of each column (0), or the range (1) or the dual space (2) of each row; none for an empty one."""
    found: list[Spaces] = [()] * count
    for (row, column), part in parts.items():
        line, spaces = row if which else column, part._spaces()[which]
        if found[line] not in ((), spaces):
            what = ["domain of column", "range of row", "dual space of row"][which]
            raise InputError(f"the {what} {line} cannot be both {found[line]} and {spaces}")
        found[line] = spaces
    return found


class BlockedOperator(BoundaryOperator):
    """Has m rows and n columns of operators, which are set as `blocked[row, column] = operator`.

    Blocks that are not set are zero, but each row and each column needs one.
    """

    def __init__(self, m: int, n: int) -> None:
        super().__init__((), (), (), float, None)
        self.ndims = (m, n)
        self._parts: Parts = {}
        self._whole: BoundaryOperator | None = None

    def _place(self, key: tuple[int, int]) -> tuple[int, int]:
        row, column = key
        return range(self.ndims[0])[row], range(self.ndims[1])[column]

    def __setitem__(self, key: tuple[int, int], operator: BoundaryOperator) -> None:
        if not isinstance(operator, BoundaryOperator):
            raise InputError(f"a block must be a boundary operator, not {type(operator).__name__}")
        parts = self._parts | {self._place(key): operator._fixed()}
        lines = [_shared_spaces(parts, which, self.ndims[which == 0]) for which in range(3)]
        domains, ranges, duals = (sum(spaces, ()) for spaces in lines)
        columns, _, rows = ([sum(sizes_of(spaces)) for spaces in each] for each in lines)
        dtype = dtype_of([(1, part) for part in parts.values()])

        def assemble() -> DiscreteOperator:
            return blocks({place: part.weak_form() for place, part in parts.items()}, rows, columns)

        super().__init__(domains, ranges, duals, dtype, None)
        self._parts = parts
        self._whole = BoundaryOperator(domains, ranges, duals, dtype, assemble) if all(rows + columns) else None

    def __getitem__(self, key: tuple[int, int]) -> BoundaryOperator:
        row, column = self._place(key)
        if (row, column) in self._parts:
            return self._parts[row, column]
        domains, ranges, duals = self._fixed()._spaces()
        if (len(ranges), len(domains)) != self.ndims:
            raise InputError(f"the block {key} is not set")
        return ZeroBoundaryOperator(domains[column], ranges[row], duals[row])

    def _fixed(self) -> BoundaryOperator:
        if self._whole is None:
            raise InputError(f"each row and each column needs an operator, but only {sorted(self._parts)} are set")
        return self._whole

    def weak_form(self) -> DiscreteOperator:
        """The matrix from coefficients to projections."""
        return self._fixed().weak_form()


class GeneralizedBlockedOperator(BlockedOperator):
    """From rows of operators, which may have blocks themselves. None is zero."""

    def __init__(self, array: Sequence[Sequence[BoundaryOperator | None]]) -> None:
        if len({len(row) for row in array}) != 1:
            raise InputError("the rows of blocks must be of one length")
        super().__init__(len(array), len(array[0]))
        for row, operators in enumerate(array):
            for column, operator in enumerate(operators):
                if operator is not None:
                    self[row, column] = operator


def multitrace(kernel: Kernel, grid: Grid) -> BlockedOperator:
    space = function_space(grid, "P", 1)
    single, double, adjoint, hypersingular = (layer_operator(layer, kernel, space, space, space) for layer in range(4))
    return GeneralizedBlockedOperator([[-double, single], [hypersingular, adjoint]])
