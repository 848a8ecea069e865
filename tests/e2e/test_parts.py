"""One job in parts: two Dask clusters that share nothing, and three pairs of daemons."""

import concurrent.futures
import contextlib
import os
import random
import signal
import sqlite3
import unicodedata
from decimal import Decimal

import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import duet_client
from clients import client_of, program, run_both
from daemons import EXAMPLES, PATIENCE, eventually, new_id
from duet_client import Share
from duet_client.arrays import Packed
from duet_client.halves import Half
from duet_client.kinds import Kind
from duet_client.scale import ByKey, Daemon, run_in_parts
from duet_client.scale.attempts import run_until_both_succeed
from duet_client.scale.splitting import ROW, Column, forms_of_numbers, forms_of_texts, parts_of
from duet_client.scale.tasks import Layout, Plan, _inputs_of, draw_secret
from pairs import Pair

OVERLAP = EXAMPLES / "parts/overlap_each.duet", EXAMPLES / "parts/overlap_total.duet"
DOT = (
    program("input a.x: i64[n]; input b.y: i64[n]; input public.k: i64; output d = dot(a.x, b.y) * public.k to shares"),
    program("input shares.d: i64[parts]; input b.z: i64; output d = sum(shares.d) + b.z to a"),
)
SECRET = "a secret of both sides"


class Organisation:
    def __init__(self, cluster, sides):
        self.cluster, self.sides = cluster, sides
        self.daemons = [Daemon(side.folder / "duet.sock", side.peer) for side in sides]

    def start(self, frame, programs, party, **options):
        pool = concurrent.futures.ThreadPoolExecutor()
        options = {"daemons": self.daemons, "party": party, "timeout": PATIENCE} | options
        return pool.submit(run_in_parts, self.cluster, frame, *programs, **options)

    def jobs(self, run):
        found = []
        for side in self.sides:
            with client_of(side) as client:
                found += [client.get_job(job) for job in client.list_jobs(limit=None) if job.id.startswith(run)]
        return found


@pytest.fixture(scope="module")
def organisations():
    """The first has one thread in all, so it must not hold that while a part waits for the second."""
    with contextlib.ExitStack() as stack:
        pairs = [stack.enter_context(Pair()).without_refills().start() for _ in range(3)]
        made = []
        for workers, sides in zip((1, 2), zip(*pairs, strict=True), strict=True):
            local = distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                scheduler_port=0,
                dashboard_address=None,
                worker_dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=50,
            )
            cluster = distributed.Client(stack.enter_context(local), set_as_default=False)
            made.append(Organisation(stack.enter_context(cluster), sides))
        yield made


def overlap_tables(rows, seed=1):
    """With repeat customers, and addresses that differ in case and spaces. The last is pandas' own answer."""
    dice = np.random.default_rng(seed)
    viewers = pd.DataFrame({"email": [f"Straße{i}@example.org" for i in dice.permutation(2 * rows)[:rows]]})
    cents = dice.integers(1, 100_000, rows)
    sales = pd.DataFrame(
        {"email": [f" STRASSE{i}@example.org" for i in dice.integers(0, 2 * rows, rows)], "spend": cents / 100}
    )
    joined = pd.merge(
        *(each.assign(email=each.email.str.strip().map(str.casefold)) for each in (viewers, sales.assign(cents=cents)))
    )
    return viewers, sales, {"purchases": len(joined), "revenue": Decimal(int(joined.cents.sum())) / 100}


def start_overlap(organisations, viewers, sales, run, rows=None, **options):
    by = ByKey("email", SECRET, rows)
    frames = {"publisher": viewers, "shop": dd.from_pandas(sales, npartitions=5)}
    return [
        each.start(frames[party], OVERLAP, party, run=run, by=by, **options)
        for each, party in zip(organisations, frames, strict=True)
    ]


