"""Offers, pools and peers. Their records are the API's own messages, which duet.proto describes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Unpack

from duet_client import api, arguments, steps
from duet_client.arguments import Seconds
from duet_client.errors import BadInputError
from duet_client.halves import Half, Options
from duet_client.jobs import with_half
from duet_client.programs import ProgramLike, Source
from duet_client.progress import progress_bar
from duet_client.steps import Call, Session, Steps, ask, list_all, repeatable

if TYPE_CHECKING:
    from duet_client.query_tables import Tables
    from duet_client.tables import Inputs


def serve(
    session: Session,
    program: ProgramLike,
    inputs: "Inputs" = (),
    *,
    peer: str,
    party: str | int,
    tables: "Tables | None" = None,
    free: Sequence[str] = (),
    max_lengths: Mapping[str, int] | None = None,
    max_jobs: int | None = None,
    period: Seconds | None = None,
    unlimited: bool = False,
    **options: Unpack[Options],
) -> Steps[api.Offer]:
    """Makes a standing offer, or replaces one. It needs `max_jobs`, and `max_lengths` for each length that the peer
    chooses, unless it is `unlimited`: the peer can then ask until it knows the inputs.

    `free` names the public inputs that the peer chooses. `max_jobs` counts within any `period`, or else in all. In
    a query, each of the peer's tables has a length, under its own name.
    """

    lengths = {name: arguments.count(f"max_lengths[{name!r}]", rows, 0) for name, rows in (max_lengths or {}).items()}
    quota = 0 if max_jobs is None else arguments.count("max_jobs", max_jobs)
    if not isinstance(unlimited, bool):
        raise BadInputError("unlimited is True or False")

    def offer(half: Half) -> Steps[api.Offer]:
        names = arguments.names("free", free)
        spec = api.OfferSpec(job=half.spec, free_inputs=names, max_lengths=lengths, max_jobs=quota, unlimited=unlimited)
        if not isinstance(program, api.Program):
            spec.display_name = (program if isinstance(program, Source) else Source.read(program)).name[-50:]
        if period is not None:
            spec.quota_period.FromTimedelta(arguments.duration("period", period))

        def make_call() -> Call:
            return Call("Offers/UploadOffer", half.upload(api.UploadOfferRequest(spec=spec)))

        made: api.Offer = yield from repeatable(session, make_call)
        return made

    return with_half(session, program, inputs, tables, peer, party, "", options, offer)


def list_offers(session: Session, *, peer: str = "-") -> Steps[list[api.Offer]]:
    """With the quota that each has used."""
    return list_all(session, "Offers/ListOffers", api.ListOffersRequest(parent=f"peers/{peer}"), "offers")


def delete_offer(session: Session, offer: api.Offer | str, *, peer: str = "-") -> Steps[None]:
    """Ends an offer, or the one with that id, and deletes its inputs and counts."""
    name = offer.name if isinstance(offer, api.Offer) else f"peers/{peer}/offers/{offer}"
    return steps.delete(session, "Offers/DeleteOffer", api.DeleteOfferRequest(name=name))


def list_pools(session: Session, *, peer: str = "-") -> Steps[list[api.Pool]]:
    """With their levels and marks, and why any is not filling."""
    return list_all(session, "Pools/ListPools", api.ListPoolsRequest(parent=f"peers/{peer}"), "pools")


def fill_pool(
    session: Session, kind: str, count: int, *, peer: str, timeout: Seconds = 60, progress: bool | None = None
) -> Steps[api.Pool]:
    """Waits until a pool holds `count`. It fails if the pool does not grow for `timeout`."""
    request = api.FillPoolRequest(name=f"peers/{peer}/pools/{kind}", count=arguments.count("count", count, 0))
    request.timeout.FromTimedelta(arguments.duration("timeout", timeout))
    with progress_bar(kind, progress) as show:

        def note(pool: api.Pool) -> None:
            show(pool.problem or "filling", min(pool.available / max(count, 1), 1))

        filled: api.Pool = yield from repeatable(session, lambda: Call("Pools/FillPool", request, on_item=note))
    return filled


def list_peers(session: Session) -> Steps[list[api.Peer]]:
    """With whether each one's link is up, and if not, why."""
    return list_all(session, "Peers/ListPeers", api.ListPeersRequest(), "peers")


def get_daemon(session: Session) -> Steps[api.Daemon]:
    """Its name, fingerprint and version, and this client as it knows it."""
    return ask(session, "Peers/GetDaemon", api.GetDaemonRequest())


def rekey(session: Session, peer: str) -> Steps[api.Peer]:
    """Deletes the keys and pools with a peer. It is not retried, since a second try could drop the new ones too."""
    rekeyed: api.Peer = yield Call("Peers/RekeyPeer", api.RekeyPeerRequest(name=f"peers/{peer}"))
    return rekeyed
