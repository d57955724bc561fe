"""Calls as LiteLLM, LangSmith and OpenTelemetry log them: a few percent answers, the rest prompts and metadata.

The keys that a reader needs, their order and the sizes follow logs that those libraries wrote. The text is made up.
"""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import islice, product
from random import Random
from uuid import UUID

from answers import ITEMS, ORDERS, Json, prose
from logs import SYSTEM, completion

EXAMPLES = "".join(f"\nEmail:\n{prose(Random(n), 30, 50)}\nAnswer:\n{ORDERS.text(Random(n), False)}\n" for n in range(3))


def asked(rng: Random, text: str) -> Json:
    """A call with a prompt of about 4 KB: instructions and examples, then an email and some of a catalogue."""
    email = "\n".join(prose(rng, 10, 30) for _ in range(rng.randint(2, 14)))
    stock = "".join(f"\n| {item} | {rng.randrange(10**6):06} | {rng.randrange(400)} |" for item in rng.sample(ITEMS, 8))
    messages = [{"role": "system", "content": SYSTEM + EXAMPLES}, {"role": "user", "content": f"{email}\n{stock}"}]
    return {"messages": messages, "response": completion(rng, text)}


def answer(call: Json) -> str:
    return str(call["response"]["choices"][0]["message"]["content"])


def uuid(rng: Random) -> str:
    return str(UUID(int=rng.getrandbits(128)))


def seconds(call: Json) -> float:
    return datetime.fromisoformat(call["timestamp"]).timestamp()


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def mostly_null(*words: str) -> Json:
    """A key for each way of taking one word from each of `words`."""
    keys = ("_".join(parts) for parts in product(*(choice.split() for choice in words)))
    return {key: None if number % 12 else 1.5e-07 for number, key in enumerate(keys)}


# LiteLLM writes the model's whole price list, 10 KB, into every record.
PRICES = mostly_null(
    "input output cache_read_input cache_creation_input",
    "cost_per_token cost_per_audio_token cost_per_image_token cost_per_character cost_per_token_above_200k_tokens",
    "base flex priority batches balanced eu us",
) | mostly_null("supports", "audio video image pdf tool web", "input output search choice streaming caching schema")
KEY_OWNERS = mostly_null("user_api_key", "user team org project customer", "id alias email spend max_budget budget_reset_at")


def litellm(rng: Random, calls: Iterator[Json]) -> Iterator[str]:
    """One standard logging payload a call."""
    for call in calls:
        start, took, cost = seconds(call) + rng.random(), rng.uniform(0.4, 4), rng.random() / 1000
        body = call["response"]
        headers = {f"llm_provider-x-ratelimit-{name}": str(rng.randrange(10**6)) for name in ("requests", "tokens", "reset")}
        payload = {
            "id": body["id"],
            "litellm_call_id": uuid(rng),
            "trace_id": uuid(rng),
            "call_type": "completion",
            "cache_hit": None,
            "stream": None,
            "status": "success",
            "status_fields": {"llm_api_status": "success", "guardrail_status": "not_run"},
            "custom_llm_provider": "openai",
            "startTime": round(start, 6),
            "endTime": round(start + took, 6),
            "response_time": took,
            "model": body["model"],
            "metadata": KEY_OWNERS
            | {"requester_metadata": {"prompt_version": call["prompt_version"]}, "usage_object": body["usage"]},
            "response_cost": cost,
            "cost_breakdown": {f"{part}_cost": cost * rng.random() for part in ("total", "input", "output", "original")},
            **body["usage"],
            "request_tags": [],
            "api_base": "https://llm.example.com/v1",
            "messages": call["messages"],
            "response": body,
            "model_parameters": {"max_tokens": 1000, "response_format": {"type": "json_object"}},
            "hidden_params": {"response_cost": cost, "additional_headers": headers, "litellm_overhead_time_ms": took},
            "model_map_information": {"model_map_key": body["model"], "model_map_value": PRICES},
            "error_str": None,
            "error_information": dict.fromkeys(["error_code", "error_class", "llm_provider", "traceback", "error_message"], ""),
            "guardrail_information": None,
        }
        yield json.dumps(payload)


RUNTIME = {"sdk": "langsmith-py", "sdk_version": "0.18.5", "library": "langchain-core", "library_version": "1.9.8"}
RUNTIME |= {"platform": "Linux", "runtime": "python", "py_implementation": "CPython", "runtime_version": "3.11.7"}


def langchain(kind: str, **kwargs: object) -> Json:
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", kind], "kwargs": kwargs}


