import gaussid
import numpy as np
import program
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist


@pytest.fixture
def model(figures, quick):
    model = gaussid.train(figures, **quick)
    model.save("model")
    return model


def test_a_loaded_gallery_finds_what_the_program_finds(model, people, pixels):
    paths = people[0]
    assert gaussid.enroll("people.db", *paths[::2], model="model")["added"] == 48
    expected = program.result("search", "people.db", *paths[1:8:2], "--top", 3, "--by-identity")["results"]
    gallery = gaussid.Gallery("people.db")
    assert (len(gallery), gallery.entries["path"]) == (48, paths[::2])
    assert gaussid.search("people.db", *paths[1:8:2], top=3, by_identity=True)["results"] == expected
    assert gallery.search(paths[1:8:2], 3, by_identity=True)["results"] == expected
    from_arrays = gallery.search(pixels[1:8:2], 3, by_identity=True)["results"]
    assert [found["matches"] for found in from_arrays] == [found["matches"] for found in expected]

    own = gallery.model
    del gallery
    assert_array_equal(own.embed(pixels), model.embed(pixels))


def test_nearest_vectors_are_exact_and_padded(model, people, pixels):
    vectors = model.embed(pixels)
    gallery = gaussid.Gallery.from_vectors(model, vectors[10:], people[1][10:])
    expected = cdist(vectors[:10], vectors[10:]) ** 2
    distances, entries = gallery.nearest(vectors[:10], 4)
    assert_array_equal(entries, expected.argsort(1)[:, :4])
    assert_allclose(distances, np.sort(expected)[:, :4], rtol=1e-4)

    limit = distances[0, 1:3].mean()
    near, kept = gallery.nearest(vectors[:10], 4, threshold=limit)
    assert_array_equal(kept, np.where(distances <= limit, entries, -1))
    assert_array_equal(np.isinf(near), kept == -1)
    assert gallery.nearest(vectors[:1], 10**9)[1].shape == (1, 86)
    with pytest.raises(gaussid.OptionError, match="top"):
        gallery.nearest(vectors, 0)
