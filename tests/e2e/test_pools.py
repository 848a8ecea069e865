"""Keys and pools as an operator meets them."""

import concurrent.futures
import contextlib
import json
import shutil
import signal
import sqlite3

import grpc
import pytest

from daemons import COUNTERPARTS, PATIENCE, SMALL_MARKS, UNUSED, eventually, example_circuit, new_id, numbers, packed
from pairs import Pair
from stubs import pb

FULL = SMALL_MARKS | UNUSED


def base_ots(side):
    return side.counter("base_ots")


def epochs_ended(side, reason):
    return side.counter("epochs_ended", reason=reason)


def use_triples(pair, count):
    """Runs a job that takes this many, and returns whether all came from the pool."""
    values = range(count // 64)
    jobs = pair.run({"in0": 500}, {"in1": packed(values, 8)}, bristol=example_circuit("greater", 64), protocol="gmw")
    assert all(numbers(job.outputs["out0"]) == [int(value < 500) for value in values] for job in jobs)
    return jobs[0].stats.bytes_sent < count


def test_a_clean_restart_of_either_or_both_loses_nothing_and_runs_no_base_ot(fresh):
    assert fresh.start().await_pools() == FULL
    for restarted in ([fresh.alice], [fresh.bob], [fresh.alice, fresh.bob]):
        fresh.check_works()
        levels = fresh.await_pools()
        counts = {side: 0 if side in restarted else base_ots(side) for side in fresh}
        for side in restarted:
            side.stop()
        for side in restarted:
            side.start()
        assert fresh.await_pools() == levels != FULL
        assert {side: base_ots(side) for side in fresh} == counts
    assert use_triples(fresh, 128_000)
    assert all(f"peer {side.peer}: dropped" not in side.log() for side in fresh)


def test_a_crash_forfeits_only_the_rest_of_a_lease(fresh):
    fresh.start().await_pools()
    assert use_triples(fresh, 1280)
    fresh.bob.stop(signal.SIGKILL)
    fresh.bob.start()
    assert 1280 < FULL["bit-triples"] - fresh.await_pools()["bit-triples"] <= 1280 + FULL["bit-triples"] / 4
    fresh.alice.await_log("bit-triples, because they may have been used")
    fresh.bob.await_log("bit-triples, because the last stop was not clean")
    assert use_triples(fresh, 1280)


@pytest.mark.parametrize("who", ["alice", "bob"])
def test_a_side_that_cannot_tell_that_its_pools_went_back_reuses_nothing(fresh, who):
    side = getattr(fresh.without_refills().start(), who)
    for count in (12_800, 25_600):
        side.fill("bit-triples", count)
    fresh.await_pools()
    side.stop()
    shutil.copytree(side.folder / "state", side.folder / "copy")
    side.start()
    assert use_triples(fresh.await_link(), 19_200)
    side.stop()
    # As a snapshot of the disk would take them back.
    shutil.copytree(side.folder / "copy/pools", side.folder / "state/pools", dirs_exist_ok=True)
    with contextlib.closing(sqlite3.connect(side.folder / "state/duet.db")) as database:
        database.execute("ATTACH ? AS old", [str(side.folder / "copy/duet.db")])
        database.executescript("DELETE FROM blocks; INSERT INTO blocks SELECT * FROM old.blocks")
    side.start()
    assert fresh.await_pools()["bit-triples"] == 6400
    side.await_log("dropped 12800 bit-triples, because the peer does not hold their blocks")
    side.await_log("dropped 6400 bit-triples, because they may have been used")
    assert use_triples(fresh, 6400)


@pytest.mark.parametrize("who", ["alice", "bob"])
def test_a_wiped_side_gets_new_keys(fresh, who):
    fresh.start().await_pools()
    side, other = (fresh.alice, fresh.bob) if who == "alice" else (fresh.bob, fresh.alice)
    old_files = set(other.block_files())
    side.stop()
    shutil.rmtree(side.folder / "state")
    side.start()
    assert fresh.await_pools() == FULL
    other.await_log("2000000 bit-triples, because the peer does not have the same ones")
    assert epochs_ended(other, "mismatch") == 1
    assert not old_files & set(other.block_files())
    fresh.check_works()


@pytest.mark.parametrize("running", [False, True], ids=["while-down", "while-up"])
@pytest.mark.parametrize("who", ["alice", "bob"])
def test_a_flipped_bit_drops_its_block_on_both_sides_and_fails_no_job(fresh, who, running):
    side = getattr(fresh.without_refills().start(), who)
    side.fill("bit-triples", 12_800)
    (path,) = side.block_files()
    side.fill("bit-triples", 19_200)
    fresh.await_pools()
    if not running:
        side.stop()
    damaged = bytearray(path.read_bytes())
    damaged[1000] ^= 1
    path.write_bytes(damaged)
    if running:
        assert not use_triples(fresh, 1280)
    else:
        side.start()
    eventually(lambda: all(each.levels()["bit-triples"] == 6400 and len(each.block_files()) == 1 for each in fresh))
    side.await_log("bit-triples, because their block cannot be read")
    for each in fresh:
        each.await_log("bit-triples, because")
    assert use_triples(fresh.await_link(), 6400)


def test_both_sides_restored_without_their_keys_start_anew(fresh):
    fresh.start().await_pools()
    for side in fresh:
        side.stop()
    for side in fresh:
        for folder in ("keys", "pools"):
            shutil.rmtree(side.folder / "state" / folder)
    assert fresh.start().await_pools() == FULL
    assert [base_ots(side) for side in fresh] == [256, 256]
    fresh.alice.await_log("their file is missing or damaged")


def test_start_up_deletes_what_the_ledger_does_not_list(fresh):
    fresh.start().await_pools()
    files = fresh.bob.block_files()
    fresh.bob.stop()
    (files[0].parent / "stray").write_text("x")
    fresh.bob.start()
    assert fresh.bob.block_files() == files
    fresh.bob.stop()
    fresh.bob.configure(peers={})
    fresh.bob.start()
    assert not files[0].parent.exists()
    fresh.bob.await_log("because the configuration has no such peer")


def test_peers_with_different_marks_and_lanes_fill_to_the_larger(fresh):
    fresh.without_refills()
    fresh.alice.configure(link__lanes=2)
    fresh.alice.configure_peer(
        pools={"ot-send": {"high": 1280}, "ot-receive": {"high": 0}, "bit-triples": {"high": 128}}
    )
    fresh.bob.configure(link__lanes=9)
    fresh.bob.configure_peer(**{"pools__bit-triples": {"low": 6400, "high": 12_800}})
    assert fresh.start().await_pools() == {"ot-send": 1280, "ot-receive": 0, "bit-triples": 12_800} | UNUSED
    assert fresh.bob.link().lanes == 2
    fresh.alice.reload(**{"peers__bob__pools__bit-triples": {"low": "64k", "high": 128_000}})
    assert fresh.await_pools()["bit-triples"] == 128_000


def test_rekey_works_from_either_side_and_while_the_link_is_down(fresh):
    fresh.start().await_pools()
    for number, side in enumerate(fresh, 2):
        made = side.link().keys_create_time
        assert json.loads(side.cli("rekey", "--peer", side.peer, "--json").stdout) == {"rekeyed": side.peer}
        fresh.check_works()
        assert [base_ots(each) for each in fresh] == [256 * number] * 2
        assert side.link().keys_create_time != made
        assert epochs_ended(side, "rekey") == 1
    fresh.await_pools()
    fresh.bob.stop()
    eventually(lambda: not fresh.alice.link().up)
    assert "when the link is up" in fresh.alice.cli("rekey", "--peer", "bob").stdout
    fresh.alice.stop(signal.SIGKILL)
    assert not fresh.alice.block_files()
    assert fresh.start().await_pools() == FULL
    assert base_ots(fresh.bob) == 256


def test_keys_rotate_by_age_under_jobs(fresh):
    fresh.bob.configure_peer(max_key_age="2s")
    fresh.start()
    while epochs_ended(fresh.bob, "age") < 2:
        fresh.check_works()
    eventually(lambda: epochs_ended(fresh.alice, "peer") >= 2)


def test_a_credential_supplies_the_storage_key(fresh, tmp_path):
    fresh.bob.unset("storage_key")
    levels = fresh.start().await_pools()
    fresh.bob.stop()
    shutil.move(fresh.bob.folder / "state/storage.key", tmp_path)
    with pytest.raises(AssertionError, match="key is missing"):
        fresh.bob.start()
    fresh.bob.start(environment={"CREDENTIALS_DIRECTORY": str(tmp_path)})
    assert fresh.await_pools() == levels
    fresh.bob.stop()
    fresh.bob.configure(storage_key=str(tmp_path / "storage.key"))
    fresh.bob.start()
    assert use_triples(fresh.await_link(), 1280)
    assert not (fresh.bob.folder / "state/storage.key").exists()


def test_the_commands_and_the_metrics_agree(fresh):
    alice = fresh.without_refills().start().alice
    filled = json.loads(alice.cli("pools", "fill", "bit-triples", "64k", "--peer", "bob", "--json").stdout)["pools"]
    assert [(pool["peer"], pool["kind"], pool["available"]) for pool in filled] == [("bob", "bit-triples", 64_000)]
    assert json.loads(alice.cli("pools", "--json").stdout)["pools"][2] == filled[0]
    assert 3 < 8 * sum(path.stat().st_size for path in alice.block_files()) / 64_000 < 3.02
    assert "64,000" in alice.cli("pools", "list", "--peer", "bob").stdout
    assert not use_triples(fresh, 96_000)
    alice.reload(**{"peers__bob__pools__bit-triples": {"low": 128, "high": 256}})
    fresh.await_pools()
    metrics = alice.metrics()
    expected = {
        "available": 256,
        "low_mark": 128,
        "high_mark": 256,
        "generated_total": 64_256,
        "consumed_total": 64_000,
        "shortfall_total": 32_000,
        "dropped_total": 0,
        "disk_bytes": sum(path.stat().st_size for path in alice.block_files()),
    }
    assert {name: metrics[f'duet_pool_{name}{{kind="bit-triples",peer="bob"}}'] for name in expected} == expected


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["pools", "fill", "triples", "5", "--peer", "bob"], 2, "they are ot-send, ot-receive, bit-triples"),
        (["pools", "fill", "ot-send", "1,000", "--peer", "bob"], 2, "is not a count"),
        (["pools", "fill", "ot-send", "100M", "--peer", "bob"], 1, "pool_disk"),
        (["pools", "fill", "ot-send", "5", "--peer", "eve"], 1, "the daemon has bob"),
        (["pools", "--peer", "eve"], 1, "the daemon has bob"),
        (["rekey", "--peer", "a/b"], 2, "must be 1 to 128"),
        (["rekey"], 2, "--peer"),
    ],
)
def test_a_bad_request_names_its_cause(pair, arguments, status, cause):
    result = pair.alice.cli(*arguments)
    assert (result.returncode, cause in result.stderr) == (status, True), result.stderr


