"""Interrupted, resumed and sharded extraction, and the stored formats."""

import json
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from program import QUICK, command, contents, failure, gaussid, measures, read_features, read_table, result, scores

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many") / "images"
    gaussid("synthesize", "-o", folder, "--identities", 400)
    (folder / "cam_a/0100_0.jpg").write_bytes(b"")
    return folder


def disk_of(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.mark.parametrize("compact", [False, True])
def test_killed_at_random_moments_it_resumes_to_the_same_bytes(many, figures, compact):
    gaussid("train", figures, "-o", "model")
    words = ("extract", many, "--skip-unreadable", *(("--model", "model") if compact else ()), "-o")
    duration = result(*words, "unbroken")["seconds"]["total"]
    moments = random.Random(0)
    for attempt in range(12):
        with subprocess.Popen(command(*words, "out"), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
            time.sleep(moments.uniform(0, duration * 0.6))
            job.send_signal(signal.SIGKILL if attempt % 3 else signal.SIGINT)
    gaussid(*words, "out", "--threads", 1)
    assert contents("out") == contents("unbroken")
    assert sorted(path.name for path in Path("out").iterdir()) == sorted(contents("unbroken"))


def test_a_full_disk_keeps_the_earlier_folder_and_the_work_done(own_figures):
    gaussid("extract", own_figures, "-o", "unbroken")
    gaussid("extract", own_figures, *QUICK, "-o", "out")
    earlier = contents("out")
    assert "features.npy" in failure("extract", own_figures, "-o", "out", **disk_of(8_000_000))
    assert contents("out") == earlier
    assert result("info", "out")["columns"] == 1784
    assert result("extract", own_figures, "-o", "out")["resumed"] == 64
    assert contents("out") == contents("unbroken")


@pytest.mark.parametrize("change", ["image", "settings", "draft"])
def test_stale_rows_are_not_served(own_figures, change):
    failure("extract", own_figures, "-o", "out", **disk_of(8_000_000))
    assert "has not finished" in failure("run", "out")
    if change == "image":
        shutil.copy2(own_figures / "cam_b/0009_0.jpg", own_figures / "cam_a/0001_0.jpg")
    if change == "draft":
        with open("out/.partial/features.npy", "r+b") as draft:
            draft.seek(5000)
            draft.write(b"torn")
    options = ("--epsilon", 0.002) if change == "settings" else ()
    assert result("extract", own_figures, *options, "-o", "out")["resumed"] == (0 if options else 32)
    gaussid("extract", own_figures, *options, "-o", "fresh")
    assert contents("out") == contents("fresh")


def test_a_commit_cut_short_reads_as_the_new_folder(figures):
    gaussid("extract", figures / "cam_a", *QUICK, "-o", "out")
    gaussid("extract", figures, *QUICK, "-o", "out/new")
    Path("out/new").rename("out/.committed")
    Path("out/.committed/features.npy").replace("out/features.npy")
    assert result("info", "out")["images"] == 96


def test_a_full_disk_keeps_the_earlier_model(figures):
    gaussid("train", figures, *QUICK, "-o", "model")
    earlier = contents(".")
    assert "model" in failure("train", figures, "-o", "model", **disk_of(100_000))
    assert contents(".") == earlier


def test_other_files_are_never_overwritten(figures):
    Path("notes").mkdir()
    Path("notes/features.npy").write_text("mine")
    for words in (("extract", "-o", "notes"), ("train", "-o", "notes/features.npy"),
                  ("extract", "-o", "notes/features.npy"), ("run", "--save-splits", "notes/features.npy")):  # fmt: skip
        assert "left alone" in failure(words[0], figures, *words[1:])
    assert contents("notes") == {"features.npy": b"mine"}


def test_two_writers_do_not_share_a_folder(many):
    words = ("extract", many, "--skip-unreadable", "-o", "out")
    with subprocess.Popen(command(*words), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as first:
        while not Path("out/.partial/features.npy").exists():
            time.sleep(0.001)
        first.send_signal(signal.SIGSTOP)
        try:
            assert "another process" in failure(*words)
        finally:
            first.send_signal(signal.SIGCONT)
    assert result("info", "out")["images"] == 799


def test_unreadable_images(own_figures):
    broken = own_figures / "cam_a/0002_0.jpg"
    gaussid("extract", own_figures, *QUICK, "-o", "out")
    whole, original = read_features("out")[0], broken.read_bytes()
    broken.write_bytes(original[:-200])
    assert f"{broken}: JPEG data ends early" in failure("run", own_figures, *QUICK)
    assert str(broken) in gaussid("extract", own_figures, *QUICK, "-o", "out", status=3).stderr
    assert read_table("out/skipped.csv") == [{"path": str(broken), "reason": "JPEG data ends early"}]
    assert np.array_equal(read_features("out")[0], np.delete(whole, 2, 0))
    assert "--skip-unreadable" in failure("run", "out")
    for trials in (1, 2):
        outcome = result("run", own_figures, *QUICK, "--skip-unreadable", "--trials", trials)
        assert outcome["skipped"] == 1
        assert measures(result("run", "out", "--skip-unreadable", "--trials", trials)) == scores(outcome)
    broken.write_bytes(original)
    gaussid("extract", own_figures, *QUICK, "-o", "out")
    assert not Path("out/skipped.csv").exists()


@pytest.mark.parametrize("first", [0, 1])
def test_shards_read_as_one_input(figures, first):
    gaussid("extract", figures, *QUICK, "-o", "whole")
    for index in range(first, first + 5):
        gaussid("extract", figures, *QUICK, "--shard", f"{index}/5", "-o", f"parts/{index}")
    gaussid("extract", "parts", "-o", "joined")
    assert contents("joined") == contents("whole")
    backward = sorted(Path("parts").iterdir(), reverse=True)
    assert measures(result("run", *backward)) == scores(result("run", "whole"))
    assert "shard 2/5" in failure("extract", figures, *QUICK, "--shard", "3/5", "-o", "parts/2")
    assert "same shard" in failure("run", "parts", "parts/2")
    shutil.rmtree("parts/2")
    assert "shard 2/5 of the same images is missing" in failure("run", "parts")


def test_altered_and_later_files_are_refused(figures):
    gaussid("extract", figures, *QUICK, "-o", "out")
    gaussid("train", "out", "-o", "model")
    model, features = Path("model").read_bytes(), Path("out/features.npy").read_bytes()
    for damaged, cause in ((model[:-9], "truncated"), (model[:-9] + b"\1" * 9, "altered"),
                           (model.replace(b'_version":"1"', b'_version":"7"'), "version is 7")):  # fmt: skip
        Path("model").write_bytes(damaged)
        assert cause in failure("evaluate", "out", "out", "--model", "model")
    for damaged, cause in ((features[:-9], "ends before"), (features[:-9] + b"\1" * 9, "changed after")):
        Path("out/features.npy").write_bytes(damaged)
        assert cause in failure("run", "out")
    Path("out/meta.json").write_text(json.dumps(json.loads(Path("out/meta.json").read_text()) | {"format_version": 7}))
    assert "version is 7" in failure("run", "out")


def test_version_1_samples_still_open():
    gaussid("extract", FORMATS / "features-1", "--model", FORMATS / "model-1.safetensors", "-o", "out")
    got, expected = read_features("out"), read_features(FORMATS / "compact-1")
    np.testing.assert_allclose(got[0], expected[0], atol=1e-3)
    assert got[1] == expected[1]
    assert result("info", FORMATS / "compact-1")["settings"] == result("info", "out")["settings"]
