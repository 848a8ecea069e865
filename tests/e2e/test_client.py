"""The Python client's calls, errors and retries."""

import asyncio
import concurrent.futures
import pickle
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

import duet_client
from certificates import TcpApi
from clients import client_of, program, run_both
from daemons import EXAMPLES, PATIENCE, eventually, example_circuit, new_id
from duet_client import AsyncClient, Client, DuetError, Source, Tls
from stubs import ROOT

SUBTRACT = program("input a.x: i32; input b.y: i32; output d = a.x - b.y to a, b")


def test_every_code_in_the_manual_has_a_class_that_survives_pickling():
    table = (ROOT / "docs/api.md").read_text().split("## Errors")[1]
    codes = {code for row in re.findall(r"^\| (`.*?) \|", table, re.MULTILINE) for code in re.findall(r"\w+", row)}
    classes = {getattr(duet_client, name) for name in duet_client.__all__ if name.endswith("Error")} - {DuetError}
    assert sorted(each.code for each in classes) == sorted(codes)
    for code, expected in (("CHEATING", duet_client.CheatingError), ("NEWER", DuetError)):
        error = pickle.loads(pickle.dumps(DuetError.of(code, "why", "q3", True)))
        assert (type(error), error.code, str(error), error.job, error.peer_may_have_output) == (
            expected,
            code,
            "why",
            "q3",
            True,
        )


def test_a_failure_is_its_codes_exception_with_its_job(pair, tmp_path):
    with client_of(pair.alice) as alice, client_of(pair.bob) as bob:

        def run(job=None, source=SUBTRACT, **options):
            return alice.run(source, {"x": 1}, **{"peer": "bob", "party": "a", "job": job} | options)

        for seconds in (0.1, 1.2):  # Before and after the job is watched.
            with pytest.raises(duet_client.PeerTimeoutError) as raised:
                run(job := new_id(), timeout=seconds)
            assert (raised.value.job, raised.value.peer_may_have_output) == (job, False)
        theirs = bob.submit(SUBTRACT, {"y": 3}, peer="alice", party="b", job=job, context="March")
        with pytest.raises(duet_client.TermsMismatchError, match="'April' here, 'March' at the peer"):
            run(job, context="April")
        with pytest.raises(duet_client.TermsMismatchError):
            bob.wait(theirs)
        bob.submit(SUBTRACT, {"y": 3}, peer="alice", party="b", job=job, context="March")
        assert run(job, context="March")["d"] == run(job, context="March")["d"] == -2
        for call, error, cause in (
            (lambda: run(job), duet_client.IdInUseError, "other terms"),
            (lambda: run(context="x" * 257), duet_client.BadInputError, "256 bytes"),
            (lambda: run(peer="eve"), duet_client.BadInputError, "bob"),
            (lambda: run(party="c"), duet_client.BadInputError, "they are a and b"),
            (lambda: run(source=program("input a.x: u8 u8")), duet_client.BadInputError, "program.duet:2"),
            (lambda: run(source=tmp_path / "no.duet"), duet_client.BadInputError, "cannot read"),
            (lambda: run(job=5), duet_client.BadInputError, "job is a str"),
            (lambda: run(timeout="10s"), duet_client.BadInputError, "number of seconds"),
            (lambda: run(deadline=float("inf")), duet_client.BadInputError, "up to 3,650 days"),
            (lambda: run(max_rows=0), duet_client.BadInputError, "from 1 up"),
            (lambda: run(source=SUBTRACT.text), duet_client.BadInputError, "pass Source"),
            (lambda: run(source=Source(SUBTRACT.text, "p.txt")), duet_client.BadInputError, "p.txt, which is read as"),
            (lambda: alice.serve(SUBTRACT, peer="bob", party="a", max_jobs=0), duet_client.BadInputError, "from 1 up"),
            (lambda: alice.list_jobs()[0]["d"], duet_client.RefusedError, "without its outputs"),
            (lambda: duet_client.load_shares(tmp_path / "none"), duet_client.BadInputError, "cannot read"),
            (lambda: duet_client.save_shares(tmp_path / "no/ne", {}), duet_client.BadInputError, "cannot write"),
            (lambda: duet_client.combine({}, {}), duet_client.BadInputError, "one Share is needed"),
            (lambda: run(timeuot=3), TypeError, "not an option"),
            (lambda: alice.get_job("none"), duet_client.NotFoundError, "none"),
            (lambda: alice.delete_job("none"), duet_client.NotFoundError, "none"),
            (lambda: Client(tmp_path / "no.sock", patience=0.1).list_peers(), duet_client.UnreachableError, "no.sock"),
            (lambda: Client("127.0.0.1:1"), duet_client.BadInputError, "mutual TLS"),
        ):
            with pytest.raises(error, match=cause):
                call()