def test_a_fill_says_why_it_is_stuck_and_ends_with_its_call(fresh):
    alice = fresh.without_refills().alice
    alice.start()
    assert "the link is down" in alice.cli("pools", "fill", "ot-send", 5, "--peer", "bob", "--timeout", "100ms").stderr
    call = alice.pools.FillPool(pb.FillPoolRequest(name="peers/bob/pools/ot-send", count=5000))
    assert next(call).high_mark == 5000
    call.cancel()
    eventually(lambda: alice.pools.GetPool(pb.GetPoolRequest(name="peers/bob/pools/ot-send")).high_mark == 0)
    page = alice.pools.ListPools(pb.ListPoolsRequest(page_size=len(COUNTERPARTS) - 1))
    (last,) = alice.pools.ListPools(pb.ListPoolsRequest(page_token=page.next_page_token)).pools
    assert last.name == "peers/bob/pools/tinyot-triples"
    with pytest.raises(grpc.RpcError, match="above the limit"):
        alice.fill("ot-send", 2**64 - 1)


def test_auto_follows_the_worse_description_of_the_link(fresh, multiply):
    def chosen():
        jobs = fresh.run({"in0": 3}, {"in1": packed(range(100), 8)}, bristol=multiply)
        assert numbers(jobs[0].outputs["out0"]) == [3 * value for value in range(100)]
        return {job.protocol for job in jobs}

    fresh.alice.configure_peer(network={"round_trip": "1ms"})
    fresh.start()
    assert chosen() == {"gmw"}
    fresh.bob.reload(peers__alice__network={"round_trip": "200ms"})
    assert chosen() == {"yao"}
    fresh.alice.reload(peers__bob__network={"bandwidth": "1Mbit"})
    assert chosen() == {"gmw"}


