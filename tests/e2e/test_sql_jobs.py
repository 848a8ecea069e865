"""Queries on two daemons, through the API and the command line."""

import contextlib
import json
import shutil
import signal
import sqlite3
import subprocess

import grpc
import numpy as np
import pytest

from daemons import PATIENCE, eventually, failure, new_id
from pairs import Pair
from sql_jobs import SCHEMAS, is_valid, run_query, source, table, views_of
from stubs import pb

TABLES = """
CREATE TABLE club.members (email text PRIMARY KEY, tier varchar(8), joined date);
CREATE TABLE shop.orders (id integer UNIQUE, email text NOT NULL, total numeric(10, 2), note text);
"""
SPEND_TEXT = f"""{TABLES}
CREATE VIEW spend AS SELECT tier, count(*) AS orders, sum(total) AS total
FROM club.members m JOIN shop.orders o ON m.email = o.email GROUP BY tier ORDER BY tier;
CREATE VIEW matched AS SELECT count(*) AS orders FROM club.members m JOIN shop.orders o ON m.email = o.email;
GRANT SELECT ON spend TO shop;
GRANT SELECT ON matched TO club;
"""
SPEND = source(SPEND_TEXT)
MEMBERS = table("members", email=["ann", "bo", "cy", "di"], tier=["gold", None, "gold", "blue"])
ORDER_COLUMNS = {
    "id": [1, 2, None, None, 5],
    "email": ["ann", "cy", "bo", "ed", "ann"],
    "total": [1.5, 2, None, 8, -16],
}
ORDERS = table("orders", **ORDER_COLUMNS)
CLUBS_VIEWS = {"matched": [("4",)]}
SHOPS_VIEWS = {"spend": [("gold", "3", "-12.50"), (None, "1", None)]}
# A function of a text is work that only its owner does.
LIKE = source(f"""{TABLES}
CREATE VIEW v AS SELECT count(*) FROM club.members m, shop.orders o WHERE m.email = o.email AND o.note LIKE '%gift%';
GRANT SELECT ON v TO club;
""")


@pytest.fixture(scope="module")
def sides():
    with Pair() as pair:
        yield pair.without_refills().start()


def orders(**changes):
    return table("orders", **ORDER_COLUMNS | changes)


def packed_column(values, dtype, **fields):
    array = np.asarray(values, dtype)
    return {"packed": {"element_size": array.itemsize, "is_signed": True, "data": array.tobytes()}, **fields}


def upload(spec, pieces):
    parts = [pb.UploadJobRequest(table=piece) for piece in pieces]
    return iter([pb.UploadJobRequest(spec=spec), *parts, pb.UploadJobRequest(finish=True)])


def state_at_peer(side, job):
    return side.jobs.GetJobAtPeer(pb.GetJobAtPeerRequest(name=side.job_name(job.job_id))).state


def query_database(side, sql):
    with contextlib.closing(sqlite3.connect(f"file:{side.folder}/state/duet.db?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"protocol": "yao"},
        {"protocol": "gmw"},
        {"security": "covert"},
        {"protocol": "authenticated"},
        {"protocol": "tinyot"},
    ],
)
def test_each_side_learns_its_own_views(sides, fields):
    club, shop = run_query(sides, [MEMBERS], [ORDERS], **SPEND, **fields)
    assert (views_of(club), views_of(shop), shop.outputs) == (CLUBS_VIEWS, SHOPS_VIEWS, {})
    assert [column.sql_type for column in shop.views[0].columns][:2] == ["varchar(8)", "bigint"]


def test_a_stored_query_describes_its_tables_and_runs_by_its_digest(sides):
    stored = sides.alice.programs.CreateProgram(pb.CreateProgramRequest(**SPEND))
    halves = [pb.SqlSource(text=text) for text in (SCHEMAS + "-- Another comment.\n", SPEND_TEXT)]
    uploaded = sides.bob.programs.UploadProgram(iter(pb.UploadProgramRequest(sql=half) for half in halves))
    assert (uploaded.digest, list(stored.parties), list(stored.inputs)) == (stored.digest, ["club", "shop"], [])
    members, shops = stored.tables
    assert [(each.name, each.is_needed, each.is_not_null) for each in members.columns] == [
        ("email", True, True),
        ("tier", True, False),
        ("joined", False, False),
    ]
    total = shops.columns[2]
    assert (total.sql_type, total.type, total.format) == ("numeric(10, 2)", "i64", "decimal(2)")
    assert (list(shops.parties), [list(key.columns) for key in shops.keys]) == (["shop"], [["id"]])
    assert {view.name: list(view.parties) for view in stored.views} == {"spend": ["shop"], "matched": ["club"]}
    assert views_of(run_query(sides, [MEMBERS], [ORDERS], program_digest=stored.digest)[1]) == SHOPS_VIEWS
    assert stored.digest in sides.alice.cli("programs").stdout
    mixed = [pb.UploadProgramRequest(sql=halves[0]), pb.UploadProgramRequest(duet={"text": b"x"})]
    assert "not of both" in failure(sides.bob.programs.UploadProgram, iter(mixed))[2]


