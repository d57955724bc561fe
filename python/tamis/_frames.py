"""What is particular to pandas and Polars. Neither is imported unless the caller has done so."""

import importlib.util
import sys
from collections.abc import Iterator
from typing import Any


def is_a(value: Any, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def as_table(logs: Any) -> Any:
    """A lone column is one of responses."""
    if is_a(logs, "pandas", "Series") or is_a(logs, "polars", "Series"):
        return logs.to_frame("response")
    return logs.collect() if is_a(logs, "polars", "LazyFrame") else logs


def is_in_memory(table: Any) -> bool:
    kinds = [("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "Table"), ("pyarrow", "RecordBatch")]
    return any(is_a(table, *kind) for kind in kinds)


def python_rows(frame: Any) -> Iterator[dict[str, Any]] | None:
    """The rows of a frame that Arrow cannot hold as it is.

    It would make one struct of all the dicts in a column, and so turn each absent key into a null.
    """
    if is_a(frame, "polars", "DataFrame") and sys.modules["polars"].Object in frame.dtypes:
        return (row for row in frame.iter_rows(named=True))
    if not is_a(frame, "pandas", "DataFrame"):
        return None
    infer = sys.modules["pandas"].api.types.infer_dtype
    kinds = {infer(column) for _, column in frame.items() if column.dtype == object}
    if has_pyarrow() and kinds <= {"string", "empty", "boolean", "date", "datetime", "decimal"}:
        return None
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    return (dict(zip(frame.columns, row)) for row in frame.itertuples(index=False, name=None))


def to_pandas(table: Any) -> Any:
    if has_pyarrow():
        return importlib.import_module("pyarrow").table(table).to_pandas()
    return importlib.import_module("pandas").DataFrame(table.to_dicts(), columns=table.columns)


def has_pyarrow() -> bool:
    return importlib.util.find_spec("pyarrow") is not None
