"""Describe how an exported program must parse each raw input in order to match the model."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from treeviz.exceptions import (
    TreevizError,
    UnsupportedModelError,
    format_parameter,
    format_suggestion,
    is_command_line,
)
from treeviz.schema.features import Feature, InputFormat, Label, format_label
from treeviz.tabular.float_precision import has_large_integers
from treeviz.tree.model import Model

# In a feature with numeric categories, these represent a non-numeric value and the category None.
UNSEEN_SENTINEL = -0.123456789
NONE_SENTINEL = -0.987654321


class InputKind(Enum):
    """The representation of a feature's values in an exported program."""

    NUMBER = auto()
    DATETIME = auto()
    # A number that is discretized by `Feature.bin_edges`.
    BINNED_NUMBER = auto()
    TEXT_CATEGORY = auto()
    NUMERIC_CATEGORY = auto()
    BOOLEAN_CATEGORY = auto()


class ExportInput(NamedTuple):
    """One feature that an exported program reads.

    Attributes
    ----------
    feature : Feature
        The model's feature.
    column_name : str
        The name of the input column that holds its raw values.
    kind : InputKind
        The representation of its parsed values.
    category_codes : tuple of int
        The categories that the program must distinguish. All others are routed as unseen categories are.
    distinguishes_missing : bool
        Whether the program must distinguish a missing value from an unseen category.
    """

    feature: Feature
    column_name: str
    kind: InputKind
    category_codes: tuple[int, ...]
    distinguishes_missing: bool

    @property
    def has_none_category(self) -> bool:
        """Whether None is one of the feature's categories."""
        return None in (self.feature.categories or ())

    @property
    def none_value(self) -> str | float:
        """The program's value for None where None is not missing. It equals no other category."""
        if self.kind is not InputKind.TEXT_CATEGORY:
            return NONE_SENTINEL
        token = "<None>"
        while token in (self.feature.categories or ()):
            token += ">"
        return token

    def get_category_value(self, code: int) -> Label:
        """Return the program's value for the category with the given `code`."""
        label = (self.feature.categories or ())[code]
        if label is None:
            return self.none_value
        if self.kind is InputKind.BINNED_NUMBER:
            return code
        if self.kind is InputKind.TEXT_CATEGORY:
            return format_label(label)
        return label


def make_export_input(feature: Feature, column_name: str) -> ExportInput:
    """Return an input that reads `feature` from `column_name`, and distinguishes all categories and missing values."""
    category_codes = tuple(range(len(feature.categories or ())))
    return ExportInput(feature, column_name, _infer_input_kind(feature), category_codes, distinguishes_missing=True)


def build_export_inputs(
    model: Model, rename: Mapping[str, str] | None, *, all_categories: bool = False
) -> dict[int, ExportInput]:
    """Describe each feature that a split of `model` reads.

    Parameters
    ----------
    model : Model
        The model to export.
    rename : mapping of str to str, or None
        Maps feature names to the names of input columns.
    all_categories : bool, default=False
        Distinguish every category and missing values, even where no split does.

    Returns
    -------
    dict of int to ExportInput
        The inputs, by feature index.
    """
    source_names = [get_source_name(feature) for feature in model.features]
    rename = rename or {}
    _validate_rename(rename, source_names)
    listed_codes, features_distinguishing_missing = _collect_split_categories(model)

    inputs = {}
    for feature_index, codes in listed_codes.items():
        feature = model.features[feature_index]
        if feature.pipeline_step:
            raise UnsupportedModelError(
                f"The model splits on {feature.name!r}, an output of the pipeline step {feature.pipeline_step}, which "
                "cannot be exported as SQL or code. Export only the final estimator, and apply it to transformed data."
            )
        source_name = source_names[feature_index if feature.copy_of is None else feature.copy_of]
        export_input = make_export_input(feature, str(rename.get(source_name, source_name)))
        if not all_categories:
            export_input = export_input._replace(
                category_codes=tuple(sorted(codes)),
                distinguishes_missing=feature_index in features_distinguishing_missing,
            )
        inputs[feature_index] = export_input
    return inputs


def get_source_name(feature: Feature) -> str:
    """Return the column name that `feature` had in training, with any spaces that LightGBM replaced restored."""
    if feature.key in (None, feature.source_name.replace(" ", "_")):
        return feature.source_name
    return str(feature.key)


def get_code_rounding(input_format: InputFormat) -> str | None:
    """Return "floor" or "trunc" if `input_format` describes category codes that the library rounds to integers."""
    # The columns of a table hold category values, as those of a dataframe do.
    if input_format.arrays_hold_codes:
        return None
    if input_format.floors_codes:
        return "floor"
    return "trunc" if input_format.truncates_codes else None


def _validate_rename(rename: object, source_names: Sequence[str]) -> None:
    if not isinstance(rename, Mapping):
        example = format_parameter("rename", "Age=age" if is_command_line() else {"Age": "age"})
        raise TreevizError(
            f"{format_parameter('rename')} must map feature names to column names, as in {example}; got {rename!r:.60}."
        )
    valid_names = set(source_names)
    for name in rename:
        if name not in valid_names:
            raise TreevizError(
                f"{format_parameter('rename')} refers to {name!r}, which is not a feature of the model. "
                f"{format_suggestion(name, source_names)}"
            )


def _collect_split_categories(model: Model) -> tuple[dict[int, set[int]], set[int]]:
    """Return the category codes that splits list, and the features whose missing and default children can differ."""
    listed_codes: dict[int, set[int]] = {feature_index: set() for feature_index in model.used_features}
    features_distinguishing_missing: set[int] = set()
    for tree in model.trees:
        splits = tree.splits
        for child, codes in splits.categories.items():
            listed_codes[splits.feature.item(tree.topology.parent.item(child))].update(codes)
        features_distinguishing_missing.update(splits.feature[splits.missing_child != splits.default_child].tolist())
    return listed_codes, features_distinguishing_missing


def _infer_input_kind(feature: Feature) -> InputKind:
    if feature.categories and feature.bin_edges is not None:
        return InputKind.BINNED_NUMBER
    if feature.categories is None or feature.bin_edges is not None:
        return InputKind.DATETIME if feature.input_format.time_kind else InputKind.NUMBER
    if has_large_integers(feature):
        # Decimal text compares exactly, and floats of this magnitude do not.
        return InputKind.TEXT_CATEGORY
    label_types = {type(label) for label in feature.categories if label is not None}
    if label_types == {bool}:
        return InputKind.BOOLEAN_CATEGORY
    if label_types and label_types <= {int, float}:
        return InputKind.NUMERIC_CATEGORY
    return InputKind.TEXT_CATEGORY
