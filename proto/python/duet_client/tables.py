"""Which of the caller's columns and values is which input, and whether their rows belong together."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from duet_client import api, arrow_inputs
from duet_client.errors import BadInputError, naming
from duet_client.libraries import is_from, needed_conversion

if TYPE_CHECKING:
    import pandas as pd

    Table = Mapping[str, object] | pd.DataFrame | arrow_inputs.Table
    Inputs = Table | Sequence[Table]

# How the daemon describes an operator between arrays whose lengths have different names.
_PAIRS_TWO_LENGTHS = "pairs the rows of two lengths by position"


@dataclass(repr=False)
class Given:
    name: str
    port: api.Port
    value: Any
    frame: Any  # The pandas DataFrame that it is a column of, or None.
    is_from_arrow: bool = False  # Arrow has a null, so its NaN is a value.


def require_party(program: api.Program, party: str) -> None:
    if party not in program.parties:
        raise BadInputError(f"{party!r} is not a party; they are {' and '.join(program.parties)}")


def own_ports(program: api.Program, party: str) -> list[api.Port]:
    """Who gives a circuit's inputs is for each job to say."""
    require_party(program, party)
    return [port for port in program.inputs if party in port.parties or port.type.startswith("bits")]


def full_name(port: api.Port) -> str:
    """Like "shop.email"."""
    return f"{'shares' if port.is_shared else 'public' if len(port.parties) == 2 else port.parties[0]}.{port.name}"


def find_port(program: api.Program, party: str, name: str) -> api.Port | None:
    """If two have that name, the daemon says so."""
    for port in own_ports(program, party):
        if name in (port.name, f"{party}.{port.name}" if port.type.startswith("bits") else full_name(port)):
            return port
    return None


def require_port(program: api.Program, party: str, name: str) -> api.Port:
    if (port := find_port(program, party, name)) is None:
        own = ", ".join(each.name for each in own_ports(program, party)) or "none"
        raise BadInputError(f"{name!r} is no input of {party}'s; they are {own}")
    return port


def ports_of_columns(program: api.Program, party: str, columns: Iterable[object]) -> dict[str, api.Port]:
    """Of those of a frame's columns that are inputs."""
    names = [str(each) for each in columns]
    ports: dict[str, api.Port] = {}
    for name in names:
        if (port := find_port(program, party, name)) is None:
            continue
        if twin := next((other for other, taken in ports.items() if taken == port), None):
            raise BadInputError(f"input {name} is given twice: the frame has the columns {twin!r} and {name!r}")
        if f"{name}.1" in names:
            raise BadInputError(
                f"input {name} could be the column {name!r} or '{name}.1', as pandas calls a second column of that "
                "name in a file; drop the one that is not meant"
            )
        ports[name] = port
    return ports


def gather(program: api.Program, party: str, inputs: "Inputs") -> list[Given]:
    """A frame's other columns are left out, and any other name must be an input's."""
    given: list[Given] = []
    table: Any
    for table in inputs if isinstance(inputs, list | tuple) else [inputs]:
        if is_from_arrow := arrow_inputs.is_table(table):
            with naming("the table of inputs"):
                table = arrow_inputs.frame_of(
                    table, lambda name: find_port(program, party, name.removesuffix(".1")) is not None
                )
        if conversion := needed_conversion(table):
            raise BadInputError(f"the table of inputs {conversion}")
        if not hasattr(table, "items") or getattr(table, "ndim", 2) != 2:
            raise BadInputError(
                f"inputs are a dict, a DataFrame or a list of those, and not of type {type(table).__name__}"
            )
        items = list(table.items())
        if isinstance(table, Mapping):
            given += [_named(str(name), require_port(program, party, str(name)), value) for name, value in items]
            continue
        ports, frame = ports_of_columns(program, party, (name for name, _ in items)), table
        given += [
            Given(str(name), ports[str(name)], value, frame if is_from("pandas", frame) else None, is_from_arrow)
            for name, value in items
            if str(name) in ports
        ]
    return given


def _named(name: str, port: api.Port, value: object) -> Given:
    if not arrow_inputs.is_column(value):
        return Given(name, port, value, None)
    with naming(f"input {name}"):
        return Given(name, port, arrow_inputs.series_of(value), None, is_from_arrow=True)


def is_series(value: Any) -> bool:
    return is_from("pandas", value) and hasattr(value, "iloc") and value.ndim == 1


def require_equal_indexes(program: api.Program, given: Iterable[Given]) -> None:
    """A program pairs arrays of one length by position, where pandas would pair them by label."""
    series = [each for each in given if is_series(each.value)]
    if len(series) < 2:
        return
    paired = [set(each.lengths) for each in program.row_relations if each.description == _PAIRS_TWO_LENGTHS]
    for lengths in paired + [{length} for length in dict.fromkeys(each.port.length for each in series)]:
        for first, each in itertools.pairwise(each for each in series if each.port.length in lengths):
            if first.value.index.equals(each.value.index):
                continue
            raise BadInputError(
                f"inputs {first.name} and {each.name} are rows of one table, and their indexes differ; line them up "
                "with .reindex(), or pass .to_numpy() to pair them by position"
            )
