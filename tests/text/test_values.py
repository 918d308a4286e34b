"""Dates, numbers and labels mean the same however they are spelt."""

import json
import operator
import re
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, cli, read_table, sample_rows, write_table

from spacy_cape import CapeError, CapeWarning, Classifier, Index
from spacy_cape.readers.dates import read_days

pytestmark = pytest.mark.filterwarnings("ignore:There is only one example")
TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
DAY_FIRST, MONTH_FIRST = {"day_first": True}, {"day_first": False}
# Each spelling, with the setting that settles it.
DATES = {
    "%Y-%m-%d %H:%M:%S": {},
    "%Y-%m-%dT%H:%M:%SZ": {},
    "%Y/%m/%d %I:%M:%S %p GMT+1": {},
    "%Y%m%d%H%M%S": {},
    "%d %B %Y, %H:%M": {},
    "%b %d, %Y at %I:%M %p": {},
    "%d/%b/%y %I:%M %p": {},
    "%a, %d %b %Y %H:%M:%S +0000": {},
    "%a %b %d %Y %H:%M:%S GMT+0100 (British Summer Time)": {},
    "%d/%m/%Y %H:%M": DAY_FIRST,
    "%d.%m.%Y %H:%M": DAY_FIRST,
    "%d %m %Y %H:%M": DAY_FIRST,
    "%d-%m-%y %H:%M": DAY_FIRST,
    "%m/%d/%Y %H:%M:%S": MONTH_FIRST,
    "%m/%d/%y %I:%M %p": MONTH_FIRST,
}
COMMA, POINT = {"decimal_comma": True}, {"decimal_comma": False}
NUMBERS = {
    "plain": (lambda x: f"{x:.10g}", POINT),
    "grouped": (lambda x: f"{x:,.10g}", POINT),
    "dollars": (lambda x: f"{'-' * (x < 0)}${abs(x):,.3f}", POINT),
    "accounts": (lambda x: f"({-x:,.3f})" if x < 0 else f" {x:,.3f} ", POINT),
    "powers": (lambda x: f"{x:.10E}", POINT),
    "Swiss": (lambda x: f"CHF {x:,.10g}".replace(",", "'"), POINT),
    "comma": (lambda x: f"{x:.10g}".replace(".", ","), COMMA),
    "German": (lambda x: f"{x:,.10g}".translate({44: 46, 46: 44}), COMMA),
    "French": (lambda x: f"{x:,.10g} €".translate({44: 0x202F, 46: 44}), COMMA),
}
MINUTES = st.integers(0, 2_000_000).map(lambda n: datetime(2021, 1, 1) + timedelta(minutes=n))
AMOUNTS = st.builds(
    operator.truediv, st.integers(-99_999, 9_999_999), st.sampled_from([1, 1, 4, 8])
)


def column(model, cells):
    metadata = [{"at": cell} for cell in cells]
    return Index.build(["Bread."] * len(cells), model=model, metadata=metadata, adapt=False)


def rows(index, condition, **settings):
    return sorted(
        hit.record for hit in index.search("bread", 99, where={"at": condition}, **settings)
    )


def check(index, values, bound, settling):
    """Right or refused, and right once the refusal's option is given."""
    for condition, holds in [(bound, operator.eq), *(({k: bound}, f) for k, f in BOUNDS.items())]:
        wanted = [row for row, value in enumerate(values) if holds(value, bound)]
        try:
            assert rows(index, condition) == wanted
        except CapeError as error:
            assert "'at' of record" in str(error) and next(iter(settling)) in str(error)
        assert rows(index, condition, **settling) == wanted


@pytest.mark.parametrize("spelling", DATES)
@settings(max_examples=15)
@given(st.lists(MINUTES, min_size=1, max_size=6), MINUTES)
def test_a_filter_on_dates_is_right_or_refused(small, spelling, times, other):
    index = column(small, [time.strftime(spelling) for time in times])
    check(index, times, times[0], DATES[spelling])
    check(index, [time.date() for time in times], other.date(), DATES[spelling])


@pytest.mark.parametrize("spelling", NUMBERS)
@settings(max_examples=25)
@given(st.lists(AMOUNTS, min_size=1, max_size=6), AMOUNTS)
def test_a_filter_on_numbers_is_right_or_refused(small, spelling, values, other):
    spell, settling = NUMBERS[spelling]
    index = column(small, list(map(spell, values)))
    check(index, values, values[0], settling)
    check(index, values, other, settling)


NOON = datetime(2024, 5, 6, 12)
ZONES = [NOON.replace(tzinfo=timezone(timedelta(hours=n))) for n in (-5, 0, 9)]


@pytest.mark.parametrize(
    ("cells", "condition", "wanted"),
    [
        (["1,200", "950", "15,000", "80"], {"gte": 1000}, [0, 2]),
        (["400,50", "1450,00"], {"gte": "1000"}, [1]),
        (["400,50", "1.450,00"], {"gte": "1.000"}, [1]),
        ([".5", "1E3", " 7", "n/a", ""], {"lt": 1000}, [0, 2]),
        (["1,200.00", "12"], "1200", [0]),
        (["007", "7"], "007", [0]),
        (["1.1", "1.10", "1.2.3"], "1.1", [0]),
        (["9:05", "10:30", "1:00 PM"], {"gt": "10:00"}, [1, 2]),
        (["Ops", " ops", "dev"], "ops", [0, 1]),
        (["8/30/2023", "10/17/2023", "11/2/2023"], {"gte": "2023-10-01"}, [1, 2]),
        (["8/30/2023", "10/17/2023", "11/2/2023"], {"gte": "10/1/2023"}, [1, 2]),
        (["25/03/2024", "28/11/2023"], {"lt": 2024}, [1]),
        (["2024-05-06 08:15:00", "2024-05-06 16:40:00"], {"gte": NOON}, [1]),
        ([NOON, NOON + timedelta(1)], NOON.date(), [0]),
        (ZONES, {"gt": NOON.replace(tzinfo=UTC)}, [0]),
        ([1714996800, 1614996800], {"gte": "2024-01"}, [0]),
        (["1970-01-01", "2024-03-25"], {"lt": "2025-01-01"}, [1]),
    ],
    ids=str,
)
def test_a_filter_compares_values(small, cells, condition, wanted):
    assert rows(column(small, cells), condition) == wanted


