"""The part of the benchmark that is about the other garbling schemes, cut-and-choose and authenticated garbling."""

import statistics

from workload import DICE, main_workload, timed_job

from daemons import COSTLIER_WAYS, aes_by_openssl
from pairs import Pair

GRR3 = {"garbling": "grr3"}
# With the kilobytes and the seconds of the paper's two examples, where it has the method.
METHODS = (
    ("semi-honest, prf-ss", COSTLIER_WAYS["prf-ss"], (34, 1), (1752, 12)),
    ("semi-honest, grr3", COSTLIER_WAYS["grr3"], (22, 1), (503, 7)),
    ("semi-honest, half-gates", {"protocol": "yao"}, None, None),
    ("covert, grr3", COSTLIER_WAYS["covert"] | GRR3, (629, 4), (8942, 60)),
    ("covert, half-gates", COSTLIER_WAYS["covert"], None, None),
    ("malicious, grr3", COSTLIER_WAYS["cut-and-choose"] | GRR3, (137_609, 239), (417_907, 1114)),
    ("malicious, half-gates", COSTLIER_WAYS["cut-and-choose"], None, None),
    ("malicious, authenticated", COSTLIER_WAYS["authenticated"], None, None),
)


def comparison():
    x, y = DICE.getrandbits(32), DICE.getrandbits(32)
    text = "input a.x: u32; input b.y: u32; output p = popcount(a.x & b.y) as u6 to a; output q = a.x > b.y to b"
    return text, {"x": x}, {"y": y}, {"p": str((x & y).bit_count()), "q": str(x > y).lower()}


def encryption():
    """Both have a share of the key, so that its schedule runs jointly under yao too."""
    share, other, block = (DICE.getrandbits(128) for _ in range(3))
    text = "input a.k: u128; input b.k: u128; input b.x: u128; output c = aes128(a.k ^ b.k, b.x) to b"
    return text, {"k": share}, {"k": other, "x": block}, {"c": str(aes_by_openssl(share ^ other, [block])[0])}


def run_example(pair, example, fields):
    text, first, second, expected = example()
    seconds, jobs = timed_job(
        pair, {"a": first, "b": second}, duet={"text": f"parties a, b; {text}".encode()}, **fields
    )
    assert {name: value.text for job in jobs for name, value in job.outputs.items()} == expected, "a wrong answer"
    return seconds, jobs[0].stats


def report_tables(pair, rounds):
    for index, (title, example) in enumerate((("1: compare and count", comparison), ("2: AES", encryption))):
        print(f"\n{'Table ' + title:32}{'AND gates':>10}{'kB':>10}{'ms':>8}{'paper: kB':>12}{'s':>6}")
        for name, fields, *papers in METHODS:
            runs = [run_example(pair, example, fields) for _ in range(rounds + 1)][1:]  # The first makes the keys.
            stats, seconds = runs[0][1], statistics.median(seconds for seconds, _ in runs)
            figures = (
                f"{stats.and_gates:10,}{(stats.bytes_sent + stats.bytes_received) / 1e3:10,.1f}{1e3 * seconds:8.1f}"
            )
            print(f"  {name:30}{figures}" + ("{:12,}{:6,}".format(*papers[index]) if papers[index] else ""), flush=True)


def report_authenticated(work, rows, rounds):
    alice, rates, ratios = work.pair.alice, [], []
    for _ in range(rounds):
        seconds, stats = work.batch(rows, "authenticated")
        rates.append(stats.and_gates / seconds / 1e6)
    size, peak = (stats.bytes_sent + stats.bytes_received) / stats.and_gates, max(s.memory("VmHWM") for s in work.pair)
    print(f"\n`authenticated`, {stats.and_gates:,} AND gates of {work.name} with their triples made on the spot:")
    spread = f"{min(rates):.2f}-{max(rates):.2f}"
    print(f"  {statistics.median(rates):.2f} M/s ({spread}), {size:.0f} bytes each, {peak / 1e6:.0f} MB of memory")
    for kind in ("ot-send", "ot-receive", "authenticated-own-masks", "authenticated-peer-masks"):
        alice.fill(kind, 50_000 * rounds)
    for _ in range(rounds):
        alice.fill("authenticated-triples", 280_000)
        ratios.append([statistics.median(work.latencies(30, 0.005, way)) for way in ("authenticated", "yao")])
    pooled, yao = map(statistics.median, zip(*ratios, strict=True))
    print(f"One pooled {work.name} job: {1e3 * pooled:.1f} ms, {pooled / yao:.2f} times as long as under `yao`")


def report_garbling(aes_file, rows, rounds):
    with Pair() as pair:
        report_tables(pair.without_refills().start(), rounds)
        report_authenticated(main_workload(pair, aes_file), rows, rounds)
