"""Fields at infinity, in directions that are the columns of an array of shape (3, n)."""

from fieldline.bem.operators.far_field import helmholtz

__all__ = ["helmholtz"]
