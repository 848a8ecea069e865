"""Programs in Duet's language, through the command line and the API."""

import csv
import json
import random
import re

import grpc
import pytest

from daemons import (
    COSTLIER_WAYS,
    EXAMPLES,
    PROTOCOLS,
    SANITIZED,
    duet,
    example_circuit,
    fields_of,
    new_id,
    numbers,
    options_of,
    packed,
)
from stubs import pb

CASES = json.loads((EXAMPLES / "cases.json").read_text())
WAYS = (*PROTOCOLS, *COSTLIER_WAYS)
# The examples that do not run in exactly those. Those with shares have tests of their own.
PROTOCOLS_OF = {
    "survey.duet": (),
    "field_products.duet": ("spdz",),
    "known_customers.duet": (*WAYS, "intersection"),
} | {f"{name}.duet": (*WAYS, "spdz") for name in ("auction", "millionaires", "covariance")}
LEDGER = """parties bank, broker
input bank.value: i12[n] format decimal(2)
input broker.value: i12[n] format decimal(2)
input public.limit: i12 format decimal(2)
require n > 1, "too few rows"
output gap = bank.value - broker.value to bank format decimal(2)
output net = sum(gap) to bank format decimal(2)
output over = abs(gap) > public.limit to bank, broker
"""


@pytest.fixture
def ledger(tmp_path):
    (tmp_path / "ledger.duet").write_text(LEDGER)
    return tmp_path / "ledger.duet"


def inspect(program, *arguments):
    printed = duet("inspect", program, "--json", *arguments)
    assert printed.returncode == 0, printed.stderr
    return json.loads(printed.stdout)


def as_json(inputs, path):
    path.write_text(json.dumps(inputs))
    return ["--inputs", path]


def as_csv(inputs, path):
    """A file for each length, in which single values are one row."""
    tables = {}
    for name, value in inputs.items():
        rows = value if isinstance(value, list) else [value]
        tables.setdefault(path.with_suffix(f".{len(rows)}.csv"), []).append([name, *rows])
    for table, columns in tables.items():
        with table.open("w", newline="") as file:
            csv.writer(file).writerows(zip(*columns, strict=True))
    return [f"--inputs={table}" for table in tables]


def ways_of(name):
    ways = PROTOCOLS_OF.get(name, WAYS)
    return ("eval", "eval-csv", *ways, *(("auto", "auto-csv", "malicious") if ways else ()))


def outcome(result):
    return result["error"]["code"] if "error" in result else result["outputs"]


@pytest.mark.parametrize(("name", "way"), [(name, way) for name in CASES for way in ways_of(name)])
def test_each_example_gives_each_party_its_own_answers(pair, name, way, tmp_path):
    write, way = as_csv if way.endswith("-csv") else as_json, way.removesuffix("-csv")
    text = (EXAMPLES / name).read_text()
    parties = re.search(r"parties (\w+), (\w+)", text).groups()
    audiences = dict(re.findall(r"output (\w+).*? to (\w+(?:, \w+)?)", text, re.DOTALL))
    for case in CASES[name]:
        if way == "eval":
            printed = duet("eval", EXAMPLES / name, "--json", *write(case["inputs"], tmp_path / "both"))
            assert outcome(json.loads(printed.stdout)) == case.get("error", case.get("outputs"))
            continue
        halves = []
        for party in parties:
            own = {key: value for key, value in case["inputs"].items() if key.split(".")[0] in (party, "public")}
            halves.append(["--as", party, *write(own, tmp_path / party)])
        if case.get("error") == "BAD_INPUT":  # The side with the fault refuses it, and the other would wait.
            side, half = next(
                (side, half) for side, half in zip(pair, halves, strict=True) if case["refused_by"] in half
            )
            printed = side.cli("run", EXAMPLES / name, f"--peer={side.peer}", f"--job={new_id()}", "--json", *half)
            assert (printed.returncode, outcome(json.loads(printed.stdout))) == (2, "BAD_INPUT")
            continue
        fields = {"auto": {}, "malicious": {"security": way}}.get(way, fields_of(way))
        options = [f"--{key}={value}" for key, value in fields.items()]
        for party, (_, job) in zip(parties, pair.run_cli(EXAMPLES / name, *halves, *options), strict=True):
            if "error" in case:
                assert outcome(job) == case["error"]
                continue
            assert job["party"] == party
            assert all(job[key] == fields[key] for key in fields.keys() - {"garbling"})
            assert job["outputs"] == {key: value for key, value in case["outputs"].items() if party in audiences[key]}


