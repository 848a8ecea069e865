"""Running totals, against Python's."""

import itertools
import json
import random

import pytest

from daemons import COSTLIER_WAYS, PROTOCOLS, duet, options_of

PROGRAM = """
parties a, b
input a.x: i8[n]; input b.y: i8[n]
output joint = wrap(cumsum(a.x + b.y)) to a
output wide = cumsum(a.x as i16 + b.y as i16) to a
output own = cumsum(a.x as i16) to a
output twice = wrap(cumsum(reverse(cumsum(concat(a.x, b.y))))) to a
output none = cumsum(a.x[0:0]) to a
"""


def totals(values, bits):
    half = 1 << (bits - 1)
    return [(total + half) % (2 * half) - half for total in itertools.accumulate(values)]


def drawn(rows):
    dice = random.Random(rows)
    x, y = ([dice.randrange(-128, 128) for _ in range(rows)] for _ in range(2))
    expected = {
        "joint": totals(map(sum, zip(x, y, strict=True)), 8),
        "wide": totals(map(sum, zip(x, y, strict=True)), 16),
        "own": totals(x, 16),
        "twice": totals(reversed(totals(x + y, 8)), 8),
        "none": [],
    }
    return f"--input=x={x}", f"--input=y={y}", {name: list(map(str, rows)) for name, rows in expected.items()}


def evaluate(folder, source, *options):
    (folder / "p.duet").write_text(source)
    printed = duet("eval", folder / "p.duet", "--json", *options)
    result = json.loads(printed.stdout)
    return result.get("outputs") or result["error"]["code"]


@pytest.mark.parametrize("rows", [1, 2, 3, 64, 1000])
def test_in_the_clear(tmp_path, rows):
    x, y, expected = drawn(rows)
    assert evaluate(tmp_path, PROGRAM, x, y) == expected


@pytest.mark.parametrize("way", [*PROTOCOLS, *COSTLIER_WAYS, "spdz"])
def test_under_every_protocol(pair, tmp_path, way):
    (tmp_path / "p.duet").write_text(PROGRAM)
    x, y, expected = drawn(11)
    (_, job), _ = pair.run_cli(tmp_path / "p.duet", ["--as=a", x], ["--as=b", y], *options_of(way))
    assert job["outputs"] == expected


def test_floats_round_alike_in_the_clear_and_in_a_job(pair, tmp_path):
    source = "parties a, b; input a.x: f32[n]; input b.y: f32; output r = cumsum(a.x * b.y) to a"
    x, y = f"--input=x={[1 / k for k in range(1, 14)]}", "--input=y=0.7"
    expected = evaluate(tmp_path, source, x, y)
    assert float(expected["r"][-1]) == pytest.approx(0.7 * sum(1 / k for k in range(1, 14)))
    (_, job), _ = pair.run_cli(tmp_path / "p.duet", ["--as=a", x], ["--as=b", y])
    assert job["outputs"] == expected


def test_a_total_that_does_not_fit_on_the_way_is_marked(tmp_path):
    source = "parties a, b; input a.x: i8[n]; output r = cumsum(a.x) to a"
    assert evaluate(tmp_path, source, "--input=x=[100,100,-100]") == "OVERFLOW"
    assert evaluate(tmp_path, source, "--input=x=[-100,100,100,-100]") == {"r": ["-100", "0", "100", "0"]}


def test_a_program_keeps_its_own_cumsum(tmp_path):
    source = "parties a, b; input a.x: u8[n]; fn cumsum(v) { return v + 1 }; output r = cumsum(a.x) to a"
    assert evaluate(tmp_path, source, "--input=x=[1,2]") == {"r": ["2", "3"]}
