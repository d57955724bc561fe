import datetime
import decimal
import itertools
import json
import pickle
from typing import Literal

import pytest
import tamis
from pydantic import BaseModel, Field, ValidationError, field_validator


class Card(BaseModel):
    kind: Literal["card"]
    digits: int


class Refund(BaseModel):
    account: str = Field(alias="accountNumber", pattern=r"^\d+$")
    paid: decimal.Decimal
    days: list[int] = Field(default_factory=list)
    urgent: bool = False
    to: Card | datetime.date | None = None

    @field_validator("account")
    @classmethod
    def checksum(cls, value):
        if value == "0":
            raise KeyboardInterrupt
        if value == "1":
            return 1 / 0
        if int(value) % 97 != 1:
            raise ValueError(f"the check digits of {value} are wrong")
        return value


REFUNDS = tamis.Contract.from_pydantic(Refund)


def refund(**changes):
    return json.dumps({"accountNumber": "98", "paid": "10.50", **changes})


def accepts(text):
    try:
        return bool(Refund.model_validate_json(text))
    except ValidationError:
        return False


def test_the_model_has_the_last_word():
    values = [
        "98",
        "99",
        "yes",
        "2026-10-21",
        3,
        3.0,
        3.5,
        None,
        True,
        ["3"],
        [3.5],
        {"kind": "card", "digits": "7"},
        {},
    ]
    texts = [
        refund(**{key: value})
        for key, value in itertools.product(["accountNumber", "paid", "days", "urgent", "to", "more"], values)
    ]
    expected = [accepts(text) for text in texts]
    assert [REFUNDS.judge(text).accepted for text in texts] == expected and 20 < sum(expected) < 60
    assert [
        row["outcome"] == "accepted" for row in tamis.verdicts([{"response": text} for text in texts], REFUNDS)
    ] == expected


@pytest.mark.parametrize(
    ("text", "layer", "error", "field"),
    [
        (refund()[:-1] + ', "paid": 1}', "syntax", "duplicate_key", "$.paid"),
        (refund(days=["soon"]), "schema", "wrong_type", "$.days[*]"),
        (refund(accountNumber="99"), "rules", "value_error", "$.accountNumber"),
        (refund(accountNumber="99", urgent="yes", days=["3"]), "rules", "value_error", "$.accountNumber"),
    ],
)
def test_a_refusal_gets_its_root_cause(text, layer, error, field):
    verdict = REFUNDS.judge(text)
    assert [(verdict.layer, finding.error, finding.field) for finding in verdict.findings] == [(layer, error, field)]


def test_the_value_is_the_models_instance():
    assert REFUNDS.judge(refund()).value == Refund.model_validate_json(refund())
    assert REFUNDS.judge(refund(paid="ten")).value is None
    fenced = tamis.Contract.from_pydantic(list[int], tolerate="code_fence")
    assert pickle.loads(pickle.dumps(fenced)).judge('```\n["1"]\n```').value == [1]


def test_a_validator_that_crashes_is_a_finding():
    report = tamis.audit([{"response": refund(accountNumber=number)} for number in ("1", "98")], REFUNDS)
    (row,) = report.failures
    assert (report.accepted, row["layer"], row["undecided"]) == (1, "rules", 1)
    assert "ZeroDivisionError" in REFUNDS.judge(refund(accountNumber="1")).findings[0].message


def test_ctrl_c_in_a_validator_is_no_finding():
    with pytest.raises(KeyboardInterrupt):
        REFUNDS.judge(refund(accountNumber="0"))


def test_no_text_keeps_a_validators_message_out():
    records = [{"response": refund(accountNumber="424242")}]
    assert ["424242" in tamis.audit(records, REFUNDS, no_text=no_text).to_json() for no_text in (False, True)] == [
        True,
        False,
    ]


def test_what_is_no_model_is_refused():
    with pytest.raises(tamis.Error, match="Pydantic"):
        tamis.Contract.from_pydantic(object())
