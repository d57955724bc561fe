"""Times the installed Python package beside a loop of strict Pydantic with the order rules as validators.

    pip install . polars pydantic
    python benches/python.py
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import date
from random import Random
from typing import Literal

import polars
import tamis
from answers import ORDERS, SAMPLE_DATA
from pydantic import BaseModel, Field, ValidationError, model_validator


class Line(BaseModel, strict=True, extra="forbid"):
    item: str = Field(min_length=1)
    quantity: int = Field(gt=0)
    price_cents: int = Field(ge=0)


class Order(BaseModel, strict=True, extra="forbid"):
    currency: Literal["EUR"]
    order_date: date
    delivery_date: date
    lines: list[Line] = Field(min_length=1)
    total_cents: int = Field(ge=0)
    note: str | None

    @model_validator(mode="after")
    def is_coherent(self) -> "Order":
        total = sum(line.quantity * line.price_cents for line in self.lines)
        if self.delivery_date < self.order_date or self.total_cents != total:
            raise ValueError("the order is not coherent")
        return self


def is_valid(text: str) -> bool:
    try:
        Order.model_validate_json(text)
    except ValidationError:
        return False
    return True


def timed(work: Callable[[], int]) -> tuple[float, int]:
    start = time.perf_counter()
    accepted = work()
    return time.perf_counter() - start, accepted


def race(count: int) -> None:
    rng = Random(1)
    texts = [ORDERS.text(rng, rng.random() < 0.08) for _ in range(count)]
    records = [{"response": text} for text in texts]
    frame = polars.DataFrame(records)
    contract, model = tamis.Contract.load(SAMPLE_DATA / "order.toml"), tamis.Contract.from_pydantic(Order)
    ours: dict[str, Callable[[], int]] = {
        "contract.judge(text)": lambda: sum(contract.judge(text).accepted for text in texts),
        "audit of a frame": lambda: tamis.audit(frame, contract).accepted,
        "audit of a list of dicts": lambda: tamis.audit(records, contract).accepted,
        "audit under from_pydantic": lambda: tamis.audit(frame, model).accepted,
    }
    for name, work in ours.items():
        rounds = [(timed(work), timed(lambda: sum(map(is_valid, texts)))) for _ in range(5)]
        (_, accepted), (_, valid) = rounds[0]
        # Pydantic lets a repeated key through.
        if not 0.98 * valid <= accepted <= valid:
            sys.exit(f"{name}: tamis accepted {accepted}, and Pydantic {valid}")
        faster = statistics.median(theirs / own for (own, _), (theirs, _) in rounds)
        each = statistics.median(own for (own, _), _ in rounds) / count
        print(f"{name:26} {count:7} answers {each * 1e6:6.2f} µs each {faster:6.1f}x Pydantic", flush=True)


def main() -> None:
    race(200_000)
    race(1000)
    script = "import time; start = time.perf_counter(); import tamis; print(time.perf_counter() - start)"
    seconds = statistics.median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(9))
    print(f"import tamis: {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
