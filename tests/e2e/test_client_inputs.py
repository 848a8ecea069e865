"""Tables and columns that the Python client could misread, and what it says of them."""

import datetime as dt
import io
import time
from decimal import Decimal
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from clients import client_of, echo, program, run_both
from duet_client import BadInputError, Source, arrays, share
from duet_client.kinds import Kind

DIFFERENCE = program("input a.x: i32[n]; input a.y: i32[n]; input a.z: i32[m]; output d = a.x - a.y to a")
TOTAL = program("input a.amount: i64[n] format decimal(2); output total = sum(a.amount) to a format decimal(2)")
LOOKUP = program("""input a.id: text[n] format caseless; input b.id: text[m] format caseless
    output hit = lookup(a.id, b.id) to a, b""")


def refusal(pair, source, inputs, **options):
    with client_of(pair.alice) as alice, pytest.raises(BadInputError) as raised:
        alice.run(source, inputs, peer="bob", party="a", timeout=1, **options)
    return str(raised.value)


def read(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def test_series_of_one_table_need_one_index(pair):
    x, y, z = pd.Series([10, 20], ["p", "q"]), pd.Series([2, 1], ["q", "p"]), pd.Series([0], ["other"])
    lazy = dd.from_pandas(y, 1, sort=False)
    for inputs in (
        {"x": x, "y": y, "z": z},
        [x.to_frame("x"), y.to_frame("y"), {"z": z}],
        [x.to_frame("x"), {"y": y.reset_index(drop=True), "z": z}],
        {"x": x, "y": lazy, "z": z},
    ):
        assert "x and y are rows of one table, and their indexes differ" in refusal(pair, DIFFERENCE, inputs)
    two_lengths = program("input a.x: i32[n]; input a.y: i32[m]; output d = a.x - a.y to a")
    assert "indexes differ" in refusal(pair, two_lengths, {"x": x, "y": y})
    for given, expected in ((y.reindex(x.index), [9, 18]), (y.to_numpy(), [8, 19])):
        assert list(run_both(pair, DIFFERENCE, {"x": x, "y": given, "z": z})[0]["d"]) == expected
    whole = dd.from_pandas(pd.DataFrame({"x": x, "y": y}), 2)
    assert list(run_both(pair, DIFFERENCE, [whole, {"z": z}])[0]["d"]) == [9, 18]


def test_results_take_the_inputs_index_only_if_they_are_its_rows(pair):
    source = program("""input a.x: u8[n]; input b.y: u8[m]
        output found = lookup(a.x, b.y) to a; output ordered = sort(a.x) to a; output theirs = b.y to a""")
    frame = pd.DataFrame({"x": [2, 1]}, ["p", "q"])
    ran = run_both(pair, source, frame, {"y": [1, 5]})[0]
    with client_of(pair.alice) as later:
        for job in (ran, later.get_job(ran)):
            assert job.frame("found", index=frame.index).found.to_dict() == {"p": False, "q": True}
            assert list(job.frame().ordered) == [1, 2]
            for output in ("ordered", "theirs"):
                with pytest.raises(BadInputError, match=f"output {output} is not row for row"):
                    job.frame("found", output, index=frame.index)


def test_a_nan_in_pandas_is_a_value_only_if_the_caller_says_so(pair):
    source, frame = echo("f64", "[n]"), read("x,note\n1.5,a\n,b\n")
    assert "input x at index 1 is missing" in refusal(pair, source, frame)
    np.testing.assert_array_equal(run_both(pair, source, frame, as_written=["a.x"])[0]["y"], [1.5, np.nan])
    assert "at index 1 is missing" in refusal(pair, source, frame.astype({"x": "Float64"}), as_written="x")
    assert "at index 1 is missing" in refusal(pair, echo("u8", "[n]"), {"x": pd.Series([1, None])}, as_written="x")
    assert "as_written: 'w' is no input of a's" in refusal(pair, source, frame, as_written=["w"])
    assert "list of names" in refusal(pair, source, frame, as_written=True)


def test_an_input_is_given_once_under_any_of_its_names(pair):
    source, streamed = echo("u64", "[n]"), np.zeros(200_000, np.uint64)
    assert "input a.x is given twice" in refusal(pair, source, {"x": streamed, "a.x": streamed})
    assert "the columns 'x' and 'x'" in refusal(pair, source, pd.DataFrame([[1, 2]], columns=["x", "x"]))
    assert "the columns 'x' and 'a.x'" in refusal(pair, source, pd.DataFrame({"x": [1], "a.x": [2]}))
    assert "the column 'x' or 'x.1'" in refusal(pair, source, read("x,x\n1,2\n"))
    assert list(run_both(pair, source, pd.DataFrame([[1, 2, 3, 4]], columns=["X", "x", "w", "w"]))[0]["y"]) == [2]


def test_a_blank_line_of_a_file_of_one_column_is_a_missing_value(pair):
    frame = read("x\n1\n\n3\n4\n", skip_blank_lines=False)
    assert "input x at index 1 is missing" in refusal(pair, echo("u32", "[n]"), frame)


def test_a_number_with_a_unit_is_refused(pair):
    assert "amount at index 0 is not a number" in refusal(pair, TOTAL, read("name,amount\nx,1.5 MIO\ny,2.5 MIO\n"))


SALES = pd.DataFrame({"name": ["x", "y"], "amount": [10.1, 20.2]})


@pytest.mark.parametrize(
    ("frame", "row"),
    [
        (read("name,amount\nx,10\ny,20\n,30\n"), 2),
        (read("name,amount\nx,10\ny,20\n,30\n", dtype=str, keep_default_na=False), 2),
        (read("name,amount\nx,10\ny,20\nGrand total,30\n", index_col="name"), 2),
        (read("name,amount\nTOTAL:,30\nx,10\ny,20\n"), 0),
        (read("name,amount\nx,10\ny,20\nSubtotal north,30\nz,5\n"), 2),
        (read("name,amount\nx,3.33\ny,3.33\nz,3.33\n,10.00\n"), 3),
        (read("name,amount\nx,10\nGrand Total:,99\ny,20\n"), 1),
        (SALES.pivot_table("amount", "name", aggfunc="sum", margins=True).round(2), 2),
        ({"amount": pd.Series([Decimal(1), Decimal(2), Decimal(3)], ["x", "y", "Total"])}, 2),
    ],
)
def test_a_row_of_totals_is_refused(pair, frame, row):
    assert f"amount at index {row} looks like a total" in refusal(pair, TOTAL, frame)


def test_a_sum_alone_or_a_name_like_total_is_data_and_so_is_a_total_that_is_meant(pair):
    for rows, total in (
        ("x,10\ny,20\nz,30", 60),
        ("x,10\ny,20\n,31", 61),
        ("x,10\n,20\n,30", 60),
        ("x,1\nTotal SE,2", 3),
    ):
        assert run_both(pair, TOTAL, read(f"name,amount\n{rows}"))[0]["total"] == total
    assert run_both(pair, TOTAL, read("name,amount\nx,10\ny,20\n,30"), as_written=["amount"])[0]["total"] == 60
    assert "id at index 1 looks like a total" in refusal(pair, LOOKUP, read("id,amount\nx,10\nTotal,10"))
    odd = pd.DataFrame({"tags": in_arrow([[1], [2], [3]], pa.list_(pa.int8())), "amount": [1, 2, 3]})
    assert run_both(pair, TOTAL, odd.assign(view=in_arrow(["x", "y", "z"], pa.string_view())))[0]["total"] == 6
    amounts = pd.Series([1, 2, 3], ["x", "y", "Total"])
    with pytest.raises(BadInputError, match="index 2 looks like a total"):
        share(amounts, "u8")
    assert len(share(amounts, "u8", as_written=True)[0].data) == 3


def test_caseless_text_matches_as_a_person_reads(pair):
    ours, theirs = read("id\n\uff25\uff35\uff32\nExample\u00a0Tools\n"), read("id\nEUR\nExample Tools\n")
    assert list(run_both(pair, LOOKUP, ours, theirs)[0]["hit"]) == [True, True]


def test_a_digest_with_leading_zeros_keeps_its_value(pair):
    source = program("input a.d: u256 format hex; input b.k: u256; output digest = a.d ^ b.k to a, b format hex")
    assert [job["digest"] for job in run_both(pair, source, {"d": "0xff"}, {"k": 0})] == [255, 255]


@pytest.mark.parametrize("text", ["1001.0", "1.23E+15", "#N/A", "nan", "10\u200b01"])
@pytest.mark.parametrize("before", [1, 5000], ids=["in one message", "streamed"])
def test_a_text_that_looks_like_a_mistake_is_refused_unless_it_is_meant(pair, text, before):
    source = program("input a.id: text[n]; output c = count(a.id == a.id[n - 1]) to a")
    inputs = {"id": pd.Series(["fine"] * before + [text])}
    assert f"id at index {before}" in (message := refusal(pair, source, inputs))
    assert ("nulls" if text in ("#N/A", "nan") else "as_written") in message
    assert run_both(pair, source, inputs, as_written=["id"])[0]["c"] == 1


def test_offers_take_as_written(pair):
    with client_of(pair.alice) as alice, client_of(pair.bob) as bob:
        half = {"program": LOOKUP, "inputs": {"id": ["7.0"]}, "peer": "alice", "party": "b", "unlimited": True}
        with pytest.raises(BadInputError, match="id at index 0"):
            bob.serve(**half)
        offer = bob.serve(**half, as_written=["id"])
        try:
            hits = alice.run(LOOKUP, {"id": ["7", "7.0"]}, peer="bob", party="a", as_written="id")["hit"]
        finally:
            bob.delete_offer(offer)
    assert list(hits) == [False, True]


def in_arrow(values, type_):
    return pd.Series(pa.array(values, type_), dtype=pd.ArrowDtype(type_))


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"id": list(pa.array(["a"]))}, "at index 0 is an Arrow scalar"),
        ({"id": in_arrow(["a", None], pa.string())}, "at index 1 is missing"),
        ({"id": in_arrow([b"a"], pa.binary())}, "of type bytes, and not a str; decode it"),
        ({"id": in_arrow(["a"], pa.string_view())}, "string_view[pyarrow], which pandas cannot read"),
        ({"id": np.array([b"a"])}, "of type bytes"),
        ({"id": pd.Series([1001.0])}, "of type float, and not a str"),
        ({"id": pd.Categorical([1001])}, "of type int, and not a str"),
        ({"id": Path("ids.PARQUET")}, "input id is the path of a Parquet file"),
        (Path("ids.csv"), "pandas.read_csv"),
    ],
)
def test_what_the_client_does_not_take_is_named(pair, inputs, cause):
    assert cause in refusal(pair, LOOKUP, inputs)


