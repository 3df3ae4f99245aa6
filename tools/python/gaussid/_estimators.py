"""The descriptor and the normalization as scikit-learn transformers."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import ArrayLike, Floats, is_on_gpu, on_host, placed_like
from ._errors import Error
from ._features import extract
from ._inputs import Images, descriptor_kind, feature_dataset, foreign_kind, gathered, image_dataset, layout_of
from ._native import core, parse


@dataclass(repr=False, eq=False, kw_only=True)
class Stage(BaseEstimator):  # type: ignore[misc]
    device: str | None = None
    precision: str | None = None
    threads: int | None = None

    def _running(self) -> dict[str, Any]:
        return {"device": self.device, "precision": self.precision, "threads": self.threads}

    def _checked(self, X: ArrayLike, *y: ArrayLike, finite: bool = False, **rules: Any) -> Any:
        X = on_host(X) if hasattr(X, "__dlpack__") and not isinstance(X, np.ndarray) else X
        # The library finds values that are not finite as it reads them.
        return validate_data(self, X, *y, dtype=[np.float32, np.float64, np.float16], ensure_all_finite=finite, **rules)


class Transformer(TransformerMixin, Stage):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


@dataclass(repr=False, eq=False)
class Descriptor(ClassNamePrefixFeaturesOutMixin, Transformer):  # type: ignore[misc]
    """Turns images, as `gaussid.extract` takes them, into descriptors. None is the program's default.

    It learns nothing, but that a face descriptor without a size keeps the size of the first image that it is fitted on.
    `face_options` holds those of one face descriptor, such as {"lbp_radius": 2}.
    """

    descriptor: str = "gog"
    color: str | Sequence[str] | None = None
    scale_norm: str | None = None
    size: str | tuple[int, int] | None = None
    patch: int | None = None
    stride: int | None = None
    strips: int | None = None
    epsilon: float | None = None
    mirror: bool | None = None
    crop: bool | None = None
    face_options: Mapping[str, Any] | None = None

    def fit(self, X: Images, y: ArrayLike = None) -> Descriptor:
        parsed = parse(self._options(), "descriptor")
        kind = image_dataset(self._images(X), parsed).kind(parsed)
        self.settings_: dict[str, Any] = json.loads(kind.settings)
        self._n_features_out = sum(kind.lengths)
        return self

    def transform(self, X: Images) -> Floats:
        size = self.size or getattr(self, "settings_", {}).get("size")
        return extract(X if is_on_gpu(X) else self._images(X), **{**self._options(), "size": size})

    def fit_transform(self, X: Images, y: ArrayLike = None) -> Floats:
        images = list(X) if isinstance(X, Iterator) else X  # Such as Path.glob's, which can be read only once.
        return self.fit(images).transform(images)

    def _options(self) -> dict[str, Any]:
        options = self.get_params()
        return {**(options.pop("face_options") or {}), **options}

    @staticmethod
    def _images(X: Images) -> Any:
        items = gathered(X[:, 0] if isinstance(X, np.ndarray) and X.shape[1:] == (1,) else X)
        if isinstance(items, np.ndarray) and items.ndim < 3:
            raise Error(f"X has the shape {items.shape}; pass paths, N x H x W x 3 for RGB, or N x H x W for gray")
        return items

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags


@dataclass(repr=False, eq=False)
class Normalizer(OneToOneFeatureMixin, Transformer):  # type: ignore[misc]
    """Normalizes each block of the features: `e-l2`, `i-l2`, `l2` or `none`.

    `blocks` is the Descriptor that made them, or the blocks' lengths. By default, the number of columns tells the
    blocks of a Gaussian descriptor with the default number of strips, and any other features are one block.
    """

    norm: str = "e-l2"
    blocks: Descriptor | Sequence[int] | None = None
    per_strip: bool = False

    def fit(self, X: ArrayLike, y: ArrayLike = None) -> Normalizer:
        rows = self._checked(X, finite=True)  # Not every norm reads them.
        if self.blocks is None:
            kind = layout_of(rows.shape[1])
        elif isinstance(self.blocks, Descriptor):
            kind = descriptor_kind(self.blocks._options())
        else:
            kind = foreign_kind(self.blocks)
        self.mean_, self.whiteners_ = (
            a.ravel() for a in core.fit_normalizer(feature_dataset(rows, kind=kind), self._parsed())
        )
        self.blocks_: list[int] = kind.lengths
        self._kind: str = kind.settings
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = self._checked(X, reset=False)
        return placed_like(X, core.normalize(rows, core.Kind(self._kind), self.mean_, self.whiteners_, self._parsed()))

    def _parsed(self) -> Any:
        return parse({"norm": self.norm or "none", "per_strip": self.per_strip, **self._running()}, "recipe")
