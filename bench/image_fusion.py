"""Image fusion from files to files, against Pillow, NumPy and PyWavelets with a process on every core."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pywt
from common import CORES, Array, gaussid, on_cores, require_close, show
from PIL import Image


def by_average(a: Array, b: Array) -> Array:
    return (a + b) / 2


def by_wavelet(a: Array, b: Array) -> Array:
    first, second = (pywt.wavedec2(image, "db2", level=3) for image in (a, b))
    details = [tuple(np.where(abs(p) >= abs(q), p, q) for p, q in zip(*pair)) for pair in zip(first[1:], second[1:])]
    return pywt.waverec2([(first[0] + second[0]) / 2, *details], "db2")[: a.shape[0], : a.shape[1]]


def by_pca(a: Array, b: Array) -> Array:
    vector = abs(np.linalg.eigh(np.cov(a.ravel(), b.ravel(), dtype=np.float32))[1][:, -1])
    weights = vector / vector.sum()
    return weights[0] * a + weights[1] * b


RULES = {"average": by_average, "wavelet": by_wavelet, "pca": by_pca}


def fuse_files(rule: str, pairs: list[tuple[Path, Path]], output: Path) -> None:
    for pair in pairs:
        fused = RULES[rule](*(np.asarray(Image.open(path).convert("F")) for path in pair))
        image = Image.fromarray((fused.clip(0, 255) + 0.5).astype(np.uint8))
        image.save(output / f"{pair[0].stem}.png", compress_level=1)


def generate(visible: Path, thermal: Path) -> None:
    rng = np.random.default_rng(0)
    for folder, mode in ((visible, "RGB"), (thermal, "L")):
        folder.mkdir()
        for number in range(200):
            scene = Image.fromarray(rng.integers(30, 226, (12, 16, 3), np.uint8)).resize((512, 384))
            grainy = np.asarray(scene) + rng.integers(0, 8, (384, 512, 1), np.uint8)
            Image.fromarray(grainy).convert(mode).save(folder / f"{number}.jpg", quality=90)


def compare(visible: Path, thermal: Path, scratch: Path) -> None:
    pairs = [(visible / path.name, path) for path in sorted(thermal.glob("*.jpg"))]
    for rule in RULES:
        ours, theirs = scratch / rule, scratch / f"{rule}-peer"
        theirs.mkdir()
        peer_seconds, _ = on_cores(fuse_files, [(rule, pairs[i::CORES], theirs) for i in range(CORES)])
        seconds = gaussid("fuse", "images", visible, thermal, "-o", ours, "--rule", rule).seconds
        for path in theirs.iterdir():
            values, expected = (np.asarray(Image.open(file), float) for file in (ours / path.name, path))
            require_close(rule, values, expected, 5e-3)
        show(f"{rule}, from files to files", len(pairs) / seconds, "pairs/s")
        show(f"{rule}, over Pillow, NumPy and PyWavelets", peer_seconds / seconds, least=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roadscene", nargs="?", type=Path, help="the RoadScene dataset; default: generated images")
    roadscene = parser.parse_args().roadscene
    print(gaussid("info").output["hardware"])
    with tempfile.TemporaryDirectory() as folder:
        visible, thermal = (Path(roadscene or folder, name) for name in ("crop_LR_visible", "cropinfrared"))
        if roadscene is None:
            generate(visible, thermal)
        compare(visible, thermal, Path(folder))


if __name__ == "__main__":
    main()
