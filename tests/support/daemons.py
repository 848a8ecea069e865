"""Two real duetd processes on loopback, for the end-to-end tests and the benchmarks."""

import contextlib
import functools
import json
import os
import random
import re
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
import urllib.parse
import urllib.request
import uuid
from pathlib import Path

import grpc
import yaml

from stubs import ROOT, pb, services

BIN = Path(os.environ.get("DUET_BIN", ROOT / "build" / "bin")).resolve()
PUBLIC_CIRCUITS = Path(os.environ.get("DUET_CIRCUITS", ROOT.parent / "shared" / "circuits"))
SANITIZED = "DUET_SANITIZED" in os.environ
EXAMPLES = ROOT / "docs" / "examples"
PATIENCE = 120
PRODUCT_GATES = 2143  # Of example_circuit("multiply", 64).
PROTOCOLS = ("yao", "gmw", "additive")
# The other ways to run a circuit, as a job's fields.
COSTLIER_WAYS = {
    "grr3": {"protocol": "yao", "garbling": "grr3"},
    "prf-ss": {"protocol": "yao", "garbling": "prf-ss"},
    "covert": {"protocol": "cut-and-choose", "security": "covert"},
    "authenticated": {"protocol": "authenticated"},
    "tinyot": {"protocol": "tinyot"},
    "cut-and-choose": {"protocol": "cut-and-choose"},
}
RING_KINDS = tuple(f"ring{width}-triples" for width in (8, 16, 32, 64))
MIRRORED = [(f"{use}-send", f"{use}-receive") for use in ("ot", "checked-ot", "vole", "checked-vole")]
MIRRORED += [(f"{use}-own-masks", f"{use}-peer-masks") for use in ("fp", "gf128", "authenticated")]
ALIKE = ("bit-triples", *RING_KINDS, "ring128-triples")
ALIKE += ("fp-triples", "fp-bits", "gf128-triples", "authenticated-triples", "tinyot-triples")
COUNTERPARTS = {kind: kind for kind in ALIKE} | dict(MIRRORED) | {theirs: ours for ours, theirs in MIRRORED}
# The pools that stay empty until a job has used them.
UNUSED = {kind: 0 for kind in COUNTERPARTS if not kind.startswith(("ot", "bit"))}
# The default marks take seconds to fill.
SMALL_MARKS = {"ot-send": 512_000, "ot-receive": 512_000, "bit-triples": 2_000_000}
SOURCES = ("alsz", "softspoken", "ferret")
STRATEGIES = ("1-of-2", "1-of-2^L", "1-of-4^L")


