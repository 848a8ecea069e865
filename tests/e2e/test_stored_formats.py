"""What a release stored opens, whole, in every later one."""

import contextlib
import json
import sqlite3
from pathlib import Path

from daemons import GARBLINGS, example_circuit, failure, numbers, packed


def restore(fresh, name):
    stored = json.loads((Path(__file__).parent / "stored" / name).read_text())
    for side in fresh.without_refills():
        own = stored[side.folder.name]
        for name, content in own["files"].items():
            (side.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (side.folder / name).write_bytes(bytes.fromhex(content))
        with contextlib.closing(sqlite3.connect(side.folder / "state/duet.db")) as database:
            database.executescript("\n".join(own["sql"]))
        side.configure(limits__job_retention="3650d")
        side.configure_peer(fingerprint=own["peer_fingerprint"], max_key_age="3650d")
    return fresh.start().await_pools()


def test_an_earlier_pairs_offers_quotas_and_audit_record_still_hold(fresh):
    restore(fresh, "format-4.json")
    alice, bob = fresh
    assert [record.outcome for record in alice.records()[:4]] == ["MADE", "MADE", "MADE", "SUCCEEDED"]
    assert (alice.records(job_id="kept")[0].lengths, numbers(alice.job("kept").outputs["s"])) == ("m=3, n=2", 3)
    circuit, program = sorted(alice.list_offers(), key=lambda offer: offer.party)
    assert (circuit.max_jobs, circuit.max_rows, program.used_jobs, program.display_name) == (7, 3, 1, "kept.duet")

    def ask(*rows):
        inputs = {"y": packed(rows, 2), "k": 1000, "f": 10}
        return numbers(bob.run("b", inputs, program_digest=program.program_digest, protocol="gmw").outputs["r"])

    assert "allows at most 2" in failure(ask, 1, 2, 3)[2]
    assert ask(1, 2) == [1133, 1143]
    assert "quota" in failure(ask, 1)[2]
    terms = {"bristol": example_circuit("add", 4), "bristol_options": {"reveal_to": ["AUDIENCE_PARTY_0"]}}
    assert numbers(bob.run(0, {"in0": 4}, **terms, **GARBLINGS["grr3"]).outputs["out0"]) == 9
