"""The manual's examples, run as they are written."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest
import yaml

from daemons import BIN, EXAMPLES, PATIENCE, duet, free_port
from manual import code_blocks
from stubs import ROOT


def run_shell(script, folder, seconds=PATIENCE):
    if not (folder / "docs").exists():
        (folder / "docs").symlink_to(ROOT / "docs")
    command = ["timeout", str(seconds), "bash", "-c", "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n" + script]
    path = {"PATH": f"{BIN}:{os.environ['PATH']}", "TMPDIR": str(folder)}
    return subprocess.run(command, cwd=folder, env=os.environ | path, capture_output=True, text=True, check=True)


def test_the_readmes_first_job(tmp_path_factory):
    assert code_blocks("README.md", "sql") == [(EXAMPLES / "spend_by_region.sql").read_text()]
    folder = tmp_path_factory.mktemp("first")
    printed = run_shell(code_blocks("README.md", "sh")[1], folder)
    assert printed.stdout.count(code_blocks("README.md", "text")[0]) == 1
    assert (folder / "pair/spend.csv").read_text().split() == ["region,orders,total", "North,3,125.00", "South,2,50.00"]


def test_the_sql_references_file(tmp_path):
    tables = [f"--table={name}={EXAMPLES / name}.csv" for name in ("customers", "orders")]
    (tmp_path / "q.sql").write_text(code_blocks("docs/sql.md", "sql")[0])
    printed = duet("--json", "eval", tmp_path / "q.sql", *tables)
    assert json.loads(printed.stdout)["outputs"] == {"overall": [{"orders": "5", "total": "175.00"}]}


@pytest.mark.parametrize(
    ("page", "example"),
    [
        ("docs/tutorials/readmissions.md", "readmissions.sql"),
        ("docs/tutorials/reconcile.md", "reconcile.duet"),
        ("docs/tutorials/overlap.md", "overlap_spend.duet"),
        ("docs/tutorials/payees.md", "payees.duet"),
        ("docs/shares.md", "survey.duet"),
    ],
)
def test_a_walk_through(page, example, tmp_path_factory):
    """Every line that it shows as printed is printed."""
    assert code_blocks(page, example.split(".")[1]) == [(EXAMPLES / example).read_text()]
    printed = run_shell("\n".join(code_blocks(page, "sh")), tmp_path_factory.mktemp("walk"))
    shown = "".join(code_blocks(page, "text")).splitlines()
    assert len(shown) > 1
    assert [line for line in shown if line not in (printed.stdout + printed.stderr).splitlines()] == []


def test_the_architectures_graph_and_plan(tmp_path):
    page = "docs/architecture.md"
    (tmp_path / "breaches.duet").write_text(code_blocks(page, "duet")[0])
    assert [run_shell(command, tmp_path).stdout for command in code_blocks(page, "sh")] == code_blocks(page, "text")


def test_the_standing_offer(tmp_path_factory):
    printed = run_shell(code_blocks("docs/offers.md", "sh")[0], tmp_path_factory.mktemp("offer"))
    assert printed.stdout.count(code_blocks("docs/offers.md", "text")[0]) == 2
    assert code_blocks("docs/offers.md", "text")[1] in printed.stdout
    assert (printed.stderr.count("[REFUSED]"), "2 of 2 in 1d" in printed.stdout) == (1, True)


def test_the_client_on_tcp(fresh):
    certificates, command = code_blocks("docs/access.md", "sh", "Clients on TCP")
    api = yaml.safe_load(code_blocks("docs/access.md", "yaml", "Clients on TCP")[0])["api"]
    port, folder = str(free_port()[1]), fresh.alice.folder
    run_shell(certificates, folder)
    fresh.alice.configure(api=api | {"listen": api["listen"].replace("7450", port)})
    fresh.alice.start()
    assert "backend, submit" in run_shell(command.replace("7450", port), folder).stdout


@pytest.mark.parametrize("program", code_blocks("docs/language.md", "duet"), ids=lambda text: text.split("\n")[0])
def test_the_references_examples(program, tmp_path):
    """Each ends with comments that give its inputs and its outputs."""
    (tmp_path / "p.duet").write_text(program)
    (tmp_path / "and.txt").write_text(code_blocks("docs/command-line.md", "")[0])
    inputs = [f"--input={each}" for each in re.search("# Given (.*)", program)[1].split()]
    printed = duet("eval", tmp_path / "p.duet", *inputs)
    assert (printed.stderr, printed.stdout.splitlines()) == ("", re.findall(r"^#   (.*)", program, re.MULTILINE))


def test_the_python_example(pair, tmp_path):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    (tmp_path / "pair").symlink_to(pair.folder)
    generate = code_blocks("docs/api.md", "sh")[0].splitlines()[1].split()
    subprocess.run([sys.executable, *generate[1:]], cwd=tmp_path, check=True)
    pair.bob.submit(
        "second", "bob", {"wealth": 5_000_000}, duet={"text": (EXAMPLES / "millionaires.duet").read_bytes()}
    )
    command = [sys.executable, "-c", code_blocks("docs/api.md", "python")[0]]
    assert subprocess.check_output(command, cwd=tmp_path, timeout=PATIENCE) == b"false\n"


def test_the_circuit_written_by_hand():
    circuit = code_blocks("docs/command-line.md", "")[0]
    printed = duet("eval", "/dev/stdin", "--input", "in0=[0,1]", "--input", "in1=1", input=circuit)
    assert printed.stdout == "out0 = [0x0, 0x1]\n"


@pytest.fixture
def first_job(fresh, tmp_path):
    """A folder like the README's, with its two daemons running."""
    (tmp_path / "pair").symlink_to(fresh.start().folder)
    return tmp_path


def test_the_python_page(first_job):
    for script, shown in zip(*(code_blocks("docs/python.md", each) for each in ("python", "text")), strict=True):
        (first_job / "script.py").write_text(script)
        assert run_shell(f"{sys.executable} script.py", first_job).stdout == shown


def test_the_page_on_jobs_in_parts(first_job):
    page = "docs/scale-out.md"
    assert code_blocks(page, "duet") == [
        (EXAMPLES / f"parts/overlap_{name}.duet").read_text() for name in ("each", "total")
    ]
    (first_job / "half.py").write_text(code_blocks(page, "python")[0])
    printed = run_shell(f"{sys.executable} half.py publisher & {sys.executable} half.py shop; wait", first_job).stdout
    assert sorted(printed.splitlines()) == code_blocks(page, "text")[0].splitlines()


def test_the_go_example(first_job):
    for folder in ("docs/examples", "proto/duet"):
        shutil.copytree(ROOT / folder, first_job / folder)
    checks = 'go vet . && test -z "$(gofmt -l .)" && ! echo much | go run . -socket "$socket"'
    printed = run_shell("set -e\n" + code_blocks("docs/go.md", "sh")[0] + checks, first_job, seconds=280)
    assert (printed.stdout, "[BAD_INPUT]" in printed.stderr) == (code_blocks("docs/go.md", "text")[0], True)


def test_the_plot_shows_the_table():
    drawing = runpy.run_path(ROOT / "tests/bench/plot.py")["drawing"]
    assert (ROOT / "docs/performance.svg").read_text() == drawing(), "run tests/bench/plot.py"