def test_jobs_are_listed_asked_about_cancelled_and_deleted(fresh):
    done = run_both(fresh.start(), SUBTRACT, {"x": 5}, {"y": 7}, job="done", security="malicious")[0]
    assert (done.state, done.security, done["d"], done.stats.and_gates > 0) == ("SUCCEEDED", "malicious", -2, True)
    with client_of(fresh.alice) as alice, client_of(fresh.bob) as bob:
        waiting = alice.submit(SUBTRACT, {"x": 1}, peer="bob", party="a", job="waits")
        assert [(job.id, job.state) for job in alice.list_jobs(limit=None)] == [
            ("waits", "WAITING"),
            ("done", "SUCCEEDED"),
        ]
        assert len(alice.list_jobs(limit=1)) == 1
        with pytest.raises(duet_client.RefusedError, match="was WAITING"):
            waiting.frame()
        bob.delete_job("done")
        assert (alice.state_at_peer(done), alice.state_at_peer("waits")) == ("SUCCEEDED", None)
        assert alice.get_job("done").outputs == {"d": -2}
        assert isinstance(alice.cancel(waiting).error, duet_client.JobCancelledError)
        endless = fresh.start_endless()
        assert alice.state_at_peer(endless) == "RUNNING"
        bob.cancel(endless)
        assert alice.state_at_peer(endless) == "CANCELLED"
        fresh.bob.stop()
        with pytest.raises(duet_client.LinkLostError):
            alice.state_at_peer(done)


def test_offers_pools_and_peers(fresh):
    fresh.without_refills().start()
    survey = program("input b.y: u32[m]; input public.k: u32; output r = count(b.y > public.k) to a")
    with client_of(fresh.alice) as alice, client_of(fresh.bob) as bob:
        offer = bob.serve(survey, {"y": np.arange(300_000)}, peer="alice", party="b", free=["k"], max_jobs=1, period=60)
        assert alice.run(survey, {"k": 9}, peer="bob", party="a")["r"] == 299_990
        with pytest.raises(duet_client.RefusedError):
            alice.run(survey, {"k": 8}, peer="bob", party="a")
        assert [(each.used_jobs, each.display_name) for each in bob.list_offers()] == [(1, "program.duet")]
        with pytest.raises(duet_client.BadInputError, match="an offer has no context"):
            bob.serve(SUBTRACT, {"y": 1}, peer="alice", party="b", context="x")
        bob.delete_offer(offer)
        assert bob.list_offers() == []
        assert alice.fill_pool("bit-triples", 1.28e3, peer="bob").available == 1280
        assert {pool.kind: pool.available for pool in alice.list_pools() if pool.available} == {"bit-triples": 1280}
        alice.rekey("bob")
        assert not any(pool.available for pool in alice.list_pools(peer="bob"))
        assert ([peer.peer_id for peer in alice.list_peers()], alice.get_daemon().display_name) == (["bob"], "alice")


def test_a_waiting_job_outlives_a_restart_and_a_started_one_is_never_run_again(fresh):
    fresh.start()
    endless = Source(example_circuit("multiply", 256), "multiply.txt")
    with client_of(fresh.alice, patience=PATIENCE) as alice, concurrent.futures.ThreadPoolExecutor() as pool:
        for how in (signal.SIGKILL, signal.SIGTERM):
            call = pool.submit(alice.run, SUBTRACT, {"x": 5}, peer="bob", party="a", job=(job := new_id()))
            eventually(lambda job=job: job in fresh.bob.link().awaited_job_ids)
            fresh.alice.stop(how)
            fresh.alice.start()
            with client_of(fresh.bob) as bob:
                assert bob.run(SUBTRACT, {"y": 1}, peer="alice", party="b", job=job)["d"] == call.result()["d"] == 4

        seen = []
        call = pool.submit(alice.run, endless, {"in0": 3}, peer="bob", party=0, job="long", progress=seen.append)
        with client_of(fresh.bob) as bob:
            bob.submit(endless, {"in1": np.zeros(500_000, np.uint8)}, peer="alice", party=1, job="long")
        eventually(lambda: len({job.progress for job in seen if job.state == "RUNNING"}) > 2)
        fresh.alice.stop(signal.SIGKILL)
        fresh.alice.start()
        error = call.exception()
        assert (type(error), error.job, error.peer_may_have_output) == (duet_client.RestartedError, "long", True)
        assert len(alice.list_jobs()) == 3


def test_a_program_that_the_daemon_has_lost_is_stored_again(fresh):
    with client_of(fresh.start().alice) as alice:
        stored = alice.store(SUBTRACT)
        assert alice.get_program(stored.digest).inputs == stored.inputs
        fresh.alice.programs.DeleteProgram(duet_client.api.DeleteProgramRequest(name=stored.name))
        with pytest.raises(duet_client.NotFoundError):
            alice.submit(stored, {"x": 1}, peer="bob", party="a")
        assert alice.submit(SUBTRACT, {"x": 1}, peer="bob", party="a").state == "WAITING"


def test_a_long_job_shows_a_bar_only_when_someone_would_see_it(pair, capsys):
    with client_of(pair.alice) as alice:
        for progress in (None, True):
            with pytest.raises(duet_client.PeerTimeoutError):
                alice.run(SUBTRACT, {"x": 1}, peer="bob", party="a", job="shown", timeout=1.6, progress=progress)
            assert ("job shown: waiting for the peer" in capsys.readouterr().err) == bool(progress)


