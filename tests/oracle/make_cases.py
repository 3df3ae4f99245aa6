"""Writes the inputs of the C++ tests, and the oracle's answers to them, into a folder."""

import json
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import oracle
import skimage.data
from PIL import Image

DEFAULTS = {
    "descriptor": "gog",
    "color": list(oracle.SPACES),
    "scale_norm": "both",
    "size": [128, 48],
    "patch": 5,
    "stride": 2,
    "strips": 7,
    "epsilon": 1e-3,
    "mirror": False,
}
SMALL = {"size": [32, 14], "strips": 3}
FEW = ["photo", "noise", "dark_stripes", "flat", "black"]


def make_images():
    rng = np.random.default_rng(0)
    astronaut = skimage.data.astronaut()
    rows, cols = np.indices((128, 48))
    images = {
        "photo": astronaut[20:404:3, 130:322:3],
        "noise": rng.integers(0, 256, (128, 48, 3)),
        "dark_stripes": np.where(cols[..., None] % 4 < 2, [3, 3, 3], 0),
        "flat": np.full((128, 48, 3), (200, 30, 30)),
        "black": np.zeros((128, 48, 3)),
        "white": np.full((128, 48, 3), 255),
        "yellow": np.full((128, 48, 3), (255, 255, 0)),
        "bright_stripes": np.where(rows[..., None] % 6 < 3, [255, 0, 255], [0, 255, 40]),
        "noise_128x64": rng.integers(0, 256, (128, 64, 3)),
        "large_photo": astronaut[:, 100:331],
        "wide_photo": skimage.data.chelsea()[::4, ::2],
        "small_photo": astronaut[:310:10, 140:310:10],
        "gray_photo": np.repeat(skimage.data.camera()[50:434:3, 150:294:3, None], 3, -1),
        "one_pixel": np.full((1, 1, 3), (9, 99, 199)),
    }
    if data := os.environ.get("GAUSSID_DATA"):
        for path in sorted(Path(data, "viper/cam_b").glob("*.bmp"))[::160]:
            images[f"viper_{path.stem}"] = np.asarray(Image.open(path).convert("RGB"))
    return {name: image.astype(np.uint8) for name, image in images.items()}


def describe(image, s):
    if s["descriptor"] == "hgd":
        return np.concatenate([describe(image, s | {"descriptor": half}) for half in ("gog", "zoz")])
    image = oracle.resize(image, *s["size"])
    views = [image, image[:, ::-1]] if s["mirror"] else [image]
    with mock.patch.multiple(oracle, PATCH=s["patch"], STRIDE=s["stride"], STRIPS=s["strips"], EPS0=s["epsilon"]):
        blocks = [oracle.describe(view, s["descriptor"], s["color"], s["scale_norm"]) for view in views]
    return np.mean([np.concatenate([block.ravel() for block in view]) for view in blocks], 0)


def descriptor_cases(images):
    """Name, settings and images. The emulation, which is slow, takes the cases marked for it."""
    yield "gog", {}, list(images), False
    yield "gog_emulated", {}, ["photo", "dark_stripes"], True
    yield "gog_patterns", SMALL, ["noise", "flat", "black", "white", "bright_stripes"], True
    for name in ("zoz", "hgd", "coc", "gauss", "zmg", "cov", "mean"):
        yield name, {"descriptor": name}, [*FEW, "white", "bright_stripes"], False
        yield f"{name}_small", SMALL | {"descriptor": name, "color": ["lab", "nrng"]}, FEW[:2], True
    for levels in ("patch", "region", "none"):
        yield f"scale_{levels}", {"descriptor": "hgd", "scale_norm": levels}, FEW, False
        yield f"scale_{levels}_small", SMALL | {"scale_norm": levels, "color": ["hsv"]}, FEW[:3], True
    yield "one_level_unscaled", {"descriptor": "gauss", "scale_norm": "none"}, FEW, False
    yield "size_128x64", {"size": [128, 64]}, ["photo", "noise_128x64"], False
    yield "strips_15", {"strips": 15}, FEW, False
    yield "odd_geometry", {"size": [53, 31], "patch": 7, "stride": 3, "strips": 2, "color": ["rgb"]}, FEW[:2], True
    yield "sparse_patches", {"size": [40, 21], "patch": 3, "stride": 5, "strips": 1, "color": ["lab"]}, FEW[:2], True
    yield "wide", {"size": [12, 75], "stride": 1, "strips": 1, "color": ["nrng"]}, ["wide_photo"], True
    yield "smallest", {"size": [2, 1], "patch": 9, "stride": 1, "strips": 1, "color": ["rgb"]}, ["photo"], True
    yield "large", {"size": [256, 128], "stride": 1, "strips": 3, "color": ["hsv"]}, ["large_photo"], False
    for epsilon in (1e-5, 2.5e-4, 0.1, 5):
        yield f"epsilon_{epsilon}", {"descriptor": "hgd", "epsilon": epsilon}, FEW, False
    yield "mirror", SMALL | {"mirror": True, "color": ["rgb"]}, ["photo"], True


