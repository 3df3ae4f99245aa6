"""Callers' arrays and tensors as NumPy arrays, and results back on their device."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error

# A NumPy array, a DLPack tensor, or whatever numpy.asarray takes.
ArrayLike = Any
Floats = NDArray[np.float32]
_CUDA, _CUDA_MANAGED = 2, 13


def is_on_gpu(values: ArrayLike) -> bool:
    return hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED)


def library_of(tensor: ArrayLike) -> Any:
    if hasattr(tensor, "__array_namespace__"):
        return tensor.__array_namespace__()
    known = (kind.__module__.partition(".")[0] for kind in type(tensor).__mro__)
    return next(sys.modules[name] for name in known if hasattr(sys.modules[name], "from_dlpack"))


def on_host(values: ArrayLike) -> NDArray[Any]:
    """Without a copy, unless the values are on a GPU, misaligned or in another byte order."""
    if hasattr(values, "detach"):  # PyTorch exports no tensor that has a gradient, and NumPy has no bfloat16.
        values = values.detach().cpu()
        values = values.float() if "bfloat16" in str(values.dtype) else values
    if is_on_gpu(values):
        values = np.from_dlpack(values, device="cpu")
    elif hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        values = np.from_dlpack(values)
    array = np.asarray(values)
    return np.require(array, None if array.dtype.isnative else array.dtype.newbyteorder(), "A")


def placed_like(given: ArrayLike, result: NDArray[Any]) -> Any:
    """On the GPU that the input came from, as a tensor of its library; else as it is."""
    if isinstance(given, list | tuple) and given:
        given = given[0]
    if not is_on_gpu(given):
        return result
    library = library_of(given)
    if hasattr(given.device, "use"):  # CuPy's arrays are made on the current device.
        with given.device:
            return library.asarray(result)
    return library.asarray(result, device=given.device)


def real_numbers(values: ArrayLike, what: str) -> NDArray[Any]:
    array = on_host(values)
    if array.dtype.kind not in "buif":
        raise Error(f"{what} must be real numbers, and are of type {array.dtype}")
    return array if array.dtype in (np.float16, np.float32, np.float64) else array.astype(np.float64)


def matrix(values: ArrayLike, what: str) -> NDArray[Any]:
    array = real_numbers(values, what)
    if array.ndim != 2 or array.shape[1] == 0:
        raise Error(f"{what} must be a matrix with a row per image, and have the shape {array.shape}")
    return array


def _label(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if hasattr(value, "item"):
        return _label(value.item())
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def labels(values: ArrayLike, count: int, what: str) -> list[str]:
    """As the text that a CSV would hold. None and NaN are unknown."""
    if values is None:
        return [""] * count
    # NumPy would turn a NaN among strings into a string.
    array = np.array(values, object) if isinstance(values, list | tuple) else on_host(values)
    if array.shape not in ((count,), (count, 1)):
        raise Error(f"{what} must be a list of {count}, one for each image, and have the shape {array.shape}")
    if array.dtype.kind not in "iu":
        return list(map(_label, array.ravel().tolist()))
    numbers, positions = np.unique(array.ravel(), return_inverse=True)  # Each is spelled once.
    return np.array(list(map(str, numbers.tolist())), object)[positions].tolist()
