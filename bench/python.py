"""The Python package against the C++ library on batches of 1,000, and against torchreid, on Market-1501."""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from common import PROGRAM, Array, image_paths, measure, require_close, show, timed
from market import load_module
from PIL import Image

sys.path.append(str(Path(PROGRAM).parents[1] / "python"))
import gaussid

T = TypeVar("T")
BATCH = 1000


def best_of_three(work: Callable[[], T]) -> tuple[float, T]:
    """As time_call.cpp times its calls."""
    return min((timed(work) for _ in range(3)), key=lambda done: done[0])


def against_library(model: gaussid.Model, paths: list[str], distances: Array, labels: list[Array]) -> None:
    pixels = np.stack([np.asarray(Image.open(path).resize((48, 128))) for path in paths[:BATCH]])
    features = gaussid.extract(pixels)
    factors = np.random.default_rng(0).standard_normal((BATCH, 64, 128), np.float32)
    matrices = factors @ factors.swapaxes(1, 2)
    labels = [labels[0][:BATCH], labels[1], labels[2][:BATCH], labels[3]]
    inputs = {
        "pixels": pixels,
        "features": features,
        "matrices": matrices,
        "distances": distances[:BATCH],
        "query_labels": np.stack(labels[::2], 1),
        "gallery_labels": np.stack(labels[1::2], 1),
    }
    calls: dict[str, Callable[[], Array]] = {
        "extract": lambda: gaussid.extract(pixels, device="cpu"),
        "embed_images": lambda: model.embed(pixels, device="cpu"),
        "embed_features": lambda: model.embed(features, device="cpu"),
        "logm_float32": lambda: gaussid.spd.logm(matrices),
        "evaluate": lambda: our_scores(distances[:BATCH], labels),
    }
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model")
        for key, values in inputs.items():
            np.save(f"{folder}/{key}.npy", values.reshape(len(values), -1).astype(np.float32))
        for name, call in calls.items():
            library = measure(Path(PROGRAM).with_name("gaussid_time_call"), name, folder).output
            ours, result = best_of_three(call)
            require_close(name, result, np.load(f"{folder}/result.npy"), 1e-4)
            show(f"{name}, over the C++ library", library / ours, least=0.9)


def our_scores(distances: Array, labels: list[Array]) -> Array:
    scores = gaussid.evaluate(distances, *labels)
    return np.array([scores["rank1"], scores["mAP"]])


def against_torchreid(model: gaussid.Model, query: Array, gallery: Array, labels: list[Array], root: Path) -> None:
    evaluator, reranker = load_module(root, "rank_cy*.so"), load_module(root, "rerank.py")
    distances, *others = (
        np.sqrt(model.distances(a, b)) for a, b in ((query, gallery), (query, query), (gallery, gallery))
    )

    theirs, (cmc, mean_precision) = timed(lambda: evaluator.evaluate_cy(distances, *labels, 50, False))
    ours, scores = best_of_three(lambda: our_scores(distances, labels))
    require_close("CMC and mAP", scores, np.array([cmc[0], mean_precision]), 1e-4)
    show("gaussid.evaluate, over torchreid's Cython evaluator", theirs / ours, least=20)

    theirs, expected = timed(lambda: reranker.re_ranking(distances, *others))
    ours, reranked = best_of_three(lambda: gaussid.rerank(query, gallery, device="cpu"))
    require_close("re-ranking", our_scores(reranked, labels), our_scores(expected, labels), 1e-3)
    show("gaussid.rerank, distances included, over re_ranking alone", theirs / ours, least=20)


def part(model: gaussid.Model, folder: Path) -> tuple[Array, Array, Array]:
    """Vectors, identities and cameras, without junk."""
    listed = gaussid.list_images(folder)
    kept = np.array(listed["identity"], int) != -1
    identities, cameras = (np.array(listed[key], np.int64)[kept] for key in ("identity", "camera"))
    return model.embed(np.array(listed["path"])[kept]), identities, cameras


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("market", type=Path, help="the folder that holds bounding_box_train")
    parser.add_argument("--model", type=Path, help="a default model of it, to save the training")
    parser.add_argument("--torchreid", type=Path, help="an installed torchreid whose Cython evaluator is built")
    arguments = parser.parse_args()
    print(gaussid.info()["hardware"])
    market = arguments.market
    model = gaussid.load_model(arguments.model) if arguments.model else gaussid.train(market / "bounding_box_train")
    queries, gallery = part(model, market / "query"), part(model, market / "bounding_box_test")
    labels = [queries[1], gallery[1], queries[2], gallery[2]]
    against_library(model, image_paths(market / "query"), model.distances(queries[0], gallery[0]), labels)
    if arguments.torchreid:
        against_torchreid(model, queries[0], gallery[0], labels, arguments.torchreid)


if __name__ == "__main__":
    main()
