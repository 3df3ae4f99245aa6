"""XQDA and the projection methods as scikit-learn transformers. None is the program's default."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state

from ._arrays import ArrayLike, Floats, placed_like
from ._errors import Error
from ._estimators import Stage, Transformer
from ._model import Model, train

Fitted = TypeVar("Fitted", bound="Projection")


def _seed(random_state: Any) -> int:
    return int(random_state if isinstance(random_state, Integral) else check_random_state(random_state).randint(2**31))


class Projection(ClassNamePrefixFeaturesOutMixin, Transformer):  # type: ignore[misc]
    """Learns from the features as they are: normalization is a stage of its own."""

    _method: ClassVar[str]
    _supervised: ClassVar[bool] = False
    model_: Model

    def fit(self: Fitted, X: ArrayLike, y: ArrayLike = None, cameras: ArrayLike = None) -> Fitted:
        """`y` has the identities, of which -1 is junk. Without cameras, each row is its own camera."""
        if self._supervised:
            rows, y = self._checked(X, y, ensure_min_samples=2)
        else:
            rows, y = self._checked(X, ensure_min_samples=2), None
        self.model_ = train(rows, y, cameras, method=self._method, norm="none", **self._options())
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return placed_like(X, self.model_.embed(self._checked(X, reset=False), **self._running()))

    @property
    def components_(self) -> Floats:
        """The directions, a row each, the most telling first."""
        return self.model_._native.directions

    @property
    def _n_features_out(self) -> int:
        return self.model_.length

    def _options(self) -> dict[str, Any]:
        options = self.get_params()
        options["components"] = options.pop("n_components")
        if "random_state" in options:
            options["seed"] = _seed(options.pop("random_state"))
        return options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._supervised
        return tags


@dataclass(repr=False, eq=False)
class XQDA(Projection):
    """The subspace in which images of one person, seen by different cameras, lie close.

    XQDA's distance is the squared Euclidean distance there. The default ridge assumes normalized features.
    """

    _method = "xqda"
    _supervised = True

    n_components: int | None = None
    solver: str = "eig"
    ridge: float = 1e-3
    min_ratio: float = 1.0


class Reconstructing(Projection):
    def inverse_transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.model_.reconstruct(X)


@dataclass(repr=False, eq=False)
class PCA(Reconstructing):
    """Eigenfaces. `n_components` is a count, or a share of the variance such as 0.9."""

    _method = "pca"

    n_components: float | None = None


@dataclass(repr=False, eq=False)
class PCA2D(Reconstructing):
    """Two-dimensional PCA of flattened gray images that are `width` wide. By default, a row is an image of one line.

    Its own distance is not the Euclidean one: see `model_.distances`.
    """

    _method = "2dpca"

    n_components: float | None = None
    width: int | None = None

    def _options(self) -> dict[str, Any]:
        options, length = super()._options(), self.n_features_in_
        width = options.pop("width") or length
        if width < 1 or length % width or width > 2048:
            raise Error(f"rows of {length} values are not images of width {width}; pass the images' width")
        return {**options, "descriptor": "pixels", "size": (length // width, width)}


@dataclass(repr=False, eq=False)
class Fisher(Projection):
    """Fisherfaces. With the default distance, cosine, the vectors have unit length."""

    _method = "fisher"
    _supervised = True

    n_components: float | None = None
    shrinkage: float | None = None
    textbook: bool = False
    distance: str | None = None


@dataclass(repr=False, eq=False)
class ICA(Projection):
    """FastICA after PCA whitening. With the default distance, cosine, the vectors have unit length."""

    _method = "ica"

    n_components: float | None = None
    distance: str | None = None
    random_state: Any = 0


@dataclass(repr=False, eq=False)
class Prototypes(ClassifierMixin, Stage):  # type: ignore[misc]
    """Classifies by the nearest of a few vectors for each identity, which k-means and LVQ1 place."""

    n_prototypes: int = 2
    random_state: Any = 0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Prototypes:
        rows, y = self._checked(X, y)
        check_classification_targets(y)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        own = {"method": "prototypes", "prototypes": self.n_prototypes, "seed": _seed(self.random_state)}
        self.model_ = train(rows, numbers, norm="none", **own, **self._running())
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        rows, count = self._checked(X, reset=False), len(self.classes_)
        # Only the gallery's identities count: each stands for its prototypes.
        distances = self.model_.distances(rows, np.zeros((count, rows.shape[1])), np.arange(count), **self._running())
        return self.classes_[distances.argmin(1)]
