"""Which library's frames a client gives for a query's views."""

import importlib.util
from collections.abc import Callable, Sequence
from typing import Any, Literal

from duet_client import api, views
from duet_client.errors import BadInputError

Frames = Literal["pandas", "polars", "arrow"]
FrameMaker = Callable[[Sequence[api.Table]], Any]


def frame_maker(frames: Frames) -> FrameMaker:
    """It fails now if a library is missing, and not once a job has run."""
    if frames == "pandas":
        return views.frame_of
    if frames not in ("polars", "arrow"):
        raise BadInputError('frames is "pandas", "polars" or "arrow"')
    for library in ("pyarrow", "polars") if frames == "polars" else ("pyarrow",):
        if importlib.util.find_spec(library) is None:
            raise BadInputError(f"frames={frames!r} needs {library}; install it with pip")
    from duet_client import arrow_views

    return arrow_views.table_of if frames == "arrow" else arrow_views.polars_frame_of
