"""Calls that look one key up in an offer of a large table, through its index. Every answer is checked."""

import re
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from workload import DICE

from blind_aes import BLIND_AES, call_blind_aes
from clients import client_of
from daemons import PATIENCE, numbers, packed
from duet_client import Source
from pairs import Pair
from relay import Relay
from stubs import pb

BALANCES = Source(
    "parties payer, bank\ninput payer.account: u64[n]\ninput bank.account: u64[m]\ninput bank.balance: u64[m]\n"
    "let exists, balance = lookup(payer.account, bank.account, bank.balance)\n"
    "output exists to payer\noutput balance to payer\n"
)
ODD = 0x9E3779B97F4A7C15


def serve(pair, rows, security):
    """Row i has the account i * ODD and the balance i. Returns the index, and the seconds that it took to build."""
    balances = np.arange(rows, dtype=np.uint64)
    table = {"account": balances * np.uint64(ODD), "balance": balances}
    bounds = {"max_jobs": 10**9, "max_lengths": {"n": 100}}
    with client_of(pair.bob) as bob:
        (index,) = bob.serve(BALANCES, table, peer="alice", party="bank", security=security, **bounds).indexes
    return index, float(re.findall(r"built index .* in ([\d.]+) s", pair.bob.log())[-1])


class Caller:
    def __init__(self, side, rows, security):
        self.side, self.rows, self.security = side, rows, security
        self.digest = side.programs.CreateProgram(pb.CreateProgramRequest(duet={"text": BALANCES.text.encode()})).digest

    def __call__(self):
        """Returns its seconds and its job. Half of the keys are missing."""
        row = DICE.randrange(2 * self.rows)
        inputs = {"account": packed([row * ODD % 2**64], 8)}
        spec = self.side.spec("", "payer", inputs, program_digest=self.digest, security=self.security)
        start = time.perf_counter()
        job = self.side.jobs.RunJob(pb.RunJobRequest(spec=spec), timeout=PATIENCE)
        seconds = time.perf_counter() - start
        assert numbers(job.outputs["balance"]) == [row if row < self.rows else 0], "a wrong answer"
        return seconds, job


def report_loopback(rows):
    titles = f"{'build s':>9}{'B a row':>9}{'first s':>9}{'median ms':>11}{'kB':>7}{'round trips':>13}"
    print(f"\n{'One key through an index, on loopback':44}{titles}")
    for size, security in ((rows, "semi-honest"), (10 * rows, "semi-honest"), (rows, "malicious")):
        with Pair() as pair:
            pair.start().await_pools()
            index, building = serve(pair, size, security)
            call = Caller(pair.alice, size, security)
            first = call()[0]
            pair.await_pools()
            times, jobs = zip(*(call() for _ in range(500)), strict=True)
            traffic = statistics.median(job.stats.bytes_sent + job.stats.bytes_received for job in jobs)
            print(
                f"  {f'{size:,} rows, {security}':42}{building:9.2f}{index.size_bytes / size:9.1f}{first:9.2f}"
                f"{1e3 * statistics.median(times):11.1f}{traffic / 1e3:7.0f}{jobs[-1].stats.rounds:13}",
                flush=True,
            )
            if security == "semi-honest" and size == rows:
                bounds = {"max_lengths": {"n": 1}, "max_jobs": 10**9}
                pair.bob.serve("server", {"key": 1}, bounds, duet={"text": BLIND_AES.read_bytes()})
                times = call_blind_aes(pair.alice, 1, 500, 1)[1]
                print(f"  {'a call to blind_aes, beside it':69}{1e3 * statistics.median(times):11.1f}")


def steady_calls(call, rate, seconds):
    """Each call starts on time, whether or not the earlier ones have ended."""
    with ThreadPoolExecutor(64) as callers:
        start, calls = time.perf_counter(), []
        for number in range(int(rate * seconds)):
            time.sleep(max(0, start + number / rate - time.perf_counter()))
            calls.append(callers.submit(call))
    return [each.result()[0] for each in calls]


def report_slow_link(rows, seconds):
    print(f"\n{'At 20 ms and 100 Mbit/s':56}{'first s':>9}{'median ms':>11}{'p99 ms':>8}{'longest ms':>12}")
    for security, rate, refreshes in (("semi-honest", 20, False), ("semi-honest", 20, True), ("malicious", 3, False)):
        with Pair() as pair, Relay(pair.bob.link_address(), 0.02, 100e6) as relay:
            pair.alice.configure_peer(address=relay.address)
            for side in pair:
                side.configure_peer(pools={})
            pair.start()
            serve(pair, rows, security)
            call = Caller(pair.alice, rows, security)
            first = call()[0]
            pair.await_pools()
            refresh = threading.Timer(2, serve, (pair, rows, security))
            if refreshes:
                refresh.start()
            times = steady_calls(call, rate, 15 if refreshes else seconds)
            if refreshes:
                refresh.join()
            cuts = statistics.quantiles(times, n=100, method="inclusive")
            name = f"{rate} a second, {security}, " + ("for 15 s with a refresh" if refreshes else f"for {seconds} s")
            print(
                f"  {name:54}{first:9.2f}{1e3 * cuts[49]:11.0f}{1e3 * cuts[98]:8.0f}{1e3 * max(times):12.0f}",
                flush=True,
            )


def report_indexes(rows, seconds):
    report_loopback(rows)
    report_slow_link(rows, seconds)
