import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "cli"))
import gaussid


@pytest.fixture(scope="session")
def figures(tmp_path_factory):
    """A two-camera dataset of 24 identities with two shots in each camera. Tests must not change it."""
    folder = tmp_path_factory.mktemp("shared") / "figures"
    gaussid.command("synthesize", output=folder, identities=24, shots=2)
    return folder


@pytest.fixture(scope="session")
def people(figures):
    """Its paths, identities and cameras."""
    listed = gaussid.list_images(figures)
    return listed["path"], np.array(listed["identity"], int), np.array(listed["camera"])


@pytest.fixture(scope="session")
def pixels(people):
    return np.stack([Image.open(path) for path in people[0]])


@pytest.fixture
def quick():
    """A short descriptor, the same as program.QUICK."""
    return {"size": (32, 16), "strips": 1, "color": ["rgb", "nrng"]}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
