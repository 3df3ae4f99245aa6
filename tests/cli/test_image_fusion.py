import fcntl
import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import pywt
from PIL import Image
from program import failure, gaussid, picture, result

ROADSCENE = os.environ.get("GAUSSID_ROADSCENE")
FUSE = ("fuse", "images")
FOLDERS = (*FUSE, "visible", "thermal", "-o", "fused")


def save(path, values):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path)


def load(path):
    values = np.array(Image.open(path), dtype=float)
    return values @ [0.299, 0.587, 0.114] if values.ndim == 3 else values


def noise(seed, shape=(21, 30), low=0, high=256, dtype=np.uint8):
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def fused(visible, thermal, *options):
    save("v.png", visible)
    save("t.png", thermal)
    gaussid(*FUSE, "v.png", "t.png", "-o", "f.png", *options)
    return load("f.png")


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def by_wavelet(a, b, wavelet="db2", levels=3):
    first, second = (pywt.wavedec2(image.astype(float), wavelet, level=levels) for image in (a, b))
    details = [tuple(np.where(abs(p) >= abs(q), p, q) for p, q in zip(*pair)) for pair in zip(first[1:], second[1:])]
    return pywt.waverec2([(first[0] + second[0]) / 2, *details], wavelet)[: a.shape[0], : a.shape[1]]


def by_pca(a, b):
    vector = abs(np.linalg.eigh(np.cov(a.ravel(), b.ravel()))[1][:, -1])
    return (vector[0] * a + vector[1] * b) / vector.sum()


@pytest.fixture
def folders():
    for number, name in enumerate(("a/1", "a/2", "b/1.5")):
        save(f"visible/{name}.bmp", noise(number))
        save(f"thermal/{name}.tiff", noise(number + 10))


def test_the_default_is_the_average_of_the_gray_levels():
    values = fused(noise(0, (21, 30, 3)), noise(1))
    assert abs(values - (load("v.png") + load("t.png")) / 2).max() <= 0.501
    assert Image.open("f.png").mode == "L"
    Image.open("f.png").verify()


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize("wavelet", ["haar", "db2", "db4"])
@pytest.mark.parametrize("shape,levels", [((64, 48), 1), ((37, 53), 3), ((50, 33), 5), ((1, 2), 2)])
def test_the_wavelet_rule_agrees_with_pywavelets(wavelet, shape, levels):
    a, b = (noise(seed, shape, 0, 65536, np.uint16) for seed in (2, 3))
    values = fused(a, b, "--rule", "wavelet", "--wavelet", wavelet, "--levels", levels)
    assert abs(values - by_wavelet(a, b, wavelet, levels).clip(0, 65535)).max() < 0.6


@pytest.mark.parametrize("slope", [0.4, -0.4, -1])
def test_pca_weights_stay_between_zero_and_one(slope):
    a = noise(0, low=30, high=220)
    b = (118 + slope * (a - 125.0) + noise(1, high=20)).astype(np.uint8)
    assert abs(fused(a, b, "--rule", "pca") - by_pca(a, b)).max() <= 0.501


def test_pca_of_flat_images_is_their_average():
    assert (fused(noise(0, low=10, high=11), noise(0, low=30, high=31), "--rule", "pca") == 20).all()


def test_a_raw_thermal_image_keeps_its_depth_and_can_be_stretched():
    a, b = noise(0), noise(1, low=7000, high=7300, dtype=np.uint16)
    assert abs(fused(a, b) - (257.0 * a + b) / 2).max() <= 0.51
    assert "--stretch" in gaussid(*FUSE, "v.png", "t.png", "-o", "f.png").stderr
    expected = sum((x - x.min()) / np.ptp(x) for x in (a, b)) / 2 * 65535
    assert abs(fused(a, b, "--stretch") - expected).max() < 1


def test_folders_pair_by_name_and_name_the_rest(folders):
    save("visible/a/0.png", noise(5))
    save("thermal/c/1.png", noise(6))
    outcome = result(*FOLDERS)
    assert outcome["fused"] == 3
    assert outcome["unpaired"] == [os.path.abspath(path) for path in ("visible/a/0.png", "thermal/c/1.png")]
    assert set(tree("fused")) == {"a/1.png", "a/2.png", "b/1.5.png"}
    assert abs(load("fused/a/2.png") - (load("visible/a/2.bmp") + load("thermal/a/2.tiff")) / 2).max() <= 0.5
    assert "thermal/c/1.png" in gaussid(*FOLDERS).stderr


def test_other_names_pair_in_natural_order_if_the_counts_agree():
    for visible, thermal, level in (("V-9", "L-1", 10), ("V-10", "L-2", 200)):
        save(f"visible/{visible}.png", noise(0, low=level, high=level + 1))
        save(f"thermal/{thermal}.png", noise(0, low=level + 2, high=level + 3))
    assert "natural order" in gaussid(*FOLDERS).stderr
    assert (load("fused/V-9.png") == 11).all() and (load("fused/V-10.png") == 201).all()
    save("thermal/L-3.png", noise(0))
    assert "partner" in failure(*FOLDERS)


