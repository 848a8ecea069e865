"""What the Python client takes and gives, through real jobs."""

import datetime as dt
import json
import random
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from clients import client_of, echo, program, run_both
from daemons import EXAMPLES, duet, example_circuit
from duet_client import BadInputError, Share, Source, combine, load_shares, save_shares, share

DAY, D = dt.date(2026, 3, 1), Decimal


SINGLE = [
    ("bool", np.True_, True),
    ("bool", "false", False),
    ("u64", 2**64 - 1, 2**64 - 1),
    ("i7", np.int8(-64), -64),
    ("u32", 7.0, 7),
    ("i200 hex", -(2**199), -(2**199)),
    ("u16 hex", " 0xFf ", 255),
    pytest.param("u20000", 2**19_999 + 1, 2**19_999 + 1, id="wide"),
    ("i64 decimal(2)", D("-12.5"), D("-12.50")),
    ("i64 decimal(2)", 12, D("12.00")),
    ("i64 decimal(2)", 0.07, D("0.07")),
    ("u8 decimal(9)", D("1E-9"), D("1E-9")),
    ("u200 decimal(40)", "1." + "1" * 40, D("1." + "1" * 40)),
    ("i32 date", DAY, DAY),
    ("i32 date", pd.Timestamp(DAY), DAY),
    ("i32 date", np.datetime64("1969-12-31"), dt.date(1969, 12, 31)),
    ("i32 date", "3000000 days", np.datetime64(3_000_000, "D")),
    ("f64", 0.1, 0.1),
    ("f32", D("0.1"), float(np.float32(0.1))),
    ("f64", -float("inf"), -float("inf")),
]


@pytest.mark.parametrize(("type_", "given", "expected"), SINGLE)
def test_a_single_value_comes_back_as_python_has_it(pair, type_, given, expected):
    for job in run_both(pair, echo(type_), {"x": given}):
        assert (job["y"], type(job["y"])) == (expected, type(expected))
        assert not isinstance(expected, Decimal) or job["y"].as_tuple() == expected.as_tuple()


ARRAYS = [
    ("bool", [True, False], np.array([True, False])),
    ("u8", range(3), np.array([0, 1, 2], np.uint8)),
    ("i20", np.array([-(2**19), 9, 5])[::2], np.array([-(2**19), 5], np.int32)),
    ("u50", np.array([2**50 - 1], ">u8"), np.array([2**50 - 1], np.uint64)),
    ("u64", [2**64 - 1, 1], np.array([2**64 - 1, 1], np.uint64)),
    ("i65", (2**63, -1), np.array([2**63, -1], object)),
    ("i64", pd.Series([2**62 + 1], dtype="Int64"), np.array([2**62 + 1])),
    ("u16", pd.Series(["5", "7"], dtype="category"), np.array([5, 7], np.uint16)),
    ("u32", [], np.array([], np.uint32)),
    ("i64 decimal(2)", pd.Series([19.99, -0.07]), np.array([D("19.99"), D("-0.07")])),
    ("i64 decimal(2)", np.array([19.99], np.float32), np.array([D("19.99")])),
    ("u80 decimal(2)", np.array([2**62]), np.array([D(2**62)])),
    ("i64 decimal(2)", [1, "2.5", D("3.25"), 4.5], np.array([D(1), D("2.5"), D("3.25"), D("4.5")])),
    ("i32 date", pd.to_datetime(["2026-03-01"]), np.array([DAY], "datetime64[D]")),
    ("i32 date", pd.Series(pd.to_datetime([DAY]).tz_localize("Asia/Tokyo")), np.array([DAY], "datetime64[D]")),
    ("i32 date", [DAY, "2026-03-01"], np.array([DAY, DAY], "datetime64[D]")),
    ("f32", np.array([0.1, np.nan]), np.array([0.1, np.nan], np.float32)),
    ("f64", [1, D("2.5")], np.array([1, 2.5])),
    (
        "f64",
        ["0e9", " -INF", "nan", D("NaN"), D("Infinity"), "1e-3"],
        np.array([0, -np.inf, np.nan, np.nan, np.inf, 1e-3]),
    ),
    ("u64", ["12.0", "1000.000", D("1.000"), D("1E+3"), D(10**15)], np.array([12, 1000, 1, 1000, 10**15], np.uint64)),
    ("i64 decimal(2)", ["-9999999999999.99", "0.07", "007"], np.array([D("-9999999999999.99"), D("0.07"), D(7)])),
    ("u80 decimal(9)", pd.Series(["9999999999999.99"]), np.array([D("9999999999999.99")])),
    ("u64", ["999999999999999", "12.00"], np.array([10**15 - 1, 12], np.uint64)),
    ("u32 decimal(3)", ["1.250"], np.array([D("1.25")])),
    ("u8", np.ma.array([1, 2], mask=False), np.array([1, 2], np.uint8)),
    ("u8", pd.Categorical([7, 5]), np.array([7, 5], np.uint8)),
    ("i32 date", ["2026-3-1", " 2026-03-01"], np.array([DAY, DAY], "datetime64[D]")),
    ("i32 date", pd.Series([], dtype=str), np.array([], "datetime64[D]")),
]


