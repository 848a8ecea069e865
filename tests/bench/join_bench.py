"""Joins, shuffles and a median, from CSV files to results, with default settings and empty pools."""

import collections
import json
import os
import resource
import statistics
import time
from pathlib import Path

import numpy as np

from daemons import EXAMPLES, new_id
from pairs import Pair
from relay import Relay

DICE = np.random.default_rng()
ROUND_TRIP, BITS_PER_SECOND = 0.02, 1e8

# The first party's outputs are checked, by a function of them. `files` has each party's columns by name.
Case = collections.namedtuple("Case", "program files is_right options", defaults=[()])

TITLES = f"{'rows':>11}{'and rows':>12}{'':16}{'seconds':>9}{'CPU s':>9}{'bytes a row':>13}{'rounds':>8}{'peak MB':>9}"
KEYS = "parties a, b\ninput a.key: text[n]\ninput b.key: text[m]\n"


def two_sets(n, m):
    """Distinct keys, with half of the fewer in common, and whether the second side has each of the first's."""
    ours = DICE.permutation(n)
    theirs = DICE.permutation(m) + n - min(n, m) // 2
    return ours, theirs, ours >= n - min(n, m) // 2


def emails(numbers):
    return (f"user{number}@example.org" for number in numbers.tolist())


def money(cents):
    return f"{cents // 100}.{cents % 100:02}"


def common_keys(n, m):
    ours, theirs, found = two_sets(n, m)
    program = KEYS + "output common = count(lookup(a.key, b.key)) to a, b"
    files = {"a": {"key": emails(ours)}, "b": {"key": emails(theirs)}}
    return Case(program, files, lambda outputs: outputs["common"] == str(found.sum()))


def overlap_spend(n, m):
    readers, buyers, cents = DICE.integers(3 * n, size=n), DICE.integers(3 * n, size=m), DICE.integers(10**5, size=m)
    found = np.isin(buyers, readers)
    files = {
        "shop": {"email": emails(buyers), "spend": map(money, cents.tolist())},
        "publisher": {"email": emails(readers)},
    }
    right = {"purchases": str(found.sum()), "revenue": money(int(cents[found].sum()))}
    return Case((EXAMPLES / "overlap_spend.duet").read_text(), files, lambda outputs: outputs == right)


def which_keys(n, m):
    ours, theirs, found = two_sets(n, m)
    files = {"a": {"key": emails(ours)}, "b": {"key": emails(theirs)}}
    return Case(
        KEYS + "output has = lookup(a.key, b.key) to a", files, lambda outputs: outputs["has"] == found.tolist()
    )


def which_keys_malicious(n, m):
    case = which_keys(n, m)
    return case._replace(program=case.program + "\nallow extra_keys", options=["--security=malicious"])


def values_by_row(n, m):
    ours, theirs, found = two_sets(n, m)
    limits = DICE.integers(10**6, size=n)
    program = KEYS + (
        "input a.limit: u32[n]\ninput b.amount: u32[m]\nlet found, amount = lookup(a.key, b.key, b.amount)\n"
        "output over = count(amount > a.limit) to a"
    )
    files = {
        "a": {"key": emails(ours), "limit": limits.tolist()},
        "b": {"key": emails(theirs), "amount": (theirs * 7 % 10**6).tolist()},
    }
    return Case(program, files, lambda outputs: outputs["over"] == str((found & (ours * 7 % 10**6 > limits)).sum()))


def shuffle(n, _):
    x, y = DICE.integers(2**64, size=(2, n), dtype=np.uint64)
    program = "parties a, b\ninput a.x: u64[n]\ninput b.y: u64[n]\noutput r = shuffle(a.x ^ b.y) to a"
    files = {"a": {"x": x.tolist()}, "b": {"y": y.tolist()}}
    return Case(program, files, lambda outputs: sorted(map(int, outputs["r"])) == sorted((x ^ y).tolist()))


