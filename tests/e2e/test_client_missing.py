"""Missing values in the Python client, through real jobs."""

import datetime as dt
import io
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from clients import client_of, program, run_both
from duet_client import BadInputError, arrays, share
from duet_client.kinds import Kind
from duet_client.missing import Missing

DAY, MOMENT = dt.date(2026, 3, 1), dt.datetime(2026, 3, 1, 9, 15)
NAN = float("nan")


def echo(type_, rows="[n]", optional="optional "):
    """`y` is `a.x`, and `has` says where that is present."""
    name, _, format_ = type_.partition(" ")
    suffix = f" format {format_}" if format_ else ""
    has = "\noutput has = present(a.x) to a" if optional else ""
    return program(f"input a.x: {optional}{name}{rows}{suffix}\noutput y = a.x to a{suffix}{has}")


def refusal(pair, source, inputs, **options):
    with client_of(pair.alice) as alice, pytest.raises(BadInputError) as raised:
        alice.run(source, inputs, peer="bob", party="a", timeout=1, **options)
    return str(raised.value)


def run(pair, source, inputs, **options):
    with client_of(pair.alice) as alice, client_of(pair.bob) as bob:
        ours = alice.submit(source, inputs, peer="bob", party="a", **options)
        bob.run(source, peer="alice", party="b", job=ours.id)
        return alice.wait(ours)


def in_arrow(values, type_):
    return pd.Series(pa.array(values, type_), dtype=pd.ArrowDtype(type_))


def read(text, **options):
    return pd.read_csv(io.StringIO(text), skip_blank_lines=False, **options)


# The second of two rows is missing.
COLUMNS = [
    ("u8", [7, None], 7),
    ("u8", (7, pd.NA), 7),
    ("u8", ["7", " "], 7),
    ("u8", np.array(["7", ""]), 7),
    ("u8", pd.Series(["7", " "]), 7),
    ("u8", pd.Series(["7", ""], dtype=object), 7),
    ("u8", pd.Categorical(["7", ""]), 7),
    ("u8", np.array([7, NAN]), 7),
    ("u8", np.ma.array([7, 999], mask=[0, 1]), 7),
    ("u8", list(np.ma.array([7, 9], mask=[0, 1])), 7),
    ("u8", pd.Index([7, None]), 7),
    ("i64", read("x\n-123456789012345\n\n").x, -123456789012345),
    ("i64", pd.Series([2**62 + 1, None], dtype="Int64"), 2**62 + 1),
    ("i64", pd.Categorical([2**62 + 1, None]), 2**62 + 1),
    ("i64", in_arrow([2**62 + 1, None], pa.int64()), 2**62 + 1),
    ("i200", [-(2**150), NAN], -(2**150)),
    ("bool", pd.Series([True, None], dtype="boolean"), True),
    ("bool", read("x\nTrue\n\n").x, True),
    ("i64 decimal(2)", pd.Series([19.99, None]), Decimal("19.99")),
    ("i64 decimal(2)", [Decimal("19.99"), Decimal("NaN")], Decimal("19.99")),
    ("i64 decimal(2)", in_arrow([Decimal("1.25"), None], pa.decimal128(9, 2)), Decimal("1.25")),
    ("f64", pd.Series([1.5, NAN]), 1.5),
    ("f64", [1.5, None], 1.5),
    ("f64", ["1.5", ""], 1.5),
    ("f32", pd.Series([1.5, None], dtype="Float32"), 1.5),
    ("f64", in_arrow([1.5, NAN], pa.float64()), 1.5),
    ("i32 date", pd.to_datetime([DAY, None]), DAY),
    ("i32 date", pd.Series(["2026-03-01", None]), DAY),
    ("i32 date", ["2026-03-01", ""], DAY),
    ("i32 date", [DAY, pd.NaT], DAY),
    ("i32 date", in_arrow([DAY, None], pa.date32()), DAY),
    ("i64 timestamp", np.array([MOMENT, "NaT"], "M8[s]"), MOMENT),
    ("i64 timestamp", [MOMENT, np.datetime64("NaT")], MOMENT),
    ("i64 timestamptz", pd.Series(pd.to_datetime([MOMENT, None], utc=True)), MOMENT),
    ("text(3)", ["abc", None], "abc"),
    ("text(3)", ["abc", " "], "abc"),
    ("text(3)", pd.Series(["abc", None]), "abc"),
    ("text(3)", pd.Series(["abc", NAN], dtype=object), "abc"),
    ("text(3)", pd.Categorical(["abc", None]), "abc"),
    ("text(3)", in_arrow(["abc", None], pa.string()), "abc"),
    ("text(3)", np.ma.array(["abc", "too long"], mask=[0, 1]), "abc"),
]


