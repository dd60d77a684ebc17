"""The options of pictures, pages and text."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.base import Options, define_option
from treeviz.options.constraints import (
    BOOLEAN,
    INCHES,
    MAPPING_OR_LIST,
    NAME_LIST,
    STRING,
    make_choice_constraint,
    make_integer_constraint,
    make_real_constraint,
)

NodeField = Literal["id", "rows", "mix", "counts", "impurity", "gain", "test"]
Orientation = Literal["top-down", "left-right"]
ThemeName = Literal["light", "dark", "print"]
LayoutName = Literal["tidy", "indented", "graphviz"]
SizeName = Literal["slide", "a4", "letter"]
NODE_FIELDS: tuple[str, ...] = get_args(NodeField)


@dataclass(frozen=True, kw_only=True, eq=False)
class RenderOptions(Options):
    """How a tree is displayed. `options.formats` lists the options that each format accepts."""

    # A mapping, Series or array whose decision path is highlighted.
    row: Any = None
    depth: int | str | None = define_option(
        None,
        make_integer_constraint(0) | make_choice_constraint("all"),
        "Number of levels shown below the root. By default, as many as remain legible.",
    )
    root: int | None = define_option(None, make_integer_constraint(0), "Id of the node to start from.")
    size: Any = define_option(
        None, make_choice_constraint(*get_args(SizeName)) | INCHES, "The largest size of the picture, in inches."
    )
    orientation: str | None = define_option(
        None, make_choice_constraint(*get_args(Orientation)), "Direction from the root to the leaves."
    )
    theme: str | None = define_option(
        None, make_choice_constraint(*get_args(ThemeName)), "By default light; HTML follows the reader's preference."
    )
    colors: Any = define_option(None, MAPPING_OR_LIST, "Colours by class name, or for 'low' and 'high' in regression.")
    title: str | None = define_option(None, STRING, "The heading. By default, the target's name.")
    fields: Any = define_option(None, NAME_LIST, f"What each node shows, from: {', '.join(NODE_FIELDS)}.")
    charts: bool | None = define_option(
        None, BOOLEAN, "Draw a histogram in each node. By default, if samples are known and few nodes are shown."
    )
    path_only: bool = define_option(False, BOOLEAN, "Show only the decision path of the highlighted row.")
    show_pruned: bool = define_option(False, BOOLEAN, "Also show the pruned branches, faded.")
    layout: str | None = define_option(
        None, make_choice_constraint(*get_args(LayoutName)), "Cards, one line per node, or cards by the dot program."
    )
    legend: bool | None = define_option(None, BOOLEAN, "Show the colours' legend. [default: shown]")
    font: str | None = define_option(None, STRING, "The family name of an installed font, or a font file.")
    language: str = define_option("en", STRING, "The language of fixed words and numbers. [default: en]")
    dpi: float = define_option(150, make_real_constraint(48, 2400), "PNG: pixels per inch. [default: 150]")
    ascii: bool = define_option(False, BOOLEAN, "Text and rules: use only ASCII symbols.")
    static: bool = define_option(False, BOOLEAN, "HTML: write the picture and its rules, with no script.")
    fragment: bool = define_option(False, BOOLEAN, "HTML: write an element to embed in another page.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.layout == "graphviz" and self.size is not None:
            raise TreevizError(
                f"{format_parameter('size')} does not apply to {format_parameter('layout', 'graphviz')}. Remove one."
            )
