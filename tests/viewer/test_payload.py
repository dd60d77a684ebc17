"""The data in a page does not disclose individual samples."""

import base64
import re
import zlib

import numpy as np
import pandas as pd
import pytest

import treeviz


def decode_chunk(encoded_chunk):
    # The encoding is Ascii85 with every character code increased by 7.
    ascii85 = bytes(ord(character) - 7 for character in encoded_chunk[1:].replace("~", "<"))
    return zlib.decompressobj().decompress(base64.a85decode(ascii85)).decode()


@pytest.mark.parametrize("n_samples", [60, 6000])
def test_outputs_contain_no_identifier_or_sample_value(n_samples):
    rng = np.random.default_rng(0)
    feature_values = rng.normal(size=(n_samples, 3)) + 10
    table = pd.DataFrame(feature_values, columns=["a", "b", "c"]).assign(
        customer_id=rng.permutation(n_samples) + 7_654_000, name=[f"person-{index}" for index in range(n_samples)]
    )
    tree = treeviz.fit(table, rng.integers(0, 3, n_samples), max_depth=None, test_size=0.2)
    assert tree.training.n_node_samples.min() == 1
    value_prefixes = {repr(value)[:11] for value in feature_values.ravel().tolist()}

    for render in (treeviz.to_html, treeviz.report, treeviz.to_svg, treeviz.to_json):
        content = render(tree)
        content += "".join(map(decode_chunk, re.findall(r'data-chunk="\d+">(.*)</script>', content)))
        assert "person-" not in content
        assert not re.search(r"(?<![\d.])765[45]\d{3}\b", content)
        assert "<circle" not in content
        assert value_prefixes.isdisjoint(number[:11] for number in re.findall(r"\d+\.\d{8,}", content))


def test_page_contains_only_the_values_on_the_decision_path(drug_tree):
    html = treeviz.to_html(drug_tree, row={"Ratio": 19.8765, "Age": 43210, "Sex": "secret"})
    assert "19.8765" in html
    assert "43210" not in html
    assert "secret" not in html
