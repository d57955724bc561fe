"""The order audit of a Parquet log as a Python user would tune it: msgspec, one process a core.

    msgspec_peer.py flat|chat LOG

Prints the numbers of responses and of accepted ones. It does not see repeated keys.
"""

import multiprocessing
import os
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Literal

import msgspec
import pyarrow.parquet as pq

WORKERS = len(os.sched_getaffinity(0))


class Line(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    item: Annotated[str, msgspec.Meta(min_length=1)]
    quantity: Annotated[int, msgspec.Meta(gt=0)]
    price_cents: Annotated[int, msgspec.Meta(ge=0)]


class Order(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    currency: Literal["EUR"]
    order_date: date
    delivery_date: date
    lines: Annotated[list[Line], msgspec.Meta(min_length=1)]
    total_cents: Annotated[int, msgspec.Meta(ge=0)]
    note: str | None


def share(shape: str, log: str, worker: int) -> Iterator[tuple[str, str]]:
    file = pq.ParquetFile(log)
    groups = list(range(worker, file.num_row_groups, WORKERS))
    column = "response" if shape == "flat" else "response.choices.list.element.message.content"
    for batch in file.iter_batches(row_groups=groups, columns=["prompt_version", column], use_threads=False):
        texts = batch["response"]
        if shape == "chat":
            texts = texts.field("choices").flatten().field("message").field("content")
        yield from zip(batch["prompt_version"].to_pylist(), texts.to_pylist(), strict=True)


def audit(shape: str, log: str, worker: int) -> Counter[tuple[str, str]]:
    parse = msgspec.json.Decoder(Order).decode
    tally: Counter[tuple[str, str]] = Counter()
    for version, text in share(shape, log, worker):
        try:
            order = parse(text)
        except ValueError as error:
            tally[version, type(error).__name__] += 1
            continue
        total = sum([line.quantity * line.price_cents for line in order.lines])
        coherent = order.delivery_date >= order.order_date and order.total_cents == total
        tally[version, "accepted" if coherent else "rules"] += 1
    return tally


if __name__ == "__main__":
    with multiprocessing.Pool(WORKERS) as pool:
        shares = pool.starmap(audit, [(sys.argv[1], sys.argv[2], worker) for worker in range(WORKERS)])
    whole = sum(shares, Counter[tuple[str, str]]())
    print(whole.total(), sum(count for (_, outcome), count in whole.items() if outcome == "accepted"))
