import os
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from program import gaussid, result
from scipy import ndimage

DATA = os.environ.get("GAUSSID_DATA") and Path(os.environ["GAUSSID_DATA"]).resolve()
PAGE = (Path(__file__).parents[2] / "docs/vessels.md").read_text()


def raw_face(identity, shot):
    """A warm oval with the identity's own ridges, turned and moved, in a narrow range of 16 bits."""
    field = ndimage.gaussian_filter(np.random.default_rng(identity).normal(size=(160, 160)), 6)
    y, x = np.mgrid[-80:80, -80:80]
    face = np.where(np.hypot(x / 48, y / 62) < 1, 400 + 80 * np.tanh(field / field.std()), 0)
    rng = np.random.default_rng([identity, shot])
    moved = ndimage.shift(ndimage.rotate(face, rng.uniform(-40, 40), reshape=False, order=1), rng.integers(-9, 9, 2))
    return (7000 + moved + rng.normal(0, 1, moved.shape)).astype(np.uint16)


def test_the_commands_in_the_manual_recognize_turned_raw_faces():
    for identity in range(1, 9):
        for shot, part in enumerate(("gallery", "gallery", "probe")):
            folder = Path(f"thermal/{part}/S{identity:02}")
            folder.mkdir(parents=True, exist_ok=True)
            Image.fromarray(raw_face(identity, shot)).save(folder / f"{shot}.png")
    run, _ = (result(*shlex.split(line)) for line in re.findall(r"^gaussid (.*)", PAGE, re.MULTILINE))
    assert run["rank1"] == 1
    stages = {path.stem.split("-", 1)[1] for path in Path("stages").rglob("*.png")}
    assert stages == set(re.findall(r"^\| `([a-z][a-z-]*)` \|", PAGE, re.MULTILINE))


def test_the_manual_has_the_defaults():
    helped = re.findall(r"(--vessel-[a-z-]+).*?Default: ([\d.]+)", gaussid("run", "--help").stdout, re.DOTALL)
    assert helped == re.findall(r"`(--vessel-[a-z-]+)` \| ([\d.]+)", PAGE) != []


@pytest.mark.skipif(not DATA, reason="GAUSSID_DATA is not set")
@pytest.mark.parametrize(("name", "rank1"), [("t360", 1), ("fone", 52 / 53)])
def test_thermal_faces(name, rank1):
    outcome = result("run", DATA / "thermal" / name, "--descriptor", "vessels")
    assert outcome["rank1"] == pytest.approx(rank1, abs=0.02)  # One probe.