def people(rng, identities, shots, cameras, length):
    """Unit rows in which identity, camera and noise each have their own decaying spectrum."""
    ids = rng.permutation(np.repeat(np.arange(identities), rng.integers(1, shots + 1, identities)))
    cams = rng.integers(0, cameras, len(ids)) if cameras else np.arange(len(ids))
    spread = 1 / np.sqrt(1 + np.arange(length))
    x = (rng.normal(size=(identities, length)) * spread)[ids] + 0.3
    x += (rng.normal(size=(cams.max() + 1, length)) * 0.03)[cams] + rng.normal(size=x.shape) * rng.permutation(spread)
    return (x / np.linalg.norm(x, axis=1, keepdims=True)).astype(np.float32).astype(float), ids, cams


def write_xqda(save):
    shapes = {
        "few_images": (30, 4, 3, 200),
        "many_images": (700, 6, 4, 40),
        "no_cameras": (40, 4, 0, 30),
        "iterated_gram": (330, 5, 3, 1200),
        "iterated_scatters": (400, 5, 2, 850),
    }
    for name, shape in shapes.items():
        x, ids, cams = people(np.random.default_rng(1), *shape)
        save(f"xqda_{name}", x)
        save(f"xqda_{name}_labels", np.stack([ids, cams], 1))
        probes = people(np.random.default_rng(2), 20, 2, 2, x.shape[1])[0]
        save(f"xqda_{name}_probes", probes)
        for solver in ("eig", "svd"):
            w, kernel = oracle.xqda(x, ids, cams, solver=solver)
            # A model holds a square root of M, so it has no part for a negative eigenvalue, which svd can give.
            kernel = oracle.spd_apply(lambda values: np.maximum(values, 0), kernel)
            save(f"xqda_{name}_{solver}", oracle.distances(w, kernel, probes, probes))


def write_normalization(save):
    astronaut = skimage.data.astronaut()
    crops = [astronaut[y : y + 200, x : x + 90] for y in (0, 130, 260) for x in (30, 150, 270, 390)]
    crops.append(np.zeros((8, 8, 3), np.uint8))
    settings = DEFAULTS | {"descriptor": "hgd", "color": ["rgb"], "size": [32, 16], "strips": 1}
    rows = np.stack([describe(crop, settings) for crop in crops]).astype(np.float32).astype(float)
    save("norm_rows", rows)
    blocks = [block[:, None] for block in np.split(rows, [1081], 1)]
    save("norm_e-l2", np.hstack([oracle.extrinsic_l2(b[:9], b) for b in blocks]))
    save("norm_i-l2", np.hstack([oracle.intrinsic_l2(oracle.karcher_mean(b[:9]), b) for b in blocks]))
    save("norm_l2", np.hstack([oracle.extrinsic_l2(0 * b, b) for b in blocks]))


def write_ranking(save):
    x, ids, cams = people(np.random.default_rng(3), 90, 8, 3, 24)
    queries = 60
    squared = ((x[:, None] - x) ** 2).sum(-1)
    save("rank_vectors", x)
    save("rank_reranked", oracle.rerank(squared, queries))
    save("rank_reranked_other", oracle.rerank(squared**2, queries, k1=7, k2=1, mix=0.1))
    ids[queries::17] = -1
    ids[queries + 1 :: 2][:130] = ids[0]
    distances = np.round(squared[:queries, queries:] * 20)
    scores = oracle.rank(distances, ids[:queries], cams[:queries], ids[queries:], cams[queries:])
    save("rank_labels", np.stack([ids, cams], 1))
    save("rank_distances", distances)
    save("rank_scores", [list(scores.values())])


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)

    def save(name, values):
        np.save(folder / f"{name}.npy", np.asarray(values, np.float32))

    images = make_images()
    for name, image in images.items():
        Image.fromarray(image).save(folder / f"{name}.png")
        Image.fromarray(oracle.resize(image)).save(folder / f"{name}.resized.png")
    cases = []
    for name, changes, chosen, emulate in descriptor_cases(images):
        save(name, [describe(images[image], DEFAULTS | changes) for image in chosen])
        cases.append({"name": name, "settings": DEFAULTS | changes, "images": chosen, "emulate": emulate})
    write_xqda(save)
    write_normalization(save)
    write_ranking(save)
    shutil.copytree(Path(__file__).parents[1] / "fuzz/inputs", folder / "fuzz", dirs_exist_ok=True)
    (folder / "descriptors.json").write_text(json.dumps(cases))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
