"""Parsing and formatting of dates and times.

A timestamp is represented as seconds since 1970-01-01, and a time of day or a duration as a number of seconds.
"""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray
from treeviz.exceptions import TreevizError
from treeviz.tabular.parsing.arrow_strings import ArrowStringColumn
from treeviz.tabular.parsing.cells import Cells, is_missing, parse_unique_cells

SECONDS_PER_DAY = 86_400
# The timestamp kinds in order of increasing precision, then "time" for times of day and durations.
TIME_KINDS = ("month", "date", "datetime", "utc", "time")
DATE_ORDERS = ("dmy", "mdy", "ymd")

# The first and the last year, both inclusive.
YearRange = tuple[int, int]
# Seconds, and one of TIME_KINDS.
ParsedTime = tuple[float, str]

_EPOCH = datetime(1970, 1, 1)
# Without a range of training years, a two-digit year lies in the hundred years from this one.
_CENTURY_START = 1950
# A century is chosen only if the alternative is twice as far from the training years, plus this many years.
_CENTURY_MARGIN = 10

_FULL_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
# Full names, abbreviations of three and four letters, and quarters, which map to their first month.
_MONTH_BY_NAME = {name[:length]: month for month, name in enumerate(_MONTH_NAMES, 1) for length in (3, 4, 9)}
_MONTH_BY_NAME |= {f"q{quarter}": 3 * quarter - 2 for quarter in range(1, 5)}
_TIME_PATTERN = (
    r"(?P<hour>\d{1,3}):(?P<minute>[0-5]\d)(:(?P<second>[0-5]\d([.,]\d+)?))?( ?(?P<meridiem>[ap])\.?m\.?)?"
    r"( ?(?P<zone>z|utc|gmt|[-+]\d\d(:?\d\d)?))?"
)
_DURATION = re.compile(rf"((?P<days>-?\d+) days?,? \+?)?{_TIME_PATTERN}", re.IGNORECASE)
_TIMESTAMP = re.compile(rf"(?P<date>.{{6,32}}?)((T|,? +|(?<=[a-z]\d{{4}}):){_TIME_PATTERN})?", re.IGNORECASE)
# A date such as 01/02/2024, whose field order is ambiguous. The lookahead excludes version numbers such as 1.2.10.
_NUMERIC_DATE = re.compile(r"(?!(?:\d\.\d\d?|\d\d\.\d)\.\d\d\b)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
# The group names are the letters of DATE_ORDERS.
_UNAMBIGUOUS_DATE_FORMATS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<y>\d{4})[-/.年년] ?(?P<m>\d{1,2})[-/.月월] ?(?P<d>\d{1,2})[.日일]?",
        r"([a-z]{3,9},? )?(?P<d>\d{1,2})(st|nd|rd|th|\.)?[- /]?(?P<m>[a-z]{3,9})\.?,?[- /]?(?P<y>\d{4}|\d\d)",
        r"([a-z]{3,9},? )?(?P<m>[a-z]{3,9})\.?[- /](?P<d>\d{1,2})(st|nd|rd|th)?,?[- /](?P<y>\d{4}|\d\d)",
        r"(?P<y>(19|20)\d\d)-(?P<m>\d\d)",
        r"(?P<y>\d{4})[- ]?(?P<m>q[1-4])",
        r"(?P<m>\d\d?)/(?P<y>(19|20)\d\d)",
        r"(?P<m>[a-z]{3,9})\.?[- ](?P<y>\d{4})",
    )
]


class AmbiguousYearError(Exception):
    """A two-digit year fits two centuries. The arguments are the two candidate years."""


