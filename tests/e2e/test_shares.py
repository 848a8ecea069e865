"""Outsiders who give inputs and learn outputs, through share files and through the API."""

import json
import secrets

import grpc
import pytest

from daemons import EXAMPLES, PROTOCOLS, duet, failure, new_id, numbers, packed
from stubs import pb

SURVEY = EXAMPLES / "survey.duet"
(CASE,) = json.loads((EXAMPLES / "cases.json").read_text())["survey.duet"]
PARTIES = ("first", "second")
DOUBLING = """parties first, second
input shares.x: i12[n] format decimal(2)
input first.step: i12 format decimal(2)
output x = shares.x * 2 + first.step to shares format decimal(2)
output is_negative = any(x < 0) to shares
output rows = len(x) as u8 to second
output signs = x < 0 to first
"""


def share(program, prefix, **values):
    printed = duet("share", program, "--inputs=-", "--output", prefix, "--json", input=json.dumps(values))
    assert printed.returncode == 0, printed.stderr
    return list(json.loads(printed.stdout)["files"].values())


def run(pair, program, outsiders, results, *common, first=()):
    """`outsiders` are pairs of files. Returns each side's exit status and JSON, and the two files of outputs."""
    files = [results.with_suffix(f".{party}.json") for party in PARTIES]
    halves = [
        ["--as", party, "--output", files[side], *(f"--inputs={both[side]}" for both in outsiders)]
        for side, party in enumerate(PARTIES)
    ]
    return pair.run_cli(program, [*halves[0], *first], halves[1], *common), files


def survey(pair, outsiders, results, *options):
    return run(pair, SURVEY, outsiders, results, "--input=threshold=65536", *options)


def combined(files):
    printed = duet("combine", *files, "--json")
    assert printed.returncode == 0, printed.stderr
    return json.loads(printed.stdout)["outputs"]


def refusal(*arguments, **options):
    printed = duet(*arguments, **options)
    assert (printed.returncode, printed.stdout) == (2, "")
    return printed.stderr


@pytest.fixture
def outsiders(tmp_path):
    incomes = CASE["inputs"]["shares.income"]
    parts = incomes[:1], incomes[1:12], incomes[12:]
    return [share(SURVEY, tmp_path / f"firm{number}", income=part) for number, part in enumerate(parts)]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_survey_runs_from_three_outsiders_to_an_analyst(pair, outsiders, tmp_path, protocol):
    (stale := tmp_path / "result.first.shares.json").write_text("{}")
    jobs, files = survey(pair, outsiders, tmp_path / "result", "--protocol", protocol)
    assert not stale.exists()
    assert [(status, job["protocol"]) for status, job in jobs] == [(0, protocol)] * 2
    assert combined(files) == combined(files[::-1]) == CASE["outputs"]
    assert duet("combine", *files).stdout == "total = 1996935\nabove = 17\n"
    shown = pair.alice.cli("jobs", "show", jobs[0][1]["job"], "--json").stdout
    (tmp_path / "shown.json").write_text(shown)
    assert combined([tmp_path / "shown.json", files[1]]) == CASE["outputs"]


def test_the_survey_runs_under_auto_from_json_and_from_csv(pair, outsiders, tmp_path):
    (table := tmp_path / "incomes.csv").write_text("\n".join(map(str, ["income", *CASE["inputs"]["shares.income"]])))
    printed = duet("share", SURVEY, "--inputs", table, "--output", tmp_path / "table", "--json")
    assert printed.returncode == 0, printed.stderr
    for name, given in (("json", outsiders), ("csv", [list(json.loads(printed.stdout)["files"].values())])):
        jobs, files = survey(pair, given, tmp_path / name)
        assert [status for status, _ in jobs] == [0, 0], jobs
        assert combined(files) == CASE["outputs"]