def test_the_overlap_is_that_of_a_join_and_no_parts_size_or_result_shows(organisations):
    seen = []
    for seed, rows in enumerate((2000, 700)):
        viewers, sales, expected = overlap_tables(rows, seed)
        run = new_id()
        ours, theirs = (each.result() for each in start_overlap(organisations, viewers, sales, run, 500, parts=7))
        assert (ours.outputs, theirs.outputs) == ({"purchases": expected["purchases"]}, expected)
        for each in organisations:
            parts = [job for job in each.jobs(run) if not job.id.endswith("total")]
            assert sorted(job.id for job in parts) == [f"{run}.{part}.0" for part in range(7)]
            assert all(isinstance(output, Share) for job in parts for output in job.outputs.values())
            # A part's revenue is far below 2^40, and its share is any 64 bits.
            assert sorted(job["revenue"].integers()[0] for job in parts)[2] > 2**40
            records = [
                record for side in each.sides for record in side.records(event="job") if record.job_id.startswith(run)
            ]
            assert {record.lengths for record in records} == {"n=500, m=500", "parts=7"}
            seen += [job.stats.and_gates for job in parts]
    assert len(set(seen)) == 1
    # Workers on several machines share no disk to shuffle through.
    tasks = str(organisations[1].cluster.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes)))
    assert ("taskshuffle" in tasks.lower(), "disk" in tasks.lower()) == (True, False)


def test_it_survives_a_killed_daemon_and_a_killed_worker_and_a_second_call_runs_nothing(organisations):
    viewers, sales, expected = overlap_tables(24_000)
    calls = start_overlap(organisations, viewers, sales, run := new_id(), parts=9)
    publisher, shop = organisations
    victim = publisher.sides[1]

    def is_frozen_midway():
        victim.process.send_signal(signal.SIGSTOP)
        with client_of(shop.sides[1]) as client:
            found = [
                job
                for job in client.list_jobs()
                if job.id.startswith(run) and job.state == "RUNNING" and job.progress < 0.7
            ]
        return found or victim.process.send_signal(signal.SIGCONT)

    (interrupted,) = eventually(is_frozen_midway)
    victim.stop(signal.SIGKILL)
    busy = eventually(
        lambda: [worker for worker, keys in shop.cluster.processing().items() if "duet-part" in str(keys)]
    )[0]
    os.kill(shop.cluster.run(os.getpid, workers=[busy])[busy], signal.SIGKILL)
    victim.start()
    assert calls[1].result().outputs == expected
    assert calls[0].result()["purchases"] == expected["purchases"]
    succeeded = [sorted(job.id for job in each.jobs(run) if job.state == "SUCCEEDED") for each in organisations]
    assert succeeded[0] == succeeded[1]
    assert len(succeeded[0]) == 10
    assert interrupted.id.removesuffix(".0") + ".1" in succeeded[0]

    before = len(shop.jobs(run))
    again = shop.start(sales, OVERLAP, "shop", run=run, by=ByKey("email", SECRET), parts=9)
    assert (again.result().outputs, len(shop.jobs(run))) == (expected, before)


def start_dot(organisations, rows, parts, **bobs):
    x, y = (np.random.default_rng(seed).integers(-1000, 1000, rows) for seed in (1, 2))
    common = {"run": new_id(), "parts": parts, "inputs": {"k": 2}}
    ours = organisations[0].start(pd.DataFrame({"x": x}, index=-np.arange(rows)), DOT, "a", **common)
    frame = dd.from_pandas(pd.DataFrame({"y": y, "other": "no"}), npartitions=3)
    return ours, organisations[1].start(frame, DOT, "b", **common | {"total_inputs": {"z": 5}} | bobs), 2 * x @ y + 5


@pytest.mark.parametrize(("rows", "parts"), [(1001, 5), (2, 4), (0, 1)])
def test_ranges_of_rows_line_up(organisations, rows, parts):
    ours, theirs, expected = start_dot(organisations, rows, parts)
    assert (ours.result()["d"], theirs.result().outputs) == (expected, {})


def test_two_sides_that_split_differently_both_fail(organisations):
    for call in start_dot(organisations, 100, 4, attempts=2)[:2]:
        with pytest.raises(duet_client.TermsMismatchError, match=r"4 parts, 3 pairs, 2 attempts"):
            call.result()
    viewers, sales, _ = overlap_tables(10)
    ours = organisations[0].start(
        viewers, OVERLAP, "publisher", run=(run := new_id()), parts=1, by=ByKey("email", SECRET)
    )
    theirs = organisations[1].start(sales, OVERLAP, "shop", run=run, parts=1, by=ByKey("email", SECRET + "!"))
    for error in (ours.exception(), theirs.exception()):
        assert (type(error), SECRET in str(error)) == (duet_client.TermsMismatchError, False)


