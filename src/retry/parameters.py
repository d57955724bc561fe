"""Prints src/retry/parameters.json: what a batch request may hold, from the types in the providers' SDKs.

    pip install openai anthropic
    python src/retry/parameters.py > src/retry/parameters.json
"""

import json
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from anthropic.types import message_create_params
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from typing_extensions import get_type_hints, is_typeddict

APIS = {
    "chat": completion_create_params.CompletionCreateParamsBase,
    "responses": response_create_params.ResponseCreateParamsBase,
    "anthropic": message_create_params.MessageCreateParamsBase,
}
CREDENTIALS = {"authorization", "headers", "domain_secrets"}
# A batch refuses these, or takes them as headers. Without `n`, a retry has one choice.
NOT_IN_A_BATCH = {"n", "stream_options", "background", "background_options", "speed", "workspace_id"}
# Older Claude models take these, though the SDK has dropped them.
SAMPLING = {"temperature": "number", "top_p": "number", "top_k": "integer"}
SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}


def members(annotation: Any) -> list[Any]:
    """The types of a union, or the type itself."""
    origin = get_origin(annotation)
    if origin is Literal:
        return [type(value) for value in get_args(annotation)]
    if origin is not None and (not isinstance(origin, type) or origin.__name__ == "UnionType"):
        return [member for argument in get_args(annotation) for member in members(argument)]
    return [] if annotation is type(None) else [annotation]


def shape(annotations: list[Any], path: tuple[str, ...]) -> Any:
    """One shape that covers all these types."""
    types = [member for annotation in annotations for member in members(annotation)]
    is_conversation = path[:1] in (("messages",), ("input",)) and len(path) == 3 and path[2] != "tools"
    if is_conversation or object in types or len(path) > 8:
        return "any"
    if path[-1:] == ("server_url",) or path == ("metadata", "*"):
        return "no_secret"
    children: dict[str, list[Any]] = {}
    for member in types:
        if is_typeddict(member):
            for key, hint in get_type_hints(member).items():
                if key not in CREDENTIALS and (path or key not in NOT_IN_A_BATCH):
                    children.setdefault(key, []).append(hint)
        elif member not in SCALARS:
            key = "*" if issubclass(get_origin(member), Mapping) else "[]"
            children.setdefault(key, []).append(get_args(member)[-1])
    forms: list[Any] = sorted({SCALARS[member] for member in types if member in SCALARS})
    if children:
        forms.append({key: shape(hints, (*path, key)) for key, hints in sorted(children.items())})
    return forms[0] if len(forms) == 1 else forms


def lines(api: str) -> str:
    parameters = shape([APIS[api]], ()) | (SAMPLING if api == "anthropic" else {})
    return ",\n".join(f'    "{key}": {json.dumps(value)}' for key, value in sorted(parameters.items()))


print("{\n" + ",\n".join(f'  "{api}": {{\n{lines(api)}\n  }}' for api in APIS) + "\n}")
