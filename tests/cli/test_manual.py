"""Runs the shell examples of the pages that have no tests of their own, on generated data under the examples' names."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from program import PROGRAM, gaussid, result, write_table

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def named_data(figures, in_scratch_folder):
    for path in figures.glob("*/*.jpg"):
        identity, shot, camera = int(path.name[:4]), path.stem[-1], "ab".index(path.parent.name[-1]) + 1
        part = "bounding_box_train" if identity <= 12 else "query" if shot == "0" else "bounding_box_test"
        for copy in (
            f"Market-1501/{part}/{identity:04}_c{camera}s1_{shot}.jpg",
            f"people/{identity}/{camera}{shot}.jpg",
        ):
            Path(copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    shutil.copy(figures / "cam_a/0001_0.jpg", "visitor.jpg")
    Path("images").symlink_to("Market-1501/bounding_box_test")
    Path("build/bin").mkdir(parents=True)
    Path("build/bin/gaussid").symlink_to(PROGRAM)


def run_examples(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    # The scripts in tools/ are what runs this test.
    lines = [line for line in "".join(blocks).splitlines() if not line.startswith("tools/")]
    assert lines
    script = "\n".join(lines)
    if not result("info")["gpus"][1:]:
        script = re.sub(r"cuda:\d", "cpu", script)
    path = {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-e", "-c", script], env=os.environ | path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert "rank-1" in done.stdout


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md"])
def test_the_main_job(page):
    run_examples(page)


def test_faces():
    gaussid("synthesize", "-o", "drawn", "--identities", 8, "--shots", 6)
    for path in Path("drawn/cam_a").iterdir():
        os.renames(path, f"faces/s{int(path.name[:4])}/{path.name[5:]}")
    run_examples("docs/faces.md")


def test_accuracy():
    gaussid("synthesize", "-o", "VIPeR", "--identities", 6)
    gaussid("run", "VIPeR", "--trials", 1, "--descriptor", "mean", "--save-splits", "splits.json")
    run_examples("docs/accuracy.md")


def test_foreign_features():
    values = np.random.default_rng(0).normal(size=(40, 7))
    for name in ("gog_rgb", "gog_lab"):
        scipy.io.savemat(f"{name}.mat", {"features": values})
    for name in ("labels", "query", "gallery"):
        np.save(f"{name}.npy", values)
        write_table(f"{name}.csv", ["identity", "camera"], [[i // 2, i % 2] for i in range(40)])
    run_examples("docs/datasets.md")
