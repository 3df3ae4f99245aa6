"""Loads the extension module, and turns keywords into the program's option words."""

import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

from ._errors import Notice, OptionError

Path = str | os.PathLike[str]
_SEPARATORS = {"size": "x", "shard": "/"}


def _load() -> Any:
    # The module's own OpenBLAS reads this as it loads, and would otherwise start threads that gaussid never uses.
    variable = "OPENBLAS_NUM_THREADS"
    earlier = os.environ.get(variable)
    os.environ[variable] = "1"
    try:
        return import_module("._core", __package__)
    finally:
        del os.environ[variable]
        if earlier is not None:
            os.environ[variable] = earlier


core = _load()


def warn(message: str) -> None:
    """Warns at the caller's line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Notice, stacklevel=level)


def _text(name: str, value: Any) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Iterable):
        return _SEPARATORS.get(name, ",").join(_text(name, part) for part in value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def words(options: Mapping[str, Any]) -> list[str]:
    """A word for each option, so that no value can pass for another option. None leaves an option at its default."""
    texts = {name: _text(name, value) for name, value in options.items() if value is not None}
    for name, text in texts.items():
        if not text:
            raise OptionError(f"{name} is empty; pass None for its default")
    return [f"--{name.replace('_', '-')}={text}" for name, text in texts.items()]


def parse(options: Mapping[str, Any], *groups: str) -> Any:
    """The options of a function that takes those groups of the program's options, and those for running."""
    return core.Options([*groups, "running"], words(options))