def test_packed_pieces_with_validity_bits_are_the_same_request_as_texts(sides):
    job = run_query(sides, [MEMBERS], [ORDERS], **SPEND)[1]
    pieces = [
        table("shop.orders", total=packed_column([150, 200], "i2"), email=["ann", "cy"], id=[1, 2], note=["a", "b"]),
        pb.Table(name="orders", rows=0),
        table(
            "orders",
            id={"texts": ["x", "y", "5"], "valid": b"\x04"},
            EMAIL=["bo", "ed", "ann"],
            total=packed_column([77, 800, -1600], "i8", valid=b"\x06"),
        ),
    ]
    assert sides.bob.jobs.UploadJob(upload(sides.bob.spec(job.job_id, "shop", {}, **SPEND), pieces)) == job
    other = failure(sides.bob.submit, job.job_id, "shop", {}, tables=[orders(total=[1.5, 2, 0, 8, -16])], **SPEND)
    assert other[1] == "ID_IN_USE"


REFUSED_TABLES = {
    "a repeated key": ([orders(id=[1, 2, 7771, None, 7771])], "rows 3 and 5"),
    "a NULL": ([orders(email=["ann", None, "bo", "ed", "ann"])], "shop.orders.email at index 1"),
    "too many digits": ([orders(total=[1, 2, 3, 4, 777100000])], "numeric(10, 2)"),
    "no number": ([orders(total=[1, 2, 3, 4, "7771x"])], "shop.orders.total at index 4"),
    "no table": ([], "table shop.orders is missing"),
    "the partner's table": ([ORDERS, MEMBERS], "is given by club"),
    "an unknown table": ([table("order", id=[1])], "there is no table 'order'"),
    "an unknown column": ([orders(price=[1] * 5)], "it has no column 'price'"),
    "a column twice": ([orders(ID=[1] * 5)], "'id' is given twice"),
    "a missing column": ([ORDERS, table("orders", id=[9], email=["x"])], "'total' is missing"),
    "a short column": ([orders(total=[1])], "'total' has 1 row, in a piece of 5"),
    "no rows": ([pb.Table(name="orders")], "needs its rows"),
    "short validity": ([table("orders", id={"texts": ["1"] * 9, "valid": b"\xff"})], "a bit for each of 9 rows"),
    "two forms": ([orders(id=packed_column(range(5), "i4", texts=["1"] * 5))], "both texts and packed"),
    "no element size": ([orders(id={"packed": {"data": bytes(5)}})], "element_size"),
    "present": ([orders(id={"packed": {"element_size": 1, "data": bytes(5), "present": b"\1"}})], "told by valid"),
    "packed text": ([orders(email=packed_column(range(5), "i4"))], "shop.orders.email"),
}


@pytest.mark.parametrize("name", REFUSED_TABLES)
def test_a_bad_table_is_refused_before_the_peer_hears_of_the_job(sides, name):
    tables, cause = REFUSED_TABLES[name]
    job_id, shop = new_id(), sides.bob
    status, code, message = failure(shop.submit, job_id, "shop", {}, tables=tables, **SPEND)
    assert (status, code, "7771" in message) == (grpc.StatusCode.INVALID_ARGUMENT, "BAD_INPUT", False)
    assert cause in message
    assert failure(shop.jobs.CheckJob, upload(shop.spec(job_id, "shop", {}, **SPEND), tables))[2] == message
    assert (failure(shop.job, job_id)[1], list(sides.alice.link().awaited_job_ids)) == ("NOT_FOUND", [])


def test_a_text_that_is_too_long_and_inputs_of_the_wrong_sort_are_refused(sides):
    def refusal(party, inputs, **fields):
        return failure(sides.alice.submit, new_id(), party, inputs, **fields)[2]

    assert "varchar(8)" in refusal("club", {}, tables=[table("members", email=["a"], tier=["platinums"])], **SPEND)
    assert "a query takes tables" in refusal("club", {"members.email": "a"}, **SPEND)
    program = {"text": b"parties a, b; input a.x: u8; output y = a.x to b"}
    assert "tables are for a query" in refusal("a", {"x": 1}, tables=[MEMBERS], duet=program)


