"""The condition that a branch places on one feature, and the conjunction of such conditions."""

from typing import NamedTuple


class Bound(NamedTuple):
    """One end of an `Interval`. Bounds are ordered by `exact`."""

    # The model's threshold, and its formatted display threshold.
    exact: float
    text: str
    # Whether the display threshold exceeds `exact`, so that it satisfies ``value > exact``.
    is_display_greater: bool


class Interval(NamedTuple):
    """The condition ``low < value <= high`` on a numeric feature. A bound of None is infinite."""

    low: Bound | None
    high: Bound | None
    # Whether the condition has a clause for missing values. False if the feature is not known to have any.
    has_missing_clause: bool
    includes_numbers: bool = True
    # Whether the model routes a missing value here, with or without such a clause.
    routes_missing: bool = False

    @property
    def is_unsatisfiable(self) -> bool:
        """Whether no value satisfies the condition."""
        return not (self.includes_numbers or self.has_missing_clause)

    def intersect_with(self, other: "Interval") -> "Interval":
        """Return the conjunction of this condition and `other`."""
        low = max(self.low, other.low) if self.low and other.low else self.low or other.low
        high = min(self.high, other.high) if self.high and other.high else self.high or other.high
        routes_missing = self.routes_missing and other.routes_missing
        is_empty = low and high and low.exact >= high.exact
        if is_empty or not (self.includes_numbers and other.includes_numbers):
            return Interval(None, None, routes_missing, includes_numbers=False, routes_missing=routes_missing)
        return Interval(low, high, self.has_missing_clause and other.has_missing_clause, routes_missing=routes_missing)


class CategorySet(NamedTuple):
    """The condition that a categorical feature has one of `codes`, or, if `negated`, none of them."""

    codes: frozenset[int]
    negated: bool
    # These two are as in `Interval`.
    has_missing_clause: bool
    routes_missing: bool = False

    @property
    def is_unsatisfiable(self) -> bool:
        """Whether no value satisfies the condition."""
        return not (self.codes or self.negated or self.has_missing_clause)

    def intersect_with(self, other: "CategorySet") -> "CategorySet":
        """Return the conjunction of this condition and `other`."""
        if self.negated:
            codes = self.codes | other.codes if other.negated else other.codes - self.codes
        else:
            codes = self.codes - other.codes if other.negated else self.codes & other.codes
        negated = self.negated and other.negated
        routes_missing = self.routes_missing and other.routes_missing
        if not (codes or negated):
            # No category remains, so the condition needs a missing-value clause if `routes_missing`.
            return CategorySet(codes, negated, routes_missing, routes_missing)
        return CategorySet(codes, negated, self.has_missing_clause and other.has_missing_clause, routes_missing)


Condition = Interval | CategorySet


def intersect_conditions(first: Condition | None, second: Condition) -> Condition:
    """Return the conjunction of `first` and `second`, which apply to the same feature. None is always true."""
    if isinstance(first, Interval) and isinstance(second, Interval):
        return first.intersect_with(second)
    if isinstance(first, CategorySet) and isinstance(second, CategorySet):
        return first.intersect_with(second)
    return second
