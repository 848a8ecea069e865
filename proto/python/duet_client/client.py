"""The blocking client and the asyncio one, which have the same operations."""

import asyncio
import inspect
import time
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, get_args

import grpc

from duet_client import jobs, programs, resources
from duet_client.connection import Connection, PathLike, Tls
from duet_client.frames import Frames, frame_maker
from duet_client.steps import Call, Pause, Session, Steps, T, Work

P = ParamSpec("P")
F = TypeVar("F")
Operation = Callable[Concatenate[Session, P], Steps[T]]


def _described_as(operation: Callable[..., Any]) -> Callable[[F], F]:
    """For `help` and for editors, with a client for the session, and what the steps come to for their result."""

    def describe(method: Any) -> Any:
        signature = inspect.signature(operation)
        first, *rest = signature.parameters.values()
        method.__name__, method.__doc__ = operation.__name__, operation.__doc__
        method.__signature__ = inspect.Signature(
            [inspect.Parameter("self", first.kind), *rest], return_annotation=get_args(signature.return_annotation)[-1]
        )
        return method

    return describe


def _blocking(operation: Operation[P, T]) -> Callable[Concatenate["Client", P], T]:
    @_described_as(operation)
    def method(self: "Client", /, *arguments: P.args, **named: P.kwargs) -> T:
        return self.carry_out(operation(self.session, *arguments, **named))

    return method


def _awaitable(operation: Operation[P, T]) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @_described_as(operation)
    async def method(self: "AsyncClient", /, *arguments: P.args, **named: P.kwargs) -> T:
        return await self.carry_out(operation(self.session, *arguments, **named))

    return method


class Client:
    """A daemon's API. Threads may share one.

    `address` is the path of the daemon's socket, or HOST:PORT with `tls`. Without it, the client takes DUET_SERVER and
    the DUET_TLS_ variables, or else the package's socket. A call that is safe to repeat waits up to `patience` seconds
    for a daemon that does not answer. A query's views come back as the `frames` of pandas, Polars or Arrow.
    """

    def __init__(
        self,
        address: PathLike | None = None,
        *,
        tls: Tls | None = None,
        patience: float = 10,
        frames: Frames = "pandas",
    ) -> None:
        self.session = Session(patience, frame_maker(frames))
        self._connection = Connection(address, tls, grpc)
        self._connection.open()

    def close(self) -> None:
        self._connection.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    run = _blocking(jobs.run)
    submit = _blocking(jobs.submit)
    wait = _blocking(jobs.wait)
    get_job = _blocking(jobs.get_job)
    state_at_peer = _blocking(jobs.state_at_peer)
    list_jobs = _blocking(jobs.list_jobs)
    cancel = _blocking(jobs.cancel)
    delete_job = _blocking(jobs.delete_job)
    store = _blocking(programs.store)
    get_program = _blocking(programs.get_program)
    serve = _blocking(resources.serve)
    list_offers = _blocking(resources.list_offers)
    delete_offer = _blocking(resources.delete_offer)
    list_pools = _blocking(resources.list_pools)
    fill_pool = _blocking(resources.fill_pool)
    list_peers = _blocking(resources.list_peers)
    get_daemon = _blocking(resources.get_daemon)
    rekey = _blocking(resources.rekey)

    def carry_out(self, steps: Steps[T]) -> T:
        resume: Callable[[Any], Call | Pause | Work] = steps.send
        result: Any = None
        try:
            while True:
                step = resume(result)
                try:
                    resume, result = steps.send, self._take(step)
                except grpc.RpcError as error:
                    resume, result = steps.throw, self._connection.translate(error)
        except StopIteration as end:
            value: T = end.value
            return value
        finally:
            steps.close()

    def _take(self, step: Call | Pause | Work) -> Any:
        if isinstance(step, Pause):
            return time.sleep(step.seconds)
        if isinstance(step, Work):
            return step.function()
        response = self._connection.method(step.method)(step.request, timeout=step.timeout)
        if step.on_item is None:
            return response
        item = None
        try:
            for item in response:
                step.on_item(item)
        finally:
            response.cancel()
        return item


class AsyncClient:
    """As Client, with every operation a coroutine. Cancelling one leaves its job running. For one event loop."""

    def __init__(
        self,
        address: PathLike | None = None,
        *,
        tls: Tls | None = None,
        patience: float = 10,
        frames: Frames = "pandas",
    ) -> None:
        self.session = Session(patience, frame_maker(frames))
        self._connection = Connection(address, tls, grpc.aio)

    async def close(self) -> None:
        if self._connection.channel is not None:
            await self._connection.channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    run = _awaitable(jobs.run)
    submit = _awaitable(jobs.submit)
    wait = _awaitable(jobs.wait)
    get_job = _awaitable(jobs.get_job)
    state_at_peer = _awaitable(jobs.state_at_peer)
    list_jobs = _awaitable(jobs.list_jobs)
    cancel = _awaitable(jobs.cancel)
    delete_job = _awaitable(jobs.delete_job)
    store = _awaitable(programs.store)
    get_program = _awaitable(programs.get_program)
    serve = _awaitable(resources.serve)
    list_offers = _awaitable(resources.list_offers)
    delete_offer = _awaitable(resources.delete_offer)
    list_pools = _awaitable(resources.list_pools)
    fill_pool = _awaitable(resources.fill_pool)
    list_peers = _awaitable(resources.list_peers)
    get_daemon = _awaitable(resources.get_daemon)
    rekey = _awaitable(resources.rekey)

    async def carry_out(self, steps: Steps[T]) -> T:
        resume: Callable[[Any], Call | Pause | Work] = steps.send
        result: Any = None
        try:
            while True:
                step = resume(result)
                try:
                    resume, result = steps.send, await self._take(step)
                except grpc.RpcError as error:
                    resume, result = steps.throw, self._connection.translate(error)
        except StopIteration as end:
            value: T = end.value
            return value
        finally:
            steps.close()

    async def _take(self, step: Call | Pause | Work) -> Any:
        if isinstance(step, Pause):
            return await asyncio.sleep(step.seconds)
        if isinstance(step, Work):
            return await asyncio.to_thread(step.function)
        call = self._connection.method(step.method)(step.request, timeout=step.timeout)
        if step.on_item is None:
            return await call
        item = None
        try:
            async for item in call:
                step.on_item(item)
        finally:
            call.cancel()
        return item
