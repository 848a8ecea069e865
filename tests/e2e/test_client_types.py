"""Timestamps, texts as outputs, and outputs that fail, in the Python client."""

import dataclasses
import datetime as dt
import json
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import duet_client
from clients import client_of, echo, program, run_both
from daemons import duet, new_id
from duet_client import BadInputError, combine, load_shares, save_shares, share

NAIVE = dt.datetime(2026, 3, 1, 9, 15, 0, 250_000)
AWARE = NAIVE.replace(tzinfo=dt.UTC)
IN_TOKYO = AWARE.astimezone(dt.timezone(dt.timedelta(hours=9)))
MIDNIGHT = dt.datetime(2026, 3, 1)
FAR = np.datetime64("-20000-01-01T00:00:00.000001")

MOMENTS = [
    *((NAIVE, NAIVE), (pd.Timestamp(NAIVE).as_unit("ns"), NAIVE), (np.datetime64(NAIVE, "ms"), NAIVE), (FAR, FAR)),
    *(("2026-03-01T09:15:00.250000000", NAIVE), (" 2026-03-01 09:15:00.25", NAIVE), ("2026-03-01 00:00", MIDNIGHT)),
    *((MIDNIGHT.date(), MIDNIGHT), ("2026-03-01", MIDNIGHT), (np.datetime64("2026-03"), MIDNIGHT)),
    *((dt.datetime.min, dt.datetime.min), (dt.datetime.max, dt.datetime.max)),
    *((IN_TOKYO, AWARE), (pd.Timestamp(IN_TOKYO), AWARE), ("2026-03-01 09:15:00.25 UTC", AWARE)),
    *(
        ("2026-03-01T09:15:00.25Z", AWARE),
        ("2026-03-01 03:45:00.25-05:30", AWARE),
        ("2026-03-01 10:15:00.25+01", AWARE),
    ),
]


@pytest.mark.parametrize(("given", "expected"), MOMENTS)
def test_a_timestamp_comes_back_as_a_datetime(pair, given, expected):
    is_zoned = expected is AWARE
    type_ = "i64 timestamptz" if is_zoned else "i64 timestamp"
    single = run_both(pair, echo(type_), {"x": given})[1]["y"]
    assert repr(single) == repr(expected)
    rows = run_both(pair, echo(type_, "[n]"), {"x": [given]})[1]["y"]
    np.testing.assert_array_equal(rows, np.array([NAIVE if is_zoned else expected], "M8[us]"), strict=True)


def in_arrow(values, type_):
    return pd.Series(pa.array(values, type_), dtype=pd.ArrowDtype(type_))


@pytest.mark.parametrize(
    ("format_", "column"),
    [
        ("timestamp", np.array([NAIVE], "M8[ns]")),
        ("timestamp", np.array([NAIVE], ">M8[10ms]")),
        ("timestamp", pd.Series([NAIVE])),
        ("timestamp", pd.Categorical([NAIVE])),
        ("timestamp", pd.Series([str(NAIVE)])),
        ("timestamp", in_arrow([NAIVE], pa.timestamp("ms"))),
        ("timestamptz", pd.Series([IN_TOKYO])),
        ("timestamptz", pd.DatetimeIndex([IN_TOKYO]).as_unit("ns")),
        ("timestamptz", pd.Categorical([IN_TOKYO])),
        ("timestamptz", np.array([str(IN_TOKYO)])),
        ("timestamptz", in_arrow([AWARE], pa.timestamp("ns", "Asia/Tokyo"))),
    ],
)
def test_a_column_of_timestamps_comes_back_in_a_frame(pair, format_, column):
    frame = run_both(pair, echo(f"i64 {format_}", "[n]"), {"x": column})[0].frame(index=["p"])
    expected = pd.Series([AWARE if format_ == "timestamptz" else NAIVE], ["p"], name="y").dt.as_unit("us")
    pd.testing.assert_series_equal(frame.y, expected)


def test_the_hour_that_comes_twice_is_two_moments(pair):
    twice = [dt.datetime(2026, 10, 25, 2, 30, fold=fold, tzinfo=ZoneInfo("Europe/Berlin")) for fold in (0, 1)]
    for column in (twice, pd.Series(twice)):
        rows = run_both(pair, echo("i64 timestamptz", "[n]"), {"x": column})[0]["y"]
        assert [each.hour for each in rows.tolist()] == [0, 1]


