"""Formatting of target names, class names and class distributions."""

import re
from collections.abc import Sequence

import numpy as np

from treeviz._utils.arrays import Array, find_unique_rows
from treeviz._utils.language import (
    format_integer,
    translate,
)
from treeviz.schema.features import Target, get_target_names
from treeviz.tree.model import Model
from treeviz.tree.outputs import CONTRIBUTION, PATH_LENGTH
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import format_omitted_count, sanitize_label
from treeviz.view.message_templates import fill_template
from treeviz.view.number_format import (
    StringArray,
    format_percentages,
    format_unique_values,
    join_nonempty_strings,
    make_string_array,
)

# Separates the labels of a multi-output model's targets.
TARGET_SEPARATOR = "; "
_MAX_LISTED_CLASSES = 6
_NUMBER_PATTERN = re.compile(r"-?\d+(\.\d+)?")


def format_target_names(model: Model) -> list[str]:
    """Return the printable name of each target of `model`."""
    names = list(map(sanitize_label, get_target_names(model.targets)))
    # The targets of an ensemble's member are scores, which treeviz named in English.
    if isinstance(model, Tree) and model.outputs.statistic == PATH_LENGTH:
        return [translate("path length")]
    if isinstance(model, Tree) and model.outputs.statistic == CONTRIBUTION:
        return [_translate_score_target(name, model.model_targets) for name in names]
    return names


def _translate_score_target(name: str, targets: Sequence[Target]) -> str:
    if name == "score":
        return translate("score")
    if not name.endswith(" score"):
        return name
    return translate("{name} score").format(name=translate_score_name(name.removesuffix(" score"), targets))


def translate_score_name(name: str, targets: Sequence[Target]) -> str:
    """Translate the word that `get_score_names` put before a numeric class of `targets` in the score's `name`."""
    target = targets[0]
    label = name.removeprefix("class ")
    is_generated = not target.name and label != name and label in target.names and name not in target.names
    return translate("class {label}").format(label=label) if is_generated else name


def format_class_names(target: Target, names_target: bool = True) -> StringArray:
    """Return the printable name of each class of `target`.

    A number or boolean says nothing by itself, so it reads "Survived = 1", or without `names_target`, "class 1".
    """
    names = make_string_array(map(sanitize_label, target.names))
    if names_target and (prefix := _get_target_prefix(target)):
        return prefix + names
    return (
        fill_template(translate("class {label}"), label=names) if all(map(_NUMBER_PATTERN.fullmatch, names)) else names
    )


def _get_target_prefix(target: Target) -> str:
    is_boolean = set(map(str.casefold, target.names)) == {"true", "false"}
    needs_prefix = is_boolean or all(map(_NUMBER_PATTERN.fullmatch, target.names))
    return f"{sanitize_label(target.name)} = " if target.name and needs_prefix else ""


def format_class_prefixes(target: Target, names_target: bool = True) -> StringArray:
    """Return each name from `format_class_names` for `target` and `names_target`, to precede a number: "died "."""
    names = format_class_names(target, names_target)
    return make_string_array(f"{name}: " if name[-1:].isdigit() else f"{name} " for name in names)


def format_class_rates(percentages: StringArray, class_names: StringArray) -> StringArray:
    """Join each of `percentages` to its entry of `class_names`: "59% survived"."""
    return fill_template(translate("{rate} {name}"), rate=percentages, name=class_names)


def format_class_distributions(target: Target, distributions: Array, names_target: bool = True) -> StringArray:
    """List the classes that are present in each node, such as "died 48, survived 69".

    Parameters
    ----------
    target : Target
        Supplies the class names. Of more than six classes, only the six largest in each node are listed.
    distributions : ndarray of shape (n_nodes, n_classes)
        Integer counts, or float fractions, which are formatted as percentages.
    names_target : bool, default=True
        As in `format_class_names`.
    """
    # Most nodes of a large tree are small, so many have the same distribution.
    distributions, inverse = find_unique_rows(distributions)
    is_listed = distributions > 0
    suffixes = []
    if target.n_values > _MAX_LISTED_CLASSES:
        n_omitted = is_listed.sum(axis=1) - _MAX_LISTED_CLASSES
        suffixes.append(format_unique_values(lambda count: format_omitted_count(count) if count > 0 else "", n_omitted))
        smallest_classes = np.argsort(-distributions, axis=1, kind="stable")[:, _MAX_LISTED_CLASSES:]
        np.put_along_axis(is_listed, smallest_classes, False, axis=1)

    row_indices, class_codes = np.nonzero(is_listed)
    values = distributions[row_indices, class_codes]
    if distributions.dtype.kind == "f":
        value_labels = format_percentages(values)
    else:
        value_labels = format_unique_values(format_integer, values)

    entries = np.full((len(distributions), min(target.n_values, _MAX_LISTED_CLASSES)), "", dtype=object)
    list_positions = is_listed.cumsum(axis=1)[row_indices, class_codes] - 1
    prefixes = format_class_prefixes(target, names_target)[class_codes]
    if names_target and _get_target_prefix(target):
        # Only the first entry names the target.
        bare_prefixes = make_string_array(f"{name}: " for name in target.names)
        prefixes = np.where(list_positions == 0, prefixes, bare_prefixes[class_codes])
    entries[row_indices, list_positions] = prefixes + value_labels
    return join_nonempty_strings(", ", *entries.T, *suffixes)[inverse]
