from pathlib import Path

from pages import examples


def test_the_python_pages_examples_run():
    exec("".join(examples("docs/python.md", "python")), {})
    assert Path("vectors/features.npy").exists()
