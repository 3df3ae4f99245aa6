"""Folders as people keep them, and machines that run short."""

import os
import resource
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from program import (
    QUICK,
    command,
    contents,
    failure,
    gaussid,
    measures,
    read_table,
    result,
    save_picture,
    scores,
    write_table,
)

RUN = (*QUICK, "--trials", 2)


@pytest.mark.parametrize("name", ["[2024]", "[a,b]", "a b, 'c' \"d\"", "Лица 顔", "100%{0}", os.fsdecode(b"caf\xe9")])
def test_a_datasets_name_changes_nothing(figures, name):
    shutil.copytree(figures, name)
    gaussid("extract", name, *QUICK, "-o", f"{name}.rows")
    expected = scores(result("run", figures, *RUN))
    assert measures(result("run", name, *RUN)) == expected
    assert measures(result("run", f"{name}.rows", *RUN)) == expected


def test_a_dataset_one_folder_deeper_than_given(figures):
    shutil.copytree(figures, "download/figures-v1")
    shutil.copytree(figures, "download/__MACOSX/figures-v1")
    assert measures(result("run", "download", *RUN)) == scores(result("run", figures, *RUN))


def test_links_are_followed_but_not_in_loops(figures):
    Path("linked/cam_a").mkdir(parents=True)
    for image in (figures / "cam_a").iterdir():
        Path("linked/cam_a", image.name).symlink_to(image)
    Path("linked/cam_b").symlink_to(figures / "cam_b")
    Path("linked/cam_a/up").symlink_to("..")
    Path("linked/itself").symlink_to("itself")
    assert measures(result("run", "linked", *RUN)) == scores(result("run", figures, *RUN))
    Path("linked/cam_a/0001_9.jpg").symlink_to("gone.jpg")
    assert "0001_9.jpg" in failure("run", "linked", *RUN)


def test_input_is_only_read(own_figures):
    gaussid("extract", own_figures, *QUICK, "-o", "rows")
    paths = [path for folder in (own_figures, Path("rows")) for path in (folder, *folder.rglob("*"))]
    for path in paths:
        path.chmod(0o555)
    stamps = [path.stat().st_mtime_ns for path in paths]
    for source in (own_figures, "rows"):
        gaussid("run", source, *RUN)
        gaussid("train", source, *QUICK, "-o", "model")
        gaussid("enroll", "people.db", source, "--model", "model")
    assert [path.stat().st_mtime_ns for path in paths] == stamps


@pytest.mark.parametrize(
    "words",
    [
        ("extract", "DATA", *QUICK, "-o", "OUT"),
        ("train", "DATA", *QUICK, "-o", "OUT"),
        ("enroll", "OUT", "DATA", *QUICK),
        ("synthesize", "-o", "OUT"),
        ("pictures", "DATA", "--descriptor", "vessels", "-o", "OUT"),
        *(
            ("run", "DATA", *RUN, option, "OUT")
            for option in ("--save-scores", "--save-splits", "--report", "--curves")
        ),
    ],
    ids=lambda words: f"{words[0]} {words[-2]}",
)
@pytest.mark.parametrize("output", ["mine", "mine/meta.json"])
def test_an_output_that_holds_something_else_is_left_alone(figures, words, output):
    Path("mine").mkdir()
    for name in ("meta.json", "features.npy", "distances.npy", "cmc.svg", "cmc.csv"):
        Path("mine", name).write_text("a year's work")
    before = contents("mine")
    assert "mine" in failure(*({"DATA": figures, "OUT": output}.get(word, word) for word in words))
    assert contents("mine") == before
    assert len(list(Path("mine").iterdir())) == len(before)


def test_a_file_that_is_no_image_is_named_by_info():
    Path("notes.doc").write_text("words")
    assert "notes.doc" in failure("info", "notes.doc")


@pytest.mark.skipif("GAUSSID_SANITIZED" in os.environ, reason="a sanitizer needs the whole address space")
def test_out_of_memory_is_a_clear_error():
    np.save("wide.npy", np.ones((30_000, 1), np.float16))
    with open("wide.npy", "r+b") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f2", "fortran_order": False, "shape": (30_000, 40_000)})
        file.truncate(128 + 2 * 30_000 * 40_000)
    write_table("wide.csv", ["identity"], [[i % 100] for i in range(30_000)])

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))

    assert "out of memory" in failure("evaluate", "wide.npy", "wide.npy", "--threads", 2, preexec_fn=limit)


def test_threads_respect_the_cores_that_the_process_may_use():
    def one_core():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    assert "1 thread" in gaussid("info", preexec_fn=one_core).stdout


@pytest.mark.skipif("GAUSSID_SANITIZED" in os.environ, reason="a sanitizer may have threads of its own")
def test_one_thread_is_one_thread_with_all_cores_to_run_on(figures):
    os.mkfifo("result")
    with open(os.open("result", os.O_RDWR | os.O_NONBLOCK), "r+b", buffering=0) as pipe:
        while pipe.write(bytes(4096)):  # Full, so that the program stays until it is killed.
            pass
        words = command("train", figures, *QUICK, "--device", "cpu", "--threads", 1, "-o", "model")
        with open("result", "wb") as output, subprocess.Popen(words, stdout=output) as job:
            while job.poll() is None and not Path("model").exists():
                time.sleep(0.01)
            threads, cores = len(os.listdir(f"/proc/{job.pid}/task")), os.sched_getaffinity(job.pid)
            job.kill()
    assert (threads, cores) == (1, os.sched_getaffinity(0))


def test_a_pipe_with_an_images_name_does_not_stop_the_job():
    save_picture("in/a.png", 1, 1)
    os.mkfifo("in/b.png")
    gaussid("extract", "in", *QUICK, "-o", "out", status=3, timeout=60)
    assert [Path(row["path"]).name for row in read_table("out/skipped.csv")] == ["b.png"]
