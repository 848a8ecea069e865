"""Large jobs against a cheating partner, with empty pools: gates, field products, and a join."""

import statistics

from join_bench import BITS_PER_SECOND, ROUND_TRIP, TITLES, overlap_spend, report_case
from workload import DICE, main_workload, timed_job

from daemons import numbers, packed
from pairs import Pair
from relay import Relay

PRIME = 2**128 - 173


def report_gates(work, protocol, rows, rounds):
    work.batch(1, protocol)  # The keys come first.
    runs = []
    for _ in range(rounds):
        before = work.pair.alice.link_bits()
        seconds, stats = work.batch(rows, protocol)
        runs.append((stats.and_gates / seconds / 1e6, (work.pair.alice.link_bits() - before) / 8 / stats.and_gates))
    rate, size = map(statistics.median, zip(*runs, strict=True))
    print(f"  {protocol:16}{stats.and_gates:14,}{rate:10.2f}{size:12.1f}", flush=True)


def report_products(pair, rows):
    xs, ys = ([DICE.randrange(PRIME) for _ in range(rows)] for _ in range(2))
    text = b"parties a, b; input a.x: fp[n]; input b.y: fp[n]; output r = dot(a.x, b.y) to b"
    seconds, (job, _) = timed_job(pair, {"a": {"x": packed(xs, 16)}, "b": {"y": packed(ys, 16)}}, duet={"text": text})
    assert numbers(job.outputs["r"]) == sum(x * y for x, y in zip(xs, ys, strict=True)) % PRIME, "a wrong answer"
    size = (job.stats.bytes_sent + job.stats.bytes_received) / rows
    print(f"{rows:,} products of fp with their inputs: {rows / seconds:,.0f} a second, {size:,.0f} bytes each")


def report_malicious(aes_file, rows, rounds):
    titles = f"{'AND gates':>14}{'M/s':>10}{'bytes each':>12}"
    for link, settings in (("the default link", {}), ("10 Gbit/s", {"network__bandwidth": "10Gbit"})):
        print(f"\nOn loopback, planned for {link}\n{'':18}{titles}")
        with Pair() as pair:
            pair.without_refills().alice.configure_peer(**settings)
            work = main_workload(pair.start(), aes_file)
            for protocol in ("tinyot", "authenticated"):
                report_gates(work, protocol, rows, rounds)
    print(f"Through a relay: {1e3 * ROUND_TRIP:.0f} ms round trip, {BITS_PER_SECOND / 1e6:.0f} Mbit/s each way")
    with Pair() as pair, Relay(pair.bob.link_address(), ROUND_TRIP, BITS_PER_SECOND) as relay:
        pair.without_refills().alice.configure_peer(address=relay.address)
        work = main_workload(pair.start(), aes_file)
        report_gates(work, "tinyot", rows, rounds)
        report_gates(work, "authenticated", rows // 4, 1)
    with Pair() as pair:
        report_products(pair.without_refills().start(), 100 * rows)


def malicious_overlap(n, m):
    return overlap_spend(n, m)._replace(options=["--security=malicious", "--timeout=1h"])


def report_malicious_join(rows):
    print(f"\n{'Joins, against a cheater':24}{TITLES}")
    with Pair() as pair:
        report_case(pair.without_refills(), malicious_overlap, rows, rows, 1)
