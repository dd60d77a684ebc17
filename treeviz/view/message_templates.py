"""Fills translated templates an array at a time."""

from functools import partial
from string import Formatter

import numpy as np

from treeviz._utils.arrays import IntArray, find_unique_with_inverse
from treeviz._utils.language import format_integer, select_plural_form
from treeviz.view.number_format import StringArray, make_empty_strings, make_string_array


def fill_template(template: str, **fields: StringArray) -> StringArray:
    """Substitute the equally long arrays in `fields` into the placeholders of `template`, elementwise.

    >>> fill_template("mean {value}", value=make_string_array(["1", "2"])).tolist()
    ['mean 1', 'mean 2']
    """
    parts: list[str | StringArray] = []
    for literal, name, _, _ in Formatter().parse(template):
        parts += [literal] if literal else []
        parts += [fields[name]] if name else []
    labels = parts[0]
    for part in parts[1:]:
        labels = labels + part
    return np.asarray(labels, dtype=object)


def translate_plurals(singular: str, plural: str, counts: IntArray, **fields: StringArray) -> StringArray:
    """Apply `translate_plural` to the templates `singular` and `plural`, for each entry of `counts` and `fields`."""
    unique_counts, inverse = find_unique_with_inverse(counts)
    templates = make_string_array(map(partial(select_plural_form, singular, plural), unique_counts.tolist()))
    fields["count"] = make_string_array(map(format_integer, unique_counts.tolist()))[inverse]
    labels = make_empty_strings(len(counts))
    for template in set(templates):
        is_selected = (templates == template)[inverse]
        labels[is_selected] = fill_template(template, **{name: texts[is_selected] for name, texts in fields.items()})
    return labels
