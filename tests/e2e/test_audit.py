"""The audit record, and what no record, log, metric, message or file may hold."""

import contextlib
import csv
import datetime
import json
import signal
import sqlite3
import time

import pytest

from certificates import TcpApi
from daemons import COSTLIER_WAYS, PROTOCOLS, duet, eventually, example_circuit, failure, fields_of, numbers, packed
from stubs import pb

PROGRAM = b"""parties a, b; input a.x: u64; input b.y: u64[n]; input public.p: u8
output mixed = a.x ^ b.y to b; output count = sum(b.y) to a; output any_set = a.x > 0 to a, b"""
SOURCE = {"text": PROGRAM}


def test_jobs_offers_keys_and_refusals_are_recorded_and_outlast_the_jobs(fresh):
    alice, bob = fresh.without_refills().start()
    offer = alice.serve("a", {"x": 1, "p": 0}, {"max_jobs": 1, "max_lengths": {"n": 3}}, duet=SOURCE, protocol="gmw")
    bob.run("b", {"y": packed([1, 2, 3], 8), "p": 0}, "first", duet=SOURCE)
    alice.ended("first")
    failure(bob.run, "b", {"y": packed([1], 8), "p": 0}, "second", duet=SOURCE)
    alice.json("offers", "delete", offer.offer_id)
    alice.json("jobs", "delete", "first")
    alice.json("rekey", "--peer=bob")
    endless = fresh.start_endless()
    alice.stop(signal.SIGKILL)
    alice.start()

    records = alice.records()
    assert [record.number for record in records] == list(range(1, len(records) + 1))
    assert [(r.event, r.outcome, r.client, r.job_id) for r in records if r.event != "keys"] == [
        ("offer", "MADE", "local", ""),
        ("job", "SUCCEEDED", "local", "first"),
        ("refusal", "REFUSED", "", "second"),
        ("offer", "DELETED", "local", ""),
        ("job", "RESTARTED", "local", endless),
    ]
    assert [record.outcome for record in alice.records(event="keys")] == ["MADE", "REKEY", "ENDED", "MADE"]
    (first,), (broken,) = alice.records(job_id="first"), alice.records(job_id=endless)
    assert (first.peer, first.offer_id, first.program_digest) == ("bob", offer.offer_id, offer.program_digest)
    assert (first.party, first.protocol, first.security, first.lengths) == ("a", "gmw", "semi-honest", "n=3")
    assert (first.own_outputs, first.peer_outputs) == ("count, any_set", "mixed, any_set")
    assert (broken.own_outputs, broken.peer_outputs) == ("", "out0")
    (refused,) = bob.records(job_id="second")
    assert (refused.outcome, refused.peer_outputs, refused.detail) == ("REFUSED", "", "it did not start")

    alice.stop()
    with contextlib.closing(sqlite3.connect(alice.folder / "state/duet.db")) as database:
        for change in ("DELETE FROM audit", "UPDATE audit SET peer = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(change)


def test_the_command_lists_filters_and_exports(fresh, tmp_path):
    alice, circuit = fresh.alice, example_circuit("add", 1)
    alice.start()
    digest = alice.store(circuit)
    for number in range(1100):  # More than a page.
        alice.submit(f"j{number}", 0, {"in0": 1}, program_digest=digest, timeout={"nanos": 1_000_000})
    eventually(lambda: len(alice.records()) == 1100)
    alice.stop()
    with contextlib.closing(sqlite3.connect(alice.folder / "state/duet.db")) as database, database:
        database.execute("INSERT INTO audit VALUES (NULL, 0, 'refusal'" + ", ''" * 12 + ", ?)", ('=1+1,"x"',))
    alice.start()

    def listed(*options):
        return [record["number"] for record in alice.json("audit", *options)["records"]]

    assert listed() == list(range(1101, 1001, -1))
    assert listed("--limit=0", "--after=3") == list(range(1101, 3, -1))
    assert listed("list", "--event=refusal") == [1101]
    assert len(listed("--since=1h", "--limit=0")) == len(listed("--since=2020-01-31", "--limit=0")) == 1100
    assert listed("--client=nobody") == listed("--peer=carol") == listed("--since=2999-01-01T00:00:00Z") == []
    assert "PEER_TIMEOUT  local   bob   job j7; program" in alice.cli("audit", "--job=j7").stdout
    assert [alice.cli("audit", bad).returncode for bad in ("--event=jobs", "--since=soon", "--after=-1")] == [2] * 3

    for name in ("audit.csv", "audit.jsonl"):
        assert alice.json("audit", "export", "--output", tmp_path / name)["records"] == 1101
    lines = [json.loads(line) for line in (tmp_path / "audit.jsonl").read_text().splitlines()]
    assert [line["number"] for line in lines] == list(range(1, 1102))
    assert alice.cli("audit", "export").stdout == (tmp_path / "audit.jsonl").read_text()
    lines[-1]["detail"] = "'" + lines[-1]["detail"]
    with (tmp_path / "audit.csv").open(newline="") as file:
        assert list(csv.DictReader(file)) == [{key: str(value) for key, value in line.items()} for line in lines]
    alice.stop()
    assert alice.cli("audit", "export", "--output", tmp_path / "audit.jsonl").returncode == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["audit.csv", "audit.jsonl"]
    assert len((tmp_path / "audit.jsonl").read_text().splitlines()) == 1101


def forms_of(marker):
    texts = (f"{marker}", f"{marker:x}", f"{marker:X}")
    return [*(text.encode() for text in texts), marker.to_bytes(8, "little"), marker.to_bytes(8, "big")]


def test_markers_in_inputs_reach_no_log_metric_record_error_or_file(fresh, tmp_path):
    x, y = 0x5EC2E75EC2E75EC3, 0xD1CEC0DEFACE1234
    alice, bob = fresh
    api = TcpApi(alice)
    alice.configure(log__level="debug", log__format="json")
    bob.configure(log__level="debug")
    fresh.start()
    remote, ours, theirs = api.client("submit"), {"x": x, "p": 0}, {"y": packed([y], 8), "p": 0}

    for way in (*COSTLIER_WAYS, "spdz", *PROTOCOLS):
        remote.serve("a", ours, {"max_jobs": 100, "max_lengths": {"n": 1}}, duet=SOURCE, **fields_of(way))
        assert numbers(bob.run("b", theirs, duet=SOURCE, **fields_of(way)).outputs["mixed"]) == [x ^ y]
    remote.submit("waits", "a", ours, duet=SOURCE)
    remote.submit("differs", "a", ours, duet=SOURCE, protocol="gmw")
    errors = [
        failure(bob.run, "b", theirs, "differs", duet=SOURCE),
        failure(bob.run, "b", theirs | {"p": 1}, duet=SOURCE),
        failure(bob.run, "b", theirs | {"y": packed([y, y], 8)}, duet=SOURCE),
        failure(bob.run, "b", theirs | {"y": packed([y + 2**64], 9)}, duet=SOURCE),
        failure(remote.submit, "waits", "a", ours | {"x": y}, duet=SOURCE),
        failure(api.client("read-only").submit, "denied", "a", ours, duet=SOURCE),
    ]
    mistakes = (f"{x}000", f"-{x}", f"{x}.5", f"{x}z", f"0x{x:x}g", f"[{x}]", f"[{x},", f"{x} {x}")
    (tmp_path / "p.duet").write_bytes(PROGRAM)
    for text in mistakes:
        errors += [
            failure(call, ours | {"x": text}, duet=SOURCE)
            for call in (
                lambda inputs, **fields: remote.submit("bad", "a", inputs, **fields),
                lambda inputs, **fields: remote.serve("a", inputs, **fields),
            )
        ]
        command = "--config", alice.config, "serve", tmp_path / "p.duet", "--peer=bob", "--as=a", "--input=p=0"
        for printed in (duet(*command, f"--input=x={text}"), duet(*command, "--inputs=-", input=f'{{"x": {text}}}')):
            assert printed.returncode == 2
            errors.append(printed.stdout + printed.stderr)

    seen = [errors, *(side.metrics() for side in fresh), *(side.records() for side in fresh), alice.list_offers()]
    seen += [side.jobs.ListJobs(pb.ListJobsRequest()) for side in fresh]
    seen = [str(each).encode() for each in seen]
    for side in fresh:
        side.stop(signal.SIGKILL)
    seen += [path.read_bytes() for path in fresh.folder.rglob("*") if path.is_file()]
    assert any(PROGRAM in content for content in seen), "the search does not reach the database"
    assert [form for marker in (x, y, x ^ y) for form in forms_of(marker) if any(form in each for each in seen)] == []


def test_pruning_moves_the_oldest_records_to_a_file_and_says_so(fresh, tmp_path):
    alice = fresh.start().alice
    fresh.check_works()
    old = alice.records()
    time.sleep(0.01)
    moment = datetime.datetime.now(datetime.UTC).isoformat()
    fresh.check_works()
    later = alice.records()[len(old) :]
    prune = ("audit", "prune", "--output", tmp_path / "old.jsonl")
    assert alice.json(*prune, "--older-than", moment)["records"] == len(old)
    saved = [json.loads(line)["number"] for line in (tmp_path / "old.jsonl").read_text().splitlines()]
    assert saved == [record.number for record in old]
    *kept, note = alice.records()
    assert (kept, note.event, note.outcome, note.detail) == (later, "audit", "PRUNED", f"the records 1 to {len(old)}")

    assert "must name a new file" in alice.cli(*prune, "--older-than", "1ms").stderr
    assert "there is no record" in str(
        failure(alice.audit.PruneAuditRecords, pb.PruneAuditRecordsRequest(last_number=10**6))
    )
    assert alice.records() == [*kept, note]
    alice.audit.PruneAuditRecords(pb.PruneAuditRecordsRequest(last_number=note.number))
    assert [record.number for record in alice.records()] == [note.number + 1]
