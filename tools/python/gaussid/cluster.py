"""Extraction on Ray Data, into shards that every command reads. It needs the extra `gaussid[ray]`."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from ._errors import Error, OptionError
from ._model import Model, load_model
from ._native import Path, core, parse, warn

__all__ = ["extract"]
# The default number of shards depends on the input alone, so that a job can resume on a cluster of another size.
_IMAGES_PER_SHARD, _MOST_SHARDS = 1000, 1024
_PATH_OPTIONS = ("splits", "labels")


def _shard_name(index: int, count: int) -> str:
    return f"part-{index:05}-of-{count:05}"


class _Worker:
    """An actor, which lists the input once and then writes the shards that it is handed."""

    def __init__(
        self, inputs: list[str], output: str, count: int, model: Model | None, options: dict[str, Any]
    ) -> None:
        self.inputs, self.output, self.count, self.options = inputs, output, count, options
        self.model = model and model._native
        self.dataset: Any = None

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[str]]:
        # Here, since Ray would answer a failure in the constructor by starting the actor again.
        options = parse(self.options, "descriptor", "dataset")
        if not os.path.isdir(self.output):
            raise Error(f"{self.output} is missing on {os.uname().nodename}; name a folder that all nodes share")
        self.dataset = self.dataset or core.Dataset.open(self.inputs, options)
        folders = {int(index): os.path.join(self.output, _shard_name(index, self.count)) for index in batch["shard"]}
        return {"result": [self.dataset.write_shard(self.model, f, i, self.count, options) for i, f in folders.items()]}


def _prepare(output: str, count: int) -> None:
    """Readers join all that the folder holds, so it must hold this job's shards alone."""
    os.makedirs(output, exist_ok=True)
    for name in os.listdir(output):
        if not (re.fullmatch(rf"part-\d+-of-{count:05}", name) or name.startswith(".") or name == "lost+found"):
            raise Error(f"{output}: it holds {name}, which is not one of {count} shards; name a new or empty folder")


def extract(
    *inputs: Path,
    output: Path,
    model: Model | Path | None = None,
    shards: int | None = None,
    cores: int | None = None,
    workers: int | None = None,
    skip_finished: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Does what `gaussid extract` does, on the current Ray cluster. All nodes must see the paths alike.

    There is an actor for each GPU, or with `device="cpu"` or no GPU for each group of `cores` cores, unless `workers`
    gives their number. `skip_finished` leaves the shards that an earlier call completed as they are, unchecked.
    Returns the "rows" and the "skipped" unreadable images of the shards that this call wrote, and their own "shards".
    """
    for name, value in (("shards", shards), ("cores", cores), ("workers", workers)):
        if value is not None and value < 1:
            raise OptionError(f"{name} must be at least 1")
    paths, folder = [os.path.abspath(path) for path in inputs], os.path.abspath(output)
    options |= {name: os.path.abspath(options[name]) for name in _PATH_OPTIONS if options.get(name)}
    loaded = model if model is None or isinstance(model, Model) else load_model(model)
    images = len(core.Dataset.open(paths, parse(options, "descriptor", "dataset")))
    count = min(shards or min(-(-images // _IMAGES_PER_SHARD), _MOST_SHARDS), images)
    _prepare(folder, count)
    finished = (i for i in range(count) if os.path.exists(os.path.join(folder, _shard_name(i, count), "meta.json")))
    wanted = sorted(set(range(count)) - set(finished if skip_finished else ()))

    results = []
    if wanted:
        import ray

        tasks = ray.data.from_items([{"shard": index} for index in wanted], override_num_blocks=len(wanted))
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus, cores, places = _share(nodes, options.get("device") != "cpu", cores)
        done = tasks.map_batches(
            _Worker,
            fn_constructor_args=(paths, folder, count, loaded, {"threads": cores, **options}),
            batch_size=1,  # With GPUs, Ray insists on a number.
            compute=ray.data.ActorPoolStrategy(
                size=min(workers or places, len(wanted)), max_tasks_in_flight_per_actor=1
            ),
            num_cpus=cores,
            num_gpus=gpus,
        )
        results = sorted((json.loads(row["result"]) for row in done.take_all()), key=lambda result: result["output"])
    totals = {key: sum(result[key] for result in results) for key in ("rows", "skipped")}
    if totals["skipped"]:
        warn(f"{totals['skipped']} unreadable images were left out; each shard's skipped.csv lists them")
    return {"output": folder, **totals, "shards": results}


def _share(nodes: list[dict[str, float]], may_use_gpus: bool, cores: int | None) -> tuple[int, int, int]:
    """An actor's GPUs and cores, and how many such actors the nodes hold."""
    with_gpus = [node for node in nodes if may_use_gpus and node.get("GPU") and node.get("CPU")]
    sizes = [(int(node["CPU"]), int(node.get("GPU", 0))) for node in with_gpus or nodes if node.get("CPU")]
    # Small groups fit nodes of several sizes, and lose little work with a worker.
    cores = cores or max(1, min((cpus // gpus if with_gpus else min(cpus, 8) for cpus, gpus in sizes), default=1))
    places = sum(min(cpus // cores, gpus) if with_gpus else cpus // cores for cpus, gpus in sizes)
    if sizes and places == 0:
        raise Error(f"no node has {cores} cores for an actor; pass fewer")
    return int(bool(with_gpus)), cores, max(places, 1)
