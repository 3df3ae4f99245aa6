"""Market-1501 at full size: the whole run against the oracle's extraction, scoring against torchreid, and scaling."""

from __future__ import annotations

import argparse
import csv
import importlib.util
import resource
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import (
    CORES,
    Array,
    gaussid,
    image_paths,
    library_call,
    on_cores,
    oracle_rows,
    require_close,
    show,
    timed,
    write_list,
)

SAMPLE = 60


def whole_run(market: Path) -> None:
    paths = image_paths(market / "bounding_box_test")
    seconds, _ = on_cores(oracle_rows, [(paths[core::CORES][:SAMPLE],) for core in range(CORES)])
    oracle_seconds = seconds / (SAMPLE * CORES) * gaussid("info", market).output["images"]
    done = gaussid("run", market, "--device", "cpu")
    show("rank-1", 100 * done.output["rank1"], "%")
    show("mAP", 100 * done.output["mAP"], "%")
    show("the whole run, over the oracle's extraction alone", oracle_seconds / done.seconds, least=25)
    show("its peak memory", done.peak_gib, "GiB", most=6)


def load_part(folder: Path) -> tuple[Array, Array]:
    """Vectors and labels, without junk."""
    with open(folder / "images.csv", newline="") as file:
        labels = np.array([(int(row["identity"]), int(row["camera"])) for row in csv.DictReader(file)])
    return np.load(folder / "features.npy")[labels[:, 0] != -1], labels[labels[:, 0] != -1]


def load_module(root: Path, pattern: str) -> Any:
    """One file of torchreid by itself: the package would import PyTorch."""
    file = next(root.rglob(pattern))
    spec = importlib.util.spec_from_file_location(file.name.split(".")[0], file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def against_torchreid(scratch: Path, torchreid: Path) -> None:
    (query, query_labels), (gallery, gallery_labels) = load_part(scratch / "query"), load_part(scratch / "gallery")
    labels = {"query_labels": query_labels, "gallery_labels": gallery_labels}
    evaluator, reranker = load_module(torchreid, "rank_cy*.so"), load_module(torchreid, "rerank.py")

    def plain(a: Array, b: Array) -> Array:
        return np.sqrt(np.maximum((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T, 0))

    def their_scores(distances: Array) -> Array:
        identities, cameras = zip(query_labels.T.copy(), gallery_labels.T.copy())
        cmc, mean_precision = evaluator.evaluate_cy(distances, *identities, *cameras, 50, False)
        return np.array([cmc[0], mean_precision])

    distances = plain(query, gallery)
    theirs, expected = timed(lambda: their_scores(distances))
    ours, scores, _ = library_call("evaluate", distances=distances, **labels)
    require_close("CMC and mAP", scores, expected, 1e-4)
    show("CMC and mAP, over torchreid's Cython evaluator", theirs / ours, least=20)

    others = plain(query, query), plain(gallery, gallery)
    theirs, reranked = timed(lambda: reranker.re_ranking(distances, *others))
    ours, scores, peak = library_call("rerank", query=query, gallery=gallery, **labels)
    require_close("re-ranking", scores, their_scores(reranked), 1e-3)
    show("re-ranking, distances and scores, over re_ranking alone", theirs / ours, least=20)
    show("its memory, under torchreid's", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20 / peak, least=10)


def large_gallery(scratch: Path) -> None:
    gallery, labels = load_part(scratch / "gallery")
    rng = np.random.default_rng(0)
    distractors = rng.standard_normal((520_000 - len(gallery), gallery.shape[1]), np.float32) * gallery.std(0)
    for name, vectors, pairs in (
        ("many", np.vstack([gallery, distractors]), np.pad(labels, ((0, len(distractors)), (0, 0)))),
        ("few", *load_part(scratch / "query")),
    ):
        np.save(scratch / f"{name}.npy", vectors)
        np.savetxt(scratch / f"{name}.csv", pairs, "%d", ",", header="identity,camera", comments="")
    done = gaussid("evaluate", scratch / "few.npy", scratch / "many.npy", "--device", "cpu")
    show("scoring against 520,000 compact vectors", done.peak_gib, "GiB", most=4)


def ten_times_the_images(market: Path, scratch: Path) -> None:
    paths = image_paths(market)
    small, large = (
        gaussid(
            "extract",
            write_list(scratch / "list.csv", paths, count),
            "--model",
            scratch / "model",
            "-o",
            scratch / "out",
        )
        for count in (36_000, 360_000)
    )
    show("360,000 images over 36,000: time", large.seconds / small.seconds, most=10.5)
    show("memory at 36,000", small.peak_gib, "GiB")
    show("memory for each further image", (large.peak_gib - small.peak_gib) * 2**30 / 324_000, "bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("market", type=Path, help="the folder that holds bounding_box_train")
    parser.add_argument("--torchreid", type=Path, help="an installed torchreid whose Cython evaluator is built")
    parser.add_argument("--scaling", action="store_true", help="also extract 360,000 images")
    arguments = parser.parse_args()
    print(gaussid("info").output["hardware"])
    whole_run(arguments.market)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        gaussid("train", arguments.market, "-o", scratch / "model")
        for source, name in (("query", "query"), ("bounding_box_test", "gallery")):
            gaussid("extract", arguments.market / source, "--model", scratch / "model", "-o", scratch / name)
        if arguments.torchreid:
            against_torchreid(scratch, arguments.torchreid)
        large_gallery(scratch)
        if arguments.scaling:
            ten_times_the_images(arguments.market, scratch)


if __name__ == "__main__":
    main()
