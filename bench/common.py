"""What the benchmark scripts share: running gaussid, timing the oracle, and printing a figure beside its target."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests/oracle"))
import oracle as oracle  # noqa: E402

Array = NDArray[Any]
T = TypeVar("T")
PROGRAM = os.environ.get("GAUSSID", str(ROOT / "build/bin/gaussid"))
CORES = len(os.sched_getaffinity(0))


@dataclass
class Finished:
    output: Any
    seconds: float
    peak_gib: float


def measure(*command: object) -> Finished:
    """Runs a command that prints JSON. GNU time gives its peak memory: a child of Python would inherit Python's."""
    with tempfile.NamedTemporaryFile("r") as peak:
        timer = ["/usr/bin/time", "-f", "%M", "-o", peak.name] if Path("/usr/bin/time").exists() else []
        seconds, output = timed(lambda: subprocess.check_output([*timer, *map(str, command)]))
        return Finished(json.loads(output), seconds, float(peak.read() or "nan") / 2**20)


def gaussid(*words: object) -> Finished:
    return measure(PROGRAM, *words, "--json")


def library_call(name: str, **inputs: Array) -> tuple[float, Array, float]:
    """The seconds, result and peak GiB of a call in time_call.cpp."""
    with tempfile.TemporaryDirectory() as folder:
        for key, values in inputs.items():
            np.save(f"{folder}/{key}.npy", values.reshape(len(values), -1).astype(np.float32))
        done = measure(Path(PROGRAM).with_name("gaussid_time_call"), name, folder)
        return done.output, np.load(f"{folder}/result.npy"), done.peak_gib


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def on_cores(function: Callable[..., T], tasks: Sequence[tuple[Any, ...]]) -> tuple[float, list[T]]:
    """Runs each task in its own process with one BLAS thread. Returns the slowest's seconds, and the results."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(len(tasks), get_context("spawn")) as pool:
        done = list(pool.map(_timed_call, [function] * len(tasks), tasks))
    del os.environ["OPENBLAS_NUM_THREADS"]
    return max(seconds for seconds, _ in done), [result for _, result in done]


def _timed_call(function: Callable[..., T], arguments: tuple[Any, ...]) -> tuple[float, T]:
    return timed(lambda: function(*arguments))


def oracle_rows(paths: Sequence[str], descriptor: str = "gog") -> Array:
    def row(image: Array) -> Array:
        halves = ("gog", "zoz") if descriptor == "hgd" else (descriptor,)
        return np.concatenate([block.ravel() for half in halves for block in oracle.describe(image, half)])

    return np.stack([row(oracle.load(path)) for path in paths])


def image_paths(folder: Path) -> list[str]:
    return sorted(str(p) for p in folder.resolve().rglob("*") if p.suffix.lower() in (".bmp", ".jpg", ".jpeg", ".png"))


def write_list(file: Path, paths: Sequence[str], count: int) -> Path:
    """A CSV of that many images, going round the paths as often as it takes."""
    file.write_text("path\n" + "".join(f'"{paths[i % len(paths)]}"\n' for i in range(count)))
    return file


def require_close(what: str, values: Array, expected: Array, tolerance: float) -> None:
    error = np.linalg.norm(values.ravel() - expected.ravel()) / np.linalg.norm(expected)
    if not error <= tolerance:
        sys.exit(f"{what} differs by {error:.1e}, so its time would mean nothing")


def show(name: str, value: float, unit: str = "x", *, least: float | None = None, most: float | None = None) -> None:
    target = f"at least {least:g}" if least else f"at most {most:g}" if most else ""
    missed = (least and value < least) or (most and value > most)
    print(f"{name:<58}{value:>12,.2f} {unit:<10}{target}{'  MISSED' if missed else ''}", flush=True)
