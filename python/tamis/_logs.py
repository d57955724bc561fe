"""Tells what a caller gave as logs, and writes Python's records as JSON."""

import datetime
import decimal
import enum
import itertools
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from tamis import _frames
from tamis._tamis import Error, Report

RECORDS_A_CHUNK = 512
BYTES_A_CHUNK = 1 << 18


def sort(logs: Any) -> list[tuple[str, Any]]:
    """Each log, with its kind: a path, a report, bytes, a frame in memory, an Arrow stream, or chunks of bytes."""
    if isinstance(logs, (str, os.PathLike)):
        return [("path", logs)]
    if isinstance(logs, Report):
        return [("report", logs)]
    if isinstance(logs, (bytes, bytearray)):
        return [("bytes", logs)]
    logs = _frames.as_table(logs)
    if (rows := _frames.python_rows(logs)) is not None:
        return [("bytes", b"".join(chunks(rows)))]
    if hasattr(logs, "__arrow_c_stream__"):
        return [("frame" if _frames.is_in_memory(logs) else "stream", logs)]
    if hasattr(logs, "read"):
        return [("chunks", file_chunks(logs))]
    if isinstance(logs, Mapping) or is_model(logs) or not isinstance(logs, Iterable):
        raise Error(f"a {type(logs).__name__} is not a log: give a path, a data frame, or an iterable of dicts")

    rest = iter(logs)
    first = list(itertools.islice(rest, 1))
    if not first:
        raise Error("no log was given, and no record")
    items = itertools.chain(first, rest)
    if not isinstance(first[0], Mapping) and not is_model(first[0]):
        return [log for item in items for log in sort(item)]
    # What is in memory already can be read twice, which retries and `why` need.
    return [("bytes", b"".join(chunks(items))) if isinstance(logs, Sized) else ("chunks", chunks(items))]


def file_chunks(file: Any) -> Iterator[bytes]:
    while chunk := file.read(BYTES_A_CHUNK):
        yield chunk.encode() if isinstance(chunk, str) else chunk


def chunks(records: Iterable[Any]) -> Iterator[bytes]:
    """JSONL, one line for each record."""
    numbered = enumerate(records, 1)
    while lines := [line(number, record) for number, record in itertools.islice(numbered, RECORDS_A_CHUNK)]:
        yield "".join(lines).encode()


def line(number: int, record: Any) -> str:
    if isinstance(record, Mapping):
        # A data frame's rows have NaN where a value is missing.
        record = {key: None if isinstance(value, float) and value != value else value for key, value in record.items()}  # noqa: PLR0124
    return to_json(record, f"record {number}") + "\n"


def to_json(value: Any, name: str) -> str:
    try:
        return ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError) as cause:
        raise Error(f"{name} cannot be written as JSON: {cause}") from cause


def is_model(value: Any) -> bool:
    """A provider's client returns Pydantic objects."""
    return hasattr(value, "model_dump")


def plain(value: Any) -> Any:
    """What stands in JSON for a value that has no form there."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if is_model(value):
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (decimal.Decimal, uuid.UUID, os.PathLike, datetime.timedelta)):
        return str(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


ENCODER = json.JSONEncoder(default=plain, separators=(",", ":"))
