"""The API on TCP: who gets in, and what each client may do and see."""

import json
import os
import threading
import time

import grpc
import pytest
from cryptography import x509

from certificates import DAY, Credential, TcpApi
from daemons import PATIENCE, Client, duet, eventually, example_circuit, failure, numbers
from pairs import Pair
from stubs import pb

# Read from the schema, so that a new call is tested without anyone adding it.
METHODS = [method for service in pb.DESCRIPTOR.services_by_name.values() for method in service.methods]
PATHS = [f"/{method.containing_service.full_name}/{method.name}" for method in METHODS]
STANDARD = ["/grpc.health.v1.Health/Check", "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"]
ADMINS_ONLY = {"DeleteProgram", "RekeyPeer", "ListAuditRecords", "PruneAuditRecords"}
UNLIMITED = {"unlimited": True}
DENIED, UNAVAILABLE = grpc.StatusCode.PERMISSION_DENIED, grpc.StatusCode.UNAVAILABLE


def status_of(client, path, request=b""):
    """On the wire, every kind of call is a stream in each direction."""
    call = client.channel.stream_stream(path)(iter([request]), timeout=PATIENCE)
    try:
        list(call)
    except grpc.RpcError as error:
        return error.code()
    return grpc.StatusCode.OK


def gets_in(client):
    return status_of(client, "/duet.v1.Peers/GetDaemon") == grpc.StatusCode.OK


@pytest.fixture(scope="module")
def api():
    with Pair() as pair:
        others = {
            "second": {"role": "submit", "certificate_name": "second.example"},
            "spiffe": {"role": "submit", "certificate_name": "spiffe://example/app"},
            "fenced": {"role": "admin", "peers": []},
        }
        port = TcpApi(pair.alice, **others)
        port.pair = pair.without_refills().start()
        yield port


STRANGERS = {
    "no certificate": (lambda _: None, "presented no certificate"),
    "its own authority": (lambda _: Credential("admin"), "self-signed"),
    "another authority of the same name": (lambda _: Credential("admin", Credential("authority")), "signature failure"),
    "expired": (lambda ours: Credential("admin", ours, valid=(-DAY, -60)), "has expired"),
    "not yet valid": (lambda ours: Credential("admin", ours, valid=(600, DAY)), "not yet valid"),
    "an unlisted name": (lambda ours: Credential("eve", ours), "is for 'eve', and none of api.clients"),
    "a common name beside another": (
        lambda ours: Credential("admin", ours, names=[x509.DNSName("eve")]),
        "is for 'eve'",
    ),
    "two clients' names": (
        lambda ours: Credential("x", ours, names=[x509.DNSName("admin"), x509.DNSName("submit")]),
        "names of two clients",
    ),
    "for servers only": (
        lambda ours: Credential("admin", ours, use=x509.ExtendedKeyUsageOID.SERVER_AUTH),
        "certificate purpose",
    ),
}


def test_a_stranger_is_refused_on_every_call_and_the_log_says_why(fresh):
    api = TcpApi(fresh.alice)
    fresh.alice.start()
    for name, (issue, cause) in STRANGERS.items():
        stranger = api.connect(issue(api.authority))
        assert {status_of(stranger, path) for path in PATHS + STANDARD} == {UNAVAILABLE}, name
        stranger.channel.close()
        eventually(lambda cause=cause: cause in fresh.alice.log(), 10)
        fresh.alice.stop()  # The log tells of only so many a minute.
        fresh.alice.start()
        eventually(lambda cause=cause: any(cause in each.detail for each in fresh.alice.records(event="refusal")))
    plain = Client("bob").connect(grpc.insecure_channel(api.address, [("grpc.enable_http_proxy", 0)]))
    assert {status_of(plain, path) for path in PATHS + STANDARD} == {UNAVAILABLE}
    assert [status_of(api.client("read-only"), path) for path in STANDARD] == [grpc.StatusCode.OK] * 2


