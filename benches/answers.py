"""Kinds of answer to time: a schema for each, and seeded answers that pass it or fail it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import Any

Json = dict[str, Any]

SAMPLE_DATA = Path(__file__).resolve().parent.parent / "sample-data"
ITEMS = ["notebook", "stylo à bille", "A4 paper, 500 sheets", '27" monitor', "USB-C cable 2 m", "Bürostuhl", "签字笔"]
ITEMS += ["desk lamp", "stapler", "toner cartridge (black)"]
SENTENCE = (
    "please send the order before next week to our second office and call the front desk when it "
    "arrives we also need an invoice with the purchase number merci d'avance à bientôt"
)
WORDS = SENTENCE.split()
FOREIGN = ["commande", "livrée", "très", "déjà", "заказ", "доставлен", "注文", "配達済み", "订单已送达", "주문", "🙂"]
TEXT, NUMBER, INTEGER = {"type": "string"}, {"type": "number"}, {"type": "integer"}


@dataclass(frozen=True)
class Answers:
    schema: Json
    value: Callable[[Random], Json]
    # Whether the model, and the logger, write what is not ASCII as \u escapes.
    model_escapes: bool = False
    logger_escapes: bool = False

    def text(self, rng: Random, faulty: bool) -> str:
        value = self.value(rng)
        if faulty and self is ORDERS and rng.random() < 0.65:
            return self.dump(rng, value | rng.choice(ORDER_FAULTS)(value))
        text = self.dump(rng, value)
        return rng.choice(TEXT_FAULTS)(text) if faulty else text

    def dump(self, rng: Random, value: Json) -> str:
        return json.dumps(value, ensure_ascii=self.model_escapes, indent=2 if rng.random() < 0.3 else None)


def prose(rng: Random, low: int, high: int, words: list[str] = WORDS) -> str:
    return " ".join(rng.choices(words, k=rng.randint(low, high)))


def closed(**properties: Json) -> Json:
    return {"type": "object", "additionalProperties": False, "required": list(properties), "properties": properties}


def list_of(items: Json) -> Json:
    return {"type": "array", "items": items}


def order(rng: Random) -> Json:
    lines: list[Json] = [
        {"item": rng.choice(ITEMS), "quantity": rng.randint(1, 20), "price_cents": rng.randint(50, 40000)}
        for _ in range(rng.randint(1, 6))
    ]
    ordered = date(2026, 10, 1) + timedelta(days=rng.randrange(21))
    return {
        "currency": "EUR",
        "order_date": str(ordered),
        "delivery_date": str(ordered + timedelta(days=rng.randrange(15))),
        "lines": lines,
        "total_cents": sum(line["quantity"] * line["price_cents"] for line in lines),
        "note": prose(rng, 4, 20) if rng.random() < 0.4 else None,
    }


ORDER_FAULTS: list[Callable[[Json], Json]] = [
    lambda order: {"lines": [*order["lines"][:-1], order["lines"][-1] | {"quantity": "2"}]},
    lambda order: {"lines": [order["lines"][0] | {"quantity": 0}, *order["lines"][1:]]},
    lambda order: {"lines": [{"item": "desk", "qty": 1, "price_cents": 5}, *order["lines"][1:]]},
    lambda order: {"total_cents": order["total_cents"] + 1},
    lambda _: {"confidence": 0.99},
    lambda _: {"note": 7},
    lambda _: {"currency": "USD"},
    lambda _: {"delivery_date": "2026-02-30"},
    lambda _: {"delivery_date": "2026-09-30"},
    lambda _: {"lines": []},
]
TEXT_FAULTS: list[Callable[[str], str]] = [
    lambda text: f"```json\n{text}\n```",
    lambda text: f"Here is the answer:\n{text}",
    lambda text: text[: len(text) * 2 // 3],
    lambda text: text[:-1].rstrip() + ",}",
    lambda text: text[:-1].rstrip() + ', "unasked": 1}',
    lambda _: "",
]


def review(rng: Random) -> Json:
    return {"title": prose(rng, 2, 5, FOREIGN), "body": prose(rng, 15, 40, FOREIGN), "stars": rng.randint(1, 5)}


def summary(rng: Random) -> Json:
    paragraphs = [prose(rng, 40, 90) + f' "{prose(rng, 2, 4)}".' for _ in range(rng.randint(3, 7))]
    return {"title": prose(rng, 3, 8), "summary": "\n\n".join(paragraphs)}


def detections(rng: Random) -> Json:
    def found() -> Json:
        return {"score": rng.random(), "box": [round(rng.uniform(0, 1920), 2) for _ in range(4)]}

    return {"objects": [found() for _ in range(rng.randint(3, 9))]}


ACTIONS = {
    "click": {"x": INTEGER, "y": INTEGER},
    "type": {"text": TEXT},
    "scroll": {"pixels": INTEGER},
    "wait": {"seconds": INTEGER},
    "open": {"page": TEXT},
    "finish": {"reason": TEXT},
}


def plan(rng: Random) -> Json:
    def step(kind: str) -> Json:
        fields = ACTIONS[kind].items()
        return {"kind": kind} | {name: prose(rng, 1, 5) if of is TEXT else rng.randrange(900) for name, of in fields}

    return {"steps": [step(kind) for kind in rng.choices(list(ACTIONS), k=rng.randint(3, 9))]}


def contact(rng: Random) -> Json:
    return {
        "sku": f"{rng.choice(['ABC', 'XYZ', 'QRS'])}-{rng.randrange(10**5):05}",
        "phone": f"+33{rng.randrange(10**9):09}",
        "email": f"{rng.choice(['sales', 'front.desk', 'billing'])}{rng.randrange(99)}@example.com",
        "postcode": f"{rng.randrange(10**5):05}",
        "slug": "-".join(rng.choices(WORDS[:20], k=4)),
        "at": f"2026-10-{rng.randint(1, 28):02}T{rng.randrange(24):02}:{rng.randrange(60):02}:00Z",
    }


FORM = {f"{WORDS[index % 20]}_field_{index}": (TEXT, INTEGER, {"type": "boolean"})[index % 3] for index in range(50)}


def form(rng: Random) -> Json:
    return {
        name: prose(rng, 1, 3) if of is TEXT else rng.randrange(5000) if of is INTEGER else rng.random() < 0.5
        for name, of in FORM.items()
    }


def entities(rng: Random) -> Json:
    def entity() -> Json:
        return {"name": prose(rng, 1, 3), "start": rng.randrange(9000), "context": prose(rng, 5, 15)}

    return {"entities": [entity() for _ in range(rng.randint(130, 170))]}


def label(rng: Random) -> Json:
    return {"label": rng.choice(["bug", "idea"]), "priority": rng.randint(1, 3)}


def pattern(regex: str) -> Json:
    return {"type": "string", "pattern": regex}


ORDERS = Answers(json.loads((SAMPLE_DATA / "order.schema.json").read_text()), order)
REVIEW = closed(title=TEXT, body={"type": "string", "maxLength": 4000}, stars={"type": "integer", "maximum": 5})
BOX = closed(score={"type": "number", "minimum": 0, "maximum": 1}, box=list_of(NUMBER) | {"minItems": 4, "maxItems": 4})
STEP = {"anyOf": [closed(kind={"type": "string", "const": kind}, **fields) for kind, fields in ACTIONS.items()]}
CONTACT = closed(
    sku=pattern(r"^[A-Z]{3}-\d{5}$"),
    phone=pattern(r"^\+[1-9]\d{7,14}$"),
    email=pattern(r"^[\w.+-]+@[\w-]+(\.[\w-]+)+$"),
    postcode=pattern(r"^\d{5}$"),
    slug=pattern(r"^[a-z]+(-[a-z]+)*$"),
    at={"type": "string", "format": "date-time"},
)
OTHERS = {
    "escapes-in-log": Answers(REVIEW, review, logger_escapes=True),
    "escapes-in-answer": Answers(REVIEW, review, model_escapes=True),
    "prose": Answers(closed(title=TEXT, summary={"type": "string", "minLength": 1}), summary),
    "floats": Answers(closed(objects=list_of(BOX)), detections),
    "unions": Answers(closed(steps=list_of(STEP)), plan),
    "patterns": Answers(CONTACT, contact),
    "50-fields": Answers(closed(**FORM), form),
    "20-kb": Answers(closed(entities=list_of(closed(name=TEXT, start=INTEGER, context=TEXT))), entities),
    "30-bytes": Answers(closed(label={"enum": ["bug", "idea"]}, priority={"type": "integer", "minimum": 1}), label),
}
