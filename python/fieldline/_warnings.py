"""The engine's warnings as Python's."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class FieldlineWarning(UserWarning):
    """Something that did not stop the work, but may make its numbers doubtful."""


def warn(sentences: Iterable[str]) -> None:
    """Each names the nearest caller outside Fieldline and SciPy."""
    for sentence in sentences:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame is not None and str(frame.f_globals.get("__package__")).startswith(("fieldline", "scipy")):
            frame, level = frame.f_back, level + 1
        warnings.warn(sentence, FieldlineWarning, stacklevel=level)
