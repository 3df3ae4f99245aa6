"""The program's commands as functions, which return what `--json` prints."""

import json
from typing import Any

from ._errors import Error
from ._native import Path, core, words


def command(name: str, /, *inputs: Path, **options: Any) -> dict[str, Any]:
    """Runs any command in this process: `command("extract", "images", output="features", shard=(0, 4))`.

    Where the program would exit with status 3, the result's "skipped" is above 0 and each image is named in a warning.
    """
    output, failure = core.execute([*name.split(), "--json", *words(options), *(["--", *inputs] if inputs else [])])
    if failure:
        raise Error(f"{failure}\n{output.decode()}")
    return json.loads(output)


def run(*dataset: Path, **options: Any) -> dict[str, Any]:
    """Extracts, learns on the training part, and scores the test part."""
    return command("run", *dataset, **options)


def study(*dataset: Path, **options: Any) -> dict[str, Any]:
    """Reruns the paper's experiments."""
    return command("study", *dataset, **options)


def enroll(gallery: Path, /, *inputs: Path, **options: Any) -> dict[str, Any]:
    """Adds images to a gallery file. A new one takes the file of a `model`."""
    return command("enroll", gallery, *inputs, **options)


def search(gallery: Path, /, *inputs: Path, **options: Any) -> dict[str, Any]:
    """Finds the nearest images in a gallery file. For many searches, load it once as a Gallery."""
    return command("search", gallery, *inputs, **options)


def bench(*inputs: Path, **options: Any) -> dict[str, Any]:
    """Measures throughput per stage and device."""
    return command("bench", *inputs, **options)


def check(**options: Any) -> dict[str, Any]:
    """Compares every available device with the reference path, and raises Error if one differs."""
    return command("check", **options)


def info(*path: Path, **options: Any) -> dict[str, Any]:
    """The devices and the build, or what a dataset, a model or a gallery holds."""
    return command("info", *path, **options)
