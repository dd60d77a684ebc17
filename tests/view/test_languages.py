"""Translated outputs, and the catalogues behind them."""

import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from babel.messages.pofile import read_po
from babel.numbers import format_compact_decimal, format_decimal, parse_decimal
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostRegressor, GradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.output_parsers import extract_pdf_text

import treeviz
from treeviz._utils.catalogues import CATALOGUE_DIRECTORY
from treeviz._utils.language import use_language
from treeviz._utils.text import format_count
from treeviz.view.number_format import format_number_column, format_rounded_numbers

LANGUAGES = ["ru", "tr", "pl", "ko", "de", "es", "zh"]
# Products, parameters and symbols.
UNTRANSLATED_WORDS = {"treeviz", "mse", "mae", "gini", "info", "log", "pca"}


def read_catalogue(language):
    with (CATALOGUE_DIRECTORY / f"{language}.po").open("rb") as file:
        return [message for message in read_po(file) if message.id]


def to_forms(text):
    return [text] if isinstance(text, str) else list(text)


def find_words(text):
    return set(re.findall(r"[a-zà-ž]{2,}", re.sub(r"{\w+}", " ", text).lower()))


@pytest.fixture(scope="module")
def source_messages():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "update_catalogues.py"))
    return set(script["extract_messages"]())


@pytest.mark.parametrize("language", LANGUAGES)
def test_catalogue_has_every_message_with_the_same_placeholders(language, source_messages):
    messages = read_catalogue(language)
    assert {message.id for message in messages} == source_messages
    for message in messages:
        english = to_forms(message.id)[0]
        for translation in to_forms(message.string):
            assert translation, english
            assert sorted(re.findall(r"{.*?}", translation)) == sorted(re.findall(r"{.*?}", english))
            # A condition is split into a prefix and an edge label.
            assert not english.startswith("{feature} is ") or translation.endswith(english.rpartition(" ")[2])


@pytest.fixture(scope="module")
def cases():
    """Pairs of a model and render options, in which every name and category is Greek."""
    rng = np.random.default_rng(0)
    n_rows = 600
    numbers = pd.DataFrame(
        {"α": rng.normal(5e4, 2e4, n_rows), "β": rng.integers(1, 4, n_rows), "γ": rng.random(n_rows)}
    )
    signal = numbers["α"] / 2e4 + numbers["β"] + rng.normal(size=n_rows)
    categories = [f"{'κατηγορία' * 2}{letter}" for letter in "αβγδεζηθικλμνξ"]
    table = numbers.assign(δ=rng.choice(categories, n_rows), γ=numbers["γ"].mask(signal > 6))
    signal += table["δ"].map(categories.index) % 2 * 2
    labels = pd.Series(np.where(signal > 5.5, "ναι", "όχι"), name="ω")
    codes, values = np.digitize(signal, [4.5, 6.5]), (signal * 1e7).rename("ω")
    row, numeric_row = {"α": None, "β": 2, "γ": 0.25, "δ": "νέο"}, numbers.iloc[0]
    weights = rng.random(n_rows) + 0.5
    classifier = treeviz.fit(table, labels, max_depth=5, test_size=0.3)
    written_tree = {"if": "α <= 1.5", "then": "ναι", "else": "όχι"}
    few_rows = {"X": numbers[:80], "y": labels[:80]}
    return [
        (classifier, {"row": row}),
        (classifier, {"depth": 1, "root": classifier.topology.ids.item(1)}),
        (treeviz.fit(table, labels, ccp_alpha=0.01), {"show_pruned": True}),
        (treeviz.fit(table, labels, ccp_alpha=1.0), {}),
        (treeviz.fit(table, codes, max_depth=2, criterion="entropy", sample_weight=weights, multiway=True), {}),
        (treeviz.fit(table, values, max_depth=3, test_size=0.3), {"row": row}),
        (treeviz.fit(table, values, max_depth=2, criterion="absolute_error"), {}),
        (treeviz.fit(table.assign(ω=labels, ψ=codes.astype(str)), ["ω", "ψ"], max_depth=2), {"row": row}),
        (treeviz.tune_threshold(classifier, cost_fn=5), {"depth": 1}),
        (treeviz.load(DecisionTreeClassifier(max_depth=2).fit(numbers, labels), **few_rows), {}),
        (DecisionTreeClassifier(max_depth=2, monotonic_cst=[1, 0, 0]).fit(numbers, labels), {"row": numeric_row}),
        (DecisionTreeRegressor(max_depth=2, monotonic_cst=[1, 0, 0]).fit(numbers, values), {"row": numeric_row}),
        (make_pipeline(PCA(2), DecisionTreeClassifier(max_depth=1)).fit(numbers, labels), {}),
        (
            treeviz.load(RandomForestClassifier(3, max_depth=2, random_state=0).fit(numbers, labels), **few_rows),
            {"row": numeric_row},
        ),
        (
            GradientBoostingClassifier(n_estimators=2, max_depth=2, random_state=0).fit(numbers, codes),
            {"row": numeric_row},
        ),
        (AdaBoostRegressor(n_estimators=2, random_state=0).fit(numbers, values), {"row": numeric_row}),
        (treeviz.surrogate(lambda frame: np.where(frame["β"] > 1, "ναι", "όχι"), numbers), {"title": "ω"}),
        (written_tree, {}),
    ]


