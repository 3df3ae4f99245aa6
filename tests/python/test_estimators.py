import pickle

import gaussid
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

NAMES = ("Normalizer", "XQDA", "PCA", "PCA2D", "Fisher", "ICA", "Prototypes")


@estimator_checks.parametrize_with_checks([gaussid.Normalizer("l2"), *(getattr(gaussid, name)() for name in NAMES)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_checks_that_need_no_matrix_pass_for_the_descriptor():
    """check_estimator has no images to offer, so it stops early."""
    estimator_checks.check_estimator(gaussid.Descriptor())
    for name in (
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
    ):
        getattr(estimator_checks, f"check_{name}")("Descriptor", gaussid.Descriptor())


@pytest.mark.parametrize(("options", "norm"), [({}, "e-l2"), ({"descriptor": "zoz", "color": "lab,nrng"}, "i-l2")])
def test_a_pipeline_is_the_trained_model(options, norm, people, pixels):
    paths, identities, cameras = (column[::2] for column in people)
    pipeline = make_pipeline(gaussid.Descriptor(**options), gaussid.Normalizer(norm), gaussid.XQDA())
    pipeline.fit(paths, identities, xqda__cameras=cameras)
    model = gaussid.train(paths, identities, cameras, norm=norm, **options)
    vectors = pipeline.transform(pixels[:20])
    assert_allclose(pdist(vectors), pdist(model.embed(pixels[:20])), rtol=1e-3)
    assert_array_equal(pickle.loads(pickle.dumps(pipeline)).transform(pixels[:20]), vectors)
    assert len(pipeline.get_feature_names_out()) == len(pipeline[-1].components_) == model.length


def test_blocks_can_be_named(pixels, quick):
    descriptor = gaussid.Descriptor(**quick)
    features = descriptor.transform(pixels)
    for blocks in (descriptor, [1081, 703]):
        first, second = np.split(clone(gaussid.Normalizer(blocks=blocks)).fit_transform(features), [1081], 1)
        assert_allclose(np.linalg.norm(first, axis=1), 1, rtol=1e-5)
        assert_allclose(np.linalg.norm(second, axis=1), 1, rtol=1e-5)
    assert gaussid.Normalizer().fit(features).blocks_ == [1784]
    with pytest.raises(gaussid.Error, match="fit it again"):
        gaussid.Normalizer("l2").fit(features).set_params(norm="e-l2").transform(features)
    with pytest.raises(gaussid.Error, match="N x H x W"):
        descriptor.transform(pixels.reshape(96, -1))


def test_a_grid_search_tunes_the_stages(people, quick):
    paths, identities, _ = people
    stages = gaussid.Descriptor(**quick), gaussid.Normalizer(), gaussid.XQDA(), KNeighborsClassifier(1)
    search = GridSearchCV(make_pipeline(*stages), {"xqda__n_components": np.array([1, 20])}, cv=2, error_score="raise")
    assert search.fit(paths, identities).best_params_ == {"xqda__n_components": 20}


@pytest.mark.parametrize(
    ("stage", "options"),
    [
        (gaussid.PCA(0.9), {"method": "pca", "components": 0.9}),
        (gaussid.PCA2D(3, width=64), {"method": "2dpca", "components": 3}),
        (gaussid.Fisher(textbook=True), {"method": "fisher", "textbook": True}),
        (gaussid.ICA(6, random_state=3), {"method": "ica", "components": 6, "seed": 3}),
    ],
)
def test_a_projection_of_faces_is_the_trained_model(stage, options, people, pixels):
    gray, identities = pixels[..., 1], people[1]
    pipeline = make_pipeline(gaussid.Descriptor("pixels"), stage).fit(gray, identities)
    model = gaussid.train(gray, identities, descriptor="pixels", **options)
    smaller = gray[:5, ::2, ::2]  # Resized to the size of the training images.
    assert_allclose(pipeline.transform(smaller), model.embed(smaller), rtol=1e-5, atol=1e-5)
    assert_allclose(model.embed(smaller[0]), model.embed(smaller[:1]))


def test_pca_reconstructs_as_scikit_learns_does(pixels):
    features = gaussid.Descriptor("lbp", face_options={"lbp_cells": 2}).fit_transform(iter(pixels))
    assert features.shape == (96, 4 * 256)
    ours, theirs = (
        pca.inverse_transform(pca.fit_transform(features)) for pca in (gaussid.PCA(5), PCA(5, svd_solver="full"))
    )
    assert_allclose(ours, theirs, atol=1e-4 * features.max())
