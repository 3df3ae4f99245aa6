import zlib
from pathlib import Path

import hdf5storage
import numpy as np
import pytest
import scipy.io
from program import failure, gaussid, measures, oracle, oracle_scores, result, scores, write_table

RNG = np.random.default_rng(0)
IDS = np.repeat(np.arange(40), 6)
CAMERAS = np.tile([1, 2, 3], 80)
X = (RNG.normal(size=(40, 48))[IDS] + 2 * RNG.normal(size=(240, 48)) * np.linspace(0.3, 1.5, 48)).astype(np.float16)
PARTS = np.where(IDS < 20, "train", np.where(np.arange(240) % 6 == 0, "query", "gallery"))


def part(name):
    return X[PARTS == name], IDS[PARTS == name], CAMERAS[PARTS == name]


def write_folder(name, dtype=np.float32, order="C"):
    Path(name).mkdir()
    x, ids, cameras = part(name)
    np.save(f"{name}/features.npy", np.asarray(x, dtype, order))
    write_table(f"{name}/images.csv", ["path", "identity", "camera"], zip(range(len(x)), ids, cameras))


@pytest.mark.parametrize(("dtype", "order"), [("<f2", "C"), ("<f4", "F"), ("<f8", "C"), (">f4", "C")])
def test_train_and_evaluate(dtype, order):
    for name in ("train", "query", "gallery"):
        write_folder(name, dtype, order)
    gaussid("train", "train", "-o", "model")
    expected = scores(oracle_scores(part("train"), part("query"), part("gallery")))
    assert measures(result("evaluate", "query", "gallery", "--model", "model")) == expected


@pytest.mark.parametrize("option", ["--rerank", "--rerank-squared", "--distance=cosine", "--distance=euclidean"])
def test_plain_distances(option):
    write_folder("query")
    write_folder("gallery")
    (q, *query_labels), (g, *gallery_labels) = part("query"), part("gallery")
    x = np.vstack([q, g]).astype(float)
    if "cosine" in option:
        x /= np.linalg.norm(x, axis=1, keepdims=True)
    squared = ((x[:, None] - x) ** 2).sum(-1) ** (2 if "squared" in option else 1)
    distances = oracle.rerank(squared, len(q)) if "rerank" in option else squared[: len(q), len(q) :]
    expected = scores(oracle.rank(distances, *query_labels, *gallery_labels))
    assert measures(result("evaluate", "query", "gallery", option)) == expected


def test_matlab_and_numpy_files_are_blocks():
    Path("mine").mkdir()
    scipy.io.savemat("mine/1.mat", {"feature_all": X[:, :10].astype(float), "labels": IDS, "size": [[1, 2], [3, 4]]})
    hdf5storage.savemat("mine/2.mat", {"descriptors": X[:, 10:30].T.astype(np.float32)})
    np.save("mine/10.npy", X[:, 30:])
    write_table("mine/labels.csv", ["identity", "camera", "split"], zip(IDS, CAMERAS, PARTS))
    expected = scores(oracle_scores(part("train"), part("query"), part("gallery"), [10, 30]))
    assert measures(result("run", "mine")) == expected
    Path("mine/labels.csv").rename("labels.csv")
    files = ("mine/1.mat:feature_all", "mine/2.mat", "mine/10.npy")
    assert measures(result("run", *files, "--labels", "labels.csv")) == expected
    assert "--labels" in failure("run", *files)


def test_faults_are_named():
    write_folder("train")
    x = part("train")[0].astype(float)
    for values, cause in (
        (x[:-1], "has 119 rows, but"),
        (np.where(np.arange(x.size).reshape(x.shape) == 48 * 7 + 3, np.nan, x), "row 7, column 3"),
        (x * 1e300, "too large for float32"),
        (x.astype(int), "not float16"),
        (x[0], "1 axis"),
    ):
        np.save("train/features.npy", values)
        message = failure("train", "train", "-o", "model")
        assert cause in message
        assert "features.npy" in message
    scipy.io.savemat("train/two.mat", {"a": x, "b": x})
    assert "two.mat:a" in failure("train", "train/two.mat", "-o", "model")
    scipy.io.savemat("train/one.mat", {"a": x}, do_compression=True)
    Path("train/one.mat").write_bytes(Path("train/one.mat").read_bytes()[:-2000])
    assert "one.mat" in failure("train", "train/one.mat", "-o", "model")


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8"])
def test_matlab_integers_keep_their_values(dtype):
    values = np.array([[np.iinfo(dtype).min, np.iinfo(dtype).max, 7]] * 2, dtype)
    scipy.io.savemat("x.mat", {"x": values})
    write_table("x.csv", ["identity"], [[1], [2]])
    gaussid("extract", "x.mat", "-o", "out")
    assert np.array_equal(np.load("out/features.npy"), values.astype(np.float32))


def test_a_compressed_matlab_file_is_read_to_its_checksum():
    """A flipped bit can lengthen the stream, so that all numbers are out before zlib sees the damage."""
    write_table("x.csv", ["identity"], [[i] for i in IDS])
    scipy.io.savemat("x.mat", {"x": X.astype(float)}, do_compression=True)
    gaussid("extract", "x.mat", "-o", "out")
    assert np.array_equal(np.load("out/features.npy"), X)
    whole = Path("x.mat").read_bytes()
    plain = zlib.decompress(whole[136:])
    longer = zlib.compress(plain[:800] + plain[400:])[:-4] + whole[-4:]
    Path("x.mat").write_bytes(whole[:132] + len(longer).to_bytes(4, "little") + longer)
    assert "x.mat: its compressed data is damaged" in failure("extract", "x.mat", "-o", "out")
