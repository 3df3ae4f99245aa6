"""--save-scores and evaluate --scores."""

import fcntl
import json
import os
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
from program import (
    MEASURES,
    QUICK,
    failure,
    gaussid,
    labels_of,
    oracle,
    read_table,
    result,
    save_picture,
    write_table,
)

KEYS = (*MEASURES, "eer", "roc", "cmc", "verification", "open_set", "per_split", "protocol", "settings", "notes")
SAMPLE = Path(__file__).parents[1] / "formats/scores-1"


def figures_of(outcome):
    return {key: outcome[key] for key in KEYS}


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("options", [("--trials", 1), ("--trials", 3, "--rerank"), ("--trials", 2, "--multi-shot")])
def test_saved_scores_give_the_figures_of_the_run(figures, options):
    plain = result("run", figures, *QUICK, *options)
    assert figures_of(result("run", figures, *QUICK, *options, "--save-scores", "saved")) == figures_of(plain)
    assert figures_of(result("evaluate", "--scores", "saved")) == figures_of(plain)


def test_other_tools_read_each_split(figures):
    outcome = result("run", figures, *QUICK, "--trials", 2, "--save-scores", "saved")
    for folder, expected in zip(("saved/split-01", "saved/split-02"), outcome["per_split"]):
        labels = (*labels_of(read_table(f"{folder}/query.csv")), *labels_of(read_table(f"{folder}/gallery.csv")))
        assert oracle.rank(np.load(f"{folder}/distances.npy"), *labels)["mAP"] == pytest.approx(expected["mAP"])
    both = result("evaluate", "--scores", "saved/split-01", "saved/split-02")
    assert [matcher["mAP"] for matcher in both["matchers"]] == [split["mAP"] for split in outcome["per_split"]]
    table = gaussid("evaluate", "--scores", "saved/split-01", "saved/split-02").stdout
    assert f"{100 * outcome['per_split'][1]['mAP']:.2f}" in table.split("\nsaved/split-02 ")[1].splitlines()[0]
    for meta in Path("saved").rglob("meta.json"):
        meta.unlink()
    assert result("evaluate", "--scores", "saved")["per_split"] == outcome["per_split"]


def test_without_cameras_only_the_querys_own_box_is_dropped():
    for identity in range(3):
        save_picture(f"{identity}.png", identity, 0)
    rows = [(f"{identity}.png", identity, 0, y, 12, 20) for identity in range(3) for y in (0, 2, 4)]
    write_table("boxes.csv", ["path", "identity", "x", "y", "w", "h"], rows)
    outcome = result("evaluate", "boxes.csv", "boxes.csv", *QUICK, "--save-scores", "saved")
    assert outcome["verification"]["genuine_pairs"] == 9 * 2
    assert figures_of(result("evaluate", "--scores", "saved")) == figures_of(outcome)


def test_foreign_features_that_only_share_names_stay_matches():
    for side, shift in (("query", 0), ("gallery", 0.1)):
        np.save(f"{side}.npy", np.eye(3) + shift)
        write_table(f"{side}.csv", ["path", "identity"], [(f"{i}.jpg", i) for i in range(3)])
    gaussid("evaluate", "query.npy", "gallery.npy", "--save-scores", "saved")
    assert result("evaluate", "--scores", "saved")["queries"] == 3


def test_a_folder_of_the_users_own():
    os.mkdir("own")
    np.save("own/distances.npy", np.asfortranarray([[-3, 0.5, np.inf], [2, 1, 4]]))
    Path("own/query.csv").write_text("\ufeffIdentity;note\r\nann;x\r\ncy;y\r\n")
    write_table("own/gallery.csv", ["identity"], [["ann"], ["bo"], ["cy"]])
    Path("own/meta.json").write_text('{"network": "mine"}')
    assert result("evaluate", "--scores", "own")["cmc"] == [0.5, 0.5, 1]
    write_table("own/query.csv", ["path", "person"], [["1.png", "ann"], ["2.png", "cy"]])
    assert "no query has an identity" in failure("evaluate", "--scores", "own")
    np.save("own/distances.npy", np.ones((3, 2)))
    assert "is 3 x 2, but query.csv has 2 rows" in failure("evaluate", "--scores", "own")
    np.save("own/distances.npy", [[0, 0, 0], [0, np.nan, 0]])
    assert "own/distances.npy: row 1, column 1" in failure("evaluate", "--scores", "own")
    os.remove("own/distances.npy")
    assert "there are no scores" in failure("evaluate", "--scores", "own")


