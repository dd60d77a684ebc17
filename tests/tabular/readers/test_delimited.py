"""Delimited text: dialects, headers, non-data rows and malformed files."""

import pandas as pd
import pytest
from support.tables import make_patients
from support.tabular import PATIENTS_BODY as BODY
from support.tabular import PATIENTS_CSV as CSV
from support.tabular import PATIENTS_HEADER as HEADER
from support.tabular import PATIENTS_RULES, fit_bytes, read_text, reload_tree

import treeviz

AMBIGUOUS_DECIMAL_CSV = "n;Drug\n1.200;a\n3.400;b\n"
BODY_WITH_ROW_NAMES = "".join(f'"{number}",{line}\n' for number, line in enumerate(BODY.splitlines(), 1))
EQUIVALENT_FILES = {
    "padded pipes": CSV.replace(",", " | "),
    "space before quote": CSV.replace(",HIGH", ', "HIGH"'),
    "sep directive": "sep=;\n" + CSV.replace(",", ";"),
    "title with comma": "Trial results, 2024\n\n" + CSV,
    "column groups": "Patient,,Clinic,,\n" + CSV,
    "empty rows": "Trial results,,,,\n" + CSV.replace("\n", "\n,,,,\n"),
    "unit row": f"{HEADER}\nyears,,,mmol,\n{BODY}",
    "underline": f"{HEADER}\n---,-,--,-----,----\n{BODY}",
    "trailing delimiter": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "row names": f"{HEADER}\n{BODY_WITH_ROW_NAMES}",
    "total and footnote": CSV + "Total,,,3000.5,\nSource: the trial,,,,\n",
    "unlabeled total": CSV + f",,,{make_patients().Ratio.sum()},\n",
    "metadata row": "From,2024-01-01,To,2024-01-31,\n\n" + CSV,
    "two headers": "X1,X2,X3,X4,Y\n" + CSV,
    "repeated header": f"{HEADER}\n" + BODY.replace("\n", f"\n{HEADER.upper()}\n", 1),
    "padded target name": CSV.replace("Drug", " DRUG "),
    "spelling variants": CSV.replace("HIGH", "High", 3).replace("drugY", "DRUGY.", 2),
    "duplicate name": CSV.replace("Sex", "Age"),
    "blank name": CSV.replace("Sex", ""),
    "duplicate target": make_patients()[[*make_patients(), "Drug"]].to_csv(index=False),
    "multi-line cells": make_patients().assign(Sex="one\ntwo").to_csv(index=False),
}
# The content of each file, and a pattern of its error message.
MALFORMED_FILES = {
    "empty": ("", "is empty"),
    "header only": (HEADER, "no rows"),
    "json": ('[{"Age": 1}]', "contains JSON"),
    "no header": (BODY, "looks like data.*header=False or names"),
    "too few cells": (CSV + "1,F\n", "Line 202 of t.csv has 2 cells"),
    "too many cells": (CSV + "1,F,LOW,9,5,drugX\n" + BODY, "Line 202 of t.csv has 6 cells"),
    "truncated row": (CSV + "4", "Line 202 .* truncated"),
    "truncated label": (CSV + "1,F,LOW,9,dru", "truncated: line 202 ends with 'dru'"),
    "unclosed last quote": (CSV + '1,F,LOW,9,"drug', "quote on line 202"),
    "unmatched quote": (CSV + '1,"F,LOW,9,drugX\n2,"F,M",LOW,9,drugX\n', "quote on line 202"),
    "invalid number": (CSV + "old,F,LOW,9,drugX\n", "'Age' contains numbers, but has 'old' on line 202"),
    "after blank line": (CSV + "\nold,F,LOW,9,drugX\n", "'Age' contains numbers, but has 'old' on line 203"),
    "after multi-line cell": (CSV + '1,"F\nM",LOW,9,drugX\nold,F,LOW,9,drugX\n', "'old' on line 204"),
    "infinity": (CSV + "inf,F,LOW,9,drugX\n", "infinite on line 202"),
    "unknown delimiter": (CSV.replace(",", ":"), "set delimiter"),
    "ambiguous decimal": (AMBIGUOUS_DECIMAL_CSV, "1.200 could have a decimal separator or a thousands .*decimal="),
}


def read_columns(text):
    table = read_text(text)
    return {name: cells.tolist() for name, cells in zip(table.names, table.cells)}


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_irregular_file_gives_same_tree(content, fit_file):
    assert treeviz.to_rules(fit_file(content)) == PATIENTS_RULES


@pytest.mark.parametrize(("content", "message"), MALFORMED_FILES.values(), ids=MALFORMED_FILES)
def test_malformed_file_error_names_cause(content, message, fit_file):
    with pytest.raises(treeviz.TreevizError, match=message):
        fit_file(content)


