"""The projection methods and prototypes, against scikit-learn and SciPy."""

import os
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
from PIL import Image
from program import QUICK, failure, gaussid, measures, read_features, result, scores, write_table
from safetensors.numpy import load_file
from sklearn.decomposition import PCA, FastICA

PIXELS = ("--descriptor", "pixels", "--size", "16x8")
FORMATS = Path(__file__).parents[1] / "formats"


def clusters(count, length, identities=10):
    """Identities apart in a few directions, with a spectrum that falls off, far from the origin."""
    random = np.random.default_rng(count)
    labels = np.arange(count) % identities
    rank = min(count, length, 60)
    latent = (random.normal(size=(identities, rank))[labels] + random.normal(size=(count, rank))) * 0.85 ** np.arange(
        rank
    )
    values = 50 + latent @ random.normal(size=(rank, length)) + 0.05 * random.normal(size=(count, length))
    return values.astype(np.float32), labels


def trained(values, labels, *options):
    np.save("rows.npy", values)
    write_table("rows.csv", ["identity"], [[f"person {label}"] for label in labels])
    gaussid("train", "rows.npy", "rows.csv", "-o", "model", *options)
    return load_file("model")


def assert_same_up_to_sign(directions, expected, tolerance):
    assert directions.shape == expected.shape
    signs = np.sign((directions * expected).sum(1, keepdims=True))
    errors = np.linalg.norm(signs * directions - expected, axis=1) / np.linalg.norm(expected, axis=1)
    assert errors.max() < tolerance


# Through the covariance and the Gram matrix, each in double and single precision, and by iteration.
@pytest.mark.parametrize("shape", [(200, 30), (30, 200), (3000, 200), (300, 2000), (900, 1000), (1000, 500)])
@pytest.mark.parametrize("components", [12, 0.9])
def test_pca_agrees_with_scikit_learn(shape, components):
    values, labels = clusters(*shape)
    model = trained(values, labels, "--method", "pca", "--components", components)
    peer = PCA(components, svd_solver="full").fit(values.astype(float))
    assert_same_up_to_sign(model["projection.directions"], peer.components_, 1e-3)
    assert model["projection.mean"] == pytest.approx(peer.mean_, rel=1e-6)


def test_pca_keeps_no_more_directions_than_there_are():
    values, labels = clusters(8, 50, 4)
    model = trained(np.vstack([values, values]), [*labels, *labels], "--method", "pca", "--components", 40)
    assert len(model["projection.directions"]) == 7


def test_ica_finds_the_sources_that_scikit_learn_finds():
    random = np.random.default_rng(0)
    sources = np.column_stack([random.uniform(-1, 1, (2000, 3)), random.laplace(size=(2000, 3))])
    mixed = (sources @ random.normal(size=(6, 20)) + 7).astype(np.float32)
    model = trained(mixed, np.arange(2000) % 5, "--method", "ica", "--components", 6)
    ours = mixed @ model["projection.directions"].T - model["projection.center"]
    assert np.cov(ours.T, bias=True) == pytest.approx(np.eye(6), abs=1e-3)
    peer = FastICA(6, random_state=0).fit_transform(mixed.astype(float))
    assert np.abs(ours.T @ peer / 2000).max(0) == pytest.approx(1, abs=1e-3)
    again = trained(mixed, np.arange(2000) % 5, "--method", "ica", "--components", 6, "--threads", 1)
    assert np.array_equal(again["projection.directions"], model["projection.directions"])


def discriminants(values, labels, size, shrinkage):
    axes = PCA(size, svd_solver="full").fit(values.astype(float))
    reduced = axes.transform(values.astype(float))
    means = np.stack([reduced[labels == label].mean(0) for label in labels])
    within = (reduced - means).T @ (reduced - means) / len(values)
    within += shrinkage * np.trace(within) / size * np.eye(size)
    return scipy.linalg.eigh(means.T @ means, within)[1][:, ::-1].T[: labels.max()] @ axes.components_


@pytest.mark.parametrize("shape", [(203, 6), (203, 30), (33, 200), (3003, 200), (303, 2000)])
def test_fisher_solves_the_regularized_eigenproblem(shape):
    values, labels = clusters(*shape)
    expected = discriminants(values, labels, min(shape[0] - 1, shape[1]), 0.1)
    assert_same_up_to_sign(trained(values, labels, "--method", "fisher")["projection.directions"], expected, 2e-3)


