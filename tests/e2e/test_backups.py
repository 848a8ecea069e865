"""Backups, restores and copies of the state folder."""

import concurrent.futures
import contextlib
import resource
import shutil
import signal
import sqlite3
import stat
import subprocess

import pytest

from daemons import PATIENCE, duet, example_circuit, numbers


def add(pair):
    return pair.run({"in0": 6}, {"in1": 7}, bristol=example_circuit("add", 8))[0]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".db-shm"}


def copies_noticed(side):
    return side.counter("epochs_ended", reason="copied")


@pytest.fixture
def pooled(fresh):
    fresh.without_refills().start().alice.fill("bit-triples", 12_800)
    fresh.await_pools()
    return fresh


def test_a_backup_made_under_jobs_restores(fresh, tmp_path):
    alice, backup = fresh.without_refills().start().alice, tmp_path / "backup.db"
    kept = add(fresh)
    backup.write_text("an older one")
    backup.chmod(0o644)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        jobs = threads.submit(lambda: [add(fresh) for _ in range(30)])
        while alice.json("backup", backup) and not jobs.done():
            pass
        jobs.result()
    assert (list(tmp_path.iterdir()), stat.S_IMODE(backup.stat().st_mode)) == ([backup], 0o600)
    later = add(fresh)

    alice.stop()
    shutil.rmtree(alice.folder / "state")
    (alice.folder / "state").mkdir()
    shutil.copy(backup, alice.folder / "state/duet.db")
    alice.start()
    assert alice.job(kept.job_id) == kept
    assert later.job_id not in alice.cli("jobs", "--limit", 0).stdout
    assert numbers(add(fresh.await_link()).outputs["out0"]) == 13


def test_a_backup_that_fails_leaves_the_last_good_one(fresh, tmp_path):
    alice, backup = fresh.without_refills().start().alice, tmp_path / "backup.db"
    database = alice.folder / "state/duet.db"
    job_id = add(fresh).job_id.encode()
    alice.stop()
    assert alice.json("backup", backup) == {"file": str(backup), "bytes": backup.stat().st_size}
    good, whole = files_in(tmp_path), database.read_bytes()

    def check_fails(cause, **options):
        ran = duet("--config", alice.config, "backup", backup, **options)
        assert (ran.returncode, "no backup was written" in ran.stderr, cause in ran.stderr) == (1, True, True), ran
        assert files_in(tmp_path) == good

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    check_fails("cannot copy", preexec_fn=fill_the_disk)
    # SQLite copies these two without complaint: an index that lacks a row, and a result of no job.
    database.write_bytes(whole.replace(job_id, job_id[::-1], 1))
    check_fails("the database is damaged")
    database.write_bytes(whole)
    with contextlib.closing(sqlite3.connect(database)) as opened, opened:
        opened.execute("UPDATE results SET job = 99")
    check_fails("a row of results belongs to none of jobs")
    for content, cause in ((whole[:20_000], "malformed"), (b"", "is empty")):
        database.write_bytes(content)
        check_fails(cause)
    database.unlink()
    check_fails("No such file")


def test_a_backup_replaces_none_of_the_daemons_files(fresh):
    alice = fresh.alice
    alice.start()
    alice.stop()
    (alice.folder / "link").symlink_to("state/duet.db")
    before = files_in(alice.folder)
    for name in (
        "state/duet.db",
        "state/new.db",
        "link",
        "duet.yaml",
        "identity.key",
        "storage.key",
        "state",
        "state/../x/../duet.yaml",
    ):
        assert alice.cli("backup", alice.folder / name).returncode == 2, name
    assert files_in(alice.folder) == before


def test_an_empty_foreign_or_missing_database_is_refused_untouched(fresh, tmp_path):
    alice, state = fresh.alice, fresh.alice.folder / "state"
    alice.start()
    alice.stop(signal.SIGKILL)

    def check_refused(cause):
        before = files_in(state)
        with pytest.raises(AssertionError, match=cause):
            alice.start()
        alice.process = None
        assert cause in alice.check().stderr
        assert files_in(state) == before

    (state / "duet.db").write_bytes(b"")
    check_refused("duet.db is empty")
    (state / "duet.db").unlink()
    check_refused("duet.db is missing")
    (state / "duet.db-wal").unlink()
    (state / "duet.db").write_text("some text\n" * 100)
    check_refused("not a database")
    for number, sql in enumerate(("VACUUM", "CREATE TABLE jobs (id); PRAGMA user_version = 5")):
        with contextlib.closing(sqlite3.connect(tmp_path / str(number))) as database:
            database.executescript(sql)
        shutil.copy(tmp_path / str(number), state / "duet.db")
        check_refused("is not Duet's database")


