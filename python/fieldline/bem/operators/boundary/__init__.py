"""Operators from a surface to a surface. Test functions lie at x, and trial functions at y."""

from fieldline.bem.operators.boundary import helmholtz, laplace, modified_helmholtz, sparse

__all__ = ["helmholtz", "laplace", "modified_helmholtz", "sparse"]
