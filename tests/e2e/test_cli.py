import json
import os
import pty
import select
import signal
import socket

import pytest
import yaml

from daemons import PATIENCE, PRODUCT_GATES, Daemon, duet, eventually, example_circuit, new_id
from stubs import ROOT, pb


def test_run_prints_this_partys_outputs(pair, multiply_file, tmp_path):
    (tmp_path / "in.json").write_text('{"in1": [2, "0x10", -1]}')
    (status0, job0), (status1, job1) = pair.run_cli(
        multiply_file, ["--as", 0, "--input", "in0=3"], ["--as", 1, "--inputs", tmp_path / "in.json"], "--reveal-to", 1
    )
    assert (status0, status1) == (0, 0)
    assert job0["outputs"] == {}
    assert job1["outputs"] == {"out0": ["0x0000000000000006", "0x0000000000000030", "0xfffffffffffffffd"]}
    assert (job0["protocol"], job0["security"], job0["stats"]["and_gates"]) == ("yao", "semi-honest", 3 * PRODUCT_GATES)
    assert job0["stats"]["bytes_sent"] == job1["stats"]["bytes_received"]
    assert job1["outputs"]["out0"][0] in pair.bob.cli("jobs", "show", job1["job"]).stdout


def test_an_interrupted_run_is_rejoined_by_the_same_command(pair, multiply_file, multiply, tmp_path):
    job_id = new_id()
    command = ["run", multiply_file, "--peer", "bob", "--job", job_id, "--as", 0, "--input", "in0=6"]
    first = pair.alice.spawn(*command)
    eventually(lambda: "WAITING" in pair.alice.cli("jobs", "show", job_id).stdout)
    eventually(lambda: f"waiting for us to submit job {job_id}" in pair.bob.cli("status").stdout)
    mistyped = pair.bob.cli(
        "run", multiply_file, "--peer", "alice", "--job", "typo", "--as", 1, "--input", "in1=1", "--timeout", "50ms"
    )
    assert job_id in mistyped.stderr
    first.send_signal(signal.SIGINT)
    first.communicate(timeout=PATIENCE)
    pair.bob.submit(job_id, 1, {"in1": 7}, bristol=multiply)
    assert pair.alice.cli(*command).stdout == "out0 = 0x000000000000002a\n"
    assert pair.alice.cli(*command, "--output", tmp_path / "out.json").stdout == ""
    assert json.loads((tmp_path / "out.json").read_text()) == {"out0": "0x000000000000002a"}
    other = pair.alice.cli(*command[:-1], "in0=5", "--json")
    error = json.loads(other.stdout)["error"]
    assert (other.returncode, error["code"], error["peer_may_have_output"]) == (1, "ID_IN_USE", True)
    overwriting = pair.alice.cli(*command, "--inputs", tmp_path / "out.json", "--output", tmp_path / "out.json")
    assert "would overwrite the inputs" in overwriting.stderr


def test_both_sides_are_told_which_term_differs(pair, multiply_file):
    arguments = ["--as", 0, "--input", "in0=1"]
    for status, printed in pair.run_cli(multiply_file, arguments, arguments):
        assert status == 1
        assert printed["error"] == {
            "code": "TERMS_MISMATCH",
            "message": "the term 'party' conflicts: both sides play party 0",
            "peer_may_have_output": False,
        }


