"""Where a daemon is, and its calls over gRPC."""

import functools
import os
import re
import urllib.parse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import message_factory

from duet_client import api
from duet_client.errors import BadInputError, DuetError, UnreachableError
from duet_client.steps import CallTimedOut

PathLike = str | os.PathLike[str]

DEFAULT_SOCKET = "/run/duet/duet.sock"
_CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]
# On TCP, a machine or a network that fails sends nothing to say so.
_KEEPALIVE_OPTIONS = [
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]


@dataclass(frozen=True)
class Tls:
    """The PEM files of a client on TCP: its certificate and key, and the authority that signed the daemon's."""

    certificate: PathLike
    key: PathLike
    ca: PathLike


class Connection:
    def __init__(self, address: PathLike | None, tls: Tls | None, module: Any) -> None:
        """`module` is grpc or grpc.aio. The channel is opened by the first call."""
        if address is None and "DUET_SERVER" in os.environ:
            address, tls = os.environ["DUET_SERVER"], tls or _tls_from_environment()
        self.address = os.fspath(DEFAULT_SOCKET if address is None else address)
        if tls is None and re.fullmatch(r"[^/]+:[0-9]+", self.address):
            raise BadInputError(f"{self.address} is a port, which takes only mutual TLS; give tls=Tls(...)")
        self._open: Callable[[], Any]
        if tls is None:
            target = f"unix:{urllib.parse.quote(bytes(Path(self.address).absolute()))}"
            self._open = functools.partial(module.insecure_channel, target, _CHANNEL_OPTIONS)
        else:
            credentials = grpc.ssl_channel_credentials(*map(read_file, (tls.ca, tls.key, tls.certificate)))
            options = _CHANNEL_OPTIONS + _KEEPALIVE_OPTIONS
            self._open = functools.partial(module.secure_channel, self.address, credentials, options)
        self.channel: Any = None
        self._methods: dict[str, Any] = {}

    def open(self) -> None:
        self.channel = self.channel or self._open()

    def method(self, name: str) -> Any:
        if name not in self._methods:
            self.open()
            service, call = name.split("/")
            described = api.DESCRIPTOR.services_by_name[service].methods_by_name[call]
            form = "_".join(
                "stream" if is_ else "unary" for is_ in (described.client_streaming, described.server_streaming)
            )
            self._methods[name] = getattr(self.channel, form)(
                f"/duet.v1.{name}",
                request_serializer=lambda request: request.SerializeToString(),
                response_deserializer=message_factory.GetMessageClass(described.output_type).FromString,
            )
        return self._methods[name]

    def translate(self, error: Any) -> Exception:
        """From a grpc.RpcError."""
        trailers = dict(tuple(error.trailing_metadata() or ()))
        status, details = error.code(), error.details() or ""
        if code := trailers.get("duet-error-code"):
            job = trailers["duet-job"].rsplit("/", 1)[-1] if "duet-job" in trailers else None
            return DuetError.of(code, details, job, trailers.get("duet-peer-may-have-output") == "true")
        if status == grpc.StatusCode.DEADLINE_EXCEEDED:
            return CallTimedOut()
        if status in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
            return UnreachableError(f"the daemon at {self.address} does not answer: {details}")
        return DuetError.of(status.name, details)


def read_file(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise BadInputError(f"cannot read {os.fspath(path)[:200]!r}: {error.strerror}") from None


def _tls_from_environment() -> Tls:
    try:
        return Tls(*(os.environ[f"DUET_TLS_{name}"] for name in ("CERTIFICATE", "KEY", "CA")))
    except KeyError as missing:
        raise BadInputError(f"DUET_SERVER is set, and {missing.args[0]} is not") from None