def test_one_jobs_outputs_are_the_next_ones_inputs_whatever_the_protocols(pair, tmp_path):
    program = tmp_path / "doubling.duet"
    program.write_text(DOUBLING)
    files = share(program, tmp_path / "start", x=["-0.5", "1.25"])
    for protocol in PROTOCOLS:
        jobs, files = run(
            pair, program, [files], tmp_path / protocol, "--protocol", protocol, first=["--input=step=0.01"]
        )
        assert [status for status, _ in jobs] == [0, 0], jobs
        assert [list(json.loads(file.read_text())) for file in files] == [["signs"], ["rows"]]
        files = [file.with_suffix(".shares.json") for file in files]
        assert [list(json.loads(file.read_text())) for file in files] == [["x", "is_negative"]] * 2
    assert combined(files) == {"x": ["-3.93", "10.07"], "is_negative": True}


def test_each_file_alone_is_noise(tmp_path):
    seen = set()
    for name in ("zeros", "again"):
        for file in share(SURVEY, tmp_path / name, income=[0] * 4096):
            with open(file) as text:
                data = bytes.fromhex(json.load(text)["shares.income"]["data"])
            assert all(64 < data.count(byte) < 192 for byte in range(256))
            seen.add(data)
    assert len(seen) == 4


@pytest.mark.parametrize(
    "mix_up",
    [
        lambda a, b, c: [a, [b[0], c[1]], [c[0], b[1]]],
        lambda a, b, c: [a, b, [c[0], c[0]]],
        lambda a, b, c: [[a[1], a[1]], b, c],
    ],
    ids=["order", "last-half-twice", "first-half-twice"],
)
def test_halves_that_do_not_belong_together_start_no_job(pair, outsiders, tmp_path, mix_up):
    jobs, files = survey(pair, mix_up(*outsiders), tmp_path / "result")
    for status, printed in jobs:
        assert (status, printed["error"]["code"]) == (1, "TERMS_MISMATCH")
        assert "shares do not belong together" in printed["error"]["message"]
    assert not any(file.exists() for file in files)


def test_either_half_may_go_to_either_party(pair, outsiders, tmp_path):
    outsiders[1].reverse()
    assert combined(survey(pair, outsiders, tmp_path / "result")[1]) == CASE["outputs"]


def test_combine_refuses_a_mismatched_pair(pair, outsiders, tmp_path):
    (_, one), (_, other) = (survey(pair, outsiders, tmp_path / name) for name in ("one", "other"))
    assert "not from the same job" in refusal("combine", one[0], other[1])
    assert "the same share twice" in refusal("combine", one[0], one[0])
    assert "shares of different outputs" in refusal("combine", one[0], outsiders[0][1])
    assert "it has no shares" in refusal("combine", one[0], EXAMPLES / "cases.json")


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("duet_share", 3, "newer format"),
        ("duet_share", 2, "changed or damaged"),
        ("data", "00" * 8, "changed or damaged"),
        ("duet_share", "1", "changed or damaged"),
        ("data", "0", "changed or damaged"),
        ("type", "i64", "changed or damaged"),
        ("type", "q7", "knows no type 'q7'"),
        ("type", "text(3)", "not of text(3)"),
        ("format", "caseless", "knows no type 'u64' in the format"),
        ("half", 1, "changed or damaged"),
        ("tag", None, "changed or damaged"),
    ],
)
def test_a_changed_share_is_refused_by_both_readers(pair, outsiders, tmp_path, field, value, cause):
    with open(outsiders[0][0]) as text:
        changed = json.load(text)
    changed["shares.income"][field] = value
    file = tmp_path / "changed.json"
    file.write_text(json.dumps(changed))
    assert cause in refusal("combine", file, outsiders[0][1])
    job = ["run", SURVEY, "--peer=bob", "--job=j", "--as=first", "--input=threshold=1", "--inputs", file]
    printed = pair.alice.cli(*job)
    assert printed.returncode == 2
    assert cause in printed.stderr


