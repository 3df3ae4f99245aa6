"""What users would run in gaussid's place. Each gives its seconds on the inputs that breadth.py has made."""

from __future__ import annotations

import csv
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common import CORES, Array, image_paths, oracle, oracle_rows, timed
from PIL import Image
from scipy import fft
from skimage import feature, filters
from sklearn.decomposition import PCA, FastICA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

COMPONENTS = 40


def gray(path: str) -> Array:
    return np.asarray(Image.open(path).convert("L"))


def lbp(path: str) -> Array:
    codes = feature.local_binary_pattern(gray(path), 8, 1).astype(int)[1:-1, 1:-1]
    cells = [cell for band in np.array_split(codes, 6) for cell in np.array_split(band, 6, 1)]
    return np.concatenate([np.bincount(cell.ravel(), minlength=256) / cell.size for cell in cells])


def gabor_by_fft(shape: tuple[int, ...]) -> Callable[[str], Array]:
    padded = [fft.next_fast_len(side + 96) for side in shape]
    kernels = [
        filters.gabor_kernel(
            0.25 / 2 ** (scale / 2), turn * np.pi / 8, sigma_x=4 * 2 ** (scale / 2), sigma_y=4 * 2 ** (scale / 2)
        )
        for scale, turn in np.ndindex(5, 8)
    ]
    spectra = np.stack([fft.fft2(kernel, padded) for kernel in kernels]).astype(np.complex64)
    return lambda path: np.abs(fft.ifft2(spectra * fft.fft2(gray(path).astype(np.float32), padded))[:, ::8, ::8])


def descriptor(name: str) -> Callable[[], float] | None:
    def seconds() -> float:
        paths = image_paths(Path("images"))
        describers: dict[str, Callable[[str], object]] = {
            "pixels": lambda path: gray(path).astype(np.float32),
            "dct": lambda path: fft.dctn(gray(path).astype(np.float32), norm="ortho"),
            "lbp": lbp,
            "gabor": gabor_by_fft(gray(paths[0]).shape),
        }
        describe: Callable[[str], object] = describers.get(name, lambda path: oracle_rows([path], name))
        some = paths[: 100 if name in describers else 5]
        # As if it scaled perfectly over the cores, and wrote nothing.
        return timed(lambda: [describe(path) for path in some])[0] * len(paths) / len(some) / CORES

    return None if name == "vessels" else seconds


def stored(folder: str) -> tuple[Array, Array, Array]:
    with open(f"{folder}/images.csv") as file:
        labels = np.array([(row["identity"], row["camera"]) for row in csv.DictReader(file)], int)
    return np.load(f"{folder}/features.npy"), labels[:, 0], labels[:, 1]


def two_d_pca(rows: Array) -> object:
    lines = (rows - rows.mean(0)).reshape(-1, 16)
    return np.linalg.eigh(lines.T @ lines)


def method(name: str) -> Callable[[], float] | None:
    fits: dict[str, Callable[[Array, Array, Array], Any]] = {
        "xqda": lambda x, ids, cameras: oracle.xqda(oracle.extrinsic_l2(x, x).astype(float), ids, cameras),
        "pca": lambda x, _, __: PCA(COMPONENTS).fit(x),
        "2dpca": lambda x, _, __: two_d_pca(x),
        "fisher": lambda x, ids, _: LinearDiscriminantAnalysis().fit(x, ids),
        "ica": lambda x, _, __: FastICA(COMPONENTS, random_state=0).fit(x),
    }
    warnings.simplefilter("ignore")
    return (lambda: timed(lambda: fits[name](*stored("pixels")))[0]) if name in fits else None


def ranking() -> float:
    def rank() -> object:
        (q, *query_labels), (g, *gallery_labels) = stored("a"), stored("b")
        return oracle.rank((q * q).sum(1)[:, None] + (g * g).sum(1) - 2 * q @ g.T, *query_labels, *gallery_labels)

    return timed(rank)[0]
