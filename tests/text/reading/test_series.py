from datetime import datetime, timedelta

import numpy as np
import pytest

from rnnviz.errors import RnnvizError
from rnnviz.text.reading.document import LeftOut
from rnnviz.text.reading.rows import UnsettledError
from rnnviz.text.reading.series import is_series, read_series
from rnnviz.text.reading.timeline import Calendar

VALUES = [round(20 + 7 * np.sin(1.3 * step), 1) for step in range(40)]
DAYS = [datetime(1999, 12, 10) + timedelta(days=step) for step in range(40)]
HOURS = [datetime(2004, 3, 13, 18) + timedelta(hours=step) for step in range(40)]
MONTHS = [datetime(1949 + step // 12, 1 + step % 12, 1) for step in range(40)]


@pytest.fixture
def saved(tmp_path):
    def save(lines, name="series.csv"):
        path = tmp_path / name
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    return save


def rows(times=DAYS, pattern="{:%Y-%m-%d},{}", values=VALUES):
    return [pattern.format(time, value) for time, value in zip(times, values, strict=False)]


def refusal(path, **choices):
    with pytest.raises(UnsettledError) as caught:
        read_series(path, **choices)
    assert f"--{caught.value.setting}" in str(caught.value)
    return caught.value.setting, caught.value.columns


@pytest.mark.parametrize(
    ("header", "pattern", "times"),
    [
        ("Date,v", "{:%d-%m-%y},{}", DAYS),
        ("when,v", "{:%m/%d/%Y},{}", DAYS),
        ("", "{:%d.%m.%Y};{}", DAYS),
        ("", "{:%Y%m%d},{}", DAYS),
        ("when,v", '"{:%A, %B %d, %Y}",{}', DAYS),
        ("when,v", "{:%d-%b-%y},{}", DAYS),
        ("日期,气温", "{0.year}年{0.month}月{0.day}日,{1}", DAYS),
        ("年,月,日,气温", "{0.year},{0.month},{0.day},{1}", DAYS),
        ("day,month,year,v", "{0.day},{0.month},{0.year},{1}", DAYS),
        ("Month,v", "{:%b-%y},{}", MONTHS),
        ("Year,Month,v", "{:%Y,%B},{}", MONTHS),
        ("", "{:%Y;%m};{}", MONTHS),
        ("月份,v", "{0.year}年{0.month}月,{1}", MONTHS),
        ("Date;Time;v", "{:%d/%m/%Y;%H.%M.%S};{}", HOURS),
        ("time,v", "{:%Y-%m-%dT%H:%M:%S}+01:00,{}", HOURS),
        ("time,v", "{:%m/%d/%Y %I:%M %p},{}", HOURS),
        ("date,hour,v", "{0:%Y-%m-%d},{0.hour},{1}", HOURS),
        ("时间,v", "{:%Y年%m月%d日 %H时%M分},{}", HOURS),
    ],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_dates_are_read_in_each_spelling_and_direction(saved, header, pattern, times, direction):
    table = read_series(saved([header, *rows(times, pattern)[::direction]]))
    assert table.values[:, 0].tolist() == VALUES
    assert table.timeline.times.tolist() == times


def test_dates_that_are_counts_of_days_or_seconds(saved):
    for first, step in ((36504, 1), (944784000, 86400)):
        counts = range(first, first + 40 * step, step)
        table = read_series(saved(["Date,v", *rows(counts, "{},{}")]))
        assert table.timeline.times.tolist() == DAYS


def test_no_row_disappears_uncounted(saved):
    body = rows()
    body[3] = body[3].split(",")[0] + ",NA"
    lines = ["Weather", "Date,Temp", *body[:7], *body[8:], body[9], "Total,812", "Source: us,"]
    table = read_series(saved(lines))
    assert np.flatnonzero(np.isnan(table.values)).tolist() == [3, 7]
    assert table.timeline.times.tolist() == DAYS
    assert (table.missing, table.absent) == (2, 1)
    causes = (LeftOut.TITLE, LeftOut.REPEATED, LeftOut.NO_DATE, LeftOut.NO_NUMBERS)
    assert table.document.left_out == dict.fromkeys(causes, 1)
    assert table.document.rows == len(lines) - 1


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["1.5", "2", "", "-3e1", "４．５"], [1.5, 2, np.nan, -30, 4.5]),
        (["Sales", '"1,234.5"', "$987", "(12)"], [1234.5, 987, -12]),
        (["n;v", "1;1.234,5", "2;2,5", "3;−7"], [1234.5, 2.5, -7]),
        (["n,v", '1,"1,234"', "2,987", "3,5", "Total,2226"], [1234, 987, 5]),
        ([",0", "0,7", "1,3", "2,9"], [7, 3, 9]),
    ],
)
def test_numbers_without_dates(saved, lines, expected):
    table = read_series(saved(lines))
    np.testing.assert_array_equal(table.values[:, 0], expected)
    assert table.timeline is None