def expand_year(short_year: int, year_range: YearRange | None) -> int:
    """Return the year ending in `short_year` that is nearest to `year_range`.

    >>> expand_year(45, (1920, 1989)), expand_year(45, (2020, 2029)), expand_year(45, None)
    (1945, 2045, 2045)
    """
    if year_range is None:
        return _CENTURY_START + (short_year - _CENTURY_START) % 100
    first_year, last_year = year_range
    latest_candidate = last_year // 100 * 100 + 100 + short_year
    candidates = range(latest_candidate - 300, latest_candidate + 1, 100)
    ranked_candidates = sorted((max(first_year - year, year - last_year, 0), year) for year in candidates)
    (best_distance, best_year), (second_distance, second_year) = ranked_candidates[:2]
    if second_distance <= 2 * best_distance + _CENTURY_MARGIN:
        raise AmbiguousYearError(*sorted((best_year, second_year)))
    return best_year


def find_full_years(cells: Iterable[Any]) -> list[int]:
    """Return the four-digit years in the `cells` that are strings."""
    matches = (_FULL_YEAR.search(cell.partition(":")[0]) for cell in cells if isinstance(cell, str))
    return [int(match[0]) for match in matches if match]


def compute_year_range(seconds: FloatArray) -> YearRange:
    """Return the years of the earliest and the latest timestamp in `seconds`, ignoring NaN."""
    bounds = np.floor([np.nanmin(seconds), np.nanmax(seconds)]).astype("M8[s]")
    first_year, last_year = (bounds.astype("M8[Y]").astype(np.int64) + _EPOCH.year).tolist()
    return first_year, last_year


def parse_datetime(cell: Any, date_order: str, year_range: YearRange | None = None) -> ParsedTime | None:
    """Parse one date, timestamp, time of day or duration.

    Parameters
    ----------
    cell : object
        A string, or a temporal value of Python, NumPy or pandas.
    date_order : {"dmy", "mdy", "ymd"}
        The field order of a date such as 01/02/2024.
    year_range : tuple of int, optional
        The training years, which select the century of a two-digit year.

    Returns
    -------
    tuple of (float, str) or None
        The seconds and one of TIME_KINDS, or None if `cell` is not temporal.

    Examples
    --------
    >>> parse_datetime("02/01/1970", "dmy"), parse_datetime("0:01:30", "dmy")
    ((86400.0, 'date'), (90.0, 'time'))
    >>> parse_datetime("Jan 1, 1970 1:00 AM +01:00", "dmy")
    (0.0, 'utc')
    """
    if isinstance(cell, np.datetime64):
        return to_epoch_seconds(np.array([cell])).item(), "datetime"
    if isinstance(cell, np.timedelta64):
        return to_epoch_seconds(np.array([cell])).item(), "time"
    if isinstance(cell, timedelta):
        return cell.total_seconds(), "time"
    if isinstance(cell, datetime):
        if cell.tzinfo:
            return (cell - _EPOCH.replace(tzinfo=UTC)).total_seconds(), "utc"
        return (cell - _EPOCH).total_seconds(), "datetime"
    if isinstance(cell, str | date | time) or type(cell).__name__ == "Period":
        return _parse_datetime_text(str(cell).strip(), date_order, year_range)
    return None


def _parse_datetime_text(text: str, date_order: str, year_range: YearRange | None) -> ParsedTime | None:
    if match := _DURATION.fullmatch(text):
        # 45:10 is more likely minutes and seconds than hours and minutes.
        if int(match["hour"]) > 24 and not match["second"]:
            return None
        return int(match["days"] or 0) * SECONDS_PER_DAY + _compute_time_seconds(match), "time"
    match = _TIMESTAMP.fullmatch(text)
    if not match:
        return None
    parsed_date = _parse_date(match["date"], date_order, year_range)
    if not parsed_date or not match["hour"]:
        return parsed_date
    if int(match["hour"]) > 24:
        return None
    time_kind = "utc" if match["zone"] else "datetime"
    return parsed_date[0] + _compute_time_seconds(match), time_kind


