"""The part of the benchmark that is about `additive`: Tables 6 and 12 of Siim's thesis (2016)."""

import contextlib
import operator
import statistics

from pool_bench import timed_fill
from workload import DICE, pool_use, timed_job

from daemons import STRATEGIES, numbers, packed
from pairs import Pair
from relay import Relay
from stubs import pb

WIDTHS = (8, 16, 32, 64)
TRIPLES, ROWS = 100_000, 1_000_000
# The round trip and the bandwidth; and for each width, the thesis's least seconds, by any method on up to 16 threads.
LINKS = {
    "loopback": (None, (0.48, 0.86, 1.60, 3.08)),
    "170 ms, 70 Mbit/s": ((0.17, 70e6), (2.89, 6.20, 14.11, 33.89)),
}
# What a job may take from the pools, in items of a kind's larger side.
MOST_POOL_BYTES, OT_BYTES = 2**30 - 2**24, 32

# The thesis computes modulo 2^N. x and y are additive, and p and q bitwise, at no cost.
# With each: its output, its model, and the thesis's M/s.
OPERATIONS = {
    "multiply": ("u", "sum(x * y)", lambda x, y, p, q: x * y, (40.4, 23.8, 15.9, 9.67)),
    "less, additive": ("u", "x < y", lambda x, y, p, q: x < y, (1.50, 0.961, 0.610, 0.313)),
    "less, bitwise": ("u", "p < q", lambda x, y, p, q: p < q, (8.80, 4.20, 2.15, 1.05)),
    "equal, additive": ("u", "x == y", lambda x, y, p, q: x == y, (8.97, 7.11, 5.21, 3.66)),
    "additive to bitwise": ("u", "x ^ p", lambda x, y, p, q: x ^ p, (4.00, 2.16, 1.20, 0.657)),
    "bitwise to additive": ("u", "sum(p)", lambda x, y, p, q: p, (3.20, 1.14, 0.362, 0.118)),
    "unsigned cast to 64": ("u", "sum(x as u64)", lambda x, y, p, q: x, (3.06, 2.14, 1.48)),
    "signed cast to 64": ("i", "sum(x as i64)", lambda x, y, p, q: x, (1.50, 1.08, 0.733)),
}
PROGRAM = """parties a, b; input a.s: {type}[n]; input b.s: {type}[n]
let x = wrap(a.s + b.s); let y = wrap(a.s - b.s); let p = a.s ^ b.s; let q = a.s ^ b.s << 1
output r = wrap({value}) to a"""


def report_triples(rounds):
    for name, (slow, thesis) in LINKS.items():
        print(f"\n{f'{TRIPLES:,} triples into the pool, {name}':52}" + "".join(f"{width:>8}" for width in WIDTHS))
        with Pair() as pair, Relay(pair.bob.link_address(), *slow) if slow else contextlib.nullcontext() as relay:
            alice = pair.without_refills().without_ot_checks().alice
            if slow:
                alice.configure_peer(address=relay.address)
            pair.start()
            for strategy in STRATEGIES:
                alice.reload(peers__bob__triple_strategy=strategy)
                seconds, bits = [], []
                for kind in (f"ring{width}-triples" for width in WIDTHS):
                    before = alice.link_bits()
                    times = [
                        timed_fill(alice, kind, alice.levels()[kind] + TRIPLES) for _ in range(1 if slow else rounds)
                    ]
                    seconds.append(statistics.median(times))
                    bits.append((alice.link_bits() - before) / TRIPLES / len(times))
                print(f"  {strategy + ', seconds':50}" + "".join(f"{each:8.3g}" for each in seconds), flush=True)
                if not slow:
                    print(f"  {'  bits each, with TLS':50}" + "".join(f"{each:8,.0f}" for each in bits))
        print(f"  {'the thesis at its best, seconds':50}" + "".join(f"{each:8.3g}" for each in thesis))


def wrapped(value, width, is_signed):
    half = is_signed << (width - 1)
    return (value + half) % 2**width - half


def pooled_rate(pair, operation, width, rounds):
    """Rows a second, from the first RunJob until both have returned; the same of the run alone; and the rows."""
    sign, value, model, _ = OPERATIONS[operation]
    text = PROGRAM.format(type=f"{sign}{width}", value=value)
    (digest,) = {
        side.programs.CreateProgram(pb.CreateProgramRequest(duet={"text": text.encode()})).digest for side in pair
    }
    ots = sum(count for kind, count in pool_use(text, 1000, "additive").items() if kind.startswith("ot-")) / 1000
    rows = min(ROWS, int(MOST_POOL_BYTES / OT_BYTES / max(ots, 1)) // 10_000 * 10_000)
    shares = [[DICE.getrandbits(width) for _ in range(rows)] for _ in range(2)]
    forms = (operator.add, operator.sub, operator.xor, lambda a, b: a ^ b << 1)
    columns = ([wrapped(each, width, sign == "i") for each in map(form, *shares)] for form in forms)
    expected = list(map(model, *columns))
    if value.startswith("sum"):
        expected = wrapped(sum(expected), 64 if " as " in value else width, sign == "i")
    inputs = {party: {"s": packed(own, width // 8)} for party, own in zip("ab", shares, strict=True)}
    for own in inputs.values():
        own["s"].packed.is_signed = sign == "i"
    whole, alone = [], []
    for _ in range(rounds):
        for kind, count in pool_use(text, rows, "additive").items():
            pair.alice.fill(kind, count)
        pair.await_pools()
        seconds, (_, job) = timed_job(pair, inputs, program_digest=digest, protocol="additive")
        assert numbers(output_of(pair.alice, job)) == expected, f"a wrong answer from {operation}"
        whole.append(rows / seconds)
        alone.append(rows / job.stats.seconds)
    return statistics.median(whole), statistics.median(alone), rows


def output_of(side, job):
    if job.outputs:
        return job.outputs["r"]
    pieces = list(side.jobs.ReadOutputs(pb.ReadOutputsRequest(name=job.name)))
    data = b"".join(piece.packed.data for piece in pieces)
    return pb.Value(packed={"element_size": pieces[0].packed.element_size, "data": data})


def report_online(rounds):
    print(f"\n{'Pooled `additive`, M rows a second':36}{'rows':>10}{'job':>8}{'its run':>9}{'thesis':>8}")
    with Pair() as pair:
        for side in pair.without_refills():
            side.configure_peer(pool_disk="2GiB")
        pair.start()
        for operation, (*_, thesis) in OPERATIONS.items():
            for width, theirs in zip(WIDTHS, thesis, strict=False):
                whole, alone, rows = pooled_rate(pair, operation, width, rounds)
                figures = f"{rows:10,}{whole / 1e6:8.3g}{alone / 1e6:9.3g}{theirs:8.3g}"
                print(f"  {f'{operation}, {width} bits':34}{figures}", flush=True)
