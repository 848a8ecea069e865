"""Runs a built program under `duet eval` or on two daemons, and holds the results against the model's."""

import itertools
import json
import re

import pytest

from daemons import PROTOCOLS, duet, fields_of, options_of
from model.rows import listed
from program_builder import PARTIES, as_json

ENGINES = ("eval", *PROTOCOLS)
SOAK = [pytest.mark.soak, pytest.mark.timeout(3600)]


def succeeds(*arguments):
    done = duet(*arguments, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def assert_same(outputs, expected):
    """Names the first wrong row: pytest's own comparison takes minutes on long arrays."""
    assert sorted(outputs) == sorted(expected)
    for name in (name for name in expected if outputs[name] != expected[name]):
        pairs = itertools.zip_longest(listed(outputs[name]), listed(expected[name]))
        wrong = (f"row {at} is {a}, not {b}" for at, (a, b) in enumerate(pairs) if a != b)
        pytest.fail(f"{name}: {next(wrong, 'the wrong shape')}")


def assert_ends_rightly(status, result, ports, names_line):
    """Whoever would learn those outputs gets them all, or the error of the first that is marked."""
    error = result.get("error")
    failed = error and re.search(r"the output '(\w+)'", error["message"])
    assert bool(failed) == bool(error), error
    before = list(itertools.takewhile(lambda port: not failed or port.name != failed[1], ports))
    missed = [(port.name, port.marks.allowed()) for port in before if port.marks.certain]
    assert not missed, f"not marked: {missed}"
    if not error:
        assert status == 0
        return assert_same(result["outputs"], as_json(ports))
    assert (status, result.get("outputs") or None, len(before) < len(ports)) == (1, None, True), result
    allowed = ports[len(before)].marks.allowed()
    assert error["code"] in {code for code, _ in allowed}, f"{error}, and the model allows {allowed}"
    if names_line:
        line = re.search(r"program\.duet:(\d+):", error["message"])
        assert (error["code"], line and int(line[1])) in allowed, f"the line of {error}, and the model allows {allowed}"


def unmarked(program):
    return [port for port in program.outputs if not port.marks.possible]


class Checker:
    """Leaves the last program and its inputs in the folder, ready for the command line."""

    def __init__(self, folder, pair):
        self.folder, self.pair = folder, pair

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def source(self, program, outputs=None):
        return self.write("program.duet", program.source(outputs))

    def inputs(self, ports, party=None):
        return "--inputs", self.write(f"{party or 'all'}.json", json.dumps(as_json(ports, party)))

    def check(self, program, engine, outputs=None):
        """One run, with those of the program's outputs or with all."""
        source, outputs = self.source(program, outputs), program.outputs if outputs is None else outputs
        if engine == "eval":
            done = duet("eval", source, *self.inputs(program.inputs), "--json")
            assert done.stdout, done.stderr
            return assert_ends_rightly(done.returncode, json.loads(done.stdout), outputs, names_line=True)
        own = [("--as", party, *self.inputs(program.inputs, party)) for party in PARTIES]
        results = self.pair.run_cli(source, *own, *options_of(engine))
        for party, (status, result) in zip(PARTIES, results, strict=True):
            assert_ends_rightly(status, result, [port for port in outputs if party in port.parties], names_line=False)
            assert status or result["protocol"] == fields_of(engine)["protocol"]

    def sizes(self, program):
        """The options that fix a program's lengths and public inputs."""
        lengths = [word for name, rows in program.lengths.items() for word in ("--length", f"{name}={rows}")]
        return self.source(program), *lengths, *self.inputs(p for p in program.inputs if p.parties == PARTIES)

    def export(self, program, *options):
        """The circuit's file, and what each of its outputs is."""
        circuit = self.folder / "circuit.txt"
        return circuit, succeeds("export", *self.sizes(program), *options, "--output", circuit)["outputs"]

    def rounds(self, program, protocol):
        costs = succeeds("inspect", *self.sizes(program))["protocols"]
        return next(cost["rounds"] for cost in costs if cost["protocol"] == protocol)