def test_a_query_that_cannot_be_verified_is_refused_at_submission(sides):
    shops = [table("orders", id=[1, 2], email=["ann", "bo"], note=["a gift", "none such"])]
    members = [table("members", email=["ann", "bo"])]
    for fields in ({"security": "covert"}, {"protocol": "authenticated"}):
        _, code, message = failure(sides.alice.submit, new_id(), "club", {}, tables=members, **LIKE, **fields)
        assert (code, "query.sql:6" in message, "LIKE" in message) == ("BAD_INPUT", True, True), message
    club, shop = run_query(sides, members, shops, **LIKE)
    assert (views_of(club), views_of(shop)) == ({"v": [("1",)]}, {})


def test_public_tables_must_be_equal_and_a_table_may_be_only_its_length(sides):
    query = source("""
        CREATE TABLE public.bands (name varchar(5) NOT NULL, low integer);
        CREATE TABLE club.members (email text);
        CREATE TABLE shop.orders (total integer);
        CREATE VIEW v AS SELECT name, count(*), (SELECT count(*) FROM club.members) AS members
        FROM public.bands JOIN shop.orders ON total >= low GROUP BY name ORDER BY name;
        GRANT SELECT ON v TO club;""")

    def run(**shops_bands):
        bands = {"name": ["any", "large"], "low": [0, 10]}
        clubs = [table("bands", **bands), pb.Table(name="members", rows=7)]
        shops = [table("public.bands", **bands | shops_bands), table("orders", total=[3, 30, None])]
        return run_query(sides, clubs, shops, **query)

    assert views_of(run()[0]) == {"v": [("any", "2", "7"), ("large", "1", "7")]}
    for column, values in (("name", ["any", "big"]), ("low", [None, 10]), ("low", [0, 11])):
        for job in run(**{column: values}):
            assert (job.error.code, f"public.bands.{column}" in job.error.message) == ("TERMS_MISMATCH", True)


def test_a_large_view_is_streamed_and_packed(sides):
    query = source("""
        CREATE TABLE club.members (id bigint);
        CREATE TABLE shop.orders (id bigint NOT NULL, total numeric(10, 2));
        CREATE VIEW v AS SELECT id, total FROM shop.orders WHERE id % 3 > 0 ORDER BY id DESC;
        GRANT SELECT ON v TO shop;""")
    job_id, ids = new_id(), np.arange(150_000)
    pieces = [
        table("orders", id=packed_column(part, "i4"), total=packed_column(-part, "i8", valid=b"\xfe" * 1250))
        for part in np.split(ids, 15)
    ]
    sides.alice.submit(job_id, "club", {}, tables=[pb.Table(name="members", rows=0)], **query)
    sides.bob.jobs.UploadJob(upload(sides.bob.spec(job_id, "shop", {}, **query), pieces))
    job = sides.bob.ended(job_id)
    assert (job.state, job.outputs_omitted, list(job.views)) == (pb.Job.SUCCEEDED, True, [])
    views = [piece.view for piece in sides.bob.jobs.ReadOutputs(pb.ReadOutputsRequest(name=job.name))]
    assert (len(views) > 1, views[0].columns[1].format) == (True, "decimal(2)")
    expected = ids[ids % 3 > 0][::-1]
    got = [np.concatenate([np.frombuffer(view.columns[i].packed.data, "i8") for view in views]) for i in (0, 1)]
    assert np.array_equal(got, [expected, np.where(expected % 8 > 0, -expected, 0)])
    assert [is_valid(view.columns[1], row) for view in views for row in range(view.rows)] == list(expected % 8 > 0)


