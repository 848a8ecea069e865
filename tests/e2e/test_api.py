import json
import os
import random
import shutil
import stat
import subprocess
import threading

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from daemons import PATIENCE, PRODUCT_GATES, eventually, example_circuit, failure, new_id, numbers, packed
from stubs import pb

Status = grpc.StatusCode
Audience = pb.BristolOptions
# out0 is in0, and out1 is in0 AND in1.
TWO_OUTPUTS = b"2 4\n2 1 1\n2 1 1\n1 1 0 2 EQW\n2 1 0 1 3 AND\n"


def test_a_stock_python_client_runs_a_job(pair, multiply):
    for job in pair.run({"in0": -3}, {"in1": pb.Value(texts={"values": ["2", "0x10"]})}, bristol=multiply):
        assert (job.state, job.protocol, job.security, job.progress) == (pb.Job.SUCCEEDED, "yao", "semi-honest", 1)
        assert numbers(job.outputs["out0"]) == [2**64 - 6, 2**64 - 48]
        assert (job.stats.and_gates, job.stats.rounds) == (2 * PRODUCT_GATES, 3)


def test_grpcurl_runs_a_job_through_reflection(pair, multiply):
    if not shutil.which("grpcurl"):
        pytest.skip("grpcurl is not installed")
    job_id, digest = new_id(), pair.alice.store(multiply)
    pair.bob.submit(job_id, 1, {"in1": 7}, bristol=multiply)
    spec = {"peer": "bob", "job_id": job_id, "program_digest": digest, "party": "0", "inputs": {"in0": {"text": "6"}}}
    target = f"unix://{pair.alice.folder / 'duet.sock'}"
    command = ["grpcurl", "-plaintext", "-d", json.dumps({"spec": spec}), target, "duet.v1.Jobs/RunJob"]
    assert (
        json.loads(subprocess.check_output(command, timeout=PATIENCE))["outputs"]["out0"]["text"]
        == "0x000000000000002a"
    )


def test_health_and_reflection_are_on(pair):
    health = health_pb2_grpc.HealthStub(pair.alice.channel)
    reflection = ProtoReflectionDescriptorDatabase(pair.alice.channel)
    for service in ("", "duet.v1.Jobs"):
        assert (
            health.Check(health_pb2.HealthCheckRequest(service=service)).status
            == health_pb2.HealthCheckResponse.SERVING
        )
    for service in ("duet.v1.Jobs", "duet.v1.Programs", "duet.v1.Peers", "grpc.health.v1.Health"):
        assert service in reflection.get_services()
        assert service.split(".")[-1] in [each.name for each in reflection.FindFileContainingSymbol(service).service]


def test_each_output_goes_only_to_its_audience(pair):
    options = Audience(reveal_to=[Audience.AUDIENCE_PARTY_0, Audience.AUDIENCE_PARTY_1], owners=[1, 0])
    first, second = pair.run({"in1": 0}, {"in0": 1}, bristol=TWO_OUTPUTS, bristol_options=options)
    assert {name: value.text for name, value in first.outputs.items()} == {"out0": "0x1"}
    assert {name: value.text for name, value in second.outputs.items()} == {"out1": "0x0"}


def test_no_rows_give_empty_arrays(pair, multiply):
    for job in pair.run({"in0": 3}, {"in1": packed([], 8)}, bristol=multiply):
        assert numbers(job.outputs["out0"]) == []


def test_large_programs_inputs_and_outputs_are_streamed(pair):
    # The output is the input, so the job is large and quick. Blank lines make the file large.
    source, job_id = b"0 8192\n1 8192\n1 8192\n" + b"\n" * 20_000_000, new_id()
    data = random.Random(2).randbytes(1024 * 5000)
    for side in pair:
        pieces = (pb.UploadProgramRequest(bristol=source[at : at + 2**20]) for at in range(0, len(source), 2**20))
        digest = side.programs.UploadProgram(pieces).digest
    parts = [pb.UploadJobRequest(spec=pair.alice.spec(job_id, 0, {}, program_digest=digest))]
    for at in range(0, len(data), 2**20):
        parts.append(
            pb.UploadJobRequest(rows={"name": "in0", "packed": {"element_size": 1024, "data": data[at : at + 2**20]}})
        )
    assert failure(pair.alice.jobs.UploadJob, iter(parts))[:2] == (Status.INVALID_ARGUMENT, "BAD_INPUT")
    pair.alice.jobs.UploadJob(iter([*parts, pb.UploadJobRequest(finish=True)]))
    pair.bob.submit(job_id, 1, {}, program_digest=digest)
    assert pair.bob.ended(job_id).outputs_omitted
    pieces = pair.bob.jobs.ReadOutputs(pb.ReadOutputsRequest(name=pair.bob.job_name(job_id)))
    assert b"".join(piece.packed.data for piece in pieces) == data


def test_an_abandoned_upload_makes_no_job(pair, multiply):
    job_id, sent, release = new_id(), threading.Event(), threading.Event()

    def parts():
        yield pb.UploadJobRequest(spec=pair.alice.spec(job_id, 0, {"in0": packed([1], 8)}, bristol=multiply))
        sent.set()
        release.wait(PATIENCE)

    call = pair.alice.jobs.UploadJob.future(parts())
    assert sent.wait(PATIENCE)
    call.cancel()
    release.set()
    pair.check_works()
    assert failure(pair.alice.job, job_id)[:2] == (Status.NOT_FOUND, "NOT_FOUND")


