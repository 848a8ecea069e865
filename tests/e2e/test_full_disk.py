"""Bob's state folder is on a small file system of its own, which the tests fill up."""

import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from daemons import eventually, new_id, numbers, packed
from stubs import pb

MIB = 1 << 20
COPY = b"0 8192\n1 8192\n1 8192\n"  # Each row of its result takes 1 KiB.


class SmallDisk:
    """It is mounted only for a process that sleeps, and for the daemon, which joins that one's namespace."""

    def __init__(self, holder, side):
        self.side, self.root = side, Path(f"/proc/{holder.pid}/root{side.folder}/disk")
        self.launcher = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]

    def free(self):
        return shutil.disk_usage(self.root).free

    def fill(self, leaving=0):
        with (self.root / new_id()).open("wb", buffering=0) as file, contextlib.suppress(OSError):
            while self.free() > leaving:
                file.write(bytes(min(MIB, self.free() - leaving)))

    def start(self):
        self.side.start(self.launcher)


@pytest.fixture
def disk(fresh):
    (folder := fresh.bob.folder / "disk").mkdir()
    script = 'mount -t tmpfs -o size=200m none "$0" && echo mounted && exec sleep 600'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        try:
            if not holder.stdout.readline():
                pytest.skip("this machine allows no user namespaces")
            fresh.without_refills().bob.configure(state_dir="disk/state")
            small = SmallDisk(holder, fresh.bob)
            small.start()
            fresh.alice.start()
            fresh.await_link()
            yield small
        finally:
            holder.kill()


def submit_copy(pair, megabytes):
    job_id = new_id()
    pair.alice.submit(job_id, 0, {"in0": packed(range(1024 * megabytes), 2)}, bristol=COPY, protocol="gmw")
    pair.bob.submit(job_id, 1, {}, bristol=COPY, protocol="gmw")
    return job_id


def test_a_full_disk_is_reported_and_the_daemon_starts_and_deletes_its_way_out(fresh, disk):
    kept = fresh.run({"in0": 5}, {}, bristol=COPY)[1].job_id
    large = submit_copy(fresh, 40)  # More than the daemon holds in reserve.
    assert fresh.bob.ended(large).state == pb.Job.SUCCEEDED
    for how in (signal.SIGTERM, signal.SIGKILL):
        disk.fill()
        fresh.bob.stop(how)
        disk.fill()
        disk.start()
    disk.fill()
    status = fresh.bob.cli("status")
    assert (status.returncode, "disk is full" in status.stderr) == (1, True)
    refused = submit_copy(fresh.await_link(), 1)
    error = fresh.alice.ended(refused).error
    assert ("RESOURCE_EXHAUSTED" in error.message, error.peer_may_have_output) == (True, False)

    fresh.bob.json("jobs", "delete", large)
    assert disk.free() > 35 * MIB
    assert fresh.bob.cli("status").returncode == 0
    assert numbers(fresh.bob.job(kept).outputs["out0"]) == 5
    fresh.check_works()


def test_a_job_whose_result_would_not_fit_gives_the_peer_nothing(fresh, disk):
    disk.fill(leaving=10 * MIB)
    job_id = submit_copy(fresh, 8)
    error = fresh.bob.ended(job_id).error
    assert (error.code, error.peer_may_have_output) == ("RESOURCE_EXHAUSTED", False)
    assert "storing the result needs 16" in error.message
    assert fresh.alice.ended(job_id).state == pb.Job.FAILED
    fresh.check_works()


def test_a_result_is_stored_though_the_disk_fills_up_while_its_job_runs(fresh, disk):
    before = disk.free()
    job_id = submit_copy(fresh, 40)
    eventually(lambda: disk.free() < before - 40 * MIB)
    fresh.alice.process.send_signal(signal.SIGSTOP)
    assert fresh.bob.job(job_id).state == pb.Job.RUNNING
    disk.fill()
    fresh.alice.process.send_signal(signal.SIGCONT)
    assert [side.ended(job_id).state for side in fresh] == [pb.Job.SUCCEEDED] * 2


@pytest.mark.parametrize("is_from_the_first_release", [False, True])
def test_deleting_a_result_gives_its_space_back(fresh, is_from_the_first_release):
    state = fresh.bob.folder / "state"
    job_id = submit_copy(fresh.without_refills().start(), 20)
    fresh.bob.ended(job_id)
    if is_from_the_first_release:
        fresh.bob.stop()
        with contextlib.closing(sqlite3.connect(state / "duet.db")) as database:
            database.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
        fresh.bob.start()

    def size():
        return sum(map(os.path.getsize, state.glob("duet.db*")))

    assert size() > 20 * MIB
    fresh.bob.json("jobs", "delete", job_id)
    assert size() < MIB