def test_the_state_folder_alone_does_not_hold_the_storage_key(pair):
    key = pair.alice.folder / "storage.key"
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert not list((pair.alice.folder / "state").rglob("storage.key"))
    assert key.read_bytes() != (pair.bob.folder / "storage.key").read_bytes()


# Each of these has the old state in `copy`.
RESTORES = {
    "a new folder": "rm -r state && cp -a copy state",
    "over the old files": "cp -a copy/. state",
    "the database alone, in place": "cat copy/duet.db >state/duet.db",
}


@pytest.mark.parametrize("how", RESTORES)
def test_two_restored_sides_use_no_item_twice(pooled, how):
    def between_runs(command):
        for side in pooled:
            side.stop()
        for side in pooled:
            subprocess.run(command, shell=True, cwd=side.folder, check=True, timeout=PATIENCE)
        return pooled.start().await_pools()["bit-triples"]

    assert between_runs("cp -a state copy") == 12_800
    pooled.run({"in0": 5}, {"in1": 7}, bristol=example_circuit("greater", 64), protocol="gmw")
    assert 0 < pooled.await_pools()["bit-triples"] < 12_800
    assert between_runs(RESTORES[how]) == 0
    for side in pooled:
        side.await_log("dropped the keys and their pools, because the state folder was copied or restored")
        assert (copies_noticed(side), side.block_files()) == (1, [])
    pooled.check_works()


@pytest.mark.parametrize(
    "restore",
    [
        "cp -a copy/. state",
        "cp copy/duet.db new && mv new state/duet.db",
        "rm state/duet.db-*; cat backup >state/duet.db",
    ],
)
def test_so_is_a_copy_from_the_run_that_crashed_noticed(pooled, restore):
    alice = pooled.alice
    alice.json("backup", alice.folder / "backup")
    alice.stop(signal.SIGKILL)
    subprocess.run(f"cp -a state copy && {restore}", shell=True, cwd=alice.folder, check=True, timeout=PATIENCE)
    alice.start()
    assert (copies_noticed(alice), pooled.await_pools()["bit-triples"]) == (1, 0)


def test_so_is_the_same_disk_on_another_machine(pooled, tmp_path):
    (tmp_path / "id").write_text("0123456789abcdef" * 2)
    launcher = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/machine-id && exec "$@"', tmp_path / "id"]
    if subprocess.run([*launcher, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("needs a mount namespace of its own")
    pooled.alice.stop()
    pooled.alice.start(launcher)
    assert (copies_noticed(pooled.alice), pooled.await_pools()["bit-triples"]) == (1, 0)


def test_a_restart_a_crash_a_backup_and_a_rename_keep_keys_and_pools(pooled):
    alice = pooled.alice
    for how, name in ((signal.SIGTERM, "state"), (signal.SIGKILL, "state"), (signal.SIGTERM, "renamed")):
        alice.stop(how)
        alice.json("backup", alice.folder / "backup")
        (alice.folder / "state").rename(alice.folder / name)
        alice.configure(state_dir=name)
        alice.start()
        assert (pooled.await_pools()["bit-triples"], alice.counter("base_ots")) == (12_800, 0)


def test_backup_tools_skip_keys_and_pools(pooled):
    alice = pooled.alice
    alice.stop()
    archive = subprocess.check_output(["tar", "--create", "--exclude-caches-all", "state"], cwd=alice.folder)
    names = subprocess.check_output(["tar", "--list"], input=archive).decode()
    assert "state/duet.db" in names
    assert not any(folder in names for folder in ("keys", "pools", "origin"))
    listed = subprocess.run(["lsattr", "-d", "keys", "pools"], cwd=alice.folder / "state", capture_output=True)
    if listed.returncode != 0:
        pytest.skip("the file system has no attributes")
    assert [b"d" in line.split()[0] for line in listed.stdout.splitlines()] == [True, True]