@pytest.mark.parametrize(("type_", "column", "first"), COLUMNS)
def test_a_missing_value_is_an_error_unless_its_input_is_optional(pair, type_, column, first):
    message = refusal(pair, echo(type_, optional=""), {"x": column})
    assert ("x at index 1 is" in message, "declare it optional" in message) == (True, True), message
    job = run(pair, echo(type_), {"x": column})
    assert (job["has"].tolist(), job["y"].tolist()[0]) == ([True, False], first)
    assert job["y"][1] == ("" if type_.startswith("text") else np.zeros(1, job["y"].dtype)[0])


@pytest.mark.parametrize("type_", ["u8", "f64", "bool", "i32 date", "i64 timestamptz", "text(3)"])
def test_a_single_value_or_a_whole_column_may_be_missing(pair, type_):
    for value in (None, pd.NA, pd.NaT, "", np.ma.masked):
        assert run(pair, echo(type_, ""), {"x": value})["has"] is False
        assert "declare it optional" in refusal(pair, echo(type_, "", optional=""), {"x": value})
    assert run(pair, echo(type_), read("x,z\n,1\n,2\n"))["has"].tolist() == [False, False]
    assert run(pair, echo(type_), {"x": []})["has"].tolist() == []


@pytest.mark.parametrize(
    ("type_", "column", "cause"),
    [
        ("u8", [None, 1, None, 1.5], "at index 3 is not a whole number"),
        ("u8", pd.Series([None, 256]), "at index 1 is out of range"),
        ("u64", pd.Series([None, 2**53 + 1]), "at index 1 is a float too large to be exact"),
        ("f32", pd.Series([None, 1e300]), "at index 1 does not fit"),
        ("text(9)", pd.Series([None, 1001]), "at index 1 is of type float, and not a str"),
        ("u8", ["", "NA"], "list it in nulls"),
        ("f64", [None, "nan"], "at index 1 is missing, or else is a NaN"),
        ("text(9)", [None, "NA"], "at index 1 looks like the mark of a missing value"),
    ],
)
def test_a_wrong_value_among_missing_ones_is_named_by_its_own_row(pair, type_, column, cause):
    assert cause in refusal(pair, echo(type_), {"x": column})


def test_a_nan_is_a_float_outside_pandas_or_if_it_is_meant(pair):
    for inputs, options, has in (
        (np.array([NAN]), {}, [True]),
        ([NAN, None], {}, [True, False]),
        (pd.Series([NAN]), {"as_written": "x"}, [True]),
        (pd.Series([NAN, None], dtype=object), {"as_written": "x"}, [True, False]),
        (["nan", ""], {"nulls": []}, [True, False]),
        (["nan", "1"], {"nulls": "nan"}, [False, True]),
    ):
        job = run(pair, echo("f64"), {"x": inputs}, **options)
        assert (job["has"].tolist(), bool(np.isnan(job["y"][0]))) == (has, has[0])
    assert run(pair, echo("f64", ""), {"x": NAN})["has"]


