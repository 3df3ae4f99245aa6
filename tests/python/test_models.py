import pickle
from pathlib import Path

import gaussid
import numpy as np
import program
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from program import QUICK
from scipy.spatial.distance import cdist


def test_every_way_to_train_writes_the_programs_file(figures, people, pixels, quick):
    paths, identities, cameras = people
    program.gaussid("train", figures, "-o", "expected", *QUICK)
    features = gaussid.extract(pixels, **quick)
    names = [f"person {identity}" for identity in identities]
    for data in ([figures], people, (pixels, names, cameras), (features, identities.astype(float), list(cameras))):
        gaussid.train(*data, **quick).save("model")
        assert Path("model").read_bytes() == Path("expected").read_bytes()


def test_embedding_agrees_with_the_program(figures, pixels):
    program.gaussid("train", figures, "-o", "model", *QUICK)
    program.gaussid("extract", figures, "--model", "model", "-o", "vectors")
    expected, model = np.load("vectors/features.npy"), gaussid.load_model("model")
    assert model.length == expected.shape[1]
    for given in (figures, pixels, np.asfortranarray(gaussid.extract(pixels, **descriptor_of(model)), float)):
        assert_allclose(model.embed(given), expected, atol=1e-4)
    assert_allclose(model.distances(expected[:5], expected), cdist(expected[:5], expected) ** 2, rtol=1e-4, atol=1e-2)


def descriptor_of(model):
    return {key: model.settings[key] for key in ("descriptor", "color", "size", "strips")}


def test_a_model_survives_pickling(figures, pixels, quick):
    model = gaussid.train(figures, preset="best", **quick)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.settings == model.settings
    assert_array_equal(copy.embed(pixels), model.embed(pixels))


def test_junk_is_left_out(people, pixels, quick):
    _, identities, cameras = people
    junk = identities < 4
    with_junk = gaussid.train(pixels, np.where(junk, -1, identities), cameras, **quick)
    without = gaussid.train(pixels[~junk], identities[~junk], cameras[~junk], **quick)
    assert_array_equal(with_junk.embed(pixels), without.embed(pixels))


def test_misuse_is_named(people, pixels, quick):
    _, identities, cameras = people
    features = gaussid.extract(pixels, **quick)
    foreign = gaussid.train(features, identities, cameras)
    spoiled = features.copy()
    spoiled[70, 3] = np.nan
    Path("notes.txt").write_text("mine")
    for message, call in {
        "identities must be a list of 96": lambda: gaussid.train(pixels, identities[1:]),
        "image 0 has no identity": lambda: gaussid.train(pixels),
        "row 70 .* NaN": lambda: gaussid.train(spoiled, identities),
        "where these settings give 27622": lambda: gaussid.train(features, identities, descriptor="gog"),
        "cannot take images": lambda: foreign.embed(pixels),
        "have 5 columns": lambda: foreign.embed(features[:, :5]),
        "make them with embed": lambda: foreign.distances(features, features),
        "notes.txt": lambda: foreign.save("notes.txt"),
        "absent": lambda: gaussid.load_model("absent"),
    }.items():
        with pytest.raises(gaussid.Error, match=message):
            call()
    assert Path("notes.txt").read_text() == "mine"


def test_commands_return_the_programs_json(figures, quick):
    ours = gaussid.run(figures, trials=2, train_fraction=np.float32(0.25), rerank=True, mirror=False, **quick)
    theirs = program.result("run", figures, "--trials", 2, "--train-fraction", 0.25, "--rerank", *QUICK)
    assert ours | {"seconds": None} == theirs | {"seconds": None}
    assert gaussid.info(figures) == program.result("info", figures)
    assert gaussid.info()["version"] == gaussid.__version__
    with pytest.raises(gaussid.OptionError, match="trails"):
        gaussid.run(figures, trails=2)