def test_overlong_cell_error_names_limit():
    with pytest.raises(treeviz.TreevizError, match=r"cell on line 2 .* longer than the limit of 131,072"):
        fit_bytes(b"a,y\n" + b"x" * 131_073 + b",1\nb,0\n")


def test_delimiter_parameter_is_used(fit_file):
    assert treeviz.to_rules(fit_file(CSV.replace(",", " "), delimiter=" ")) == PATIENTS_RULES


@pytest.mark.parametrize(("decimal", "expected_threshold"), [(".", "2.3"), (",", "2300")])
def test_decimal_parameter_resolves_ambiguity(decimal, expected_threshold, fit_file):
    assert f"n ≤ {expected_threshold} " in treeviz.to_rules(fit_file(AMBIGUOUS_DECIMAL_CSV, decimal=decimal))


@pytest.mark.parametrize("first_line", ["", "a,b,c,d,e\n"])
def test_name_list_replaces_header_and_keeps_first_data_row(first_line, fit_file):
    assert treeviz.to_rules(fit_file(first_line + BODY, names=HEADER.split(","))) == PATIENTS_RULES


def test_columns_of_headerless_file_are_numbered(fit_file):
    tree = fit_file(BODY, "4", header=False)
    assert tree.training.n_node_samples[0] == 200
    assert "x3 > " in treeviz.to_rules(tree)


def test_renamed_feature_matches_original_column_name(fit_file):
    frame = make_patients()
    tree = fit_file(CSV, names={"ratio": "Na/K"})
    assert treeviz.to_rules(tree) == PATIENTS_RULES.replace("Ratio", "Na/K")
    assert tree.predict(frame).tolist() == frame.Drug.tolist()


def test_consecutive_years_are_header(fit_file):
    tree = fit_file("2019,2020,2021\n5,6,0\n7,8,1\n", "2021")
    assert [feature.name for feature in tree.features] == ["2019", "2020"]


def test_skipped_lines_are_reported(fit_file):
    notes = fit_file(f"Trial\n{CSV}\nPart two\n{CSV}").notes
    assert "Skipped 1 title line" in notes[0]
    assert "Skipped 3 lines of t.csv (203, 204, 205)" in notes[1]


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_literal_quotes_do_not_merge_rows(delimiter, fit_file):
    text = 'note,x,y\n"big,1,a\nplain,2,a\ntv 40",3,b\n"two\nlines",4,b\n'
    tree = fit_file(text.replace(",", delimiter), "y")
    assert tree.training.n_node_samples[0] == 4


def test_class_labels_keep_file_spelling(fit_file):
    assert fit_file("x,y\n1,+1\n2,-1\n", "y").targets[0].classes == ("+1", "-1")
    assert fit_file("x,y\n1,1.1\n2,1.10\n", "y", task="classification").n_leaves == 2


def test_prediction_merges_spellings_as_in_training(fit_file, tmp_path):
    tree = fit_file("sex,y\n" + "Male,0\n" * 5 + "Female,1\nfemale,1\nFemale ,1\n", "y")
    expected = [0] * 5 + [1] * 3
    assert tree.predict(pd.read_csv(tmp_path / "t.csv")).tolist() == expected
    assert tree.predict(tmp_path / "t.csv").tolist() == expected


def test_prediction_uses_fitted_decimal_separator(fit_file):
    tree = reload_tree(fit_file("x;y\n1,0;a\n1,5;b\n", "y"))
    assert tree.predict({"x": ["1,125"]}).tolist() == ["a"]
    with pytest.raises(treeviz.TreevizError, match="decimal="):
        tree.predict({"x": ["1.125"]})


@pytest.mark.parametrize(
    "text",
    [make_patients().to_csv(index=False, sep=" "), make_patients().to_string(index=False), make_patients().to_string()],
    ids=["single spaces", "aligned", "aligned with index"],
)
def test_space_separated_text_is_read(text):
    assert treeviz.to_rules(fit_bytes(text.encode(), "Drug")) == PATIENTS_RULES


def test_single_spaces_do_not_split_cells():
    aligned_text = "home town  n\nNew York   1\nBonn       2\n"
    assert read_columns(aligned_text) == {"home town": ["New York", "Bonn"], "n": ["1", "2"]}
    assert read_columns("full name\nAda King\nAlan Turing\n") == {"full name": ["Ada King", "Alan Turing"]}


def test_markdown_code_fence_is_skipped():
    assert read_columns("```csv\nx,y\n1,a\n2,b\n```\n") == {"x": ["1", "2"], "y": ["a", "b"]}
