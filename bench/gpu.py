"""The tuned path against the exact path and PyTorch, from host memory to host memory. With --device cpu, a dry run."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
import torch_gog
from common import Array, gaussid, image_paths, oracle, oracle_rows, require_close, show, timed, write_list

MARKET_IMAGES = 36_036


def torch_rate(images: Array, expected: Array, device: str) -> float:
    def describe(batch: Array) -> Array:
        return torch_gog.describe(torch.from_numpy(batch).to(device)).cpu().numpy()

    require_close("PyTorch", describe(images[: len(expected)]), expected, 1e-3)
    batches = [images[np.arange(size) % len(images)] for size in ((64, 512) if device == "cuda" else (16,))]
    return max(len(batch) / timed(lambda batch=batch: describe(batch))[0] for batch in batches * 2)  # type: ignore[misc]


def compare(device: str, scratch: Path) -> None:
    gaussid("synthesize", "-o", scratch / "images")
    paths = image_paths(scratch / "images")
    expected = oracle_rows(paths[:4])
    for precision, tolerance in (("single", 1e-3), ("double", 1e-6)):
        gaussid("extract", *paths[:4], "-o", scratch / "out", "--device", device, "--precision", precision)
        require_close(precision, np.load(scratch / "out/features.npy"), expected, tolerance)

    report = gaussid("bench", "--device", device).output
    print(report["hardware"])

    def best(stage: str, precision: str) -> float:
        return max(r["images_per_second"] for r in report["rates"] if r["stage"] == stage and precision in r["way"])

    def target(value: float) -> float | None:
        return value if device == "cuda" else None

    tuned, exact = best("memory to memory", "single"), best("memory to memory", "double")
    pytorch = torch_rate(np.stack([oracle.load(path) for path in paths]), expected, device)
    show("the tuned path", tuned, "images/s", least=target(300_000))
    if device == "cuda":
        show("the tuned path, from device to device", best("device to device", "single"), "images/s")
    show("the exact path", exact, "images/s")
    show("PyTorch", pytorch, "images/s")
    show("the tuned path over the faster baseline", tuned / max(exact, pytorch), least=target(20))
    show("JPEG files to compact vectors", best("files to compact vectors", "single"), "images/s", least=target(150_000))

    count = MARKET_IMAGES if device == "cuda" else 1000
    gaussid("train", scratch / "images", "-o", scratch / "model", "--device", device)
    listed = write_list(scratch / "list.csv", paths, count)
    done = gaussid("extract", listed, "--model", scratch / "model", "-o", scratch / "out", "--device", device)
    show(f"{count:,} files to compact vectors, with start-up", done.seconds, "s", most=target(2))
    if device == "cuda":
        gaussid("synthesize", "-o", scratch / "large", "--identities", 1500, "--shots", 9)
        done = gaussid("run", scratch / "large", "--trials", 1, "--device", device)
        show("a whole run with 13,500 training and 13,500 test images", done.seconds, "s", most=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    with tempfile.TemporaryDirectory() as folder:
        compare(parser.parse_args().device, Path(folder))


if __name__ == "__main__":
    main()
