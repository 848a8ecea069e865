"""A PostgreSQL of the tests' own, which listens only on a Unix socket in a temporary folder."""

import os
import platform
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from daemons import PATIENCE, eventually
from stubs import ROOT

VERSION = 17 if platform.freedesktop_os_release().get("VERSION_CODENAME") == "trixie" else 15
PROGRAMS = Path(f"usr/lib/postgresql/{VERSION}/bin")
UNPACKED = ROOT / "build" / "postgresql"  # By scripts/test, if it is not installed.
SETTINGS = {"listen_addresses": "", "timezone": "UTC", "fsync": "off", "jit": "off", "shared_buffers": "32MB"}
# Texts are in the order of their code points, and every letter has its cases.
LOCALE = ("--locale=C", "--lc-ctype=C.UTF-8")
# No cell holds one of these.
END_OF_ANSWER, NULL, END_OF_CELL = "\x1d", "\x1e", "\x1f"


class Postgres:
    """As a context it starts the server, and at the end stops it and removes its folder."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="duet-postgres-"))
        self.programs = "/" / PROGRAMS
        self.server = None
        self.environment = {"LC_ALL": "C", "PGCLIENTENCODING": "UTF8", "PGHOST": str(self.folder)}
        self.environment |= {"PGUSER": "postgres", "PGDATABASE": "postgres"}

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.server is not None:
            self.server.send_signal(signal.SIGINT)
            self.server.wait(PATIENCE)
        shutil.rmtree(self.folder)

    def start(self):
        if not (self.programs / "initdb").exists():
            assert UNPACKED.exists(), f"PostgreSQL {VERSION} is missing; scripts/test unpacks it"
            # The server's user may not be able to read the project's folder.
            shutil.copytree(UNPACKED, self.folder / "package", symlinks=True, ignore=shutil.ignore_patterns("bitcode"))
            self.programs = self.folder / "package" / PROGRAMS
        options = {"cwd": self.folder, "env": self.environment}
        if os.geteuid() == 0:  # The server does not run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        command = [self.programs / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8"]
        subprocess.run(
            [*command, *LOCALE, "--no-sync"], stdout=subprocess.DEVNULL, check=True, timeout=PATIENCE, **options
        )
        settings = [f"--{name}={value}" for name, value in SETTINGS.items()]
        log = self.folder / "log"
        with log.open("w") as file:
            command = [self.programs / "postgres", "-D", "data", "-k", self.folder, *settings]
            self.server = subprocess.Popen(command, stderr=file, **options)
        eventually(lambda: "ready to accept" in log.read_text() or self.server.poll() is not None)
        assert self.server.poll() is None, log.read_text()

    def answers(self, setup, queries):
        """Runs a script and then the queries, and undoes it all.

        An answer is a list of rows of texts and Nones, or else an error's SQLSTATE and message in one text.
        """
        script = ["BEGIN;", setup, r"\set ON_ERROR_STOP off", r"\set ON_ERROR_ROLLBACK on"]
        for query in queries:
            script += [f"{query};", rf"\echo {END_OF_ANSWER}:SQLSTATE :LAST_ERROR_MESSAGE{END_OF_ANSWER}"]
        command = [self.programs / "psql", "-XqAt", "-vON_ERROR_STOP=on", f"-F{END_OF_CELL}", f"-Pnull={NULL}"]
        printed = subprocess.run(
            command,
            input="\n".join([*script, "ROLLBACK;"]),
            capture_output=True,
            encoding="utf-8",
            env=self.environment,
            timeout=PATIENCE,
            check=False,
        )
        assert printed.returncode == 0, f"{printed.stderr}\n{setup}"
        parts = printed.stdout.replace(f"{END_OF_ANSWER}\n", END_OF_ANSWER).split(END_OF_ANSWER)
        return [
            [[None if cell == NULL else cell for cell in row.split(END_OF_CELL)] for row in rows.split("\n")[:-1]]
            if state.startswith("00000")
            else state
            for rows, state in zip(parts[:-1:2], parts[1::2], strict=True)
        ]
