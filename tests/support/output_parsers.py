"""Parsers for treeviz's output formats. They rely only on the documentation, so they are independent oracles."""

import io
import json
import operator
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypdfium2
from PIL import Image

import treeviz

TEXT_FORMATS = [treeviz.to_svg, treeviz.to_html, treeviz.to_dot, treeviz.to_text, treeviz.to_rules, treeviz.to_mermaid]
ALL_FORMATS = [*TEXT_FORMATS, treeviz.to_png, treeviz.to_pdf, treeviz.to_json]

_QUOTED_STRING = re.compile(r'(?:(?<=[ (])|^)"(?:[^"\\]|\\.)*"')
_RULE_START = re.compile(r"#(\d+): IF (.*?) THEN ")
_NUMERIC_CONDITION = re.compile(r"(?:(\S+) ([<≤]) )?(.+) ([<≤>≥]) (\S+)( or missing)?")
_OPERATORS = {"≤": operator.le, "<": operator.lt, ">": operator.gt, "≥": operator.ge}


def find_matching_rule_ids(rules, sample):
    """Return the leaf ids of the lines of `rules` that `sample`, a mapping of feature names to values, satisfies."""
    leaf_ids = []
    for line in rules.splitlines():
        masked_line, literals = _mask_quoted_strings(line)
        leaf_id, premise = _RULE_START.match(masked_line).groups()
        conditions = [] if premise == "TRUE" else premise.split(" AND ")
        if all(_evaluate_condition(condition, sample, literals) for condition in conditions):
            leaf_ids.append(int(leaf_id))
    return leaf_ids


def _mask_quoted_strings(line):
    """Replace each quoted string, which may contain keywords, with a placeholder. Also return each one's value."""
    literals = {}

    def replace_literal(match):
        placeholder = f"\0{len(literals)}"
        literals[placeholder] = json.loads(match[0])
        return placeholder

    return _QUOTED_STRING.sub(replace_literal, line), literals


def _evaluate_condition(condition, sample, literals):
    if condition.startswith("("):
        condition = condition[1:-1]
    name, separator, predicate = condition.partition(" is ")
    if separator:
        return _evaluate_membership(predicate, sample[literals.get(name, name)], literals)

    lower_bound, lower_symbol, name, symbol, bound, or_missing = _NUMERIC_CONDITION.fullmatch(condition).groups()
    value = sample[literals.get(name, name)]
    if pd.isna(value):
        return bool(or_missing)
    if lower_bound and not _OPERATORS[lower_symbol](float(lower_bound), value):
        return False
    return _OPERATORS[symbol](value, float(bound))


def _evaluate_membership(predicate, value, literals):
    if predicate == "not missing":
        return not pd.isna(value)
    tokens = re.split(", or |, | or ", re.sub("^(not|none of) ", "", predicate))
    if pd.isna(value):
        return "missing" in tokens
    labels = [literals.get(token, token) for token in tokens if token != "missing"]
    # An integer feature's values are listed without a decimal point.
    is_listed = str(value) in labels or (isinstance(value, float) and value.is_integer() and str(int(value)) in labels)
    is_negated = predicate.startswith(("not ", "none of "))
    return is_listed != is_negated


def extract_svg_texts(svg, role="node"):
    """Return the text of each group in `svg` with the given `role` ("node" or "label"), by node id."""
    attribute = f"data-{role}"
    return {
        int(group.get(attribute)): " ".join(element.text for element in group if element.tag.endswith("text"))
        for group in ElementTree.fromstring(svg).iter()
        if attribute in group.attrib
    }


def extract_svg_path_ids(svg):
    """Return the ids of the nodes in `svg` that are on the highlighted decision path."""
    elements = ElementTree.fromstring(svg).iter()
    return [int(element.get("data-node")) for element in elements if "data-path" in element.attrib]


def extract_pdf_text(pdf):
    """Return the text of the first page of `pdf`, as PDFium extracts it."""
    return pypdfium2.PdfDocument(pdf)[0].get_textpage().get_text_range()


def decode_png(png):
    """Return the pixels of `png` as an integer array of shape (height, width, 3)."""
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)
