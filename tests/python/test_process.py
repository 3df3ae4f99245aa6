"""gaussid as a guest in a Python process."""

import ast
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gaussid
import numpy as np
import program
import pytest
from numpy.testing import assert_array_equal
from PIL import Image


def python(code, *words):
    return subprocess.run(
        [sys.executable, "-c", code, *words], stdout=subprocess.PIPE, text=True, check=True, timeout=120
    ).stdout


def test_the_module_starts_no_threads_and_imports_little():
    code = """
import os, sys
before = dict(os.environ)
import gaussid
gaussid.__version__
print(len(os.listdir("/proc/self/task")), "numpy" in sys.modules, dict(os.environ) == before)
gaussid.extract, gaussid.train, gaussid.spd, gaussid.cluster
print({"sklearn", "scipy", "ray"} & sys.modules.keys())"""
    assert python(code).split() == ["1", "False", "True", "set()"]


def test_other_blas_libraries_keep_their_threads():
    """The system's OpenBLAS is NumPy's where NumPy comes from Debian."""
    code = """
import ctypes, numpy, threadpoolctl
ctypes.CDLL("libopenblas.so.0", ctypes.RTLD_GLOBAL)
threadpoolctl.threadpool_limits(2)
import gaussid
gaussid.train(numpy.random.default_rng(0).normal(size=(40, 5)), numpy.arange(40) // 2)
print([pool["num_threads"] for pool in threadpoolctl.threadpool_info()])"""
    assert python(code).strip() == "[2, 2]"


def test_type_checkers_see_the_same_names():
    stub = ast.parse(Path(gaussid.__file__).with_suffix(".pyi").read_text())
    assert {name.name for line in stub.body for name in getattr(line, "names", [])} == set(gaussid.__all__)
    assert all(getattr(gaussid, name) for name in gaussid.__all__)


def test_the_command_is_the_program(figures):
    for words in (["info", figures], ["run", "missing"], ["run", "--patch"], ["--help"]):
        ours, theirs = (
            subprocess.run([*start, *words], capture_output=True, check=False)
            for start in ([sys.executable, "-m", "gaussid"], [program.PROGRAM])
        )
        assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, theirs.stderr)


def long_extraction(pixels):
    gaussid.extract(np.broadcast_to(pixels[0], (10_000, *pixels.shape[1:])), precision="double", color="rgb")


def long_training(pixels):
    features = np.lib.stride_tricks.sliding_window_view(np.random.default_rng(0).normal(0, 0.01, 44_000), 4000)
    gaussid.train(features, np.arange(len(features)) // 4, norm="none")


def long_command(pixels):
    Image.fromarray(pixels[0]).save("one.png")
    Path("many.csv").write_text("path\n" + "one.png\n" * 10_000)
    gaussid.command("extract", "many.csv", output="features", precision="double", color="rgb")


@pytest.mark.parametrize("work", [long_extraction, long_training, long_command])
def test_ctrl_c_stops_a_call(work, pixels, quick):
    """The timer is a Python thread, so it fires only because the call has released the GIL."""
    before = gaussid.extract(pixels, **quick)
    start = time.process_time()
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        work(pixels)
    assert time.process_time() - start < 4 * len(os.sched_getaffinity(0))
    assert_array_equal(gaussid.extract(pixels, **quick), before)


def test_threads_share_a_model(figures, pixels, quick):
    model = gaussid.train(figures, **quick)
    with ThreadPoolExecutor(4) as pool:
        for vectors in pool.map(model.embed, [pixels] * 8):
            assert_array_equal(vectors, model.embed(pixels))


def test_a_forked_worker_computes(figures):
    code = """
import gaussid, multiprocessing, sys
rows = gaussid.extract(sys.argv[1])
with multiprocessing.get_context("fork").Pool(1) as pool:
    print((pool.apply(gaussid.extract, sys.argv[1:]) == rows).all())"""
    assert python(code, figures).strip() == "True"
