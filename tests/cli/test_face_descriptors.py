"""Each face descriptor and its distance, against SciPy, scikit-image or the definition in NumPy."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from program import failure, gaussid, read_features, result
from scipy import fft, ndimage
from skimage import feature

NOISE = np.random.default_rng(0).integers(0, 65536, (6, 37, 30)).astype(np.uint16)


def save_all(images, folder="images"):
    for i, image in enumerate(images):
        path = Path(folder, f"person{i // 2}", f"{i}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    return folder


def rows_of(source, *options):
    gaussid("extract", source, "-o", "rows", *options)
    return read_features("rows")[0]


def own_distances(source, *options):
    gaussid("evaluate", source, source, "--save-scores", "scores", *options)
    return np.load(next(Path("scores").rglob("distances.npy")))


@pytest.mark.parametrize(
    "save",
    [
        lambda path, levels: Image.fromarray(levels).save(path, "PNG"),
        lambda path, levels: path.write_bytes(b"P5 30 37 65535\n" + levels.astype(">u2").tobytes()),
        lambda path, levels: tifffile.imwrite(path, levels, compression="zlib", rowsperstrip=5),
        lambda path, levels: tifffile.imwrite(path, levels, tile=(16, 16), byteorder=">"),
        lambda path, levels: tifffile.imwrite(path, 65535 - levels, photometric="miniswhite"),
        lambda path, levels: tifffile.imwrite(path, (levels.astype(int) - 32768).astype(np.int16)),
    ],
)
def test_sixteen_bits_keep_their_depth(tmp_path, save):
    save(tmp_path / "thermal", NOISE[0])
    assert np.array_equal(np.round(rows_of("thermal", "--descriptor", "pixels")[0] * 257), NOISE[0].ravel())


def test_pixels_are_gray_levels_at_the_first_images_size():
    color = np.random.default_rng(1).integers(0, 256, (20, 16, 3)).astype(np.uint8)
    larger = NOISE[1]
    rows = rows_of(save_all([color, larger]), "--descriptor", "pixels")
    assert rows[0] == pytest.approx((color @ [0.299, 0.587, 0.114]).ravel(), abs=1e-4)
    # Pillow has the same filter, but does not mirror the borders.
    smaller = np.array(Image.fromarray(larger.astype(np.float32) / 257).resize((16, 20), Image.BICUBIC))
    assert rows[1].reshape(20, 16)[2:-2, 2:-2] == pytest.approx(smaller[2:-2, 2:-2], abs=1e-3)


def test_mirror_averages_with_the_mirror_image():
    rows = rows_of(save_all(NOISE[:1]), "--descriptor", "pixels", "--mirror")
    assert rows[0] == pytest.approx((NOISE[0] / 257 + NOISE[0, :, ::-1] / 257).ravel() / 2, abs=1e-4)


@pytest.mark.parametrize("descriptor", [("pixels",), ("gog", "--size", "32x16", "--strips", 1)])
def test_crop_takes_the_warm_regions_box_but_no_speck(descriptor):
    scene = 29000 + NOISE[0] % 50
    scene[5:26, 9:21] += 1500
    scene[14:16, 9:21] -= 1500  # Cold glasses.
    scene[33, 2] += 1500
    cropped = rows_of(save_all([scene]), "--crop", "--descriptor", *descriptor)
    assert np.array_equal(cropped, rows_of(save_all([scene[5:26, 9:21]], "cut"), "--descriptor", *descriptor))


@pytest.mark.parametrize("count", [1, 10, 800, 5000])
def test_dct_agrees_with_scipy(count):
    rows = rows_of(save_all(NOISE[:1]), "--descriptor", "dct", "--dct-coefficients", count)
    spectrum = fft.dctn(NOISE[0] / 257, norm="ortho")
    zigzag = sorted(np.ndindex(spectrum.shape), key=lambda at: (sum(at), at[0] if sum(at) % 2 else at[1]))
    assert zigzag[:4] == [(0, 0), (0, 1), (1, 0), (2, 0)]
    assert rows[0] == pytest.approx([spectrum[at] for at in zigzag[:count]], abs=2e-3)


@pytest.mark.parametrize(
    ("points", "radius", "uniform"),
    [(8, 1, False), (4, 1, False), (5, 1.5, False), (8, 2, True), (16, 2, True), (24, 3, True)],
)
def test_lbp_agrees_with_scikit_image(points, radius, uniform):
    options = ["--lbp-points", points, "--lbp-radius", radius, "--lbp-cells", 2] + ["--lbp-uniform"] * (
        uniform and points < 10
    )
    rows = rows_of(save_all(NOISE[:1]), "--descriptor", "lbp", *options)
    margin, bins = int(np.ceil(radius)), points * (points - 1) + 3 if uniform else 2**points
    codes = feature.local_binary_pattern(NOISE[0], points, radius, "nri_uniform" if uniform else "default")
    codes = codes[margin:-margin, margin:-margin].astype(int)
    cells = [cell for band in np.split(codes, [len(codes) // 2]) for cell in np.split(band, [band.shape[1] // 2], 1)]
    assert rows[0] == pytest.approx(
        np.concatenate([np.bincount(c.ravel(), minlength=bins) / c.size for c in cells]), abs=1e-6
    )


def test_lbp_of_a_flat_image_is_all_ones():
    rows = rows_of(save_all([np.full((12, 12), 77, np.uint8)]), "--descriptor", "lbp", "--lbp-cells", 1)
    assert rows[0, 255] == pytest.approx(1)


def test_lbp_is_compared_by_chi_square():
    a = rows_of(save_all(NOISE), "--descriptor", "lbp").astype(float)
    expected = ((a[:, None] - a) ** 2 / np.maximum(a[:, None] + a, 1e-30)).sum(-1)
    assert own_distances("images", "--descriptor", "lbp") == pytest.approx(expected, rel=1e-4)


def jets_by_definition(levels, step):
    reach, sigma = 96, 2 * np.pi
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    padded = np.pad(levels, reach, "symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, y.shape)[step // 2 :: step, step // 2 :: step]
    kernels = []
    for scale, orientation in np.ndindex(5, 8):
        k, angle = np.pi / 2 / 2 ** (scale / 2), orientation * np.pi / 8
        wave = np.exp(1j * k * (np.cos(angle) * x + np.sin(angle) * y)) - np.exp(-(sigma**2) / 2)
        kernels.append(k**2 / sigma**2 * np.exp(-(k**2) * (x**2 + y**2) / (2 * sigma**2)) * wave)
    return np.abs(np.tensordot(windows, np.stack(kernels, -1)))


@pytest.mark.parametrize(("shape", "step"), [((37, 30), 8), ((150, 9), 8), ((5, 40), 2)])
def test_gabor_jets_follow_the_definition(shape, step):
    levels = np.resize(NOISE, shape)
    expected = jets_by_definition(levels / 257, step).ravel()
    options = (save_all([levels]), "--descriptor", "gabor", "--gabor-step", step)
    assert rows_of(*options)[0] == pytest.approx(expected, abs=1e-4 * expected.max())
    assert rows_of(*options, "--gabor-roots")[0] ** 2 == pytest.approx(expected, abs=1e-4 * expected.max())


@pytest.mark.parametrize("radius", [0, 8, 12])
def test_graph_matching_lets_nodes_move_within_the_radius(radius):
    options = ("--descriptor", "gabor", "--gabor-radius", radius)
    jets = rows_of(save_all(NOISE), *options).reshape(6, 5 * 4, 40).astype(float)
    nodes = 8 * np.array(list(np.ndindex(5, 4)))
    too_far = np.where(np.linalg.norm(nodes[:, None] - nodes, axis=-1) > radius, np.inf, 0)
    gaps = np.linalg.norm(jets[:, None, :, None] - jets[None, :, None, :], axis=-1)
    assert own_distances("images", *options) == pytest.approx((gaps + too_far).min(2).sum(-1), rel=1e-4)


def test_vessel_pictures_show_each_stage():
    face = np.zeros((90, 80))
    face[10:80, 10:70] = 180
    face[44:46, 20:60] = face[20:70, 39:41] = 220
    source = save_all([ndimage.gaussian_filter(face, 1).astype(np.uint8)])
    count = result("pictures", source, "--descriptor", "vessels", "-o", "stages")["pictures"]
    pictures = [np.array(Image.open(path)) for path in Path("stages/1-person0-0").iterdir()]
    assert len(pictures) == count >= 4
    assert len({picture.tobytes() for picture in pictures}) == count


def test_what_does_not_suit_a_descriptor_is_refused():
    source = save_all(NOISE)
    extract = ("extract", source, "-o", "rows")
    assert "needs --descriptor lbp" in failure(*extract, "--lbp-points", 16, status=2)
    assert "do not apply to descriptor dct" in failure(*extract, "--descriptor", "dct", "--strips", 3, status=2)
    assert "lbp-points is 33" in failure(*extract, "--descriptor", "lbp", "--lbp-points", 33, status=2)
    assert "pass --size" in failure(*extract, "--descriptor", "lbp", "--lbp-radius", 20)
    tifffile.imwrite("celsius.tif", np.full((8, 8), 36.5, np.float32))
    assert "16-bit" in gaussid("extract", "celsius.tif", "-o", "rows", status=1).stderr
