"""State folders that a released daemon wrote, from tests/e2e/stored."""

import contextlib
import json
import sqlite3

from stubs import ROOT


def install_state(daemon, name):
    """Gives a daemon that has not started that database and its storage key. Returns all that the file holds."""
    stored = json.loads((ROOT / "tests/e2e/stored" / name).read_text())
    (daemon.folder / "state").mkdir(exist_ok=True)
    (daemon.folder / "old.key").write_bytes(bytes.fromhex(stored["storage_key"]))
    (daemon.folder / "old.key").chmod(0o600)
    with contextlib.closing(sqlite3.connect(daemon.folder / "state/duet.db")) as database:
        database.executescript("\n".join(stored["sql"]))
    daemon.configure(storage_key="old.key")
    return stored