def test_nulls_says_which_words_are_missing(pair):
    source = program("""input a.t: optional text(9)[n]; input a.x: optional i32[n]; input a.one: optional i32
        output t = present(a.t) to a; output x = present(a.x) to a; output one = present(a.one) to a""")

    def present(inputs, nulls):
        job = run(pair, source, [inputs, {"one": -999}], nulls=nulls)
        return job["t"].tolist(), job["x"].tolist(), job["one"]

    words = {"t": ["NA", "a=b", ""], "x": ["NA", "1", "-999"]}
    assert present(words, ["NA"]) == ([False, True, False], [False, True, True], True)
    assert present(words, {"t": [], "a.x": "NA"}) == ([True, True, False], [False, True, True], True)
    assert present(words, ["NA", "a=b", "-999"]) == ([False] * 3, [False, True, False], False)
    numbers = pd.DataFrame({"t": ["NA", "NULL", None], "x": [None, -999, 5]})
    assert present(numbers, ["NULL", "", "-999"]) == ([True, False, False], [False, False, True], False)
    for inputs, nulls, cause in (
        (words, {"x": ["NA"]}, "t at index 0 looks like the mark"),
        (words, {"t": ["NA"]}, "x at index 0 is not a number"),
        (words, {"w": ["NA"]}, "nulls: 'w' is no input of a's"),
        (words, [None], "each word of nulls is a str"),
        (words, True, "nulls is a list of words"),
    ):
        assert cause in refusal(pair, source, [inputs, {"one": 1}], nulls=nulls)
    for column in (["1", "-"], np.array([1, -999])):
        message = refusal(pair, echo("i32", optional=""), {"x": column}, nulls=["-", "-999"])
        assert "at index 1 is missing; give it a value, or declare it optional" in message


def test_missing_values_keep_their_rows_in_uploads_and_offers(pair):
    """An element of nine bytes makes pieces whose rows are no multiple of eight."""
    source = program("""input b.x: optional u72[n]; input b.t: optional text[m]; input public.k: optional u8
        output x = present(b.x) to a; output t = present(b.t) to a; output k = present(public.k) to a""")
    dice = np.random.default_rng(1)
    has_x, has_t = dice.random(250_000) < 0.5, dice.random(9000) < 0.5
    inputs = {"x": np.where(has_x, 2**70, None), "t": np.where(has_t, "NA", "NULL")}
    with client_of(pair.alice) as alice, client_of(pair.bob) as bob:
        offer = bob.serve(source, inputs, peer="alice", party="b", free=["k"], max_jobs=2, nulls=["NULL", ""])
        try:
            jobs = [alice.run(source, {"k": k}, peer="bob", party="a") for k in (None, 0)]
        finally:
            bob.delete_offer(offer)
    assert [job["k"] for job in jobs] == [False, True]
    np.testing.assert_array_equal(jobs[0]["x"], has_x)
    np.testing.assert_array_equal(jobs[0]["t"], has_t)


def test_blank_keys_of_two_frames_do_not_match(pair):
    source = program("""input a.id: optional text[n]; input b.id: optional text[m]; input b.age: optional u8[m]
        let found, age = lookup(a.id, b.id, b.age)
        output found to a; output usual = mean(age, 1) to a format decimal(1)""")
    job = run_both(pair, source, read("id\np\n\nq\n"), read("id,age\n,70\np,41\nq,\n"))[0]
    assert (job["found"].tolist(), job["usual"]) == ([True, False, True], Decimal("41.0"))


def test_a_share_cannot_be_missing():
    for value in (None, [1, None]):
        with pytest.raises(BadInputError, match=r"is missing$"):
            share(value, "u8")


@pytest.mark.parametrize(
    ("type_", "format_", "dtype", "value"),
    [
        ("u32", "", "Int64", 5),
        ("u32", "", "int64[pyarrow]", 5),
        ("u32", "", "category", 5),
        ("i64", "decimal(2)", "float64", 1.25),
        ("i64", "decimal(2)", "str", "1.25"),
        ("f64", "", "Float64", 1.25),
        ("i32", "date", "str", "2026-03-01"),
        ("i64", "timestamp", "str", "2026-03-01 09:15:00"),
        ("i64", "timestamptz", "datetime64[ns, Asia/Tokyo]", MOMENT),
        ("text(9)", "", "str", "a"),
        ("text", "", "category", "a"),
    ],
)
def test_a_column_with_gaps_takes_no_python_for_each_row(type_, format_, dtype, value):
    column, events = pd.Series([value, None] * 20_000, dtype=dtype), []

    def note(*_):
        events.append(1)
        return note

    sys.settrace(note)
    try:
        rows = arrays.encode(Kind.of(type_, format_), column, missing=Missing(is_allowed=True, words=("NA",)))
    finally:
        sys.settrace(None)
    assert (len(rows), len(events) < 15_000) == (40_000, True)
