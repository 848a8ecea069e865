"""This side's half of a job or an offer, as the API's messages."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from duet_client import api, arguments, arrays, arrow_inputs, tables
from duet_client.arguments import Seconds
from duet_client.arrays import TEXTS_PER_PIECE, Packed, Rows
from duet_client.errors import BadInputError, naming
from duet_client.kinds import Kind
from duet_client.libraries import is_from, needed_conversion
from duet_client.missing import Missing, Nulls
from duet_client.query_tables import EncodedTable, TableEncoder
from duet_client.shares import Share
from duet_client.steps import PIECE_BYTES, Steps, Work
from duet_client.tables import Given
from duet_client.totals import refuse_totals

if TYPE_CHECKING:
    from duet_client.query_tables import Tables
    from duet_client.tables import Inputs

Part = TypeVar("Part", api.UploadJobRequest, api.UploadOfferRequest)

_MOST_ROWS_IN_LINE = 2000


class Options(TypedDict, total=False):
    security: Literal["semi-honest", "covert", "malicious"]
    protocol: Literal[
        "auto", "yao", "gmw", "additive", "cut-and-choose", "authenticated", "tinyot", "spdz", "intersection"
    ]
    garbling: Literal["half-gates", "grr3", "prf-ss"]
    timeout: Seconds  # How long the job may wait to start; 10 minutes by default.
    deadline: Seconds  # How long it may take in all.
    max_rows: int
    needs_offer: bool  # Fail at once unless a standing offer of the peer's answers.
    context: str  # A term that both sides must give alike.
    # Inputs that are meant as they are: with NaN, a text that looks like a mistake, or a row that looks like a total.
    as_written: Sequence[str]
    # The words that stand for a missing value, for every input or by name. With none, only a blank does.
    nulls: Nulls
    # For circuits:
    owners: Sequence[int]
    reveal_to: Literal[0, 1]
    msb_first: bool


class Half:
    def __init__(self, program: api.Program, peer: str, party: str | int, options: Options) -> None:
        self.spec = api.JobSpec(peer=arguments.text("peer", peer), party=str(party), program_digest=program.digest)
        self._program = program
        self._arrays: list[tuple[str, Rows | Share]] = []
        self._tables: list[EncodedTable] = []
        self._nulls: Nulls | None = None
        self._names_as_written: list[str] = []
        self._as_written: list[api.Port] = []
        self._given: list[tuple[api.Port, bool]] = []  # And whether by shares of an array, which more may follow.
        for name, value in options.items():
            self._set_option(name, value)

    def add(self, inputs: "Inputs", query_tables: "Tables | None" = None) -> Steps[None]:
        if not self._program.views:
            if query_tables is not None:
                raise BadInputError("`tables` is for a .sql file; a program or a circuit takes `inputs`")
            return self._add_inputs(inputs)
        if not isinstance(inputs, tuple | list | dict) or len(inputs) > 0:
            raise BadInputError('a query takes no `inputs`; give its tables by name, like tables={"orders": frame}')
        return self._add_tables({} if query_tables is None else query_tables)

    def _add_tables(self, given: "Tables") -> Steps[None]:
        encoder = TableEncoder(self._program, self.spec, self._nulls, self._names_as_written)
        self._tables = yield Work(lambda: encoder.encode(given))

    def _add_inputs(self, inputs: "Inputs") -> Steps[None]:
        self._resolve_names()
        gather = functools.partial(tables.gather, self._program, self.spec.party, inputs)
        may_read = any(map(arrow_inputs.is_table, inputs if isinstance(inputs, list | tuple) else [inputs]))
        given: list[Given] = (yield Work(gather)) if may_read else gather()

        def add_all() -> None:
            for each in given:
                if is_from("dask", each.value):
                    each.value = each.value.compute()
            tables.require_equal_indexes(self._program, given)
            for each in given:
                with naming(f"input {each.name}"):
                    self._add(each)

        values = [each.value for each in given if arrays.is_array(each.value)]
        if any(is_from("dask", value) for value in values) or sum(map(len, values)) > _MOST_ROWS_IN_LINE:
            yield Work(add_all)
        else:
            add_all()

    def fold(self) -> bool:
        """Puts the arrays or tables in the spec if they are small. Otherwise they must follow it in an `upload`."""
        if not all(table.fits(PIECE_BYTES // len(self._tables)) for table in self._tables):
            return False
        if any(isinstance(rows, Share) or _exceeds_a_piece(rows, len(self._arrays)) for _, rows in self._arrays):
            return False
        for name, rows in self._arrays:
            if isinstance(rows, Packed):
                self.spec.inputs[name].packed.CopyFrom(rows.message(0, len(rows)))
            elif isinstance(rows, list):
                self.spec.inputs[name].texts.CopyFrom(api.TextArray(values=rows))
        self.spec.tables.extend(piece for table in self._tables for piece in table.pieces())
        self._arrays.clear()
        self._tables.clear()
        return True

    def upload(self, first: Part) -> Iterator[Part]:
        """`first` has the spec."""
        yield first
        yield from (type(first)(rows=piece) for piece in self._rows())
        yield from (type(first)(table=piece) for table in self._tables for piece in table.pieces())
        yield type(first)(finish=True)

    def _rows(self) -> Iterator[api.InputRows]:
        for name, rows in self._arrays:
            if isinstance(rows, Share):
                first = api.InputRows(name=name, packed=api.PackedArray(element_size=1))
                yield _labelled(first, rows)
                rows = Packed.of_integers(rows.integers())
            if isinstance(rows, Packed):
                step = max(PIECE_BYTES // rows.size, 1)
                for at in range(0, len(rows) or 1, step):
                    yield api.InputRows(name=name, packed=rows.message(at, at + step))
            else:
                yield from (
                    api.InputRows(name=name, texts=api.TextArray(values=piece)) for piece in arrays.in_pieces(rows)
                )

    def _add(self, input: Given) -> None:
        name, port, value, is_array = input.name, input.port, input.value, input.port.is_array
        kind = Kind.of(port.type, port.format)
        given = value if isinstance(value, list | tuple) else [value]
        is_shared = len(given) > 0 and isinstance(given[0], Share) and all(isinstance(each, Share) for each in given)
        if any(port == other and not (is_open and is_shared) for other, is_open in self._given):
            raise BadInputError("is given twice")
        self._given.append((port, is_shared and is_array))
        means_nan = port in self._as_written or input.is_from_arrow
        missing = Missing.of(self._program, self.spec.party, port, self._nulls, means_nan)
        if kind.is_text:
            self.spec.nulls.extend(f"{name}={word}" for word in missing.words)
        if is_shared and (is_array or len(given) > 1 or given[0].is_array):
            if not is_array:
                raise BadInputError("is a single value, and takes one share of one")
            self._arrays += [(name, each) for each in given]
        elif is_shared:
            text = given[0].kind.integer_to_text(given[0].integers()[0])
            self.spec.inputs[name].CopyFrom(_labelled(api.Value(text=text), given[0]))
        elif arrays.is_array(value):
            rows = arrays.encode(kind, value, missing=missing)
            if tables.is_series(value) and port not in self._as_written:
                refuse_totals(value if input.frame is None else input.frame, kind, rows)
            self._arrays.append((name, rows))
        elif is_array and (conversion := needed_conversion(value)):
            raise BadInputError(conversion)
        else:
            self.spec.inputs[name].text = text = arrays.encode_single(kind, value, missing)
            if kind.is_float and text == "nan":  # It is a value by now, which the daemon would doubt.
                self.spec.nulls.append(f"{name}=")

    def _set_option(self, name: str, value: Any) -> None:
        if name not in Options.__annotations__:
            raise TypeError(f"{name!r} is not an option; they are {', '.join(Options.__annotations__)}")
        if value is None:
            return
        if name in ("timeout", "deadline"):
            getattr(self.spec, name).FromTimedelta(arguments.duration(name, value))
        elif name == "as_written":
            self._names_as_written = arguments.names(name, value)
        elif name == "nulls":
            self._nulls = arguments.nulls(value)
        elif name == "owners":
            self.spec.bristol_options.owners.extend(arguments.count("an owner", each, 0) for each in value)
        elif name == "reveal_to":
            if value not in (0, 1):
                raise BadInputError("reveal_to is 0 or 1; leave it out for both")
            self.spec.bristol_options.reveal_to.append(value + api.BristolOptions.AUDIENCE_PARTY_0)
        elif name == "needs_offer":
            self.spec.needs_offer = bool(value)
        elif name == "msb_first":
            self.spec.bristol_options.msb_first = bool(value)
        else:
            setattr(
                self.spec, name, arguments.count(name, value) if name == "max_rows" else arguments.text(name, value)
            )

    def _resolve_names(self) -> None:
        for name in self._names_as_written:
            self._as_written.append(port := self._port_in("as_written", name))
            if Kind.of(port.type).is_text:
                self.spec.as_written.append(name)
        for name in self._nulls if isinstance(self._nulls, dict) else ():
            self._port_in("nulls", name)

    def _port_in(self, option: str, name: str) -> api.Port:
        with naming(f"{option}:"):
            return tables.require_port(self._program, self.spec.party, name)


def _labelled(message: Any, share: Share) -> Any:
    message.type, message.format = share.type, share.format
    message.share.CopyFrom(api.Share(tag=share.tag, half=share.half, mark=share.mark))
    return message


def _exceeds_a_piece(rows: Rows, arrays: int) -> bool:
    if isinstance(rows, Packed):
        return len(rows.data) * arrays > PIECE_BYTES
    return len(rows) > TEXTS_PER_PIECE or (sum(map(len, rows)) + len(rows)) * arrays > PIECE_BYTES
