"""Fields at points, which are the columns of an array of shape (3, n)."""

from fieldline.bem.operators.potential import helmholtz, laplace, modified_helmholtz

__all__ = ["helmholtz", "laplace", "modified_helmholtz"]
