"""Programs and circuits, which a client stores with its daemon once."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from duet_client import api
from duet_client.connection import PathLike, read_file
from duet_client.errors import BadInputError
from duet_client.steps import PIECE_BYTES, Call, Session, Steps, ask, repeatable

_MOST_REMEMBERED = 64
# Comments and strings are matched too, so that nothing within them passes for an import.
_SCHEMA = re.compile(r"^[ \t]*create[ \t]+schema\b", re.IGNORECASE | re.MULTILINE)
_IMPORTS = re.compile(r'#[^\r\n]*|\bimport\s+\w+\s+from\s+"([^"\n]*)"|"[^"\n]*"')


@dataclass(frozen=True)
class Source:
    """The text of a program, with the circuits that it imports by their names; or of a query or a circuit."""

    text: str | bytes = field(repr=False)
    name: str = "program.duet"  # The ending .sql makes it a query, and any other a Bristol circuit.
    imports: tuple[tuple[str, bytes], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.text, str) and self.name == Source.name and _SCHEMA.search(self.text):
            raise BadInputError('this text is SQL, so give it a name that ends in .sql: Source(text, "query.sql")')

    @staticmethod
    def read(path: PathLike) -> "Source":
        if isinstance(path, str) and "\n" in path:
            raise BadInputError("a program is given by its path; for its text, pass Source(text)")
        source = Source(text := read_file(path), os.path.basename(path))
        if source.is_circuit or source.is_query:
            return source
        encoding = json.detect_encoding(text)
        names = dict.fromkeys(filter(None, _IMPORTS.findall(text.decode(encoding, "replace"))))
        return Source(text, source.name, tuple((name, read_file(Path(path).parent / name)) for name in names))

    @property
    def is_circuit(self) -> bool:
        return not self.name.lower().endswith((".duet", ".sql"))

    @property
    def is_query(self) -> bool:
        return self.name.lower().endswith(".sql")

    def _decoded(self) -> str:
        try:
            return self.text if isinstance(self.text, str) else self.text.decode(json.detect_encoding(self.text))
        except UnicodeDecodeError:
            raise BadInputError(f"{self.name} is not in UTF-8 or UTF-16; save it as UTF-8") from None

    def _pieces(self) -> Iterator[api.UploadProgramRequest]:
        def cut(text: bytes) -> Iterator[bytes]:
            return (text[at : at + PIECE_BYTES] for at in range(0, len(text) or 1, PIECE_BYTES))

        if self.is_query:
            yield api.UploadProgramRequest(sql=api.SqlSource(text=self._decoded(), file_name=self.name))
            return
        own = cut(self.text.encode() if isinstance(self.text, str) else self.text)
        if self.is_circuit:
            yield from (api.UploadProgramRequest(bristol=piece) for piece in own)
            return
        yield api.UploadProgramRequest(duet=api.ProgramSource(file_name=self.name))
        yield from (api.UploadProgramRequest(duet=api.ProgramSource(text=piece)) for piece in own)
        for name, text in self.imports:
            yield from (api.UploadProgramRequest(duet=api.ProgramSource(imports={name: piece})) for piece in cut(text))


ProgramLike = PathLike | Source | api.Program


def source_of(program: PathLike | Source) -> Source:
    return program if isinstance(program, Source) else Source.read(program)


def store(session: Session, program: PathLike | Source) -> Steps[api.Program]:
    """Stores a `.duet` or `.sql` file or a Bristol circuit, and returns its description, for use in its place."""
    source = source_of(program)
    if source.is_query:
        source._decoded()  # An error from within the upload would show only as a cancelled call.
    try:
        stored: api.Program = yield from repeatable(session, lambda: Call("Programs/UploadProgram", source._pieces()))
    except BadInputError as error:
        if source.is_circuit:
            raise BadInputError(
                f"{source.name}, which is read as a circuit since it is no .duet or .sql file: {error}"
            ) from None
        raise
    if len(session.programs) >= _MOST_REMEMBERED:
        session.programs.clear()
    session.programs[source] = stored
    return stored


def get_program(session: Session, digest: str) -> Steps[api.Program]:
    """A program that the daemon has stored."""
    return ask(session, "Programs/GetProgram", api.GetProgramRequest(name=f"programs/{digest}"))


def resolve(session: Session, program: ProgramLike) -> Steps[api.Program]:
    if isinstance(program, api.Program):
        return program
    source = source_of(program)
    return session.programs.get(source) or (yield from store(session, source))
