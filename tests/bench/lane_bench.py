"""How jobs use a slow link and many lanes: the share of the link that they fill, and each thread's share of the CPU."""

import time

from join_bench import common_keys, measure, overlap_spend, shuffle, write_files
from workload import main_workload

from pairs import Pair
from relay import Relay

ROUND_TRIP, BITS_PER_SECOND, LANES = 0.1, 2e7, 8


def join(make, rows):
    def prepare(pair, _work):
        case = make(rows, rows)
        write_files(pair.folder, case)
        return lambda: measure(pair, case)[3]["stats"]

    return f"{make.__name__}, {rows:,} rows", prepare


def batch(protocol, rows):
    def prepare(_pair, work):
        def run():
            stats = work.batch(rows, protocol)[1]
            return {field.name: value for field, value in stats.ListFields()}

        return run

    return f"{protocol}, {rows:,} rows of a circuit", prepare


def report_filling(aes_file):
    print(f"\nThe busier direction's share of {BITS_PER_SECOND / 1e6:.0f} Mbit/s, at {1e3 * ROUND_TRIP:.0f} ms")
    print(f"{'':42}{'MB':>8}{'seconds':>9}{'rounds':>8}{'share':>8}")
    jobs = join(overlap_spend, 20_000), join(overlap_spend, 200_000), join(shuffle, 50_000)
    for name, prepare in (*jobs, batch("yao", 100), batch("gmw", 8000), batch("tinyot", 600)):
        with Pair() as pair, Relay(pair.bob.link_address(), ROUND_TRIP, BITS_PER_SECOND) as relay:
            network = {"round_trip": f"{1e3 * ROUND_TRIP:.0f}ms", "bandwidth": f"{BITS_PER_SECOND / 1e6:.0f}Mbit"}
            pair.without_refills().alice.configure_peer(address=relay.address, network=network)
            stats = prepare(pair, main_workload(pair.start(), aes_file))()
            time.sleep(ROUND_TRIP)  # A daemon that is stopped waits for the last byte of its job.
        sizes = stats["bytes_sent"], stats["bytes_received"]
        share = 8 * max(sizes) / BITS_PER_SECOND / stats["seconds"]
        print(f"  {name:40}{sum(sizes) / 1e6:8.1f}{stats['seconds']:9.2f}{stats['rounds']:8}{share:8.0%}", flush=True)


def report_threads(aes_file, rows):
    print(f"\nOn {LANES} lanes: the busiest thread's share of its daemon's CPU time, and the threads with over 2%")
    for name, prepare in (
        join(common_keys, rows),
        join(overlap_spend, rows),
        batch("gmw", rows // 10),
        batch("yao", rows // 50),
    ):
        with Pair() as pair:
            for side in pair.without_refills():
                side.configure(link__lanes=LANES)
            run = prepare(pair, main_workload(pair.start(), aes_file))
            before = [side.cpu_times() for side in pair]
            seconds, cells = run()["seconds"], []
            for side, start in zip(pair, before, strict=True):
                shares = side.thread_shares(start)
                cells.append(f"{max(shares):8.0%}{sum(share > 0.02 for share in shares):4}")
        print(f"  {name:40}{''.join(cells)}{seconds:8.2f} s", flush=True)