@pytest.mark.parametrize(
    ("format_", "right", "wrong", "cause"),
    [
        ("timestamptz", AWARE, NAIVE, "has no time zone"),
        ("timestamptz", str(AWARE), str(NAIVE), "has no time zone"),
        ("timestamptz", AWARE, NAIVE.date(), "has no time zone"),
        ("timestamp", NAIVE, AWARE, "has a time zone"),
        ("timestamp", str(NAIVE), str(AWARE), "has a time zone"),
        ("timestamp", pd.Timestamp(NAIVE), pd.Timestamp(NAIVE) + pd.Timedelta(1), "part of a microsecond"),
        ("timestamptz", pd.Timestamp(AWARE), pd.Timestamp(AWARE) + pd.Timedelta(1), "part of a microsecond"),
        ("timestamp", str(NAIVE), "2026-03-01 09:15:00.0000001", "part of a microsecond"),
        ("timestamp", np.datetime64(0, "s"), np.datetime64(2**62, "s"), "too far from 1970"),
        ("timestamp", str(NAIVE), "2026-02-29 09:15:00", "no day of the calendar"),
        ("timestamp", str(NAIVE), "01/03/2026 09:15", "not a timestamp like"),
        ("timestamp", str(NAIVE), "2026-03-01+01:00", "not a timestamp like"),
        ("timestamp", str(NAIVE), f"{NAIVE}\n{NAIVE}", "not a timestamp like"),
        ("timestamp", NAIVE, 1_772_356_500, "of type int, and not a datetime"),
    ],
)
def test_a_timestamp_is_never_guessed_or_rounded(pair, format_, right, wrong, cause):
    with client_of(pair.alice) as alice:
        for rows, given, place in (("", wrong, ""), ("[n]", [right, wrong], 1), ("[n]", pd.Series([right, wrong]), 1)):
            with pytest.raises(BadInputError, match=f"input x {place and 'at index 1 '}.*{cause}"):
                alice.run(echo(f"i64 {format_}", rows), {"x": given}, peer="bob", party="a", timeout=1)


def test_a_whole_column_in_the_wrong_zone_is_refused(pair):
    with client_of(pair.alice) as alice:
        for format_, column in (
            ("timestamptz", np.array([NAIVE], "M8[us]")),
            ("timestamptz", in_arrow([NAIVE], pa.timestamp("us"))),
            ("timestamp", pd.Series([AWARE])),
            ("timestamp", in_arrow([AWARE], pa.timestamp("us", "UTC"))),
        ):
            with pytest.raises(BadInputError, match=r"at index 0 has (no|a) time zone"):
                alice.run(echo(f"i64 {format_}", "[n]"), {"x": column}, peer="bob", party="a", timeout=1)


def test_a_timestamp_goes_as_shares_and_is_never_a_total(pair):
    source = program("input shares.t: i64 format timestamptz; output t = shares.t to shares format timestamptz")
    jobs = run_both(pair, source, *({"t": half} for half in share(IN_TOKYO, "i64", "timestamptz")))
    assert combine(*(job["t"] for job in jobs)) == AWARE
    frame = pd.DataFrame({"name": ["p", "q", None], "x": np.array([1, 2, 3], "M8[s]")})
    assert len(run_both(pair, echo("i64 timestamp", "[n]"), frame)[0]["y"]) == 3


def test_a_text_of_a_declared_length_comes_back_as_a_str(pair):
    source = program("""input a.id: u32[n]; input b.id: u32[m]; input b.name: text(5)[m]; input b.firm: text(4)
        let found, name = lookup(a.id, b.id, b.name)
        output name to a; output firm = b.firm to a""")
    names = pd.DataFrame({"id": [1, 2], "name": [" Zoe\u0308", "한😀"]})
    for ids, expected in (([2, 3, 1], ["한😀", "", "Zoë"]), ([], [])):
        job = run_both(pair, source, {"id": ids}, [names, {"firm": "0x12"}])[0]
        assert (job["name"].tolist(), job["firm"]) == (expected, "0x12")
        pd.testing.assert_series_equal(job.frame().name, pd.Series(expected, dtype=str, name="name"))
    with pytest.raises(BadInputError, match=r"name at index 1 has more characters"):
        run_both(pair, source, {"id": [1]}, {"id": [1, 2], "name": ["a", "abcdef"], "firm": "x"})