def test_columns_that_pandas_keeps_in_arrow_are_taken(pair):
    day = dt.date(2026, 3, 1)
    for type_, value, arrow_type, expected in (
        ("i64", 2**62 + 1, pa.int64(), 2**62 + 1),
        ("i64 decimal(2)", Decimal("1.25"), pa.decimal128(9, 2), Decimal("1.25")),
        ("i32 date", day, pa.date32(), day),
        ("i32 date", "2026-03-01", pa.string(), day),
    ):
        assert run_both(pair, echo(type_, "[n]"), {"x": in_arrow([value], arrow_type)})[0]["y"].tolist() == [expected]


def test_a_circuit_takes_bools(pair):
    both = Source("1 3\n2 1 1\n1 1\n\n2 1 0 1 2 AND\n", "and.txt")
    assert list(run_both(pair, both, {"in0": np.array([True, False])}, {"in1": True}, "01")[0]["out0"]) == [1, 0]


DATE = Kind.of("i32", "date")
CONTAINERS = [list, np.array, pd.Series, pd.Categorical, lambda texts: pd.Series(texts, dtype=object)]


@pytest.mark.parametrize("make", CONTAINERS)
def test_a_column_of_date_strings_has_the_days_of_the_calendar(make):
    days = [*range(1, 800), *range(693_000, 740_000, 7), dt.date.max.toordinal(), 1]
    texts = [dt.date.fromordinal(day).isoformat() for day in days]
    assert arrays.encode(DATE, make(texts)).integers() == [day - dt.date(1970, 1, 1).toordinal() for day in days]