def test_textbook_fisher_has_unit_directions_after_pca():
    values, labels = clusters(43, 200)
    expected = discriminants(values, labels, 33, 0)
    model = trained(values, labels, "--method", "fisher", "--textbook")
    assert_same_up_to_sign(model["projection.directions"], expected / np.linalg.norm(expected, axis=1)[:, None], 2e-3)


def test_2dpca_follows_the_definition(figures):
    gaussid("extract", figures, "-o", "pixels", *PIXELS)
    gaussid("train", "pixels", "-o", "model", "--method", "2dpca", "--components", 3)
    images = read_features("pixels")[0].reshape(-1, 16, 8).astype(float)
    images -= images.mean(0)
    axes = np.linalg.eigh(np.einsum("nyi,nyj->ij", images, images))[1][:, ::-1][:, :3]
    assert_same_up_to_sign(load_file("model")["projection.directions"], axes.T, 1e-5)
    gaussid("evaluate", "pixels", "pixels", "--model", "model", "--save-scores", "scores")
    expected = np.linalg.norm((images @ axes)[:, None] - images @ axes, axis=2).sum(-1)
    assert np.load(next(Path("scores").rglob("distances.npy"))) == pytest.approx(expected, rel=1e-4, abs=1e-2)


def test_prototypes_find_an_identitys_two_looks():
    random = np.random.default_rng(0)
    looks = 10 * random.normal(size=(8, 20))
    values = (looks[np.arange(240) % 8] + random.normal(size=(240, 20))).astype(np.float32)
    prototypes = trained(values, np.arange(240) % 4, "--method", "prototypes")["prototypes"]
    nearest = np.abs(prototypes[:, None] - looks).sum(-1).argmin(1)
    assert np.array_equal(np.sort(nearest.reshape(4, 2)), [[0, 4], [1, 5], [2, 6], [3, 7]])
    gaussid("evaluate", "rows.npy", "rows.npy", "--model", "model", "--save-scores", "scores")
    expected = np.abs(values[:, None] - prototypes).sum(-1).reshape(240, 4, 2).min(-1)[:, np.arange(240) % 4]
    assert np.load(next(Path("scores").rglob("distances.npy"))) == pytest.approx(expected, rel=1e-5)


def test_lvq_moves_prototypes_from_the_means_to_its_fixed_point():
    random = np.random.default_rng(0)
    labels = np.arange(2000) % 2
    values = (np.where(labels, 3, 0) + np.where(labels, 2.5, 0.3) * random.normal(size=2000)).astype(np.float32)
    learned = trained(values[:, None], labels, "--method", "prototypes", "--prototypes", 1)["prototypes"][:, 0]
    nearest = np.abs(values[:, None] - learned).argmin(1)
    pull = np.where(nearest == labels, 1, -1) * (values - learned[nearest])
    assert [pull[nearest == label].mean() for label in (0, 1)] == pytest.approx([0, 0], abs=0.15)
    assert learned[1] > values[labels == 1].mean() + 0.5


@pytest.mark.parametrize("method", ["pca", "2dpca"])
def test_all_components_reconstruct_the_images(figures, method):
    gaussid("extract", figures, "-o", "pixels", *PIXELS)
    gaussid("train", "pixels", "-o", "model", "--method", method, "--components", 1000)
    gaussid("pictures", figures, "--model", "model", "-o", "pictures")
    pixels = read_features("pixels")[0].reshape(-1, 16, 8)
    assert np.array(Image.open("pictures/mean.png")) == pytest.approx(pixels.mean(0), abs=0.51)
    assert np.array(Image.open("pictures/reconstructed/2-cam_a-0001_1.png")) == pytest.approx(pixels[1], abs=0.6)
    first = np.resize(load_file("model")["projection.directions"][0], (16, 8))
    assert np.array(Image.open("pictures/basis/001.png")) == pytest.approx(127.5 * (1 + first / first.max()), abs=0.51)
    assert "left alone" in failure("pictures", "--model", "model", "-o", "pixels")


DESCRIPTORS = [QUICK, PIXELS, *(("--descriptor", name, "--size", "32x16") for name in ("dct", "lbp", "gabor"))]


