"""Kills and cut links at seeded random moments, under jobs and refills."""

import concurrent.futures
import contextlib
import random
import signal
import sqlite3
import threading
import time

import grpc
import pytest

from daemons import PATIENCE, eventually, new_id, numbers, packed
from relay import Relay
from stubs import pb


def run_jobs(pair, digest, seed, stop):
    """Returns the results that either side reported, each checked."""
    dice, reported = random.Random(seed), []
    while not stop.is_set():
        job_id, factor, rows = new_id(), dice.getrandbits(32), dice.choice([1, 1, 5, 40, 150])
        values, protocol = [dice.getrandbits(32) for _ in range(rows)], dice.choice(["yao", "gmw"])
        inputs = {"in0": packed([factor] * rows, 8)}, {"in1": packed(values, 8)}
        calls = []
        for party, side in enumerate(dice.sample(list(pair), 2)):
            spec = side.spec(
                job_id, party, inputs[party], program_digest=digest, protocol=protocol, timeout={"nanos": 300_000_000}
            )
            with contextlib.suppress(ValueError):  # The channel of a daemon that was just killed is closed.
                calls.append((side, side.jobs.RunJob.future(pb.RunJobRequest(spec=spec), timeout=PATIENCE)))
        for side, call in calls:
            if call.code() == grpc.StatusCode.OK:
                assert numbers(call.result().outputs["out0"]) == [factor * value for value in values]
                reported.append((side, call.result()))
            else:
                code = dict(call.trailing_metadata() or ()).get("duet-error-code")
                assert code in {"LINK_LOST", "PEER_TIMEOUT", "QUEUE_TIMEOUT"} or (
                    code is None and call.code() != grpc.StatusCode.DEADLINE_EXCEEDED
                ), call.details()
        if len(calls) < 2:
            time.sleep(0.01)
    return reported


def listed_blocks(side):
    with contextlib.closing(sqlite3.connect(side.folder / "state/duet.db")) as database:
        return sorted(block.hex() for (block,) in database.execute("SELECT id FROM blocks"))


@pytest.mark.parametrize("rounds", [10, pytest.param(200, marks=[pytest.mark.soak, pytest.mark.timeout(3600)])])
def test_no_wrong_answer_hang_lost_result_or_orphan(fresh, multiply, rounds):
    dice, stop = random.Random(rounds), threading.Event()
    with Relay(fresh.bob.link_address()) as relay, concurrent.futures.ThreadPoolExecutor() as callers:
        marks = {"bit-triples": {"high": 600_000}, "ot-send": {"high": 20_000}, "ot-receive": {"high": 20_000}}
        fresh.without_refills().alice.configure_peer(address=relay.address, pools=marks)
        (digest,) = {side.store(multiply) for side in fresh.start()}
        running = [callers.submit(run_jobs, fresh, digest, seed, stop) for seed in range(4)]
        try:
            for _ in range(rounds):
                fresh.await_link()
                time.sleep(dice.uniform(0, 0.6))
                victims = dice.choice([[fresh.alice], [fresh.bob], [fresh.alice, fresh.bob], [], []])
                for side in victims:
                    side.stop(signal.SIGKILL)
                for side in victims:
                    side.start()
                if not victims:
                    relay.cut(relay.connections[-dice.choice([1, 2, 5]) :])
        finally:
            stop.set()
        reported = [result for caller in running for result in caller.result()]
        assert len(reported) > rounds
        for side, job in reported:
            assert side.job(job.job_id) == job
        # One more restart, after which the two sides' ledgers must be the same.
        fresh.alice.stop()
        fresh.alice.start()
        fresh.await_pools()
        fresh.check_works()
        fresh.await_pools()
        for side in fresh:
            eventually(lambda side=side: [path.name for path in side.block_files()] == listed_blocks(side))
        assert listed_blocks(fresh.alice) == listed_blocks(fresh.bob)
        assert all(side.log().count("made new keys") == 1 for side in fresh)
