"""Which column is the time, whether it puts the rows in another order, and which column says when labels arrived."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from driftlab.core.errors import InputError
from driftlab.core.schema import LARGEST_VALUE
from driftlab.core.times import SECOND, UNITS
from driftlab.tables.dates import Dates, parse_numeric_dates, parse_text_dates, parse_times_of_day
from driftlab.tables.roles.ignored import is_named_like_time
from driftlab.tables.roles.profile import MIN_ROWS_TO_JUDGE, Profile

Trend = Literal["rises", "falls", "mostly rises", "mostly falls", "has no order"]

_EVENT = r"(event )?(time|date|date ?time|time ?stamp|ts)"
_EPOCH = r"t|when|day|created|updated|modified|logged|recorded|opened|started|submitted|posted|reported|occurred"
_BIRTH = r"birth\w*|born|dob|expir\w+|due"
_ARRIVAL = (
    r"label\w*|outcome|truth|feedback|verdict|chargeback|annotat\w+|confirm\w*|resol\w+|review\w*|verif\w+|fix|fixed"
    r"|known"
)
_DELAY_UNITS = {"sec(ond)?s?|s": "s", "min(ute)?s?": "m", "h(ou)?rs?|h": "h", "days?|d": "d", "weeks?": "w"}


@dataclass(frozen=True, eq=False)
class Times:
    """A column read as times."""

    profile: Profile
    values: pl.Series | None
    """Microseconds since 1970 as integers, plain numbers as floats, or None if the cells are neither."""
    utc_offset: int | None = None
    date_format: str = ""
    other_reading: pl.Series | None = None
    """If day and month cannot be told apart, the values with the two swapped."""
    time_of_day: Profile | None = None
    """A second column that has been added to the dates."""

    @property
    def are_dates(self) -> bool:
        return self.values is not None and self.values.dtype == pl.Int64

    @cached_property
    def filled(self) -> NDArray[Any]:
        """The values, in which a row that has none takes that of the row above."""
        assert self.values is not None
        return self.values.fill_null(strategy="forward").fill_null(strategy="backward").to_numpy()

    @cached_property
    def trend(self) -> Trend:
        return "has no order" if self.values is None else _trend(self.filled)


def _trend(values: NDArray[Any]) -> Trend:
    rises, falls = np.count_nonzero(values[1:] > values[:-1]), np.count_nonzero(values[1:] < values[:-1])
    if not rises or not falls:
        return "falls" if falls else "rises"
    # In random order, half of the steps fall. Far fewer do where the rows are in a few runs, as site by site.
    if min(rises, falls) <= (rises + falls) / (3 if rises + falls >= 100 else 5):
        return "mostly rises" if rises > falls else "mostly falls"
    # A log whose rows are each a little out of place has many falls too, but all of them are small.
    sample = values[:: len(values) // 10_000 + 1]
    correlation = np.corrcoef(np.argsort(sample, kind="stable"), np.arange(len(sample)))[0, 1]
    if len(values) >= MIN_ROWS_TO_JUDGE and abs(correlation) > 0.9:
        return "mostly rises" if correlation > 0 else "mostly falls"
    return "has no order"


def read_times(profile: Profile, date_format: str | None = None, is_chosen: bool = False) -> Times:
    """Numbers count as dates only if the column is chosen, or named like a time."""
    cells, is_named = profile.column.cells, is_chosen or is_named_like_time(profile) or profile.is_named(_EPOCH)
    readings: list[Dates] = []
    if date_format and is_named and cells.dtype == pl.Float64:
        cells = cells.cast(pl.Int64, strict=False).cast(pl.String)
    if cells.dtype == pl.String and (is_chosen or not profile.column.categories):
        readings = parse_text_dates(cells, date_format) or (parse_text_dates(cells) if date_format else [])
        if not readings and is_named and cells.drop_nulls().head(100).str.contains(r"^\d{4}-\d\d$").all():
            readings = parse_text_dates(cells + "-01")
    numbers = profile.numbers if is_named and not readings and len(profile.present) else None
    if numbers is not None and (
        dates := parse_numeric_dates(numbers, profile.has_word(r"date|datetime|at|on|label\w*"))
    ):
        readings = [dates]
    if not readings:
        usable = numbers is not None and not (numbers.abs() > LARGEST_VALUE).any()
        return Times(profile, numbers if usable else None)
    if len(readings) > 1:
        # Of day first and month first, only one may give the rows an order.
        turns = [min((steps := times.diff()).gt(0).sum(), steps.lt(0).sum()) for times, *_ in readings]
        readings = [reading for reading, count in zip(readings, turns, strict=True) if count == min(turns)]
    first, *others = readings
    return Times(profile, first.times, first.utc_offset, first.format, others[0].times if others else None)


def infer_time(columns: list[Times], is_needed: bool) -> Times | None:
    """The column that best says when each row happened. Unless one ``is_needed``, it must be in some order."""

    def could_be(times: Times) -> bool:
        profile = times.profile
        if times.values is None or profile.empty_share > 0.5 or profile.has_word(_BIRTH):
            return False
        if times.are_dates:
            return is_needed or times.trend != "has no order"
        # Plain numbers that rise in runs are as likely to be hours of the day, or the steps of several episodes.
        is_ordered = times.trend == "rises" or (times.trend == "falls" and profile.is_named(_EVENT))
        return is_named_like_time(profile) and profile.distinct > 1 and (is_ordered or is_needed)

    def demerits(times: Times) -> tuple[bool, ...]:
        profile, is_unordered = times.profile, times.trend == "has no order"
        is_odd = not times.are_dates, is_unordered, profile.distinct == 1, profile.has_word(_ARRIVAL)
        return *is_odd, not profile.is_named(_EVENT), "mostly" in times.trend

    candidates = list(filter(could_be, columns))
    if any(times.profile.is_named(_EVENT) and not times.are_dates for times in candidates):
        # Dates would win over plain numbers, and the rows would be put in the order of their labels.
        candidates = [times for times in candidates if not times.profile.has_word(_ARRIVAL)]
    return min(candidates, key=demerits, default=None)


def infer_time_of_day(times: Times, profiles: list[Profile]) -> Times:
    """Add the time of day from another column to dates that have none, if the rows still have an order then."""
    if not times.are_dates or (times.filled % UNITS["d"]).any():
        return times
    for before, profile in zip([None, *profiles], profiles, strict=False):
        is_likely = profile.has_word("time|clock") or before is times.profile
        is_text = is_likely and not profile.has_word("duration|elapsed|lap") and profile.numbers is None
        if profile is not times.profile and (is_text or profile.is_named("hr|hour|hour of day")):
            joined = with_time_of_day(times, profile)
            if joined and (joined.trend == times.trend or (is_text and joined.trend != "has no order")):
                return joined
    return times


def with_time_of_day(times: Times, profile: Profile) -> Times | None:
    """None unless the column holds times of day, or hours."""
    if times.values is None or not times.are_dates or profile.present.is_empty():
        return None
    if (hours := profile.numbers) is not None:
        added = (hours * UNITS["h"]).cast(pl.Int64) if hours.is_between(0, 24).all() else None
    else:
        added = parse_times_of_day(profile.column.cells) if profile.column.cells.dtype == pl.String else None
    if added is None or (times.values + added).count() == 0:
        return None
    other = None if times.other_reading is None else times.other_reading + added
    return replace(times, values=times.values + added, other_reading=other, time_of_day=profile)


def read_label_times(profile: Profile, time: Times) -> pl.Series | None:
    """When each label arrived, on the clock of ``time``: from dates, or from delays whose unit is in the name."""
    if (unit := _delay_unit(profile)) and profile.numbers is not None and not (profile.numbers.abs() > 1e8).any():
        return (profile.numbers * UNITS[unit]).clip(-1e18, 1e18).round().cast(pl.Int64) + pl.Series(time.filled)
    arrivals = read_times(profile, is_chosen=True)
    if time.date_format and not arrivals.are_dates and profile.column.cells.dtype == pl.String:
        arrivals = read_times(profile, time.date_format, is_chosen=True)
    if arrivals.values is None or not arrivals.are_dates:
        return None
    values = arrivals.values
    if arrivals.date_format != time.date_format and arrivals.date_format[:2] in ("%d", "%m"):
        # The time column has settled whether the day or the month comes first.
        readings = parse_text_dates(profile.column.cells)
        values = next((dates.times for dates in readings if dates.format == time.date_format), values)
    if arrivals.utc_offset is not None and time.utc_offset is not None:
        values += (time.utc_offset - arrivals.utc_offset) * SECOND
    return values


def infer_label_time(columns: list[Times], time: Times, label: Profile) -> tuple[Profile, str] | None:
    """A column that has a later time for almost every label, and either its name or its gaps in common with them."""
    labelled, label_words = label.column.cells.is_not_null(), set(label.words.split()) - {"is", "has"}
    for times in columns:
        profile = times.profile
        is_delay, shared_words = is_named_like_label_delay(profile), label_words & set(profile.words.split())
        is_named = is_delay or (profile.has_word(_ARRIVAL) and not _delay_unit(profile))
        is_named |= times.are_dates and bool(shared_words)
        has_same_gaps = times.are_dates and not labelled.all() and profile.column.cells.is_not_null().equals(labelled)
        if not (is_named or has_same_gaps):
            continue
        if (arrivals := read_label_times(profile, time)) is not None:
            # A date with no time of day may be that of the row itself.
            is_later = (arrivals > pl.Series(time.filled) - UNITS["d"]).fill_null(False).filter(labelled)
            if is_later.sum() >= 0.9 * len(is_later):
                what = "how long each label took" if is_delay else "when each label arrived"
                return profile, f"its name says {what}" if is_named else "it has a later time wherever there is a label"
    return None


def require_label_times(profile: Profile, time: Times | None) -> pl.Series:
    if time is None or not time.are_dates or time.other_reading is not None:
        raise InputError(f"the label time {profile.name!r} needs a time column of dates; name one, or its time_format")
    if (arrivals := read_label_times(profile, time)) is None:
        reason = "holds neither dates, nor delays with a unit in its name, such as delay_days"
        raise InputError(f"the label time {profile.name!r} {reason}")
    return arrivals


def is_named_like_label_delay(profile: Profile) -> bool:
    """As days_to_fix and label_delay_hours are."""
    is_wait = profile.is_named(rf"\w+s ?(to|until) ?({_ARRIVAL})")
    return _delay_unit(profile) is not None and (is_wait or profile.has_word(rf"({_ARRIVAL}) (delay|lag|latency)"))


def _delay_unit(profile: Profile) -> str | None:
    matches = (unit for word, unit in _DELAY_UNITS.items() if profile.has_word(rf"({word})((to|until)\w+)?"))
    return next(matches, None)
