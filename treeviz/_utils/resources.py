"""Locations of the data files that ship with the package."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent.parent


def get_template_directory() -> Path:
    """Return the directory of the Jinja templates, style sheets and viewer scripts.

    A wheel includes it as ``treeviz/templates``. In a checkout or an editable install it is next to the package.
    """
    packaged_directory = _PACKAGE_DIRECTORY / "templates"
    if packaged_directory.is_dir():
        return packaged_directory
    return _PACKAGE_DIRECTORY.parent / "templates"
