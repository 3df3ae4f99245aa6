from typing import Any

from ._arrays import Floats, placed_like
from ._device import rows_on_gpu
from ._inputs import Images, gathered, image_dataset
from ._native import Path, core, parse


def extract(images: Images, descriptor: str | None = None, device: str | None = None, **options: Any) -> Floats:
    """Descriptors before normalization, a row per image: by default gog, on the device `auto`.

    Arrays are RGB or gray, and uint8 or uint16. A feature folder, or a folder of shards, gives its stored rows.
    With `skip_unreadable=True`, the row of an image that cannot be read is NaN.
    """
    options |= {"descriptor": descriptor, "device": device}
    if (rows := rows_on_gpu(images, None, options)) is not None:
        return rows
    parsed = parse(options, "descriptor", "dataset")
    return placed_like(images, image_dataset(gathered(images), parsed).rows(None, parsed))


def list_images(*inputs: Path, **options: Any) -> dict[str, list[Any]]:
    """The columns "path", "identity", "camera" and "box" of the inputs, in the order of `extract`'s rows."""
    return columns_of(core.Dataset.open(list(inputs), parse(options, "dataset")))


def columns_of(dataset: Any) -> dict[str, list[Any]]:
    return {"path": dataset.paths, "identity": dataset.identities, "camera": dataset.cameras, "box": dataset.boxes}
