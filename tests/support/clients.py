"""The Python client on a pair of daemons."""

from daemons import new_id
from duet_client import Client, Source


def client_of(side, **options):
    return Client(side.folder / "duet.sock", **options)


def program(statements):
    return Source("parties a, b\n" + statements)


def echo(type_, rows=""):
    """A program that gives `a.x` back as `y`. The type is like "i64 decimal(2)", and the rows like "[n]"."""
    name, _, format_ = type_.partition(" ")
    suffix = f" format {format_}" if format_ else ""
    return program(f"input a.x: {name}{rows}{suffix}\noutput y = a.x to a, b{suffix}")


def run_both(pair, source, alices=(), bobs=(), parties="ab", as_written=(), **options):
    """Each side's job. An error on alice's side cancels bob's half. `as_written` is for alice's."""
    options.setdefault("job", new_id())
    with client_of(pair.alice) as alice, client_of(pair.bob) as bob:
        theirs = bob.submit(source, bobs, peer="alice", party=parties[1], **options)
        try:
            return alice.run(source, alices, peer="bob", party=parties[0], as_written=as_written, **options), bob.wait(
                theirs
            )
        finally:
            bob.cancel(theirs)
