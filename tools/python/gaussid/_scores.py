import json
import os
from typing import Any

from ._arrays import ArrayLike, Floats, labels, matrix, placed_like
from ._inputs import feature_dataset
from ._native import core, parse


def _labeled(side: Any, name: str, ids: ArrayLike, cameras: ArrayLike, paths: ArrayLike) -> Any:
    side.name = f"the {name} array"
    side.identities = labels(ids, len(side), f"{name}_ids")
    if cameras is not None:
        side.cameras = labels(cameras, len(side), f"{name}_cameras")
    if paths is not None:
        side.paths = list(map(os.path.abspath, labels(paths, len(side), f"{name}_paths")))
    return side


def evaluate(
    distances: ArrayLike,
    query_ids: ArrayLike,
    gallery_ids: ArrayLike,
    query_cameras: ArrayLike = None,
    gallery_cameras: ArrayLike = None,
    *,
    query_paths: ArrayLike = None,
    gallery_paths: ArrayLike = None,
    **options: Any,
) -> dict[str, Any]:
    """Scores a query x gallery matrix by Market-1501's rules, and returns the keys of `gaussid evaluate --json`.

    Junk (identity -1), and images with both the query's identity and its camera, are dropped. Without cameras, or
    with only one, each image is its own camera. The paths tell which images are one and the same, and give a
    `report` its pictures.
    """
    values = matrix(distances, "distances")
    queries = _labeled(core.Dataset.numbered("query ", len(values)), "query", query_ids, query_cameras, query_paths)
    gallery = _labeled(
        core.Dataset.numbered("gallery ", values.shape[1]), "gallery", gallery_ids, gallery_cameras, gallery_paths
    )
    return json.loads(core.score_matrix(values, queries, gallery, parse(options, "matching", "results")))


def evaluate_features(
    q: ArrayLike,
    g: ArrayLike,
    query_ids: ArrayLike,
    gallery_ids: ArrayLike,
    query_cameras: ArrayLike = None,
    gallery_cameras: ArrayLike = None,
    distance: str = "euclidean",
    rerank: bool = False,
    *,
    query_paths: ArrayLike = None,
    gallery_paths: ArrayLike = None,
    multi_query: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """As `evaluate`, from the queries' and the gallery's vectors. The whole distance matrix never exists."""
    queries = _labeled(feature_dataset(q, "the query features"), "query", query_ids, query_cameras, query_paths)
    gallery = _labeled(
        feature_dataset(g, "the gallery features"), "gallery", gallery_ids, gallery_cameras, gallery_paths
    )
    parsed = parse({"distance": distance, "rerank": rerank, **options}, "recipe", "matching", "results")
    return json.loads(core.score_features(queries, gallery, bool(multi_query), parsed))


def rerank(
    q: ArrayLike,
    g: ArrayLike,
    k1: int = 20,
    k2: int = 6,
    mix: float = 0.3,
    *,
    distance: str = "euclidean",
    squared: bool = False,
    device: str | None = None,
    threads: int | None = None,
) -> Floats:
    """Query x gallery distances after k-reciprocal re-ranking. Remove junk first.

    `mix` is the original distance's share. `squared` squares the distances twice, as torchreid's engine does.
    """
    own = {"rerank_k1": k1, "rerank_k2": k2, "rerank_mix": mix, "rerank_squared": squared, "rerank": True}
    parsed = parse({**own, "distance": distance, "device": device, "threads": threads}, "recipe", "matching")
    return placed_like(q, core.rerank(matrix(q, "the query features"), matrix(g, "the gallery features"), parsed))
