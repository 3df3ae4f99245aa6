from __future__ import annotations

import json
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import ArrayLike, Floats, labels, placed_like
from ._features import columns_of
from ._inputs import Images, gathered
from ._model import Model
from ._native import Path, core, parse


class Gallery:
    """A gallery in memory, for many exact searches from any thread. Later changes to its file do not reach it."""

    def __init__(self, path: Path) -> None:
        self._native = core.Gallery.load(path)

    @classmethod
    def from_vectors(cls, model: Model, vectors: ArrayLike, identities: ArrayLike = None) -> Gallery:
        """Of the model's compact vectors, without a file. An entry's path is its row number."""
        rows = model._vectors(vectors)
        gallery = cls.__new__(cls)
        numbers = list(map(str, range(len(rows))))
        gallery._native = core.Gallery.of(model._native, rows, numbers, labels(identities, len(rows), "identities"))
        return gallery

    def __len__(self) -> int:
        return len(self._native)

    @cached_property
    def model(self) -> Model:
        return Model(self._native.model)

    @cached_property
    def entries(self) -> dict[str, list[Any]]:
        """The columns "path", "identity", "camera" and "box"."""
        return columns_of(self._native.entries())

    def search(
        self,
        images: Images,
        top: int = 10,
        *,
        by_identity: bool = False,
        threshold: float | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """What `gaussid search --json` prints, for whatever `Model.embed` takes."""
        asked, parsed = core.SearchOptions(top, bool(by_identity), threshold), parse(options, "dataset")
        return json.loads(self._native.search(self.model._dataset(gathered(images), parsed), asked, parsed))

    def nearest(
        self,
        vectors: ArrayLike,
        top: int = 10,
        *,
        by_identity: bool = False,
        threshold: float | None = None,
        **options: Any,
    ) -> tuple[Floats, NDArray[np.int64]]:
        """For compact vectors: the distances and the entries' numbers, nearest first, a row for each query.

        Where there are fewer matches than columns, the rest are infinity and -1.
        """
        asked = core.SearchOptions(top, bool(by_identity), threshold)
        distances, entries = self._native.nearest(self.model._vectors(vectors), asked, parse(options))
        return placed_like(vectors, distances), placed_like(vectors, entries)
