import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import IO, Any, Literal, Protocol, TypeAlias, TypedDict, final, type_check_only

from typing_extensions import Unpack

__all__ = [
    "Contract",
    "Error",
    "Finding",
    "Report",
    "Table",
    "Verdict",
    "__version__",
    "audit",
    "compare",
    "merge",
    "run_command",
    "verdicts",
]
__version__: str

@type_check_only
class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = ...) -> object: ...

_Path: TypeAlias = str | PathLike[str]
_Log: TypeAlias = _Path | bytes | _ArrowStream | IO[Any] | Iterable[Mapping[str, Any]] | Iterable[Any]
_Fields: TypeAlias = str | Sequence[str]
_Time: TypeAlias = str | float | datetime.date
_Rate: TypeAlias = float | str

@type_check_only
class _ContractOptions(TypedDict, total=False):
    tolerate: _Fields | None
    schema_at: str | None

@type_check_only
class _StyleOptions(TypedDict, total=False):
    delimiter: str | None
    examples: bool
    top: int | Literal["all"] | None

@type_check_only
class _OutputOptions(_StyleOptions, total=False):
    output: _Path | Sequence[_Path] | None
    no_text: bool
    allow_provider_errors: bool

@type_check_only
class _MergeOptions(_OutputOptions, total=False):
    min_acceptance: _Rate | None

@type_check_only
class _LogOptions(_OutputOptions, _ContractOptions, total=False):
    by: _Fields | None
    sum: _Fields | None
    why: bool
    request_id: str | None
    attempt: str | None
    response: str | None
    id: str | None
    time: str | None
    finish: str | None
    error: str | None
    records: str | None
    verbatim: bool
    where: str | None
    since: _Time | None
    until: _Time | None
    threads: int | None
    progress: bool | None

@type_check_only
class _AuditOptions(_LogOptions, total=False):
    min_acceptance: _Rate | None
    shard: str | None
    keep: _Fields | None
    verdicts: _Path | None
    rejected: _Path | None
    accepted: _Path | None

@type_check_only
class _CompareOptions(_LogOptions, total=False):
    baseline: str | int | None
    pair: str | None
    stratify: str | None
    margin: _Rate | None
    no_regression: bool

class Error(Exception): ...

@final
class Finding:
    @property
    def error(self) -> str: ...
    @property
    def field(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def span(self) -> tuple[int, int] | None: ...
    @property
    def undecided(self) -> bool: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Verdict:
    @property
    def accepted(self) -> bool: ...
    @property
    def layer(self) -> Literal["syntax", "schema", "rules", "facts"] | None: ...
    @property
    def skipped(self) -> str | None: ...
    @property
    def feedback(self) -> str | None: ...
    @property
    def findings(self) -> list[Finding]: ...
    @property
    def value(self) -> Any: ...
    def __bool__(self) -> bool: ...

@final
class Contract:
    @staticmethod
    def load(path: _Path, **options: Unpack[_ContractOptions]) -> Contract: ...
    @staticmethod
    def from_schema(
        schema: str | bool | Mapping[str, Any] | Sequence[Any], **options: Unpack[_ContractOptions]
    ) -> Contract: ...
    @staticmethod
    def from_toml(text: str, folder: _Path | None = None, **options: Unpack[_ContractOptions]) -> Contract: ...
    @staticmethod
    def from_pydantic(model: Any, **options: Unpack[_ContractOptions]) -> Contract: ...
    def judge(
        self,
        text: str | None,
        *,
        tool: str | None = None,
        finish: str | None = None,
        record: Mapping[str, Any] | None = None,
        route: str | None = None,
    ) -> Verdict: ...
    @property
    def files(self) -> list[Path]: ...
    @property
    def fingerprint(self) -> str: ...

@final
class Table:
    @property
    def columns(self) -> list[str]: ...
    def to_dicts(self) -> list[dict[str, Any]]: ...
    def to_pandas(self) -> Any: ...
    def to_polars(self) -> Any: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[dict[str, Any]]: ...

@final
class Report:
    @staticmethod
    def from_json(text: str) -> Report: ...
    @property
    def responses(self) -> int: ...
    @property
    def accepted(self) -> int: ...
    @property
    def acceptance(self) -> float: ...
    @property
    def interval(self) -> tuple[float, float]: ...
    @property
    def gate(self) -> Literal["passed", "failed", "inconclusive"] | None: ...
    @property
    def failures(self) -> Table: ...
    @property
    def layers(self) -> Table: ...
    @property
    def routes(self) -> Table: ...
    @property
    def groups(self) -> Table: ...
    @property
    def comparisons(self) -> Table: ...
    def to_dict(self) -> dict[str, Any]: ...
    def to_json(self) -> str: ...
    def save(self, path: _Path, **options: Unpack[_StyleOptions]) -> None: ...
    def _repr_html_(self) -> str: ...

def audit(logs: _Log, contract: Contract | _Path | None = None, **options: Unpack[_AuditOptions]) -> Report: ...
def verdicts(logs: _Log, contract: Contract | _Path | None = None, **options: Unpack[_AuditOptions]) -> Table: ...
def compare(
    *logs: _Log | Report, contract: Contract | _Path | None = None, **options: Unpack[_CompareOptions]
) -> Report: ...
def merge(*reports: Report | _Path | Iterable[Report | _Path], **options: Unpack[_MergeOptions]) -> Report: ...
def run_command(arguments: Sequence[str]) -> int: ...
