"""The footnotes below a picture."""

import pytest
from sklearn.tree import DecisionTreeClassifier

import treeviz


@pytest.mark.parametrize("render", [treeviz.to_svg, treeviz.to_text, treeviz.to_dot, treeviz.to_mermaid])
def test_constant_target_gives_one_leaf_and_the_reason(render):
    tree = treeviz.fit({"x": [1, 2, 3], "y": ["a"] * 3}, "y")
    assert tree.n_nodes == 1
    assert "every row has the same target" in render(tree)


def test_model_trained_without_missing_values_states_its_missing_value_policy():
    model = DecisionTreeClassifier().fit([[1], [2], [3], [9]], [0, 0, 0, 1])
    assert "missing values take the branch with more rows" in treeviz.to_svg(model)
