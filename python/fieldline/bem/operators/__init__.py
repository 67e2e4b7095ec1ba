"""The operators, by kind and equation.

Each takes `device`, `precision` and `tolerance` by name, in place of those of `fieldline.bem.defaults`.
"""

from fieldline.bem.operators import boundary, far_field, potential

__all__ = ["boundary", "far_field", "potential"]
