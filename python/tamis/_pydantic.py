"""What is particular to Pydantic. It is imported only by `Contract.from_pydantic`."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from tamis._tamis import Error

try:
    from pydantic import PydanticUserError, TypeAdapter, ValidationError
    from pydantic_core.core_schema import ErrorType
except ImportError:
    raise Error("from_pydantic needs Pydantic 2: pip install 'pydantic>=2'") from None

# The errors about types and constraints. Any other comes from the application's own code.
BUILT_IN = frozenset(get_args(ErrorType)) - {"value_error", "assertion_error"}


def describe(model: Any) -> tuple[Callable[[bytes], Any], str, str]:
    """What validates UTF-8 text, the JSON Schema, and what tells this model from another with the same schema."""
    try:
        adapter = model if isinstance(model, TypeAdapter) else TypeAdapter(model)
        # A model with a name that is not defined yet would fail on every answer.
        validate_json = adapter.validator.validate_json
    except (PydanticUserError, TypeError, AttributeError) as cause:
        raise Error(f"Pydantic cannot validate against {model!r}: {cause}") from cause
    if getattr(getattr(model, "model_validate_json", None), "__module__", "pydantic.main") != "pydantic.main":
        validate_json = partial(validate_text, model)
    try:
        schema = json.dumps(adapter.json_schema(), allow_nan=False)
    except (PydanticUserError, TypeError, ValueError):
        schema = "{}"
    return validate_json, schema, getattr(model, "__qualname__", "")


def validate_text(model: Any, data: bytes) -> Any:
    """A model's own `model_validate_json` may expect a `str`."""
    return model.model_validate_json(data.decode())


def objections(raised: BaseException) -> list[tuple[str, list[str], str, bool]] | None:
    if not isinstance(raised, ValidationError):
        return None
    errors = raised.errors(include_url=False, include_context=False, include_input=False)
    return [(it["type"], [str(step) for step in it["loc"]], it["msg"], it["type"] not in BUILT_IN) for it in errors]
