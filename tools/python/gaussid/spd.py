"""The geometry of symmetric positive definite matrices, batched over all cores.

Arrays are ... x n x n, and two arguments broadcast. float32 stays float32, and all else becomes float64. A matrix that
is not finite, not symmetric or, where that is needed, not positive definite raises Error with its flat index.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import ArrayLike, placed_like, real_numbers
from ._errors import Error
from ._native import core

__all__ = [
    "airm_distance",
    "airm_mean",
    "exp_map",
    "expm",
    "log_euclidean_distance",
    "log_euclidean_mean",
    "log_map",
    "logm",
    "powm",
    "sqrtm",
]
Array = NDArray[np.floating[Any]]


def _batches(*given: ArrayLike) -> tuple[list[Array], tuple[int, ...]]:
    """Each argument with a row per matrix, and their common shape. A single matrix is not repeated."""
    arrays = [real_numbers(values, "matrices") for values in given]
    for array in arrays:
        if array.ndim < 2 or array.shape[-2:] != (arrays[0].shape[-1],) * 2 or array.shape[-1] == 0:
            raise Error(f"matrices must be ... x n x n with one n, and have the shape {array.shape}")
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    kind, area = np.result_type(np.float32, *arrays), shape[-1] ** 2
    # The matrices that are mapped must be there one by one, but a pole may serve them all.
    full = [a if a.size == area and i < len(arrays) - 1 else np.broadcast_to(a, shape) for i, a in enumerate(arrays)]
    return [np.ascontiguousarray(array, kind).reshape(-1, area) for array in full], shape


def _each(function: Any, *given: ArrayLike, axes: int = 2) -> Array:
    rows, shape = _batches(*given)
    result = function(*rows) if len(rows[-1]) else np.empty(0, rows[-1].dtype)
    return placed_like(given[-1], result.reshape(shape if axes else shape[:-2]))


def _mean(function: Any, matrices: ArrayLike) -> Array:
    rows, shape = _batches(matrices)
    return placed_like(matrices, function(*rows).reshape(shape[-2:]))


def logm(matrices: ArrayLike) -> Array:
    return _each(core.logm, matrices)


def expm(symmetric: ArrayLike) -> Array:
    return _each(core.expm, symmetric)


def sqrtm(matrices: ArrayLike) -> Array:
    return _each(core.sqrtm, matrices)


def powm(matrices: ArrayLike, exponent: float) -> Array:
    return _each(lambda rows: core.powm(rows, float(exponent)), matrices)


def log_map(pole: ArrayLike, matrices: ArrayLike) -> Array:
    """P^½ log(P^-½ X P^-½) P^½: the affine-invariant (AIRM) logarithmic map at the pole P."""
    return _each(core.log_map, pole, matrices)


def exp_map(pole: ArrayLike, tangents: ArrayLike) -> Array:
    """The inverse of `log_map`."""
    return _each(core.exp_map, pole, tangents)


def airm_distance(a: ArrayLike, b: ArrayLike) -> Array:
    """‖log(A^-½ B A^-½)‖, for each pair."""
    return _each(core.airm_distance, a, b, axes=0)


def log_euclidean_distance(a: ArrayLike, b: ArrayLike) -> Array:
    """‖log A - log B‖, for each pair."""
    return _each(core.log_euclidean_distance, a, b, axes=0)


def airm_mean(matrices: ArrayLike) -> Array:
    """The Karcher mean of all the matrices, n x n."""
    return _mean(core.airm_mean, matrices)


def log_euclidean_mean(matrices: ArrayLike) -> Array:
    """The exponential of the mean logarithm of all the matrices, n x n."""
    return _mean(core.log_euclidean_mean, matrices)
