import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from program import (
    PROGRAM,
    QUICK,
    failure,
    gaussid,
    labels_of,
    measures,
    oracle,
    oracle_scores,
    read_features,
    result,
    save_picture,
    scores,
    write_table,
)
from safetensors import safe_open

COMMANDS = ("run", "extract", "train", "evaluate", "study", "check", "bench", "info", "synthesize")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_an_example(name):
    assert f"Example:\n  gaussid {name} " in gaussid(name, "--help").stdout


def test_extract_writes_the_oracles_descriptor(figures):
    gaussid("extract", figures / "cam_b", "-o", "out")
    features, rows = read_features("out")
    assert features.shape == (48, 27622)
    assert rows[5] == {"path": str(figures / "cam_b/0003_1.jpg"), "identity": "3", "camera": "2"}
    expected = np.concatenate([block.ravel() for block in oracle.describe(oracle.load(rows[5]["path"]))])
    assert np.linalg.norm(features[5] - expected) < 1e-3 * np.linalg.norm(expected)


def test_run_gives_the_oracles_scores_on_each_saved_split(figures):
    outcome = result("run", figures, *QUICK, "--trials", 3, "--save-splits", "splits.json")
    gaussid("extract", figures, *QUICK, "-o", "all")
    features, rows = read_features("all")
    row_of = {str(Path(row["path"]).relative_to(figures)): i for i, row in enumerate(rows)}
    splits = json.loads(Path("splits.json").read_text())
    for split, got in zip(splits, outcome["per_split"], strict=True):
        parts = []
        for name in ("train", "query", "gallery"):
            paths, identities, cameras = map(np.array, zip(*split[name]))
            parts.append((features[[row_of[path] for path in paths]], identities, cameras))
        assert not set(parts[0][1]) & set(parts[1][1])
        assert (set(parts[1][2]), set(parts[2][2])) == ({1}, {2})
        assert measures(got) == scores(oracle_scores(*parts, blocks=[1081]))
    assert outcome["std"]["mAP"] == pytest.approx(np.std([split["mAP"] for split in outcome["per_split"]], ddof=1))
    assert measures(result("run", figures, *QUICK, "--splits", "splits.json")) == scores(outcome)
    assert measures(result("run", "all", "--splits", "splits.json")) == scores(outcome)


def test_default_splits_are_ten_and_seeded(figures):
    first, again, other = (result("run", figures, *QUICK, *seed) for seed in ([], [], ["--seed", 1]))
    assert first["splits"] == 10
    assert first["per_split"] == again["per_split"] != other["per_split"]
    assert first["cmc"][0] == first["rank1"]
    assert first["seconds"]["total"] >= first["seconds"]["train"] > 0


def test_split_options(figures):
    outcome = result("run", figures, *QUICK, "--trials", 1, "--train-fraction", 0.75, "--query-camera", 2)
    assert outcome["queries"] == 12
    assert "18 of 24 identities train; camera 2 queries" in outcome["protocol"]
    assert "1, 2" in failure("run", figures, "--query-camera", 5)


def test_a_folder_per_identity_has_no_cameras():
    for identity in range(8):
        for shot in range(1, 12):
            save_picture(f"people/person {identity}/{shot}.png", identity, shot)
    outcome = result("run", "people", *QUICK, "--trials", 2)
    assert outcome["queries"] == 4
    assert any("each image is its own camera" in note for note in outcome["notes"])
    result("run", "people", *QUICK, "--train-per-identity", 2, "--save-splits", "splits.json")
    split = json.loads(Path("splits.json").read_text())[0]
    assert [path for path, _, _ in split["gallery"][:3]] == ["person 0/1.png", "person 0/2.png", "person 1/1.png"]
    assert len(split["query"]) == 72