@pytest.mark.parametrize(("type_", "given", "expected"), ARRAYS)
def test_an_array_comes_back_as_numpys(pair, type_, given, expected):
    for job in run_both(pair, echo(type_, "[n]"), {"x": given}):
        np.testing.assert_array_equal(job["y"], expected, strict=True)


WRONG = [
    ("u8", "", 256, "holds 0 to 255"),
    ("u8", "", 1.5, "not a whole number"),
    ("u8", "", None, "is missing"),
    ("u8", "", b"1", "of type bytes"),
    ("u8", "", "1_0", "not a number"),
    ("u8", "", D("1E+999999999"), "does not fit"),
    ("u8", "", [1], "array"),
    ("u8", "[n]", np.array([1, -1]), "at index 1"),
    ("u8", "[n]", np.zeros((2, 2)), "2 dimensions"),
    ("u8", "[n]", {1, 2}, "of type set"),
    ("u8", "[n]", np.ma.array([1, 2], mask=[0, 1]), "at index 1 is missing"),
    ("u64", "[n]", pd.Series([1, None], dtype="Int64"), "at index 1 is missing"),
    ("u64", "[n]", pd.Series([1, None]), "at index 1 is missing"),
    ("u64", "[n]", np.array([1.2345678901234568e17]), "too large to be exact"),
    ("u64 decimal(2)", "[n]", np.array([1, 0.1 + 0.2]), "at index 1 has more than 2 decimal places"),
    ("i32 date", "", 20260301, "not a date"),
    ("i32 date", "", "01/03/2026", "like 2026-03-01"),
    ("i32 date", "[n]", pd.to_datetime(["2026-03-01 12:00"]), "time of day"),
    ("i32 date", "[n]", pd.to_datetime([DAY, None]), "at index 1 is missing"),
    ("u64", "[n]", pd.to_datetime([DAY]), "not a value of u64"),
    ("f32", "[n]", np.array([1, 1e300]), "at index 1 does not fit"),
    ("i64", "[n]", np.array([1], "m8[ns]"), "of type timedelta64"),
    ("i64", "[n]", pd.Series(pd.to_timedelta([1], unit="D")), "of type timedelta64"),
    ("i32 date", "[n]", np.array(["2026-03"], "M8[M]"), "not a day"),
    ("bool", "", "yes", "not true, false"),
    ("f64", "", "much", "not a number"),
    ("f64", "", "1_0", "not a number"),
    ("f64", "[n]", ["1", " "], "at index 1 is missing"),
    ("f64", "[n]", ["1e999"], "that a float holds"),
    ("f64", "[n]", ["1e-999"], "that a float holds"),
    ("f64", "", D("1E+999"), "that a float holds"),
    ("f32", "[n]", np.array([0, 1e-60]), "at index 1 does not fit"),
    ("f64", "[n]", pd.Series([1, None]), "at index 1 is missing.*as_written"),
    ("f64", "[n]", pd.Series([D(1), float("nan")]), "at index 1 is missing"),
    ("f64", "[n]", pd.Series([1, None]).astype(object).map(str), "at index 1 is missing"),
    ("f32", "[n]", pd.Index([1, np.nan]), "at index 1 is missing"),
    ("f64", "[n]", np.ma.array([1.5, 2], mask=[0, 1]), "at index 1 is missing"),
    ("f64", "[n]", list(np.ma.array([1.5, 2], mask=[0, 1])), "at index 1 is missing"),
    ("u8", "[n]", pd.Categorical([1, None]), "at index 1 is missing"),
    ("u8", "[n]", ["1", ""], "at index 1 is missing"),
    ("i64 decimal(2)", "[n]", pd.Series([19.99, None], dtype="Float32"), "at index 1 is missing"),
    ("u8", "", True, r"of type bool.*int\(\)"),
    ("u8", "[n]", np.array([True]), "of type bool"),
    ("i64 decimal(2)", "[n]", pd.Series([True], dtype="boolean"), "of type bool"),
    ("f64", "", True, "of type bool"),
    ("f64", "[n]", np.array([True]), "of type bool"),
    ("bool", "[n]", np.array([0, 2]), "at index 1"),
    ("u64", "[n]", pd.Series([2**53 + 1, 0.0]), "at index 0 is a float too large"),
    ("u64", "[n]", np.array([2**24 + 1], np.float32), "too large to be exact"),
    ("u64", "[n]", ["9007199254740992.0"], "from a float too large"),
    ("u64", "[n]", ["1.23E+15"], "no separators or exponent"),
    ("u64", "[n]", [D("1.23E+15")], "a spreadsheet has rounded"),
    ("u64", "[n]", ["1", "1.5"], "at index 1 is not a whole number"),
    ("u64", "[n]", ["1\n2"], "not a number"),
    ("u64", "[n]", ["1.000"], "a number of thousands"),
    ("i64 decimal(2)", "[n]", ["-1.250"], "a number of thousands"),
    ("i64 decimal(2)", "[n]", ["1,250"], "no separators"),
    ("i32 date", "", pd.Timestamp(DAY) + pd.Timedelta(1), "time of day"),
]


