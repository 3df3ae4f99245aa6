"""Verification and open-set identification, against pyeer and against counting."""

import numpy as np
import pytest
from program import failure, gaussid, labels_of, read_table, result, write_table
from pyeer.eer_stats import calculate_roc, get_eer_values


def save_side(name, vectors, identities, cameras):
    np.save(f"{name}.npy", vectors.astype(np.float32))
    write_table(f"{name}.csv", ["identity", "camera"], zip(identities, cameras))


def problem(seed, spread, strangers=0):
    """Whole-numbered vectors, whose distances are exact; a small spread gives many ties."""
    rng = np.random.default_rng(seed)
    centers = rng.integers(-spread, spread + 1, (12 + strangers, 4))
    asking, enrolled = np.arange(3 * len(centers)) % len(centers), np.arange(60) % 12
    query, gallery = (centers[who] + rng.integers(-spread, spread + 1, (len(who), 4)) for who in (asking, enrolled))
    enrolled[:3] = -1
    query_cameras, gallery_cameras = np.zeros(len(asking), int), np.arange(60) // 12 % 3
    save_side("query", query, asking, query_cameras)
    save_side("gallery", gallery, enrolled, gallery_cameras)
    distances = np.sqrt(((query[:, None] - gallery) ** 2).sum(-1).astype(np.float32))
    same = asking[:, None] == enrolled
    kept = (enrolled != -1) & ~(same & (query_cameras[:, None] == gallery_cameras))
    return distances, same & kept, ~same & kept


@pytest.mark.parametrize("spread", [1, 2, 5, 100])
@pytest.mark.parametrize("seed", range(3))
def test_rates_agree_with_pyeer_and_with_counting(seed, spread):
    distances, genuine, impostor = problem(seed, spread, strangers=seed)
    genuine, impostor = distances[genuine], distances[impostor]
    threshold = np.median(genuine)
    outcome = result("evaluate", "query.npy", "gallery.npy", "--threshold", threshold)
    thresholds, far, frr = calculate_roc(genuine, impostor, ds_scores=True)
    index, _, _, eer = get_eer_values(far, frr)
    verification, roc = outcome["verification"], outcome["roc"]
    assert outcome["eer"] == pytest.approx(eer, abs=1e-12)
    assert verification["eer_threshold"] == thresholds[index]
    assert (verification["genuine_pairs"], verification["impostor_pairs"]) == (len(genuine), len(impostor))
    assert [point["target"] for point in verification["at_far"]] == [0.1, 0.01, 0.001]
    for point in verification["at_far"]:
        assert point["gar"] == pytest.approx(max(1 - frr[far <= point["target"]], default=0))
    curve = [dict(zip(roc, point)) for point in zip(*roc.values())]
    for point in [*curve, *verification["at_far"], verification["at_threshold"]]:
        limit = np.float32(point["threshold"])
        assert (point["far"], point["gar"]) == pytest.approx(((impostor <= limit).mean(), (genuine <= limit).mean()))
    assert (roc["far"][0], roc["far"][-1], roc["gar"][-1]) == (0, 1, 1)
    assert (outcome["open_set"] is None) == (seed == 0)


def test_open_set_counts_probes_found_at_rank_one():
    distances, genuine, impostor = problem(0, 100, strangers=7)
    distances[~genuine & ~impostor] = np.inf
    enrolled, nearest = genuine.any(1), distances.min(1)
    found = genuine[np.arange(len(distances)), distances.argmin(1)]
    outcome = result("evaluate", "query.npy", "gallery.npy", "--far", "0.5,0,1", "--threshold", 70)
    open_set = outcome["open_set"]
    assert (open_set["enrolled_probes"], open_set["impostor_probes"]) == (36, 21)
    assert [point["far"] for point in open_set["at_far"]] == [10 / 21, 0, 1]
    assert open_set["at_far"][-1]["dir"] == outcome["rank1"]
    for point in [*open_set["at_far"], open_set["at_threshold"]]:
        accepted = nearest <= point["threshold"]
        assert (point["far"], point["dir"]) == (accepted[~enrolled].mean(), (accepted & found)[enrolled].mean())


def test_a_printed_threshold_gives_the_printed_rates():
    problem(1, 100)
    lines = gaussid("evaluate", "query.npy", "gallery.npy").stdout.splitlines()
    row = next(line for line in lines if line.startswith("FAR up to 10%")).split()[-4:]
    lines = gaussid("evaluate", "query.npy", "gallery.npy", "--threshold", row[-1]).stdout.splitlines()
    assert next(line for line in lines if line.startswith("at the threshold")).split()[-4:] == row


def test_a_gallery_of_one_identity_has_no_error_rates():
    save_side("query", np.eye(2), [1, 1], [1, 1])
    save_side("gallery", np.eye(2), [1, 1], [2, 2])
    outcome = result("evaluate", "query.npy", "gallery.npy")
    assert (outcome["rank1"], outcome["eer"], outcome["roc"]) == (1, None, None)


@pytest.mark.parametrize("option", [("--far", "10"), ("--far", "1%"), ("--threshold", "nan")])
def test_invalid_values_are_wrong_usage(option):
    assert option[0] in failure("run", "nowhere", *option, status=2)


@pytest.mark.parametrize("recipe", ["pixels --method pca", "pixels --method 2dpca", "lbp --method none"])
def test_other_methods_rates_are_those_of_their_distances(figures, recipe):
    outcome = result("run", figures, "--trials", 1, "--descriptor", *recipe.split(), "--save-scores", "saved")
    distances = np.load("saved/distances.npy")
    asking, enrolled = (labels_of(read_table(f"saved/{side}.csv"))[0] for side in ("query", "gallery"))
    same = asking[:, None] == enrolled
    _, far, frr = calculate_roc(distances[same], distances[~same], ds_scores=True)
    assert outcome["eer"] == pytest.approx(get_eer_values(far, frr)[-1], abs=1e-12)


@pytest.mark.parametrize("option", ["--rerank", "--multi-query"])
def test_what_needs_a_euclidean_space_is_refused_without_one(figures, option):
    assert "Euclidean" in failure("run", figures, "--trials", 1, "--descriptor", "lbp", "--method", "none", option)
