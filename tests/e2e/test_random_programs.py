"""Duet against an independent model of its language: in the clear, under each protocol, and as exported circuits."""

import collections
import json
import random

import pytest

from daemons import COSTLIER_WAYS, PROTOCOLS, duet
from model.rows import CODES, Row, Value, each
from model.types import signed
from program_builder import PARTIES, named, reveal_in_turn, two_columns
from program_checker import ENGINES, SOAK, succeeds, unmarked
from random_programs import EXPORT_LACKS, SPDZ_LACKS, random_program

SHORT = (0, 1, 2, 3, 5)
# Around a word of rows, a garbled batch, and the levels of a reduction's tree of batches.
LONG = tuple(size + step for size in (64, 128, 256, 512, 1024) for step in (-1, 0, 1))
IN_THE_CLEAR, IN_JOBS = (*SHORT * 8, *LONG), (*SHORT * 3, *LONG)
USUAL_IN_THE_CLEAR, USUAL_IN_JOBS = 80, 30


def seeds(usual, soak):
    """Runs of ten, so that a failure names few and hides few."""
    runs = [range(first, first + 10) for first in range(0, soak, 10)]
    return [pytest.param(run, id=f"{run[0]}-{run[-1]}", marks=SOAK * (run[0] >= usual)) for run in runs]


def programs(run, lengths, lacking=()):
    for seed in run:
        rows = lengths[seed % len(lengths)]
        print(f"random_program({seed}, {rows})")
        yield random_program(seed, rows, lacking)


def marked(program):
    return [port for port in program.outputs if port.marks.possible]


def check_in_jobs(checker, program, way):
    """A marked output hides the others, so one job has none. The second has a few, which may all be one party's."""
    checker.check(program, way, unmarked(program))
    if some := marked(program):
        dice = random.Random(program.source() + way)
        left_out = {port.name for port in some} - {port.name for port in dice.choices(some, k=2)}
        checker.check(program, way, [port for port in program.outputs if port.name not in left_out])


@pytest.mark.parametrize(
    ("count", "lengths", "least"), [(USUAL_IN_THE_CLEAR, IN_THE_CLEAR, 10), (USUAL_IN_JOBS, IN_JOBS, 2)]
)
def test_the_usual_programs_have_every_kind_of_output(count, lengths, least):
    marks = [port.marks for program in programs(range(count), lengths) for port in program.outputs]
    codes = collections.Counter(CODES[each.certain] or ("either" if each.possible else "none") for each in marks)
    assert 0.5 < codes["none"] / len(marks) < 0.85
    assert codes["either"] / len(marks) < 0.05
    assert min(codes[code] for code in CODES[1:]) >= least
    events = collections.Counter(event for each in marks if not each.possible for event in each.history)
    assert (
        min(events[name] for name in ("came back", "long product", "times zero", "dropped a mark", "wrapped")) >= least
    )


@pytest.mark.parametrize("run", seeds(usual=USUAL_IN_THE_CLEAR, soak=5000))
def test_random_programs_in_the_clear(checker, run):
    for program in programs(run, IN_THE_CLEAR):
        for outputs in (unmarked(program), program.outputs, *([port] for port in marked(program))):
            checker.check(program, "eval", outputs)


@pytest.mark.parametrize("run", seeds(usual=USUAL_IN_JOBS, soak=1000))
def test_random_programs_under_each_protocol(checker, run):
    for program in programs(run, IN_JOBS):
        for protocol in PROTOCOLS:
            check_in_jobs(checker, program, protocol)


@pytest.mark.parametrize("run", seeds(usual=10, soak=300))
def test_random_programs_in_each_other_way_to_garble(checker, run):
    for program in programs(run, (*SHORT * 2, 65, 129)):
        for way in COSTLIER_WAYS:
            if way != "cut-and-choose" or max(program.lengths.values()) <= 2:
                check_in_jobs(checker, program, way)


@pytest.mark.parametrize("run", seeds(usual=10, soak=500))
def test_random_programs_under_spdz(checker, run):
    for program in programs(run, SHORT, SPDZ_LACKS):
        check_in_jobs(checker, program, "spdz")


@pytest.mark.parametrize("run", seeds(usual=20, soak=500))
@pytest.mark.parametrize("least", ["size", "depth"])
def test_random_programs_as_exported_circuits(checker, run, least):
    """A circuit shows every output's mark, and that a marked output is zero."""
    for program in programs(run, (*SHORT, 8, 17), EXPORT_LACKS):
        circuit, names = checker.export(program, "--least", least)
        secrets = [port for port in program.inputs if port.parties != PARTIES]
        bits = json.dumps({f"in{at}": hex(port.bits()) for at, port in enumerate(secrets)})
        outputs = succeeds("eval", circuit, "--inputs", checker.write("bits.json", bits))["outputs"]
        values = {names[name]: int(value, 16) for name, value in outputs.items()}
        for port in program.outputs:
            code = CODES[values.get(f"{port.name} (mark)", 0)]
            assert code in {code for code, _ in port.marks.allowed()} if code else not port.marks.certain, port.name
            assert values[port.name] == (0 if code else port.bits()), port.name


@pytest.mark.parametrize("engine", ENGINES)
def test_functions_take_each_calls_types_and_variables_their_values_secrecy(checker, engine):
    program, *_ = two_columns(signed(8), [100, -128, 7], [29, -1, 7])
    program.lines += [
        "fn halves(a, b) { var total = a; total = wrap(total + b); return total / 2, total % 2 }",
        "let signed, odd = halves(alice.x, bob.y)",
        "let unsigned, wide_odd = halves(alice.x as u8 as u9, 255)",
        "var at = sum(bob.y); at = 2; if at == 2 { at = alice.x[at] } else { at = alice.x[9] }",
    ]
    expected = {"signed": [-63, 63, 7], "odd": [-1, 1, 0], "unsigned": [177, 191, 131], "at": 7}
    program.names |= {name: Value(each(Row, rows)) for name, rows in expected.items()}
    reveal_in_turn(program, [named(name, signed(9)) for name in expected])
    checker.check(program, engine)


def test_a_requirement_that_fails_refuses_the_program(checker):
    program, x, _ = two_columns(signed(8), [1, 2], [3, 4])
    program.lines.append('require n > 2, "three rows or more"')
    program.output(x)
    done = duet("eval", checker.source(program), *checker.inputs(program.inputs))
    assert (done.returncode, done.stdout) == (1, "")
    assert "three rows or more" in done.stderr