@pytest.mark.parametrize("make", CONTAINERS)
@pytest.mark.parametrize(
    "wrong",
    [
        *("2026-02-29", "1900-02-29", "2026-04-31", "2026-13-01", "2026-00-10", "2026-03-00", "0000-01-01"),
        *("01-03-2026", "03/01/2026", "26-03-0001", "2026-03", "20260301", "2026-W09-7", "-026-03-01", "today", "NaT"),
        *(
            "2026-03-01 12:00",
            "2026-03-01Z",
            "2026-03-01T00:00:01",
            "2026-03-01\n2026-03-01",
            "\u0662026-03-01",
            "",
            None,
        ),
    ],
)
def test_a_column_of_date_strings_is_as_strict_as_one_date(make, wrong):
    with pytest.raises(BadInputError, match=r"at index 12 is (not a date|missing)"):
        arrays.encode(DATE, make(["2026-03-01", "2024-02-29", wrong]), 10)


def test_date_strings_take_no_more_than_twice_as_long_as_numbers():
    def cpu_seconds(kind, values):
        start = time.thread_time()
        arrays.encode(kind, values)
        return time.thread_time() - start

    days = np.arange(100_000)
    texts = days.astype("datetime64[D]").astype(str).tolist()
    assert min(cpu_seconds(DATE, texts) for _ in range(3)) < 2 * cpu_seconds(Kind.of("i32"), days.tolist())
