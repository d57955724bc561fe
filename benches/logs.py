"""Writes seeded logs, once, and knows how many of their answers a right audit accepts."""

import csv
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
from answers import ORDERS, SAMPLE_DATA, Answers, Json, prose

START = datetime(2026, 10, 21, tzinfo=UTC)
SYSTEM = (
    "You extract purchase orders from emails. Answer with JSON only, like this:\n"
    '{"currency": "EUR", "order_date": "YYYY-MM-DD", "delivery_date": "YYYY-MM-DD",\n'
    ' "lines": [{"item": "...", "quantity": 1, "price_cents": 0}], "total_cents": 0, "note": null}\n'
    "Use null for what the email does not say. Never guess. Amounts are whole cents.\n"
) * 2

# The fields that hold an answer's text in one layout.
Shape = Callable[[Random, str], Json]
# The lines that a tracer writes about those records.
Tracer = Callable[[Random, Iterator[Json]], Iterator[str]]


@dataclass(frozen=True)
class Log:
    path: Path
    contract: Path
    schema: Path
    responses: int
    accepted: int
    by: str = "prompt_version"


def flat(rng: Random, text: str) -> Json:
    return {"model": rng.choice(["small-2026-08", "large-2026-09"]), "finish_reason": "stop", "response": text}


def completion(rng: Random, text: str) -> Json:
    return {
        "id": f"chatcmpl-{rng.getrandbits(96):024x}",
        "object": "chat.completion",
        "created": int(START.timestamp()),
        "model": "large-2026-09",
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": rng.randint(200, 400), "completion_tokens": len(text) // 3},
    }


def chat(rng: Random, text: str) -> Json:
    email = "\n".join(prose(rng, 10, 30) for _ in range(rng.randint(2, 10)))
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": email}]
    request = {"model": "large-2026-09", "max_tokens": 1000, "response_format": {"type": "json_object"}}
    return {"request": request | {"messages": messages}, "response": completion(rng, text)}


def with_schema(rng: Random, text: str) -> Json:
    record = chat(rng, text)
    record["request"]["response_format"] = {"type": "json_schema", "json_schema": {"name": "order", "schema": ORDERS.schema}}
    return record


def with_customer(rng: Random, text: str) -> Json:
    """An answer that does not begin as JSON is most often a German customer's, which gives --why a slice to count."""
    language = rng.choice(["en", "fr", "es", "ja", "de"]) if text.startswith("{") or rng.random() < 0.3 else "de"
    customer = {"id": f"c{rng.randrange(20_000)}", "language": language, "plan": rng.choice(["free", "team"])}
    return flat(rng, text) | {"customer": customer, "input_tokens": rng.randrange(8000), "cost_usd": rng.randrange(9000) / 1e6}


def anthropic(block: Json) -> Json:
    usage = {"input_tokens": 300, "output_tokens": 120}
    return {"type": "message", "role": "assistant", "content": [block], "stop_reason": "end_turn", "usage": usage}


def otel(_: Random, text: str) -> Json:
    messages = [{"role": "assistant", "parts": [{"type": "text", "content": text}], "finish_reason": "stop"}]
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": json.dumps(messages)}
    listed = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    span = {"spanId": "00f067aa0ba902b7", "startTimeUnixNano": "1792540800000000000", "attributes": listed}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


# Each without its prompt, so that the time per byte is that of finding and judging the answer.
LAYOUTS: dict[str, Shape] = {
    "openai-chat": completion,
    "openai-responses": lambda _, text: {
        "object": "response",
        "status": "completed",
        "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}],
    },
    "openai-batch": lambda rng, text: {
        "custom_id": "order",
        "response": {"status_code": 200, "body": completion(rng, text)},
        "error": None,
    },
    "anthropic": lambda _, text: anthropic({"type": "text", "text": text}),
    "inline-tool": lambda _, text: anthropic({"type": "tool_use", "name": "save", "input": json.loads(text)}),
    "gemini": lambda _, text: {"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}]},
    "bedrock": lambda _, text: {"output": {"message": {"content": [{"text": text}]}}, "stopReason": "end_turn"},
    "ollama": lambda _, text: {
        "model": "llama3.2",
        "created_at": "2026-10-21T09:00:00.123456789Z",
        "message": {"role": "assistant", "content": text},
        "done": True,
        "done_reason": "stop",
    },
    "litellm": lambda rng, text: {"call_type": "completion", "startTime": 1792540800.5, "response": completion(rng, text)},
    "langfuse": lambda _, text: {
        "type": "GENERATION",
        "provided_model_name": "large-2026-09",
        "output": json.dumps({"role": "assistant", "content": text}),
    },
    "langsmith": lambda rng, text: {"run_type": "llm", "outputs": json.dumps(completion(rng, text))},
    "otel": otel,
    "openinference": lambda _, text: {
        "attributes": {"openinference.span.kind": "LLM", "llm.output_messages.0.message.content": text}
    },
}


def make(
    path: Path, count: int, shape: Shape = flat, answers: Answers = ORDERS, faults: float = 0.08, tracer: Tracer | None = None
) -> Log:
    """JSONL, CSV or Parquet, by the ending of `path`."""
    truth, schema = (path.with_name(f"{path.name}.{ending}") for ending in ("accepted", "schema"))
    if not truth.exists():
        rng = Random(1)
        faulty = [rng.random() < faults for _ in range(count)]
        rows = records(rng, faulty, shape, answers)
        if path.suffix == ".parquet":
            write_parquet(path, rows)
        elif path.suffix == ".csv":
            with path.open("w", encoding="utf-8", newline="") as out:
                first = next(rows)
                csv.writer(out).writerows(chain([first.keys(), first.values()], (row.values() for row in rows)))
        else:
            lines = tracer(rng, rows) if tracer else (json.dumps(row, ensure_ascii=answers.logger_escapes) for row in rows)
            with path.open("w", encoding="utf-8") as out:
                out.writelines(line + "\n" for line in lines)
        schema.write_text(json.dumps(answers.schema))
        truth.write_text(str(faulty.count(False)))
    return Log(path, SAMPLE_DATA / "order.toml" if answers is ORDERS else schema, schema, count, int(truth.read_text()))


def records(rng: Random, faulty: list[bool], shape: Shape, answers: Answers) -> Iterator[Json]:
    for number, fault in enumerate(faulty):
        moment = START + timedelta(seconds=86400 * number // len(faulty))
        head = {"id": f"req_{number:09}", "timestamp": f"{moment:%Y-%m-%dT%H:%M:%SZ}"}
        yield head | {"prompt_version": f"v{number % 2 + 1}"} | shape(rng, answers.text(rng, fault))


def write_parquet(path: Path, rows: Iterator[Json]) -> None:
    table = pa.Table.from_pylist(list(islice(rows, 100_000)))
    with pq.ParquetWriter(path, table.schema) as writer:
        while table.num_rows:
            writer.write_table(table)
            table = pa.Table.from_pylist(list(islice(rows, 100_000)))
