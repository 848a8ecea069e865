"""The part of the benchmark that is about `spdz`: what fills its pools, and the jobs that use them."""

import statistics

from pool_bench import timed_fill
from workload import DICE, pool_use, timed_job

from daemons import EXAMPLES, numbers, packed
from pairs import Pair

PRIME, BIDS, PRODUCTS = 2**128 - 173, 100, 100_000
FILLS = {"fp-triples": 16_384, "gf128-triples": 16_384, "fp-bits": 16_384, "fp-own-masks": 262_144}


def report_fills(alice, rounds):
    alice.fill("fp-triples", 1)  # The keys come first.
    print(f"\n{'MASCOT, into the pool':24}{'a second':>10}{'range':>18}{'bytes each, with TLS':>22}")
    for kind, count in FILLS.items():
        before = alice.link_bits()
        rates = [count / timed_fill(alice, kind, alice.levels()[kind] + count) for _ in range(rounds)]
        size, spread = (alice.link_bits() - before) / 8 / count / rounds, f"{min(rates):,.0f}-{max(rates):,.0f}"
        print(f"  {kind:22}{statistics.median(rates):10,.0f}{spread:>18}{size:22,.0f}", flush=True)


def pooled_job(pair, text, rows, inputs, expected):
    """The seconds and bytes of filling the pools for a job; then the job's seconds, those of its run, and its bytes."""
    alice, before = pair.alice, pair.alice.link_bits()
    offline = sum(timed_fill(alice, kind, count) for kind, count in pool_use(text, rows, "spdz").items())
    offline_bytes = (alice.link_bits() - before) / 8
    pair.await_pools()
    seconds, (_, job) = timed_job(pair, inputs, duet={"text": text.encode()}, protocol="spdz")
    assert {name: numbers(value) for name, value in job.outputs.items()} == expected, "a wrong answer from spdz"
    return offline, offline_bytes, seconds, job.stats.seconds, job.stats.bytes_sent + job.stats.bytes_received


def auction(pair):
    bids, half = [DICE.getrandbits(32) for _ in range(BIDS)], BIDS // 2
    inputs = {"north": {"bid": packed(bids[:half], 4)}, "south": {"bid": packed(bids[half:], 4)}}
    expected = {"winner": bids.index(max(bids)), "price": sorted(bids)[-2]}
    return pooled_job(pair, (EXAMPLES / "auction.duet").read_text(), f"n={half},m={half}", inputs, expected)


def products(pair, each_row):
    """The sum of x * y^each_row."""
    rows = PRODUCTS // each_row
    text = f"parties a, b; input a.x: fp[n]; input b.y: fp[n]; output r = sum(a.x{' * b.y' * each_row}) to a"
    xs, ys = ([DICE.randrange(PRIME) for _ in range(rows)] for _ in range(2))
    expected = sum(x * y**each_row for x, y in zip(xs, ys, strict=True)) % PRIME
    return pooled_job(pair, text, rows, {"a": {"x": packed(xs, 16)}, "b": {"y": packed(ys, 16)}}, {"r": expected})


def report_spdz(rounds):
    with Pair() as pair:
        report_fills(pair.without_refills().start().alice, rounds)
    print(f"\n{'Pooled `spdz`':34}{'offline: s':>12}{'MB':>9}{'online: ms':>12}{'its run':>9}{'MB':>8}")
    with Pair() as pair:
        pair.without_refills().start().alice.fill("fp-triples", 1)
        for name, job in (
            (f"auction of {BIDS} bids", auction),
            (f"{PRODUCTS:,} products, one a row", lambda pair: products(pair, 1)),
            (f"{PRODUCTS:,} products, eight a row", lambda pair: products(pair, 8)),
        ):
            runs = [job(pair) for _ in range(rounds)]
            offline, made, whole, alone, sent = map(statistics.median, zip(*runs, strict=True))
            figures = f"{offline:12.2f}{made / 1e6:9,.0f}{1e3 * whole:12.1f}{1e3 * alone:9.1f}{sent / 1e6:8.2f}"
            print(f"  {name:32}{figures}", flush=True)
