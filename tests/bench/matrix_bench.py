"""Each operation and type, through each interface, beside the time that its gates and bytes explain."""

import collections
import json
import re
import statistics
import time

import numpy as np
import pandas as pd
from matrix_cases import FLOATS, Case, cases, draw
from workload import timed_job

from clients import client_of, program
from daemons import duet, new_id, numbers, packed
from pairs import Pair
from stubs import pb

# A job that is priced at more is left out, since it would take minutes.
MOST_GATES, MOST_BYTES = 5e8, 5e9
OTS_OF_ITEM = {"ot-send": 1, "ot-receive": 1, "fp-triples": 768} | {
    f"ring{n}-triples": 2 * n for n in (8, 16, 32, 64, 128)
}
Timing = collections.namedtuple("Timing", "seconds result stats")
# Seconds: for any job, by interface; for an AND gate with its triple, and for a byte of the rest.
Rates = collections.namedtuple("Rates", "job gate byte")


def text_of(case):
    inputs = f"input a.x: {case.type}[n]; input b.y: {case.type}[n]"
    return f"parties a, b; {inputs}; output r = {case.expression} to a"


def as_message(case, values):
    if case.type == "text":
        return pb.Value(texts={"values": values})
    if values.dtype == object:
        return packed(values, 16)
    return pb.Value(
        packed={"element_size": values.itemsize, "data": values.tobytes(), "is_signed": case.type[0] == "i"}
    )


def joined(pieces):
    first = pieces[0]
    if first.HasField("texts"):
        return pb.Value(texts={"values": [text for piece in pieces for text in piece.texts.values]})
    value = pb.Value(packed=first.packed, type=first.type)
    value.packed.data = b"".join(piece.packed.data for piece in pieces)
    return value


def by_grpc(pair, case, x, y):
    inputs = {"a": {"x": as_message(case, x)}, "b": {"y": as_message(case, y)}}
    seconds, (_, job) = timed_job(pair, inputs, duet={"text": text_of(case).encode()})
    assert not job.HasField("error"), job.error
    value = job.outputs["r"]
    if job.outputs_omitted:
        start = time.perf_counter()
        pieces = list(pair.alice.jobs.ReadOutputs(pb.ReadOutputsRequest(name=pair.alice.job_name(job.job_id))))
        seconds += time.perf_counter() - start
        value = joined(pieces)
    if value.HasField("text"):
        return Timing(seconds, json.loads(value.text), job.stats)
    if value.HasField("texts"):
        return Timing(seconds, list(map(int, value.texts.values)), job.stats)
    is_float = value.type in FLOATS
    result = np.frombuffer(value.packed.data, f"f{value.packed.element_size}") if is_float else numbers(value)
    return Timing(seconds, result, job.stats)


def by_python(pair, case, x, y):
    source, job = program(text_of(case).removeprefix("parties a, b; ")), new_id()
    with client_of(pair.alice) as alice, client_of(pair.bob) as bob:
        alice.store(source), bob.store(source)
        start = time.perf_counter()
        bob.submit(source, {"y": y}, peer="alice", party="b", job=job)
        result = alice.run(source, {"x": x}, peer="bob", party="a", job=job)["r"]
        return Timing(time.perf_counter() - start, result, None)


def parse(value):
    return json.loads(value) if isinstance(value, str) else value


def by_command(pair, case, x, y):
    (pair.folder / "job.duet").write_text(text_of(case))
    for party, name, values in (("a", "x", x), ("b", "y", y)):
        pd.DataFrame({name: values}).to_csv(pair.folder / f"{party}.csv", index=False)
    common, start = ("run", pair.folder / "job.duet", "--json", f"--job={new_id()}"), time.perf_counter()
    runs = [
        side.spawn(*common, f"--peer={side.peer}", f"--as={party}", f"--inputs={pair.folder / party}.csv")
        for side, party in zip(pair, "ab", strict=True)
    ]
    printed = [run.communicate() for run in runs]
    seconds = time.perf_counter() - start
    assert runs[0].returncode == 0, printed
    result = json.loads(printed[0][0])["outputs"]["r"]
    return Timing(seconds, list(map(parse, result)) if isinstance(result, list) else parse(result), None)