def test_a_terminal_shows_a_progress_bar_and_jobs_cancel_ends_the_run(pair, tmp_path):
    job_id, circuit = new_id(), example_circuit("multiply", 256)
    (tmp_path / "c.txt").write_bytes(circuit)
    rows = pb.Value(packed={"element_size": 1, "data": bytes(200_000)})
    pair.bob.submit(job_id, 1, {"in1": rows}, bristol=circuit)
    screen, terminal = pty.openpty()
    run = pair.alice.spawn(
        "run", tmp_path / "c.txt", "--peer", "bob", "--job", job_id, "--as", 0, "--input", "in0=1", stderr=terminal
    )
    shown = b""
    while b" left" not in shown and select.select([screen], [], [], PATIENCE)[0]:
        shown += os.read(screen, 4096)
    assert b"\r[" in shown
    assert pair.alice.cli("jobs", "delete", job_id).returncode == 1
    assert json.loads(pair.bob.cli("jobs", "cancel", job_id, "--json").stdout)["state"] == "CANCELLED"
    run.communicate(timeout=PATIENCE)
    assert run.returncode == 1
    assert pair.alice.job(job_id).error.message == "the peer cancelled the job"
    assert job_id in pair.alice.cli("jobs").stdout
    assert pair.alice.cli("jobs", "delete", job_id).returncode == 0
    assert job_id not in pair.alice.cli("jobs", "list", "--limit", 0).stdout
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "in0 (64 bits, from party 0) is missing"),
        (["--input", "in0=0x10000000000000000"], "does not fit in 64 bits"),
        (["--input", "in0=1", "--input", "in1=1"], "in1 belongs to party 1"),
        (["--input", "in0=1", "--input", "0.in0=1"], "given twice"),
        (["--input", "in0=[1,,2]"], "at index 1 is blank"),
        (["--input", "12345"], "NAME=VALUE"),
        (["--input", "in0=1", "--timeout", "5"], "--timeout: '5' is not a duration"),
        (["--input", "in0=1", "--protocol", "spdz"], "spdz does not have Bristol circuits"),
        (["--input", "in0=1", "--reveal-to", "out1=0"], "no output 'out1'"),
        (["--input", "in0=1", "--output", "no/such/folder.json"], "there is no folder"),
        (["--inputs", "absent.json"], "absent.json: it cannot be read"),
        (["--imput", "in0=1"], "no command or option '--imput'"),
        (["--inputs", "in0=1"], "use --input"),
        (["--input", "in0=[1,2"], "no closing ]"),
        (["--input", "in0=1", "--max-rows", "0"], "from 1 up"),
    ],
)
def test_bad_input_exits_with_2(pair, multiply_file, arguments, cause):
    result = pair.alice.cli("run", multiply_file, "--peer", "bob", "--job", "bad", "--as", 0, "--json", *arguments)
    error = json.loads(result.stdout)["error"]
    assert (result.returncode, error["code"]) == (2, "BAD_INPUT")
    assert cause in error["message"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'{"in0": 18446744073709551616, "in1": true}', "out0 = 0x00010000000000000001"),
        (
            b'\xef\xbb\xbf{"0.in0": [" 1", -1],\r\n "in1": "2"}\r\n',
            "out0 = [0x00000000000000000003, 0x00000000000000000001]",
        ),
        ('{"in0": 1, "in1": 2}'.encode("utf-16"), "out0 = 0x00000000000000000003"),
        (b'{"in0": [], "in1": 2}', "out0 = []"),
        (b'{"in0": 1, "in0": 2}', "in0 is given twice"),
        (b'{"in0": 987654.5}', "in0 is not an integer"),
        (b'{"in0": [1, null]}', "in0 at index 1 is blank"),
        (b'{"in0": ' + b"[" * 100_000, "an array within an array"),
        (b"[1, 2]", "one JSON object"),
        (b'{"in0": [1200.0, -3.00], "in1": 3}', "out0 = [0x000000000000000004b3, 0x00000000000000000000]"),
        (b'{"in0": 9007199254740993.0}', "in0 is not an integer"),
        (b'{"in0": [NaN]}', "JSON has no NaN or Infinity"),
        (b'{"in0": 1,\n}', "a comma comes before the bracket"),
        (b'{"in0": [1', "it ends too soon"),
        (b"", "the file is empty"),
        (b'{"in0": 1,\n "in1": 987654x}', "line 2, column 15: this is not valid JSON"),
    ],
    ids=range(16),
)
def test_json_inputs(tmp_path, content, expected):
    (tmp_path / "add.txt").write_bytes(example_circuit("add", 80))
    (tmp_path / "in.json").write_bytes(content)
    result = duet("eval", tmp_path / "add.txt", "--inputs", tmp_path / "in.json")
    assert result.returncode == (0 if expected.startswith("out0") else 2)
    assert expected in result.stdout + result.stderr
    assert "987654" not in result.stderr