def test_what_cannot_work_is_refused_before_any_job(organisations, tmp_path):
    def shrink(rows):
        (tmp_path / os.urandom(8).hex()).touch()
        return rows[len(os.listdir(tmp_path)) :]

    _, sales, _ = overlap_tables(300)
    shrinking = dd.from_pandas(sales, 1).map_partitions(shrink, meta=sales[:0])
    with_total = pd.concat([sales, pd.DataFrame({"email": "", "spend": round(sales.spend.sum(), 2)}, ["Total"])])
    by, shop, run = ByKey("email", SECRET), organisations[1], new_id()
    revealing = duet_client.Source(OVERLAP[0].read_text().replace("(saw_advert) to shares", "(saw_advert) to shop"))
    narrow = duet_client.Source(OVERLAP[1].read_text().replace("u64[parts]", "u32[parts]"))
    for frame, programs, options, cause in (
        (sales, (revealing, OVERLAP[1]), {}, "would reveal each part's purchases"),
        (sales, (OVERLAP[0], narrow), {}, "must take shares.revenue as an array of u64"),
        (sales.assign(email="same"), OVERLAP, {}, "a part has 300 rows"),
        (sales.assign(email=sales.email.where(sales.index != 7)), OVERLAP, {}, "email.* at index 7 is missing"),
        (sales.assign(spend=sales.spend.where(sales.index != 7)), OVERLAP, {}, "spend.* at index 7 is missing"),
        (sales, OVERLAP, {"by": ByKey("email", SECRET, real="valid")}, "needs `input shop.valid"),
        (sales, OVERLAP, {"by": ByKey("name", SECRET)}, "the key 'name'"),
        (sales.rename(columns=str.upper), OVERLAP, {}, "no column"),
        (sales, OVERLAP, {"daemons": [Daemon(shop.daemons[0].address, "eve")]}, "no peer 'eve'"),
        (
            dd.from_pandas(sales.assign(spend=sales.spend.where(sales.index != 250, -1)), 3),
            OVERLAP,
            {},
            "index 250 does not",
        ),
        (sales, OVERLAP, {"by": ByKey("spend", SECRET)}, "joins on 'email', so parts by 'spend' would lose matches"),
        (sales.assign(email=sales.email.where(sales.index != 9, "#N/A")), OVERLAP, {}, "email at index 9"),
        (pd.concat([sales, sales.spend], axis=1), OVERLAP, {}, "the columns 'spend' and 'spend'"),
        (with_total, OVERLAP, {}, "spend at index 300 looks like a total"),
        (sales, OVERLAP, {"as_written": ["mail"]}, "'mail' is no input of shop's in either"),
        (sales[["email"]], OVERLAP, {"inputs": {"spend": [1] * 50}}, "spend has a value for each row of the frame"),
        (pa.table({"email": ["a"]}), OVERLAP, {}, "the frame is an Arrow table"),
        ("sales.parquet", OVERLAP, {}, "the frame is the path of a Parquet file"),
        (sales, OVERLAP, {"by": "email"}, "is a ByKey"),
        (sales.assign(real=True), OVERLAP, {}, "no such column"),
        (shrinking, OVERLAP, {}, "must not change"),
        (sales, OVERLAP, {"parts": 0}, "parts"),
    ):
        with pytest.raises(duet_client.BadInputError, match=cause):
            shop.start(frame, programs, "shop", **{"run": run, "parts": 6, "by": by} | options).result()
    assert shop.jobs(run) == []


COUNT = program("input shares.c: u32[parts]; output c = sum(shares.c) to a, b")
KEYS = """input a.id: u32[n]; input a.other: u32[n]; input a.real: bool[n]
    input b.id: u32[m]; input b.other: u32[m]; input b.real: bool[m]
"""
JOIN = KEYS + "let found, real = lookup(a.id, b.id, b.real); output c = count(real and a.real) to shares"


def keyed_frames():
    """100 of a's ids are b's too."""
    return [
        pd.DataFrame({"id": ids, "other": ids[::-1] * step})
        for ids, step in ((np.arange(150), 3), (np.arange(50, 250), 7))
    ]


def start_count(organisations, each, ours=None, theirs=None, frames=None):
    common = {"run": new_id(), "parts": 4}
    return [
        side.start(frame, (program(each), COUNT), party, **common | (own or {}))
        for side, frame, party, own in zip(organisations, frames or keyed_frames(), "ab", (ours, theirs), strict=True)
    ]


