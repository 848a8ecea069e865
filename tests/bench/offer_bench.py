"""A backend's calls to a standing offer of blind_aes, beside what the client and the disk allow."""

import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from workload import DICE

from blind_aes import BLIND_AES, call_blind_aes
from pairs import Pair
from stubs import pb

CALLS = 10_000


def empty_calls_a_second(client, at_once):
    start = time.perf_counter()
    with ThreadPoolExecutor(at_once) as callers:
        list(callers.map(client.peers.GetDaemon, [pb.GetDaemonRequest()] * CALLS))
    return CALLS / (time.perf_counter() - start)


def seconds_a_sync(folder):
    times = []
    with (folder / "synced").open("wb", buffering=0) as file:
        for _ in range(200):
            start = time.perf_counter()
            file.write(bytes(4096))
            os.fdatasync(file)
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def report_offers(rounds):
    key = DICE.getrandbits(128)
    with Pair() as pair:
        pair.start().await_pools()
        bounds = {"max_lengths": {"n": 1}, "max_jobs": 10**9, "quota_period": {"seconds": 86_400}}
        pair.bob.serve("server", {"key": key}, bounds, duet={"text": BLIND_AES.read_bytes()})
        print(
            f"\n{'Calls to an offer of blind_aes':32}{'jobs/s':>8}{'median ms':>11}{'p99 ms':>8}{'empty calls/s':>15}"
        )
        for calls, at_once in ((CALLS, 32), (CALLS // 10, 1)):
            figures = []
            for _ in range(rounds):
                seconds, times = call_blind_aes(pair.alice, key, calls, at_once)
                cuts = statistics.quantiles(times, n=100)
                figures.append(
                    (calls / seconds, 1e3 * cuts[49], 1e3 * cuts[98], empty_calls_a_second(pair.alice, at_once))
                )
            rate, median, p99, empty = map(statistics.median, zip(*figures, strict=True))
            print(f"  {f'{calls:,}, {at_once} at a time':30}{rate:8,.0f}{median:11.1f}{p99:8.1f}{empty:15,.0f}")
        print(f"One sync of the disk takes {1e3 * seconds_a_sync(pair.folder):.2f} ms.")
