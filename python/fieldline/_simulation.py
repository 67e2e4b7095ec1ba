"""Simulations that their caller steps."""

import operator
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fieldline import _core
from fieldline._arrays import Array, full_name, numbers, plain, require_shape, typed
from fieldline._case import Case, CaseLike
from fieldline._result import Result
from fieldline._warnings import warn


class Simulation:
    """A case at its start or, with `resume`, at the checkpoint in that folder. The other arguments are those of `run`.

    `simulation[name]` reads a field in SI units, and assigning to it sets one. A name may leave out its unit.

    - flow: `velocity`, `pressure`; read only: `position`, `fluid`. Indexed [z, y, x], or [y, x] in the plane.
    - two-phase: read only: those of a flow, `fraction` and `density`.
    - permeability: read only: those of a flow. Its time counts steps.
    - maxwell: `e`, `h`; read only: `position`. Indexed [element, node].
    - free-surface: `position`, `velocity`, `pressure`; read only: `id`. Indexed by particle, in the order of the ids.

    Vectors have their components along a last axis: two in a planar case, and else three. The case's `[time]` is the
    span for which the solver plans its time step.
    """

    def __init__(
        self,
        case: CaseLike,
        device: str = "cpu",
        *,
        overrides: Mapping[str, Any] | None = None,
        resume: str | os.PathLike[str] | None = None,
    ) -> None:
        self._case = Case(case, overrides)
        with self._case.reading():
            self._live = _core.Live(self._case.core, device, self._case.name, resume)
        warn(self._live.take_warnings())

    @property
    def time(self) -> float:
        """In seconds."""
        return self._live.time()

    @property
    def steps(self) -> int:
        """Taken so far."""
        return self._live.steps()

    @property
    def time_step(self) -> float:
        """In seconds. That of a free surface changes from step to step."""
        return self._live.time_step()

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The full name and the shape of each field."""
        return {name: tuple(shape) for name, shape in self._live.shapes().items()}

    def step(self, count: int = 1) -> None:
        """Takes so many steps. After Ctrl-C the simulation stands at a whole step, and can go on."""
        with self._case.reading():
            self._live.step(operator.index(count))
        warn(self._live.take_warnings())

    def advance_to(self, time: float) -> None:
        """Steps up to a time in seconds: exactly for a free surface, and else to the nearest step."""
        with self._case.reading():
            self._live.advance_to(float(time))
        warn(self._live.take_warnings())

    def advance_to_end(self) -> None:
        """Steps to where `run` would stop: the end of the case, a steady state, or resolved resonances."""
        with self._case.reading():
            self._live.advance_to_end()
        warn(self._live.take_warnings())

    def checkpoint(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Saves the state, for `resume` or `fieldline run --resume`. Only `overwrite` replaces that of another run."""
        self._live.checkpoint(folder, overwrite)

    def __iter__(self) -> Iterator[str]:
        """The full names of the fields."""
        return iter(self.shapes)

    def __contains__(self, name: str) -> bool:
        return any(known == name or known.startswith(f"{name}_") for known in self)

    def __getitem__(self, name: str) -> Array:
        """A copy of a field. It is read-only, as a change to it would not reach the simulation."""
        name = full_name(name, self.shapes)
        values = typed(name, self._live.get(name))
        values.flags.writeable = False
        return values

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        """Sets a field from an array of its shape, from one number, or from one vector."""
        shapes = self.shapes
        name = full_name(name, shapes)
        array, shape = numbers(values, name), shapes[name]
        if array.ndim > 0 and not (array.shape == shape[-1:] and shape == shapes["position_m"]):
            require_shape(array, shape, name)
        self._live.set(name, plain(np.broadcast_to(array, shape), np.float64))

    def result(self) -> Result:
        """What a run that ended now would give: the numbers, their history, the fields and the report."""
        result = Result(self._live.outcome(), self._case)
        warn(result.summary["warnings"])
        return result

    def __repr__(self) -> str:
        return f"<Simulation at {self.time:g} s, step {self.steps}, with {', '.join(self.shapes)}>"