def render_all_texts(model, options, language):
    """Return the visible text of each format."""
    texts = [treeviz.to_text(model, language=language, **options)]
    texts.append(treeviz.to_rules(model, row=options.get("row"), language=language))
    for layout in ("tidy", "indented"):
        svg = ElementTree.fromstring(treeviz.to_svg(model, layout=layout, language=language, **options))
        texts += [element.text or "" for element in svg.iter() if element.tag.endswith(("text", "title"))]
    dot_labels = re.findall(r"label=<(.*)>", treeviz.to_dot(model, language=language, **options))
    texts += [re.sub(r"<[^>]*>|&\w+;|>, .*", " ", label) for label in dot_labels]
    mermaid_labels = re.findall(r'"(.*)"', treeviz.to_mermaid(model, language=language, **options))
    texts += [re.sub(r"<[^>]*>", " ", label) for label in mermaid_labels]
    if isinstance(model, treeviz.Tree | DecisionTreeClassifier | DecisionTreeRegressor):
        texts.append(str(treeviz.arithmetic(model, language=language)))
    return texts


@pytest.mark.parametrize("language", LANGUAGES)
def test_translated_output_has_no_english_word(language, cases):
    # Any Latin word must come from the translations. In Russian, Korean and Chinese, almost none can.
    allowed_words = UNTRANSLATED_WORDS | find_words(
        " ".join(format_compact_decimal(10**exponent, locale=language) for exponent in range(3, 15))
    )
    allowed_words |= find_words(
        " ".join(form for message in read_catalogue(language) for form in to_forms(message.string))
    )
    for model, options in cases:
        text = " ".join(render_all_texts(model, options, language))
        text = re.sub(r"tree=\s+\(--\s*tree\)|\w+(Classifier|Regressor)|\bfunction\b", "", text)
        assert not find_words(text) - allowed_words


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", "1 row|2 rows|5 rows|11 rows|21 rows|22 rows|12,345 rows"),
        ("ru", "1 строка|2 строки|5 строк|11 строк|21 строка|22 строки|12\xa0345 строк"),
        ("pl", "1 wiersz|2 wiersze|5 wierszy|11 wierszy|21 wierszy|22 wiersze|12\xa0345 wierszy"),
        ("de", "1 Zeile|2 Zeilen|5 Zeilen|11 Zeilen|21 Zeilen|22 Zeilen|12.345 Zeilen"),
        ("es", "1 fila|2 filas|5 filas|11 filas|21 filas|22 filas|12.345 filas"),
        ("tr", "1 satır|2 satır|5 satır|11 satır|21 satır|22 satır|12.345 satır"),
        ("ko", "1행|2행|5행|11행|21행|22행|12,345행"),
    ],
)
def test_counts_have_the_plural_forms_of_the_language(language, expected):
    with use_language(language):
        assert "|".join(format_count(count, "row") for count in (1, 2, 5, 11, 21, 22, 12_345)) == expected


@pytest.mark.parametrize("language", LANGUAGES)
def test_numbers_are_those_that_babel_formats(language):
    rng = np.random.default_rng(0)
    values = rng.integers(-9999, 9999, 200) * 10.0 ** rng.integers(-3, 6, 200)
    with use_language(language):
        labels = format_rounded_numbers(values).tolist()
    assert labels == [format_decimal(value, locale=language) for value in values]