def test_each_doubt_is_refused_and_can_be_settled(saved):
    path = saved(["Date,v", *(f"0{day}/02/2024,{day * day}" for day in range(1, 9))])
    assert refusal(path) == ("time", ("dmy", "mdy"))
    assert read_series(path, time="dmy").timeline.times[0] == np.datetime64("2024-02-01")
    assert read_series(path, time="Date:mdy").timeline.periods == (12,)

    path = saved(["Date,a,b", *rows(pattern="{0:%F},{1},-{1}")])
    assert refusal(path) == ("column", ("a", "b"))
    assert read_series(path, column="b", inputs="a").values[0].tolist() == [-20, 20]
    assert read_series(path, label="a").inputs == ("b",)

    path = saved(rows(values=[*VALUES[:9], -200, *VALUES[10:]]))
    assert refusal(path) == ("missing", ("-200", "none"))
    assert read_series(path, missing="-200").missing == 1
    assert read_series(path, missing="none").values.min() == -200

    path = saved(["n;v", "1;1,234", "2;5,678", "3;2,001"])
    assert refusal(path) == ("decimal", ("point", "comma"))
    assert read_series(path, decimal="comma").values[0, 0] == 1.234

    path = saved(rows() + rows(values=VALUES[::-1]))
    assert refusal(path) == ("time", ("none",))
    assert len(read_series(path, time="none").values) == 80


def test_a_real_minus_one_is_no_stand_in(saved):
    values = [3, 0, 1, -1, 0, 2, 5, 4, 1]
    assert read_series(saved(rows(values=values))).values[:, 0].tolist() == values


def test_a_word_among_the_numbers_is_named(saved):
    path = saved(["Date,v", *rows(values=[*VALUES[:9], "?0.2", *VALUES[10:]])])
    with pytest.raises(RnnvizError, match=r"row 11 .*“\?0.2”"):
        read_series(path)
    assert read_series(path, missing="?0.2").missing == 1


def test_a_counter_is_never_the_series(saved):
    with pytest.raises(RnnvizError, match="no column of numbers"):
        read_series(saved(["Date,n", *rows(values=range(40))]))


@pytest.mark.parametrize(
    ("times", "following", "periods"),
    [
        (["2023-11-30", "2023-12-31", "2024-01-31"], ["2024-02-29", "2024-03-31"], (12,)),
        (["2023-01-01", "2023-04-01", "2023-07-01"], ["2023-10-01", "2024-01-01"], (4,)),
        (["2001", "2002"], ["2003-01-01", "2004-01-01"], ()),
        (np.busday_offset("2024-01-01", range(14)), ["2024-01-19", "2024-01-22"], (5,)),
        (
            ["2024-01-01T21", "2024-01-01T22"],
            ["2024-01-01T23:00:00", "2024-01-02T00:00:00"],
            (24, 168),
        ),
    ],
)
def test_dates_go_on_into_the_future(times, following, periods):
    timeline = Calendar.of(np.array(times, "datetime64[s]"))
    assert timeline.iso(timeline.following(2)) == following
    assert timeline.periods == periods


def test_a_series_is_told_from_text(saved):
    assert is_series(saved(["Date,Temp", *rows()]))
    assert is_series(saved(map(str, VALUES), "bare.txt"))
    assert not is_series(saved(["text,score", *(f"review {v} of it,{v}" for v in VALUES)]))
    assert not is_series(saved(["Call me at nine.", "I shall be in."] * 9, "prose.txt"))


def test_summer_time_moves_no_day_and_the_latest_clock_is_kept(saved):
    days = [day for day in DAYS if day.weekday() < 5]
    lines = [f"{day}-0{5 if i < 9 else 4}:00,{VALUES[i]}" for i, day in enumerate(days)]
    assert read_series(saved(["Date,v", *lines])).timeline.times.tolist() == days

    lines = rows(HOURS[:9], "{}+01:00,{}") + rows(HOURS[10:], "{}+02:00,{}")
    assert read_series(saved(["Date,v", *lines])).timeline.times.tolist() == HOURS[1:]


def test_small_counts_are_a_series_only_beside_dates(saved):
    counts = [0, 0, 1, 0, 2] * 8
    assert is_series(saved(["date,n", *rows(values=counts)]))
    assert not is_series(saved(["n", *map(str, counts)]))