@pytest.mark.parametrize(
    ("name", "lengths", "gates"),
    [
        ("hamming", [], 896),
        ("blind_aes", ["n=100"], 100 * 5120),
        ("blind_present", [], 1984),
        ("wide_product", [], 11_027),
        ("minimum", ["n=500000", "m=500k"], 39_999_960),
        ("edit_distance", ["n=2000,m=10000"], 100_040_006),
    ],
)
def test_the_papers_workloads_take_these_gates(name, lengths, gates):
    assert inspect(EXAMPLES / f"{name}.duet", *(f"--length={each}" for each in lengths))["and_gates"] == gates


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory hides the daemon's")
@pytest.mark.parametrize(
    ("name", "parties", "rows", "most_bytes"),
    [
        ("minimum", ("alice", "bob"), (500_000, 500_000), 21.5e6),
        ("edit_distance", ("clinic", "lab"), (2000, 10_000), 64e6),
    ],
)
def test_a_large_job_adds_little_memory(fresh, name, parties, rows, most_bytes):
    fresh.start().await_pools()
    before, dice = [side.memory() for side in fresh], random.Random(1)
    for side in fresh:
        side.reset_peak_memory()
    if name == "minimum":
        values = [[dice.randrange(7, 1 << 20) for _ in range(count)] for count in rows]
        inputs, expected = [{"offer": packed(own, 3)} for own in values], min(map(min, values))
    else:
        bases = [dice.randrange(4) for _ in range(rows[1])]
        inputs, expected = [{"base": packed(bases[::5], 1)}, {"base": packed(bases, 1)}], rows[1] - rows[0]
    source = {"text": (EXAMPLES / f"{name}.duet").read_bytes()}
    (output,) = fresh.run(*inputs, parties=parties, duet=source, protocol="yao")[0].outputs.values()
    assert numbers(output) == expected
    for side, start in zip(fresh, before, strict=True):
        assert side.memory("VmHWM") - start <= most_bytes


def test_the_api_describes_a_program_and_types_its_outputs(pair):
    request = pb.CreateProgramRequest(duet={"text": LEDGER.encode(), "file_name": "ledger.duet"})
    program, _ = (side.programs.CreateProgram(request) for side in pair)
    assert list(program.parties) == ["bank", "broker"]
    assert program.inputs[0] == pb.Port(
        name="value", width=12, type="i12", format="decimal(2)", parties=["bank"], is_array=True, length="n"
    )
    assert [list(port.parties) for port in program.outputs] == [["bank"], ["bank"], ["bank", "broker"]]

    inputs = (
        {"value": pb.Value(texts={"values": ["-1.5", "2"]}), "limit": "1"},
        {"value": packed([25, 150], 2), "public.limit": "1.00"},
    )
    bank, broker = pair.run(*inputs, parties=program.parties, program_digest=program.digest)
    assert bank.outputs["net"] == pb.Value(text="-1.25", type="i12", format="decimal(2)")
    assert numbers(bank.outputs["gap"]) == [-175, 50]
    assert dict(broker.outputs) == {"over": pb.Value(packed={"element_size": 1, "data": b"\1\0"}, type="bool")}
    assert pair.alice.job(bank.job_id).outputs == bank.outputs
    with pytest.raises(grpc.RpcError, match="bristol_options are for circuits"):
        pair.alice.submit(
            new_id(), "bank", inputs[0], program_digest=program.digest, bristol_options={"reveal_to": [1]}
        )
    with pytest.raises(grpc.RpcError, match="the program's parties are bank and broker"):
        pair.alice.submit(new_id(), 0, inputs[0], program_digest=program.digest)


