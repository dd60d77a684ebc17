"""Totals, subtotals and means are skipped, and data rows are not."""

import string

import numpy as np
import pandas as pd
import pytest
from support.tabular import read_text

SALES_CSV = "region,units,sales\n" + "".join(
    f"{'NS'[index % 2]},{index % 50},{index % 50 * 10 + index % 7}\n" for index in range(200)
)


def count_rows(text):
    return len(read_text(text))


@pytest.mark.parametrize(
    "footer",
    [
        "Subtotal,4900,49594",
        "Total général,4900,49594",
        "合計,4900,49594",
        ",4900,49594",
        "Итого,,49594",
        "Toplam,24.5,49594",
        "Moyenne,24.5,247.97",
        "Total,4900,49594\nAverage,24.5,247.97",
        "Anzahl,200,200\nKleinster,0,0\nGrößter,49,493\nSumme,4900,49594",
        "Total,5000,51000",
    ],
)
@pytest.mark.usefixtures("reader_mode")
def test_summary_footer_is_skipped(footer):
    table = read_text(f"{SALES_CSV}{footer}\n")
    assert table.layout.line_numbers.tolist() == list(range(2, 202))
    assert "(202" in table.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("rating,id\nGood,5\nPoor,30\nAverage,12\n", id="average as rating"),
        pytest.param("rating,id\nGood,1\nPoor,3\nAverage,2\n", id="coincidental mean"),
        pytest.param("name,id,amount\nAda,1,100\nBo,2,200\nCy,3,300\n", id="coincidental sum"),
        pytest.param("company,revenue\nShell,380\nBP,240\nEni,130\nTotal,260\n", id="total as company"),
        pytest.param("a,b\n1,1\n1,1\n2,2\n3,3\n5,5\n", id="fibonacci"),
        pytest.param(SALES_CSV + "Average,30,301\n", id="label without statistics"),
        pytest.param(SALES_CSV + "W,9000,90000\n", id="outlier"),
    ],
)
def test_data_row_is_kept_regardless_of_label(text):
    assert count_rows(text) == text.count("\n") - 1


@pytest.mark.parametrize("seed", range(20))
def test_subtotals_before_or_after_their_groups_are_skipped(seed):
    has_grand_total = seed % 4 < 2
    has_totals_first = seed % 2 == 0
    rng = np.random.default_rng(seed)
    rows = []
    groups = []
    for region in ["Nord", "Süd", "Ost", "West"]:
        n_rows = rng.integers(3, 90)
        amounts = rng.gamma(2, 50, n_rows).round(2)
        group = pd.DataFrame({"region": region, "units": rng.integers(1, 60, n_rows), "amount": amounts})
        groups.append(group)
        rows += group.to_numpy().tolist()
        rows.append([f"{region} Ergebnis", group.units.sum(), round(group.amount.sum(), 2)])
    data = pd.concat(groups)
    if has_grand_total:
        rows.append(["Gesamtergebnis", data.units.sum(), round(data.amount.sum(), 2)])
    if has_totals_first:
        rows.reverse()
    assert count_rows(pd.DataFrame(rows, columns=data.columns).to_csv(index=False)) == len(data)


@pytest.mark.parametrize("seed", range(30))
def test_indicator_and_count_columns_are_not_subtotals(seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.choice([30, 150, 900])
    columns = {
        "name": [f"passenger {string.ascii_lowercase[index % 26] * (1 + index // 26)}" for index in range(n_rows)],
        "survived": rng.integers(0, 2, n_rows),
        "class": rng.integers(1, 4, n_rows),
        "siblings": rng.poisson(0.5, n_rows),
        "change": rng.integers(-3, 4, n_rows),
        "fare": rng.lognormal(3, 1, n_rows).round(),
    }
    assert count_rows(pd.DataFrame(columns).to_csv(index=False)) == n_rows


@pytest.mark.parametrize("group_size", [2, 10, 60, 300])
def test_subtotals_with_one_repeated_label_are_skipped(group_size):
    lines = ["kind,amount\n"]
    for amounts in np.random.default_rng(0).integers(10, 1000, (600 // group_size, group_size)):
        lines += [f"sale,{amount}\n" for amount in amounts]
        lines.append(f"小計,{amounts.sum()}\n")
    assert count_rows("".join(lines)) == 600


def test_mean_row_below_unique_names_is_skipped():
    amounts = np.random.default_rng(0).gamma(2, 50, 1000).round(2)
    names = ["".join(string.ascii_lowercase[int(digit)] for digit in str(index)) for index in range(1000)]
    text = pd.DataFrame({"name": names, "amount": amounts}).to_csv(index=False)
    assert count_rows(text + f"Moyenne,{amounts.mean():.4f}\n") == 1000


def test_random_tables_keep_every_row():
    rng = np.random.default_rng(0)
    for _ in range(300):
        n_rows = rng.choice([3, 4, 6, 10, 30])
        columns = {"name": [f"item {chr(ord('a') + index)}" for index in range(n_rows)]}
        for column_index in range(rng.integers(1, 4)):
            columns[f"v{column_index}"] = rng.integers(0, rng.choice([2, 5, 100]), n_rows)
        assert count_rows(pd.DataFrame(columns).to_csv(index=False)) == n_rows
