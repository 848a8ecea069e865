"""Calls to an offer of a large table, which go through its index."""

import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from clients import client_of, program
from daemons import duet, eventually, new_id
from duet_client import Source
from pairs import Pair
from relay import Relay

ROWS = 20_000
BALANCES = program(
    "input a.key: u64[n]\ninput b.key: u64[m]\ninput b.value: u64[m]\n"
    "let found, value = lookup(a.key, b.key, b.value)\noutput found to a\noutput value to a"
)
BOUNDS = {"max_jobs": 10**6, "max_lengths": {"n": 5000}}
ONE_KEY_BYTES = 250_000


def serve(pair, version=0, rows=ROWS, **options):
    """Key 3i has the value 10i and the version."""
    table = {"key": range(0, 3 * rows, 3), "value": range(version, 10 * rows, 10)}
    with client_of(pair.bob) as bob:
        return bob.serve(
            BALANCES, {name: list(rows) for name, rows in table.items()}, peer="alice", party="b", **BOUNDS | options
        )


def call(pair, keys=(3,), **options):
    with client_of(pair.alice) as alice:
        return alice.run(BALANCES, {"key": list(keys)}, peer="bob", party="a", **options)


def traffic(job):
    return job.stats.bytes_sent + job.stats.bytes_received


def fetched(pair):
    return pair.alice.json("offers").get("fetched_indexes", [])


def own(pair):
    return [index for offer in pair.bob.json("offers")["offers"] for index in offer.get("indexes", [])]


def files_of(side):
    return sorted(path for path in (side.folder / "state/indexes").glob("*/*/*"))


def received(side):
    return side.counter("link_received_bytes")


def restart(pair):
    for side in pair:
        side.stop()
    pair.start()


@pytest.fixture(scope="module")
def served():
    with Pair() as daemons:
        yield daemons.start()


@pytest.fixture
def quiet(fresh):
    return fresh.without_refills().start()


@pytest.mark.parametrize("security", ["semi-honest", "malicious"])
@pytest.mark.parametrize("size", [0, 1, 8, 9, 24, 100])
def test_hits_and_misses_agree_with_a_plain_model(served, size, security):
    dice = random.Random(size)
    table = {(f"{dice.getrandbits(40):x}z", dice.randrange(3)): dice.getrandbits(8 * size) for _ in range(ROWS)}
    asked = [*dice.sample(sorted(table), 2), (next(iter(table))[0], 3), ("absent", 0)][:: 1 if size < 100 else 3]
    source = program(
        "input a.name: text[n]\ninput a.branch: u8[n]\ninput b.name: text[m]\ninput b.branch: u8[m]\n"
        + (
            f"input b.value: u{8 * size}[m]\n"
            "let found, value = lookup((a.name, a.branch), (b.name, b.branch), b.value)\noutput value to a\n"
            if size
            else "let found = lookup((a.name, a.branch), (b.name, b.branch))\n"
        )
        + "output found to a"
    )

    def columns(keys):
        return {"name": [name for name, _ in keys], "branch": [branch for _, branch in keys]}

    with client_of(served.alice) as alice, client_of(served.bob) as bob:
        values = {"value": list(table.values())} if size else {}
        offer = bob.serve(source, columns(table) | values, peer="alice", party="b", security=security, **BOUNDS)
        assert [(index.state, index.rows, index.security) for index in offer.indexes] == [("ready", ROWS, security)]
        job = alice.run(source, columns(asked[: 1 if size > 8 else None]), peer="bob", party="a", security=security)
        misses = alice.run(source, columns(asked[-1:]), peer="bob", party="a", security=security)
    hits = asked[: 1 if size > 8 else None]
    assert [*job["found"], *misses["found"]] == [key in table for key in [*hits, asked[-1]]]
    if size:
        assert [int(value) for value in (*job["value"], *misses["value"])] == [
            table.get(key, 0) for key in [*hits, asked[-1]]
        ]
    if size <= 24 or security == "malicious":
        assert misses.stats.and_gates < 80_000
        assert offer.indexes[0].index_id in [index["index"] for index in fetched(served)]