@pytest.mark.parametrize(("type_", "rows", "given", "cause"), WRONG)
def test_a_wrong_value_is_an_error_that_names_its_input_and_row(pair, type_, rows, given, cause):
    with client_of(pair.alice) as alice, pytest.raises(BadInputError, match=rf"input (a\.)?x .*{cause}"):
        alice.run(echo(type_, rows), {"x": given}, peer="bob", party="a", timeout=1)


def test_frames_go_in_and_come_out(pair):
    source = program("""input a.name: text[n] format caseless; input b.name: text[m] format caseless
        input b.price: u32[m] format decimal(2); input public.tax: u32 format decimal(2)
        let stocked, price = lookup(a.name, b.name, b.price)
        output stocked to a; output gross = price + public.tax to a format decimal(2)
        output rows = count(stocked) to b""")
    orders = pd.DataFrame({"name": ["Nut", "glue", "Straße"], "note": [None] * 3, 5: 1}, index=[7, 8, 9])
    prices = pd.DataFrame({"b.name": ["STRASSE", "nut"], "price": [0.2, 1.5]})
    ours, theirs = run_both(pair, source, [orders, {"tax": 0.01}], [prices, {"public.tax": 0.01}])
    expected = {"gross": [D("1.51"), D("0.01"), D("0.21")], "stocked": [True, False, True]}
    pd.testing.assert_frame_equal(ours.frame(index=orders.index), pd.DataFrame(expected, index=orders.index))
    assert theirs.outputs == {"rows": 2}
    with pytest.raises(KeyError, match=r"it has .'rows'."):
        theirs["gross"]
    with client_of(pair.alice) as alice:
        for inputs, cause in (
            ({"name": ["a", None], "tax": 1}, "name at index 1 is missing"),
            ({"name": pd.Series(["a", None]), "tax": 1}, "name at index 1 is missing"),
            ({"name": [12345], "tax": 1}, "of type int, and not a str"),
            ({"name": ["\ud800"], "tax": 1}, "surrogate"),
            ({"nome": ["a"]}, "'nome' is no input of a's; they are name, tax"),
            ([orders, orders, {"tax": 1}], "given twice"),
            (orders, "tax .* is missing"),
            (orders["name"], "not of type Series"),
        ):
            with pytest.raises(BadInputError, match=cause) as raised:
                alice.run(source, inputs, peer="bob", party="a", timeout=1)
            assert "12345" not in str(raised.value)


def test_large_inputs_outputs_and_programs_are_streamed(pair, tmp_path):
    (tmp_path / "add.txt").write_bytes(example_circuit("add", 64) + b"\n" * 17_000_000)
    (tmp_path / "p.duet").write_text("""parties a, b  # import no from "absent.txt"\r import add from "add.txt"
        input a.x: u64[n]; input a.t: text[m]; input a.f: f32
        output y = a.x to b; output z = add(a.x[0], a.x[1]) to b; output f = a.f to b; output s = a.x[1] to shares
        output k = count(a.t == "import") to b""")
    values = np.random.default_rng(1).integers(0, 2**63, 2_200_000, np.uint64)
    texts = ["import", *["é" * 30_000] * 300, *map(str, range(5000))]
    ours, theirs = run_both(pair, tmp_path / "p.duet", {"x": values, "t": texts, "f": 0.5}, protocol="gmw")
    np.testing.assert_array_equal(theirs["y"], values)
    assert (theirs["z"], theirs["k"], theirs["f"]) == (int(values[0]) + int(values[1]), 1, 0.5)
    assert combine(ours["s"], theirs["s"]) == values[1]


