"""`gaussid extract` on the CPU, with start-up, decoding and writing, against the NumPy oracle on the same core."""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from common import CORES, gaussid, image_paths, on_cores, oracle_rows, require_close, show, write_list

IMAGES, ORACLE_IMAGES = 3000, 30
TARGETS = {"avx512": 70, "avx2": 40}


def compare(paths: list[str], scratch: Path) -> None:
    listed, out = write_list(scratch / "images.csv", paths, IMAGES), scratch / "features"
    cores = sorted(os.sched_getaffinity(0))
    *narrower, widest = gaussid("info").output["instruction_sets"]

    def seconds_per_image(threads: int, *options: str) -> float:
        os.sched_setaffinity(0, cores[:threads])
        words = ("extract", listed, "-o", out, "--device", "cpu", "--threads", threads, *options)
        return min(gaussid(*words).seconds for _ in range(2)) / IMAGES

    for descriptor in ("gog", "zoz", "hgd", "coc"):
        ours = seconds_per_image(1, "--descriptor", descriptor)
        seconds, (expected,) = on_cores(oracle_rows, [(paths[:ORACLE_IMAGES], descriptor)])
        require_close(descriptor, np.load(out / "features.npy", "r")[: len(expected)], expected, 1e-3)
        theirs = seconds / len(expected)
        target = TARGETS.get(widest, 30) if descriptor == "gog" else 30
        show(f"{descriptor}, one thread, {widest}, over the oracle", theirs / ours, least=target)
        if descriptor != "gog":
            continue
        for name in narrower:
            show(f"gog, one thread, {name}", theirs / seconds_per_image(1, "--isa", name), least=TARGETS.get(name))
        if CORES > 1:
            show("gog, two threads over one", ours / seconds_per_image(2), least=1.8)
        latency = min(gaussid("extract", paths[0], "-o", out).seconds for _ in range(10))
        show("gog, one image with start-up, over the oracle's call", theirs / latency)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="?", type=Path, help="a folder of images; default: generated ones")
    images = parser.parse_args().images
    print(gaussid("info").output["hardware"])
    with tempfile.TemporaryDirectory() as folder:
        if images is None:
            images = Path(folder, "synthetic")
            gaussid("synthesize", "-o", images)
        compare(image_paths(images), Path(folder))


if __name__ == "__main__":
    main()