def test_slips_with_shares_name_their_cause(pair, outsiders, tmp_path):
    narrow = tmp_path / "narrow.duet"
    narrow.write_text(SURVEY.read_text().replace("u64", "u32"))
    job = ["--config", pair.alice.config, "run", "--peer=bob", "--job=j", "--as=first", "--input=threshold=1"]
    file, apart = f"--inputs={outsiders[0][0]}", tmp_path / "r.shares.json"
    apart.write_text("{}")
    assert "the same share twice" in refusal(*job, SURVEY, file, file)
    assert "both shares of one value" in refusal(*job, SURVEY, file, f"--inputs={outsiders[0][1]}")
    assert "would overwrite" in refusal(*job, SURVEY, f"--inputs={apart}", f"--output={tmp_path / 'r.json'}")
    assert "takes shares" in refusal(*job, SURVEY, "--input=income=[1]")
    assert "is u32, and this is a share of u64" in refusal(*job, narrow, file)
    assert "from an outsider) is missing" in refusal(*job, SURVEY)
    assert "takes a plain value here" in refusal("eval", SURVEY, file)
    output = f"--output={tmp_path / 'out'}"
    assert "no input from outsiders" in refusal("share", EXAMPLES / "millionaires.duet", output)
    assert "nothing to share" in refusal("share", SURVEY, output)
    assert "no outsider's input" in refusal("share", SURVEY, output, "--input=threshold=1")
    assert "may have been sent" in refusal("share", SURVEY, f"--output={tmp_path / 'firm0'}", "--input=income=[1]")
    assert "out of range" in refusal("share", SURVEY, output, "--input=income=[-1]")


def test_no_outsider_is_left_out_or_put_beside_anothers_rows(pair, tmp_path):
    def program(name, *inputs):
        lines = "".join(f"input shares.{each}: u8[n]; " for each in inputs)
        (tmp_path / name).write_text(f"parties a, b; {lines}output r = sum(shares.{inputs[0]}) to a")
        return tmp_path / name

    both, older = program("both.duet", "x", "y"), program("older.duet", "salary")
    x, xy, y, salary = (
        f"--inputs={share(source, tmp_path / ''.join(names), **{name: [1] for name in names})[0]}"
        for source, names in ((both, "x"), (both, "xy"), (both, "y"), (older, ["salary"]))
    )
    job = ["--config", pair.alice.config, "run", both, "--peer=bob", "--job=j", "--as=a"]
    assert "start at different rows" in refusal(*job, x, xy, y)
    assert "no input 'shares.salary'" in refusal(*job, xy, salary)


def test_a_backend_makes_and_joins_shares_itself(pair):
    incomes, tag = [7, 70_000, 2**63], secrets.token_hex(16)
    masks = [secrets.randbits(64) for _ in incomes]
    halves = masks, [(income - mask) % 2**64 for income, mask in zip(incomes, masks, strict=True)]
    inputs = [
        {"income": pb.Value(packed=packed(own, 8).packed, type="u64", share={"tag": tag, "half": half}), "threshold": 9}
        for half, own in enumerate(halves)
    ]
    source = {"text": SURVEY.read_bytes()}
    jobs = pair.run(*inputs, parties=PARTIES, duet=source)
    for name, width, expected in (("total", 64, sum(incomes)), ("above", 32, 2)):
        first, second = (job.outputs[name] for job in jobs)
        assert (numbers(first) + numbers(second)) % 2**width == expected
        assert (first.share.tag, first.share.half, second.share.half) == (second.share.tag, 0, 1)
    assert pair.bob.job(jobs[1].job_id).outputs == jobs[1].outputs
    inputs[0]["income"].share.half = 2
    with pytest.raises(grpc.RpcError, match="its half is 0 or 1"):
        pair.alice.submit(new_id(), "first", inputs[0], duet=source)


RATIO = """parties first, second
input first.x: u8[n]
input second.y: u8
output ratio = first.x / second.y to shares
"""
PICK = """parties first, second
input shares.ratio: u8[n]
input public.row: u8
output picked = shares.ratio[public.row] to first
"""