def test_a_circuit_takes_its_options(pair):
    circuit = Source(example_circuit("greater", 8), "greater.txt")
    ours, theirs = run_both(pair, circuit, {"in1": [1, 200]}, {"in0": 9}, (0, 1), owners=[1, 0], reveal_to=0)
    assert (list(ours["out0"]), theirs.outputs) == ([1, 0], {})


@pytest.mark.parametrize("type_", ["bool", "u1", "i7", "u24", "i33 decimal(3)", "i32 date", "i64", "u65 hex", "i300"])
def test_shares_add_up_in_a_job_and_outside_it(pair, type_):
    name, _, format_ = type_.partition(" ")
    suffix, dice = f" format {format_}" if format_ else "", random.Random(type_)
    source = program(f"""input shares.one: {name}{suffix}; input shares.many: {name}[n]{suffix}
        output one = shares.one to a{suffix}; output many = shares.many to a{suffix}
        output kept = shares.one to shares{suffix}; output all_kept = shares.many to shares{suffix}""")
    kind = share(0 if format_ != "date" else DAY, name, format_)[0].kind
    least = -kind.is_signed << (kind.width - 1)
    numbers = [least, least + 2**kind.width - 1, *(least + dice.getrandbits(kind.width) for _ in range(6))]
    values = [kind.from_integer(number) for number in numbers]
    one, first, rest = (
        share(values[0], name, format_),
        share(values[0], name, format_),
        share(values[1:], name, format_),
    )
    assert combine(*one) == values[0]
    ours, theirs = run_both(pair, source, *({"one": one[i], "many": [first[i], rest[1 - i]]} for i in (0, 1)))
    assert ours["one"] == combine(ours["kept"], theirs["kept"]) == values[0]
    assert list(ours["many"]) == list(combine(theirs["all_kept"], ours["all_kept"])) == values
    again = run_both(pair, source, *({"one": job["kept"], "many": job["all_kept"]} for job in (ours, theirs)))[0]
    assert (again["one"], list(again["many"])) == (values[0], values)


def test_a_share_alone_is_noise_and_only_its_own_half_completes_it():
    first, second = share(np.zeros(8000, int), "u8")
    assert len(set(first.data)) == len(set(second.data)) == 256
    for halves, cause in (((first, first), "same share twice"), ((first, share([0], "u8")[1]), "not from the same")):
        with pytest.raises(BadInputError, match=cause):
            combine(*halves)
    for arguments, cause in (
        (([1, 256], "u8"), "index 1 does not fit"),
        ((-129, "i8"), "fit"),
        ((1, "f64"), "not of f64"),
    ):
        with pytest.raises(BadInputError, match=cause):
            share(*arguments)


def test_share_files_pass_between_the_client_and_the_command(tmp_path):
    assert duet("share", EXAMPLES / "survey.duet", "--input=income=[5,7]", "--output", tmp_path / "s").returncode == 0
    halves = [load_shares(tmp_path / f"s.{party}.json")["shares.income"] for party in ("first", "second")]
    assert list(combine(*halves)) == [5, 7]
    for name, half in zip("ab", share(D("-1.25"), "i20", "decimal(2)"), strict=True):
        save_shares(tmp_path / name, {"gap": half})
    assert duet("combine", tmp_path / "a", tmp_path / "b").stdout == "gap = -1.25\n"
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600
    good = json.loads((tmp_path / "a").read_text())["gap"]
    (tmp_path / "a").write_text(json.dumps({"gap": good}), "utf-16")
    assert isinstance(load_shares(tmp_path / "a")["gap"], Share)
    changes = [{key: value} for key in good for value in (None, "00", -1, 3.5, [])] + [{"half": 1 - good["half"]}]
    for text in ("", "[1]", "[" * 100_000, '{"gap": 1}', *(json.dumps({"gap": good | each}) for each in changes)):
        (tmp_path / "a").write_text(text)
        with pytest.raises(BadInputError, match=r"not a (share|file of)|damaged"):
            load_shares(tmp_path / "a")
    (tmp_path / "a").write_text(json.dumps({"gap": good | {"duet_share": 3}}))
    with pytest.raises(BadInputError, match="newer format"):
        load_shares(tmp_path / "a")
