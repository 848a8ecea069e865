"""One client floods a daemon whose memory is capped, and another's job still runs."""

import contextlib
import queue
import socket
import ssl
import threading

import grpc
import pytest

from certificates import Credential, TcpApi
from daemons import PATIENCE, SANITIZED, eventually, example_circuit, failure, numbers
from stubs import pb

MIB = 1 << 20
# Of resident memory. Each flood tries to make the daemon hold more.
CAP = 512 * MIB
EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.fixture
def api(fresh):
    """A watcher kills alice's daemon at the cap, as a cgroup would, which fails the test."""
    alice = fresh.alice
    port = TcpApi(alice, flooder={"role": "submit"})
    alice.configure(limits={"waiting_jobs": 200, "waiting_inputs": "64MiB", "uploads": "64MiB"})
    fresh.without_refills().start().bob.serve(
        1, {"in1": 7}, {"unlimited": True}, bristol=example_circuit("multiply", 64)
    )
    done = threading.Event()

    def enforce():
        while not done.wait(0.02):
            if alice.memory("VmHWM") > CAP and not SANITIZED:
                alice.process.kill()
                return

    watcher = threading.Thread(target=enforce)
    watcher.start()
    yield port
    done.set()
    watcher.join()
    print(f"peak memory: {alice.memory('VmHWM') // MIB} MiB")
    assert "link down" not in alice.log()


def check_an_honest_job_runs(api):
    for client in (api.client("submit"), api.daemon):
        assert numbers(client.run(0, {"in0": 6}, bristol=example_circuit("multiply", 64)).outputs["out0"]) == 42


def outcomes(calls):
    return [call.exception(PATIENCE) and call.details() for call in calls]