def test_a_refusal_cites_the_line_of_the_file_last_sent(pair, ledger):
    halves = [["--as", party, "--input=value=[1]", "--input=limit=0"] for party in ("bank", "broker")]
    for line, text in ((5, LEDGER), (7, "# Agreed in March.\n\n" + LEDGER)):
        ledger.write_text(text)
        for status, printed in pair.run_cli(ledger, *halves):
            assert (status, printed["error"]["code"]) == (1, "REFUSED")
            assert printed["error"]["message"].startswith(
                f"ledger.duet:{line}:1: the program refuses this job: too few"
            )


def test_imports_and_compiled_circuits_outlive_a_restart(fresh, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "times.txt").write_bytes(example_circuit("multiply", 256))
    (tmp_path / "p.duet").write_text(
        'parties a, b; import times from "lib/times.txt"; input a.x: u256; input b.y: u256\n'
        "output p = times(a.x, b.y) + 1 to a"
    )
    (_, job), _ = fresh.start().run_cli(tmp_path / "p.duet", ["--as=a", "--input=x=6"], ["--as=b", "--input=y=7"])
    assert job["outputs"] == {"p": "43"}

    def kernels(side):
        return {path: path.stat().st_ino for path in (side.folder / "state" / "kernels").iterdir()}

    before = [kernels(side) for side in fresh]
    assert all(before)
    for side in fresh:
        side.stop()
    for path in before[1]:
        path.write_bytes(path.read_bytes()[:-1])
    jobs = fresh.start().run({"x": 2}, {"y": 3}, parties="ab", program_digest=job["program"])
    assert jobs[0].outputs["p"].text == "7"
    assert kernels(fresh.alice) == before[0]
    assert kernels(fresh.bob) != before[1]
    fresh.bob.await_log("compiled again")


def test_eval_names_the_output_and_the_line_that_overflow_on_these_inputs(ledger):
    def overflow(bank, broker):
        printed = duet(
            "eval", ledger, f"--input=bank.value={bank}", f"--input=broker.value={broker}", "--input=limit=0"
        )
        found = re.search(r"ledger.duet:(\d+): the output '(\w+)'.*\[OVERFLOW\]", printed.stderr)
        assert (printed.returncode, printed.stdout == "") == ((1, True) if found else (0, False))
        return found and found.groups()

    assert overflow([20, -20], [-0.47, 0.47]) is None
    assert overflow([20, -20], [-0.47, 0.48]) == ("8", "over")
    assert overflow([20, -20], [-0.48, 0]) == ("6", "gap")
    assert overflow([20, 1], [0, 0]) == ("7", "net")
    assert overflow([20, 1, -5], [0, 0, 0]) is None


@pytest.mark.parametrize(
    ("number", "read"),
    [
        ("5e-02", "0.05"),
        ("-1.25E+1", "-12.50"),
        ("12e0", "12.00"),
        ("1e-3", "more decimal places"),
        ("1.2E+3", "or exponent"),
    ],
)
def test_a_json_exponent_is_read_unless_it_hides_digits(ledger, number, read):
    inputs = f'{{"bank.value": [{number}, 0], "broker.value": [0, 0], "limit": 0}}'
    printed = duet("eval", ledger, "--inputs=-", input=inputs)
    assert f"net = {read}\n" in printed.stdout or (printed.returncode == 2 and read in printed.stderr)


def test_inspect_says_who_gives_and_learns_what_even_without_a_price():
    program = EXAMPLES / "cost_by_group.duet"
    printed = inspect(program)
    assert (printed["and_gates"], printed["assumed_lengths"]) == (None, ["n"])
    assert "depends on public.groups" in printed["unpriced"]
    assert [port["from"] for port in printed["inputs"]] == ["hospital", "insurer", "public", "public"]
    assert inspect(program, "--input=groups=2", "--length=7")["lengths"] == {"n": 7}
    assert "too few rows" in duet("inspect", EXAMPLES / "covariance.duet", "--length=n=2").stderr
    words = re.sub(" +", " ", duet("inspect", EXAMPLES / "edit_distance.duet").stdout)
    for line in (
        "clinic gives clinic.base",
        "clinic learns edits u32",
        "lab learns no output",
        "both learn m the length of lab.base",
    ):
        assert line in words