def test_inspect_prices_a_job_exactly(fresh, multiply_file):
    printed = json.loads(duet("inspect", multiply_file, "--length", "n=3", "--input", "in0=1", "--json").stdout)
    assert (printed["and_gates"], printed["depth"], printed["outputs"][0]["to"]) == (3 * PRODUCT_GATES, 64, ["0", "1"])
    pair, halves = fresh.without_refills().start(), (["--as", 0, "--input=in0=1"], ["--as", 1, "--input=in1=[1,2,3]"])
    for price in printed["protocols"]:
        # A price counts the start of a Ferret, which a daemon keeps for the next protocol under the same keys.
        pair.bob.stop()
        pair.bob.start()
        pair.await_link()
        for figure, pools in (("bytes", {}), ("pooled_bytes", price["party_0_pool_use"])):
            for kind, count in pools.items():
                pair.alice.fill(kind, count)
                pair.await_pools()
            method = [f"--{field}={price[field]}" for field in ("protocol", "security")]
            (_, job), _ = pair.run_cli(multiply_file, *halves, *method)
            assert price[figure] == job["stats"]["bytes_sent"] + job["stats"]["bytes_received"]
    assert printed["digest"] == job["program"]
    assert printed["digest"] in pair.alice.cli("programs").stdout


def test_a_circuit_saved_on_another_system_has_the_same_digest(pair, multiply, tmp_path):
    digests = set()
    for saved in (
        multiply,
        b"\xef\xbb\xbf" + multiply,
        multiply.replace(b"\n", b"\r\n"),
        multiply.decode().encode("utf-16"),
    ):
        (tmp_path / "c.txt").write_bytes(saved)
        digests |= {json.loads(duet("inspect", tmp_path / "c.txt", "--json").stdout)["digest"], pair.alice.store(saved)}
    assert len(digests) == 1


def test_status_names_the_kernels_and_says_why_a_link_is_down(fresh):
    assert fresh.alice.cli("status").returncode == 3
    fresh.alice.start()
    waited = fresh.alice.cli("status", "--wait", "300ms")
    assert waited.returncode == 1
    assert "Connection refused" in waited.stderr
    fresh.bob.start()
    status = json.loads(
        duet("status", "--wait", "60s", "--json", env=os.environ | {"DUET_CONFIG": str(fresh.alice.config)}).stdout
    )
    assert status["kernels"].keys() == {"aes", "transpose", "field", "tls"}
    assert (status["peers"][0]["name"], status["peers"][0]["up"]) == ("bob", True)


def test_init_and_peers_add_make_a_working_pair(fresh):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    fresh.alice, fresh.bob = Daemon(fresh.folder / "bank", "broker"), Daemon(fresh.folder / "broker", "bank")
    pins = {}
    for side, listen in ((fresh.alice, "none"), (fresh.bob, address)):
        made = duet("init", side.folder, "--name", side.folder.name, "--listen", listen, "--metrics", "none", "--json")
        pins[side.folder.name] = json.loads(made.stdout)["fingerprint"]
    assert duet("init", fresh.bob.folder, "--name", "again").returncode == 2
    assert "own" in fresh.bob.cli("peers", "add", "bank", "--fingerprint", pins["broker"]).stderr
    assert (
        fresh.alice.cli("peers", "add", "broker", "--fingerprint", pins["broker"], "--address", address).returncode == 0
    )
    assert fresh.bob.cli("peers", "add", "bank", "--fingerprint", pins["bank"]).returncode == 0
    fresh.start().check_works()


def test_peers_add_keeps_the_rest_of_the_file(tmp_path):
    before = (ROOT / "config" / "duet.yaml").read_text()
    (tmp_path / "duet.yaml").write_text(before)
    pin = "sha256:" + "c" * 64
    added = duet("--config", tmp_path / "duet.yaml", "peers", "add", "no", "--fingerprint", pin, "--address", "[::1]:1")
    assert added.returncode == 0, added.stderr
    after = (tmp_path / "duet.yaml").read_text()
    assert yaml.safe_load(after)["peers"] == yaml.safe_load(before)["peers"] | {
        "no": {"address": "[::1]:1", "fingerprint": pin}
    }
    assert set(before.splitlines()) <= set(after.splitlines())
