"""ARFF files."""

import pytest
from support.tabular import fit_bytes

import treeviz

ARFF_TEXT = (
    "% comment\n@RELATION parcels\n@attribute 'net weight'\tnumeric\n@attribute count integer\n"
    "@attribute zone {1, 2}\n@attribute town string\n@attribute sent date 'yyyy-MM-dd'\n@attribute y {yes, no}\n"
    "@data\n1.5, 3, 1, 'Köln, Süd', 2024-01-01, yes\n?,4.5,2,Bonn,2024-02-01,no\n2,3,2,Bonn,?,no\n"
)


def test_attributes_keep_declared_types():
    tree = fit_bytes(ARFF_TEXT.encode())
    assert [(column.name, column.type, column.missing) for column in tree.data_summary.columns] == [
        ("net weight", "number", 1),
        ("count", "number", 0),
        ("zone", "category", 0),
        ("town", "category", 0),
        ("sent", "date", 1),
    ]
    assert tree.features[3].categories == ("Bonn", "Köln, Süd")


def test_undeclared_nominal_value_is_located():
    with pytest.raises(treeviz.TreevizError, match=r"not a valid ARFF file.*line 13"):
        fit_bytes((ARFF_TEXT + "2,3,7,Bonn,?,no\n").encode())
