from datetime import timedelta

import numpy as np
import pytest

from driftlab.core.errors import InputError
from driftlab.core.times import NEVER, UNITS
from tests.tables.cells import START, dates, flag, number, one_of, word

HOUR, DAY = UNITS["h"], UNITS["d"]
FIRST = 1_710_028_800
REST = {"position": lambda row, _: 1000 + row, "y": flag}


def hourly(row, random):
    return 7 * row


@pytest.mark.parametrize(
    "columns",
    [
        *(
            {"seen": dates(hourly, form)}
            for form in (
                "%Y-%m-%dT%H:%M:%SZ",
                "%Y-%m-%d %H:%M:%S.000 UTC",
                "%Y/%m/%d %H:%M",
                "%d.%m.%Y %H:%M",
                "%d/%m/%y %H:%M",
                "%m/%d/%Y %I:%M:%S %p",
                "%d-%b-%Y %H:%M",
                "%B %d, %Y %I:%M%p",
                "%a, %d %b %Y %H:%M:%S GMT",
                "%d/%b/%Y:%H:%M:%S +0000",
                "%Y-%m-%d %H:%M:%S,000",
                "%Y%m%dT%H%M%S",
            )
        ),
        {"seen": lambda row, random: dates(hourly)(row, random).removesuffix(" 00:00:00")},
        {"ts": lambda row, _: FIRST + 7 * 3600 * row},
        {"created_at": lambda row, _: (FIRST + 7 * 3600 * row) * 1000},
        {"time_ns": lambda row, _: (FIRST + 7 * 3600 * row) * 10**9},
        {"timestamp": dates(hourly, "%Y%m%d%H%M")},
        {"created_at": lambda row, _: 45_361 + 7 * row / 24},
        {"timestamp": lambda row, _: f"{45_361 + 7 * row / 24:.10f}"},
        {"Opened": lambda row, _: f"{45_361 + 7 * row / 24:.10f}"},
        {"submitted": lambda row, _: FIRST + 7 * 3600 * row},
        {"Date": dates(hourly, "%d/%m/%Y"), "Time": dates(hourly, "%H.%M.%S")},
        {"clock": dates(hourly, "%I:%M %p"), "day": dates(hourly, "%Y-%m-%d")},
        {"day": dates(hourly, "%Y-%m-%d"), "hr": lambda row, _: 7 * row % 24},
    ],
    ids=lambda columns: "|".join(f"{name}={cell(1, None)}" for name, cell in columns.items()),
)
def test_a_time_is_found_however_it_is_written(read_columns, columns):
    table = read_columns(columns | REST)
    assert table.time_axis.clock.tolist() == [FIRST * 10**6 + 7 * HOUR * row for row in range(60)]
    assert [feature.name for feature in table.schema.features] == [*{"hr"} & {*columns}, "position"]
    assert table.warnings == ()


@pytest.mark.parametrize("step", [1, 0.005, 0.123457])
def test_seconds_in_the_range_of_a_spreadsheets_days_are_not_dates(read_columns, step):
    axis = read_columns({"timestamp": lambda row, _: f"{45_361 + step * row:.6f}"} | REST).time_axis
    assert (axis.name, axis.clock) == ("timestamp", None)


def test_the_dates_of_labels_do_not_order_rows_that_have_a_time_in_plain_numbers(read_columns):
    arrivals = dates(lambda row, _: 7 * row + 20 * (row % 3))
    roles = read_columns({"time": lambda row, _: 500 + 7 * row, "labelled_at": arrivals} | REST).roles
    assert (roles.time, roles.by_time) == ("time", False)


def test_times_with_zones_are_ordered_as_instants_on_the_earliest_rows_clock(read):
    rows = "2024-10-27T02:30:00+02:00,1,p", "2024-10-27T02:10:00+01:00,2,q", "2024-10-27T01:20:00Z,3,p"
    table = read("\n".join(["at,a,y", *rows]))
    assert (table.roles.by_time, table.time_axis.utc_offset) == (False, 7200)
    assert read("\n".join(["at,a,y", *rows[::-1]])).time_axis.clock.tolist() == table.time_axis.clock.tolist()
    assert table.time_axis.sorted_values.astype("M8[m]").astype(str).tolist() == [
        f"2024-10-27T{time}" for time in ("02:30", "03:10", "03:20")
    ]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("age_at_time_of_visit", lambda row, _: 30 + row // 2),
        ("age_at_time", lambda row, _: 30 + row // 2),
        ("date", one_of("april", "may", "june")),
        ("response_time", number),
        ("time", lambda row, _: row % 24),
        ("opened", lambda row, _: 45_361 + row * row),
        ("bytes", lambda row, _: FIRST + row * row),
    ],
)
def test_a_column_that_only_resembles_a_time_is_a_feature(read_columns, name, cell):
    table = read_columns({name: cell} | REST)
    assert (table.roles.time, table.ignored, table.roles.by_time) == (None, (), False)


