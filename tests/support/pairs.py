"""Two real daemons that are paired with each other."""

import json
import shutil
import tempfile
import time
from pathlib import Path

from daemons import (
    COSTLIER_WAYS,
    COUNTERPARTS,
    PATIENCE,
    SMALL_MARKS,
    Daemon,
    duet,
    eventually,
    example_circuit,
    new_id,
    numbers,
    packed,
)
from stubs import pb


class Pair:
    """From `duet sandbox`, so alice dials bob. As a context it stops both and removes their folders."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="duet-"))
        assert duet("sandbox", self.folder).returncode == 0
        self.alice = Daemon(self.folder / "alice", "bob")
        self.bob = Daemon(self.folder / "bob", "alice")
        for side in self:
            side.configure(link__lanes=4)  # Whatever the cores.
            side.configure_peer(pools={kind: {"high": high} for kind, high in SMALL_MARKS.items()})

    def __iter__(self):
        return iter((self.alice, self.bob))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.alice.stop()
        finally:
            self.bob.stop()
            shutil.rmtree(self.folder)

    def start(self):
        self.bob.start()
        self.alice.start()
        return self.await_link()

    def await_link(self):
        eventually(lambda: self.alice.link().up and self.bob.link().up)
        return self

    def without_refills(self):
        """Before the start: only `fill` puts anything in the pools."""
        for side in self:
            side.configure_peer(pools={kind: {"high": 0} for kind in COUNTERPARTS})
        return self

    def without_ot_checks(self):
        """Before the start: the papers' own protocols."""
        for side in self:
            side.configure_peer(checked_ot=False)
        return self

    def await_pools(self):
        """Returns alice's levels once no refill is due and bob's agree with them."""

        def at_rest():
            ours, theirs = ({pool.kind: pool for pool in side.list_pools()} for side in self)
            settled = all(
                not pool.refilling
                and (pool.available > pool.low_mark or pool.available >= pool.high_mark)
                and pool.available == theirs[COUNTERPARTS[kind]].available
                for kind, pool in ours.items()
            )
            return settled and {kind: pool.available for kind, pool in ours.items()}

        def twice_at_rest():
            levels = at_rest()
            time.sleep(0.05)  # A pool may be between two blocks.
            return at_rest() == levels and levels

        self.await_link()
        return eventually(twice_at_rest)

    def run(self, inputs0, inputs1, *, swap=False, job_id=None, parties=(0, 1), **fields):
        """Runs a job by RunJob on both sides, and returns each party's. Alice plays the first unless `swap`."""
        job_id = job_id or new_id()
        sides = (self.bob, self.alice) if swap else self
        calls = [
            side.jobs.RunJob.future(pb.RunJobRequest(spec=side.spec(job_id, party, inputs, **fields)), timeout=PATIENCE)
            for party, side, inputs in zip(parties, sides, (inputs0, inputs1), strict=True)
        ]
        return [call.result() for call in calls]

    def run_cli(self, circuit, alices, bobs, *common):
        """Runs `duet run --json` on both sides, and returns each one's exit status and JSON."""
        job_id = new_id()
        runs = [
            side.spawn("run", circuit, "--peer", side.peer, "--job", job_id, "--json", "--timeout=1m", *own, *common)
            for side, own in zip(self, (alices, bobs), strict=True)
        ]
        printed = [run.communicate(timeout=PATIENCE)[0] for run in runs]
        return [(run.returncode, json.loads(text)) for run, text in zip(runs, printed, strict=True)]

    def check_works(self):
        self.await_link()
        for protocol in ("yao", "gmw"):
            for job in self.run({"in0": 9}, {"in1": 4}, bristol=example_circuit("greater", 8), protocol=protocol):
                assert numbers(job.outputs["out0"]) == 1

    def start_a_covert_job(self):
        """Returns its id once alice has been challenged to open her copies."""
        job_id, fields = new_id(), {"bristol": example_circuit("multiply", 256), **COSTLIER_WAYS["covert"]}
        self.alice.submit(job_id, 0, {"in0": packed([3] * 100, 32)}, **fields)
        self.bob.submit(job_id, 1, {"in1": packed([5] * 100, 32)}, **fields)
        eventually(lambda: self.bob.job(job_id).progress > 0.55)  # The challenge comes at one half.
        return job_id

    def break_off_a_covert_job(self):
        """Bob then suspends covert jobs."""
        job_id = self.start_a_covert_job()
        self.alice.jobs.CancelJob(pb.CancelJobRequest(name=self.alice.job_name(job_id)))
        assert self.bob.ended(job_id).error.code == "BROKEN_OFF"

    def start_endless(self, protocol="auto", **fields):
        """Starts a job that would run for many minutes, and returns its id."""
        job_id, circuit = new_id(), example_circuit("multiply", 256)
        rows = pb.Value(packed={"element_size": 1, "data": bytes(500_000)})
        self.bob.submit(job_id, 1, {"in1": rows}, bristol=circuit, protocol=protocol)
        self.alice.submit(job_id, 0, {"in0": 3}, bristol=circuit, protocol=protocol, **fields)
        # On a busy machine, a short deadline may come first.
        eventually(lambda: all((job := side.job(job_id)).progress > 0 or job.HasField("error") for side in self))
        return job_id