PAYEES = """
CREATE SCHEMA payer; CREATE SCHEMA bank;
CREATE TABLE payer.payments (invoice integer PRIMARY KEY, code varchar(8), account bigint NOT NULL,
  holder text NOT NULL);
CREATE TABLE bank.accounts (code varchar(8), account bigint, holder text NOT NULL, risk numeric(3, 1),
  PRIMARY KEY (code, account));
CREATE VIEW v AS {};
GRANT SELECT ON v TO payer;
"""
BOTH = "payer.payments p {} JOIN bank.accounts a USING (code, account)"
QUERIES = {
    f"SELECT invoice, a.holder = p.holder, risk FROM {BOTH.format('LEFT')} ORDER BY 1": [
        [1, True, "0.7"],
        [2, False, None],
        [3, None, None],
        [4, None, None],
    ],
    f"SELECT invoice FROM {BOTH.format('')} WHERE risk < 5 ORDER BY 1": [[1]],
    f"SELECT count(*), sum(risk) FROM {BOTH.format('')}": [[2, "0.7"]],
    "SELECT invoice FROM payer.payments WHERE account NOT IN (SELECT account FROM bank.accounts) ORDER BY 1": [[3]],
}


@pytest.mark.parametrize("security", ["semi-honest", "malicious"])
@pytest.mark.parametrize("select", QUERIES)
def test_a_query_goes_through_an_index(served, select, security):
    query = Source(PAYEES.format(select.replace("a.holder = p.holder", "a.holder = p.holder AS same")), "q.sql")
    numbers = range(50_000)
    accounts = {
        "code": [f"c{number % 3}" for number in numbers],
        "account": list(numbers),
        "holder": [f"holder {number}" for number in numbers],
        "risk": [None if number % 2 == 0 else f"{number % 100 / 10}" for number in numbers],
    }
    payments = {
        "invoice": [1, 2, 3, 4],
        "code": ["c1", "c2", "c0", None],
        "account": [7, 8, -3, 9],
        "holder": ["holder 7"] * 4,
    }
    common = {"security": security}
    with client_of(served.alice) as alice, client_of(served.bob) as bob:
        bounds = {"max_jobs": 10, "max_lengths": {"payments": 10}}
        bob.serve(query, tables={"accounts": accounts}, peer="alice", party="bank", **bounds, **common)
        for rows in (4, 1):
            few = pd.DataFrame(payments).head(rows)
            job = alice.run(query, tables={"payments": few}, peer="bob", party="payer", **common)
            assert job.stats.and_gates < 25_000 * rows
            shown = [[None if pd.isna(cell) else str(cell) for cell in row] for row in job["v"].itertuples(index=False)]
            if rows == 4:
                assert shown == [[None if cell is None else str(cell) for cell in row] for row in QUERIES[select]]


def test_a_malicious_offer_with_keys_of_a_bounded_length_has_one_and_another_says_why_not(served):
    tables = (
        "CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.t (k varchar(34)); CREATE TABLE b.u (k varchar(34), x int);"
    )
    rows = {"k": [f"key {number}" for number in range(ROWS)], "x": [1] * ROWS}
    with client_of(served.alice) as alice, client_of(served.bob) as bob:

        def offer(select, **options):
            query = Source(f"{tables} CREATE VIEW v AS {select}; GRANT SELECT ON v TO a;", "q.sql")
            bounds = {"max_jobs": 9, "max_lengths": {"t": 5}}
            return query, bob.serve(query, tables={"u": rows}, peer="alice", party="b", **bounds, **options).indexes[0]

        query, index = offer("SELECT count(*) FROM a.t WHERE k IN (SELECT k FROM b.u)", security="malicious")
        job = alice.run(query, tables={"t": {"k": ["key 5", "no"]}}, peer="bob", party="a", security="malicious")
        assert (index.state, job["v"].iloc[0, 0], job.stats.and_gates < 20_000) == ("ready", 1, True)
        index = offer("SELECT k FROM a.t WHERE k IN (SELECT k FROM b.u)", security="malicious")[1]
        assert (index.state, "uses nowhere else" in index.problem) == ("none", True)
        index = offer("SELECT x FROM b.u WHERE k IN (SELECT k FROM a.t)")[1]
        assert (index.state, "start from the caller's table" in index.problem) == ("none", True)


def test_calls_from_several_threads_outlast_many_refreshes(quiet):
    serve(quiet)
    done = threading.Event()

    def keep_calling(keys):
        versions = []
        with client_of(quiet.alice) as alice:
            while not done.is_set():
                job = alice.run(BALANCES, {"key": [0] * keys}, peer="bob", party="a", timeout=20)
                versions.append({int(value) for value in job["value"]})
        return versions

    with ThreadPoolExecutor(4) as callers:
        calling = [callers.submit(keep_calling, keys) for keys in (1, 1, 2, 3)]
        try:
            for version in range(40):
                serve(quiet, version % 10)
        finally:
            done.set()
    assert {len(versions) for each in calling for versions in each.result()} == {1}