@pytest.fixture
def small_tree():
    table = pd.DataFrame({"rows, v1.5": [1234.25] * 21 + [1234.75] * 6, "y": ["1,000.5 rows"] * 21 + ["missing"] * 6})
    return treeviz.fit(table, "y", max_depth=1)


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("ru", "ЕСЛИ rows, v1.5 > 1234,5 ТО missing (100\xa0% из 6 строк)"),
        ("tr", "EĞER rows, v1.5 > 1234,5 İSE missing (6 satırda %100)"),
        ("de", "WENN rows, v1.5 ≤ 1234,5 DANN 1,000.5 rows (0\xa0% missing in 21 Zeilen)"),
        ("ko", "만약 rows, v1.5 > 1234.5 이면 missing (6행 중 100%)"),
    ],
)
def test_rule_has_the_word_order_of_the_language_and_the_users_own_text(small_tree, language, expected):
    assert expected in treeviz.to_rules(small_tree, language=language)


@pytest.mark.parametrize("language", LANGUAGES)
def test_translated_threshold_is_exact(language):
    rng = np.random.default_rng(1)
    for low in (rng.random(10) * 10.0 ** rng.integers(-2, 6, 10)).tolist():
        model = DecisionTreeClassifier().fit([[low], [1.5 * low]], [0, 1])
        english = re.search(r"x0 [≤<] (\S+) →", treeviz.to_text(model))[1]
        translated = re.search(r"x0 [≤<] (.+?) →", treeviz.to_text(model, language=language))[1]
        assert parse_decimal(translated, locale=language) == parse_decimal(english, locale="en")


def test_category_that_is_a_keyword_of_the_language_is_quoted():
    table = pd.DataFrame({"x": ["fehlend", "a oder b", "c", "d", "e"] * 6, "y": [1, 1, 0, 0, 0] * 6})
    assert '(x = "a oder b" oder "fehlend")' in treeviz.to_rules(treeviz.fit(table, "y", max_depth=1), language="de")


def test_large_figures_have_the_abbreviations_of_the_language():
    for language, expected in [("de", "13,32\xa0Mrd."), ("ru", "13,32\xa0млрд"), ("zh", "133.2亿")]:
        with use_language(language):
            assert format_rounded_numbers(np.array([13_315_503_001.0]), abbreviate=True).tolist() == [expected]


def test_column_of_numbers_has_one_number_of_decimals():
    assert format_number_column(np.array([9.5, 23.456, 31.0]), 21.5).tolist() == ["9.50", "23.46", "31.00"]
    assert format_number_column(np.array([-0.5, 0.25]), 0.75, has_sign=True).tolist() == ["-0.50", "+0.25"]


def test_pdf_plot_page_and_command_line_are_translated(small_tree, run_command):
    assert "27 Zeilen" in extract_pdf_text(treeviz.to_pdf(small_tree, language="de"))
    assert "21 Zeilen" in treeviz.to_html(small_tree, language="de").partition("firstChunk")[2]
    axes = treeviz.plot(small_tree, ax=Figure().subplots(), language="de")
    assert any("27 Zeilen" in text.get_text() for text in axes.findobj(Text))
    treeviz.save(small_tree, "small.json")
    assert "Knoten #0: 27 Zeilen" in run_command("arithmetic small.json --language de").stdout
    assert "27 строк" in run_command("draw small.json --language ru").stdout


def test_ascii_text_has_no_nonbreaking_space(small_tree):
    assert treeviz.to_rules(small_tree, language="de", ascii=True).isascii()


@pytest.mark.parametrize(
    ("language", "suggestion"), [("Russian", "ru"), ("de-AT", "de"), ("español", "es"), ("polsk", "pl"), ("kr", "ko")]
)
def test_unknown_language_lists_the_near_matches(small_tree, language, suggestion):
    with pytest.raises(treeviz.TreevizError, match=f"Did you mean [^?]*'{suggestion}'.*Choose from 'en'"):
        treeviz.to_text(small_tree, language=language)


@pytest.mark.parametrize(
    "options", [{"row": [1, 2, 3]}, {"row": [[1], [2]]}, {"row": {"a": 1}}, {"root": 9}, {"size": (0.5, 0.5)}]
)
def test_error_message_stays_english(small_tree, options):
    messages = []
    for language in ("en", "ru"):
        with pytest.raises(treeviz.TreevizError) as error:
            treeviz.to_svg(small_tree, language=language, **options)
        messages.append(re.sub(r"[\d.]+", "", str(error.value)))
    assert messages[0] == messages[1]
    assert "27 rows" in treeviz.to_text(small_tree)


def test_threads_do_not_share_a_language(small_tree):
    def render_text(language):
        return treeviz.to_text(small_tree, language=language)

    languages = ["en", *LANGUAGES] * 5
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(render_text, languages)) == list(map(render_text, languages))


def test_english_does_not_import_babel():
    code = "import sys, treeviz; treeviz.to_svg({'if': 'a <= 1', 'then': 1, 'else': 2}); print('babel' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