def test_a_cell_that_a_range_cannot_read_is_named(small):
    with pytest.warns(CapeWarning, match="'at' of record 1: 'about 900' is no number"):
        assert rows(column(small, ["950", "about 900", "12"]), {"gte": 100}) == [0]
    with pytest.raises(CapeError, match="'red' is no date"):
        rows(column(small, ["red"]), {"gte": date(2024, 1, 1)})


def test_a_released_index_is_filtered_by_values():
    saved = ROOT / "tests/fixtures/format_3/index"
    options = ("search", saved, "bread", "-n", 99, "--where", "due=13/09/2024..30/09/2024")
    assert [
        json.loads(line)["metadata"]["due"][3:5] for line in cli(*options).stdout.splitlines()
    ] == ["09"] * 2
    options = ("search", saved, "bread", "-n", 99, "--where", "price>=19000")
    assert len(cli(*options, "--no-decimal-comma").stdout.splitlines()) == 1


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["202403251030"], "2024-03-25"),
        ([2024032510], "2024-03-25"),
        (["20240325103000"], "2024-03-25"),
        (["04 03 2024", "25 03 2024"], "2024-03-04"),
        (["25/12/65"], "1965-12-25"),
        (["99/12/25"], "1999-12-25"),
        *(([cell], "2024-03-01") for cell in ("202403", "Mar-24", "03.2024", pd.Period("2024-03"))),
        *(([cell], "2024-04-01") for cell in ("2024Q2", "Q2 2024", pd.Period("2024Q2"))),
    ],
    ids=str,
)
def test_more_ways_to_write_a_date(cells, first):
    assert str(read_days(cells, {})[0]) == first


def test_the_year_may_come_first():
    cells = ["23/10/16", "23/10/17", "23/10/18"]
    with pytest.raises(CapeError, match="the year could come first or last. Pass --year-first"):
        read_days(cells, {})
    assert str(read_days(cells, {"year_first": True})[2]) == "2023-10-18"


def test_1970_stands_for_no_date_only_among_much_later_ones():
    with pytest.warns(CapeWarning, match="No date is given for 2 texts"):
        assert np.isnat(read_days(["1970-01-01", 0, "2024-03-25"], {})).tolist() == [
            True,
            True,
            False,
        ]
    assert not np.isnat(read_days(["1970-01-01", "1971-03-25"], {})).any()


@pytest.mark.parametrize(
    ("cells", "periods"),
    [(["2021", "2022"], ["2021", "2022"]), (["09.2023", "10.2023"], ["2023-09", "2023-10"])],
)
def test_periods_are_no_finer_than_the_dates(slim_folder, tmp_path, cells, periods):
    write_table(
        source := tmp_path / "in.csv", [["text", "date"], *zip(TEXTS, cells * 20, strict=True)]
    )
    shown = cli(
        "themes", source, tmp_path / "out.csv", "--date-column", "date", "--model", slim_folder
    ).stdout
    assert re.findall(r"(?m)^ *20 +(\d[\d-]+) ", shown) == periods


def classes(model, folder, header, cells):
    table = [[text, *cells[n % len(cells)]] for n, text in enumerate(TEXTS)]
    write_table(folder / "in.csv", [["text", *header], *table])
    cli(
        "classify",
        folder / "in.csv",
        folder / "out.csv",
        "--multi-label",
        "--model",
        model,
        "--probabilities",
    )
    return {
        name[12:] for name in read_table(folder / "out.csv")[0] if name.startswith("probability_")
    }


@pytest.mark.parametrize(
    "cells",
    [
        ["""['food', "kids' menu"]""", "['food']"],
        ["""['food' "kids' menu"]""", "[]"],
        ["""[np.str_('food'), np.str_("kids' menu")]"""],
        ["""('food',)""", """{"kids' menu", 'food'}"""],
        ["""{food,"kids' menu"}""", "{}", "{food}"],
        ["food; kids' menu", "food, kids' menu", "food"],
    ],
    ids=str,
)
def test_lists_of_labels_as_programs_write_them(slim_folder, tmp_path, cells):
    assert classes(slim_folder, tmp_path, ["labels"], list(zip(cells))) == {"food", "kids' menu"}


def test_a_comma_within_a_forms_option(slim_folder, tmp_path):
    cells = ["Billing (fees, refunds), Pool", "Yes, often", "Pool, Yes, often"]
    found = classes(slim_folder, tmp_path, ["labels"], list(zip(cells)))
    assert found == {"Billing (fees, refunds)", "Pool", "Yes, often"}


def test_jira_repeats_its_column_of_labels(slim_folder, tmp_path):
    cells = [["bug", "urgent"], ["bug", ""], ["", ""]]
    assert classes(slim_folder, tmp_path, ["Labels", "Labels"], cells) == {"bug", "urgent"}


def test_a_matrix_of_ones_and_zeros_has_a_class_for_each_column(slim):
    matrix = np.eye(4, dtype=int).repeat(10, axis=0)
    fitted = Classifier.fit(TEXTS, matrix, model=slim, multi_label=True, adapt=False)
    assert fitted.labels == [0, 1, 2, 3] and fitted.predict(TEXTS[-1:]) == [[3]]