@pytest.mark.parametrize("descriptor", DESCRIPTORS, ids=lambda words: words[1])
@pytest.mark.parametrize("method", ["xqda", "none", "pca", "fisher", "ica", "prototypes"])
def test_every_descriptor_and_method_goes_through_a_model_file(figures, descriptor, method):
    views, recipe = (figures / "cam_a", figures / "cam_b"), (*descriptor, "--method", method)
    gaussid("train", figures, "-o", "model", *recipe)
    direct = result("evaluate", *views, "--model", "model", *recipe)
    assert direct["mAP"] > 0.15  # Chance is 0.1.
    for name, view in zip("ab", views):
        gaussid("extract", view, "-o", name, "--model", "model")
    assert measures(result("evaluate", "a", "b", "--model", "model")) == scores(direct)
    if direct["settings"]["distance"] in ("euclidean", "cosine", "squared"):
        assert measures(result("evaluate", "a", "b")) == scores(direct)
    else:
        assert "pass --model" in failure("evaluate", "a", "b")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (("--method", "2dpca", *QUICK), "needs descriptor pixels"),
        (("--descriptor", "vessels", "--method", "pca"), "lists of minutiae"),
        (("--descriptor", "vessels", "--mirror"), "no average"),
        ((*PIXELS, "--method", "pca", "--distance", "graph"), "descriptor gabor"),
        ((*PIXELS, "--method", "pca", "--distance", "chi-square"), "histograms"),
        ((*PIXELS, "--method", "prototypes", "--distance", "cosine"), "manhattan"),
        ((*PIXELS, "--norm", "i-l2"), "matrices"),
        ((*PIXELS, "--components", 0.9), "no share"),
        ((*PIXELS, "--method", "pca", "--components", 2.5), "neither a count nor a share"),
    ],
)
def test_a_combination_without_sense_is_refused_with_the_reason(figures, options, reason):
    assert reason in failure("run", figures, *options, status=2)


def test_data_that_a_method_cannot_learn_from_is_refused(figures):
    assert "has no prototypes" in failure("run", figures, *PIXELS, "--method", "prototypes")
    assert "only one" in failure("run", figures, *PIXELS, "--method", "fisher", "--train-per-identity", 1)
    np.save("same.npy", np.ones((6, 4), np.float32))
    write_table("same.csv", ["identity"], [[i % 2] for i in range(6)])
    for method in ("pca", "fisher", "ica"):
        assert "all alike" in failure("train", "same.npy", "same.csv", "-o", "model", "--method", method)


@pytest.mark.parametrize("method", ["2dpca", "prototypes"])
def test_stored_models_still_open(method):
    assert result("info", FORMATS / f"model-1-{method}.safetensors")["settings"]["method"] == method


real_faces = pytest.mark.skipif(
    not Path(os.environ.get("GAUSSID_DATA", "/none"), "orl").is_dir(), reason="needs the real data"
)
ROOTS = ("--descriptor", "gabor", "--gabor-roots")


def rank1(name, *options):
    data = Path(os.environ["GAUSSID_DATA"])
    source = (data / name, "--train-per-identity", 5) if name == "orl" else (data / "thermal" / name,)
    return 100 * result("run", *source, *options)["rank1"]


@real_faces
@pytest.mark.parametrize(
    ("method", "expected"),
    [(("none",), 90), (("fisher",), 94.5), (("fisher", "--textbook"), 81.5)]
    + [(("pca", "--components", k), r) for k, r in {40: 88.5, 80: 89.5, 199: 90}.items()]
    + [(("2dpca", "--components", k), r) for k, r in {1: 80, 2: 89, 3: 90, 5: 92, 7: 93, 10: 92.5, 41: 86}.items()],
)
def test_orl_pixels(method, expected):
    assert rank1("orl", "--descriptor", "pixels", "--method", *method) == pytest.approx(expected, abs=0.51)


@real_faces
@pytest.mark.parametrize(
    ("options", "t360", "fone"),
    [
        (("--descriptor", "pixels", "--method", "none"), 80.8, 84.9),
        (("--descriptor", "pixels", "--method", "fisher"), 98.1, 100),
        ((*ROOTS, "--method", "none", "--distance", "euclidean"), 96.2, 94.3),
        ((*ROOTS, "--method", "fisher"), 100, 100),
    ],
)
def test_thermal_faces(options, t360, fone):
    assert [rank1(name, "--size", "120x103", *options) for name in ("t360", "fone")] == pytest.approx(
        [t360, fone], abs=3.9
    )


@real_faces
@pytest.mark.parametrize(("name", "least"), [("orl", 99), ("t360", 98), ("fone", 98)])
def test_the_faces_preset(name, least):
    assert rank1(name, "--preset", "faces") >= least
