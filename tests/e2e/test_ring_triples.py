"""The pools of ring triples, and the ways to make them."""

import random

import pytest

from daemons import RING_KINDS, STRATEGIES, UNUSED, eventually, numbers, packed

DICE = random.Random(5)


def multiply(pair, width, rows):
    """Returns the job's bits for each row, in both directions."""
    text = f"parties a, b; input a.x: u{width}[n]; input b.y: u{width}[n]; output d = wrap(dot(a.x, b.y)) to a, b"
    xs, ys = ([DICE.getrandbits(width) for _ in range(rows)] for _ in range(2))
    inputs = {"x": packed(xs, 8)}, {"y": packed(ys, 8)}
    jobs = pair.run(*inputs, parties="ab", duet={"text": text.encode()}, protocol="additive")
    expected = sum(x * y for x, y in zip(xs, ys, strict=True)) % 2**width
    assert [numbers(job.outputs["d"]) for job in jobs] == [expected] * 2
    return 8 * (jobs[0].stats.bytes_sent + jobs[0].stats.bytes_received) // rows


def test_a_pool_fills_once_a_job_has_used_its_kind_and_outlives_a_restart(fresh):
    assert fresh.start().await_pools().items() >= UNUSED.items()
    multiply(fresh, 32, 10)
    eventually(lambda: fresh.alice.levels()["ring32-triples"] > 0)
    levels = fresh.await_pools()
    assert [levels[kind] for kind in RING_KINDS] == [0, 0, 200_000, 0]
    for side in fresh:
        side.stop()
    assert fresh.start().await_pools() == levels
    assert multiply(fresh, 32, 1000) == 4 * 32


def test_marks_in_the_configuration_apply_at_once(fresh):
    fresh.bob.configure_peer(pools={"ring16-triples": {"high": 800}})
    fresh.start()
    eventually(lambda: fresh.alice.levels()["ring16-triples"] == 800)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_either_side_names_the_strategy_of_refills_and_of_jobs(fresh, strategy):
    making = {"1-of-2": 9248, "1-of-2^L": 7262, "1-of-4^L": 7253}[strategy]
    fresh.without_refills().without_ot_checks().bob.configure_peer(triple_strategy=strategy, ot="alsz")
    fresh.start()
    assert multiply(fresh, 32, 20_000) == pytest.approx(making + 4 * 32, rel=0.005)
    before = fresh.alice.link_bits()
    fresh.alice.fill("ring32-triples", 20_000)
    assert (fresh.alice.link_bits() - before) / 20_000 == pytest.approx(making, rel=0.01)
    for width, kind in zip((7, 16, 17, 64), RING_KINDS, strict=True):
        fresh.bob.fill(kind, 1000)
        fresh.await_pools()
        assert multiply(fresh, width, 1000) == 4 * width


def test_a_slow_link_gets_one_of_n_under_alsz(fresh):
    fresh.without_refills().without_ot_checks().alice.configure_peer(ot="alsz")
    fresh.start()
    assert multiply(fresh, 8, 20_000) > 2120
    fresh.bob.reload(peers__alice__network={"bandwidth": "70Mbit"})
    assert multiply(fresh, 8, 20_000) < 1440 + 4 * 8


@pytest.mark.parametrize("side", ["alice", "bob"])
def test_one_side_alone_gets_no_unchecked_triples(fresh, side):
    getattr(fresh.without_refills(), side).configure_peer(triple_strategy="1-of-4^L", ot="alsz", checked_ot=False)
    fresh.start()
    assert multiply(fresh, 8, 20_000) > 2120
    before = fresh.alice.link_bits()
    fresh.alice.fill("ring8-triples", 20_000)
    assert (fresh.alice.link_bits() - before) / 20_000 > 2120
