"""Writes a model in an output format."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from treeviz._utils.language import (
    use_language,
)
from treeviz._utils.parallel import suspend_gc
from treeviz.analysis.redaction import redact_model
from treeviz.options.formats import FORMATS, FormatOptions
from treeviz.options.render import RenderOptions
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.model import Model
from treeviz.tree.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def render_model(format_name: str, model: TreeOrForest, options: FormatOptions) -> str | bytes:
    """Redact `model`, and write it in the format `format_name` with that format's `options`."""
    module = import_module(f"treeviz.{FORMATS[format_name].module}")
    display_options = options if isinstance(options, RenderOptions) else RenderOptions()
    with suspend_gc(), use_language(display_options.language), _use_requested_font(display_options):
        if isinstance(options, RenderOptions) and format_name != "json":
            model = _fix_positive_class(model)
        model = redact_model(model, display_options.row, display_options.show_pruned)
        if isinstance(model, Forest) and hasattr(module, "render_forest"):
            content: str | bytes = module.render_forest(model, options)
        else:
            content = module.render(_select_displayed_tree(model, display_options), options)
    return content


def draw_model_on_axes(model: TreeOrForest, options: RenderOptions, ax: "Axes | None") -> "Axes":
    """Redact `model`, and draw it with `options` on `ax`, or on a new figure."""
    from treeviz.render.matplotlib.fonts import use_plot_font
    from treeviz.render.matplotlib.tree_artist import draw_tree_on_axes

    model = redact_model(_fix_positive_class(model), options.row, options.show_pruned)
    with use_language(options.language), use_plot_font(options.font):
        return draw_tree_on_axes(_select_displayed_tree(model, options), options, ax)


def build_mimebundle(model: Model) -> dict[str, str]:
    """Return the representations of `model` that a notebook displays."""
    if isinstance(model, Forest):
        return {"image/svg+xml": str(render_model("svg", model, RenderOptions())), "text/plain": repr(model)}
    from treeviz.render.html.page import build_notebook_mimebundle

    return build_notebook_mimebundle(redact_model(model.trees[0]))


def _use_requested_font(options: RenderOptions) -> AbstractContextManager[None]:
    if options.font is None:
        # Text formats do not import HarfBuzz.
        return nullcontext()
    from treeviz.scene.fonts import use_font

    return use_font(options.font)


def _fix_positive_class(model: TreeOrForest) -> TreeOrForest:
    """Store the rarer of an ensemble's two classes as its positive class, because its trees could disagree on it."""
    target, *other_targets = model.targets
    is_labeled = target.labeled_positive_code is not None
    if isinstance(model, Tree) or target.n_values != 2 or is_labeled or not model.has_probabilities:
        return model
    return model.with_model_targets((replace(target, positive_code=model.positive_code), *other_targets))


def _select_displayed_tree(model: TreeOrForest, options: RenderOptions) -> Tree:
    """Return `model`, or an ensemble's representative tree, which carries the ensemble's summary."""
    if isinstance(model, Tree):
        return model
    from treeviz.view.ensemble import select_representative_tree

    return select_representative_tree(model, options.row)
