"""Training plus prediction against OpenCV's face module and scikit-learn: faces.py ORL [TIMES]

Both sides start from gray images in memory, and end with each probe's identity. The generated set has TIMES (25) as
many identities. A slow peer predicts 100 probes, and that time is scaled to all of them.
A peer that has taken twice as long as the target allows is stopped, and the ratio is then a lower bound.
"""

from __future__ import annotations

import multiprocessing
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import gaussid
import numpy as np
from common import Array, show, timed
from scipy import ndimage
from sklearn.decomposition import PCA, FastICA
from sklearn.neighbors import KNeighborsClassifier

SLOW_PROBES = 100
COMPONENTS = 80


@dataclass
class Faces:
    gallery: Array
    probes: Array
    labels: Array  # Of either.


def read_orl(folder: Path) -> Array:
    return np.array([[cv2.imread(str(folder / f"s{s}/{i}.pgm"), 0) for i in range(1, 11)] for s in range(1, 41)])


def generated(orl: Array, times: int) -> Array:
    """New persons: each of ORL's under a smooth warp and shading of their own, with fresh noise in every image."""
    random = np.random.default_rng(0)
    y, x = np.indices(orl.shape[2:], np.float32)

    def smooth(size: float) -> Array:
        field = ndimage.gaussian_filter(random.normal(size=y.shape), 10)
        return np.asarray(size * field / field.std(), np.float32)

    persons = []
    for images in np.concatenate([orl] * times):
        across, down, shading = x + smooth(3), y + smooth(3), smooth(12)
        warped = [cv2.remap(image, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT) for image in images]
        persons.append(np.clip(warped + shading + random.normal(0, 3, images.shape), 0, 255).astype(np.uint8))
    return np.array(persons)


def split(persons: Array) -> Faces:
    shape = (-1, *persons.shape[2:])
    labels = np.arange(len(persons), dtype=np.int32).repeat(5)
    return Faces(persons[:, :5].reshape(shape), persons[:, 5:].reshape(shape), labels)


def ours(faces: Faces, **options: Any) -> tuple[float, Array]:
    def identify() -> Array:
        model = gaussid.train(faces.gallery, faces.labels, **options)
        return faces.labels[model.distances(model.embed(faces.probes), model.embed(faces.gallery)).argmin(1)]

    return timed(identify)


def opencv(faces: Faces, name: str, *options: int) -> tuple[float, Array]:
    recognizer = getattr(cv2.face, f"{name}FaceRecognizer_create")(*options)
    training, _ = timed(lambda: recognizer.train(list(faces.gallery), faces.labels))
    probes = faces.probes[:SLOW_PROBES] if len(faces.probes) > 2 * SLOW_PROBES else faces.probes
    predicting, found = timed(lambda: np.array([recognizer.predict(probe)[0] for probe in probes]))
    return training + predicting * len(faces.probes) / len(probes), found


def scikit_learn(faces: Faces, method: Any, metric: str) -> tuple[float, Array]:
    def identify() -> Array:
        gallery, probes = (part.reshape(len(part), -1).astype(np.float32) for part in (faces.gallery, faces.probes))
        nearest = KNeighborsClassifier(1, metric=metric).fit(method.fit_transform(gallery), faces.labels)
        return np.asarray(nearest.predict(method.transform(probes)))

    return timed(identify)


def within(seconds: float, peer: Callable[[], tuple[float, Array]]) -> tuple[float, Array] | None:
    """Runs the peer in a process of its own, and gives up on it after that long."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(int)  # Its start-up does not count.
        try:
            return pool.apply_async(peer).get(seconds)
        except multiprocessing.TimeoutError:
            return None


def compare(faces: Faces, chosen: list[str]) -> None:
    pca = {"descriptor": "pixels", "method": "pca", "components": COMPONENTS}
    rivals: dict[str, tuple[dict[str, Any], Callable[[], tuple[float, Array]], int]] = {
        "Eigenfaces": (pca, partial(opencv, faces, "Eigen", COMPONENTS), 5),
        "Fisherfaces": (
            {"descriptor": "pixels", "method": "fisher"},
            partial(opencv, faces, "Fisher"),
            5,
        ),
        "LBPH": (
            {"descriptor": "lbp", "lbp_cells": 8, "method": "none"},
            partial(opencv, faces, "LBPH"),
            5,
        ),
        "PCA": (pca, partial(scikit_learn, faces, PCA(COMPONENTS, random_state=0), "euclidean"), 2),
        "ICA": (
            pca | {"method": "ica"},
            partial(scikit_learn, faces, FastICA(COMPONENTS, random_state=0), "cosine"),
            2,
        ),
    }
    small = len(faces.gallery) <= 2 * SLOW_PROBES
    for name, (options, peer, target) in rivals.items():
        if chosen and name not in chosen:
            continue
        own, found = min((ours(faces, **options) for _ in range(5 if small else 1)), key=lambda run: run[0])
        patience = max(2 * target * own, 10)
        theirs = min((peer() for _ in range(3)), key=lambda run: run[0]) if small else within(patience, peer)
        label = f"{name}, {len(faces.gallery)} images, {own:.3f} s"
        if theirs is None:
            show(f"{label}, peer stopped", patience / own, "x or more", least=target)
            continue
        right = [100 * np.mean(f[: len(theirs[1])] == faces.labels[: len(theirs[1])]) for f in (found, theirs[1])]
        show(f"{label}, rank-1 {right[0]:.1f} to {right[1]:.1f}", theirs[0] / own, least=target)


def main() -> None:
    warnings.simplefilter("ignore")
    orl, times = read_orl(Path(sys.argv[1])), int(sys.argv[2]) if len(sys.argv) > 2 else 25
    compare(split(orl), sys.argv[3:])
    if times > 1:
        compare(split(generated(orl, times)), sys.argv[3:])


if __name__ == "__main__":
    main()
