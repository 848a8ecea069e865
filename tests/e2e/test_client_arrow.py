"""Tables from Arrow, Polars, DuckDB and Parquet files, and views as Arrow tables and Polars frames."""

import datetime as dt
import math
import random
import uuid
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clients import client_of, echo, run_both
from daemons import new_id
from duet_client import BadInputError, Client, Source, arrays
from duet_client.kinds import Kind
from sql_jobs import SCHEMAS

MOMENT = dt.datetime(2026, 3, 1, 9, 15, 0, 250)
TYPES = {
    "integer NOT NULL": pa.array([1, 2, 3], pa.int32()),
    "boolean": pa.array([True, None, False]),
    "smallint": pa.array([-(2**15), None, 7], pa.int16()),
    "bigint": pa.array([-(2**63), None, 2**53 + 1]),
    "numeric(10, 2)": pa.array([Decimal("-0.10"), None, Decimal("99999999.99")], pa.decimal128(38, 2)),
    "numeric(30, 0)": pa.array([Decimal(10**29 + 1), None, Decimal(-1)], pa.decimal128(38, 0)),
    "real": pa.array([0.1, None, -math.inf], pa.float32()),
    "double precision": pa.array([0.1, None, 1e300]),
    "date": pa.array([dt.date(1, 1, 1), None, dt.date(2026, 3, 1)]),
    "timestamp": pa.array([MOMENT, None, dt.datetime.max]),
    "timestamptz": pa.array([MOMENT, None, dt.datetime(1900, 1, 1)], pa.timestamp("us", "UTC")),
    "uuid": pa.array([uuid.UUID(int=2**128 - 2).bytes, None, uuid.UUID(int=1).bytes], pa.uuid()),
    "varchar(3)": pa.array(["Zo\u00eb", None, "a,b"], pa.large_string()),
}
EVERY_TYPE = pa.table({f"c{at}": values for at, values in enumerate(TYPES.values())})
COLUMNS = ", ".join(f"c{at} {name}" for at, name in enumerate(TYPES))


def saved(table, folder):
    pq.write_table(table, folder / "t.parquet", row_group_size=2)
    return folder / "t.parquet"


FORMS = {
    "table": lambda table, _: table,
    "batches": lambda table, _: table.to_reader(max_chunksize=1),
    "columns": lambda table, _: dict(zip(table.column_names, table.columns, strict=True)),
    "parquet": saved,
    "parquet as text": lambda table, folder: str(saved(table, folder)),
    "polars": lambda table, folder: pl.read_parquet(saved(table, folder)),
    "lazy polars": lambda table, folder: pl.scan_parquet(saved(table, folder)),
    "duckdb": lambda table, folder: duckdb.read_parquet(str(saved(table, folder))),
}


def view_of(pair, columns, table, frames="arrow", shown="*", **options):
    source = Source(
        f"""{SCHEMAS} CREATE TABLE club.t ({columns});
        CREATE VIEW v AS SELECT {shown} FROM club.t ORDER BY 1; GRANT SELECT ON v TO club;""",
        "query.sql",
    )
    with Client(pair.alice.folder / "duet.sock", frames=frames) as club, client_of(pair.bob) as shop:
        ours = club.submit(source, tables={"t": table}, peer="bob", party="club", job=new_id(), **options)
        shop.run(source, peer="alice", party="shop", job=ours.id)
        return club.wait(ours).frame()


@pytest.mark.parametrize("form", FORMS)
def test_every_type_arrives_exactly_with_its_nulls(pair, tmp_path, form):
    assert view_of(pair, COLUMNS, FORMS[form](EVERY_TYPE.take([2, 0, 1]), tmp_path)).equals(EVERY_TYPE)


def test_a_view_can_be_a_polars_frame_and_can_be_empty(pair):
    expected = [row | {"c11": row["c11"] and str(row["c11"])} for row in EVERY_TYPE.to_pylist()]
    assert view_of(pair, COLUMNS, EVERY_TYPE, "polars").to_dicts() == expected
    assert view_of(pair, COLUMNS, EVERY_TYPE[:0]).equals(EVERY_TYPE[:0])
    assert view_of(pair, COLUMNS, EVERY_TYPE[:0], "polars").shape == (0, len(TYPES))
    assert view_of(pair, COLUMNS, EVERY_TYPE, shown="c0, c9 - c9 AS wait")["wait"].to_pylist() == [
        dt.timedelta(0),
        None,
        dt.timedelta(0),
    ]


def test_a_number_of_over_38_digits_is_exact_or_refused(pair):
    def total(values, frames):
        return view_of(pair, "x numeric(38, 0)", {"x": values}, frames, "sum(x) AS s")["s"]

    assert total([1 - 10**38] * 2, "arrow").to_pylist() == [2 - 2 * 10**38]
    assert total([10**38 - 2, 1], "polars").to_list() == [10**38 - 1]
    with pytest.raises(BadInputError, match="the column s has over 38 digits"):
        total([10**38 - 1, 1], "polars")