def test_only_its_learner_can_tell_how_many_rows_a_view_has_or_that_it_passed_a_bound(fresh):
    query = source("""
        SET duet.max_result_rows = 3;
        CREATE TABLE club.members (id integer PRIMARY KEY);
        CREATE TABLE shop.orders (id integer, day integer);
        CREATE VIEW days AS SELECT day, count(*) FROM club.members JOIN shop.orders USING (id) GROUP BY day;
        GRANT SELECT ON days TO club;""")
    club, shop = fresh.without_refills().start()

    def run(ids):
        return run_query(fresh, [table("members", id=ids)], [table("orders", id=range(6), day=range(6))], **query)

    def seen(job):
        (record,) = shop.records(job_id=job.job_id)
        audited = record.outcome, record.lengths, record.own_outputs, record.peer_outputs, record.detail
        return job.state, state_at_peer(shop, job), job.stats.bytes_sent, job.stats.bytes_received, audited

    run([6, 7, 8, 9])  # The first job makes the keys.
    none, three, four = run([6, 7, 8, 9]), run([0, 1, 2, 9]), run([0, 1, 2, 3])
    assert [len(views_of(job)["days"]) for job, _ in (none, three)] == [0, 3]
    failed = four[0]
    assert (failed.error.code, "duet.max_result_rows" in failed.error.message) == ("BOUND_EXCEEDED", True)
    assert "has no outputs" in failure(list, club.jobs.ReadOutputs(pb.ReadOutputsRequest(name=failed.name)))[2]
    assert seen(none[1]) == seen(three[1]) == seen(four[1])
    assert seen(four[1])[:2] == (pb.Job.SUCCEEDED,) * 2
    assert seen(four[1])[-1] == ("SUCCEEDED", "members=4, orders=6", "", "days", "")
    assert len(set(query_database(club, "SELECT length(sealed) FROM results"))) == 1
    (record,) = club.records(job_id=three[0].job_id)
    assert (record.lengths, record.own_outputs, record.detail) == ("members=4, orders=6", "days", "")
    assert (club.counter("job_errors", code="BOUND_EXCEEDED"), "BOUND_EXCEEDED" in shop.log()) == (1, False)


def test_views_outlive_a_crash_their_program_and_a_restore_until_they_are_deleted(fresh, tmp_path):
    shop, backup = fresh.without_refills().start().bob, tmp_path / "backup.db"
    job = run_query(fresh, [MEMBERS], [ORDERS], **SPEND)[1]
    shop.stop(signal.SIGKILL)
    shop.start()
    assert shop.submit(job.job_id, "shop", {}, tables=[ORDERS], program_digest=job.program_digest) == job
    shop.programs.DeleteProgram(pb.DeleteProgramRequest(name=f"programs/{job.program_digest}"))
    shop.json("backup", backup)
    assert b"gold" not in backup.read_bytes()
    shop.stop()
    shutil.rmtree(shop.folder / "state")
    (shop.folder / "state").mkdir()
    shutil.copy(backup, shop.folder / "state/duet.db")
    shop.start()
    assert views_of(shop.job(job.job_id)) == SHOPS_VIEWS
    ((sealed,),) = query_database(shop, "SELECT sealed FROM results")
    shop.jobs.DeleteJob(pb.DeleteJobRequest(name=job.name))
    eventually(lambda: not any(sealed[:40] in file.read_bytes() for file in shop.folder.glob("state/duet.db*")))


def test_only_an_approved_query_runs_and_keys_are_checked_within_the_memory_limit(fresh):
    club = fresh.without_refills().start().alice
    digest = club.programs.CreateProgram(pb.CreateProgramRequest(**SPEND)).digest
    club.reload(peers__bob__programs=[digest])
    assert views_of(run_query(fresh, [MEMBERS], [ORDERS], **SPEND)[0]) == CLUBS_VIEWS
    assert "not among peers.bob.programs" in failure(club.submit, "other", "club", {}, tables=[MEMBERS], **LIKE)[2]
    club.reload(limits__memory="1MiB")
    many = table("members", email=[f"m{row}" for row in range(200_000)], tier=["gold"] * 200_000)
    _, code, message = failure(club.submit, "large", "club", {}, tables=[many], **SPEND)
    assert (code, "limits.memory" in message) == ("RESOURCE_EXHAUSTED", True)


def test_grpcurl_runs_a_query(sides):
    if not shutil.which("grpcurl"):
        pytest.skip("grpcurl is not installed")
    job_id = new_id()
    sides.bob.submit(job_id, "shop", {}, tables=[ORDERS], **SPEND)
    columns = [{"name": "email", "texts": ["ann", "bo"]}, {"name": "tier", "texts": ["gold", ""]}]
    spec = {"peer": "bob", "job_id": job_id, "party": "club", "sql": {"text": SCHEMAS + SPEND_TEXT}}
    request = json.dumps({"spec": spec | {"tables": [{"name": "members", "columns": columns}]}})
    command = ["grpcurl", "-plaintext", "-d", request, f"unix://{sides.alice.folder}/duet.sock", "duet.v1.Jobs/RunJob"]
    assert json.loads(subprocess.check_output(command, timeout=PATIENCE))["views"][0]["columns"][0]["texts"] == ["3"]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "spend.sql").write_text(SCHEMAS + SPEND_TEXT)
    (tmp_path / "members.csv").write_text("email,tier\nann,gold\nbo,\ncy,gold\ndi,blue\n")
    (tmp_path / "orders.csv").write_text("id,email,total\n1,ann,1.50\n2,cy,2\n,bo,\n,ed,8\n5,ann,-16\n")
    club = ["--as", "club", "--table", f"members={tmp_path}/members.csv"]
    return tmp_path / "spend.sql", club, ["--as", "shop", "--table", f"orders={tmp_path}/orders.csv"]


