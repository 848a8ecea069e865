"""Duet's rates, each beside the limit that bounds it. Rounds interleave them all, since a machine's speed drifts."""

import argparse
import json
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from arithmetic_bench import report_online, report_triples
from clear_bench import report_clear
from client_bench import report_client, report_parts
from garbling_bench import report_garbling
from index_bench import report_indexes
from join_bench import report_joins
from lane_bench import report_filling, report_threads
from malicious_bench import report_malicious, report_malicious_join
from matrix_bench import report_matrix
from offer_bench import report_offers
from pool_bench import measure_pools, report_slow_link
from program_bench import report_programs
from source_bench import report_sources
from spdz_bench import report_spdz
from sql_bench import report_sql
from table_bench import report_tables
from workload import Workload, main_workload

from daemons import BIN, PUBLIC_CIRCUITS, SOURCES, example_circuit, packed
from pairs import Pair
from stubs import pb

PARTS = (
    "circuits",
    "sources",
    "programs",
    "tables",
    "joins",
    "sql",
    "clear",
    "offers",
    "indexes",
    "client",
    "parts",
    "triples",
    "arithmetic",
    "spdz",
    "garbling",
    "malicious",
    "malicious-join",
    "slow-link",
    "lanes",
    "matrix",
)


def kernel_rates():
    printed = subprocess.check_output([BIN / "kernel_bench", "--benchmark_format=json", "--benchmark_min_time=0.05"])
    return {row["name"]: row["items_per_second"] for row in json.loads(printed)["benchmarks"]}


def measure_round(work, comparison, rows):
    figures = kernel_rates() | json.loads(subprocess.check_output([BIN / "link_bench", "tls", *SOURCES]))
    seconds, stats = work.batch(rows, "yao")
    figures["batch"] = stats.and_gates / seconds
    figures["batch_bytes"] = (stats.bytes_sent + stats.bytes_received) / stats.and_gates
    left, right = comparison.draw(50 * rows), comparison.draw(50 * rows)
    seconds, stats = comparison.timed(
        packed(left, 8), packed(right, 8), [int(a > b) for a, b in zip(left, right, strict=True)]
    )
    figures["comparisons"] = len(left) / seconds
    figures["comparison_bytes"] = (stats.bytes_sent + stats.bytes_received) / len(left)
    return figures | measure_pools(work, rows)


def report(rounds, name, rows, kernels):
    figure = {key: statistics.median(values) for key, values in rounds.items()}
    tls, aes = figure["tls_bytes"], figure[f"aes/{kernels['aes']}"]
    print(f"\nKernels, one core (millions a second); the daemons use {kernels['aes']} and {kernels['transpose']}")
    by_work = defaultdict(list)
    for key in (key for key in figure if "/" in key):
        by_work[key.split("/")[0]].append(f"{key.split('/')[1]} {figure[key] / 1e6:,.0f}")
    for work, rates in by_work.items():
        print(f"  {work:17} {', '.join(rates)}")

    print(f"\nLimits: AES {aes / 1e9:.2f} G blocks/s on one core; one TLS lane {tls / 1e9:.2f} GB/s")
    print(f"\n{'Two processes over TLS':38}{'M/s':>8}{'range':>14}{'bytes':>8}{'TLS limit':>11}{'AES limit':>11}")
    # With each: its bytes in both directions, and the AES blocks that its busier side encrypts.
    for label, key, size, blocks in (
        ("correlated OT, alsz", "alsz", figure["alsz_bytes"], 2),
        ("correlated OT, softspoken", "softspoken", figure["softspoken_bytes"], 4),
        ("correlated OT, ferret", "ferret", figure["ferret_bytes"], 2.5),
        (f"yao ANDs, {rows:,} rows of {name}", "batch", figure["batch_bytes"], 4),
        ("gmw ANDs, triples made on the spot", "gmw", figure["gmw_bytes"], 8),
        ("gmw ANDs, triples from the pool", "pooled_gmw", figure["pooled_gmw_bytes"], 0),
        (f"64-bit comparisons, {50 * rows:,} rows", "comparisons", figure["comparison_bytes"], 64 * 8),
    ):
        spread = f"{min(rounds[key]) / 1e6:.3g}-{max(rounds[key]) / 1e6:.3g}"
        limits = f"{tls / size / 1e6:11.4g}" + (f"{aes / blocks / 1e6:11.3g}" if blocks else "")
        print(f"  {label:36}{figure[key] / 1e6:8.3g}{spread:>14}{size:8.1f}{limits}")
    times = f"median {1e3 * figure['median']:.2f} ms, 99th percentile {1e3 * figure['p99']:.2f} ms"
    print(f"\nOne {name} job, from RunJob to both results: {times}")
    times = f"median {1e3 * figure['refill_median']:.2f} ms, {figure['refill_ratio']:.2f} times as long"
    print(f"The same during a refill: {times}")