@pytest.mark.parametrize(
    ("ours", "theirs"), [(None, ByKey(rows=200)), (ByKey(secret=SECRET), ByKey("b.id", SECRET))], ids=["drawn", "given"]
)
def test_the_key_is_the_one_that_the_program_joins_on(organisations, ours, theirs):
    calls = start_count(organisations, JOIN, {"by": ours}, {"by": theirs})
    first = [call.result() for call in calls]
    assert [job["c"] for job in first] == [100, 100]
    run = first[0].id.removesuffix(".total")
    before = len(organisations[0].jobs(run))
    again = organisations[0].start(keyed_frames()[0], (program(JOIN), COUNT), "a", run=run, parts=4, by=ours)
    assert (again.result()["c"], len(organisations[0].jobs(run))) == (100, before)


def test_a_drawn_secret_is_the_same_on_both_sides_and_new_for_each_run(organisations):
    def draw(run):
        plans = [Plan(run, "", each.daemons, COUNT, COUNT, {}, {}, 1, {"timeout": PATIENCE}) for each in organisations]
        calls = [organisations[side].cluster.submit(draw_secret, plans[side], side, "2 parts") for side in (0, 1)]
        return [call.result() for call in calls]

    first, second = draw(new_id()), draw(new_id())
    assert first[0] == first[1] != second[0] == second[1]
    assert len(set(first[0])) > 8


def test_a_side_that_draws_its_secret_and_one_that_has_its_own_both_fail(organisations):
    ours, theirs = (call.exception() for call in start_count(organisations, JOIN, None, {"by": ByKey("id", SECRET)}))
    assert (type(ours), type(theirs)) == (duet_client.TermsMismatchError,) * 2
    assert "give no secret too" in str(ours)


def test_a_client_that_splits_by_the_first_rule_gets_a_mismatch(organisations):
    viewers, _, _ = overlap_tables(10)
    by, run = ByKey("email", SECRET), new_id()
    ours = organisations[0].start(viewers, OVERLAP, "publisher", run=run, parts=1, by=by)
    context = f"1 parts, 3 pairs, 3 attempts, by text format caseless under key {by.hasher(b'duet key 1').hexdigest()}"
    side, rows = organisations[1].sides[0], {"email": ["a"], "spend": [1], "real": [True]}
    with client_of(side) as older, pytest.raises(duet_client.TermsMismatchError, match="rule 2"):
        older.run(OVERLAP[0], rows, peer=side.peer, party="shop", job=f"{run}.0.0", context=context)
    assert isinstance(ours.exception(), duet_client.TermsMismatchError)


@pytest.mark.parametrize(
    ("each", "by", "cause"),
    [
        (JOIN, ByKey("other", SECRET), "joins on 'id', so parts by 'other' would lose matches"),
        (
            "input a.id: u32[n]; input b.id: u32[m]; output c = count(lookup(a.id, b.id)) to shares",
            None,
            r"by the key 'id', and padded; .* needs `input [ab].real: bool\[[nm]\]`",
        ),
        (JOIN.replace("(a.id,", "(a.id + 1,"), None, "line 4 joins on keys that it computes"),
        (JOIN.replace("(real and", "(lookup(a.other, b.other) and"), None, r"parts by a.\w+, and also by a.\w+"),
        (KEYS + "input public.k: u32; output c = lookup(public.k, b.id) as u32 to shares", None, "the same keys"),
        (KEYS + "let s = sort(b.id); output c = count(a.id == s[0]) to shares", None, r"within_parts=\[4\]"),
        (JOIN.replace("[m]", "[n]"), None, "needs parts by a key, but .* by position"),
        (KEYS.replace("[m]", "[n]") + "output c = count(a.id == b.id) to shares", ByKey("id", SECRET), "by position"),
        (KEYS + "output c = count(a.real) + count(b.real) to shares", None, "only parts by a key"),
    ],
)
def test_both_sides_refuse_a_split_that_would_give_a_wrong_answer(organisations, each, by, cause):
    for call in start_count(organisations, each, {"by": by}, {"by": by}):
        with pytest.raises(duet_client.BadInputError, match=cause):
            call.result()


def test_a_table_that_every_part_has_whole_suits_any_split(organisations):
    each = """input a.id: u32[n]; input b.other: u32[m]; input b.wanted: u32[k]
        output c = count(lookup(a.id, b.wanted)) + count(b.other > 1000) to shares"""
    calls = start_count(organisations, each, None, {"inputs": {"wanted": [3, 149, 500]}})
    assert [call.result()["c"] for call in calls] == [2 + 107] * 2


