"""What a release stored opens, whole, in every later one."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from daemons import example_circuit, failure, numbers, packed
from stored_states import install_state
from stubs import pb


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


@pytest.fixture
def unchecked(fresh):
    """Alice has the first release's offers. Returns the pair, and her offers by the stem of their file's name."""
    install_state(fresh.without_refills().alice, "format-4-unchecked-offers.json")
    fresh.alice.configure(limits__job_retention="3650d")
    fresh.start()
    return fresh, lambda: {Path(offer.display_name).stem: offer for offer in fresh.alice.list_offers()}


def stored_source(side, digest):
    with contextlib.closing(sqlite3.connect(f"file:{side.folder}/state/duet.db?mode=ro", uri=True)) as database:
        (stored,) = database.execute("SELECT source FROM programs WHERE digest = ?", [digest]).fetchone()
    return {"text": stored[stored.index(b"parties") :]}


def test_offers_that_would_give_wrong_answers_are_kept_and_say_what_to_do(unchecked):
    (alice, bob), offers = unchecked

    def ask(name, **inputs):
        return bob.run("b", inputs, duet=stored_source(alice, offers()[name].program_digest)).outputs["r"].text

    for _ in range(2):  # The first start stores the terms anew.
        kept = offers()
        assert {(offer.max_jobs, offer.used_jobs, offer.total_jobs) for offer in kept.values()} == {(5, 1, 1)}
        assert (kept["table"].problem, kept["sum"].problem) == ("", "")
        for name, words in (
            ("decimal", ["decimal.duet:4", "100.00", "delete this one"]),
            ("blank", ["a.email at index 1 is a blank text", "make the offer again"]),
            ("repeats", ["rows 1 and 3", "make the offer again"]),
        ):
            assert [word for word in words if word not in kept[name].problem] == []
        refusals = {failure(ask, "blank", email="x@example.org")[1:], failure(ask, "repeats", key=2)[1:]}
        assert [code for code, _ in refusals] == ["REFUSED"]
        alice.stop()
        alice.start()

    assert (ask("table", key="y"), ask("sum", y=55), failure(ask, "sum", y=100)[1]) == ("20", "255", "OVERFLOW")
    assert "answers none: make an offer of the corrected program" in alice.cli("offers").stdout
    assert "100.00" in alice.cli("offers", "show", kept["decimal"].offer_id).stdout
    emails = pb.Value(texts={"values": ["x@example.org"]})
    again = alice.serve("a", {"email": emails}, {"max_jobs": 5}, program_digest=kept["blank"].program_digest)
    job = bob.run("b", {"email": "x@example.org"}, duet=stored_source(alice, again.program_digest))
    assert (again.problem, again.used_jobs, job.outputs["r"].text) == ("", 1, "true")


def test_a_program_that_is_now_refused_can_be_listed_got_and_deleted(unchecked):
    (alice, _), offers = unchecked
    offer = offers()["decimal"]
    name = f"programs/{offer.program_digest}"
    assert offer.program_digest in alice.cli("programs").stdout
    program = alice.programs.GetProgram(pb.GetProgramRequest(name=name))
    assert (program.digest, "100.00" in program.problem, program.inputs) == (offer.program_digest, True, [])
    refusal = failure(alice.run, "a", {"price": "10.00"}, program_digest=program.digest)
    assert refusal[1:] == ("BAD_INPUT", program.problem)
    alice.json("offers", "delete", offer.offer_id)
    alice.json("programs", "delete", program.digest)
    assert failure(alice.programs.GetProgram, pb.GetProgramRequest(name=name))[1] == "NOT_FOUND"


def test_a_request_with_shares_still_rejoins_its_job(unchecked):
    alice = unchecked[0].alice
    share = pb.Value(text="3", type="u8", share={"tag": "ab" * 16, "half": 0})
    job = alice.run("a", {"x": share}, "shares", program_digest=alice.job("shares").program_digest)
    assert numbers(job.outputs["r"]) == 7