def test_the_planner_takes_the_index_for_few_keys_and_a_match_for_many(served):
    serve(served)
    one, many = call(served), call(served, range(3000))
    assert (one.protocol, list(one["value"])) == ("yao", [10])
    assert (traffic(one) < ONE_KEY_BYTES, one.stats.rounds <= 4) == (True, True)
    assert many.protocol != "yao"
    assert list(many["value"]) == [0 if key % 3 else 10 * key // 3 for key in range(3000)]


def test_a_caller_that_asks_for_more_security_gets_a_checked_index_and_keeps_it(quiet):
    serve(quiet)
    for version in (0, 1):
        job = call(quiet, security="malicious")
        assert (list(job["value"]), job.stats.and_gates < 10_000) == ([10 + version], True)
        assert sorted(index.security for index in serve(quiet, version + 1).indexes) == ["malicious", "semi-honest"]


@pytest.mark.parametrize(
    ("offer", "caller", "unchecked"),
    [
        ({"protocol": "gmw"}, {}, False),
        ({}, {"protocol": "gmw"}, False),
        ({}, {}, True),
        ({"security": "covert"},) * 2 + (False,),
    ],
    ids=["the offer names gmw", "the caller names gmw", "unchecked OTs", "covert"],
)
def test_no_index_is_opened_where_a_caller_could_learn_its_key(fresh, offer, caller, unchecked):
    if unchecked:
        fresh.without_ot_checks()
    fresh.without_refills().start()
    serve(fresh, rows=2000 if "security" in offer else ROWS, **offer)
    job = call(fresh, **caller)
    assert (list(job["value"]), job.stats.and_gates > 10_000 or job.protocol == "gmw") == ([10], True)
    assert (fetched(fresh), files_of(fresh.alice)) == ([], [])


def test_both_sides_keep_it_sealed_across_a_restart(quiet):
    name = serve(quiet).indexes[0].index_id
    assert fetched(quiet) == []
    call(quiet)
    contents = [[path.read_bytes() for path in files_of(side)] for side in quiet]
    assert [len(each) for each in contents] == [1, 1]
    assert all(
        each[0].startswith(b"duet index 1\n") and each[0][-64:] not in contents[1 - i][0]
        for i, each in enumerate(contents)
    )
    restart(quiet)
    assert [index["state"] for index in fetched(quiet)] == ["stored"]
    call(quiet)  # The first job also starts the generators.
    assert list(call(quiet, [30])["value"]) == [100]
    assert [(index["index"], index["state"]) for index in own(quiet) + fetched(quiet)] == [(name, "ready")] * 2
    assert [[path.read_bytes() for path in files_of(side)] for side in quiet] == contents


def test_a_restored_state_folder_never_uses_an_old_key_for_another_table(quiet, tmp_path):
    names = [serve(quiet, 1).indexes[0].index_id]
    quiet.bob.cli("backup", tmp_path / "duet.db").check_returncode()
    names.append(serve(quiet, 2).indexes[0].index_id)
    assert list(call(quiet)["value"]) == [12]
    quiet.bob.stop()
    for path in (quiet.bob.folder / "state").glob("duet.db*"):
        path.unlink()
    shutil.copy(tmp_path / "duet.db", quiet.bob.folder / "state")
    quiet.bob.start()
    quiet.await_link()
    assert list(call(quiet)["value"]) == [11]
    names += [own(quiet)[0]["index"], serve(quiet, 1).indexes[0].index_id]
    assert len(set(names)) == 4
    assert [path.name for path in files_of(quiet.bob)] == names[-1:]


@pytest.mark.parametrize("side", ["alice", "bob"])
def test_a_damaged_file_is_made_again_and_a_newer_one_is_left_alone(quiet, side):
    serve(quiet)
    call(quiet)
    (path,) = files_of(getattr(quiet, side))
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    newer = path.with_name("newer")
    newer.write_bytes(b"duet index 2\n" + bytes(100))
    restart(quiet)
    assert list(call(quiet, [3 * (ROWS - 1), 3])["value"]) == [10 * (ROWS - 1), 10]
    assert newer.read_bytes() == b"duet index 2\n" + bytes(100)


def test_a_broken_download_is_resumed(fresh):
    with Relay(fresh.bob.link_address(), bits_per_second=40e6) as relay:
        fresh.alice.configure_peer(address=relay.address)
        fresh.without_refills().start()
        size = serve(fresh, rows=400_000).indexes[0].size_bytes
        with client_of(fresh.alice) as alice:
            alice.submit(BALANCES, {"key": [3]}, peer="bob", party="a")
        eventually(lambda: any(index["held_bytes"] > size / 2 for index in fetched(fresh)))
        fresh.alice.stop(signal.SIGKILL)
        fresh.alice.start()
        fresh.await_link()
        (index,) = fetched(fresh)
        assert (index["state"], size / 2 < index["held_bytes"] < size) == ("stored", True)
        before = received(fresh.alice)
        with client_of(fresh.alice) as alice:
            waiting = alice.submit(BALANCES, {"key": [3]}, peer="bob", party="a")
            eventually(lambda: fetched(fresh)[0]["held_bytes"] > index["held_bytes"])
            relay.cut(relay.connections)
            assert list(alice.wait(waiting)["value"]) == [10]
        assert received(fresh.alice) - before < size - index["held_bytes"] + 2e6


def test_a_refresh_fails_no_call_and_mixes_no_versions(quiet):
    serve(quiet, rows=200_000)
    call(quiet)
    answers, done = [], threading.Event()

    def keep_calling():
        while not done.is_set():
            answers.append([int(value) % 10 for value in call(quiet, [0, 3 * 199_999])["value"]])

    caller = threading.Thread(target=keep_calling)
    caller.start()
    try:
        for version in (1, 2):
            name = serve(quiet, version, rows=200_000).indexes[0].index_id
            assert (name, "ready") in [(index["index"], index["state"]) for index in fetched(quiet)]
            eventually(lambda version=version: answers[-1] == [version] * 2)
        assert caller.is_alive()
    finally:
        done.set()
        caller.join()
    assert all(first == last for first, last in answers)
    assert answers == sorted(answers)
    eventually(lambda: [[path.name for path in files_of(side)] for side in quiet] == [[name]] * 2)


def test_nothing_is_fetched_that_no_client_asked_for(quiet):
    serve(quiet)
    serve(quiet, 1)
    assert fetched(quiet) == []
    call(quiet)
    ahead = serve(quiet, 2).indexes[0].index_id
    unasked = serve(quiet, 3).indexes[0].index_id
    names = [index["index"] for index in fetched(quiet)]
    assert (ahead in names, unasked in names) == (True, False)
    assert list(call(quiet)["value"]) == [13]


def test_the_caller_keeps_within_its_limit(quiet):
    size = serve(quiet).indexes[0].size_bytes
    quiet.alice.reload(limits__indexes=size - 1)
    assert (list(call(quiet)["value"]), fetched(quiet)) == ([10], [])
    quiet.alice.await_log("more than limits.indexes")
    quiet.alice.reload(limits__indexes=size)
    assert traffic(call(quiet)) < 2 * ONE_KEY_BYTES
    name = serve(quiet, 1).indexes[0].index_id
    assert list(call(quiet)["value"]) == [11]
    assert [path.name for path in files_of(quiet.alice)] == [name]
    quiet.alice.reload(limits__indexes=0)
    eventually(lambda: files_of(quiet.alice) == [])


def test_an_offer_whose_index_does_not_fit_answers_without_and_says_why(quiet):
    quiet.bob.reload(limits__indexes="1kB")
    (index,) = serve(quiet).indexes
    assert (index.state, "limits.indexes" in index.problem) == ("none", True)
    assert list(call(quiet)["value"]) == [10]
    assert "none: it would take" in quiet.bob.cli("offers").stdout


def test_deleting_the_offer_deletes_the_index_on_both_sides(quiet):
    offer = serve(quiet)
    call(quiet)
    quiet.bob.cli("offers", "delete", offer.offer_id).check_returncode()
    eventually(lambda: files_of(quiet.alice) == files_of(quiet.bob) == [])


def test_the_command_and_the_metrics_show_its_size_age_and_state(quiet, tmp_path):
    size = serve(quiet).indexes[0].size_bytes
    call(quiet)
    time.sleep(1)
    for side, name in ((quiet.alice, "fetched"), (quiet.bob, "own")):
        assert "KiB for 20,000 rows and semi-honest jobs, " in side.cli("offers").stdout
        labels = f'peer="{side.peer}",side="{name}"'
        eventually(lambda side=side, labels=labels: side.metrics().get(f'duet_indexes{{{labels},state="ready"}}') == 1)
        assert side.metrics()[f"duet_index_bytes{{{labels}}}"] == size
        assert 0 < side.metrics()[f"duet_index_age_seconds{{{labels}}}"] < 60
    (tmp_path / "p.duet").write_text(BALANCES.text)
    inspect = ("inspect", tmp_path / "p.duet", "--length=n=1", f"--length=m={ROWS}")
    assert "If b makes a standing offer, its daemon builds an index of" in duet(*inspect).stdout
    (found,) = quiet.alice.json(*inspect)["offer_indexes"]
    assert (found["size_bytes"], found["and_gates"]) == (size, call(quiet, job=new_id()).stats.and_gates)
