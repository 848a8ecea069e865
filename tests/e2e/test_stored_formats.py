"""What a release stored opens, whole, in every later one."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from daemons import example_circuit, failure, numbers, packed


@pytest.fixture
def released(fresh):
    """A pair that has not yet started on what the first release wrote, with the storage keys in the state folders."""
    stored = json.loads((Path(__file__).parent / "stored/format-4.json").read_text())
    for side in fresh.without_refills():
        own = stored[side.folder.name]
        for name, content in own["files"].items():
            (side.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (side.folder / name).write_bytes(bytes.fromhex(content))
        with contextlib.closing(sqlite3.connect(side.folder / "state/duet.db")) as database:
            database.executescript("\n".join(own["sql"]))
        side.unset("storage_key")
        (side.folder / "storage.key").unlink()
        side.configure(limits__job_retention="3650d")
        side.configure_peer(fingerprint=own["peer_fingerprint"], max_key_age="3650d")
    return fresh


def test_results_spent_ids_and_the_audit_record_are_kept(released):
    alice, bob = released.start()
    assert (numbers(alice.job("kept").outputs["s"]), numbers(bob.job("kept").outputs["r"])) == (3, [1133, 1143])
    for side in released:
        assert "has already run" in failure(side.submit, "deleted", 0, {"in0": 1}, bristol=example_circuit("add", 4))[2]
    assert [record.outcome for record in alice.records()[:6]] == ["MADE"] * 4 + ["SUCCEEDED"] * 2
    assert alice.records(job_id="kept")[0].lengths == "m=3, n=2"


def test_offers_and_their_quotas_still_hold(released):
    alice, bob = released.start()
    unbounded, program, circuit = sorted(alice.list_offers(), key=lambda offer: offer.max_jobs)
    assert (unbounded.max_jobs, circuit.max_jobs, circuit.max_rows) == (0, 7, 3)
    assert ("no quota" in unbounded.problem, program.problem, circuit.problem) == (True, "", "")
    assert (program.max_jobs, program.used_jobs, program.display_name) == (3, 2, "kept.duet")

    def ask(*rows):
        inputs = {"y": packed(rows, 2), "k": 1000, "f": 10}
        return numbers(bob.run("b", inputs, program_digest=program.program_digest).outputs["r"])

    assert "allows at most 2" in failure(ask, 1, 2, 3)[2]
    assert ask(4, 5) == [1163, 1173]
    assert "quota" in failure(ask, 1)[2]
    terms = {"bristol": example_circuit("add", 4), "bristol_options": {"reveal_to": ["AUDIENCE_PARTY_0"]}}
    assert numbers(bob.run(0, {"in0": 4}, **terms, protocol="gmw").outputs["out0"]) == 9


def test_keys_and_pools_are_dropped_since_they_were_made_unchecked(released):
    for side in released:
        assert side.block_files()
        side.start()
        assert not side.block_files()
        assert not (side.folder / "state/keys" / side.peer).exists()
        assert side.records(event="keys")[1].detail == "all keys, because an earlier release made them"
        side.stop()
    assert not any(released.start().await_pools().values())
    released.check_works()


def test_a_backup_from_before_the_upgrade_stays_in_its_format(released, tmp_path):
    released.alice.json("backup", tmp_path / "backup.db")
    with contextlib.closing(sqlite3.connect(tmp_path / "backup.db")) as database:
        assert database.execute("SELECT user_version, count(*) FROM pragma_user_version, offers").fetchone() == (4, 3)