def test_the_command_line_runs_a_query_and_shows_its_views_again(sides, files, tmp_path):
    (_, club), (_, shop) = sides.run_cli(*files)
    assert club["outputs"] == {"matched": [{"orders": "4"}]}
    rows = [{"tier": "gold", "orders": "3", "total": "-12.50"}, {"tier": None, "orders": "1", "total": None}]
    assert shop["outputs"] == sides.bob.json("jobs", "show", shop["job"])["outputs"] == {"spend": rows}
    assert " gold |      3 | -12.50\n" in sides.bob.cli("jobs", "show", shop["job"]).stdout
    again = ["run", files[0], "--peer", "alice", "--job", shop["job"], *files[2], "--output", tmp_path / "out.csv"]
    assert "had already run" in sides.bob.cli(*again).stderr
    assert (tmp_path / "out.csv").read_text() == "tier,orders,total\ngold,3,-12.50\n,1,\n"


def test_an_offer_bounds_the_callers_tables_and_survives_a_crash(fresh, files):
    club, shop = fresh.without_refills().start()
    serve = ["serve", files[0], "--peer", "bob", *files[1], "--max-jobs", 3]
    assert "--max-length orders=ROWS" in club.cli(*serve).stderr
    assert "--free is not for a query" in club.cli(*serve, "--free", "tier").stderr
    offer = club.json(*serve, "--max-length", "shop.orders=5")
    assert (offer["max_lengths"], offer["display_name"]) == ({"orders": 5}, "spend.sql")
    assert offer["leak_bound_bits"] == 3 * offer["leak_bound_bits_per_job"] > 3 * 8 * 21

    def ask(tables=(ORDERS,), **fields):
        return views_of(shop.run("shop", {}, tables=tables, **SPEND, **fields))

    assert ask() == SHOPS_VIEWS
    club.stop(signal.SIGKILL)
    club.start()
    fresh.await_link()
    one = table("orders", id=[9], email=["di"], total=[3])
    assert "orders is 6, and the offer allows at most 5" in failure(ask, [ORDERS, one])[2]
    assert "semi-honest jobs only" in failure(ask, security="malicious")[2]
    assert (ask([one]), ask([pb.Table(name="orders", rows=0)])) == ({"spend": [("blue", "1", "3.00")]}, {"spend": []})
    assert "3 jobs" in failure(ask)[2]
    answers = eventually(lambda: len(records := club.records(event="job")) == 3 and records)
    assert views_of(club.job(answers[0].job_id)) == CLUBS_VIEWS


def test_an_offer_prepares_its_tables_for_the_security_that_the_peer_needs(fresh):
    fresh.alice.configure_peer(min_security="covert")
    club, shop = fresh.without_refills().start()
    bounds = {"max_jobs": 5, "max_lengths": {"orders": 5}}
    assert "LIKE" in failure(club.serve, "club", {}, bounds, tables=[MEMBERS], **LIKE)[2]
    repeats = table("members", email=["ann", "ann"], tier=["a", "b"])
    assert "rows 1 and 2" in failure(club.serve, "club", {}, bounds, tables=[repeats], **SPEND)[2]
    free = bounds | {"free_inputs": ["tier"]}
    assert "no free inputs" in failure(club.serve, "club", {}, free, tables=[MEMBERS], **SPEND)[2]
    assert club.serve("club", {}, bounds, tables=[MEMBERS], **SPEND).security == "covert"
    for security in ("covert", "malicious"):
        assert views_of(shop.run("shop", {}, tables=[ORDERS], security=security, **SPEND)) == SHOPS_VIEWS


def test_an_offer_answers_a_small_job_whose_view_is_wider_than_the_largest_ones(fresh):
    query = source("""
        CREATE TABLE club.members (id integer, level smallint NOT NULL);
        CREATE TABLE shop.orders (id smallint);
        CREATE VIEW v AS SELECT max(m.id) FROM shop.orders o JOIN club.members m ON m.id = o.id AND o.id <= m.level;
        GRANT SELECT ON v TO club;""")
    club, shop = fresh.without_refills().start()
    shop.serve(
        "shop", {}, {"max_jobs": 1, "max_lengths": {"members": 4000}}, tables=[table("orders", id=range(50))], **query
    )
    members = table("members", id=range(30), level=[20] * 30)
    assert views_of(club.run("club", {}, tables=[members], **query)) == {"v": [("20",)]}
