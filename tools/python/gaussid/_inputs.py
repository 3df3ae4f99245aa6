"""Whatever holds images or features, as the library's dataset."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import ArrayLike, matrix, on_host
from ._errors import Error
from ._native import Path, core, parse

# What the program takes as INPUT, several such paths, an array of images, one image, or images of several sizes.
Images = Path | Iterable[Path] | ArrayLike
_CHANNELS = (1, 3, 4)
_COLORS = ("rgb", "lab", "hsv", "nrng")


def _is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def gathered(images: Images) -> list[Any] | NDArray[Any]:
    """One array, or a list of paths or of images."""
    if _is_path(images):
        return [images]
    if any(hasattr(images, name) for name in ("__array__", "__array_interface__", "__dlpack__")):
        array = _pixels_of(images)
        return list(array) if array.dtype.kind in "OSUT" and array.ndim == 1 else array
    if not isinstance(images, Iterable):
        raise Error(f"images must be paths or arrays, not {type(images).__name__}")
    items = list(images)
    are_rows = items and (isinstance(items[0], list | tuple) or getattr(items[0], "ndim", 0) == 1)
    return on_host(items) if are_rows else items


def are_paths(items: list[Any] | NDArray[Any]) -> bool:
    if not isinstance(items, list) or not any(map(_is_path, items)):
        return False
    if not all(map(_is_path, items)):
        raise Error("a list of images must hold only paths or only arrays")
    return True


def are_features(items: list[Any] | NDArray[Any]) -> bool:
    return not isinstance(items, list) and items.ndim == 2


def _pixels_of(image: ArrayLike) -> NDArray[Any]:
    # Pillow's own arrays of these modes would be misread as RGB or gray.
    if hasattr(image, "getbands") and image.mode not in ("RGB", "RGBA", "L", "I", "F") and "16" not in image.mode:
        image = image.convert("RGB")
    return on_host(image)


def axes_of(shape: tuple[int, ...], alone: bool = False) -> list[int | None]:
    """The axes of the images, their rows, their columns and their channels. `alone` says that it is one image."""
    if len(shape) == 2:
        return [None, 0, 1, None]
    if len(shape) == 3 and shape[2] in _CHANNELS:
        return [None, 0, 1, 2]
    if len(shape) == 3 and not alone:
        return [0, 1, 2, None]
    if len(shape) == 3 and shape[0] in _CHANNELS:
        return [None, 1, 2, 0]
    if len(shape) == 4 and not alone and shape[3] in _CHANNELS:
        return [0, 1, 2, 3]
    if len(shape) == 4 and not alone and shape[1] in _CHANNELS:
        return [0, 2, 3, 1]
    batch = "" if alone else "N x "
    raise Error(f"an array has the shape {shape}; pass {batch}H x W x 3 for RGB, or {batch}H x W for gray")


def _batch(array: NDArray[Any], alone: bool) -> NDArray[Any]:
    """A view that is images x height x width x channels."""
    if array.dtype not in (np.uint8, np.uint16):
        raise Error(
            f"images must be uint8 or uint16, and are {array.dtype}, which does not say what is white; "
            "scale them to 0..255 and convert them with astype('uint8')"
        )
    axes = axes_of(array.shape, alone)
    ordered = array.transpose([axis for axis in axes if axis is not None])
    return ordered[tuple(np.newaxis if axis is None else slice(None) for axis in axes)]


def image_dataset(items: list[Any] | NDArray[Any], options: Any) -> Any:
    if are_paths(items):
        return core.Dataset.open(items, options)
    if isinstance(items, list):
        return core.Dataset.of_images([_batch(_pixels_of(image), alone=True) for image in items])
    return core.Dataset.of_images([_batch(items, alone=False)])


def foreign_kind(lengths: Sequence[int]) -> Any:
    return core.Kind(json.dumps({"descriptor": "foreign", "blocks": [int(length) for length in lengths]}))


def descriptor_kind(options: Mapping[str, Any]) -> Any:
    return core.Kind.asked(parse({"descriptor": "gog", **options}, "descriptor"))


@cache
def _kinds_by_length() -> dict[int, Any]:
    """The Gaussian descriptors with the default geometry, but for lengths that a network's features could have."""
    subsets = [colors for count in range(1, 5) for colors in combinations(_COLORS, count)]
    kinds = [descriptor_kind({"descriptor": name, "color": c}) for name in ("gog", "zoz", "hgd") for c in subsets]
    kinds += [descriptor_kind({"descriptor": name}) for name in ("gauss", "zmg", "cov", "mean")]
    return {sum(kind.lengths): kind for kind in reversed(kinds)}


def layout_of(columns: int) -> Any:
    """A kind with the blocks of the descriptor that has this length, or else with one block."""
    return _kinds_by_length().get(columns) or foreign_kind([columns])


def feature_dataset(features: ArrayLike, what: str = "features", kind: Any = None) -> Any:
    rows = matrix(features, what)
    return core.Dataset.of_rows(rows, kind or foreign_kind(layout_of(rows.shape[1]).lengths))
