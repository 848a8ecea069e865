"""What the Python client adds to a job, how fast it passes inputs, and a job in parts."""

import concurrent.futures
import contextlib
import statistics
import time

import distributed
import duckdb
import numpy as np
import pandas as pd
import polars as pl

from clients import client_of, program
from daemons import EXAMPLES, new_id
from duet_client.scale import ByKey, Daemon, run_in_parts
from pairs import Pair
from stubs import pb

VALUES = 10_000_000
DATES = 1_000_000


def seconds_of(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def report_client(rounds):
    """The client and the bare stubs take turns to call one offer."""
    source = EXAMPLES / "millionaires.duet"
    with Pair() as pair, client_of(pair.start().alice) as alice, client_of(pair.bob) as bob:
        pair.await_pools()
        digest = bob.serve(source, {"wealth": 5}, peer="alice", party="bob", unlimited=True).program_digest
        alice.store(source)

        def bare():
            spec = pair.alice.spec(new_id(), "alice", {"wealth": 3}, program_digest=digest)
            assert pair.alice.jobs.RunJob(pb.RunJobRequest(spec=spec)).outputs["bob_is_richer"].text == "true"

        def through_client():
            assert alice.run(source, {"wealth": 3}, peer="bob", party="alice")["bob_is_richer"]

        times = [(seconds_of(bare), seconds_of(through_client)) for _ in range(400 * rounds)]
        stubs, client = (1e3 * statistics.median(each) for each in zip(*times, strict=True))
        print(f"\nA small job: {client:.2f} ms through the client, {stubs:.2f} ms through bare stubs")

        total, times = program("input a.x: u64[n]; output r = wrap(sum(a.x)) to a"), []
        values = np.random.default_rng().integers(0, 2**64, VALUES, np.uint64)
        for _ in range(rounds):
            job, start = new_id(), time.perf_counter()
            alice.submit(total, {"x": values}, peer="bob", party="a", job=job)
            times.append(time.perf_counter() - start)
            bob.submit(total, peer="alice", party="b", job=job)
            assert alice.wait(job)["r"] == values.sum()
        print(f"Passing {VALUES:,} values of 64 bits to the daemon: {statistics.median(times):.2f} s")
        report_dates(alice, rounds)
        report_frames(alice, pair.folder, rounds)


def report_dates(client, rounds):
    """The client's CPU time to submit dates as text, and numbers in the same container."""
    days = np.random.default_rng().integers(0, 36_500, DATES)
    texts = days.astype("datetime64[D]").astype(str).tolist()
    numbers = program("input a.x: i32[n]; output r = max(a.x) to a")
    dates = program("input a.x: i32[n] format date; output r = max(a.x) to a format date")

    def cpu_seconds(source, values):
        times = []
        for _ in range(max(rounds, 3)):
            start = time.process_time()
            job = client.submit(source, {"x": values}, peer="bob", party="a")
            times.append(time.process_time() - start)
            client.cancel(job)
        return statistics.median(times)

    for container, make in (("a list", list), ("a Series", pd.Series)):
        as_dates, as_numbers = cpu_seconds(dates, make(texts)), cpu_seconds(numbers, make(days.tolist()))
        print(
            f"{DATES:,} values in {container}: {as_dates:.3f} s of CPU as date strings, {as_numbers:.3f} s as numbers"
        )


def report_frames(client, folder, rounds):
    table = duckdb.sql("""
        SELECT 'user' || (hash(range) % 10000000) || '@example.org' AS email,
               (range % 100000 / 100)::decimal(10, 2) AS total FROM range(1000000)""").to_arrow_table()
    pl.DataFrame(table).write_parquet(file := folder / "orders.parquet")
    query = client.store(EXAMPLES / "spend_by_region.sql")
    for name, orders in {"Arrow": table, "Polars": pl.DataFrame(table), "Parquet": file}.items():
        times = []
        for _ in range(max(rounds, 5)):
            start = time.perf_counter()
            job = client.submit(query, tables={"orders": orders}, peer="bob", party="shop")
            times.append(time.perf_counter() - start)
            client.cancel(job)
        print(f"Passing {len(table):,} rows of texts and decimals from {name}: {statistics.median(times):.2f} s")


def report_parts(rows=1_000_000):
    programs = [EXAMPLES / f"parts/overlap_{name}.duet" for name in ("each", "total")]
    frames = {
        party: pd.DataFrame({"email": [f"{step * row}@example.org" for row in range(rows)], "spend": 1})
        for party, step in (("publisher", 1), ("shop", 2))
    }
    with Pair() as pair, contextlib.ExitStack() as stack, concurrent.futures.ThreadPoolExecutor() as pool:
        pair.without_refills().start()
        local = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        clusters = [stack.enter_context(distributed.Client(set_as_default=False, **local)) for _ in pair]
        for parts in (10, 50):
            common = {"run": new_id(), "parts": parts, "by": ByKey("email", new_id()), "progress": False}
            before, start = pair.alice.link_bits(), time.perf_counter()
            calls = [
                pool.submit(
                    run_in_parts,
                    cluster,
                    frames[party],
                    *programs,
                    party=party,
                    daemons=[Daemon(side.folder / "duet.sock", side.peer)],
                    **common,
                )
                for cluster, party, side in zip(clusters, frames, pair, strict=True)
            ]
            assert [call.result()["purchases"] for call in calls] == [rows // 2] * 2
            seconds, size = time.perf_counter() - start, (pair.alice.link_bits() - before) / 8
            print(f"An overlap of {rows:,} rows a side in {parts} parts: {seconds:.0f} s, {size / 1e9:.2f} GB")