def run(rng: Random, call: Json, trace: str, name: str, kind: str, inputs: Json, outputs: Json) -> Json:
    own, moment = uuid(rng), f"{call['timestamp'][:-1]}.{rng.randrange(10**6):06}+00:00"
    return {
        "id": own,
        "start_time": moment,
        "tags": [],
        "dotted_order": f"{moment}Z{trace}.{moment}Z{own}",
        "trace_id": trace,
        "session_name": "orders",
        "name": name,
        "run_type": kind,
        "inputs": inputs,
        "outputs": outputs,
        "events": [{"name": "start", "time": moment}, {"name": "end", "time": moment}],
        "extra": {"metadata": {"prompt_version": call["prompt_version"]}, "runtime": RUNTIME},
        "end_time": moment,
    }


def langsmith(rng: Random, calls: Iterator[Json]) -> Iterator[str]:
    """Three runs a call: the chain, the model and the parser. Only the model's holds a response."""
    for call in calls:
        trace, text, body = uuid(rng), answer(call), call["response"]
        system, user = (message["content"] for message in call["messages"])
        prompt = [langchain("SystemMessage", content=system, type="system"), langchain("HumanMessage", content=user, type="human")]
        finish = {"finish_reason": "stop", "logprobs": None}
        about = {"token_usage": body["usage"], "model_provider": "openai", "model_name": body["model"], "id": body["id"]}
        usage = {"input_tokens": body["usage"]["prompt_tokens"], "output_tokens": body["usage"]["completion_tokens"]}
        said = {"content": text, "additional_kwargs": {"refusal": None}, "response_metadata": about | finish, "type": "ai"}
        said |= {"id": f"lc_run--{trace}-0", "usage_metadata": usage, "tool_calls": [], "invalid_tool_calls": []}
        generation = {"text": text, "generation_info": finish, "type": "ChatGeneration", "message": langchain("AIMessage", **said)}
        result = {"generations": [[generation]], "llm_output": about, "run": None, "type": "LLMResult"}

        model = run(rng, call, trace, "ChatOpenAI", "llm", {"messages": [prompt]}, result)
        settings = {"model": body["model"], "model_name": body["model"], "stream": False, "_type": "openai-chat", "stop": None}
        model["extra"]["metadata"] |= {"ls_provider": "openai", "ls_model_name": body["model"], "usage_metadata": usage} | settings
        model["extra"] |= {"invocation_params": settings, "options": {"stop": None}, "batch_size": 1}
        model["serialized"] = langchain("ChatOpenAI", model_name=body["model"], openai_api_base="https://llm.example.com/v1")
        yield compact(run(rng, call, trace, "RunnableSequence", "chain", {"email": user}, {"output": text}))
        yield compact(model)
        yield compact(run(rng, call, trace, "StrOutputParser", "parser", {"input": said}, {"output": text}))


def attributes(values: dict[str, str | int | list[str]]) -> list[Json]:
    def typed(value: str | int | list[str]) -> Json:
        if isinstance(value, list):
            return {"arrayValue": {"values": [typed(element) for element in value]}}
        return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}

    return [{"key": key, "value": typed(value)} for key, value in values.items()]


def spans(rng: Random, call: Json) -> list[Json]:
    """The model's span, and that of the request that it served."""
    body, trace, start = call["response"], f"{rng.getrandbits(128):032x}", int(seconds(call)) * 10**9 + rng.randrange(10**9)

    def span(name: str, values: dict[str, str | int | list[str]]) -> Json:
        ids = {"traceId": trace, "spanId": f"{rng.getrandbits(64):016x}", "parentSpanId": f"{rng.getrandbits(64):016x}"}
        times = {"startTimeUnixNano": str(start), "endTimeUnixNano": str(start + rng.randrange(4 * 10**9))}
        return ids | {"name": name, "kind": 3} | times | {"attributes": attributes(values), "status": {}, "flags": 256}

    def message(role: str, content: str) -> Json:
        return {"role": role, "parts": [{"content": content, "type": "text"}]}

    chat = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": body["model"],
        "gen_ai.provider.name": "openai",
        "app.prompt_version": call["prompt_version"],
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.response.model": body["model"],
        "gen_ai.response.id": body["id"],
        "gen_ai.usage.input_tokens": body["usage"]["prompt_tokens"],
        "gen_ai.usage.output_tokens": body["usage"]["completion_tokens"],
        "gen_ai.input.messages": compact([message(**sent) for sent in call["messages"]]),
        "gen_ai.output.messages": compact([message("assistant", answer(call)) | {"finish_reason": "stop"}]),
    }
    served = {"http.request.method": "POST", "http.route": "/orders", "http.response.status_code": 200, "request.id": call["id"]}
    return [span(f"chat {body['model']}", chat), span("POST /orders", served)]


def otlp(rng: Random, calls: Iterator[Json]) -> Iterator[str]:
    """A batch of spans to a line, as the collector's file exporter writes them."""
    resource = {"attributes": attributes({"telemetry.sdk.language": "python", "service.name": "orders"})}
    while batch := [span for call in islice(calls, rng.randint(5, 35)) for span in spans(rng, call)]:
        yield compact({"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": {"name": "orders"}, "spans": batch}]}]})
