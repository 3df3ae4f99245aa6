"""The SPD geometry against pyRiemann, and fitting I-L2 against the oracle. Each peer gets a process on every core."""

from __future__ import annotations

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
from common import CORES, Array, gaussid, image_paths, library_call, on_cores, oracle, require_close, show, write_list

with warnings.catch_warnings(action="ignore"):
    from pyriemann.utils.base import logm
    from pyriemann.utils.mean import mean_riemann

IMAGES = 632


def covariances(n: int) -> Array:
    rng = np.random.default_rng(0)
    samples = rng.standard_normal((max(64_000 // n, 1), n, 4 * n)) * np.geomspace(1, 5, n)[:, None]
    return (samples @ samples.transpose(0, 2, 1) / (4 * n)).astype(np.float32)


def quiet_mean(matrices: Array) -> Array:
    with warnings.catch_warnings(action="ignore"):
        return mean_riemann(matrices)


def against_pyriemann() -> None:
    for n in (8, 32, 64):
        matrices = covariances(n)
        for precision, target in (("float32", 10), ("float64", 2)):
            for name, function in (("logm", logm), ("mean", quiet_mean)):
                # Every process does the whole job, so the peer's time is one job's share.
                theirs, results = on_cores(function, [(matrices.astype(precision),)] * CORES)
                ours, result, _ = library_call(f"{name}_{precision}", matrices=matrices)
                require_close(name, result, results[0], 1e-4)
                show(f"{name}, n = {n}, {precision}, over pyRiemann", theirs / CORES / ours, least=target)


def twenty_iterations(blocks: list[Array]) -> list[Array]:
    return [oracle.karcher_mean(block, tolerance=0, limit=20) for block in blocks]


def against_the_oracle(images: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if images is None:
            images = Path(folder, "synthetic")
            gaussid("synthesize", "-o", images, "--identities", IMAGES // 2)
        gaussid("extract", write_list(Path(folder, "list.csv"), image_paths(images), IMAGES), "-o", f"{folder}/out")
        features = np.load(f"{folder}/out/features.npy")
    blocks = [block.reshape(IMAGES, 7, -1).astype(float) for block in np.split(features, 7567 * np.arange(1, 4), 1)]
    strips = [block[:, [s]] for block in blocks for s in range(7)]
    workers = min(CORES, len(strips))
    theirs, poles = on_cores(twenty_iterations, [(strips[i::workers],) for i in range(workers)])
    ours, normalized, _ = library_call("fit_i_l2", features=features)
    first_block = np.concatenate([poles[s % workers][s // workers] for s in range(7)])
    require_close("I-L2", normalized[:20, :7567], oracle.intrinsic_l2(first_block, blocks[0][:20]), 1e-3)
    show("fitting I-L2, over twenty of the oracle's iterations", theirs / ours, least=20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="?", type=Path, help="a folder of images; default: generated ones")
    images = parser.parse_args().images
    print(gaussid("info").output["hardware"])
    against_pyriemann()
    against_the_oracle(images)


if __name__ == "__main__":
    main()
