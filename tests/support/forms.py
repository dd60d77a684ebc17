"""A sample table, and random variants of the files that people and programs save it as."""

import csv
import gzip
import io

import numpy as np
import pandas as pd

# Pairs of a decimal separator and a thousands separator.
SEPARATOR_PAIRS = ((".", ""), (".", ","), (",", ""), (",", "."), (",", "\u00a0"), (".", "'"))
DATE_FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d", "%d-%b-%y")
TIME_FORMATS = (" %H:%M", " %H:%M:%S", " %I:%M %p")


def make_orders(seed, n_rows=60):
    """Return a frame with one column of each type. Its target "y" is numeric for an odd `seed`."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "price": np.where(rng.random(n_rows) < 0.15, np.nan, rng.normal(900, 900, n_rows).round(2)),
            "größe": rng.integers(0, 4000, n_rows),
            "town": rng.choice(["Köln", "St. Ives, Cornwall", 'The "Hub"', "a;b|c", "None"], n_rows),
            "zip": rng.choice(["00501", "02139", "10001"], n_rows),
            "rush": rng.random(n_rows) < 0.5,
            "day": pd.Timestamp("2023-11-20") + pd.to_timedelta(rng.integers(0, 90, n_rows), "D"),
            "seen": pd.Timestamp("2024-03-12") + pd.to_timedelta(rng.integers(0, 5000, n_rows), "min"),
        }
    )
    if seed % 2:
        return frame.assign(y=rng.normal(size=n_rows).round(4))
    return frame.assign(y=rng.choice(["kept", "-", "+"], n_rows))


def choose_option(rng, *options):
    """Return one of `options`, which unlike those of `rng.choice` can be of any type."""
    return options[rng.integers(len(options))]


def write_text_variant(frame, rng):
    """Return `frame` as delimited text, with random cell formats, non-data rows, dialect and compression."""
    header, rows = _format_cells(frame, rng)
    records = _add_non_data_rows(header, rows, rng)
    delimiter = choose_option(rng, ",", ";", "\t", "|")
    line_terminator = choose_option(rng, "\n", "\r\n", "\r")
    quoting = choose_option(rng, csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=line_terminator, quoting=quoting).writerows(records)
    byte_order_mark = choose_option(rng, "", "\ufeff")
    text = buffer.getvalue().removesuffix(choose_option(rng, "", line_terminator))
    content = (byte_order_mark + text).encode()
    return choose_option(rng, content, content, gzip.compress(content))


def _format_cells(frame, rng):
    """Return the header and the rows of `frame` as strings, sometimes with an index column."""
    decimal, thousands = choose_option(rng, *SEPARATOR_PAIRS)
    na_token = choose_option(rng, "", "NA", "?", "N/A", "#N/A")
    boolean_tokens = choose_option(rng, ("False", "True"), ("FALSE", "TRUE"))
    date_format = choose_option(rng, *DATE_FORMATS)
    time_format = choose_option(rng, *TIME_FORMATS)
    padding = choose_option(rng, "", "", " ")

    def format_cell(column_name, cell):
        if isinstance(cell, pd.Timestamp):
            return cell.strftime(date_format + time_format if column_name == "seen" else date_format)
        if isinstance(cell, str):
            return cell
        if isinstance(cell, bool):
            return boolean_tokens[cell]
        if pd.isna(cell):
            return na_token
        return f"{cell:_}".replace(".", decimal).replace("_", thousands)

    header = list(frame.columns)
    rows = [[format_cell(name, cell) + padding for name, cell in row.items()] for row in frame.to_dict("records")]
    has_index = choose_option(rng, True, False, False)
    if has_index:
        header = [choose_option(rng, "", "Unnamed: 0"), *header]
        rows = [[str(index), *row] for index, row in enumerate(rows)]
    return [padding + name for name in header], rows


def _add_non_data_rows(header, rows, rng):
    """Return all records of the file, with random titles, repeated headers, footnotes and empty columns."""
    blank = choose_option(rng, [], [""] * len(header))
    two_line_title = [["Orders", *blank[1:]], ["Printed", "2024-05-01", *blank[2:]]]
    title = choose_option(rng, [], [], [["Orders, by town"], blank], two_line_title)
    separator = choose_option(rng, [], [], [blank], [header], [blank, ["Part two", *blank[1:]], header])
    footer = choose_option(rng, [], [], [blank], [blank, ["Source: the shop"]])
    trailing_cells = choose_option(rng, [], [], ["", ""])
    records = [*title, header, *rows[:20], *separator, *rows[20:], *footer]
    return [record + trailing_cells if record else record for record in records]


def write_workbook_variant(frame, rng):
    """Return `frame` on the second sheet of an .xlsx file, with a random offset, title and index column."""
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="xlsxwriter") as writer:
        writer.book.add_worksheet("About").write(0, 0, "Orders")
        start_row, start_column = rng.integers(0, 2, 2) * 2
        has_index = bool(rng.integers(2))
        frame.to_excel(writer, sheet_name="Data", index=has_index, startrow=start_row, startcol=start_column)
        if start_row:
            writer.sheets["Data"].write(0, 0, "Orders")
    return buffer.getvalue()
