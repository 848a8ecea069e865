"""Tables and columns from Arrow, Polars, DuckDB and Parquet files, as pandas objects that keep Arrow's memory.

So one set of rules reads every frame. Nothing is imported unless such a value is given.
"""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from duet_client.errors import BadInputError
from duet_client.libraries import is_from, require_arrow

if TYPE_CHECKING:
    import pandas as pd


class Stream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class Lazy(Protocol):
    def collect(self) -> Stream: ...


Table = Stream | Lazy | str | os.PathLike[str]


def is_column(value: object) -> bool:
    speaks_arrow = hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")
    return speaks_arrow and not is_from("pandas", value) and not is_from("dask", value)


def is_table(value: object) -> bool:
    if isinstance(value, str | os.PathLike):
        return Path(value).suffix.lower() in (".parquet", ".pq")
    return is_column(value) or is_from("polars", value)


def series_of(column: Any) -> "pd.Series[Any]":
    with _reading():
        import pandas as pd
        import pyarrow as pa

        whole = pa.chunked_array(column if hasattr(column, "__arrow_c_stream__") else [pa.array(column)])
        if pa.types.is_struct(whole.type):
            raise BadInputError("is a whole table, and not a column")
        return pd.Series(pd.arrays.ArrowExtensionArray(_plain(whole)))


def frame_of(table: Any, is_needed: Callable[[str], bool]) -> "pd.DataFrame":
    """Beside the needed columns, it has those that could label a row of totals."""

    def chosen(names: Sequence[str]) -> list[str]:
        return list(dict.fromkeys([*names[:1], *filter(is_needed, names)]))

    with _reading():
        import pandas as pd
        import pyarrow as pa

        whole = _read(table, chosen)
        named = [(name, whole.column(at)) for at, name in enumerate(whole.column_names)]
        kept = [
            (name, _plain(column))
            for at, (name, column) in enumerate(named)
            if at == 0 or is_needed(name) or _holds_text(column.type)
        ]
        plain = pa.table([column for _, column in kept], names=[name for name, _ in kept])
        frame: pd.DataFrame = plain.to_pandas(types_mapper=pd.ArrowDtype)
        return frame


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    require_arrow()
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise BadInputError(f"could not be read: {error}") from None


def _read(table: Any, chosen: Callable[[Sequence[str]], list[str]]) -> Any:
    import pyarrow as pa

    if isinstance(table, str | os.PathLike):
        import pyarrow.parquet as pq

        if Path(table).is_dir():
            raise BadInputError("is a folder; read its files as one table, as with pyarrow.parquet.read_table")
        with pa.OSFile(os.fspath(table)) as file:
            parquet = pq.ParquetFile(file)
            return parquet.read(chosen(parquet.schema_arrow.names))
    if is_from("polars", table) and hasattr(table, "collect"):
        table = table.select(chosen(table.collect_schema().names())).collect()
    if not is_column(table) or (is_from("polars", table) and not hasattr(table, "columns")):
        raise BadInputError(f"is of type {type(table).__name__}, and not a table")
    whole = pa.table(table)
    if isinstance(table, pa.RecordBatchReader) and whole.num_rows == 0:
        raise BadInputError("is a reader that gave no rows, as one does when it is read again; give its .read_all()")
    return whole


def _holds_text(type_: Any) -> bool:
    import pyarrow as pa

    return getattr(type_, "value_type", type_) in (pa.string(), pa.large_string(), pa.string_view())


def _plain(column: Any) -> Any:
    """Without the encodings that pandas cannot read."""
    import pyarrow as pa
    import pyarrow.compute as pc

    column.validate(full=True)
    if pa.types.is_run_end_encoded(column.type):
        return _plain(pc.run_end_decode(column))
    if pa.types.is_dictionary(column.type):
        values = _without_views(column.type.value_type)
        return pa.chunked_array([each.dictionary.cast(values).take(each.indices) for each in column.chunks], values)
    return column.cast(_without_views(column.type))


def _without_views(type_: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_string_view(type_) or pa.types.is_string(type_):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(type_) else type_