def test_two_images_of_one_name_are_refused(folders):
    save("thermal/a/1.png", noise(0))
    assert "a/1.png and " in failure(*FOLDERS)


def test_unusable_pairs_are_named_and_leave_earlier_output_whole(folders):
    gaussid(*FOLDERS)
    before = tree("fused")
    save("visible/a/2.bmp", noise(0, (42, 60)))
    Path("thermal/b/1.5.tiff").write_bytes(b"II*\0")
    message = failure(*FOLDERS, "--rule", "pca")
    assert all(part in message for part in ("a/2.bmp", "42x60 and 21x30", "--resize", "1.5.tiff"))
    assert tree("fused") == before
    failure(*FUSE, "visible", "thermal", "-o", "new")
    assert not Path("new").exists()
    assert len(result(*FOLDERS, "--resize", "--skip-unreadable")["skipped"]) == 1
    assert set(tree("fused")) == {"a/1.png", "a/2.png"}
    assert load("fused/a/2.png").shape == (21, 30)


def test_only_fused_images_are_replaced(folders):
    pair = (*FUSE, "visible/a/1.bmp", "thermal/a/1.tiff", "-o")
    save("photos/a/1.png", noise(9))
    save("others/mine.jpg", noise(9))
    gaussid(*pair, "own.png")
    gaussid(*FOLDERS)
    Path("link").symlink_to("thermal")
    Path("linked").mkdir()
    Path("linked/a").symlink_to("../fused/a")
    Path("linked/b").symlink_to("../fused/b")
    before = tree(".")
    for output in ("photos", "others", "visible", "thermal/sub", "link", ".", "own.png"):
        failure(*FUSE, "visible", "thermal", "-o", output)
    for output in ("photos/a/1.png", "photos/a", "thermal/a/1.tiff"):
        failure(*pair, output)
    assert "overlaps" in failure(*FUSE, "own.png", "thermal/a/1.tiff", "-o", "own.png")
    assert "overlaps" in failure(*FUSE, "linked", "thermal", "-o", "fused", "--rule", "pca")
    assert tree(".") == before
    gaussid(*pair, "own.png", "--rule", "wavelet")
    assert tree(".")["own.png"] != before["own.png"]


def test_a_second_writer_is_refused_and_a_crash_leaves_no_trace(folders):
    save("fused/.fusing/7.png", noise(0))
    lock = os.open("fused/.gaussid.lock", os.O_RDWR | os.O_CREAT)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "another process" in failure(*FOLDERS)
    os.close(lock)
    gaussid(*FOLDERS)
    assert sorted(os.listdir("fused")) == ["a", "b"]


def test_wrong_usage(folders):
    for options in (("--rule", "borda"), ("--levels", 2), ("--rule", "wavelet", "--levels", 0)):
        failure(*FOLDERS, *options, status=2)
    failure(*FUSE, "visible", "-o", "fused", status=2)
    assert ".png" in failure(*FUSE, "visible/a/1.bmp", "thermal/a/1.tiff", "-o", "f.jpg", status=2)
    assert "one of each" in failure(*FUSE, "visible", "thermal/a/1.tiff", "-o", "fused")
    assert "missing" in failure(*FUSE, "visible", "missing", "-o", "fused")


def test_the_commands_in_the_manual():
    for identity in range(1, 7):
        for shot in range(4):
            name = f"{'gallery' if shot < 3 else 'probe'}/p{identity}/{shot}"
            save(f"visible/{name}.jpg", picture(identity, shot, (48, 40)))
            save(f"thermal/{name}.tiff", picture(identity + 10, shot, (48, 40))[..., 0].astype(np.uint16) + 7000)
    shutil.copy("visible/probe/p1/3.jpg", "day.jpg")
    shutil.copy("thermal/probe/p1/3.tiff", "heat.tiff")
    page = (Path(__file__).parents[2] / "docs/image-fusion.md").read_text()
    commands = re.findall(r"^gaussid (.*)", page, re.MULTILINE)
    outcomes = [result(*shlex.split(line, comments=True)) for line in commands]
    assert [outcome["queries"] for outcome in outcomes if "rank1" in outcome] == [6]


@pytest.mark.skipif(not ROADSCENE, reason="GAUSSID_ROADSCENE is not set")
@pytest.mark.parametrize(
    "rule,reference", [("average", lambda a, b: (a + b) / 2), ("wavelet", by_wavelet), ("pca", by_pca)]
)
def test_road_scenes(rule, reference):
    visible, thermal = Path(ROADSCENE, "crop_LR_visible"), Path(ROADSCENE, "cropinfrared")
    outcome = result(*FUSE, visible, thermal, "-o", "fused", "--rule", rule)
    assert (outcome["fused"], outcome["unpaired"]) == (221, [])
    for path in sorted(thermal.glob("*.jpg"))[::10]:
        expected = reference(load(visible / path.name), load(path)).clip(0, 255)
        # Where two details tie in magnitude, rounding decides between them.
        assert np.mean(abs(load(f"fused/{path.stem}.png") - expected) > 0.51) < 1e-3
