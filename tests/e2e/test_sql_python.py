"""Queries through the Python client."""

import asyncio
import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from clients import client_of, program
from daemons import new_id
from duet_client import AsyncClient, BadInputError, BoundExceededError, RefusedError, Source, api
from duet_client.halves import Half
from duet_client.scale import Daemon, run_in_parts
from sql_jobs import SCHEMAS


def query(text):
    return Source(SCHEMAS + text, "query.sql")


def echo(columns, shown="*", to="club"):
    """The club's table `t`, in the order of its `n`."""
    return query(f"""
        CREATE TABLE club.t (n integer NOT NULL, {columns});
        CREATE VIEW v AS SELECT {shown} FROM club.t ORDER BY n;
        GRANT SELECT ON v TO {to};""")


def run(pair, source, clubs, shops=None, **options):
    """Returns the club's job and the shop's. The options are the club's."""
    job = new_id()
    with client_of(pair.alice) as club, client_of(pair.bob) as shop:
        theirs = shop.submit(source, tables=shops, peer="alice", party="shop", job=job)
        try:
            return club.run(source, tables=clubs, peer="bob", party="club", job=job, **options), shop.wait(theirs)
        finally:
            shop.cancel(theirs)


SPEND = query("""
    SET duet.max_result_rows = 2;
    CREATE TABLE club.members (email text PRIMARY KEY, tier varchar(8), secret text);
    CREATE TABLE shop.orders (email text NOT NULL, total numeric(10, 2));
    CREATE VIEW spend AS SELECT tier, count(*) AS orders, sum(total) AS total
    FROM club.members JOIN shop.orders USING (email) GROUP BY tier ORDER BY tier;
    GRANT SELECT ON spend TO club;""")
MEMBERS = pd.DataFrame({"email": ["ann", "bo", "cy"], "tier": ["gold", None, "blue"]})
ORDERS = pd.DataFrame({"email": ["ann", "bo", "ann", "ed"], "total": [19.99, np.nan, 0.02, 7]})
SPENT = [("gold", 2, Decimal("20.01")), (pd.NA, 1, None)]
MOMENT = dt.datetime(2026, 3, 1, 9, 15, 0, 250)
TYPES = {
    "boolean": pd.array([True, None, False], "boolean"),
    "smallint": pd.array([-(2**15), None, 7], "Int16"),
    "integer": pd.array([2**31 - 1, None, 0], "Int32"),
    "bigint": pd.array([-(2**63), None, 2**53 + 1], "Int64"),
    "numeric(10, 2)": np.array([Decimal("-0.10"), None, Decimal("99999999.99")]),
    "numeric(30, 0)": np.array([Decimal(10**29 + 1), None, Decimal(-1)]),
    "real": pd.array([0.1, None, -np.inf], "Float32"),
    "double precision": pd.array([0.1, None, 1e300], "Float64"),
    "date": np.array([dt.date(1, 1, 1), None, dt.date(2026, 3, 1)]),
    "timestamp": pd.array([MOMENT, None, dt.datetime.max], "datetime64[us]"),
    "timestamptz": pd.array([MOMENT, None, dt.datetime(1900, 1, 1)], "datetime64[us]").tz_localize("UTC"),
    "uuid": np.array([uuid.UUID(int=2**128 - 2), None, uuid.UUID(int=1)]),
    "varchar(3)": pd.array(["Zo\u00eb", None, "a,b"], "string"),
}


def rows_of(frame):
    return list(frame.itertuples(index=False, name=None))


def test_every_type_comes_back_exactly_with_its_nulls(pair):
    source = echo(", ".join(f"c{i} {name}" for i, name in enumerate(TYPES)), to="club, shop")
    frame = pd.DataFrame({"n": pd.array([1, 2, 3], "Int32")} | {f"c{i}": each for i, each in enumerate(TYPES.values())})
    for given in (frame, frame.iloc[:0]):
        for job in run(pair, source, {"t": given.iloc[::-1]}):
            pd.testing.assert_frame_equal(job["v"], given, check_exact=True)


def test_an_interval_is_a_timedelta(pair):
    source = echo("a timestamp, b timestamp", "n, a - b AS wait")
    given = {"n": [1, 2], "a": [MOMENT, None], "b": ["2026-03-02 09:15:00"] * 2}
    wait = run(pair, source, {"t": given})[0].frame()["wait"]
    assert list(wait) == [pd.Timedelta(days=-1, microseconds=250), pd.NaT]


def test_a_join_of_frames_gives_a_frame_to_its_learner_alone(pair, tmp_path):
    (tmp_path / "Spend.SQL").write_text(SPEND.text, "utf-16")
    club, shop = run(
        pair, tmp_path / "Spend.SQL", {"club.members": MEMBERS.rename(columns=str.title)}, {"orders": ORDERS}
    )
    assert (rows_of(club["spend"]), club.frame() is club["spend"], shop.outputs) == (SPENT, True, {})
    with client_of(pair.alice) as client:
        assert rows_of(client.get_job(club.id).frame("spend")) == SPENT


def test_only_the_needed_columns_are_read_and_sent(pair):
    with client_of(pair.alice) as client:
        half = Half(client.store(SPEND), "bob", "club", {})
        client.carry_out(half.add((), {"members": MEMBERS.assign(secret=object(), other=1)}))
    parts = list(half.upload(api.UploadJobRequest(spec=half.spec)))
    assert [column.name for part in parts for column in part.table.columns] == ["email", "tier"]


