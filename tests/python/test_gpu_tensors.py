"""Real tensors on a real GPU. A library that is not installed is skipped."""

import os
from types import SimpleNamespace

import gaussid
import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.fixture(scope="module", params=["torch", "cupy", "jax.numpy"])
def library(request):
    if not gaussid.info()["gpus"] and not os.environ.get("GAUSSID_REQUIRE_GPU"):
        pytest.skip("there is no GPU")
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    module = pytest.importorskip(request.param)
    up, down = {
        "torch": (lambda values: module.asarray(values, device="cuda"), lambda tensor: tensor.cpu().numpy()),
        "cupy": (module.asarray, lambda tensor: tensor.get()),
        "jax.numpy": (module.asarray, np.asarray),
    }[request.param]
    example = up(np.zeros(1, np.float32))

    def checked_down(tensor):
        assert type(tensor) is type(example) and tensor.__dlpack_device__() == (2, 0)
        return down(tensor)

    return SimpleNamespace(up=up, down=checked_down, moveaxis=module.moveaxis)


@pytest.fixture(scope="module")
def model(figures):
    return gaussid.train(figures, device="cpu")


def assert_close(values, expected, tolerance):
    assert np.linalg.norm(values - expected) < tolerance * np.linalg.norm(expected)


def test_images_give_rows_on_their_gpu(library, pixels, model):
    for batch in map(library.up, (pixels, pixels.transpose(0, 3, 1, 2).copy())):
        assert_close(library.down(gaussid.extract(batch)), gaussid.extract(pixels, device="cpu"), 1e-3)
        assert_close(library.down(model.embed(batch)), model.embed(pixels, device="cpu"), 1e-2)


def test_layout_does_not_matter(library, pixels):
    batch = library.up(pixels)
    for tensor, array in (
        (library.moveaxis(batch, 3, 1), pixels),
        (library.up(pixels.transpose(0, 3, 1, 2).copy()), pixels),
        (batch[3::2, 5:100, ::2], pixels[3::2, 5:100, ::2]),
        (batch[..., 1], pixels[..., 1]),
        (batch[7], pixels[7]),
    ):
        assert_array_equal(library.down(gaussid.extract(tensor)), gaussid.extract(array, device="cuda"))


def test_what_needs_the_host_comes_back_to_its_gpu(library, pixels):
    for options in ({"device": "cpu"}, {"descriptor": "lbp"}):
        assert_array_equal(
            library.down(gaussid.extract(library.up(pixels), **options)), gaussid.extract(pixels, **options)
        )
    rows = gaussid.extract([library.up(image) for image in pixels[:3]])
    assert_array_equal(library.down(rows), gaussid.extract(pixels[:3]))


def test_vectors_and_matrices_are_taken_from_a_gpu(library, people, model):
    paths, identities, cameras = people
    vectors = model.embed(paths)
    distances = model.distances(library.up(vectors), library.up(vectors))
    assert_array_equal(library.down(distances), model.distances(vectors, vectors))
    ours = gaussid.evaluate(distances, *[library.up(identities)] * 2, cameras, cameras)
    assert ours["mAP"] == gaussid.evaluate(library.down(distances), identities, identities, cameras, cameras)["mAP"]
    matrices = np.diag(np.float32([1, 2, 3]))[None]
    assert_array_equal(library.down(gaussid.spd.logm(library.up(matrices))), gaussid.spd.logm(matrices))