@pytest.mark.parametrize("role", ["read-only", "submit", "admin"])
def test_a_role_is_refused_exactly_the_calls_that_are_above_it(api, role):
    reads = {method.name for method in METHODS if method.name.startswith(("Get", "List", "Watch", "Read"))}
    changes = {method.name for method in METHODS} - reads
    expected = {"read-only": changes | ADMINS_ONLY, "submit": ADMINS_ONLY, "admin": set()}[role]
    client = api.client(role)
    statuses = {path.split("/")[-1]: status_of(client, path) for path in PATHS}
    assert {name for name, status in statuses.items() if status == DENIED} == expected
    assert UNAVAILABLE not in statuses.values()
    denials = api.pair.alice.records(event="refusal", client=role)
    assert {record.detail.split(":")[0] for record in denials if record.outcome == "PERMISSION_DENIED"} == expected


def test_a_client_sees_only_its_own_jobs_and_offers(api, multiply):
    owner, other = api.client("submit"), api.client("x", names=[x509.DNSName("second.example")])
    api.pair.bob.submit("ours", 1, {"in1": 7}, bristol=multiply)
    assert numbers(owner.run(0, {"in0": 6}, "ours", bristol=multiply).outputs["out0"]) == 42
    owner.submit("waits", 0, {"in0": 6}, bristol=multiply)
    adder = example_circuit("add", 8)
    offer = owner.serve(0, {"in0": 1}, UNLIMITED, bristol=adder)
    api.pair.bob.run(1, {"in1": 2}, "answered", bristol=adder)

    for name in (f"peers/{peer}/jobs/{job}" for peer in ("bob", "-") for job in ("ours", "waits", "answered")):
        for call in ("GetJob", "GetJobAtPeer", "WatchJob", "ReadOutputs", "CancelJob", "DeleteJob"):
            request = pb.GetJobRequest(name=name).SerializeToString()
            assert status_of(other, f"/duet.v1.Jobs/{call}", request) == grpc.StatusCode.NOT_FOUND
    for call in ("GetOffer", "DeleteOffer"):
        request = pb.GetOfferRequest(name=offer.name).SerializeToString()
        assert status_of(other, f"/duet.v1.Offers/{call}", request) == grpc.StatusCode.NOT_FOUND
    assert failure(other.serve, 0, {"in0": 9}, UNLIMITED, bristol=adder)[0] == DENIED
    # A right guess of the inputs fails just as a wrong one does.
    (answer,) = {failure(other.submit, "ours", 0, {"in0": guess}, bristol=multiply) for guess in (5, 6)}
    assert answer[1] == "ID_IN_USE"
    owner.submit("cancelled", 0, {"in0": 6}, bristol=multiply)
    owner.jobs.CancelJob(pb.CancelJobRequest(name=owner.job_name("cancelled")))
    owner.ended("cancelled")
    assert failure(other.submit, "cancelled", 0, {"in0": 6}, bristol=multiply)[1] == "ID_IN_USE"

    def listed(client):
        return {job.job_id for job in client.jobs.ListJobs(pb.ListJobsRequest()).jobs}, len(client.list_offers())

    assert listed(other) == listed(api.client("read-only")) == listed(api.client("fenced")) == (set(), 0)
    assert listed(owner) == listed(api.client("admin")) == ({"ours", "waits", "answered", "cancelled"}, 1)
    assert (owner.job("waits").state, owner.job("answered").client) == (pb.Job.WAITING, "submit")


def test_a_client_reaches_only_its_allowed_peers(api, multiply):
    fenced = api.client("fenced")
    names = {"Job": "peers/bob/jobs/x", "Offer": "peers/bob/offers/x", "Pool": "peers/bob/pools/ot-send"}
    names |= {"Outputs": names["Job"], "Peer": "peers/bob"}
    spec = fenced.spec("", 0, {"in0": 1}, bristol=multiply)
    for method, path in zip(METHODS, PATHS, strict=True):
        if method.containing_service.name == "Programs" or method.name in ("GetDaemon", "ListPeers", "HashTexts"):
            continue
        fields = method.input_type.fields_by_name
        if "spec" in fields:
            content = {"spec": spec if "Job" in method.name else {"job": spec}}
        elif "parent" in fields:
            content = {"parent": "peers/bob"}
        elif method.name == "PruneAuditRecords":
            content = {}
        else:
            content = {"name": next(name for noun, name in names.items() if noun in method.name)}
        assert status_of(fenced, path, getattr(pb, method.input_type.name)(**content).SerializeToString()) == DENIED, (
            path
        )
    assert not fenced.peers.ListPeers(pb.ListPeersRequest()).peers
    assert not fenced.pools.ListPools(pb.ListPoolsRequest()).pools
    assert {record.peer for record in fenced.records()} == set()