def test_large_tables_and_long_texts_stream_both_ways(pair):
    rows = 120_001
    numbers = np.arange(rows)
    notes = [f"{'long ' * 12_000 if row < 400 else ''}note {row}" for row in range(rows)]
    frame = pd.DataFrame({"n": numbers, "price": np.where(numbers % 7 > 0, numbers / 100, np.nan), "note": notes})
    view = run(pair, echo("price numeric(10, 2), note text"), {"t": frame})[0]["v"]
    assert view["note"].tolist() == notes
    assert view["price"].tolist() == [Decimal(row).scaleb(-2) if row % 7 else None for row in range(rows)]


def test_null_words_and_texts_as_written_go_by_column(pair):
    source = echo("code varchar(9), age integer")
    given = {"t": {"n": [1, 2, 3], "code": ["NA", "1001.0", "-"], "age": [-1, 30, None]}}
    with pytest.raises(BadInputError, match=r"club\.t\.code at index 0"):
        run(pair, source, given)
    view = run(pair, source, given, nulls={"t.code": ["-"], "age": ["-1"]}, as_written=["club.t.code"])[0]["v"]
    assert rows_of(view) == [(1, "NA", pd.NA), (2, "1001.0", 30), (3, pd.NA, pd.NA)]


MISTAKES = {
    "is no table of shop's; they are orders": {"tables": {"members": MEMBERS}},
    "table shop.orders is missing": {"tables": {}},
    "is given twice": {"tables": {"orders": ORDERS, "shop.orders": ORDERS}},
    "tables is a dict": {"tables": ORDERS},
    "a query takes no `inputs`": {"inputs": ORDERS},
    "not a DataFrame or a dict": {"tables": {"orders": [("ann", 1)]}},
    "read it with pandas.read_csv": {"tables": {"orders": "orders.csv"}},
    "lacks the column 'total'": {"tables": {"orders": ORDERS[["email"]]}},
    "two columns that could be 'total'": {"tables": {"orders": ORDERS[["email", "total", "total"]]}},
    "has 2 rows in 'email' and 1 in 'total'": {"tables": {"orders": {"email": ["a", "b"], "total": [1]}}},
    "is no list": {"tables": {"orders": {"email": "a", "total": [1]}}},
    "indexes differ": {"tables": {"orders": {"email": ORDERS["email"], "total": ORDERS["total"][::-1]}}},
    "total at index 1 has more than 2 decimal places": {
        "tables": {"orders": {"email": ["a", "b"], "total": [Decimal(1), Decimal("1." + "0" * 40 + "1")]}}
    },
    "total at index 0 is infinite": {"tables": {"orders": {"email": ["a"], "total": [Decimal("inf")]}}},
    "shop.orders.email at index 1": {"tables": {"orders": {"email": ["a", None], "total": [1, 2]}}},
    "looks like a total": {"tables": {"orders": pd.DataFrame({"email": ["a", "b", "Total"], "total": [1, 2, 3]})}},
    "nulls: 'tier' is no column": {"tables": {"orders": ORDERS}, "nulls": {"tier": ["-"]}},
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_named(pair, cause):
    with client_of(pair.bob) as shop, pytest.raises(BadInputError) as raised:
        shop.submit(SPEND, peer="alice", party="shop", **MISTAKES[cause])
    assert cause in str(raised.value)


def test_what_is_no_query_or_takes_none_is_refused(pair):
    with client_of(pair.alice) as client:
        with pytest.raises(BadInputError, match=r"`tables` is for a \.sql file"):
            client.submit(program("input a.x: u8\noutput y = a.x to b"), tables={}, peer="bob", party="a")
        with pytest.raises(BadInputError, match="not in UTF-8"):
            client.store(Source(b"-- Zo\xeb\n", "latin.sql"))
    daemons = [Daemon(pair.alice.folder / "duet.sock", "bob")]
    with pytest.raises(BadInputError, match="run a query as one job"):
        run_in_parts(None, MEMBERS, SPEND, SPEND, daemons=daemons, party="club", run="r", parts=2)


def test_an_offer_answers_frames_within_its_bounds(fresh):
    fresh.without_refills().start()

    async def ask(members):
        async with AsyncClient(fresh.alice.folder / "duet.sock") as club:
            return rows_of((await club.run(SPEND, tables={"members": members}, peer="bob", party="club"))["spend"])

    with client_of(fresh.bob) as shop:
        bounds = {"max_jobs": 5, "max_lengths": {"members": 3}}
        offer = shop.serve(SPEND, tables={"orders": ORDERS}, peer="alice", party="shop", **bounds)
        assert (offer.display_name, dict(offer.max_lengths)) == ("query.sql", {"members": 3})
        assert asyncio.run(ask(MEMBERS)) == SPENT
        with pytest.raises(BoundExceededError, match=r"duet\.max_result_rows") as raised:
            asyncio.run(ask(MEMBERS.assign(email=["ann", "bo", "ed"])))
        assert shop.wait(raised.value.job).state == "SUCCEEDED"
        with pytest.raises(RefusedError, match="members is 4"):
            asyncio.run(ask({"email": list("abcd"), "tier": [None] * 4}))


def test_sql_without_a_name_says_to_give_one():
    with pytest.raises(BadInputError, match=r"ends in \.sql"):
        Source("-- A query.\n  create schema bank;")
