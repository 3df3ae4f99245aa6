from __future__ import annotations

import json
from typing import Any

from ._arrays import ArrayLike, Floats, labels, matrix, placed_like
from ._device import rows_on_gpu
from ._errors import Error
from ._inputs import Images, are_features, are_paths, feature_dataset, gathered, image_dataset
from ._native import Path, core, parse


class Model:
    """An embedding and a distance, from `train` or `load_model`. It does not change, and any thread may use it."""

    def __init__(self, native: Any) -> None:
        self._native = native

    @property
    def settings(self) -> dict[str, Any]:
        return json.loads(self._native.settings)

    @property
    def length(self) -> int:
        """Of the compact vectors."""
        return self._native.length

    def embed(self, images: Images, **options: Any) -> Floats:
        """Compact vectors of images, or of a matrix of features such as `extract` returns."""
        if (rows := rows_on_gpu(images, self._native, options)) is not None:
            return rows
        parsed, items = parse(options, "dataset"), gathered(images)
        return placed_like(images, self._dataset(items, parsed).rows(self._native, parsed))

    def distances(
        self, queries: ArrayLike, gallery: ArrayLike, gallery_ids: ArrayLike = None, **options: Any
    ) -> Floats:
        """The model's own distances between compact vectors, query x gallery. Only prototypes need the identities."""
        q, g = self._vectors(queries), self._vectors(gallery)
        identities = [] if gallery_ids is None else labels(gallery_ids, len(g), "gallery_ids")
        return placed_like(queries, core.model_distances(self._native, q, g, identities, parse(options)))

    def reconstruct(self, vectors: ArrayLike) -> Floats:
        """The normalized features that compact vectors stand for, with the methods pca and 2dpca."""
        return placed_like(vectors, self._native.reconstruct(self._vectors(vectors)))

    def save(self, path: Path) -> None:
        """Writes the program's model file. It replaces only an earlier model."""
        self._native.save(path)

    def _dataset(self, items: Any, options: Any) -> Any:
        # A matrix of unsigned integers is one gray image.
        if are_features(items) and (items.dtype.kind != "u" or self.settings["descriptor"] == "foreign"):
            return feature_dataset(items, kind=self._native.input)
        return image_dataset(items, options)

    def _vectors(self, values: ArrayLike) -> Any:
        vectors = matrix(values, "compact vectors")
        if vectors.shape[1] != self.length:
            raise Error(f"this model's vectors have {self.length} values, not {vectors.shape[1]}; make them with embed")
        return vectors

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._native = core.Model.from_bytes(state)

    def __repr__(self) -> str:
        return f"<gaussid.Model {self.settings['descriptor']}, {self.settings['method']}, {self.length} values>"


def load_model(path: Path) -> Model:
    return Model(core.Model.load(path))


def train(images: Images, identities: ArrayLike = None, cameras: ArrayLike = None, **options: Any) -> Model:
    """Learns a normalization and a metric, with the defaults of `gaussid train`.

    Without identities, paths are labeled and split as the program does it. Identity -1 is junk. Without cameras, each
    image is its own camera. A matrix holds features; name their descriptor, as in `descriptor="gog"`, for a model that
    takes images too.
    """
    items = gathered(images)
    if are_paths(items) and identities is None and cameras is None:
        return Model(
            core.Model.train_on_inputs(items, parse(options, "descriptor", "recipe", "dataset", "first_images"))
        )
    parsed = parse(options, "descriptor", "recipe", "seed")
    dataset = (
        feature_dataset(items, kind=core.Kind.asked(parsed)) if are_features(items) else image_dataset(items, parsed)
    )
    if identities is not None:
        dataset.identities = labels(identities, len(dataset), "identities")
    dataset.cameras = labels(cameras, len(dataset), "cameras")
    return Model(core.Model.train(dataset, parsed))