@lru_cache(maxsize=65_536)
def _parse_date(text: str, date_order: str, year_range: YearRange | None = None) -> ParsedTime | None:
    fields = _match_date_fields(text, date_order)
    if fields is None:
        return None
    year = int(fields["y"])
    if len(fields["y"]) <= 2:
        year = expand_year(year, year_range)
    try:
        month = _MONTH_BY_NAME.get(fields["m"].lower()) or int(fields["m"])
        midnight = datetime(year, month, int(fields.get("d", 1)))
    except ValueError:
        return None
    time_kind = "date" if "d" in fields else "month"
    return (midnight - _EPOCH).total_seconds(), time_kind


def _match_date_fields(text: str, date_order: str) -> dict[str, str] | None:
    """Return the year, month and optional day of `text`, under the keys "y", "m" and "d"."""
    if match := _NUMERIC_DATE.fullmatch(text):
        return dict(zip(date_order, match.group(1, 3, 4)))
    for date_format in _UNAMBIGUOUS_DATE_FORMATS:
        if match := date_format.fullmatch(text):
            return match.groupdict()
    return None


def _compute_time_seconds(match: re.Match[str]) -> float:
    """Return the seconds in a `match` of _TIME_PATTERN, less its UTC offset."""
    hour = int(match["hour"])
    if match["meridiem"]:
        hour %= 12
        if match["meridiem"] in "pP":
            hour += 12
    zone = (match["zone"] or "").replace(":", "")
    offset_minutes = 0
    if zone.startswith(("+", "-")):
        offset_minutes = 60 * int(zone[1:3]) + int(zone[3:] or 0)
        if zone.startswith("-"):
            offset_minutes = -offset_minutes
    minutes = 60 * hour + int(match["minute"]) - offset_minutes
    return 60 * minutes + float((match["second"] or "0").replace(",", "."))


def infer_time_kind(cell: Any) -> str | None:
    """Return the time kind of `cell` under the first date order that parses it, or None if none does."""
    date_orders = DATE_ORDERS if needs_date_order(cell) else DATE_ORDERS[:1]
    for date_order in date_orders:
        if parsed := parse_datetime(cell, date_order):
            return parsed[1]
    return None


def parse_datetimes(
    cells: Cells, is_duration: bool, date_order: str, column_name: str, year_range: YearRange | None = None
) -> tuple[FloatArray, BoolArray]:
    """Parse a column of timestamps or of durations.

    Parameters
    ----------
    cells : Cells
        The column.
    is_duration : bool
        Whether to accept only times of day and durations, as opposed to only timestamps.
    date_order, year_range
        As in `parse_datetime`.
    column_name : str
        For error messages.

    Returns
    -------
    seconds : ndarray of float
        NaN where a cell is missing or invalid.
    is_invalid : ndarray of bool
        The cells that are neither missing nor parseable.
    """

    def parse_cell(cell: Any) -> float | None:
        if is_missing(cell):
            return np.nan
        try:
            parsed = parse_datetime(cell, date_order, year_range)
        except AmbiguousYearError as error:
            raise TreevizError(
                f"In column {column_name!r}, the year of {cell!r} could be {error.args[0]} or {error.args[1]}. "
                "Use four-digit years."
            ) from None
        if parsed is None:
            return None
        seconds, time_kind = parsed
        return seconds if (time_kind == "time") == is_duration else None

    array: Array | None = None
    if not isinstance(cells, ArrowStringColumn):
        array = cells
    elif not is_duration:
        array = cells.parse_iso_datetimes()
    expected_dtype_kind = "m" if is_duration else "M"
    if array is not None and array.dtype.kind == expected_dtype_kind:
        return to_epoch_seconds(array), np.zeros(len(cells), bool)
    return parse_unique_cells(cells, parse_cell, column_name)


def to_epoch_seconds(values: Array) -> FloatArray:
    """Convert datetime64 or timedelta64 `values` to seconds, with NaN for NaT."""
    microseconds = values.astype(f"{values.dtype.kind}8[us]")
    return np.where(np.isnat(microseconds), np.nan, microseconds.view(np.int64) / 1e6)


