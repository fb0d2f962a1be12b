"""Finds the data folders that ship with the package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def bundled(relative: str) -> Path:
    """A path such as "proposals/catalogue": inside the wheel, or in the checkout of an editable install."""
    in_wheel = PACKAGE / "_data"
    return (in_wheel if in_wheel.is_dir() else PACKAGE.parent.parent) / relative
