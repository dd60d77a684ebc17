"""The Jinja environment, in which the built-in templates are named treeviz/page.html and so on."""

import re
from functools import cache

from jinja2 import BaseLoader, ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined
from markupsafe import Markup

from treeviz._utils.resources import get_template_directory
from treeviz.view.theme import THEMES

# The files of templates/viewer, which are concatenated into one scope. A constant must precede any top-level use of it.
_VIEWER_SCRIPT_NAMES = (
    # Helpers
    "utils", "text_direction", "dom", "decoding",
    # Data and state
    "tree_store", "routing", "ensemble", "state",
    # Layout and drawing
    "text_layout", "node_boxes", "layout", "shapes", "charts", "edges", "indented", "drawing", "diagram",
    "view_fitting", "image_export", "print_view", "theme",
    # Navigation
    "camera", "gestures", "keyboard", "shared_links",
    # Components
    "node_details", "form_fields", "sample_form", "pruning_slider", "leaf_table", "search", "icicle", "tree_picker",
    "toolbar",
    "main",
)  # fmt: skip
# A comment that starts a line, or else a line's indentation. This is safe only while no string in an asset spans lines.
_COMMENT_OR_INDENTATION = re.compile(r"^ *(?://[^\n]*\n|/\*.*?\*/\n|\n)|^ +", re.MULTILINE | re.DOTALL)


def create_template_environment(user_loader: BaseLoader | None = None) -> Environment:
    """Create an environment that finds the built-in templates, and those of `user_loader` if it is given."""
    builtin_loader = PrefixLoader({"treeviz": FileSystemLoader(get_template_directory())})
    environment = Environment(
        loader=ChoiceLoader([builtin_loader, user_loader]) if user_loader else builtin_loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"themes": THEMES, "read_asset": _read_asset, "read_viewer_script": _read_viewer_script}
    return environment


@cache
def get_default_template_environment() -> Environment:
    """Return the shared environment that has only the built-in templates."""
    return create_template_environment()


@cache
def _read_asset(relative_path: str) -> Markup:
    """Read a script or style sheet without its comments and indentation, which would enlarge every page."""
    source = (get_template_directory() / relative_path).read_text("utf-8")
    return Markup(_COMMENT_OR_INDENTATION.sub("", source))


@cache
def _read_viewer_script() -> Markup:
    return Markup("\n").join(_read_asset(f"viewer/{name}.js") for name in _VIEWER_SCRIPT_NAMES)