def truncate_timestamps(seconds: FloatArray, time_kind: str) -> FloatArray:
    """Round `seconds` down to the start of the day or the month, if `time_kind` is "date" or "month"."""
    if time_kind not in ("month", "date"):
        return seconds
    days: FloatArray = np.floor(seconds / SECONDS_PER_DAY)
    if time_kind == "month":
        return to_epoch_seconds(days.astype("M8[D]").astype("M8[M]"))
    return days * SECONDS_PER_DAY


def has_ambiguous_century(cells: Iterable[Any], seconds: FloatArray) -> bool:
    """Return whether `cells` have two-digit years whose parsed `seconds` lie at both ends of the default century."""
    if any(re.search(r"\d{4}", str(cell)) for cell in cells):
        return False
    first_decade_end = datetime(_CENTURY_START + 10, 1, 1, tzinfo=UTC).timestamp()
    last_decade_start = datetime(_CENTURY_START + 90, 1, 1, tzinfo=UTC).timestamp()
    return bool((seconds < first_decade_end).any() and (seconds >= last_decade_start).any())


def needs_date_order(cell: Any) -> bool:
    """Return whether `cell` starts with an all-numeric date such as 01/02/2024."""
    return isinstance(cell, str) and bool(_NUMERIC_DATE.match(cell))


def infer_date_orders(cells: Iterable[Any]) -> tuple[list[str], str]:
    """Find the date orders that parse the most `cells`.

    Returns
    -------
    date_orders : list of str
        One order, or several if they give different dates.
    ambiguous_date : str
        A date on which the orders disagree, or "" if there is none.
    """
    matches = (_NUMERIC_DATE.match(cell) for cell in cells if isinstance(cell, str))
    texts = list(dict.fromkeys(match[0] for match in matches if match))
    dates_by_order = {order: [_parse_date(text, order) for text in texts] for order in DATE_ORDERS}
    min_failure_count = min(dates.count(None) for dates in dates_by_order.values())
    span_by_order = {
        order: _compute_date_span(dates)
        for order, dates in dates_by_order.items()
        if dates.count(None) == min_failure_count
    }
    # Days of the month, misread as years, would span decades.
    if len(span_by_order) > 1 and span_by_order.get("ymd", 0) > min(span_by_order.values()):
        del span_by_order["ymd"]
    date_orders = list(span_by_order)
    for text, *dates in zip(texts, *(dates_by_order[order] for order in date_orders)):
        if len(set(dates)) > 1:
            return date_orders, text
    return date_orders[:1], ""


def _compute_date_span(dates: list[ParsedTime | None]) -> float:
    seconds = [parsed[0] for parsed in dates if parsed]
    return max(seconds, default=0) - min(seconds, default=0)


def format_datetime(seconds: float, time_kind: str) -> str:
    """Format `seconds` as in ISO 8601, at the precision of `time_kind` and without a zero seconds field.

    >>> format_datetime(90_000, "date"), format_datetime(90_000, "utc"), format_datetime(90_001.5, "time")
    ('1970-01-02', '1970-01-02 01:00 UTC', '1 day 01:00:01.5')
    """
    microseconds = round(seconds * 1e6)
    date_text, time_text = str(np.datetime64(microseconds, "us")).split("T")
    if time_kind == "date":
        return date_text
    if time_kind == "month":
        return date_text[: -len("-dd")]
    time_text = time_text.rstrip("0").removesuffix(".").removesuffix(":00")
    if time_kind == "utc":
        return f"{date_text} {time_text} UTC"
    if time_kind != "time":
        return f"{date_text} {time_text}"
    n_days = microseconds // (SECONDS_PER_DAY * 10**6)
    if n_days == 0:
        return time_text
    day_unit = "day" if n_days == 1 else "days"
    return f"{n_days} {day_unit} {time_text}"