def test_without_cameras_only_the_querys_own_image_is_dropped():
    for name, identity in (("a/1", 1), ("a/2", 2), ("b/1", 1), ("b/2", 2)):
        save_picture(f"people/{name}.png", identity, 0)
    assert result("evaluate", "people", Path("people").resolve(), *QUICK)["cmc"][0] == 0


@pytest.mark.parametrize(
    "options", [(), ("--norm", "i-l2"), ("--distance", "cosine"), ("--method", "none"), ("--hubness", 1, "--per-strip")]
)
def test_images_features_and_compact_vectors_score_alike(figures, options):
    gaussid("synthesize", "-o", "others", "--identities", 40)
    gaussid("train", figures, *QUICK, *options, "-o", "model.safetensors")
    expected = scores(result("evaluate", "others/cam_a", "others/cam_b", "--model", "model.safetensors"))
    for camera in "ab":
        gaussid("extract", f"others/cam_{camera}", *QUICK, "-o", camera)
        gaussid("extract", f"others/cam_{camera}", "--model", "model.safetensors", "-o", f"compact_{camera}")
    assert measures(result("evaluate", "a", "others/cam_b", "--model", "model.safetensors")) == expected
    assert measures(result("evaluate", "compact_a", "b", "--model", "model.safetensors")) == expected
    assert measures(result("evaluate", "compact_a", "compact_b")) == expected
    (query, query_rows), (gallery, gallery_rows) = read_features("compact_a"), read_features("compact_b")
    distances = np.linalg.norm(query[:, None] - gallery, axis=-1)
    assert measures(oracle.rank(distances, *labels_of(query_rows), *labels_of(gallery_rows))) == expected


def test_the_model_is_a_safetensors_file(figures):
    gaussid("train", figures, *QUICK, "--components", 5, "-o", "model.safetensors")
    with safe_open("model.safetensors", "numpy") as model:
        assert model.get_tensor("projection.directions").shape == (5, 1081 + 703)
        assert model.metadata()["format_version"] == "1"
        assert json.loads(model.metadata()["settings"])["size"] == [32, 16]
    assert result("info", "model.safetensors")["length"] == 5


def test_a_model_refuses_other_settings(figures):
    gaussid("train", figures, *QUICK, "-o", "model")
    gaussid("extract", figures, *QUICK, "--patch", 7, "-o", "other")
    assert "patch 7" in failure("evaluate", "other", "other", "--model", "model")
    assert '"zoz"' in failure("evaluate", figures, figures, "--model", "model", "--descriptor", "zoz")
    assert "patch" in failure("train", "other", "--patch", 5, "-o", "again")
    gaussid("extract", figures, "--model", "model", "-o", "compact")
    gaussid("train", figures, *QUICK, "--ridge", 0.1, "-o", "model")
    assert "compact vectors of model" in failure("evaluate", "compact", "compact", "--model", "model")


def test_flat_images_give_numbers():
    Path("flat").mkdir()
    for identity, color in enumerate(["black", "white", "black", "red", "white", "gray"], 1):
        for camera in (1, 2):
            Image.new("RGB", (48, 128), color).save(f"flat/{identity:04}_c{camera}.png")
    for options in ([], ["--norm", "i-l2", "--rerank"], ["--solver", "svd", "--distance", "cosine"]):
        assert 0 < result("run", "flat", "--trials", 2, *options)["mAP"] <= 1


def test_bad_input_is_named(own_figures):
    Path("empty").mkdir()
    assert "empty: there are no images" in failure("run", "empty")
    assert "no such file" in failure("extract", "missing", "-o", "out")
    rows = [[f"figures/cam_a/000{i}_{shot}.jpg", i, i] for i in (1, 2) for shot in (0, 1)]
    write_table("list.csv", ["path", "identity", "camera"], rows)
    assert "no cross-camera pair" in failure("train", "list.csv", "-o", "model")
    shutil.copytree(own_figures, "one", ignore=lambda _, names: [n for n in names if n[0] == "0" and n[:4] != "0001"])
    assert "one identity" in failure("run", "one")
    assert "one identity" in failure("train", "one", "-o", "model")
    save_picture("unlabeled/x.png", 1, 1)
    assert "no identities" in failure("run", "unlabeled")
    assert not Path("model").exists()