@pytest.mark.parametrize(
    "texts",
    [
        pa.array(["b", None, "b", "a"]).dictionary_encode(),
        pa.chunked_array([pa.array(each).dictionary_encode() for each in (["b", None], ["b", "a"])]),
        pa.array(["x", "b", None, "b", "a"], pa.string_view())[1:],
        pa.RunEndEncodedArray.from_arrays([1, 2, 3, 4], ["b", None, "b", "a"]),
        pl.Series(["b", None, "b", "a"], dtype=pl.Categorical),
        pl.Series(["b", None, "b", "a"], dtype=pl.Enum(["a", "b"])),
    ],
)
def test_every_encoding_of_texts(pair, texts):
    view = view_of(pair, "n integer, t varchar(1)", {"n": range(4), "t": texts})
    assert view["t"].to_pylist() == ["b", None, "b", "a"]


def test_a_nan_is_a_value_and_a_column_of_nulls_has_any_type(pair):
    table = pa.table({"n": [1, 2], "x": [math.nan, None], "y": pa.nulls(2), "odd": [[1], []]})
    for given in (table, pl.DataFrame(table)):
        view = view_of(pair, "n integer, x real, y date", given)
        assert str(view.to_pydict()) == "{'n': [1, 2], 'x': [nan, None], 'y': [None, None]}"


@pytest.mark.parametrize("seed", range(20))
def test_decimals_in_bulk_are_those_of_single_values(seed):
    draw = random.Random(seed)
    scale, places, digits = draw.randrange(5), draw.randrange(5), draw.choice([8, 17, 19, 30])
    step = 10 ** max(scale - places, 0)
    values = [Decimal(f"{draw.randrange(-(10**digits), 10**digits) // step * step}e-{scale}") for _ in range(50)]
    type_ = draw.choice([pa.decimal128, pa.decimal256])(digits + 1, scale)
    column = pa.table({"x": pa.chunked_array([values[:20], values[20:]], type_)})[3:]
    series = column.to_pandas(types_mapper=pd.ArrowDtype)["x"]
    kind = Kind.of("i128", f"decimal({places})")
    assert arrays.encode(kind, series).integers() == [kind.to_integer(each) for each in values[3:]]


@pytest.mark.parametrize("form", FORMS)
def test_a_program_takes_them_too(pair, tmp_path, form):
    table = pa.table({"x": pa.array([Decimal("1.50"), Decimal("-2.25")], pa.decimal128(9, 3))})
    job = run_both(pair, echo("i64 decimal(2)", "[n]"), FORMS[form](table, tmp_path))[0]
    assert job["y"].tolist() == table["x"].to_pylist()


@pytest.mark.parametrize("form", [each for each in FORMS if each != "columns"])
def test_a_row_of_totals_is_refused(pair, tmp_path, form):
    table = pa.table({"who": ["a", "b", "Total"], "x": [1, 2, 3]})
    with pytest.raises(BadInputError, match="x at index 2 looks like a total"):
        view_of(pair, "x integer", FORMS[form](table, tmp_path))


def test_what_cannot_be_read_is_named(pair, tmp_path):
    (tmp_path / "cut.parquet").write_bytes(saved(EVERY_TYPE, tmp_path).read_bytes()[:-9])
    (tmp_path / "folder.parquet").mkdir()
    spent = pa.table({"x": [1]}).to_reader()
    spent.read_all()
    not_text = pa.array([b"\xff"]).view(pa.string())
    for type_, table, cause in (
        ("integer", tmp_path / "none.parquet", "table club.t could not be read: .*No such file"),
        ("integer", tmp_path / "cut.parquet", "could not be read: .*Parquet"),
        ("integer", tmp_path / "folder.parquet", "is a folder"),
        ("integer", tmp_path / "t.parquet", "lacks the column 'x'"),
        ("integer", spent, "a reader that gave no rows"),
        ("integer", pl.Series([1]), "is of type Series, and not a table"),
        ("integer", {"x": pa.table({"x": [1]})}, "is a whole table"),
        ("integer", pa.table([[1], [2]], names=["x", "x"]), "two columns that could be 'x'"),
        ("integer", pa.table({"x": [Decimal("1.0"), Decimal("1.5")]}), "at index 1 is not a whole number"),
        ("numeric(9, 1)", pa.table({"x": [None, Decimal("1.25")]}), "at index 1 has more than 1 decimal places"),
        ("date", pa.table({"x": [Decimal(1)]}), "not a date"),
        ("timestamp", pa.table({"x": pa.array([1], pa.timestamp("ns"))}), "a part of a microsecond"),
        ("timestamp", pa.table({"x": pa.array([1], pa.timestamp("s", "UTC"))}), "has a time zone"),
        ("uuid", pa.table({"x": [b"short"]}), "of type bytes"),
        ("varchar(9)", pa.table({"x": not_text}), "could not be read: .*UTF8"),
    ):
        with pytest.raises(BadInputError, match=cause):
            view_of(pair, f"x {type_}", table)
    with pytest.raises(BadInputError, match='"pandas", "polars" or "arrow"'):
        Client(frames="numpy")