@pytest.mark.parametrize(
    ("inputs", "fields", "cause"),
    [
        ({}, {}, "in0 (1 bits, from party 0) is missing"),
        ({"in0": 2}, {}, "in0 is too wide"),
        ({"in0": packed([1, 0, 2], 4)}, {}, "in0 at index 2 is too wide"),
        ({"in0": 1, "in1": 1}, {}, "in1 belongs to party 1"),
        ({"in0": pb.Value()}, {}, "has no value"),
        ({"in0": 1}, {"bristol": TWO_OUTPUTS[:-14]}, "truncated"),
        ({"in0": 1}, {"bristol": TWO_OUTPUTS.replace(b"AND", b"NOR")}, "line 5: unknown gate 'NOR'"),
        ({"in0": 1}, {"bristol": TWO_OUTPUTS.replace(b"0 2 EQW", b"3 2 EQW")}, "wire 3 is read before it is written"),
        ({"in0": 1}, {"bristol": b"%d" % 2**40 + TWO_OUTPUTS[1:]}, "1099511627776 gates are more than the limit"),
        ({"in0": 1}, {"bristol": bytes(range(255, 0, -1))}, "line 1"),
        ({"in0": 1}, {"bristol": None}, "no program"),
        ({"in0": 1}, {"protocol": "clear"}, "is not a protocol"),
        ({"in0": 1}, {"timeout": {"seconds": -1}}, "timeout must be"),
        ({"in0": 1}, {"bristol_options": {"owners": [0]}}, "1 owners are given"),
        ({"in0": 1}, {"bristol_options": {"reveal_to": [0]}}, "names no party"),
    ],
)
def test_a_bad_request_names_its_cause(pair, inputs, fields, cause):
    status, code, message = failure(pair.alice.submit, new_id(), 0, inputs, **{"bristol": TWO_OUTPUTS} | fields)
    assert (status, code) == (Status.INVALID_ARGUMENT, "BAD_INPUT")
    assert cause in message
    pair.check_works()


@pytest.mark.parametrize(
    ("job_id", "status", "code"),
    [("never-answered", Status.DEADLINE_EXCEEDED, "PEER_TIMEOUT"), ("", Status.FAILED_PRECONDITION, "REFUSED")],
)
def test_a_failed_run_says_what_the_peer_may_know_and_names_its_job(pair, job_id, status, code):
    timeout = {"nanos": 50_000_000} if job_id else {"seconds": 60}
    spec = pair.alice.spec(job_id, 0, {"in0": 1}, bristol=TWO_OUTPUTS, timeout=timeout)
    with pytest.raises(grpc.RpcError) as caught:
        pair.alice.jobs.RunJob(pb.RunJobRequest(spec=spec))
    metadata = dict(caught.value.trailing_metadata())
    assert caught.value.code() == status
    assert (metadata["duet-error-code"], metadata["duet-peer-may-have-output"]) == (code, "false")
    assert pair.alice.jobs.GetJob(pb.GetJobRequest(name=metadata["duet-job"])).state == pb.Job.FAILED


def test_a_dropped_call_leaves_its_job_running(pair):
    job_id = new_id()
    request = pb.RunJobRequest(spec=pair.alice.spec(job_id, 0, {"in0": 1}, bristol=TWO_OUTPUTS))
    call = pair.alice.jobs.RunJob.future(request)
    eventually(lambda: job_id in [job.job_id for job in pair.alice.jobs.ListJobs(pb.ListJobsRequest()).jobs])
    call.cancel()
    pair.bob.submit(job_id, 1, {"in1": 1}, bristol=TWO_OUTPUTS)
    assert pair.bob.ended(job_id).state == pb.Job.SUCCEEDED
    assert pair.alice.jobs.RunJob(request).outputs["out1"].text == "0x1"


def test_lists_are_paged_and_programs_are_resources(fresh):
    alice = fresh.start().alice
    digests = [alice.store(example_circuit("add", bits)) for bits in range(1, 6)]
    for bits, digest in enumerate(digests):
        alice.submit(f"job{bits}", 0, {"in0": 1}, program_digest=digest)

    def pages(call, request, field):
        while True:
            page = call(request)
            yield [item.name for item in getattr(page, field)]
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    jobs = [alice.job_name(f"job{i}") for i in range(4, -1, -1)]
    assert list(pages(alice.jobs.ListJobs, pb.ListJobsRequest(page_size=2), "jobs")) == [jobs[:2], jobs[2:4], jobs[4:]]
    names = sorted(f"programs/{digest}" for digest in digests)
    assert list(pages(alice.programs.ListPrograms, pb.ListProgramsRequest(page_size=3), "programs")) == [
        names[:3],
        names[3:],
    ]

    request = pb.GetProgramRequest(name=f"programs/{digests[4]}")
    program = alice.programs.GetProgram(request)
    assert [port.width for port in program.inputs] == [5, 5]
    alice.programs.DeleteProgram(pb.DeleteProgramRequest(name=program.name))
    assert failure(alice.programs.GetProgram, request)[0] == Status.NOT_FOUND
    fresh.bob.submit("job4", 1, {"in1": 2}, bristol=example_circuit("add", 5))
    assert alice.ended("job4").outputs["out0"].text == "0x03"


def test_the_socket_has_the_configured_mode_and_the_state_is_private(fresh):
    fresh.bob.configure(api__mode="0600")
    fresh.start()
    assert [stat.S_IMODE(os.stat(side.folder / "duet.sock").st_mode) for side in fresh] == [0o660, 0o600]
    for path in [
        fresh.bob.folder / "identity.key",
        fresh.bob.folder / "state",
        *(fresh.bob.folder / "state").iterdir(),
    ]:
        assert path.stat().st_mode & 0o077 == 0, path