INTERFACES = {"gRPC": by_grpc, "Python": by_python, "command": by_command}


def measure(pair, case, rows, interface):
    x, y = draw(case, rows), draw(case, rows)
    timing, right = INTERFACES[interface](pair, case, x, y), np.asarray(case.right(x, y))
    assert np.array_equal(np.array(timing.result, right.dtype), right), f"a wrong answer for {case.name}"
    return timing


def traffic(stats):
    return stats.bytes_sent + stats.bytes_received


def calibrate(pair):
    """From a job of nothing, one that is all AND gates, and one that is all garbled tables."""
    nothing = Case("nothing", "u8", "a.x ^ b.y", np.bitwise_xor, 0, 256)
    job = {name: statistics.median(measure(pair, nothing, 1, name).seconds for _ in range(9)) for name in INTERFACES}
    text = b"parties a, b; input a.x: u128; input b.y: u128[n]; output r = max(aes128(a.x, b.y)) to a"
    (gates, (by_gates, _)), (tables, (by_tables, _)) = (
        timed_job(pair, {"a": {"x": 1}, "b": {"y": packed([1] * rows, 16)}}, duet={"text": text}, protocol=protocol)
        for protocol, rows in (("gmw", 10_000), ("yao", 5_000))
    )
    return Rates(job, gates / by_gates.stats.and_gates, tables / traffic(by_tables.stats))


def price(pair, case, rows):
    """That of the protocol that `auto` takes."""
    (pair.folder / "job.duet").write_text(text_of(case))
    printed = duet("inspect", pair.folder / "job.duet", "--json", f"--length=n={rows}")
    assert printed.returncode == 0, printed.stderr
    report = json.loads(printed.stdout)
    return next(each for each in report["protocols"] if each["protocol"] == report["auto"])


def gates_of(cost):
    """Its AND gates, and one more for each two OTs that its other correlations take."""
    uses = cost["party_0_pool_use"]
    return cost["and_gates"] + sum(OTS_OF_ITEM.get(kind, 0) * count for kind, count in uses.items()) / 2


def report_matrix(sizes, pattern):
    worst = []
    with Pair() as pair:
        rates = calibrate(pair.without_refills().start())
        print(f"\nAn AND gate or its two OTs take {1e9 * rates.gate:.1f} ns, and a byte {1e9 * rates.byte:.2f} ns.")
        print("Microseconds a row; in brackets, over what an empty job, the gates and the bytes explain.")
        print(
            f"{'':44}{'rows':>10}{'gates a row':>12}{'bytes a row':>12}" + "".join(f"{name:>18}" for name in INTERFACES)
        )
        for case in (case for case in cases() if re.search(pattern, case.name)):
            for rows in sizes:
                cost = price(pair, case, rows)
                if gates_of(cost) > MOST_GATES or cost["bytes"] > MOST_BYTES:
                    print(f"  {case.name:42}{rows:10,}{gates_of(cost) / rows:12,.0f}  left out")
                    continue
                measure(pair, case, min(rows, 1000), "gRPC")  # Its circuits are compiled only once.
                timings = {name: measure(pair, case, rows, name) for name in INTERFACES}
                stats = timings["gRPC"].stats
                work = gates_of(cost) * rates.gate + traffic(stats) * rates.byte
                ratios = {name: timing.seconds / (rates.job[name] + work) for name, timing in timings.items()}
                cells = (f"{1e6 * timings[name].seconds / rows:,.2f} ({ratios[name]:.1f})" for name in INTERFACES)
                sizes_of_row = f"{rows:10,}{gates_of(cost) / rows:12,.0f}{traffic(stats) / rows:12,.0f}"
                print(f"  {case.name:42}{sizes_of_row}" + "".join(f"{cell:>18}" for cell in cells), flush=True)
                worst += [(ratio, case.name, rows, name) for name, ratio in ratios.items()]
    print(f"{sum(each[0] > 3 for each in worst)} of {len(worst)} take over three times what is explained. The worst:")
    for ratio, name, rows, interface in sorted(worst, reverse=True)[:10]:
        print(f"  {ratio:6.1f}  {name}, {rows:,} rows, {interface}")
