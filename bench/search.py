"""Exact search of a loaded gallery against Faiss's IndexFlatL2 on the same cores, and one image through the program."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

import faiss
import numpy as np
from common import CORES, PROGRAM, Array, gaussid, measure, show, timed

TOP, QUERIES, SHOTS = 10, 1000, 20


def made_up(rows: int, length: int) -> tuple[Array, Array]:
    """A gallery and queries like XQDA's vectors: identities that differ most in the first directions, and noise."""
    random = np.random.default_rng(0)
    spread = (3 / np.sqrt(1 + np.arange(length) / 8)).astype(np.float32)
    identities = random.standard_normal((max(rows // SHOTS, 1), length), np.float32) * spread
    vectors = random.standard_normal((rows + QUERIES, length), np.float32)
    vectors += identities[random.integers(len(identities), size=len(vectors))]
    return vectors[:rows], vectors[rows:]


def require_same_neighbors(ours: Array, theirs: Array, gallery: Array, queries: Array) -> None:
    """Faiss sums in floats, so it may swap neighbors whose distances are equal to that precision."""
    for query, rank in np.argwhere(ours != theirs):
        a, b = (np.sum((gallery[found[query, rank]].astype(float) - queries[query]) ** 2) for found in (ours, theirs))
        if abs(a - b) > 1e-5 * b:
            sys.exit(f"query {query} has another neighbor at rank {rank + 1}, so the times would mean nothing")


def loaded(rows: int, length: int, scratch: Path) -> None:
    gallery, queries = made_up(rows, length)
    np.save(scratch / "gallery.npy", gallery)
    np.save(scratch / "query.npy", queries)
    ours = measure(Path(PROGRAM).with_name("gaussid_time_search"), scratch).output
    index = faiss.IndexFlatL2(length)
    index.add(gallery)
    for run in ours:
        count = len(run["neighbors"])
        times = [timed(lambda: index.search(queries[:count], TOP)) for _ in range(9 if count == 1 else 2)]  # noqa: B023
        require_same_neighbors(np.array(run["neighbors"]), times[0][1][1], gallery, queries)
        name = f"{rows:,} x {length}, {count:,} at a time"
        show(name, 1e3 * run["seconds"], "ms")
        show(f"{name}, over Faiss", min(seconds for seconds, _ in times) / run["seconds"], least=1)


def through_the_program(rows: int, length: int, scratch: Path) -> None:
    images, model, vectors, gallery = (scratch / name for name in ("images", "model", "vectors", "gallery.db"))
    gaussid("synthesize", "-o", images, "--identities", 2 * length, "--shots", 1)
    gaussid("train", images, "--components", length, "-o", model)
    gaussid("extract", images, "--model", model, "-o", vectors)
    length = np.load(vectors / "features.npy").shape[1]
    # Describing that many images would take long, and the search does not care whose vectors they are.
    np.save(scratch / "gallery.npy", made_up(rows, length)[0])
    names = "".join(f"/data/frames/camera{i % 6}/{i:09}.jpg,{i // SHOTS}\n" for i in range(rows))
    (scratch / "gallery.csv").write_text("path,identity\n" + names)
    filled = measure(Path(PROGRAM).with_name("gaussid_time_search"), scratch, model, gallery)
    show(f"enroll {rows:,} stored vectors of {length}", filled.output, "s")
    runs = [gaussid("search", gallery, next(images.rglob("*.jpg"))) for _ in range(3)]
    show("gaussid search, one image, with start-up and loading", min(run.seconds for run in runs), "s")
    show("its peak memory", runs[0].peak_gib, "GiB")
    show("the gallery's file", gallery.stat().st_size / 2**30, "GiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument(
        "--lengths", type=int, nargs="+", default=[128, 512], help="the first also goes through the program"
    )
    arguments = parser.parse_args()
    faiss.omp_set_num_threads(CORES)
    print(f"{gaussid('info').output['hardware']}; Faiss {faiss.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        for length in arguments.lengths:
            loaded(arguments.rows, length, Path(folder))
        through_the_program(arguments.rows, arguments.lengths[0], Path(folder))


if __name__ == "__main__":
    main()
