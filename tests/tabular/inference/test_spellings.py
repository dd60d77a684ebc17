"""Spellings of a category are merged only if they carry no information."""

import numpy as np
import pytest
from scipy.stats import fisher_exact
from support.tabular import fit_csv, reload_tree

from treeviz.schema.data_summary import SpellingMerge
from treeviz.tabular.inference import spellings


@pytest.mark.parametrize(
    ("labels", "y"),
    [
        (["AABB", "AaBb", "aabb", "CCDD"], ["well", "well", "sick", "well"]),
        (["AABB", "AaBb", "aabb", "CCDD"], ["well", "well", "well", "sick"]),
        (["ABC", "abc", "DEF", "def"], ["well", "sick", "well", "well"]),
        (["ABC", "abc", "DEF", "def"], [1.5, 7.5, 2.5, 2.5]),
        (["kır", "kir", "dağ", "göl"], ["well", "well", "sick", "well"]),
    ],
)
def test_informative_spellings_stay_distinct(labels, y):
    tree = reload_tree(fit_csv({"code": labels * 20, "y": y * 20}))
    assert set(tree.features[0].categories) == set(labels)
    assert tree.data_summary.merges == ()
    assert tree.predict({"code": labels}).tolist() == y


def test_uninformative_spellings_are_merged_and_listed():
    weather = ["Güneşli"] * 20 + ["GÜNEŞLİ"] * 6 + ["Kapalı"] * 20 + ["KAPALI", "kapalı.", "Sisli", "Sisli", "SİSLİ"]
    tree = reload_tree(fit_csv({"weather": weather, "y": ["go"] * 26 + ["stay"] * 25}))
    assert tree.features[0].categories == ("Güneşli", "Kapalı", "Sisli")
    assert tree.data_summary.merges == (
        SpellingMerge("weather", "Güneşli", ("GÜNEŞLİ",), 6),
        SpellingMerge("weather", "Kapalı", ("kapalı.", "KAPALI"), 2),
        SpellingMerge("weather", None, (), 1),
    )
    assert "'GÜNEŞLİ' as 'Güneşli' (6 rows)" in str(tree.data_summary)
    assert tree.predict({"weather": ["GÜNEŞLİ", "KAPALI"]}).tolist() == ["go", "stay"]


def test_fisher_p_value_matches_scipy():
    log_factorials = np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, 200)))])
    for contingency_table in np.random.default_rng(0).integers(0, 40, (50, 2, 2)):
        p_value = spellings._compute_fisher_p(
            n_events=contingency_table[0, 0],
            n_rows=contingency_table[0].sum(),
            total_events=contingency_table[:, 0].sum(),
            total_rows=contingency_table.sum(),
            log_factorials=log_factorials,
        )
        assert p_value == pytest.approx(fisher_exact(contingency_table).pvalue)
