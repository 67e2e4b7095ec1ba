"""An equation, with where and how accurately its integrals are taken."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np

from fieldline import _core
from fieldline._arrays import Array, numbers, plain, require_shape
from fieldline._core import InputError
from fieldline._devices import shared_device
from fieldline._warnings import warn
from fieldline.bem._discrete import DiscreteOperator
from fieldline.bem._space import Space

SINGLE_LAYER, DOUBLE_LAYER, ADJOINT_DOUBLE_LAYER, HYPERSINGULAR = range(4)
COMPRESSION = {"dense": False, "compressed": True, "fmm": True, "default_nonlocal": None}


@dataclass(slots=True)
class Defaults:
    """For operators that are made from now on without these options."""

    device: str = "cpu"
    precision: str = "double"
    tolerance: float = 1e-4
    """The relative error of a matrix or a potential, from 1e-10 to 0.1."""


defaults = Defaults()


class Options(TypedDict, total=False):
    """What every operator takes by name. The assembler is "dense" or "compressed"; by default, the sooner."""

    device: str
    precision: str
    tolerance: float
    assembler: str


@dataclass(frozen=True)
class Kernel:
    equation: str
    parameter: complex
    device: str
    precision: str
    tolerance: float
    compression: bool | None = None

    @classmethod
    def of(cls, equation: str, parameter: complex, options: Options) -> "Kernel":
        for name in options.keys() - Options.__annotations__.keys():
            raise TypeError(f"there is no option {name!r}; there are {', '.join(Options.__annotations__)}")
        assembler = options.get("assembler", "default_nonlocal")
        if not isinstance(assembler, str) or assembler not in COMPRESSION:
            raise InputError(f'the assembler must be "dense" or "compressed", not {assembler!r}')
        what, kinds = ("omega", "iuf") if equation == "modified_helmholtz" else ("the wavenumber", "iufc")
        number = numbers(parameter, what, kinds)
        require_shape(number, (), what)
        kernel = cls(
            equation,
            complex(number),
            options.get("device") or defaults.device,
            options.get("precision") or defaults.precision,
            options.get("tolerance", defaults.tolerance),
            COMPRESSION[assembler],
        )
        if not np.isfinite(kernel.parameter):
            raise InputError(f"{what} must be finite, not {parameter}")
        if kernel.precision not in ("single", "double"):
            raise InputError(f'the precision must be "single" or "double", not {kernel.precision!r}')
        shared_device(kernel.device)  # a missing one is refused now
        return kernel

    @property
    def dtype(self) -> Any:
        return np.dtype(complex if self.equation == "helmholtz" else float)

    def _arguments(self) -> tuple[_core.Setting, _core.Equation]:
        setting = _core.Setting(
            shared_device(self.device), self.tolerance, self.precision == "single", self.compression
        )
        if self.equation == "helmholtz":
            return setting, _core.Equation.helmholtz(self.parameter)
        if self.equation == "modified_helmholtz":
            return setting, _core.Equation.modified_helmholtz(self.parameter.real)
        return setting, _core.Equation.laplace()

    def assemble(self, weights: Sequence[complex], test: Space, trial: Space) -> DiscreteOperator:
        """The sum of the four operators with these weights, in one pass. Its transpose is assembled when needed.

        So are the entries of a compressed matrix.
        """
        matrix, warnings = _core.assemble(
            *self._arguments(), [complex(weight) for weight in weights], test._core, trial._core
        )
        warn(warnings)
        dtype = np.dtype(complex) if any(weight.imag for weight in weights) else self.dtype
        swapped = [weights[n] for n in (SINGLE_LAYER, ADJOINT_DOUBLE_LAYER, DOUBLE_LAYER, HYPERSINGULAR)]
        return DiscreteOperator(
            (test.global_dof_count, trial.global_dof_count),
            dtype,
            lambda x: _narrowed(matrix.apply(plain(x, complex)), dtype, x),
            matrix.download
            if isinstance(matrix, _core.Matrix)
            else lambda: replace(self, compression=False).assemble(weights, test, trial).to_dense(),
            None if test is trial and swapped == list(weights) else lambda: self.assemble(swapped, trial, test),
        )

    def evaluate(self, layer: int, space: Space, points: Array, is_far: bool, x: Array) -> Array:
        values = _core.evaluate(
            *self._arguments(), space._core, layer == DOUBLE_LAYER, is_far, points, plain(x, complex)
        )
        return _narrowed(values, self.dtype, x)


def _narrowed(values: Array, dtype: Any, x: Array) -> Array:
    """A real operator keeps a real vector real."""
    return values if np.result_type(dtype, x).kind == "c" else values.real.copy()
