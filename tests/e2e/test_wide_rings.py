"""Integers of 65 to 128 bits under `additive`."""

import random

from daemons import numbers, packed

ROWS = 1000
DOT = "parties a, b; input a.x: u128[n]; input b.y: u128[n]; output d = wrap(dot(a.x, b.y)) to a, b"


def test_a_product_of_128_bits_takes_one_triple_that_outlives_a_restart(fresh):
    dice = random.Random(1)
    xs, ys = ([dice.getrandbits(128) for _ in range(ROWS)] for _ in range(2))
    fresh.without_refills().start().alice.fill("ring128-triples", ROWS)
    levels = fresh.await_pools()
    for side in fresh:
        side.stop()
    assert fresh.start().await_pools() == levels
    inputs = {"x": packed(xs, 16)}, {"y": packed(ys, 16)}
    jobs = fresh.run(*inputs, parties="ab", duet={"text": DOT.encode()}, protocol="additive")
    expected = sum(x * y for x, y in zip(xs, ys, strict=True)) % 2**128
    assert [numbers(job.outputs["d"]) for job in jobs] == [expected] * 2
    assert 8 * (jobs[0].stats.bytes_sent + jobs[0].stats.bytes_received) // ROWS == 4 * 128
    assert fresh.await_pools()["ring128-triples"] == levels["ring128-triples"] - ROWS