def test_the_command_works_over_tcp(api, tmp_path):
    program = tmp_path / "p.duet"
    program.write_text("parties a, b; input a.x: u8[n]; input b.y: u8; output r = a.x to a; output s = b.y + 1 to a")
    api.pair.bob.serve("b", {"y": 4}, UNLIMITED, duet={"text": program.read_bytes()})
    rows = [row % 251 for row in range(1_500_000)]  # More than the tunnel holds, in each direction.
    run = "run", program, "--peer=bob", "--job=remote", "--as=a", "--inputs=-", "--json"
    printed = duet(*api.options("admin"), *run, input=json.dumps({"x": rows}))
    assert json.loads(printed.stdout)["outputs"] == {"r": list(map(str, rows)), "s": "5"}
    api.pair.alice.json("jobs", "delete", "remote")

    assert "read-only, read-only" in duet(*api.options("read-only"), "status").stdout
    denied, stranger = (duet(*api.options(name), "rekey", "--peer=bob") for name in ("read-only", "eve"))
    assert (denied.returncode, "takes the role admin" in denied.stderr) == (1, True)
    assert (stranger.returncode, "its log says why" in stranger.stderr) == (3, True)
    assert "--server needs --tls-" in duet("--server", api.address, "status").stderr


def test_a_named_configuration_outranks_a_server_in_the_environment(api):
    _, server, *files = api.options("read-only")
    names = {"DUET_" + name[2:].upper().replace("-", "_"): path for name, path in (f.split("=") for f in files)}
    environment = os.environ | names | {"DUET_SERVER": server}
    for options, client in (([], "read-only"), (["--config", api.pair.bob.config], "local")):
        assert json.loads(duet(*options, "--json", "status", env=environment).stdout)["client"] == client
    assert "with no --server" in duet("identity", env=environment).stderr


def test_the_command_names_the_tls_file_that_is_wrong(api):
    *server, certificate, key, authority = api.options("submit")
    other_key = api.options("admin")[3]
    for options, cause in (
        ([*server, certificate, other_key, authority], "is not the unencrypted key of"),
        ([*server, certificate, key.replace(".key", ".crt"), authority], "has no PRIVATE KEY"),
        ([*server, certificate, key, certificate.replace("certificate", "ca", 1)], "--tls-ca did not sign it"),
        (["--config", api.pair.alice.config, certificate, key, authority], "need --server"),
    ):
        (line,) = duet(*options, "status").stderr.splitlines()
        assert cause in line


def test_a_client_may_have_a_uri_and_an_intermediate_authority(api):
    middle = Credential("middle", api.authority, signs=True)
    leaf = Credential("x", middle, names=[x509.UniformResourceIdentifier("spiffe://example/app")])
    leaf.pem += middle.pem
    assert api.connect(leaf).peers.GetDaemon(pb.GetDaemonRequest()).client == "spiffe"
    # A client is no authority.
    holder = Credential("read-only", api.authority)
    forged = Credential("admin", holder)
    forged.pem += holder.pem
    assert not gets_in(api.connect(forged))


