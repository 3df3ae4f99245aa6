"""Tells who is in an image: descriptors of persons and faces, a learned metric, and scores.

Image arrays are RGB, where OpenCV's are BGR. Keyword options are those of the `gaussid` program, with underscores.
"""

from importlib import import_module

# Each name is imported on first use, so the command starts without NumPy, and the functions without scikit-learn.
# __init__.pyi has the same names for type checkers.
_NAMES = {
    "_commands": ["bench", "check", "command", "enroll", "info", "run", "search", "study"],
    "_errors": ["Error", "ImageError", "Notice", "OptionError"],
    "_estimators": ["Descriptor", "Normalizer"],
    "_features": ["extract", "list_images"],
    "_gallery": ["Gallery"],
    "_model": ["Model", "load_model", "train"],
    "_projections": ["Fisher", "ICA", "PCA", "PCA2D", "Prototypes", "XQDA"],
    "_scores": ["evaluate", "evaluate_features", "rerank"],
}
__all__ = ["cluster", "spd", *(name for names in _NAMES.values() for name in names)]


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("._native", __name__).core.version
    if name in ("cluster", "spd"):
        return import_module(f".{name}", __name__)
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module 'gaussid' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
