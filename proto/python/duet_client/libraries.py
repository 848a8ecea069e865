"""Telling which library a value is from, without importing any, so that an error can say how to convert it."""

import importlib.util
import os
from pathlib import PurePath

from duet_client.errors import BadInputError

_READERS = {".parquet": ("Parquet", "read_parquet"), ".pq": ("Parquet", "read_parquet"), ".csv": ("CSV", "read_csv")}


def is_from(library: str, value: object) -> bool:
    """Also if its class derives from one of that library's."""
    return any(each.__module__.partition(".")[0] == library for each in type(value).__mro__)


def require_arrow() -> None:
    if not all(map(importlib.util.find_spec, ("pyarrow", "pandas"))):
        raise BadInputError('is read with pyarrow and pandas; install them with the extra "duet-client[arrow]"')


def needed_conversion(value: object) -> str | None:
    """For a table or a column in a place that does not take it, words that follow its name."""
    name = type(value).__name__
    if is_from("polars", value):
        calls = ".collect().to_pandas()" if name == "LazyFrame" else ".to_pandas()"
        return f"is a Polars {name}, which is not taken here; convert it with {calls}"
    if is_from("pyarrow", value):
        if hasattr(value, "as_py"):
            return "is an Arrow scalar, which is not taken here; convert it with .as_py()"
        sort = "table" if hasattr(value, "schema") else "column"
        calls = ".to_pandas(types_mapper=pandas.ArrowDtype)"  # Without the mapper, a null turns integers into floats.
        return f"is an Arrow {sort} ({name}), which is not taken here; convert it with {calls}"
    if isinstance(value, str | os.PathLike) and (suffix := PurePath(value).suffix.lower()) in _READERS:
        sort, reader = _READERS[suffix]
        return f"is the path of a {sort} file, which is not taken here; read it with pandas.{reader}"
    return None