def test_a_side_that_cannot_tell_which_table_the_partner_splits_never_gets_a_wrong_answer(organisations):
    each = JOIN.replace("let found", "input b.barred: u32[k]; let found").replace(
        "(real and", "(not lookup(a.other, b.barred) and real and"
    )
    theirs = {"by": ByKey(secret=SECRET), "inputs": {"barred": [0, 3]}}
    right = start_count(organisations, each, {"by": ByKey("id", SECRET)}, theirs)
    assert [call.result()["c"] for call in right] == [98, 98]
    wrong = start_count(organisations, each, {"by": ByKey("other", SECRET)}, theirs)
    assert [type(call.exception()) for call in wrong] == [duet_client.TermsMismatchError] * 2


def test_a_line_may_be_meant_for_one_parts_rows(organisations):
    each = """input a.id: u32[n]; input b.id: u32[m]
        let ours = sort(a.id); let theirs = sort(b.id)
        output c = sum(ours) + sum(theirs) to shares"""
    calls = start_count(organisations, each, {"within_parts": [3]}, {"within_parts": [3]})
    assert [call.result()["c"] for call in calls] == [sum(frame.id.sum() for frame in keyed_frames())] * 2


def test_texts_are_split_as_the_daemon_compares_them(organisations):
    each = JOIN.replace("id: u32[n]", "id: text[n] format caseless").replace(
        "id: u32[m]", "id: text[m] format caseless"
    )
    # Full-width letters, and a letter of Unicode 15 that Python 3.11 does not know, which folds to a Cyrillic one.
    ours = [f"\uff25\uff35\uff32 \U0001e030{row}" for row in range(40)]
    theirs = [f"eur \u0430{row}" for row in range(40)]
    frames = [pd.DataFrame({"id": [*ids, "7.0", "NULL"], "other": 0}) for ids in (ours, theirs)]
    meant = {"as_written": ["id"]}, {"as_written": "b.id"}
    assert [call.result()["c"] for call in start_count(organisations, each, *meant, frames)] == [42, 42]


def counted(organisations, each, frames, **options):
    ours, theirs = (call.result()["c"] for call in start_count(organisations, each, options, options, frames))
    assert ours == theirs
    return ours


@pytest.mark.parametrize("parts", [1, 4])
def test_padding_neither_repeats_a_key_of_its_table_nor_adds_to_a_sum(organisations, parts):
    """The type's greatest values are keys too, and only `a` has the very greatest."""
    each = JOIN.replace("u32[", "u8[").replace("a.real) to", "a.real) + sum(b.other as u32) to")
    frames = [pd.DataFrame({"id": ids, "other": 1}) for ids in (range(256), [0, 1, 253, 254])]
    assert counted(organisations, each, frames, parts=parts, by=ByKey(rows=300)) == 4 + 4


def test_no_real_row_finds_the_key_that_padding_takes_in_place_of_zero():
    column, key = Column(Kind.of("u8"), is_key_of_table=True), ByKey("id", SECRET)
    home = parts_of(forms_of_numbers(Packed.of_integers(range(256))), key, 2)
    for part in (0, 1):
        layout, table = Layout(2, {"id": column}, key, 3, 0, ()), pd.DataFrame({"id": [0], ROW: 0})
        keys = _inputs_of(Plan("", "b", [], COUNT, COUNT, {}, {}, 1, {}), layout, part, table)["id"].integers()
        assert (keys[0], home[keys[1]] != part, keys[2]) == (0, True, keys[1])


