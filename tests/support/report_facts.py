"""Checks every sentence that states a figure in a report against pandas, SciPy and scikit-learn."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import treeviz

NUMBER = r"(-?[\d,]*\.?\d+(?:e[-+]\d+)?%?)"
FIXED_SENTENCES = {
    "That shows what predicts the outcome, not what causes it.",
    "Guessing gives 0.500.",
    "Use it to rank rows, or choose a threshold from the costs of errors.",
}


def assert_rounds_to(text, expected):
    digits = text.replace(",", "").removesuffix("%")
    tolerance = 0.501 * 10.0 ** -len(digits.partition(".")[2])
    assert float(digits) == pytest.approx(expected * (100 if text.endswith("%") else 1), abs=tolerance), text


def extract_text(markup):
    return " ".join(html.unescape(re.sub("<.*?>", " ", markup, flags=re.DOTALL)).split())


class ReportFacts:
    """The figures of a report on `tree`, from its training and test tables and their targets."""

    def __init__(self, tree, X_train, y_train, X_test, y_test):
        self.tree = tree
        parts = [
            pd.DataFrame({"leaf": tree.apply(X), "y": np.asarray(y), "predicted": tree.predict(X), "is_test": is_test})
            for X, y, is_test in ((X_train, y_train, False), (X_test, y_test, True))
        ]
        rows = self.rows = pd.concat(parts, ignore_index=True)
        self.has_positive = tree.pos_label is not None
        if tree.is_classifier:
            rows["value"] = rows.y == (tree.pos_label if self.has_positive else rows.predicted)
        else:
            rows["value"] = rows.y.astype(float)
        self.test, self.training = rows[rows.is_test], rows[~rows.is_test]
        self.scores = tree.predict_proba(X_test)[:, tree.positive_code] if self.has_positive else None
        self.top_rows, self.top_counted_rows, self.segment_means = [], [], []

    def check_segment(self, text):
        leaf_id, size, fraction = re.search(rf"#(\d+) · {NUMBER} rows?, {NUMBER} of all", text).groups()
        rows = self.rows[self.rows.leaf == int(leaf_id)]
        assert_rounds_to(size, len(rows))
        assert_rounds_to(fraction, len(rows) / len(self.rows))
        assert ("too few test rows" in text) == (rows.is_test.sum() < 5)
        if match := re.search(rf"{NUMBER} in {NUMBER} test rows", text):
            assert_rounds_to(match[1], rows[rows.is_test].value.mean())
            assert_rounds_to(match[2], rows.is_test.sum())
        pattern = rf"{NUMBER} (mean|[\d,]+) of {NUMBER} (training )?rows?(?: · 95% interval {NUMBER} to {NUMBER})?$"
        value, positive_count, count, is_training, *bounds = re.search(pattern, text).groups()
        values = (rows[~rows.is_test] if is_training else rows).value
        assert_rounds_to(value, values.mean())
        assert_rounds_to(count, len(values))
        if self.tree.is_classifier:
            assert_rounds_to(positive_count, values.sum())
            interval = stats.binomtest(values.sum(), len(values)).proportion_ci(method="wilson")
        else:
            interval = values.mean() + np.array(stats.t.interval(0.95, len(values) - 1)) * values.sem()
        for bound, expected in zip(bounds, interval):
            assert bound is None if np.isnan(expected) else assert_rounds_to(bound, expected) is None
        self.top_rows.append(rows)
        self.top_counted_rows.append(values)
        self.segment_means.append(values.mean())

    def get_checks(self, sentence):
        """Pairs of a pattern, in which # is a number, and a function that returns the expected numbers."""
        rows, test, tree = self.rows, self.test, self.tree
        # The targets of fewer than 5 test rows are withheld.
        counted_rows = self.training if len(test) < 5 else rows
        importances = sorted(treeviz.evaluate(tree).importance.values(), reverse=True)

        def compute_error(prediction):
            return (test.value - prediction).abs().mean()

        def find_gains_point():
            # The leaves whose test targets are suppressed rank as one group, at their mean score.
            scores = pd.Series(self.scores)
            is_pooled = ~test.leaf.isin(treeviz.compute_gains(treeviz.to_json(tree))["leaf"]).to_numpy()
            scores = scores.mask(is_pooled, scores[is_pooled].mean()).to_numpy()
            fraction = float(re.search(r"the ([\d.]+)% that", sentence)[1]) / 100
            threshold = min(set(scores), key=lambda score: abs(np.mean(scores >= score) - fraction))
            is_selected = scores >= threshold
            return [len(test), is_selected.mean(), test.value[is_selected].sum() / test.value.sum()]

        def check_is_no_better():
            if tree.is_classifier:
                assert (test.y == test.predicted).sum() <= test.y.value_counts().max()
            else:
                assert compute_error(test.predicted) >= compute_error(self.training.value.mean()) - 1e-9
            return []

        def count_flagged():
            is_flagged = test.predicted == tree.pos_label
            return [is_flagged.sum(), (is_flagged & test.value).sum(), test.value.sum()]

        def compute_concentration():
            n_found, n_rows = pd.concat(self.top_counted_rows).sum(), sum(map(len, self.top_rows))
            return [n_found / counted_rows.value.sum(), n_rows / len(rows)]

        return [
            ("# of all # rows have .*", lambda: [rows.value.mean(), len(rows)]),
            ("# of # training rows have .*", lambda: [self.training.value.mean(), len(self.training)]),
            ("That is # rows?", lambda: [counted_rows.value.sum()]),
            (
                "#(?: or more)? of those are in the (?:\\d )?segments? below, which holds? # of all rows",
                compute_concentration,
            ),
            ("# is the AUC on # test rows: .*", lambda: [roc_auc_score(test.value, self.scores), len(test)]),
            ("# is the mean .* of all # rows", lambda: [rows.value.mean(), len(rows)]),
            ("# to # is the range of .*", lambda: [min(self.segment_means), max(self.segment_means)]),
            ("# is the average error on # test rows", lambda: [compute_error(test.predicted), len(test)]),
            ("On # test rows, it is off by # on average", lambda: [len(test), compute_error(test.predicted)]),
            ("One answer for all is off by #", lambda: [compute_error(self.training.value.mean())]),
            ("# of # test rows are predicted correctly", lambda: [(test.y == test.predicted).mean(), len(test)]),
            ("On # test rows, it is right # of the time", lambda: [len(test), (test.y == test.predicted).mean()]),
            ("The best single answer (?:gets|is right) #.*", lambda: [test.y.value_counts(normalize=True).max()]),
            ("It flags # rows?, and finds # of the # with .*", count_flagged),
            ("So its predictions are no better than one answer for all", check_is_no_better),
            ("Of # test rows, the # that rank highest hold # of those with .*", find_gains_point),
            ("This tree predicts .* from # columns?", lambda: [np.count_nonzero(importances)]),
            ("This tree predicts [^\\d]*", list),
            (
                "It was fitted on # rows.*, and sorts rows into # .*",
                lambda: [len(self.training), self.training.leaf.nunique()],
            ),
            ("It was fitted on # rows.*, and gives all rows one answer", lambda: [len(self.training)]),
            ("It relies most on .*?\\(#\\)(?:.*?\\(#\\))?(?:.*?\\(#\\))?", lambda: importances),
        ]

    def check_sentence(self, sentence):
        for pattern, compute_expected in self.get_checks(sentence):
            if match := re.fullmatch(pattern.replace("#", NUMBER) + r"\.", sentence):
                for text, expected in zip(filter(None, match.groups()), compute_expected()):
                    assert_rounds_to(text, expected)
                return
        assert sentence in FIXED_SENTENCES, sentence

    def check_report(self, page):
        """Check the report `page` down to its tree, and return the number of statements."""
        opening = page[page.index('<main class="report">') : page.index("<h2>The tree</h2>")]
        headlines, segments = (
            re.findall("<li>(.*?)</li>", "".join(re.findall(pattern, opening, re.DOTALL)), re.DOTALL)
            for pattern in ('<ul class="headlines">.*?</ul>', '<ol class="segments">.*?</ol>')
        )
        for segment in segments:
            self.check_segment(extract_text(segment))
        paragraphs = map(extract_text, [*headlines, *re.findall("<p>(.*?)</p>", opening)])
        sentences = [sentence for text in paragraphs for sentence in re.split(r"(?<=\.) (?=[A-Z])", text)]
        for sentence in sentences:
            self.check_sentence(sentence)
        return len(segments) + len(sentences)
