"""What the sources of OTs are for: each kind of triple, VOLEs, and whole jobs, from empty pools."""

import json
import statistics
import subprocess
from collections import defaultdict

from pool_bench import BITS_PER_SECOND, ROUND_TRIP, timed_fill
from workload import main_workload

from daemons import BIN, SOURCES
from pairs import Pair
from relay import Relay
from stubs import pb

FILLS = {"bit-triples": 100_000_000, "ring64-triples": 1_000_000, "fp-triples": 50_000, "vole-send": 2_000_000}
JOB_ROWS = {"gmw": 20_000, "authenticated": 1_500}


def start_anew(pair):
    """New keys, and so empty pools and no Ferret to go on from."""
    pair.alice.peers.RekeyPeer(pb.RekeyPeerRequest(name="peers/bob"))
    pair.check_works()


def measure_fill(pair, kind, count):
    """Items a second, and the bytes on the link for each, without the base OTs."""
    start_anew(pair)
    if kind == "fp-triples":
        pair.alice.fill("fp-own-masks", 1)
    before = pair.alice.link_bits()
    seconds = timed_fill(pair.alice, kind, count)
    return count / seconds, (pair.alice.link_bits() - before) / 8 / count


def measure_job(work, protocol, rows):
    """The same for AND gates, with their triples made on the spot."""
    start_anew(work.pair)
    work.batch(1, protocol)
    before = work.pair.alice.link_bits()
    seconds, stats = work.batch(rows, protocol)
    return stats.and_gates / seconds, (work.pair.alice.link_bits() - before) / 8 / stats.and_gates


def measure_source(source, aes_file):
    figures = json.loads(subprocess.check_output([BIN / "link_bench", source, f"{source}-malicious"]))
    rows = {
        f"correlated OTs{words}": (figures[source + suffix], figures[f"{source}{suffix}_bytes"])
        for words, suffix in (("", "-malicious"), (", unchecked", ""))
    }
    with Pair() as pair:
        pair.without_refills().alice.configure_peer(ot=source)
        work = main_workload(pair.start(), aes_file)
        rows |= {f"{kind}, into the pool": measure_fill(pair, kind, count) for kind, count in FILLS.items()}
        return rows | {f"{name} AND gates": measure_job(work, name, count) for name, count in JOB_ROWS.items()}


def measure_slow_fill(source, count):
    with Pair() as pair, Relay(pair.bob.link_address(), ROUND_TRIP, BITS_PER_SECOND) as relay:
        pair.without_refills().alice.configure_peer(address=relay.address, ot=source)
        return measure_fill(pair.start(), "bit-triples", count)


def report_sources(aes_file, rounds):
    results = defaultdict(list)
    slow = f"bit-triples at {1e3 * ROUND_TRIP:.0f} ms, {BITS_PER_SECOND / 1e6:.0f} Mbit/s"
    for _ in range(rounds):
        for source, slow_count in zip(SOURCES, (4_000_000, 16_000_000, 200_000_000), strict=True):
            figures = measure_source(source, aes_file) | {slow: measure_slow_fill(source, slow_count)}
            for work, figure in figures.items():
                results[work, source].append(figure)
    print(f"\n{'Millions a second; bytes each':40}" + "".join(f"{source:>20}" for source in SOURCES))
    for work in dict.fromkeys(work for work, _ in results):
        cells = (map(statistics.median, zip(*results[work, source], strict=True)) for source in SOURCES)
        print(f"  {work:38}" + "".join(f"{f'{rate / 1e6:.3g}; {size:,.5g}':>20}" for rate, size in cells))