def median(n, m):
    north, south = DICE.integers(10**7, size=n), DICE.integers(10**7, size=m)
    middle = np.sort(np.concatenate([north, south]))[(n + m - 1) // 2]
    files = {"north": {"salary": north.tolist()}, "south": {"salary": south.tolist()}}
    return Case((EXAMPLES / "median.duet").read_text(), files, lambda outputs: outputs["median"] == str(middle))


def cpu_seconds(pair):
    """Of both daemons, and of the commands that have ended."""
    fields = [Path(f"/proc/{side.process.pid}/stat").read_text().rsplit(")")[-1].split() for side in pair]
    commands = resource.getrusage(resource.RUSAGE_CHILDREN)
    ticks = sum(int(each[11]) + int(each[12]) for each in fields)
    return ticks / os.sysconf("SC_CLK_TCK") + commands.ru_utime + commands.ru_stime


def write_files(folder, case):
    (folder / "job.duet").write_text(case.program)
    for party, columns in case.files.items():
        with (folder / f"{party}.csv").open("w") as file:
            file.write(",".join(columns) + "\n")
            file.writelines(",".join(map(str, row)) + "\n" for row in zip(*columns.values(), strict=True))


def measure(pair, case):
    common = pair.folder / "job.duet", "--json", f"--job={new_id()}", *case.options
    for side in pair:
        side.reset_peak_memory()
    start, cpu_before = time.perf_counter(), cpu_seconds(pair)
    runs = [
        side.spawn("run", *common, f"--peer={side.peer}", f"--as={party}", f"--inputs={pair.folder / party}.csv")
        for side, party in zip(pair, case.files, strict=True)
    ]
    printed = [run.communicate()[0] for run in runs]
    seconds, cpu = time.perf_counter() - start, cpu_seconds(pair) - cpu_before
    job = json.loads(printed[0])
    assert "outputs" in job, job
    assert case.is_right(job["outputs"]), "a wrong answer"
    return seconds, cpu, max(side.memory("VmHWM") for side in pair), job


def report_case(pair, make, n, m, rounds):
    case = make(n, m)
    write_files(pair.folder, case)
    runs = []
    for _ in range(rounds):
        # A daemon keeps its generators between jobs, which would spare a later round their start.
        for side in pair:
            side.stop()
        runs.append(measure(pair.start(), case))
    seconds, cpu, peak = (statistics.median(run[column] for run in runs) for column in range(3))
    job = runs[0][3]
    traffic = (job["stats"]["bytes_sent"] + job["stats"]["bytes_received"]) / max(n, m)
    figures = f"{seconds:9.2f}{cpu:9.2f}{traffic:13.1f}{job['stats']['rounds']:8,}{peak / 1e6:9.0f}"
    print(f"  {make.__name__:22}{n:11,}{m:12,}  {job['protocol']:14}{figures}", flush=True)


def report_joins(rounds, rows):
    print(f"\n{'Joins, on loopback':24}{TITLES}")
    with Pair() as pair:
        pair.without_refills()
        for make in (common_keys, overlap_spend, which_keys, which_keys_malicious, values_by_row, shuffle, median):
            report_case(pair, make, rows, rows, rounds)
        for n, m in ((rows // 1000, rows), (rows, rows // 1000)):
            report_case(pair, common_keys, n, m, rounds)
        for make in (common_keys, overlap_spend):
            report_case(pair, make, 10 * rows, 10 * rows, 1)
    print(f"Through a relay: {1e3 * ROUND_TRIP:.0f} ms round trip, {BITS_PER_SECOND / 1e6:.0f} Mbit/s each way")
    with Pair() as pair, Relay(pair.bob.link_address(), ROUND_TRIP, BITS_PER_SECOND) as relay:
        pair.without_refills().alice.configure_peer(address=relay.address)
        report_case(pair, overlap_spend, rows, rows, 1)