def test_cuda_without_a_gpu_is_refused(figures, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "no GPU" in failure("run", figures, "--device", "cuda")
    assert "no GPU" in failure("check", "--device", "cuda")


@pytest.mark.parametrize(
    "words",
    ["--patch 4", "--strips 6", "--size 12", "--color rgb,cmyk", "--device tpu", "--threads 0", "--epsilon -1",
     "--trials 0", "--train-fraction 1", "--components 0", "--rerank-mix 2", "--bogus",
     "--descriptor mean --norm i-l2"],
)  # fmt: skip
def test_invalid_options_are_named(figures, words):
    name = words.split()[0].strip("-").split("-")[-1]
    assert name in failure("run", figures, *words.split(), status=2)


def test_the_library_pages_examples_run(figures):
    first, second = (subprocess.check_output([f"{PROGRAM}_example_{n}", figures], text=True) for n in (1, 2))
    assert float(first.split()[1]) == pytest.approx(result("run", figures, "--trials", 1)["rank1"], abs=1e-5)
    assert [float(word) for word in second.split()] == pytest.approx([3, np.hypot(np.log(3), np.log(2))], abs=1e-5)


def test_hubness_and_per_strip_follow_their_definitions(figures):
    options = ("--size", "32x16", "--strips", 3, "--color", "rgb")
    gaussid("extract", figures, *options, "-o", "all")
    gaussid("train", "all", "--per-strip", "--method", "none", "--hubness", 0.7, "-o", "model")
    gaussid("extract", "all", "--model", "model", "-o", "compact")
    strips = read_features("all")[0].astype(float).reshape(96, 3, -1)
    strips -= strips.mean(0)
    unit = (strips / np.linalg.norm(strips, axis=2, keepdims=True)).reshape(96, -1) / np.sqrt(3)
    crowding = np.sort(unit @ unit.T)[:, -10:].mean(1, keepdims=True)
    np.testing.assert_allclose(read_features("compact")[0], unit * np.exp(0.7 * crowding), atol=1e-5)


def test_options_override_the_preset(figures):
    settings = result("run", figures, *QUICK, "--trials", 1, "--no-mirror", "--preset", "best")["settings"]
    assert (settings["descriptor"], settings["norm"], settings["mirror"]) == ("hgd", "i-l2", False)


def test_check_passes():
    outcome = result("check")
    assert outcome["passed"]
    assert {"gog", "i-l2 and xqda"} <= {check["subject"] for check in outcome["checks"]}


def test_bench_times_every_stage():
    outcome = result("bench", "--seconds", 0, *QUICK)
    stages = {rate["stage"] for rate in outcome["rates"] if rate["images_per_second"] > 0}
    assert {"read", "decode", "resize", "patch logarithms", "region logarithms", "write"} <= stages
    assert {"memory to memory", "files to compact vectors"} <= stages
    assert outcome["limits"][0]["operations_per_second"] > 0


def test_study_agrees_with_run(figures):
    common = (figures, "--size", "32x16", "--strips", 1, "--trials", 2)
    tables = result("study", *common)["tables"]
    for title, column, value, descriptor, options in (
        ("Embeddings", "metric", "euclidean", "cov", ("--method", "none")),
        ("Color spaces", "color", "rgb", "gog", ("--color", "rgb")),
        ("Scale normalization", "levels", "patch", "zoz", ("--scale-norm", "patch")),
        ("Normalizations", "norm", "i-l2", "hgd", ("--norm", "i-l2")),
    ):
        (row,) = (row for row in tables[title] if (row["descriptor"], row[column]) == (descriptor, value))
        assert measures(row) == scores(result("run", *common, "--descriptor", descriptor, *options))
