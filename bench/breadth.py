"""Times every descriptor, method and command through the program, C++ and Python: breadth.py [IMAGES [WORD...]]

The inputs are generated figures: a tenth of IMAGES (1,280), IMAGES, and ten times IMAGES. Words choose rows by name.
The study, which is some forty runs, gets a tenth of each.
A row's gap is the worst of three ratios, each 1 where all is well: its growth from the usual size to ten times that,
over its job's; its slowest interface over its fastest on the large input; and twice its time over its peer's.
The peers are Python that writes no files, so growth and the lead over them are taken through Python.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gaussid
import peers
from common import PROGRAM, measure, timed
from common import gaussid as program

FACE = {"descriptor": "pixels", "size": "32x16"}
OUTPUT = "output"


@dataclass
class Job:
    name: str
    command: str
    inputs: tuple[str, ...]
    options: dict[str, Any] = field(default_factory=dict)
    power: int = 1  # Of the images, that the job grows with.
    peer: Callable[[], float] | None = None  # Its seconds, on the input in the working folder.
    python: Callable[[], object] | None = None  # Default: gaussid.command.
    before: Callable[[], object] = lambda: None  # Untimed.

    def words(self) -> list[str]:
        options = [f"--{key.replace('_', '-')}={value}" for key, value in self.options.items()]
        return [*self.command.split(), *self.inputs, *options]

    def through_program(self) -> float:
        return program(*self.words()).seconds

    def through_cpp(self) -> float:
        return float(measure(Path(PROGRAM).with_name("gaussid_time_command"), *self.words()).output)

    def through_python(self) -> float:
        return timed(self.python or (lambda: gaussid.command(self.command, *self.inputs, **self.options)))[0]


def descriptor_job(name: str) -> Job:
    options = {"descriptor": name, "output": OUTPUT}
    return Job(
        name, "extract", ("images",), options, 1, peers.descriptor(name), lambda: gaussid.extract("images", name)
    )


def method_job(name: str) -> Job:
    counted = {"components": peers.COMPONENTS} if name in ("pca", "ica") else {}
    options = {"method": name, **counted}
    # Every image is compared with every identity's prototypes.
    power = 2 if name == "prototypes" else 1
    return Job(
        name,
        "train",
        ("pixels",),
        options | {"output": OUTPUT},
        power,
        peers.method(name),
        lambda: gaussid.train("pixels", **options),
    )


def figures(images: int) -> dict[str, int]:
    return {"identities": max(images // 8, 4), "shots": 4}


def jobs(images: int) -> list[Job]:
    views, to = ("a", "b"), {"output": OUTPUT}
    descriptors = "gog zoz hgd coc gauss zmg cov mean pixels dct lbp gabor vessels"
    return [
        *map(descriptor_job, descriptors.split()),
        *map(method_job, ["xqda", "pca", "2dpca", "fisher", "ica", "prototypes"]),
        Job("run", "run", ("images",), FACE | {"trials": 1}, 2),
        Job("run --report", "run", ("images",), FACE | {"trials": 1, "report": OUTPUT}, 2),
        Job("evaluate", "evaluate", views, {}, 2, peers.ranking),
        Job("evaluate --rerank", "evaluate", views, {"rerank": "true"}, 2),
        Job("evaluate --scores", "evaluate --scores", ("scores",), {}, 2),
        Job("fuse ranks", "fuse ranks", ("scores", "scores"), to, 2),
        Job("fuse scores", "fuse scores", ("scores", "scores"), to, 2),
        Job("fuse images", "fuse images", ("images/cam_a", "images/cam_b"), to),
        Job("enroll", "enroll", (OUTPUT, "b"), {"model": "model"}),
        Job("search", "search", ("gallery", "a"), {}, 2),
        Job("gallery list", "gallery list", ("gallery",)),
        Job(
            "gallery remove", "gallery remove", (OUTPUT, "images/cam_b"), before=lambda: shutil.copy("gallery", OUTPUT)
        ),
        Job("pictures", "pictures", ("pixels",), to | {"model": "model"}),
        Job("info", "info", ("images",)),
        Job("synthesize", "synthesize", (), to | figures(images)),
        Job("study", "study", ("tenth",), {"size": "32x16", "strips": 1, "trials": 1}, 2),
        Job("check", "check", (), {}, 0),
        Job("bench", "bench", ("images",), {"seconds": 0.01}, 0),
    ]


def prepare(images: int) -> None:
    gaussid.command("synthesize", output="images", **figures(images))
    gaussid.command("synthesize", output="tenth", **figures(images // 10))
    gaussid.command("extract", "images", output="pixels", **FACE)
    gaussid.command("train", "pixels", output="model", method="pca", components=128)
    for view in "ab":
        gaussid.command("extract", f"images/cam_{view}", output=view, model="model")
    gaussid.command("evaluate", "a", "b", save_scores="scores")
    gaussid.enroll("gallery", "b", model="model")


def best_of(work: Callable[[], float], before: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 and sum(times) < 1:
        before()
        times.append(work())
        shutil.rmtree(OUTPUT) if os.path.isdir(OUTPUT) else Path(OUTPUT).unlink(missing_ok=True)
    return min(times)


def main() -> None:
    usual = int(sys.argv[1]) if len(sys.argv) > 1 else 1280
    warnings.simplefilter("ignore", gaussid.Notice)
    seconds: dict[tuple[str, int], list[float]] = {}
    for images in (usual // 10, usual, 10 * usual):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            prepare(images)
            chosen = [job for job in jobs(images) if not sys.argv[2:] or job.name in sys.argv[2:]]
            for job in chosen:
                ways = [job.through_program, job.through_cpp, job.through_python]
                timers = [job.through_python, *([job.peer] if job.peer else [])] if images == usual else ways
                seconds[job.name, images] = [best_of(timer, job.before) for timer in timers]

    rows = []
    for job in chosen:
        small, (own, *peer), large = (seconds[job.name, images] for images in (usual // 10, usual, 10 * usual))
        growth, lead = large[2] / own / 10**job.power, peer[0] / own if peer else None
        gap, cause = max((growth, "growth"), (max(large) / min(large), "interfaces"), (2 / lead if lead else 0, "peer"))
        times = "".join(f"{1e3 * time:9.0f}" for time in (*small, *large))
        rows.append((gap, f"{job.name:<18}{times}{growth:8.2f}{f'{lead:.1f}' if lead else '':>8}{gap:7.2f} {cause}"))
    print(f"{'':<18}{f'ms for {usual // 10} images':>27}{f'ms for {10 * usual} images':>27}")
    print(f"{'':<18}{'      CLI      C++   Python' * 2}  growth  x peer    gap")
    print(*(text for _, text in sorted(rows, reverse=True)), sep="\n")


if __name__ == "__main__":
    main()