def test_three_daemons_in_a_triangle_do_not_deadlock(multiply):
    """Each has room for one long job at a time, and two lanes to each peer."""
    with Pair() as first, Pair() as second:
        daemons = {"a": first.alice, "b": first.bob, "c": second.alice}
        pins = {"a": first.bob, "b": first.alice, "c": second.bob}
        pins = {name: side.settings()["peers"][side.peer]["fingerprint"] for name, side in pins.items()}
        marks = {"bit-triples": {"high": 400_000}, "ot-send": {"high": 12_800}, "ot-receive": {"high": 12_800}}
        for name, side in daemons.items():
            peers = {
                other: {"fingerprint": pins[other], "address": peer.settings()["link"]["listen"], "pools": marks}
                for other, peer in daemons.items()
                if other != name
            }
            side.configure(peers=peers, link__lanes=2, limits__memory="10MiB")
        for side in daemons.values():
            side.start()

        def run(number):
            names, job_id, rows = ("ab", "bc", "ca")[number % 3], new_id(), (1, 60, 120, 7)[number % 4]
            calls = []
            for party, name in enumerate(names):
                values, protocol = {f"in{party}": packed([number + party] * rows, 8)}, ("yao", "gmw")[number % 5 % 2]
                spec = daemons[name].spec(job_id, party, values, bristol=multiply, protocol=protocol)
                spec.peer = names[1 - party]
                calls.append(daemons[name].jobs.RunJob.future(pb.RunJobRequest(spec=spec), timeout=PATIENCE))
            return all(numbers(call.result().outputs["out0"]) == [number * (number + 1)] * rows for call in calls)

        with concurrent.futures.ThreadPoolExecutor(24) as callers:
            assert all(callers.map(run, range(180)))

        for side in daemons.values():
            side.reload(limits__memory="256MiB")  # Room for refills.

        def blocks_with(peer):
            return eventually(lambda: {path.name for path in (daemons["a"].folder / "state/pools" / peer).glob("*")})

        assert not blocks_with("b") & blocks_with("c")
