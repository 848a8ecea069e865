"""The part of the benchmark that is about pools. Its pairs refill only when they are told to."""

import statistics
import time

from workload import main_workload

from pairs import Pair
from relay import Relay
from stubs import pb

ROUND_TRIP, BITS_PER_SECOND = 0.1, 50e6


def timed_fill(side, kind, count):
    start = time.perf_counter()
    side.fill(kind, count)
    return time.perf_counter() - start


def measure_pools(work, rows):
    """It starts and ends with empty pools."""
    alice, figures = work.pair.alice, {}

    def run_gmw(key):
        seconds, stats = work.batch(rows, "gmw")
        figures[key] = stats.and_gates / seconds
        figures[key + "_bytes"] = (stats.bytes_sent + stats.bytes_received) / stats.and_gates
        return stats.and_gates

    gates = run_gmw("gmw")
    alice.fill("bit-triples", gates)
    run_gmw("pooled_gmw")

    # The jobs are spaced, since a refill would otherwise hardly run between them.
    for kind in ("ot-send", "ot-receive"):
        alice.fill(kind, 100_000)
    idle = work.latencies(200, pause=0.005)
    refill = alice.pools.FillPool(pb.FillPoolRequest(name="peers/bob/pools/bit-triples", count=10**9))
    next(refill)
    busy = work.latencies(200, pause=0.005)
    refill.cancel()
    alice.peers.RekeyPeer(pb.RekeyPeerRequest(name="peers/bob"))
    work.pair.await_pools()
    return figures | {
        "median": statistics.median(idle),
        "p99": statistics.quantiles(idle, n=100)[-1],
        "refill_median": statistics.median(busy),
        "refill_ratio": statistics.median(busy) / statistics.median(idle),
    }


def report_slow_link(aes_file):
    print(f"\nThrough a relay: {1e3 * ROUND_TRIP:.0f} ms round trip, {BITS_PER_SECOND / 1e6:.0f} Mbit/s each way")
    with Pair() as pair, Relay(pair.bob.link_address(), ROUND_TRIP, BITS_PER_SECOND) as relay:
        pair.without_refills().alice.configure_peer(address=relay.address, ot="alsz")
        work, alice = main_workload(pair.start(), aes_file), pair.alice
        for kind, count in (("bit-triples", 4_000_000), ("ot-receive", 4_000_000)):
            share = 128 * count / timed_fill(alice, kind, count) / BITS_PER_SECOND
            print(f"  filling {count:,} {kind}: {share:.1%} of the link, in OT matrices alone")
        alice.fill("ot-send", 10_000)
        print(f"  one pooled {work.name} job under yao: {statistics.median(work.latencies(9)):.3f} s")
        for limit in ("45Mbit", "none"):
            alice.reload(peers__bob__refill_bandwidth=limit)
            refill = alice.pools.FillPool(pb.FillPoolRequest(name="peers/bob/pools/bit-triples", count=10**9))
            next(refill)
            time.sleep(2)
            seconds = statistics.median(work.latencies(9, pause=0.7))
            refill.cancel()
            print(f"  the same during a refill, with refill_bandwidth {limit}: {seconds:.3f} s")