@pytest.mark.parametrize("way", [*WAYS, "spdz"])
def test_inspect_prices_a_program_exactly(fresh, way):
    program, halves = (
        EXAMPLES / "auction.duet",
        (["--as=north", "--input=bid=[5,9,2]"], ["--as=south", "--input=bid=[7,1]"]),
    )
    (_, job), _ = fresh.without_refills().start().run_cli(program, *halves, *options_of(way))
    prices = inspect(program, "--length=n=3,m=2", *options_of(way))
    (price,) = (each for each in prices["protocols"] if each["security"] == job["security"])
    assert job["outputs"] == {"winner": "1", "price": "7"}
    assert (price["and_gates"], price["bytes"]) == (
        job["stats"]["and_gates"],
        job["stats"]["bytes_sent"] + job["stats"]["bytes_received"],
    )


def test_an_exported_circuit_runs_with_the_roles_that_export_prints(pair, ledger, tmp_path):
    circuit = tmp_path / "ledger.txt"
    roles = json.loads(
        duet("export", ledger, "--length=n=2", "--input=limit=0.03", "--output", circuit, "--json").stdout
    )
    assert roles["inputs"] == {"in0": "bank.value", "in1": "broker.value"}
    halves = ["--as=0", "--input=in0=0x009005"], ["--as=1", "--input=in1=0x002006"]
    (_, bank), (_, broker) = pair.run_cli(
        circuit, *halves, "--owners", roles["owners"], "--reveal-to", roles["reveal_to"]
    )
    assert (bank["outputs"], broker["outputs"]) == (
        {"out0": "0x007fff", "out1": "0x006", "out2": "0x2", "out3": "0x0", "out4": "0x0", "out5": "0x0"},
        {"out2": "0x2", "out5": "0x0"},
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["export", "--input=limit=1"], "add --length n=ROWS"),
        (["export", "--length=n=2"], "give public.limit with --input"),
        (["export", "--length=n=1M", "--input=limit=1"], "more than the limit"),
        (["inspect", "--length=k=2"], "no length 'k'; the program has n"),
        (["inspect", "--length=n=2", "--input=bank.value=[1]"], "n is 2, and is also given as 1"),
        (["inspect", "--length=n=2G"], "more than the limit"),
        (["inspect", "--protocol=gmw", "--garbling=grr3"], "gmw does not garble with grr3"),
        (["eval", "--reveal-to=0"], "are for circuits"),
        (["eval", "--input=value=[1]"], "could be bank.value or broker.value"),
        (["eval", "--input=limit=0.001"], "more decimal places"),
        (["eval", "--input=limit=20.48"], "out of range: i12"),
        (["eval", "--inputs=clerk=in.json"], "bank=FILE or broker=FILE"),
        (["run", "--peer=bob", "--job=j", "--as=0"], "parties are bank and broker"),
    ],
)
def test_bad_options_exit_with_2(ledger, command, cause):
    printed = duet(command[0], ledger, *command[1:])
    assert printed.returncode == 2
    assert cause in printed.stderr


def test_a_program_saved_on_another_system_has_the_same_digest(pair, ledger):
    digests = set()
    for saved in (LEDGER.encode("utf-8-sig"), LEDGER.replace("\n", " \r\n").encode(), LEDGER.encode("utf-16")):
        ledger.write_bytes(saved)
        stored = pair.alice.programs.CreateProgram(pb.CreateProgramRequest(duet={"text": saved}))
        digests |= {inspect(ledger)["digest"], stored.digest}
    assert len(digests) == 1


def test_inspect_explains_the_plan_at_its_price():
    options = [EXAMPLES / "overlap_spend.duet", "--length=n=300,m=200", "--protocol=gmw"]
    (price,) = inspect(*options)["protocols"]
    operators = inspect(*options, "--plan")["plan"]["operators"]
    assert {(each["operator"], each["by"]) for each in operators} >= {("match", "joint"), ("groups", "shop")}
    for figure in ("and_gates", "pooled_bytes"):
        assert sum(each["cost"][figure] for each in operators) == price[figure]


def test_inspect_prints_every_gate():
    printed = duet("inspect", EXAMPLES / "millionaires.duet", "--protocol=yao", "--circuits").stdout
    assert len(re.findall(r"^  s\d+ = s\d+ & s\d+$", printed, re.MULTILINE)) == 64
