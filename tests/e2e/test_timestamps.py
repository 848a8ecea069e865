"""Timestamps, with and without a zone, as other programs write them."""

import datetime
import functools
import json
import random

import pytest

from csv_files import evaluate_file, one_column
from daemons import numbers
from stubs import pb

PLAIN, ZONED = one_column("i64 timestamp"), one_column("i64 timestamptz")


@pytest.fixture
def evaluate(tmp_path):
    return functools.partial(evaluate_file, tmp_path)


@pytest.fixture
def from_json(evaluate):
    return lambda program, *rows: evaluate(program, json.dumps({"x": rows}), name="in.json")


def cells(*rows):
    return "x\n" + "".join(f'"{row}"\n' for row in rows)


@pytest.mark.parametrize(
    ("program", "spellings"),
    [
        (
            PLAIN,
            {
                "2026-03-01 09:15:00": "2026-03-01 09:15:00",
                "2026-03-01T09:15": "2026-03-01 09:15:00",
                "2026-03-01": "2026-03-01 00:00:00",
                "2026-03-01 9:15:07.25": "2026-03-01 09:15:07.250000",
                "2026-03-01t09:15:07,000001000": "2026-03-01 09:15:07.000001",
                "2026-03-01 12:05 AM": "2026-03-01 00:05:00",
                "2026-03-01 12:05:00pm": "2026-03-01 12:05:00",
                "1969-12-31 23:59:59.999999": "1969-12-31 23:59:59.999999",
            },
        ),
        (
            ZONED,
            {
                "2026-03-01T09:15:00.000Z": "2026-03-01 09:15:00+00:00",
                "2026-03-01 09:15:00 UTC": "2026-03-01 09:15:00+00:00",
                "2026-03-01 00:15:00+01": "2026-02-28 23:15:00+00:00",
                "2026-03-01 09:15:00 +0530": "2026-03-01 03:45:00+00:00",
                "2026-03-01T22:15-03:30": "2026-03-02 01:45:00+00:00",
                "1890-01-01 00:53:28+00:53:28": "1890-01-01 00:00:00+00:00",
            },
        ),
    ],
    ids=["timestamp", "timestamptz"],
)
def test_spellings(evaluate, from_json, program, spellings):
    assert from_json(program, *spellings) == evaluate(program, cells(*spellings)) == {"r": list(spellings.values())}


@pytest.mark.parametrize(
    ("program", "text", "cause"),
    [
        (PLAIN, "2026-03-01 09:15:00Z", "with the format timestamptz"),
        (ZONED, "2026-03-01 09:15:00", "with the format timestamp"),
        (ZONED, "2026-03-01", "with the format timestamp"),
        (one_column("i32 date"), "2026-03-01 09:15:00", "with the format timestamp"),
        (PLAIN, "2026-03-01 09:15:00.0000001", "finer than a microsecond"),
        (PLAIN, "9223372036855 seconds", "out of range"),
        *(
            (PLAIN, text, "is not a timestamp")
            for text in (
                "2026-02-30 09:15",
                "2026-03-01 24:00",
                "2026-03-01 09:60",
                "2026-03-01 09:5",
                "2026-03-01 13:00 PM",
                "2026-03-01 09:15:00.",
                "09:15",
                "1772356500",
            )
        ),
        *((ZONED, f"2026-03-01 09:15{zone}", "is not a timestamp") for zone in (" CET", "+1", "+01:", "+24", "Z+01")),
    ],
)
def test_what_is_no_timestamp_of_its_kind_names_the_edit(evaluate, from_json, program, text, cause):
    assert cause in from_json(program, text)
    assert cause in evaluate(program, cells(text))


def test_csv_has_the_date_orders_of_dates(evaluate):
    assert evaluate(PLAIN, cells("3/4/2026 9:15 PM", "12/25/2026 0:00"))["r"][0] == "2026-03-04 21:15:00"
    assert evaluate(PLAIN, cells("03.04.2026 09:15:30.5"))["r"] == ["2026-04-03 09:15:30.500000"]
    assert evaluate(ZONED, cells("Sat, 03 Oct 2026 09:15:00 GMT"))["r"] == ["2026-10-03 09:15:00+00:00"]
    assert "--date-order" in evaluate(PLAIN, cells("3/4/2026 9:15"))
    options = "--date-order=dmy", "--first-year=1970"
    assert evaluate(PLAIN, cells("3/4/26 9:15"), *options)["r"] == ["2026-04-03 09:15:00"]


def test_moments_agree_with_pythons(from_json):
    dice, epoch = random.Random(3), datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
    counts = [dice.randrange(-6 * 10**16, 25 * 10**16) for _ in range(500)]
    moments = [epoch + datetime.timedelta(microseconds=count) for count in counts]
    zones = [datetime.timezone(datetime.timedelta(minutes=dice.randrange(-900, 900))) for _ in counts]
    rows = [moment.astimezone(zone).isoformat() for moment, zone in zip(moments, zones, strict=True)]
    assert from_json(ZONED, *rows) == {"r": [moment.isoformat(" ") for moment in moments]}


@pytest.mark.parametrize(
    ("program", "rows"),
    [
        (ZONED, ["-9223372036854.775808 seconds", "9223372036854.775807 seconds", "0001-01-01 00:00:00+00:00"]),
        (one_column("i32 date"), ["-800000 days", "3000000 days"]),
    ],
    ids=["timestamptz", "date"],
)
def test_values_outside_the_calendar_read_back(evaluate, from_json, tmp_path, program, rows):
    assert from_json(program, *rows) == {"r": rows}
    evaluate(program, cells(*rows), "--output=out.csv")
    assert evaluate(program, (tmp_path / "out.csv").read_text(), "--column=x=r") == {"r": rows}


def test_a_job_takes_and_gives_timestamps(pair):
    text = """parties a, b; input a.seen: i64[n] format timestamptz; input b.start: i64 format timestamptz
        output later = a.seen > b.start to a; output last = max(a.seen) to b format timestamptz"""
    seen = pb.Value(texts={"values": ["2026-03-01T09:15:00+01:00", "2026-03-01T08:15:00.5Z"]})
    inputs = {"seen": seen}, {"start": "2026-03-01 08:15:00+00"}
    first, second = pair.run(*inputs, parties="ab", duet=pb.ProgramSource(text=text.encode()))
    assert numbers(first.outputs["later"]) == [0, 1]
    assert second.outputs["last"].text == "2026-03-01 08:15:00.500000+00:00"
    assert pair.bob.json("jobs", "show", second.job_id)["outputs"] == {"last": second.outputs["last"].text}