@pytest.mark.parametrize(
    "hours",
    [
        lambda row, _: -row,
        lambda row, _: -(row // 4),
        lambda row, _: row % 20,
        lambda row, _: -(row % 20),
        lambda row, random: row + random.uniform(0, 4),
    ],
    ids=["falling", "falling with ties", "site by site", "falling site by site", "a little out of place"],
)
def test_rows_go_into_time_order_and_ties_keep_theirs(read_columns, hours):
    columns = {"seen": dates(hours)} | REST
    as_is, table = read_columns(columns, ignore="seen"), read_columns(columns)
    times = list(read_columns(columns, time="seen", by_time=False).time_axis.cells)
    order = sorted(range(60), key=times.__getitem__)
    assert table.roles.by_time and "put in order of 'seen'" in table.warnings[0]
    assert (table.x.tolist(), table.y.tolist()) == (as_is.x[order].tolist(), as_is.y[order].tolist())
    assert list(table.time_axis.cells) == sorted(times)


def test_an_unordered_date_orders_nothing_unless_asked(read_columns):
    columns = {"joined": dates(lambda _, random: random.uniform(0, 9999))} | REST
    table = read_columns(columns)
    assert (table.roles.time, table.x.ravel().tolist()) == (None, list(range(1000, 1060)))
    assert read_columns(columns, by_time=True).time_axis.clock is not None
    assert read_columns({"birth_date": dates(lambda row, _: -row)} | REST).roles.time is None


def test_the_time_of_the_event_is_preferred_to_other_dates(read_columns):
    columns = {"signup": dates(lambda _, random: -random.uniform(0, 999)), "updated": dates(), "timestamp": dates()}
    assert read_columns(columns | REST).roles.time == "timestamp"


def test_dates_that_could_have_day_or_month_first_need_their_format(read):
    text = "day,a,y\n01/02/2024,1,p\n02/02/2024,2,q\n03/02/2024,3,p\n"
    assert read(text).time_axis.clock is None and "set time_format" in read(text).warnings[0]
    assert np.diff(read(text, time_format="%d/%m/%Y").time_axis.clock).tolist() == [DAY, DAY]


def test_small_numbers_beside_a_date_are_not_its_hours(read):
    table = read("date;a;y\n2024-01-01;0,5;p\n2024-01-02;3,5;q\n")
    assert (table.roles.time_of_day, np.diff(table.time_axis.clock).tolist()) == (None, [DAY])


def test_a_row_without_a_time_stays_below_the_row_above(read):
    table = read("day,a,y\n2024-01-03,1,p\n2024-01-02,2,q\n,3,p\n2024-01-01,4,q\n")
    assert table.x.ravel().tolist() == [4, 2, 3, 1] and "first in line 4" in table.warnings[0]


def late(hours, form="%Y-%m-%d %H:%M:%S"):
    return lambda row, _: (START + timedelta(hours=hours - row)).strftime(form) if row >= 10 else ""


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("label_time", late(30)),
        ("closed", late(30)),
        ("confirmed_at", lambda row, _: FIRST + 3600 * (30 - row) if row >= 10 else ""),
        ("label_ts", late(32, "%Y-%m-%dT%H:%M:%S+02:00")),
        ("daystofix", lambda row, _: 1.25 if row >= 10 else ""),
        ("label_delay_hours", lambda row, _: 30 if row >= 10 else ""),
    ],
)
def test_the_arrival_of_labels_is_found_as_times_or_as_delays(read_columns, name, cell):
    label = lambda row, random: word(row, random) if row >= 10 else ""  # noqa: E731
    table = read_columns({"seen": dates(lambda row, _: -row, "%FT%TZ"), "a": number, "kind": label, name: cell})
    assert (table.roles.label, table.roles.label_time, table.x.shape[1]) == ("kind", name, 1)
    assert (table.label_times - table.time_axis.clock)[:50].tolist() == [30 * HOUR] * 50
    assert table.label_times[50:].tolist() == [NEVER] * 10


def test_a_label_dated_without_a_time_of_day_arrives_when_that_day_ends(read):
    table = read("at,a,y,labelled\n2024-01-01 09:00,1,p,2024-01-01\n2024-01-01 10:00,2,q,2024-01-02\n")
    assert (table.label_times - table.time_axis.clock).tolist() == [15 * HOUR, 38 * HOUR]


def test_another_later_date_is_not_the_label_time_unless_it_is_named(read_columns):
    columns = {"ordered": dates(), "shipped": dates(lambda row, _: 24 * row + 5)} | REST
    assert read_columns(columns).roles.label_time is None
    table = read_columns(columns, label_time="shipped")
    assert set(table.label_times - table.time_axis.clock) == {5 * HOUR}
    with pytest.raises(InputError, match="holds neither dates, nor delays with a unit"):
        read_columns(columns | {"b": number}, label_time="b")
    with pytest.raises(InputError, match="needs a time column"):
        read_columns(columns, label_time="shipped", ignore="ordered")
