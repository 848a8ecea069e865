"""A reconciliation, from its CSV files to its results, with empty pools."""

import datetime
import json
import statistics
import time

from workload import DICE

from daemons import EXAMPLES, new_id
from pairs import Pair
from relay import Relay

ROWS = 100_000
ROUND_TRIP, BITS_PER_SECOND = 0.02, 1e9


def money(cents):
    return f"{'-' * (cents < 0)}{abs(cents) // 100}.{abs(cents) % 100:02}"


def reconcile(rows):
    """Each party's file and further options, and the first party's outputs."""
    days = [str(datetime.date(2027, 1, 1) + datetime.timedelta(day)) for day in range(3000)]
    ours = [(DICE.randrange(-(10**9), 10**9), DICE.choice(("EUR", "USD")), DICE.choice(days)) for _ in range(rows)]
    theirs = [(value + DICE.randrange(-6, 7), DICE.choice([code] * 99 + ["GBP"]), day) for value, code, day in ours]
    gaps = [a[0] - b[0] if a[1:] == b[1:] else None for a, b in zip(ours, theirs, strict=True)]
    files = {
        party: "value,currency,maturity\n" + "".join(f"{money(value)},{code},{day}\n" for value, code, day in trades)
        for party, trades in (("bank", ours), ("broker", theirs))
    }
    outputs = {"breaks": [gap is None or abs(gap) > 5 for gap in gaps], "net_gap": money(sum(filter(None, gaps)))}
    return files, ["--input=tolerance=0.05"], outputs


def measure(pair, example, rows, protocol):
    files, options, outputs = example(rows)
    for party, text in files.items():
        (pair.folder / f"{party}.csv").write_text(text)
    common = EXAMPLES / f"{example.__name__}.duet", "--json", f"--job={new_id()}", f"--protocol={protocol}", *options
    for side in pair:
        side.reset_peak_memory()
    start = time.perf_counter()
    runs = [
        side.spawn("run", *common, f"--peer={side.peer}", f"--as={party}", f"--inputs={pair.folder / party}.csv")
        for side, party in zip(pair, files, strict=True)
    ]
    job, _ = (json.loads(run.communicate()[0]) for run in runs)
    seconds = time.perf_counter() - start
    assert job.get("outputs") == outputs, job.get("error", "a wrong answer")
    return seconds, job, max(side.memory("VmHWM") for side in pair)


def report_case(pair, example, rows, protocol, rounds):
    runs = [measure(pair, example, rows, protocol) for _ in range(rounds)]
    seconds, job, peak = statistics.median(run[0] for run in runs), runs[0][1], max(run[2] for run in runs)
    stats, label = job["stats"], f"{example.__name__}, {rows:,}, {protocol}"
    traffic = stats["bytes_sent"] + stats["bytes_received"]
    figures = f"{stats['and_gates']:14,}{seconds:9.2f}{traffic / 1e6:9,.0f}{stats['rounds']:8,}{peak / 1e6:9.0f}"
    print(f"  {label:34}{job['protocol']:10}{figures}", flush=True)


def report_tables(rounds):
    print(f"\n{'Tables, on loopback':46}{'AND gates':>14}{'seconds':>9}{'MB sent':>9}{'rounds':>8}{'peak MB':>9}")
    with Pair() as pair:
        pair.without_refills().start()
        for rows, protocol in ((ROWS // 10, "auto"), (ROWS, "auto"), (ROWS, "yao")):
            report_case(pair, reconcile, rows, protocol, rounds)
    print(f"Through a relay: {1e3 * ROUND_TRIP:.0f} ms round trip, {BITS_PER_SECOND / 1e9:.0f} Gbit/s each way")
    with Pair() as pair, Relay(pair.bob.link_address(), ROUND_TRIP, BITS_PER_SECOND) as relay:
        network = {"round_trip": "20ms", "bandwidth": "1Gbit"}
        pair.without_refills().alice.configure_peer(address=relay.address, network=network)
        pair.start()
        report_case(pair, reconcile, ROWS, "auto", 1)
