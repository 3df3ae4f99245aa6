import os
import shutil
from pathlib import Path

import gaussid
import numpy as np
import program
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from program import QUICK, oracle
from tensors import GpuTensor, Tensor


def test_the_default_descriptor_is_the_oracles(people):
    rows = gaussid.extract(people[0][:2])
    assert (type(rows), rows.shape, rows.dtype) == (np.ndarray, (2, 27622), np.float32)
    assert rows.flags.writeable and not rows.flags.owndata
    expected = np.concatenate([block.ravel() for block in oracle.describe(oracle.load(people[0][1]), "gog")])
    assert np.linalg.norm(rows[1] - expected) < 1e-3 * np.linalg.norm(expected)


def test_folders_paths_arrays_and_stored_rows_agree_with_the_program(figures, people, pixels, quick):
    program.gaussid("extract", figures, "-o", "stored", *QUICK)
    expected, table = program.read_features("stored")
    assert [row["path"] for row in table] == people[0]
    for images in (figures, people[0], map(Path, people[0]), np.array(people[0]), pixels, "stored"):
        assert_array_equal(gaussid.extract(images, **quick), expected)
    assert_array_equal(gaussid.extract(people[0][::-1], **quick), expected[::-1])


LAYOUTS = {
    "column-major": np.asfortranarray,
    "BGR reversed": lambda x: x[..., ::-1].copy()[..., ::-1],
    "every other": lambda x: x.repeat(2, 2)[:, :, ::2],
    "backwards": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "channels first": lambda x: x.transpose(0, 3, 1, 2).copy(),
    "a list of channels first": lambda x: list(x.transpose(0, 3, 1, 2).copy()),
    "alpha": lambda x: np.concatenate([x, x[..., :1]], 3),
    "read-only": lambda x: np.frombuffer(x.tobytes(), np.uint8).reshape(x.shape),
    "16 bits, big-endian": lambda x: (x.astype(np.uint16) * 257).astype(">u2"),
    "DLPack": Tensor,
    "a generator of DLPack": lambda x: map(Tensor, x),
    "Pillow": lambda x: [Image.fromarray(image) for image in x],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_does_not_matter(layout, pixels, quick):
    assert_array_equal(gaussid.extract(LAYOUTS[layout](pixels[:5]), **quick), gaussid.extract(pixels[:5], **quick))


def test_an_array_gives_what_its_file_gives(pixels, quick):
    gray = pixels[0, :, :, 1]
    deep = np.random.default_rng(0).integers(0, 65536, gray.shape, np.uint16)
    pictures = [*map(Image.fromarray, (gray, deep, pixels[1, :50, :30])), Image.fromarray(pixels[2]).convert("P")]
    for picture in pictures:
        picture.save("one.png")
        for options in (quick, {"descriptor": "pixels"}):
            assert_array_equal(gaussid.extract(picture, **options), gaussid.extract("one.png", **options))
    one_by_one = np.vstack([gaussid.extract(picture, **quick) for picture in pictures])
    assert_array_equal(gaussid.extract(pictures, **quick), one_by_one)
    assert_array_equal(gaussid.extract(np.stack([gray, gray]), **quick), one_by_one[[0, 0]])


def test_gpu_tensors_that_need_the_host_come_back_to_their_gpu(pixels, quick):
    deep = pixels.astype(np.uint16) * 257
    for images, options in (
        (GpuTensor(pixels), {"device": "cpu"}),
        (GpuTensor(pixels), {}),
        (GpuTensor(deep), {}),
        (list(map(GpuTensor, pixels)), {}),
    ):
        rows = gaussid.extract(images, **options, **quick)
        assert isinstance(rows, GpuTensor)
        assert_array_equal(rows.values, gaussid.extract(pixels, **quick))


def test_no_images_give_no_rows():
    assert gaussid.extract([]).shape == gaussid.extract(np.zeros((0, 128, 48, 3), np.uint8)).shape == (0, 27622)


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.zeros((2, 8, 8, 3)), "uint8 or uint16"),
        (np.zeros((2, 8, 8, 2), np.uint8), r"\(2, 8, 8, 2\)"),
        (np.zeros(5, np.uint8), r"\(5,\)"),
        ([np.zeros((8, 8, 3), np.uint8), np.zeros((0, 8, 3), np.uint8)], "image 1"),
        (np.broadcast_to(np.uint8(0), (1, 20000, 20000, 3)), "image 0.*pixel"),
        (["a.jpg", np.zeros((8, 8, 3), np.uint8)], "only paths or only arrays"),
        ([None], "object"),
        (None, "NoneType"),
        ("missing.jpg", "missing.jpg"),
    ],
)
def test_bad_images_are_named(images, message):
    with pytest.raises(gaussid.Error, match=message):
        gaussid.extract(images)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"descriptor": "sift"}, "gog"),
        ({"patch": 4}, "odd"),
        ({"patch": 2.5}, "patch"),
        ({"colour": "rgb"}, "no option colour.*color, scale_norm"),
        ({"trials": 2}, "no option trials"),
        ({"color": ""}, "empty"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_options_are_named(options, message, pixels):
    with pytest.raises(gaussid.OptionError, match=message):
        gaussid.extract(pixels[:1], **options)


def test_an_unreadable_image_stops_the_call_or_keeps_its_row(people, quick):
    broken = Path(os.fsdecode(b"caf\xe9.jpg"))
    broken.write_bytes(Path(people[0][0]).read_bytes()[:700])
    paths = [people[0][0], broken, people[0][1]]
    with pytest.raises(gaussid.ImageError, match=str(broken)):
        gaussid.extract(paths, **quick)
    with pytest.warns(gaussid.Notice, match=str(broken)) as caught:
        rows = gaussid.extract(paths, skip_unreadable=True, **quick)
    assert caught[0].filename == __file__
    assert np.isnan(rows[1]).all()
    assert_array_equal(rows[::2], gaussid.extract(paths[::2], **quick))


@pytest.mark.parametrize("name", ["--help", "-o", "[a,b]", "run", "a=b c"])
def test_a_path_is_never_taken_for_an_option(name, figures, quick):
    shutil.copytree(figures, name)
    assert gaussid.command("extract", name, output=f"{name}-out", **quick)["rows"] == 96
    assert_array_equal(gaussid.extract(f"{name}-out"), gaussid.extract(name, **quick))
