"""Lets kernels find NVIDIA's wheels in the way that they were written to."""

from __future__ import annotations

import contextlib
import importlib
import os


def give_wheels_files(name: str = "nvidia") -> None:
    """Older wheels had an empty __init__.py in each folder, and kernels go by its `__file__`."""
    with contextlib.suppress(ImportError, OSError):
        package = importlib.import_module(name)
        for folder in list(getattr(package, "__path__", [])):
            package.__file__ = getattr(package, "__file__", None) or f"{folder}/__init__.py"
            for below in os.listdir(folder) if name.count(".") < 2 else []:
                path = f"{folder}/{below}"
                # Only what holds no Python is imported, so that no code runs.
                is_bare = os.path.isdir(path) and not os.path.exists(f"{path}/__init__.py")
                if is_bare and below.isidentifier() and below != "__pycache__":
                    give_wheels_files(f"{name}.{below}")
