"""A tree file of every released format version loads."""

from pathlib import Path

import numpy as np
from support.tables import PATIENT

import treeviz

FILES_DIRECTORY = Path(__file__).parents[1] / "files"


def test_version_1_loads():
    tree = treeviz.load(FILES_DIRECTORY / "version-1.json")
    samples = [{"Age": 20, "BP": "LOW", "Ratio": 9}, {"Age": 20, "BP": "LOW", "Ratio": 19}]
    assert tree.predict(samples).tolist() == ["drugX", "drugY"]
    assert treeviz.explain(tree, PATIENT).summary.startswith("drugB, 100% of ")


def test_version_2_loads():
    tree = treeviz.load(FILES_DIRECTORY / "version-2.json")
    samples = {"day": ["02/01/2024", "01/02/2024", "01/02/2024"], "dose": ["5 mg", "5 mg", "0"]}
    assert tree.predict(samples).tolist() == ["early", "late", "untreated"]
    assert tree.data_summary.rows == 60
    assert "test: 15 rows" in treeviz.to_svg(tree, charts=True)
    assert len(treeviz.arithmetic(tree).candidates) == 2
    assert "test_size=0.25" in treeviz.report(tree)


def test_version_3_loads():
    forest = treeviz.load(FILES_DIRECTORY / "version-3-forest.json")
    member = treeviz.load(FILES_DIRECTORY / "version-3-member.json")
    samples = {"income": [30_000, None, 90_000], "colour": ["red", "teal", "never seen"], "visits": [0, 4, None]}
    # The expected values come from the XGBoost pipeline from which the files were saved.
    np.testing.assert_allclose(forest.predict_proba(samples)[:, 1], [0.487774, 0.37556, 0.728517], atol=1e-6)
    assert forest.apply(samples)[:, 1].tolist() == [4, 4, 5]
    assert member.apply(samples).tolist() == [4, 4, 5]
    assert "correlation" in treeviz.to_text(forest)
    assert "Charts show the given rows" in treeviz.to_svg(member)


def test_version_4_loads():
    tree = treeviz.load(FILES_DIRECTORY / "version-4.json")
    assert tree.predict({"city": ["Oslo", "Rome", "Lima", "Baku"]}).tolist() == ["a", "b", "a", "b"]
    assert tree.annotations.test_statistics.n_node_samples.tolist() == [7, 5, 2]
    assert tree.annotations.test_statistics.is_redacted
