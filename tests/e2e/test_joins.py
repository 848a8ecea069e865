"""Lookups, sorts and shuffles that are large enough to run by messages, between two real daemons."""

import json
import random

import pytest

from daemons import duet, eventually, new_id, numbers, packed
from pairs import Pair
from stubs import pb

TABLES = """parties a, b
input a.key: u64[n]
input a.x: u32[n]
input b.key: u64[m]
input b.y: u32[m]
let found, y = lookup_first(a.key, b.key, b.y)
"""
SUMS = "output hits = count(found) to a\noutput total = dot(a.x as u80, y as u80) to a"
BY_ROW = "output y to a\noutput over = count(found and y > a.x) to a"


def tables(seed, n, m, spread):
    """Both sides' inputs, and each of the first side's rows as (x, y or None). Keys lie below `spread`."""
    dice = random.Random(seed)
    keys, table = ([dice.randrange(spread) * 0x9E3779B9 for _ in range(rows)] for rows in (n, m))
    x, y = ([dice.getrandbits(32) for _ in range(rows)] for rows in (n, m))
    first = dict(reversed(list(zip(table, y, strict=True))))
    inputs = {"key": packed(keys, 8), "x": packed(x, 4)}, {"key": packed(table, 8), "y": packed(y, 4)}
    return inputs, [(own, first.get(key)) for key, own in zip(keys, x, strict=True)]


def run(pair, body, inputs, **fields):
    job, _ = pair.run(*inputs, parties="ab", duet=pb.ProgramSource(text=body.encode()), **fields)
    return job, {name: numbers(value) for name, value in job.outputs.items()}


def traffic(job):
    return job.stats.bytes_sent + job.stats.bytes_received


def right_sums(rows):
    return {"hits": sum(y is not None for _, y in rows), "total": sum(x * (y or 0) for x, y in rows)}


@pytest.fixture(scope="module")
def empty_pools():
    with Pair() as pair:
        yield pair.without_refills().start()


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize(
    ("n", "m", "spread"), [(20_000, 20_000, 30_000), (50, 40_000, 60_000), (40_000, 200, 300), (5000, 5000, 1)]
)
def test_a_join_agrees_with_a_plain_one(empty_pools, n, m, spread, swap):
    inputs, rows = tables(n + m, n, m, spread)
    assert run(empty_pools, TABLES + SUMS, inputs, swap=swap)[1] == right_sums(rows)
    over = sum(y is not None and y > x for x, y in rows)
    assert run(empty_pools, TABLES + BY_ROW, inputs, swap=swap)[1] == {"y": [y or 0 for _, y in rows], "over": over}


def test_a_joins_traffic_follows_the_lengths_alone(empty_pools):
    # Ferret's rounds and free lanes do not line up with jobs, so only another source has the same bytes each time.
    with Pair() as pair:
        for side in pair:
            side.configure_peer(ot="softspoken")
        pair.without_refills().start()
        jobs = []
        for spread in (1, 3000, 10**9):
            inputs, rows = tables(spread, 3000, 3000, spread)
            job, outputs = run(pair, TABLES + SUMS, inputs)
            assert outputs == right_sums(rows)
            jobs.append(job)
        assert len({job.stats.bytes_sent for job in jobs}) == len({job.stats.bytes_received for job in jobs}) == 1
    inputs, _ = tables(1, 100_000, 100_000, 200_000)
    assert traffic(run(empty_pools, TABLES + "output hits = count(found) to a", inputs)[0]) < 200 * 100_000


def test_a_join_takes_its_voles_from_their_pool():
    inputs, rows = tables(2, 10_000, 10_000, 15_000)
    with Pair() as pair:
        pair.without_refills().start().alice.fill("vole-receive", 50_000)
        before = eventually(lambda: pair.bob.levels()["vole-send"])
        assert run(pair, TABLES + SUMS, inputs)[1] == right_sums(rows)
        assert 13_000 <= before - pair.bob.levels()["vole-send"] < 14_000


def test_a_shuffle_and_a_sort_move_shared_rows_whole(empty_pools):
    dice = random.Random(3)
    keys, x, y = ([dice.getrandbits(bits) for _ in range(30_000)] for bits in (8, 64, 64))
    body = """parties a, b
    input a.key: u8[n]; input a.x: u64[n]; input b.y: u64[n]
    let key, by_key = sort(a.key, a.x ^ b.y)
    let mixed, row = shuffle(a.x ^ b.y, iota(n))
    output by_key to a; output mixed to a; output row to a
    """
    job, outputs = run(empty_pools, body, ({"key": packed(keys, 1), "x": packed(x, 8)}, {"y": packed(y, 8)}))
    shared = [a ^ b for a, b in zip(x, y, strict=True)]
    assert outputs["by_key"] == [shared[row] for row in sorted(range(len(keys)), key=keys.__getitem__)]
    assert outputs["mixed"] == [shared[row] for row in outputs["row"]]
    assert outputs["row"] != sorted(outputs["row"]) == list(range(len(keys)))
    assert job.stats.and_gates == 0


def test_a_join_that_is_cancelled_halfway_leaves_both_daemons_working(empty_pools):
    inputs, _ = tables(4, 200_000, 100_000, 300_000)
    job_id = new_id()
    for side, party, own in zip(empty_pools, "ab", inputs, strict=True):
        side.submit(job_id, party, own, duet=pb.ProgramSource(text=(TABLES + BY_ROW).encode()))
    eventually(lambda: empty_pools.alice.job(job_id).state >= pb.Job.RUNNING)
    empty_pools.alice.jobs.CancelJob(pb.CancelJobRequest(name=empty_pools.alice.job_name(job_id)))
    assert {side.ended(job_id).state for side in empty_pools} == {pb.Job.CANCELLED}
    inputs, rows = tables(5, 3000, 3000, 4000)
    assert run(empty_pools, TABLES + SUMS, inputs)[1] == right_sums(rows)


def test_inspect_shows_the_match_and_prices_ten_million_rows(tmp_path):
    program = tmp_path / "join.duet"
    program.write_text(TABLES + SUMS)
    plan = duet("inspect", program, "--length=n=100k,m=100k", "--protocol=additive", "--plan").stdout
    assert "100,000 keys against 100,000 rows, in 130,045 bins" in plan
    priced = json.loads(duet("inspect", program, "--length=n=10M,m=10M", "--json").stdout)
    (chosen,) = (each for each in priced["protocols"] if each["protocol"] == priced["auto"])
    assert chosen["memory"] < 1.8 * 2**30
