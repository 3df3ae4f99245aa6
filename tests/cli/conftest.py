import shutil

import pytest
from program import gaussid


@pytest.fixture(scope="session")
def figures(tmp_path_factory):
    """A two-camera dataset of 24 identities with two shots in each camera. Tests must not change it."""
    folder = tmp_path_factory.mktemp("shared") / "figures"
    gaussid("synthesize", "-o", folder, "--identities", 24, "--shots", 2)
    return folder


@pytest.fixture
def own_figures(figures, tmp_path):
    return shutil.copytree(figures, tmp_path / "figures")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
