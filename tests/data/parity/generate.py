"""Writes, for three lax Pydantic models, the schema and some generated answers with the model's verdict on each.

    python generate.py [ANSWERS_PER_MODEL [FOLDER]]

The contracts beside this file follow docs/pydantic-and-zod.md. The answers leave out the differences that it lists.
"""
import json
import random
import sys
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError, model_validator

Money = Annotated[Decimal, Field(ge=0, max_digits=6, decimal_places=2)]


class Line(BaseModel):
    quantity: int = Field(1, gt=0)
    unit_price: Money = Field(alias="unitPrice")


class Invoice(BaseModel):
    issued: date
    lines: list[Line] = Field(min_length=1)
    discount: Money = Decimal(0)
    total: Money

    @model_validator(mode="after")
    def total_adds_up(self):
        assert self.total == sum(line.quantity * line.unit_price for line in self.lines) - self.discount
        return self


class Category(str, Enum):
    billing = "billing"
    bug = "bug"


class Ticket(BaseModel, extra="forbid"):
    category: Category
    urgent: bool = False
    confidence: float = Field(0.5, ge=0, le=1)
    hours: int | None = Field(None, alias="dueInHours")
    reference: int | str = ""
    tags: list[str] = []

    @model_validator(mode="after")
    def urgent_is_due(self):
        assert not self.urgent or (self.hours is not None and self.hours <= 24)
        return self


class Card(BaseModel):
    kind: Literal["card"]
    last4: str = Field(pattern=r"^[0-9]{4}$")
    fee: Decimal = Decimal("0.30")


class Transfer(BaseModel):
    kind: Literal["transfer"] = "transfer"
    days: int = Field(2, le=5)
    fee: Decimal = Decimal("1.50")


class Person(BaseModel):
    age: int


class Company(BaseModel):
    staff: int
    listed: bool = False


class Refund(BaseModel):
    paid: Decimal
    refund: Decimal = Field(gt=0)
    method: Card | Transfer = Field(discriminator="kind")
    payee: Person | Company | None = None

    @model_validator(mode="after")
    def within_paid(self):
        assert self.refund + self.method.fee <= self.paid
        return self


def sound(name, rng):
    if name == "invoice":
        lines = [{"quantity": rng.choice([1, 1, 3]), "unitPrice": rng.choice([9.5, 20, 100.25])} for _ in range(rng.randint(1, 2))]
        discount = rng.choice([0, 0, 2.5])
        return {"issued": "2026-10-21", "lines": lines, "discount": discount, "total": sum(l["quantity"] * l["unitPrice"] for l in lines) - discount}
    if name == "ticket":
        return {"category": rng.choice(["billing", "bug"]), "urgent": rng.random() < 0.5, "confidence": 0.75,
                "dueInHours": rng.choice([4, 24, 24, 72]), "reference": rng.choice([7, "A7"]), "tags": ["vip"]}
    method = rng.choice([{"kind": "card", "last4": "4242", "fee": 0.5}, {"kind": "transfer", "days": 3, "fee": 0}])
    return {"paid": rng.choice([10, 20.5, 100]), "refund": rng.choice([9, 9.5, 20]), "method": method,
            "payee": rng.choice([{"age": 40}, {"staff": 12, "listed": True}, None])}


def variants(value):
    """What a model may write for `value`, rightly or wrongly."""
    others = [None, "null", "", "n/a", [], {}, [value]]
    if isinstance(value, bool):
        return [json.dumps(value), str(value), not value, " true", 2] * 2 + others
    if isinstance(value, (int, float)):
        spellings = [str(value), f"{value:.2f}", f" {value} ", f"+0{value}", float(value), f"{value}e0"]
        return spellings * 3 + [-value, f"-{value}", value + 0.005, f"{value + 0.005:.3f}", f"{value} EUR", "1,5", "1_0", "20000", 20000] + others
    if isinstance(value, str):
        return [value.upper(), value + "x", 4242.5, "2026-02-30"] + others
    return [json.dumps(value), 3] + others


def spoil(value, rng):
    if rng.random() < (0.02 if isinstance(value, (dict, list)) else 0.2):
        return rng.choice(variants(value))
    if isinstance(value, list):
        return [spoil(element, rng) for element in value]
    if isinstance(value, dict):
        kept = {key: spoil(member, rng) for key, member in value.items() if rng.random() > 0.08}
        return {**kept, "why": "because"} if rng.random() < 0.08 else kept
    return value


def accepts(model, text):
    try:
        return bool(model.model_validate_json(text))
    except ValidationError:
        return False


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    folder = Path(sys.argv[2]) if sys.argv[2:] else Path(__file__).parent
    rng = random.Random(1)
    with open(folder / "answers.jsonl", "w") as log:
        for model in Invoice, Ticket, Refund:
            name = model.__name__.lower()
            (folder / f"{name}.schema.json").write_text(json.dumps(model.model_json_schema()) + "\n")
            for _ in range(count):
                text = json.dumps(spoil(sound(name, rng), rng))
                print(json.dumps({"type": name, "valid": accepts(model, text), "response": text}), file=log)
