"""A large job runs on several lanes and threads, gives the same answers on any number, and stops on all of them."""

import random
import signal
import time

import pytest

from blind_aes import BLIND_AES
from daemons import aes_by_openssl, eventually, new_id, numbers, packed
from relay import Relay
from stubs import pb

AES = {"duet": {"text": BLIND_AES.read_bytes()}}
ROWS = {"gmw": 8000, "yao": 1000}


def submit(pair, protocol, key, blocks):
    job_id = new_id()
    pair.alice.submit(job_id, "server", {"key": key}, protocol=protocol, **AES)
    pair.bob.submit(job_id, "client", {"block": blocks}, protocol=protocol, **AES)
    return job_id


def submit_blocks(pair, protocol):
    """Returns the job's id and its right answer."""
    dice = random.Random(protocol)
    key, *blocks = (dice.getrandbits(128) for _ in range(1 + ROWS[protocol]))
    return submit(pair, protocol, key, packed(blocks, 16)), aes_by_openssl(key, blocks)


def check(pair, job_id, right):
    jobs = [side.ended(job_id) for side in pair]
    assert [job.error.message for job in jobs] == ["", ""]
    assert numbers(jobs[1].outputs["ciphertext"]) == right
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
            fresh.alice.fill(*{"gmw": ("bit-triples", 5440 * 8000), "yao": ("ot-send", 128_000)}[protocol])
            fresh.await_pools()
            relay.bytes_from.clear()
            stats = check(fresh, *submit_blocks(fresh, protocol))
            traffic.add((stats.bytes_sent, stats.bytes_received))
            carried = [sum(relay.bytes_from[end] for end in ends) for ends in relay.connections]
            assert sum(each > sum(carried) / 12 for each in carried) >= shards
            for side in fresh:
                side.stop()
    assert len(traffic) == 1


@pytest.mark.parametrize("protocol", ROWS)
def test_shards_outlive_cuts(fresh, protocol):
    with Relay(fresh.bob.link_address(), bits_per_second={"gmw": 1e8, "yao": 8e8}[protocol]) as relay:
        on_lanes(fresh, 8).alice.configure_peer(address=relay.address)
        (job_id, right), cuts = submit_blocks(fresh.start(), protocol), 0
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
    blocks = pb.Value(packed={"element_size": 16, "data": bytes(16 * 500_000)})
    job_id = submit(on_lanes(fresh, 8).start(), protocol, 1, blocks)
    eventually(lambda: fresh.alice.job(job_id).progress > 0)
    fresh.bob.process.send_signal(signal.SIGSTOP)
    fresh.alice.jobs.CancelJob(pb.CancelJobRequest(name=fresh.alice.job_name(job_id)))
    assert fresh.alice.ended(job_id).error.code == "CANCELLED"
    fresh.bob.process.send_signal(signal.SIGCONT)
    assert fresh.bob.ended(job_id).HasField("error")
    check(fresh, *submit_blocks(fresh, protocol))