def test_certificates_change_while_a_job_runs(fresh):
    api, alice = TcpApi(fresh.alice), fresh.alice
    job_id = fresh.without_refills().start().start_endless()
    old, new = api.client("admin"), Credential("new authority")
    assert gets_in(old)

    # With no signal, and with the old certificate for as long as the files do not fit each other.
    (alice.folder / "api.crt").write_bytes(new.pem)
    alice.await_log("keeps its old certificates: api.key")
    assert gets_in(api.client("admin"))
    api.issue_for_daemon(new, valid=(-DAY, 90 * DAY))
    (alice.folder / "ca.crt").write_bytes(api.authority.pem + new.pem)
    eventually(lambda: gets_in(api.connect(Credential("admin", new), trusted=new)))
    assert alice.metrics()["duet_api_certificate_expiry_timestamp_seconds"] > time.time() + 89 * DAY

    watch = old.jobs.WatchJob(pb.WatchJobRequest(name=old.job_name(job_id)), timeout=PATIENCE)
    next(watch)
    (alice.folder / "ca.crt").write_bytes(new.pem)
    alice.reload()
    assert failure(list, watch)[0] == UNAVAILABLE
    assert alice.job(job_id).state == pb.Job.RUNNING
    alice.cli("jobs", "cancel", job_id)


def test_an_open_connection_loses_its_rights_with_its_role_its_entry_or_its_certificate(fresh):
    api = TcpApi(fresh.alice)
    fresh.alice.start()
    demoted, removed, expiring = api.client("admin"), api.client("submit"), api.client("read-only", valid=(-DAY, 4))
    assert all(map(gets_in, (demoted, removed, expiring)))
    fresh.alice.reload(api__clients={"admin": {"role": "read-only"}, "read-only": {"role": "read-only"}})
    assert failure(demoted.records)[0] == DENIED
    assert not gets_in(removed)
    eventually(lambda: not gets_in(expiring), 20)
    fresh.alice.await_log("closed a connection of client read-only: its certificate is not valid")
    fresh.alice.reload(api__listen="none")
    assert not gets_in(demoted)


@pytest.mark.parametrize("entry", [None, {"role": "read-only"}, {"role": "submit", "peers": []}])
def test_a_client_that_loses_its_rights_loses_its_offers_waiting_jobs_and_uploads(fresh, entry, multiply):
    api, adder = TcpApi(fresh.alice), example_circuit("add", 8)
    alice, bob = fresh.without_refills().start()
    clients, client, reloaded = alice.settings()["api"]["clients"], api.client("submit"), threading.Event()
    client.serve(0, {"in0": 1}, UNLIMITED, bristol=adder)
    client.submit("waits", 0, {"in0": 1}, bristol=multiply)

    def pieces():
        yield pb.UploadOfferRequest(spec={"job": client.spec("", 1, {}, bristol=adder)} | UNLIMITED)
        yield pb.UploadOfferRequest(rows={"name": "in1", "packed": {"element_size": 1, "data": b"1"}})
        reloaded.wait(PATIENCE)
        yield pb.UploadOfferRequest(finish=True)

    upload = client.offers.UploadOffer.future(pieces())
    assert numbers(bob.run(1, {"in1": 2}, bristol=adder).outputs["out0"]) == 3
    alice.reload(api__clients={"admin": {"role": "admin"}} | ({"submit": entry} if entry else {}))
    reloaded.set()
    assert upload.code() in (DENIED, UNAVAILABLE)
    assert alice.ended("waits").error.code == "REFUSED"
    assert "lost its rights" in failure(bob.run, 1, {"in1": 2}, bristol=adder)[2]
    assert [offer.problem for offer in alice.list_offers()] == ["client submit may no longer submit to bob"]
    alice.reload(api__clients=clients)
    assert numbers(bob.run(1, {"in1": 2}, bristol=adder).outputs["out0"]) == 3


def test_a_reload_with_a_bad_certificate_changes_nothing(fresh):
    api = TcpApi(fresh.alice)
    fresh.alice.start()
    (fresh.alice.folder / "ca.crt").write_text("")
    fresh.alice.reload(peers={})
    fresh.alice.await_log("not reloaded: api.client_ca")
    assert len(api.client("admin").peers.ListPeers(pb.ListPeersRequest()).peers) == 1
    assert fresh.alice.json("status")["reload_error"].startswith("api.client_ca")
    assert not api.client("submit").peers.GetDaemon(pb.GetDaemonRequest()).reload_error
    api.authority.save(fresh.alice.folder / "ca")
    fresh.alice.reload()
    assert "not reloaded" not in fresh.alice.cli("status").stdout