def test_asyncio_runs_jobs_side_by_side_and_survives_a_cancelled_wait(pair):
    double = program("input a.x: u32[n]; output y = a.x + a.x to b")

    async def main():
        async with (
            AsyncClient(pair.alice.folder / "duet.sock") as alice,
            AsyncClient(pair.bob.folder / "duet.sock") as bob,
        ):

            def halves(x, job):
                return (
                    alice.run(SUBTRACT, {"x": x}, peer="bob", party="a", job=job),
                    bob.run(SUBTRACT, {"y": 1}, peer="alice", party="b", job=job),
                )

            jobs = await asyncio.gather(*(half for x in range(20) for half in halves(x, new_id())))
            assert [job["d"] for job in jobs] == [x - 1 for x in range(20) for _ in "ab"]

            ours, theirs = halves(7, job := new_id())
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(ours, 1.3)
            assert (await theirs)["d"] == (await alice.wait(job))["d"] == 6

            values = np.arange(1_000_000)
            await alice.submit(double, {"x": values}, peer="bob", party="a", job=(job := new_id()), protocol="gmw")
            assert ((await bob.run(double, peer="alice", party="b", job=job, protocol="gmw"))["y"] == 2 * values).all()
            with pytest.raises(duet_client.PeerTimeoutError):
                await alice.run(SUBTRACT, {"x": 1}, peer="bob", party="a", job=new_id(), timeout=0.1)
            with pytest.raises(duet_client.BadInputError, match="at index 3000 is missing"):
                await alice.run(double, {"x": [1] * 3000 + [None]}, peer="bob", party="a")

    asyncio.run(main())


def test_a_client_on_tcp_has_its_role(fresh, monkeypatch):
    api = TcpApi(fresh.alice)
    fresh.start()
    files = {role: [option.split("=")[1] for option in api.options(role)[2:]] for role in ("submit", "read-only")}
    with Client(api.address, tls=Tls(*files["read-only"])) as reader, pytest.raises(duet_client.PermissionDeniedError):
        reader.store(SUBTRACT)
    monkeypatch.setenv("DUET_SERVER", api.address)
    for name, file in zip(("CERTIFICATE", "KEY", "CA"), files["submit"], strict=True):
        monkeypatch.setenv(f"DUET_TLS_{name}", file)
    with Client() as client:
        assert client.submit(SUBTRACT, {"x": 1}, peer="bob", party="a").message.client == "submit"


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_client_runs_a_job_from_a_clean_environment(pair, tmp_path, way):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    if way == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", ROOT / "proto/python")
        (wheel,) = tmp_path.glob("duet_client-*.whl")
        wanted = [f"{wheel}[arrow]", "polars", "protobuf==4.25.*"]
    else:
        # A repository of the files as they are now, whatever is committed.
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", f"--git-dir={tmp_path}/duet.git"]
        run(*git, "init", "--quiet", "--bare")
        run(*git, "-C", ROOT, f"--work-tree={ROOT}", "add", "proto")
        run(*git, f"--work-tree={ROOT}", "commit", "--quiet", "--message=client")
        wanted = [f"git+file://{tmp_path}/duet.git#subdirectory=proto/python"]
    run(sys.executable, "-m", "venv", "--without-pip", "clean")
    run(sys.executable, "-m", "pip", "--python", "clean/bin/python", "install", "--quiet", "--no-compile", *wanted)
    assert list(tmp_path.glob("clean/lib/*/site-packages/duet_client/py.typed"))
    source, job = EXAMPLES / "millionaires.duet", new_id()
    with client_of(pair.bob) as bob:
        bob.submit(source, {"wealth": 9}, peer="alice", party="bob", job=job)
    script = f"""import duet_client
alice = duet_client.Client({str(pair.alice.folder / "duet.sock")!r})
job = alice.run({str(source)!r}, dict(wealth=7), peer="bob", party="alice", job={job!r})
print(duet_client.__file__, job.outputs)"""
    assert re.fullmatch(rf"{tmp_path}/clean/.* \{{'bob_is_richer': True}}\n", run("clean/bin/python", "-c", script))
    if way == "git":
        return
    script = f"""import duet_client, polars
alice, bob = (duet_client.Client(f"{pair.folder}/{{name}}/duet.sock", frames="polars") for name in ("alice", "bob"))
polars.DataFrame(dict(email=["a", "b"], region=["North", "South"])).write_parquet("customers.parquet")
orders = polars.DataFrame(dict(email=["A", "a", "c"], total=["1.25", "2", "4"])).cast(dict(total=polars.Decimal(9, 2)))
query, job = {str(EXAMPLES / "spend_by_region.sql")!r}, {new_id()!r}
alice.submit(query, tables=dict(customers="customers.parquet"), peer="bob", party="bank", job=job)
print(bob.run(query, tables=dict(orders=orders), peer="alice", party="shop", job=job).frame().rows())"""
    assert run("clean/bin/python", "-c", script) == "[('North', 2, Decimal('3.25'))]\n"