@pytest.mark.parametrize(
    ("count", "size", "taken", "limit"), [(3000, 1, 100, "waiting_jobs"), (250, 4 * MIB, 8, "waiting_inputs")]
)
def test_a_flood_of_submissions(api, count, size, taken, limit):
    flooder = api.client("flooder")
    value = pb.Value(packed={"element_size": 1, "data": bytes(size)})
    request = pb.CreateJobRequest(spec=flooder.spec("", 0, {"in0": value}, bristol=example_circuit("add", 8)))
    errors = []
    for _ in range(count // 50):
        errors += outcomes([flooder.jobs.CreateJob.future(request) for _ in range(50)])
    assert errors.count(None) <= taken
    while errors.count(None) < taken:  # Some were turned away as uploads.
        errors += outcomes([flooder.jobs.CreateJob.future(request)])
    status, _, message = failure(flooder.jobs.CreateJob, request)
    assert (status, f"half of limits.{limit}" in message) == (EXHAUSTED, True)
    check_an_honest_job_runs(api)


def test_a_flood_of_offers(api):
    flooder = api.client("flooder")

    def serve(client, number):
        text = f"parties a, b; input a.x: u8; input b.y: u8; output r = a.x + b.y + {number} to b"
        return client.serve("a", {"x": 1}, {"max_jobs": 1}, duet={"text": text.encode()})

    for number in range(128):
        serve(flooder, number)
    assert failure(serve, flooder, 128)[::2] == (EXHAUSTED, "there are already 128 offers of this client's to bob")
    assert serve(api.client("submit"), 128).client == "submit"


def test_a_flood_of_results_that_are_never_read(api, fresh):
    flooder = api.client("flooder")
    source = {
        "text": b"parties a, b; input a.x: u8[n]; input b.y: u8; output r = a.x as u256 to a; output s = b.y to b"
    }
    fresh.bob.serve("b", {"y": 0}, {"unlimited": True}, duet=source)
    job = flooder.run("a", {"x": pb.Value(packed={"element_size": 1, "data": bytes(MIB * 7 // 8)})}, duet=source)
    reads = [flooder.jobs.ReadOutputs(pb.ReadOutputsRequest(name=job.name), timeout=PATIENCE) for _ in range(40)]
    eventually(lambda: sum(read.done() for read in reads) >= 38)  # Only two of 28 MiB fit.
    assert {read.code() for read in reads if read.done()} == {EXHAUSTED}
    check_an_honest_job_runs(api)
    flooder.channel.close()


def test_changes_of_keys_past_a_rate_are_only_counted(fresh):
    alice, bob = fresh.without_refills().start()
    for _ in range(70):
        bob.json("rekey", "--peer=alice")
        fresh.check_works()
    alice.stop()
    alice.start()
    outcomes = [record.outcome for record in alice.records(event="keys")]
    assert outcomes.index("COUNTED") == 120


def test_refusals_past_a_rate_are_only_counted(fresh):
    api = TcpApi(fresh.alice)
    fresh.alice.start()
    reader = api.client("read-only")
    for _ in range(1500):
        failure(reader.records)
    fresh.alice.stop()
    fresh.alice.start()
    records = fresh.alice.records(event="refusal", client="read-only")
    assert len(records) < 1300
    assert sum(int(each.detail.split()[0]) if each.outcome == "COUNTED" else 1 for each in records) == 1500


@pytest.mark.parametrize("what", ["programs", "jobs", "offers"])
def test_a_flood_of_uploads_that_never_end(api, what):
    flooder, finished, ended = api.client("flooder"), threading.Event(), queue.Queue()
    spec = flooder.spec("", 0, {}, bristol=example_circuit("add", 8))
    rows = {"name": "in0", "packed": {"element_size": 1, "data": bytes(MIB)}}
    call, first, piece = {
        "programs": (flooder.programs.UploadProgram, [], pb.UploadProgramRequest(bristol=bytes(MIB))),
        "jobs": (flooder.jobs.UploadJob, [pb.UploadJobRequest(spec=spec)], pb.UploadJobRequest(rows=rows)),
        "offers": (
            flooder.offers.UploadOffer,
            [pb.UploadOfferRequest(spec={"job": spec})],
            pb.UploadOfferRequest(rows=rows),
        ),
    }[what]

    def pieces():
        yield from first + [piece] * 20
        finished.wait(PATIENCE)

    uploads = [call.future(pieces()) for _ in range(60)]
    try:
        for upload in uploads:
            upload.add_done_callback(ended.put)
        refused = [ended.get(timeout=PATIENCE) for _ in range(57)]  # Only three of 20 MiB fit.
        assert {upload.code() for upload in refused} == {EXHAUSTED}
        assert any("limits.uploads" in upload.details() for upload in refused)
        check_an_honest_job_runs(api)
    finally:
        for upload in uploads:
            upload.cancel()
        finished.set()


def test_a_flood_of_open_calls(api):
    flooder = api.client("flooder")
    job = flooder.submit("waits", 0, {"in0": 1}, bristol=example_circuit("add", 8))
    watches, status = [], None
    while status is None and len(watches) < 1100:
        watches.append(flooder.jobs.WatchJob(pb.WatchJobRequest(name=job.name), timeout=PATIENCE))
        try:
            next(watches[-1])
        except grpc.RpcError as error:
            status = error.code()
    assert (status, 1000 < len(watches) <= 1025) == (EXHAUSTED, True)
    check_an_honest_job_runs(api)
    flooder.channel.close()


def test_a_message_that_is_too_large_or_compressed(api):
    flooder = api.client("flooder")
    assert failure(flooder.store, bytes(17 * MIB))[0] == EXHAUSTED
    bomb = pb.CreateProgramRequest(bristol=bytes(CAP + MIB))
    failure(flooder.programs.CreateProgram, bomb, compression=grpc.Compression.Gzip)
    check_an_honest_job_runs(api)


def is_closed(connection):
    connection.setblocking(False)
    try:
        while connection.recv(4096):
            pass
    except (BlockingIOError, ssl.SSLWantReadError):
        return False
    except OSError:
        pass
    return True


@pytest.mark.parametrize("port", ["api", "link"])
def test_a_flood_of_half_open_connections(api, port):
    address = api.port if port == "api" else api.daemon.link_address()
    with contextlib.ExitStack() as stack:
        strangers = []
        for number in range(900):
            strangers.append(stack.enter_context(socket.create_connection(address, PATIENCE, ("127.0.0.2", 0))))
            if number % 2:  # The start of a handshake whose end never comes.
                strangers[-1].sendall(b"\x16\x03\x01\x3f\x00\x01\x01\xff\x00" + bytes(8000))
        eventually(lambda: sum(not is_closed(stranger) for stranger in strangers) <= 256, 8)
        check_an_honest_job_runs(api)
        eventually(lambda: all(map(is_closed, strangers)), 30)
    eventually(lambda: api.daemon.metrics()[f"duet_{port}_refused_connections_total"] == 900)
    assert api.daemon.log().count("dropped a connection") <= 20


def test_a_flood_of_a_clients_connections(api):
    Credential("flooder", api.authority).save(api.daemon.folder / "flooder")
    context = ssl.create_default_context(cadata=api.authority.pem.decode())
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The tests' certificates have few extensions.
    context.load_cert_chain(api.daemon.folder / "flooder.crt", api.daemon.folder / "flooder.key")
    with contextlib.ExitStack() as stack:
        connections = [
            stack.enter_context(context.wrap_socket(socket.create_connection(api.port), server_hostname=api.port[0]))
            for _ in range(300)
        ]
        eventually(lambda: sum(map(is_closed, connections)) == 300 - 256, 8)
        check_an_honest_job_runs(api)
    api.daemon.await_log("client flooder already has 256 connections")
    eventually(
        lambda: api.client("flooder").channel.unary_unary("/duet.v1.Peers/GetDaemon").future(b"").exception() is None
    )
