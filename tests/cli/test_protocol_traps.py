"""Data on which a careless evaluator reports a wrong number."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from program import QUICK, failure, gaussid, result, write_table


def features(name, rows):
    """Rows of (position on a line, identity, camera)."""
    np.save(f"{name}.npy", np.array([[row[0], 0] for row in rows], np.float32))
    write_table(f"{name}.csv", ["identity", "camera"], [row[1:] for row in rows])
    return f"{name}.npy"


def scored(queries, gallery):
    return result("evaluate", features("q", queries), features("g", gallery))


def test_a_query_without_a_match_is_counted_and_left_out():
    outcome = scored([(0, "a", 1), (5, "z", 1)], [(1, "b", 2), (2, "a", 2)])
    assert (outcome["queries"], outcome["queries_without_match"], outcome["rank1"], outcome["mAP"]) == (1, 1, 0, 0.5)
    assert "no query has a true match" in failure("evaluate", features("q", [(0, "z", 1)]), "g.npy")


def test_a_gallery_smaller_than_rank_20():
    outcome = scored([(0, "a", 1)], [(1, "b", 2), (2, "c", 2), (3, "a", 2)])
    assert (outcome["cmc"], outcome["rank5"], outcome["rank20"]) == ([0, 0, 1], 1, 1)


@pytest.mark.parametrize(("order", "rank1"), [("ab", 1), ("ba", 0)])
def test_ties_keep_the_gallerys_order(order, rank1):
    assert scored([(0, "a", 1)], [(1, order[0], 2), (-1, order[1], 2)])["rank1"] == rank1


@pytest.mark.parametrize("camera", ["", 1])
def test_no_cameras_or_one_keep_an_identitys_other_images(camera):
    outcome = scored([(0, "a", camera)], [(1, "b", camera), (2, "a", camera)])
    assert outcome["mAP"] == 0.5
    assert "each image is its own camera" in outcome["notes"][0]


def test_an_identity_in_both_training_and_test_is_told(figures):
    rows = [
        (path, path.name[:4], path.parent.name, "train" if path.stem.endswith("_0") else "test")
        for path in sorted(figures.glob("*/*.jpg"))
    ]
    outcome = result("run", write_table("list.csv", ["path", "identity", "camera", "split"], rows), *QUICK)
    assert any("also in the training part" in note for note in outcome["notes"])


def test_an_image_that_both_trains_and_queries_is_refused(figures):
    gaussid("run", figures, *QUICK, "--trials", 1, "--save-splits", "splits.json")
    (split,) = json.loads(Path("splits.json").read_text())
    split["train"].append(split["query"][0])
    Path("splits.json").write_text(json.dumps([split]))
    assert "both trains on and queries with" in failure("run", figures, *QUICK, "--splits", "splits.json")


def test_a_copy_of_a_query_in_the_gallery_is_told(own_figures):
    shutil.copy(own_figures / "cam_a/0001_0.jpg", own_figures / "cam_b/0001_copy.jpg")
    outcome = result("evaluate", own_figures / "cam_a", own_figures / "cam_b", *QUICK)
    assert any("0001_0.jpg" in note and "0001_copy.jpg" in note for note in outcome["notes"])


@pytest.mark.parametrize("method", ["xqda", "pca", "fisher", "ica", "prototypes"])
def test_duplicate_training_images_change_little(figures, own_figures, method):
    for path in list(own_figures.glob("*/*.jpg")):
        shutil.copy(path, path.with_stem(path.stem + "_copy"))
    outcomes = []
    for training in (figures, own_figures):
        gaussid("train", training, *QUICK, "--method", method, "-o", "model")
        outcomes.append(result("evaluate", figures / "cam_a", figures / "cam_b", "--model", "model")["mAP"])
    assert outcomes[1] == pytest.approx(outcomes[0], abs=1e-6 if method in ("pca", "ica") else 0.05)


def test_prototypes_are_not_misled_by_training_identities_that_are_numbered_apart(figures):
    recipe = ("--descriptor", "pixels", "--method", "prototypes")
    direct = result("run", figures, *recipe, "--train-per-identity", 3, "--save-splits", "splits.json")
    (split,) = json.loads(Path("splits.json").read_text())
    split["train"] = [[path, identity % 24 + 1, camera] for path, identity, camera in split["train"]]
    Path("apart.json").write_text(json.dumps([split]))
    for file in ("splits.json", "apart.json"):
        assert result("run", figures, *recipe, "--splits", file)["mAP"] == direct["mAP"]


@pytest.mark.parametrize(
    "other", [("--crop", "--size", "128x64"), ("--size", "16x16"), ("--lbp-points", 4), ("--mirror",)]
)
def test_features_and_a_model_from_different_settings(figures, other):
    lbp = ("--descriptor", "lbp", "--lbp-cells", 2)
    gaussid("train", figures, *lbp, "--method", "pca", "-o", "model")
    gaussid("extract", figures, *lbp, *other, "-o", "rows")
    assert other[0][2:].replace("-", "_") in failure("evaluate", "rows", "rows", "--model", "model")