def eventually(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def fields_of(way):
    """Of a protocol, or of one of COSTLIER_WAYS."""
    return COSTLIER_WAYS.get(way, {"protocol": way})


def options_of(way):
    return [f"--{field}={value}" for field, value in fields_of(way).items()]


def new_id():
    return uuid.uuid4().hex


@functools.cache
def example_circuit(operation, bits):
    """A Bristol circuit of two inputs, whose arithmetic wraps."""
    symbol = {"greater": ">", "add": "+", "multiply": "*"}[operation]
    with tempfile.NamedTemporaryFile("w", suffix=".duet") as file:
        file.write(f"parties a, b; input a.x: u{bits}; input b.y: u{bits}; output r = wrap(a.x {symbol} b.y) to a, b")
        file.flush()
        return subprocess.run([BIN / "duet", "export", file.name], capture_output=True, check=True).stdout


def duet(*arguments, **options):
    command = [BIN / "duet", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False, **options)


def packed(values, size):
    data = b"".join(value.to_bytes(size, "little") for value in values)
    return pb.Value(packed=pb.PackedArray(element_size=size, data=data))


def numbers(value):
    """An output as an integer, or a list of them."""
    if value.HasField("text"):
        return int(value.text, 0)
    data, size, signed = value.packed.data, value.packed.element_size, value.packed.is_signed
    return [int.from_bytes(data[at : at + size], "little", signed=signed) for at in range(0, len(data), size)]


def aes_by_openssl(key, blocks):
    plain = b"".join(block.to_bytes(16, "big") for block in blocks)
    cipher = subprocess.check_output(["openssl", "enc", "-aes-128-ecb", "-nopad", "-K", f"{key:032x}"], input=plain)
    return [int.from_bytes(cipher[at : at + 16], "big") for at in range(0, len(cipher), 16)]


def failure(call, *arguments, **options):
    """The status, Duet's code and the message with which a call fails."""
    try:
        call(*arguments, **options)
    except grpc.RpcError as error:
        return error.code(), dict(error.trailing_metadata() or ()).get("duet-error-code"), error.details()
    raise AssertionError("the call succeeded")


def free_port():
    """On a loopback address of its own, which no outgoing connection takes."""
    with socket.create_server((f"127.{random.SystemRandom().randrange(1, 255)}.0.1", 0)) as held:
        return held.getsockname()


class Client:
    """The services behind one channel, and the jobs of one peer."""

    def __init__(self, peer):
        self.peer, self.channel = peer, None

    def connect(self, channel):
        self.channel = channel
        for service in pb.DESCRIPTOR.services_by_name:
            setattr(self, service.lower(), getattr(services, f"{service}Stub")(channel))
        return self

    def store(self, source):
        return self.programs.CreateProgram(pb.CreateProgramRequest(bristol=source)).digest

    def spec(self, job_id, party, inputs, **fields):
        values = {name: v if isinstance(v, pb.Value) else pb.Value(text=str(v)) for name, v in inputs.items()}
        return pb.JobSpec(peer=self.peer, job_id=job_id, party=str(party), inputs=values, **fields)

    def submit(self, job_id, party, inputs, **fields):
        return self.jobs.CreateJob(pb.CreateJobRequest(spec=self.spec(job_id, party, inputs, **fields)))

    def job_name(self, job_id):
        return f"peers/{self.peer}/jobs/{job_id}"

    def job(self, job_id):
        return self.jobs.GetJob(pb.GetJobRequest(name=self.job_name(job_id)))

    def ended(self, job_id):
        return list(self.jobs.WatchJob(pb.WatchJobRequest(name=self.job_name(job_id)), timeout=PATIENCE))[-1]

    def run(self, party, inputs, job_id=None, **fields):
        request = pb.RunJobRequest(spec=self.spec(job_id or new_id(), party, inputs, **fields))
        return self.jobs.RunJob(request, timeout=PATIENCE)

    def serve(self, party, inputs, bounds=None, **fields):
        spec = pb.OfferSpec(job=self.spec("", party, inputs, **fields), **bounds or {})
        return self.offers.CreateOffer(pb.CreateOfferRequest(spec=spec))

    def list_offers(self):
        return self.offers.ListOffers(pb.ListOffersRequest()).offers

    def records(self, **search):
        """Of the audit, oldest first."""
        request, records = pb.ListAuditRecordsRequest(oldest_first=True, page_size=1000, **search), []
        while True:
            page = self.audit.ListAuditRecords(request)
            records += page.records
            if not page.next_page_token:
                return records
            request.page_token = page.next_page_token


class Daemon(Client):
    def __init__(self, folder, peer):
        super().__init__(peer)
        self.folder = folder
        self.config = folder / "duet.yaml"
        self.target = f"unix:{urllib.parse.quote(str(folder))}/duet.sock"
        self.process = None

    def settings(self):
        return yaml.safe_load(self.config.read_text())

    def configure(self, **changes):
        """Sets keys such as link__lanes=2."""
        settings = self.settings()
        for path, value in changes.items():
            *sections, key = path.split("__")
            place = settings
            for section in sections:
                place = place.setdefault(section, {})
            place[key] = value
        self.config.write_text(yaml.safe_dump(settings))

    def unset(self, key):
        self.config.write_text(yaml.safe_dump({name: value for name, value in self.settings().items() if name != key}))

    def check(self):
        command = [BIN / "duetd", "--config", self.config, "--check"]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)

    def reload(self, **changes):
        before = self.log().count("reloaded")
        self.configure(**changes)
        self.process.send_signal(signal.SIGHUP)
        eventually(lambda: self.log().count("reloaded") > before)

    def start(self, launcher=(), environment=None, programs=BIN):
        before = self.log().count("is ready")
        with (self.folder / "log").open("a") as log:
            command = [*launcher, programs / "duetd", "--config", self.config]
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | (environment or {}))
        eventually(lambda: self.log().count("is ready") > before or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        self.connect(grpc.insecure_channel(self.target, options=[("grpc.use_local_subchannel_pool", 1)]))

    def stop(self, how=signal.SIGTERM):
        """A daemon that is asked to stop must exit cleanly, which is also how a sanitizer's report fails a test."""
        if self.process is None:
            return
        process, self.process = self.process, None
        process.send_signal(how)
        process.send_signal(signal.SIGCONT)
        if self.channel is not None:
            self.channel.close()
        try:
            status = process.wait(PATIENCE)
        finally:
            process.kill()
        assert status == (-how if how == signal.SIGKILL else 0), self.log()[-8000:]

    def cpu_times(self):
        """Seconds on a core: the daemon's, with those of threads that have ended, and each living thread's."""
        folder = Path(f"/proc/{self.process.pid}")
        ticks = sum(map(int, (folder / "stat").read_text().split()[13:15]))
        threads = {}
        for task in (folder / "task").iterdir():
            with contextlib.suppress(OSError):  # It has just ended.
                threads[task.name] = int((task / "schedstat").read_text().split()[0]) / 1e9
        return ticks / os.sysconf("SC_CLK_TCK"), threads

    def thread_shares(self, before):
        """Each living thread's share of the daemon's CPU time since `cpu_times` gave `before`."""
        (all_before, threads_before), (all_now, threads) = before, self.cpu_times()
        return [(time - threads_before.get(thread, 0)) / (all_now - all_before) for thread, time in threads.items()]

    def log(self):
        path = self.folder / "log"
        return path.read_text() if path.exists() else ""

    def await_log(self, text):
        """A line may be written after its event shows through the API."""
        eventually(lambda: text in self.log())

    def link(self):
        return self.peers.GetPeer(pb.GetPeerRequest(name=f"peers/{self.peer}"))

    def configure_peer(self, **changes):
        self.configure(**{f"peers__{self.peer}__{key}": value for key, value in changes.items()})

    def list_pools(self):
        return self.pools.ListPools(pb.ListPoolsRequest(parent=f"peers/{self.peer}")).pools

    def levels(self):
        return {pool.kind: pool.available for pool in self.list_pools()}

    def fill(self, kind, count):
        request = pb.FillPoolRequest(name=f"peers/{self.peer}/pools/{kind}", count=count)
        return list(self.pools.FillPool(request, timeout=PATIENCE))[-1]

    def block_files(self):
        return sorted((self.folder / "state" / "pools" / self.peer).glob("*"))

    def is_at_risk(self):
        """Whether any of its keys are marked, for a check that is under way."""
        with contextlib.closing(sqlite3.connect(f"file:{self.folder}/state/duet.db?mode=ro", uri=True)) as database:
            return database.execute("SELECT count(*) FROM epochs WHERE at_risk").fetchone()[0] > 0

    def link_address(self):
        host, port = self.settings()["link"]["listen"].split(":")
        return host, int(port)

    def metrics(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.settings()['metrics']['listen']}/metrics", timeout=PATIENCE) as page:
            lines = page.read().decode().splitlines()
        return {line.rsplit(" ", 1)[0]: float(line.rsplit(" ", 1)[1]) for line in lines if not line.startswith("#")}

    def counter(self, name, **labels):
        labels = ",".join(f'{key}="{value}"' for key, value in sorted((labels | {"peer": self.peer}).items()))
        return self.metrics()[f"duet_{name}_total{{{labels}}}"]

    def link_bits(self):
        return 8 * sum(self.counter(f"link_{way}_bytes") for way in ("sent", "received"))

    def memory(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.search(rf"{field}:\s+(\d+)", status)[1])

    def reset_peak_memory(self):
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")

    def cli(self, *arguments):
        return duet("--config", self.config, *arguments)

    def json(self, *arguments):
        printed = self.cli("--json", *arguments)
        assert printed.returncode == 0, printed.stderr
        return json.loads(printed.stdout)

    def spawn(self, *arguments, **options):
        command = [BIN / "duet", "--config", self.config, *map(str, arguments)]
        # A shell's background job ignores SIGINT, and so would its children.
        command = ["env", "--default-signal=INT", *command]
        return subprocess.Popen(
            command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        )