@pytest.mark.parametrize(("ours", "theirs"), [("u32", "u32"), ("text", "text(3)")])
def test_missing_keys_match_nothing_and_spread_over_the_parts(organisations, ours, theirs):
    """They are three rows in four, which no one part has room for."""
    each = f"""input a.id: optional {ours}[n]; input a.real: bool[n]
        input b.id: optional {theirs}[m]; input b.age: optional u8[m]; input b.real: bool[m]
        let found, age = lookup(a.id, b.id, b.age)
        output c = count(found) * 1_000_000 + count(present(age)) * 1000 + count(present(b.age)) to shares"""
    ids = [[str(row // 4), None, "", "NULL"][row % 4] for row in range(800)]
    frames = [pd.DataFrame({"id": ids[:400]}), pd.DataFrame({"id": ids, "age": [None, 1, 2, 3, 4] * 160})]
    assert counted(organisations, each, frames, nulls={"id": ["NULL"]}) == 100_080_640


def test_short_texts_and_timestamps_are_keys_and_padding_is_no_null_word(organisations):
    each = """input a.id: text(1)[n]; input a.at: i64[n] format timestamptz; input a.real: bool[n]
        input b.id: text(1)[m]; input b.at: i64[m] format timestamptz; input b.real: bool[m]
        let found, real = lookup((a.id, a.at), (b.id, b.at), b.real)
        output c = count(real and a.real) to shares"""
    times = pd.to_datetime([0, 1, 2] * 4, unit="s", utc=True)
    ours = pd.DataFrame({"id": list("pppqqqrrrsss"), "at": times})
    frames = [ours, ours.assign(at=times.tz_convert("Asia/Tokyo"))[2:]]
    by_time = each.replace("(a.id, a.at), (b.id, b.at)", "(a.at, a.id), (b.at, b.id)")
    for source in (each, by_time):
        assert counted(organisations, source, frames, nulls=["0", "false"], by=ByKey(rows=20)) == 10


FIRST = KEYS + "let f, v = lookup_first(a.id, b.id, b.other); output c = sum(select(a.real, v, 0)) to shares"


def test_lookup_first_takes_the_frames_first_row_of_each_key(organisations):
    table = pd.DataFrame({"id": np.arange(200) % 40, "other": np.arange(200)[::-1]}, np.arange(200)[::-1])
    frames = [keyed_frames()[0], dd.from_pandas(table, 7, sort=False)]
    assert counted(organisations, FIRST, frames, by=ByKey(rows=200)) == sum(range(160, 200))


def test_what_the_daemon_refuses_of_one_part_stops_all_and_names_the_frames_rows(organisations):
    table, shop, run = keyed_frames()[1], organisations[1], new_id()
    lookup = FIRST.replace("lookup_first", "lookup")
    named = JOIN.replace("b.other: u32", "b.other: text(2)")
    full = JOIN.replace("id: u32", "id: u1")
    for each, frame, options, cause in (
        (
            lookup,
            table.assign(id=table.id.replace(240, 57)),
            {},
            r":4: the frame's rows at the indexes 7 and 190 .* b.id",
        ),
        (named, table.assign(other=["abc" if row == 123 else "ab" for row in range(200)]), {}, "at index 123 has more"),
        (full, table[:2].assign(id=[0, 1]), {"parts": 1}, "the padding of a part has a key in b.id .* optional"),
        (lookup, table, {"nulls": {"mail": []}}, "nulls: 'mail' is no input of b's in either"),
    ):
        options = {"run": run, "parts": 6, "by": ByKey(secret=SECRET, rows=200)} | options
        with pytest.raises(duet_client.BadInputError, match=cause):
            shop.start(frame, (program(each), COUNT), "b", **options).result()
    assert shop.jobs(run) == []


def test_a_mark_in_one_part_fails_the_last_job_and_the_partner_sees_nothing_of_it(organisations):
    total = program("input shares.c: u32[parts]; output c = sum(shares.c) to b; output k = parts as u8 to a")
    guarded = KEYS + "output c = sum(select(b.real, 100 / b.other, 0)) + count(lookup(a.id, b.id) and false) to shares"
    unguarded = guarded.replace("select(b.real, 100 / b.other, 0)", "100 / b.other")
    seen = []
    for each, last in ((guarded, 50), (guarded, 0), (unguarded, 50)):
        frames, run = (keyed_frames()[0], keyed_frames()[1].assign(other=[100] * 199 + [last])), new_id()
        ours, theirs = (
            side.start(frame, (program(each), total), party, run=run, parts=4, by=ByKey(secret=SECRET))
            for side, frame, party in zip(organisations, frames, "ab", strict=True)
        )
        assert ours.result().outputs == {"k": 4}
        if seen:
            with pytest.raises(duet_client.DivisionByZeroError, match=r"select\(b.real") as raised:
                theirs.result()
            assert raised.value.job == f"{run}.total"
        else:
            assert theirs.result()["c"] == 201
        with client_of(organisations[0].sides[0]) as client:
            at_peer = client.state_at_peer(f"{run}.total")
        seen.append((at_peer, sorted((job.id.removeprefix(run), job.state) for job in organisations[0].jobs(run))))
    assert seen == [("SUCCEEDED", [(id_, "SUCCEEDED") for id_ in (".0.0", ".1.0", ".2.0", ".3.0", ".total")])] * 3


def start_attempts(pool, side, party, run, attempts):
    def attempt():
        with client_of(side, patience=PATIENCE) as client:
            half = Half(client.store(DOT[0]), side.peer, party, {})
            client.carry_out(half.add({"x" if party == "a" else "y": [3], "k": 1}))
            half.spec.job_id = run
            return client.carry_out(run_until_both_succeed(client.session, half, attempts))

    return pool.submit(attempt)


def fail_at(side, job_id):
    """As if it had been killed in the job's last step."""
    side.stop()
    with contextlib.closing(sqlite3.connect(side.folder / "state/duet.db")) as database, database:
        database.execute("UPDATE jobs SET state = 'RUNNING' WHERE id = ?", (job_id,))
    side.start()


def test_an_attempt_that_succeeded_on_one_side_only_is_repeated_on_both_a_bounded_number_of_times(fresh):
    def both(attempts):
        return [start_attempts(pool, side, party, "r", attempts) for side, party in zip(fresh, "ab", strict=True)]

    fresh.start()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        for attempt, side in enumerate(fresh):
            ours, theirs = (call.result() for call in both(2))
            assert (ours.id, theirs.id, duet_client.combine(ours["d"], theirs["d"])) == (
                f"r.{attempt}",
                f"r.{attempt}",
                9,
            )
            fail_at(side, ours.id)
        assert ["failed 2 times" in str(call.exception()) for call in both(2)] == [True, True]
    assert len(fresh.alice.records(event="job")) <= 3


def parts_of_texts(pair, texts, format_, parts):
    column = Column(Kind.of("text", format_), as_written=True)
    with client_of(pair.alice) as alice:
        forms = alice.carry_out(forms_of_texts(alice.session, "x", column, texts))
    return parts_of(forms, ByKey("x", SECRET), parts)


def test_texts_that_the_daemon_takes_as_equal_are_in_one_part(pair):
    dice = random.Random(1)
    letters = "aAßẞﬁİ\u0131ΣςǅÅÅe\u0301\u0323\u0345ᾳ한\x1c"
    spaces = [chr(point) for point in range(0x3001) if chr(point).isspace()] + ["\u200b", "\ufeff"]
    texts = ["".join(dice.choices(letters, k=3)) for _ in range(5000)]
    changes = (
        str.upper,
        str.lower,
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: dice.choice(spaces) + text + dice.choice(spaces),
    )
    others = [dice.choice(changes)(text) for text in texts]
    for format_ in ("", "caseless"):
        suffix = f" format {format_}" if format_ else ""
        source = program(f"input a.x: text[n]{suffix}; input a.y: text[n]{suffix}; output same = a.x == a.y to a")
        same = run_both(pair, source, {"x": texts, "y": others}, as_written=["x", "y"])[0]["same"]
        parts = [parts_of_texts(pair, each, format_, 2**40) for each in (texts, others)]
        assert 1500 < same.sum() < 5000
        assert ((parts[0] == parts[1]) == same).all()


def test_the_hash_that_picks_a_part_never_changes(pair):
    """The two sides may have different releases of the client."""
    by, parts = ByKey("x", SECRET), 1000
    numbers = Packed.of_integers([0, -5, 2**70])
    assert list(parts_of_texts(pair, [" Straße"], "caseless", parts)) == [536]
    assert list(parts_of(forms_of_numbers(numbers), by, parts)) == [772, 963, 262]
    assert [by.padded_rows(total, parts) for total in (10, 10**9)] == [10, 1_008_346]


def test_a_job_that_succeeded_here_is_never_unstarted_at_the_peer(pair):
    """The first party needs no message for its share, so it can end before the other has begun."""
    source = program("output zero = 0 as u8 to shares")

    def half(client, peer, party, job_id):
        return client.state_at_peer(client.run(source, {}, peer=peer, party=party, job=job_id))

    with client_of(pair.alice) as alice, client_of(pair.bob) as bob, concurrent.futures.ThreadPoolExecutor(2) as sides:
        for parties in ["ab", "ba"] * 150:
            states = sides.map(half, (alice, bob), ("bob", "alice"), parties, [new_id()] * 2)
            assert set(states) <= {"RUNNING", "SUCCEEDED"}