def test_texts_and_timestamps_are_streamed_back(pair):
    source = program("""input a.t: text(200)[n]; input a.one: text(3); input a.at: i64[n] format timestamptz
        output t = a.t to a; output one = a.one to a; output at = a.at to a format timestamptz""")
    rows = range(7000)
    frame = pd.DataFrame({"t": [f"é{row}" for row in rows], "at": pd.to_datetime(rows, unit="us", utc=True)})
    job = run_both(pair, source, [frame, {"one": "abc"}])[0]
    assert (job.message.outputs_omitted, job["one"]) == (True, "abc")
    pd.testing.assert_frame_equal(job.frame("t", "at"), frame.assign(at=frame["at"].dt.as_unit("us")))


FAILURES = [
    (duet_client.IntegerOverflowError, "sum(a.x) + b.y", 255),
    (duet_client.DivisionByZeroError, "a.x[0] / b.y", 0),
    (duet_client.RepeatedKeyError, "looked_up", 1),
]


def failing(value, audience):
    return program(f"""input a.x: u8[n]; input b.y: u8
        let found, looked_up = lookup(b.y, concat(a.x, [b.y]), concat(a.x, [9]))
        output r = {value} to {audience}""")


@pytest.mark.parametrize(("error", "value", "y"), FAILURES)
def test_a_marked_output_raises_its_error_only_for_who_would_learn_it(pair, error, value, y):
    with client_of(pair.alice) as alice, client_of(pair.bob) as bob:
        theirs = bob.submit(failing(value, "a"), {"y": y}, peer="alice", party="b", job=new_id())
        with pytest.raises(error, match="the output 'r'") as raised:
            alice.run(failing(value, "a"), {"x": [1, 2]}, peer="bob", party="a", job=theirs.id)
        assert (raised.value.job, bob.wait(theirs).state, bob.state_at_peer(theirs)) == (theirs.id, *["SUCCEEDED"] * 2)


@pytest.mark.parametrize(("error", "value", "y"), FAILURES)
def test_shares_keep_their_marks_in_files_and_in_later_jobs(pair, tmp_path, error, value, y):
    single = program("input shares.r: u8; output r = shares.r to a")
    many = program("input shares.r: u8[n]; output r = sum(shares.r) to a")
    good, bad = (
        [job["r"] for job in run_both(pair, failing(value, "shares"), {"x": [1, 2]}, {"y": v})] for v in (7, y)
    )
    for name, half in zip("ab", bad, strict=True):
        save_shares(tmp_path / name, {"r": half})
    assert [load_shares(tmp_path / name)["r"] for name in "ab"] == bad
    assert f"[{error.code}]" in duet("combine", tmp_path / "a", tmp_path / "b").stderr
    assert run_both(pair, single, *({"r": half} for half in good))[0]["r"] == combine(*good)
    plain = share(1, "u8")
    for call in (
        lambda: combine(*bad),
        lambda: run_both(pair, single, *({"r": half} for half in bad)),
        lambda: run_both(pair, many, *({"r": [plain[i], good[i], bad[i]]} for i in (0, 1))),
    ):
        with pytest.raises(error):
            call()


def test_a_mark_cannot_be_dropped_or_changed_unseen(pair, tmp_path):
    source = program("input a.x: u64[n]; input b.y: u64; output r = a.x + b.y to shares")
    halves = [job["r"] for job in run_both(pair, source, {"x": np.arange(400_000)}, {"y": 2**64 - 2})]
    with pytest.raises(OverflowError):
        combine(*halves)
    with pytest.raises(BadInputError, match="lost its mark"):
        combine(*(dataclasses.replace(half, mark=None) for half in halves))
    save_shares(path := tmp_path / "a", {"r": dataclasses.replace(halves[0], data=bytes(8))})
    good = json.loads(path.read_text())["r"]
    assert good["duet_share"] == 2
    for change in ({"mark": good["mark"] ^ 1}, {"mark": None}, {"mark": 4}, {"mark": "1"}, {"duet_share": 1}):
        path.write_text(json.dumps({"r": good | change}))
        with pytest.raises(BadInputError, match="damaged"):
            load_shares(path)
