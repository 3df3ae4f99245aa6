"""From images in a GPU's memory to rows in the same GPU's."""

from functools import lru_cache
from typing import Any

from ._arrays import ArrayLike, is_on_gpu, library_of
from ._inputs import axes_of
from ._native import core, words


@lru_cache(maxsize=8)  # Making one tests the GPU and uploads the model.
def _extractor(gpu: int, model: Any, option_words: tuple[str, ...]) -> tuple[Any, Any]:
    options = core.Options(["running"] if model else ["descriptor", "running"], list(option_words))
    return core.DeviceExtractor.on(gpu, model, options), options


def rows_on_gpu(images: ArrayLike, model: Any, options: dict[str, Any]) -> Any:
    """A tensor of the images' library, or None if they must take the way through the host."""
    if not is_on_gpu(images) or not str(images.dtype).endswith("uint8") or len(images.shape) < 3:
        return None
    extractor, parsed = _extractor(int(images.__dlpack_device__()[1]), model, tuple(words(options)))
    if extractor is None:
        return None
    return library_of(images).from_dlpack(extractor.extract(images, axes_of(tuple(images.shape)), parsed))
