"""Every kind of output folder, with a writer that is killed and with two at once."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from program import QUICK, command, failure, gaussid

# The words before the output, and the draft's two names.
KINDS = {
    "synthesize": (("synthesize", "--identities", 150, "-o"), ".new.partial", ".new.committed"),
    "pictures": (("pictures", "DATA", "--descriptor", "vessels", "-o"), ".new.partial", ".new.committed"),
    "fused": (
        ("fuse", "images", "DATA/cam_a", "DATA/cam_b", "--rule", "wavelet", "-o"),
        ".fusing",
        ".fusing.committed",
    ),
    "scores": (("run", "DATA", *QUICK, "--save-scores"), ".scores.partial", ".scores.committed"),
    "features": (("extract", "DATA", "-o"), ".partial", ".committed"),
}


def words_of(kind, figures):
    return [str(word).replace("DATA", str(figures)) for word in KINDS[kind][0]]


def tree(folder):
    """With hidden files and empty folders."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@contextlib.contextmanager
def stopped_midway(words, draft):
    """A writer of out/ that has begun to fill its draft."""
    for _ in range(20):
        shutil.rmtree("out", ignore_errors=True)
        with subprocess.Popen(command(*words, "out"), stdout=subprocess.DEVNULL) as job:
            while job.poll() is None and not any(Path("out").glob(f"{draft}/*")):
                pass
            job.send_signal(signal.SIGSTOP)
            try:
                if job.poll() is None:
                    os.waitid(os.P_PID, job.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                if Path("out", draft).exists():
                    yield job
                    return
            finally:
                job.send_signal(signal.SIGCONT)
    pytest.fail("the writer always finished first")


@pytest.mark.parametrize("kind", KINDS)
def test_a_killed_writer_shows_nothing_and_can_run_again(figures, kind):
    words = words_of(kind, figures)
    gaussid(*words, "unbroken")
    with stopped_midway(words, KINDS[kind][1]) as job:
        job.kill()
    assert all(name.startswith(".") for name in os.listdir("out"))
    gaussid(*words, "out")
    assert tree("out") == tree("unbroken")


@pytest.mark.parametrize("kind", KINDS)
def test_a_second_writer_of_any_kind_is_refused_and_harms_nothing(figures, kind):
    words = words_of(kind, figures)
    gaussid(*words, "unbroken")
    with stopped_midway(words, KINDS[kind][1]) as first:
        for other in KINDS:
            assert "another process is writing it" in failure(*words_of(other, figures), "out")
    assert first.returncode == 0
    assert tree("out") == tree("unbroken")


@pytest.mark.parametrize("kind", KINDS)
def test_the_next_run_finishes_a_commit_that_was_cut_short(figures, kind):
    words = words_of(kind, figures)
    gaussid(*words, "unbroken")
    committed = shutil.copytree("unbroken", Path("out", KINDS[kind][2]))
    moved = min(os.listdir(committed))
    os.rename(committed / moved, f"out/{moved}")
    gaussid(*words, "out", status=int(kind in ("synthesize", "pictures")))  # These never replace a finished folder.
    assert tree("out") == tree("unbroken")


def test_hidden_clutter_is_no_obstacle_but_an_unfinished_extraction_is():
    Path("out/.partial-4711/cam_a").mkdir(parents=True)  # As version 0.2.0 left it.
    Path("out/.DS_Store").touch()
    gaussid("synthesize", "--identities", 2, "-o", "out")
    assert sorted(os.listdir("out")) == [".DS_Store", ".partial-4711", "README.txt", "cam_a", "cam_b"]
    Path("rows/.partial").mkdir(parents=True)
    assert "left alone" in failure("synthesize", "-o", "rows")
    assert os.listdir("rows") == [".partial"]