def report_circuits(work, rows, count):
    rounds, comparison = defaultdict(list), Workload(work.pair, "comparison", example_circuit("greater", 64), 8, None)
    for _ in range(count):
        for key, value in measure_round(work, comparison, rows).items():
            rounds[key].append(value)
    report(rounds, work.name, rows, work.pair.alice.peers.GetDaemon(pb.GetDaemonRequest()).kernels)


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "--aes", type=Path, default=PUBLIC_CIRCUITS / "bristol-fashion/aes_128.txt", help="the public aes_128.txt"
    )
    parser.add_argument("--rows", type=int, default=10_000, help="of the batch; the joins have a hundred times as many")
    parser.add_argument("--rounds", type=int, default=5, help="each figure is the median of this many")
    parser.add_argument("--seconds", type=int, default=300, help="of steady calls through an index")
    parser.add_argument("--only", choices=PARTS, help="one part of the benchmark")
    parser.add_argument("--match", default="", help="a pattern for the rows of the matrix to run, like '^f64'")
    arguments = parser.parse_args()
    if not arguments.aes.exists():
        print(f"There is no {arguments.aes}, so a 64-bit multiplier stands in for AES; see --aes.")
    parts = [arguments.only] if arguments.only else PARTS
    with Pair() as pair:
        work = main_workload(pair.without_refills().start(), arguments.aes)
        if "circuits" in parts:
            report_circuits(work, arguments.rows, arguments.rounds)
        if "programs" in parts:
            report_programs(work, arguments.rows, arguments.rounds)
    if "sources" in parts:
        report_sources(arguments.aes, arguments.rounds)
    if "tables" in parts:
        report_tables(arguments.rounds)
    if "joins" in parts:
        report_joins(arguments.rounds, 100 * arguments.rows)
    if "sql" in parts:
        report_sql(arguments.rounds, 100 * arguments.rows)
    if "clear" in parts:
        report_clear(arguments.rounds)
    if "offers" in parts:
        report_offers(arguments.rounds)
    if "indexes" in parts:
        report_indexes(100 * arguments.rows, arguments.seconds)
    if "client" in parts:
        report_client(arguments.rounds)
    if "parts" in parts:
        report_parts()
    if "triples" in parts:
        report_triples(arguments.rounds)
    if "arithmetic" in parts:
        report_online(arguments.rounds)
    if "spdz" in parts:
        report_spdz(arguments.rounds)
    if "garbling" in parts:
        report_garbling(arguments.aes, arguments.rows // 5, arguments.rounds)
    if "malicious" in parts:
        report_malicious(arguments.aes, arguments.rows * 2 // 5, arguments.rounds)
    if "malicious-join" in parts:
        report_malicious_join(10 * arguments.rows)
    if "slow-link" in parts:
        report_slow_link(arguments.aes)
    if "lanes" in parts:
        report_filling(arguments.aes)
        report_threads(arguments.aes, 100 * arguments.rows)
    if "matrix" in parts:
        report_matrix((1, 1000, 100 * arguments.rows), arguments.match)
    print("Every job's outputs were checked" + (", those of AES against OpenSSL." if work.name == "AES" else "."))


if __name__ == "__main__":
    main()
