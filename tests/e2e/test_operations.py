import platform
import random
import shutil
import signal

import pytest

from daemons import EXAMPLES, PATIENCE, SANITIZED, eventually, example_circuit, numbers, packed
from pairs import Pair
from stubs import ROOT, pb


def test_results_and_programs_survive_a_kill(fresh, multiply):
    job = fresh.start().run({"in0": 6}, {"in1": 7}, bristol=multiply)[0]
    fresh.alice.stop(signal.SIGKILL)
    fresh.alice.start()
    assert fresh.alice.job(job.job_id) == job
    assert fresh.alice.submit(job.job_id, 0, {"in0": 6}, program_digest=job.program_digest) == job


def test_sigterm_lets_a_running_job_finish_and_starts_nothing_new(fresh, multiply):
    fresh.start()
    values = list(range(1000 if SANITIZED else 4000))
    fresh.alice.submit("waits", 0, {"in0": 1}, bristol=multiply)
    fresh.alice.submit("runs", 0, {"in0": 3}, bristol=multiply)
    fresh.bob.submit("runs", 1, {"in1": packed(values, 8)}, bristol=multiply)
    eventually(lambda: fresh.alice.job("runs").HasField("start_time"))
    fresh.alice.stop()
    assert numbers(fresh.bob.ended("runs").outputs["out0"]) == [3 * value for value in values]
    eventually(lambda: "the daemon is stopping" in fresh.bob.link().down_reason)
    fresh.alice.start()
    assert fresh.alice.job("runs").state == pb.Job.SUCCEEDED
    assert fresh.alice.job("waits").error.code == "RESTARTED"


def test_sighup_adds_and_removes_peers_without_ending_other_jobs(fresh, multiply):
    job_id = fresh.start().start_endless()
    with Pair() as other:
        carol, peers = other.alice, fresh.bob.settings()["peers"]
        carol.configure(peers=fresh.alice.settings()["peers"])
        carol.start()
        fresh.bob.reload(peers=peers | {"carol": other.bob.settings()["peers"]["alice"]})
        # An id belongs to its peer.
        carol.submit(job_id, 0, {"in0": 2}, bristol=multiply)
        spec = fresh.bob.spec(job_id, 1, {"in1": 5}, bristol=multiply)
        spec.peer = "carol"
        assert (
            fresh.bob.jobs.RunJob(pb.RunJobRequest(spec=spec), timeout=PATIENCE).outputs["out0"].text
            == "0x000000000000000a"
        )
        assert "name the peer" in fresh.bob.cli("jobs", "show", job_id).stderr
        fresh.bob.reload(peers=peers)
        eventually(lambda: not carol.link().up)
    assert 'duet_peer_up{peer="carol"}' not in fresh.bob.metrics()
    assert 'duet_pool_available{kind="ot-send",peer="carol"}' not in fresh.bob.metrics()
    assert not list((fresh.bob.folder / "state/pools/carol").glob("*"))
    assert "0x000000000000000a" in fresh.bob.cli("jobs", "show", job_id, "--peer", "carol").stdout

    fresh.bob.reload(lanes=3)
    fresh.bob.await_log("not reloaded")
    assert fresh.bob.cli("status").returncode == 0
    assert fresh.bob.job(job_id).state == pb.Job.RUNNING
    fresh.alice.cli("jobs", "cancel", job_id)


def test_old_jobs_expire_and_their_ids_stay_used(fresh, multiply_file):
    fresh.alice.configure(limits__job_retention="1s")
    (_, job), _ = fresh.start().run_cli(multiply_file, ["--as", 0, "--input", "in0=1"], ["--as", 1, "--input", "in1=1"])
    eventually(lambda: not fresh.alice.jobs.ListJobs(pb.ListJobsRequest()).jobs)
    again = fresh.alice.cli("run", multiply_file, "--peer", "bob", "--job", job["job"], "--as", 0, "--input", "in0=1")
    assert "ID_IN_USE" in again.stderr


def test_metrics_count_jobs_traffic_and_blocks_on_free_lanes(fresh):
    rows, dice = 20_000, random.Random(3)
    a, b = ([dice.getrandbits(64) for _ in range(rows)] for _ in range(2))
    fresh.without_refills().bob.configure_peer(ot="softspoken")
    fresh.start()
    job = fresh.run(
        {"in0": packed(a, 8)}, {"in1": packed(b, 8)}, bristol=example_circuit("greater", 64), protocol="yao"
    )[0]
    assert numbers(job.outputs["out0"]) == [int(x > y) for x, y in zip(a, b, strict=True)]
    metrics = fresh.alice.metrics()
    assert metrics['duet_peer_up{peer="bob"}'] == 1
    assert metrics['duet_base_ots_total{peer="bob"}'] == 256
    assert metrics['duet_jobs_total{peer="bob",protocol="yao",state="succeeded"}'] == 1
    assert metrics['duet_job_duration_seconds_count{peer="bob"}'] == 1
    assert metrics['duet_jobs_running{peer="bob"}'] == metrics['duet_jobs_waiting{peer="bob"}'] == 0
    assert 1 < metrics['duet_link_sent_bytes_total{peer="bob"}'] / job.stats.bytes_sent < 1.01
    assert 1 < metrics['duet_link_received_bytes_total{peer="bob"}'] / job.stats.bytes_received < 1.01
    own, free = (metrics[f'duet_job_blocks_total{{lane="{lane}",peer="bob"}}'] for lane in ("own", "free"))
    assert own + free == 20
    assert free > 0


@pytest.mark.skipif(
    SANITIZED or platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="needs qemu-x86_64 and a plain build",
)
@pytest.mark.parametrize(
    ("cpu", "aes", "field"), [("qemu64", "portable", "portable"), ("Westmere", "aes-ni", "pclmul")]
)
def test_an_old_cpu_computes_with_a_new_one(fresh, multiply, cpu, aes, field):
    fresh.without_refills().bob.start(launcher=["qemu-x86_64", "-cpu", cpu])
    fresh.alice.start()
    assert dict(fresh.bob.peers.GetDaemon(pb.GetDaemonRequest()).kernels) == {
        "aes": aes,
        "transpose": "sse2",
        "field": field,
        "tls": "openssl",
    }
    for swap, protocol in ((False, "yao"), (True, "yao"), (False, "gmw")):
        for job in fresh.run({"in0": packed([3, 4, 5], 8)}, {"in1": 7}, swap=swap, bristol=multiply, protocol=protocol):
            assert numbers(job.outputs["out0"]) == [21, 28, 35]
    fields = {"text": (EXAMPLES / "field_products.duet").read_bytes()}
    inputs = {"x": packed([6], 1), "u": packed([2**127], 16)}, {"y": packed([7], 1), "v": packed([2], 1)}
    _, job = fresh.run(*inputs, parties=("alice", "bob"), duet=fields)
    assert {name: numbers(value) for name, value in job.outputs.items()} == {"prime": 42, "binary": 0x87}


def test_check_validates_the_annotated_configuration(fresh):
    check = fresh.bob.check
    example = (ROOT / "config" / "duet.yaml").read_text()
    fresh.bob.config.write_text(example)
    assert check().returncode == 0
    assert not (fresh.bob.folder / "state").exists()
    fresh.bob.config.write_text(example.replace("  # lanes:", "  lane:"))
    assert check().returncode == 2
    assert "the nearest known key is 'lanes'" in check().stderr
    fresh.bob.config.write_text(example.replace("# group: duet", "group: no-such-group"))
    assert "there is no group" in check().stderr