def test_the_first_format_opens_and_damage_is_found():
    assert result("evaluate", "--scores", SAMPLE)["cmc"] == [0.5, 1, 1]
    for name, change, words in (
        ("distances.npy", lambda data: data[:-4], "ends before"),
        ("distances.npy", lambda data: data[:-4] + b"\0\0\0B", "changed after"),
        ("gallery.csv", lambda data: data.replace(b"a1", b"a9"), "changed after"),
        ("meta.json", lambda data: data[:60], "malformed"),
        ("meta.json", lambda data: data.replace(b'"format_version": 1', b'"format_version": 7'), "version is 7"),
    ):
        file = Path(shutil.copytree(SAMPLE, "copy", dirs_exist_ok=True), name)
        file.write_bytes(change(file.read_bytes()))
        assert words in failure("evaluate", "--scores", "copy")


def test_only_saved_scores_are_replaced_and_only_by_whole_ones(figures):
    run = ("run", figures, *QUICK, "--save-scores", "saved")
    gaussid(*run, "--trials", 3)
    Path("saved/split-02/mine.txt").write_text("mine")
    before = tree("saved")
    full_disk = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))}
    assert "too large" in failure(*run, "--seed", 1, **full_disk)
    held = os.open("saved/.gaussid.lock", os.O_RDWR | os.O_CREAT)
    fcntl.flock(held, fcntl.LOCK_EX)
    assert "another process" in failure(*run)
    os.close(held)
    os.remove("saved/.gaussid.lock")
    assert tree("saved") == before

    gaussid(*run, "--trials", 1)
    assert set(tree("saved")) == {"distances.npy", "query.csv", "gallery.csv", "meta.json", "split-02/mine.txt"}
    os.remove("saved/meta.json")
    before = tree("saved")
    assert "left alone" in failure(*run)
    assert "left alone" in failure(*run[:-1], "saved/query.csv")
    assert tree("saved") == before


def test_a_crash_while_files_move_up_leaves_the_new_scores(figures):
    gaussid("run", figures, *QUICK, "--trials", 3, "--save-scores", "saved")
    new = result("run", figures, *QUICK, "--trials", 2, "--seed", 5, "--save-scores", "new")
    os.rename("new", "saved/.scores.committed")
    os.replace("saved/.scores.committed/split-01/distances.npy", "saved/split-01/distances.npy")
    assert result("evaluate", "--scores", "saved")["per_split"] == new["per_split"]
    gaussid("run", figures, *QUICK, "--trials", 2, "--save-scores", "saved")
    assert sorted(os.listdir("saved")) == ["meta.json", "split-01", "split-02"]
    assert json.loads(Path("saved/meta.json").read_text())["splits"] == 2


@pytest.mark.parametrize("option", [["--rerank"], ["--model", "m"], ["--norm", "l2"], ["--save-scores", "again"]])
def test_options_that_cannot_apply_are_refused(option):
    assert "scores" in failure("evaluate", "--scores", SAMPLE, *option, status=2)


def test_info_describes_scores(figures):
    outcome = result("run", figures, *QUICK, "--trials", 2, "--save-scores", "saved")
    facts = result("info", "saved")
    assert (facts["layout"], facts["splits"], facts["protocol"]) == ("score folder", 2, outcome["protocol"])
    assert facts["query"] == facts["gallery"] == {"images": 24, "identities": 12, "cameras": 1}
    assert facts["settings"] == outcome["settings"]
    os.remove("saved/split-01/meta.json")
    assert "score folder" in gaussid("info", "saved/split-01").stdout