@pytest.fixture
def ratios(pair, tmp_path):
    """The files of three values of two rows: from an outsider, a good job, and a job that divided by zero."""
    (tmp_path / "ratio.duet").write_text(RATIO)
    (tmp_path / "pick.duet").write_text(PICK)
    files = [share(tmp_path / "pick.duet", tmp_path / "plain", ratio=[1, 2])]
    for y in (2, 0):
        files.append([tmp_path / f"by{y}.{party}.json" for party in PARTIES])
        own = ["--as=first", "--input=x=[6,8]"], ["--as=second", f"--input=y={y}"]
        halves = ([*options, "--output", file] for options, file in zip(own, files[-1], strict=True))
        assert [status for status, _ in pair.run_cli(tmp_path / "ratio.duet", *halves)] == [0, 0]
    return files


def test_combine_fails_with_the_mark_that_the_shares_carry(ratios):
    _, right, wrong = ratios
    assert combined(right) == {"ratio": ["3", "4"]}
    printed = duet("combine", *wrong, "--json")
    error = json.loads(printed.stdout)["error"]
    assert (printed.returncode, error["code"]) == (1, "DIVISION_BY_ZERO")
    assert "the output 'ratio'" in error["message"]


def test_only_a_file_with_a_mark_has_version_2_and_its_check_covers_the_mark(ratios):
    plain, _, wrong = ratios
    with open(plain[0]) as text:
        assert json.load(text)["shares.ratio"]["duet_share"] == 1
    written = json.loads(wrong[0].read_text())["ratio"]
    assert written["duet_share"] == 2
    for change, cause in (
        ({"mark": written["mark"] ^ 2}, "its check fails"),
        ({"mark": 4}, "from 0 to 3"),
        ({"duet_share": 1}, "has lost its mark"),
    ):
        wrong[0].write_text(json.dumps({"ratio": written | change}))
        assert cause in refusal("combine", *wrong)


def test_a_later_job_has_each_shares_mark_on_its_own_rows(pair, ratios, tmp_path):
    def pick(row):
        given = [ratios[0], ratios[2], ratios[1]]
        (first, second), files = run(pair, tmp_path / "pick.duet", given, tmp_path / "picked", f"--input=row={row}")
        assert second[0] == 0, second
        return first[1]["error"]["code"] if first[0] else json.loads(files[0].read_text())["picked"]

    assert [pick(row) for row in (1, 2, 3, 4)] == ["2", "DIVISION_BY_ZERO", "DIVISION_BY_ZERO", "3"]


def test_a_share_that_lost_its_mark_starts_no_job(pair):
    jobs = pair.run({"x": packed([6], 1)}, {"y": 0}, parties=PARTIES, duet={"text": RATIO.encode()})
    inputs, source = [{"ratio": job.outputs["ratio"], "row": 0} for job in jobs], {"text": PICK.encode()}
    assert sum(each["ratio"].share.mark for each in inputs) % 4 == 2
    assert failure(pair.run, *inputs, parties=PARTIES, duet=source)[1] == "DIVISION_BY_ZERO"
    inputs[0]["ratio"].share.ClearField("mark")
    assert "has lost its mark" in failure(pair.alice.run, "first", inputs[0], duet=source)[2]
    # Shares that a backend made itself have any tag.
    for each in inputs:
        each["ratio"].share.tag = "0" * 32
    assert failure(pair.run, *inputs, parties=PARTIES, duet=source)[1] == "TERMS_MISMATCH"


@pytest.mark.parametrize("other", ["decimal(6)", "timestamptz"])
def test_a_share_has_the_scale_of_its_input(pair, tmp_path, other):
    text = "parties a, b; input shares.t: i64 format {0}; output r = shares.t to a format {0}"
    (program := tmp_path / "p.duet").write_text(text.format("timestamp"))
    files = share(program, tmp_path / "t", t="2026-03-01 09:15")
    assert combined(files) == {"shares.t": "2026-03-01 09:15:00"}
    program.write_text(text.format(other))
    job = ["--config", pair.alice.config, "run", program, "--peer=bob", "--job=j", "--as=a", "--inputs", files[0]]
    assert f"is i64 format {other}, and this is a share of i64 format timestamp" in refusal(*job)
