"""A large job runs on several lanes and threads, gives the same answers on any number, and stops on all of them."""

import random
import signal
import time

import pytest

from daemons import eventually, example_circuit, new_id, numbers, packed
from relay import Relay
from stubs import pb

ROWS = {"gmw": 12_000, "yao": 1200}


def submit_products(pair, protocol):
    """Returns the job's id and its right answer."""
    dice, job_id = random.Random(protocol), new_id()
    factors = [[dice.getrandbits(64) for _ in range(ROWS[protocol])] for _ in pair]
    for party, side in enumerate(pair):
        inputs = {f"in{party}": packed(factors[party], 8)}
        side.submit(job_id, party, inputs, bristol=example_circuit("multiply", 64), protocol=protocol)
    return job_id, [x * y % 2**64 for x, y in zip(*factors, strict=True)]


def check(pair, job_id, right):
    jobs = [side.ended(job_id) for side in pair]
    assert [job.error.message for job in jobs] == ["", ""]
    assert [numbers(job.outputs["out0"]) for job in jobs] == [right, right]
    return jobs[0].stats


def on_lanes(pair, lanes):
    for side in pair.without_refills():
        side.configure(link__lanes=lanes)
    return pair


@pytest.mark.parametrize("protocol", ROWS)
def test_answers_and_bytes_are_the_same_on_any_number_of_lanes(fresh, protocol):
    traffic = set()
    with Relay(fresh.bob.link_address()) as relay:
        fresh.alice.configure_peer(address=relay.address)
        for lanes, shards in ((2, 1), (5, 4), (8, 4)):
            on_lanes(fresh, lanes).start()
            fresh.alice.fill(*{"gmw": ("bit-triples", 6 * 10**7), "yao": ("ot-send", 10**5)}[protocol])
            fresh.await_pools()
            relay.bytes_from.clear()
            stats = check(fresh, *submit_products(fresh, protocol))
            traffic.add((stats.bytes_sent, stats.bytes_received))
            assert sum(relay.bytes_from[alices] > stats.bytes_sent / 10 for alices, _ in relay.connections) >= shards
            for side in fresh:
                side.stop()
    assert len(traffic) == 1


@pytest.mark.parametrize("protocol", ROWS)
def test_shards_outlive_cuts(fresh, protocol):
    with Relay(fresh.bob.link_address(), bits_per_second={"gmw": 1e8, "yao": 8e8}[protocol]) as relay:
        on_lanes(fresh, 8).alice.configure_peer(address=relay.address)
        (job_id, right), cuts = submit_products(fresh.start(), protocol), 0
        eventually(lambda: fresh.alice.job(job_id).progress > 0)
        while fresh.alice.job(job_id).state == pb.Job.RUNNING:
            relay.cut(random.Random(cuts).sample(relay.connections[1:], len(relay.connections) // 2))
            cuts += 1
            time.sleep(0.3)
        check(fresh, job_id, right)
        assert cuts > 0
        fresh.check_works()


@pytest.mark.parametrize("protocol", ROWS)
def test_a_cancellation_stops_shards_that_wait_for_a_frozen_peer(fresh, protocol):
    job_id = on_lanes(fresh, 8).start().start_endless(protocol)
    fresh.bob.process.send_signal(signal.SIGSTOP)
    fresh.alice.jobs.CancelJob(pb.CancelJobRequest(name=fresh.alice.job_name(job_id)))
    assert fresh.alice.ended(job_id).error.code == "CANCELLED"
    fresh.bob.process.send_signal(signal.SIGCONT)
    assert fresh.bob.ended(job_id).HasField("error")
    check(fresh, *submit_products(fresh, protocol))
